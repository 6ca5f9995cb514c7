//! The streams that a tree is seen as.

use std::sync::Arc;

use hdf5_back::Layout;
use indexmap::IndexSet;
use roo_utils::Origin;
use uuid::Uuid;

use super::plan::Plan;
use super::recipe::{Made, is_integer};
use crate::{
    Birth, Branch, Error, ErrorKind, ForeignStream, Identities, Outline, Result, Span, Stream, StreamSource,
};

const RUN: &str = "run";

/// They have one birth, and so are in step. `file` is for messages.
pub(super) fn streams_of(plan: Plan, file: &str) -> Vec<Stream> {
    let plan = Arc::new(plan);
    let place = format!("{file}, tree {}", plan.name);
    let birth = Birth::with_id(Uuid::from_u128(plan.tree.fingerprint()), &place);
    let mut names: IndexSet<_> = plan.branches.values().filter_map(|branch| branch.stream.as_ref()).collect();
    if names.is_empty() {
        names.insert(&plan.name);
    }
    let stream = |name: &String| {
        let source = Source { plan: plan.clone(), stream: name.clone(), place: place.clone() };
        let outlines: Vec<_> = plan.branches.keys().filter_map(|branch| source.outline(branch)).collect();
        let stream = ForeignStream {
            name: name.clone(),
            place: place.clone(),
            schema: Some(Stream::digest(&outlines)),
            branches: outlines.into_iter().map(|outline| outline.name).collect(),
            sync: plan.sync.clone(),
            identities: Identities::whole(birth.clone(), plan.tree.entries()),
        };
        Stream::foreign(stream, source)
    };
    names.into_iter().map(stream).collect()
}

struct Source {
    plan: Arc<Plan>,
    stream: String,
    place: String,
}

impl Source {
    /// `None` unless this stream has the branch.
    fn outline(&self, name: &str) -> Option<Outline> {
        let branch = self.plan.branches.get(name)?;
        branch.stream.as_ref().is_none_or(|stream| *stream == self.stream).then(|| Outline {
            name: name.to_owned(),
            ty: branch.recipe.ty(),
            class: None,
            layout: Layout::Columns,
            optional: branch.recipe.filled().is_some() || branch.recipe.has_gaps(),
        })
    }

    /// It is the same at every opening, so a skim's references lead into the ROOT file and into any import of it.
    fn origin(&self, branch: &str) -> Origin {
        let (high, low) = Uuid::from_u128(self.plan.tree.fingerprint()).as_u64_pair();
        Origin::with_digest(branch, xxhash_rust::xxh3::xxh3_64_with_seed(branch.as_bytes(), high ^ low))
    }
}

impl StreamSource for Source {
    fn branch(&self, name: &str) -> Result<Branch> {
        let place = format!("{}, branch {name}", self.place);
        let outline =
            self.outline(name).ok_or_else(|| ErrorKind::NotFound.because("it is not there").at(&place))?;
        let recipe = self.plan.branches[name].recipe.clone();
        let targets = recipe.targets().iter().map(|target| Some(self.origin(target))).collect();
        let span = Span::of_numbers(name, &outline.ty).unwrap_or_else(|| Span {
            from: 0,
            origin: self.origin(name),
            targets,
        });
        Ok(Branch::foreign(outline, place.clone(), self.plan.tree.entries(), span, Made { recipe, place }))
    }

    fn run_branch(&self) -> Option<&str> {
        self.outline(RUN).filter(|run| is_integer(&run.ty) && !run.optional).map(|_| RUN)
    }

    fn why_unlisted(&self, name: &str) -> Option<Error> {
        Some(ErrorKind::Unsupported.because(self.plan.unreadable.get(name)?).at(&self.place))
    }
}
