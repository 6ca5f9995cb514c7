//! Which shards of which jobs some files hold, so that one that is missing or stale does not pass unseen.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{ErrorKind, Result};

/// Shards that a message lists.
const LISTED: usize = 10;

/// One of the equal parts into which a job's events were cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Shard {
    /// A digest of the job, which is the same in all its shards however many they are.
    pub job: u64,
    /// Which part it is, from 1.
    pub index: u64,
    /// The number of parts.
    pub count: u64,
    /// The process that ran it, which tells one attempt from another.
    pub process: Uuid,
    /// Which of its files is meant, if it rolled its output over.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<OutputPart>,
}

/// One of the files that take the place of an output when a job rolls over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct OutputPart {
    /// Which it is, from 1.
    pub number: u32,
    /// Whether the job ended with it. Only that part has the job's results.
    pub is_last: bool,
}

impl Shard {
    /// Part `index` of `count` of `job`, as run by `process`.
    pub fn new(job: u64, index: u64, count: u64, process: Uuid) -> Self {
        Self { job, index, count, process, part: None }
    }

    pub(crate) fn check(&self) -> Result<()> {
        let damaged = || ErrorKind::Damaged.because(format!("there is no {self}"));
        (1..=self.count).contains(&self.index).then_some(()).ok_or_else(damaged)
    }

    fn start(&self) -> Fraction {
        Fraction(self.index - 1, self.count)
    }

    fn end(&self) -> Fraction {
        Fraction(self.index, self.count)
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.part, self.count) {
            (Some(part), 1) => write!(f, "part {}", part.number),
            (Some(part), count) => write!(f, "part {} of shard {} of {count}", part.number, self.index),
            (None, count) => write!(f, "shard {} of {count}", self.index),
        }
    }
}

/// A place among a job's events, as a numerator and a denominator.
#[derive(Clone, Copy)]
struct Fraction(u64, u64);

impl Fraction {
    fn compare(self, other: Self) -> std::cmp::Ordering {
        (u128::from(self.0) * u128::from(other.1)).cmp(&(u128::from(other.0) * u128::from(self.1)))
    }
}

/// The shards that some files hold, each with the first file that does.
#[derive(Clone, Default)]
pub struct Shards(IndexMap<Shard, String>);

impl Shards {
    pub(crate) fn add(&mut self, shards: &[Shard], file: &str) {
        for &shard in shards {
            self.0.entry(shard).or_insert_with(|| file.to_owned());
        }
    }

    /// Each shard once.
    pub fn to_vec(&self) -> Vec<Shard> {
        self.0.keys().copied().collect()
    }

    /// Names two shards that did some of the same work, as when a job was run again or cut in another way.
    pub fn overlap(&self) -> Option<String> {
        self.by_job().into_iter().find_map(|shards| {
            let pair = shards.windows(2).find(|pair| {
                pair[0].process != pair[1].process && pair[1].start().compare(pair[0].end()).is_lt()
            })?;
            let [one, other] = [pair[0], pair[1]].map(|shard| format!("{shard} in {}", self.0[&shard]));
            Some(format!("{one} and {other} are from two runs of one job over the same events"))
        })
    }

    /// Names the shards or parts that are missing from a job of which at least `least` are there.
    pub fn gap(&self, least: usize) -> Option<String> {
        self.missing_shards(least).or_else(|| self.missing_part(least))
    }

    fn missing_part(&self, least: usize) -> Option<String> {
        let jobs = self.by_job().into_iter().filter(|shards| shards.len() >= least);
        let parts = Vec::from_iter(jobs.flatten().filter_map(|shard| Some((shard, shard.part?))));
        let known = HashSet::<_>::from_iter(parts.iter().map(|(shard, part)| (shard.process, part.number)));
        parts.iter().find_map(|(shard, part)| {
            let before = (part.number > 1).then(|| (part.number - 1, "before"));
            let after = (!part.is_last).then(|| (part.number.saturating_add(1), "after"));
            let is_missing = |(number, _): &(u32, &str)| !known.contains(&(shard.process, *number));
            let (_, side) = before.into_iter().chain(after).find(is_missing)?;
            Some(format!("the part {side} {}, which is {shard} of its job, is missing", self.0[shard]))
        })
    }

    fn missing_shards(&self, least: usize) -> Option<String> {
        self.by_job().into_iter().filter(|shards| shards.len() >= least).find_map(|shards| {
            let count = shards[0].count;
            let (mut missing, mut reached) = (Vec::new(), Fraction(0, 1));
            for (start, end) in
                shards.iter().map(|it| (it.start(), it.end())).chain([(Fraction(1, 1), reached)])
            {
                if reached.compare(start).is_lt() {
                    let scaled = |it: Fraction| u128::from(it.0) * u128::from(count);
                    missing.push(
                        (scaled(reached) / u128::from(reached.1) + 1)
                            ..=scaled(start).div_ceil(start.1.into()),
                    );
                }
                reached = std::cmp::max_by(reached, end, |one, other| one.compare(*other));
            }
            let mut numbers = missing.into_iter().flatten().map(|number| number.to_string());
            let listed: Vec<_> = numbers.by_ref().take(LISTED).collect();
            let more = if numbers.next().is_some() { " and more" } else { "" };
            let (noun, verb) = if listed.len() == 1 { ("shard", "is") } else { ("shards", "are") };
            let (numbers, file) = (listed.join(", "), &self.0[&shards[0]]);
            (!listed.is_empty())
                .then(|| format!("{noun} {numbers}{more} of {count} {verb} missing from the job of {file}"))
        })
    }

    /// The shards of each job, in the order of their events.
    fn by_job(&self) -> Vec<Vec<Shard>> {
        let mut jobs = IndexMap::<u64, Vec<Shard>>::new();
        self.0.keys().for_each(|shard| jobs.entry(shard.job).or_default().push(*shard));
        jobs.values_mut().for_each(|shards| shards.sort_by(|one, other| one.start().compare(other.start())));
        jobs.into_values().collect()
    }
}
