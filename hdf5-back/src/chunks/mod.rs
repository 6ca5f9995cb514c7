//! One-dimensional datasets, moved to and from HDF5 as whole chunks. We run the filters ourselves, on the pool's
//! threads and outside HDF5's lock.

mod codec;
mod compression;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod outbox;
mod reader;
mod repeats;
mod segments;
mod shuffle;
mod single;
mod writer;

pub(crate) use codec::Recipe;
pub use compression::Compression;
pub(crate) use compression::{DEFLATE, SHUFFLE};
pub(crate) use outbox::Outbox;
pub(crate) use reader::{ChunkReader, Elements};
pub use segments::SEGMENTS_GROUP;
pub(crate) use segments::{SegmentReader, SegmentWriter, Segments};
pub(crate) use writer::ChunkWriter;

/// The largest chunk, in bytes, that is written or read.
pub(crate) const MAX_CHUNK_BYTES: usize = 64 << 20;
