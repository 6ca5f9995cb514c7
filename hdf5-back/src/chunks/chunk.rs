//! A chunk that is decoded once, by whichever thread comes to it first.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use super::Memory;
use super::stored::{Decoded, Stored};
use crate::{Pool, Result};

pub(super) struct Chunk {
    /// Its elements, as its column counts them.
    pub elements: Range<u64>,
    dataset: Arc<Stored>,
    number: u64,
    memory: Arc<Memory>,
    is_claimed: AtomicBool,
    decoded: OnceLock<Result<Decoded>>,
}

impl Chunk {
    /// The chunk with the element `position` of a column, in which `dataset` begins at `start`.
    pub fn new(dataset: Arc<Stored>, start: u64, position: u64, memory: Arc<Memory>) -> Self {
        let (chunk_len, end) = (dataset.chunk_len(), start + dataset.len());
        let number = (position - start) / chunk_len;
        let first = start + number * chunk_len;
        memory.hold(dataset.chunk_bytes(number));
        let elements = first..end.min(first.saturating_add(chunk_len));
        Self { elements, dataset, number, memory, is_claimed: false.into(), decoded: OnceLock::new() }
    }

    /// Once decoded.
    pub fn bytes(&self) -> usize {
        self.dataset.chunk_bytes(self.number)
    }

    /// While another thread decodes it, this one runs tasks of `pool`. The caller must hold no lock that they take.
    pub fn get(&self, pool: &Pool) -> Result<&Decoded> {
        while self.decoded.get().is_none() && !self.claim() && pool.help() {}
        self.decode().as_ref().map_err(Clone::clone)
    }

    /// Decodes it, unless another thread does.
    pub fn prepare(&self) {
        if self.claim() {
            self.decode();
        }
    }

    fn claim(&self) -> bool {
        !self.is_claimed.swap(true, Relaxed)
    }

    fn decode(&self) -> &Result<Decoded> {
        self.decoded.get_or_init(|| self.dataset.decode(self.number, self.memory.buffer(self.bytes())))
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        self.memory.release(self.bytes());
        if let Some(Ok(decoded)) = self.decoded.take() {
            self.memory.recycle(decoded.bytes);
        }
    }
}
