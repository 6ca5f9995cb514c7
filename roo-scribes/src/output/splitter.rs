//! Runs the scribes of one output stream.

use std::path::{Path, PathBuf};

use hdf5_back::{Context, Type};
use roo_store::{
    Birth, Choice, Copier, DataSet, Events, Move, NewBranch, NewStream, Outline, Positions, Shape,
};

use super::thinning::Log;
use crate::{BranchBatch, BranchOutput, Error, ErrorKind, Event, Placement, Result, Scribe, Thin};

/// The bytes per branch of a batch that stays in the processor's cache.
const BRANCH_BYTES: usize = 64 << 10;

/// Counting the bytes of every column can cost more than an event does, but it is done at least this often.
const MAX_UNCOUNTED: usize = 256;

/// Splits events into arrays for one stream. Each thread has its own.
///
/// After a failure or a panic its branches are out of step, and it must be dropped.
pub struct Splitter {
    name: String,
    path: PathBuf,
    branches: Vec<Split>,
    /// For the input's branches that go along, with the positions in the input of the events since the last batch.
    copies: Option<(Copier, Positions)>,
    /// Whether any branch waits for the others between its steps.
    has_second_pass: bool,
    pub(super) log: Option<Log>,
    events: Events,
    /// The bytes at which it is full.
    room: usize,
    /// The events since the last batch, and how many those will be when the bytes are next counted.
    added: usize,
    next_count: usize,
    /// The entries in earlier batches, if it is known to be the stream's only splitter.
    earlier: Option<u64>,
}

struct Split {
    output: Box<dyn BranchOutput>,
    has_second_pass: bool,
    is_sync: bool,
    placement: Placement,
}

/// Some events of one stream, as arrays.
#[derive(Default)]
pub struct Batch {
    pub(super) events: Events,
    pub(super) branches: Vec<BranchBatch>,
}

impl Batch {
    /// The size of its arrays.
    pub fn bytes(&self) -> usize {
        self.branches.iter().map(|branch| branch.block.values.array.bytes()).sum()
    }
}

impl Splitter {
    /// For the stream `name` of the file `path`, with those of `scribes` that write to it.
    pub fn new(name: &str, path: &Path, scribes: &[Box<dyn Scribe>]) -> Result<Self> {
        let mut splitter = Self {
            name: name.to_owned(),
            path: path.to_owned(),
            branches: Vec::new(),
            copies: None,
            has_second_pass: false,
            log: None,
            events: Events::default(),
            room: 0,
            added: 0,
            next_count: 1,
            earlier: None,
        };
        for scribe in scribes {
            if !splitter.takes(scribe) {
                continue;
            }
            let placement = scribe.placement().clone();
            let output = scribe.open_output().at(|| splitter.place_of(&placement))?;
            let has_second_pass = output.has_second_pass();
            splitter.has_second_pass |= has_second_pass;
            splitter.branches.push(Split { output, has_second_pass, is_sync: scribe.is_sync(), placement });
        }
        splitter.room = BRANCH_BYTES * splitter.branches.len();
        if scribes.iter().any(|scribe| scribe.placement().thin != Thin::No) {
            let thinned =
                Vec::from_iter(splitter.outlines().into_iter().filter(|(_, thin)| *thin != Thin::No));
            thinned.iter().try_for_each(|(outline, _)| outline.check_thinnable()).at(|| splitter.place())?;
            splitter.log = Some(Log::new(!thinned.is_empty()));
        }
        Ok(splitter)
    }

    /// Prepares to copy the branches of `data` that `choice` names, and its sync branches, unless a scribe writes one of
    /// that name. All splitters of a stream must then [`copy`](Self::copy) with a clone.
    pub fn copier(&self, data: &DataSet, choice: &Choice) -> Result<Copier> {
        let sync = data.sync_names(0)?;
        if let Some(it) = self.branches.iter().find(|it| !it.is_sync && sync.contains(&it.placement.branch)) {
            let cause = "it identifies the input's events, so only a SyncScribe may write it";
            return Err(ErrorKind::Invalid.because(cause).at(self.place_of(&it.placement)));
        }
        let written = Vec::from_iter(self.branches.iter().map(|branch| branch.placement.branch.as_str()));
        Copier::new(data, choice, &written).at(|| self.place())
    }

