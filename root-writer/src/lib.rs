//! Writes the columns of `roo-arrays` as RNTuples, and its histograms as `TH1D` and `TH2D`, without ROOT.
//! It knows nothing of HDF5, of threads, or of how a file gets its name.
//!
//! ```
//! use roo_arrays::{Array, Field, Type};
//! use root_writer::{Compression, Ntuple, Pages, RootWriter, Schema};
//!
//! let pt = Field::new("pt", Type::of::<Vec<f32>>()?);
//! let mut values = Array::new(&pt.ty);
//! values.push(&vec![41.5f32, 20.25])?;
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("muons.root");
//! let mut file = RootWriter::new(std::fs::File::create(&path)?, "muons.root", Compression::Zstd)?;
//! let schema = Schema::new(&[pt])?;
//! let mut events = Ntuple::new("Events", &schema);
//!
//! // Any thread can do these two steps.
//! let columns = schema.split(vec![values.clone()])?;
//! let pages = columns.into_iter().map(|column| Pages::encode(&[column], Compression::Zstd));
//!
//! file.add_cluster(&mut events, 1, pages.collect::<Result<_, _>>()?)?;
//! file.add_ntuple(events)?;
//! file.finish()?;
//! assert_eq!(root_reader::RootFile::open(&path)?.tree("Events")?.read(0, 0..1)?, values);
//! # Ok::<(), roo_arrays::Error>(())
//! ```
//!
//! The RNTuples follow version 1.0.1.0 of the format's specification, and every page has a checksum.
//! [`Schema`] says what becomes of each type.

mod compression;
mod container;
mod histogram;
mod rntuple;

pub use compression::Compression;
pub use container::RootWriter;
pub use rntuple::{Column, Ntuple, Pages, Schema};
