//! Streams: branches of equal length, with one entry per event.

use std::sync::Arc;

use foldhash::HashMap;
use hdf5_back::{ArrayWriter, Group, Storage, Type};
use serde::{Deserialize, Serialize};

use super::{Branch, BranchClass, NewBranch};
use crate::{Error, ErrorKind, Result};

const ATTRIBUTE: &str = "stream";

#[derive(Serialize, Deserialize)]
struct Description {
    entries: u64,
    branches: Vec<String>,
    sync: Vec<String>,
    lineage: Lineage,
    /// Of a merged stream: the lineages that it was joined from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    parts: Vec<Lineage>,
    runs: Vec<RunSpan>,
}

/// From entry `from` on, the events of a stream belong to `run`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunSpan {
    /// The first entry.
    pub from: u64,
    /// The run, if the events have one.
    pub run: Option<u64>,
}

/// A digest of which events a stream holds, in which order, and which job wrote them.
///
/// Streams of one lineage are in step by construction, so they pair up without a look at their sync values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Lineage(u64);

impl Lineage {
    /// A lineage that no other job has.
    pub fn unique() -> Self {
        let (high, low) = uuid::Uuid::new_v4().as_u64_pair();
        Self(high ^ low)
    }

    /// This lineage, followed by `number`.
    #[inline]
    pub fn then(self, number: u64) -> Self {
        Self(xxhash_rust::xxh3::xxh3_64_with_seed(&number.to_le_bytes(), self.0))
    }

    /// This lineage, followed by all events of `other`. The same streams in the same order always give the same.
    fn join(self, other: Self) -> Self {
        Self(!self.0).then(other.0)
    }
}

/// A stored stream.
#[derive(Clone)]
pub struct Stream {
    name: String,
    group: Group,
    /// The format version of its file.
    format: u32,
    description: Arc<Description>,
    /// Branches that are open already.
    ahead: Arc<HashMap<String, Branch>>,
}

impl Stream {
    pub(super) fn open(root: &Group, name: &str, format: u32) -> Result<Self> {
        let group = root.group("stream", name)?;
        let unfinished = || ErrorKind::Damaged.because("it was not finished").at(group.place());
        let description = Arc::new(group.description(ATTRIBUTE)?.ok_or_else(unfinished)?);
        Ok(Self { name: name.to_owned(), group, format, description, ahead: Arc::default() })
    }

    /// The stream's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The file and the stream, for messages.
    pub fn place(&self) -> &str {
        self.group.place()
    }

    /// The number of events.
    pub fn entries(&self) -> u64 {
        self.description.entries
    }

    /// The names of the branches, in the order they were declared.
    pub fn branch_names(&self) -> &[String] {
        &self.description.branches
    }

    /// The branches whose values, together, identify an event.
    pub fn sync_names(&self) -> &[String] {
        &self.description.sync
    }

    /// Which events it holds.
    pub fn lineage(&self) -> Lineage {
        self.description.lineage
    }

    /// The lineages of the streams that were merged into this one, however indirectly, or else its own.
    pub fn parts(&self) -> &[Lineage] {
        let Description { lineage, parts, .. } = &*self.description;
        if parts.is_empty() { std::slice::from_ref(lineage) } else { parts }
    }

    /// Where the run changes.
    pub fn runs(&self) -> &[RunSpan] {
        &self.description.runs
    }

    /// The run of `entry`, if it has one.
    #[inline]
    pub fn run_of(&self, entry: u64) -> Option<u64> {
        self.runs()[..self.runs().partition_point(|span| span.from <= entry)].last()?.run
    }

    /// Opens the branch `name`.
    pub fn branch(&self, name: &str) -> Result<Branch> {
        if let Some(branch) = self.ahead.get(name) {
            return Ok(branch.clone());
        }
        let branch = Branch::open(&self.group, name, self.format).map_err(|error| {
            let listed = self.branch_names().iter().any(|branch| branch == name);
            if listed { error } else { Error::unknown("branch", name, self.branch_names()).at(self.place()) }
        })?;
        check_entries(branch.series().group(), branch.series().entries(), self.entries())?;
        Ok(branch)
    }

