//! Sines and exponentials without branches or calls, so that loops over them are vectorised.
//!
//! Each takes off a whole multiple of π/2 or ln 2, and sums the Taylor series of the rest. The error is about one
//! unit in the last place.

use std::f64::consts::{FRAC_2_PI, LOG2_E, TAU};

/// The greatest magnitudes that [`sin_cos`] and [`exp`] take.
pub const MAX_ANGLE: f64 = 1e5;
pub const MAX_EXPONENT: f64 = 700.0;

/// Adding this rounds a float to a whole number, and leaves that number in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// Sums of parts so short that their multiples are exact.
const HALF_PI: [f64; 3] = [1.570_796_326_734_125_6, 6.077_100_506_303_966e-11, 2.022_266_248_795_950_6e-21];
const LN_2: [f64; 2] = [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10];

const INVERSE_FACTORIALS: [f64; 18] = {
    let (mut all, mut factorial, mut n) = ([1.0; 18], 1.0, 1);
    while n < all.len() {
        factorial *= n as f64;
        all[n] = 1.0 / factorial;
        n += 1;
    }
    all
};

/// The sum of `x`^k / (`first` + `step` k)! for the first `TERMS` k.
#[inline(always)]
fn series<const TERMS: usize>(x: f64, first: usize, step: usize) -> f64 {
    let mut sum = INVERSE_FACTORIALS[first + step * (TERMS - 1)];
    for done in 1..TERMS {
        sum = sum * x + INVERSE_FACTORIALS[first + step * (TERMS - 1 - done)];
    }
    sum
}

#[inline(always)]
pub fn sin_cos(angle: f64) -> (f64, f64) {
    let rounded = angle * FRAC_2_PI + ROUNDER;
    let (quarters, bits) = (rounded - ROUNDER, rounded.to_bits());
    let rest = angle - quarters * HALF_PI[0] - quarters * HALF_PI[1] - quarters * HALF_PI[2];
    let square = -(rest * rest);
    let (sin, cos) = (rest + rest * square * series::<7>(square, 3, 2), series::<9>(square, 0, 2));
    let (sin, cos) = if bits & 1 == 0 { (sin, cos) } else { (cos, -sin) };
    if bits & 2 == 0 { (sin, cos) } else { (-sin, -cos) }
}

#[inline(always)]
pub fn exp(exponent: f64) -> f64 {
    let rounded = exponent * LOG2_E + ROUNDER;
    let twos = rounded - ROUNDER;
    let power = f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52);
    series::<14>(exponent - twos * LN_2[0] - twos * LN_2[1], 0, 1) * power
}

/// From -π to π.
#[inline(always)]
pub fn delta_phi(a: f64, b: f64) -> f64 {
    a - b - ((a - b) * (1.0 / TAU)).round_ties_even() * TAU
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn they_agree_with_the_standard_library() {
        for step in -50_000..=50_000 {
            let share = f64::from(step) / 50_000.0;
            for angle in [share * 7.0, share * MAX_ANGLE] {
                let (sin, cos) = sin_cos(angle);
                assert!((sin - angle.sin()).abs() < 3e-16 && (cos - angle.cos()).abs() < 3e-16, "{angle}");
            }
            assert!(
                (exp(share * MAX_EXPONENT) / (share * MAX_EXPONENT).exp() - 1.0).abs() < 5e-16,
                "{share}"
            );
        }
    }
}
