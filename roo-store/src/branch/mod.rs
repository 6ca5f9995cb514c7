//! Branches: an entry per event, the class of its objects, and the origins that its references need.

mod new;
mod reader;

use std::sync::Arc;

use hdf5_back::{Context, Field, Group, Layout, Scalar, Series, Type};
use roo_utils::{ClassId, Origin};
use serde::{Deserialize, Serialize};

pub use new::{BranchBlock, NewBranch};
pub use reader::{BranchReader, EntrySource, Values};

use crate::limits::check_spans;
use crate::{ErrorKind, Result};

const ATTRIBUTE: &str = "branch";

/// A branch of a file, in whatever format. A clone is the same branch.
#[derive(Clone)]
pub struct Branch(Arc<Opened>);

struct Opened {
    outline: Outline,
    place: String,
    entries: u64,
    spans: Vec<Span>,
    source: Source,
}

enum Source {
    Series(Series),
    Foreign(Box<dyn BranchSource>),
}

/// The entries of a branch in a format other than roo's.
pub trait BranchSource: Send + Sync {
    /// Starts to read the members that `view` names. It has passed [`Type::check_view`].
    fn open(&self, view: &Type) -> Result<Box<dyn EntrySource>>;

    /// The bytes that the branch takes in its file.
    fn stored_bytes(&self) -> u64;
}

/// What a branch is, apart from its entries.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Outline {
    /// The branch's name.
    pub name: String,
    /// The type of an entry.
    pub ty: Type,
    /// The class, unless the data was imported.
    pub class: Option<BranchClass>,
    /// Whether it is split or unsplit.
    pub layout: Layout,
    /// Whether an event may lack it.
    pub optional: bool,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Description {
    class: Option<BranchClass>,
    spans: Vec<Span>,
}

impl Description {
    /// What a branch of plain numbers has if it has none. A NanoAOD file has a thousand of those.
    fn implied(name: &str, ty: &Type) -> Option<Self> {
        Span::of_numbers(name, ty).map(|span| Self { class: None, spans: vec![span] })
    }
}

impl Branch {
    pub(crate) fn open(stream: &Group, name: &str, format: u32) -> Result<Self> {
        let group = stream.group("branch", name)?;
        let unfinished = || ErrorKind::Damaged.because("it was not finished").at(group.place());
        let (description, mut series) = (group.description(ATTRIBUTE)?, Series::open(group.clone())?);
        let implied = || Description::implied(name, series.ty()).filter(|_| format > 1);
        let Description { class, spans } = description.or_else(implied).ok_or_else(unfinished)?;
        if format == 1 && (class.is_some() || spans.iter().any(|span| !span.targets.is_empty())) {
            series.upgrade_references();
        }
        let (place, entries) = (series.group().place().to_owned(), series.entries());
        check_spans(&spans, entries).at(|| &place)?;
        let outline = Outline {
            name: name.to_owned(),
            ty: series.ty().clone(),
            class,
            layout: series.layout(),
            optional: series.present() < entries,
        };
        Ok(Self(Arc::new(Opened { outline, place, entries, spans, source: Source::Series(series) })))
    }

    /// A branch of `entries` entries in another format, which messages call `place`.
    pub fn foreign(
        outline: Outline,
        place: String,
        entries: u64,
        span: Span,
        source: impl BranchSource + 'static,
    ) -> Self {
        let source = Source::Foreign(Box::new(source));
        Self(Arc::new(Opened { outline, place, entries, spans: vec![span], source }))
    }

    /// Its name, type, class and layout.
    pub fn outline(&self) -> &Outline {
        &self.0.outline
    }

    /// The branch's name.
    pub fn name(&self) -> &str {
        &self.outline().name
    }

    /// The type of an entry.
    pub fn ty(&self) -> &Type {
        &self.outline().ty
    }

    /// The class, unless the data was imported.
    pub fn class(&self) -> Option<&BranchClass> {
        self.outline().class.as_ref()
    }

    /// The file, the stream and the branch, for messages.
    pub fn place(&self) -> &str {
        &self.0.place
    }

    /// The number of entries.
    pub fn entries(&self) -> u64 {
        self.0.entries
    }

    /// The series that holds it, in a file of roo's.
    pub fn series(&self) -> Option<&Series> {
        if let Source::Series(series) = &self.0.source { Some(series) } else { None }
    }

    /// The bytes that it takes in its file.
    pub fn stored_bytes(&self) -> Result<u64> {
        match &self.0.source {
            Source::Series(series) => series.group().stored_bytes(),
            Source::Foreign(source) => Ok(source.stored_bytes()),
        }
    }

    /// Reads the entries as `view`, and touches no other member. For all members, pass [`ty`](Self::ty).
    ///
    /// The view may have wider numbers than are stored, options of what is stored, and optional members that are not.
    pub fn reader(&self, view: &Type) -> Result<BranchReader> {
        let stored = self.ty().view_for(view).at(|| self.place())?;
        let source: Box<dyn EntrySource> = match &self.0.source {
            Source::Series(series) if stored == *view => {
                return series.reader(view).map(BranchReader::stored);
            }
            Source::Series(series) => Box::new(series.reader(&stored)?),
            Source::Foreign(source) => source.open(&stored)?,
        };
        Ok(BranchReader::converting(source, self.entries(), stored, view.clone()))
    }

    /// Where its origin or its targets change.
    pub fn spans(&self) -> &[Span] {
        &self.0.spans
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

impl Span {
    /// That of an imported branch with one number per event, if `ty` is such. Nothing refers to it, so its origin is the
    /// same in every file.
    pub(crate) fn of_numbers(name: &str, ty: &Type) -> Option<Self> {
        matches!(ty, Type::Scalar(_)).then(|| Self {
            from: 0,
            origin: Origin::with_digest(name, 0),
            targets: Vec::new(),
        })
    }
}
