//! `roo merge`. Every input is checked before the output is begun, and only one is open at a time.

mod tables;

use std::path::Path;

use anyhow::Result;
use hdf5_back::{File, Options};
use roo_modules::terminal::progress_bar;
use roo_store::EventFile;
use roo_store::NewEventFile;

use crate::combine::{Files, Outline, OutputStream, Survey};

/// Joins event files, or Cyclus databases, end to end
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  roo merge shard-*.run1-aod.h5 -o run1-aod.h5\n  \
                        roo merge sim-*.h5 -o all-sims.h5 --force\n\n\
                        Large columns are copied without being decoded, so only `roo verify OUT` checks them.")]
pub struct Arguments {
    #[command(flatten)]
    files: Files,
}

pub fn run(Arguments { files }: &Arguments) -> Result<()> {
    files.check_names()?;
    let options = files.threads.options();
    if File::open(&files.inputs[0], &options)?.format().is_none() {
        return tables::merge(files, &options);
    }
    let (mut survey, mut bytes) = (Survey::default(), 0);
    let outline = inspect(&files.inputs[0], &options, &mut survey)?;
    for input in &files.inputs[1..] {
        outline.check_same(&inspect(input, &options, &mut survey)?)?;
    }
    for input in &files.inputs {
        bytes += input.metadata()?.len();
    }

    let mut file = NewEventFile::create(&files.output, &files.output_options(&options)?)?;
    let mut outputs = outline.create(&mut file)?;
    let bar = progress_bar(bytes);
    for path in &files.inputs {
        bar.set_message(path.display().to_string());
        let input = EventFile::open(path, &options)?;
        for OutputStream { name, stream, branches } in &mut outputs {
            stream.append(&input.stream(name)?, branches)?;
        }
        bar.inc(path.metadata()?.len());
    }
    outputs.into_iter().try_for_each(|output| output.stream.finish_merged(output.branches))?;
    Ok(file.seal(&survey.records)?.publish()?)
}

fn inspect(path: &Path, options: &Options, survey: &mut Survey) -> Result<Outline> {
    let file = EventFile::open(path, options)?;
    let streams = file.streams()?;
    survey.add(&file, &streams)?;
    Outline::new(path.display().to_string(), streams.iter().map(|stream| (stream, stream.branch_names())))
}
