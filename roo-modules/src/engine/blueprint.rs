//! What any thread needs to make a worker.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use roo_scribes::{Options, Seed, SharedBranches};
use roo_store::Copier;
use roo_utils::Production;

use super::{Routes, Worker, in_module};
use crate::books::Ledger;
use crate::conditions::SharedConditions;
use crate::plan::Entry;
use crate::registry::{Build, Role, SharedBuild};
use crate::results::Tally;
use crate::{Context, InputSetup, Parameters, Result, Setup, ensure};

/// A job as it runs. Modules have the numbers that they have in the plan.
pub(super) struct Blueprint {
    pub(super) modules: Vec<Recipe>,
    /// Those that take part: the input, those on paths, and the outputs.
    pub(super) used: Vec<usize>,
    pub(super) source: usize,
    pub(super) routes: Routes,
    pub(super) outlets: Vec<Outlet>,
    pub(super) input_streams: Vec<String>,
    pub(super) branches: SharedBranches,
    pub(super) ledger: Arc<Ledger>,
    pub(super) options: Options,
    pub(super) production: Production,
    /// If there are input files, it is known before the first copy of a worker is made.
    pub(super) handed_on: OnceLock<HandedOn>,
    pub(super) seed: Seed,
    /// The most that a harvest may have of one stream.
    pub(super) batch_bytes: usize,
    pub(super) stop: Arc<AtomicBool>,
}

/// What the output streams take from the input files, besides what scribes read.
pub(super) struct HandedOn {
    /// One for each stream.
    pub(super) copiers: Vec<Option<Copier>>,
    pub(super) has_thinned_lists: bool,
}

pub(super) struct Recipe {
    pub(super) name: String,
    pub(super) verbose: bool,
    pub(super) most_skipped: u64,
    /// `None` if it is serial.
    build: Option<SharedBuild>,
    given: Vec<(String, String)>,
    conditions: SharedConditions,
}

/// An output stream or event list.
pub(super) struct Outlet {
    pub(super) name: String,
    pub(super) module: usize,
    pub(super) paths: Vec<usize>,
    pub(super) file: PathBuf,
    pub(super) is_list: bool,
}

/// One thread's copy of a module.
pub(super) struct Instance {
    pub(super) role: Role,
    pub(super) results: Vec<(String, Rc<Tally>)>,
}

impl Recipe {
    pub(super) fn of(entry: &Entry) -> Self {
        Self {
            name: entry.name.clone(),
            verbose: entry.verbose,
            most_skipped: entry.most_skipped,
            build: if let Build::Parallel(build) = &entry.build { Some(build.clone()) } else { None },
            given: entry.parameters.given.clone(),
            conditions: entry.parameters.shared_conditions.clone(),
        }
    }
}

impl Instance {
    /// Stands in for a module that takes no part.
    pub(super) fn unused() -> Self {
        Self { role: Role::AtWork, results: Vec::new() }
    }

    /// Calls a hook that runs once for each thread or shard, so that what it filled would count as often.
    pub(super) fn without_filling<T>(&mut self, hook: impl FnOnce(&mut Role) -> Result<T>) -> Result<T> {
        let entries =
            |results: &[(String, Rc<Tally>)]| results.iter().map(|(_, tally)| tally.entries()).sum::<u64>();
        let before = entries(&self.results);
        let value = hook(&mut self.role)?;
        ensure!(
            entries(&self.results) == before,
            "a result is filled outside the events, which each thread or shard would do again; use a run record"
        );
        Ok(value)
    }

    pub(super) fn begin_job(&mut self, setup: &mut Setup) -> Result<()> {
        self.without_filling(
            |role| if let Role::Module(module) = role { module.begin_job(setup) } else { Ok(()) },
        )
    }

    /// The number of events, if this is a source.
    pub(super) fn open(&mut self) -> Result<Option<u64>> {
        self.without_filling(
            |role| if let Role::Source(source) = role { source.open().map(Some) } else { Ok(None) },
        )
    }
}

impl Blueprint {
    /// The first module that holds the job to one worker. A verbose one does, so that its log is in order.
    pub(super) fn serial_module(&self) -> Option<&str> {
        let mut used = self.used.iter().map(|&module| &self.modules[module]);
        used.find(|module| module.build.is_none() || module.verbose).map(|module| module.name.as_str())
    }

    pub(super) fn may_skip(&self) -> bool {
        self.used.iter().any(|&module| self.modules[module].most_skipped > 0)
    }

    pub(super) fn is_parallel(&self) -> bool {
        self.serial_module().is_none()
    }

    /// A worker for this thread, with new copies of the modules.
    pub(super) fn copy_worker(self: &Arc<Self>) -> Result<Worker> {
        let mut instances = Vec::from_iter(self.modules.iter().map(|_| Instance::unused()));
        // The job's first copies have set the input up already.
        let (mut input, mut ledger) = (InputSetup::default(), Some(self.ledger.clone()));
        for &module in &self.used {
            let Recipe { name, build, given, conditions, .. } = &self.modules[module];
            let mut parameters = Parameters::for_copy(given.clone(), conditions.clone());
            let role = build.as_ref().expect("the job is parallel")(&mut parameters).0;
            let instance = &mut instances[module];
            *instance = Instance { role, results: parameters.results };
            let mut setup = Setup { input: &mut input, ledger: &mut ledger, options: &self.options };
            instance.begin_job(&mut setup).and_then(|()| instance.open()).with_context(|| in_module(name))?;
        }
        Worker::new(self.clone(), instances).map(Worker::into_copy)
    }
}
