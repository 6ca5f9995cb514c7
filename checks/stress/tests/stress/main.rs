//! What `docs/guarantees.md` promises. `cargo test` runs a quick share of the trials, and `cargo xtask stress` all.
#![cfg(target_os = "linux")]

mod damage;
mod disks;
mod kills;
mod pipes;
mod scale;
mod sharing;
mod signals;
mod site;
mod tracer;
mod trials;
mod writers;
