//! A Cyclus file that is being written.
//!
//! HDF5 changes a file in place, in no safe order. So rows go into a copy, which takes the file's name at the close.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::fs::{self, TryLockError};
use std::path::Path;
use std::sync::LazyLock;

use hdf5::file::LibraryVersion;

use super::appender::Appender;
use super::dbtypes::{DB_TYPES, DbType, Numbering, unknown_numbering};
use super::digest_store::{self, StoreWriters};
use super::file::CyclusFile;
use super::fit::Fit;
use super::rows::{find_column, missing_column};
use super::table::Table;
use super::{header, numbering};
use crate::cells::{Cell, Store};
use crate::sys::Hdf5Result;
use crate::{Array, Column, Context, ErrorKind, File, NewFile, Options, Result, Rows};

/// The datasets of the stores that Cyclus may want to make.
static STORE_NAMES: LazyLock<HashSet<String>> = LazyLock::new(|| {
    let cells: Vec<_> = DB_TYPES.iter().filter_map(|known| digest_store::cell(&known.ty, &[]).ok()).collect();
    cells.iter().flat_map(Cell::stores).flat_map(Store::names).collect()
});

pub(super) struct Database {
    tables: BTreeMap<String, Growing>,
    stores: StoreWriters,
    /// That of the type ids in the file as we found it, or else the one that the caller has given.
    pub numbering: Option<Numbering>,
    file: CyclusFile,
    new_file: NewFile,
    /// The file that will be replaced, with a lock that keeps HDF5 programs from writing to it meanwhile.
    _original: Option<fs::File>,
}

struct Growing {
    table: Table,
    fits: Vec<Fit>,
    appender: Appender,
}

/// Rows that have been checked, with their columns in the table's order.
pub(super) struct Checked<'a> {
    new_tables: BTreeMap<String, Growing>,
    rows: Vec<(&'a Rows, Vec<Cow<'a, Array>>)>,
}

impl Database {
    /// Starts the file `path`, with what it holds now if `keep`.
    pub fn start(path: &Path, options: &Options, keep: bool) -> Result<Self> {
        // The file behind a link is the one to replace.
        let path =
            &if path.is_symlink() { path.canonicalize().at(|| path.display())? } else { path.to_owned() };
        if keep
            && path.metadata().is_ok_and(|it| it.len() > 0)
            && File::open(path, options)?.format().is_some()
        {
            return Err(ErrorKind::Unsupported
                .because("a file of series cannot be appended to")
                .at(path.display()));
        }
        let mut original = None;
        let new_file =
            NewFile::start(path, &Options { replace: true, ..options.clone() }, |partial, mut copy| {
                let mut copied = 0;
                if path.exists() {
                    let original = original.insert(fs::File::options().read(true).write(true).open(path)?);
                    if let Err(TryLockError::WouldBlock) = original.try_lock_shared() {
                        return Err(ErrorKind::Invalid.because("another program is writing to this file"));
                    }
                    copy.set_permissions(original.metadata()?.permissions())?;
                    copy.set_len(0)?;
                    copied = if keep { std::io::copy(original, &mut copy)? } else { 0 };
                }
                // Cyclus's own format. It could not make a store in a file of the 1.10 format.
                let builder = NewFile::builder(LibraryVersion::Earliest);
                if copied > 0 {
                    builder.open_rw(partial).or_damaged()
                } else {
                    builder.create(partial).or_io()
                }
            })?;
        let file = CyclusFile::new(new_file.hdf5().clone(), path, options.pool.clone())?;
        Ok(Self {
            numbering: numbering::find(&file)?,
            tables: BTreeMap::new(),
            stores: StoreWriters::new(&file),
            file,
            new_file,
            _original: original,
        })
    }

    pub fn file(&self) -> &CyclusFile {
        &self.file
    }

    /// `columns` with the shapes that they have in the table `name`, if they can go there.
    pub fn accept(&mut self, name: &str, columns: &[Column]) -> Result<Vec<Column>> {
        let mut new_tables = BTreeMap::new();
        let table = &self.find(name, columns, &mut new_tables)?.table;
        let places = match_columns(table, columns)?;
        Ok(places.into_iter().map(|at| table.columns[at].clone()).collect())
    }

