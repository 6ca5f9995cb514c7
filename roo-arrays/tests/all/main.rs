//! The integration tests of roo-arrays.

mod awkward;
mod expr;
mod histogram;
mod plain;
mod split;
