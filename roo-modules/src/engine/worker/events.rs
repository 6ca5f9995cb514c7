//! A worker's way through a piece, and through the paths for each of its events.

use std::any::Any;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::Relaxed;

use roo_store::{Birth, Block, Positions};

use super::{Step, Worker, Writer};
use crate::engine::feed::{Feed, Selection};
use crate::engine::pieces::Cursor;
use crate::engine::stages::Action;
use crate::registry::Role;
use crate::{Context, Error, Event, Result, Verdict, anyhow};

/// Is called when the outputs are full, and says whether the worker goes on.
type Drain<'a> = &'a mut dyn FnMut(&mut Worker) -> Result<bool>;

/// Events in a row that have one birth.
struct Stretch<'a> {
    birth: &'a Birth,
    /// The job's index for the first.
    first_index: u64,
    /// The position in the input of row 0.
    first_position: u64,
    /// The row of each in its block, and each row's index in the birth.
    rows: &'a Positions,
    indices: &'a Positions,
    run: Option<u64>,
}

impl Worker {
    pub(in crate::engine) fn select(&mut self, feed: &Feed, piece: Range<u64>) -> Result<Selection> {
        feed.select(piece, &mut self.reader, self.event.warnings())
    }

    /// Runs those events of `selection` that are `wanted`, where the first has `index`. Returns how far it came.
    pub(in crate::engine) fn run(
        &mut self,
        feed: &Feed,
        selection: Selection,
        index: u64,
        wanted: &Range<u64>,
        drain: Drain,
    ) -> Result<Cursor> {
        let start = Cursor { position: selection.positions.start, index };
        let run = AssertUnwindSafe(|| match feed {
            Feed::Made { birth, .. } => self.run_made(birth, selection.positions, drain),
            Feed::Files(files) => {
                let mut reader = self.reader.take().unwrap_or_else(|| files.selected.plan().reader());
                let (mut left, mut rows) = (selection.positions, selection.rows.into_iter().flatten());
                let mut cursor = start;
                while cursor.position == left.start
                    && cursor.index < wanted.end
                    && let Some(mut block) = reader.next(&mut left)?
                {
                    let rows = rows.next().unwrap_or_else(|| block.selected().clone());
                    cursor = self.run_block(&mut block, &rows, cursor.index, wanted, drain)?;
                }
                self.reader = Some(reader);
                Ok(cursor)
            }
        });
        panic::catch_unwind(run).unwrap_or_else(|payload| Err(self.panicked(&*payload)))
    }

    #[cold]
    fn panicked(&self, payload: &(dyn Any + Send)) -> Error {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let message = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        anyhow!("panicked: {message}").context(self.place(self.at_work))
    }

    #[cold]
    pub(super) fn place(&self, module: usize) -> String {
        format!("module {}, event {}", self.blueprint.modules[module].name, self.event.index())
    }

    /// An event that is made has its position as its index, in the job and in the birth.
    fn run_made(&mut self, birth: &Birth, positions: Range<u64>, drain: Drain) -> Result<Cursor> {
        let count = positions.end - positions.start;
        let (rows, indices) = (Positions::Range(0..count), Positions::Range(positions.clone()));
        let stretch = Stretch {
            birth,
            first_index: positions.start,
            first_position: positions.start,
            rows: &rows,
            indices: &indices,
            run: None,
        };
        self.splitters().for_each(|splitter| splitter.note_birth(birth));
        let reached = positions.start + self.run_stretch(&stretch, 0..count as usize, drain)? as u64;
        Ok(Cursor { position: reached, index: reached })
    }

    /// `rows` are those that are selected, of which the first has `first_index`.
    fn run_block(
        &mut self,
        block: &mut Block,
        rows: &Positions,
        first_index: u64,
        wanted: &Range<u64>,
        drain: Drain,
    ) -> Result<Cursor> {
        let [mut at, end] = [wanted.start, wanted.end]
            .map(|index| index.saturating_sub(first_index).min(rows.len() as u64) as usize);
        let row = |at: usize| rows.get(at).unwrap_or_default();
        for outlet in &mut self.outlets {
            match &mut outlet.writer {
                Writer::Stream(splitter) => splitter.note_birth(block.birth()),
                Writer::List(lister) => lister.enter(block)?,
            }
        }
        if at < end {
            self.input.enter(block)?;
        }
        while at < end {
            let (same_run, run) = block.run(row(at) as usize)?;
            let until = match rows {
                Positions::Range(rows) => same_run.end - rows.start as usize,
                Positions::Listed(rows) => rows.partition_point(|&row| row < same_run.end as u64),
            };
            let stretch = Stretch {
                birth: block.birth(),
                first_index,
                first_position: block.positions().start,
                rows,
                indices: block.indices(),
                run,
            };
            at = self.run_stretch(&stretch, at..until.min(end), drain)?;
            if at < until.min(end) {
                break;
            }
        }
        let position =
            if at < rows.len() { block.positions().start + row(at) } else { block.positions().end };
        Ok(Cursor { position, index: first_index + at as u64 })
    }

