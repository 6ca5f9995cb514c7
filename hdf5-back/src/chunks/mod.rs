//! Columns: datasets of one dimension that are moved as whole chunks. We run the filters ourselves, on the pool's
//! threads.

mod chunk;
mod codec;
mod compression;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod memory;
mod outbox;
mod reader;
mod segments;
mod shuffle;
mod stored;
#[cfg(test)]
mod tests;
mod tracking;
mod window;
mod writer;

pub(crate) use codec::Recipe;
pub use compression::Compression;
pub(crate) use compression::{DEFLATE, SHUFFLE, ZSTD};
pub(crate) use memory::Memory;
pub(crate) use outbox::Outbox;
pub(crate) use reader::ChunkReader;
pub use segments::SEGMENTS_GROUP;
pub(crate) use segments::{SegmentWriter, Segments};
pub(crate) use stored::{Chunked, Element};
pub(crate) use writer::ChunkWriter;

/// The largest chunk, in bytes, that is written or read.
pub(crate) const MAX_CHUNK_BYTES: usize = roo_arrays::zstd::MAX_BYTES;
