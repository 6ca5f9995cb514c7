//! Series: numbered entries of one type, each present or absent, in a group of their own.
//!
//! A layout stores the present values. Which entry has which value is kept here, the same way for every layout.

mod copy;
mod limits;
mod reader;
mod typed;
mod writer;

use serde::{Deserialize, Serialize};

pub use limits::MAX_ENTRIES;
pub use reader::ArrayReader;
pub use typed::{Reader, Writer};
pub use writer::ArrayWriter;

use crate::chunks::Segments;
use crate::columns::{LENGTH, verify_form};
use crate::format::Dataset;
use crate::{Compression, Context, ErrorKind, Group, Result, Type};

/// The attribute that holds a [`Schema`].
const SCHEMA: &str = "schema";

/// The one dataset of a series of plain numbers.
const NUMBERS: &str = "entries-data";

/// How the values of a series lie in the file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layout {
    /// One dataset per field.
    #[default]
    Columns,
    /// One table of whole values, with each distinct string or container stored once. It suits values that repeat.
    Rows,
}

/// How a new series is stored.
#[derive(Clone, Copy, Debug, Default)]
pub struct Storage {
    /// The layout of the values.
    pub layout: Layout,
    /// Bytes per chunk before compression, from 8 bytes to 64 MiB. The default is 256 KiB, or less in a file of very
    /// many columns. A writer keeps one chunk per column in memory, and a reader three.
    pub chunk_bytes: Option<usize>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Schema {
    layout: Layout,
    #[serde(rename = "type")]
    ty: Type,
    entries: u64,
    /// The entries that are present.
    values: u64,
}

impl Schema {
    /// Whether the series has an index of its present entries. A type that can itself be null always does, so that
    /// it is spelled the same in every file.
    fn is_masked(&self) -> bool {
        self.values != self.entries || matches!(self.ty, Type::Option(_))
    }

    /// Whether the series is one column of numbers, which says all that its schema would. Leaving those out matters in a
    /// short file with a thousand trigger bits.
    fn is_implied(&self) -> bool {
        self.layout == Layout::Columns && matches!(self.ty, Type::Scalar(_)) && !self.is_masked()
    }

    /// That of `group`, if it holds such a series.
    fn implied(group: &Group) -> Result<Option<Self>> {
        let object = group.object()?;
        let find = || {
            let Some(length) = object.attribute(LENGTH)? else { return Ok(None) };
            if object.members()? != [NUMBERS] {
                return Ok(None);
            }
            let data = group.dataset(NUMBERS).at(|| format!("dataset {NUMBERS}"))?;
            let schema = |scalar| Self {
                layout: Layout::Columns,
                ty: Type::Scalar(scalar),
                entries: data.len(),
                values: data.len(),
            };
            let is_whole = length.integers::<u64>()? == [data.len()];
            Ok::<_, crate::Error>(data.scalar().filter(|_| is_whole).map(schema))
        };
        find().at(|| group.place())
    }
}

/// A stored series, described but not yet read.
#[derive(Clone)]
pub struct Series {
    group: Group,
    schema: Schema,
}

impl Series {
    /// Reads the description of the series in `group`.
    pub fn open(group: Group) -> Result<Self> {
        let missing = || ErrorKind::Damaged.because("it has no schema").at(group.place());
        let schema = match group.description(SCHEMA)? {
            Some(schema) => schema,
            None => Schema::implied(&group)?.ok_or_else(missing)?,
        };
        schema.ty.validate().and(limits::check_counts(schema.entries, schema.values)).at(|| group.place())?;
        Ok(Self { group, schema })
    }

    /// Takes each struct of a reference's members for a reference, as a branch of format 1 means it.
    pub fn upgrade_references(&mut self) {
        self.schema.ty = self.schema.ty.with_structs_as_refs();
    }

    /// Whether `group` holds a series.
    pub fn is_in(group: &Group) -> Result<bool> {
        Ok(group.object()?.attribute(SCHEMA).at(|| group.place())?.is_some()
            || Schema::implied(group)?.is_some())
    }

    /// The group that holds it.
    pub fn group(&self) -> &Group {
        &self.group
    }

    /// The type of its values.
    pub fn ty(&self) -> &Type {
        &self.schema.ty
    }

    /// The layout of its values.
    pub fn layout(&self) -> Layout {
        self.schema.layout
    }

    /// How it is compressed, unless it holds no data.
    pub fn compression(&self) -> Result<Option<Compression>> {
        let compression = |found: Result<(_, Dataset)>| {
            found.map(|(_, dataset)| Compression::of_filters(dataset.filters())).transpose()
        };
        self.group.datasets()?.find_map(compression).transpose()
    }

    /// Checks what is stored for other programs only, and so is not checked by reading: the form, the names of
    /// labels, and the virtual datasets of merged columns.
    pub fn verify_description(&self) -> Result<()> {
        let Self { group, schema } = self;
        if schema.layout == Layout::Columns {
            verify_form(group, &schema.ty, schema.entries, schema.is_masked())?;
        }
        Segments::of(group)?.verify(group)
    }

    /// The number of entries.
    pub fn entries(&self) -> u64 {
        self.schema.entries
    }

    /// The number of entries that are present.
    pub fn present(&self) -> u64 {
        self.schema.values
    }
}
