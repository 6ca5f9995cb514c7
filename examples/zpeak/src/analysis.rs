//! The analysis modules. None of them knows how events are stored.

use roo_modules::{Event, Module, Parameters, Result, Verdict, register_module};
use roo_utils::Ptr;

use crate::model::{Particle, Tag, Track};

const K_SHORT: i32 = 310;
const PION_MASS: f64 = 0.139_570;

/// Passes events by their tag.
pub struct TagFilter {
    min_tracks: i32,
    min_leptons: i32,
}

impl Module for TagFilter {
    fn new(parameters: &mut Parameters) -> Self {
        Self {
            min_tracks: parameters.get("minTracks", 0, "The fewest tracks"),
            min_leptons: parameters.get("minLeptons", 0, "The fewest leptons"),
        }
    }

    fn event(&mut self, event: &mut Event) -> Result<Verdict> {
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

impl Module for KShortFilter {
    fn new(_: &mut Parameters) -> Self {
        Self
    }

    fn event(&mut self, event: &mut Event) -> Result<Verdict> {
        Ok(Verdict::pass_if(!k_short_pairs(event)?.is_empty()))
    }
}
register_module!(KShortFilter, "Passes events in which both pions of a K-short left tracks");

struct KShortMass {
    low: f64,
    high: f64,
    bins: usize,
    masses: Vec<f64>,
}

impl Module for KShortMass {
    fn new(parameters: &mut Parameters) -> Self {
        Self {
            low: parameters.get("low", 0.486, "The histogram's lower edge, in GeV"),
            high: parameters.get("high", 0.510, "Its upper edge"),
            bins: parameters.get("bins", 12, "Its number of bins"),
            masses: Vec::new(),
        }
    }

    fn event(&mut self, event: &mut Event) -> Result<Verdict> {
        self.masses.extend(k_short_pairs(event)?.into_iter().map(pion_pair_mass));
        Ok(Verdict::Pass)
    }

    fn end_job(&mut self) -> Result<()> {
        let width = (self.high - self.low) / self.bins as f64;
        let edges = (0..self.bins).map(|bin| self.low + bin as f64 * width);
        let counts: Vec<_> = edges
            .map(|edge| {
                (edge, self.masses.iter().filter(|&mass| (edge..edge + width).contains(mass)).count())
            })
            .collect();
        let tallest = counts.iter().map(|(_, count)| *count).max().unwrap_or(0).max(1);
        println!("Mass of truth-matched pion pairs, in GeV");
        for (edge, count) in counts {
            println!("{edge:.3} {count:>6} {}", "#".repeat(count * 50 / tallest));
        }
        match self.masses.len() {
            0 => println!("no pairs"),
            pairs => println!(
                "{pairs} pairs, with a mean of {:.4} GeV",
                self.masses.iter().sum::<f64>() / pairs as f64
            ),
        }
        Ok(())
    }
}
register_module!(KShortMass, "Prints the mass of truth-matched K-short decays");

fn pion_pair_mass(pair: [&Track; 2]) -> f64 {
    let squared = |p: [f64; 3]| p.iter().map(|component| component * component).sum::<f64>();
    let [a, b] = pair.map(|track| [track.px, track.py, track.pz].map(f64::from));
    let energy = |p| (squared(p) + PION_MASS * PION_MASS).sqrt();
    ((energy(a) + energy(b)).powi(2) - squared([0, 1, 2].map(|axis| a[axis] + b[axis]))).sqrt()
}