    /// Runs the events `left` of `stretch`, and returns the first that it has not run.
    fn run_stretch(&mut self, stretch: &Stretch, mut left: Range<usize>, drain: Drain) -> Result<usize> {
        let blueprint = self.blueprint.clone();
        let is_quiet = blueprint.used.iter().all(|&module| !blueprint.modules[module].verbose);
        let mut is_full = false;
        while !left.is_empty() && !blueprint.stop.load(Relaxed) && (!is_full || drain(self)?) {
            let untimed = left.start + self.clock.skip(left.len() as u64) as usize;
            if left.start == untimed {
                self.clock.start_event();
                is_full = self.event::<true>(stretch, left.start)?;
                self.clock.end_event(is_quiet);
                left.start += 1;
                continue;
            }
            is_full = false;
            while left.start < untimed && !is_full && !blueprint.stop.load(Relaxed) {
                is_full = self.event::<false>(stretch, left.start)?;
                left.start += 1;
            }
        }
        Ok(left.start)
    }

    /// Runs event `at` of `stretch`, and says whether the outputs are full. The modules of a `WATCHED` one are timed
    /// and logged.
    #[inline(always)]
    fn event<const WATCHED: bool>(&mut self, stretch: &Stretch, at: usize) -> Result<bool> {
        let row = stretch.rows.get(at).unwrap_or_default();
        let index = stretch.indices.get(row as usize).unwrap_or_default();
        self.event.begin(stretch.first_index + at as u64);
        self.event.set_identity(stretch.birth.key(), index);
        self.event.set_run(stretch.run);
        self.input.seek(row);
        let source = self.blueprint.source;
        if let Step { instance: super::Instance { role: Role::Source(module), .. }, key, .. } =
            &mut self.modules[source]
        {
            self.at_work = source;
            self.event.set_module(*key);
            module.read(&mut self.event).with_context(|| self.place(source))?;
        }
        if WATCHED {
            self.clock.charge(source);
        }
        // A worker's pieces need not follow each other, so the run of a harvest's first event may be news.
        if self.event.run() != self.run || self.events == self.reaped {
            self.change_run(self.event.run())?;
        }
        self.events += 1;
        match self.run_paths::<WATCHED>() {
            Ok(()) if self.may_skip => self.count_unskipped()?,
            Ok(()) => {}
            Err(Failure::InModule(error)) => return self.skip(error, stretch.birth, index).map(|()| false),
            Err(Failure::InInput(error)) => return Err(error.into()),
        }
        if self.outlets.is_empty() { Ok(false) } else { self.write::<WATCHED>(stretch, row, index) }
    }

    #[inline(always)]
    fn run_paths<const WATCHED: bool>(&mut self) -> Result<(), Failure> {
        let Self { paths, modules, input, event, clock, at_work, on_path, blueprint, .. } = self;
        for (number, path) in paths.iter_mut().enumerate() {
            *on_path = number;
            let mut passed = true;
            if event.weight() != 1.0 {
                path.cut_flow.weigh(0, event.weight()).map_err(Failure::InModule)?;
            }
            for stage in &mut path.stages {
                stage.reached += 1;
                *at_work = stage.module;
                let mut has_run = true;
                if stage.action == Action::Update {
                    input.load(&stage.scribes, event).map_err(Failure::InInput)?;
                } else {
                    if !stage.scribes.is_empty() {
                        input.request(&stage.scribes);
                    }
                    let step = &mut modules[stage.module];
                    match (stage.action, step.verdict) {
                        (Action::Run, _) => passed = step.run(event)?,
                        (Action::RunOnce, Some((last, verdict))) if last == event.index() => {
                            (passed, has_run) = (verdict, false);
                            stage.repeats += 1;
                        }
                        (Action::RunOnce, _) => {
                            passed = step.run(event)?;
                            step.verdict = Some((event.index(), passed));
                        }
                        _ => break,
                    }
                    if let Some(step) = stage.step.filter(|_| event.weight() != 1.0 && passed) {
                        path.cut_flow.weigh(step, event.weight()).map_err(Failure::InModule)?;
                    }
                }
                if WATCHED && has_run {
                    let module = &blueprint.modules[stage.module];
                    if module.verbose {
                        let verdict = if passed { "passed" } else { "failed" };
                        log::info!("module {}, event {}: {verdict}", module.name, event.index());
                    }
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

    /// Says whether the outputs are full.
    #[inline(always)]
    fn write<const WATCHED: bool>(&mut self, stretch: &Stretch, row: u64, index: u64) -> Result<bool> {
        let mut is_full = false;
        // The outlets of a module are in a row.
        let mut last_module = None;
        for outlet in
            self.outlets.iter_mut().filter(|outlet| outlet.paths.iter().any(|&path| self.paths[path].passed))
        {
            self.at_work = outlet.module;
            match &mut outlet.writer {
                Writer::Stream(splitter) => {
                    splitter.add(&self.event, stretch.birth, index)?;
                    splitter.note_position(stretch.first_position + row);
                    is_full |= splitter.is_full();
                }
                Writer::List(lister) => lister.add(row, stretch.birth, index)?,
            }
            outlet.calls += u64::from(last_module.replace(outlet.module) != Some(outlet.module));
            if WATCHED {
                self.clock.charge(outlet.module);
            }
        }
        Ok(is_full)
    }
}

impl Step {
    /// Says whether the event passes. A loader has asked for its scribes with the rest of its stage.
    #[inline(always)]
    fn run(&mut self, event: &mut Event) -> Result<bool, Failure> {
        let Role::Module(module) = &mut self.instance.role else { return Ok(true) };
        event.set_module(self.key);
        Ok(module.event(event).map_err(Failure::InModule)? == Verdict::Pass)
    }
}

enum Failure {
    /// In the module that is at work.
    InModule(Error),
    /// This names its file and entry already.
    InInput(roo_scribes::Error),
}
