//! Files that are opened together, and what they hold beside their events.

use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use pyo3::prelude::*;
use roo_arrays::{Array, Context, Type};
use roo_store::{DataSet, Error, ErrorKind, EventFile, Inputs, Options, Pool, Reading, Result, RunTable};

use crate::arrays::{Handed, Parts, hand_over};
use crate::calls::{self, call, exception};
use crate::data::Data;

/// The arguments of `roo.open`.
#[derive(FromPyObject)]
pub struct Opening {
    paths: Vec<PathBuf>,
    streams: Vec<String>,
    pair: Option<String>,
    duplicates: String,
    threads: Option<usize>,
}

impl Opening {
    fn reading(&self) -> Result<Reading> {
        Ok(Reading {
            options: options(self.threads),
            streams: self.streams.clone(),
            pair: self.pair.as_deref().map(str::parse).transpose()?,
            duplicates: self.duplicates.parse()?,
            progress: Some(Arc::new(calls::report)),
            ..Reading::default()
        })
    }
}

/// The pool is not the shared one, so that its rest waits for no other thread's work.
pub fn options(threads: Option<usize>) -> Options {
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    Options {
        pool: Pool::new(threads.unwrap_or_else(cores)),
        compression: Default::default(),
        replace: false,
    }
}

/// Event files, or databases.
#[pyclass(frozen, module = "roo._core")]
pub struct Files {
    paths: Vec<PathBuf>,
    reading: Reading,
    #[pyo3(get)]
    is_database: bool,
    /// The entries of each stream or table, over all files.
    entries: IndexMap<String, u64>,
    /// With the stream that leads unless another is named.
    first: Option<DataSet>,
}

#[pymethods]
impl Files {
    #[new]
    fn new(py: Python, opening: Opening) -> PyResult<Self> {
        let reading = opening.reading().map_err(|error| exception(py, &error))?;
        call(py, &reading.options.pool.clone(), None, || Self::open(opening.paths, reading))
    }

    fn streams(&self) -> Vec<(String, u64)> {
        self.entries.clone().into_iter().collect()
    }

    /// The data set that the stream or table `name` leads.
    fn data(&self, py: Python, name: &str) -> PyResult<Data> {
        let open = || match &self.first {
            Some(first) if first.stream_names() == [name] => Ok(first.clone()),
            _ if self.is_database => DataSet::of_table(&self.paths, name, &self.reading),
            _ if !self.entries.contains_key(name) => {
                Err(Error::unknown("stream", name, self.entries.keys()).at(self.paths[0].display()))
            }
            _ => DataSet::open(&self.paths, &Reading { leading: Some(name.into()), ..self.reading.clone() }),
        };
        call(py, self.pool(), None, open).map(Data)
    }

    fn records(&self, py: Python) -> PyResult<Records> {
        let totals = call(py, self.pool(), None, || roo_store::totals(self.event_files(), &self.reading))?;
        Ok(Records { totals, pool: self.pool().clone() })
    }

    /// The jobs that led to the files, as JSON.
    fn history(&self, py: Python) -> PyResult<String> {
        call(py, self.pool(), None, || {
            let mut records = roo_store::Records::default();
            for path in self.event_files() {
                records.add_history(&EventFile::open(path, &self.reading.options)?)?;
            }
            serde_json::to_string(records.history()).map_err(|error| ErrorKind::Invalid.because(error))
        })
    }
}

impl Files {
    fn open(paths: Vec<PathBuf>, reading: Reading) -> Result<Self> {
        let path = paths.first().ok_or_else(|| ErrorKind::Invalid.because("there is no file to open"))?;
        let is_database = roo_store::tables_of(path, &reading.options)?.is_some();
        let mut files = Self { paths, reading, is_database, entries: IndexMap::new(), first: None };
        if is_database { files.survey_tables() } else { files.survey_streams() }.map(|()| files)
    }

    fn survey_tables(&mut self) -> Result<()> {
        for (path, done) in self.paths.iter().zip(1..) {
            let other = || ErrorKind::Mismatch.because("it is no database of Cyclus's, as the first file is");
            let tables =
                roo_store::tables_of(path, &self.reading.options)?.ok_or_else(other).at(|| path.display())?;
            tables.into_iter().for_each(|(name, rows)| *self.entries.entry(name).or_default() += rows);
            calls::report(done, self.paths.len() as u64)?;
        }
        Ok(())
    }

    fn survey_streams(&mut self) -> Result<()> {
        let (mut done, all) = (0, self.paths.len() as u64);
        let visit = |file: &EventFile| {
            for stream in file.streams()? {
                *self.entries.entry(stream.name().to_owned()).or_default() += stream.entries();
            }
            done += 1;
            calls::report(done, all)
        };
        match DataSet::survey(&Inputs::Files(self.paths.clone()), &self.reading, visit) {
            // They hold results alone.
            Err(_) if done == all && self.entries.is_empty() => {}
            data => self.first = Some(data?),
        }
        Ok(())
    }

    fn event_files(&self) -> &[PathBuf] {
        if self.is_database { &[] } else { &self.paths }
    }

    fn pool(&self) -> &Pool {
        &self.reading.options.pool
    }
}

/// The results and run records of some files.
#[pyclass(frozen, module = "roo._core")]
pub struct Records {
    totals: roo_store::Records,
    pool: Pool,
}

#[pymethods]
impl Records {
    fn result_names(&self) -> Vec<String> {
        self.totals.result_names()
    }

    /// In UHI's JSON.
    fn result(&self, py: Python, name: &str) -> PyResult<String> {
        call(py, &self.pool, None, || Ok(self.totals.result(name)?.to_uhi()?.to_string()))
    }

    /// By name, records of `run` and `value`.
    fn run_records(&self, py: Python) -> PyResult<Vec<(String, Parts<Handed>)>> {
        let table = |RunTable { name, columns, arrays }| {
            let records = Array::Record { len: arrays[0].len(), fields: arrays.into() };
            Ok((name, hand_over(&Type::Struct(columns.into()), records)?))
        };
        call(py, &self.pool, None, || self.totals.run_tables().map(table).collect())
    }
}
