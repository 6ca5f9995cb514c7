//! The settings for checkpoints and rollover. `docs/long-jobs.md` describes both.

use std::num::NonZeroU64;
use std::time::Duration;

use crate::{Job, Result, ensure};

/// The time between two checkpoints, unless another is set.
pub const DEFAULT_CHECKPOINT_INTERVAL: Duration = Duration::from_secs(300);

/// Below this, what a file needs beside its events is too much of it.
const MIN_PART_BYTES: u64 = 1_000_000;

/// What a job makes of the checkpoint that an earlier process has left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Start {
    /// It starts at the first event, and replaces the checkpoint with its own.
    #[default]
    Afresh,
    /// It goes on from the checkpoint, if there is one.
    Resume,
    /// It runs no event, and ends as if it had been [stopped](Job::stop_flag) at the checkpoint.
    Salvage,
}

/// When the files of all output streams are closed, and numbered new ones begun. The default is never.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rollover {
    /// Before the largest file has more bytes than this.
    pub bytes: Option<u64>,
    /// After this many events have gone through the paths.
    pub events: Option<NonZeroU64>,
}

impl Rollover {
    pub(crate) fn is_on(self) -> bool {
        self != Self::default()
    }
}

pub(crate) struct Checkpointing {
    pub(crate) interval: Option<Duration>,
    pub(crate) start: Start,
}

impl Default for Checkpointing {
    fn default() -> Self {
        Self { interval: Some(DEFAULT_CHECKPOINT_INTERVAL), start: Start::default() }
    }
}

impl Job {
    /// Sets the time between checkpoints, or with `None` turns them off. A job that writes no file has none.
    pub fn set_checkpoint_interval(&mut self, interval: Option<Duration>) -> Result<()> {
        self.editable().map(|plan| plan.checkpointing.interval = interval)
    }

    /// Sets what becomes of an earlier checkpoint. One of another job, or of other inputs, is never used.
    pub fn set_start(&mut self, start: Start) -> Result<()> {
        self.editable().map(|plan| plan.checkpointing.start = start)
    }

    /// Vouches that `module`, though it is serial, keeps nothing from one event for the next, or for its `end_run`
    /// or `end_job`. So a new copy can take over in the middle of the job.
    pub fn set_resumable(&mut self, module: &str) -> Result<()> {
        self.editable()?.module_mut(module)?.is_resumable = true;
        Ok(())
    }

    /// Has each file of streams written in parts, as `part-00001.NAME` and so on.
    pub fn set_rollover(&mut self, rollover: Rollover) -> Result<()> {
        ensure!(
            rollover.bytes.is_none_or(|bytes| bytes >= MIN_PART_BYTES),
            "the size of a part is at least 1 MB"
        );
        self.editable().map(|plan| plan.rollover = rollover)
    }
}
