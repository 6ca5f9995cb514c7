//! `roo export`.

use anyhow::Result;
use roo_store::Export;

use crate::reading::{DataOptions, Files};
use crate::skim::{SkimOptions, report};

const EXAMPLES: &str = "\
Examples:
  roo export run*.h5 -o events.root
  roo export nano.h5 -o dimuon.parquet --where 'len(Muon) >= 2' --keep Muon MET_pt
  roo export cyclus.h5 -o transactions.parquet --stream Transactions

A ROOT file gets an RNTuple for each stream, and a TH1D or TH2D for each result. A Parquet file is one table, with the
branches of all streams of the events. Events and branches are selected as by roo skim.";

/// Writes events as ROOT's RNTuple or as Parquet
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("output", |it| it.help("The file to write, whose name ends in .root or .parquet")))]
#[command(mut_arg("compression", |it| it.help("zstd, deflate or none [default: zstd]")))]
pub struct Arguments {
    #[command(flatten)]
    files: Files,
    /// Write only this stream of the events, or this table [default: all]
    #[arg(long, value_name = "NAME")]
    stream: Option<String>,
    #[command(flatten)]
    kept: SkimOptions,
    #[command(flatten)]
    data: DataOptions,
}

pub fn run(Arguments { files, stream, kept, data }: &Arguments) -> Result<()> {
    let export = Export { skim: kept.skim()?, stream: stream.clone() };
    report(files, &roo_store::export(&files.inputs, &data.reading(), &export, &files.output())?);
    Ok(())
}
