//! What a user says about how files are to be read together.

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use crate::{Error, Keys, Options, PairBy, Result, Stream};

/// How files are read as a [`DataSet`](crate::DataSet). The default refuses whatever could give a wrong result.
#[derive(Clone, Default)]
pub struct Reading {
    /// The threads that work.
    pub options: Options,
    /// The streams to read, of which the first gives the events. With none, all are read.
    pub streams: Vec<String>,
    /// The stream that gives the events, if that is not the first.
    pub leading: Option<String>,
    /// How to pair streams whose events were not born together.
    pub pair: Option<PairBy>,
    /// What becomes of events that the files hold more than once.
    pub duplicates: Duplicates,
    /// Is asked where streams are paired by sync objects of different classes.
    pub sync_keys: Option<Arc<SyncKeys>>,
    /// Is told how far a loop over the events has come.
    pub progress: Option<Arc<Progress>>,
}

/// Gives keys of a stream's sync objects that compare across class versions, if it can.
pub type SyncKeys = dyn Fn(&Stream) -> Option<Result<Box<dyn Keys>>> + Send + Sync;

/// Takes the steps that are done and the number of all, on the caller's thread. An error ends the work.
pub type Progress = dyn Fn(u64, u64) -> Result<()> + Send + Sync;

/// The files of a data set.
#[derive(Clone, Debug)]
pub enum Inputs {
    /// Files that have a stream in common follow each other, and others lie side by side.
    Files(Vec<PathBuf>),
    /// Each stream with its files. The first gives the events.
    Streams(Vec<(String, Vec<PathBuf>)>),
}

/// What becomes of an event that a data set holds more than once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Duplicates {
    /// The data set is refused before its first event.
    #[default]
    Refuse,
    /// It counts where it first comes.
    Drop,
    /// It counts each time.
    Keep,
}

impl FromStr for Duplicates {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_lowercase().as_str() {
            "refuse" => Ok(Self::Refuse),
            "drop" => Ok(Self::Drop),
            "keep" => Ok(Self::Keep),
            _ => Err(Error::unknown("way with duplicates", name, ["refuse", "drop", "keep"])),
        }
    }
}

impl Reading {
    pub(crate) fn report(&self, done: u64, all: u64) -> Result<()> {
        self.progress.as_ref().map_or(Ok(()), |progress| progress(done, all))
    }
}
