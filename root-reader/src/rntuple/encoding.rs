//! How a page stores its elements.

use std::ops::Range;

use roo_arrays::{Buffer, Scalar};

use super::schema::ColumnInfo;
use crate::buffers::extend_reals;
use crate::error::{Result, ensure, unsupported};

/// What a column's elements mean.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Content {
    Number(Scalar),
    Real,
    /// The ends of a collection's lists, read as `U64`.
    Offsets,
    /// A variant's index and tag, read as two `U64` for each element.
    Switch,
}

#[derive(Clone, Copy)]
pub(super) struct Encoding {
    pub content: Content,
    pub bits: usize,
    /// Whether the page holds the first bytes of all elements, then the second bytes, and so on.
    split: bool,
    packing: Packing,
}

#[derive(Clone, Copy)]
enum Packing {
    None,
    /// The top bits of a float.
    Truncated,
    Quantised {
        min: f64,
        step: f64,
    },
}

impl Encoding {
    pub fn new(column: &ColumnInfo) -> Result<Self> {
        use Scalar::*;
        let stated = usize::from(column.bits);
        let (content, bits) = match column.code {
            0x00 => (Content::Number(Bool), 1),
            0x01 | 0x04 => (Content::Number(U8), 8),
            0x02 | 0x03 => (Content::Number(I8), 8),
            0x05 | 0x11 => (Content::Number(I16), 16),
            0x06 | 0x12 => (Content::Number(U16), 16),
            0x07 | 0x13 => (Content::Number(I32), 32),
            0x08 | 0x14 => (Content::Number(U32), 32),
            0x09 | 0x15 => (Content::Number(I64), 64),
            0x0a | 0x16 => (Content::Number(U64), 64),
            0x0b | 0x17 => (Content::Real, 16),
            0x0c | 0x18 => (Content::Real, 32),
            0x0d | 0x19 => (Content::Real, 64),
            0x0e | 0x1a => (Content::Offsets, 32),
            0x0f | 0x1b => (Content::Offsets, 64),
            0x10 => (Content::Switch, 96),
            0x1c | 0x1d => (Content::Real, stated.clamp(1, 32)),
            code => return Err(unsupported!("column type {code:#04x}")),
        };
        ensure!(bits == stated, "a column of type {:#04x} has {stated} bits", column.code);
        let packing = match (column.code, column.range) {
            (0x1c, _) => Packing::Truncated,
            (0x1d, Some((min, max))) => {
                Packing::Quantised { min, step: (max - min) / ((1u64 << bits) - 1) as f64 }
            }
            (0x1d, None) => return Err(unsupported!("a quantised column without a range")),
            _ => Packing::None,
        };
        Ok(Self { content, bits, split: (0x11..=0x1b).contains(&column.code), packing })
    }

    /// Split offsets are differences, which add up from the start of the page. They are made plain once, so that
    /// each read of a part need not do that.
    pub fn prepare(self, page: &mut [u8], len: usize) {
        if !self.split || self.content != Content::Offsets {
            return;
        }
        let mut steps = Buffer::new();
        self.copy(page, len, 0..len, &mut steps);
        let mut sum = 0u64;
        let mut add = |step| {
            sum = sum.wrapping_add(step);
            sum
        };
        if self.bits == 32 {
            let pairs = page.as_chunks_mut().0.iter_mut().zip(steps.as_slice::<u32>());
            pairs.for_each(|(end, &step)| *end = (add(step.into()) as u32).to_le_bytes());
        } else {
            let pairs = page.as_chunks_mut().0.iter_mut().zip(steps.as_slice::<u64>());
            pairs.for_each(|(end, &step)| *end = add(step).to_le_bytes());
        }
    }

