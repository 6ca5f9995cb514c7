//! The conversion manager, which runs the scribes of a job on its streams.

use std::path::Path;

use crate::input::Input;
use crate::output::Output;
use crate::{ErrorKind, Event, EventFile, FileReport, Options, Result, Scribe, ScribeId, StreamId};
use roo_store::{Records, Stream};

/// Holds the scribes and the streams of a job. The [crate's page](crate) has an example.
///
/// Add the scribes first, then open the streams. Output files get their names in [`close`](Self::close); dropping
/// the manager abandons them.
#[doc(alias = "RooConversionManager")]
#[derive(Default)]
pub struct ConversionManager {
    input_scribes: Vec<Box<dyn Scribe>>,
    output_scribes: Vec<Box<dyn Scribe>>,
    input: Option<Input>,
    output: Output,
    records: Records,
}

impl ConversionManager {
    /// Adds a scribe that reads. Input streams that are open are closed, and must be opened again.
    pub fn add_for_input(&mut self, scribe: impl Scribe + 'static) -> ScribeId {
        self.close_input();
        self.input_scribes.push(Box::new(scribe));
        ScribeId(self.input_scribes.len() - 1)
    }

    /// Adds a scribe that writes. If its stream is open already, the output fails.
    pub fn add_for_output(&mut self, scribe: impl Scribe + 'static) {
        self.output.refuse_if_late(&scribe);
        self.output_scribes.push(Box::new(scribe));
    }

    /// The history and the run records that the output files will get.
    pub fn records(&mut self) -> &mut Records {
        &mut self.records
    }

    /// Starts the output stream `name` in the file `path`, with a branch for each of its scribes. Streams share a
    /// file if their paths lead to the same one, however they are spelled.
    pub fn open_output(&mut self, name: &str, path: impl AsRef<Path>, options: &Options) -> Result<StreamId> {
        self.output.open(name, path.as_ref(), options, &self.output_scribes)
    }

    /// Takes in the run records of an input file and, if there is any output, its history.
    pub fn inherit_records(&mut self, file: &EventFile) -> Result<()> {
        if self.output.is_empty() { self.records.add_totals(file) } else { self.records.add(file) }
    }

    /// Reads from `streams` from now on. The entries of the first are the events, and the others are paired with it.
    /// A missing branch, or a class that is not linked or was edited, is refused here.
    pub fn open_input(&mut self, streams: Vec<Stream>) -> Result<()> {
        self.close_input();
        self.input = Some(Input::open(streams, &self.input_scribes)?);
        Ok(())
    }

    /// Lets go of the input streams.
    pub fn close_input(&mut self) {
        self.input = None;
    }

    /// Moves the input to `entry`, and gives `event` its run. No scribe is requested yet.
    #[inline(always)]
    pub fn seek(&mut self, entry: u64, event: &mut Event) {
        self.input.iter_mut().for_each(|input| input.seek(entry, event));
    }

    /// Has the next [`convert_to_transient`](Self::convert_to_transient) run `scribe`, unless it ran in this event.
    #[inline]
    pub fn request(&mut self, scribe: ScribeId) {
        self.request_all(&[scribe]);
    }

    /// Calls [`request`](Self::request) for each of `scribes`.
    #[inline]
    pub fn request_all(&mut self, scribes: &[ScribeId]) {
        self.input.iter_mut().for_each(|input| input.request(scribes));
    }

    /// Loads what was requested. Stream by stream, all its scribes make their objects, and then all set their pointers.
    ///
    /// After a failure the event is incomplete. Other entries can still be read.
    #[inline]
    pub fn convert_to_transient(&mut self, event: &mut Event) -> Result<()> {
        self.load(&[], event)
    }

    /// Requests `scribes` and converts, in one quicker step.
    #[inline(always)]
    pub fn load(&mut self, scribes: &[ScribeId], event: &mut Event) -> Result<()> {
        match &mut self.input {
            Some(input) => input.convert(scribes, event),
            None if self.input_scribes.is_empty() => Ok(()),
            None => Err(ErrorKind::Invalid.because("no input stream is open")),
        }
    }

    /// Empties `event`, and loads `entry` with every input scribe.
    pub fn read_event(&mut self, entry: u64, event: &mut Event) -> Result<()> {
        event.begin(entry);
        self.seek(entry, event);
        (0..self.input_scribes.len()).for_each(|scribe| self.request(ScribeId(scribe)));
        self.convert_to_transient(event)
    }

    /// Adds `event` to `stream`. All its scribes make their objects, then all set their references, and then all
    /// store. A collection that the event lacks is stored as absent. After a failure no stream takes more.
    #[inline(always)]
    pub fn convert_to_persistent(&mut self, stream: StreamId, event: &Event) -> Result<()> {
        self.output.write(stream, event)
    }

    /// Completes all output files, and only then gives them their names.
    pub fn close(self) -> Result<Vec<FileReport>> {
        let (files, reports): (Vec<_>, _) = self.seal()?.into_iter().unzip();
        hdf5_back::SealedFile::publish_all(files).map(|()| reports)
    }

    /// Completes all output files under their unfinished names.
    pub fn seal(self) -> Result<Vec<(hdf5_back::SealedFile, FileReport)>> {
        self.output.seal(&self.records)
    }
}
