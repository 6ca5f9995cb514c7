//! Data sets, on files whose every value says which event it belongs to.

mod differing;
mod identities;
mod sample;
