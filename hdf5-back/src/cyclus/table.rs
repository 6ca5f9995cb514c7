//! Finds the tables of a file, and what their rows hold.

use std::collections::HashSet;

use hdf5::LocationType;
use hdf5::types::TypeDescriptor;
use percent_encoding::percent_decode_str;

use super::dbtypes::Numbering;
use super::digest_store::{self, StoreReaders};
use super::file::CyclusFile;
use super::fit::nodes;
use super::header;
use super::order::sort;
use super::rows::{Column, row_type};
use crate::cells::{Cell, Fetch, Unpacker, alike, descriptor_of};
use crate::chunks::{ChunkReader, Element, Segments};
use crate::row_layout::{self, NumberedReaders, ROWS};
use crate::sys::{self, Hdf5Result};
use crate::{Array, Context, Error, ErrorKind, Group, Layout, Result, Series};

/// How many groups deep the table of a series is looked for.
const MAX_SERIES_DEPTH: usize = 4;

/// A table, stored or about to be.
pub(super) struct Table {
    pub home: Home,
    /// Its path from the top group.
    pub name: String,
    pub columns: Vec<Column>,
    pub row: Cell,
}

/// What holds a table and its stores.
pub(super) enum Home {
    Cyclus(CyclusFile),
    /// The group of a series in the row layout.
    Series(Group),
}

impl Table {
    pub fn new(file: &CyclusFile, name: &str, columns: Vec<Column>) -> Result<Self> {
        let ty = row_type(&columns);
        ty.validate()?;
        let mut shape = vec![-1];
        for column in &columns {
            shape.extend(column.shape.iter().chain(std::iter::repeat(&-1)).take(nodes(&column.ty).len()));
        }
        let row = digest_store::cell(&ty, &shape)?;
        Ok(Self { home: Home::Cyclus(file.clone()), name: name.to_owned(), columns, row })
    }

    /// `numbering` is asked only if a column leaves its type open.
    pub fn open(file: &CyclusFile, name: &str, numbering: impl Fn() -> Result<Numbering>) -> Result<Self> {
        let dataset = match file.hdf5().dataset(name) {
            Ok(dataset) if header::is_table(file, name, &dataset) => dataset,
            failed => {
                let known = names(file)?;
                let listed = failed.err().filter(|_| known.iter().any(|other| other == name));
                let error = listed.map(|error| ErrorKind::Damaged.because(error).at(format!("table {name}")));
                return Err(error.unwrap_or_else(|| Error::unknown("table", name, known)).at(file.place()));
            }
        };
        let describe = || {
            let columns =
                header::read(file, name, &dataset)?.into_iter().map(|stated| stated.column(file, &numbering));
            let table = Self::new(file, name, columns.collect::<Result<_>>()?)?;
            let packed = alike(&table.row.descriptor, &descriptor_of(&dataset)?);
            packed
                .then_some(table)
                .ok_or_else(|| ErrorKind::Damaged.because("its rows are not its columns, packed"))
        };
        describe().at(|| format!("{}, table {name}", file.place()))
    }

    /// The table `PATH/rows` of a series below `root`.
    pub fn of_series(root: &Group, name: &str) -> Result<Self> {
        let path = name.strip_suffix(ROWS).and_then(|path| path.strip_suffix('/'));
        let exists = root.object()?.find(name).at(|| root.place())?.is_some_and(|found| found.is_dataset());
        let unknown = || Ok::<_, Error>(Error::unknown("table", name, series_names(root)?).at(root.place()));
        let Some(path) = path.filter(|_| exists) else { return Err(unknown()?) };
        let mut names = path
            .split('/')
            .filter(|link| !link.is_empty())
            .map(|link| percent_decode_str(link).decode_utf8_lossy());
        let series = Series::open(names.try_fold(root.clone(), |group, name| group.group("group", &name))?)?;
        if series.layout() != Layout::Rows {
            return Err(unknown()?);
        }
        let columns = Vec::from_iter(
            row_layout::fields(series.ty()).into_iter().map(|field| Column::new(field.name, field.ty)),
        );
        let row = row_layout::cell(&row_type(&columns)).at(|| series.group().place())?;
        Ok(Self { home: Home::Series(series.group().clone()), name: name.to_owned(), columns, row })
    }

