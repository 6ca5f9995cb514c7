//! The value stores of a series. Distinct values are numbered as they are first seen, and value `n` is the items
//! `offsets[n]..offsets[n + 1]` of the store's data. Both are chunked columns.

mod reader;
mod writer;

use hdf5::types::{CompoundField, CompoundType, IntSize, TypeDescriptor};

pub(crate) use reader::NumberedReaders;
pub(super) use writer::NumberedWriters;

use crate::cells::Store;

/// The datasets of `store`.
fn names(store: &Store) -> [String; 2] {
    ["offsets", "data"].map(|role| format!("{}-{role}", store.stem))
}

/// A value's number, as the one member of a compound. Its name tells other programs which dataset it counts in.
pub(super) fn number_descriptor(store: &Store) -> TypeDescriptor {
    let ([name, _], ty) = (names(store), TypeDescriptor::Unsigned(IntSize::U8));
    let size = ty.size();
    TypeDescriptor::Compound(CompoundType {
        fields: vec![CompoundField { name, ty, offset: 0, index: 0 }],
        size,
    })
}
