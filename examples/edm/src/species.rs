//! The kinds of particle in play.

#[derive(Clone, Copy)]
pub struct Species {
    pub pdg: i32,
    pub charge: i8,
    pub mass: f64,
}

pub const Z: Species = Species { pdg: 23, charge: 0, mass: 91.188 };
pub const MUON: Species = Species { pdg: 13, charge: -1, mass: 0.105_658 };
pub const PION: Species = Species { pdg: 211, charge: 1, mass: 0.139_570 };
pub const NEUTRAL_PION: Species = Species { pdg: 111, charge: 0, mass: 0.134_977 };
pub const PHOTON: Species = Species { pdg: 22, charge: 0, mass: 0.0 };

impl Species {
    /// This charged particle, or its antiparticle if that is the one with `charge`.
    pub fn with_charge(self, charge: i8) -> Self {
        Self { pdg: if charge == self.charge { self.pdg } else { -self.pdg }, charge, ..self }
    }
}
