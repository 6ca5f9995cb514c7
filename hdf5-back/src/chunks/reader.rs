//! Reads ranges of a column. Clones share the decoded chunks, and those ahead are decoded on the pool's threads.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

use super::chunk::Chunk;
use super::segments::Datasets;
use super::stored::{Chunked, Stored};
use super::window::{Read, Window};
use super::{Element, Memory, Segments};
use crate::cache::Cache;
use crate::sys::Elements;
use crate::{Context, Error, ErrorKind, Group, Pool, Result};

/// Chunks that a single reader has decoded ahead of the one being read.
const READ_AHEAD: usize = 2;

/// A read of more chunks than that has as many decoded ahead, up to this many bytes.
const MAX_AHEAD_BYTES: u64 = 8 << 20;

/// Bytes of decoded chunks that are kept for [`ChunkReader::read_again`].
const REVISITED_BYTES: usize = 32 << 20;

/// A smaller first chunk is decoded sooner than another thread is woken.
const MIN_TASK_BYTES: usize = 16 << 10;

pub(crate) struct ChunkReader {
    column: Arc<Column>,
    has_begun: bool,
}

struct Column {
    datasets: Datasets,
    width: usize,
    place: String,
    pool: Pool,
    memory: Arc<Memory>,
    window: Mutex<Window>,
    /// By first element.
    revisited: Mutex<Cache<u64>>,
}

impl ChunkReader {
    /// Opens the column `name` of a group that has these `segments`.
    pub(crate) fn open(group: &Group, segments: &Segments, name: &str, element: Element) -> Result<Self> {
        Self::open_as(group, segments, name, element, group.place_of(name))
    }

    /// Like [`open`](Self::open), with the place that its errors get.
    pub(crate) fn open_as(
        group: &Group,
        segments: &Segments,
        name: &str,
        element: Element,
        place: String,
    ) -> Result<Self> {
        let datasets = Datasets::open(group, segments, name, element, &place)?;
        Ok(Self::new(datasets, element.width(), place, group.pool().clone(), group.memory()?.clone()))
    }

    /// Reads `chunks`, whose elements must have `width` bytes.
    pub(crate) fn of(chunks: Box<dyn Chunked>, width: usize, place: String, pool: &Pool) -> Result<Self> {
        let datasets = Datasets::One(Stored::new(chunks, width, place.clone())?.into());
        Ok(Self::new(datasets, width, place, pool.clone(), Memory::new(pool.threads()).into()))
    }

    fn new(datasets: Datasets, width: usize, place: String, pool: Pool, memory: Arc<Memory>) -> Self {
        let (window, revisited) = (Mutex::default(), Cache::new(REVISITED_BYTES).into());
        Self {
            column: Arc::new(Column { datasets, width, place, pool, memory, window, revisited }),
            has_begun: false,
        }
    }

    /// The number of elements.
    pub(crate) fn len(&self) -> u64 {
        self.column.datasets.len()
    }

    /// Bytes per element.
    pub(crate) fn width(&self) -> usize {
        self.column.width
    }

    /// The size of all elements.
    pub(crate) fn bytes(&self) -> u64 {
        self.len().saturating_mul(self.width() as u64)
    }

    pub(super) fn datasets(&self) -> &Datasets {
        &self.column.datasets
    }

    /// An error that says this column is damaged.
    pub(crate) fn damaged(&self, cause: &str) -> Error {
        ErrorKind::Damaged.because(cause).at(&self.column.place)
    }

    /// Checks that the column has the elements up to `end`.
    pub(crate) fn check_reaches(&self, end: u64) -> Result<()> {
        let short = || self.damaged(&format!("{end} elements are needed, but it has {}", self.len()));
        (end <= self.len()).then_some(()).ok_or_else(short)
    }

    /// Appends the elements `range` to `out`.
    pub(crate) fn read(&mut self, range: Range<u64>, out: &mut impl Elements) -> Result<()> {
        self.gather(Read { elements: range, margin: 0, column_len: self.len() }, out)
    }

    /// Appends the offsets around the lists `range` to `out`.
    pub(crate) fn read_offsets(&mut self, range: Range<u64>, out: &mut impl Elements) -> Result<()> {
        self.gather(
            Read { elements: range.start..range.end.saturating_add(1), margin: 1, column_len: self.len() },
            out,
        )
    }

