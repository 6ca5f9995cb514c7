//! A series as rows: one for each entry that is present or, if the entries are lists, for each item.

use std::ops::Range;
use std::path::Path;

use hdf5_back::{Array, Column, ErrorKind, File, Group, Options, Result, Scalar, Series, Type};
use roo_store::{EntrySource, EventFile, Values};

use crate::blocks::{self, Blocks};

type Read = Box<dyn FnMut(Range<u64>) -> Result<Values>>;

/// It yields blocks of records.
pub struct SeriesRows {
    ty: Type,
    read: Read,
    /// `entry`, for lists `index`, and then the fields of a struct or else `value`.
    columns: Vec<Column>,
    blocks: Blocks,
}

impl SeriesRows {
    pub fn open(file: &Path, path: &str, options: &Options) -> Result<Self> {
        let path = path.trim_matches('/');
        if !EventFile::is_root(file) {
            let series = find(File::open(file, options)?.root(), path)?;
            let mut reader = series.reader(series.ty())?;
            let read = Box::new(move |entries| EntrySource::read(&mut reader, entries));
            return Ok(Self::new(series.ty().clone(), series.entries(), read));
        }
        let file = EventFile::open(file, options)?;
        let split = |stream: &String| Some(stream.len()).zip(path.strip_prefix(stream)?.strip_prefix('/'));
        let (end, name) = file.stream_names().iter().find_map(split).unwrap_or((path.len(), ""));
        let branch = file.stream(&path[..end])?.branch(name)?;
        let mut reader = branch.reader(branch.ty())?;
        Ok(Self::new(branch.ty().clone(), branch.entries(), Box::new(move |entries| reader.read(entries))))
    }

    fn new(ty: Type, entries: u64, read: Read) -> Self {
        let (counters, row) = match &ty {
            Type::Seq(_, item) => (&["entry", "index"][..], &**item),
            other => (&["entry"][..], other),
        };
        let mut columns = match row {
            Type::Struct(_) | Type::Ref => {
                row.fields().iter().map(|field| Column::new(&field.name, field.ty.clone())).collect()
            }
            other => vec![Column::new("value", other.clone())],
        };
        for counter in counters.iter().rev() {
            let mut name = counter.to_string();
            while columns.iter().any(|column| column.name == name) {
                name.insert(0, '_');
            }
            columns.insert(0, Column::new(name, Type::Scalar(Scalar::U64)));
        }
        Self { ty, read, columns, blocks: Blocks::new(0..entries, blocks::BYTES) }
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn rows_of(&self, entries: Range<u64>, values: Values) -> Array {
        let counter = |numbers: Vec<u64>| {
            Array::Scalars(Scalar::U64, numbers.into_iter().flat_map(u64::to_le_bytes).collect())
        };
        let present = entries.zip(0..).filter_map(|(entry, at)| values.place(at).map(|_| entry));
        let entries = Vec::from_iter(present);
        let (mut fields, ty, values) = match (&self.ty, values.array) {
            (Type::Seq(_, item), Array::List { offsets, items }) => {
                let places = |(entry, ends): (u64, &[i64])| {
                    (0..(ends[1] - ends[0]) as u64).map(move |index| (entry, index))
                };
                let (entries, indices) = entries.into_iter().zip(offsets.windows(2)).flat_map(places).unzip();
                (vec![counter(entries), counter(indices)], &**item, *items)
            }
            (ty, values) => (vec![counter(entries)], ty, values),
        };
        match (ty, values) {
            (Type::Struct(_) | Type::Ref, Array::Record { fields: own, .. }) => fields.extend(own),
            (_, values) => fields.push(values),
        }
        Array::Record { len: fields[0].len(), fields }
    }
}

impl Iterator for SeriesRows {
    type Item = Result<Array>;

    fn next(&mut self) -> Option<Result<Array>> {
        let entries = self.blocks.next()?;
        Some((self.read)(entries.clone()).map(|values| {
            self.blocks.measured(values.array.bytes());
            self.rows_of(entries, values)
        }))
    }
}

/// A name may itself hold a slash, so the whole of `path` is tried first.
fn find(group: &Group, path: &str) -> Result<Series> {
    if let Some((first, rest)) = path.split_once('/')
        && !group.members()?.iter().any(|member| member == path)
    {
        return find(&group.group("stream", first)?, rest);
    }
    let group = group.group("series", path)?;
    if Series::is_in(&group)? {
        return Series::open(group);
    }
    let cause =
        format!("a group, not a table or a branch; add a slash and one of: {}", group.members()?.join(", "));
    Err(ErrorKind::Invalid.because(cause).at(group.place()))
}
