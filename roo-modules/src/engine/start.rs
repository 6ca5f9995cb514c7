//! Begins a job: modules first, then scribes, then files.

use std::path::{Path, PathBuf};
use std::time::Instant;

use hdf5_back::Overwritten;
use roo_scribes::{ConversionManager, Options};

use super::{Clock, Destination, Engine, Feed, Outlet, Routes, Step, in_module};
use crate::io::{EventInput, NewEventList, Sink};
use crate::plan::Plan;
use crate::registry::Role;
use crate::{Context, Event, Result, Scribes, Setup, ensure};

impl Engine {
    /// `limit` is the number of events asked for, which shards divide among them.
    pub(crate) fn start(plan: &mut Plan, routes: Routes, limit: Option<u64>) -> Result<Self> {
        let started = Instant::now();
        for &module in &routes.modules {
            let entry = &mut plan.modules[module];
            if let Role::Module(module) = &mut entry.role {
                module
                    .begin_job(&mut Setup { input: &mut plan.input })
                    .with_context(|| in_module(&entry.name))?;
            }
        }
        let (mut manager, mut event) = (ConversionManager::default(), Event::default());
        let seed = plan.seed.map_or_else(roo_scribes::Seed::drawn, roo_scribes::Seed::given);
        manager.records().job.seed = Some(seed.value());
        event.set_seed(seed);
        let mut steps: Vec<_> = plan.modules.iter().map(|_| Step::default()).collect();
        for &module in &routes.modules {
            steps[module].scribes = add_scribes(plan, &routes, module, &mut manager)
                .with_context(|| in_module(&plan.modules[module].name))?;
        }
        record_job(plan, &routes, &mut manager);
        let targets = Overwritten::by(plan.outputs().map(|(_, sink)| path_of(plan, sink)));
        other_inputs(plan, &routes).try_for_each(|path| targets.check_input(path))?;

        let shard = plan.shard;
        let share =
            |total: u64| shard.map_or(0..total, |shard| shard.range(total.min(limit.unwrap_or(total))));
        let source = &mut plan.modules[plan.source];
        let (feed, events) = match &mut source.role {
            Role::Source(module) => {
                (Feed::Source, share(module.open().with_context(|| in_module(&source.name))?))
            }
            _ if plan.input.streams.is_empty() && plan.input.collections.is_empty() => {
                (Feed::Empty, share(u64::MAX))
            }
            _ => {
                let mut input = EventInput::new(&mut plan.input, &plan.options, &targets, &plan.stop)?;
                let events = if shard.is_some() { input.keep_share(share, &mut event)? } else { 0..u64::MAX };
                (Feed::Files(Box::new(input)), events)
            }
        };
        // `EventInput` has taken the selector, if there is anything to select from.
        ensure!(plan.input.selector.is_none(), "a selector needs the input of RooEventInput");
        let lists_events = plan.outputs().any(|(_, sink)| sink.is_list);
        ensure!(
            !lists_events || matches!(feed, Feed::Files(_)),
            "an event list needs the input of RooEventInput"
        );
        let outlets = open_outlets(plan, &routes, &mut manager)?;

        let (paths, first, busy) = (super::Path::all(plan, &routes, &steps), events.start, started.elapsed());
        Ok(Self {
            routes,
            steps,
            paths,
            outlets,
            feed,
            first,
            events,
            manager,
            event,
            run: None,
            clock: Clock::new(plan.modules.len()),
            busy,
        })
    }
}

fn add_scribes(
    plan: &Plan,
    routes: &Routes,
    module: usize,
    manager: &mut ConversionManager,
) -> Result<Vec<roo_scribes::ScribeId>> {
    let Role::Loader(add) = &plan.modules[module].role else { return Ok(Vec::new()) };
    let reads_files = matches!(plan.modules[plan.source].role, Role::Input);
    let mut scribes = Scribes {
        manager,
        input_streams: plan
            .input
            .streams
            .iter()
            .filter(|_| reads_files)
            .map(|(name, _)| name.as_str())
            .collect(),
        output_streams: plan
            .outputs()
            .filter(|(_, sink)| !sink.is_list)
            .map(|(_, sink)| sink.name.as_str())
            .collect(),
        reading: Vec::new(),
    };
    add(&mut scribes)?;
    ensure!(
        scribes.reading.is_empty() || routes.updates_after(plan, module),
        "it reads, so it needs a RooEventUpdate after it"
    );
    Ok(scribes.reading)
}

fn record_job(plan: &Plan, routes: &Routes, manager: &mut ConversionManager) {
    let job = &mut manager.records().job;
    job.script = plan.script.as_str().into();
    for entry in routes.all_modules(plan).into_iter().map(|module| &plan.modules[module]) {
        job.parameters.extend(
            entry
                .parameters
                .declared
                .iter()
                .map(|it| (format!("{}.{}", entry.name, it.name), it.value.clone())),
        );
    }
}

fn path_of(plan: &Plan, sink: &Sink) -> PathBuf {
    plan.shard.map_or(sink.path.clone(), |shard| shard.output_path(&sink.path))
}

/// The files that the job reads besides its collections: scripts, lists, and what parameters name.
pub(crate) fn other_inputs<'a>(plan: &'a Plan, routes: &Routes) -> impl Iterator<Item = &'a Path> {
    let declared = routes.all_modules(plan).into_iter().flat_map(|at| &plan.modules[at].parameters.declared);
    declared.flat_map(|it| &it.files).chain(&plan.scripts).chain(&plan.input.lists).map(PathBuf::as_path)
}

fn open_outlets(plan: &Plan, routes: &Routes, manager: &mut ConversionManager) -> Result<Vec<Outlet>> {
    let open = |((module, sink), paths): ((usize, &Sink), &Vec<usize>)| {
        let path = path_of(plan, sink);
        let destination = match plan.modules[module].role {
            Role::Output(compression) if !sink.is_list => Destination::Stream(manager.open_output(
                &sink.name,
                path,
                &Options { compression, ..plan.options.clone() },
            )?),
            _ => Destination::List(Box::new(NewEventList::create(&path, plan.options.replace)?)),
        };
        Ok(Outlet { name: sink.name.clone(), module, paths: paths.clone(), destination, calls: 0 })
    };
    plan.outputs().zip(&routes.outputs).map(open).collect()
}
