//! Says when a part is full.
//!
//! Its size is known only by encoding what its columns still hold, which is too slow to do often. So that is done
//! at steps which shrink as the room does.

use serde::{Deserialize, Serialize};

use crate::{Result, Rollover, ensure};

/// A part is full at this share of its size.
const FULL: f64 = 0.97;

/// A harvest, before it is compressed, takes at most this share.
const HARVEST: f64 = 0.015;

/// How much worse than so far the events of one step may compress, without the part growing too large.
const SURPRISE: f64 = 3.0;

/// About what the records of a short history take.
const RECORDS_BYTES: i64 = 4096;

#[derive(Serialize, Deserialize)]
pub(super) struct Gauge {
    /// The part's bytes before compression, and what those will be when it is next measured.
    raw: u64,
    next_step: u64,
    /// The last measure, and by how much that of the part before fell short.
    measured: u64,
    shortfall: i64,
    pub(super) is_full: bool,
}

impl Default for Gauge {
    fn default() -> Self {
        Self { raw: 0, next_step: 0, measured: 0, shortfall: RECORDS_BYTES, is_full: false }
    }
}

impl Gauge {
    /// The most bytes that a harvest may have.
    pub(super) fn harvest_bytes(rollover: Rollover) -> usize {
        rollover.bytes.map_or(usize::MAX, |bytes| (bytes as f64 * HARVEST) as usize)
    }

    /// Notes that the part has taken `raw` more bytes. `measure` gives the size of its largest file.
    pub(super) fn add(&mut self, raw: u64, limit: u64, measure: impl FnOnce() -> Result<u64>) -> Result<()> {
        self.raw += raw;
        if self.raw < self.next_step {
            return Ok(());
        }
        self.measured = measure()?;
        let size = self.measured.saturating_add_signed(self.shortfall).max(1) as f64;
        ensure!(
            self.raw > 0 || size < limit as f64 / 2.0,
            "a part with no event takes {size} bytes, which is over half of the size for rollover"
        );
        let room = FULL * limit as f64 - size;
        self.is_full = room <= 0.0;
        let compression = self.raw as f64 / size;
        self.next_step =
            self.raw + (room.max(HARVEST * limit as f64 / 2.0) * (compression / SURPRISE).max(0.5)) as u64;
        Ok(())
    }

    /// Goes on to the next part, after one whose largest file came to `bytes`.
    pub(super) fn restart(&mut self, bytes: u64) {
        let shortfall = if self.is_full { bytes as i64 - self.measured as i64 } else { self.shortfall };
        *self = Self { shortfall, ..Self::default() };
    }
}
