//! Streams: branches of equal length, with one entry per event.

mod events;
mod new;
mod runs;

use std::sync::Arc;

use hdf5_back::{Context, Group};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

pub use events::Events;
pub use new::NewStream;
pub(crate) use new::{Shared, Tables};
pub use runs::RunReader;

use crate::identity::StoredPiece;
use crate::limits::{check_names, check_starts};
use crate::{Birth, Branch, Error, ErrorKind, Identities, IdentityReader, Outline, Result};
use runs::RunSpan;

const ATTRIBUTE: &str = "stream";

/// The group that holds, for each stream, the identities and runs that are too many for its description.
pub(crate) const TABLES: &str = "_events";

/// A stream of a file, in whatever format. A clone is the same stream.
#[derive(Clone)]
pub struct Stream(Arc<Opened>);

struct Opened {
    name: String,
    place: String,
    branches: Arc<[String]>,
    sync: Vec<String>,
    identities: Arc<Identities>,
    schema: Option<u64>,
    source: Source,
}

enum Source {
    Stored { root: Group, group: Group, format: u32, job: Option<Uuid>, runs: Vec<RunSpan>, more_runs: bool },
    Foreign(Box<dyn StreamSource>),
}

/// A stream in a format other than roo's.
pub trait StreamSource: Send + Sync {
    /// Opens the branch `name`, which the stream lists.
    fn branch(&self, name: &str) -> Result<Branch>;

    /// The branch of integers that gives each event's run, if there is one.
    fn run_branch(&self) -> Option<&str>;

    /// The reason, if the file has a branch `name` that cannot be read.
    fn why_unlisted(&self, name: &str) -> Option<Error>;
}

/// What is known of a stream in another format.
pub struct ForeignStream {
    /// The stream's name.
    pub name: String,
    /// The file and the stream, for messages.
    pub place: String,
    /// The names of the branches, in order.
    pub branches: Vec<String>,
    /// The branches whose values, together, identify an event.
    pub sync: Vec<String>,
    /// Which events it holds.
    pub identities: Identities,
    /// From [`Stream::digest`], if that is cheap. It spares a data set a second look at files that are alike.
    pub schema: Option<u64>,
}

#[derive(Default, Serialize, Deserialize)]
struct Description {
    entries: u64,
    branches: Vec<String>,
    sync: Vec<String>,
    runs: Vec<RunSpan>,
    /// Whether the runs go on in a series.
    #[serde(default)]
    more_runs: bool,
    #[serde(default)]
    births: Vec<Birth>,
    #[serde(default)]
    pieces: Vec<StoredPiece>,
    /// A digest of the branches' outlines.
    schema: Option<u64>,
    /// Format 1 has these two in place of the births and pieces.
    #[serde(skip_serializing)]
    lineage: Option<u64>,
    #[serde(default, skip_serializing)]
    parts: Vec<u64>,
}

impl Stream {
    /// `job` is the one that wrote the file.
    pub(crate) fn open(root: &Group, name: &str, format: u32, job: Option<Uuid>) -> Result<Self> {
        let group = root.group("stream", name)?;
        let (name, place) = (name.to_owned(), group.place().to_owned());
        let unfinished = || ErrorKind::Damaged.because("it was not finished").at(&place);
        let description: Description = group.description(ATTRIBUTE)?.ok_or_else(unfinished)?;
        description.check().at(|| &place)?;
        let Description { entries, branches, sync, runs, more_runs, births, pieces, schema, lineage, parts } =
            description;
        let identities = match lineage {
            Some(lineage) => Identities::whole(Birth::presumed(lineage, parts), entries),
            None => Identities::stored(births, &pieces, entries).at(|| &place)?,
        };
        let source = Source::Stored { root: root.clone(), group, format, job, runs, more_runs };
        let (branches, identities) = (branches.into(), identities.into());
        Ok(Self(Arc::new(Opened { name, place, branches, sync, identities, schema, source })))
    }

    /// A stream in another format.
    pub fn foreign(stream: ForeignStream, source: impl StreamSource + 'static) -> Self {
        let ForeignStream { name, place, branches, sync, identities, schema } = stream;
        let (branches, identities, source) =
            (branches.into(), identities.into(), Source::Foreign(Box::new(source)));
        Self(Arc::new(Opened { name, place, branches, sync, identities, schema, source }))
    }

