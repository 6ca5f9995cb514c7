//! Series: numbered entries of one type, each present or absent, in a group of their own.
//!
//! A layout stores the present values. Which entry has which value is kept here, the same way for every layout.

mod copy;
mod limits;
mod reader;
mod typed;
mod writer;

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use limits::MAX_ENTRIES;
pub(crate) use limits::MAX_READ_BYTES;
pub use reader::ArrayReader;
pub(crate) use reader::MAX_BATCH_BYTES;
pub use typed::{Reader, Writer};
pub use writer::ArrayWriter;

use crate::chunks::Segments;
use crate::columns::verify_form;
use crate::sys::{self, Hdf5Result};
use crate::{Array, Compression, Context, ErrorKind, Group, Result, Type};

/// The attribute that holds a [`Schema`].
const SCHEMA: &str = "schema";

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
    /// Bytes per chunk before compression, from 8 to 64 MiB. The default is 256 KiB, or less in a file of very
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
        let schema: Schema = group.description(SCHEMA)?.ok_or_else(missing)?;
        schema.ty.validate().and(limits::check_counts(schema.entries, schema.values)).at(|| group.place())?;
        Ok(Self { group, schema })
    }

    /// Takes each struct of a reference's members for a reference, as a branch of format 1 means it.
    pub fn upgrade_references(&mut self) {
        self.schema.ty = self.schema.ty.with_structs_as_refs();
    }

    /// Whether `group` holds a series.
    pub fn is_in(group: &Group) -> Result<bool> {
        group.has_attribute(SCHEMA).at(|| group.place())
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
        let (group, segments) = (&self.group, Segments::of(&self.group)?);
        let filters = |name: &String| sys::chunking(&group.hdf5.dataset(&segments.datasets(group, name)[0])?);
        let all = group.hdf5.member_names().and_then(|names| names.iter().map(filters).collect());
        let all: Vec<_> = all.or_damaged().at(|| group.place())?;
        Ok(all.iter().find_map(|(_, filters)| Compression::of_filters(filters)))
    }

    /// Checks what is stored for other programs only, and so is not checked by reading: the form, the names of
    /// labels, and the virtual datasets of merged columns. Call [`File::verify_heap`](crate::File::verify_heap) first.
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

/// The writing side of a layout.
pub(crate) trait Sink: Send {
    /// Stores values of the series' type. It is called at least once.
    fn append(&mut self, values: &Array) -> Result<()>;
    /// Stores the numbers of `source`, whose [outline](crate::columns::outline) was appended last. Only the column
    /// layout is given outlines.
    fn fill_outline(&mut self, _source: &Series) -> Result<()> {
        Ok(())
    }
    fn finish(self: Box<Self>) -> Result<()>;
}

/// The reading side of a layout.
pub(crate) trait Source: Send + Sync {
    /// Appends the values `range` to `out`. Once the budget is spent it may stop, and leave `out` unusable.
    fn read(&mut self, range: Range<u64>, out: &mut Array, budget: &mut Budget) -> Result<()>;
    /// The decoded size of the datasets that it reads.
    fn bytes(&self) -> u64;
    /// A second reader, which shares what this one has opened.
    fn share(&self) -> Box<dyn Source>;
}

/// The bytes that one read may still take, or `None` once it has asked for more.
pub(crate) struct Budget(Option<u64>);

impl Budget {
    pub(crate) fn new(bytes: u64) -> Self {
        Self(Some(bytes))
    }

    /// Says whether `count` elements of `width` bytes fit.
    pub(crate) fn spend(&mut self, count: u64, width: usize) -> bool {
        self.0 = self.0.and_then(|left| left.checked_sub(count.checked_mul(width as u64)?));
        self.0.is_some()
    }

    /// Like [`spend`](Self::spend), but takes nothing if they fit.
    pub(crate) fn expect(&mut self, count: u64, width: usize) -> bool {
        Self(self.0).spend(count, width) || self.spend(count, width)
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.0.is_none()
    }
}
