//! Holds the baskets and pages that one read has used in part, for the reads of the rest.
//!
//! Threads that read neighbouring entries want the same piece at the same time. One decompresses it, and the others
//! meanwhile decompress the pieces that will be wanted next.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use crate::error::Result;
use crate::limits::MAX_RECORD_BYTES;

/// What a cache may hold beyond two pieces of each column. A piece leaves once all of it has been read, so this fills
/// up only where entries are skipped, or many threads work ahead.
const SPARE_BYTES: u64 = 32 << 20;

/// A thread that holds a piece for longer than this is loading it.
const GLANCE: Duration = Duration::from_micros(20);

/// A basket or a page.
pub(crate) trait Piece: Sized {
    type Content;

    fn id(&self) -> PieceId;
    /// How many entries or elements it holds.
    fn len(&self) -> u64;
    /// Its size in memory, roughly.
    fn bytes(&self) -> u64;
    /// The one that follows it in its column.
    fn next(&self) -> Option<Self>;
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct PieceId {
    pub column: usize,
    /// Ascends along the column from 0.
    pub number: u64,
}

pub(crate) struct Cache<P: Piece>(Mutex<Shelf<P>>);

/// Locked while one thread loads it.
type Content<P> = Arc<Mutex<Option<Arc<<P as Piece>::Content>>>>;

struct Shelf<P: Piece> {
    held: HashMap<PieceId, Held<P>>,
    by_age: BTreeMap<u64, PieceId>,
    /// The columns that have been read in part.
    columns: HashMap<usize, Column>,
    /// The first piece of each such column that no thread has begun, with the one that has waited longest first.
    upcoming: BTreeMap<u64, P>,
    clock: u64,
    bytes: u64,
    max_bytes: u64,
}

struct Held<P: Piece> {
    content: Content<P>,
    unread: u64,
    bytes: u64,
    since: u64,
}

#[derive(Default)]
struct Column {
    largest_bytes: u64,
    /// The highest number that a thread has begun, and when.
    furthest: u64,
    since: u64,
}

impl<P: Piece> Default for Cache<P> {
    fn default() -> Self {
        Self(Mutex::new(Shelf {
            held: HashMap::new(),
            by_age: BTreeMap::new(),
            columns: HashMap::new(),
            upcoming: BTreeMap::new(),
            clock: 0,
            bytes: 0,
            max_bytes: SPARE_BYTES,
        }))
    }
}

impl<P: Piece> Cache<P> {
    /// The content of `piece`, of which this read uses `wanted` entries or elements.
    pub fn get(
        &self,
        piece: &P,
        wanted: u64,
        load: impl Fn(&P) -> Result<P::Content>,
    ) -> Result<Arc<P::Content>> {
        let Some(content) = self.0.lock().take(piece, wanted) else { return load(piece).map(Arc::new) };
        let mut content = loop {
            if let Some(free) = content.try_lock_for(GLANCE) {
                break free;
            }
            let Some((ahead, slot)) = self.0.lock().begin_upcoming() else { break content.lock() };
            if let Some(mut slot) = slot.try_lock().filter(|slot| slot.is_none()) {
                // A failure is left for the read that wants the piece.
                *slot = load(&ahead).ok().map(Arc::new);
            }
        };
        match &*content {
            Some(loaded) => Ok(Arc::clone(loaded)),
            None => Ok(Arc::clone(content.insert(Arc::new(load(piece)?)))),
        }
    }
}

impl<P: Piece> Shelf<P> {
    /// `None` if no other read has a use for the piece.
    fn take(&mut self, piece: &P, wanted: u64) -> Option<Content<P>> {
        let id = piece.id();
        if wanted >= piece.len() && !self.columns.contains_key(&id.column) {
            return None;
        }
        let held = self.hold(piece);
        let content = Arc::clone(&held.content);
        held.unread = held.unread.saturating_sub(wanted);
        if held.unread == 0 {
            self.remove(id);
        }
        while self.bytes > self.max_bytes
            && let Some((_, &oldest)) = self.by_age.first_key_value()
        {
            self.remove(oldest);
        }
        Some(content)
    }

