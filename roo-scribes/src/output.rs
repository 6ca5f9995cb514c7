//! The output streams, and the files that they share.

use std::path::{Path, PathBuf};

use hdf5_back::{Context, SealedFile};

use crate::{BranchOutput, Compression, Error, ErrorKind, Event, Options, Result, Scribe};
use roo_store::{Birth, NewEventFile, NewStream, Records};

/// Names an output stream of a [`ConversionManager`](crate::ConversionManager).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StreamId(usize);

/// What went into one output file.
#[derive(Clone, Debug)]
pub struct FileReport {
    /// The file, as it was first named.
    pub path: PathBuf,
    /// Its size.
    pub bytes: u64,
    /// Its streams.
    pub streams: Vec<StreamReport>,
}

/// What went into one output stream.
#[derive(Clone, Debug)]
pub struct StreamReport {
    /// The stream's name.
    pub name: String,
    /// The events written.
    pub events: u64,
    /// The branches that were absent from some of them, and from how many.
    pub absent: Vec<(String, u64)>,
}

pub(crate) struct Output {
    // Streams come first, so that they are dropped before their files.
    streams: Vec<OutputStream>,
    files: Vec<OutputFile>,
    birth: Birth,
    failure: Option<Error>,
    /// The stream that is taking an event. It stays set if a class panics.
    writing: Option<usize>,
}

struct OutputFile {
    identity: PathBuf,
    compression: Compression,
    file: NewEventFile,
}

#[doc(alias = "RooOutputStream")]
struct OutputStream {
    name: String,
    file: usize,
    stream: NewStream,
    branches: Vec<OutputBranch>,
    /// Whether any branch waits for the others between its steps.
    has_second_pass: bool,
    birth: Birth,
}

struct OutputBranch {
    writer: Box<dyn BranchOutput>,
    sync_key: Option<String>,
    has_second_pass: bool,
}

impl Default for Output {
    fn default() -> Self {
        Self { streams: Vec::new(), files: Vec::new(), birth: Birth::here(), failure: None, writing: None }
    }
}

