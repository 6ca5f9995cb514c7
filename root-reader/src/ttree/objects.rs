//! Branches that hold C++ objects, whole or split into their members.

use std::collections::HashMap;
use std::sync::Arc;

use roo_arrays::Scalar;

use super::node::{Members, Node};
use super::planner::{self, Planner, name_of, relative_name};
use super::source::{Counter, Source};
use crate::error::{Result, unsupported};
use crate::limits::{MAX_DEPTH, deeper};
use crate::streamer::{ClassInfo, Compiler, Count, Element, Layout, Number, Object};

// Values of `TBranchElement::fType`.
const OWN_STREAMER: i64 = -1;
const CLONES_ARRAY: i64 = 3;
const COLLECTION: i64 = 4;
const CLONES_ARRAY_MEMBER: i64 = 31;
const COLLECTION_MEMBER: i64 = 41;

/// A record being assembled from the branches below one branch.
struct Assembly<'a> {
    /// The record's own branch, and those of the base classes that the next member is in.
    parents: Vec<&'a Object<'a>>,
    /// The lengths of the split collection that the record is in.
    list: Option<Counter>,
    members: Members,
    /// The members that could count a later one, by their path and name.
    counters: HashMap<(Vec<&'a str>, String), Counter>,
}

impl<'a> Planner<'a> {
    pub(super) fn object_branch(&mut self, branch: &'a Object<'a>) -> Result<Arc<Source>> {
        let leaves = self.list(branch, "fLeaves")?;
        let named = leaves.first().is_none_or(|leaf| leaf.integers("fVirtual") != [0]);
        let layout = self.compiler.object_branch(branch.text("fClassName"), named)?;
        self.source(branch, layout, false, Vec::new())
    }

    pub(super) fn element_branch(
        &mut self,
        branch: &'a Object<'a>,
        children: &[&'a Object<'a>],
        depth: usize,
    ) -> Result<Node> {
        if is_split(branch, children) {
            return self.split(branch, children, None, depth);
        }
        if branch.integer("fID")? != -1 {
            return Err(unsupported!("it is neither a whole object nor split into members"));
        }
        let own_streamer = branch.integer("fType")? == OWN_STREAMER;
        let layout = self.compiler.branch(branch.text("fClassName"), self.class_of(branch), own_streamer)?;
        self.source(branch, layout, false, Vec::new()).map(Node::Source)
    }

    fn split(
        &mut self,
        branch: &'a Object<'a>,
        children: &[&'a Object<'a>],
        outer_list: Option<&Counter>,
        depth: usize,
    ) -> Result<Node> {
        let lengths = match (is_collection(branch), outer_list) {
            (false, _) => None,
            (true, Some(_)) => return Err(unsupported!("it is a split collection inside another")),
            (true, None) => {
                let source =
                    self.source(branch, Layout::Number(Number::Plain(Scalar::I32)), false, Vec::new())?;
                Some(Counter { source, leaf: 0 })
            }
        };
        let list = lengths.clone().or(outer_list.cloned());
        let mut record =
            Assembly { parents: Vec::new(), list, members: Members::default(), counters: HashMap::new() };
        let known_unsupported = self.contents.unsupported.len();
        self.add_members(&mut record, branch, children, deeper(depth)?)?;
        if record.members.is_empty() && self.contents.unsupported.len() > known_unsupported {
            return Err(unsupported!("none of its members can be read"));
        }
        Ok(match lengths {
            Some(lengths) => Node::List(lengths, record.members),
            None => Node::Record(record.members),
        })
    }

