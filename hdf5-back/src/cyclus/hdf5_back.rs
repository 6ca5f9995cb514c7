//! The backend that stores tables in an HDF5 file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use roo_arrays::expr::Expr;

use super::database::Database;
use super::dbtypes::{Numbering, unknown_numbering};
use super::file::CyclusFile;
use super::table::{self, Table};
use super::{numbering, scan};
use crate::{
    Column, Cond, Error, ErrorKind, File, Options, Pool, QueryableBackend, RecBackend, Result, Rows, Scan,
    TableReader,
};

/// Tables in an HDF5 file, in the format of Cyclus's backend of this name.
///
/// ```
/// use hdf5_back::{Cond, Hdf5Back, Op, QueryableBackend, RecBackend, Rows};
///
/// #[derive(serde::Serialize, serde::Deserialize, PartialEq, Debug)]
/// struct Trade { time: i32, commodity: String }
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("run.h5");
/// let trades = [Trade { time: 1, commodity: "fuel".into() }, Trade { time: 2, commodity: "waste".into() }];
/// let mut back = Hdf5Back::create(&path)?;
/// back.notify(&[Rows::of("Trades", &trades)?])?;
/// back.close()?;
///
/// let waste = Cond::new("commodity", Op::Eq, "waste");
/// assert_eq!(Hdf5Back::open(&path)?.query_as::<Trade>("Trades", &[waste])?, trades[1..]);
/// # Ok::<(), hdf5_back::Error>(())
/// ```
///
/// A clone is the same backend, so one can go to a [`Recorder`](crate::Recorder) and another answer queries, before
/// or after the close.
///
/// Rows go into `NAME.partial`, which takes the file's name at the close. Until then the file is as it was, and it
/// stays so if the process is killed, panics or fails to write. Dropping the last clone closes the file, and can only
/// log a failure. Memory grows by about 70 bytes with each distinct string or container, and not with the rows.
#[derive(Clone)]
pub struct Hdf5Back(Arc<Shared>);

/// The ways into a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// As [`Hdf5Back::create`].
    Create,
    /// As [`Hdf5Back::append`].
    Append,
    /// As [`Hdf5Back::open`].
    Read,
}

struct Shared {
    path: PathBuf,
    options: Options,
    state: Mutex<State>,
    /// What the caller has said.
    numbering: Mutex<Option<Numbering>>,
}

enum State {
    Writing(Box<Database>),
    Reading(Stored),
    /// Written, and not yet opened again for a query.
    Closed,
    Failed(Error),
}

enum Stored {
    Cyclus(CyclusFile),
    /// A file of series, of which those in the row layout are tables.
    Series(File),
}

