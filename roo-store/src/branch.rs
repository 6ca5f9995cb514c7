//! Branches: a series, the class of its objects, and the origins that its references need.

use std::ops::Range;
use std::sync::Arc;

use hdf5_back::{ArrayReader, ArrayWriter, Context, Field, Group, Scalar, Series, Type};
use parking_lot::Mutex;
use roo_utils::{ClassId, Origin};
use serde::{Deserialize, Serialize};

use super::limits::check_spans;
use crate::{ErrorKind, Result};

const ATTRIBUTE: &str = "branch";

#[derive(Clone, Serialize, Deserialize)]
struct Description {
    class: Option<BranchClass>,
    spans: Vec<Span>,
}

/// The persistent class of a branch, and how its objects make up an entry.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BranchClass {
    /// The name and version.
    #[serde(flatten)]
    pub id: ClassId,
    /// What an entry is.
    pub shape: Shape,
    /// The fields whose floats were rounded.
    #[serde(default, skip_serializing_if = "roo_utils::Rounded::is_empty")]
    pub bits: roo_utils::Rounded,
}

/// What an entry of a branch is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    /// One object.
    Single,
    /// A list of objects.
    List,
    /// One object, `packed`, that stands for a list. `order` gives each of its objects' place in that list, and is
    /// empty if none has moved.
    Composite,
}

impl Shape {
    /// The type of an entry, given that of the class.
    pub fn entry_type(self, class: Type) -> Type {
        match self {
            Self::Single => class,
            Self::List => Type::list(class),
            Self::Composite => Type::Struct(vec![
                Field::new("order", Type::list(Type::Scalar(Scalar::U32))),
                Field::new("packed", class),
            ]),
        }
    }
}

/// From entry `from` on, a branch holds the collection `origin`, and its references lead into `targets`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    /// The first entry.
    pub from: u64,
    /// What references to this branch name.
    pub origin: Origin,
    /// The collections that a [`RooRef`](roo_utils::RooRef) names by number. `None` has only null references.
    pub targets: Vec<Option<Origin>>,
}

/// A stored branch.
#[derive(Clone)]
pub struct Branch {
    name: String,
    series: Series,
    description: Description,
    /// A reader of all columns that was opened ahead, until it is taken.
    ahead: Arc<Mutex<Option<ArrayReader>>>,
}

impl Branch {
    pub(super) fn open(stream: &Group, name: &str, format: u32) -> Result<Self> {
        let group = stream.group("branch", name)?;
        let unfinished = || ErrorKind::Damaged.because("it was not finished").at(group.place());
        let description: Description = group.description(ATTRIBUTE)?.ok_or_else(unfinished)?;
        let mut series = Series::open(group)?;
        let has_targets = || description.spans.iter().any(|span| !span.targets.is_empty());
        if format == 1 && (description.class.is_some() || has_targets()) {
            series.upgrade_references();
        }
        check_spans(&description.spans, series.entries()).at(|| series.group().place())?;
        Ok(Self { name: name.to_owned(), series, description, ahead: Arc::default() })
    }

    /// The branch's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The file, the stream and the branch, for messages.
    pub fn place(&self) -> &str {
        self.series.group().place()
    }

    /// The entries.
    pub fn series(&self) -> &Series {
        &self.series
    }

    /// A reader of whole entries.
    pub fn reader(&self) -> Result<ArrayReader> {
        self.ahead.lock().take().map_or_else(|| self.series.reader(self.series.ty()), Ok)
    }

    /// Opens the reader that [`reader`](Self::reader) gives next.
    pub fn open_reader_ahead(&self) {
        let reader = self.reader().ok();
        *self.ahead.lock() = reader;
    }

    /// The class, unless the data was imported.
    pub fn class(&self) -> Option<&BranchClass> {
        self.description.class.as_ref()
    }

    /// Where its origin or its targets change.
    pub fn spans(&self) -> &[Span] {
        &self.description.spans
    }

    /// The span that holds `entry`. Every present entry has one.
    #[inline]
    pub fn span_of(&self, entry: u64) -> Result<&Span> {
        let before = &self.spans()[..self.spans().partition_point(|span| span.from <= entry)];
        before.last().ok_or_else(|| {
            ErrorKind::Damaged.because(format!("entry {entry} has no origin")).at(self.place())
        })
    }
}

/// A branch being written.
pub struct NewBranch {
    name: String,
    writer: ArrayWriter,
    description: Description,
}

impl NewBranch {
    pub(super) fn new(name: &str, writer: ArrayWriter, class: Option<BranchClass>) -> Self {
        Self { name: name.to_owned(), writer, description: Description { class, spans: Vec::new() } }
    }

    /// The branch's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Takes the entries. Call [`set_origins`](Self::set_origins) before the first one that is present.
    #[inline]
    pub fn writer(&mut self) -> &mut ArrayWriter {
        &mut self.writer
    }

    /// Sets the origin and the targets of the entries from the next one on.
    pub fn set_origins(&mut self, origin: &Origin, targets: &[Option<Origin>]) {
        self.set_origins_from(self.writer.entries(), origin, targets);
    }

    /// Sets them from the entry `from` on, which a scribe may not have handed to the writer yet.
    pub fn change_origins(&mut self, from: u64, origin: &Origin, targets: &[Option<Origin>]) -> Result<()> {
        super::limits::check_room(&self.description.spans)
            .map(|()| self.set_origins_from(from, origin, targets))
    }

    /// Adds `entries` of `source`, which `reader` reads whole. References need no change: their origins go along.
    pub fn copy(&mut self, source: &Branch, reader: &mut ArrayReader, entries: Range<u64>) -> Result<()> {
        self.copy_origins(source, entries.clone());
        self.writer.copy(reader, entries)
    }

    pub(super) fn copy_all(&mut self, source: &Branch) -> Result<()> {
        self.copy_origins(source, 0..source.series.entries());
        self.writer.copy_all(&source.series)
    }

    fn copy_origins(&mut self, source: &Branch, entries: Range<u64>) {
        let first = source.spans().partition_point(|span| span.from <= entries.start).saturating_sub(1);
        for span in source.spans()[first..].iter().take_while(|span| span.from < entries.end) {
            let from = self.writer.entries() + span.from.saturating_sub(entries.start);
            self.set_origins_from(from, &span.origin, &span.targets);
        }
    }

    fn set_origins_from(&mut self, from: u64, origin: &Origin, targets: &[Option<Origin>]) {
        let spans = &mut self.description.spans;
        match spans.last_mut() {
            Some(last) if last.origin == *origin && last.targets == targets => {}
            // Earlier entries made no use of the targets that are new, so their span can take them in.
            Some(last) if last.origin == *origin && extends(targets, &last.targets) => {
                last.targets = targets.to_vec()
            }
            _ => spans.push(Span { from, origin: origin.clone(), targets: targets.to_vec() }),
        }
    }

    pub(super) fn finish(self) -> Result<()> {
        self.writer.group().describe(ATTRIBUTE, &self.description)?;
        self.writer.finish()
    }
}

fn extends(new: &[Option<Origin>], old: &[Option<Origin>]) -> bool {
    new.len() >= old.len() && old.iter().zip(new).all(|(old, new)| old.is_none() || old == new)
}
