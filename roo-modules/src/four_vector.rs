//! Four-momenta for modules.

use std::f64::consts::{PI, TAU};
use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub};

/// A momentum and an energy, with the beam along z.
///
/// ```
/// use roo_modules::FourVector;
///
/// let muons = [FourVector::from_pt_eta_phi_mass(45.0, 0.0, 0.0, 0.0), FourVector::new(-45.0, 0.0, 0.0, 45.0)];
/// assert_eq!((muons[0] + muons[1]).mass(), 90.0);
/// assert_eq!(muons[0].delta_r(muons[1]), std::f64::consts::PI);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FourVector {
    /// The momentum along x.
    pub px: f64,
    /// The momentum along y.
    pub py: f64,
    /// The momentum along the beam.
    pub pz: f64,
    /// The energy.
    pub e: f64,
}

impl FourVector {
    /// From its components.
    #[inline]
    pub const fn new(px: f64, py: f64, pz: f64, e: f64) -> Self {
        Self { px, py, pz, e }
    }

    /// From a momentum and a mass.
    #[inline]
    pub fn from_momentum_mass(momentum: [impl Into<f64>; 3], mass: f64) -> Self {
        let [px, py, pz] = momentum.map(Into::into);
        Self { px, py, pz, e: (px * px + py * py + pz * pz + mass * mass).sqrt() }
    }

    /// From the coordinates that colliders use.
    #[inline]
    pub fn from_pt_eta_phi_mass<F: Into<f64>>(pt: F, eta: F, phi: F, mass: F) -> Self {
        let [pt, eta, phi, mass] = [pt, eta, phi, mass].map(Into::into);
        let (sin, cos) = phi.sin_cos();
        Self::from_momentum_mass([pt * cos, pt * sin, pt * eta.sinh()], mass)
    }

    /// `[px, py, pz]`.
    #[inline]
    pub fn momentum(self) -> [f64; 3] {
        [self.px, self.py, self.pz]
    }

    /// The size of the momentum.
    #[inline]
    pub fn p(self) -> f64 {
        self.momentum_dot(self).sqrt()
    }

    /// The momentum across the beam.
    #[inline]
    pub fn pt(self) -> f64 {
        (self.px * self.px + self.py * self.py).sqrt()
    }

    /// The pseudorapidity. It is infinite along the beam, and NaN at rest.
    #[inline]
    pub fn eta(self) -> f64 {
        (self.pz / self.pt()).asinh()
    }

    /// The rapidity along the beam.
    #[inline]
    pub fn rapidity(self) -> f64 {
        (self.pz / self.e).atanh()
    }

    /// The azimuth, from −π to π.
    #[inline]
    pub fn phi(self) -> f64 {
        self.py.atan2(self.px)
    }

    /// The invariant mass. Where its square is negative, as rounding can make it, so is the mass.
    #[inline]
    pub fn mass(self) -> f64 {
        let square = self.dot(self);
        square.abs().sqrt().copysign(square)
    }

    /// The product in the metric (+, −, −, −).
    #[inline]
    pub fn dot(self, other: Self) -> f64 {
        self.e * other.e - self.momentum_dot(other)
    }

    #[inline]
    fn momentum_dot(self, other: Self) -> f64 {
        self.px * other.px + self.py * other.py + self.pz * other.pz
    }

    /// Its azimuth less that of `other`, from −π to π.
    #[inline]
    pub fn delta_phi(self, other: Self) -> f64 {
        (self.phi() - other.phi() + PI).rem_euclid(TAU) - PI
    }

    /// The distance to `other` in pseudorapidity and azimuth.
    #[inline]
    pub fn delta_r(self, other: Self) -> f64 {
        (self.eta() - other.eta()).hypot(self.delta_phi(other))
    }

    /// This vector, which is given in the rest frame of `parent`, in the frame that `parent` is given in.
    #[inline]
    pub fn boosted_from(self, parent: Self) -> Self {
        let mass = parent.mass();
        let e = (self.e * parent.e + self.momentum_dot(parent)) / mass;
        let share = (self.e + e) / (mass + parent.e);
        Self::new(self.px + share * parent.px, self.py + share * parent.py, self.pz + share * parent.pz, e)
    }

    /// This vector in the rest frame of `parent`.
    #[inline]
    pub fn boosted_into(self, parent: Self) -> Self {
        self.boosted_from(Self::new(-parent.px, -parent.py, -parent.pz, parent.e))
    }
}

impl Add for FourVector {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self::new(self.px + other.px, self.py + other.py, self.pz + other.pz, self.e + other.e)
    }
}

impl Sub for FourVector {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self::new(self.px - other.px, self.py - other.py, self.pz - other.pz, self.e - other.e)
    }
}

impl AddAssign for FourVector {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for FourVector {
    #[inline]
    fn sum<I: Iterator<Item = Self>>(vectors: I) -> Self {
        vectors.fold(Self::default(), Add::add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_near<const N: usize>(found: [f64; N], expected: [f64; N]) {
        assert!(
            found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9),
            "{found:?} is not {expected:?}"
        );
    }

    #[test]
    fn coordinates_come_back() {
        let jet = FourVector::from_pt_eta_phi_mass(30.0, -1.5, 2.5, 8.0);
        assert_near(
            [jet.pt(), jet.eta(), jet.phi(), jet.mass(), jet.p()],
            [30.0, -1.5, 2.5, 8.0, 30.0 * 1.5f64.cosh()],
        );
        assert_near([FourVector::new(0.0, 0.0, 3.0, 5.0).rapidity()], [2f64.ln()]);
        assert_eq!(FourVector::new(0.0, 0.0, 5.0, 3.0).mass(), -4.0);
    }

    #[test]
    fn angles_differ_the_short_way_round() {
        let [a, b] =
            [(0.4, 3.0), (0.0, -3.0)].map(|(eta, phi)| FourVector::from_pt_eta_phi_mass(1.0, eta, phi, 0.0));
        assert_near(
            [a.delta_phi(b), b.delta_phi(a), a.delta_r(b)],
            [6.0 - TAU, TAU - 6.0, 0.4f64.hypot(TAU - 6.0)],
        );
    }

    #[test]
    fn a_boost_moves_between_the_laboratory_and_a_rest_frame() {
        // With β = 3/5 and γ = 5/4, a photon that goes along is shifted up twofold.
        let (parent, photon) = (FourVector::new(0.0, 3.0, 0.0, 5.0), FourVector::new(0.0, 2.0, 0.0, 2.0));
        assert_eq!(photon.boosted_from(parent), FourVector::new(0.0, 4.0, 0.0, 4.0));
        let pair = [FourVector::new(1.0, -2.0, 3.0, 7.0), FourVector::new(4.0, 0.5, -1.0, 6.0)];
        let total: FourVector = pair.into_iter().sum();
        let at_rest = pair[0].boosted_into(total) + (total - pair[0]).boosted_into(total);
        assert_near([at_rest.p(), at_rest.e], [0.0, total.mass()]);
    }
}
