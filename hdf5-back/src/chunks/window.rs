//! Which chunks of a column stay in memory, and which are decoded ahead.
//!
//! Threads read neighbouring ranges at different times, so a chunk that one is done with may be what another needs
//! next. It therefore stays until all of it has been read. Where entries are skipped that never happens, so the number
//! of such chunks is limited too. Readers hold no chunk between two reads, and an idle one costs nothing.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::chunk::Chunk;
use crate::{Result, Task};

/// A chunk that is read in more separate parts than this is taken for one that will never be read whole.
const MAX_PARTS: usize = 64;

#[derive(Default)]
pub(super) struct Window {
    /// The one that was used last comes last.
    used: Vec<Kept>,
    /// Consecutive chunks past the frontier.
    ahead: VecDeque<Kept>,
    /// The elements of the furthest chunk that has been used.
    frontier: Range<u64>,
    /// Reads of the frontier since it last jumped. One read alone does not start the decoding ahead.
    streak: u64,
    /// The readers that have begun and not ended, and the most that there have been.
    readers: usize,
    most_readers: usize,
}

struct Kept {
    chunk: Arc<Chunk>,
    /// The reads that have touched it, joined where they meet.
    parts: Vec<Range<u64>>,
    is_used_up: bool,
    /// Dropping it cancels the decoding.
    _task: Option<Task<()>>,
}

/// One call of a reader.
pub(super) struct Read {
    pub elements: Range<u64>,
    /// The elements that a chunk's neighbours in the column must have been read with, before it is done: 1 for
    /// offsets, whose reads overlap.
    pub margin: u64,
    pub column_len: u64,
}

impl Window {
    pub fn enter(&mut self) {
        self.readers += 1;
        self.most_readers = self.most_readers.max(self.readers);
    }

    pub fn leave(&mut self) {
        self.readers -= 1;
    }

    pub fn is_shared(&self) -> bool {
        self.most_readers > 1
    }

    pub fn is_untouched(&self) -> bool {
        self.used.is_empty() && self.ahead.is_empty()
    }

    /// The chunk with the element `position` of `read`. If it is not here, `locate` gives it.
    pub fn take(
        &mut self,
        position: u64,
        read: &Read,
        has_room: bool,
        locate: impl FnOnce() -> Result<Chunk>,
    ) -> Result<Arc<Chunk>> {
        let due = self.ahead.iter().take_while(|kept| kept.chunk.elements.start <= position).count();
        self.used.extend(self.ahead.drain(..due));
        let mut kept = match self.used.iter().rposition(|kept| kept.chunk.elements.contains(&position)) {
            Some(at) => self.used.remove(at),
            None => Kept::new(locate()?.into(), None),
        };
        let chunk = kept.chunk.clone();
        self.advance(&chunk.elements);
        kept.note(read);
        self.used.retain(|kept| !kept.is_used_up);
        self.used.push(kept);
        // Each reader may have left a chunk at both ends of its range.
        let limit = match self.most_readers {
            ..=1 => 1,
            readers if has_room => 2 * readers,
            _ => 2,
        };
        self.used.drain(..self.used.len().saturating_sub(limit));
        Ok(chunk)
    }

    /// The first element of the next chunk to decode ahead, if `chunk` is being read in order and fewer than `depth` are.
    pub fn wanted_ahead(&self, chunk: &Chunk, depth: usize) -> Option<u64> {
        let is_wanted = self.streak >= 2 && chunk.elements == self.frontier && self.ahead.len() < depth;
        is_wanted.then(|| self.ahead.back().map_or(self.frontier.end, |last| last.chunk.elements.end))
    }

    pub fn push_ahead(&mut self, chunk: Arc<Chunk>, task: Task<()>) {
        self.ahead.push_back(Kept::new(chunk, Some(task)));
    }

    fn advance(&mut self, elements: &Range<u64>) {
        // Among several readers, one that lags is no sign of a jump.
        if elements.start < self.frontier.start && self.readers > 1 {
            return;
        }
        let reach = self.frontier.end.saturating_add(self.frontier.end - self.frontier.start);
        self.streak =
            if (self.frontier.start..=reach).contains(&elements.start) { self.streak + 1 } else { 1 };
        if elements.start < self.frontier.start {
            self.ahead.clear();
        }
        self.frontier = elements.clone();
    }
}

impl Kept {
    fn new(chunk: Arc<Chunk>, task: Option<Task<()>>) -> Self {
        Self { chunk, parts: Vec::new(), is_used_up: false, _task: task }
    }

    fn note(&mut self, read: &Read) {
        let mut joined = read.elements.clone();
        self.parts.retain(|part| {
            let meets = part.start <= joined.end && joined.start <= part.end;
            if meets {
                joined = joined.start.min(part.start)..joined.end.max(part.end);
            }
            !meets
        });
        let Range { start, end } = self.chunk.elements;
        self.is_used_up |= joined.start <= start.saturating_sub(read.margin)
            && joined.end >= end.saturating_add(read.margin).min(read.column_len);
        if self.parts.len() < MAX_PARTS {
            self.parts.push(joined);
        }
    }
}
