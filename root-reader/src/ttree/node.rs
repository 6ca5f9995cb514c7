//! Puts the branches of a split object back together.

use std::ops::Range;
use std::sync::Arc;

use roo_arrays::{Array, Type};

use super::basket::Slot;
use super::source::{Counter, Source};
use crate::buffers::push_length;
use crate::container::Storage;
use crate::contents::{BranchReader, Pass, View};
use crate::error::{Result, damaged};
use crate::ranges::Extent;
use crate::streamer::{Member, Namer};

pub(super) enum Node {
    Source(Arc<Source>),
    Record(Members),
    /// A split collection: a branch of lengths, and a branch of lists for each member.
    List(Counter, Members),
}

/// One for each field of a record.
#[derive(Default)]
pub(super) struct Members(Vec<Part>);

struct Part {
    name: String,
    /// The class that declares it.
    class: String,
    node: Node,
    /// If the node is a base class that is stored whole, the place of this field among those of the base.
    inherited: Option<usize>,
}

/// The entries to read. Inside a split collection, `list` has its offsets, and there is an item for each object.
#[derive(Clone, Copy)]
struct Wanted<'a> {
    storage: &'a Storage,
    entries: &'a Range<u64>,
    list: Option<&'a [i64]>,
}

impl Members {
    /// Adds a member inside the nested records that `path` names.
    pub fn insert(&mut self, path: &[&str], name: &str, class: &str, node: Node) {
        let part = Part { name: name.to_owned(), class: class.to_owned(), node, inherited: None };
        self.within(path).0.push(part);
    }

    /// Adds the members of a base class that has one branch for all of them.
    pub fn inherit(&mut self, path: &[&str], base: &Arc<Source>) {
        let parts = base.layout.fields().into_iter().enumerate().map(|(at, field)| Part {
            name: field.name.to_owned(),
            class: field.class.to_owned(),
            node: Node::Source(base.clone()),
            inherited: Some(at),
        });
        self.within(path).0.extend(parts);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn within(&mut self, path: &[&str]) -> &mut Self {
        let Some((&outer, path)) = path.split_first() else { return self };
        if !matches!(self.0.last(), Some(Part { name, node: Node::Record(_), .. }) if name == outer) {
            self.insert(&[], outer, "", Node::Record(Self::default()));
        }
        match self.0.last_mut() {
            Some(Part { node: Node::Record(members), .. }) => members.within(path),
            _ => unreachable!("the record was found or added"),
        }
    }

    fn ty(&self, namer: &mut Namer) -> Type {
        // The members of a base class follow one another from its first.
        let mut base_fields = Vec::new();
        let members = self.0.iter().map(|Part { name, class, node, inherited }| {
            let ty = match (node, inherited) {
                (Node::Source(base), Some(at)) => {
                    if *at == 0 {
                        base_fields = base.layout.fields();
                    }
                    base_fields[*at].what.ty(namer)
                }
                (Node::Source(source), None) if source.is_in_collection => source.layout.ty(namer),
                _ => node.ty(namer),
            };
            Member { name, class, what: ty }
        });
        let members = members.collect();
        namer.record(members)
    }

    fn read(&self, wanted: Wanted, view: View) -> Result<Array> {
        let mut fields = Vec::new();
        // A base class is decoded once for all its members, which are neighbours unless the view reorders them.
        let mut base: Option<(&Arc<Source>, Vec<Option<Array>>)> = None;
        for (at, view) in view.members() {
            fields.push(match &self.0[at] {
                Part { node: Node::Source(source), inherited: Some(place), .. } => {
                    if base.as_ref().is_none_or(|(last, _)| !Arc::ptr_eq(last, source)) {
                        let Array::Record { fields, .. } = wanted.read(source)? else {
                            unreachable!("a base class is a record")
                        };
                        base = Some((source, fields.into_iter().map(Some).collect()));
                    }
                    let field = base.as_mut().and_then(|(_, fields)| fields[*place].take());
                    field.expect("a view names a member once").into_view(view.stored, view.wanted)
                }
                part => part.node.read_within(wanted, view)?,
            });
        }
        let Wanted { entries, list, .. } = wanted;
        let len = list.map_or(entries.end - entries.start, |offsets| offsets[offsets.len() - 1] as u64);
        Ok(Array::Record { len: len as usize, fields })
    }

    fn extents(&self, view: View, extents: &mut Vec<Extent>) {
        view.members().for_each(|(at, view)| self.0[at].node.extents(view, extents));
    }
}

impl Wanted<'_> {
    fn read(self, source: &Source) -> Result<Array> {
        let Self { storage, entries, list } = self;
        match (source.read(storage, entries.clone())?, list) {
            (array, None) => Ok(array),
            (Array::List { offsets, items }, Some(list)) if offsets == list => Ok(*items),
            _ => Err(damaged!("{} and its collection differ in length in entries {entries:?}", source.name)),
        }
    }
}

impl Node {
    pub fn ty(&self, namer: &mut Namer) -> Type {
        match self {
            Self::Source(source) if source.repeated => Type::list(source.layout.ty(namer)),
            Self::Source(source) => source.layout.ty(namer),
            Self::Record(members) => members.ty(namer),
            Self::List(_, members) => Type::list(members.ty(namer)),
        }
    }

    fn read_within(&self, wanted: Wanted, view: View) -> Result<Array> {
        match self {
            Self::Source(source) => Ok(wanted.read(source)?.into_view(view.stored, view.wanted)),
            Self::Record(members) => members.read(wanted, view),
            Self::List(lengths, members) => {
                let mut offsets = vec![0];
                for len in lengths.read(wanted.storage, wanted.entries.clone())? {
                    push_length(&mut offsets, len);
                }
                let items = members.read(Wanted { list: Some(&offsets), ..wanted }, view.item())?;
                Ok(Array::List { offsets, items: Box::new(items) })
            }
        }
    }
}

impl BranchReader for Node {
    fn read(&self, pass: &Pass, view: View, entries: Range<u64>) -> Result<Array> {
        self.read_within(Wanted { storage: pass.storage, entries: &entries, list: None }, view)
    }

    fn extents(&self, view: View, extents: &mut Vec<Extent>) {
        if let Self::Source(source) | Self::List(Counter { source, .. }, _) = self {
            let slots = source.slots.iter();
            extents.extend(slots.map(Slot::extent));
        }
        match self {
            Self::Source(_) => {}
            Self::Record(members) => members.extents(view, extents),
            Self::List(_, members) => members.extents(view.item(), extents),
        }
    }
}
