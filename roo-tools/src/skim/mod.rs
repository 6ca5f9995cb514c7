//! `roo skim`. Every input is checked before the output is begun, and only one collection is open at a time.

mod choice;
mod collections;
mod copy;

use std::path::Path;

use anyhow::Result;
use hdf5_back::Options;
use hdf5_back::expr::Expr;
use roo_modules::terminal::progress_bar;
use roo_store::EventFile;
use roo_store::{Joined, Lineage, NewEventFile, Stream};

use crate::combine::{Files, Outline, Survey};
use choice::Choice;

const EXAMPLES: &str = "\
Examples:
  roo skim run1-aod.h5 -o busy.h5 --where 'len(tracks) > 30'
  roo skim run*-tag.h5 run*-aod.h5 -o leptons.h5 --where 'tag.n_leptons >= 2' --drop clusters
  roo skim nano.h5 --streams Events -o muons.h5 --where 'nMuon > 0' --keep 'Muon_*' run event

Inputs with the same streams follow each other. Inputs with different streams are the same events, side by side:
the first file of each kind goes with the first of the others, and so on. The first stream gives the events.";

/// Copies the events that pass a condition, with some or all of their branches
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    files: Files,
    /// The condition, on columns named as `branch` or `branch.field`
    #[arg(long = "where", value_name = "EXPR", allow_hyphen_values = true)]
    #[arg(required_unless_present_any = ["keep", "drop", "streams"])]
    condition: Option<String>,
    #[command(flatten)]
    choice: Choice,
}

pub fn run(Arguments { files, condition, choice }: &Arguments) -> Result<()> {
    let condition = Expr::parse(condition.as_deref().unwrap_or("true"))?;
    files.check_names()?;
    let options = files.threads.options();
    let mut survey = Survey::default();
    let collections = collections::arrange(&files.inputs, choice, &options, &mut survey)?;

    let (mut outline, mut events) = (None::<Outline>, 0);
    for paths in &collections {
        let streams = open(paths, choice, &options)?;
        let kept = choice.kept(&streams, outline.is_none())?;
        let names: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
        let found =
            Outline::new(names.join(" + "), kept.iter().map(|(stream, names)| (*stream, &names[..])))?;
        match &outline {
            Some(first) => first.check_same(&found)?,
            None => outline = Some(found),
        }
        events += Joined::new(streams).select(&condition)?.joined().entries();
    }

    let mut file = NewEventFile::create(&files.output, &files.output_options(&options)?)?;
    let mut outputs = outline.expect("there is an input").create(&mut file)?;
    let bar = progress_bar(events);
    for paths in &collections {
        bar.set_message(paths[0].display().to_string());
        let selection = Joined::new(open(paths, choice, &options)?).select(&condition)?;
        copy::copy(selection, &mut outputs, &bar)?;
    }
    let (lineage, selected) = (Lineage::unique(), outputs[0].stream.entries());
    outputs.into_iter().try_for_each(|output| output.stream.finish(output.branches, lineage))?;
    file.seal(&survey.records)?.publish()?;
    drop(bar);
    log::info!("{}: {selected} of {events} events", files.output.display());
    Ok(())
}

/// The chosen streams of the files of one collection, the leading one first.
fn open(paths: &[&Path], choice: &Choice, options: &Options) -> Result<Vec<Stream>> {
    let mut streams = Vec::new();
    for path in paths {
        streams.extend(choice.streams_of(&EventFile::open(path, options)?)?);
    }
    choice.order(&mut streams)?;
    Ok(streams)
}
