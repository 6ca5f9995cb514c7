//! Run records: values of any serde type that jobs keep with a run.

use foldhash::{HashMap, HashSet};
use hdf5_back::{Array, ArrayWriter, Context, Field, Group, Layout, Scalar, Series, Snapshot, Storage, Type};
use indexmap::IndexMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use uuid::Uuid;
use xxhash_rust::xxh3::xxh3_64;

use crate::{ErrorKind, EventFile, Result};

pub(super) const GROUP: &str = "_runs";
const ROWS: Storage = Storage { layout: Layout::Rows, chunk_bytes: None };

/// Set in the number of a record about a whole run, so that no count reaches it.
const WHOLE_RUN: u64 = 1 << 63;

/// The run records, by name.
#[derive(Default)]
pub(super) struct RunRecords(IndexMap<String, Table>);

/// All run records of one name, with no class.
pub struct RunTable {
    /// Their name.
    pub name: String,
    /// `run` and `value`.
    pub columns: [Field; 2],
    /// The values of those.
    pub arrays: [Array; 2],
}

struct Table {
    ty: Type,
    keys: Vec<RowKey>,
    known: HashSet<RowKey>,
    rows_of_run: HashMap<u64, Vec<usize>>,
    values: Array,
}

/// The run, the job that made the record, and a number that tells the record from that job's others of this name.
type RowKey = (u64, Uuid, u64);

impl EventFile {
    /// The run records called `name`, as entries with the fields `run`, `job`, `number` and `value`.
    pub fn run_records(&self, name: &str) -> Result<Series> {
        Series::open(self.top()?.group("group", GROUP)?.group("run record", name)?)
    }
}

impl RunRecords {
    pub(super) fn add(&mut self, name: &str, series: &Series) -> Result<()> {
        let ty = series.ty().children().pop().cloned().unwrap_or(Type::UNIT);
        let rows = series.reader(&row_type(ty.clone()))?.read(0..series.entries())?;
        let [run, job, number, values] = rows.children() else {
            return Err(ErrorKind::Damaged.because("a row is absent"));
        };
        let table = self.table(name, ty)?;
        for row in 0..rows.len() {
            let key = (run.get(row)?, job.get(row)?, number.get(row)?);
            if !table.known.contains(&key) {
                table.values.extend_from(values, row..row + 1);
                table.add_key(key);
            }
        }
        Ok(())
    }

    /// With a `source`, the record is dropped if `job` has one from that source already.
    pub(super) fn put<T: Serialize + DeserializeOwned>(
        &mut self,
        run: u64,
        job: Uuid,
        source: Option<&str>,
        name: &str,
        value: &T,
    ) -> Result<()> {
        let table = self.table(name, Type::of::<T>()?)?;
        let number = source.map_or(table.keys.len() as u64, |source| xxh3_64(source.as_bytes()) | WHOLE_RUN);
        if !table.known.contains(&(run, job, number)) {
            table.values.push(value)?;
            table.add_key((run, job, number));
        }
        Ok(())
    }

    pub(super) fn get<T: DeserializeOwned>(&self, run: u64, name: &str) -> Result<Vec<T>> {
        let Some(table) = self.readable::<T>(name)? else { return Ok(Vec::new()) };
        table.rows_of_run.get(&run).into_iter().flatten().map(|&row| table.values.get(row)).collect()
    }

    pub(super) fn get_all<T: DeserializeOwned>(&self, name: &str) -> Result<Vec<(u64, T)>> {
        let Some(table) = self.readable::<T>(name)? else { return Ok(Vec::new()) };
        let records = table.keys.iter().enumerate().map(|(row, key)| Ok((key.0, table.values.get(row)?)));
        let mut records: Vec<_> = records.collect::<Result<_>>()?;
        records.sort_by_key(|(run, _)| *run);
        Ok(records)
    }

    /// The records of each name, as a table with the columns `run` and `value`.
    pub(super) fn tables(&self) -> impl Iterator<Item = RunTable> {
        self.0.iter().map(|(name, table)| RunTable {
            name: name.clone(),
            columns: [Field::new("run", Type::Scalar(Scalar::U64)), Field::new("value", table.ty.clone())],
            arrays: [
                Array::Scalars(Scalar::U64, table.keys.iter().map(|key| key.0).collect()),
                table.values.clone(),
            ],
        })
    }

    fn readable<T: DeserializeOwned>(&self, name: &str) -> Result<Option<&Table>> {
        self.0.get(name).map(|table| table.check(name, &Type::of_view::<T>()?).map(|()| table)).transpose()
    }

    fn table(&mut self, name: &str, ty: Type) -> Result<&mut Table> {
        let table = self.0.entry(name.to_owned()).or_insert_with(|| Table {
            ty: ty.clone(),
            keys: Vec::new(),
            known: HashSet::default(),
            rows_of_run: HashMap::default(),
            values: Array::new(&ty),
        });
        table.check(name, &ty)?;
        Ok(table)
    }

    pub(super) fn track(&mut self, snapshot: &mut Snapshot) -> Result<()> {
        let outlines = Vec::from_iter(self.0.iter().map(|(name, table)| (name.clone(), table.ty.clone())));
        for (name, ty) in snapshot.tracked(outlines)? {
            let table = self.table(&name, ty)?;
            let keys = snapshot.tracked(table.keys.clone())?;
            keys.into_iter().skip(table.keys.len()).for_each(|key| table.add_key(key));
            snapshot.track_array(&mut table.values)?;
        }
        Ok(())
    }

    /// Returns their names.
    pub(super) fn write(&self, root: &Group) -> Result<Vec<String>> {
        if !self.0.is_empty() {
            let runs = root.create_group("group", GROUP)?;
            self.0
                .iter()
                .try_for_each(|(name, table)| table.write(runs.create_group("run record", name)?))?;
        }
        Ok(self.0.keys().cloned().collect())
    }
}

fn key_type() -> [Field; 3] {
    let number = Type::Scalar(Scalar::U64);
    [Field::new("run", number.clone()), Field::new("job", Type::Uuid), Field::new("number", number)]
}

fn row_type(value: Type) -> Type {
    Type::Struct(key_type().into_iter().chain([Field::new("value", value)]).collect())
}

impl Table {
    fn check(&self, name: &str, ty: &Type) -> Result<()> {
        self.ty.check_same(ty).at(|| format!("run record {name}"))
    }

    fn add_key(&mut self, key: RowKey) {
        self.known.insert(key);
        self.rows_of_run.entry(key.0).or_default().push(self.keys.len());
        self.keys.push(key);
    }

    fn write(&self, group: Group) -> Result<()> {
        let mut keys = Array::new(&Type::Struct(key_type().into()));
        keys.push_all(&self.keys)?;
        let fields = keys.children().iter().chain([&self.values]).cloned().collect();
        let mut rows = ArrayWriter::create(group, row_type(self.ty.clone()), ROWS)?;
        rows.append(&Array::Record { len: self.keys.len(), fields })?;
        rows.finish()
    }
}
