//! The scribes that read, at work on the streams of one event.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock, Weak};

use hdf5_back::Context;
use parking_lot::Mutex;
use roo_store::{Block, Branch, BranchReader, DataSet, KeyReader, Pairing, Positions, Stream, SyncKeys};

use crate::scribes::ThinnedInput;
use crate::{BranchInput, Error, ErrorKind, Event, Result, Scribe};

/// Names a scribe of an [`Input`] or of a [`ConversionManager`](crate::ConversionManager).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScribeId(pub(crate) usize);

/// Runs the scribes that read, on one thread: [`enter`](Self::enter) a block, [`seek`](Self::seek) one of its rows,
/// and [`load`](Self::load) what is needed of that event.
#[derive(Default)]
pub struct Input {
    scribes: Vec<Box<dyn Scribe>>,
    shared: SharedBranches,
    /// The first leads: its entries are the events.
    streams: Vec<InputStream>,
    /// One per scribe, once the streams are named.
    branches: Vec<InputBranch>,
    row: u64,
    /// Counts events, so that nothing needs resetting between them.
    serial: u64,
    requested: Vec<ScribeId>,
}

/// Lets the [`Input`]s of a job's threads, which have the same scribes, open and decode each branch once.
#[derive(Clone, Default)]
pub struct SharedBranches(Arc<Mutex<HashMap<FileOfStream, Weak<OpenBranches>>>>);

/// The number of a stream, and of one of its files.
type FileOfStream = [usize; 2];

/// One per scribe. `None` if the file lacks its branch.
type OpenBranches = Vec<OnceLock<Result<Option<(Branch, BranchReader)>>>>;

#[doc(alias = "RooInputStream")]
struct InputStream {
    name: String,
    file: Option<OpenFile>,
    entries: Entries,
    /// The serial of the last event looked for, and its entry here.
    located: (u64, Option<u64>),
}

struct OpenFile {
    number: usize,
    stream: Stream,
    _shared: Arc<OpenBranches>,
}

/// The entry that a stream has for a row.
enum Entries {
    None,
    From(u64),
    Listed(Positions),
    /// The rows are entries of the leading stream.
    Paired(Box<Pairing>),
}

struct InputBranch {
    stream: usize,
    reader: Option<Box<dyn BranchInput>>,
    /// If it needs neither a search for its entry nor a second pass: the entry of row 0.
    quick_from: Option<u64>,
    has_second_pass: bool,
    /// The serial of the last event that it ran for.
    done: u64,
    /// The serial of the event whose objects wait for the second pass, or 0.
    waiting: u64,
}

impl Input {
    /// An input with no scribe yet, which shares its branches with others of `shared`.
    pub fn new(shared: SharedBranches) -> Self {
        Self { shared, ..Self::default() }
    }

    /// Adds a scribe. The streams must then be named again.
    pub fn add(&mut self, scribe: Box<dyn Scribe>) -> ScribeId {
        self.close();
        self.scribes.push(scribe);
        ScribeId(self.scribes.len() - 1)
    }

    /// Names the streams, the leading one first. A scribe of another stream is an error.
    pub fn set_streams(&mut self, names: &[impl AsRef<str>]) -> Result<()> {
        self.close();
        let branch = |scribe: &dyn Scribe| {
            let wanted = &scribe.placement().stream;
            let stream = names.iter().position(|name| scribe.is_sync() || name.as_ref() == wanted);
            let stream = stream.ok_or_else(|| Error::unknown("input stream", wanted, names))?;
            Ok(InputBranch {
                stream,
                reader: None,
                quick_from: None,
                has_second_pass: false,
                done: 0,
                waiting: 0,
            })
        };
        self.branches = self.scribes.iter().map(AsRef::as_ref).map(branch).collect::<Result<_>>()?;
        let stream = |name: &str| InputStream {
            name: name.to_owned(),
            file: None,
            entries: Entries::None,
            located: (0, None),
        };
        self.streams = names.iter().map(AsRef::as_ref).map(stream).collect();
        Ok(())
    }

    /// Lets go of the streams.
    pub fn close(&mut self) {
        self.branches.clear();
        self.streams.clear();
        self.serial = 0;
    }

    pub(crate) fn scribes(&self) -> impl Iterator<Item = ScribeId> + use<> {
        (0..self.scribes.len()).map(ScribeId)
    }

    /// The numbers of the streams that a scribe reads.
    pub fn read_streams(&self) -> Vec<usize> {
        (0..self.streams.len()).filter(|&stream| self.branches.iter().any(|it| it.stream == stream)).collect()
    }

    /// Lets streams whose sync objects are of different class versions be paired by their transient values.
    pub fn sync_keys(&self) -> Arc<SyncKeys> {
        let of_scribe = |scribe: &dyn Scribe| Some((scribe.placement().branch.clone(), scribe.sync_keys()?));
        let known = Vec::from_iter(self.scribes.iter().map(AsRef::as_ref).filter_map(of_scribe));
        Arc::new(move |stream| {
            let (branch, open) = known.iter().find(|(branch, _)| stream.sync_names() == [branch.as_str()])?;
            Some(stream.branch(branch).and_then(&**open))
        })
    }

