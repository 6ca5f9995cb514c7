//! How a ROOT file's trees and branches become streams.

use crate::Pattern;

/// What to take from a ROOT file, and how. A file that is read in place looks as its import with the default does.
///
/// A pattern matches the name of a top-level ROOT branch, or of the collection that the branch joins.
#[derive(Clone, Default)]
pub struct ImportOptions {
    /// The trees, such as `muons/Events` or `Events;2`. None means all, and the histograms beside them.
    pub trees: Vec<String>,
    /// Keeps each branch as it is, under its own name.
    pub flat: bool,
    /// The collections that the vectors named after them join, although the file ties those to no counter.
    pub group: Vec<Pattern>,
    /// The branches that join no collection.
    pub apart: Vec<Pattern>,
    /// The branches to take, beside the sync branches and the trees of bookkeeping. None means all.
    pub keep: Vec<Pattern>,
    /// The branches, trees of bookkeeping and histograms to leave out.
    pub drop: Vec<Pattern>,
    /// Sends branches to other streams than their tree's. The first match wins.
    pub routes: Vec<Route>,
    /// The branches that identify an event. The default is `event`, with `run` and `luminosityBlock` where they exist.
    pub sync: Option<Vec<String>>,
    /// Reads what was saved of a file that its writer did not close.
    pub recover: bool,
    /// Goes on without what cannot be decoded.
    pub skip_unsupported: bool,
}

/// A stream, and the branches that go to it.
#[derive(Clone)]
pub struct Route {
    /// The stream's name.
    pub stream: String,
    /// Its branches. A collection goes whole.
    pub patterns: Vec<Pattern>,
}

impl ImportOptions {
    /// The stream that a route gives to what goes by `names`.
    pub(super) fn route_of(&self, names: &[&str]) -> Option<&str> {
        self.routes.iter().find(|route| any_matches(&route.patterns, names)).map(|route| &*route.stream)
    }

    pub(super) fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        let routed = self.routes.iter().flat_map(|route| &route.patterns);
        [&self.keep, &self.drop, &self.group, &self.apart].into_iter().flatten().chain(routed)
    }
}

pub(super) fn any_matches(patterns: &[Pattern], names: &[&str]) -> bool {
    patterns.iter().any(|pattern| names.iter().any(|name| pattern.matches(name)))
}