    /// Adds the children of `parent`, which is the record's own branch or that of a base class.
    fn add_members(
        &mut self,
        record: &mut Assembly<'a>,
        parent: &'a Object<'a>,
        children: &[&'a Object<'a>],
        depth: usize,
    ) -> Result<()> {
        record.parents.push(parent);
        for &child in children {
            // Objects inside objects often have no branch, and show only in their members' names.
            let names = record.parents.iter().map(|parent| relative_name(child, parent));
            let name = names.min_by_key(|name| name.len()).unwrap_or_default();
            let mut path: Vec<_> = name.split('[').next().unwrap_or(name).splitn(MAX_DEPTH, '.').collect();
            let element = self.element_of(child, path.pop().unwrap_or_default());
            let type_name = match &element {
                Ok(element) if element.is_base => element.name.clone(),
                Ok(element) => element.type_name.clone(),
                Err(_) => planner::type_name(child),
            };
            let plan = |planner: &mut Self| planner.add_member(record, child, path, &element?, depth);
            self.attempt(name_of(child), &type_name, plan)?;
        }
        record.parents.pop();
        Ok(())
    }

    fn add_member(
        &mut self,
        record: &mut Assembly<'a>,
        branch: &'a Object<'a>,
        path: Vec<&'a str>,
        element: &Element,
        depth: usize,
    ) -> Result<()> {
        let children = self.children(branch)?;
        if is_split(branch, &children) {
            if element.is_base && !is_collection(branch) {
                return self.add_members(record, branch, &children, deeper(depth)?);
            }
            let node = self.split(branch, &children, record.list.as_ref(), depth + path.len())?;
            record.members.insert(&path, &element.name, branch.text("fClassName"), node);
            return Ok(());
        }

        let in_list = record.list.is_some();
        if in_list != matches!(branch.integer("fType")?, CLONES_ARRAY_MEMBER | COLLECTION_MEMBER) {
            return Err(unsupported!("it is not split as its parent is"));
        }
        let counter = element.counter.clone().and_then(|name| record.counters.get(&(path.clone(), name)));
        let count = counter.map(|_| Count::Outside(in_list.into()));
        let layout = self.compiler.split_member(element, count, in_list)?;
        let can_count = matches!(layout, Layout::Number(_));
        let source =
            self.source(branch, layout, in_list, record.list.iter().chain(counter).cloned().collect())?;
        // Some versions of ROOT made a branch for a bitset, and stored nothing in it.
        if element.type_name.starts_with("bitset<") {
            source.try_out(self.storage, 1)?;
        }
        if element.is_base {
            record.members.inherit(&path, &source);
        } else {
            record.members.insert(
                &path,
                &element.name,
                branch.text("fClassName"),
                Node::Source(source.clone()),
            );
        }
        if can_count {
            record.counters.insert((path, element.name.clone()), Counter { source, leaf: 0 });
        }
        Ok(())
    }

    fn class_of(&self, branch: &Object) -> Option<&'a ClassInfo> {
        let [version, checksum] =
            ["fClassVersion", "fCheckSum"].map(|name| branch.integer(name).unwrap_or(-1));
        self.classes.find(branch.text("fClassName"), version, checksum as u32)
    }

    /// The member that `branch` stores, whose own name ends in `name`.
    fn element_of(&self, branch: &Object, name: &str) -> Result<Element> {
        if branch.class != "TBranchElement" {
            return Err(unsupported!("it is a {}", branch.class));
        }
        let class = branch.text("fClassName");
        let pair = Compiler::pair_info(class);
        let info = self.class_of(branch).or(pair.as_ref());
        let elements =
            &info.ok_or_else(|| unsupported!("the file does not describe class {class}"))?.elements;
        // The number can be off, as the writer may have counted members that it did not describe.
        let numbered = elements.get(branch.integer("fID")? as usize);
        let named = numbered.into_iter().chain(elements).find(|element| element.name == name);
        named.or(numbered).cloned().ok_or_else(|| unsupported!("class {class} has no such member"))
    }
}

fn is_collection(branch: &Object) -> bool {
    matches!(branch.integers("fType"), [CLONES_ARRAY | COLLECTION])
}

fn is_split(branch: &Object, children: &[&Object]) -> bool {
    !children.is_empty() || is_collection(branch)
}
