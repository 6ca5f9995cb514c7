//! How many events make a block.

use std::ops::Range;

/// The most events in a block. It bounds what is kept per event, and the harm of a wrong guess at their size.
const MAX_LEN: u64 = 1 << 16;

/// A block has at least about this many bytes for each branch, so that reading one costs more than asking for it.
const BRANCH_BYTES: u64 = 4 << 10;

/// The size of blocks.
#[derive(Clone, Copy, Debug)]
pub struct BlockSize {
    /// About the bytes that the wanted branches of a block take, once decoded.
    pub bytes: u64,
    /// The most events in one.
    pub events: u64,
}

/// A block that stays in the processor's cache.
impl Default for BlockSize {
    fn default() -> Self {
        Self { bytes: 1 << 20, events: MAX_LEN }
    }
}

impl BlockSize {
    /// The events in a block, if each has `event_bytes` in `branches` branches. There is at least one.
    pub fn len(&self, event_bytes: u64, branches: usize) -> u64 {
        (self.bytes.max(BRANCH_BYTES * branches as u64) / event_bytes.max(1)).min(self.events).max(1)
    }
}

/// `range` in pieces of `len`.
pub(crate) fn cut(range: Range<u64>, len: u64) -> impl Iterator<Item = Range<u64>> + Send {
    range.clone().step_by(len as usize).map(move |start| start..range.end.min(start.saturating_add(len)))
}
