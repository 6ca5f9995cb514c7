//! `roo skim`.

use anyhow::Result;
use roo_store::{Choice, Pattern, Reading, Skim, Skimmed};

use crate::reading::{DataOptions, EventOptions, Files};

const EXAMPLES: &str = "\
Examples:
  roo skim run1-aod.h5 -o busy.h5 --where 'len(tracks) > 30'
  roo skim run*-tag.h5 run*-aod.h5 -o leptons.h5 --where 'tag.n_leptons >= 2' --drop clusters
  roo skim nano.h5 -o muons.h5 --where 'nMuon > 0' --keep 'Muon_*' run event
  roo skim nano.root -o jets.h5 --define 'good = Jet[Jet.pt > 30]' --define 'ht = sum(good.pt)' --keep good.pt ht

Inputs with the same streams follow each other. Inputs with different streams are the same events, side by side.
The first stream gives the events. Bookkeeping, such as NanoAOD's Runs, is carried whole.";

/// Without these or a condition, a skim would be a merge.
const ENOUGH: [&str; 10] =
    ["defines", "lumis", "entries", "keep", "drop", "thin", "referred", "streams", "pair", "salvage"];

/// Copies the events that pass a condition, with some or all of their branches
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("condition", |it| it.required_unless_present_any(ENOUGH)))]
pub struct Arguments {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    kept: SkimOptions,
    /// Read only these streams of the events, of which the first leads [default: all]
    #[arg(long, value_name = "NAME", num_args = 1.., value_delimiter = ',')]
    streams: Vec<String>,
    #[command(flatten)]
    data: DataOptions,
}

/// What `roo skim` and `roo export` keep.
#[derive(clap::Args)]
pub struct SkimOptions {
    #[command(flatten)]
    events: EventOptions,
    /// Keep only these: BRANCH, BRANCH.member, STREAM or STREAM/BRANCH, where * and ? are wildcards. Sync branches always stay
    #[arg(long, value_name = "NAME", num_args = 1.., value_delimiter = ',')]
    keep: Vec<Pattern>,
    /// Leave these out, even if --keep names them
    #[arg(long, value_name = "NAME", num_args = 1.., value_delimiter = ',')]
    drop: Vec<Pattern>,
    /// Leave out the events that damage has made unreadable, and name them
    #[arg(long)]
    salvage: bool,
    /// Keep only the objects of a list where a mask is true, as in 'Jet = Jet.pt > 30'; may be repeated
    #[arg(long, value_name = "BRANCH = MASK")]
    thin: Vec<String>,
    /// Keep only those objects of these lists that other kept branches refer to, or that --thin keeps
    #[arg(long, value_name = "BRANCH", num_args = 1.., value_delimiter = ',')]
    referred: Vec<String>,
}

impl SkimOptions {
    pub fn skim(&self) -> Result<Skim> {
        Ok(Skim {
            selection: self.events.selection(),
            choice: Choice { keep: self.keep.clone(), drop: self.drop.clone() },
            salvage: self.salvage,
            thin: self.thin.clone(),
            referred: self.referred.clone(),
        })
    }
}

pub fn run(Arguments { files, kept, streams, data }: &Arguments) -> Result<()> {
    let reading = Reading { streams: streams.clone(), ..data.reading() };
    report(files, &roo_store::skim(&files.inputs, &reading, &kept.skim()?, &files.output())?);
    Ok(())
}

pub fn report(files: &Files, Skimmed { selected, events, bookkeeping }: &Skimmed) {
    let carried = if bookkeeping.is_empty() {
        String::new()
    } else {
        format!(", and all of {}", bookkeeping.join(" and "))
    };
    log::info!("{}: {selected} of {events} events{carried}", files.output.display());
}
