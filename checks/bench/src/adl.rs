//! The eight queries of IRIS-HEP's ADL benchmarks, each as a user's job with one parallel module.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use roo_modules::{
    Axis, Event, FourVector, Histogram, Job, Parallel, Parameters, Verdict, register_loader, register_module,
};
use roo_scribes::{ListView, View};
use serde::Deserialize;

#[derive(clap::Args)]
pub struct Arguments {
    /// The events of adl-generate, imported
    events: PathBuf,
    /// Threads that work, this one included
    threads: usize,
    /// Runs of each query, of which the quickest counts
    #[arg(default_value_t = 3)]
    repeats: u32,
    /// Run only this query
    #[arg(long, value_name = "N")]
    query: Option<usize>,
}

/// Each query's module, and its loaders.
const QUERIES: [(&str, &[&str]); 8] = [
    ("AdlMet", &["AdlMetLoad"]),
    ("AdlJets", &["AdlJetPtLoad"]),
    ("AdlCentralJets", &["AdlJetEtaLoad"]),
    ("AdlDijets", &["AdlMetLoad", "AdlJetPtLoad"]),
    ("AdlDimuons", &["AdlMetLoad", "AdlChargedMuonLoad"]),
    ("AdlTops", &["AdlTaggedJetLoad"]),
    ("AdlCleanJets", &["AdlJetPlaceLoad", "AdlMuonPlaceLoad", "AdlElectronPlaceLoad"]),
    ("AdlThirdLepton", &["AdlMetLoad", "AdlMetPhiLoad", "AdlMuonLoad", "AdlElectronLoad"]),
];

/// Prints a line for each query, as the peer does. A time is from opening the file to having the histograms.
pub fn run(arguments: &Arguments) -> Result<()> {
    let bytes = arguments.events.metadata()?.len();
    for (query, (module, loaders)) in
        (1..).zip(QUERIES).filter(|it| arguments.query.is_none_or(|only| only == it.0))
    {
        let (mut seconds, mut counts) = (f64::INFINITY, Vec::new());
        for _ in 0..arguments.repeats {
            let start = Instant::now();
            let mut job = Job::new()?;
            job.set_threads(arguments.threads)?;
            job.input()?.add_stream("Events", "")?;
            job.input()?.add_collection(&arguments.events);
            job.create_path("Query", &[&["RooCreateCM"], loaders, &["RooEventUpdate", module]].concat())?;
            let results = job.run()?.results;
            seconds = seconds.min(start.elapsed().as_secs_f64());
            let own = results.iter().filter(|(name, _)| name.starts_with(module));
            counts = own
                .map(|(_, result)| Vec::from_iter(result.sums().into_iter().map(|sum| sum as u64)))
                .collect();
        }
        let line = serde_json::json!({
            "setting": "modules", "bytes": bytes, "query": query, "seconds": seconds, "counts": counts,
        });
        println!("{line}");
    }
    Ok(())
}

#[derive(Deserialize)]
struct Pt {
    pt: f32,
}

#[derive(Deserialize)]
struct PtEta {
    pt: f32,
    eta: f32,
}

#[derive(Deserialize)]
struct Place {
    pt: f32,
    eta: f32,
    phi: f32,
}

#[derive(Deserialize)]
struct ChargedMuon {
    pt: f32,
    eta: f32,
    phi: f32,
    mass: f32,
    charge: i32,
}

#[derive(Deserialize)]
struct TaggedJet {
    pt: f32,
    eta: f32,
    phi: f32,
    mass: f32,
    btag: f32,
}

#[derive(Deserialize)]
struct Lepton {
    pt: f32,
    eta: f32,
    phi: f32,
    mass: f32,
    #[serde(rename = "pdgId")]
    pdg: i32,
}

