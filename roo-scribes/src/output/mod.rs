//! Writing has two halves. A [`Splitter`] runs a stream's scribes, on any thread, and gives batches of arrays.
//! [`OutputFiles`] appends those in order.

mod numbering;
mod splitter;
mod thinning;

use std::path::{Path, PathBuf};

use hdf5_back::{Context, SealedFile, Snapshot, Type};
use numbering::Numbering;
use roo_store::{NewBranch, NewEventFile, NewStream, Records};
use serde::{Deserialize, Serialize};
pub use splitter::{Batch, Splitter};
pub use thinning::thin;

use crate::{BranchBatch, Compression, ErrorKind, Options, Result, Warnings};

/// A branch that so many first events all lack may have the wrong key.
const SUSPICIOUS_ABSENCES: u64 = 100;

/// Names a stream of some [`OutputFiles`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StreamId(pub(crate) usize);

/// What went into one output file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileReport {
    /// The file, as it was first named.
    pub path: PathBuf,
    /// Its size.
    pub bytes: u64,
    /// Its streams.
    pub streams: Vec<StreamReport>,
}

/// What went into one output stream.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StreamReport {
    /// The stream's name.
    pub name: String,
    /// The events written.
    pub events: u64,
    /// The branches that were absent from some of them, and from how many.
    pub absent: Vec<(String, u64)>,
}

/// The output streams of a job, and the files that they share. Dropping it abandons them.
#[derive(Default)]
pub struct OutputFiles {
    // Streams come first, so that they are dropped before their files.
    streams: Vec<OutputStream>,
    files: Vec<OutputFile>,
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
}

struct OutputBranch {
    branch: NewBranch,
    /// `None` if its references come with the numbers that they keep.
    ty: Option<Type>,
    numbering: Numbering,
    /// While all of its first entries are absent: what the events had in its collection's place.
    suspicion: Option<String>,
}

impl OutputFiles {
    /// Starts the file `path`, which gets the job's records even if it gets no stream. Paths that lead to the same
    /// file, however they are spelled, share it.
    pub fn open_file(&mut self, path: &Path, options: &Options) -> Result<()> {
        self.file_at(path, options).map(drop)
    }

    fn file_at(&mut self, path: &Path, options: &Options) -> Result<usize> {
        let identity = file_identity(path)?;
        if let Some(open) = self.files.iter().position(|file| file.identity == identity) {
            return Ok(open);
        }
        let file = NewEventFile::create(path, options)?;
        self.files.push(OutputFile { identity, compression: options.compression, file });
        Ok(self.files.len() - 1)
    }

    /// Starts the stream of `splitter` in the file `path`, with its scribes' branches and those that it copies.
    pub fn open_stream(&mut self, splitter: &Splitter, path: &Path, options: &Options) -> Result<StreamId> {
        let name = splitter.name();
        if splitter.branch_count() == 0 {
            let cause = format!("no scribe writes to stream {name}");
            return Err(ErrorKind::Invalid.because(cause).at(path.display()));
        }
        let file = self.file_at(path, options)?;
        if self.files[file].compression != options.compression {
            let (ours, theirs) = (options.compression, self.files[file].compression);
            let cause = format!("stream {name} asks for compression {ours}, but the file has {theirs}");
            return Err(ErrorKind::Invalid.because(cause).at(path.display()));
        }
        if splitter.holds_only_sync() {
            log::warn!(
                "{}: stream {name} will hold only sync objects; no other scribe names it",
                path.display()
            );
        }
        let mut stream = self.files[file].file.create_stream(name)?;
        let branches = splitter.create_branches(&mut stream)?.into_iter();
        let branches = branches.map(|(branch, ty)| OutputBranch {
            branch,
            ty,
            numbering: Numbering::default(),
            suspicion: None,
        });
        self.streams.push(OutputStream { name: name.to_owned(), file, stream, branches: branches.collect() });
        Ok(StreamId(self.streams.len() - 1))
    }

