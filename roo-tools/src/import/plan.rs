//! Decides which branches of a tree become which branches of which streams.

use std::sync::Arc;

use anyhow::Result;
use hdf5_back::{Field, Pool, Type};
use indexmap::{IndexMap, IndexSet};
use root_reader::{Branch, Tree};

use super::Arguments;
use super::collections::{Membership, Names, is_counted_by};

pub struct Plan {
    pub tree: Arc<Tree>,
    pub name: String,
    /// The file and the tree, for messages.
    pub place: String,
    pub streams: IndexSet<String>,
    pub outputs: Vec<Output>,
    /// What was asked for and cannot be imported.
    pub unsupported: Vec<String>,
    /// Every name that a pattern could mean.
    pub known_names: IndexSet<String>,
}

/// A branch to write.
pub struct Output {
    pub name: String,
    pub ty: Type,
    /// The tree's branches that it is made of: one, or a counter and then the members of its collection.
    pub sources: Vec<usize>,
    /// Its place among the plan's streams. A sync branch has none, and goes to all.
    pub stream: Option<usize>,
}

impl Plan {
    pub fn new(tree: Tree, name: &str, arguments: &Arguments, pool: &Pool) -> Result<Self> {
        let tree = Arc::new(tree);
        let is_cycle = |cycle: &str| cycle.parse::<u16>().is_ok();
        let name = name.rsplit_once(';').filter(|(_, cycle)| is_cycle(cycle)).map_or(name, |(name, _)| name);
        let mut plan = Self {
            tree: tree.clone(),
            name: name.to_owned(),
            place: format!("{}, tree {name}", arguments.input.display()),
            streams: IndexSet::new(),
            outputs: Vec::new(),
            unsupported: Vec::new(),
            known_names: IndexSet::new(),
        };
        let sync = arguments.choice.sync(&tree);
        for &at in &sync {
            let Branch { name, ty, .. } = &tree.branches()[at];
            plan.outputs.push(Output { name: name.clone(), ty: ty.clone(), sources: vec![at], stream: None });
        }
        let mut chosen = plan.choose(&tree, arguments);
        chosen.retain(|(at, _)| !sync.contains(at));
        plan.check_memberships(&mut chosen, pool)?;
        plan.add_outputs(&tree, &chosen, arguments);
        if plan.streams.is_empty() {
            plan.streams.insert(name.to_owned());
        }
        Ok(plan)
    }

    fn choose<'a>(&mut self, tree: &'a Tree, Arguments { choice, flat, .. }: &Arguments) -> Vec<Chosen<'a>> {
        for unsupported in tree.unsupported() {
            self.known_names.insert(unsupported.branch.clone());
            self.unsupported.extend(choice.wants(&[&unsupported.branch]).then(|| unsupported.to_string()));
        }
        let (by_name, mut chosen) = (Names::new(tree), Vec::new());
        for (at, branch) in tree.branches().iter().enumerate() {
            if !flat && by_name.is_projected(branch) {
                continue;
            }
            let membership = by_name.membership(branch);
            let mut names = vec![&*branch.name];
            names.extend(membership.map(|member| member.collection));
            self.known_names.extend(names.iter().map(|name| name.to_string()));
            if !choice.wants(&names) {
                continue;
            }
            if branch.entries != (0..tree.entries()) {
                self.unsupported.push(format!("branch {} is shorter than its tree", branch.name));
                continue;
            }
            // A collection nests its members one level deeper.
            match Type::list(branch.ty.clone()).validate() {
                Ok(()) => chosen.push((at, membership.filter(|_| !flat))),
                Err(error) => self.unsupported.push(format!(
                    "branch {} of type {} is unsupported: {error}",
                    branch.name, branch.type_name
                )),
            }
        }
        chosen
    }

    /// A name is no proof. Where the file does not tie a branch to its counter, as for a `std::vector`, the
    /// lengths decide.
    fn check_memberships(&self, chosen: &mut [Chosen], pool: &Pool) -> Result<()> {
        let mut checks = Vec::new();
        for (at, membership) in chosen {
            if let (Some(Membership { counter, .. }), None) =
                (*membership, &self.tree.branches()[*at].counter)
            {
                let (tree, at) = (self.tree.clone(), *at);
                checks.push((at, counter, membership, pool.spawn(move || is_counted_by(&tree, at, counter))));
            }
        }
        for (at, counter, membership, check) in checks {
            if !check.wait()? {
                let [name, counter] = [at, counter].map(|at| &self.tree.branches()[at].name);
                log::warn!(
                    "{}: {name} stays a branch of its own, as {counter} is not its length",
                    self.place
                );
                *membership = None;
            }
        }
        Ok(())
    }

    fn add_outputs(&mut self, tree: &Tree, chosen: &[Chosen], Arguments { choice, .. }: &Arguments) {
        let counters: IndexSet<_> =
            chosen.iter().filter_map(|(_, member)| Some(member.as_ref()?.counter)).collect();
        let mut outputs = IndexMap::<&str, (Vec<usize>, Vec<Field>)>::new();
        for &(at, membership) in chosen.iter().filter(|(at, _)| !counters.contains(at)) {
            let Branch { name, ty, .. } = &tree.branches()[at];
            if let (Some(Membership { collection, field, counter }), Type::Seq(_, item)) =
                (membership, ty.clone())
            {
                let (sources, fields) =
                    outputs.entry(collection).or_insert_with(|| (vec![counter], Vec::new()));
                sources.push(at);
                fields.push(Field::new(field, *item));
            } else {
                outputs.insert(name, (vec![at], Vec::new()));
            }
        }
        for (name, (sources, fields)) in outputs {
            let ty = match sources[..] {
                [only] => tree.branches()[only].ty.clone(),
                _ => Type::list(Type::Struct(fields)),
            };
            let members = sources.iter().filter(|at| !counters.contains(*at));
            let names: Vec<_> = members.map(|&at| &*tree.branches()[at].name).chain([name]).collect();
            let (stream, _) =
                self.streams.insert_full(choice.stream_of(&names).unwrap_or(&self.name).to_owned());
            self.outputs.push(Output { name: name.to_owned(), ty, sources, stream: Some(stream) });
        }
    }
}

/// A branch to import, and its collection if it joins one.
type Chosen<'a> = (usize, Option<Membership<'a>>);
