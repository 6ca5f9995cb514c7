//! Event files: streams, and the records of the jobs and runs behind them.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use hdf5_back::{Context, File, Group, NewFile, QueryableBackend, SealedFile, Snapshot};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::limits::check_names;
use crate::root::RootInput;
use crate::stream::{Shared, TABLES};
use crate::tables::Database;
use crate::{Error, ErrorKind, ImportOptions, NewStream, Omissions, Options, Records, Result, Shard, Stream};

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

/// An event file, open for reading: one of roo's, or a ROOT file, which looks as its [import](crate::import) would.
pub struct EventFile {
    format: Format,
    contents: Contents,
}

enum Format {
    Roo(File),
    Root(Arc<RootInput>),
    Cyclus(Database),
}

impl EventFile {
    /// Opens `path`, whose first bytes tell its format. Any other kind of file is refused.
    pub fn open(path: impl AsRef<Path>, options: &Options) -> Result<Self> {
        if Self::is_root(&path) {
            hdf5_back::warn_if_unfinished(path.as_ref());
            return Ok(Self::of_root(RootInput::open(path.as_ref(), &ImportOptions::default())?.into()));
        }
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
        Ok(contents.map(|contents| Self { format: Format::Roo(file), contents }))
    }

    /// Whether the file at `path` begins as ROOT's do. Its name tells nothing, as roo's files may end in `.root` too.
    pub fn is_root(path: impl AsRef<Path>) -> bool {
        let mut start = [0; 4];
        // Opening a named pipe would block.
        let file = path.as_ref().is_file().then(|| std::fs::File::open(path).ok()).flatten();
        file.is_some_and(|mut file| file.read_exact(&mut start).is_ok()) && start == *b"root"
    }

    pub(crate) fn of_root(root: Arc<RootInput>) -> Self {
        let streams = root.streams.iter().map(|stream| stream.name().to_owned()).collect();
        Self { contents: Contents { streams, ..Contents::default() }, format: Format::Root(root) }
    }

    /// A database of Cyclus's, with a stream for each table.
    pub(crate) fn open_database(path: &Path, options: &Options) -> Result<Self> {
        let database = Database::open(path, options)?;
        let contents = Contents { streams: database.back.tables()?, ..Contents::default() };
        Ok(Self { format: Format::Cyclus(database), contents })
    }

    pub(crate) fn is_database(&self) -> bool {
        matches!(self.format, Format::Cyclus(_))
    }

    /// The HDF5 file underneath. A ROOT file has none.
    pub fn file(&self) -> Option<&File> {
        if let Format::Roo(file) = &self.format { Some(file) } else { None }
    }

    /// The top group of a file of roo's.
    pub(crate) fn top(&self) -> Result<&Group> {
        let file = self
            .file()
            .ok_or_else(|| ErrorKind::NotFound.because("a ROOT file has no records").at(self.place()));
        Ok(file?.root())
    }

    pub(crate) fn as_root(&self) -> Option<&RootInput> {
        if let Format::Root(root) = &self.format { Some(root) } else { None }
    }

    /// What a ROOT file has that its streams and results lack. Finding that out reads its histograms.
    pub fn omissions(&self) -> Result<Omissions> {
        self.as_root()
            .map_or_else(|| Ok(Omissions::default()), |root| root.add_histograms(&mut Records::default()))
    }

    /// The names of the streams, in the order they were declared.
    pub fn stream_names(&self) -> &[String] {
        &self.contents.streams
    }

    /// Opens the stream `name`.
    pub fn stream(&self, name: &str) -> Result<Stream> {
        let known = self.stream_names();
        let at = known.iter().position(|stream| stream == name);
        let at = at.ok_or_else(|| Error::unknown("stream", name, known).at(self.place()))?;
        match &self.format {
            Format::Roo(file) => {
                let version = file.format().unwrap_or(hdf5_back::FORMAT_VERSION);
                Stream::open(file.root(), name, version, self.contents.job)
            }
            Format::Root(root) => Ok(root.streams[at].clone()),
            Format::Cyclus(database) => database.stream(name),
        }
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
        match &self.format {
            Format::Roo(file) => file.root().place(),
            Format::Root(root) => &root.place,
            Format::Cyclus(database) => &database.place,
        }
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

    /// Shows `snapshot` the file. Each of its unfinished streams must follow, before any other file.
    pub fn track(&mut self, snapshot: &mut Snapshot) -> Result<()> {
        self.file.track(snapshot)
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
