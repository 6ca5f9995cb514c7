//! What jobs promise. Each case is a script and what it prints; `UPDATE_EXPECT=1 cargo test` rewrites the latter.

mod errors;
mod input;
mod language;
mod limits;
mod output;
mod references;
mod runs;
mod support;
mod sync;
mod tcl;
mod typed;