    /// Each file, for what else belongs in it.
    pub fn files(&mut self) -> impl Iterator<Item = &mut NewEventFile> {
        self.files.iter_mut().map(|output| &mut output.file)
    }

    /// Adds the events of `batch`, which a splitter like the stream's first has made. After a failure the files must
    /// be abandoned.
    pub fn append(&mut self, stream: StreamId, batch: &mut Batch, warnings: &mut Warnings) -> Result<()> {
        let OutputStream { stream, branches, .. } = &mut self.streams[stream.0];
        for (branch, entries) in branches.iter_mut().zip(&mut batch.branches) {
            branch.append(entries, warnings)?;
        }
        stream.add_events(&batch.events)
    }

    /// Shows `snapshot` all that has been appended.
    pub fn track(&mut self, snapshot: &mut Snapshot) -> Result<()> {
        (0..self.files.len()).try_for_each(|file| self.track_file(file, snapshot))
    }

    /// About the size that the largest file would have if it were sealed now, without its records.
    pub fn largest_size(&mut self) -> Result<u64> {
        (0..self.files.len()).try_fold(0, |most, file| {
            Ok(Snapshot::measure(|snapshot| self.track_file(file, snapshot))?.max(most))
        })
    }

    fn track_file(&mut self, number: usize, snapshot: &mut Snapshot) -> Result<()> {
        self.files[number].file.track(snapshot)?;
        for OutputStream { name: _, file: _, stream, branches } in
            self.streams.iter_mut().filter(|it| it.file == number)
        {
            stream.track(snapshot)?;
            for OutputBranch { branch, ty: _, numbering, suspicion } in branches {
                branch.track(snapshot)?;
                snapshot.track(numbering)?;
                snapshot.track(suspicion)?;
            }
        }
        Ok(())
    }

    /// Completes all files under their unfinished names.
    pub fn seal(self, records: &Records, warnings: &mut Warnings) -> Result<Vec<(SealedFile, FileReport)>> {
        let mut reports = vec![Vec::new(); self.files.len()];
        for stream in self.streams {
            reports[stream.file].push(stream.finish(warnings)?);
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

impl OutputStream {
    fn finish(mut self, warnings: &mut Warnings) -> Result<StreamReport> {
        let events = self.stream.entries();
        let mut absent = Vec::new();
        for output in &mut self.branches {
            output.voice_suspicion(warnings);
            let count = events - output.branch.writer().present();
            absent.extend((count > 0).then(|| (output.branch.name().to_owned(), count)));
        }
        self.stream.finish(self.branches.into_iter().map(|output| output.branch))?;
        Ok(StreamReport { name: self.name, events, absent })
    }
}

impl OutputBranch {
    fn append(&mut self, batch: &mut BranchBatch, warnings: &mut Warnings) -> Result<()> {
        let writer = self.branch.writer();
        let earlier = writer.entries();
        if writer.present() == 0 && earlier < SUSPICIOUS_ABSENCES {
            self.watch_absences(earlier, batch, warnings);
        }
        if let Some(ty) = &self.ty {
            self.numbering.renumber(ty, batch, &mut self.branch)?;
        }
        self.branch.append(&batch.block)
    }

    fn watch_absences(&mut self, earlier: u64, batch: &mut BranchBatch, warnings: &mut Warnings) {
        let values = &batch.block.values;
        let absences = values.places.iter().flatten().take_while(|&&place| place < 0).count() as u64;
        self.suspicion = self.suspicion.take().or(batch.instead.take());
        if earlier + absences >= SUSPICIOUS_ABSENCES {
            self.voice_suspicion(warnings);
        } else if !values.array.is_empty() {
            self.suspicion = None;
        }
    }

    fn voice_suspicion(&mut self, warnings: &mut Warnings) {
        if let Some(suspicion) = self.suspicion.take() {
            let place = self.branch.writer().group().place();
            warnings.warn("branches that may have the wrong key", || {
                format!("{place} is absent from all of the first events: {suspicion}")
            });
        }
    }
}