    /// Refuses now what would stop a scribe at some file of `data`: a missing branch, or a class that is not linked or
    /// was edited.
    pub fn check(&mut self, data: &DataSet) -> Result<()> {
        for stream in self.read_streams() {
            if data.files(stream).count() == 1 {
                self.attach(stream, 0, &data.open_stream(stream, 0)?)?;
                continue;
            }
            for sample in data.samples(stream) {
                let sample = sample?;
                for (scribe, _) in
                    self.scribes.iter().zip(&self.branches).filter(|(_, it)| it.stream == stream)
                {
                    let branch = open_branch(scribe, &sample)?;
                    branch.map(|(branch, reader)| scribe.open_input(branch, reader)).transpose()?;
                }
            }
        }
        Ok(())
    }

    /// Reads the rows of `block` from now on.
    pub fn enter(&mut self, block: &Block) -> Result<()> {
        for at in 0..self.streams.len() {
            if let (Some((number, _)), Some(stream)) = (block.file(at), block.stream(at)) {
                self.attach(at, number, stream)?;
            }
            let entries = match block.entries(at) {
                None => Entries::None,
                Some(Positions::Range(entries)) => Entries::From(entries.start),
                Some(listed) => Entries::Listed(listed.clone()),
            };
            self.set_entries(at, entries);
        }
        Ok(())
    }

    /// Reads `streams` from now on. The rows are the entries of the first.
    pub(crate) fn open(&mut self, streams: &[Stream]) -> Result<()> {
        self.set_streams(&Vec::from_iter(streams.iter().map(Stream::name)))?;
        self.shared = SharedBranches::default();
        for (at, stream) in streams.iter().enumerate() {
            self.attach(at, 0, stream)?;
            let pairing = Pairing::new(&streams[0], stream, None, Some(&*self.sync_keys()))?;
            self.set_entries(
                at,
                if pairing.is_in_step() { Entries::From(0) } else { Entries::Paired(pairing.into()) },
            );
        }
        Ok(())
    }

    /// Moves the scribes of stream `at` to its file `number`, which has `stream`.
    fn attach(&mut self, at: usize, number: usize, stream: &Stream) -> Result<()> {
        if self.streams[at].file.as_ref().is_some_and(|file| file.number == number) {
            return Ok(());
        }
        self.streams[at].file = None;
        let shared = self.shared.of([at, number], self.scribes.len());
        for ((scribe, branch), open) in self.scribes.iter().zip(&mut self.branches).zip(&*shared) {
            if branch.stream == at {
                let open = open.get_or_init(|| open_branch(scribe, stream)).clone()?;
                let input = |(branch, reader): (Branch, _)| {
                    ThinnedInput::around(scribe.open_input(branch.clone(), reader)?, branch, stream)
                };
                branch.reader = open.map(input).transpose()?;
                branch.has_second_pass =
                    branch.reader.as_ref().is_some_and(|reader| reader.has_second_pass());
            }
        }
        self.streams[at].file = Some(OpenFile { number, stream: stream.clone(), _shared: shared });
        Ok(())
    }

    fn set_entries(&mut self, at: usize, entries: Entries) {
        for branch in self.branches.iter_mut().filter(|branch| branch.stream == at) {
            branch.quick_from = match entries {
                Entries::From(first) if !branch.has_second_pass => Some(first),
                _ => None,
            };
        }
        self.streams[at].entries = entries;
    }

    /// Moves to `row`. No scribe is requested yet.
    #[inline(always)]
    pub fn seek(&mut self, row: u64) {
        self.row = row;
        self.serial += 1;
        self.requested.clear();
    }

    /// Has the next [`load`](Self::load) run `scribes`, unless they ran in this event.
    #[inline]
    pub fn request(&mut self, scribes: &[ScribeId]) {
        self.requested.extend_from_slice(scribes);
    }

    /// Runs the scribes that were requested, and `more`. Stream by stream, all its scribes make their objects, and
    /// then all set their pointers.
    #[inline(always)]
    pub fn load(&mut self, more: &[ScribeId], event: &mut Event) -> Result<()> {
        if self.requested.is_empty() {
            return self.run(more, event);
        }
        self.load_requested(more, event)
    }

    fn load_requested(&mut self, more: &[ScribeId], event: &mut Event) -> Result<()> {
        let mut all = std::mem::take(&mut self.requested);
        all.extend_from_slice(more);
        let result = self.run(&all, event);
        all.clear();
        self.requested = all;
        result
    }

