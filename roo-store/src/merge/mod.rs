//! Joins event files, or Cyclus databases, end to end.

mod tables;

use std::path::{Path, PathBuf};

use hdf5_back::File;

use crate::data_set::chains::{self, Chain};
use crate::data_set::survey::{Part, Survey};
use crate::{DataSet, Duplicates, ErrorKind, Output, Reading, Records, Result};

/// What a merge allows.
#[derive(Clone, Copy, Debug, Default)]
pub struct Merge {
    /// Whether shards of a job may be missing. The output knows which it holds, so a later merge can complete it.
    pub partial: bool,
}

/// Writes the events of `inputs`, in order, with their identities, bookkeeping and results. The
/// [crate's page](crate) has an example.
///
/// Each stream is joined on its own, so `reading` matters for its threads and duplicates only. Every input is checked
/// before the output is begun. Large columns are copied without being decoded, and only [`verify`](crate::verify)
/// checks those.
pub fn merge(
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    reading: &Reading,
    merge: &Merge,
    output: &Output,
) -> Result<()> {
    let inputs: Vec<PathBuf> = inputs.into_iter().map(|path| path.as_ref().to_owned()).collect();
    output.check(&inputs)?;
    if File::open(&inputs[0], &reading.options).is_ok_and(|file| file.format().is_none()) {
        return tables::merge(&inputs, reading, output);
    }
    let mut records = Records::default();
    let survey = Survey::take(&inputs, &reading.options, |file| records.add(file))?;
    crate::data_set::check_overlap(&survey.shards, reading.duplicates)?;
    if let Some(gap) = survey.shards.gap(1).filter(|_| !merge.partial) {
        return Err(ErrorKind::Mismatch.because(format!("{gap}; `--partial` merges those that are there")));
    }
    let bookkeeping = chains::bookkeeping(&survey.files, None);
    let once = Reading { duplicates: Duplicates::Drop, ..reading.clone() };
    let mut streams = Vec::new();
    for chain in chains::link(&survey.files, None)? {
        let is_bookkeeping = bookkeeping.contains(&*chain.name);
        if !is_bookkeeping {
            check_everywhere(&chain, &survey.files)?;
        }
        let data = DataSet::of_chain(chain, if is_bookkeeping { &once } else { reading })?;
        data.columns()?.iter().try_for_each(|column| column.check_copyable())?;
        data.sync_names(0)?;
        streams.push(data);
    }

    let mut file = output.create(&inputs, &reading.options)?;
    for data in &streams {
        data.copy_leading(&Vec::from_iter(data.columns()?), &mut file)?;
    }
    file.set_shards(survey.shards.to_vec());
    file.seal(&records)?.publish()
}

/// Files with other streams are most likely the same events side by side, which a skim joins.
fn check_everywhere(chain: &Chain, files: &[Vec<Part>]) -> Result<()> {
    let mut parts = chain.parts.iter().peekable();
    let lacks_it = |file: &&Vec<Part>| {
        let has_it = file.first().and_then(|first| parts.next_if(|part| part.is_in_file_of(first))).is_some();
        !has_it && file.iter().any(|part| part.entries() > 0)
    };
    let Some(other) = files.iter().find(lacks_it) else { return Ok(()) };
    let [one, other] = [&chain.parts[0], &other[0]].map(|part| part.file.path.display());
    Err(ErrorKind::Mismatch.because(format!(
        "{one} has the stream {}, but {other} does not; `roo skim` joins files that lie side by side",
        chain.name
    )))
}
