//! Rounds the mantissa of a float, so that the bits that a measurement does not have compress to nothing.

use std::collections::BTreeMap;

/// The fields of a class whose floats are rounded, such as `states.phi`, each with the bits of mantissa that it keeps.
pub type Rounded = BTreeMap<String, u32>;

macro_rules! rounding {
    ($($name:ident: $float:ty;)*) => {$(
        /// The finite value nearest to `value` that has `bits` bits of mantissa after its leading one. Ties go to
        /// even. NaN and the infinities stay as they are.
        #[inline(always)]
        pub fn $name(value: $float, bits: u32) -> $float {
            let dropped = (<$float>::MANTISSA_DIGITS - 1).saturating_sub(bits);
            if dropped == 0 || !value.is_finite() {
                return value;
            }
            let (raw, kept) = (value.to_bits(), !0 << dropped);
            // A carry out of the mantissa raises the exponent, as it should.
            let nearest = <$float>::from_bits((raw + (!kept >> 1) + (raw >> dropped & 1)) & kept);
            if nearest.is_finite() { nearest } else { <$float>::from_bits(raw & kept) }
        }
    )*};
}

rounding! {
    round_f32: f32;
    round_f64: f64;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_size_of_float_goes_to_the_nearest_and_ties_to_even() {
        // Steps through all exponents and both signs.
        for value in (0..=u32::MAX).step_by(65_521).map(f32::from_bits).filter(|value| value.abs() < 1e38) {
            let exponent = f64::from(value.abs()).log2().floor().max(-126.0) as i32;
            for bits in [1, 7, 12, 22, 23, 40] {
                let step = 2f64.powi(exponent - bits as i32);
                let nearest = (f64::from(value) / step).round_ties_even() * step;
                assert_eq!(f64::from(round_f32(value, bits)), nearest, "{value:e} to {bits} bits");
                if value.is_normal() {
                    assert_eq!(round_f64(value.into(), bits), nearest, "{value:e} to {bits} bits");
                }
            }
        }
        assert_eq!([1.125, 1.375, -1.875].map(|tie| round_f32(tie, 2)), [1.0, 1.5, -2.0]);
    }

    #[test]
    fn special_values_stay_and_finite_ones_stay_finite() {
        for raw in [0x7F80_0001, 0xFFFF_FFFF, 0x7F80_0000, 0xFF80_0000, 0x8000_0000] {
            assert_eq!(round_f32(f32::from_bits(raw), 4).to_bits(), raw);
        }
        assert_eq!(round_f32(f32::MAX, 1), 1.5 * 2f32.powi(127));
        assert_eq!(round_f64(f64::MIN, 1), -1.5 * 2f64.powi(1023));
    }
}
