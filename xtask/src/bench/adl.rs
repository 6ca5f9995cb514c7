//! The ADL benchmark's eight analysis queries, and five of other shapes, against compiled RDataFrame and DuckDB.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::Options;
use super::events::make_once;
use super::table::{Table, ratio};
use crate::peers::{Installed, ROOT};
use crate::python;
use crate::shell::Run;
use crate::workspace::Workspace;

const EVENTS: u32 = 4_000_000;

/// The queries that are the benchmark's own.
pub const STANDARD: usize = 8;

/// The arguments of `roo hist`, after the stream. `adl-bench.cc` has the same queries.
pub const QUERIES: [&[&str]; 13] = [
    &["MET_pt", "--range=0:200"],
    &["Jet.pt", "--range=15:115"],
    &["Jet.pt[abs(Jet.eta) < 1]", "--range=15:115"],
    &["MET_pt", "--range=0:200", "--where=sum(Jet.pt > 40) >= 2"],
    &[
        "MET_pt",
        "--range=0:200",
        "--where=any(a.charge != b.charge && abs(mass(a, b) - 90) < 30 for a, b in combinations(Muon, 2))",
    ],
    &[
        "pt(top)",
        "--range=0:200",
        "--y=max(top.btag)",
        "--y-range=0:1",
        "--y-bins=100",
        "--define=triples = combinations(Jet, 3)",
        "--define=top = triples[argmin(abs(mass(t) - 172.5) for t in triples)]",
        "--where=len(Jet) >= 3",
    ],
    &[
        "sum(j.pt for j in Jet if j.pt > 30 && !any(l.pt > 10 && delta_r(j, l) < 0.4 for l in concat(Muon, Electron)))",
        "--range=0:400",
    ],
    &[
        "sqrt(2 * third.pt * MET_pt * (1 - cos(MET_phi - third.phi)))",
        "--range=0:200",
        "--define=leptons = concat(Muon, Electron)",
        "--define=pairs = [p for p in combinations(leptons, 2) if p[0].pdgId == -p[1].pdgId]",
        "--define=others = without(leptons, pairs[argmin(abs(mass(p) - 91.2) for p in pairs)])",
        "--define=third = others[argmax(others.pt)]",
        "--where=len(leptons) >= 3 && len(pairs) > 0",
    ],
    &["max(Jet.pt)", "--range=15:215", "--weight=genWeight"],
    &["mass(b[0], b[1])", "--range=0:400", "--define=b = sort(Jet, -Jet.btag)", "--where=len(Jet) >= 2"],
    &["[min(delta_r(m, j) for j in Jet) for m in Muon if m.iso < 0.15]", "--range=0:5"],
    &["hypot(sum(Jet.pt * cos(Jet.phi)), sum(Jet.pt * sin(Jet.phi)))", "--range=0:300"],
    &[
        "[abs(a.eta - b.eta) for a, b in combinations(Jet[Jet.pt > 30], 2) if mass(a, b) > 100]",
        "--range=0:10",
    ],
];

/// Runs its arguments, and prints the most memory that they took, in kB.
const PEAK: &str = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], capture_output=True, check=True); \
                    print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)";

#[derive(Clone, Deserialize)]
struct Measurement {
    setting: String,
    query: usize,
    seconds: f64,
    /// For each axis, from the underflow to the overflow.
    counts: Vec<Vec<f64>>,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let (root, python) = (ROOT.install(workspace)?, python::environment(workspace)?);
    let programs = super::build(workspace)?;
    let (roo, tree) = (programs.join("roo"), sample(workspace, &root, options)?);
    let folder = tree.with_file_name("");
    let (ours, parquet) = (folder.join("adl.h5"), folder.join("adl.parquet"));
    Command::new(&roo).args(["import", "--force"]).args([&tree, &ours]).run()?;
    Command::new(&roo).args(["export", "--force"]).arg(&ours).arg("-o").arg(&parquet).run()?;

