//! Warnings that may come once per event: all are counted, and the first few logged.

use std::collections::BTreeMap;
use std::fmt::Display;

/// How many warnings of one topic are logged.
const LOGGED: u64 = 10;

/// The warnings of a job, counted by topic.
#[derive(Clone, Debug, Default)]
pub struct Warnings {
    counts: BTreeMap<String, u64>,
    /// If they are kept for another to log: the first of each topic, after that topic.
    kept: Option<Vec<(String, String)>>,
}

impl Warnings {
    /// Warnings that are not logged until they are [added](Self::add) to others, so that those of several threads come
    /// in the order of the events.
    pub fn kept() -> Self {
        Self { counts: BTreeMap::new(), kept: Some(Vec::new()) }
    }

    /// Counts a warning. `message` is called only for the first ten of a topic.
    pub fn warn<M: Display>(&mut self, topic: &str, message: impl FnOnce() -> M) {
        let count = match self.counts.get_mut(topic) {
            Some(count) => count,
            None => self.counts.entry(topic.to_owned()).or_default(),
        };
        *count += 1;
        match (*count, &mut self.kept) {
            (..=LOGGED, Some(kept)) => kept.push((topic.to_owned(), message().to_string())),
            (..LOGGED, None) => log::warn!("{}", message()),
            (LOGGED, None) => log::warn!("{} (more of these are only counted)", message()),
            _ => {}
        }
    }

    /// Takes in `other`, and logs those that it has kept.
    pub fn add(&mut self, mut other: Self) {
        for (topic, message) in other.kept.into_iter().flatten() {
            self.warn(&topic, || message);
            other.counts.entry(topic).and_modify(|count| *count -= 1);
        }
        for (topic, count) in other.counts {
            *self.counts.entry(topic).or_default() += count;
        }
    }

    /// Shows `snapshot` the counts.
    pub fn track(&mut self, snapshot: &mut hdf5_back::Snapshot) -> crate::Result<()> {
        snapshot.track(&mut self.counts)
    }

    /// Each topic with its count.
    pub fn counts(&self) -> impl Iterator<Item = (&str, u64)> {
        self.counts.iter().map(|(topic, count)| (topic.as_str(), *count))
    }
}
