//! What workers count, added up over the threads.

use std::time::Duration;

use super::Blueprint;
use crate::results::Tally;
use crate::{ModuleTime, Result, Summary, ensure};

pub(super) struct Tallies {
    pub(super) events: u64,
    /// One per path.
    pub(super) passed: Vec<u64>,
    /// One per module of the plan.
    pub(super) calls: Vec<u64>,
    pub(super) times: Vec<Duration>,
    pub(super) results: Vec<(String, Tally)>,
    /// Whether the workers had the same results, as they do unless a module declares them by chance.
    pub(super) agree: bool,
}

impl Tallies {
    pub(super) fn add(&mut self, other: &Self) {
        self.events += other.events;
        self.passed.iter_mut().zip(&other.passed).for_each(|(ours, theirs)| *ours += theirs);
        self.calls.iter_mut().zip(&other.calls).for_each(|(ours, theirs)| *ours += theirs);
        self.times.iter_mut().zip(&other.times).for_each(|(ours, theirs)| *ours += *theirs);
        self.agree &= other.agree && self.results.len() == other.results.len();
        for ((our_name, ours), (their_name, theirs)) in self.results.iter().zip(&other.results) {
            self.agree &= our_name == their_name && ours.add(theirs);
        }
    }

    pub(super) fn track(&mut self, snapshot: &mut hdf5_back::Snapshot) -> Result<()> {
        let Self { events, passed, calls, times, results, agree } = self;
        snapshot.track(events)?;
        snapshot.track(passed)?;
        snapshot.track(calls)?;
        snapshot.track(times)?;
        let names = Vec::from_iter(results.iter().map(|(name, _)| name.clone()));
        *agree &= snapshot.tracked(names.clone())? == names;
        for (_, tally) in results {
            *agree = *agree && tally.track(snapshot)?;
        }
        Ok(())
    }

    pub(super) fn summary(&self, blueprint: &Blueprint) -> Result<Summary> {
        ensure!(
            self.agree,
            "a module declares other results on each thread; they may depend only on its parameters"
        );
        let time = |&at: &usize| ModuleTime {
            name: blueprint.modules[at].name.clone(),
            calls: self.calls[at],
            time: self.times[at],
        };
        let results = self.results.iter().map(|(name, tally)| Ok((name.clone(), tally.histogram()?)));
        Ok(Summary {
            events: self.events,
            paths: blueprint
                .routes
                .paths
                .iter()
                .map(|(name, _)| name.clone())
                .zip(self.passed.clone())
                .collect(),
            results: results.collect::<Result<_>>()?,
            seed: blueprint.seed.value(),
            modules: blueprint.used.iter().map(time).collect(),
            ..Summary::default()
        })
    }
}
