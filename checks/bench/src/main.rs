//! roo's side of the benchmarks. The peers' programs are in `peers/`, and `cargo xtask bench` runs both sides.

mod adl;
mod events;
mod flat;
mod growth;
mod heavy;
mod tables;
mod wide;

use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::Parser;

#[derive(Parser)]
#[command(about)]
enum Command {
    /// Times write, read, read_tracks and skim on Pythia events, and prints one JSON line
    Events(events::Arguments),
    /// Times one of the other workloads on events, and prints one JSON line
    Wide(wide::Arguments),
    /// Times one case of work that must grow no faster than its job needs, and prints one JSON line
    Growth(growth::Arguments),
    /// Times the eight analysis queries as parallel modules, and prints a JSON line for each
    Adl(adl::Arguments),
    /// Times a job whose module works for about 1 ms on each event, and prints one JSON line
    Heavy(heavy::Arguments),
    /// Times recording a table in a new file
    BenchWrite(tables::Write),
    /// Times a full and a 1% query on the file of bench-write
    BenchQuery(tables::Query),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Events(arguments) => events::run(&arguments),
        Command::Wide(arguments) => wide::run(&arguments),
        Command::Growth(arguments) => growth::run(&arguments),
        Command::Adl(arguments) => adl::run(&arguments),
        Command::Heavy(arguments) => heavy::run(&arguments),
        Command::BenchWrite(arguments) => tables::write(&arguments),
        Command::BenchQuery(arguments) => tables::query(&arguments),
    };
    result
        .inspect_err(|error| eprintln!("error: {}", hdf5_back::full_message(&**error)))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

/// The seconds of the quickest of `repeats` runs, to a tenth of a millisecond, and the result of the last.
fn best<T>(repeats: u32, mut work: impl FnMut() -> Result<T>) -> Result<(f64, T)> {
    let mut timed = || {
        let start = Instant::now();
        work().map(|result| (start.elapsed().as_secs_f64(), result))
    };
    let (seconds, result) = (1..repeats)
        .try_fold(timed()?, |(best, _), _| timed().map(|(seconds, result)| (seconds.min(best), result)))?;
    Ok(((seconds * 1e4).round() / 1e4, result))
}

fn rounded(value: f64) -> f64 {
    (value * 1000.0).round() / 1000.0
}

/// The most memory that this process has held.
fn peak_bytes() -> Result<u64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let kibibytes = status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1);
    Ok(kibibytes.context("the kernel reports no peak memory")?.parse::<u64>()? << 10)
}