    /// Opens the branch `name`, and keeps it for [`branch`](Self::branch).
    pub fn open_ahead(&mut self, name: &str) -> Result<Branch> {
        let branch = self.branch(name)?;
        Arc::make_mut(&mut self.ahead).insert(name.to_owned(), branch.clone());
        Ok(branch)
    }

    /// Opens every branch.
    pub fn branches(&self) -> Result<Vec<Branch>> {
        self.branch_names().iter().map(|name| self.branch(name)).collect()
    }
}

fn check_entries(branch: &Group, entries: u64, wanted: u64) -> Result<()> {
    let differs = || ErrorKind::Damaged.because(format!("it has {entries} entries, but its stream {wanted}"));
    (entries == wanted).then_some(()).ok_or_else(|| differs().at(branch.place()))
}

/// A stream being written. The caller fills each branch, and counts the events with [`add_entries`](Self::add_entries).
pub struct NewStream {
    group: Group,
    description: Description,
}

impl NewStream {
    pub(super) fn create(root: &Group, name: &str) -> Result<Self> {
        let (branches, sync, parts, runs) = Default::default();
        let description = Description { entries: 0, branches, sync, lineage: Lineage(0), parts, runs };
        Ok(Self { group: root.create_group("stream", name)?, description })
    }

    /// The file and the stream, for messages.
    pub fn place(&self) -> &str {
        self.group.place()
    }

    /// Starts a branch whose entries are of type `ty`. Imported data has no class.
    pub fn create_branch(
        &mut self,
        name: &str,
        ty: Type,
        storage: Storage,
        class: Option<BranchClass>,
    ) -> Result<NewBranch> {
        let writer = ArrayWriter::create(self.group.create_group("branch", name)?, ty, storage)?;
        self.description.branches.push(name.to_owned());
        Ok(NewBranch::new(name, writer, class))
    }

    /// Adds the branch `name` to those that identify an event.
    pub fn add_sync(&mut self, name: &str) {
        self.description.sync.push(name.to_owned());
    }

    /// The number of events so far.
    pub fn entries(&self) -> u64 {
        self.description.entries
    }

    /// Counts `count` more events, all of `run`.
    #[inline]
    pub fn add_entries(&mut self, count: u64, run: Option<u64>) {
        let Description { entries, runs, .. } = &mut self.description;
        if count > 0 && runs.last().and_then(|span| span.run) != run {
            runs.push(RunSpan { from: *entries, run });
        }
        *entries += count;
    }

    /// Adds every event of `source`. `branches` are this stream's, and each gets the entries of its namesake.
    pub fn append(&mut self, source: &Stream, branches: &mut [NewBranch]) -> Result<()> {
        branches.iter_mut().try_for_each(|branch| branch.copy_all(&source.branch(branch.name())?))?;
        let mut done = 0;
        for end in source.runs().iter().map(|span| span.from).chain([source.entries()]) {
            self.add_entries(end.saturating_sub(done), source.run_of(done));
            done = end;
        }
        self.description.parts.extend(source.parts());
        Ok(())
    }

    /// Like [`finish`](Self::finish), for a stream filled by [`append`](Self::append). Streams that are merged
    /// from the same parts get the same lineage, in however many stages.
    pub fn finish_merged(self, branches: impl IntoIterator<Item = NewBranch>) -> Result<()> {
        let lineage = self.description.parts.iter().copied().reduce(Lineage::join);
        self.finish(branches, lineage.unwrap_or_else(Lineage::unique))
    }

    /// Completes `branches`, which must be all of this stream's and have an entry per event, and then the stream.
    pub fn finish(mut self, branches: impl IntoIterator<Item = NewBranch>, lineage: Lineage) -> Result<()> {
        for mut branch in branches {
            let writer = branch.writer();
            check_entries(writer.group(), writer.entries(), self.entries())?;
            branch.finish()?;
        }
        self.description.lineage = lineage;
        self.group.describe(ATTRIBUTE, &self.description)
    }
}
