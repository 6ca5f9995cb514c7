//! The end of the chain.

use roo_modules::{
    Axis, Context, Event, FourVector, Histogram, Parallel, Parameters, Result, Verdict, register_module,
};
use roo_utils::Ptr;

use crate::model::{Candidate, CandidateTruth, Vector3};
use crate::species::Z;

fn four_vector(momentum: Vector3, mass: f32) -> FourVector {
    FourVector::from_momentum_mass(<[f64; 3]>::from(momentum), mass.into())
}

struct ZPeak {
    mass: Histogram,
}
register_module!(ZPeak, "Passes events with two muons of opposite charge, and fills their mass");

impl Parallel for ZPeak {
    fn new(parameters: &mut Parameters) -> Self {
        Self { mass: parameters.histogram("mass", Axis::regular(20, 81.0, 101.0)) }
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        let &[a, b] = event.list::<Ptr<Candidate>>("muons")? else { return Ok(Verdict::Fail) };
        let (a, b) = event.resolve(a)?.zip(event.resolve(b)?).context("a muon is null")?;
        if a.charge == b.charge {
            return Ok(Verdict::Fail);
        }
        self.mass
            .fill((four_vector(a.momentum, a.mass) + four_vector(b.momentum, b.mass)).mass(), event.weight());
        Ok(Verdict::Pass)
    }
}

struct Resolution {
    ratio: Histogram,
}
register_module!(Resolution, "Fills the reconstructed over the true momentum of the daughters of the Z");

impl Parallel for Resolution {
    fn new(parameters: &mut Parameters) -> Self {
        Self { ratio: parameters.histogram("ratio", Axis::regular(20, 0.95, 1.05)) }
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        for link in event.list::<CandidateTruth>("candidate_truth")? {
            let (candidate, particle) =
                event.resolve(link.from)?.zip(event.resolve(link.to)?).context("a null link")?;
            let parent = event.resolve(particle.parents.first().copied().unwrap_or(Ptr::NULL))?;
            if parent.is_some_and(|parent| parent.pdg == Z.pdg) && !candidate.tracks.is_empty() {
                let found = four_vector(candidate.momentum, candidate.mass);
                self.ratio
                    .fill(found.p() / four_vector(particle.momentum, particle.mass).p(), event.weight());
            }
        }
        Ok(Verdict::Pass)
    }
}
