//! The memory of the decoded chunks of one file.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;

/// Once a file's decoded chunks take this much, and more for each thread, its columns keep only what they must.
const ROOM_BYTES: usize = 64 << 20;
const ROOM_BYTES_PER_THREAD: usize = 4 << 20;

/// Of buffers that wait for another chunk. Used again, they cost no page faults and are likely to be in the cache.
const SPARES_PER_THREAD: usize = 4;
const MAX_SPARE_BYTES: usize = 1 << 20;

pub(crate) struct Memory {
    threads: usize,
    /// The bytes of the chunks that are decoded, or about to be.
    held: AtomicUsize,
    spares: Mutex<Vec<Vec<u8>>>,
    #[cfg(test)]
    pub(super) decoded: AtomicUsize,
}

impl Memory {
    pub(crate) fn new(threads: usize) -> Self {
        Self {
            threads,
            held: 0.into(),
            spares: Mutex::default(),
            #[cfg(test)]
            decoded: 0.into(),
        }
    }

    pub(super) fn held(&self) -> usize {
        self.held.load(Relaxed)
    }

    pub(super) fn has_room(&self) -> bool {
        self.held() < ROOM_BYTES + self.threads * ROOM_BYTES_PER_THREAD
    }

    pub(super) fn hold(&self, bytes: usize) {
        self.held.fetch_add(bytes, Relaxed);
    }

    pub(super) fn release(&self, bytes: usize) {
        self.held.fetch_sub(bytes, Relaxed);
    }

    /// A buffer to decode `bytes` into. A much larger one would be memory that is not counted.
    pub(super) fn buffer(&self, bytes: usize) -> Vec<u8> {
        #[cfg(test)]
        self.decoded.fetch_add(1, Relaxed);
        let mut spares = self.spares.lock();
        let fitting = spares.iter().rposition(|spare| (bytes..=2 * bytes).contains(&spare.capacity()));
        fitting.map(|at| spares.remove(at)).unwrap_or_default()
    }

    pub(super) fn recycle(&self, buffer: Vec<u8>) {
        if buffer.capacity() <= MAX_SPARE_BYTES {
            let mut spares = self.spares.lock();
            if spares.len() == SPARES_PER_THREAD * self.threads {
                spares.remove(0);
            }
            spares.push(buffer);
        }
    }
}
