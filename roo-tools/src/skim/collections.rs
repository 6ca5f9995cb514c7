//! Sorts a skim's inputs into collections: files that hold different streams of the same events.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use hdf5_back::{Options, Uuid};
use roo_store::EventFile;

use super::Choice;
use crate::combine::Survey;

/// The inputs that have the same streams, in the order given.
struct Kind<'a> {
    streams: BTreeSet<String>,
    inputs: Vec<Input<'a>>,
}

struct Input<'a> {
    path: &'a Path,
    history: HashSet<Uuid>,
}

/// The collections, each with one file of every kind.
pub fn arrange<'a>(
    paths: &'a [PathBuf],
    choice: &Choice,
    options: &Options,
    survey: &mut Survey,
) -> Result<Vec<Vec<&'a Path>>> {
    let mut kinds: Vec<Kind> = Vec::new();
    for path in paths {
        let file = EventFile::open(path, options)?;
        let streams = choice.streams_of(&file)?;
        survey.add(&file, &streams)?;
        let streams = streams.iter().map(|stream| stream.name().to_owned()).collect();
        let input = Input { path, history: file.history()?.iter().map(|job| job.id).collect() };
        match kinds.iter_mut().find(|kind| !kind.streams.is_disjoint(&streams)) {
            None => kinds.push(Kind { streams, inputs: vec![input] }),
            Some(kind) if kind.streams == streams => kind.inputs.push(input),
            Some(kind) => bail!(
                "{} has the streams {} and {} has {}, so they neither follow each other nor lie side by side; \
                 choose with --streams",
                kind.inputs[0].path.display(),
                list(&kind.streams),
                path.display(),
                list(&streams)
            ),
        }
    }
    kinds[1..].iter().try_for_each(|kind| kinds[0].check_partners(kind))?;
    Ok((0..kinds[0].inputs.len()).map(|at| kinds.iter().map(|kind| kind.inputs[at].path).collect()).collect())
}

fn list(streams: &BTreeSet<String>) -> String {
    Vec::from_iter(streams.iter().map(String::as_str)).join(", ")
}

impl Kind<'_> {
    /// Event numbers may repeat from file to file, so they cannot show that files are out of order. Histories can.
    fn check_partners(&self, other: &Self) -> Result<()> {
        ensure!(
            self.inputs.len() == other.inputs.len(),
            "each file needs a partner, but there are {} with {} and {} with {}",
            self.inputs.len(),
            list(&self.streams),
            other.inputs.len(),
            list(&other.streams)
        );
        for (partner, input) in self.inputs.iter().zip(&other.inputs) {
            let shared = |with: &Input| with.history.intersection(&input.history).count();
            let least = shared(partner);
            if let Some(closer) = self.inputs.iter().find(|candidate| shared(candidate) > least) {
                bail!(
                    "by their order, {} goes with {}, but its history says {}; give each kind in the same order",
                    input.path.display(),
                    partner.path.display(),
                    closer.path.display()
                );
            }
        }
        Ok(())
    }
}
