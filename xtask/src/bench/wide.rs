//! Workloads of many shapes, each by roo in its default settings and by the fastest of ROOT's fast ones.

use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::table::{Table, ratio};
use super::{Options, events, memory};
use crate::peers::{Installed, ROOT};
use crate::python;
use crate::shell::Run;
use crate::workspace::Workspace;

/// A format and ROOT's code for a compression: 501 is zstd-1, 401 LZ4 and 101 zlib-1.
const FAST: &[&str] = &["TTree-501", "RNTuple-501", "RNTuple-401"];
const DEFLATE: &[&str] = &["TTree-101", "RNTuple-101"];
/// RNTuple splits every class that it can.
const UNSPLIT: &[&str] = &["TTree-501", "TTree-401"];

enum Peer {
    /// The workload of the same name, in these settings.
    Same(&'static [&'static str]),
    /// The same, where ROOT's loop gains nothing by being spread over threads, or spreads itself.
    Whole(&'static [&'static str]),
    /// This workload, because ROOT has one way where roo has several.
    Other(&'static str),
    /// What this function measures, such as whole processes. roo's comes first.
    Processes(fn(&Bench) -> Result<Vec<Measurement>>),
}
use Peer::{Other, Processes, Same, Whole};

const CASES: &[(&str, Peer)] = &[
    ("tiny_write", Same(FAST)),
    ("tiny_read", Same(FAST)),
    ("tiny_select", Whole(FAST)),
    ("view", Same(FAST)),
    ("columns_write", Same(FAST)),
    ("columns_read", Same(FAST)),
    ("large_write", Same(FAST)),
    ("large_read", Same(FAST)),
    ("nested_write", Same(FAST)),
    ("nested_read", Same(FAST)),
    ("nested_by_hand_write", Other("nested_write")),
    ("nested_by_hand_read", Other("nested_read")),
    ("edm_write", Processes(|bench| edm(bench, "edm_write"))),
    ("edm_read", Processes(|bench| edm(bench, "edm_read"))),
    ("overlay", Processes(overlay)),
    ("event_list", Same(FAST)),
    ("skim_beside_parent", Whole(FAST)),
    ("small_files", Same(FAST)),
    ("one_event", Processes(one_event)),
    ("clones_write", Other("hits_write")),
    ("clones_read", Other("hits_read")),
    ("by_hand_write", Other("hits_write")),
    ("by_hand_read", Other("hits_read")),
    ("list_write", Other("hits_write")),
    ("list_read", Other("hits_read")),
    ("vector_write", Other("hits_write")),
    ("vector_read", Other("hits_read")),
    ("composite_write", Other("hits_write")),
    ("composite_read", Other("hits_read")),
    ("unsplit_write", Same(UNSPLIT)),
    ("unsplit_read", Same(UNSPLIT)),
    ("repeated_write", Same(UNSPLIT)),
    ("repeated_read", Same(UNSPLIT)),
    ("old_read", Same(FAST)),
    ("deflate_write", Same(DEFLATE)),
    ("deflate_read", Same(DEFLATE)),
    ("dump", Processes(dump)),
    ("ls", Processes(ls)),
];

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let names: Vec<_> = CASES.iter().map(|case| case.0).chain(["rounded_size", "memory"]).collect();
    for case in &options.cases {
        let known = names.iter().any(|name| name.starts_with(case));
        ensure!(known, "there is no case {case} (known: {})", names.join(", "));
    }

    let root = ROOT.install(workspace)?;
    let programs = super::build(workspace)?;
    let (tree, flat) = events::sample(workspace, &root, options)?;
    let scratch = options.fresh_scratch(workspace)?;
    let bench = Bench { workspace, options, root, programs, tree, flat, scratch };

    let mut table =
        Table::new(format!("Seconds, threads: {}", options.threads), ["roo", "peer", "", "speed"]);
    for (name, peer) in CASES.iter().filter(|case| options.wants(case.0)) {
        let sides = match *peer {
            Same(settings) => bench.side_by_side(name, name, &bench.both_ways(settings)),
            Whole(settings) => bench.side_by_side(name, name, settings),
            Other(theirs) => bench.side_by_side(name, theirs, &bench.both_ways(FAST)),
            Processes(measure) => measure(&bench),
        };
        table.row(name, sides.and_then(|sides| compare(&sides)).context(*name)?);
    }
    if CASES.iter().any(|case| options.wants(case.0)) {
        println!("\n{table}\nEach peer is the fastest of those tried, and all results agree.");
    }
    if options.wants("rounded_size") {
        println!("\n{}", rounded_size(&bench)?);
    }
    if options.wants("memory") {
        memory::run(&bench)?;
    }
    Ok(fs::remove_dir_all(bench.scratch)?)
}

