//! The conversion manager, which runs scribes on streams, one event at a time and on one thread.

use std::ops::Range;
use std::path::Path;

use hdf5_back::SealedFile;
use roo_store::{Birth, IdentityReader, Move, Positions, Records, RunReader, Stream};
use roo_utils::EventStamp;

use crate::{
    Batch, Error, ErrorKind, Event, EventFile, FileReport, Input, Options, OutputFiles, Result, Scribe,
    ScribeId, Splitter, StreamId, Warnings,
};

/// Entries whose identities are read together.
const IDENTITIES: u64 = 1024;

/// Holds scribes and their streams, for a program that has its own event loop. The [crate's page](crate) has an
/// example.
///
/// Add the scribes first, then open the streams. Output files get their names in [`close`](Self::close); dropping
/// the manager abandons them. While an input is open, what is written has the identity of that input's entry.
#[doc(alias = "RooConversionManager")]
#[derive(Default)]
pub struct ConversionManager {
    input: Input,
    leading: Option<Leading>,
    output_scribes: Vec<Box<dyn Scribe>>,
    outlets: Vec<Outlet>,
    /// One per outlet.
    batches: Vec<Batch>,
    files: OutputFiles,
    newborn: Option<Newborn>,
    reads_thinned: bool,
    /// Streams that are thinned wait for each other. They are flushed once this event, which filled one, is over.
    filled_by: Option<EventStamp>,
    /// Half an event would leave the branches out of step, so after a failure or a panic nothing more is written.
    failure: Option<Error>,
    writing: Option<StreamId>,
    records: Records,
    warnings: Warnings,
}

/// The leading input stream, with what was last read of its runs and identities.
struct Leading {
    entry: Option<u64>,
    runs: RunReader,
    run: (Range<u64>, Option<u64>),
    /// That of the last seek, which the next conversion reports.
    failure: Option<Error>,
    identities: IdentityReader,
    known: Option<(Range<u64>, Birth, Positions)>,
}

struct Outlet {
    splitter: Splitter,
    /// The index of the last event born here that it took.
    newest: Option<u64>,
}

/// The latest of the events that come from no input.
struct Newborn {
    birth: Birth,
    index: u64,
    stamp: EventStamp,
}

impl ConversionManager {
    /// Adds a scribe that reads. Input streams that are open are closed, and must be opened again.
    pub fn add_for_input(&mut self, scribe: impl Scribe + 'static) -> ScribeId {
        self.close_input();
        self.input.add(Box::new(scribe))
    }

    /// Adds a scribe that writes. If its stream is open already, the output fails.
    pub fn add_for_output(&mut self, scribe: impl Scribe + 'static) {
        if let Some(open) = self.outlets.iter().find(|outlet| outlet.splitter.takes(&scribe)) {
            let branch = &scribe.placement().branch;
            let cause = format!("the scribe of branch {branch} was added after the stream was opened");
            self.failure.get_or_insert(ErrorKind::Invalid.because(cause).at(open.splitter.place()));
        }
        self.output_scribes.push(Box::new(scribe));
    }

    /// The history, run records and results that the output files will get.
    pub fn records(&mut self) -> &mut Records {
        &mut self.records
    }

    /// Starts the output stream `name` in the file `path`, with a branch for each of its scribes. Streams share a
    /// file if their paths lead to the same one, however they are spelled.
    pub fn open_output(&mut self, name: &str, path: impl AsRef<Path>, options: &Options) -> Result<StreamId> {
        let mut splitter = Splitter::new(name, path.as_ref(), &self.output_scribes)?.alone();
        if self.reads_thinned {
            splitter.expect_thinned_input();
        }
        let stream = self.files.open_stream(&splitter, path.as_ref(), options)?;
        self.outlets.push(Outlet { splitter, newest: None });
        self.batches.push(Batch::default());
        Ok(stream)
    }

    /// Takes in the totals of an input file and, if there is any output, its history.
    pub fn inherit_records(&mut self, file: &EventFile) -> Result<()> {
        if self.outlets.is_empty() { self.records.add_totals(file) } else { self.records.add(file) }
    }

    /// Reads from `streams` from now on. The entries of the first are the events, and the others are paired with it.
    /// A missing branch, or a class that is not linked or was edited, is refused here.
    pub fn open_input(&mut self, streams: Vec<Stream>) -> Result<()> {
        self.close_input();
        let leading = streams.first().map(Leading::open).transpose()?;
        self.input.open(&streams).inspect_err(|_| self.input.close())?;
        self.leading = leading;
        let has_moves = |stream: &Stream| stream.branch_names().iter().any(|name| name == Move::BRANCH);
        let is_thinned = streams.iter().any(has_moves);
        self.reads_thinned |= is_thinned && self.outlets.is_empty();
        if is_thinned && !self.reads_thinned {
            log::warn!(
                "the input has thinned lists, but the output was opened first, so older references will not find their copies"
            );
        }
        Ok(())
    }

    /// Lets go of the input streams.
    pub fn close_input(&mut self) {
        self.leading = None;
        self.input.close();
    }

    /// Moves the input to `entry`, and gives `event` its run. No scribe is requested yet.
    #[inline(always)]
    pub fn seek(&mut self, entry: u64, event: &mut Event) {
        if let Some(leading) = &mut self.leading {
            self.input.seek(entry);
            event.set_run(leading.seek(entry));
        }
    }

