//! Other collisions of the same bunch crossing, and a choice of what is worth keeping of it all.

use rand_distr::Poisson;
use roo_modules::rand::RngExt;
use roo_modules::{Event, Overlaid, Overlay, Parallel, Parameters, Result, Verdict, register_module};

use crate::model::{Particle, PixelHit, StripHit};
use crate::species::Z;

struct PileUp {
    mean: f64,
    soft: Overlay,
}
register_module!(PileUp, "Adds the hits and the particles of some soft collisions, as lists of their own");

impl Parallel for PileUp {
    fn new(parameters: &mut Parameters) -> Self {
        let mean = parameters.get("mean", 3.0, "The mean number of soft collisions");
        let collections = [
            Overlaid::new::<Particle>("particles", "pileup_particles"),
            Overlaid::new::<PixelHit>("pixel_hits", "pileup_pixel_hits"),
            Overlaid::new::<StripHit>("strip_hits", "pileup_strip_hits"),
        ];
        Self { mean, soft: parameters.overlay(mean, collections) }
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        let count: f64 = event.rng().sample(Poisson::new(self.mean)?);
        self.soft.put(event, count as usize)?;
        Ok(Verdict::Pass)
    }
}

struct KeepZ;
register_module!(KeepZ, "Has the Z and its daughters written, where the particles are thinned");

impl Parallel for KeepZ {
    fn new(_: &mut Parameters) -> Self {
        Self
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        let pointers = event.pointers::<Particle>("particles")?;
        for (at, particle) in event.list::<Particle>("particles")?.iter().enumerate() {
            if particle.pdg == Z.pdg {
                event.keep(pointers.to(at))?;
                particle.daughters.iter().try_for_each(|&daughter| event.keep(daughter))?;
            }
        }
        Ok(Verdict::Pass)
    }
}
