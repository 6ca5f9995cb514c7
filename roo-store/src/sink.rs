//! The end of a loop over blocks that copies branches into a new file.

use std::path::{Path, PathBuf};

use hdf5_back::Overwritten;

use crate::data_set::survey::Part;
use crate::{
    Block, BlockSize, BranchBlock, Column, Compression, DataSet, ErrorKind, EventFile, Events, NewBranch,
    NewEventFile, NewStream, Options, Outline, Result, Wanted,
};

/// The file that a skim or a merge writes.
#[derive(Clone, Debug)]
pub struct Output {
    /// Its name. It gets that only once it is whole.
    pub path: PathBuf,
    /// Whether it may take the place of an existing file, though never of an input.
    pub replace: bool,
    /// The default is that of the first input.
    pub compression: Option<Compression>,
}

impl Output {
    /// The new file `path`.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self { path: path.as_ref().to_owned(), replace: false, compression: None }
    }

    /// Refuses at once what would keep the file from being written after `inputs` have been read.
    pub fn check(&self, inputs: &[PathBuf]) -> Result<()> {
        let overwritten = Overwritten::by([&self.path]);
        inputs.iter().try_for_each(|input| overwritten.check_input(input))?;
        if inputs.is_empty() {
            return Err(ErrorKind::Invalid.because("there is no input").at(self.path.display()));
        }
        if !self.replace && self.path.exists() {
            return Err(ErrorKind::Invalid
                .because("exists already; --force replaces it")
                .at(self.path.display()));
        }
        Ok(())
    }

    /// Starts the file, which is made from `inputs` on the threads of `options`.
    pub fn create(&self, inputs: &[PathBuf], options: &Options) -> Result<NewEventFile> {
        let first = || EventFile::open(&inputs[0], options)?.compression();
        let compression = self.compression.map_or_else(first, Ok)?;
        NewEventFile::create(&self.path, &Options { compression, replace: self.replace, ..options.clone() })
    }
}

/// A new stream with its branches, which takes blocks in order.
pub struct StreamSink {
    stream: NewStream,
    branches: Vec<NewBranch>,
}

impl StreamSink {
    /// Starts the stream `name` in `file`. `sync` names those of its `branches` that identify an event.
    pub fn create<'a>(
        file: &mut NewEventFile,
        name: &str,
        branches: impl IntoIterator<Item = &'a Outline>,
        sync: &[String],
    ) -> Result<Self> {
        let mut stream = file.create_stream(name)?;
        sync.iter().for_each(|name| stream.add_sync(name));
        let branches = branches.into_iter().map(|outline| stream.create_like(outline));
        Ok(Self { branches: branches.collect::<Result<_>>()?, stream })
    }

    /// Adds `events`, with one block for each branch.
    pub fn append(&mut self, events: &Events, branches: impl IntoIterator<Item = BranchBlock>) -> Result<()> {
        self.branches.iter_mut().zip(branches).try_for_each(|(branch, block)| branch.append(&block))?;
        self.stream.add_events(events)
    }

    /// The number of events so far.
    pub fn entries(&self) -> u64 {
        self.stream.entries()
    }

    /// Completes the stream.
    pub fn finish(self) -> Result<()> {
        self.stream.finish(self.branches)
    }

    /// Adds all of `part` without decoding its large columns, and says whether its branches allow that.
    fn copy_whole(&mut self, part: &Part, columns: &[&Column]) -> Result<bool> {
        let (_, stream) = part.open()?;
        let alike = |column: &&Column| {
            stream.branch(column.name()).ok().filter(|it| it.series().is_some() && it.ty() == column.ty())
        };
        let Some(sources) = columns.iter().map(alike).collect::<Option<Vec<_>>>() else { return Ok(false) };
        for (branch, source) in self.branches.iter_mut().zip(&sources) {
            source.series().map(|series| branch.copy_all(source, series)).transpose()?;
        }
        let (mut identities, mut runs, mut entry) = (stream.identity_reader()?, stream.run_reader()?, 0);
        let mut events = Events::default();
        while entry < stream.entries() {
            let (same_run, run) = runs.at(entry)?;
            let is_listed = !stream.identities().piece_at(entry)?.is_range();
            let end =
                if is_listed { same_run.end.min(entry + BlockSize::default().events) } else { same_run.end };
            let (birth, indices) = identities.read(entry..end)?;
            indices.runs().flatten().for_each(|indices| events.extend(&birth, indices, run));
            self.stream.add_events(&events)?;
            events.clear();
            entry += indices.len() as u64;
        }
        Ok(true)
    }
}

impl DataSet {
    /// The sync branches of `stream`, which all its files must agree on.
    pub fn sync_names(&self, stream: usize) -> Result<&[String]> {
        let mut parts = self.chain(stream).telling_parts().map(|(_, part)| part);
        let Some(first) = parts.next() else { return Ok(&[]) };
        let Some(other) = parts.find(|part| part.sync != first.sync) else { return Ok(&first.sync) };
        let [first, other] =
            [first, other].map(|part| format!("{} is synced by [{}]", part.place(), part.sync.join(", ")));
        Err(ErrorKind::Mismatch.because(format!("{first}, but {other}")))
    }

    /// An [`Events`] that has no event, but notes every birth of `stream`.
    pub fn births(&self, stream: usize) -> Events {
        let mut events = Events::default();
        let births = self.chain(stream).parts.iter().flat_map(|part| part.identities.births());
        births.for_each(|birth| events.note_birth(birth));
        events
    }

    /// Copies each stream of its [bookkeeping](Self::bookkeeping) into `file`, from the input files that `is_wanted`.
    pub fn copy_bookkeeping(&self, is_wanted: impl Fn(&Path) -> bool, file: &mut NewEventFile) -> Result<()> {
        for data in self.bookkeeping_of(is_wanted)? {
            data.copy_leading(&Vec::from_iter(data.columns()?), file)?;
        }
        Ok(())
    }

    /// Copies `columns` of the leading stream, for all events, into a stream of `file`.
    pub(crate) fn copy_leading(&self, columns: &[&Column], file: &mut NewEventFile) -> Result<()> {
        let chain = self.leading();
        columns.iter().try_for_each(|column| column.check_copyable())?;
        let mut sink =
            StreamSink::create(file, &chain.name, columns.iter().map(|it| &it.outline), self.sync_names(0)?)?;
        sink.stream.add_events(&self.births(0))?;
        let plan =
            self.plan(columns.iter().map(|&column| Wanted::from(column)).collect(), BlockSize::default())?;
        let copy = |(): &mut (), block: &mut Block| {
            Ok((
                block.events()?,
                (0..columns.len()).map(|wanted| block.copy(wanted)).collect::<Result<Vec<_>>>()?,
            ))
        };
        for (number, part) in chain.parts.iter().enumerate().filter(|(_, part)| part.entries() > 0) {
            let positions = chain.range_of(number);
            let before = |position: u64| position.checked_sub(1).map_or(0, |last| self.repeats().rank(last));
            if before(positions.start) < before(positions.end) || !sink.copy_whole(part, columns)? {
                plan.map(
                    positions.clone(),
                    || Ok(()),
                    copy,
                    |(events, branches)| sink.append(&events, branches),
                )?;
            }
            self.reading().report(positions.end, chain.entries())?;
        }
        sink.finish()
    }
}
