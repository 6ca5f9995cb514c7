//! Cuts a tree into runs of entries that are cheap to read one at a time.

use std::ops::Range;

/// Entries that are stored together: a basket, or part of a cluster.
pub(crate) struct Extent {
    pub entries: Range<u64>,
    /// The uncompressed size, perhaps estimated.
    pub bytes: u64,
    /// The size in the file.
    pub stored_bytes: u64,
}

/// Cuts at the ends of extents. An extent that straddles a cut stays in memory until the next read, so a cut where
/// every extent ends is taken even if the range is only half full.
pub(crate) fn cut(mut extents: Vec<Extent>, entries: u64, target_bytes: u64) -> Vec<Range<u64>> {
    extents.sort_unstable_by_key(|extent| extent.entries.end);
    let mut starts: Vec<u64> = extents.iter().map(|extent| extent.entries.start).collect();
    starts.sort_unstable();

    let mut ranges = Vec::new();
    let (mut start, mut bytes, mut ended) = (0, 0u64, 0);
    for ending in extents.chunk_by(|a, b| a.entries.end == b.entries.end) {
        let end = ending[0].entries.end;
        bytes = ending.iter().fold(bytes, |sum, extent| sum.saturating_add(extent.bytes));
        ended += ending.len();
        let clean = starts.partition_point(|&first| first < end) == ended;
        if start < end && bytes >= if clean { target_bytes / 2 } else { target_bytes } {
            ranges.push(start..end);
            (start, bytes) = (end, 0);
        }
    }
    ranges.extend((start < entries).then_some(start..entries));
    ranges
}

/// The members of `sorted`, which lie end to end, that share entries with `wanted`, each with the
/// shared entries counted from its own start.
pub(crate) fn overlapping<T>(
    sorted: &[T],
    wanted: Range<u64>,
    span: impl Fn(&T) -> &Range<u64>,
) -> impl Iterator<Item = (&T, Range<u64>)> {
    let first = sorted.partition_point(|member| span(member).end <= wanted.start);
    let last = sorted.partition_point(|member| span(member).start < wanted.end).max(first);
    sorted[first..last].iter().filter_map(move |member| {
        let Range { start, end } = *span(member);
        let shared = wanted.start.max(start) - start..wanted.end.min(end) - start;
        (!shared.is_empty()).then_some((member, shared))
    })
}
