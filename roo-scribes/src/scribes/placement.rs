//! What ties a collection of the event to a branch of a file.

use hdf5_back::{Layout, Storage};

/// Where a scribe's objects are, and how they are stored.
#[derive(Clone, Debug)]
pub struct Placement {
    /// The key in the event.
    pub key: String,
    /// The stream. A sync scribe goes to all of them.
    pub stream: String,
    /// The branch.
    pub branch: String,
    /// Bytes per chunk of each column; `None` for the default of [`Storage::chunk_bytes`].
    pub buffer_size: Option<usize>,
    /// Whether the branch is columns (the default), or rows with each repeated string or list stored once.
    pub split: bool,
    /// The class to write, if the transient type has classes of several names.
    pub class: Option<String>,
    /// The version to write; `None` for the newest.
    pub version: Option<u32>,
    /// Whether an input file may lack the branch. Its events then lack the collection.
    pub optional: bool,
    /// Which objects of a list are written.
    pub thin: Thin,
}

/// Which objects of a list are written. References to those still find them, also from files written earlier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Thin {
    /// All.
    #[default]
    No,
    /// Those given to [`Event::keep`](crate::Event::keep).
    Marked,
    /// Those, and the ones that other branches of any output stream refer to.
    Referred,
}

impl Placement {
    /// The split branch `branch` of `stream`, under the same key in the event, written in the newest version.
    pub fn new(stream: &str, branch: &str) -> Self {
        let (key, stream, branch) = (branch.to_owned(), stream.to_owned(), branch.to_owned());
        Self {
            key,
            stream,
            branch,
            buffer_size: None,
            split: true,
            class: None,
            version: None,
            optional: false,
            thin: Thin::No,
        }
    }

    pub(crate) fn storage(&self) -> Storage {
        Storage {
            layout: if self.split { Layout::Columns } else { Layout::Rows },
            chunk_bytes: self.buffer_size,
        }
    }
}
