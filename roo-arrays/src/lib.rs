//! The type tree of any serde type, and its values as columns in memory.
//!
//! Everything that roo stores passes through an [`Array`]: serde splits values into one and joins them again,
//! and the file layouts and tools work on its buffers with no user type linked.
//!
//! ```
//! use roo_arrays::{Array, Type};
//!
//! #[derive(serde::Serialize, serde::Deserialize, PartialEq, Debug)]
//! struct Hit { layer: u8, charge: f32 }
//!
//! let ty = Type::of::<Vec<Hit>>()?;
//! assert_eq!(ty.to_string(), "[{layer: u8, charge: f32}]");
//!
//! let mut events = Array::new(&ty);
//! events.push(&vec![Hit { layer: 3, charge: 0.5 }])?;
//! assert_eq!(events.get::<Vec<Hit>>(0)?, [Hit { layer: 3, charge: 0.5 }]);
//! # Ok::<(), roo_arrays::Error>(())
//! ```

mod array;
#[cfg(feature = "arrow")]
pub mod arrow;
pub mod awkward;
#[allow(unsafe_code)]
mod buffer;
mod compare;
mod error;
pub mod expr;
mod gaps;
mod histogram;
mod join;
pub mod json;
mod plain;
mod reference;
mod split;
mod take;
mod tile;
mod trace;
mod types;
mod widen;
#[cfg(feature = "zstd")]
pub mod zstd;

pub use array::Array;
pub use buffer::Buffer;
pub use error::{Context, Error, ErrorKind, Result, full_message};
pub use histogram::{Axis, Bins, Histogram, HistogramParts, MAX_BINS, Ruler};
pub use types::{Field, MAX_DEPTH, Scalar, SeqKind, Type};

#[cfg(target_endian = "big")]
compile_error!("roo's buffers are little-endian, in memory as on disk");
