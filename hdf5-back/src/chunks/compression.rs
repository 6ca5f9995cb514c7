//! The ways to compress a file, and the HDF5 filters of each.

use std::str::FromStr;

use crate::format::Filter;
use crate::{Error, Result};

// HDF5's registered filter ids.
pub(crate) const DEFLATE: i32 = 1;
pub(crate) const SHUFFLE: i32 = 2;
pub(super) const FLETCHER32: i32 = 3;
pub(crate) const ZSTD: i32 = 32015;

pub(super) const LEVEL: u32 = roo_arrays::zstd::LEVEL;

/// How chunks are compressed. Each way has a checksum.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Compression {
    /// Fast and small. Other HDF5 programs need the zstd plugin, such as Python's `hdf5plugin`.
    #[default]
    Zstd,
    /// Slower and larger, but any HDF5 program reads it.
    Deflate,
    /// Uncompressed.
    None,
}

impl Compression {
    const NAMES: [(&str, Self); 3] = [("zstd", Self::Zstd), ("deflate", Self::Deflate), ("none", Self::None)];

    /// The way that has these filters.
    pub(crate) fn of_filters(filters: &[Filter]) -> Option<Self> {
        let mut all = Self::NAMES.into_iter().map(|named| named.1);
        all.find(|way| way.filters().iter().map(|(id, _)| id).eq(filters.iter().map(|filter| &filter.id)))
    }

    /// The dataset's filters, as id and parameters. HDF5 fills in the shuffle's own.
    pub(super) fn filters(self) -> &'static [(i32, &'static [u32])] {
        match self {
            Self::Zstd => &[(SHUFFLE, &[]), (ZSTD, &[LEVEL])],
            Self::Deflate => &[(SHUFFLE, &[]), (DEFLATE, &[LEVEL])],
            Self::None => &[(FLETCHER32, &[])],
        }
    }
}

impl FromStr for Compression {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        found
            .map(|named| named.1)
            .ok_or_else(|| Error::unknown("compression", name, Self::NAMES.map(|named| named.0)))
    }
}

impl std::fmt::Display for Compression {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(Self::NAMES[*self as usize].0)
    }
}
