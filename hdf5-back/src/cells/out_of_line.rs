//! Values that lie outside their row.
//!
//! A *store* holds each distinct string, blob or container of one type once, as the cells of its items, end to end.
//! Other cells hold its *address*: a digest in Cyclus's files, and a number in the row layout.

use std::slice::Chunks;

use hdf5::types::TypeDescriptor;
use sha1::{Digest as _, Sha1};

use crate::budget::Budget;
use crate::{Result, Scalar, SeqKind, Type};

/// Bytes of values that a reader keeps in memory for each store.
pub(crate) const CACHE_BYTES: usize = 4 << 20;

/// Which values a store holds.
#[derive(Clone)]
pub(crate) struct Store {
    /// The start of its datasets' names.
    pub stem: String,
    pub item: TypeDescriptor,
    pub item_width: usize,
    /// Whether its values are strings or blobs.
    pub is_text: bool,
    /// Whether the items hold addresses themselves.
    pub nested: bool,
}

impl Store {
    /// The store for values of `ty`, which are made of `item`s.
    pub fn new(ty: &Type, item: TypeDescriptor, nested: bool) -> Self {
        Self {
            stem: stem(ty),
            item_width: item.size(),
            item,
            is_text: matches!(ty, Type::String | Type::Bytes),
            nested,
        }
    }

    /// The HDF5 type of a whole value.
    pub fn descriptor(&self) -> TypeDescriptor {
        if self.is_text {
            TypeDescriptor::VarLenAscii
        } else {
            TypeDescriptor::VarLenArray(self.item.clone().into())
        }
    }
}

/// The writing side of a table's stores.
pub(crate) trait Put {
    /// Stores each value unless it is there already, and writes its address into the cell that comes with it.
    fn put<'a>(
        &mut self,
        store: &Store,
        values: impl Iterator<Item = (&'a [u8], &'a mut [u8])>,
    ) -> Result<()>;
}

/// The reading side of a table's stores.
pub(crate) trait Fetch: Send {
    /// Hands `out` the value whose address starts each of `cells`, until its budget is spent. If `spare`, the cells
    /// may be unused slots.
    fn fetch(&mut self, store: &Store, spare: bool, cells: Chunks<u8>, out: &mut Fetched) -> Result<()>;
}

/// Values of one store, end to end.
pub(crate) struct Fetched<'a> {
    pub bytes: Vec<u8>,
    /// Where each value ends in `bytes`.
    pub ends: Vec<usize>,
    pub budget: &'a mut Budget,
}

impl Fetched<'_> {
    #[inline]
    pub fn push(&mut self, value: &[u8]) -> Result<()> {
        if self.budget.spend(value.len() as u64, 1) {
            // A value that many cells name can make gigabytes of a small file.
            self.bytes.try_reserve(value.len()).map_err(std::io::Error::from)?;
            self.bytes.extend_from_slice(value);
            self.ends.push(self.bytes.len());
        }
        Ok(())
    }
}

pub(crate) fn json(ty: &Type) -> String {
    serde_json::to_string(ty).expect("a type is plain data")
}

/// The nodes of `ty`, parents first, in Cyclus's words where it has any.
fn stem(ty: &Type) -> String {
    let word = match ty {
        Type::Scalar(Scalar::I32) => "Int",
        Type::Scalar(Scalar::F32) => "Float",
        Type::Scalar(Scalar::F64) => "Double",
        Type::Scalar(other) => return format!("{other:?}"),
        Type::I128 | Type::U128 | Type::Char | Type::String | Type::Uuid => return format!("{ty:?}"),
        Type::Bytes => "Blob",
        Type::Seq(SeqKind::Vector, _) => "Vector",
        Type::Seq(SeqKind::Set, _) => "Set",
        Type::Seq(SeqKind::List, _) => "List",
        Type::Map(..) => "Map",
        Type::Option(_) => "Option",
        Type::Tuple(pair) if pair.len() == 2 => "Pair",
        Type::Array(..) | Type::Tuple(_) | Type::Struct(_) | Type::Enum(_) | Type::Ref => {
            // Format 1 had no type for references, and a store is named alike in every format.
            let digest = Sha1::digest(json(&ty.with_refs_as_structs()));
            return format!("Type{:016x}", u64::from_be_bytes(std::array::from_fn(|at| digest[at])));
        }
    };
    ty.children().into_iter().fold(word.to_owned(), |words, child| words + &stem(child))
}