/// A line of `root-wide` or `roo-bench wide`.
#[derive(Deserialize)]
pub struct Measurement {
    side: String,
    pub seconds: f64,
    pub result: f64,
    /// Bytes of memory, from roo only.
    #[serde(default)]
    pub peak: f64,
}

pub fn parse(line: &str) -> Result<Measurement> {
    serde_json::from_str(line).with_context(|| format!("not a result: {line}"))
}

/// The cells for roo, which comes first, and its fastest peer. A result that differs is an error.
fn compare(sides: &[Measurement]) -> Result<[String; 4]> {
    let (ours, theirs) = sides.split_first().context("nothing was measured")?;
    for Measurement { side, result, .. } in theirs {
        let agrees = (ours.result - result).abs() <= 1e-5 + 1e-11 * result.abs();
        ensure!(agrees, "the results disagree: roo has {}, but {side} has {result}", ours.result);
    }
    let best =
        theirs.iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds)).context("no peer has a result")?;
    let [ours_text, best_text] = [ours, best].map(|side| format!("{:.4}", side.seconds));
    Ok([ours_text, best_text, best.side.clone(), ratio(best.seconds, ours.seconds)])
}

pub struct Bench<'a> {
    workspace: &'a Workspace,
    options: &'a Options,
    root: Installed,
    programs: PathBuf,
    tree: PathBuf,
    flat: PathBuf,
    scratch: PathBuf,
}

impl Bench<'_> {
    /// With no repeats, a workload only makes its input.
    pub fn ours(&self, workload: &str, repeats: u16) -> Command {
        self.ours_on(self.options.threads, workload, repeats)
    }

    pub fn ours_on(&self, threads: u16, workload: &str, repeats: u16) -> Command {
        let mut command = Command::new(self.programs.join("roo-bench"));
        command.args(["wide", workload]).args([&self.flat, &self.scratch]);
        command.args([threads, repeats].map(|number| number.to_string()));
        command
    }

    fn theirs(&self, workload: &str, repeats: u16, settings: &[impl AsRef<OsStr>]) -> Command {
        let mut command = self.root.direct("root-wide");
        command.arg(workload).args([&self.tree, &self.scratch]);
        command.args([self.options.threads, repeats].map(|number| number.to_string())).args(settings);
        command
    }

    /// Each of `settings` as a loop in order, and as one that is spread over the threads.
    fn both_ways(&self, settings: &[&str]) -> Vec<String> {
        let endings = if self.options.threads > 1 { &["", "-parallel"][..] } else { &[""] };
        endings.iter().flat_map(|ending| settings.iter().map(move |it| format!("{it}{ending}"))).collect()
    }

    fn side_by_side(
        &self,
        ours: &str,
        theirs: &str,
        settings: &[impl AsRef<OsStr>],
    ) -> Result<Vec<Measurement>> {
        let repeats = self.options.repeats;
        let lines = self.ours(ours, repeats).read()? + &self.theirs(theirs, repeats, settings).read()?;
        lines.lines().map(parse).collect()
    }

    /// Makes the files of all the generated events, and returns roo's and that of `setting`.
    fn full_files(&self, setting: &str) -> Result<[PathBuf; 2]> {
        self.ours("one_event", 0).run()?;
        self.theirs("one_event", 0, &[setting]).run()?;
        Ok(["roo-full.h5", &format!("{setting}-full.root")].map(|name| self.scratch.join(name)))
    }

    /// Times a whole process, from whose output `result` takes the figure to compare.
    fn time(
        &self,
        side: &str,
        command: &mut Command,
        result: fn(&str) -> Option<f64>,
    ) -> Result<Measurement> {
        let (mut seconds, mut output) = (f64::INFINITY, String::new());
        for _ in 0..self.options.repeats {
            let start = Instant::now();
            output = command.read()?;
            seconds = seconds.min(start.elapsed().as_secs_f64());
        }
        let result = result(&output).with_context(|| format!("{side} printed no result"))?;
        Ok(Measurement { side: side.to_owned(), seconds, result, peak: 0.0 })
    }

    fn roo(&self, subcommand: &str) -> Command {
        let mut command = Command::new(self.programs.join("roo"));
        command.arg(subcommand);
        command
    }
}