    pub fn rows(&self) -> Result<ChunkReader> {
        match &self.home {
            Home::Cyclus(file) => file.chunks(&self.name, self.row.width),
            Home::Series(group) => {
                ChunkReader::open(group, &Segments::default(), ROWS, Element::Cell(self.row.width))
            }
        }
    }

    pub fn stores(&self) -> Box<dyn Fetch> {
        match &self.home {
            Home::Cyclus(file) => Box::new(StoreReaders::new(file)),
            Home::Series(group) => Box::new(NumberedReaders::new(group)),
        }
    }

    /// The column `at` of the stored `rows`, or `None` once the budget is spent. With `sorted`, so are its sets and maps.
    pub fn unpack(
        &self,
        at: usize,
        rows: &[u8],
        unpacker: &mut Unpacker,
        sorted: bool,
    ) -> Result<Option<Array>> {
        let (column, cells) = (&self.columns[at], self.row.children());
        let TypeDescriptor::Compound(row) = &self.row.descriptor else { unreachable!("a row is a struct") };
        let offset = row.fields[at].offset;
        let (mut values, place) =
            (Array::new(&column.ty), || format!("{}, {}", self.place(), column.place()));
        unpacker
            .unpack(&cells[at], rows.get(offset..).unwrap_or_default(), self.row.width, &mut values)
            .at(place)?;
        if sorted && !unpacker.budget.is_spent() {
            sort(&column.ty, &mut values);
        }
        Ok((!unpacker.budget.is_spent()).then_some(values))
    }

    /// Cyclus reads the slots of a fixed set or map into a real one. A series keeps the order it was given.
    pub fn is_sorted(&self) -> bool {
        matches!(self.home, Home::Cyclus(_))
    }

    /// The number of rows, and the bytes that they take on disk.
    pub fn size(&self) -> Result<(u64, u64)> {
        let measure = || match &self.home {
            Home::Cyclus(file) => {
                let dataset = file.hdf5().dataset(&self.name).or_damaged()?;
                Ok((dataset.size() as u64, sys::stored_bytes(&dataset).or_damaged()?))
            }
            Home::Series(group) => {
                group.dataset(ROWS).and_then(|rows| Ok((rows.len(), rows.stored_bytes()?)))
            }
        };
        measure().at(|| self.place())
    }

    pub fn place(&self) -> String {
        match &self.home {
            Home::Cyclus(file) => format!("{}, table {}", file.place(), self.name),
            Home::Series(group) => format!("{}, table {ROWS}", group.place()),
        }
    }
}

/// The names of the tables of a Cyclus file, sorted.
pub(super) fn names(file: &CyclusFile) -> Result<Vec<String>> {
    let (hdf5, mut found) = (file.hdf5(), Vec::new());
    let mut find = || {
        for name in hdf5.member_names()? {
            if hdf5.loc_type_by_name(&name)? == LocationType::Dataset
                && header::is_table(file, &name, &hdf5.dataset(&name)?)
            {
                found.push(name);
            }
        }
        Ok(())
    };
    find().or_damaged().at(|| file.place())?;
    found.sort();
    Ok(found)
}

/// The paths of the tables of all series below `root`, sorted.
pub(super) fn series_names(root: &Group) -> Result<Vec<String>> {
    let (mut found, mut seen, mut groups) =
        (Vec::new(), HashSet::new(), vec![(String::new(), root.object()?.clone(), 0)]);
    while let Some((path, group, depth)) = groups.pop() {
        for name in group.members().at(|| root.place())? {
            let Some(member) = group.find(&name).at(|| format!("{}, {path}{name}", root.place()))? else {
                continue;
            };
            if name == ROWS && member.is_dataset() {
                found.push(format!("{path}{name}"));
            } else if member.is_group()
                && depth < MAX_SERIES_DEPTH
                && seen.insert((member.address(), name.clone()))
            {
                groups.push((format!("{path}{name}/"), member, depth + 1));
            }
        }
    }
    found.sort();
    Ok(found)
}
