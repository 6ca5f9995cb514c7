//! Begins a job: modules first, then scribes, then files.

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use hdf5_back::Overwritten;
use roo_scribes::{Seed, SharedBranches};
use roo_store::{Birth, BlockSize, DataSet, ErrorKind, Reading, Records};
use uuid::Uuid;

use super::blueprint::{Blueprint, HandedOn, Instance, Outlet, Recipe};
use super::checkpoints::{Beginning, Checkpoints};
use super::destination::Destination;
use super::facts::Facts;
use super::feed::Files;
use super::gauge::Gauge;
use super::{Cursor, Engine, Feed, Pace, Routes, Sink, Worker, in_module};
use crate::books::{Books, Ledger};
use crate::io::InputFiles;
use crate::plan::Plan;
use crate::registry::Role;
use crate::{Context, Result, Setup, bail, ensure};

const STOPPED: &str = "stopped before the first event";

/// The part of the job that this process does.
struct Share {
    /// At or before its first event.
    cursor: Cursor,
    events: Range<u64>,
    /// The collections whose totals it hands on.
    collections: Range<usize>,
    is_short: bool,
}

impl Engine {
    /// `limit` is the number of events asked for, which shards divide among them.
    pub(crate) fn start(plan: &mut Plan, routes: Routes, limit: Option<u64>) -> Result<Self> {
        let started = Instant::now();
        let outputs = plan.outputs().map(|(_, sink)| &sink.path).chain(plan.results_path());
        let targets = Overwritten::by(outputs.map(|path| path_of(plan, path)));
        other_inputs(plan, &routes).try_for_each(|path| targets.check_input(path))?;
        let mut checkpoints = Checkpoints::open(plan, &routes)?;
        let (mut instances, ledger) = begin_modules(plan, &routes)?;
        let inputs = ledger.files.paths(0..usize::MAX).into_iter().map(PathBuf::as_path);
        plan.input
            .lists
            .iter()
            .map(PathBuf::as_path)
            .chain(inputs)
            .try_for_each(|path| targets.check_input(path))?;
        let made =
            instances[plan.source].open().with_context(|| in_module(&plan.modules[plan.source].name))?;

        let blueprint = Arc::new(blueprint(plan, routes, ledger, &checkpoints.beginning));
        let mut worker = Worker::new(blueprint.clone(), instances)?;
        let mut records = records(plan, &blueprint);
        let feed = if blueprint.ledger.files.is_empty() {
            ensure!(!plan.input.selects(), "a selector needs the input of RooEventInput");
            ensure!(
                blueprint.outlets.iter().all(|it| !it.is_list),
                "an event list needs the input of RooEventInput"
            );
            ensure!(
                plan.outputs().all(|(_, sink)| sink.copied.is_none()),
                "`output keep` and `output drop` need the input of RooEventInput"
            );
            let born_here = || Birth::new(records.job.program.join(" "), blueprint.seed.value());
            let birth = checkpoints.beginning.birth.get_or_insert_with(born_here).clone();
            Feed::Made { birth, end: made.unwrap_or(u64::MAX) }
        } else {
            Feed::Files(open_files(plan, &blueprint.ledger.files, &mut worker, &mut records)?)
        };
        for entry in blueprint.used.iter().map(|&module| &plan.modules[module]) {
            let mut inputs = entry.parameters.second_inputs.iter();
            inputs
                .try_for_each(|it| it.open(&plan.options, &mut records))
                .with_context(|| in_module(&entry.name))?;
        }
        if let Some(data) = feed.data() {
            let choices =
                plan.outputs().filter(|(_, sink)| !sink.is_list).map(|(_, sink)| sink.copied.as_ref());
            let copiers = worker
                .splitters()
                .zip(choices)
                .map(|(it, choice)| choice.map(|choice| it.copier(data, choice)));
            let copiers = copiers.map(Option::transpose).collect::<Result<_, _>>()?;
            blueprint
                .handed_on
                .get_or_init(|| HandedOn { copiers, has_thinned_lists: data.has_thinned_lists() });
            worker.hand_on_input();
        }
        checkpoints.check(plan.seed, || Facts::of(plan, &blueprint, &feed, limit))?;
        let share = share(plan, &feed, limit)?;
        let files = &blueprint.ledger.files;
        if plan.shard.is_some() && writes_records(plan) {
            files.visit(share.collections.clone(), &plan.options, |file| records.add(file))?;
        }
        let own_inputs = files.paths(share.collections).into_iter().cloned().collect();
        let sink = Sink::new(Destination::new(plan, &blueprint, &feed, own_inputs)?);
        let branches = worker.splitters().map(|splitter| splitter.branch_count()).fold(1, usize::max);
        let pace = Pace::new(blueprint.batch_bytes / branches / 2).into();
        worker.keep_books(Books::new(blueprint.ledger.clone(), records));
        let mut engine = Self {
            checkpoints,
            blueprint,
            feed: feed.into(),
            pool: plan.options.pool.clone(),
            worker,
            sink,
            tallies: None,
            pace,
            cursor: share.cursor,
            events: share.events,
            is_short: share.is_short,
            shows_progress: plan.progress,
            busy: Duration::ZERO,
        };
        engine.restore()?;
        engine.busy = started.elapsed();
        Ok(engine)
    }
}

