//! The options that choose branches and their streams.

use anyhow::{Context, Result, ensure};
use hdf5_back::Error;

use super::plan::Plan;
use roo_store::Pattern;

const DEFAULT_SYNC: [&str; 3] = ["run", "luminosityBlock", "event"];

#[derive(clap::Args)]
pub struct Choice {
    /// Import only these branches, and the sync branches [default: all]
    #[arg(long, value_name = "PATTERN", num_args = 1.., value_delimiter = ',')]
    keep: Vec<Pattern>,
    /// Leave these branches out
    #[arg(long, value_name = "PATTERN", num_args = 1.., value_delimiter = ',')]
    drop: Vec<Pattern>,
    /// Send these branches to the stream NAME; may be repeated, and the first match wins
    #[arg(long = "stream", value_name = "NAME=PATTERN,...", value_parser = Route::new)]
    routes: Vec<Route>,
    /// The branches that identify an event, which go to every stream; none if no name follows
    /// [default: run, luminosityBlock and event, where present]
    #[arg(long, value_name = "BRANCH", num_args = 0.., value_delimiter = ',')]
    sync: Option<Vec<String>>,
}

impl Choice {
    /// Whether to import a branch that goes by `names`: its own, and its collection's.
    pub fn wants(&self, names: &[&str]) -> bool {
        (self.keep.is_empty() || any_matches(&self.keep, names)) && !any_matches(&self.drop, names)
    }

    /// The stream that `--stream` gives to what goes by `names`.
    pub fn stream_of(&self, names: &[&str]) -> Option<&str> {
        self.routes.iter().find(|route| any_matches(&route.patterns, names)).map(|route| &*route.stream)
    }

    /// The sync branches of a tree. Unless they were named, only integers qualify.
    pub fn sync(&self, tree: &root_reader::Tree) -> Vec<usize> {
        let Some(names) = &self.sync else {
            let found = DEFAULT_SYNC.iter().filter_map(|name| tree.find(name));
            return found.filter(|&branch| super::convert::is_integer(&tree.branches()[branch].ty)).collect();
        };
        let distinct = names.iter().enumerate().filter(|(at, name)| !names[..*at].contains(name));
        distinct.filter_map(|(_, name)| tree.find(name)).collect()
    }

    /// A name that no tree has is a slip, which would otherwise lose or misplace branches unseen.
    pub fn check_all_used(&self, plans: &[Plan]) -> Result<()> {
        let known: Vec<_> = plans.iter().flat_map(|plan| &plan.known_names).map(String::as_str).collect();
        let routed = self.routes.iter().flat_map(|route| &route.patterns);
        let mut patterns = self.keep.iter().chain(&self.drop).chain(routed);
        let unused = patterns
            .find(|pattern| !known.iter().any(|name| pattern.matches(name)))
            .map(|pattern| &*pattern.text);
        let is_branch = |name: &str| plans.iter().any(|plan| plan.tree.find(name).is_some());
        let mut sync = self.sync.iter().flatten().map(String::as_str);
        match unused.or_else(|| sync.find(|name| !is_branch(name))) {
            Some(name) => Err(Error::unknown("branch", name, known).into()),
            None => Ok(()),
        }
    }
}

fn any_matches(patterns: &[Pattern], names: &[&str]) -> bool {
    patterns.iter().any(|pattern| names.iter().any(|name| pattern.matches(name)))
}

#[derive(Clone)]
struct Route {
    stream: String,
    patterns: Vec<Pattern>,
}

impl Route {
    fn new(text: &str) -> Result<Self> {
        let (stream, patterns) = text.split_once('=').context("expected NAME=PATTERN, such as Truth=Gen*")?;
        ensure!(!stream.trim().is_empty(), "the stream has no name");
        let patterns = patterns.split(',').map(Pattern::from).collect();
        Ok(Self { stream: stream.trim().to_owned(), patterns })
    }
}
