//! The memory and file descriptors of a job must not grow with its events.

use anyhow::{Result, ensure};

use super::table::Table;
use super::wide::{Bench, Measurement, parse};
use crate::shell::Run;

const MAX_PEAK_BYTES: f64 = 200e6;

/// How much more memory ten times the events may take, on one thread.
const MAX_GROWTH: f64 = 1.1;

/// What a data set may keep of each file, to find duplicates and partners.
const MAX_BYTES_PER_FILE: f64 = 6e3;

/// The descriptors of a file that is being opened ahead, which a count may or may not catch.
const OPENED_AHEAD: f64 = 2.0;

pub fn run(bench: &Bench) -> Result<()> {
    // The input is made by a process of its own, which keeps it out of the peak.
    let measure = |workload, threads| {
        bench.ours(workload, 0).run()?;
        parse(&bench.ours_on(threads, workload, 1).read()?)
    };
    // With more threads, queues fill whenever the disk pauses, and a longer job meets longer pauses.
    let alone = [measure("stream_1x", 1)?, measure("stream_10x", 1)?];
    let together = [measure("stream_1x", 2)?, measure("stream_10x", 2)?];
    let files = [measure("handles_200", 2)?, measure("handles_2000", 2)?];

    let mut table = Table::new("Memory", ["peak MB", "microseconds per event", "open descriptors"]);
    let peak = |job: &Measurement| format!("{:.1}", job.peak / 1e6);
    for (job, threads) in alone.iter().chain(&together).zip([1, 1, 2, 2]) {
        let time = format!("{:.2}", job.seconds / job.result * 1e6);
        table.row(format!("Read and write {} events, threads: {threads}", job.result), [peak(job), time]);
    }
    for (job, count) in files.iter().zip([200, 2000]) {
        table.row(format!("Read {count} small files"), [peak(job), String::new(), job.result.to_string()]);
    }
    println!("\n{table}");
    let mut jobs = alone.iter().chain(&together).chain(&files);
    ensure!(jobs.all(|job| job.peak < MAX_PEAK_BYTES), "a job takes more than {} MB", MAX_PEAK_BYTES / 1e6);
    ensure!(alone[1].peak <= MAX_GROWTH * alone[0].peak, "memory grows with the events");
    ensure!(
        files[1].peak <= files[0].peak + 1800.0 * MAX_BYTES_PER_FILE,
        "a job keeps too much of each file"
    );
    ensure!(files[1].result <= files[0].result + OPENED_AHEAD, "open descriptors grow with the input");
    Ok(())
}
