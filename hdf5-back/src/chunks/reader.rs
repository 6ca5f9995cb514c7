//! Reads ranges of one dataset, decoding the chunks ahead on the pool's threads.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use hdf5::Dataset;

use super::shuffle::unshuffle;
use super::single::Single;
use super::writer::place;
use super::{MAX_CHUNK_BYTES, codec};
use crate::cache::Cache;
use crate::sys::{self, Hdf5Result};
use crate::{Context, ErrorKind, Group, Pool, Result, Task};

/// Chunks decoded ahead of the one being read.
const READ_AHEAD: u64 = 2;

/// A read of more chunks than that has as many decoded ahead, up to this many bytes.
const MAX_AHEAD_BYTES: u64 = 8 << 20;

/// Bytes of decoded chunks that are kept for [`ChunkReader::read_again`].
const REVISITED_BYTES: usize = 32 << 20;

/// A smaller chunk is decoded sooner than another thread is woken.
const MIN_TASK_BYTES: u64 = 32 << 10;

pub(crate) struct ChunkReader {
    stored: Arc<Stored>,
    pool: Pool,
    current: Option<Chunk>,
    ahead: VecDeque<(u64, Task<Result<Chunk>>)>,
    /// Reads since the last jump. One read alone does not start the read-ahead.
    streak: u64,
    /// Chunks to decode ahead.
    depth: u64,
    revisited: Cache<u64>,
}

impl Clone for ChunkReader {
    fn clone(&self) -> Self {
        Self {
            stored: self.stored.clone(),
            pool: self.pool.clone(),
            current: None,
            ahead: VecDeque::new(),
            streak: 0,
            depth: READ_AHEAD,
            revisited: Cache::new(REVISITED_BYTES),
        }
    }
}

/// What elements are read into.
pub(crate) trait Elements {
    /// Adds `bytes` to the end, and returns them.
    fn grow(&mut self, bytes: usize) -> std::io::Result<&mut [u8]>;
}

impl<T: bytemuck::Pod> Elements for Vec<T> {
    fn grow(&mut self, bytes: usize) -> std::io::Result<&mut [u8]> {
        let filled = self.len();
        self.try_reserve(bytes / size_of::<T>())?;
        self.resize(filled + bytes / size_of::<T>(), T::zeroed());
        Ok(bytemuck::cast_slice_mut(&mut self[filled..]))
    }
}

impl Elements for crate::Buffer {
    fn grow(&mut self, bytes: usize) -> std::io::Result<&mut [u8]> {
        let filled = self.len();
        self.try_reserve(bytes)?;
        self.resize(filled + bytes, 0);
        Ok(&mut self[filled..])
    }
}

struct Stored {
    chunks: Chunks,
    place: String,
    len: u64,
    width: usize,
    chunk_len: u64,
    filters: Vec<i32>,
}

enum Chunks {
    Single(Single),
    Indexed(Dataset),
}

/// A decompressed chunk. It is left shuffled, so that a skim unshuffles only what it keeps.
struct Chunk {
    number: u64,
    bytes: Vec<u8>,
    shuffled: bool,
}

impl ChunkReader {
    /// Opens a chunked 1-D dataset whose elements must have `width` bytes.
    pub(crate) fn open(group: &Group, name: &str, width: usize) -> Result<Self> {
        Self::open_as(group, name, width, place(group, name))
    }

