//! One thread's modules, scribes and event.

mod events;
mod skipping;

use std::sync::Arc;

use roo_scribes::{Batch, Event, Input, ModuleKey, ScribeId, Splitter, Warnings};
use roo_store::{BlockReader, Records};
use skipping::Skip;

use super::blueprint::Instance;
use super::clock::Clock;
use super::stages::{Path, Stage};
use super::{Blueprint, Tallies, in_module};
use crate::books::Books;
use crate::io::{ListLines, Lister};
use crate::registry::Role;
use crate::{Context, Result, Run, Scribes, ensure};

/// What a worker on another thread may hold of one stream, beyond what the sink's own would.
const SLACK_BYTES: usize = 16 << 20;

pub(super) struct Worker {
    blueprint: Arc<Blueprint>,
    /// One per module of the plan.
    modules: Vec<Step>,
    paths: Vec<Path>,
    pub(super) input: Input,
    reader: Option<BlockReader>,
    /// One per outlet of the blueprint.
    outlets: Vec<Outlet>,
    event: Event,
    clock: Clock,
    /// The module at work, for the message of a panic.
    at_work: usize,
    on_path: usize,
    /// Whether any module's errors skip events.
    may_skip: bool,
    /// The events skipped since the last harvest. The job's first worker also counts all, for each module.
    skips: Vec<Skip>,
    skipped: Vec<u64>,
    /// The run of the last event.
    run: Option<u64>,
    runs: Runs,
    /// The events in all, and those that have been reaped.
    events: u64,
    reaped: u64,
}

struct Step {
    instance: Instance,
    key: ModuleKey,
    /// The last event that it ran on, and whether that passed.
    verdict: Option<(u64, bool)>,
}

struct Outlet {
    module: usize,
    paths: Vec<usize>,
    writer: Writer,
    /// The events for which it was the first of its module to write.
    calls: u64,
}

#[allow(clippy::large_enum_variant, reason = "the large one is reached in every event")]
enum Writer {
    Stream(Splitter),
    List(Box<Lister>),
}

/// What becomes of a change of run.
enum Runs {
    /// The job's first worker calls the hooks.
    Hooked(Box<Books>),
    /// The others note it for that one.
    Noted(Vec<Option<u64>>),
}

/// What a worker has made of some events.
#[derive(Default)]
pub(super) struct Harvest {
    pub(super) events: u64,
    /// One for each output stream, and one for each event list.
    pub(super) batches: Vec<Batch>,
    pub(super) lines: Vec<ListLines>,
    pub(super) runs: Vec<Option<u64>>,
    pub(super) skips: Vec<Skip>,
    pub(super) warnings: Warnings,
}

impl Worker {
    /// `instances` have begun the job.
    pub(super) fn new(blueprint: Arc<Blueprint>, instances: Vec<Instance>) -> Result<Self> {
        let mut input = Input::new(blueprint.branches.clone());
        let mut writing = Vec::new();
        let mut reading = vec![Vec::new(); instances.len()];
        for &module in &blueprint.routes.modules {
            let scribes = Scribes {
                input: &mut input,
                writing: &mut writing,
                input_streams: blueprint.input_streams.iter().map(String::as_str).collect(),
                output_streams: blueprint
                    .outlets
                    .iter()
                    .filter(|it| !it.is_list)
                    .map(|it| it.name.as_str())
                    .collect(),
                reading: Vec::new(),
            };
            reading[module] = add_scribes(&blueprint, &instances, module, scribes)
                .with_context(|| in_module(&blueprint.modules[module].name))?;
        }
        input.set_streams(&blueprint.input_streams)?;
        let outlet = |outlet: &super::blueprint::Outlet| {
            let writer = match outlet.is_list {
                true => Writer::List(Box::default()),
                false => Writer::Stream(Splitter::new(&outlet.name, &outlet.file, &writing)?),
            };
            Ok(Outlet { module: outlet.module, paths: outlet.paths.clone(), writer, calls: 0 })
        };
        let mut event = Event::new(blueprint.production);
        event.set_seed(blueprint.seed.clone());
        let keys = blueprint.modules.iter().map(|module| ModuleKey::of(&module.name));
        Ok(Self {
            paths: Path::all(&blueprint, &instances, &reading)?,
            outlets: blueprint.outlets.iter().map(outlet).collect::<Result<_>>()?,
            clock: Clock::new(instances.len()),
            modules: instances
                .into_iter()
                .zip(keys)
                .map(|(instance, key)| Step { instance, key, verdict: None })
                .collect(),
            input,
            reader: None,
            event,
            at_work: blueprint.source,
            on_path: 0,
            may_skip: blueprint.may_skip(),
            skips: Vec::new(),
            skipped: vec![0; blueprint.modules.len()],
            run: None,
            runs: Runs::Noted(Vec::new()),
            events: 0,
            reaped: 0,
            blueprint,
        })
    }

