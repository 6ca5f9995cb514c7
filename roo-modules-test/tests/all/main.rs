//! What jobs promise. Each case is a script and what it prints; `UPDATE_EXPECT=1 cargo test` rewrites the latter.

mod chains;
mod copying;
mod errors;
mod identity;
mod imported;
mod input;
mod language;
mod limits;
mod output;
mod parallel;
mod references;
mod results;
mod runs;
mod skipping;
mod support;
mod sync;
mod tcl;
mod typed;