    /// Checks `data` against its tables, and changes nothing in the file.
    pub fn check<'a>(&mut self, data: &'a [Rows]) -> Result<Checked<'a>> {
        let mut checked = Checked { new_tables: BTreeMap::new(), rows: Vec::new() };
        for rows in data.iter() {
            if rows.is_empty() && self.tables.contains_key(&rows.table) {
                continue;
            }
            let Growing { table, fits, .. } =
                self.find(&rows.table, &rows.columns, &mut checked.new_tables)?;
            let mut given: Vec<_> =
                match_columns(table, &rows.columns)?.into_iter().zip(rows.values.children()).collect();
            given.sort_by_key(|(at, _)| *at);
            let place = |at: usize| format!("{}, {}", table.place(), table.columns[at].place());
            let values = given.into_iter().map(|(at, values)| fits[at].check(values).at(|| place(at)));
            checked.rows.push((rows, values.collect::<Result<_>>()?));
        }
        Ok(checked)
    }

    pub fn store(&mut self, checked: Checked) -> Result<()> {
        self.tables.extend(checked.new_tables);
        for (rows, columns) in checked.rows {
            let Growing { table, appender, .. } =
                self.tables.get_mut(&rows.table).expect("found by the check");
            let columns: Vec<_> =
                table.columns.iter().zip(&columns).map(|(column, values)| (&column.ty, &**values)).collect();
            for rows in table.row.pack_columns(&columns, &mut self.stores) {
                appender.append(table, &rows.at(|| table.place())?)?;
            }
        }
        Ok(())
    }

    /// Leaves the copy a complete file.
    pub fn flush(&mut self) -> Result<()> {
        self.tables.values_mut().try_for_each(|it| it.appender.write(&it.table, true))?;
        self.stores.flush().at(|| self.file.place())?;
        self.new_file.root().outbox()?.drain()?;
        self.file.flush().at(|| self.file.place())
    }

    pub fn close(mut self) -> Result<()> {
        self.flush()?;
        drop((self.tables, self.stores, self.file));
        self.new_file.close()
    }

    /// The table `name`. If there is none, `new_tables` gets one of `columns`.
    fn find<'a>(
        &'a mut self,
        name: &str,
        columns: &[Column],
        new_tables: &'a mut BTreeMap<String, Growing>,
    ) -> Result<&'a Growing> {
        if !self.tables.contains_key(name) && !new_tables.contains_key(name) {
            let (file, appender) = (&self.file, Appender::new(&self.file, self.new_file.root().outbox()?));
            let place = || format!("{}, table {name}", file.place());
            let others = || self.tables.values().chain(new_tables.values()).map(|it| &it.table);
            check_name(name, others()).at(place)?;
            if file.hdf5().link_exists(name) {
                let table = Table::open(file, name, || self.numbering.ok_or_else(unknown_numbering))?;
                self.tables.insert(name.to_owned(), Growing::new(appender.resume(&table)?, table)?);
            } else {
                let table = plan(file, name, columns, self.numbering, others()).at(place)?;
                new_tables.insert(name.to_owned(), Growing::new(appender, table)?);
            }
        }
        Ok(self.tables.get(name).unwrap_or_else(|| &new_tables[name]))
    }
}

impl Growing {
    fn new(appender: Appender, table: Table) -> Result<Self> {
        let fit =
            |column: &Column| Fit::new(column, []).at(|| format!("{}, {}", table.place(), column.place()));
        Ok(Self { fits: table.columns.iter().map(fit).collect::<Result<_>>()?, appender, table })
    }
}

fn store_names(table: &Table) -> impl Iterator<Item = String> {
    table.row.stores().into_iter().flat_map(Store::names)
}

fn is_name(name: &str) -> bool {
    !name.is_empty() && !name.contains('\0')
}

fn check_name<'a>(name: &str, others: impl Iterator<Item = &'a Table>) -> Result<()> {
    let may_be_store = name.ends_with("Keys") || name.ends_with("Vals");
    if !is_name(name) || name.contains('/') || name == "." {
        Err(ErrorKind::Invalid.because("the name is empty or \".\", or holds a slash or a NUL"))
    } else if may_be_store
        && (STORE_NAMES.contains(name) || others.flat_map(store_names).any(|store| store == name))
    {
        Err(ErrorKind::Invalid.because("the name is that of a value store"))
    } else {
        Ok(())
    }
}

/// A new table of `columns`, if HDF5 can hold it beside the `others`.
fn plan<'a>(
    file: &CyclusFile,
    name: &str,
    columns: &[Column],
    numbering: Option<Numbering>,
    others: impl Iterator<Item = &'a Table>,
) -> Result<Table> {
    if columns.is_empty() || !columns.iter().all(|column| is_name(&column.name)) {
        return Err(ErrorKind::Invalid.because("it needs columns, each with a name that holds no NUL"));
    }
    let with_id = |column: &Column| {
        let known = DbType::of(&column.ty, &column.shape);
        digest_store::cell(&column.ty, &column.shape)
            .and_then(|cell| cell.datatype())
            .at(|| column.place())?;
        let dbtype = match (known.map(|known| known.ids), numbering) {
            (None, _) => None,
            (Some(ids), Some(numbering)) => ids[numbering as usize],
            (Some([release, main]), None) if release == main => release,
            (Some(_), None) => return Err(unknown_numbering().at(column.place())),
        };
        if dbtype.is_none() {
            header::check_own_type(&column.ty).at(|| column.place())?;
        }
        Ok(Column { dbtype, ..column.clone() })
    };
    let table = Table::new(file, name, columns.iter().map(with_id).collect::<Result<_>>()?)?;
    table.row.datatype()?;
    let tables: HashSet<_> = others.map(|other| other.name.as_str()).chain([name]).collect();
    let is_table = |name: &String| {
        tables.contains(name.as_str())
            || file.hdf5().dataset(name).is_ok_and(|it| header::is_table(file, name, &it))
    };
    if let Some(taken) = store_names(&table).find(is_table) {
        return Err(
            ErrorKind::Invalid.because(format!("it needs a value store called {taken}, which is a table"))
        );
    }
    Ok(table)
}

/// The place in `table` of each of `columns`, which must be all of its own in some order.
fn match_columns(table: &Table, columns: &[Column]) -> Result<Vec<usize>> {
    let place = |(column, likely): (&Column, usize)| {
        let at = find_column(&table.columns, &column.name, likely)?;
        table.columns[at].check_type(&column.ty).map(|()| at).at(|| column.place())
    };
    let places: Vec<_> = columns.iter().zip(0..).map(place).collect::<Result<_>>().at(|| table.place())?;
    let given: HashSet<_> = places.iter().collect();
    match (0..table.columns.len()).find(|at| !given.contains(at)) {
        Some(at) => Err(missing_column(&table.columns[at]).at(table.place())),
        None => Ok(places),
    }
}
