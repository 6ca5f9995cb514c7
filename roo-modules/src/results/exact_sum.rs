//! A sum of floats that does not depend on their order, so that it is the same however threads share the events.

/// Cuts the range of all floats into digits of 64 bits, at fixed places, and adds each digit as an integer with no
/// carry. It keeps the highest digit that any term has reached, and the one below. So each term is exact to 2⁻⁶⁴ of
/// the largest, and what is dropped of it does not depend on when it came.
#[derive(Clone, Copy, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(from = "(u32, i128, i128)", into = "(u32, i128, i128)")]
pub(crate) struct ExactSum {
    /// The number of the digit `high`.
    top: u32,
    high: i128,
    low: i128,
}

const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;

/// The power of two of bit 0 of digit 0, which is that of the smallest float.
const LEAST_POWER: i32 = f64::MIN_EXP - f64::MANTISSA_DIGITS as i32;

impl ExactSum {
    #[inline]
    pub(crate) fn of(term: f64) -> Self {
        let bits = term.abs().to_bits();
        let exponent = (bits >> FRACTION_BITS) as u32;
        let mantissa = bits & ((1 << FRACTION_BITS) - 1) | u64::from(exponent > 0) << FRACTION_BITS;
        let leading_bit = exponent.saturating_sub(1) + FRACTION_BITS;
        let digits = u128::from(mantissa) << (leading_bit % 64 + 64 - FRACTION_BITS);
        let signed = |digit: u64| if term < 0.0 { -i128::from(digit) } else { i128::from(digit) };
        Self { top: leading_bit / 64, high: signed((digits >> 64) as u64), low: signed(digits as u64) }
    }

    #[inline]
    pub(crate) fn plus(self, other: Self) -> Self {
        let top = self.top.max(other.top);
        let [(high, low), (other_high, other_low)] = [self, other].map(|sum| match top - sum.top {
            0 => (sum.high, sum.low),
            1 => (0, sum.high),
            _ => (0, 0),
        });
        Self { top, high: high + other_high, low: low + other_low }
    }

    pub(crate) fn value(self) -> f64 {
        let high = self.high + (self.low >> 64);
        let digits = match i64::try_from(high) {
            Ok(_) => (high << 64 | i128::from(self.low as u64)) as f64,
            Err(_) => high as f64 * 2f64.powi(64),
        };
        // In two steps, since the whole power may lie outside the floats.
        let power = 64 * (self.top as i32 - 1) + LEAST_POWER;
        digits * 2f64.powi(power / 2) * 2f64.powi(power - power / 2)
    }
}

impl From<(u32, i128, i128)> for ExactSum {
    fn from((top, high, low): (u32, i128, i128)) -> Self {
        Self { top, high, low }
    }
}

impl From<ExactSum> for (u32, i128, i128) {
    fn from(ExactSum { top, high, low }: ExactSum) -> Self {
        (top, high, low)
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::ExactSum;

    fn sum<'a>(terms: impl IntoIterator<Item = &'a f64>) -> ExactSum {
        terms.into_iter().fold(ExactSum::default(), |sum, &term| sum.plus(ExactSum::of(term)))
    }

    #[test]
    fn one_term_comes_back_and_small_ones_are_not_lost() {
        for term in
            [0.0, 1.0, -0.1, 3e-320, f64::MIN_POSITIVE, f64::MAX, -1e300, 2f64.powi(14), f64::INFINITY]
        {
            assert_eq!(sum(&[term]).value(), term);
        }
        assert_eq!(sum(&[1e16, 1.0, -1e16, -3.0]).value(), -2.0);
        assert_eq!(sum(&[0.1; 1000]).value(), 100.0);
    }

    #[test]
    fn order_and_grouping_do_not_matter() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        for spread in [1, 40, 300] {
            let term = |_| random.random_range(-1.0..1.0) * 2f64.powi(random.random_range(-spread..=spread));
            let terms = Vec::from_iter((0..1000).map(term));
            let forward = sum(&terms).value();
            let grouped = terms.chunks(7).rev().map(sum).reduce(ExactSum::plus).unwrap().value();
            assert_eq!([sum(terms.iter().rev()).value(), grouped], [forward; 2]);
            let plain: f64 = terms.iter().sum();
            assert!((forward - plain).abs() <= 1e-12 * plain.abs(), "{forward} {plain}");
        }
    }
}
