//! Times roo beside its peers. A group of benchmarks is a module, and a variant and an arm below.

mod adl;
mod checkpoints;
mod cyclus;
mod events;
mod export;
mod growth;
mod import;
mod memory;
mod production;
mod python;
mod table;
mod wide;

use std::path::PathBuf;

use anyhow::Result;
use clap::{ValueEnum, value_parser};

use crate::setup;
use crate::workspace::Workspace;

#[derive(Clone, Copy, ValueEnum)]
enum Group {
    /// Write, read and skim Pythia events, against ROOT
    Events,
    /// Merge ten files, against hadd
    Merge,
    /// Skim ten files, against RDataFrame
    Skim,
    /// Convert and decode a ROOT tree, against RNTupleImporter and uproot
    Import,
    /// Write RNTuple and Parquet, against RDataFrame's Snapshot and Awkward Array
    Export,
    /// Other workloads on events, against ROOT and uproot, and the memory that jobs take
    Wide,
    /// Time and memory at one size and at ten times that
    Growth,
    /// What checkpoints cost two jobs of the example edm
    Checkpoints,
    /// Analysis queries on 4 million events, against RDataFrame and DuckDB
    Adl,
    /// Write and query tables, against Cyclus
    Tables,
    /// Arrays, histograms and frames in Python, against pyarrow, uproot, the command and SQLite
    Python,
}

#[derive(clap::Args)]
pub struct Options {
    /// The group to run [default: all]
    group: Option<Group>,
    /// For the wide and growth groups: the cases whose names start like this [default: all]
    cases: Vec<String>,
    /// For the wide group: the threads that work
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u16).range(1..))]
    threads: u16,
    /// How many events to generate
    #[arg(long, value_name = "N", default_value_t = 100_000, value_parser = value_parser!(u32).range(1..))]
    events: u32,
    /// The generator's seed
    // Pythia takes 0 to mean the clock, and has no seed above this range.
    #[arg(long, value_name = "S", default_value_t = 1, value_parser = value_parser!(u32).range(1..=900_000_000))]
    seed: u32,
    /// Each time is the best of this many runs
    #[arg(long, value_name = "R", default_value_t = 3, value_parser = value_parser!(u16).range(1..))]
    repeats: u16,
    /// Where the files that are timed go, such as another disk or /dev/shm [default: the target folder]
    #[arg(long, value_name = "FOLDER")]
    scratch: Option<PathBuf>,
}

impl Options {
    fn wants(&self, case: &str) -> bool {
        self.cases.is_empty() || self.cases.iter().any(|wanted| case.starts_with(wanted))
    }

    fn fresh_scratch(&self, workspace: &Workspace) -> Result<PathBuf> {
        let parent = self.scratch.as_ref().map(std::path::absolute).transpose()?;
        workspace.fresh_folder(parent.unwrap_or("bench".into()).join("roo-bench-scratch"))
    }
}

/// The folder of our programs. They are built together, because each set of packages has its own build of the rest.
fn build(workspace: &Workspace) -> Result<PathBuf> {
    workspace.build_release(&["edm", "roo-bench", "roo-tools"])
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    setup::ensure(&[setup::BUILD, &[setup::PYTHON]].concat())?;
    let groups = options.group.as_ref().map_or(Group::value_variants(), std::slice::from_ref);
    groups.iter().try_for_each(|group| match group {
        Group::Events => events::run(workspace, options),
        Group::Merge => production::merge(workspace, options),
        Group::Skim => production::skim(workspace, options),
        Group::Import => import::run(workspace, options),
        Group::Export => export::run(workspace, options),
        Group::Wide => wide::run(workspace, options),
        Group::Growth => growth::run(workspace, options),
        Group::Checkpoints => checkpoints::run(workspace, options),
        Group::Adl => adl::run(workspace, options),
        Group::Python => python::run(workspace, options),
        Group::Tables => cyclus::run(workspace, options),
    })
}
