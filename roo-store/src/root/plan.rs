//! Decides which branches of a tree become which branches of which streams.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use root_reader::{RootFile, Tree};

use super::collections::{Collection, GroupKind, Members, Membership, Names};
use super::friends::Family;
use super::omissions::Omissions;
use super::options::{ImportOptions, any_matches};
use super::recipe::{Constant, Gapped, Part, Recipe};
use super::{delphes, podio};
use crate::Result;

/// The branch that holds `TTree::GetWeight`, where that is not 1.
const WEIGHT: &str = "tree_weight";

/// What a tree becomes.
pub(super) struct Plan {
    pub name: String,
    pub tree: Arc<Tree>,
    /// The sync branches come first.
    pub branches: IndexMap<String, Planned>,
    pub sync: Vec<String>,
    /// The branches that cannot be decoded, with the reason.
    pub unreadable: IndexMap<String, String>,
    /// Every name that a pattern could mean.
    pub known_names: IndexSet<String>,
}

pub(super) struct Planned {
    pub recipe: Arc<dyn Recipe>,
    /// The stream that it goes to. A sync branch has none, and goes to all.
    pub stream: Option<String>,
}

/// What a tree is to its file.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Events,
    /// It describes the events of another tree, as NanoAOD's `Runs` does.
    Bookkeeping,
    /// It is taken for bookkeeping if `keep` names nothing in it.
    Unknown,
}

/// A tree to plan.
pub(super) struct Planner<'a> {
    file: &'a RootFile,
    name: &'a str,
    family: &'a Family,
    names: Names<'a>,
    /// Whether it is taken whole, but for branches that are dropped by their very names.
    is_bookkeeping: bool,
    options: &'a ImportOptions,
}

