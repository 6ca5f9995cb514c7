//! The crate's integration tests. `fixtures/fixtures.C` and `quirks.C` write the files that they read.
//! Each file in `fixtures/cases` was written by ROOT or uproot to show one fault.

mod damage;
mod quirks;
mod support;
mod uproot;
mod values;
