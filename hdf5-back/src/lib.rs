//! Typed storage in HDF5, for any serde type.
//!
//! A *series* is a numbered run of entries of one type. It is stored as compressed columns that Awkward Array
//! reads as they are, and any entry can be read on its own.
//!
//! ```
//! use hdf5_back::{File, NewFile, Options, Reader, Writer};
//!
//! #[derive(serde::Serialize, serde::Deserialize, PartialEq, Debug)]
//! struct Hit { layer: u8, charge: f32 }
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("hits.h5");
//! let file = NewFile::create(&path, &Options::default())?;
//! let mut hits = Writer::<Vec<Hit>>::create(file.root(), "hits")?;
//! hits.push(&vec![])?;
//! hits.push(&vec![Hit { layer: 3, charge: 0.5 }])?;
//! hits.finish()?;
//! file.close()?;
//!
//! let file = File::open(&path, &Options::default())?;
//! let mut hits = Reader::<Vec<Hit>>::open(file.root(), "hits")?;
//! assert_eq!(hits.get(1)?, Some(vec![Hit { layer: 3, charge: 0.5 }]));
//! # Ok::<(), hdf5_back::Error>(())
//! ```
//!
//! A *table* is a run of rows with named columns, in the format of the Cyclus simulator. A [`Recorder`] collects
//! rows, and [`Hdf5Back`] stores and queries them.

mod budget;
mod cache;
mod cells;
mod checkpoint;
mod chunks;
mod columns;
mod cyclus;
mod file;
mod format;
mod group;
mod new_file;
mod partial;
mod pool;
mod row_layout;
mod series;
#[allow(unsafe_code)]
mod sys;

pub use checkpoint::{Checkpoint, Earlier, Snapshot};
pub use chunks::{Compression, SEGMENTS_GROUP};
pub use cyclus::{
    Column, Cond, DEFAULT_DUMP_COUNT, Datum, Hdf5Back, Mode, Numbering, Op, QueryResult, QueryableBackend,
    RecBackend, Recorder, Rows, Scan, TableReader, Value,
};
pub use file::{FORMAT_VERSION, File, Options, warn_if_unfinished};
pub use format::ReadAt;
pub use group::Group;
pub use new_file::NewFile;
pub use partial::{Overwritten, PartialFile, SealedFile};
pub use pool::{Pool, Task};
pub use roo_arrays::{
    Array, Buffer, Context, Error, ErrorKind, Field, Result, Scalar, SeqKind, Type, expr, full_message, json,
};
pub use series::{ArrayReader, ArrayWriter, Layout, MAX_ENTRIES, Reader, Series, Storage, Writer};
pub use uuid::Uuid;

#[cfg(any(test, fuzzing))]
pub use chunks::fuzz;

/// What threads share.
const _: () = {
    const fn is_shared<T: Send + Sync>() {}
    is_shared::<(File, Group, Series, ArrayReader)>();
};
