//! The integration tests of roo-arrays.

mod awkward;
mod expr;
mod histogram;
mod interpreter;
mod objects;
mod plain;
mod random;
mod split;