    /// Makes it the job's first worker.
    pub(super) fn keep_books(&mut self, books: Books) {
        self.runs = Runs::Hooked(books.into());
        self.narrow();
    }

    /// Makes it one of those whose harvests wait for the sink.
    pub(super) fn into_copy(mut self) -> Self {
        *self.event.warnings() = Warnings::kept();
        self.splitters().for_each(|splitter| splitter.widen(SLACK_BYTES));
        self.hand_on_input();
        self.narrow();
        self
    }

    /// Tells its splitters what they take from the input files.
    pub(super) fn hand_on_input(&mut self) {
        let blueprint = self.blueprint.clone();
        let Some(handed_on) = blueprint.handed_on.get() else { return };
        for (splitter, copier) in self.splitters().zip(&handed_on.copiers) {
            copier.iter().for_each(|copier| splitter.copy(copier.clone()));
            if handed_on.has_thinned_lists {
                splitter.expect_thinned_input();
            }
        }
    }

    fn narrow(&mut self) {
        let bytes = self.blueprint.batch_bytes;
        self.splitters().for_each(|splitter| splitter.narrow(bytes));
    }

    /// Shows `snapshot` what only the job's first worker has. Its counts are among the [`Tallies`].
    pub(super) fn track(&mut self, snapshot: &mut hdf5_back::Snapshot) -> Result<()> {
        let Runs::Hooked(books) = &mut self.runs else { unreachable!("the first worker keeps the books") };
        books.track(snapshot)?;
        snapshot.track(&mut self.skipped)?;
        self.event.warnings().track(snapshot)?;
        // New modules get to see the run begin. What they put about it counts once.
        let run = snapshot.tracked(self.run)?;
        self.change_run(run)
    }

    pub(super) fn splitters(&mut self) -> impl Iterator<Item = &mut Splitter> {
        self.outlets.iter_mut().filter_map(|outlet| match &mut outlet.writer {
            Writer::Stream(splitter) => Some(splitter),
            Writer::List(_) => None,
        })
    }

    pub(super) fn warnings(&mut self) -> &mut Warnings {
        self.event.warnings()
    }

    /// Of the job's first worker.
    pub(super) fn records_and_warnings(&mut self) -> (&mut Records, &mut Warnings) {
        let Runs::Hooked(books) = &mut self.runs else { unreachable!("the first worker keeps the books") };
        (&mut books.handed_on, self.event.warnings())
    }

    /// What waits to be reaped, in the stream that has most.
    pub(super) fn bytes_per_branch(&mut self) -> usize {
        self.splitters().map(|splitter| splitter.bytes() / splitter.branch_count()).max().unwrap_or(0)
    }