    /// A number that is the same for streams whose branches have the same outlines.
    pub fn digest<'a>(outlines: impl IntoIterator<Item = &'a Outline>) -> u64 {
        let text = serde_json::to_vec(&Vec::from_iter(outlines)).expect("an outline is plain data");
        xxhash_rust::xxh3::xxh3_64(&text)
    }

    /// Whether `other` is a clone of this.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// The stream's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The file and the stream, for messages.
    pub fn place(&self) -> &str {
        &self.0.place
    }

    /// The number of events.
    #[inline]
    pub fn entries(&self) -> u64 {
        self.0.identities.entries()
    }

    /// The names of the branches, in the order they were declared.
    pub fn branch_names(&self) -> &[String] {
        &self.0.branches
    }

    /// The branches whose values, together, identify an event.
    pub fn sync_names(&self) -> &[String] {
        &self.0.sync
    }

    /// Which events it holds.
    pub fn identities(&self) -> &Arc<Identities> {
        &self.0.identities
    }

    /// Reads the identity of each event.
    pub fn identity_reader(&self) -> Result<IdentityReader> {
        IdentityReader::open(self.identities(), || self.tables())
    }

    /// Reads the run of each event.
    pub fn run_reader(&self) -> Result<RunReader> {
        match &self.0.source {
            Source::Stored { runs, more_runs, .. } => {
                RunReader::stored(runs, more_runs.then(|| self.tables()).transpose()?, self.entries())
            }
            Source::Foreign(source) => match source.run_branch() {
                Some(name) => RunReader::of_branch(&self.branch(name)?),
                None => RunReader::stored(&[], None, self.entries()),
            },
        }
    }

    /// Opens the branch `name`.
    pub fn branch(&self, name: &str) -> Result<Branch> {
        let unknown = || {
            self.why_unlisted(name)
                .unwrap_or_else(|| Error::unknown("branch", name, self.branch_names()).at(self.place()))
        };
        let is_listed = || self.branch_names().iter().any(|branch| branch == name);
        let branch = match &self.0.source {
            Source::Stored { group, format, .. } => Branch::open(group, name, *format),
            Source::Foreign(source) => source.branch(name),
        };
        let branch = branch.map_err(|error| if is_listed() { error } else { unknown() })?;
        check_entries(branch.entries(), self.entries()).at(|| branch.place())?;
        Ok(branch)
    }

    /// The reason, if a ROOT file has a branch `name` that cannot be decoded, and so is not among the stream's.
    pub fn why_unlisted(&self, name: &str) -> Option<Error> {
        if let Source::Foreign(source) = &self.0.source { source.why_unlisted(name) } else { None }
    }

    /// Opens every branch.
    pub fn branches(&self) -> Result<Vec<Branch>> {
        self.branch_names().iter().map(|name| self.branch(name)).collect()
    }

    pub(crate) fn shared_branch_names(&self) -> &Arc<[String]> {
        &self.0.branches
    }

    /// The [digest](Self::digest) of its branches, if that is known without opening them.
    pub(crate) fn schema(&self) -> Option<u64> {
        self.0.schema
    }

    /// The job that wrote it, if that is known.
    pub(crate) fn job(&self) -> Option<Uuid> {
        if let Source::Stored { job, .. } = self.0.source { job } else { None }
    }

    fn tables(&self) -> Result<Group> {
        match &self.0.source {
            Source::Stored { root, .. } => root.group("group", TABLES)?.group("stream", self.name()),
            Source::Foreign(_) => {
                Err(ErrorKind::Unsupported.because("its identities have gaps").at(self.place()))
            }
        }
    }
}

impl Description {
    fn check(&self) -> Result<()> {
        check_names("branches", &self.branches)?;
        check_names("sync branches", &self.sync)?;
        check_starts("runs", self.runs.iter().map(|span| span.from), self.entries)
    }
}

fn check_entries(entries: u64, wanted: u64) -> Result<()> {
    let differs = || ErrorKind::Damaged.because(format!("it has {entries} entries, but its stream {wanted}"));
    (entries == wanted).then_some(()).ok_or_else(differs)
}
