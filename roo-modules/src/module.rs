//! What users implement: modules, which work on events, and sources, which make them.

use std::sync::Arc;

use roo_scribes::Options;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::books::{Books, Ledger};
use crate::{Event, InputSetup, Parameters, Result};

/// A *serial* step of a job: it sees every event, in order, and so holds the job's modules to one thread. Prefer
/// [`Parallel`](crate::Parallel). The [crate's page](crate) has an example.
///
/// A module on several paths runs once per event. An error fails the job, and no output is published, unless it comes from `event` and the module
/// [may skip](crate::Job::set_skipping).
#[doc(alias = "AppModule")]
#[allow(unused_variables)]
pub trait Module: 'static {
    /// Declares the parameters, and takes their values. It runs again whenever one is set, so leave real work to
    /// [`begin_job`](Self::begin_job).
    fn new(parameters: &mut Parameters) -> Self
    where
        Self: Sized;

    /// Works on one event, and says whether the path goes on.
    fn event(&mut self, event: &mut Event) -> Result<Verdict>;

    /// Runs before the input is opened.
    fn begin_job(&mut self, setup: &mut Setup) -> Result<()> {
        Ok(())
    }

    /// Runs before an event whose run differs from that of the one before.
    fn begin_run(&mut self, run: &mut Run) -> Result<()> {
        Ok(())
    }

    /// Runs when the run changes, and at the end.
    fn end_run(&mut self, run: &mut Run) -> Result<()> {
        Ok(())
    }

    /// Runs after the last event, before the output is published.
    fn end_job(&mut self) -> Result<()> {
        Ok(())
    }

    /// Whether it does right by a part of the job's events, as a shard has. One with fields might count, sum or
    /// draw random numbers in them, so by default only one without any is.
    fn is_shardable(&self) -> bool {
        size_of_val(self) == 0
    }

    /// Whether a new copy can take over in the middle of the job, as after `--resume`. That gets `begin_job`, and
    /// `begin_run` for the current run. So the module must keep nothing from one event for the next, or for `end_run`
    /// or `end_job`, except in results. By default only one without fields is taken to.
    fn is_resumable(&self) -> bool {
        size_of_val(self) == 0
    }
}

/// Whether a path goes on after a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It goes on.
    Pass,
    /// It stops for this event, and has not passed.
    Fail,
}

impl Verdict {
    /// `Pass` if `condition` holds.
    pub fn pass_if(condition: bool) -> Self {
        if condition { Self::Pass } else { Self::Fail }
    }
}

/// An input module that takes the place of `RooEventInput`, for events that come from elsewhere than roo's files.
/// It is serial, unlike a [`ParallelSource`](crate::ParallelSource).
#[doc(alias = "AppInputModule")]
pub trait Source: 'static {
    /// Declares the parameters, and takes their values, as [`Module::new`] does.
    fn new(parameters: &mut Parameters) -> Self
    where
        Self: Sized;

    /// Opens the input, and returns its number of events.
    fn open(&mut self) -> Result<u64>;

    /// Fills event number [`Event::index`]. The numbers ascend, but a shard does not start at 0.
    fn read(&mut self, event: &mut Event) -> Result<()>;

    /// Whether it makes the same event of a number wherever it starts. By default, only one without fields does.
    fn is_shardable(&self) -> bool {
        size_of_val(self) == 0
    }
}

/// What a module may change and ask for as the job begins.
///
/// The totals are those of all inputs, each once: of runs with no selected event too, and in every shard.
pub struct Setup<'a> {
    pub(crate) input: &'a mut InputSetup,
    /// Made when it is first needed, since the input may still change.
    pub(crate) ledger: &'a mut Option<Arc<Ledger>>,
    pub(crate) options: &'a Options,
}

impl Setup<'_> {
    /// The settings of `RooEventInput`, such as its selector.
    pub fn input(&mut self) -> &mut InputSetup {
        self.input
    }

    /// The run records called `name`, each after its run, in the order of the runs.
    pub fn run_records<T: DeserializeOwned>(&mut self, name: &str) -> Result<Vec<(u64, T)>> {
        Ok(self.ledger()?.records()?.get_all(name)?)
    }

    /// The result `name` of earlier jobs, or a histogram that lay beside a ROOT tree.
    pub fn result(&mut self, name: &str) -> Result<roo_arrays::Histogram> {
        Ok(self.ledger()?.records()?.result(name)?)
    }

    /// Every row of `branch` in a stream that is not about the events, such as `genEventSumw` in NanoAOD's `Runs`.
    pub fn bookkeeping<T: DeserializeOwned + Send>(&mut self, stream: &str, branch: &str) -> Result<Vec<T>> {
        self.ledger()?.bookkeeping(stream, branch)
    }

    /// Whether the totals also cover events that an earlier job left out, as with `events begin -nev 5`.
    pub fn events_left_out(&mut self) -> Result<bool> {
        Ok(self.ledger()?.records()?.events_left_out())
    }

    fn ledger(&mut self) -> Result<&Ledger> {
        match &mut *self.ledger {
            Some(ledger) => Ok(ledger),
            unmade => {
                Ok(unmade
                    .insert(Ledger::new(self.input.find_files()?, self.input.reading(self.options)).into()))
            }
        }
    }
}

/// A run and its records: those of the input files, and those that this job adds. All go to every output file.
pub struct Run<'a> {
    pub(crate) number: u64,
    pub(crate) books: &'a mut Books,
    /// In `begin_run`: the module, and the names of what it has put in this call.
    pub(crate) beginning: Option<(&'a str, Vec<String>)>,
}

impl Run<'_> {
    /// The run number.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// Adds a record about this run.
    ///
    /// One that is put in `begin_run`, such as a luminosity, is about the whole run. It counts once, though the run
    /// may return and each shard may put it. One that is put in `end_run`, such as a count of events, is about the
    /// events since `begin_run`, and each counts.
    pub fn put<T: Serialize + DeserializeOwned>(&mut self, name: &str, record: &T) -> Result<()> {
        let source = self.beginning.as_mut().map(|(module, names)| {
            names.push(name.to_owned());
            format!("{module} {}", names.iter().filter(|other| *other == name).count())
        });
        self.books.put(self.number, name, source.as_deref(), record)
    }

    /// The records called `name` about this run: those of all inputs, and those of this job so far. There are several
    /// if several jobs each made one.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<Vec<T>> {
        self.books.get(self.number, name)
    }
}