register_loader!(AdlMetLoad: View<f32>, "Events", "MET_pt");
register_loader!(AdlMetPhiLoad: View<f32>, "Events", "MET_phi");
register_loader!(AdlJetPtLoad: ListView<Pt>, "Events", "Jet");
register_loader!(AdlJetEtaLoad: ListView<PtEta>, "Events", "Jet");
register_loader!(AdlJetPlaceLoad: ListView<Place>, "Events", "Jet");
register_loader!(AdlTaggedJetLoad: ListView<TaggedJet>, "Events", "Jet");
register_loader!(AdlChargedMuonLoad: ListView<ChargedMuon>, "Events", "Muon");
register_loader!(AdlMuonPlaceLoad: ListView<Place>, "Events", "Muon");
register_loader!(AdlElectronPlaceLoad: ListView<Place>, "Events", "Electron");
register_loader!(AdlMuonLoad: ListView<Lepton>, "Events", "Muon");
register_loader!(AdlElectronLoad: ListView<Lepton>, "Events", "Electron");

fn histogram(parameters: &mut Parameters, name: &str, low: f64, high: f64) -> Histogram {
    parameters.histogram(name, Axis::regular(100, low, high))
}

struct AdlMet(Histogram);
register_module!(AdlMet, "Query 1: the missing momentum of all events");

impl Parallel for AdlMet {
    fn new(parameters: &mut Parameters) -> Self {
        Self(histogram(parameters, "met", 0.0, 200.0))
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        self.0.fill(*event.get::<f32>("MET_pt")?, event.weight());
        Ok(Verdict::Pass)
    }
}

struct AdlJets(Histogram);
register_module!(AdlJets, "Query 2: the momentum of all jets");

impl Parallel for AdlJets {
    fn new(parameters: &mut Parameters) -> Self {
        Self(histogram(parameters, "pt", 15.0, 115.0))
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        for jet in event.list::<Pt>("Jet")? {
            self.0.fill(jet.pt, event.weight());
        }
        Ok(Verdict::Pass)
    }
}

struct AdlCentralJets(Histogram);
register_module!(AdlCentralJets, "Query 3: the momentum of central jets");

impl Parallel for AdlCentralJets {
    fn new(parameters: &mut Parameters) -> Self {
        Self(histogram(parameters, "pt", 15.0, 115.0))
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        for jet in event.list::<PtEta>("Jet")?.iter().filter(|jet| jet.eta.abs() < 1.0) {
            self.0.fill(jet.pt, event.weight());
        }
        Ok(Verdict::Pass)
    }
}

struct AdlDijets(Histogram);
register_module!(AdlDijets, "Query 4: the missing momentum of events with two hard jets");

impl Parallel for AdlDijets {
    fn new(parameters: &mut Parameters) -> Self {
        Self(histogram(parameters, "met", 0.0, 200.0))
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        if event.list::<Pt>("Jet")?.iter().filter(|jet| jet.pt > 40.0).count() < 2 {
            return Ok(Verdict::Fail);
        }
        self.0.fill(*event.get::<f32>("MET_pt")?, event.weight());
        Ok(Verdict::Pass)
    }
}

struct AdlDimuons(Histogram);
register_module!(AdlDimuons, "Query 5: the missing momentum of events with a pair of muons near the Z");

impl Parallel for AdlDimuons {
    fn new(parameters: &mut Parameters) -> Self {
        Self(histogram(parameters, "met", 0.0, 200.0))
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        let muons = event.list::<ChargedMuon>("Muon")?;
        let momentum = |it: &ChargedMuon| FourVector::from_pt_eta_phi_mass(it.pt, it.eta, it.phi, it.mass);
        for (at, one) in muons.iter().enumerate() {
            for other in muons[at + 1..].iter().filter(|other| other.charge != one.charge) {
                if ((momentum(one) + momentum(other)).mass() - 90.0).abs() < 30.0 {
                    self.0.fill(*event.get::<f32>("MET_pt")?, event.weight());
                    return Ok(Verdict::Pass);
                }
            }
        }
        Ok(Verdict::Fail)
    }
}

struct AdlTops {
    pt: Histogram,
    tag: Histogram,
}
register_module!(AdlTops, "Query 6: the three jets whose mass is nearest the top quark's");

