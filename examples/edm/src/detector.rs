//! The detector: barrels around the beam, in a solenoid.

use crate::model::Vector3;

/// The radii of the layers, in mm.
pub const PIXELS: [f64; 3] = [30.0, 60.0, 110.0];
pub const STRIPS: [f64; 4] = [250.0, 450.0, 700.0, 1000.0];
pub const CALORIMETER: f64 = 1200.0;

/// Half the length of the barrels, in mm.
pub const HALF_LENGTH: f64 = 3000.0;

/// The resolution of a hit in each direction that it measures, in mm.
pub const RESOLUTION: f64 = 0.02;

/// The curvature in 1/mm of a track with 1 GeV across the beam, in a field of 2 T.
pub const BENDING: f64 = 0.000_299_8 * 2.0;

/// In mm/ns.
pub const LIGHT: f64 = 299.792;

/// The path of a particle that starts on the beam.
#[derive(Clone, Copy)]
pub struct Helix {
    pub phi: f64,
    /// With the sign of the charge. Positive particles turn clockwise.
    pub curvature: f64,
    pub z: f64,
    pub slope: f64,
}

/// Where a helix meets a barrel.
#[derive(Clone, Copy)]
pub struct Crossing {
    pub radius: f64,
    pub phi: f64,
    pub z: f64,
}

impl Helix {
    /// Where it first meets the barrel of `radius`, unless it curls up or leaves before.
    pub fn crossing(&self, radius: f64) -> Option<Crossing> {
        let z = self.z + self.slope * path_to(radius, self.curvature);
        let phi = self.phi - (self.curvature * radius / 2.0).asin();
        // Past the radius that a helix reaches, both are NaN.
        (z.abs() < HALF_LENGTH).then_some(Crossing { radius, phi, z })
    }
}

/// The length across the beam of a path of `curvature`, from the beam to `radius`.
pub fn path_to(radius: f64, curvature: f64) -> f64 {
    if curvature == 0.0 { radius } else { 2.0 * (curvature * radius / 2.0).asin() / curvature }
}

impl Crossing {
    pub fn position(&self) -> Vector3 {
        [self.radius * self.phi.cos(), self.radius * self.phi.sin(), self.z].into()
    }
}
