//! Numbers as a TTree stores them: big-endian, or packed as `Float16_t` and `Double32_t`.

use std::f64::consts::PI;

use roo_arrays::{Buffer, Scalar};

use crate::buffers::{extend_big_endian, extend_reals};
use crate::cursor::Cursor;
use crate::error::{Result, unsupported};

/// Each variant holds the type that the number has in memory.
#[derive(Clone, Copy)]
pub(crate) enum Number {
    Plain(Scalar),
    /// A `Double32_t` stored as a float.
    Narrowed,
    /// A 32-bit count of steps up from `min`.
    Scaled {
        scalar: Scalar,
        min: f64,
        steps_per_unit: f64,
    },
    /// A float's exponent in one byte, then its sign and the top `bits` of its mantissa in two.
    Truncated {
        scalar: Scalar,
        bits: u32,
    },
}

impl Number {
    /// The number with this type code. For a packed float, `title` may give `[min,max,bits]`.
    pub fn from_code(code: i64, title: &str) -> Result<Self> {
        Ok(Self::Plain(match code {
            1 | 10 => Scalar::I8,
            2 => Scalar::I16,
            3 | 6 => Scalar::I32,
            4 | 16 => Scalar::I64,
            5 => Scalar::F32,
            8 => Scalar::F64,
            9 => return Self::packed(Scalar::F64, title),
            11 => Scalar::U8,
            12 => Scalar::U16,
            13 => Scalar::U32,
            14 | 17 => Scalar::U64,
            18 => Scalar::Bool,
            19 => return Self::packed(Scalar::F32, title),
            _ => return Err(unsupported!("type code {code}")),
        }))
    }

    /// A `Float16_t` if `scalar` is `F32`, and otherwise a `Double32_t`.
    pub fn packed(scalar: Scalar, title: &str) -> Result<Self> {
        let mut range = range_in(title).into_iter().flat_map(|inside| inside.splitn(3, ','));
        let (min, max) = (range.next().map_or(0.0, bound), range.next().map_or(0.0, bound));
        let bits = range
            .next()
            .map(|bits| leading_number(bits.trim()) as u32)
            .filter(|bits| (2..=32).contains(bits))
            .unwrap_or(32);
        if min < max {
            let steps = 1u32.checked_shl(bits).unwrap_or(u32::MAX);
            return Ok(Self::Scaled { scalar, min, steps_per_unit: f64::from(steps) / (max - min) });
        }
        // Without a range, ROOT keeps the number of bits in place of the minimum.
        match if bits < 15 { bits } else { min as u32 } {
            0 if scalar == Scalar::F64 => Ok(Self::Narrowed),
            0 => Ok(Self::Truncated { scalar, bits: 12 }),
            bits @ ..15 => Ok(Self::Truncated { scalar, bits }),
            _ => Err(unsupported!("a packed float with the range {title}")),
        }
    }

    pub fn scalar(self) -> Scalar {
        match self {
            Self::Plain(scalar) | Self::Scaled { scalar, .. } | Self::Truncated { scalar, .. } => scalar,
            Self::Narrowed => Scalar::F64,
        }
    }

    /// Bytes in the file.
    pub fn size(self) -> usize {
        match self {
            Self::Plain(scalar) => scalar.width(),
            Self::Narrowed | Self::Scaled { .. } => 4,
            Self::Truncated { .. } => 3,
        }
    }

    pub fn decode(self, cursor: &mut Cursor, count: usize, out: &mut Buffer) -> Result<()> {
        let bytes = cursor.take(count.saturating_mul(self.size()))?;
        out.try_reserve(count * self.scalar().width())?;
        let words = bytes.as_chunks().0.iter().map(|&word| u32::from_be_bytes(word));
        match self {
            Self::Plain(scalar) => extend_big_endian(out, scalar, bytes),
            Self::Narrowed => extend_reals(out, self.scalar(), words.map(|word| f32::from_bits(word).into())),
            Self::Scaled { min, steps_per_unit, .. } => {
                extend_reals(out, self.scalar(), words.map(|steps| f64::from(steps) / steps_per_unit + min));
            }
            Self::Truncated { bits, .. } => extend_reals(
                out,
                self.scalar(),
                bytes.as_chunks().0.iter().map(|&[exponent, high, low]| {
                    let (rest, sign) = (u32::from(u16::from_be_bytes([high, low])), 1 << (bits + 1));
                    let magnitude =
                        f32::from_bits(u32::from(exponent) << 23 | (rest & (sign - 1)) << (23 - bits));
                    f64::from(if rest & sign == 0 { magnitude } else { -magnitude })
                }),
            ),
        }
        Ok(())
    }
}

/// What stands between the brackets of a range. ROOT looks in the first pair, which may instead hold the length of an
/// array, and then in the second, but no further.
fn range_in(title: &str) -> Option<&str> {
    let (first, rest) = title.split_once('[')?.1.split_once(']')?;
    if first.contains(',') {
        return Some(first);
    }
    Some(rest.split_once('[')?.1.split_once(']')?.0).filter(|second| second.contains(','))
}

/// One end of a range, as ROOT understood it when writing: a few multiples of pi, or whatever
/// number the text begins with, or else 0.
fn bound(text: &str) -> f64 {
    let text: String = text.to_lowercase().chars().filter(|&c| c != ' ').take(64).collect();
    let multiples = [("2pi", 2.0), ("2*pi", 2.0), ("twopi", 2.0), ("pi/2", 0.5), ("pi/4", 0.25), ("pi", 1.0)];
    match multiples.iter().find(|(name, _)| text.contains(name)) {
        Some((_, multiple)) => multiple * if text.contains('-') { -PI } else { PI },
        None => leading_number(&text),
    }
}

fn leading_number(text: &str) -> f64 {
    (1..=text.len().min(64)).rev().find_map(|len| text.get(..len)?.parse().ok()).unwrap_or(0.0)
}
