//! Writes what a skim would keep as a ROOT file or a Parquet file.

mod groups;
mod metadata;
mod parquet;
mod root;
mod source;
mod targets;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hdf5_back::PartialFile;

use crate::skim::extract::Extract;
use crate::{
    Compression, DataSet, ErrorKind, EventFile, Output, Reading, Records, Result, Skim, Skimmed, tables_of,
    totals,
};

/// What an export writes. The default is everything.
#[derive(Clone, Debug, Default)]
pub struct Export {
    /// The events and the branches.
    pub skim: Skim,
    /// The one stream of the events to write, which then leads. Conditions may still name the branches of others.
    /// Of a database of Cyclus's, it is the one table.
    pub stream: Option<String>,
}

/// Writes the events of `inputs` that `export` selects, in the format that the output's name ends in: `.root` or
/// `.parquet`. `docs/export.md` says what becomes of streams, types, bookkeeping and results.
///
/// ```no_run
/// use roo_store::{Export, Output, Reading, export};
///
/// let mut dimuons = Export::default();
/// dimuons.skim.selection.condition = Some("len(Muon) >= 2".into());
/// let report = export(["run1.h5", "run2.h5"], &Reading::default(), &dimuons, &Output::new("dimuons.root"))?;
/// println!("{} of {} events", report.selected, report.events);
/// # Ok::<(), roo_store::Error>(())
/// ```
///
/// The default compression is zstd. The file does not depend on the number of threads, but for its date and UUID.
/// After a failure there is none.
pub fn export(
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    reading: &Reading,
    export: &Export,
    output: &Output,
) -> Result<Skimmed> {
    let inputs: Vec<PathBuf> = inputs.into_iter().map(|path| path.as_ref().to_owned()).collect();
    let is_root = match output.path.extension().map(|ending| ending.to_ascii_lowercase()) {
        Some(ending) if ending == "root" => true,
        Some(ending) if ending == "parquet" => false,
        _ => {
            let cause = "the name of an export ends in .root or .parquet";
            return Err(ErrorKind::Invalid.because(cause).at(output.path.display()));
        }
    };
    output.check(&inputs)?;
    let compression = output.compression.unwrap_or_default();
    let file = PartialFile::create(&output.path, output.replace)?;
    let report = if let Some(tables) = table_names(&inputs, reading, export)? {
        let extract = |name: &String| {
            Extract::of(DataSet::of_table(&inputs, name, reading)?, Records::default(), &export.skim, |_| {
                true
            })
        };
        match &tables[..] {
            _ if is_root => {
                root::write(&tables.iter().map(extract).collect::<Result<Vec<_>>>()?, &file, compression)?
            }
            [table] => parquet::write(&extract(table)?, &file, compression)?,
            _ => {
                let cause =
                    format!("a Parquet file is one table; choose it with `--stream` ({})", tables.join(", "));
                return Err(ErrorKind::Invalid.because(cause).at(inputs[0].display()));
            }
        }
    } else if is_root && export.stream.is_none() && lack_streams(&inputs, reading) {
        root::write_alone(&totals(&inputs, reading)?, &file, compression)?;
        Skimmed { selected: 0, events: 0, bookkeeping: Vec::new() }
    } else if is_root {
        root::write(&[extract(&inputs, reading, export)?], &file, compression)?
    } else {
        parquet::write(&extract(&inputs, reading, export)?, &file, compression)?
    };
    file.seal()?.publish().map(|()| report)
}

fn extract(inputs: &[PathBuf], reading: &Reading, export: &Export) -> Result<Extract> {
    let reading = Reading { leading: export.stream.clone().or(reading.leading.clone()), ..reading.clone() };
    let is_written = |stream: &str| export.stream.as_ref().is_none_or(|only| only == stream);
    let extract = Extract::open(inputs, &reading, &export.skim, is_written)?;
    let records = &extract.records;
    let has_totals = !extract.bookkeeping.is_empty()
        || !records.result_names().is_empty()
        || records.run_tables().next().is_some();
    if records.events_left_out() && has_totals {
        log::warn!(
            "the bookkeeping and the results also cover events that were left out, and an export cannot say so"
        );
    }
    Ok(extract)
}

/// The tables to write, if the inputs are databases of Cyclus's. One that got no row in a simulation is not in its file.
fn table_names(inputs: &[PathBuf], reading: &Reading, export: &Export) -> Result<Option<Vec<String>>> {
    let mut names = BTreeSet::new();
    for (number, path) in inputs.iter().enumerate() {
        match tables_of(path, &reading.options)? {
            Some(tables) => names.extend(tables.into_iter().map(|(name, _)| name)),
            None if number == 0 => return Ok(None),
            None => {
                let cause = "events cannot be exported together with Cyclus's tables";
                return Err(ErrorKind::Mismatch.because(cause).at(path.display()));
            }
        }
    }
    Ok(Some(export.stream.clone().map_or_else(|| names.into_iter().collect(), |name| vec![name])))
}

/// Whether no input has a stream, as with the results of jobs that write no events.
fn lack_streams(inputs: &[PathBuf], reading: &Reading) -> bool {
    inputs
        .iter()
        .all(|path| EventFile::open(path, &reading.options).is_ok_and(|file| file.stream_names().is_empty()))
}

/// Makes `file` a ROOT file with a `TH1D` or a `TH2D` for each result in `records`, and publishes it.
pub fn export_results(records: &Records, file: PartialFile) -> Result<()> {
    root::write_alone(records, &file, Compression::default())?;
    file.seal()?.publish()
}
