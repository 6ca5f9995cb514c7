//! Writes a stream.

use std::sync::Arc;

use hdf5_back::{ArrayWriter, Context, Group, Snapshot, Storage, Type};
use parking_lot::Mutex;

use super::runs::RunWriter;
use super::{ATTRIBUTE, Description, Events, Stream, TABLES, check_entries};
use crate::identity::IdentityWriter;
use crate::{Birth, BranchClass, ErrorKind, NewBranch, Outline, Result};

/// Stretches of single events that are gathered before they are stored.
const GATHERED: usize = 1024;

/// A stream being written. The caller fills each branch, and says which events those entries are.
pub struct NewStream {
    group: Group,
    description: Description,
    identities: IdentityWriter,
    runs: RunWriter,
    tables: Tables,
    /// Those that [`add_event`](Self::add_event) has not stored yet. `description.entries` leaves them out.
    gathered: Events,
    entries: u64,
}

/// What the streams of one new file have in common.
pub(crate) struct Shared {
    root: Group,
    /// Of the events that are born in the file.
    birth: Birth,
    /// The group of all their [`Tables`], once one needs it.
    tables: Mutex<Option<Group>>,
    /// The places of those that have not finished.
    unfinished: Mutex<Vec<String>>,
}

/// Makes the series of a stream's identities and runs. Most streams need none, and get no group for them.
pub(crate) struct Tables {
    file: Arc<Shared>,
    stream: String,
    own: Option<Group>,
}

impl NewStream {
    pub(crate) fn create(file: &Arc<Shared>, name: &str) -> Result<Self> {
        let group = file.root.create_group("stream", name)?;
        file.unfinished.lock().push(group.place().to_owned());
        Ok(Self {
            group,
            description: Description::default(),
            identities: IdentityWriter::default(),
            runs: RunWriter::default(),
            tables: Tables { file: file.clone(), stream: name.to_owned(), own: None },
            gathered: Events::default(),
            entries: 0,
        })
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
        let writer = ArrayWriter::create(self.group.create_group("branch", name)?, ty.clone(), storage)?;
        self.description.branches.push(name.to_owned());
        Ok(NewBranch::new(
            Outline { name: name.to_owned(), ty, class, layout: storage.layout, optional: false },
            writer,
        ))
    }

    /// Starts a branch for copies of the entries of one that has `outline`.
    pub fn create_like(&mut self, Outline { name, ty, class, layout, .. }: &Outline) -> Result<NewBranch> {
        self.create_branch(name, ty.clone(), Storage { layout: *layout, chunk_bytes: None }, class.clone())
    }

    /// Adds the branch `name` to those that identify an event.
    pub fn add_sync(&mut self, name: &str) {
        self.description.sync.push(name.to_owned());
    }

    /// The number of events so far.
    pub fn entries(&self) -> u64 {
        self.entries
    }

    /// Counts `count` events of `run` that are born in this file. Its streams pair by position.
    pub fn add_entries(&mut self, count: u64, run: Option<u64>) {
        self.gathered.extend(&self.tables.file.birth, self.entries..self.entries + count, run);
        self.entries += count;
    }

    /// Counts the event `index` of `birth`, which belongs to `run`.
    #[inline]
    pub fn add_event(&mut self, birth: &Birth, index: u64, run: Option<u64>) -> Result<()> {
        self.gathered.push(birth, index, run);
        self.entries += 1;
        if self.gathered.stretches.len() < GATHERED { Ok(()) } else { self.store_gathered() }
    }

    /// Counts `events`.
    pub fn add_events(&mut self, events: &Events) -> Result<()> {
        self.store_gathered()?;
        self.entries += events.len();
        self.store(events)
    }

    fn store_gathered(&mut self) -> Result<()> {
        let mut gathered = std::mem::take(&mut self.gathered);
        self.store(&gathered)?;
        gathered.clear();
        self.gathered = gathered;
        Ok(())
    }

    fn store(&mut self, events: &Events) -> Result<()> {
        let births: Vec<_> = events.births.iter().map(|birth| self.identities.note(birth)).collect();
        for stretch in &events.stretches {
            self.runs.set(self.description.entries, stretch.run, &mut self.tables)?;
            let added = self.identities.add(births[stretch.birth], stretch.indices.clone(), &mut self.tables);
            added.at(|| self.group.place())?;
            self.description.entries += stretch.indices.end - stretch.indices.start;
        }
        Ok(())
    }

    /// Shows `snapshot` the events that have been counted. The caller shows it each branch.
    pub fn track(&mut self, snapshot: &mut Snapshot) -> Result<()> {
        let Self { group: _, description, identities, runs, tables, gathered, entries } = self;
        snapshot.track(description)?;
        snapshot.track(gathered)?;
        snapshot.track(entries)?;
        identities.track(snapshot, tables)?;
        runs.track(snapshot, tables)
    }

    /// Completes `branches`, which must be all of this stream's and have an entry per event, and then the stream.
    pub fn finish(mut self, branches: impl IntoIterator<Item = NewBranch>) -> Result<()> {
        self.store_gathered()?;
        let Self { group, mut description, identities, runs, mut tables, entries, .. } = self;
        let finish = |mut branch: NewBranch| {
            let writer = branch.writer();
            check_entries(writer.entries(), entries).at(|| writer.group().place())?;
            branch.finish()
        };
        let outlines: Vec<_> = branches.into_iter().map(finish).collect::<Result<_>>()?;
        description.schema = Some(Stream::digest(&outlines));
        (description.births, description.pieces) = identities.finish(&mut tables)?;
        (description.runs, description.more_runs) = runs.finish()?;
        description.check().at(|| group.place())?;
        group.describe(ATTRIBUTE, &description)?;
        tables.file.unfinished.lock().retain(|place| place != group.place());
        Ok(())
    }
}

impl Shared {
    pub fn new(root: &Group) -> Arc<Self> {
        Arc::new(Self {
            root: root.clone(),
            birth: Birth::here(),
            tables: Mutex::default(),
            unfinished: Mutex::default(),
        })
    }

    pub fn check_finished(&self) -> Result<()> {
        let unfinished = |place| Err(ErrorKind::Invalid.because("it was not finished").at(place));
        self.unfinished.lock().first().map_or(Ok(()), unfinished)
    }
}

impl Tables {
    /// Tracks `series`, which is made only when it is needed.
    pub fn track(
        &mut self,
        snapshot: &mut Snapshot,
        series: &mut Option<ArrayWriter>,
        name: &str,
        ty: Type,
    ) -> Result<()> {
        if snapshot.tracked(series.is_some())? && series.is_none() {
            *series = Some(self.create(name, ty)?);
        }
        series.as_mut().map_or(Ok(()), |series| series.track(snapshot))
    }

    pub fn create(&mut self, name: &str, ty: Type) -> Result<ArrayWriter> {
        let own = match (&mut self.own, &mut *self.file.tables.lock()) {
            (Some(own), _) => own,
            (unmade, Some(all)) => unmade.insert(all.create_group("stream", &self.stream)?),
            (unmade, all) => {
                let all = all.insert(self.file.root.create_group("group", TABLES)?);
                unmade.insert(all.create_group("stream", &self.stream)?)
            }
        };
        ArrayWriter::create(own.create_group("series", name)?, ty, Storage::default())
    }
}
