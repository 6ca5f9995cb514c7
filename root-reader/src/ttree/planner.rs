//! The state and the steps that the planning of all kinds of branch shares.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use roo_arrays::Array;

use super::basket::{self, SlotOf};
use super::source::{Counter, Source};
use crate::cache::Cache;
use crate::container::Storage;
use crate::contents::{Contents, Unsupported};
use crate::error::{Cause, Result, damaged, ensure, unsupported};
use crate::streamer::{Classes, Compiler, Graph, Layout, Object};

/// Decides how to read each branch.
pub(super) struct Planner<'a> {
    pub storage: &'a Storage,
    pub classes: &'a Classes,
    pub graph: &'a Graph<'a>,
    pub compiler: Compiler<'a>,
    pub contents: Contents,
    /// The name of the top-level branch being planned.
    pub top: String,
    /// The entries that it has, once one of its parts has told.
    pub filled: Option<Range<u64>>,
    baskets: Arc<Cache<SlotOf>>,
    /// The tags of the branches seen, to catch one that contains itself.
    visited: HashSet<usize>,
    /// The leaves that could count a later branch, by tag. With each is its name, if it is a top-level branch.
    pub counters: HashMap<usize, (Counter, Option<String>)>,
}

impl<'a> Planner<'a> {
    pub fn new(storage: &'a Storage, classes: &'a Classes, graph: &'a Graph<'a>, contents: Contents) -> Self {
        Self {
            storage,
            classes,
            graph,
            compiler: Compiler::new(classes),
            contents,
            top: String::new(),
            filled: None,
            baskets: Arc::default(),
            visited: HashSet::new(),
            counters: HashMap::new(),
        }
    }

    /// Runs `plan`. If what it plans is unsupported, notes that and gives `None`.
    pub fn attempt<T>(
        &mut self,
        name: &str,
        type_name: &str,
        plan: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        match plan(self) {
            Ok(planned) => Ok(Some(planned)),
            Err(Cause::Unsupported(reason)) => {
                let (branch, name, type_name) = (self.top.clone(), name.to_owned(), type_name.to_owned());
                self.contents.unsupported.push(Unsupported { branch, name, type_name, reason });
                Ok(None)
            }
            Err(cause) => Err(cause.within(format!("branch {name}"))),
        }
    }

    pub fn source(
        &mut self,
        branch: &Object,
        layout: Layout,
        repeated: bool,
        counters: Vec<Counter>,
    ) -> Result<Arc<Source>> {
        let filled = basket::filled(branch, self.contents.entries)?;
        if let Some(others) = self.filled.as_ref().filter(|others| **others != filled) {
            return Err(unsupported!("it has the entries {filled:?}, but its object has {others:?}"));
        }
        let values = layout.empty(self.classes);
        let source = Source {
            name: name_of(branch).to_owned(),
            slots: basket::slots(self.graph, branch, &filled)?.into(),
            baskets: self.baskets.clone(),
            empty: if repeated { Array::List { offsets: vec![0], items: Box::new(values) } } else { values },
            layout,
            repeated,
            is_in_collection: repeated && branch.class != "TBranch",
            counters,
        };
        let is_guess = |layout: &Layout| matches!(layout, Layout::Enum(item) if item.declared.is_none());
        if source.layout.any(&|layout| matches!(layout, Layout::Null(_))) {
            source.try_out(self.storage, source.slots.len())?;
        } else if source.layout.class().is_some() && branch.class != "TBranch" || source.layout.any(&is_guess)
        {
            source.try_out(self.storage, 1)?;
        }
        self.filled = Some(filled);
        Ok(Arc::new(source))
    }

    pub fn children(&mut self, branch: &'a Object<'a>) -> Result<Vec<&'a Object<'a>>> {
        ensure!(self.visited.insert(branch.tag), "it appears twice in the tree");
        self.list(branch, "fBranches")
    }

    pub fn list(&self, object: &'a Object<'a>, member: &str) -> Result<Vec<&'a Object<'a>>> {
        let list = self
            .graph
            .member(object, member)
            .ok_or_else(|| damaged!("a {} lacks its {member}", object.class))?;
        Ok(self.graph.items(list).collect())
    }

    pub fn counter_of(&self, leaf: &'a Object<'a>) -> Option<&(Counter, Option<String>)> {
        self.counters.get(&self.leaf_count(leaf)?.tag)
    }

    /// The leaf that counts `leaf`. A string stores its own length, even if declared as `text[n]/C`.
    pub fn leaf_count(&self, leaf: &'a Object<'a>) -> Option<&'a Object<'a>> {
        self.graph.member(leaf, "fLeafCount").filter(|_| leaf.class != "TLeafC")
    }
}

pub(super) fn name_of<'a>(branch: &'a Object) -> &'a str {
    let name = branch.text("fName");
    name.strip_suffix('.').unwrap_or(name)
}

/// The name of `child` without that of `parent`, which ROOT puts in front in some cases.
pub(super) fn relative_name<'a>(child: &'a Object, parent: &Object) -> &'a str {
    let name = name_of(child);
    name.strip_prefix(name_of(parent)).and_then(|rest| rest.strip_prefix('.')).unwrap_or(name)
}

pub(super) fn type_name(branch: &Object) -> String {
    match (branch.text("fClassName"), branch.text("fClonesName")) {
        ("", _) => branch.text("fTitle").to_owned(),
        (class, "") => class.to_owned(),
        (class, items) => format!("{class} of {items}"),
    }
}
