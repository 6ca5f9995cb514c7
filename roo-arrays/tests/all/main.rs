//! The integration tests of roo-arrays.

mod expr;
mod histogram;
mod plain;
mod split;
