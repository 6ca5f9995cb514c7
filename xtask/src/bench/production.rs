//! `roo merge` against `hadd`, and `roo skim` against RDataFrame, as whole processes on ten files of Pythia events.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::Options;
use super::events::make_once;
use super::table::{Table, ratio};
use crate::peers::{Installed, ROOT};
use crate::shell::Run;
use crate::workspace::Workspace;

const FILES: u32 = 10;

/// A tree's default compression, and the one that ROOT reads fastest at a like size.
const COMPRESSIONS: [(&str, &str); 2] = [("zlib-1", "101"), ("zstd-1", "501")];

/// As in `peers/root/skim.cc`.
const CONDITION: &str = "n_leptons >= 2";

pub fn merge(workspace: &Workspace, options: &Options) -> Result<()> {
    let bench = Bench::new(workspace, options)?;
    let (mut theirs, output) = (Vec::new(), bench.scratch.join("merged.root"));
    let ours = bench.time_roo(&["merge"], "merged.h5")?;
    let selected =
        bench.run_roo(&["skim", "--where", CONDITION], &[bench.scratch.join("merged.h5")], "kept.h5")?;
    let counts =
        format!("{} {}", bench.entries(&bench.scratch.join("merged.h5"))?, bench.entries(&selected)?);
    for ((name, code), inputs) in COMPRESSIONS.iter().zip(&bench.trees) {
        let hadd = |threads: &str| {
            let mut hadd = bench.root.direct("hadd");
            hadd.args(["-v", "0", "-fk"]);
            if threads != "1" {
                hadd.args(["-j", threads, "-d"]).arg(&bench.scratch);
            }
            hadd.arg(&output).args(inputs);
            hadd
        };
        theirs.push((format!("hadd, {name}"), bench.time(&output, hadd)?.0));
        let kept = bench.scratch.join("kept.root");
        agree(&counts, &bench.root_skim("1", code, &kept, std::slice::from_ref(&output)).read()?)?;
    }
    bench.report("merge", &theirs, ours, &counts)
}

pub fn skim(workspace: &Workspace, options: &Options) -> Result<()> {
    let bench = Bench::new(workspace, options)?;
    let (mut theirs, output) = (Vec::new(), bench.scratch.join("kept.root"));
    let ours = bench.time_roo(&["skim", "--where", CONDITION], "kept.h5")?;
    let read: u64 = bench.imports.iter().map(|file| bench.entries(file)).sum::<Result<_>>()?;
    let counts = format!("{read} {}", bench.entries(&bench.scratch.join("kept.h5"))?);
    for ((name, code), inputs) in COMPRESSIONS.iter().zip(&bench.trees) {
        let (times, printed) =
            bench.time(&output, |threads| bench.root_skim(threads, code, &output, inputs))?;
        agree(&counts, &printed)?;
        theirs.push((format!("RDataFrame, {name}"), times));
    }
    let copied = bench.scratch.join("copied.h5");
    let job = |threads: &str| {
        let mut job = Command::new(bench.roo.with_file_name("edm"));
        job.args(["checks/bench/copy.tcl", "--threads", threads, CONDITION])
            .arg(&copied)
            .args(&bench.imports);
        job
    };
    let [one, two] = bench.time(&copied, job)?.0;
    agree(&counts, &format!("{read} {}", bench.entries(&copied)?))?;
    println!("\nA job with `output keep` does the same in {one:.3} s on one thread, and {two:.3} s on two.");
    bench.report("skim", &theirs, ours, &counts)
}

/// Times mean nothing unless both sides did the same work.
fn agree(ours: &str, theirs: &str) -> Result<()> {
    let theirs = theirs.trim();
    ensure!(
        ours == theirs,
        "the events in all and those selected disagree: roo has {ours}, but ROOT {theirs}"
    );
    Ok(())
}

/// Seconds on one thread and on two.
type Times = [f64; 2];

struct Bench {
    root: Installed,
    roo: PathBuf,
    scratch: PathBuf,
    repeats: u16,
    /// The inputs in each of [`COMPRESSIONS`], and as `roo import` gives them.
    trees: [Vec<PathBuf>; 2],
    imports: Vec<PathBuf>,
}

