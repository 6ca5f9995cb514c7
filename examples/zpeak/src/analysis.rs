//! The analysis modules. None of them knows how events are stored.

use roo_modules::{
    Axis, Event, FourVector, Histogram, Parallel, Parameters, Result, Verdict, register_module,
};
use roo_utils::Ptr;

use crate::model::{Particle, Tag, Track};

const K_SHORT: i32 = 310;
const PION_MASS: f64 = 0.139_570;

/// Passes events by their tag.
pub struct TagFilter {
    min_tracks: i32,
    min_leptons: i32,
}

impl Parallel for TagFilter {
    fn new(parameters: &mut Parameters) -> Self {
        Self {
            min_tracks: parameters.get("minTracks", 0, "The fewest tracks"),
            min_leptons: parameters.get("minLeptons", 0, "The fewest leptons"),
        }
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        let tag = event.get::<Tag>("tag")?;
        Ok(Verdict::pass_if(tag.n_tracks >= self.min_tracks && tag.n_leptons >= self.min_leptons))
    }
}
register_module!(TagFilter, "Passes events by their tag");

/// The pairs of pion tracks that come from one K-short, found by following track → particle → mother.
fn k_short_pairs(event: &Event) -> Result<Vec<[&Track; 2]>> {
    let mut daughters: Vec<(Ptr<Particle>, &Track)> = Vec::new();
    let mut pairs = Vec::new();
    for track in event.list::<Track>("tracks")? {
        let Some(pion) = event.resolve(track.truth)?.filter(|particle| particle.pdg.abs() == 211) else {
            continue;
        };
        if event.resolve(pion.mother)?.is_some_and(|mother| mother.pdg == K_SHORT) {
            pairs.extend(
                daughters
                    .iter()
                    .filter(|(mother, _)| *mother == pion.mother)
                    .map(|(_, other)| [*other, track]),
            );
            daughters.push((pion.mother, track));
        }
    }
    Ok(pairs)
}

struct KShortFilter;

impl Parallel for KShortFilter {
    fn new(_: &mut Parameters) -> Self {
        Self
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        Ok(Verdict::pass_if(!k_short_pairs(event)?.is_empty()))
    }
}
register_module!(KShortFilter, "Passes events in which both pions of a K-short left tracks");

struct KShortMass {
    mass: Histogram,
}

impl Parallel for KShortMass {
    fn new(parameters: &mut Parameters) -> Self {
        let low = parameters.get("low", 0.486, "The histogram's lower edge, in GeV");
        let high = parameters.get("high", 0.510, "Its upper edge");
        let bins = parameters.get("bins", 12, "Its number of bins");
        Self { mass: parameters.histogram("mass", Axis::regular(bins, low, high).titled("GeV")) }
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        let pion = |track: &Track| FourVector::from_momentum_mass([track.px, track.py, track.pz], PION_MASS);
        for [a, b] in k_short_pairs(event)? {
            self.mass.fill((pion(a) + pion(b)).mass(), event.weight());
        }
        Ok(Verdict::Pass)
    }
}
register_module!(KShortMass, "Fills the mass of truth-matched K-short decays");
