//! Finds the collections and records among a tree's flat branches. `docs/import.md` states the rules.
//!
//! They look at names and types alone, so all files of a data set are grouped alike, whatever their entries hold.

use std::collections::HashMap;

use roo_arrays::{Array, Field, Scalar, Type};

use super::options::{ImportOptions, any_matches};
use super::recipe::{Need, Part, Recipe, into_lists, list_of_records, numbers};
use crate::{ErrorKind, Result};

/// A tree's branches by name.
pub(super) struct Names<'a> {
    parts: HashMap<&'a str, &'a Part>,
    options: &'a ImportOptions,
    /// For each prefix of dotted names, whether all its branches are lists.
    prefixes: HashMap<&'a str, bool>,
}

/// The place of a branch such as `Muon_pt`.
#[derive(Clone, Copy)]
pub(super) struct Membership<'a> {
    pub group: &'a str,
    pub member: &'a str,
    pub kind: GroupKind<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum GroupKind<'a> {
    /// A list of records, with the branch `nMuon` if there is one.
    Collection(Option<&'a Part>),
    Record,
}

impl<'a> Names<'a> {
    pub fn new(parts: &'a [Part], options: &'a ImportOptions) -> Self {
        let mut prefixes = HashMap::new();
        for part in parts {
            if let Some((prefix, _)) = part.name.split_once('.') {
                *prefixes.entry(prefix).or_insert(true) &= part.item().is_some();
            }
        }
        Self { parts: parts.iter().map(|part| (&*part.name, part)).collect(), options, prefixes }
    }

    pub fn get(&self, name: &str) -> Option<&'a Part> {
        self.parts.get(name).copied()
    }

    pub fn membership(&self, part: &'a Part) -> Option<Membership<'a>> {
        let found = self.by_dot(part).or_else(|| self.by_underscore(part))?;
        let is_apart = any_matches(&self.options.apart, &[&part.name, found.group]);
        (part.is_full() && !is_apart).then_some(found)
    }

    /// The counter that uproot makes up for a list, and that counts nothing else: `nMuon_pt` for `Muon_pt`.
    pub fn own_counter(&self, part: &Part) -> Option<&'a Part> {
        self.get(part.counter.as_deref().filter(|counter| counter.strip_prefix('n') == Some(&part.name))?)
    }

    /// Whether `part` is one of the collections that `RNTupleImporter` makes up, and whose members it also
    /// projects under their old names.
    pub fn is_projected(&self, part: &Part) -> bool {
        let Some(Type::Struct(fields)) = part.item() else { return false };
        let has_twin = |Field { name, ty }: &Field| {
            self.get(name).is_some_and(|twin| twin.counter == part.counter && twin.item() == Some(ty))
        };
        part.name.starts_with("_collection") && part.counter.is_some() && fields.iter().all(has_twin)
    }

    /// The collection with the longest name that `part` could belong to.
    fn by_underscore(&self, part: &'a Part) -> Option<Membership<'a>> {
        part.item()?;
        part.name.rmatch_indices('_').find_map(|(at, _)| {
            let (group, member) = (&part.name[..at], &part.name[at + 1..]);
            if group.is_empty()
                || member.is_empty()
                || self.get(group).is_some()
                || self.prefixes.contains_key(group)
            {
                return None;
            }
            // All members must settle on the same counter.
            let mut counters = ['n', 'N'].into_iter().filter_map(|n| self.get(&format!("{n}{group}")));
            let counter = counters.find(|counter| counter.is_integer() && counter.is_full());
            let is_tied = counter.is_some_and(|counter| {
                part.counter.as_ref() == Some(&counter.name)
                    || self.own_counter(part).is_some()
                    || was_counted(part)
            });
            let is_free = part.counter.is_none() || self.own_counter(part).is_some();
            let joins = is_tied || is_free && any_matches(&self.options.group, &[group]);
            joins.then_some(Membership { group, member, kind: GroupKind::Collection(counter) })
        })
    }

    fn by_dot(&self, part: &'a Part) -> Option<Membership<'a>> {
        let (group, member) = part.name.split_once('.')?;
        let counts_for = |name: &str| self.get(name).is_some_and(|list| self.own_counter(list).is_some());
        let is_counter = part.name.strip_prefix('n').is_some_and(counts_for);
        if group.is_empty() || member.is_empty() || is_counter || self.get(group).is_some() {
            return None;
        }
        // ATLAS keeps each attribute of a container in a vector of its own.
        let is_container = group.ends_with("AuxDyn") || any_matches(&self.options.group, &[group]);
        let kind = if is_container && self.prefixes[group] {
            GroupKind::Collection(None)
        } else {
            GroupKind::Record
        };
        Some(Membership { group, member, kind })
    }
}

/// `Snapshot` writes a counted array to an RNTuple as an `RVec`, and does not say what counted it.
fn was_counted(part: &Part) -> bool {
    part.tree.is_rntuple()
        && part.counter.is_none()
        && part.branch().type_name.starts_with("ROOT::VecOps::RVec<")
}

/// The members of a record, or of the records of a collection, each of which is a branch.
#[derive(Default)]
pub(super) struct Members(pub indexmap::IndexMap<String, Part>);

impl Members {
    fn of_view<'a>(&'a self, record: &'a Type) -> impl Iterator<Item = (&'a Part, &'a Type)> {
        record.fields().iter().map(|field| (&self.0[&field.name], &field.ty))
    }
}