    /// Appends the `wanted` elements of a [prepared](Self::prepare) page that has `len`, as numbers of `scalar`.
    pub fn decode(self, page: &[u8], len: usize, wanted: Range<usize>, scalar: Scalar, out: &mut Buffer) {
        let Self { content, bits, split, packing } = self;
        let fields = wanted.clone().map(|index| bit_field(page, index * bits, bits));
        match (packing, content) {
            (Packing::Truncated, _) => {
                extend_reals(out, scalar, fields.map(|top| f32::from_bits(top << (32 - bits)).into()));
            }
            (Packing::Quantised { min, step }, _) => {
                extend_reals(out, scalar, fields.map(|steps| f64::from(steps) * step + min));
            }
            (_, Content::Number(Scalar::Bool)) => out.extend(wanted.map(|at| page[at / 8] >> (at % 8) & 1)),
            (_, Content::Switch) => {
                let switches = page[12 * wanted.start..12 * wanted.end].chunks_exact(12);
                out.extend(switches.flat_map(|switch| switch.chunks(8).map(little_endian)));
            }
            (_, Content::Offsets) if bits == 32 => {
                let ends = page[4 * wanted.start..4 * wanted.end].as_chunks().0;
                out.extend(ends.iter().map(|&end| u64::from(u32::from_le_bytes(end))));
            }
            (_, Content::Offsets) => out.extend_from_slice(&page[8 * wanted.start..8 * wanted.end]),
            (_, Content::Real) if bits < 8 * scalar.width() => {
                let mut narrow = Buffer::new();
                self.copy(page, len, wanted, &mut narrow);
                match bits {
                    16 => extend_reals(
                        out,
                        scalar,
                        narrow.as_slice().iter().map(|&half| from_half(half).into()),
                    ),
                    _ => {
                        extend_reals(out, scalar, narrow.as_slice::<f32>().iter().map(|&float| float.into()))
                    }
                }
            }
            _ => {
                let start = out.len() / scalar.width();
                self.copy(page, len, wanted, out);
                if split {
                    undo_zigzag(out, scalar, start);
                }
            }
        }
    }

    /// Appends the little-endian bytes of the `wanted` elements.
    fn copy(self, page: &[u8], len: usize, wanted: Range<usize>, out: &mut Buffer) {
        let plane = |plane: usize| &page[plane * len..][wanted.clone()];
        let pairs =
            |low| plane(low).iter().zip(plane(low + 1)).map(|(&low, &high)| u16::from_le_bytes([low, high]));
        let quads =
            |low| pairs(low).zip(pairs(low + 2)).map(|(low, high)| u32::from(low) | u32::from(high) << 16);
        match (self.split, self.bits) {
            (false, bits) => out.extend_from_slice(&page[wanted.start * bits / 8..wanted.end * bits / 8]),
            (true, 16) => fill(out, wanted.len(), pairs(0)),
            (true, 32) => fill(out, wanted.len(), quads(0)),
            (true, _) => {
                let values = quads(0).zip(quads(4)).map(|(low, high)| u64::from(low) | u64::from(high) << 32);
                fill(out, wanted.len(), values);
            }
        }
    }
}

/// Appends `count` values to a buffer of their type, in a loop that the compiler turns into vector code.
fn fill<T: bytemuck::Pod>(out: &mut Buffer, count: usize, values: impl Iterator<Item = T>) {
    let start = out.len() / size_of::<T>();
    out.resize((start + count) * size_of::<T>(), 0);
    out.as_mut_slice()[start..].iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
}

fn undo_zigzag(values: &mut Buffer, scalar: Scalar, start: usize) {
    macro_rules! undo {
        ($signed:ty) => {
            for x in &mut values.as_mut_slice::<$signed>()[start..] {
                *x = (x.cast_unsigned() >> 1).cast_signed() ^ -(*x & 1);
            }
        };
    }
    match scalar {
        Scalar::I16 => undo!(i16),
        Scalar::I32 => undo!(i32),
        Scalar::I64 => undo!(i64),
        _ => {}
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

fn bit_field(page: &[u8], first: usize, bits: usize) -> u32 {
    let covering = little_endian(&page[first / 8..(first + bits).div_ceil(8)]);
    (covering >> (first % 8) & ((1 << bits) - 1)) as u32
}

fn from_half(half: u16) -> f32 {
    let (sign, rest) = (u32::from(half & 0x8000) << 16, u32::from(half & 0x7fff) << 13);
    let is_finite = half & 0x7c00 != 0x7c00;
    // Multiplying by 2^112 moves the exponent from one bias to the other, subnormals included.
    let rebias = f32::from_bits((127 + 112) << 23);
    if is_finite { f32::from_bits(sign | rest) * rebias } else { f32::from_bits(sign | rest | 0x7f80_0000) }
}
