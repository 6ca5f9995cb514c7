//! Holds the baskets and pages that one read has used in part, for the reads of the rest.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::error::Result;

/// A piece leaves once all of it has been read, so a cache fills up only where entries are skipped.
const MAX_BYTES: u64 = 128 << 20;

pub(crate) struct Cache<T>(Mutex<Shelf<T>>);

/// What a read wants of a basket or page.
pub(crate) struct Share {
    /// Tells the piece from the others of its cache.
    pub key: usize,
    /// Its size in memory, roughly.
    pub bytes: u64,
    /// How many of its entries or elements are wanted.
    pub wanted: u64,
    pub total: u64,
}

struct Shelf<T> {
    pieces: HashMap<usize, Piece<T>>,
    keys_by_arrival: BTreeMap<u64, usize>,
    arrivals: u64,
    bytes: u64,
}

struct Piece<T> {
    /// Locked while one thread loads it, so that the others wait and do not load it too.
    content: Arc<Mutex<Option<Arc<T>>>>,
    unread: u64,
    bytes: u64,
    arrival: u64,
}

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self(Mutex::new(Shelf {
            pieces: HashMap::new(),
            keys_by_arrival: BTreeMap::new(),
            arrivals: 0,
            bytes: 0,
        }))
    }
}

impl<T> Cache<T> {
    pub fn get(&self, share: Share, load: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        if share.wanted >= share.total {
            return load().map(Arc::new);
        }
        let content = self.0.lock().take(share);
        let mut content = content.lock();
        match &*content {
            Some(loaded) => Ok(Arc::clone(loaded)),
            None => Ok(Arc::clone(content.insert(Arc::new(load()?)))),
        }
    }
}

impl<T> Shelf<T> {
    fn take(&mut self, Share { key, bytes, wanted, total }: Share) -> Arc<Mutex<Option<Arc<T>>>> {
        let piece = self.pieces.entry(key).or_insert_with(|| {
            let bytes = bytes.min(MAX_BYTES);
            self.arrivals += 1;
            self.bytes += bytes;
            self.keys_by_arrival.insert(self.arrivals, key);
            Piece { content: Arc::default(), unread: total, bytes, arrival: self.arrivals }
        });
        let content = Arc::clone(&piece.content);
        piece.unread = piece.unread.saturating_sub(wanted);
        if piece.unread == 0 {
            self.remove(key);
        }
        while self.bytes > MAX_BYTES
            && let Some((_, &oldest)) = self.keys_by_arrival.first_key_value()
        {
            self.remove(oldest);
        }
        content
    }

    fn remove(&mut self, key: usize) {
        if let Some(piece) = self.pieces.remove(&key) {
            self.keys_by_arrival.remove(&piece.arrival);
            self.bytes -= piece.bytes;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn a_piece_is_loaded_once_for_all_its_parts_and_then_dropped() {
        let (cache, loads) = (Cache::default(), Cell::new(0));
        let get = |key, bytes, wanted| {
            let load = || Ok(loads.replace(loads.get() + 1));
            *cache.get(Share { key, bytes, wanted, total: 10 }, load).unwrap()
        };
        assert_eq!([get(7, 8, 3), get(9, 8, 5), get(7, 8, 3), get(7, 8, 4)], [0, 1, 0, 0]);
        assert_eq!(cache.0.lock().bytes, 8);
        assert_eq!([get(5, MAX_BYTES, 1), get(5, MAX_BYTES, 1), get(9, 8, 1)], [2, 2, 3]);
    }
}
