//! One of several processes that share the events of a job.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::{Context, Error, Result};

/// Shard `I` of `N`, counted from 1. It takes the `I`-th of `N` contiguous, balanced ranges of the job's events.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    pub(crate) number: u64,
    pub(crate) count: u64,
}

impl Shard {
    /// Shard `number` of `count`.
    pub fn new(number: u64, count: u64) -> Result<Self> {
        let shard = (1..=count).contains(&number).then_some(Self { number, count });
        shard.with_context(|| format!("there is no shard {number} of {count}: they count from 1"))
    }

    /// Every shard of the same job, in order.
    pub fn all(self) -> impl Iterator<Item = Self> {
        (1..=self.count).map(move |number| Self { number, ..self })
    }

    /// This shard's events, out of `events`.
    pub(crate) fn range(self, events: u64) -> Range<u64> {
        let edge = |number: u64| (u128::from(events) * u128::from(number) / u128::from(self.count)) as u64;
        edge(self.number - 1)..edge(self.number)
    }

    /// This shard's name for the output `path`: `shard-02-of-16.run-aod.h5` for `run-aod.h5`. The suffix stays last,
    /// and the names sort in order, so the shards can be read as the collections `shard-*.run`.
    pub fn output_path(self, path: &Path) -> PathBuf {
        let (Self { number, count }, width) = (self, self.count.to_string().len());
        let mut name = std::ffi::OsString::from(format!("shard-{number:0width$}-of-{count}."));
        name.push(path.file_name().unwrap_or_default());
        path.with_file_name(name)
    }
}

/// From `I/N`.
impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (number, count) = text.split_once('/').context("a shard is I/N, such as 2/16")?;
        Self::new(number.parse()?, count.parse()?)
    }
}
