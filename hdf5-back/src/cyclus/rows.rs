//! Rows of a table in memory, as backends take and give them.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Array, Context, Error, ErrorKind, Field, Result, Type, Value};

/// Some rows of one table, held as one array per column.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "DatumList")]
pub struct Rows {
    pub(crate) table: String,
    pub(crate) columns: Vec<Column>,
    /// A record with a field per column.
    pub(crate) values: Array,
}

/// A column of a table.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "ColumnInfo")]
pub struct Column {
    /// Its name.
    pub name: String,
    /// What it holds.
    pub ty: Type,
    /// A slot for each node of the type, parents first. A positive slot gives a string or container a fixed
    /// capacity, and puts it in the row itself; -1 allows any length. An empty shape is all -1.
    pub shape: Vec<i32>,
    /// Cyclus's id of the type, as the file gives it. It is ignored when a table is made.
    pub dbtype: Option<i32>,
}

impl Column {
    /// A column whose strings and containers may have any length.
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Self { name: name.into(), ty, shape: Vec::new(), dbtype: None }
    }

    pub(crate) fn is_shaped(&self) -> bool {
        self.shape.iter().any(|&slot| slot > 0)
    }

    pub(crate) fn check_type(&self, given: &Type) -> Result<()> {
        let differs = || ErrorKind::Mismatch.because(format!("it holds {}, but was given {given}", self.ty));
        (self.ty == *given).then_some(()).ok_or_else(differs)
    }

    pub(crate) fn place(&self) -> String {
        format!("column {}", self.name)
    }
}

impl Rows {
    /// `values` is an [`Array::Record`] with a field for each of `columns`.
    pub fn new(table: impl Into<String>, columns: Vec<Column>, values: Array) -> Result<Self> {
        let (table, ty) = (table.into(), row_type(&columns));
        ty.validate().at(|| format!("table {table}"))?;
        if !values.fits(&ty) {
            return Err(ErrorKind::Mismatch
                .because(format!("not a well-formed {ty}"))
                .at(format!("table {table}")));
        }
        Ok(Self { table, columns, values })
    }

    /// Rows whose columns are the fields of the struct `T`.
    pub fn of<T: Serialize + DeserializeOwned>(table: &str, rows: &[T]) -> Result<Self> {
        let split = || -> Result<_> {
            let columns = columns_of::<T>()?;
            let mut values = Array::new(&row_type(&columns));
            rows.iter().try_for_each(|row| values.push(row))?;
            Ok(Self { table: table.to_owned(), columns, values })
        };
        split().at(|| format!("table {table}"))
    }

    /// The name of the table.
    pub fn table(&self) -> &str {
        &self.table
    }

    /// The columns, in order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The type of a row: a struct of the columns.
    pub fn ty(&self) -> Type {
        row_type(&self.columns)
    }

    /// The rows, as an array of [`ty`](Self::ty).
    pub fn array(&self) -> &Array {
        &self.values
    }

    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Whether there is no row.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// Each row as a value per column.
    pub fn to_values(&self) -> Result<Vec<Vec<Value>>> {
        let mut rows: Vec<_> = (0..self.len()).map(|_| Vec::with_capacity(self.columns.len())).collect();
        for (column, values) in self.columns.iter().zip(self.values.children()) {
            Value::spread(&column.ty, values, &mut rows)
                .at(|| format!("table {}, {}", self.table, column.place()))?;
        }
        Ok(rows)
    }
}

pub(crate) fn row_type(columns: &[Column]) -> Type {
    Type::Struct(columns.iter().map(|column| Field::new(&column.name, column.ty.clone())).collect())
}

pub(crate) fn columns_of<T: Serialize + DeserializeOwned>() -> Result<Vec<Column>> {
    match Type::of::<T>()? {
        Type::Struct(fields) => {
            Ok(fields.into_iter().map(|field| Column::new(field.name, field.ty)).collect())
        }
        other => Err(ErrorKind::Unsupported.because(format!("a row is a struct, not {other}"))),
    }
}

/// The place of the column `name`. Trying `likely` first keeps the matching of columns in order linear.
#[inline]
pub(crate) fn find_column(columns: &[Column], name: &str, likely: usize) -> Result<usize> {
    if columns.get(likely).is_some_and(|column| column.name == name) {
        return Ok(likely);
    }
    let names = || columns.iter().map(|column| &column.name);
    names().position(|other| other == name).ok_or_else(|| Error::unknown("column", name, names()))
}

pub(crate) fn missing_column(column: &Column) -> Error {
    ErrorKind::Mismatch.because("no value was given").at(column.place())
}
