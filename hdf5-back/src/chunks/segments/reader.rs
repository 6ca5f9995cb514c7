//! Reads ranges of a column, whether or not it has segments. At most two of them are open.

use std::ops::Range;

use super::{Segments, path, place, start};
use crate::chunks::{ChunkReader, Elements};
use crate::sys::Hdf5Result;
use crate::{Error, ErrorKind, Group, Result};

#[derive(Clone)]
pub(crate) struct SegmentReader {
    group: Group,
    name: String,
    /// A column without segments counts as one.
    ends: Vec<u64>,
    number: usize,
    /// The elements of the segment `number`.
    range: Range<u64>,
    current: ChunkReader,
    /// The next segment, once its first chunks are being decoded.
    next: Option<ChunkReader>,
}

impl SegmentReader {
    /// Opens the column `name`, whose elements must have `width` bytes.
    pub(crate) fn open(group: &Group, segments: &Segments, name: &str, width: usize) -> Result<Self> {
        let (current, ends) = match segments.0.get(name) {
            Some(ends) => (open_segment(group, name, ends, 0, width)?, ends.clone()),
            None => {
                let whole = open_dataset(group, name, width)?;
                let ends = vec![whole.len()];
                (whole, ends)
            }
        };
        Ok(Self {
            group: group.clone(),
            name: name.to_owned(),
            number: 0,
            range: 0..ends[0],
            ends,
            current,
            next: None,
        })
    }

    /// The number of elements.
    pub(crate) fn len(&self) -> u64 {
        start(&self.ends, self.ends.len())
    }

    /// Bytes per element.
    pub(crate) fn width(&self) -> usize {
        self.current.width()
    }

    /// An error that says this column is damaged.
    pub(crate) fn damaged(&self, cause: &str) -> Error {
        ErrorKind::Damaged.because(cause).at(place(&self.group, &self.name))
    }

    /// Checks that the column has the elements up to `end`.
    #[inline]
    pub(crate) fn check_reaches(&self, end: u64) -> Result<()> {
        let short = || self.damaged(&format!("{end} elements are needed, but it has {}", self.len()));
        (end <= self.len()).then_some(()).ok_or_else(short)
    }

    /// Appends the elements `range` to `out`.
    pub(crate) fn read(&mut self, mut range: Range<u64>, out: &mut impl Elements) -> Result<()> {
        self.check_reaches(range.end)?;
        while !range.is_empty() {
            if !self.range.contains(&range.start) {
                self.segment(self.ends.partition_point(|&end| end <= range.start))?;
            }
            let end = range.end.min(self.range.end);
            self.current.read(range.start - self.range.start..end - self.range.start, out)?;
            range.start = end;
        }
        if self.number + 1 < self.ends.len() && self.next.is_none() && self.current.would_read_past_end() {
            // Damage there is reported if the segment is needed.
            self.next = self.open_segment(self.number + 1).ok();
            self.next.iter_mut().for_each(ChunkReader::start_reading);
        }
        Ok(())
    }

    pub(super) fn segment_count(&self) -> usize {
        self.ends.len()
    }

    /// Moves to the segment `number`.
    pub(super) fn segment(&mut self, number: usize) -> Result<&mut ChunkReader> {
        if number != self.number {
            let next = self.next.take().filter(|_| number == self.number + 1);
            self.current = next.map_or_else(|| self.open_segment(number), Ok)?;
            (self.number, self.range) = (number, start(&self.ends, number)..self.ends[number]);
        }
        Ok(&mut self.current)
    }

    fn open_segment(&self, number: usize) -> Result<ChunkReader> {
        open_segment(&self.group, &self.name, &self.ends, number, self.width())
    }
}

/// A merge makes room for all of a dataset's chunks before it reads the second, so their number must be credible.
fn open_dataset(group: &Group, name: &str, width: usize) -> Result<ChunkReader> {
    let reader = ChunkReader::open(group, name, width)?;
    let chunks = reader.len().div_ceil(reader.chunk_len().max(1));
    // Any file is larger than that, and asking takes time.
    let bytes = if chunks > 1024 { group.hdf5.file().or_damaged()?.size() } else { chunks };
    if chunks > bytes {
        return Err(reader.damaged(&format!("{chunks} chunks cannot be in a file of {bytes} bytes")));
    }
    Ok(reader)
}

fn open_segment(group: &Group, name: &str, ends: &[u64], number: usize, width: usize) -> Result<ChunkReader> {
    let segment = open_dataset(group, &path(group, name, number), width)?;
    match ends[number] - start(ends, number) {
        listed if listed == segment.len() => Ok(segment),
        listed => Err(segment.damaged(&format!("it has {} elements instead of {listed}", segment.len()))),
    }
}