impl Bench {
    fn new(workspace: &Workspace, options: &Options) -> Result<Self> {
        let (root, roo) = (ROOT.install(workspace)?, super::build(workspace)?.join("roo"));
        let (scratch, events) = (options.fresh_scratch(workspace)?, options.events.div_ceil(FILES));
        let (mut trees, mut imports) = ([Vec::new(), Vec::new()], Vec::new());
        for seed in options.seed..options.seed + FILES {
            let stem = workspace.target.join(format!("bench/z{events}-seed{seed}"));
            let tree = make_once(stem.with_extension("root"), |file| {
                root.command("generate-events").arg(file).args([events, seed].map(|it| it.to_string())).run()
            })?;
            trees[1].push(make_once(stem.with_extension("zstd.root"), |file| {
                root.command("hadd")
                    .args(["-v", "0", &format!("-f{}", COMPRESSIONS[1].1)])
                    .arg(file)
                    .arg(&tree)
                    .run()
            })?);
            let import = scratch.join(format!("seed{seed}.h5"));
            Command::new(&roo).arg("import").arg(&tree).arg(&import).run()?;
            trees[0].push(tree);
            imports.push(import);
        }
        Ok(Self { root, roo, scratch, repeats: options.repeats, trees, imports })
    }

    /// The best times of a command that writes `output`, and what it printed last.
    fn time(&self, output: &Path, command: impl Fn(&str) -> Command) -> Result<(Times, String)> {
        let (mut times, mut printed) = ([f64::INFINITY; 2], String::new());
        for (best, threads) in times.iter_mut().zip(["1", "2"]) {
            for _ in 0..self.repeats {
                if output.exists() {
                    fs::remove_file(output)?;
                }
                let start = Instant::now();
                printed = command(threads).read()?;
                *best = best.min(start.elapsed().as_secs_f64());
            }
        }
        Ok((times, printed))
    }

    fn time_roo(&self, arguments: &[&str], output: &str) -> Result<Times> {
        let output = self.scratch.join(output);
        let command =
            |threads: &str| self.roo(&[arguments, &["--threads", threads]].concat(), &self.imports, &output);
        Ok(self.time(&output, command)?.0)
    }

    fn run_roo(&self, arguments: &[&str], inputs: &[PathBuf], output: &str) -> Result<PathBuf> {
        let output = self.scratch.join(output);
        self.roo(arguments, inputs, &output).run().map(|()| output)
    }

    fn roo(&self, arguments: &[&str], inputs: &[PathBuf], output: &Path) -> Command {
        let mut command = Command::new(&self.roo);
        command.args(arguments).args(inputs).arg("-o").arg(output);
        command
    }

    fn root_skim(&self, threads: &str, compression: &str, output: &Path, inputs: &[PathBuf]) -> Command {
        let mut command = self.root.direct("root-skim");
        command.args([threads, compression]).arg(output).args(inputs);
        command
    }

    fn entries(&self, file: &Path) -> Result<u64> {
        let listing = Command::new(&self.roo).args(["ls", "--json"]).arg(file).read()?;
        let listing: serde_json::Value = serde_json::from_str(&listing)?;
        listing["streams"][0]["entries"].as_u64().context("roo ls shows no stream")
    }

    fn report(self, work: &str, theirs: &[(String, Times)], ours: Times, counts: &str) -> Result<()> {
        let mut table = Table::new(format!("{work} of {FILES} files, seconds"), ["1 thread", "2 threads"]);
        for (name, times) in theirs.iter().chain([&(format!("roo {work}"), ours)]) {
            table.row(name, times.map(|time| format!("{time:.3}")));
        }
        // Two threads are allowed, not required.
        let best =
            |threads| theirs.iter().flat_map(|peer| &peer.1[..threads]).fold(f64::INFINITY, |a, &b| a.min(b));
        table.row(
            "roo's speed against ROOT's best",
            [1, 2].map(|threads| ratio(best(threads), ours[threads - 1])),
        );
        println!("\n{table}\nAll agree on the events in all and those with {CONDITION}: {counts}.");
        Ok(fs::remove_dir_all(self.scratch)?)
    }
}
