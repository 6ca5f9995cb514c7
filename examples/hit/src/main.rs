//! The job program, with a module that makes hits and one that looks at them.

use hit::Hit;
use roo_modules::rand::RngExt;
use roo_modules::{Axis, Event, Histogram, Parallel, Parameters, Result, Verdict, register_module};

fn main() -> std::process::ExitCode {
    roo_modules::main()
}

struct Simulate {
    energy: f32,
}
register_module!(Simulate, "Makes two hits that are each other's neighbours");

impl Parallel for Simulate {
    fn new(parameters: &mut Parameters) -> Self {
        Self { energy: parameters.get("energy", 1.0, "The energy that the hits share, in GeV") }
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        let hits = event.pointers("hit")?;
        let share: f32 = event.rng().random();
        let time = Some(event.rng().random_range(0.0..25.0));
        let hit = |share, other| Hit { time, energy: self.energy * share, neighbour: hits.to(other) };
        event.put_list("hit", [hit(share, 1), hit(1.0 - share, 0)])?;
        Ok(Verdict::Pass)
    }
}

struct Spectrum {
    pairs: Histogram,
}
register_module!(Spectrum, "Fills the energy of each hit together with its neighbour");

impl Parallel for Spectrum {
    fn new(parameters: &mut Parameters) -> Self {
        Self { pairs: parameters.histogram("pairs", Axis::regular(20, 0.0, 2.0)) }
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        for hit in event.list::<Hit>("hit")? {
            if let Some(neighbour) = event.resolve(hit.neighbour)? {
                self.pairs.fill(hit.energy + neighbour.energy, event.weight());
            }
        }
        Ok(Verdict::Pass)
    }
}