    /// Has the next [`convert_to_transient`](Self::convert_to_transient) run `scribe`, unless it ran in this event.
    #[inline]
    pub fn request(&mut self, scribe: ScribeId) {
        self.input.request(&[scribe]);
    }

    /// Loads what was requested. Stream by stream, all its scribes make their objects, and then all set their pointers.
    ///
    /// After a failure the event is incomplete. Other entries can still be read.
    #[inline]
    pub fn convert_to_transient(&mut self, event: &mut Event) -> Result<()> {
        self.load(&[], event)
    }

    /// Requests `scribes` and converts, in one quicker step.
    #[inline]
    pub fn load(&mut self, scribes: &[ScribeId], event: &mut Event) -> Result<()> {
        self.input.load(scribes, event)?;
        self.leading.as_mut().and_then(|leading| leading.failure.take()).map_or(Ok(()), Err)
    }

    /// Empties `event`, and loads `entry` with every input scribe.
    pub fn read_event(&mut self, entry: u64, event: &mut Event) -> Result<()> {
        event.begin(entry);
        self.seek(entry, event);
        self.input.scribes().for_each(|scribe| self.request(scribe));
        self.convert_to_transient(event)
    }

    /// Adds `event` to `stream`. All its scribes make their objects, then all set their references, and then all
    /// store. A collection that the event lacks is stored as absent. After a failure no stream takes more.
    pub fn convert_to_persistent(&mut self, stream: StreamId, event: &Event) -> Result<()> {
        self.check()?;
        self.writing = Some(stream);
        self.failure = self.write(stream, event).err();
        self.writing = None;
        self.check()
    }

    fn write(&mut self, stream: StreamId, event: &Event) -> Result<()> {
        if self.filled_by.take_if(|stamp| *stamp != event.stamp()).is_some() {
            self.flush(0..self.outlets.len())?;
        }
        let outlet = &mut self.outlets[stream.0];
        let (birth, index) = match &mut self.leading {
            Some(leading @ Leading { entry: Some(_), .. }) => leading.identity()?,
            _ => {
                let first = || Newborn { birth: Birth::here(), index: 0, stamp: event.stamp() };
                let newborn = self.newborn.get_or_insert_with(first);
                newborn.index +=
                    u64::from(newborn.stamp != event.stamp() || outlet.newest == Some(newborn.index));
                newborn.stamp = event.stamp();
                outlet.newest = Some(newborn.index);
                (&newborn.birth, newborn.index)
            }
        };
        outlet.splitter.add(event, birth, index)?;
        match outlet.splitter.is_full() {
            true if outlet.splitter.thins() => self.filled_by = Some(event.stamp()),
            true => self.flush(stream.0..stream.0 + 1)?,
            false => {}
        }
        Ok(())
    }

    fn flush(&mut self, streams: Range<usize>) -> Result<()> {
        let (outlets, batches) = (&mut self.outlets[streams.clone()], &mut self.batches[streams.clone()]);
        outlets.iter_mut().zip(&mut *batches).try_for_each(|(outlet, batch)| outlet.splitter.take(batch))?;
        crate::thin(outlets.iter_mut().map(|outlet| &mut outlet.splitter), batches)?;
        streams
            .zip(batches)
            .try_for_each(|(at, batch)| self.files.append(StreamId(at), batch, &mut self.warnings))
    }

    fn check(&self) -> Result<()> {
        if let Some(stream) = self.writing {
            let place = self.outlets[stream.0].splitter.place();
            return Err(ErrorKind::Invalid.because("a panic left an event half written").at(place));
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// Completes all output files, and only then gives them their names.
    pub fn close(self) -> Result<Vec<FileReport>> {
        let (files, reports): (Vec<_>, _) = self.seal()?.into_iter().unzip();
        SealedFile::publish_all(files).map(|()| reports)
    }

    /// Completes all output files under their unfinished names.
    pub fn seal(mut self) -> Result<Vec<(SealedFile, FileReport)>> {
        self.check()?;
        self.flush(0..self.outlets.len())?;
        self.files.seal(&self.records, &mut self.warnings)
    }
}

impl Leading {
    fn open(stream: &Stream) -> Result<Self> {
        let (runs, identities) = (stream.run_reader()?, stream.identity_reader()?);
        Ok(Self { entry: None, runs, run: (0..0, None), failure: None, identities, known: None })
    }

    /// Returns the run.
    #[inline]
    fn seek(&mut self, entry: u64) -> Option<u64> {
        self.entry = Some(entry);
        self.failure = None;
        if !self.run.0.contains(&entry) {
            self.run = self.runs.at(entry).map_err(|error| self.failure = Some(error)).unwrap_or_default();
        }
        self.run.1
    }

    fn identity(&mut self) -> Result<(&Birth, u64)> {
        let entry = self.entry.unwrap_or_default();
        let (entries, birth, indices) =
            match self.known.take().filter(|(entries, ..)| entries.contains(&entry)) {
                Some(known) => self.known.insert(known),
                None => {
                    let (birth, indices) = self.identities.read(entry..entry.saturating_add(IDENTITIES))?;
                    self.known.insert((entry..entry + indices.len() as u64, birth, indices))
                }
            };
        Ok((birth, indices.get((entry - entries.start) as usize).expect("every event has an index")))
    }
}