impl Recipe for Members {
    fn ty(&self) -> Type {
        Type::Struct(self.0.iter().map(|(name, part)| Field::new(name, part.ty().clone())).collect())
    }

    fn needs(&self, view: &Type) -> Vec<Need> {
        self.of_view(view).map(|(part, view)| part.need(view.clone())).collect()
    }

    fn assemble(&self, _: &Type, fields: Vec<Array>, len: usize) -> Result<Array> {
        Ok(Array::Record { len, fields })
    }
}

/// A list of records, made of a list for each member.
pub(super) struct Collection {
    pub counter: Option<Part>,
    pub members: Members,
}

impl Recipe for Collection {
    fn ty(&self) -> Type {
        let items =
            self.members.0.iter().filter_map(|(name, part)| Some(Field::new(name, part.item()?.clone())));
        Type::list(Type::Struct(items.collect()))
    }

    /// The first need gives the lengths.
    fn needs(&self, view: &Type) -> Vec<Need> {
        let members =
            self.members.of_view(view.children()[0]).map(|(part, view)| part.need(Type::list(view.clone())));
        let mut needs: Vec<_> = self.counter.iter().map(Part::whole).chain(members).collect();
        if needs.is_empty() {
            needs.push(self.members.0[0].whole());
        }
        needs
    }

    fn assemble(&self, view: &Type, arrays: Vec<Array>, _: usize) -> Result<Array> {
        let record = view.children()[0];
        let mut arrays = arrays.into_iter().peekable();
        let shared = match arrays.peek() {
            Some(Array::List { offsets, .. }) => offsets.clone(),
            _ => offsets_of(&arrays.next().expect("there is a counter or a member"))?,
        };
        let mut fields = Vec::new();
        for (array, (part, _)) in arrays.zip(self.members.of_view(record)) {
            let (offsets, items) = into_lists(array);
            if offsets != shared {
                let first = self.counter.as_ref().unwrap_or(&self.members.0[&record.fields()[0].name]);
                return Err(ErrorKind::Mismatch.because(format!(
                    "the lengths of {0} differ from {1}; `roo import --apart {0}` keeps it out of the collection",
                    part.name, first.name
                )));
            }
            fields.push(items);
        }
        Ok(list_of_records(shared, fields))
    }
}

/// The offsets of lists whose lengths are the integers `counts`.
fn offsets_of(counts: &Array) -> Result<Vec<i64>> {
    fn sum(counts: impl ExactSizeIterator<Item = i64> + Clone) -> Result<Vec<i64>> {
        if let Some(count) =
            counts.clone().find(|&count| i32::try_from(count).map_or(true, |count| count < 0))
        {
            return Err(ErrorKind::Mismatch
                .because(format!("its counter is {count}; `roo import --flat` keeps that")));
        }
        let (mut offsets, mut end) = (Vec::with_capacity(counts.len() + 1), 0);
        offsets.push(0);
        offsets.extend(counts.map(|count| {
            end += count;
            end
        }));
        Ok(offsets)
    }
    match counts {
        Array::Scalars(Scalar::I32 | Scalar::U32, _) => {
            sum(numbers::<i32>(counts).iter().map(|&count| count.into()))
        }
        Array::Scalars(scalar, bytes) => sum(bytes
            .chunks_exact(scalar.width())
            .map(|count| scalar.integer(count).map_or(-1, |count| count as i64))),
        _ => unreachable!("a counter is an integer"),
    }
}
