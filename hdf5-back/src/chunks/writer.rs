//! Fills one dataset, chunk by chunk.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use hdf5::Datatype;

use super::MAX_CHUNK_BYTES;
use super::codec::Recipe;
use crate::sys::{self, ChunkedList, Creation, Hdf5Result};
use crate::{Compression, Context, Group, Result, Scalar};

/// Chunks after which a column's recipe is chosen again, because data changes along a file.
const RECIPE_LIFE: u64 = 32;

/// A column of up to this many bytes lies in its header. As a chunk, it would take more room than compression saves.
const MAX_COMPACT_BYTES: usize = 128;

/// Appends elements to a new dataset. The dataset is made with its first chunk, so that one which never fills a
/// chunk is stored in a chunk of its own size.
pub(crate) struct ChunkWriter {
    pub(super) group: Group,
    pub(super) name: Arc<str>,
    pub(super) datatype: Datatype,
    pub(super) width: usize,
    /// Bytes per chunk; 0 until the first data, when the file's number of columns is known.
    pub(super) chunk_bytes: usize,
    dataset: Option<Arc<ChunkedList>>,
    pub(super) chunk: Vec<u8>,
    pub(super) chunks_sent: u64,
    pub(super) recipe: Arc<OnceLock<Result<Recipe>>>,
}

impl ChunkWriter {
    /// `chunk_bytes` is rounded up to whole elements, within the largest chunk.
    pub(crate) fn new(
        group: &Group,
        name: &str,
        datatype: Datatype,
        chunk_bytes: Option<usize>,
    ) -> Result<Self> {
        group.outbox()?.columns.fetch_add(1, Relaxed);
        let width = datatype.size();
        Ok(Self {
            group: group.clone(),
            name: name.into(),
            datatype,
            width,
            chunk_bytes: chunk_bytes.unwrap_or(0).div_ceil(width).min(MAX_CHUNK_BYTES / width) * width,
            dataset: None,
            chunk: Vec::new(),
            chunks_sent: 0,
            recipe: Arc::default(),
        })
    }

    /// Like [`new`](Self::new), for numbers.
    pub(crate) fn of_scalars(
        group: &Group,
        name: &str,
        scalar: Scalar,
        chunk_bytes: Option<usize>,
    ) -> Result<Self> {
        let datatype = match scalar {
            Scalar::Bool => Datatype::from_type::<bool>(),
            Scalar::I8 => Datatype::from_type::<i8>(),
            Scalar::I16 => Datatype::from_type::<i16>(),
            Scalar::I32 => Datatype::from_type::<i32>(),
            Scalar::I64 => Datatype::from_type::<i64>(),
            Scalar::U8 => Datatype::from_type::<u8>(),
            Scalar::U16 => Datatype::from_type::<u16>(),
            Scalar::U32 => Datatype::from_type::<u32>(),
            Scalar::U64 => Datatype::from_type::<u64>(),
            Scalar::F32 => Datatype::from_type::<f32>(),
            Scalar::F64 => Datatype::from_type::<f64>(),
        };
        Self::new(group, name, datatype.or_io()?, chunk_bytes)
    }

    /// The number of elements so far.
    pub(crate) fn len(&self) -> u64 {
        (self.chunks_sent * self.chunk_bytes as u64 + self.chunk.len() as u64) / self.width as u64
    }

    #[inline]
    pub(crate) fn append(&mut self, bytes: &[u8]) -> Result<()> {
        if self.chunk.len() + bytes.len() >= self.chunk_bytes {
            return self.append_across(bytes);
        }
        self.chunk.extend_from_slice(bytes);
        Ok(())
    }

