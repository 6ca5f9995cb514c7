//! The databases of the Cyclus simulator: tables of rows, with each distinct variable-length value stored once beside
//! them. Their datasets are read through the HDF5 library.
//!
//! `docs/tables.md` describes the bytes.

mod appender;
mod backend;
mod database;
mod dbtypes;
mod digest_store;
mod file;
mod fit;
mod hdf5_back;
mod header;
mod numbering;
mod order;
mod reader;
mod recorder;
mod rows;
mod scan;
mod table;
mod value;

pub use backend::{Cond, Op, QueryResult, QueryableBackend, RecBackend, Scan};
pub use dbtypes::Numbering;
pub use hdf5_back::{Hdf5Back, Mode};
pub use reader::TableReader;
pub use recorder::{DEFAULT_DUMP_COUNT, Datum, Recorder};
pub use rows::{Column, Rows};
pub use value::Value;
