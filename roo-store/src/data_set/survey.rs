//! Looks at each file of a data set once, on all threads, and keeps what is needed to plan without opening it again.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use hdf5_back::Context;
use parking_lot::Mutex;
use uuid::Uuid;

use crate::{Birth, ErrorKind, EventFile, Identities, Options, Result, Shards, Stream};

/// A data set of at most this many files keeps them open.
const KEPT_OPEN: usize = 8;

/// What is known of some files.
pub(crate) struct Survey {
    /// For each file, its streams in order.
    pub files: Vec<Vec<Part>>,
    pub shards: Shards,
}

/// One stream of one file. A clone is the same part.
#[derive(Clone)]
pub(crate) struct Part {
    pub file: Arc<Input>,
    pub stream: String,
    pub identities: Arc<Identities>,
    pub branches: Arc<[String]>,
    pub sync: Vec<String>,
    pub schema: Option<u64>,
    job: Option<Uuid>,
}

/// A file, which is open while something reads it.
pub(crate) struct Input {
    pub path: PathBuf,
    pub bytes: u64,
    /// The jobs that led to it, if its events have only a presumed birth to go by.
    pub history: Vec<Uuid>,
    options: Options,
    is_database: bool,
    open: Mutex<Weak<EventFile>>,
    _kept: Option<Arc<EventFile>>,
}

impl Survey {
    /// `visit` gets each file, in order.
    pub fn take(
        paths: &[PathBuf],
        options: &Options,
        mut visit: impl FnMut(&EventFile) -> Result<()>,
    ) -> Result<Self> {
        let mut survey = Self { files: Vec::new(), shards: Shards::default() };
        let look = |(): &mut (), path: &PathBuf| {
            let file = Arc::new(EventFile::open(path, options)?);
            Ok((Part::all_of(&file, path, options, paths.len() <= KEPT_OPEN)?, file))
        };
        // Thousands of files have the same thousands of names.
        let mut names = HashSet::<Arc<[String]>>::new();
        let note = |(mut parts, file): (Vec<Part>, Arc<EventFile>)| {
            for part in &mut parts {
                part.branches = names.get(&part.branches).unwrap_or(&part.branches).clone();
                names.insert(part.branches.clone());
            }
            survey.shards.add(file.shards(), file.place());
            survey.files.push(parts);
            visit(&file)
        };
        options.pool.in_order(paths.iter(), || Ok(()), look, note)?;
        Ok(survey)
    }
}

impl Part {
    /// With `keep`, the file stays open.
    pub fn all_of(file: &Arc<EventFile>, path: &Path, options: &Options, keep: bool) -> Result<Vec<Self>> {
        Self::of_streams(file, &file.streams()?, path, options, keep)
    }

    pub fn of_streams(
        file: &Arc<EventFile>,
        streams: &[Stream],
        path: &Path,
        options: &Options,
        keep: bool,
    ) -> Result<Vec<Self>> {
        let is_presumed =
            streams.iter().flat_map(|stream| stream.identities().births()).any(Birth::is_presumed);
        let history = if is_presumed { file.history().unwrap_or_default() } else { Vec::new() };
        let input = Arc::new(Input {
            path: path.to_owned(),
            bytes: path.metadata().at(|| path.display())?.len(),
            history: history.iter().map(|job| job.id).collect(),
            options: options.clone(),
            is_database: file.is_database(),
            open: Mutex::new(Arc::downgrade(file)),
            _kept: keep.then(|| file.clone()),
        });
        let part = |stream: &Stream| Self {
            file: input.clone(),
            stream: stream.name().to_owned(),
            identities: stream.identities().clone(),
            branches: stream.shared_branch_names().clone(),
            sync: stream.sync_names().to_vec(),
            schema: stream.schema(),
            job: stream.job(),
        };
        Ok(streams.iter().map(part).collect())
    }

    pub fn entries(&self) -> u64 {
        self.identities.entries()
    }

    pub fn place(&self) -> String {
        format!("{}, stream {}", self.file.path.display(), self.stream)
    }

    pub fn is_in_file_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.file, &other.file)
    }

    /// Opens the file, unless it is open, and the stream.
    pub fn open(&self) -> Result<(Arc<EventFile>, Stream)> {
        let mut open = self.file.open.lock();
        let Input { path, options, is_database, .. } = &*self.file;
        let reopen = if *is_database {
            EventFile::open_database
        } else {
            |path: &Path, options: &Options| EventFile::open(path, options)
        };
        let file = open.upgrade().map_or_else(|| reopen(path, options).map(Arc::new), Ok)?;
        *open = Arc::downgrade(&file);
        drop(open);
        let stream = file.stream(&self.stream)?;
        if *stream.identities() != self.identities || stream.job() != self.job {
            return Err(ErrorKind::Mismatch
                .because("it was replaced after the data set was opened")
                .at(stream.place()));
        }
        Ok((file, stream))
    }
}
