//! What a backend does: take rows from a [`Recorder`](crate::Recorder), and answer queries.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::str::FromStr;

use serde::de::DeserializeOwned;

use super::rows::{find_column, row_type};
use crate::{Column, Context, Error, ErrorKind, Result, Rows, Type, Value};

/// Stores rows.
pub trait RecBackend: Send {
    /// Tells this backend from others, as a path does.
    fn name(&self) -> String;

    /// Refuses `columns` if rows of them cannot go into `table`, and changes nothing. Otherwise returns them with
    /// the shapes that the table has, so that a recorder can refuse a single value before it is buffered.
    fn accept(&mut self, table: &str, columns: &[Column]) -> Result<Vec<Column>> {
        let _ = table;
        Ok(columns.to_vec())
    }

    /// Adds rows to their tables, and makes those that are new. If any row is refused, none is stored.
    fn notify(&mut self, data: &[Rows]) -> Result<()>;

    /// Writes out all that is buffered.
    fn flush(&mut self) -> Result<()>;

    /// Flushes and completes the output. It takes no rows after that.
    fn close(&mut self) -> Result<()>;
}

/// The rows that a query finds, some at a time and in order. It ends after an error.
pub type Scan = Box<dyn Iterator<Item = Result<Rows>> + Send>;

/// Answers queries. Each gives the rows that meet all of its conditions.
pub trait QueryableBackend {
    /// The names of the tables, sorted.
    fn tables(&self) -> Result<Vec<String>>;

    /// The columns of `table`, in order.
    fn schema(&self, table: &str) -> Result<Vec<Column>>;

    /// Streams the rows, with the `columns` named or else with all.
    fn scan(&self, table: &str, columns: Option<&[&str]>, conds: &[Cond]) -> Result<Scan>;

    /// The type of each column of `table`, by name.
    fn column_types(&self, table: &str) -> Result<BTreeMap<String, Type>> {
        Ok(self.schema(table)?.into_iter().map(|column| (column.name, column.ty)).collect())
    }

    /// Collects the rows as [`Value`]s.
    fn query(&self, table: &str, conds: &[Cond]) -> Result<QueryResult> {
        let mut result = QueryResult { columns: self.schema(table)?, rows: Vec::new() };
        for rows in self.scan(table, None, conds)? {
            result.rows.append(&mut rows?.to_values()?);
        }
        Ok(result)
    }

    /// Collects the rows as structs. Fields match columns by name, and other columns are not decoded.
    fn query_as<T: DeserializeOwned>(&self, table: &str, conds: &[Cond]) -> Result<Vec<T>>
    where
        Self: Sized,
    {
        self.iter_as(table, conds)?.collect()
    }

    /// Like [`query_as`](Self::query_as), but streams the rows.
    fn iter_as<T: DeserializeOwned>(
        &self,
        table: &str,
        conds: &[Cond],
    ) -> Result<impl Iterator<Item = Result<T>> + use<Self, T>>
    where
        Self: Sized,
    {
        let (stored, place) = (row_type(&self.schema(table)?), format!("table {table}"));
        let view =
            Type::of_view::<T>().and_then(|view| stored.check_view(&view).map(|()| view)).at(|| &place)?;
        let names: Vec<_> = view.fields().iter().map(|field| field.name.as_str()).collect();
        let batches = self.scan(table, Some(&names), conds)?;
        Ok(batches.flat_map(move |rows| {
            let structs = rows.map(|rows| {
                let stored = rows.ty();
                let values = rows.values.into_view(&stored, &view);
                (0..values.len()).map(|at| values.get(at).at(|| &place)).collect()
            });
            structs.unwrap_or_else(|error| vec![Err(error)])
        }))
    }
}

/// The rows that a query found.
#[derive(Clone, Debug, PartialEq)]
pub struct QueryResult {
    /// The columns, in order.
    pub columns: Vec<Column>,
    /// A value per column, for each row.
    pub rows: Vec<Vec<Value>>,
}

impl QueryResult {
    /// The value of `column` in `row`.
    #[doc(alias = "GetVal")]
    pub fn get(&self, row: usize, column: &str) -> Result<&Value> {
        let missing = || ErrorKind::NotFound.because(format!("no row {row}: there are {}", self.rows.len()));
        Ok(&self.rows.get(row).ok_or_else(missing)?[find_column(&self.columns, column, 0)?])
    }
}

/// A condition on a column, such as `Time >= 12`.
///
/// Numbers compare by value, whatever their types. Strings compare byte by byte, and containers item by item.
#[derive(Clone, Debug, PartialEq)]
pub struct Cond {
    /// The column on the left.
    pub column: String,
    /// The comparison.
    pub op: Op,
    /// The value on the right.
    pub value: Value,
}

impl Cond {
    /// For a container, make the value with [`Value::of`].
    pub fn new(column: impl Into<String>, op: Op, value: impl Into<Value>) -> Self {
        Self { column: column.into(), op, value: value.into() }
    }
}

/// A comparison. It parses from its symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// `<`
    Lt,
    /// `>`
    Gt,
    /// `<=`
    Le,
    /// `>=`
    Ge,
    /// `==`
    Eq,
    /// `!=`, the only one that a NaN meets.
    Ne,
}

impl Op {
    const SYMBOLS: [(&str, Self); 6] = [
        ("<", Self::Lt),
        (">", Self::Gt),
        ("<=", Self::Le),
        (">=", Self::Ge),
        ("==", Self::Eq),
        ("!=", Self::Ne),
    ];

    /// Whether values in this `order` meet the comparison.
    #[inline]
    pub fn holds(self, order: Option<Ordering>) -> bool {
        match order {
            None => self == Self::Ne,
            Some(Ordering::Less) => matches!(self, Self::Lt | Self::Le | Self::Ne),
            Some(Ordering::Equal) => matches!(self, Self::Le | Self::Ge | Self::Eq),
            Some(Ordering::Greater) => matches!(self, Self::Gt | Self::Ge | Self::Ne),
        }
    }
}

impl FromStr for Op {
    type Err = Error;

    fn from_str(symbol: &str) -> Result<Self> {
        let found = Self::SYMBOLS.into_iter().find_map(|(known, op)| (known == symbol).then_some(op));
        found.ok_or_else(|| Error::unknown("comparison", symbol, Self::SYMBOLS.map(|(known, _)| known)))
    }
}