    /// Gives its stream the branches of `copier` too, before that is opened.
    pub fn copy(&mut self, copier: Copier) {
        self.widen(BRANCH_BYTES * copier.columns().len());
        self.copies = Some((copier, Positions::Range(0..0)));
    }

    fn copied(&self) -> &[roo_store::Column] {
        self.copies.as_ref().map_or(&[], |(copier, _)| copier.columns())
    }

    /// Says that the job reads lists that were thinned, so that its stream records where their objects once were. All
    /// splitters of a job must be told, before their streams are opened.
    pub fn expect_thinned_input(&mut self) {
        let is_list =
            |(outline, _): &(Outline, _)| outline.class.as_ref().is_none_or(|it| it.shape != Shape::Single);
        self.log = Some(Log::new(self.outlines().iter().any(is_list)));
    }

    /// Whether its batches must go through [`thin`](super::thin).
    pub(crate) fn thins(&self) -> bool {
        self.log.is_some()
    }

    /// Its scribes' branches, and then those that are copied.
    pub(super) fn outlines(&self) -> Vec<(Outline, Thin)> {
        let outline = |Split { output, placement, .. }: &Split| {
            let ((ty, class), name, layout) =
                (output.describe(), placement.branch.clone(), placement.storage().layout);
            (Outline { name, ty, class, layout, optional: true }, placement.thin)
        };
        let copied = self.copied().iter().map(|column| (column.outline.clone(), Thin::No));
        self.branches.iter().map(outline).chain(copied).collect()
    }

    /// Says that the stream has no other splitter, so that errors can name its entries.
    pub(crate) fn alone(self) -> Self {
        Self { earlier: Some(0), ..self }
    }

    /// Lets it take `bytes` more before it [is full](Self::is_full).
    pub fn widen(&mut self, bytes: usize) {
        self.room += bytes;
    }

    /// Has it be [full](Self::is_full) at `bytes`, if not before.
    pub fn narrow(&mut self, bytes: usize) {
        self.room = self.room.min(bytes);
    }

    /// Whether `scribe` writes to this stream.
    pub(crate) fn takes(&self, scribe: &dyn Scribe) -> bool {
        scribe.is_sync() || scribe.placement().stream == self.name
    }

    /// Adds `event`, which is number `index` of `birth`. All scribes make their objects, then all set their
    /// references, and then all store. A collection that the event lacks is stored as absent.
    #[inline(always)]
    pub fn add(&mut self, event: &Event, birth: &Birth, index: u64) -> Result<()> {
        for at in 0..self.branches.len() {
            let Split { output, has_second_pass, is_sync, .. } = &mut self.branches[at];
            match if *has_second_pass { output.make_persistent(event) } else { output.write(event) } {
                Ok(is_present) if is_present || !*is_sync => {}
                Ok(_) => return Err(self.lacks_sync(at)),
                Err(error) => return Err(self.in_event(error, at, event)),
            }
        }
        if self.has_second_pass {
            self.second_pass(event)?;
        }
        if let Some(log) = &mut self.log {
            log.add(event);
        }
        self.added += 1;
        self.events.push(birth, index, event.run());
        Ok(())
    }

    /// Says where in the input the event lies that was just [added](Self::add), for the branches that are copied.
    #[inline(always)]
    pub fn note_position(&mut self, position: u64) {
        if let Some((_, positions)) = &mut self.copies {
            positions.push(position);
        }
    }

    #[inline(never)]
    fn second_pass(&mut self, event: &Event) -> Result<()> {
        self.for_second_pass(event, |output| output.fill_refs(event))?;
        self.for_second_pass(event, |output| output.store())
    }

    #[inline(always)]
    fn for_second_pass(
        &mut self,
        event: &Event,
        step: impl Fn(&mut dyn BranchOutput) -> Result<()>,
    ) -> Result<()> {
        let mut waiting = self.branches.iter_mut().enumerate().filter(|(_, branch)| branch.has_second_pass);
        let failure = waiting.find_map(|(at, branch)| Some((at, step(&mut *branch.output).err()?)));
        failure.map_or(Ok(()), |(at, error)| Err(self.in_event(error, at, event)))
    }

