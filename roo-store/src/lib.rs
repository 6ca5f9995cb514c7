//! Data sets, event files, streams and branches as they are stored. Nothing here needs a class, so tools work on any file.
//!
//! `docs/format.md` describes the bytes.

mod branch;
mod file;
mod keys;
mod limits;
mod pairing;
mod records;
mod selection;
mod stream;

pub use branch::{Branch, BranchClass, NewBranch, Shape, Span};
pub use file::{EventFile, NewEventFile};
pub use hdf5_back::{Compression, Error, ErrorKind, Options, Pool, Result};
pub use keys::{Key, KeyReader, Keys};
pub use pairing::{Pairing, Partner};
pub use records::{JobRecord, Records};
pub use selection::{Joined, Selection};
pub use stream::{Lineage, NewStream, RunSpan, Stream};