    fn append_across(&mut self, mut bytes: &[u8]) -> Result<()> {
        if self.chunk_bytes == 0 {
            self.chunk_bytes = self.group.outbox()?.default_chunk_bytes().next_multiple_of(self.width);
        }
        while !bytes.is_empty() {
            if self.chunk.len() == self.chunk_bytes {
                self.send(false)?;
            }
            let (now, later) = bytes.split_at(bytes.len().min(self.chunk_bytes - self.chunk.len()));
            self.chunk.extend_from_slice(now);
            bytes = later;
        }
        Ok(())
    }

    /// Starts on another dataset of the same name, and returns the writer of the earlier one.
    pub(super) fn restart(&mut self) -> Self {
        let (group, name, datatype) = (self.group.clone(), self.name.clone(), self.datatype.clone());
        let (dataset, chunk, chunks_sent, recipe) = Default::default();
        let fresh = Self { group, name, datatype, dataset, chunk, chunks_sent, recipe, ..*self };
        std::mem::replace(self, fresh)
    }

    /// Sends the last chunk.
    pub(crate) fn finish(mut self) -> Result<()> {
        let is_compact = self.dataset.is_none()
            && self.chunk.len() <= MAX_COMPACT_BYTES
            && self.group.outbox()?.compression != Compression::None;
        let Self { group, name, datatype, chunk, .. } = &self;
        let written = match chunk.len() {
            // `h5repack` cannot add a filter to an empty dataset that is not in chunks.
            0 => ChunkedList::create(group.hdf5()?, name, datatype, (0..).into(), Creation::chunked(1, &[]))
                .map(drop),
            _ if is_compact => sys::write_compact(group.hdf5()?, name, datatype, chunk),
            _ => return self.send(true),
        };
        written.or_io().at(|| group.place_of(name))
    }

    fn send(&mut self, last: bool) -> Result<()> {
        if self.chunks_sent.is_multiple_of(RECIPE_LIFE) {
            self.recipe = Arc::default();
        }
        let (store, outbox) = (self.next_chunk(self.chunk.len(), last)?, self.group.outbox()?);
        if self.chunks_sent > 1 {
            // HDF5 stores a last chunk at full size too.
            self.chunk.resize(self.chunk_bytes, 0);
        }
        let (compression, width, recipe) = (outbox.compression, self.width, self.recipe.clone());
        if let Some(plain) = Recipe::without_trial(compression, width, self.chunk.len())
            .filter(|_| last && self.chunks_sent == 1)
        {
            recipe.get_or_init(|| Ok(plain));
        }
        outbox.send(&mut self.chunk, move |bytes| {
            recipe.get_or_init(|| Recipe::choose(compression, width, bytes)).clone()?.encode(bytes, store)
        })
    }

    /// Counts a chunk that has `bytes` of elements. The result stores it, given its skipped filters and its encoding.
    pub(super) fn next_chunk(
        &mut self,
        bytes: usize,
        last: bool,
    ) -> Result<impl FnOnce(u32, &[u8]) -> Result<()> + Send + use<>> {
        let (number, count) = (self.chunks_sent, bytes / self.width);
        let (end, place) =
            (number as usize * self.chunk_bytes / self.width + count, self.group.place_of(&self.name));
        let dataset = match &self.dataset {
            Some(dataset) => dataset.clone(),
            None => {
                let extent = if last { count.into() } else { (0..).into() };
                let filters = self.group.outbox()?.compression.filters();
                let created = ChunkedList::create(
                    self.group.hdf5()?,
                    &self.name,
                    &self.datatype,
                    extent,
                    Creation::chunked(count, filters),
                );
                self.dataset.insert(created.or_io().at(|| &place)?.into()).clone()
            }
        };
        self.chunks_sent += 1;
        Ok(move |skipped, encoded: &[u8]| {
            // Chunks arrive in any order, so the dataset must not shrink between the test and the write.
            let write = || {
                if dataset.dataset().size() < end {
                    dataset.dataset().resize(end)?;
                }
                dataset.write(number, skipped, encoded)
            };
            hdf5::sync::sync(write).or_io().at(|| place)
        })
    }
}
