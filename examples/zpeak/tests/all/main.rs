//! The example, run as a user runs it.

mod jobs;
#[path = "../../../../roo-tools/tests/all/peers.rs"]
mod peers;
mod python;
mod store;
