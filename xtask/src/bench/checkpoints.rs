//! What checkpoints cost a job that does little but write: the first two of `examples/edm`, as whole processes.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::Options;
use super::table::Table;
use crate::workspace::Workspace;

/// Each job with its output.
const JOBS: [(&str, &str); 2] = [("generate", "z-gen.h5"), ("simulate", "z-sim.h5")];

/// The seconds between checkpoints: none, the default, one, and so few that the cost of one stands out of the noise.
const INTERVALS: [&str; 4] = ["0", "300", "1", "0.1"];

/// The jobs get this many times the events asked for, so that each takes some seconds.
const LONGER: u64 = 3;

const DEFAULT_SECONDS: f64 = 300.0;

#[derive(Clone, Copy)]
struct Timed {
    seconds: f64,
    checkpoints: usize,
    bytes: u64,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let program = super::build(workspace)?.join("edm");
    let scratch = options.fresh_scratch(workspace)?;
    let events = LONGER * u64::from(options.events);
    let columns = ["none, s", "default", "every 1 s", "ms for each", "of 300 s", "size"];
    let mut table = Table::new(format!("checkpoints, {events} events"), columns);
    for ((job, output), threads) in JOBS.into_iter().flat_map(|job| [(job, "1"), (job, "2")]) {
        let mut best = [Timed { seconds: f64::INFINITY, checkpoints: 0, bytes: 0 }; INTERVALS.len()];
        // In turn, so that a busy spell does not fall on one setting.
        for _ in 0..options.repeats {
            for (best, interval) in best.iter_mut().zip(INTERVALS) {
                let mut command = Command::new(&program);
                command
                    .arg(workspace.root.join(format!("examples/edm/jobs/{job}.tcl")))
                    .current_dir(&scratch);
                command.args([
                    "--threads",
                    threads,
                    "--checkpoint",
                    interval,
                    "--seed",
                    &options.seed.to_string(),
                ]);
                let timed = time(command.env("EVENTS", events.to_string()), &scratch.join(output))?;
                *best = if timed.seconds < best.seconds { timed } else { *best };
            }
        }
        let [none, default, each_second, often] = best;
        let more = |ratio: f64| format!("{:+.1}%", 100.0 * (ratio - 1.0));
        let each = (often.seconds - none.seconds) / often.checkpoints.max(1) as f64;
        let cells = [
            format!("{:.2}", none.seconds),
            more(default.seconds / none.seconds),
            if each_second.checkpoints > 0 {
                more(each_second.seconds / none.seconds)
            } else {
                "too short".into()
            },
            format!("{:.1}", 1000.0 * each),
            format!("{:.3}%", 100.0 * each / DEFAULT_SECONDS),
            more(often.bytes as f64 / none.bytes as f64),
        ];
        table.row(format!("{job}, {} MB, threads: {threads}", none.bytes / 1_000_000), cells);
    }
    println!("\n{table}\nThe targets are under 2% by default, and under 10% every second.");
    Ok(fs::remove_dir_all(scratch)?)
}

fn time(job: &mut Command, output: &Path) -> Result<Timed> {
    if output.exists() {
        fs::remove_file(output)?;
    }
    let start = Instant::now();
    let ran = job.env("RUST_LOG", "debug").output()?;
    let (seconds, log) = (start.elapsed().as_secs_f64(), String::from_utf8_lossy(&ran.stderr));
    ensure!(ran.status.success() && !log.contains("no checkpoint was saved"), "{job:?}: {log}");
    Ok(Timed {
        seconds,
        checkpoints: log.matches("checkpoint after ").count(),
        bytes: output.metadata()?.len(),
    })
}