impl Output {
    pub(crate) fn open(
        &mut self,
        name: &str,
        path: &Path,
        options: &Options,
        scribes: &[Box<dyn Scribe>],
    ) -> Result<StreamId> {
        let scribes: Vec<_> = scribes.iter().filter(|scribe| writes_to(scribe.as_ref(), name)).collect();
        if scribes.is_empty() {
            return Err(ErrorKind::Invalid
                .because(format!("no scribe writes to stream {name}"))
                .at(path.display()));
        }
        let identity = file_identity(path)?;
        let file = self.files.iter().position(|file| file.identity == identity).unwrap_or(self.files.len());
        if file == self.files.len() {
            let file = NewEventFile::create(path, options)?;
            self.files.push(OutputFile { identity, compression: options.compression, file });
        } else if self.files[file].compression != options.compression {
            let (ours, theirs) = (options.compression, self.files[file].compression);
            let cause = format!("stream {name} asks for compression {ours}, but the file has {theirs}");
            return Err(ErrorKind::Invalid.because(cause).at(path.display()));
        }
        if scribes.iter().all(|scribe| scribe.is_sync()) {
            log::warn!(
                "{}: stream {name} will hold only sync objects; no other scribe names it",
                path.display()
            );
        }
        let mut stream = self.files[file].file.create_stream(name)?;
        let open = |scribe: &dyn Scribe| {
            let sync_key = scribe.is_sync().then(|| scribe.placement().key.clone());
            let writer = scribe.open_output(&mut stream)?;
            Ok(OutputBranch { has_second_pass: writer.has_second_pass(), writer, sync_key })
        };
        let branches: Vec<_> = scribes.into_iter().map(AsRef::as_ref).map(open).collect::<Result<_>>()?;
        self.streams.push(OutputStream {
            name: name.to_owned(),
            file,
            stream,
            has_second_pass: branches.iter().any(|branch| branch.has_second_pass),
            branches,
            birth: self.birth.clone(),
        });
        Ok(StreamId(self.streams.len() - 1))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    #[inline(always)]
    pub(crate) fn write(&mut self, StreamId(stream): StreamId, event: &Event) -> Result<()> {
        self.check()?;
        let output = &mut self.streams[stream];
        self.writing = Some(stream);
        let written = output.write(event);
        self.writing = None;
        if let Err(error) = &written {
            self.failure = Some(error.clone());
        }
        written
    }

    /// Fails the output if a stream that is open already should have had `scribe`.
    pub(crate) fn refuse_if_late(&mut self, scribe: &dyn Scribe) {
        if let Some(open) = self.streams.iter().find(|stream| writes_to(scribe, &stream.name)) {
            let branch = &scribe.placement().branch;
            let cause = format!("the scribe of branch {branch} was added after the stream was opened");
            self.failure.get_or_insert(ErrorKind::Invalid.because(cause).at(open.stream.place()));
        }
    }

    /// Half an event would leave the branches out of step.
    #[inline(always)]
    fn check(&self) -> Result<()> {
        match (&self.failure, self.writing) {
            (None, None) => Ok(()),
            (Some(failure), _) => Err(failure.clone()),
            (None, Some(stream)) => Err(self.streams[stream].half_written()),
        }
    }

    pub(crate) fn seal(self, records: &Records) -> Result<Vec<(SealedFile, FileReport)>> {
        self.check()?;
        let mut reports = vec![Vec::new(); self.files.len()];
        for stream in self.streams {
            reports[stream.file].push(stream.finish()?);
        }
        let seal = |(OutputFile { file, .. }, streams)| {
            let file = file.seal(records)?;
            let report = FileReport { path: file.target().to_owned(), bytes: file.bytes(), streams };
            Ok((file, report))
        };
        self.files.into_iter().zip(reports).map(seal).collect()
    }
}

/// The same for every spelling of a path, whether or not the file exists. Its folder must exist.
pub fn file_identity(path: &Path) -> Result<PathBuf> {
    let identify = || {
        let path = std::path::absolute(path)?;
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
            return Err(ErrorKind::Invalid.because("not a file name"));
        };
        Ok(path.canonicalize().or_else(|_| folder.canonicalize().map(|folder| folder.join(name)))?)
    };
    identify().at(|| path.display())
}

fn writes_to(scribe: &dyn Scribe, stream: &str) -> bool {
    scribe.is_sync() || scribe.placement().stream == stream
}

#[cold]
fn lacks_sync(key: &str) -> Error {
    ErrorKind::NotFound.because(format!("the event has no sync object \"{key}\""))
}

impl OutputStream {
    #[inline(always)]
    fn write(&mut self, event: &Event) -> Result<()> {
        for OutputBranch { writer, sync_key, has_second_pass } in &mut self.branches {
            let is_present =
                if *has_second_pass { writer.make_persistent(event) } else { writer.write(event) };
            if let (false, Some(key)) = (is_present?, sync_key) {
                return Err(lacks_sync(key).at(self.stream.place()));
            }
        }
        if self.has_second_pass {
            self.second_pass(event)?;
        }
        self.stream.add_event(&self.birth, event.stamp().into(), event.run())
    }

    #[inline(never)]
    fn second_pass(&mut self, event: &Event) -> Result<()> {
        for branch in self.branches.iter_mut().filter(|branch| branch.has_second_pass) {
            branch.writer.fill_refs(event)?;
        }
        for branch in self.branches.iter_mut().filter(|branch| branch.has_second_pass) {
            branch.writer.store()?;
        }
        Ok(())
    }

    #[cold]
    fn half_written(&self) -> Error {
        ErrorKind::Invalid.because("a panic left an event half written").at(self.stream.place())
    }

    fn finish(self) -> Result<StreamReport> {
        let events = self.stream.entries();
        let mut branches: Vec<_> =
            self.branches.into_iter().map(|branch| branch.writer.into_branch()).collect::<Result<_>>()?;
        let absent =
            branches.iter_mut().map(|branch| (branch.name().to_owned(), events - branch.writer().present()));
        let absent = absent.filter(|(_, count)| *count > 0).collect();
        self.stream.finish(branches)?;
        Ok(StreamReport { name: self.name, events, absent })
    }
}