    for threads in ["1", "2"] {
        let numbers = [threads.to_owned(), options.repeats.to_string()];
        let frames = reported(
            root.command("adl-bench").args([&tree, &folder]).args(&numbers).arg(QUERIES.len().to_string()),
        )?;
        let duckdb = reported(
            Command::new(&python).arg(ROOT.sources().join("adl_duckdb.py")).arg(&parquet).args(&numbers),
        )?;
        let modules =
            reported(Command::new(programs.join("roo-bench")).arg("adl").arg(&ours).args(&numbers))?;

        let columns = ["RDataFrame", "DuckDB", "modules", "their speed", "roo hist", "its speed", "its MB"];
        let mut table = Table::new(format!("Seconds, threads: {threads}"), columns);
        let mut speeds = Vec::new();
        for (query, words) in (1..).zip(QUERIES) {
            let mut command = hist(&roo, &ours, words, threads);
            let hist = timed(query, &mut command, options.repeats)?;
            let [frames, duckdb, modules] = [&frames, &duckdb, &modules].map(|all| best(all, &hist));
            let (frames, duckdb, modules) = (frames?.context("RDataFrame has no result")?, duckdb?, modules?);
            let [duckdb, job, hist_seconds] = [duckdb, modules, Some(hist.seconds)].map(seconds);
            let job_speed = modules.map_or_else(String::new, |modules| ratio(frames, modules));
            let cells =
                [seconds(Some(frames)), duckdb, job, job_speed, hist_seconds, ratio(frames, hist.seconds)];
            table.row(
                format!("Query {query}"),
                cells.into_iter().chain([format!("{:.0}", peak(&python, &command)?)]),
            );
            speeds.push([frames / modules.unwrap_or(f64::NAN), frames / hist.seconds]);
        }
        let mean = |side: usize| {
            speeds[..STANDARD].iter().map(|it| it[side]).product::<f64>().powf(1.0 / STANDARD as f64)
        };
        let [of_modules, of_hist] = [0, 1].map(|side| ratio(mean(side), 1.0));
        table.row(format!("Geometric mean of 1 to {STANDARD}"), ["", "", "", &of_modules, "", &of_hist]);
        println!("\n{table}");

        let columns =
            ["RDataFrame on the TTree", "roo hist", "its speed", "on the RNTuple", "roo hist", "its speed"];
        let mut table = Table::new(format!("The same ROOT files, threads: {threads}"), columns);
        for (query, words) in (1..=STANDARD).zip(QUERIES) {
            let mut cells = Vec::new();
            for (setting, file) in [("input", &tree), ("rntuple-zstd", &folder.join("adl-rntuple-zstd.root"))]
            {
                let ours = timed(query, &mut hist(&roo, file, words, threads), options.repeats)?;
                let same = Vec::from_iter(frames.iter().filter(|it| it.setting == setting).cloned());
                let theirs = best(&same, &ours)?.context("RDataFrame has no result")?;
                cells.extend([
                    seconds(Some(theirs)),
                    seconds(Some(ours.seconds)),
                    ratio(theirs, ours.seconds),
                ]);
            }
            table.row(format!("Query {query}"), cells);
        }
        println!("\n{table}");
    }
    Ok(())
}

fn hist(roo: &Path, file: &Path, words: &[&str], threads: &str) -> Command {
    let mut command = Command::new(roo);
    command.arg("hist").arg(file).arg("Events").args(words).args([
        "--bins=100",
        "--json",
        "--threads",
        threads,
    ]);
    command
}

/// The events as a ROOT file, in a folder of their own.
pub fn sample(workspace: &Workspace, root: &Installed, options: &Options) -> Result<PathBuf> {
    make_once(workspace.target.join(format!("bench/adl-seed{}/adl.root", options.seed)), |file| {
        root.command("adl-generate").arg(file).args([EVENTS, options.seed].map(|it| it.to_string())).run()
    })
}

fn seconds(seconds: Option<f64>) -> String {
    seconds.map_or_else(String::new, |seconds| format!("{seconds:.3}"))
}

fn reported(command: &mut Command) -> Result<Vec<Measurement>> {
    let parse = |line| serde_json::from_str(line).with_context(|| format!("not a result: {line}"));
    command.read()?.lines().map(parse).collect()
}

/// The whole process is timed.
fn timed(query: usize, command: &mut Command, repeats: u16) -> Result<Measurement> {
    let (mut seconds, mut printed) = (f64::INFINITY, String::new());
    for _ in 0..repeats {
        let start = Instant::now();
        printed = command.read()?;
        seconds = seconds.min(start.elapsed().as_secs_f64());
    }
    let values = serde_json::from_str::<Value>(&printed)?["storage"]["values"].take();
    let counts = match Vec::<Vec<f64>>::deserialize(&values) {
        Ok(grid) => {
            let along_y = (0..grid[0].len()).map(|y| grid.iter().map(|column| column[y]).sum());
            vec![grid.iter().map(|column| column.iter().sum()).collect(), along_y.collect()]
        }
        Err(_) => vec![Vec::deserialize(&values)?],
    };
    Ok(Measurement { setting: "hist".into(), query, seconds, counts })
}

/// The least time among `all` for the query of `ours`. Rounding may move 1 value in 10,000 across an edge.
fn best(all: &[Measurement], ours: &Measurement) -> Result<Option<f64>> {
    let same = || all.iter().filter(|it| it.query == ours.query);
    let counts = || ours.counts.iter().flatten();
    for theirs in same() {
        let moved: f64 = counts().zip(theirs.counts.iter().flatten()).map(|(a, b)| (a - b).abs()).sum();
        let agrees = theirs.counts.len() == ours.counts.len() && moved <= counts().sum::<f64>() / 10_000.0;
        ensure!(
            agrees,
            "query {}: roo hist has {:?}, but a peer {:?}",
            ours.query,
            ours.counts,
            theirs.counts
        );
    }
    Ok(same().map(|it| it.seconds).reduce(f64::min))
}

pub fn peak(python: &Path, command: &Command) -> Result<f64> {
    let kilobytes =
        Command::new(python).args(["-c", PEAK]).arg(command.get_program()).args(command.get_args()).read()?;
    Ok(kilobytes.trim().parse::<f64>()? * 1024.0 / 1e6)
}
