//! `roo verify`.

use std::fmt::Display;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use roo_modules::terminal::counted;
use roo_store::{PairBy, Reading};

use crate::reading::Threads;

/// Checks every checksum, offset and reference, and whether events are missing, doubled or mixed
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  roo verify run1-tag.h5 run1-aod.h5 run1-truth.h5\n  roo verify cyclus.h5\n\n\
                        Give the files of all streams together, so that references between them are checked."
)]
pub struct Arguments {
    /// Event files or Cyclus databases
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// How to pair streams whose events were not born together: sync or position [default: report them]
    #[arg(long, value_name = "HOW")]
    pair: Option<PairBy>,
    #[command(flatten)]
    threads: Threads,
}

pub fn run(Arguments { files, pair, threads }: &Arguments) -> Result<()> {
    let (reading, bar) = threads.reading();
    // The exit status must tell of damage even if nobody reads on, as behind `head`.
    let say = |line: &dyn Display| drop(bar.suspend(|| writeln!(std::io::stdout(), "{line}")));
    let problems = roo_store::verify(files, &Reading { pair: *pair, ..reading }, |finding| say(finding))?;
    let files = counted(files.len() as u64, "file");
    ensure!(problems == 0, "{} in {files}", counted(problems, "problem"));
    say(&format_args!("ok: {files}"));
    Ok(())
}