    /// A scribe with no second pass need not wait for the others.
    #[inline(always)]
    fn run(&mut self, scribes: &[ScribeId], event: &mut Event) -> Result<()> {
        let mut any_left = false;
        for scribe in scribes {
            match self.branches.get_mut(scribe.0) {
                Some(InputBranch { reader: Some(reader), quick_from: Some(first), done, .. })
                    if *done != self.serial =>
                {
                    *done = self.serial;
                    reader.make_transient(*first + self.row, event)?;
                }
                _ => any_left = true,
            }
        }
        if any_left { self.run_by_stream(scribes, event) } else { Ok(()) }
    }

    #[inline(never)]
    fn run_by_stream(&mut self, scribes: &[ScribeId], event: &mut Event) -> Result<()> {
        let serial = self.serial;
        if self.streams.is_empty() {
            return Err(ErrorKind::Invalid.because("no input stream is open"));
        }
        if serial == 0 {
            return Err(ErrorKind::Invalid.because("the input is at no entry yet; seek one first"));
        }
        for at in 0..self.streams.len() {
            let is_due = |branch: &InputBranch| branch.stream == at && branch.done != serial;
            if !scribes.iter().any(|scribe| self.branches.get(scribe.0).is_some_and(is_due)) {
                continue;
            }
            let Some(entry) = self.locate(at, event)? else { continue };
            let mut any_waiting = false;
            for scribe in scribes {
                if let Some(branch) = self.branches.get_mut(scribe.0).filter(|branch| is_due(branch))
                    && let Some(reader) = &mut branch.reader
                {
                    branch.done = serial;
                    if reader.make_transient(entry, event)? && branch.has_second_pass {
                        branch.waiting = serial;
                        any_waiting = true;
                    }
                }
            }
            for scribe in if any_waiting { scribes } else { &[] } {
                if let Some(branch) =
                    self.branches.get_mut(scribe.0).filter(|branch| branch.waiting == serial)
                    && let Some(reader) = &mut branch.reader
                {
                    branch.waiting = 0;
                    reader.fill_pointers(event)?;
                }
            }
        }
        Ok(())
    }

    /// The entry of stream `at` for this event. Its lack is warned of once.
    #[inline]
    fn locate(&mut self, at: usize, event: &mut Event) -> Result<Option<u64>> {
        let stream = &mut self.streams[at];
        let entry = match &mut stream.entries {
            Entries::From(first) => return Ok(Some(*first + self.row)),
            _ if stream.located.0 == self.serial => return Ok(stream.located.1),
            Entries::None => None,
            Entries::Listed(entries) => entries.get(self.row as usize),
            Entries::Paired(pairing) => pairing.partner(self.row)?,
        };
        stream.located = (self.serial, entry);
        if entry.is_none() {
            self.warn_of_lack(at, event);
        }
        Ok(entry)
    }

    #[cold]
    fn warn_of_lack(&self, at: usize, event: &mut Event) {
        let InputStream {
            file: Some(OpenFile { stream: leading, .. }), entries: Entries::From(first), ..
        } = &self.streams[0]
        else {
            return;
        };
        let (name, entry) = (&self.streams[at].name, first + self.row);
        let place = || match &self.streams[at] {
            InputStream { entries: Entries::None, .. } | InputStream { file: None, .. } => {
                format!("stream {name}")
            }
            InputStream { file: Some(file), .. } => file.stream.place().to_owned(),
        };
        event.warnings().warn(&format!("events for which stream {name} was discarded"), || {
            let value =
                KeyReader::open(leading).and_then(|mut keys| keys.show(entry)).map(|value| value + " ");
            format!(
                "{} has no event {}({}, entry {entry}); its data for the event is discarded",
                place(),
                value.unwrap_or_default(),
                leading.place()
            )
        });
    }
}

impl SharedBranches {
    fn of(&self, file: FileOfStream, scribes: usize) -> Arc<OpenBranches> {
        let mut files = self.0.lock();
        files.get(&file).and_then(Weak::upgrade).unwrap_or_else(|| {
            let branches = Arc::new(vec![OnceLock::new(); scribes]);
            files.retain(|_, branches| branches.strong_count() > 0);
            files.insert(file, Arc::downgrade(&branches));
            branches
        })
    }
}

/// The branch of `scribe` in `stream`, unless that may lack it and does.
fn open_branch(scribe: &dyn Scribe, stream: &Stream) -> Result<Option<(Branch, BranchReader)>> {
    let placement = scribe.placement();
    if !stream.branch_names().contains(&placement.branch) {
        if placement.optional {
            return Ok(None);
        }
        let error = Error::unknown("branch", &placement.branch, stream.branch_names());
        let cause = format!("{error}; if files may lack it, set its loader's parameter optional");
        return Err(ErrorKind::NotFound.because(cause)).at(|| stream.place());
    }
    let branch = stream.branch(&placement.branch)?;
    let view = scribe.view(&branch).at(|| branch.place())?;
    branch.reader(&view).map(|reader| Some((branch, reader)))
}