impl Hdf5Back {
    /// Starts an empty file. An existing one is overwritten, at the close.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(path, Mode::Create, Pool::default())
    }

    /// Goes on with a file of ours or of Cyclus's, or starts one if there is none. This makes a copy of the file.
    pub fn append(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(path, Mode::Append, Pool::default())
    }

    /// Opens a file for queries, and never changes it. A series in the row layout is the table `PATH/rows`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(path, Mode::Read, Pool::default())
    }

    /// Any of the three, with the threads that compress and decompress.
    pub fn new(path: impl AsRef<Path>, mode: Mode, pool: Pool) -> Result<Self> {
        let (path, options) = (path.as_ref().to_owned(), Options { pool, ..Options::default() });
        let state = match mode {
            Mode::Read => State::Reading(Stored::open(&path, &options)?),
            _ => State::Writing(Database::start(&path, &options, mode == Mode::Append)?.into()),
        };
        Ok(Self(Arc::new(Shared { path, options, state: state.into(), numbering: None.into() })))
    }

    /// Says which Cyclus made the file, for one that does not show it. Its main branch has renumbered some types, and still
    /// calls itself 1.6.0. A column whose type depends on that is refused until this has been called.
    pub fn set_numbering(&self, numbering: Numbering) {
        *self.0.numbering.lock() = Some(numbering);
    }

    /// Streams the rows of `table` that an expression selects, such as `Time > 3 && len(Comp) == 2`.
    pub fn scan_where(&self, table: &str, expr: &Expr) -> Result<Scan> {
        self.with_table(table, |table| scan::start(table, None, &[], Some(expr)))
    }

    /// Opens `table` for reading its rows in any order.
    pub fn reader(&self, table: &str) -> Result<TableReader> {
        self.with_table(table, |table| TableReader::new(table, self.0.options.pool.threads()))
    }

    /// The number of rows in `table`, and the bytes that they take on disk without their variable-length values.
    pub fn size(&self, table: &str) -> Result<(u64, u64)> {
        self.with_table(table, |table| table.size())
    }

    /// Gives up the rows written so far, and leaves the file as it was.
    pub fn abandon(&self) {
        let abandoned = ErrorKind::Invalid.because("the file was abandoned").at(self.0.path.display());
        *self.0.state.lock() = State::Failed(abandoned);
    }

    fn with_table<T>(&self, name: &str, read: impl FnOnce(Table) -> Result<T>) -> Result<T> {
        self.read(|stored| match stored {
            Stored::Series(file) => read(Table::of_series(file.root(), name)?),
            Stored::Cyclus(file) => {
                let numbering =
                    || numbering::find(file)?.or(*self.0.numbering.lock()).ok_or_else(unknown_numbering);
                read(Table::open(file, name, numbering)?)
            }
        })
    }

    /// Runs `read` on the file with all that was written so far.
    fn read<T>(&self, read: impl FnOnce(&Stored) -> Result<T>) -> Result<T> {
        let mut state = self.0.state.lock();
        state.flush()?;
        if let State::Closed = *state {
            *state = State::Reading(Stored::open(&self.0.path, &self.0.options)?);
        }
        match &*state {
            State::Reading(stored) => read(stored),
            _ => read(&Stored::Cyclus(self.database(&mut state)?.file().clone())),
        }
    }

    fn database<'a>(&self, state: &'a mut State) -> Result<&'a mut Database> {
        match state {
            State::Writing(database) => {
                database.numbering = database.numbering.or(*self.0.numbering.lock());
                Ok(database)
            }
            State::Failed(error) => Err(error.clone()),
            _ => Err(ErrorKind::Invalid
                .because("the file is closed, or open for reading")
                .at(self.0.path.display())),
        }
    }
}

impl Stored {
    fn open(path: &Path, options: &Options) -> Result<Self> {
        match File::open(path, options)? {
            file if file.format().is_some() => Ok(Self::Series(file)),
            _ => CyclusFile::open(path, options.pool.clone()).map(Self::Cyclus),
        }
    }
}

impl State {
    /// A failure to write abandons the copy, whose state is unknown.
    fn guard(&mut self, written: Result<()>) -> Result<()> {
        written.inspect_err(|error| *self = Self::Failed(error.clone()))
    }

    fn flush(&mut self) -> Result<()> {
        let flushed = match self {
            Self::Writing(database) => database.flush(),
            Self::Failed(error) => Err(error.clone()),
            _ => Ok(()),
        };
        self.guard(flushed)
    }

    fn close(&mut self) -> Result<()> {
        let closed = match std::mem::replace(self, Self::Closed) {
            Self::Writing(database) => database.close(),
            Self::Failed(error) => Err(error),
            _ => Ok(()),
        };
        self.guard(closed)
    }
}

impl RecBackend for Hdf5Back {
    fn name(&self) -> String {
        self.0.path.display().to_string()
    }

    fn accept(&mut self, table: &str, columns: &[Column]) -> Result<Vec<Column>> {
        self.database(&mut self.0.state.lock())?.accept(table, columns)
    }

    fn notify(&mut self, data: &[Rows]) -> Result<()> {
        let mut state = self.0.state.lock();
        let database = self.database(&mut state)?;
        let checked = database.check(data)?;
        let stored = database.store(checked);
        state.guard(stored)
    }

    fn flush(&mut self) -> Result<()> {
        self.0.state.lock().flush()
    }

    fn close(&mut self) -> Result<()> {
        self.0.state.lock().close()
    }
}

impl QueryableBackend for Hdf5Back {
    fn tables(&self) -> Result<Vec<String>> {
        self.read(|stored| match stored {
            Stored::Cyclus(file) => table::names(file),
            Stored::Series(file) => table::series_names(file.root()),
        })
    }

    fn schema(&self, table: &str) -> Result<Vec<Column>> {
        self.with_table(table, |table| Ok(table.columns))
    }

    fn scan(&self, table: &str, columns: Option<&[&str]>, conds: &[Cond]) -> Result<Scan> {
        self.with_table(table, |table| scan::start(table, columns, conds, None))
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        let state = self.state.get_mut();
        if matches!(state, State::Writing(_))
            && !std::thread::panicking()
            && let Err(error) = state.close()
        {
            log::error!("{error}");
        }
    }
}