    /// Says that events of `birth` were looked at, though perhaps none is added.
    pub fn note_birth(&mut self, birth: &Birth) {
        self.events.note_birth(birth);
    }

    /// Whether it is time to [`take`](Self::take) a batch.
    #[inline(always)]
    pub fn is_full(&mut self) -> bool {
        self.added >= self.next_count && self.count_bytes()
    }

    fn count_bytes(&mut self) -> bool {
        let bytes = self.bytes();
        let fitting = self.room.saturating_sub(bytes) / (bytes / self.added).max(1);
        self.next_count = self.added + fitting.min(self.added).min(MAX_UNCOUNTED);
        fitting == 0
    }

    /// The bytes that wait to be [taken](Self::take).
    pub fn bytes(&self) -> usize {
        let copied = self.copies.as_ref().map_or(0, |(copier, _)| copier.event_bytes() as usize * self.added);
        self.branches.iter().map(|branch| branch.output.bytes()).sum::<usize>() + copied
    }

    /// Replaces `batch` with the events added since the last call, and goes on in the memory of the old one, which
    /// must be empty or of this stream.
    pub fn take(&mut self, batch: &mut Batch) -> Result<()> {
        std::mem::swap(&mut self.events, &mut batch.events);
        self.events.clear();
        self.next_count = (self.added / 8).clamp(1, MAX_UNCOUNTED);
        self.earlier = self.earlier.map(|earlier| earlier + self.added as u64);
        self.added = 0;
        let mut used = std::mem::take(&mut batch.branches).into_iter();
        for at in 0..self.branches.len() {
            let entries = self.branches[at].output.take(used.next().map(|used| used.block.values.array));
            batch.branches.push(entries.at(|| self.place_of(&self.branches[at].placement))?);
        }
        if let Some((copier, positions)) = &mut self.copies {
            // The new arrays can then have the memory of the old ones.
            drop(used);
            let copied = copier.copy(&std::mem::replace(positions, Positions::Range(0..0)))?;
            batch.branches.extend(copied.branches.into_iter().map(BranchBatch::from));
            if let Some(log) = &mut self.log {
                log.add_moves(copied.moves);
            }
        }
        Ok(())
    }

    /// The number of its branches. A stream with none cannot be opened.
    pub fn branch_count(&self) -> usize {
        self.branches.len() + self.copied().len()
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn holds_only_sync(&self) -> bool {
        self.copies.is_none() && self.branches.iter().all(|branch| branch.is_sync)
    }

    /// Those of scribes come with their types, since their references are yet to be numbered.
    pub(super) fn create_branches(&self, stream: &mut NewStream) -> Result<Vec<(NewBranch, Option<Type>)>> {
        let create = |Split { output, is_sync, placement, .. }: &Split| {
            if *is_sync {
                stream.add_sync(&placement.branch);
            }
            let (ty, class) = output.describe();
            Ok((stream.create_branch(&placement.branch, ty.clone(), placement.storage(), class)?, Some(ty)))
        };
        let mut branches = self.branches.iter().map(create).collect::<Result<Vec<_>>>()?;
        self.copied()
            .iter()
            .filter(|column| column.is_sync)
            .for_each(|column| stream.add_sync(column.name()));
        let moves = self.log.as_ref().filter(|log| log.records_moves).map(|_| Move::outline());
        for outline in self.copied().iter().map(|column| &column.outline).chain(&moves) {
            branches.push((stream.create_like(outline)?, None));
        }
        Ok(branches)
    }

    /// The file and the stream, for messages.
    pub(crate) fn place(&self) -> String {
        format!("{}, stream {}", self.path.display(), self.name)
    }

    fn place_of(&self, placement: &Placement) -> String {
        format!("{}, branch {}", self.place(), placement.branch)
    }

    #[cold]
    fn in_event(&self, error: Error, branch: usize, event: &Event) -> Error {
        let place = self.place_of(&self.branches[branch].placement);
        error.at(match self.earlier {
            Some(earlier) => format!("{place}, entry {}", earlier + self.added as u64),
            None => format!("{place}, event {}", event.index()),
        })
    }

    #[cold]
    fn lacks_sync(&self, branch: usize) -> Error {
        let key = &self.branches[branch].placement.key;
        ErrorKind::NotFound.because(format!("the event has no sync object \"{key}\"")).at(self.place())
    }
}
