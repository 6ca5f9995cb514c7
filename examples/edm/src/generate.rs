//! The source of the chain.

use rand_distr::{Cauchy, Exp1, StandardNormal, UnitSphere};
use roo_modules::rand::RngExt;
use roo_modules::{Event, FourVector, ParallelSource, Parameters, Random, Result, register_source};
use roo_utils::{Pointers, Ptr};

use crate::model::{Header, Particle, Vector3};
use crate::species::{MUON, NEUTRAL_PION, PHOTON, PION, Species, Z};

const Z_WIDTH: f64 = 2.495;

/// The spread of collisions along the beam, in mm.
const BUNCH_LENGTH: f64 = 5.0;

struct Generate {
    events: u64,
    run: u32,
    has_z: bool,
    pions: u32,
}
register_source!(Generate, "Makes a Z that decays to muons, and some pions");

impl ParallelSource for Generate {
    fn new(parameters: &mut Parameters) -> Self {
        Self {
            events: parameters.get("events", 1000, "The number of events"),
            run: parameters.get("run", 1, "Their run"),
            has_z: parameters.get("z", true, "Whether each has a Z"),
            pions: parameters.get("pions", 24, "The mean number of pions in each"),
        }
    }

    fn open(&mut self) -> Result<u64> {
        Ok(self.events)
    }

    fn read(&self, event: &mut Event) -> Result<()> {
        let mut rng = event.rng();
        let mut collision = Collision {
            vertex: [0.0, 0.0, BUNCH_LENGTH * rng.sample::<f64, _>(StandardNormal)].into(),
            pointers: event.pointers("particles")?,
            particles: Vec::new(),
        };
        if self.has_z {
            let mass = rng.sample(Cauchy::new(Z.mass, Z_WIDTH / 2.0)?).clamp(40.0, 140.0);
            collision.add_decaying(Species { mass, ..Z }, [0.0; 3], [MUON, MUON.with_charge(1)], &mut rng);
        }
        for _ in 0..rng.random_range(0..=2 * self.pions) {
            let size = 0.2 + 2.0 * rng.sample::<f64, _>(Exp1);
            let momentum = rng.sample::<[f64; 3], _>(UnitSphere).map(|part| part * size);
            match rng.random_range(-1..=1) {
                0 => collision.add_decaying(NEUTRAL_PION, momentum, [PHOTON; 2], &mut rng),
                charge => collision.add(PION.with_charge(charge), momentum, Vec::new(), Vec::new()),
            }
        }
        event.set_run(Some(self.run.into()));
        event.put("header", Header { run: self.run, number: event.index() })?;
        Ok(event.put_list("particles", collision.particles)?)
    }
}

/// The particles of one event, as they are made.
struct Collision {
    vertex: Vector3,
    pointers: Pointers<Particle>,
    particles: Vec<Particle>,
}

impl Collision {
    fn add(
        &mut self,
        kind: Species,
        momentum: [f64; 3],
        parents: Vec<Ptr<Particle>>,
        daughters: Vec<Ptr<Particle>>,
    ) {
        let Species { pdg, charge, mass } = kind;
        let (momentum, vertex) = (momentum.into(), self.vertex);
        self.particles.push(Particle {
            pdg,
            charge,
            mass: mass as f32,
            momentum,
            vertex,
            parents,
            daughters,
        });
    }

    /// Adds a particle, and after it the two of equal mass that it decays to.
    fn add_decaying(&mut self, kind: Species, momentum: [f64; 3], products: [Species; 2], rng: &mut Random) {
        // A pointer may lead to an object that is yet to be made.
        let [parent, first, second] = [0, 1, 2].map(|ahead| self.pointers.to(self.particles.len() + ahead));
        self.add(kind, momentum, Vec::new(), vec![first, second]);

        let frame = FourVector::from_momentum_mass(momentum, kind.mass);
        let size = (kind.mass.powi(2) / 4.0 - products[0].mass.powi(2)).sqrt();
        let direction: [f64; 3] = rng.sample(UnitSphere);
        for (product, size) in products.into_iter().zip([size, -size]) {
            let at_rest = FourVector::from_momentum_mass(direction.map(|part| part * size), product.mass);
            self.add(product, at_rest.boosted_from(frame).momentum(), vec![parent], Vec::new());
        }
    }
}
