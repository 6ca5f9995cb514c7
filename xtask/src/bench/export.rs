//! `roo export`, against RDataFrame's `Snapshot` and against h5py with `ak.to_parquet`. All use zstd at level 1.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::import::{Measurement, import, reported};
use super::table::{Table, ratio};
use super::{Options, adl, events};
use crate::peers::ROOT;
use crate::python;
use crate::shell::Run;
use crate::workspace::Workspace;

/// How much more memory five times the input may take.
const MAX_GROWTH: f64 = 1.2;

/// Writes the file that it is given, and says how many seconds that took.
type Side<'a> = &'a dyn Fn(&Path) -> Result<f64>;

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let (root, python) = (ROOT.install(workspace)?, python::environment(workspace)?);
    let roo = super::build(workspace)?.join("roo");
    let trees = [
        ("ADL", adl::sample(workspace, &root, options)?),
        ("Pythia", events::sample(workspace, &root, options)?.0),
    ];
    let scratch = options.fresh_scratch(workspace)?;
    let (ours, theirs) = (scratch.join("events.h5"), scratch.join("events.root"));

    let export = |inputs: &[&Path], output: &Path, threads: usize| {
        let mut command = Command::new(&roo);
        command
            .args(["export", "--duplicates=keep", &format!("--threads={threads}"), "-o"])
            .arg(output)
            .args(inputs);
        command
    };
    let timed = |input: &Path, output: &Path, threads: usize| {
        let start = Instant::now();
        export(&[input], output, threads).run().map(|()| start.elapsed().as_secs_f64())
    };

    let mut table = Table::new("Export", ["peer, s", "roo, s", "roo's speed", "peer, MB", "roo, MB"]);
    let mut compare = |label: String, name: &str, sides: [Side; 2]| {
        let (output, mut best, mut bytes) = (scratch.join(name), [f64::INFINITY; 2], [0; 2]);
        for side in (0..options.repeats).flat_map(|_| [0, 1]) {
            best[side] = best[side].min(sides[side](&output)?);
            bytes[side] = output.metadata()?.len();
            fs::remove_file(&output)?;
        }
        let times = best.map(|seconds| format!("{seconds:.2}")).into_iter().chain([ratio(best[0], best[1])]);
        table.row(label, times.chain(bytes.map(|bytes| format!("{:.1}", bytes as f64 / 1e6))));
        anyhow::Ok(())
    };
    let (mut memory, mut growth) = (Table::new("Peak MB, on 2 threads", ["the sample", "five times"]), 0f64);
    for (sample, tree) in &trees {
        let entries = import(&roo, tree, &ours, 2)?.check;
        let peer = |command: &mut Command| {
            let Measurement { seconds, check } = reported(command)?;
            ensure!(check == entries, "a peer has written {check} of {entries} events");
            Ok(seconds)
        };
        // ROOT's start-up and Python's are left out, but roo's is not, nor its wait for the disk.
        let snapshot = |input: &Path, output: &Path, threads: usize| {
            let script = format!("{}({threads})", ROOT.sources().join("snapshot.C").display());
            let mut command = root.command("root");
            peer(command.env("INPUT", input).env("OUTPUT", output).args(["-b", "-l", "-q", &script]))
        };
        let awkward = |output: &Path| {
            let script = ROOT.sources().join("to_parquet.py");
            peer(Command::new(&python).arg(script).arg(&ours).arg(output))
        };
        snapshot(tree, &theirs, 1)?;
        for threads in [1, 2] {
            let label = |what: &str| format!("{sample}, {what}, threads: {threads}");
            let from_own: Side = &|output| timed(&ours, output, threads);
            compare(
                label("own format to RNTuple"),
                "out.root",
                [&|output| snapshot(&theirs, output, threads), from_own],
            )?;
            let from_tree: Side = &|output| timed(tree, output, threads);
            compare(
                label("TTree to RNTuple"),
                "out.root",
                [&|output| snapshot(tree, output, threads), from_tree],
            )?;
            compare(label("to Parquet"), "out.parquet", [&awkward, from_own])?;
        }
        for name in ["out.root", "out.parquet"] {
            let peak = |copies: usize| {
                let peak = adl::peak(&python, &export(&vec![&*ours; copies], &scratch.join(name), 2))?;
                anyhow::Ok(fs::remove_file(scratch.join(name)).map(|()| peak)?)
            };
            let peaks = [peak(1)?, peak(5)?];
            memory.row(format!("{sample}, to {name}"), peaks.map(|peak| format!("{peak:.0}")));
            growth = growth.max(peaks[1] / peaks[0]);
        }
        fs::remove_file(&ours)?;
    }
    fs::remove_dir_all(&scratch)?;
    println!("\n{table}\n{memory}");
    ensure!(growth <= MAX_GROWTH, "memory grows with the input");
    Ok(())
}
