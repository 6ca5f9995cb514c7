//! Values as *cells* of a fixed size, which make up the rows of Cyclus's tables and of the row layout.
//!
//! `docs/tables.md` describes the bytes.

mod cell;
mod out_of_line;
mod pack;
mod unpack;

pub(crate) use cell::{Cell, Kind, MAX_DESCRIPTION_BYTES, alike, datatype, descriptor_of};
pub(crate) use out_of_line::{CACHE_BYTES, Fetch, Fetched, Put, Store, json};
pub(crate) use unpack::Unpacker;
