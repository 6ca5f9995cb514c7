//! Cuts the input into pieces, and numbers their events.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::Feed;

/// A piece should take about this long, so that handing it out costs nothing and no thread waits long for the last.
const PIECE_TIME: Duration = Duration::from_millis(4);

/// It should also make no more than this of each output branch, on average.
const BRANCH_BYTES: usize = 256 << 10;

/// How much longer than the one before a piece may be.
const GROWTH: u64 = 8;

/// A place in the input: its *position* among all events, and its *index* among those that are selected.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Cursor {
    pub(super) position: u64,
    pub(super) index: u64,
}

/// The length of the next piece. It starts at one event, so that even a few heavy ones spread over the threads.
pub(super) struct Pace {
    len: AtomicU64,
    branch_bytes: usize,
}

impl Pace {
    /// A piece makes no more than `branch_bytes` of each output branch, on average.
    pub(super) fn new(branch_bytes: usize) -> Self {
        Self { len: AtomicU64::new(1), branch_bytes: branch_bytes.clamp(1, BRANCH_BYTES) }
    }

    /// Learns from a piece of `len` events.
    pub(super) fn note(&self, len: u64, time: Duration, bytes_per_branch: usize) {
        let load = time.div_duration_f64(PIECE_TIME).max(bytes_per_branch as f64 / self.branch_bytes as f64);
        let most = self.len.load(Relaxed).max(len.saturating_mul(GROWTH));
        if len > 0 {
            self.len.store(((len as f64 / load) as u64).clamp(1, most), Relaxed);
        }
    }

    /// Cuts `positions` as they are asked for, and finer towards their end.
    pub(super) fn cut(
        self: Arc<Self>,
        feed: &Feed,
        positions: Range<u64>,
        threads: usize,
    ) -> impl Iterator<Item = Range<u64>> + Send + use<> {
        let end = positions.end;
        feed.cuts(positions).flat_map(move |mut left| {
            let pace = self.clone();
            std::iter::from_fn(move || {
                let usual = pace.len.load(Relaxed);
                let fair = ((end - left.start) / threads as u64).max(usual / 16);
                let piece = left.start..left.end.min(left.start.saturating_add(usual.min(fair).max(1)));
                left.start = piece.end;
                (!piece.is_empty()).then_some(piece)
            })
        })
    }
}

/// Gives each piece the index of its first event. With a selection, that is known only once the pieces before it have
/// selected theirs, which they do first of all.
pub(super) struct Turnstile {
    first: Cursor,
    selects: bool,
    state: Mutex<Passed>,
    moved: Condvar,
}

struct Passed {
    next: Cursor,
    /// The start of the first piece that failed before it had counted its events.
    blocked_at: u64,
}

/// A piece's place in the queue. If it is dropped, those behind it give up.
pub(super) struct Turn<'a> {
    turnstile: &'a Turnstile,
    piece: Range<u64>,
}

impl Turnstile {
    pub(super) fn new(first: Cursor, selects: bool) -> Self {
        let state = Mutex::new(Passed { next: first, blocked_at: u64::MAX });
        Self { first, selects, state, moved: Condvar::new() }
    }

    pub(super) fn queue(&self, piece: Range<u64>) -> Turn<'_> {
        Turn { turnstile: self, piece }
    }
}

impl Turn<'_> {
    /// The index of the first of the piece's `count` events, unless an earlier piece has failed.
    pub(super) fn pass(self, count: u64) -> Option<u64> {
        let (Turnstile { first, selects, state, moved }, piece) = (self.turnstile, self.piece.clone());
        std::mem::forget(self);
        if !selects {
            return Some(first.index + (piece.start - first.position));
        }
        let mut state = state.lock();
        moved.wait_while(&mut state, |state| {
            state.next.position < piece.start && state.blocked_at > piece.start
        });
        let index = (state.next.position == piece.start).then_some(state.next.index)?;
        state.next = Cursor { position: piece.end, index: index + count };
        moved.notify_all();
        Some(index)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut state = self.turnstile.state.lock();
        state.blocked_at = state.blocked_at.min(self.piece.start);
        self.turnstile.moved.notify_all();
    }
}
