//! Pythia events, written, read and skimmed by ROOT in five settings and by roo in its default.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use super::Options;
use super::table::{Table, ratio};
use crate::peers::{Installed, ROOT};
use crate::python;
use crate::shell::Run;
use crate::workspace::Workspace;

const WORKLOADS: [&str; 4] = ["write", "read", "read_tracks", "skim"];

/// ROOT's code for RNTuple's default compression.
const ZSTD_5: u32 = 505;

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let root = ROOT.install(workspace)?;
    let roo_bench = super::build(workspace)?.join("roo-bench");
    let (tree, flat) = sample(workspace, &root, options)?;
    for threads in [1, 2] {
        let measure = |command: &mut Command, events: &Path| {
            let scratch = options.fresh_scratch(workspace)?;
            command
                .arg(events)
                .arg(&scratch)
                .args([threads, options.repeats].map(|number| number.to_string()));
            let output = command.read()?;
            fs::remove_dir_all(scratch)?;
            parse(&output)
        };
        let mut theirs = measure(&mut root.command("root-bench"), &tree)?;
        if threads > 1 {
            theirs.extend(measure(&mut root.command("root-parallel"), &tree)?);
        }
        let ours = measure(Command::new(&roo_bench).arg("events"), &flat)?;
        let title = format!("{} events, seed {}, threads: {threads}", options.events, options.seed);
        println!("\n{}", compare(&title, &theirs, &ours)?);
        let disk =
            sync_seconds(&options.fresh_scratch(workspace)?, &flat, ours[0].bytes as u64, options.repeats)?;
        println!("The disk alone takes {disk:.3} s to sync as many bytes as roo wrote.");
    }
    Ok(())
}

/// The least time that the first `bytes` of `source` take from the page cache to the disk of `scratch`.
fn sync_seconds(scratch: &Path, source: &Path, bytes: u64, repeats: u16) -> Result<f64> {
    let mut best = f64::INFINITY;
    for _ in 0..repeats {
        let mut file = tempfile::tempfile_in(scratch)?;
        ensure!(
            io::copy(&mut File::open(source)?.take(bytes), &mut file)? == bytes,
            "the sample is too short"
        );
        let start = Instant::now();
        file.sync_all()?;
        best = best.min(start.elapsed().as_secs_f64());
    }
    fs::remove_dir(scratch)?;
    Ok(best)
}

/// The events as a ROOT tree and as flat HDF5. They are generated once for each size and seed.
pub(super) fn sample(
    workspace: &Workspace,
    root: &Installed,
    options: &Options,
) -> Result<(PathBuf, PathBuf)> {
    let Options { events, seed, .. } = options;
    let stem = workspace.target.join(format!("bench/z{events}-seed{seed}"));
    let tree = make_once(stem.with_extension("root"), |file| {
        root.command("generate-events").arg(file).args([events, seed].map(u32::to_string)).run()
    })?;
    let flat = make_once(stem.with_extension("h5"), |file| {
        let script = ROOT.sources().join("flatten.py");
        Command::new(python::environment(workspace)?).arg(script).arg(&tree).arg(file).run()
    })?;
    Ok((tree, flat))
}

/// Only a file that `make` has finished gets its name, so an interrupted run leaves none to be taken for whole.
pub fn make_once(file: PathBuf, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    if !file.exists() {
        let partial = file.with_added_extension("partial");
        file.parent().map(fs::create_dir_all).transpose()?;
        make(&partial)?;
        fs::rename(partial, &file)?;
    }
    Ok(file)
}

/// A line of `root-bench` or `roo-bench events`. Times are in seconds.
#[derive(Deserialize)]
struct Measurement {
    format: String,
    #[serde(default)]
    compression: u32,
    bytes: f64,
    write: f64,
    read: f64,
    read_tracks: f64,
    skim: f64,
    read_sum: f64,
    tracks_sum: f64,
    selected: u64,
}

fn parse(output: &str) -> Result<Vec<Measurement>> {
    output
        .lines()
        .map(|line| serde_json::from_str(line).with_context(|| format!("not a result: {line}")))
        .collect()
}

impl Measurement {
    fn name(&self) -> String {
        let (format, level) = (&self.format, self.compression % 100);
        match self.compression / 100 {
            _ if format == "roo" => format.clone(),
            1 => format!("{format} zlib-{level}"),
            4 => format!("{format} LZ4-{level}"),
            5 => format!("{format} zstd-{level}"),
            _ => format!("{format} {}", self.compression),
        }
    }

