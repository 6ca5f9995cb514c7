//! Cyclus's value stores: each value lies in a 5-D array, at an address made from its SHA-1.

mod heap;
mod reader;
mod writer;

use hdf5::types::{IntSize, TypeDescriptor};
use sha1::{Digest as _, Sha1};

pub(super) use reader::StoreReaders;
pub(super) use writer::StoreWriters;

use super::file::CyclusFile;
use crate::cells::{Cell, Store, alike, descriptor_of};
use crate::sys::{Hdf5Result, Sparse};
use crate::{Context, ErrorKind, Result, Type};

/// The five words of a SHA-1, which are also coordinates.
type Digest = [u32; 5];

const DIGEST_BYTES: usize = size_of::<Digest>();

/// The extent of each dimension. The word 0xffffffff lies just outside.
const EXTENT: u32 = u32::MAX;

/// The most addresses that are tried for one value.
const MAX_ADDRESSES: usize = 16;

/// Sets the digest of a nested value apart from any that Cyclus makes of the same bytes.
const NESTED_PREFIX: &[u8] = b"roo nested\0";

/// The cell of `ty` in a table. `shape` has a slot for each node of `ty`, parents first.
pub(super) fn cell(ty: &Type, shape: &[i32]) -> Result<Cell> {
    Cell::new(ty, shape, |_| digest_descriptor())
}

impl Store {
    /// The names of its datasets.
    pub(super) fn names(&self) -> [String; 2] {
        ["Keys", "Vals"].map(|suffix| format!("{}{suffix}", self.stem))
    }

    /// The addresses at which `value` may lie: its digest, then the digest of that, and so on. It takes the first
    /// that no other value has.
    fn addresses(&self, value: &[u8]) -> impl Iterator<Item = Digest> + use<> {
        let prefix = if self.nested { NESTED_PREFIX } else { b"" };
        let mut next = Some(Sha1::new().chain_update(prefix).chain_update(value).finalize());
        let mut last = None;
        let digests = std::iter::from_fn(move || {
            last = next.take().or_else(|| last.map(Sha1::digest));
            last.map(|bytes| bytemuck::pod_read_unaligned::<Digest>(&bytes).map(u32::from_be))
        });
        digests.take(MAX_ADDRESSES).filter(|digest| !digest.contains(&EXTENT))
    }

    /// The values in `file`, if it has any.
    fn open(&self, file: &CyclusFile) -> Result<Option<Sparse>> {
        let [_, name] = self.names();
        let open = || {
            let dataset = file.hdf5().dataset(&name).or_damaged()?;
            if !alike(&descriptor_of(&dataset)?, &self.descriptor()) {
                return Err(ErrorKind::Damaged.because("not a store of the type that its name says"));
            }
            Sparse::open(dataset).or_damaged()
        };
        file.hdf5().link_exists(&name).then(open).transpose().at(|| self.place())
    }

    fn place(&self) -> String {
        format!("dataset {}Vals", self.stem)
    }
}

fn digest_descriptor() -> TypeDescriptor {
    TypeDescriptor::FixedArray(TypeDescriptor::Unsigned(IntSize::U4).into(), 5)
}
