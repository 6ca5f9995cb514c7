//! The `roo` command. It works from a file's own description, with no user class linked.
//!
//! ```sh
//! roo import events.root events.h5
//! roo skim events.h5 -o dimuon.h5 --where 'len(Muon) >= 2'
//! roo dump dimuon.h5 --entries 0:10
//! ```
//!
//! `roo --help` lists the subcommands. Each is a module with its `Arguments` and a `run`.

mod blocks;
mod completions;
mod dump;
mod export;
mod hist;
mod import;
mod ls;
mod merge;
mod query;
mod reading;
mod skim;
mod submit;
mod tables;
mod verify;

use std::ffi::OsString;
use std::io::{ErrorKind, Write};

use clap::Parser;

use reading::Threads;
pub use submit::Launcher;

/// Looks into, and works on, roo's event files and Cyclus's databases.
#[derive(Parser)]
#[command(name = "roo", version)]
enum Command {
    Ls(ls::Arguments),
    Dump(dump::Arguments),
    Import(import::Arguments),
    Export(export::Arguments),
    Merge(merge::Arguments),
    Query(query::Arguments),
    Skim(skim::Arguments),
    Verify(verify::Arguments),
    Hist(hist::Arguments),
    Submit(submit::Arguments),
    Completions(completions::Arguments),
    #[command(hide = true)]
    SubmitStep(submit::step::Arguments),
    #[command(hide = true)]
    SubmitLocal(submit::local::Arguments),
}

/// Runs the command with `arguments`, the first of which is its name, and returns its exit status.
///
/// It is a program's whole work: it sets the logger, and exits after `--help` or a wrong argument.
pub fn run(arguments: impl IntoIterator<Item = OsString>, launcher: &Launcher) -> u8 {
    roo_modules::terminal::start_logging();
    roo_modules::terminal::survive_file_size_limit();
    let command = Command::parse_from(arguments);
    // These work in small blocks, where clearing the allocator's huge pages can take longer than the work itself.
    #[cfg(target_os = "linux")]
    if matches!(command, Command::Hist(_) | Command::Query(_) | Command::Skim(_) | Command::Verify(_)) {
        let _ = rustix::thread::disable_transparent_huge_pages(true);
    }
    let result = match command {
        Command::Ls(arguments) => ls::run(&arguments),
        Command::Dump(arguments) => dump::run(&arguments),
        Command::Import(arguments) => import::run(&arguments),
        Command::Export(arguments) => export::run(&arguments),
        Command::Merge(arguments) => merge::run(&arguments),
        Command::Query(arguments) => query::run(&arguments),
        Command::Skim(arguments) => skim::run(&arguments),
        Command::Verify(arguments) => verify::run(&arguments),
        Command::Hist(arguments) => hist::run(&arguments),
        Command::Submit(arguments) => submit::run(&arguments, launcher),
        Command::Completions(arguments) => completions::run(&arguments),
        Command::SubmitStep(arguments) => submit::step::run(&arguments, launcher),
        Command::SubmitLocal(arguments) => submit::local::run(&arguments),
    };
    match result {
        // Whoever closed the pipe, such as `head`, has all they want.
        Err(error)
            if error
                .downcast_ref()
                .is_none_or(|error: &std::io::Error| error.kind() != ErrorKind::BrokenPipe) =>
        {
            // The status must tell of the failure even if nobody reads this.
            let _ = writeln!(std::io::stderr(), "error: {}", hdf5_back::full_message(&*error));
            1
        }
        _ => 0,
    }
}
