//! The `roo` command, run as a user runs it.

mod data_sets;
mod export;
mod frozen;
mod hist;
mod huge;
mod import;
mod in_place;
mod peers;
mod production;
mod python;
mod repacked;
mod submit;
mod tables;

/// The command under test.
fn roo() -> std::process::Command {
    std::process::Command::new(env!("CARGO_BIN_EXE_roo"))
}