    /// Like [`open`](Self::open), with the place that its errors get.
    pub(crate) fn open_as(group: &Group, name: &str, width: usize, place: String) -> Result<Self> {
        let open = || {
            let (chunks, chunk_len, (shape, stored_width, filters)) = match Single::open(group, name) {
                Some((single, (len, width, filters))) => {
                    (Chunks::Single(single), len, (vec![len as usize], width, filters))
                }
                None => {
                    let dataset = group.hdf5.dataset(name).or_damaged()?;
                    let (chunk_len, filters) = sys::chunking(&dataset).or_damaged()?;
                    let form =
                        (dataset.get_shape().or_damaged()?, dataset.dtype().or_damaged()?.size(), filters);
                    (Chunks::Indexed(dataset), chunk_len.unwrap_or(0), form)
                }
            };
            let (&[len], true) = (&shape[..], stored_width == width) else {
                return Err(ErrorKind::Damaged.because(format!("not a list of {width}-byte elements")));
            };
            if len > 0 && !(1..=(MAX_CHUNK_BYTES / width) as u64).contains(&chunk_len) {
                return Err(
                    ErrorKind::Unsupported.because(format!("not in chunks of up to {MAX_CHUNK_BYTES} bytes"))
                );
            }
            Ok(Stored { chunks, place: place.clone(), len: len as u64, width, chunk_len, filters })
        };
        let stored = Arc::new(open().at(|| &place)?);
        let (pool, ahead) = (group.pool.clone(), VecDeque::new());
        let mut reader = Self {
            stored,
            pool,
            current: None,
            ahead,
            streak: 0,
            depth: READ_AHEAD,
            revisited: Cache::new(REVISITED_BYTES),
        };
        // A small file is decoded while its other columns are being opened.
        let is_worth_a_task = reader.len() >= MIN_TASK_BYTES / width as u64 && reader.pool.threads() > 1;
        if matches!(reader.stored.chunks, Chunks::Single(_)) && is_worth_a_task {
            reader.start_reading();
        }
        Ok(reader)
    }

    /// The number of elements.
    pub(crate) fn len(&self) -> u64 {
        self.stored.len
    }

    /// Bytes per element.
    pub(crate) fn width(&self) -> usize {
        self.stored.width
    }

    /// An error that says this dataset is damaged.
    pub(crate) fn damaged(&self, cause: &str) -> crate::Error {
        ErrorKind::Damaged.because(cause).at(&self.stored.place)
    }

    /// Appends the elements `range` to `out`.
    pub(crate) fn read(&mut self, range: Range<u64>, out: &mut impl Elements) -> Result<()> {
        let Stored { width, chunk_len, .. } = *self.stored;
        let wanted = range.end.saturating_sub(range.start).min(MAX_AHEAD_BYTES / width as u64);
        self.depth = match wanted > READ_AHEAD * chunk_len {
            true => wanted / chunk_len + 1,
            // Where a read takes about a chunk, those of the next three reads are decoded too.
            false => self.least_depth() + 3 * wanted / chunk_len.max(1),
        };
        self.gather(range, out, |this, number, part, space| {
            this.chunk(number).map(|chunk| chunk.copy(width, part, space))
        })
    }

    /// Like [`read`](Self::read), for elements in no order. It keeps the chunks, and leaves the read-ahead alone.
    pub(crate) fn read_again(&mut self, range: Range<u64>, out: &mut impl Elements) -> Result<()> {
        self.gather(range, out, |Self { stored, revisited, .. }, number, part, space| {
            let Stored { width, chunk_len, .. } = **stored;
            let load = || {
                let (chunk, mut bytes) =
                    (stored.load(number, Vec::new())?, vec![0; chunk_len as usize * width]);
                chunk.copy(width, 0..chunk_len as usize, &mut bytes);
                Ok(Some(bytes))
            };
            let bytes = revisited.get(number, load)?.expect("just loaded");
            space.copy_from_slice(&bytes[part.start * width..part.end * width]);
            Ok(())
        })
    }

    /// Has `copy` fill new space in `out` from each chunk that `range` touches, given its number and the part.
    fn gather(
        &mut self,
        mut range: Range<u64>,
        out: &mut impl Elements,
        copy: impl Fn(&mut Self, u64, Range<usize>, &mut [u8]) -> Result<()>,
    ) -> Result<()> {
        let Stored { len, width, chunk_len, .. } = *self.stored;
        if range.end > len {
            return Err(self.damaged(&format!("{} elements are needed, but it has {len}", range.end)));
        }
        while !range.is_empty() {
            let (number, first) = (range.start / chunk_len, range.start % chunk_len);
            let count = (range.end - range.start).min(chunk_len - first);
            // `out` grows a chunk at a time, so a length that is only claimed takes no memory.
            let space = out.grow(count as usize * width).at(|| &self.stored.place)?;
            let part = first as usize..(first + count) as usize;
            copy(self, number, part, space)?;
            range.start += count;
        }
        Ok(())
    }

    /// One worker needs no more than one chunk of each column, and more would only crowd the cache.
    fn least_depth(&self) -> u64 {
        READ_AHEAD.min(self.pool.threads() as u64 - 1)
    }