/// ROOT's side takes its events from a dump of roo's.
fn edm(bench: &Bench, workload: &str) -> Result<Vec<Measurement>> {
    bench.ours("edm_read", 0).run()?;
    events::make_once(bench.scratch.join("edm.jsonl"), |dump| {
        bench
            .roo("dump")
            .arg(bench.scratch.join("roo-edm.h5"))
            .stdout(fs::File::create(dump)?)
            .read()
            .map(drop)
    })?;
    bench.side_by_side(workload, workload, &bench.both_ways(FAST))
}

/// Drawing events at random, against roo's own reading of as many in order.
fn overlay(bench: &Bench) -> Result<Vec<Measurement>> {
    let measure = |workload| parse(&bench.ours(workload, bench.options.repeats).read()?);
    Ok(vec![measure("overlay")?, Measurement { side: "roo, in order".into(), ..measure("in_order")? }])
}

/// 505 is RNTuple's default compression.
fn rounded_size(bench: &Bench) -> Result<Table> {
    let theirs = bench.theirs("rounded_size", 1, &["RNTuple-501", "RNTuple-505"]).read()?;
    let mut table = Table::new("Floats with 12 bits of mantissa", ["MB"]);
    for line in (bench.ours("rounded_size", 1).read()? + &theirs).lines() {
        let Measurement { side, result, .. } = parse(line)?;
        table.row(side, [format!("{:.2}", result / 1e6)]);
    }
    Ok(table)
}

fn one_event(bench: &Bench) -> Result<Vec<Measurement>> {
    FAST.iter().try_for_each(|setting| bench.full_files(setting).map(drop))?;
    let theirs = FAST.iter().map(|setting| (*setting, bench.theirs("one_event", 1, &[setting])));
    let sides = [("roo", bench.ours("one_event", 1))].into_iter().chain(theirs);
    sides
        .map(|(side, mut command)| bench.time(side, &mut command, |line| Some(parse(line).ok()?.result)))
        .collect()
}

/// The tracks of 20,000 events as JSON Lines. The result is the sum of their `px`.
fn dump(bench: &Bench) -> Result<Vec<Measurement>> {
    let [ours, theirs] = bench.full_files("RNTuple-501")?;
    let sum = |text: &str| {
        let values = text.split("\"px\":").skip(1).map(|rest| rest.split(',').next()?.parse::<f32>().ok());
        values.map(|value| value.map(f64::from)).sum()
    };
    let (mut roo, mut uproot) = (bench.roo("dump"), Command::new(python::environment(bench.workspace)?));
    roo.arg(ours).args(["AOD", "--branches=tracks", "--entries=0:20000"]);
    roo.arg(format!("--threads={}", bench.options.threads));
    uproot.arg(ROOT.sources().join("dump.py")).arg(theirs).arg("20000");
    Ok(vec![bench.time("roo", &mut roo, sum)?, bench.time("uproot", &mut uproot, sum)?])
}

/// Every branch with its size. The result is how many of the four collections are listed.
fn ls(bench: &Bench) -> Result<Vec<Measurement>> {
    let [ours, theirs] = bench.full_files("TTree-501")?;
    let count = |text: &str| {
        let is_listed = |name| text.lines().any(|line| line.split_whitespace().next() == Some(name));
        let count =
            ["tag", "tracks", "clusters", "particles"].into_iter().filter(|&name| is_listed(name)).count();
        (count > 0).then_some(count as f64)
    };
    Ok(vec![
        bench.time("roo", bench.roo("ls").arg(ours), count)?,
        bench.time("rootls", bench.root.direct("rootls").arg("-t").arg(theirs), count)?,
    ])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(sides: [(&str, f64, f64); 3]) -> Result<[String; 4]> {
        compare(&sides.map(|(side, seconds, result)| Measurement {
            side: side.into(),
            seconds,
            result,
            peak: 0.0,
        }))
    }

    #[test]
    fn the_fastest_peer_counts_and_any_other_result_fails() {
        let cells = row([("roo", 0.5, 7.25), ("slow", 4.0, 7.25), ("fast", 1.5, 7.25)]).unwrap();
        assert_eq!(cells, ["0.5000", "1.5000", "fast", "3.00x"]);
        assert!(row([("roo", 0.5, 2e7), ("slow", 4.0, 2e7 - 1.0), ("fast", 1.5, 2e7)]).is_err());
    }
}