/// The parts that make one branch.
enum Draft<'a> {
    Single(&'a Part),
    Group(GroupKind<'a>, Members),
    /// A collection of podio's, and the members that have branches of their own.
    Objects(&'a Part, Vec<(String, Part)>),
}

impl<'a> Planner<'a> {
    pub fn new(
        file: &'a RootFile,
        name: &'a str,
        family: &'a Family,
        role: Role,
        options: &'a ImportOptions,
    ) -> Self {
        let names = Names::new(&family.parts, options);
        let is_kept = |part: &'a Part| {
            let group = names.membership(part).map_or(&*part.name, |member| member.group);
            options.keep.is_empty() || any_matches(&options.keep, &[&part.name, group])
        };
        let is_bookkeeping =
            role == Role::Bookkeeping || role == Role::Unknown && !family.parts.iter().any(is_kept);
        Self { file, name, family, names, is_bookkeeping, options }
    }

    pub fn plan(&self, omissions: &mut Omissions) -> Result<Plan> {
        let mut plan = Plan {
            name: self.name.to_owned(),
            tree: self.family.trees[0].clone(),
            branches: IndexMap::new(),
            sync: Vec::new(),
            unreadable: IndexMap::new(),
            known_names: IndexSet::new(),
        };
        for part in self.sync() {
            plan.sync.push(part.name.clone());
            plan.branches.insert(part.name.clone(), Planned { recipe: Arc::new(part.clone()), stream: None });
        }
        let is_grouped = !self.options.flat;
        let table = if is_grouped { podio::IdTable::read(self.file, self.name, &self.names)? } else { None };
        let targets = delphes::Targets::find(self.name, &self.family.parts).filter(|_| is_grouped);

        for (name, draft) in self.drafts(table.is_some(), &mut plan) {
            let members: Vec<_> = draft.parts().into_iter().map(|part| part.name.clone()).collect();
            let remarks: Vec<_> = draft.parts().into_iter().flat_map(remarks).collect();
            let recipe: Arc<dyn Recipe> = match (draft, &table) {
                (Draft::Group(GroupKind::Record, members), _) => Arc::new(members),
                (Draft::Group(GroupKind::Collection(counter), members), _) => {
                    Arc::new(Collection { counter: counter.cloned(), members })
                }
                (Draft::Objects(data, members), Some(table)) => {
                    Arc::new(podio::Objects { data: data.clone(), members, table: table.clone() })
                }
                (Draft::Single(part) | Draft::Objects(part, _), _) => {
                    if let Some(subset) = table.as_ref().and_then(|table| podio::Subset::new(part, table)) {
                        Arc::new(subset)
                    } else if let Some(linked) =
                        targets.as_ref().and_then(|it| delphes::Linked::new(part, it))
                    {
                        Arc::new(linked)
                    } else if let Some(gapped) = Gapped::new(part) {
                        Arc::new(gapped)
                    } else {
                        Arc::new(part.clone())
                    }
                }
            };
            if let Err(error) = recipe.ty().validate() {
                omissions.unsupported.add(format!("tree {}: {error}", self.name), format!("branch {name}"));
                plan.unreadable.insert(name.to_owned(), error.to_string());
                continue;
            }
            remarks.into_iter().for_each(|(cause, what)| omissions.remarks.add(self.about(cause), what));
            let names: Vec<_> = members.iter().map(String::as_str).chain([name]).collect();
            plan.branches.insert(name.to_owned(), Planned { recipe, stream: Some(self.stream_of(&names)) });
        }
        self.add_weight(&mut plan, omissions);
        self.list_omissions(&mut plan, omissions);
        Ok(plan)
    }

    /// A run or a luminosity block alone does not tell events apart.
    fn sync(&self) -> Vec<&'a Part> {
        let find = |name: &str| self.names.get(name).filter(|part| part.is_full());
        if let Some(named) = &self.options.sync {
            return IndexSet::<&String>::from_iter(named).into_iter().filter_map(|name| find(name)).collect();
        }
        let integer = |name| find(name).filter(|part| part.is_integer());
        let all = ["run", "luminosityBlock", "event"].into_iter().filter_map(integer);
        all.filter(|_| integer("event").is_some()).collect()
    }

    /// Whether to take a branch that goes by `names`: its own, and its collection's.
    fn wants(&self, names: &[&str]) -> bool {
        let ImportOptions { keep, drop, .. } = self.options;
        if self.is_bookkeeping {
            return !drop.iter().any(|pattern| names.contains(&&*pattern.text));
        }
        (keep.is_empty() || any_matches(keep, names)) && !any_matches(drop, names)
    }

    fn stream_of(&self, names: &[&str]) -> String {
        self.options.route_of(names).filter(|_| !self.is_bookkeeping).unwrap_or(self.name).to_owned()
    }

    /// Chooses the parts, and gathers those that belong together.
    fn drafts(&self, is_podio: bool, plan: &mut Plan) -> IndexMap<&'a str, Draft<'a>> {
        let (names, is_grouped) = (&self.names, !self.options.flat);
        let mut drafts = IndexMap::new();
        let mut counters = HashSet::new();
        for part in self.family.parts.iter().filter(|part| !(is_grouped && names.is_projected(part))) {
            let owner = podio::owner(part, names).filter(|_| is_podio);
            let membership = names.membership(part).filter(|_| owner.is_none());
            let group = owner.map(|(data, _)| &*data.name).or(membership.map(|member| member.group));
            let known: Vec<_> = [&*part.name].into_iter().chain(group).collect();
            plan.known_names.extend(known.iter().map(|&name| name.to_owned()));
            if plan.sync.contains(&part.name) || !self.wants(&known) {
                continue;
            }
            if let Some((data, member)) = owner {
                let draft = drafts.entry(&*data.name).or_insert(Draft::Single(data));
                match draft {
                    Draft::Objects(_, members) => members.push((member.to_owned(), part.clone())),
                    _ => *draft = Draft::Objects(data, vec![(member.to_owned(), part.clone())]),
                }
            } else if let Some(Membership { group, member, kind }) = membership.filter(|_| is_grouped) {
                if let Draft::Group(_, members) =
                    drafts.entry(group).or_insert(Draft::Group(kind, Members::default()))
                {
                    members.0.insert(member.to_owned(), part.clone());
                }
                let shared = if let GroupKind::Collection(counter) = kind { counter } else { None };
                counters
                    .extend(shared.into_iter().chain(names.own_counter(part)).map(|counter| &*counter.name));
            } else {
                drafts.entry(&*part.name).or_insert(Draft::Single(part));
            }
        }
        drafts.retain(|name, draft| !(matches!(draft, Draft::Single(_)) && counters.contains(name)));
        drafts
    }

    fn add_weight(&self, plan: &mut Plan, omissions: &mut Omissions) {
        let weight = plan.tree.extras().weight;
        if weight == 1.0 {
            return;
        }
        let mut name = WEIGHT.to_owned();
        while !plan.known_names.insert(name.clone()) {
            name.push('_');
        }
        // A choice of branches is not meant to lose the weight.
        if !any_matches(&self.options.drop, &[&name]) {
            omissions.remarks.add(self.about("its weight has become a branch"), format!("{name} = {weight}"));
            let stream = Some(self.stream_of(&[&name]));
            plan.branches.insert(name, Planned { recipe: Arc::new(Constant(weight)), stream });
        }
    }

    fn list_omissions(&self, plan: &mut Plan, Omissions { unsupported, remarks }: &mut Omissions) {
        for lost in self.family.trees.iter().flat_map(|tree| tree.unsupported()) {
            let group = lost.branch.split_once('.').map(|(group, _)| group);
            let known: Vec<_> = [&*lost.branch].into_iter().chain(group).collect();
            plan.known_names.extend(known.iter().map(|&name| name.to_owned()));
            if self.wants(&known) {
                unsupported.add(
                    self.about(&lost.reason),
                    format!("branch {} of type {}", lost.name, lost.type_name),
                );
            }
            if self.names.get(&lost.branch).is_none() {
                plan.unreadable.insert(lost.branch.clone(), lost.to_string());
            }
        }
        for (friend, reason) in &self.family.lost {
            plan.known_names.insert(friend.clone());
            if self.wants(&[friend]) {
                unsupported.add(self.about(reason), format!("friend {friend}"));
            }
        }
        self.family.renamings.iter().for_each(|renaming| remarks.add(self.about("renamed"), renaming));
        for extras in self.family.trees.iter().map(|tree| tree.extras()) {
            for (alias, formula) in &extras.aliases {
                remarks.add(
                    self.about("aliases are left out, and --define takes their place"),
                    format!("{alias} = {formula}"),
                );
            }
            extras.user_info.iter().for_each(|info| remarks.add(self.about("user info is left out"), info));
        }
    }

    fn about(&self, what: &str) -> String {
        format!("tree {}: {what}", self.name)
    }
}

impl Draft<'_> {
    fn parts(&self) -> Vec<&Part> {
        match self {
            Self::Single(part) => vec![part],
            Self::Group(_, members) => members.0.values().collect(),
            Self::Objects(data, members) => {
                [*data].into_iter().chain(members.iter().map(|(_, part)| part)).collect()
            }
        }
    }
}

/// What a user should know of a part, as causes with the names that they concern.
fn remarks(part: &Part) -> Vec<(&'static str, String)> {
    let root_reader::Branch { renamings, entries, .. } = part.branch();
    let renamed = renamings.iter().map(|renaming| ("renamed", format!("in {}, {renaming}", part.name)));
    let short = (
        "filled less often than the tree, and absent elsewhere",
        format!("{} in entries {entries:?}", part.name),
    );
    renamed.chain((!part.is_full()).then_some(short)).collect()
}
