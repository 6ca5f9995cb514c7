//! Tells whether a file has changed.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use hdf5_back::Context;
use serde::{Deserialize, Serialize};

use crate::Result;

const MAX_DIGESTED_BYTES: u64 = 1 << 20;

/// Is the same for as long as a file is.
#[derive(Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Stamp {
    /// Of its contents.
    Digest(u64),
    /// The time is in whole seconds, since the machines of a farm may disagree on the rest.
    SizeAndTime(u64, i64),
}

impl Stamp {
    /// Takes a file of up to 1 MiB by its contents, and a larger one by its size and time.
    pub fn of(path: &Path) -> Result<Self> {
        match Self::without_reading(path)? {
            Self::SizeAndTime(..=MAX_DIGESTED_BYTES, _) => {
                Ok(Self::Digest(xxhash_rust::xxh3::xxh3_64(&std::fs::read(path).at(|| path.display())?)))
            }
            stamp => Ok(stamp),
        }
    }

    /// Takes any file by its size and time.
    pub fn without_reading(path: &Path) -> Result<Self> {
        path.metadata().map(|about| Self::SizeAndTime(about.len(), about.mtime())).at(|| path.display())
    }
}
