//! Finds NanoAOD's collections among a tree's branches. `docs/import.md` states the rule.

use std::collections::HashMap;

use root_reader::{Array, Branch, Tree, Type};

use super::RANGE_BYTES;
use super::convert::{self, is_integer};

/// The place of a branch such as `Muon_pt`, going by names and types.
#[derive(Clone, Copy)]
pub struct Membership<'a> {
    pub collection: &'a str,
    pub field: &'a str,
    /// The branch `nMuon`.
    pub counter: usize,
}

/// A tree's branches by name.
pub struct Names<'a>(HashMap<&'a str, (usize, &'a Branch)>);

impl<'a> Names<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        Self(tree.branches().iter().enumerate().map(|(at, branch)| (&*branch.name, (at, branch))).collect())
    }

    /// The collection with the longest name that `branch` could belong to.
    pub fn membership(&self, branch: &'a Branch) -> Option<Membership<'a>> {
        let Type::Seq(..) = branch.ty else { return None };
        branch.name.rmatch_indices('_').find_map(|(at, _)| {
            let (collection, field) = (&branch.name[..at], &branch.name[at + 1..]);
            if collection.is_empty() || field.is_empty() || self.0.contains_key(collection) {
                return None;
            }
            // All members must settle on the same counter.
            let mut counters =
                ['n', 'N'].into_iter().filter_map(|n| self.0.get(&*format!("{n}{collection}")));
            let &(counter, Branch { name, .. }) = counters.find(|(_, counter)| is_integer(&counter.ty))?;
            let agrees = branch.counter.as_ref().is_none_or(|declared| declared == name);
            agrees.then_some(Membership { collection, field, counter })
        })
    }

    /// Whether `branch` is one of the collections that `RNTupleImporter` makes up, and whose members it also
    /// projects under their old names.
    pub fn is_projected(&self, branch: &Branch) -> bool {
        let Type::Seq(_, item) = &branch.ty else { return false };
        let Type::Struct(fields) = &**item else { return false };
        let is_twin = |hdf5_back::Field { name, ty }: &hdf5_back::Field| {
            self.0.get(&**name).is_some_and(|(_, twin)| {
                twin.counter == branch.counter && matches!(&twin.ty, Type::Seq(_, item) if **item == *ty)
            })
        };
        branch.name.starts_with("_collection") && branch.counter.is_some() && fields.iter().all(is_twin)
    }
}

/// Whether the lists of `branch` have the lengths in `counter`, in every entry.
pub fn is_counted_by(tree: &Tree, branch: usize, counter: usize) -> Result<bool, root_reader::Error> {
    for entries in tree.ranges(&[branch], RANGE_BYTES) {
        let Array::List { offsets, .. } = tree.read(branch, entries.clone())? else { return Ok(false) };
        if !has_lengths(&offsets, &tree.read(counter, entries)?) {
            return Ok(false);
        }
    }
    Ok(true)
}

pub fn has_lengths(offsets: &[i64], counts: &hdf5_back::Array) -> bool {
    offsets.windows(2).map(|list| i128::from(list[1] - list[0])).eq(convert::integers(counts))
}
