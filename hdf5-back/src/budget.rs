//! The memory that one read may take. A small file can claim, or in the row layout even hold, gigabytes.

/// The most bytes, once decoded, that one entry or one [`ArrayReader::read`](crate::ArrayReader::read) may have.
pub(crate) const MAX_READ_BYTES: u64 = 16 << 30;

/// A batch of several entries or rows that turns out larger than this is given up, and fewer are read instead.
pub(crate) const MAX_BATCH_BYTES: u64 = 16 << 20;

/// The bytes that one read may still take, or `None` once it has asked for more.
pub(crate) struct Budget(Option<u64>);

impl Budget {
    pub(crate) fn new(bytes: u64) -> Self {
        Self(Some(bytes))
    }

    /// Says whether `count` elements of `width` bytes fit.
    pub(crate) fn spend(&mut self, count: u64, width: usize) -> bool {
        self.0 = self.0.and_then(|left| left.checked_sub(count.checked_mul(width as u64)?));
        self.0.is_some()
    }

    /// Like [`spend`](Self::spend), but takes nothing if they fit.
    pub(crate) fn expect(&mut self, count: u64, width: usize) -> bool {
        Self(self.0).spend(count, width) || self.spend(count, width)
    }

    pub(crate) fn left(&self) -> Option<u64> {
        self.0
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.0.is_none()
    }
}
