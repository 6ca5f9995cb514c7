//! The event loop.

mod clock;
mod routes;
mod stages;
mod start;

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use clock::Clock;
use hdf5_back::SealedFile;
use indicatif::ProgressBar;
use roo_scribes::{ConversionManager, FileReport, ScribeId, StreamId, StreamReport};
pub(crate) use routes::Routes;
use stages::{Action, Path, Stage};
#[cfg(feature = "tcl")]
pub(crate) use start::other_inputs;

use crate::io::{EventInput, NewEventList};
use crate::plan::{Entry, Plan};
use crate::registry::Role;
use crate::terminal::progress_bar;
use crate::{Context, Event, Module, ModuleTime, Result, Run, Summary, Verdict, bail, ensure};

/// A job whose events have begun.
pub(crate) struct Engine {
    routes: Routes,
    /// One per module of the plan.
    steps: Vec<Step>,
    paths: Vec<Path>,
    outlets: Vec<Outlet>,
    feed: Feed,
    /// The number of this process's first event, and the numbers of those to come.
    first: u64,
    events: Range<u64>,
    manager: ConversionManager,
    event: Event,
    run: Option<u64>,
    clock: Clock,
    busy: Duration,
}

#[derive(Default)]
struct Step {
    /// The last event that it ran on, and whether that passed.
    verdict: Option<(u64, bool)>,
    scribes: Vec<ScribeId>,
}

enum Feed {
    /// With no input, events start out empty.
    Empty,
    Source,
    Files(Box<EventInput>),
}

struct Outlet {
    name: String,
    module: usize,
    paths: Vec<usize>,
    destination: Destination,
    /// The events for which it was the first of its module to write.
    calls: u64,
}

enum Destination {
    Stream(StreamId),
    List(Box<NewEventList>),
}

fn in_module(name: &str) -> String {
    format!("module {name}")
}

#[cold]
fn in_event(module: &str, event: &Event) -> String {
    format!("module {module}, event {}", event.index())
}

