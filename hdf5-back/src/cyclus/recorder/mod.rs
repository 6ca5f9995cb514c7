//! Collects rows, and hands them to backends in batches.

mod buffer;
mod datum;

use std::any::TypeId;

use foldhash::HashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use uuid::Uuid;

use buffer::Buffer;
pub use datum::Datum;
use datum::Draft;

use crate::cyclus::rows::{columns_of, row_type};
use crate::{Array, Column, Context, ErrorKind, RecBackend, Result, Rows, Type};

/// The rows that a [`Recorder`] collects before it hands them on.
pub const DEFAULT_DUMP_COUNT: usize = 10_000;

/// Rows are handed on sooner if those of one table take this many bytes.
const DUMP_BYTES: usize = 16 << 20;

const SIM_ID: &str = "SimId";

/// Collects rows for any number of backends, and puts the simulation's id before each, as the column `SimId`.
///
/// ```
/// use hdf5_back::{Cond, Hdf5Back, Op, QueryableBackend, Recorder};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("run.h5");
/// let back = Hdf5Back::create(&path)?;
/// let mut recorder = Recorder::new();
/// recorder.register(back.clone())?;
/// recorder.datum("Trades").add("Time", &3).add("Commodity", "waste").record()?;
/// recorder.close()?;
///
/// let found = back.query("Trades", &[Cond::new("Time", Op::Ge, 2)])?;
/// assert_eq!(found.get(0, "Commodity")?, &"waste".into());
/// # Ok::<(), hdf5_back::Error>(())
/// ```
///
/// The first row of a table sets its columns. Later ones may give them in any order. A row that does not fit is
/// refused at once and leaves no trace. Dropping a recorder flushes it, and can only log a failure.
pub struct Recorder {
    sim_id: Option<Uuid>,
    dump_count: usize,
    backends: Vec<Box<dyn RecBackend>>,
    /// The rows that wait, with a buffer for each. Backends take them as one slice.
    rows: Vec<Rows>,
    buffers: Vec<Buffer>,
    tables: HashMap<String, usize>,
    /// The table of the last row.
    latest: usize,
    waiting: usize,
    draft: Draft,
    /// The columns of each struct recorded so far, and room to split one.
    structs: HashMap<TypeId, Box<(Vec<Column>, Array)>>,
}

impl Recorder {
    /// A recorder with a random simulation id.
    pub fn new() -> Self {
        Self::with_sim_id(Some(Uuid::new_v4()))
    }

    /// A recorder with this simulation id. With `None` it adds no column.
    pub fn with_sim_id(sim_id: Option<Uuid>) -> Self {
        Self {
            sim_id,
            dump_count: DEFAULT_DUMP_COUNT,
            backends: Vec::new(),
            rows: Vec::new(),
            buffers: Vec::new(),
            tables: HashMap::default(),
            latest: 0,
            waiting: 0,
            draft: Draft::default(),
            structs: HashMap::default(),
        }
    }

    /// The id that rows get.
    pub fn sim_id(&self) -> Option<Uuid> {
        self.sim_id
    }

    /// Sets how many rows are collected before the backends get them.
    pub fn set_dump_count(&mut self, rows: usize) {
        self.dump_count = rows;
    }

    /// Adds a backend, which gets the rows recorded from now on.
    pub fn register(&mut self, backend: impl RecBackend + 'static) -> Result<()> {
        self.dump()?;
        // The newcomer has a say in what each table accepts.
        (self.rows, self.buffers, self.tables) = Default::default();
        self.backends.push(Box::new(backend));
        Ok(())
    }

    /// Starts a row of `table`.
    #[doc(alias = "NewDatum")]
    #[inline(always)]
    pub fn datum<'a>(&'a mut self, table: &'a str) -> Datum<'a> {
        Datum::new(self, table)
    }

    /// Records a struct as a row of `table`, with its fields as the columns.
    pub fn record<T: Serialize + DeserializeOwned + 'static>(&mut self, table: &str, row: &T) -> Result<()> {
        let place = || format!("table {table}");
        let mut known = match self.structs.remove(&TypeId::of::<T>()) {
            Some(known) => known,
            None => {
                columns_of::<T>().map(|all| Box::new((all.clone(), Array::new(&row_type(&all))))).at(place)?
            }
        };
        let (columns, split) = &mut *known;
        split.clear();
        split.push(row).at(place)?;
        let result = self.datum(table).add_all(columns.iter().zip(split.children())).record();
        self.structs.insert(TypeId::of::<T>(), known);
        result
    }

    /// Hands all rows to the backends, and flushes those.
    pub fn flush(&mut self) -> Result<()> {
        self.dump().and(each(&mut self.backends, |backend| backend.flush()))
    }

    /// Hands all rows to the backends, and closes those.
    pub fn close(mut self) -> Result<()> {
        self.dump().and(each(&mut std::mem::take(&mut self.backends), |backend| backend.close()))
    }

    #[inline]
    fn find(&self, table: &str) -> Option<usize> {
        let again = self.rows.get(self.latest).is_some_and(|rows| rows.table == table);
        if again { Some(self.latest) } else { self.tables.get(table).copied() }
    }

    /// Makes the buffer of a new table, if each backend accepts `columns`, and returns its place.
    fn start(&mut self, table: &str, columns: impl Iterator<Item = Column>) -> Result<usize> {
        let sim_id = self.sim_id.map(|_| Column::new(SIM_ID, Type::Uuid));
        let columns: Vec<_> = sim_id.into_iter().chain(columns).collect();
        let place = || format!("table {table}");
        if self.backends.is_empty() {
            return Err(ErrorKind::Invalid.because("the recorder has no backend").at(place()));
        }
        let rows = Rows::new(table, columns.clone(), Array::new(&row_type(&columns)))?;
        let accepted = self.backends.iter_mut().map(|backend| backend.accept(table, &columns));
        let buffer = Buffer::new(&columns, &accepted.collect::<Result<Vec<_>>>()?).at(place)?;
        self.rows.push(rows);
        self.buffers.push(buffer);
        self.tables.insert(table.to_owned(), self.rows.len() - 1);
        Ok(self.rows.len() - 1)
    }

    /// Forgets the newest table, whose first row was refused.
    fn unstart(&mut self) {
        self.buffers.pop();
        self.rows.pop().map(|rows| self.tables.remove(&rows.table));
    }

    /// Counts a row that was added to the table `at`.
    #[inline]
    fn count(&mut self, at: usize) -> Result<()> {
        self.latest = at;
        self.waiting += 1;
        let large = self.buffers[at].open_ended_bytes(&self.rows[at]) >= DUMP_BYTES;
        if large || self.waiting >= self.dump_count { self.dump() } else { Ok(()) }
    }

    fn dump(&mut self) -> Result<()> {
        if std::mem::take(&mut self.waiting) == 0 {
            return Ok(());
        }
        let result = each(&mut self.backends, |backend| backend.notify(&self.rows));
        self.rows.iter_mut().for_each(|rows| rows.values.clear());
        result
    }
}

/// One backend's failure must not cost the others their rows. Returns the first.
fn each(
    backends: &mut [Box<dyn RecBackend>],
    mut act: impl FnMut(&mut dyn RecBackend) -> Result<()>,
) -> Result<()> {
    let results: Vec<_> = backends.iter_mut().map(|backend| act(&mut **backend)).collect();
    results.into_iter().collect()
}

impl Default for Recorder {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        if !std::thread::panicking()
            && let Err(error) = self.flush()
        {
            log::error!("{error}");
        }
    }
}
