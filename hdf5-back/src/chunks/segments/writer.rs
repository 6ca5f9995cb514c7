//! Fills a column with elements, and with the chunks of other columns. Only the latter give it segments.

use std::sync::Arc;

use super::{Segments, parts, path, start};
use crate::chunks::stored::Stored;
use crate::chunks::{ChunkReader, ChunkWriter};
use crate::format::Part;
use crate::sys::{ChunkedList, Creation, Hdf5Result};
use crate::{Compression, Context, ErrorKind, Result, Snapshot};

/// Bytes, once decoded, below which a dataset is encoded again. As a segment it would slow every reader down.
const MIN_SEGMENT_BYTES: u64 = 256 << 10;

pub(crate) struct SegmentWriter {
    /// Fills a dataset of the column's own name, which moves among the segments if another follows.
    current: ChunkWriter,
    ends: Vec<u64>,
}

impl SegmentWriter {
    pub(crate) fn new(current: ChunkWriter) -> Self {
        Self { current, ends: Vec::new() }
    }

    #[inline]
    pub(crate) fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.current.append(bytes)
    }

    /// Appends every element of `source`. Copied chunks are not checked, but keep their checksums.
    pub(crate) fn copy_all(&mut self, source: &mut ChunkReader) -> Result<()> {
        let (compression, width) = (self.current.group.outbox()?.compression, source.width() as u64);
        let mut bytes = Vec::<u8>::new();
        for number in 0..source.datasets().count() {
            let (start, segment) = source.datasets().get(number)?;
            let (len, step) = (segment.len(), MIN_SEGMENT_BYTES / width);
            if len >= step && segment.compression() == Some(compression) {
                self.copy_chunks(&segment, compression)?;
                continue;
            }
            for first in (0..len).step_by(step as usize) {
                bytes.clear();
                source.read(start + first..start + len.min(first + step), &mut bytes)?;
                self.append(&bytes)?;
            }
        }
        Ok(())
    }

    pub(crate) fn track(&mut self, snapshot: &mut Snapshot) -> Result<()> {
        if !self.ends.is_empty() {
            let cause = "a column with copied chunks can have no checkpoint";
            return Err(ErrorKind::Unsupported.because(cause).at(self.current.group.place()));
        }
        self.current.track(snapshot)
    }

    /// Completes the column, and adds it to `segments` if it has any.
    pub(crate) fn finish(mut self, segments: &mut Segments) -> Result<()> {
        if self.ends.is_empty() {
            return self.current.finish();
        }
        self.end_current()?;
        let ChunkWriter { group, name, datatype, .. } = &self.current;
        let mut builder = group.hdf5()?.new_dataset_builder().empty_as(&datatype.to_descriptor().or_io()?);
        let len = start(&self.ends, self.ends.len()) as usize;
        for Part { file, dataset, elements } in parts(group, name, &self.ends) {
            let range = elements.start as usize..elements.end as usize;
            builder = builder.virtual_map(file, dataset, range.len(), 0..range.len(), len, range);
        }
        builder.obj_track_times(false).shape(len).create(&**name).or_io().at(|| group.place_of(name))?;
        segments.0.insert(name.to_string(), self.ends);
        Ok(())
    }

    fn copy_chunks(&mut self, source: &Stored, compression: Compression) -> Result<()> {
        self.end_current()?;
        let (len, chunk_len) = (source.len(), source.chunk_len());
        let path = self.add_segment(len)?;
        let ChunkWriter { group, name, datatype, .. } = &self.current;
        let created = ChunkedList::create(
            group.hdf5()?,
            &path,
            datatype,
            (len as usize).into(),
            Creation::chunked(chunk_len as usize, compression.filters()),
        );
        let dataset = Arc::new(created.or_io().at(|| group.place_of(name))?);
        let mut encoded = Vec::new();
        for number in 0..len.div_ceil(chunk_len) {
            let (skipped, dataset, place) =
                (source.encoded(number, &mut encoded)?, dataset.clone(), group.place_of(name));
            let store = move |bytes: &[u8]| dataset.write(number, skipped, bytes).or_io().at(|| place);
            group.outbox()?.send(&mut encoded, store)?;
        }
        Ok(())
    }

    /// Makes a segment of what was appended since the last one.
    fn end_current(&mut self) -> Result<()> {
        if self.current.len() == 0 {
            return Ok(());
        }
        let path = self.add_segment(self.current.len())?;
        self.current.restart().finish()?;
        let ChunkWriter { group, name, .. } = &self.current;
        group.hdf5()?.relink(name, &path).or_io().at(|| group.place_of(name))
    }

    /// Counts a segment of `len` elements, and returns its path.
    fn add_segment(&mut self, len: u64) -> Result<String> {
        let ChunkWriter { group, name, .. } = &self.current;
        let path = path(group, name, self.ends.len());
        if let Some((parent, "0")) = path.rsplit_once('/') {
            group
                .hdf5()?
                .create_group_builder()
                .obj_track_times(false)
                .create(parent)
                .or_io()
                .at(|| group.place_of(name))?;
        }
        self.ends.push(start(&self.ends, self.ends.len()) + len);
        Ok(path)
    }
}