impl Engine {
    /// Runs `count` events, or all.
    pub(crate) fn process(mut self, plan: &mut Plan, count: Option<u64>) -> Result<Self> {
        ensure!(
            count.is_some() || !matches!(self.feed, Feed::Empty),
            "the job has no input; add a collection, or give -nev N"
        );
        let (started, from) = (Instant::now(), self.events.start);
        let to = self.events.end.min(count.map_or(u64::MAX, |count| from.saturating_add(count)));
        let bar = plan.progress.then(|| progress_bar(1000)).filter(|bar| !bar.is_hidden());
        let is_quiet = plan.modules.iter().all(|entry| !entry.verbose);
        'events: loop {
            for _ in 0..self.clock.skip(to.saturating_sub(self.events.start)) {
                if !self.event::<false>(plan)? {
                    break 'events;
                }
            }
            self.clock.start_event();
            if self.events.start >= to || !self.event::<true>(plan)? {
                break;
            }
            self.clock.end_event(is_quiet);
            if let Some(bar) = &bar {
                self.show_progress(bar, from..to);
            }
        }
        self.busy += started.elapsed();
        if plan.stop.load(Relaxed) { self.interrupt() } else { Ok(self) }
    }

    fn show_progress(&self, bar: &ProgressBar, events: Range<u64>) {
        let by_count = (self.events.start - events.start) as f64 / (events.end - events.start) as f64;
        let done =
            if let Feed::Files(input) = &self.feed { input.progress().max(by_count) } else { by_count };
        bar.update(|state| state.set_pos((done * 1000.0) as u64));
        bar.set_message(format!("{} events", self.events.start - self.first));
    }

    /// Runs the next event, and says whether there was one. The modules of a `WATCHED` one are timed and logged.
    #[inline(always)]
    fn event<const WATCHED: bool>(&mut self, plan: &mut Plan) -> Result<bool> {
        if plan.stop.load(Relaxed) || !self.read(plan)? {
            return Ok(false);
        }
        if WATCHED {
            self.clock.charge(plan.source);
        }
        if self.event.run() != self.run {
            self.change_run(plan, self.event.run())?;
        }
        self.run_paths::<WATCHED>(plan)?;
        self.write::<WATCHED>()?;
        self.events.start += 1;
        Ok(true)
    }

    #[inline(always)]
    fn read(&mut self, plan: &mut Plan) -> Result<bool> {
        self.event.begin(self.events.start);
        if let Feed::Files(input) = &mut self.feed {
            return input.advance(&mut self.manager, &mut self.event);
        }
        if let Entry { name, role: Role::Source(source), .. } = &mut plan.modules[plan.source] {
            self.event.set_module(roo_scribes::ModuleKey::of(name));
            source.read(&mut self.event).with_context(|| in_event(name, &self.event))?;
        }
        Ok(true)
    }

    #[cold]
    fn change_run(&mut self, plan: &mut Plan, next: Option<u64>) -> Result<()> {
        type Hook = fn(&mut dyn Module, &mut Run) -> Result<()>;
        let hooks: [(_, Hook); 2] =
            [(self.run, |it, run| it.end_run(run)), (next, |it, run| it.begin_run(run))];
        self.run = next;
        for (number, hook) in hooks.into_iter().filter_map(|(number, hook)| Some((number?, hook))) {
            let mut run = Run { number, records: self.manager.records() };
            for_each_module(plan, &self.routes, |module| hook(module, &mut run))
                .with_context(|| format!("run {number}"))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn run_paths<const WATCHED: bool>(&mut self, plan: &mut Plan) -> Result<()> {
        let Self { paths, steps, manager, event, clock, .. } = self;
        for path in paths {
            let mut passed = true;
            for stage in &mut path.stages {
                stage.reached += 1;
                let mut has_run = true;
                if stage.action == Action::Update {
                    manager.load(&stage.scribes, event)?;
                } else if !stage.scribes.is_empty() {
                    manager.request_all(&stage.scribes);
                }
                match stage.action {
                    Action::Nothing => break,
                    Action::Update => {}
                    Action::Run => passed = run(&mut plan.modules[stage.module], event)?,
                    Action::RunOnce => {
                        let verdict = &mut steps[stage.module].verdict;
                        let earlier = verdict.filter(|&(last, _)| last == event.index());
                        has_run = earlier.is_none();
                        stage.repeats += u64::from(!has_run);
                        passed = earlier
                            .map_or_else(|| run(&mut plan.modules[stage.module], event), |it| Ok(it.1))?;
                        *verdict = Some((event.index(), passed));
                    }
                }
                if WATCHED && has_run {
                    report(&plan.modules[stage.module], event, passed);
                    clock.charge(stage.module);
                }
                if !passed {
                    break;
                }
            }
            path.passed = passed;
            path.count += u64::from(passed);
        }
        Ok(())
    }

    #[inline(always)]
    fn write<const WATCHED: bool>(&mut self) -> Result<()> {
        // The outlets of a module are in a row.
        let mut last_module = None;
        for outlet in
            self.outlets.iter_mut().filter(|outlet| outlet.paths.iter().any(|&path| self.paths[path].passed))
        {
            match (&mut outlet.destination, &mut self.feed) {
                (Destination::Stream(stream), _) => {
                    self.manager.convert_to_persistent(*stream, &self.event)?
                }
                (Destination::List(list), Feed::Files(input)) => input.list_event(list)?,
                (Destination::List(_), _) => unreachable!("refused at the start"),
            }
            outlet.calls += u64::from(last_module.replace(outlet.module) != Some(outlet.module));
            if WATCHED {
                self.clock.charge(outlet.module);
            }
        }
        Ok(())
    }

    pub(crate) fn finish(mut self, plan: &mut Plan) -> Result<Summary> {
        if plan.stop.load(Relaxed) {
            return self.interrupt();
        }
        let started = Instant::now();
        self.change_run(plan, None)?;
        for_each_module(plan, &self.routes, |module| module.end_job())?;

        let mut results = std::collections::BTreeMap::new();
        for entry in self.routes.all_modules(plan).into_iter().map(|at| &plan.modules[at]) {
            for (name, tally) in &entry.parameters.results {
                let name = format!("{}.{name}", entry.name);
                self.manager.records().put_result(&name, tally.histogram()?);
                results.insert(name, tally.histogram()?);
            }
        }
        let (events, mut calls) = (self.events.start - self.first, vec![0; plan.modules.len()]);
        let on_paths = self.paths.iter().flat_map(|path| &path.stages).flat_map(Stage::calls);
        let outputs = self.outlets.iter().map(|outlet| (outlet.module, outlet.calls));
        for (module, count) in on_paths.chain(outputs).chain([(plan.source, events)]) {
            calls[module] += count;
        }
        let time = |at: usize| ModuleTime {
            name: plan.modules[at].name.clone(),
            calls: calls[at],
            time: self.clock.times[at],
        };
        let mut summary = Summary {
            events,
            time: self.busy,
            paths: self
                .routes
                .paths
                .iter()
                .zip(&self.paths)
                .map(|((name, _), path)| (name.clone(), path.count))
                .collect(),
            results,
            seed: self.manager.records().job.seed.unwrap_or_default(),
            files: Vec::new(),
            modules: self.routes.all_modules(plan).into_iter().map(time).collect(),
            warnings: self.event.warnings().clone(),
        };
        let files;
        (files, summary.files) = self.seal()?;
        if plan.stop.load(Relaxed) {
            return stopped(summary.events, files);
        }
        SealedFile::publish_all(files)?;
        summary.time += started.elapsed();
        Ok(summary)
    }

    /// Fails the job, but leaves what it has written readable.
    fn interrupt<T>(self) -> Result<T> {
        stopped(self.events.start - self.first, self.seal()?.0)
    }

    fn seal(self) -> Result<(Vec<SealedFile>, Vec<FileReport>)> {
        let mut sealed = self.manager.seal()?;
        for Outlet { name, destination, .. } in self.outlets {
            if let Destination::List(list) = destination {
                let streams = vec![StreamReport { name, events: list.events, absent: Vec::new() }];
                let file = list.seal()?;
                let report = FileReport { path: file.target().to_owned(), bytes: file.bytes(), streams };
                sealed.push((file, report));
            }
        }
        Ok(sealed.into_iter().unzip())
    }
}

fn stopped<T>(events: u64, files: Vec<SealedFile>) -> Result<T> {
    let kept = files.into_iter().map(|file| format!("; kept {}", file.keep_unfinished().display()));
    bail!("stopped after {events} events{}", String::from_iter(kept))
}

/// Says whether the event passes. A loader has asked for its scribes with the rest of its stage.
#[inline(always)]
fn run(entry: &mut Entry, event: &mut Event) -> Result<bool> {
    let Role::Module(module) = &mut entry.role else { return Ok(true) };
    event.set_module(roo_scribes::ModuleKey::of(&entry.name));
    Ok(module.event(event).with_context(|| in_event(&entry.name, event))? == Verdict::Pass)
}

fn report(entry: &Entry, event: &Event, passed: bool) {
    if entry.verbose {
        log::info!("{}: {}", in_event(&entry.name, event), if passed { "passed" } else { "failed" });
    }
}

fn for_each_module(
    plan: &mut Plan,
    routes: &Routes,
    mut hook: impl FnMut(&mut dyn Module) -> Result<()>,
) -> Result<()> {
    routes.modules.iter().try_for_each(|&module| match &mut plan.modules[module] {
        Entry { role: Role::Module(module), name, .. } => {
            hook(&mut **module).with_context(|| in_module(name))
        }
        _ => Ok(()),
    })
}
