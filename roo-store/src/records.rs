//! What a file knows besides its events: the jobs that made it, and what they recorded about each run.

use std::collections::HashSet;
use std::time::SystemTime;

use hdf5_back::{
    Array, ArrayWriter, Context, Field, Group, Layout, Reader, Scalar, Series, Storage, Type, Writer,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::EventFile;
use crate::{Compression, ErrorKind, Result};

const HISTORY: &str = "_history";
const RUNS: &str = "_runs";
const TABLE: Storage = Storage { layout: Layout::Rows, chunk_bytes: None };

/// One job in a file's history.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct JobRecord {
    /// Tells this job from all others.
    pub id: Uuid,
    /// When it started, in seconds since 1970.
    pub started: u64,
    /// Its command line.
    pub program: Vec<String>,
    /// The scripts that configured it.
    pub script: String,
    /// The value of each parameter, as `Module.parameter` and its text.
    pub parameters: Vec<(String, String)>,
    /// The files that it read.
    pub inputs: Vec<String>,
}

/// The history and the run records that a job hands on to its output: its own, and those of its inputs.
///
/// A record is taken in once, however many inputs hold it, so merged shards never count a run twice.
pub struct Records {
    /// This job. It comes last in the history.
    pub job: JobRecord,
    earlier: Vec<JobRecord>,
    known_jobs: HashSet<Uuid>,
    tables: Vec<RunTable>,
}

/// The run records of one name.
struct RunTable {
    name: String,
    ty: Type,
    keys: Vec<RowKey>,
    known: HashSet<RowKey>,
    values: Array,
}

/// The run, the job that made the record, and a number that tells the record from that job's others of this name.
type RowKey = (u64, Uuid, u64);

impl Default for Records {
    /// The records of this process, with no input yet.
    fn default() -> Self {
        let started = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let program = std::env::args_os().map(|argument| argument.to_string_lossy().into_owned()).collect();
        let job = JobRecord { id: Uuid::new_v4(), started, program, ..JobRecord::default() };
        Self { job, earlier: Vec::new(), known_jobs: HashSet::new(), tables: Vec::new() }
    }
}

impl EventFile {
    /// The jobs that made this file and its inputs, the latest last.
    pub fn history(&self) -> Result<Vec<JobRecord>> {
        let mut jobs = Reader::<String>::open(self.file().root(), HISTORY)?;
        let damaged =
            |error| ErrorKind::Damaged.because(error).at(format!("{}, history", self.file().root().place()));
        (0..jobs.entries())
            .map(|job| serde_json::from_str(&jobs.get(job)?.unwrap_or_default()).map_err(damaged))
            .collect()
    }

    /// How the file is compressed.
    pub fn compression(&self) -> Result<Compression> {
        let history = Series::open(self.file().root().group("series", HISTORY)?)?;
        Ok(history.compression()?.unwrap_or_default())
    }

    /// The run records called `name`, as entries with the fields `run`, `job`, `number` and `value`.
    pub fn run_records(&self, name: &str) -> Result<Series> {
        Series::open(self.file().root().group("group", RUNS)?.group("run record", name)?)
    }
}

impl Records {
    pub(super) const GROUPS: [&str; 2] = [HISTORY, RUNS];

    /// Notes `file` as an input of this job, and takes in its history.
    pub fn add_history(&mut self, file: &EventFile) -> Result<()> {
        self.job.inputs.push(file.file().root().place().to_owned());
        self.earlier.extend(file.history()?.into_iter().filter(|job| self.known_jobs.insert(job.id)));
        Ok(())
    }

    /// Takes in the run records of `file`.
    pub fn add_runs(&mut self, file: &EventFile) -> Result<()> {
        for name in file.run_record_names() {
            let series = file.run_records(name)?;
            let mut add = || {
                let ty = series.ty().children().pop().cloned().unwrap_or(Type::UNIT);
                let rows = series.reader(&row_type(ty.clone()))?.read(0..series.entries())?;
                let [run, job, number, values] = rows.children() else {
                    return Err(ErrorKind::Damaged.because("a row is absent"));
                };
                let table = self.table(name, ty)?;
                (0..rows.len()).try_for_each(|row| {
                    if table.add_key((run.get(row)?, job.get(row)?, number.get(row)?)) {
                        table.values.extend_from(values, row..row + 1);
                    }
                    Ok(())
                })
            };
            add().at(|| file.file().root().place())?;
        }
        Ok(())
    }

    /// Adds a record about `run`.
    pub fn put<T: Serialize + DeserializeOwned>(&mut self, run: u64, name: &str, value: &T) -> Result<()> {
        let job = self.job.id;
        let table = self.table(name, Type::of::<T>()?)?;
        table.values.push(value)?;
        table.add_key((run, job, table.keys.len() as u64));
        Ok(())
    }

    /// The records called `name` about `run`. There are several if several jobs, such as shards, each made one.
    pub fn get<T: DeserializeOwned>(&self, run: u64, name: &str) -> Result<Vec<T>> {
        let Some(table) = self.tables.iter().find(|table| table.name == name) else { return Ok(Vec::new()) };
        table.check(&Type::of_view::<T>()?)?;
        table
            .keys
            .iter()
            .enumerate()
            .filter(|(_, key)| key.0 == run)
            .map(|(row, _)| table.values.get(row))
            .collect()
    }

    fn table(&mut self, name: &str, ty: Type) -> Result<&mut RunTable> {
        let at = self.tables.iter().position(|table| table.name == name).unwrap_or_else(|| {
            let (keys, known) = Default::default();
            self.tables.push(RunTable {
                name: name.to_owned(),
                ty: ty.clone(),
                keys,
                known,
                values: Array::new(&ty),
            });
            self.tables.len() - 1
        });
        self.tables[at].check(&ty)?;
        Ok(&mut self.tables[at])
    }

    /// Stores everything under `root`, and returns the names of the run records.
    pub(super) fn write(&self, root: &Group) -> Result<Vec<String>> {
        let mut history = Writer::create(root, HISTORY)?;
        for job in self.earlier.iter().chain([&self.job]) {
            history.push(&serde_json::to_string(job).map_err(|error| ErrorKind::Invalid.because(error))?)?;
        }
        history.finish()?;
        if !self.tables.is_empty() {
            let runs = root.create_group("group", RUNS)?;
            self.tables.iter().try_for_each(|table| table.write(&runs))?;
        }
        Ok(self.tables.iter().map(|table| table.name.clone()).collect())
    }
}

fn key_type() -> [Field; 3] {
    let number = Type::Scalar(Scalar::U64);
    [Field::new("run", number.clone()), Field::new("job", Type::Uuid), Field::new("number", number)]
}

fn row_type(value: Type) -> Type {
    Type::Struct(key_type().into_iter().chain([Field::new("value", value)]).collect())
}

impl RunTable {
    fn check(&self, ty: &Type) -> Result<()> {
        self.ty.check_same(ty).at(|| format!("run record {}", self.name))
    }

    fn add_key(&mut self, key: RowKey) -> bool {
        let new = self.known.insert(key);
        self.keys.extend(new.then_some(key));
        new
    }

    fn write(&self, runs: &Group) -> Result<()> {
        let mut keys = Array::new(&Type::Struct(key_type().into()));
        keys.push_all(&self.keys)?;
        let fields = keys.children().iter().chain([&self.values]).cloned().collect();
        let mut rows = ArrayWriter::create(
            runs.create_group("run record", &self.name)?,
            row_type(self.ty.clone()),
            TABLE,
        )?;
        rows.append(&Array::Record { len: self.keys.len(), fields })?;
        rows.finish()
    }
}
