//! Tables, written and queried by Cyclus's two backends and by roo's.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::Options;
use super::table::{Table, ratio};
use crate::peers::CYCLUS;
use crate::shell::Run;
use crate::workspace::Workspace;

pub const WORKLOADS: [(&str, u32); 3] = [("fixed", 1_000_000), ("repeated", 100_000), ("unique", 50_000)];

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let oracle = CYCLUS.install(workspace)?.path("cyclus-oracle");
    let roo_bench = super::build(workspace)?.join("roo-bench");
    for (workload, rows) in WORKLOADS {
        let scratch = options.fresh_scratch(workspace)?;
        let measure = |program: &Path, file: &str, more: &[&str]| {
            let file = scratch.join(file);
            let run = |command: &str, rows: Option<u32>| {
                let mut program = Command::new(program);
                program
                    .arg(command)
                    .arg(&file)
                    .arg(workload)
                    .args(rows.map(|rows| rows.to_string()))
                    .args(more)
                    .read()
            };
            let once = |_| {
                file.exists().then(|| fs::remove_file(&file)).transpose()?;
                Measurement::parse(&(run("bench-write", Some(rows))? + &run("bench-query", None)?))
            };
            let all: Vec<_> = (0..options.repeats).map(once).collect::<Result<_>>()?;
            all.into_iter().reduce(Measurement::best).context("nothing was measured")
        };
        let theirs = [measure(&oracle, "cyclus.h5", &[])?, measure(&oracle, "cyclus.sqlite", &[])?];
        let ours = [
            measure(&roo_bench, "roo1.h5", &["--threads=1"])?,
            measure(&roo_bench, "roo2.h5", &["--threads=2"])?,
        ];

        let dump = |file: &str| Command::new(&oracle).arg("dump").arg(scratch.join(file)).read();
        ensure!(
            dump("roo2.h5")? == dump("cyclus.h5")?,
            "Cyclus reads other rows in roo's file than in its own"
        );
        fs::remove_dir_all(&scratch)?;
        println!("\n{}", compare(&format!("{workload}, {rows} rows"), &theirs, &ours)?);
    }
    Ok(())
}

/// The lines of `bench-write` and `bench-query`: write, full query and selective query.
struct Measurement {
    seconds: [f64; 3],
    rows: [f64; 3],
    bytes: f64,
}

impl Measurement {
    fn parse(output: &str) -> Result<Self> {
        let numbers =
            |key| output.split_whitespace().filter_map(move |word| word.strip_prefix(key)?.parse().ok());
        let three = |key| Vec::from_iter(numbers(key)).try_into().ok();
        let all = || {
            Some(Self {
                seconds: three("seconds=")?,
                rows: three("rows=")?,
                bytes: numbers("bytes=").next()?,
            })
        };
        all().with_context(|| format!("not a result: {output}"))
    }

    fn best(self, other: Self) -> Self {
        Self { seconds: std::array::from_fn(|at| self.seconds[at].min(other.seconds[at])), ..self }
    }
}

/// `theirs` are HDF5 and SQLite; `ours` are on one thread and on two.
fn compare(title: &str, theirs: &[Measurement; 2], ours: &[Measurement; 2]) -> Result<String> {
    let (peers, threads) = (["Cyclus HDF5", "Cyclus SQLite"], ["roo, 1 thread", "roo, 2 threads"]);
    let mut table = Table::new(title, ["MB", "write", "full query", "1% query"]);
    for (name, side) in peers.iter().chain(&threads).zip(theirs.iter().chain(ours)) {
        ensure!(
            side.rows == theirs[0].rows,
            "the results disagree: {name} has {:?} rows, not {:?}",
            side.rows,
            theirs[0].rows
        );
        table
            .row(name, [side.bytes / 1e6].into_iter().chain(side.seconds).map(|value| format!("{value:.3}")));
    }
    for (peer, theirs) in peers.iter().zip(theirs) {
        for (name, ours) in threads.iter().zip(ours) {
            let speedups = theirs.seconds.iter().zip(ours.seconds).map(|(theirs, ours)| ratio(*theirs, ours));
            let size = format!("{:.3}", ours.bytes / theirs.bytes);
            table.row(format!("{name}, against {peer}"), [size].into_iter().chain(speedups));
        }
    }
    Ok(format!("{table}\nTimes are in seconds. The last four rows give roo's relative size and speed."))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn side(seconds: f64, found: u32) -> Measurement {
        let write = format!("write fixed rows=200 seconds={seconds} bytes=4000000");
        let queries =
            format!("query-full fixed rows=200 seconds=1\nquery-selective fixed rows={found} seconds=0.5");
        Measurement::parse(&format!("{write}\n{queries}")).unwrap()
    }

    #[test]
    fn each_peer_has_its_ratios_and_another_count_fails() {
        let theirs = [side(6.0, 2), side(3.0, 2)];
        let report = compare("fixed", &theirs, &[side(2.0, 2), side(9.0, 2).best(side(0.5, 2))]).unwrap();
        assert!(
            report.contains("| roo, 2 threads, against Cyclus SQLite | 1.000 |  6.00x |      1.00x |"),
            "{report}"
        );
        assert!(compare("fixed", &theirs, &[side(1.0, 2), side(1.0, 3)]).is_err());
    }
}
