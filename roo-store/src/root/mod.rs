//! ROOT files as event files: a stream for each tree, and a result for each histogram.
//!
//! A file is read in place, and [`import`] is a copy of what is read, so the two cannot differ.

mod collections;
mod delphes;
mod friends;
mod import;
mod input;
mod omissions;
mod options;
mod plan;
mod podio;
pub(crate) mod recipe;
mod streams;

pub use import::import;
pub(crate) use input::RootInput;
pub use omissions::{Listing, Omissions};
pub use options::{ImportOptions, Route};
