//! The files that a job's collections come to.

use std::ops::Range;
use std::path::PathBuf;

use indexmap::IndexSet;
use roo_store::{EventFile, Inputs, Options, Result};

/// The files of each input stream, the leading one first.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct InputFiles(pub(super) Vec<StreamFiles>);

#[derive(Clone, PartialEq)]
pub(super) struct StreamFiles {
    pub(super) name: String,
    pub(super) files: Vec<PathBuf>,
    /// Whether it has one file for each of the job's collections, and not collections of its own.
    pub(super) by_collection: bool,
}

impl InputFiles {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn inputs(&self) -> Inputs {
        Inputs::Streams(self.0.iter().map(|stream| (stream.name.clone(), stream.files.clone())).collect())
    }

    /// The files of `collections`, and those that belong to no collection, each once.
    pub(crate) fn paths(&self, collections: Range<usize>) -> IndexSet<&PathBuf> {
        let (by_collection, others): (Vec<_>, Vec<_>) =
            self.0.iter().partition(|stream| stream.by_collection);
        let count = by_collection.first().map_or(0, |stream| stream.files.len());
        let of_collection = |number: usize| by_collection.iter().map(move |&stream| &stream.files[number]);
        let theirs = (collections.start..collections.end.min(count)).flat_map(of_collection);
        theirs.chain(others.iter().flat_map(|&stream| &stream.files)).collect()
    }

    /// Opens those [`paths`](Self::paths) on all threads, and lends each to `visit` in order.
    pub(crate) fn visit(
        &self,
        collections: Range<usize>,
        options: &Options,
        mut visit: impl FnMut(&EventFile) -> Result<()>,
    ) -> Result<()> {
        let open = |(): &mut (), path: &PathBuf| EventFile::open(path, options);
        options.pool.in_order(self.paths(collections).into_iter(), || Ok(()), open, |file| visit(&file))
    }
}
