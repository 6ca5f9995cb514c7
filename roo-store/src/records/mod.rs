//! What a file knows besides its events: the jobs that made it, what they recorded about each run, and their results.
//!
//! Run records and results are *totals*. Each carries the ID of the job that made it, so it is counted once, however
//! many files it reaches a reader through.

mod history;
mod results;
mod runs;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::sync::Once;

use hdf5_back::{Context, Group, Snapshot};
use history::History;
pub use history::JobRecord;
use results::Results;
use roo_arrays::Histogram;
use runs::RunRecords;
pub use runs::RunTable;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{EventFile, Omissions, Result};

const ATTRIBUTE: &str = "totals";

/// A file that has nothing to say here lacks the attribute.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Description {
    results: bool,
    events_left_out: bool,
}

/// The history, run records and results that a job hands on to its output: its own, and those of its inputs.
///
/// ```
/// use roo_arrays::Histogram;
/// use roo_store::{EventFile, NewEventFile, Options, Records};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("results.h5");
/// let mut weights = Histogram::new([])?;
/// weights.fill([], 2.5);
/// let mut records = Records::default();
/// records.put_result("weights", weights);
/// NewEventFile::create(&path, &Options::default())?.seal(&records)?.publish()?;
///
/// let file = EventFile::open(&path, &Options::default())?;
/// let mut merged = Records::default();
/// merged.add(&file)?;
/// merged.add(&file)?;
/// assert_eq!(merged.result("weights")?.total(), 2.5);
/// # Ok::<(), roo_store::Error>(())
/// ```
pub struct Records {
    /// This job. It comes last in the history.
    pub job: JobRecord,
    /// Names this job in records about a whole run. The shards of a job set it alike, so that those count once.
    pub whole_job: Uuid,
    history: History,
    runs: RunRecords,
    results: Results,
    events_left_out: bool,
    /// The first input that had events left out.
    short_input: Option<String>,
    warned: Once,
    /// What has been said of ROOT files.
    omissions: HashSet<String>,
}

impl Default for Records {
    /// The records of this process, with no input yet.
    fn default() -> Self {
        let job = JobRecord::of_this_process();
        Self {
            whole_job: job.id,
            job,
            history: History::default(),
            runs: RunRecords::default(),
            results: Results::default(),
            events_left_out: false,
            short_input: None,
            warned: Once::new(),
            omissions: HashSet::new(),
        }
    }
}

impl EventFile {
    /// Whether its totals also cover events that some job never looked at, as after `events begin -nev 5`.
    pub fn events_left_out(&self) -> Result<bool> {
        Ok(self.totals()?.events_left_out)
    }

    fn totals(&self) -> Result<Description> {
        let Some(file) = self.file() else { return Ok(Description::default()) };
        Ok(file.root().description(ATTRIBUTE)?.unwrap_or_default())
    }
}

impl Records {
    pub(super) const GROUPS: [&str; 3] = [history::SERIES, runs::GROUP, results::SERIES];

    /// Notes `file` as an input of this job, and takes in its history and its totals. It warns of what a ROOT file
    /// has that cannot be handed on.
    pub fn add(&mut self, file: &EventFile) -> Result<()> {
        self.add_history(file)?;
        let Some(root) = file.as_root() else { return self.add_totals(file) };
        // The files of a data set mostly lack the same things.
        for line in root.add_histograms(self)?.lines(Omissions::USUALLY_SHOWN) {
            if self.omissions.insert(line.clone()) {
                log::warn!("{}: {line}", file.place());
            }
        }
        Ok(())
    }

    /// Takes in the name and the history of an input, but no totals: as for pile-up, whose events are not this job's.
    pub fn add_history(&mut self, file: &EventFile) -> Result<()> {
        self.job.inputs.push(file.place().to_owned());
        self.history.add(file)
    }

    /// The jobs behind the inputs, each once.
    pub fn history(&self) -> &[JobRecord] {
        self.history.jobs()
    }

