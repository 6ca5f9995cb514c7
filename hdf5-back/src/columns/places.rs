//! Reads offsets and indices, which count from the start of the file, as places in an array. Each one is checked.

use std::ops::Range;

use crate::Result;
use crate::chunks::ChunkReader;
use crate::sys::vectorised;

/// Adds the ends of the lists `range` to `offsets`, and returns the stored range of their items.
pub(super) fn read_offsets(
    column: &mut ChunkReader,
    range: Range<u64>,
    offsets: &mut Vec<i64>,
) -> Result<Range<u64>> {
    let (base, kept) = (offsets.pop().expect("offsets start with 0"), offsets.len());
    column.read_offsets(range, offsets)?;
    let fresh = &mut offsets[kept..];
    let (first, last) = (fresh[0], fresh[fresh.len() - 1]);
    let ascends = vectorised(
        #[inline(always)]
        || {
            let signs =
                fresh.iter().zip(&fresh[1..]).fold(first, |signs, (a, b)| signs | b | b.wrapping_sub(*a));
            fresh.iter_mut().for_each(|offset| *offset = offset.wrapping_add(base.wrapping_sub(first)));
            signs >= 0
        },
    );
    if ascends { Ok(first as u64..last as u64) } else { Err(column.damaged("the offsets do not ascend")) }
}

/// Adds the places of the options `range` to `index`, and returns the stored range of their values. Those will follow
/// `held` others.
pub(crate) fn count_up(
    column: &mut ChunkReader,
    range: Range<u64>,
    index: &mut Vec<i64>,
    held: usize,
) -> Result<Range<u64>> {
    let kept = index.len();
    column.read(range, index)?;
    rebase(column, index[kept..].iter_mut().filter(|at| **at != -1), held)
}

/// Like [`count_up`] for enums with data, with the values held and a range for each variant.
pub(super) fn read_variants(
    [tag_column, column]: [&mut ChunkReader; 2],
    range: Range<u64>,
    (tags, index): (&mut Vec<u8>, &mut Vec<i64>),
    held: impl ExactSizeIterator<Item = usize>,
) -> Result<Vec<Range<u64>>> {
    let kept = index.len();
    tag_column.read(range.clone(), tags)?;
    column.read(range, index)?;
    if tags[kept..].iter().any(|&tag| usize::from(tag) >= held.len()) {
        return Err(tag_column.damaged("a tag names no variant"));
    }
    let variant = |(held, tag)| {
        let places = index[kept..].iter_mut().zip(&tags[kept..]).filter(|(_, other)| **other == tag);
        rebase(column, places.map(|(at, _)| at), held)
    };
    held.zip(0..).map(variant).collect()
}

/// Makes `places` count up from `held`, and returns the stored range that they covered.
fn rebase<'a>(
    column: &ChunkReader,
    places: impl Iterator<Item = &'a mut i64>,
    held: usize,
) -> Result<Range<u64>> {
    let mut covered = 0..0;
    for (at, new) in places.zip(held as i64..) {
        match u64::try_from(std::mem::replace(at, new)) {
            Ok(stored) if covered.is_empty() => covered = stored..stored + 1,
            Ok(stored) if stored == covered.end => covered.end += 1,
            _ => return Err(column.damaged("the index does not count up")),
        }
    }
    Ok(covered)
}
