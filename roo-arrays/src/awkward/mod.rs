//! Arrays as [Awkward Array](https://awkward-array.org) takes and gives them: a *form* in JSON, and named buffers.
//!
//! ```
//! use roo_arrays::{Array, Type, awkward};
//!
//! let ty = Type::of::<Vec<f32>>()?;
//! let mut jets = Array::new(&ty);
//! jets.push_all(&[vec![31.5f32, 20.0], vec![]])?;
//!
//! // The arguments of `ak.from_buffers`.
//! let parts = awkward::to_buffers(&ty, jets.clone())?;
//! assert_eq!(parts.buffers["entries-data"].as_slice::<f32>(), [31.5, 20.0]);
//!
//! let buffer = |name: &str| parts.buffers.get(name).map(|buffer| &buffer[..]);
//! assert_eq!(awkward::from_buffers(&parts.form, parts.length, buffer)?, (ty, jets));
//! # Ok::<(), roo_arrays::Error>(())
//! ```
//!
//! The names of the buffers follow from the type alone, and are part of roo's file format.

mod columns;
mod form;
mod from_buffers;
mod to_buffers;

pub use columns::{Column, Columns};
pub use form::{Form, MASK, escape_name};
pub use from_buffers::from_buffers;
pub use to_buffers::{Parts, to_buffers};
