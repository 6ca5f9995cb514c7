//! `roo import`.

mod choice;
mod collections;
mod convert;
mod copy;
mod plan;

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use hdf5_back::{Options, Overwritten};
use roo_modules::terminal::progress_bar;
use roo_store::{NewEventFile, Records};
use root_reader::{ErrorKind, RootFile};

use crate::Threads;
use choice::Choice;
use plan::Plan;

/// Bytes of decoded entries in one range, over all its branches.
const RANGE_BYTES: u64 = 16 << 20;

/// Converts a ROOT file, with a stream for each TTree or RNTuple
#[derive(clap::Args)]
#[command(after_help = "\
Branches such as nMuon, Muon_pt and Muon_eta become one branch, Muon: a list of records.
A PATTERN is the name of a ROOT branch or of such a collection, and may hold * and ?.

Examples:
  roo import nano.root nano.h5
  roo import nano.root muons.h5 --tree Events --keep Muon,'HLT_IsoMu*' --drop 'Muon_mva*'
  roo import nano.root nano.h5 --tree Events --stream 'Truth=Gen*,LHE*' --stream 'Trigger=HLT_*'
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
    /// List what cannot be decoded, and import the rest
    #[arg(long)]
    skip_unsupported: bool,
    /// Read what was saved of a file that its writer did not close
    #[arg(long)]
    recover: bool,
    #[command(flatten)]
    choice: Choice,
    /// Replace an existing output file
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    threads: Threads,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { input, output, .. } = arguments;
    let source = if arguments.recover { RootFile::recover(input) } else { RootFile::open(input) }?;
    Overwritten::by([output]).check_input(input)?;
    let options = Options { replace: arguments.force, ..arguments.threads.options() };
    let mut file = NewEventFile::create(output, &options)?;
    let plans = plan_trees(&source, arguments, &options)?;

    for plan in &plans {
        let progress = progress_bar(plan.tree.entries());
        copy::copy(plan, &mut file, &options.pool, &progress.with_message(plan.name.clone()))?;
    }
    let mut records = Records::default();
    records.job.inputs.push(input.display().to_string());
    Ok(file.seal(&records)?.publish()?)
}

/// Settles what goes where, and refuses what cannot be done before any entry is copied.
fn plan_trees(source: &RootFile, arguments: &Arguments, options: &Options) -> Result<Vec<Plan>> {
    let place = arguments.input.display();
    let all: Vec<_> = source.trees().map(|key| key.path.clone()).collect();
    ensure!(!all.is_empty(), "{place}: the file holds no TTree or RNTuple");
    let (mut plans, mut unsupported) = (Vec::new(), Vec::new());
    for name in if arguments.trees.is_empty() { &all } else { &arguments.trees } {
        match source.tree(name) {
            Err(error) if error.kind() == ErrorKind::Unsupported => unsupported.push(error.to_string()),
            tree => {
                let plan = Plan::new(tree?, name, arguments, &options.pool)?;
                unsupported.extend(plan.unsupported.iter().map(|what| format!("{}: {what}", plan.place)));
                plans.push(plan);
            }
        }
    }
    ensure!(!plans.is_empty(), "{}", unsupported.join("\n"));
    ensure!(
        unsupported.is_empty() || arguments.skip_unsupported,
        "{}\n--skip-unsupported imports the rest",
        unsupported.join("\n")
    );
    arguments.choice.check_all_used(&plans).with_context(|| place.to_string())?;
    let mut streams: Vec<_> = plans.iter().flat_map(|plan| &plan.streams).collect();
    streams.sort();
    if let Some([name, _]) = streams.windows(2).find(|pair| pair[0] == pair[1]) {
        bail!("{place}: two trees would fill the stream {name}; choose one with --tree");
    }
    unsupported.iter().for_each(|what| log::warn!("skipped {what}"));
    Ok(plans)
}
