//! The options that commands share: how files are read, which events are wanted, and what is written.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use roo_modules::terminal::progress_bar;
use roo_store::{Compression, Duplicates, Options, Output, PairBy, Pool, Reading, Selection};

/// The option of every command that reads or writes in bulk.
#[derive(clap::Args)]
pub struct Threads {
    /// Threads that work [default: the cores available]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

impl Threads {
    pub fn options(&self) -> Options {
        let pool = self.threads.map_or_else(Pool::default, |threads| Pool::new(threads.get()));
        Options { pool, compression: Default::default(), replace: false }
    }

    /// The defaults on these threads, with a progress bar that goes away when both are dropped.
    pub fn reading(&self) -> (Reading, ProgressBar) {
        let bar = progress_bar(0);
        let shown = bar.clone();
        let progress = move |done, all| {
            shown.set_length(all);
            shown.set_position(done);
            if done == all {
                shown.finish_and_clear();
                shown.reset();
            }
            Ok(())
        };
        (Reading { options: self.options(), progress: Some(Arc::new(progress)), ..Reading::default() }, bar)
    }
}

/// The options of every command that reads a data set.
#[derive(clap::Args)]
pub struct DataOptions {
    /// How to pair streams whose events were not born together: sync or position [default: refuse them]
    #[arg(long, value_name = "HOW")]
    pair: Option<PairBy>,
    /// What to do with events that the inputs hold twice: refuse, drop or keep
    #[arg(long, value_name = "WHAT", default_value = "refuse")]
    duplicates: Duplicates,
    #[command(flatten)]
    pub threads: Threads,
}

impl DataOptions {
    /// It shows a progress bar, which goes away when it is dropped.
    pub fn reading(&self) -> Reading {
        Reading { pair: self.pair, duplicates: self.duplicates, ..self.threads.reading().0 }
    }
}

/// The options of every command that selects events.
#[derive(clap::Args)]
pub struct EventOptions {
    /// Only the events that meet this condition, such as 'sum(Jet.pt > 40) >= 2'
    #[arg(long = "where", value_name = "EXPR", allow_hyphen_values = true)]
    condition: Option<String>,
    /// Give an expression a name, which later ones may use; may be repeated
    #[arg(long = "define", value_name = "NAME = EXPR")]
    defines: Vec<String>,
    /// Only the luminosity blocks in this CMS mask
    #[arg(long, value_name = "FILE.json")]
    lumis: Option<PathBuf>,
    /// Only the events from A up to, but without, B; either may be left out
    #[arg(long, value_name = "A:B", value_parser = parse_range)]
    entries: Option<Range<u64>>,
}

impl EventOptions {
    pub fn selection(&self) -> Selection {
        let Self { condition, defines, lumis, entries } = self;
        Selection {
            defines: defines.clone(),
            condition: condition.clone(),
            lumis: lumis.clone(),
            entries: entries.clone(),
        }
    }
}

/// The arguments of a command that makes one file of many.
#[derive(clap::Args)]
pub struct Files {
    /// The files to read, in order
    #[arg(value_name = "IN", required = true)]
    pub inputs: Vec<PathBuf>,
    /// The file to write
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    /// Replace OUT if it exists
    #[arg(long)]
    force: bool,
    /// zstd, deflate or none [default: that of the first input]
    #[arg(long, value_name = "NAME")]
    compression: Option<Compression>,
}

impl Files {
    pub fn output(&self) -> Output {
        Output { path: self.output.clone(), replace: self.force, compression: self.compression }
    }
}

/// `A:B`, of which either may be left out.
pub fn parse_range(text: &str) -> Result<Range<u64>> {
    let (start, end) = text.split_once(':').context("expected A:B, such as 0:10")?;
    let bound = |text: &str, default| if text.is_empty() { Ok(default) } else { text.parse() };
    let range = bound(start, 0)?..bound(end, u64::MAX)?;
    ensure!(range.start <= range.end, "A is past B");
    Ok(range)
}
