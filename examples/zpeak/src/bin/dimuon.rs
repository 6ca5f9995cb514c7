//! Prints the mass and charge of muon pairs in imported CMS NanoAOD: `dimuon jobs/dimuon.tcl`.

use roo_modules::{Event, FourVector, Module, Parameters, Result, Verdict, register_loader, register_module};
use roo_scribes::ListView;

#[derive(serde::Deserialize)]
struct Muon {
    pt: f32,
    eta: f32,
    phi: f32,
    mass: f32,
    charge: i32,
}
register_loader!(MuonLoad: ListView<Muon>, "Events", "Muon");

struct Dimuon;

impl Module for Dimuon {
    fn new(_: &mut Parameters) -> Self {
        Self
    }

    fn event(&mut self, event: &mut Event) -> Result<Verdict> {
        let [a, b] = event.list::<Muon>("Muon")? else { return Ok(Verdict::Fail) };
        let [p, q] = [a, b].map(|it| FourVector::from_pt_eta_phi_mass(it.pt, it.eta, it.phi, it.mass));
        println!("{:.3} GeV, charge {}", (p + q).mass(), a.charge + b.charge);
        Ok(Verdict::Pass)
    }
}
register_module!(Dimuon, "Prints the mass of the muon pair");

fn main() -> std::process::ExitCode {
    roo_modules::main()
}