    /// Like [`read`](Self::read), for elements in no order. It keeps the chunks, and leaves those of `read` alone.
    pub(crate) fn read_again(&self, mut range: Range<u64>, out: &mut impl Elements) -> Result<()> {
        self.check_reaches(range.end)?;
        let Column { width, place, revisited, .. } = &*self.column;
        while !range.is_empty() {
            let chunk = self.column.locate(range.start)?;
            let load = || {
                let (mut bytes, len) = (Vec::<u8>::new(), chunk.elements.end - chunk.elements.start);
                chunk.prepare();
                chunk.get(&self.column.pool)?.copy(*width, 0..len as usize, &mut bytes).at(|| place)?;
                Ok(Some(bytes))
            };
            let part = next_part(&mut range, &chunk);
            let mut revisited = revisited.lock();
            let bytes = revisited.get(chunk.elements.start, load)?.expect("just loaded");
            out.append_bytes(&bytes[part.start * width..part.end * width]).at(|| place)?;
        }
        Ok(())
    }

    /// Has the pool decode the first chunk, unless reading has begun.
    pub(crate) fn prefetch(&self) {
        let column = &*self.column;
        if column.pool.threads() > 1 && self.bytes() >= MIN_TASK_BYTES as u64 {
            let mut window = column.window.lock();
            if window.is_untouched() {
                column.decode_ahead(&mut window, 0);
            }
        }
    }

    fn gather(&mut self, read: Read, out: &mut impl Elements) -> Result<()> {
        self.check_reaches(read.elements.end)?;
        let (column, mut left) = (&*self.column, read.elements.clone());
        while !left.is_empty() {
            let mut window = column.window.lock();
            if !std::mem::replace(&mut self.has_begun, true) {
                window.enter();
            }
            let chunk =
                window.take(left.start, &read, column.memory.has_room(), || column.locate(left.start))?;
            let depth = column.depth(&window, &chunk, &read.elements);
            while window
                .wanted_ahead(&chunk, depth)
                .is_some_and(|position| column.decode_ahead(&mut window, position))
            {}
            drop(window);
            let decoded = chunk.get(&column.pool)?;
            // This saves moving `out` as it grows. Memory that is only claimed is never touched, and may be refused.
            let _ = out.reserve_bytes(((left.end - left.start) as usize).saturating_mul(column.width));
            decoded.copy(column.width, next_part(&mut left, &chunk), out).at(|| &column.place)?;
        }
        Ok(())
    }
}

/// Takes the part that `chunk` has from the start of `range`, and gives its place in the chunk.
fn next_part(range: &mut Range<u64>, chunk: &Chunk) -> Range<usize> {
    let Range { start: first, end } = chunk.elements;
    let start = std::mem::replace(&mut range.start, range.end.min(end));
    (start - first) as usize..(range.start - first) as usize
}

impl Column {
    fn locate(&self, position: u64) -> Result<Chunk> {
        let (start, dataset) = self.datasets.at(position)?;
        Ok(Chunk::new(dataset, start, position, self.memory.clone()))
    }

    /// How many chunks to decode ahead of `chunk`, for a read of `elements`.
    fn depth(&self, window: &Window, chunk: &Chunk, elements: &Range<u64>) -> usize {
        let workers = self.pool.threads() - 1;
        if window.is_shared() || workers == 0 {
            // The other threads have reads of their own. They only must not all come to an undecoded chunk at once.
            return usize::from(workers > 0 && elements.end <= chunk.elements.end);
        }
        let wanted =
            (elements.end - elements.start).saturating_mul(self.width as u64).min(MAX_AHEAD_BYTES) as usize;
        match chunk.bytes() {
            bytes if wanted > READ_AHEAD * bytes => wanted / bytes + 1,
            // Where a read takes about a chunk, those of the next three reads are decoded too. One worker needs no
            // more than one chunk of each column, and more would only crowd the cache.
            bytes => READ_AHEAD.min(workers) + 3 * wanted / bytes,
        }
    }

    /// Says whether there is such a chunk, and room for it. Damage is reported when the chunk is needed.
    fn decode_ahead(&self, window: &mut Window, position: u64) -> bool {
        let is_possible = position < self.datasets.len() && self.memory.has_room();
        let Some(Ok(chunk)) = is_possible.then(|| self.locate(position).map(Arc::new)) else { return false };
        window.push_ahead(chunk.clone(), self.pool.spawn(move || chunk.prepare()));
        true
    }
}

impl Clone for ChunkReader {
    fn clone(&self) -> Self {
        Self { column: self.column.clone(), has_begun: false }
    }
}

impl Drop for ChunkReader {
    fn drop(&mut self) {
        if self.has_begun {
            self.column.window.lock().leave();
        }
    }
}
