//! What must be the same for a job to go on from a checkpoint.

use std::hash::{Hash, Hasher};
use std::path::Path;

use indexmap::IndexMap;
use roo_store::Stamp;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use super::feed::Feed;
use super::start::other_inputs;
use super::{Blueprint, Routes};
use crate::Result;
use crate::plan::Plan;
use crate::registry::Role;

/// Each thing that decides the output, in words, with a digest of it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Facts(Vec<(String, u64)>);

impl Facts {
    /// `limit` is the number of events asked for. Files are looked at now, since they may change while the job runs.
    pub(super) fn of(plan: &Plan, blueprint: &Blueprint, feed: &Feed, limit: Option<u64>) -> Result<Self> {
        let mut facts = Self::default();
        let program = std::env::current_exe().ok().and_then(|path| Stamp::without_reading(&path).ok());
        facts.add("the program", program);
        for entry in blueprint.used.iter().map(|&module| &plan.modules[module]) {
            facts.add(format!("the error policy of {}", entry.name), entry.most_skipped);
            for parameter in &entry.parameters.declared {
                facts.add(format!("the parameter {}.{}", entry.name, parameter.name), &parameter.value);
            }
        }
        // A script may well print the time, or the name of the machine.
        let commands = Vec::from_iter(plan.commands.iter().filter(|words| words[0] != "echo"));
        commands.iter().for_each(|words| facts.add(format!("the command `{}`", words.join(" ")), ()));
        facts.add("the script", (&plan.script, commands));
        facts.add("the paths", &blueprint.routes.paths);
        let outputs =
            plan.outputs().map(|(_, sink)| (&sink.name, &sink.path, sink.is_list, &sink.paths, &sink.copied));
        facts.add(
            "the outputs",
            (Vec::from_iter(outputs), plan.results_path(), format!("{:?}", plan.rollover)),
        );
        for path in other_inputs(plan, &blueprint.routes).chain(plan.input.selection.lumis.as_deref()) {
            facts.add_file(path, path.is_file().then(|| Stamp::of(path)).transpose()?);
        }
        for path in blueprint.ledger.files.paths(0..usize::MAX) {
            facts.add_file(path, Some(Stamp::without_reading(path)?));
        }
        let input = &plan.input;
        let rules = format!("{:?}", (&input.selection, input.pair, input.duplicates, plan.shard));
        facts.add("the choice of events", (rules, &blueprint.input_streams, plan.skip, limit, feed.end()));
        if let Feed::Files(files) = feed {
            facts.add("the choice of the selector", &files.chosen);
        }
        facts
            .add("the origin of the input's events", feed.data().map(|data| format!("{:?}", data.births(0))));
        Ok(facts)
    }

    fn add(&mut self, what: impl Into<String>, value: impl Hash) {
        let mut digest = Xxh3Default::new();
        value.hash(&mut digest);
        self.0.push((what.into(), digest.finish()));
    }

    fn add_file(&mut self, path: &Path, stamp: Option<Stamp>) {
        self.add(format!("the file {}", path.display()), stamp);
    }

    /// The first way in which `now` is another job.
    pub(super) fn difference(&self, now: &Self) -> Option<String> {
        let [then, now] = [self, now].map(|facts| IndexMap::<_, _>::from_iter(facts.0.iter().cloned()));
        let differs = then.iter().find_map(|(what, digest)| match now.get(what) {
            None => Some(format!("it had {what}")),
            Some(other) => (other != digest).then(|| format!("{what} has changed")),
        });
        differs.or_else(|| {
            now.keys().find(|what| !then.contains_key(*what)).map(|what| format!("it lacked {what}"))
        })
    }
}

/// The first module whose state a checkpoint would lack. The modules must still be in the plan.
pub(crate) fn unresumable_module(plan: &Plan, routes: &Routes) -> Option<String> {
    let entries = routes.all_modules(plan).into_iter().map(|module| &plan.modules[module]);
    let mut doubtful = entries.filter(|entry| !entry.is_resumable);
    let found = doubtful.find(|entry| match &entry.role {
        Role::Module(module) => !module.is_resumable(),
        Role::Source(source) => !source.is_shardable() && !entry.is_vouched_for,
        _ => false,
    });
    found.map(|entry| entry.name.clone())
}
