//! `roo import`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use roo_store::{ImportOptions, Omissions, Output, Pattern, Route};

use crate::reading::Threads;

/// Converts a ROOT file, with a stream for each TTree or RNTuple and a result for each histogram
#[derive(clap::Args)]
#[command(after_help = "\
Branches such as nMuon, Muon_pt and Muon_eta become one branch, Muon: a list of records.
A PATTERN is the name of a ROOT branch or of such a collection, and may hold * and ?.
The other commands also read a ROOT file as it is.

Examples:
  roo import nano.root nano.h5
  roo import nano.root muons.h5 --keep Muon,'HLT_IsoMu*' --drop 'Muon_mva*'
  roo import nano.root nano.h5 --stream 'Truth=Gen*,LHE*' --stream 'Trigger=HLT_*'
  roo import ntuple.root ntuple.h5 --flat --sync runNumber,eventNumber")]
pub struct Arguments {
    /// The ROOT file
    input: PathBuf,
    /// The file to write
    output: PathBuf,
    /// A tree to import, such as Events or muons/Events; may be repeated [default: all]
    #[arg(long = "tree", value_name = "NAME")]
    trees: Vec<String>,
    /// Keep each branch as it is, under its own name
    #[arg(long)]
    flat: bool,
    /// Make these collections of the vectors that are named after them, as Jet of Jet_pt and Jet_eta
    #[arg(long, value_name = "PATTERN", num_args = 1.., value_delimiter = ',', conflicts_with = "flat")]
    group: Vec<Pattern>,
    /// Keep these branches out of their collections
    #[arg(long, value_name = "PATTERN", num_args = 1.., value_delimiter = ',')]
    apart: Vec<Pattern>,
    /// Import only these branches, with the sync branches and all bookkeeping [default: all]
    #[arg(long, value_name = "PATTERN", num_args = 1.., value_delimiter = ',')]
    keep: Vec<Pattern>,
    /// Leave these branches out; trees, histograms and branches of bookkeeping only by their full names
    #[arg(long, value_name = "PATTERN", num_args = 1.., value_delimiter = ',')]
    drop: Vec<Pattern>,
    /// Send these branches to the stream NAME; may be repeated, and the first match wins
    #[arg(long = "stream", value_name = "NAME=PATTERN,...", value_parser = route)]
    routes: Vec<Route>,
    /// The branches that identify an event, which go to every stream; none if no name follows
    /// [default: event, with run and luminosityBlock where present]
    #[arg(long, value_name = "BRANCH", num_args = 0.., value_delimiter = ',')]
    sync: Option<Vec<String>>,
    /// List what cannot be decoded, and import the rest
    #[arg(long)]
    skip_unsupported: bool,
    /// Read what was saved of a file that its writer did not close
    #[arg(long)]
    recover: bool,
    /// Name all that is left out or renamed, not just the first few of each kind
    #[arg(long)]
    list_all: bool,
    /// Replace an existing output file
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    threads: Threads,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let options = ImportOptions {
        trees: arguments.trees.clone(),
        flat: arguments.flat,
        group: arguments.group.clone(),
        apart: arguments.apart.clone(),
        keep: arguments.keep.clone(),
        drop: arguments.drop.clone(),
        routes: arguments.routes.clone(),
        sync: arguments.sync.clone(),
        recover: arguments.recover,
        skip_unsupported: arguments.skip_unsupported,
    };
    let output = Output { replace: arguments.force, ..Output::new(&arguments.output) };
    let omissions = roo_store::import(&arguments.input, &arguments.threads.reading().0, &options, &output)?;
    let shown = if arguments.list_all { usize::MAX } else { Omissions::USUALLY_SHOWN };
    omissions.lines(shown).for_each(|line| log::warn!("{}: {line}", arguments.input.display()));
    Ok(())
}

fn route(text: &str) -> Result<Route> {
    let (stream, patterns) = text.split_once('=').context("expected NAME=PATTERN, such as Truth=Gen*")?;
    ensure!(!stream.trim().is_empty(), "the stream has no name");
    Ok(Route { stream: stream.trim().to_owned(), patterns: patterns.split(',').map(Pattern::from).collect() })
}
