//! The Pythia tree, converted by `RNTupleImporter` and `roo import`, and decoded by uproot and root-reader.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::table::{Table, ratio};
use super::{Options, events};
use crate::peers::ROOT;
use crate::python;
use crate::shell::Run;
use crate::workspace::{Workspace, cargo};

#[derive(Deserialize)]
pub(super) struct Measurement {
    pub seconds: f64,
    /// Must be the same on both sides: the entries written, or a checksum of the values read.
    pub check: u64,
}

/// Takes an empty folder to write in.
type Side<'a> = &'a dyn Fn(&Path) -> Result<Measurement>;

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let (root, python) = (ROOT.install(workspace)?, python::environment(workspace)?);
    let programs = super::build(workspace)?;
    cargo().args(["build", "--release", "-p", "root-reader", "--example", "decode"]).run()?;
    let (tree, _) = events::sample(workspace, &root, options)?;

    let mut table =
        Table::new(format!("{} events, in seconds", options.events), ["peer", "roo", "roo's speed"]);
    let mut compare = |label: String, sides: [Side; 2]| {
        let mut best = [f64::INFINITY; 2];
        for _ in 0..options.repeats {
            let scratch = options.fresh_scratch(workspace)?;
            let [theirs, ours] = [sides[0](&scratch)?, sides[1](&scratch)?];
            fs::remove_dir_all(scratch)?;
            ensure!(
                theirs.check == ours.check,
                "{label}: the peer has {}, but roo {}",
                theirs.check,
                ours.check
            );
            best = [best[0].min(theirs.seconds), best[1].min(ours.seconds)];
        }
        table.row(label, [format!("{:.3}", best[0]), format!("{:.3}", best[1]), ratio(best[0], best[1])]);
        Ok(())
    };
    for threads in [1, 2] {
        let importer = |scratch: &Path| {
            let script = format!("{}({threads})", ROOT.sources().join("importer.C").display());
            let mut command = root.command("root");
            command.env("INPUT", &tree).env("OUTPUT", scratch.join("out.root"));
            reported(command.args(["-b", "-l", "-q", &script]))
        };
        let ours = |scratch: &Path| import(&programs.join("roo"), &tree, &scratch.join("out.h5"), threads);
        compare(format!("Import against RNTupleImporter, threads: {threads}"), [&importer, &ours])?;
    }
    let decode = |command: &mut Command| reported(command.arg(&tree).arg("Events"));
    let uproot = |_: &Path| decode(Command::new(&python).arg(ROOT.sources().join("decode.py")));
    let reader = |_: &Path| decode(&mut Command::new(programs.join("examples/decode")));
    compare("Decode against uproot, threads: 1".into(), [&uproot, &reader])?;
    println!("\n{table}");
    Ok(())
}

pub(super) fn reported(command: &mut Command) -> Result<Measurement> {
    let output = command.read()?;
    serde_json::from_str(output.lines().last().unwrap_or_default())
        .with_context(|| format!("not a result: {output}"))
}

pub(super) fn import(roo: &Path, input: &Path, output: &Path, threads: usize) -> Result<Measurement> {
    let start = Instant::now();
    Command::new(roo).arg("import").args([input, output]).arg(format!("--threads={threads}")).run()?;
    let seconds = start.elapsed().as_secs_f64();
    let listing: serde_json::Value =
        serde_json::from_str(&Command::new(roo).args(["ls", "--json"]).arg(output).read()?)?;
    Ok(Measurement {
        seconds,
        check: listing["streams"][0]["entries"].as_u64().context("roo ls lists no stream")?,
    })
}
