//! A column's elements, encoded as far as is possible before they are cut into pages.

use bytemuck::Pod;
use roo_arrays::{Buffer, Scalar};

/// One column of some entries, from [`Schema::split`](crate::Schema::split) and for [`Pages`](crate::Pages).
pub struct Column {
    pub(super) content: Content,
    pub(super) elements: Buffer,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Content {
    Numbers(Scalar),
    /// The lengths of lists, as 64 bits.
    Lengths,
}

impl Column {
    pub(super) fn numbers(scalar: Scalar, mut elements: Buffer) -> Self {
        // Zigzag: small numbers of either sign get high bytes of zero.
        match scalar {
            Scalar::I16 => change(&mut elements, |number: i16| number << 1 ^ number >> 15),
            Scalar::I32 => change(&mut elements, |number: i32| number << 1 ^ number >> 31),
            Scalar::I64 => change(&mut elements, |number: i64| number << 1 ^ number >> 63),
            _ => {}
        }
        Self { content: Content::Numbers(scalar), elements }
    }

    pub(super) fn lengths(lengths: Vec<i64>) -> Self {
        Self { content: Content::Lengths, elements: lengths.into() }
    }
}

impl Content {
    /// The bytes of an element in memory.
    pub fn width(self) -> usize {
        if let Self::Numbers(scalar) = self { scalar.width() } else { 8 }
    }
}

fn change<T: Pod>(numbers: &mut Buffer, change: impl Fn(T) -> T) {
    numbers.as_mut_slice().iter_mut().for_each(|number| *number = change(*number));
}
