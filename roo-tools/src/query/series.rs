//! A series as rows: one for each entry that is present or, if the entries are lists, for each item.

use hdf5_back::expr::{Expr, Filter};
use hdf5_back::{Array, ArrayReader, Column, Context, ErrorKind, Group, Result, Scalar, Series, Type};

use crate::blocks::{self, Blocks};

pub struct SeriesRows {
    reader: ArrayReader,
    /// `entry`, for lists `index`, and then the fields of a struct or else `value`.
    columns: Vec<Column>,
    filter: Option<Filter>,
    blocks: Blocks,
    next_row: u64,
}

impl SeriesRows {
    pub fn open(root: &Group, path: &str, expr: Option<&Expr>) -> Result<Self> {
        let series = find(root, path.trim_matches('/'))?;
        let (counters, row) = match series.ty() {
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
        let offered = columns.iter().map(|column| (column.name.as_str(), &column.ty));
        let filter = expr.map(|expr| expr.bind(offered)).transpose().at(|| series.group().place())?;
        Ok(Self {
            reader: series.reader(series.ty())?,
            columns,
            filter,
            blocks: Blocks::new(0..series.entries(), blocks::BYTES),
            next_row: 0,
        })
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The next rows as records, and which of them meet the condition.
    pub fn next_block(&mut self) -> Result<Option<(Array, Vec<bool>)>> {
        let Some(entries) = self.blocks.next() else { return Ok(None) };
        let values = self.reader.read(entries.clone())?;
        self.blocks.measured(values.bytes());

        let rows = self.rows_of(entries, values);
        let numbers = self.next_row..self.next_row + rows.len() as u64;
        self.next_row = numbers.end;
        let Some(filter) = &self.filter else { return Ok(Some((rows, numbers.map(|_| true).collect()))) };
        let inputs = filter.inputs().iter().map(|input| {
            rows.children()[input.index].clone().into_view(&self.columns[input.index].ty, &input.view)
        });
        let selected =
            filter.evaluate(numbers, &Vec::from_iter(inputs)).at(|| self.reader.series().group().place())?;
        Ok(Some((rows, selected)))
    }

    fn rows_of(&self, entries: std::ops::Range<u64>, values: Array) -> Array {
        let counter = |numbers: Vec<u64>| {
            Array::Scalars(Scalar::U64, numbers.into_iter().flat_map(u64::to_le_bytes).collect())
        };
        // A series of options always comes inside one more, for its absent entries.
        let (entries, values) = match values {
            Array::Option { index, items } => {
                (entries.zip(index).filter_map(|(entry, at)| (at >= 0).then_some(entry)).collect(), *items)
            }
            values => (Vec::from_iter(entries), values),
        };
        let (mut fields, ty, values) = match (self.reader.view(), values) {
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
