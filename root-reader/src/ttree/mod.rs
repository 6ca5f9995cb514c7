//! TTree: each branch stores its entries in baskets, and a split object spreads over many branches.

mod basket;
mod extras;
mod leaves;
mod node;
mod objects;
mod planner;
mod source;

use crate::container::{Key, Storage};
use crate::contents::{Branch, Contents};
use crate::error::{Result, damaged, unsupported};
use crate::limits::{check_entries, deeper};
use crate::names::member_names;
use crate::streamer::{Classes, Graph, Namer, Object};
use node::{Members, Node};
use planner::{Planner, name_of, relative_name, type_name};

pub(crate) fn open(storage: &Storage, classes: &Classes, key: &Key, bytes: &[u8]) -> Result<Contents> {
    let graph = Graph::read(classes, &key.class, bytes, key.header_len)?;
    let entries = graph.root().integer("fEntries")?;
    let entries = u64::try_from(entries).map_err(|_| damaged!("it has {entries} entries"))?;
    check_entries(entries)?;
    let contents = Contents { entries, extras: extras::read(&graph), ..Contents::default() };
    let mut planner = Planner::new(storage, classes, &graph, contents);
    let branches = planner.list(graph.root(), "fBranches")?;
    let stored: Vec<_> = branches.iter().map(|branch| (name_of(branch), "")).collect();
    for (branch, name) in branches.iter().zip(member_names(&stored, |_, _| false, &mut Vec::new())) {
        planner.add(branch, name)?;
    }
    Ok(planner.contents)
}

impl<'a> Planner<'a> {
    fn add(&mut self, branch: &'a Object<'a>, name: String) -> Result<()> {
        self.top = name.clone();
        self.filled = None;
        let type_name = type_name(branch);
        let Some(node) = self.attempt(&name, &type_name, |planner| planner.node(branch, 0))? else {
            return Ok(());
        };
        let counter = match self.list(branch, "fLeaves")?[..] {
            [leaf] => self.counter_of(leaf).and_then(|(_, name)| name.clone()),
            _ => None,
        };
        let mut namer = Namer { classes: self.classes, renamings: Vec::new() };
        if name != name_of(branch) {
            namer.renamings.push(format!("a further {} is named {name}", name_of(branch)));
        }
        let ty = node.ty(&mut namer);
        let mut renamings = namer.renamings;
        renamings.sort();
        renamings.dedup();
        let entries = self.filled.take().unwrap_or(0..self.contents.entries);
        let title = branch.text("fTitle").to_owned();
        self.contents.branches.push(Branch { name, title, type_name, ty, counter, entries, renamings });
        self.contents.readers.push(Box::new(node));
        Ok(())
    }

    /// A branch that stands by itself, rather than for a member of a class.
    fn node(&mut self, branch: &'a Object<'a>, depth: usize) -> Result<Node> {
        let children = self.children(branch)?;
        match branch.class {
            "TBranchElement" => self.element_branch(branch, &children, depth),
            "TBranch" | "TBranchObject" if !children.is_empty() => {
                let mut members = Members::default();
                for child in children {
                    let plan = |planner: &mut Self| planner.node(child, deeper(depth)?);
                    if let Some(node) = self.attempt(name_of(child), &type_name(child), plan)? {
                        members.insert(&[], relative_name(child, branch), "", node);
                    }
                }
                Ok(Node::Record(members))
            }
            "TBranch" => self.leaf_branch(branch).map(Node::Source),
            "TBranchObject" => self.object_branch(branch).map(Node::Source),
            class => Err(unsupported!("it is a {class}")),
        }
    }
}