    /// Takes in only the run records and results of `file`, for a reader that writes no file.
    pub fn add_totals(&mut self, file: &EventFile) -> Result<()> {
        if let Some(root) = file.as_root() {
            return root.add_histograms(self).map(drop);
        }
        let place = file.place();
        let description = file.totals()?;
        if description.events_left_out {
            self.events_left_out = true;
            self.short_input.get_or_insert_with(|| place.to_owned());
        }
        if description.results {
            self.results.add(file)?;
        }
        for name in file.run_record_names() {
            self.runs.add(name, &file.run_records(name)?).at(|| place)?;
        }
        Ok(())
    }

    /// Notes that some events of the inputs were never looked at, though their totals are handed on. Whoever reads
    /// those totals, from the output or from any file made of it, is warned.
    pub fn note_events_left_out(&mut self) {
        self.events_left_out = true;
    }

    /// Whether the totals also cover events that some job never looked at.
    pub fn events_left_out(&self) -> bool {
        self.events_left_out
    }

    /// Adds a record about the part of `run` that this process has seen, such as a count of its events.
    pub fn put<T: Serialize + DeserializeOwned>(&mut self, run: u64, name: &str, value: &T) -> Result<()> {
        self.runs.put(run, self.job.id, None, name, value)
    }

    /// Adds a record about the whole of `run`, such as its luminosity. `source` tells it from the job's other records
    /// of this name and run: of those with one source, in all shards, only the first counts.
    pub fn put_once<T: Serialize + DeserializeOwned>(
        &mut self,
        run: u64,
        name: &str,
        source: &str,
        value: &T,
    ) -> Result<()> {
        self.runs.put(run, self.whole_job, Some(source), name, value)
    }

    /// The records called `name` about `run`. There are several if several jobs each made one.
    pub fn get<T: DeserializeOwned>(&self, run: u64, name: &str) -> Result<Vec<T>> {
        self.warn_of_events_left_out();
        self.runs.get(run, name)
    }

    /// The records called `name` about all runs, each after its run, in the order of the runs.
    pub fn get_all<T: DeserializeOwned>(&self, name: &str) -> Result<Vec<(u64, T)>> {
        self.warn_of_events_left_out();
        self.runs.get_all(name)
    }

    /// The run records of every name.
    pub fn run_tables(&self) -> impl Iterator<Item = RunTable> {
        self.warn_of_events_left_out();
        self.runs.tables()
    }

    /// Sets this job's result `name`.
    ///
    /// A result of this name in the inputs is about the same events, so the two must not be added. It is handed on
    /// as `earlier/NAME`.
    pub fn put_result(&mut self, name: &str, result: Histogram) {
        self.results.put(name, result);
    }

    /// Takes in a result from a file of another format. Of those with one name and `contributor`, only one counts.
    pub fn add_result(&mut self, name: &str, contributor: Uuid, result: Histogram) {
        self.results.add_one(name, contributor, 0, result);
    }

    /// The names of the results, in alphabetical order.
    pub fn result_names(&self) -> Vec<String> {
        self.results.names()
    }

    /// The sum of all contributions to the result `name`. It is an error if their bins differ.
    pub fn result(&self, name: &str) -> Result<Histogram> {
        self.warn_of_events_left_out();
        self.results.total(name)
    }

    /// Logs, once, that an input had events left out. Reading a total does so.
    pub fn warn_of_events_left_out(&self) {
        if let Some(file) = &self.short_input {
            self.warned.call_once(|| {
                log::warn!(
                    "{file} comes from a job that left out some events of its input; \
                     the totals of that input still include them"
                )
            });
        }
    }

    /// Shows `snapshot` which job this is, and the run records. The inputs must have been [added](Self::add) again
    /// before it restores them, and results are put afterwards.
    pub fn track(&mut self, snapshot: &mut Snapshot) -> Result<()> {
        snapshot.track(&mut self.job)?;
        snapshot.track(&mut self.whole_job)?;
        self.runs.track(snapshot)
    }

    /// Stores everything under `root`, and returns the names of the run records.
    pub(super) fn write(&self, root: &Group) -> Result<Vec<String>> {
        self.history.write(&self.job, root)?;
        let results = self.results.write(self.job.id, root)?;
        let description = Description { results, events_left_out: self.events_left_out };
        if description != Description::default() {
            root.describe(ATTRIBUTE, &description)?;
        }
        self.runs.write(root)
    }
}