    fn begin_upcoming(&mut self) -> Option<(P, Content<P>)> {
        let first = self.upcoming.first_entry()?;
        let piece =
            (self.bytes.saturating_add(first.get().bytes()) <= self.max_bytes).then(|| first.remove())?;
        let content = Arc::clone(&self.hold(&piece).content);
        Some((piece, content))
    }

    fn hold(&mut self, piece: &P) -> &mut Held<P> {
        let id = piece.id();
        self.held.entry(id).or_insert_with(|| {
            let bytes = piece.bytes().min(MAX_RECORD_BYTES as u64);
            self.clock += 1;
            self.bytes += bytes;
            self.by_age.insert(self.clock, id);
            let column = self.columns.entry(id.column).or_default();
            self.max_bytes += 2 * bytes.saturating_sub(column.largest_bytes);
            column.largest_bytes = column.largest_bytes.max(bytes);
            // The first piece begins another pass over the column.
            if id.number > column.furthest || id.number == 0 {
                self.upcoming.remove(&column.since);
                (column.furthest, column.since) = (id.number, self.clock);
                self.upcoming.extend(piece.next().map(|next| (self.clock, next)));
            }
            Held { content: Arc::default(), unread: piece.len(), bytes, since: self.clock }
        })
    }

    fn remove(&mut self, id: PieceId) {
        if let Some(held) = self.held.remove(&id) {
            self.by_age.remove(&held.since);
            self.bytes -= held.bytes;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    /// One of a thousand pieces, each of ten entries and a megabyte.
    struct Numbered(u64);

    impl Piece for Numbered {
        type Content = u64;

        fn id(&self) -> PieceId {
            PieceId { column: 7, number: self.0 }
        }

        fn len(&self) -> u64 {
            10
        }

        fn bytes(&self) -> u64 {
            1 << 20
        }

        fn next(&self) -> Option<Self> {
            (self.0 < 999).then_some(Self(self.0 + 1))
        }
    }

    #[test]
    fn each_piece_is_loaded_once_on_any_threads_and_then_dropped() {
        let (cache, loads, parts) = (Cache::default(), Mutex::new(Vec::new()), Mutex::new(0..5000));
        let load = |piece: &Numbered| {
            loads.lock().push(piece.0);
            Ok(piece.0)
        };
        let read = || {
            for part in std::iter::from_fn(|| parts.lock().next()) {
                assert_eq!(*cache.get(&Numbered(part / 5), 2, load).unwrap(), part / 5);
            }
        };
        std::thread::scope(|threads| (0..3).for_each(|_| drop(threads.spawn(read))));
        loads.lock().sort();
        assert_eq!((loads.into_inner(), cache.0.lock().bytes), (Vec::from_iter(0..1000), 0));
    }

    #[test]
    fn pieces_that_are_never_finished_do_not_pile_up() {
        let cache = Cache::default();
        (0..1000).for_each(|number| drop(cache.get(&Numbered(number), 1, |_| Ok(0))));
        assert_eq!(cache.0.lock().bytes, SPARE_BYTES + (2 << 20));
    }

    #[test]
    fn a_thread_that_would_wait_loads_the_next_piece() {
        let (cache, (begun, has_begun), (ahead, is_ahead)) =
            (&Cache::default(), mpsc::channel(), mpsc::channel());
        std::thread::scope(|threads| {
            threads.spawn(move || {
                let load = |_: &Numbered| Ok(begun.send(()).map(|()| is_ahead.recv().unwrap()).unwrap());
                cache.get(&Numbered(3), 5, load).unwrap()
            });
            has_begun.recv().unwrap();
            let load = |piece: &Numbered| Ok(ahead.send(piece.0).map_or(0, |()| piece.0));
            assert_eq!(*cache.get(&Numbered(3), 5, load).unwrap(), 4);
        });
    }
}
