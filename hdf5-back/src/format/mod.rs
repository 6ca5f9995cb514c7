//! Reads HDF5's file format without the HDF5 library, which is slow to open things, does so under one lock for the
//! whole process, and can hang or crash on damage.
//!
//! It knows groups, attributes and datasets of one dimension, in every form that HDF5 1.8 to 2.0 write, and the index
//! of a Cyclus store. Each checksum is tested, and the work for a structure is bounded by the size of the file. The
//! bytes are those of the HDF5 File Format Specification.

mod attributes;
mod btree1;
mod btree2;
mod bytes;
mod dataset;
mod file;
mod fractal_heap;
mod global_heap;
mod header;
mod index;
mod links;
mod object;
mod read_at;
mod shared;
mod sparse;
mod types;
mod virtual_dataset;

pub(crate) use attributes::{Attribute, check_description_size};
pub(crate) use dataset::{Dataset, Filter, max_encoded_bytes};
pub(crate) use file::RawFile;
use global_heap::GlobalHeap;
pub(crate) use global_heap::Reference;
pub(crate) use index::Place;
pub(crate) use object::{Object, Objects};
pub use read_at::ReadAt;
pub(crate) use sparse::SparseIndex;
pub(crate) use virtual_dataset::Part;

#[cfg(test)]
mod tests;
