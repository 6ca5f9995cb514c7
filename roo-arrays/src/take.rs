//! Picks values out of an array, one column at a time.

use std::ops::Range;

use crate::{Array, Buffer};

impl Array {
    /// The values in each of `ranges`, end to end.
    pub fn take(&self, ranges: &[Range<usize>]) -> Self {
        let len = ranges.iter().map(Range::len).sum();
        match self {
            Self::Scalars(scalar, values) => Self::Scalars(
                *scalar,
                match scalar.width() {
                    1 => take_scalars::<u8>(values, ranges, len),
                    2 => take_scalars::<u16>(values, ranges, len),
                    4 => take_scalars::<u32>(values, ranges, len),
                    _ => take_scalars::<u64>(values, ranges, len),
                },
            ),
            Self::List { offsets: from, items } => {
                let mut offsets = Vec::with_capacity(len + 1);
                offsets.push(0);
                for range in ranges {
                    let shift = offsets[offsets.len() - 1] - from[range.start];
                    offsets.extend(from[range.start + 1..=range.end].iter().map(|offset| offset + shift));
                }
                let inner = ranges.iter().map(|range| from[range.start] as usize..from[range.end] as usize);
                let inner: Vec<_> = inner.filter(|range| !range.is_empty()).collect();
                Self::List { offsets, items: items.take(&inner).into() }
            }
            Self::Fixed { size, items, .. } => {
                let inner: Vec<_> = ranges.iter().map(|range| range.start * size..range.end * size).collect();
                Self::Fixed { len, size: *size, items: items.take(&inner).into() }
            }
            Self::Record { fields, .. } => {
                Self::Record { len, fields: fields.iter().map(|field| field.take(ranges)).collect() }
            }
            Self::Option { .. } | Self::Union { .. } => {
                let mut taken = self.without_values();
                ranges.iter().for_each(|range| taken.extend_from(self, range.clone()));
                taken
            }
        }
    }

    fn without_values(&self) -> Self {
        match self {
            Self::Option { items, .. } => Self::Option { index: Vec::new(), items: items.take(&[]).into() },
            Self::Union { variants, .. } => {
                let variants = variants.iter().map(|variant| variant.take(&[])).collect();
                Self::Union { tags: Vec::new(), index: Vec::new(), variants }
            }
            _ => self.take(&[]),
        }
    }
}

fn take_scalars<T: bytemuck::Pod>(values: &Buffer, ranges: &[Range<usize>], len: usize) -> Buffer {
    /// Most ranges are short. Copying this many values for each, and then stepping back, spares a branch on its length.
    const STRIDE: usize = 8;
    let values = values.as_slice::<T>();
    let mut taken = Vec::with_capacity(len + STRIDE);
    for range in ranges {
        match values[range.start..].first_chunk::<STRIDE>() {
            Some(stride) if range.len() <= STRIDE => {
                let end = taken.len() + range.len();
                taken.extend_from_slice(stride);
                taken.truncate(end);
            }
            _ => taken.extend_from_slice(&values[range.clone()]),
        }
    }
    taken.into()
}
