//! `roo merge`.

use anyhow::Result;
use roo_store::{Duplicates, Merge, Reading};

use crate::reading::{Files, Threads};

/// Joins event files, or Cyclus databases, end to end
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  roo merge shard-*.run1-aod.h5 -o run1-aod.h5\n  \
                        roo merge sim-*.h5 -o all-sims.h5 --force\n\n\
                        Large columns are copied without being decoded, so only `roo verify OUT` checks them.")]
pub struct Arguments {
    #[command(flatten)]
    files: Files,
    /// Merge even though shards of a job are missing
    #[arg(long)]
    partial: bool,
    /// What to do with events that the inputs hold twice: refuse, drop or keep
    #[arg(long, value_name = "WHAT", default_value = "refuse")]
    duplicates: Duplicates,
    #[command(flatten)]
    threads: Threads,
}

pub fn run(Arguments { files, partial, duplicates, threads }: &Arguments) -> Result<()> {
    let reading = Reading { duplicates: *duplicates, ..threads.reading().0 };
    Ok(roo_store::merge(&files.inputs, &reading, &Merge { partial: *partial }, &files.output())?)
}