    fn chunk(&mut self, number: u64) -> Result<&Chunk> {
        self.streak += 1;
        let mut spare = Vec::new();
        if let Some(old) = self.current.take_if(|current| current.number != number) {
            if !(old.number..=old.number + READ_AHEAD).contains(&number) {
                self.streak = 1;
                self.ahead.clear();
            }
            spare = old.bytes;
        }
        if self.current.is_none() || self.streak == 2 {
            self.read_ahead(number, &mut spare);
        }
        if self.current.is_none() {
            while self.ahead.front().is_some_and(|(next, _)| *next < number) {
                self.ahead.pop_front();
            }
            self.current = Some(match self.ahead.front() {
                Some((next, _)) if *next == number => self.ahead.pop_front().expect("just seen").1.wait()?,
                _ => self.stored.load(number, spare)?,
            });
        }
        Ok(self.current.as_ref().expect("just loaded"))
    }

    fn read_ahead(&mut self, current: u64, spare: &mut Vec<u8>) {
        if self.streak < 2 || self.pool.threads() == 1 {
            return;
        }
        let first = self.ahead.back().map_or(current, |(last, _)| current.max(*last)) + 1;
        for number in first..self.stored.len.div_ceil(self.stored.chunk_len).min(current + 1 + self.depth) {
            let (stored, bytes) = (self.stored.clone(), std::mem::take(spare));
            self.ahead.push_back((number, self.pool.spawn(move || stored.load(number, bytes))));
        }
    }
}

/// What the segments of a merged column need.
impl ChunkReader {
    pub(super) fn chunk_len(&self) -> u64 {
        self.stored.chunk_len
    }

    pub(super) fn compression(&self) -> Option<crate::Compression> {
        crate::Compression::of_filters(&self.stored.filters)
    }

    /// Fetches a chunk as it is stored, and returns its skipped filters.
    pub(super) fn encoded(&self, number: u64, out: &mut Vec<u8>) -> Result<u32> {
        self.stored.fetch(number, out).at(|| format!("{}, chunk {number}", self.stored.place))
    }

    /// Whether reading is in order and has come to the last chunk, so that what follows should be read ahead.
    pub(super) fn would_read_past_end(&self) -> bool {
        let is_last = |chunk: &Chunk| (chunk.number + 1) * self.stored.chunk_len >= self.stored.len;
        self.streak >= 2 && self.pool.threads() > 1 && self.current.as_ref().is_some_and(is_last)
    }

    /// Reads the first chunk ahead.
    pub(super) fn start_reading(&mut self) {
        if self.ahead.is_empty() {
            let stored = self.stored.clone();
            self.ahead.push_back((0, self.pool.spawn(move || stored.load(0, Vec::new()))));
        }
        self.streak = 2;
    }
}

impl Chunk {
    fn copy(&self, width: usize, elements: Range<usize>, out: &mut [u8]) {
        if self.shuffled {
            unshuffle(&self.bytes, width, elements, out);
        } else {
            out.copy_from_slice(&self.bytes[elements.start * width..elements.end * width]);
        }
    }
}

impl Stored {
    fn fetch(&self, number: u64, encoded: &mut Vec<u8>) -> Result<u32> {
        let limit = 2 * self.chunk_len as usize * self.width + 1024;
        match &self.chunks {
            Chunks::Single(single) => single.fetch(limit, encoded),
            Chunks::Indexed(dataset) => {
                sys::read_chunk(dataset, !self.filters.is_empty(), number * self.chunk_len, limit, encoded)
                    .or_damaged()
            }
        }
    }

    fn load(&self, number: u64, mut bytes: Vec<u8>) -> Result<Chunk> {
        thread_local!(static ENCODED: RefCell<Vec<u8>> = RefCell::default());
        let size = self.chunk_len as usize * self.width;
        let shuffled = ENCODED.with_borrow_mut(|encoded| {
            let skipped = self.fetch(number, encoded)?;
            codec::decode(&self.filters, skipped, encoded, size, &mut bytes)
        });
        Ok(Chunk { number, bytes, shuffled: shuffled.at(|| format!("{}, chunk {number}", self.place))? })
    }
}
