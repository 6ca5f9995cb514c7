//! Copies a ROOT file into one of roo's.

use std::path::Path;
use std::sync::Arc;

use super::input::RootInput;
use super::omissions::Omissions;
use super::options::ImportOptions;
use crate::{DataSet, ErrorKind, EventFile, NewEventFile, Options, Output, Reading, Records, Result};

/// The names that a refusal shows for each cause.
const SHOWN: usize = 3;

/// Copies the trees and histograms of the ROOT file `input`, and tells what the copy lacks or has renamed.
///
/// ```
/// use roo_store::{EventFile, ImportOptions, Output, Reading, import};
///
/// # let folder = tempfile::tempdir()?;
/// # let (input, output) = ("../root-reader/tests/fixtures/cases/runs-a.root", folder.path().join("a.h5"));
/// let muons = ImportOptions { keep: vec!["Muon".into()], ..ImportOptions::default() };
/// import(input, &Reading::default(), &muons, &Output::new(&output))?;
/// assert_eq!(EventFile::open(&output, &Default::default())?.stream_names(), ["Events", "Runs"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// Of `reading`, it uses the threads and the progress. A chosen branch that cannot be decoded is an error, unless
/// `options` skip those. After a failure there is no output.
pub fn import(
    input: impl AsRef<Path>,
    reading: &Reading,
    options: &ImportOptions,
    output: &Output,
) -> Result<Omissions> {
    let path = input.as_ref();
    let root = Arc::new(RootInput::open(path, options)?);
    output.check(&[path.to_owned()])?;
    check_wanted(&root, options)?;
    let mut records = Records::default();
    records.job.inputs.push(root.place.clone());
    let omissions = root.add_histograms(&mut records)?;
    if root.streams.is_empty() && records.result_names().is_empty() {
        return Err(ErrorKind::Unsupported.because("none of its histograms can be read").at(&root.place));
    }

    let compression = output.compression.unwrap_or(reading.options.compression);
    let mut file = NewEventFile::create(
        &output.path,
        &Options { compression, replace: output.replace, ..reading.options.clone() },
    )?;
    for data in DataSet::each_stream(EventFile::of_root(root), path, reading)? {
        data.copy_leading(&Vec::from_iter(data.columns()?), &mut file)?;
    }
    file.seal(&records)?.publish()?;
    Ok(omissions)
}

fn check_wanted(root: &RootInput, options: &ImportOptions) -> Result<()> {
    let unsupported = &root.omissions.unsupported;
    let is_empty =
        !root.streams.is_empty() && root.streams.iter().all(|stream| stream.branch_names().is_empty());
    let verdict = match unsupported.is_empty() {
        true if is_empty => "the import would hold no branch",
        false if is_empty => "the import would hold no branch, as these cannot be decoded:",
        false if !options.skip_unsupported => {
            "--skip-unsupported imports all but these, which cannot be decoded:"
        }
        _ => return Ok(()),
    };
    let lines: String = unsupported.lines(SHOWN).map(|line| format!("\n  {line}")).collect();
    Err(ErrorKind::Unsupported.because(format!("{verdict}{lines}")).at(&root.place))
}