    /// Replaces `harvest` with what has been made since the last call.
    pub(super) fn reap(&mut self, harvest: &mut Harvest) -> Result<()> {
        harvest.events = self.events - std::mem::replace(&mut self.reaped, self.events);
        harvest.skips.append(&mut self.skips);
        let streams = self.splitters().count();
        harvest.batches.resize_with(streams, Batch::default);
        self.splitters().zip(&mut harvest.batches).try_for_each(|(splitter, batch)| splitter.take(batch))?;
        roo_scribes::thin(self.splitters(), &mut harvest.batches)?;
        for outlet in &mut self.outlets {
            if let Writer::List(lister) = &mut outlet.writer {
                harvest.lines.push(std::mem::take(&mut lister.lines));
            }
        }
        if let Runs::Noted(runs) = &mut self.runs {
            std::mem::swap(&mut harvest.runs, runs);
            harvest.warnings = std::mem::replace(self.event.warnings(), Warnings::kept());
        }
        Ok(())
    }

    /// Ends the last run and begins `next`, unless they are the same.
    #[cold]
    pub(super) fn change_run(&mut self, next: Option<u64>) -> Result<()> {
        let last = std::mem::replace(&mut self.run, next);
        let books = match &mut self.runs {
            Runs::Hooked(_) if last == next => return Ok(()),
            Runs::Hooked(books) => books,
            Runs::Noted(runs) => {
                runs.push(next);
                return Ok(());
            }
        };
        for (number, begins) in [(last, false), (next, true)] {
            let Some(number) = number else { continue };
            for &module in &self.blueprint.routes.modules {
                self.at_work = module;
                let name = &self.blueprint.modules[module].name;
                let mut run = Run { number, books, beginning: begins.then(|| (name.as_str(), Vec::new())) };
                let called = match &mut self.modules[module].instance {
                    Instance { role: Role::Module(module), .. } if !begins => module.end_run(&mut run),
                    instance => instance.without_filling(|role| match role {
                        Role::Module(module) => module.begin_run(&mut run),
                        _ => Ok(()),
                    }),
                };
                called.with_context(|| in_module(name)).with_context(|| format!("run {number}"))?;
            }
        }
        Ok(())
    }

    pub(super) fn end_job(&mut self) -> Result<()> {
        self.change_run(None)?;
        self.blueprint.routes.modules.iter().try_for_each(|&at| match &mut self.modules[at].instance.role {
            Role::Module(module) => {
                module.end_job().with_context(|| in_module(&self.blueprint.modules[at].name))
            }
            _ => Ok(()),
        })
    }

    pub(super) fn tallies(&self) -> Tallies {
        let mut calls = vec![0; self.modules.len()];
        let on_paths = self.paths.iter().flat_map(|path| &path.stages).flat_map(Stage::calls);
        let outputs = self.outlets.iter().map(|outlet| (outlet.module, outlet.calls));
        for (module, count) in on_paths.chain(outputs).chain([(self.blueprint.source, self.events)]) {
            calls[module] += count;
        }
        let mut results = Vec::new();
        for (step, module) in self.modules.iter().zip(&self.blueprint.modules) {
            let own = step.instance.results.iter();
            results.extend(own.map(|(name, tally)| (format!("{}.{name}", module.name), (**tally).clone())));
        }
        for (path, (name, _)) in self.paths.iter().zip(&self.blueprint.routes.paths) {
            results.extend(
                [format!("{name}.cutflow"), format!("{name}.events")]
                    .into_iter()
                    .zip(path.cut_flow(self.events)),
            );
        }
        let passed = self.paths.iter().map(|path| path.count).collect();
        Tallies { events: self.events, passed, calls, times: self.clock.times.clone(), results, agree: true }
    }
}

/// Returns those that read.
fn add_scribes(
    blueprint: &Blueprint,
    instances: &[Instance],
    module: usize,
    mut scribes: Scribes,
) -> Result<Vec<ScribeId>> {
    if let Role::Loader(add) = &instances[module].role {
        add(&mut scribes)?;
    }
    let mut later =
        blueprint.routes.paths.iter().flat_map(|(_, modules)| modules).skip_while(|&&other| other != module);
    ensure!(
        scribes.reading.is_empty() || later.any(|&other| matches!(instances[other].role, Role::Update)),
        "it reads, so it needs a RooEventUpdate after it; to only write, set its parameter read to false"
    );
    Ok(scribes.reading)
}
