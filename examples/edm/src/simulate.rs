//! What the particles leave in the detector.

use rand_distr::{Exp1, StandardNormal};
use roo_modules::rand::RngExt;
use roo_modules::{Event, Parallel, Parameters, Random, Result, Verdict, register_module};
use roo_utils::Ptr;

use crate::detector::{BENDING, CALORIMETER, Crossing, Helix, LIGHT, PIXELS, RESOLUTION, STRIPS};
use crate::model::{Cluster, ClusterTruth, Particle, PixelHit, StripHit};
use crate::species::MUON;

/// The resolution of a pixel's time, in ns.
const JITTER: f64 = 0.03;

/// The size of a pixel, in mm.
const PITCH: f64 = 0.05;

/// The least that a particle leaves in a strip, in GeV.
const LEAST_DEPOSIT: f64 = 8e-5;

/// The calorimeter's resolution at 1 GeV.
const SAMPLING: f64 = 0.1;

const CALORIMETER_LAYERS: usize = 6;

/// Less energy than this makes no signal in a layer, in GeV.
const THRESHOLD: f64 = 0.05;

struct Simulate {
    efficiency: f64,
}
register_module!(Simulate, "Makes the hits and clusters of the stable particles");

impl Parallel for Simulate {
    fn new(parameters: &mut Parameters) -> Self {
        Self { efficiency: parameters.get("efficiency", 0.97, "The chance that a layer sees a track") }
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        let mut rng = event.rng();
        let (to_particle, to_cluster) = (event.pointers("particles")?, event.pointers("clusters")?);
        let (mut pixels, mut strips, mut clusters, mut links) = (vec![], vec![], vec![], vec![]);
        let particles = event.list::<Particle>("particles")?.iter().enumerate();
        for (at, particle) in particles.filter(|(_, particle)| particle.daughters.is_empty()) {
            let (truth, helix) = (to_particle.to(at), helix_of(particle));
            let seen_at = |radius, rng: &mut Random| {
                helix
                    .crossing(radius)
                    .filter(|_| particle.charge != 0 && rng.random::<f64>() < self.efficiency)
            };
            for (layer, radius) in (0..).zip(PIXELS) {
                pixels.extend(seen_at(radius, &mut rng).map(|at| pixel_hit(layer, at, truth, &mut rng)));
            }
            for (layer, radius) in (0..).zip(STRIPS) {
                strips.extend(seen_at(radius, &mut rng).map(|at| strip_hit(layer, at, truth, &mut rng)));
            }
            if let Some(cluster) = helix.crossing(CALORIMETER).and_then(|at| shower(particle, at, &mut rng)) {
                links.push(ClusterTruth { from: to_cluster.to(clusters.len()), to: truth, weight: 1.0 });
                clusters.push(cluster);
            }
        }
        event.put_list("pixel_hits", pixels)?;
        event.put_list("strip_hits", strips)?;
        event.put_list("clusters", clusters)?;
        event.put_list("cluster_truth", links)?;
        Ok(Verdict::Pass)
    }
}

fn helix_of(particle: &Particle) -> Helix {
    let [px, py, pz] = particle.momentum.into();
    let pt = f64::hypot(px, py);
    let curvature = f64::from(particle.charge) * BENDING / pt;
    Helix { phi: py.atan2(px), curvature, z: particle.vertex.z.into(), slope: pz / pt }
}

fn smear(value: f64, sigma: f64, rng: &mut Random) -> f64 {
    value + sigma * rng.sample::<f64, _>(StandardNormal)
}

fn pixel_hit(
    layer: u64,
    Crossing { radius, phi, z }: Crossing,
    truth: Ptr<Particle>,
    rng: &mut Random,
) -> PixelHit {
    let seen = Crossing { radius, phi: smear(phi, RESOLUTION / radius, rng), z: smear(z, RESOLUTION, rng) };
    let [row, column] = [seen.phi * radius, seen.z].map(|length| u64::from((length / PITCH) as i64 as u16));
    let time = smear(radius.hypot(z) / LIGHT, JITTER, rng) as f32;
    PixelHit { cell: layer << 32 | row << 16 | column, position: seen.position(), time, truth }
}

fn strip_hit(layer: u8, at: Crossing, truth: Ptr<Particle>, rng: &mut Random) -> StripHit {
    let deposit = LEAST_DEPOSIT * (1.0 + rng.sample::<f64, _>(Exp1));
    StripHit { layer, phi: smear(at.phi, RESOLUTION / at.radius, rng) as f32, deposit: deposit as f32, truth }
}

/// A muon leaves the same little in every layer. All else is absorbed, by half in each.
fn shower(particle: &Particle, at: Crossing, rng: &mut Random) -> Option<Cluster> {
    let [px, py, pz] = particle.momentum.into();
    let energy = f64::hypot(px, py).hypot(pz);
    let layers = (0..CALORIMETER_LAYERS).map(|layer| {
        let mean =
            if particle.pdg.abs() == MUON.pdg { 4.0 * THRESHOLD } else { energy / f64::from(2 << layer) };
        smear(mean, SAMPLING * mean.sqrt(), rng)
    });
    let layers: Vec<f32> =
        layers.take_while(|&energy| energy > THRESHOLD).map(|energy| energy as f32).collect();
    (!layers.is_empty()).then(|| Cluster { energy: layers.iter().sum(), position: at.position(), layers })
}