impl Parallel for AdlTops {
    fn new(parameters: &mut Parameters) -> Self {
        Self { pt: histogram(parameters, "pt", 0.0, 200.0), tag: histogram(parameters, "tag", 0.0, 1.0) }
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        let jets = event.list::<TaggedJet>("Jet")?;
        if jets.len() < 3 {
            return Ok(Verdict::Fail);
        }
        let momenta =
            jets.iter().map(|jet| FourVector::from_pt_eta_phi_mass(jet.pt, jet.eta, jet.phi, jet.mass));
        let momenta = Vec::from_iter(momenta);
        let mut nearest = f64::INFINITY;
        let mut top = [0, 1, 2];
        for a in 0..momenta.len() {
            for b in a + 1..momenta.len() {
                let pair = momenta[a] + momenta[b];
                for (c, &third) in momenta.iter().enumerate().skip(b + 1) {
                    let off = ((pair + third).mass() - 172.5).abs();
                    if off < nearest {
                        nearest = off;
                        top = [a, b, c];
                    }
                }
            }
        }
        self.pt.fill(top.iter().map(|&jet| momenta[jet]).sum::<FourVector>().pt(), event.weight());
        self.tag.fill(top.iter().map(|&jet| jets[jet].btag).fold(f32::MIN, f32::max), event.weight());
        Ok(Verdict::Pass)
    }
}

struct AdlCleanJets(Histogram);
register_module!(AdlCleanJets, "Query 7: the summed momentum of hard jets that are near no lepton");

impl Parallel for AdlCleanJets {
    fn new(parameters: &mut Parameters) -> Self {
        Self(histogram(parameters, "sum", 0.0, 400.0))
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        use std::f32::consts::TAU;
        let leptons = [event.list::<Place>("Muon")?, event.list::<Place>("Electron")?];
        let mut sum = 0.0;
        for jet in event.list::<Place>("Jet")?.iter().filter(|jet| jet.pt > 30.0) {
            let is_near = |lepton: &Place| {
                let turn = (jet.phi - lepton.phi).abs();
                lepton.pt > 10.0 && (jet.eta - lepton.eta).powi(2) + turn.min(TAU - turn).powi(2) < 0.4 * 0.4
            };
            if !leptons.iter().any(|leptons| leptons.iter().any(is_near)) {
                sum += f64::from(jet.pt);
            }
        }
        self.0.fill(sum, event.weight());
        Ok(Verdict::Pass)
    }
}

struct AdlThirdLepton(Histogram);
register_module!(AdlThirdLepton, "Query 8: the transverse mass of the hardest lepton beside a Z");

impl Parallel for AdlThirdLepton {
    fn new(parameters: &mut Parameters) -> Self {
        Self(histogram(parameters, "mass", 0.0, 200.0))
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        let (muons, electrons) = (event.list::<Lepton>("Muon")?, event.list::<Lepton>("Electron")?);
        if muons.len() + electrons.len() < 3 {
            return Ok(Verdict::Fail);
        }
        let leptons = Vec::from_iter(muons.iter().chain(electrons));
        let momenta =
            leptons.iter().map(|it| FourVector::from_pt_eta_phi_mass(it.pt, it.eta, it.phi, it.mass));
        let momenta = Vec::from_iter(momenta);
        let mut nearest = f64::INFINITY;
        let mut pair = None;
        for a in 0..leptons.len() {
            for b in (a + 1..leptons.len()).filter(|&b| leptons[a].pdg == -leptons[b].pdg) {
                let off = ((momenta[a] + momenta[b]).mass() - 91.2).abs();
                if off < nearest {
                    nearest = off;
                    pair = Some([a, b]);
                }
            }
        }
        let Some(pair) = pair else { return Ok(Verdict::Fail) };
        let others = (0..leptons.len()).filter(|at| !pair.contains(at)).map(|at| leptons[at]);
        let third =
            others.reduce(|best, next| if next.pt > best.pt { next } else { best }).expect("there are three");
        let (met, met_phi) =
            (f64::from(*event.get::<f32>("MET_pt")?), f64::from(*event.get::<f32>("MET_phi")?));
        let square = 2.0 * f64::from(third.pt) * met * (1.0 - (met_phi - f64::from(third.phi)).cos());
        self.0.fill(square.sqrt(), event.weight());
        Ok(Verdict::Pass)
    }
}
