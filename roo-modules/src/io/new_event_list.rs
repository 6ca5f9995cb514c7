//! Writes the event lists that [`EventList`](super::EventList) reads.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use hdf5_back::{PartialFile, SealedFile};
use roo_store::{KeyReader, Stream};

use super::event_list::integer_names;
use crate::{Context, Result};

/// An event list being written.
pub(crate) struct NewEventList {
    out: BufWriter<File>,
    file: PartialFile,
    pub(crate) events: u64,
}

impl NewEventList {
    pub(crate) fn create(path: &Path, replace: bool) -> Result<Self> {
        let file = PartialFile::create(path, replace)?;
        Ok(Self { out: BufWriter::new(file.file().try_clone()?), file, events: 0 })
    }

    pub(crate) fn add(&mut self, stream: &Stream, keys: &mut KeyReader, entry: u64) -> Result<()> {
        let names = integer_names(keys, stream)?;
        let header = if self.events == 0 { format!("# {}\n", names.join(" ")) } else { String::new() };
        let values = keys
            .integers(entry)?
            .with_context(|| format!("{}: entry {entry} has no sync value", stream.place()))?;
        let line = values.iter().map(i128::to_string).collect::<Vec<_>>().join(" ");
        self.events += 1;
        writeln!(self.out, "{header}{line}").with_context(|| self.file.path().display().to_string())
    }

    pub(crate) fn seal(mut self) -> Result<SealedFile> {
        self.out.flush().with_context(|| self.file.path().display().to_string())?;
        Ok(self.file.seal()?)
    }
}
