//! What `docs/guarantees.md` promises. `cargo test` runs a quick share of the trials, and `cargo xtask stress` all.
#![cfg(target_os = "linux")]

mod damage;
mod disks;
mod kills;
mod long_jobs;
mod pipes;
mod portrait;
mod resumes;
mod rollover;
mod scale;
mod sharing;
mod signals;
mod site;
mod tracer;
mod trials;
mod writers;
