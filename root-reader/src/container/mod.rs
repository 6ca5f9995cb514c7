//! The container of all objects: a file's header, its directories, keys and compressed blocks.

mod compression;
mod directory;
mod index;
mod key;
mod recovery;
mod scratch;
mod storage;

pub(crate) use compression::decompress;
pub(crate) use index::Index;
pub(crate) use key::Key;
pub(crate) use scratch::Scratch;
pub(crate) use storage::Storage;
