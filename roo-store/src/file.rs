//! Event files: streams, and the records of the jobs and runs behind them.

use std::path::Path;
use std::sync::Arc;

use hdf5_back::{Context, File, NewFile, SealedFile};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::limits::check_names;
use crate::stream::{Shared, TABLES};
use crate::{Error, ErrorKind, NewStream, Options, Records, Result, Shard, Stream};

const ATTRIBUTE: &str = "events";

#[derive(Default, Serialize, Deserialize)]
struct Contents {
    streams: Vec<String>,
    run_records: Vec<String>,
    /// The job that wrote the file. Format 1 does not say.
    job: Option<Uuid>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    shards: Vec<Shard>,
}

impl Contents {
    fn check(&self) -> Result<()> {
        check_names("streams", &self.streams)?;
        check_names("run records", &self.run_records)?;
        self.shards.iter().try_for_each(Shard::check)
    }
}

/// An event file, open for reading.
pub struct EventFile {
    file: File,
    contents: Contents,
}

impl EventFile {
    /// Opens `path`. Any other kind of file is refused.
    pub fn open(path: impl AsRef<Path>, options: &Options) -> Result<Self> {
        let file = File::open(path, options)?;
        let root = file.root().clone();
        Self::recognise(file)?.ok_or_else(|| {
            let members = root.members().unwrap_or_default();
            let more = if members.len() > 8 { ", ..." } else { "" };
            let cause = format!(
                "not a roo event file (it holds: {}{more})",
                members[..members.len().min(8)].join(", ")
            );
            ErrorKind::Unsupported.because(cause).at(root.place())
        })
    }

    /// `file` as an event file, or `None` if it is another kind of HDF5 file.
    pub fn recognise(file: File) -> Result<Option<Self>> {
        let contents = if file.format().is_some() { file.root().description(ATTRIBUTE)? } else { None };
        contents.iter().try_for_each(Contents::check).at(|| file.root().place())?;
        Ok(contents.map(|contents| Self { file, contents }))
    }

    /// The file underneath.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// The names of the streams, in the order they were declared.
    pub fn stream_names(&self) -> &[String] {
        &self.contents.streams
    }

    /// Opens the stream `name`.
    pub fn stream(&self, name: &str) -> Result<Stream> {
        if !self.stream_names().iter().any(|stream| stream == name) {
            return Err(Error::unknown("stream", name, self.stream_names()).at(self.file.root().place()));
        }
        let format = self.file.format().unwrap_or(hdf5_back::FORMAT_VERSION);
        Stream::open(self.file.root(), name, format, self.contents.job)
    }

    /// Opens every stream.
    pub fn streams(&self) -> Result<Vec<Stream>> {
        self.stream_names().iter().map(|name| self.stream(name)).collect()
    }

    /// The shards of jobs that it holds the output of.
    pub fn shards(&self) -> &[Shard] {
        &self.contents.shards
    }

    /// The file, for messages.
    pub fn place(&self) -> &str {
        self.file.root().place()
    }

    /// The names of the run records.
    pub fn run_record_names(&self) -> &[String] {
        &self.contents.run_records
    }
}

/// An event file being written. Dropping it abandons the work.
pub struct NewEventFile {
    // It holds groups, so it is dropped before the file.
    shared: Arc<Shared>,
    file: NewFile,
    contents: Contents,
}

impl NewEventFile {
    /// Starts the file `path`, as [`NewFile::create`] does.
    pub fn create(path: impl AsRef<Path>, options: &Options) -> Result<Self> {
        let file = NewFile::create(path, options)?;
        Ok(Self { shared: Shared::new(file.root()), file, contents: Contents::default() })
    }

    /// Starts the stream `name`.
    pub fn create_stream(&mut self, name: &str) -> Result<NewStream> {
        if Records::GROUPS.contains(&name) || [TABLES, hdf5_back::SEGMENTS_GROUP].contains(&name) {
            return Err(ErrorKind::Invalid
                .because(format!("the name {name} is reserved"))
                .at(self.file.root().place()));
        }
        let stream = NewStream::create(&self.shared, name)?;
        self.contents.streams.push(name.to_owned());
        Ok(stream)
    }

    /// Says which shards it holds the output of: a sharded job's own, or else those of the inputs.
    pub fn set_shards(&mut self, shards: Vec<Shard>) {
        self.contents.shards = shards;
    }

    /// Adds `records`, and completes the file under its unfinished name. Each stream must have finished.
    pub fn seal(self, records: &Records) -> Result<SealedFile> {
        let root = self.file.root();
        self.shared.check_finished()?;
        let contents =
            Contents { run_records: records.write(root)?, job: Some(records.job.id), ..self.contents };
        contents.check().at(|| root.place())?;
        root.describe(ATTRIBUTE, &contents)?;
        drop(self.shared);
        self.file.seal()
    }
}
