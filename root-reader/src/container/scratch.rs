//! Scratch bytes that each thread reuses. Fresh memory for every basket would have to be faulted in
//! and zeroed, which takes a sixth of the time of a read.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

use crate::error::Result;

/// Larger buffers go back to the allocator.
const MAX_SPARE_BYTES: usize = 16 << 20;
const MAX_SPARE_BUFFERS: usize = 8;

thread_local! {
    static SPARE: RefCell<Vec<Vec<u8>>> = const { RefCell::new(Vec::new()) };
}

pub(crate) struct Scratch {
    bytes: Vec<u8>,
    len: usize,
}

impl Scratch {
    /// The contents are left over from earlier use.
    pub fn new(len: usize) -> Result<Self> {
        let mut buffer = Self::to_grow_to(len);
        buffer.grow(len)?;
        Ok(buffer)
    }

    /// An empty buffer. It may be kept for long, so it takes no spare that is much larger than `len`.
    pub fn to_grow_to(len: usize) -> Self {
        let fitting = SPARE.with_borrow_mut(|spare| {
            let fits = |at: &usize| (len..=len.saturating_add(len / 2)).contains(&spare[*at].capacity());
            (0..spare.len()).rfind(fits).map(|at| spare.remove(at))
        });
        Self { bytes: fitting.unwrap_or_default(), len: 0 }
    }

    pub fn from_slice(bytes: &[u8]) -> Result<Self> {
        let mut buffer = Self::new(bytes.len())?;
        buffer.copy_from_slice(bytes);
        Ok(buffer)
    }

    pub fn grow(&mut self, more: usize) -> Result<()> {
        let missing = (self.len + more).saturating_sub(self.bytes.len());
        // The next basket of a branch is often a little longer.
        if self.bytes.capacity() < self.len + more {
            self.bytes.try_reserve(missing + more / 8)?;
        }
        self.bytes.resize(self.bytes.len() + missing, 0);
        self.len += more;
        Ok(())
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }
}

impl Deref for Scratch {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}

impl DerefMut for Scratch {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[..self.len]
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if self.bytes.len() <= MAX_SPARE_BYTES {
            // A thread that is ending has no spares any more.
            let _ = SPARE.try_with(|spare| {
                let mut spare = spare.borrow_mut();
                if spare.len() == MAX_SPARE_BUFFERS {
                    spare.remove(0);
                }
                spare.push(std::mem::take(&mut self.bytes));
            });
        }
    }
}