/// Takes the modules out of the plan, and calls their `begin_job`.
fn begin_modules(plan: &mut Plan, routes: &Routes) -> Result<(Vec<Instance>, Arc<Ledger>)> {
    if plan.shard.is_some() {
        check_shardable(plan, routes)?;
    }
    let mut instances = Vec::from_iter(plan.modules.iter().map(|_| Instance::unused()));
    let mut asked = None;
    for &module in [&plan.source].into_iter().chain(&routes.modules) {
        let entry = &mut plan.modules[module];
        entry.parameters.refused_result.take().map_or(Ok(()), Err).with_context(|| in_module(&entry.name))?;
        if !matches!(entry.role, Role::Input) {
            let role = std::mem::replace(&mut entry.role, Role::AtWork);
            instances[module] = Instance { role, results: entry.parameters.results.clone() };
        }
        let mut setup = Setup { input: &mut plan.input, ledger: &mut asked, options: &plan.options };
        instances[module].begin_job(&mut setup).with_context(|| in_module(&entry.name))?;
    }
    let reads_files = matches!(plan.modules[plan.source].role, Role::Input);
    let files = if reads_files { plan.input.find_files()? } else { InputFiles::default() };
    ensure!(
        asked.as_ref().is_none_or(|ledger: &Arc<Ledger>| ledger.files == files),
        "a module asked for totals of other files than the job reads; whatever changes the input must come before it"
    );
    // A module may just have set the selector.
    let is_vouched_for = plan.modules[plan.source].is_vouched_for;
    if plan.shard.is_some()
        && !is_vouched_for
        && plan.input.choice.as_ref().is_some_and(|it| !it.is_shardable())
    {
        return refuse_shards("the selector", &plan.modules[plan.source].name);
    }
    Ok((instances, asked.unwrap_or_else(|| Ledger::new(files, plan.input.reading(&plan.options)).into())))
}

/// Refuses a serial module or source that may have state, unless the user vouches for it.
pub(crate) fn check_shardable(plan: &Plan, routes: &Routes) -> Result<()> {
    for entry in routes.all_modules(plan).into_iter().map(|module| &plan.modules[module]) {
        let is_shardable = match &entry.role {
            Role::Module(module) => module.is_shardable(),
            Role::Source(source) => source.is_shardable(),
            _ => true,
        };
        if !is_shardable && !entry.is_vouched_for {
            return refuse_shards(&in_module(&entry.name), &entry.name);
        }
    }
    Ok(())
}

fn refuse_shards<T>(what: &str, module: &str) -> Result<T> {
    bail!(
        "{what} is serial and has state, so under --shard it may count only a part of the events, or draw the same \
         random numbers in each shard; if it does neither, say `module shardable {module}`"
    )
}

fn blueprint(plan: &Plan, routes: Routes, ledger: Arc<Ledger>, beginning: &Beginning) -> Blueprint {
    let outlets = plan.outputs().zip(&routes.outputs).map(|((module, sink), paths)| Outlet {
        name: sink.name.clone(),
        module,
        paths: paths.clone(),
        file: path_of(plan, &sink.path),
        is_list: sink.is_list,
    });
    let streams = plan.input.streams.iter().filter(|_| !ledger.files.is_empty());
    Blueprint {
        modules: plan.modules.iter().map(Recipe::of).collect(),
        used: routes.all_modules(plan),
        source: plan.source,
        outlets: outlets.collect(),
        input_streams: streams.map(|stream| stream.name.clone()).collect(),
        routes,
        branches: SharedBranches::default(),
        ledger,
        options: plan.options.clone(),
        production: beginning.production,
        seed: plan.seed.map_or_else(|| Seed::drawn_as(beginning.seed), Seed::given),
        batch_bytes: Gauge::harvest_bytes(plan.rollover) / plan.outputs().count().max(1),
        handed_on: Default::default(),
        stop: plan.stop.clone(),
    }
}

