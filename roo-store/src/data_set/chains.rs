//! Sorts the streams of many files into chains, and tells those of the events from bookkeeping.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;

use super::survey::Part;
use crate::{ErrorKind, PairBy, Result};

/// One stream in each of its files, end to end.
#[derive(Clone)]
pub(crate) struct Chain {
    pub name: String,
    pub parts: Vec<Part>,
    /// The entries before each part, and then the number of all.
    starts: Vec<u64>,
}

impl Chain {
    pub fn new(name: String, parts: Vec<Part>) -> Self {
        let ends = parts.iter().scan(0u64, |end, part| {
            *end += part.entries();
            Some(*end)
        });
        Self { name, starts: [0].into_iter().chain(ends).collect(), parts }
    }

    pub fn entries(&self) -> u64 {
        self.starts[self.parts.len()]
    }

    /// Where part number `part` lies in the chain.
    pub fn range_of(&self, part: usize) -> Range<u64> {
        self.starts[part]..self.starts[part + 1]
    }

    /// The number of the part that holds `position`.
    pub fn part_at(&self, position: u64) -> usize {
        self.starts.partition_point(|&start| start <= position) - 1
    }

    /// The parts that say what the stream is like. An empty file may lack branches for no other reason than that.
    pub fn telling_parts(&self) -> impl Iterator<Item = (usize, &Part)> {
        self.parts.iter().enumerate().filter(|(_, part)| part.entries() > 0 || self.entries() == 0)
    }
}

/// The chains of `files`, in the order in which they first come.
///
/// Two files whose streams share a name and no data are refused, since all that either has would be absent from the
/// other's events. With `pair` they lie side by side, and the second stream is called `NAME_2`.
pub(crate) fn link(files: &[Vec<Part>], pair: Option<PairBy>) -> Result<Vec<Chain>> {
    let mut chains = IndexMap::<String, Vec<Part>>::new();
    for part in files.iter().flatten() {
        let mut name = part.stream.clone();
        for number in 2.. {
            let model = chains.get(&name).and_then(|parts| parts.iter().find(|part| part.entries() > 0));
            let Some(model) = model.filter(|model| part.entries() > 0 && share_no_data(model, part)) else {
                break;
            };
            if pair.is_none() && !model.identities.are_related_to(&part.identities) {
                return Err(ErrorKind::Mismatch.because(format!(
                    "{} and {} have no data branch in common; if they are the same events, say how they pair with \
                     `--pair sync` or `--pair position`",
                    model.place(),
                    part.place()
                )));
            }
            name = format!("{}_{number}", part.stream);
        }
        chains.entry(name).or_default().push(part.clone());
    }
    Ok(chains.into_iter().map(|(name, parts)| Chain::new(name, parts)).collect())
}

/// The chains of `parts`, by their names alone.
pub(crate) fn by_name<'a>(parts: impl IntoIterator<Item = &'a Part>) -> Vec<Chain> {
    let mut chains = IndexMap::<&str, Vec<Part>>::new();
    parts.into_iter().for_each(|part| chains.entry(&part.stream).or_default().push(part.clone()));
    chains.into_iter().map(|(name, parts)| Chain::new(name.to_owned(), parts)).collect()
}

fn share_no_data(one: &Part, other: &Part) -> bool {
    fn data(part: &Part) -> HashSet<&String> {
        part.branches.iter().filter(|name| !part.sync.contains(name)).collect()
    }
    if Arc::ptr_eq(&one.branches, &other.branches) {
        return false;
    }
    let (ours, theirs) = (data(one), data(other));
    !ours.is_empty() && !theirs.is_empty() && ours.is_disjoint(&theirs)
}

/// The names of the streams that are not about the events of their file, which its first stream gives.
pub(crate) fn bookkeeping(files: &[Vec<Part>], pair: Option<PairBy>) -> HashSet<&str> {
    let is_about = |part: &Part, events: &Part| {
        part.identities.are_related_to(&events.identities)
            || part.identities.births().is_empty()
            || events.identities.births().is_empty() && part.sync == events.sync
            || !part.sync.is_empty() && part.sync == events.sync
            || pair == Some(PairBy::Position) && part.entries() == events.entries()
    };
    let others =
        files.iter().flat_map(|parts| parts.iter().skip(1).filter(|part| !is_about(part, &parts[0])));
    others.map(|part| part.stream.as_str()).collect()
}