    /// In the order of [`WORKLOADS`].
    fn times(&self) -> [f64; 4] {
        [self.write, self.read, self.read_tracks, self.skim]
    }

    fn results(&self) -> String {
        format!("read_sum {}, tracks_sum {}, selected {}", self.read_sum, self.tracks_sum, self.selected)
    }

    fn agrees_with(&self, other: &Self) -> bool {
        // Sums are printed to three decimals, and two ways of rounding may differ in the last.
        let close = |a: f64, b: f64| (a - b).abs() < 0.0015;
        close(self.read_sum, other.read_sum)
            && close(self.tracks_sum, other.tracks_sum)
            && self.selected == other.selected
    }
}

/// Both sides and their ratios. Times mean nothing unless all did the same work, so a disagreement is an error.
fn compare(title: &str, theirs: &[Measurement], ours: &[Measurement]) -> Result<String> {
    let [ours] = ours else { bail!("roo-bench printed {} results instead of one", ours.len()) };
    let default = theirs.iter().find(|peer| peer.format == "RNTuple" && peer.compression == ZSTD_5);
    let default = default.context("root-bench printed no result for RNTuple's default")?;
    for peer in theirs {
        let (name, results) = (peer.name(), peer.results());
        ensure!(
            ours.agrees_with(peer),
            "the results disagree: roo has {}, but {name} has {results}",
            ours.results()
        );
    }

    let mut table = Table::new(title, ["MB"].iter().chain(&WORKLOADS));
    for side in theirs.iter().chain([ours]) {
        table.row(
            side.name(),
            [format!("{:.3}", side.bytes / 1e6)]
                .into_iter()
                .chain(side.times().map(|time| format!("{time:.4}"))),
        );
    }
    let best =
        |workload: usize| theirs.iter().map(|peer| peer.times()[workload]).fold(f64::INFINITY, f64::min);
    let speedups = ours.times().into_iter().enumerate().map(|(workload, time)| ratio(best(workload), time));
    table.row("roo's speed against ROOT's best", [String::new()].into_iter().chain(speedups));
    table.row("roo's speed against RNTuple's default", [String::new(), ratio(default.write, ours.write)]);
    table.row("roo's size against RNTuple's default", [format!("{:.3}", ours.bytes / default.bytes)]);
    Ok(format!("{table}\nTimes are in seconds. All agree: {}.", ours.results()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const THEIRS: &str = r#"{"format":"TTree","compression":101,"bytes":3e6,"write":4,"read":1,"read_tracks":0.3,"skim":0.9,"read_sum":7.5,"tracks_sum":-2.25,"selected":11}
{"format":"RNTuple","compression":505,"bytes":2e6,"write":6,"read":2,"read_tracks":0.2,"skim":0.6,"read_sum":7.5,"tracks_sum":-2.25,"selected":11}"#;
    const OURS: &str = r#"{"format":"roo","bytes":1.9e6,"write":1,"read":0.4,"read_tracks":0,"skim":0.8,"read_sum":7.5,"tracks_sum":-2.25,"selected":11}"#;

    fn report(ours: &str) -> Result<String> {
        compare("Events", &parse(THEIRS)?, &parse(ours)?)
    }

    #[test]
    fn each_workload_is_set_against_its_own_best() {
        let expected = "\
| Events                                |    MB |  write |   read | read_tracks |   skim |
| ------------------------------------- | ----- | ------ | ------ | ----------- | ------ |
| TTree zlib-1                          | 3.000 | 4.0000 | 1.0000 |      0.3000 | 0.9000 |
| RNTuple zstd-5                        | 2.000 | 6.0000 | 2.0000 |      0.2000 | 0.6000 |
| roo                                   | 1.900 | 1.0000 | 0.4000 |      0.0000 | 0.8000 |
| roo's speed against ROOT's best       |       |  4.00x |  2.50x |           - |  0.75x |
| roo's speed against RNTuple's default |       |  6.00x |        |             |        |
| roo's size against RNTuple's default  | 0.950 |        |        |             |        |

Times are in seconds. All agree: read_sum 7.5, tracks_sum -2.25, selected 11.";
        assert_eq!(report(OURS).unwrap(), expected);
    }

    #[test]
    fn a_different_sum_or_count_fails() {
        for (right, wrong) in [("7.5", "7.502"), ("-2.25", "2.25"), ("11", "12")] {
            assert!(report(&OURS.replace(right, wrong)).unwrap_err().to_string().contains("disagree"));
        }
        assert!(report("").is_err());
    }
}
