//! Cyclus's tables as streams: a row is an event, and a column a branch.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use hdf5_back::{Context, File, Hdf5Back, Layout, Mode, QueryableBackend, TableReader, Type};
use roo_utils::Origin;
use uuid::Uuid;

use crate::data_set::chains::Chain;
use crate::data_set::survey::Part;
use crate::{
    Birth, Branch, BranchSource, DataSet, EntrySource, Error, EventFile, ForeignStream, Identities, Options,
    Outline, Reading, Result, Span, Stream, StreamSource, Values,
};

impl DataSet {
    /// The rows of the table `name` in the databases `paths`, one after another. A database in which the table got no
    /// row lacks it, so only some need have it.
    pub fn of_table(
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
        name: &str,
        reading: &Reading,
    ) -> Result<Self> {
        let (mut parts, mut first_missing) = (Vec::new(), None);
        for path in paths {
            let path = path.as_ref();
            let file = Arc::new(EventFile::open_database(path, &reading.options)?);
            if file.stream_names().iter().any(|table| table == name) {
                parts.extend(Part::of_streams(&file, &[file.stream(name)?], path, &reading.options, false)?);
            } else {
                first_missing.get_or_insert_with(|| {
                    Error::unknown("table", name, file.stream_names()).at(file.place())
                });
            }
        }
        match first_missing.filter(|_| parts.is_empty()) {
            Some(error) => Err(error),
            None => Self::of_chain(Chain::new(name.to_owned(), parts), reading),
        }
    }
}

/// The tables of the file at `path`, each with its number of rows, or `None` unless it is a database of Cyclus's.
pub fn tables_of(path: impl AsRef<Path>, options: &Options) -> Result<Option<Vec<(String, u64)>>> {
    if EventFile::is_root(&path) {
        return Ok(None);
    }
    let file = File::open(&path, options)?;
    if file.format().is_some() {
        return Ok(None);
    }
    let back = Hdf5Back::new(path, Mode::Read, options.pool.clone())?;
    let sized = |name: String| back.size(&name).map(|(rows, _)| (name, rows));
    let tables = back.tables()?.into_iter().map(sized).collect::<Result<Vec<_>>>()?;
    Ok((!tables.is_empty() || file.root().members()?.is_empty()).then_some(tables))
}

/// A database of Cyclus's, open for reading.
pub(crate) struct Database {
    pub back: Hdf5Back,
    pub place: String,
    /// Tells this file, as it is now, from all others.
    fingerprint: String,
}

impl Database {
    pub fn open(path: &Path, options: &Options) -> Result<Self> {
        let back = Hdf5Back::new(path, Mode::Read, options.pool.clone())?;
        let fingerprint =
            || std::io::Result::Ok(format!("{:?}", (path.canonicalize()?, path.metadata()?.modified()?)));
        Ok(Self {
            back,
            place: path.display().to_string(),
            fingerprint: fingerprint().at(|| path.display())?,
        })
    }

    pub fn stream(&self, name: &str) -> Result<Stream> {
        let table = Table(self.back.reader(name)?.into());
        let outlines = Vec::from_iter((0..table.0.columns().len()).map(|column| table.outline(column)));
        let id = xxhash_rust::xxh3::xxh3_128(format!("{}{name}", self.fingerprint).as_bytes());
        let stream = ForeignStream {
            name: name.to_owned(),
            place: table.0.place(),
            schema: Some(Stream::digest(&outlines)),
            branches: outlines.into_iter().map(|outline| outline.name).collect(),
            sync: Vec::new(),
            identities: Identities::whole(
                Birth::with_id(Uuid::from_u128(id), table.0.place()),
                table.0.rows(),
            ),
        };
        Ok(Stream::foreign(stream, table))
    }
}

struct Table(Arc<TableReader>);

impl Table {
    fn outline(&self, column: usize) -> Outline {
        let hdf5_back::Column { name, ty, .. } = self.0.columns()[column].clone();
        Outline { name, ty, class: None, layout: Layout::Rows, optional: false }
    }
}

impl StreamSource for Table {
    fn branch(&self, name: &str) -> Result<Branch> {
        let names = || self.0.columns().iter().map(|column| &column.name);
        let unknown = || Error::unknown("column", name, names()).at(self.0.place());
        let column = names().position(|other| other == name).ok_or_else(unknown)?;
        let (outline, place) = (self.outline(column), format!("{}, column {name}", self.0.place()));
        let span = Span { from: 0, origin: Origin::with_digest(name, 0), targets: Vec::new() };
        let source = TableColumn { table: self.0.clone(), column, view: outline.ty.clone() };
        Ok(Branch::foreign(outline, place, self.0.rows(), span, source))
    }

    fn run_branch(&self) -> Option<&str> {
        None
    }

    fn why_unlisted(&self, _: &str) -> Option<Error> {
        None
    }
}

#[derive(Clone)]
struct TableColumn {
    table: Arc<TableReader>,
    column: usize,
    view: Type,
}

impl BranchSource for TableColumn {
    fn open(&self, view: &Type) -> Result<Box<dyn EntrySource>> {
        Ok(Box::new(Self { view: view.clone(), ..self.clone() }))
    }

    fn stored_bytes(&self) -> u64 {
        self.bytes()
    }
}

impl EntrySource for TableColumn {
    fn read(&mut self, entries: Range<u64>) -> Result<Values> {
        let stored = &self.table.columns()[self.column].ty;
        Ok(self.table.read(self.column, entries)?.into_view(stored, &self.view).into())
    }

    fn bytes(&self) -> u64 {
        self.table.bytes(self.column)
    }

    fn share(&self) -> Box<dyn EntrySource> {
        Box::new(self.clone())
    }
}