fn records(plan: &Plan, blueprint: &Blueprint) -> Records {
    let mut records = Records::default();
    records.job.script = plan.script.as_str().into();
    records.job.seed = Some(blueprint.seed.value());
    for entry in blueprint.used.iter().map(|&module| &plan.modules[module]) {
        let declared = entry.parameters.declared.iter();
        records
            .job
            .parameters
            .extend(declared.map(|it| (format!("{}.{}", entry.name, it.name), it.value.clone())));
    }
    if plan.shard.is_some() {
        // What all shards of a job have in common, and two jobs do not.
        let mut digest = xxhash_rust::xxh3::Xxh3Default::new();
        let outputs = Vec::from_iter(
            plan.outputs().map(|(_, sink)| (&sink.name, sink.path.file_name(), &sink.paths, &sink.copied)),
        );
        let inputs = Vec::from_iter(blueprint.ledger.files.paths(0..usize::MAX));
        let (paths, selection) = (&blueprint.routes.paths, &plan.input.selection);
        (&plan.script, &records.job.parameters, paths, outputs, inputs).hash(&mut digest);
        (plan.seed, plan.skip, &selection.condition, &selection.defines, &plan.input.lists).hash(&mut digest);
        records.whole_job = Uuid::from_u64_pair(0, digest.finish());
    }
    records
}

pub(super) fn path_of(plan: &Plan, output: &Path) -> PathBuf {
    plan.shard.map_or(output.to_owned(), |shard| shard.output_path(output))
}

/// The files that the job reads besides its collections: scripts, lists, and what parameters name.
pub(crate) fn other_inputs<'a>(plan: &'a Plan, routes: &Routes) -> impl Iterator<Item = &'a Path> + use<'a> {
    let declared = routes.all_modules(plan).into_iter().flat_map(|at| &plan.modules[at].parameters.declared);
    declared.flat_map(|it| &it.files).chain(&plan.scripts).chain(&plan.input.lists).map(PathBuf::as_path)
}

fn writes_records(plan: &Plan) -> bool {
    plan.outputs().any(|(_, sink)| !sink.is_list) || plan.results_path().is_some()
}

/// Looks at every file, and refuses whatever would stop the job at a later one.
fn open_files(
    plan: &mut Plan,
    files: &InputFiles,
    worker: &mut Worker,
    records: &mut Records,
) -> Result<Files> {
    let reading = Reading { sync_keys: Some(worker.input.sync_keys()), ..plan.input.reading(&plan.options) };
    let hands_on_all = plan.shard.is_none() && writes_records(plan);
    let data = DataSet::survey(&files.inputs(), &reading, |file| match plan.stop.load(Relaxed) {
        true => Err(ErrorKind::Invalid.because(STOPPED)),
        false if hands_on_all => records.add(file),
        false => Ok(()),
    })?;
    worker.input.check(&data)?;
    let streams = worker.input.read_streams();
    let selected = data.compute_streams(
        &plan.input.selection.query()?,
        None,
        &streams,
        Vec::new(),
        BlockSize::default(),
    )?;
    let selects = plan.input.selects() || data.len() < data.positions().end;
    let chosen = plan.input.choice.take().map(|choice| choice.positions(&data, files, worker.warnings()));
    Ok(Files { selected, chosen: chosen.transpose()?, selects })
}

fn share(plan: &Plan, feed: &Feed, limit: Option<u64>) -> Result<Share> {
    let unselected = |index: u64| Cursor { position: index.min(feed.end()), index };
    let Some(shard) = plan.shard else {
        let cursor = if feed.selects() { Cursor::default() } else { unselected(plan.skip) };
        return Ok(Share {
            cursor,
            events: plan.skip..u64::MAX,
            collections: 0..usize::MAX,
            is_short: plan.skip > 0,
        });
    };
    let milestones = feed.milestones(|| if plan.stop.load(Relaxed) { bail!(STOPPED) } else { Ok(()) })?;
    let all = milestones.last().map_or(0, |end| end.index);
    let first = plan.skip.min(all);
    let count = (all - first).min(limit.unwrap_or(u64::MAX));
    let own = shard.range(count);
    let events = first + own.start..first + own.end;
    let at_or_before = |index: u64| match feed.selects() {
        true => milestones[milestones.partition_point(|milestone| milestone.index <= index) - 1],
        false => unselected(index),
    };
    // Together the shards hand on every collection, also one with no selected event.
    let from = if shard.number == 1 { 0 } else { at_or_before(events.start).position };
    let to = if shard.number == shard.count { u64::MAX } else { at_or_before(events.end).position };
    let files = || feed.data().into_iter().flat_map(|data| data.files(0));
    let collections = files().take_while(|file| file.positions.end < from).count()
        ..files().take_while(|file| file.positions.start <= to).count();
    Ok(Share { cursor: at_or_before(events.start), events, collections, is_short: count < all })
}
