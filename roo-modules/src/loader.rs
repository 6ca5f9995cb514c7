//! Loaders: the modules that give a job its scribes.

use roo_scribes::{Input, Placement, Scribe, ScribeId};

use crate::{Parameters, Result, ensure};

/// A module that makes its scribes as the job begins. In each event that reaches it, the next `RooEventUpdate` runs
/// those that read.
///
/// Most loaders have one scribe and need no code: see [`register_loader!`](crate::register_loader).
#[doc(alias = "RooAbsLoader")]
pub trait Loader: 'static {
    /// Declares the parameters, and takes their values, as [`Module::new`](crate::Module::new) does.
    fn new(parameters: &mut Parameters) -> Self
    where
        Self: Sized;

    /// Adds the scribes. Each thread makes its own loader, and calls this.
    fn add_scribes(&self, scribes: &mut Scribes) -> Result<()>;
}

/// Takes the scribes of one loader.
pub struct Scribes<'a> {
    pub(crate) input: &'a mut Input,
    pub(crate) writing: &'a mut Vec<Box<dyn Scribe>>,
    pub(crate) input_streams: Vec<&'a str>,
    pub(crate) output_streams: Vec<&'a str>,
    pub(crate) reading: Vec<ScribeId>,
}

impl Scribes<'_> {
    /// Adds a scribe that reads. Its stream must be an input of the job.
    #[doc(alias = "addScribeForInput")]
    pub fn add_for_input(&mut self, scribe: impl Scribe + 'static) -> Result<()> {
        check_stream("input stream", &self.input_streams, &scribe)?;
        self.reading.push(self.input.add(Box::new(scribe)));
        Ok(())
    }

    /// Adds a scribe that writes. Its stream must be an output of the job.
    #[doc(alias = "addScribeForOutput")]
    pub fn add_for_output(&mut self, scribe: impl Scribe + 'static) -> Result<()> {
        check_stream("output stream", &self.output_streams, &scribe)?;
        self.writing.push(Box::new(scribe));
        Ok(())
    }
}

fn check_stream(what: &str, streams: &[&str], scribe: &impl Scribe) -> Result<(), roo_scribes::Error> {
    let stream = &scribe.placement().stream;
    let found = streams.iter().any(|name| scribe.is_sync() || name == stream);
    found.then_some(()).ok_or_else(|| roo_scribes::Error::unknown(what, stream, streams))
}

/// One scribe with the standard parameters. A [`Loader`] of your own can hold one and pass its calls on.
pub struct ScribeLoader<S> {
    placement: Placement,
    read: Option<bool>,
    write: Option<bool>,
    scribe: fn(Placement) -> S,
}

impl<S: Scribe + 'static> ScribeLoader<S> {
    /// Declares `read`, `write` and a parameter for each field of `Placement`, whose default is that of `default`.
    pub fn new(parameters: &mut Parameters, default: Placement, scribe: fn(Placement) -> S) -> Self {
        Self {
            read: parameters.get("read", None, "Whether to read; auto does if the stream is an input"),
            write: parameters.get("write", None, "Whether to write; auto does if the stream is an output"),
            placement: Placement {
                key: parameters.get("key", default.key, "The key in the event"),
                stream: parameters.get("stream", default.stream, "The stream"),
                branch: parameters.get("branch", default.branch, "The branch"),
                buffer_size: parameters.get(
                    "bufferSize",
                    default.buffer_size,
                    "Bytes per chunk of each column",
                ),
                split: parameters.get(
                    "splitMode",
                    default.split,
                    "Whether to write columns; false writes rows",
                ),
                class: parameters.get("class", default.class, "The class to write, if the type has several"),
                version: parameters.get(
                    "version",
                    default.version,
                    "The version to write; auto is the newest",
                ),
                optional: parameters.get(
                    "optional",
                    default.optional,
                    "Whether an input file may lack the branch",
                ),
                thin: parameters.get("thin", default.thin, "Which objects of a list to write, if not all"),
            },
            scribe,
        }
    }

    /// Adds the scribe for input, for output or for both.
    pub fn add_scribes(&self, scribes: &mut Scribes) -> Result<()> {
        let scribe = || (self.scribe)(self.placement.clone());
        let read = self.read.unwrap_or(check_stream("", &scribes.input_streams, &scribe()).is_ok());
        let write = self
            .write
            .unwrap_or(scribe().writes() && check_stream("", &scribes.output_streams, &scribe()).is_ok());
        let streams = [&scribes.input_streams[..], &scribes.output_streams].concat();
        ensure!(
            read || write || (self.read, self.write) != (None, None),
            "it would neither read nor write: {}",
            roo_scribes::Error::unknown("stream", &self.placement.stream, streams)
        );
        if read {
            scribes.add_for_input(scribe())?;
        }
        if write {
            scribes.add_for_output(scribe())?;
        }
        Ok(())
    }
}
