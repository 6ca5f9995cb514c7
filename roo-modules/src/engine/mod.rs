//! The event loop.
//!
//! The events are cut into *pieces*. A [`Worker`] has one thread's modules, scribes and event, and turns a piece into
//! arrays, which the [`Sink`] appends in order. A job with a serial module has one worker, and any other has one on
//! each thread. Nothing that is stored depends on where the cuts fall, so they follow the pace of the work.

mod blueprint;
mod checkpoints;
mod clock;
mod destination;
mod facts;
mod feed;
mod gauge;
mod pieces;
mod routes;
mod sink;
mod stages;
mod start;
mod tallies;
mod threads;
mod worker;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use blueprint::Blueprint;
use checkpoints::Checkpoints;
#[cfg(feature = "tcl")]
pub(crate) use facts::unresumable_module;
use feed::Feed;
use hdf5_back::Pool;
use indicatif::ProgressBar;
use pieces::{Cursor, Pace};
pub(crate) use routes::Routes;
use sink::Sink;
#[cfg(feature = "tcl")]
pub(crate) use start::{check_shardable, other_inputs};
use tallies::Tallies;
use worker::{Harvest, Worker};

use crate::terminal::progress_bar;
use crate::{Result, Summary, bail, ensure};

/// A job whose events have begun.
pub(crate) struct Engine {
    /// It is dropped first, so that the last one is written while the outputs are still locked.
    checkpoints: Checkpoints,
    blueprint: Arc<Blueprint>,
    feed: Arc<Feed>,
    pool: Pool,
    /// This thread's. It has the modules that the plan was built with, and the job's records.
    worker: Worker,
    sink: Sink,
    /// What the workers of other threads, and earlier processes, have counted.
    tallies: Option<Tallies>,
    pace: Arc<Pace>,
    /// The next event of the input.
    cursor: Cursor,
    /// The indices of the events that this process has yet to run, or may.
    events: Range<u64>,
    /// Whether it leaves out events that no other shard runs, whatever it goes on to do.
    is_short: bool,
    shows_progress: bool,
    busy: Duration,
}

/// How far one call of [`Engine::process`] has to go.
struct Progress {
    bar: Option<ProgressBar>,
    positions: Range<u64>,
    events: Range<u64>,
    /// Those of `events` that may be run before the files roll over.
    leg: Range<u64>,
}

impl Engine {
    /// Runs `count` events, or all.
    pub(crate) fn process(mut self, count: Option<u64>) -> Result<Self> {
        ensure!(
            count.is_some() || self.feed.end() < u64::MAX,
            "the job has no input; add a collection, or give -nev N"
        );
        let started = Instant::now();
        let end =
            self.events.end.min(count.map_or(u64::MAX, |count| self.events.start.saturating_add(count)));
        let events = self.events.start..end;
        let positions = self.feed.positions_for(self.cursor, end);
        let bar = self.shows_progress.then(|| progress_bar(1000)).filter(|bar| !bar.is_hidden());
        let mut progress = Progress { bar, positions, leg: events.clone(), events };
        loop {
            let next = self.cursor.index.max(progress.events.start);
            progress.leg = progress.events.start..end.min(next.saturating_add(self.sink.room()));
            let has_paused = !self.sink.is_sealed && !self.is_done(&progress) && self.run_leg(&progress)?;
            if !has_paused
                && (self.cursor.index < progress.leg.end || progress.leg.end == end || self.sink.is_sealed)
            {
                break;
            }
        }
        // A job that was resumed may be past the events that this call is for.
        self.events.start = self.events.start.max(self.cursor.index.min(end));
        self.busy += started.elapsed();
        if self.blueprint.stop.load(Relaxed) { self.interrupt() } else { Ok(self) }
    }

    /// Says whether it has paused for a checkpoint before the end.
    fn run_leg(&mut self, progress: &Progress) -> Result<bool> {
        let positions = self.feed.positions_for(self.cursor, progress.leg.end);
        if self.pool.threads() > 1 && self.blueprint.is_parallel() {
            return self.run_on_all_threads(positions, progress);
        }
        for piece in self.pace.clone().cut(&self.feed, positions, 1) {
            self.run_here(piece, progress)?;
            self.save_if_due()?;
            if self.is_done(progress) {
                break;
            }
        }
        Ok(false)
    }

    fn is_done(&self, progress: &Progress) -> bool {
        self.cursor.index >= progress.leg.end || self.blueprint.stop.load(Relaxed)
    }

    /// Runs `piece`, which starts at the cursor, with this thread's worker.
    fn run_here(&mut self, piece: Range<u64>, progress: &Progress) -> Result<()> {
        let started = Instant::now();
        let Self { worker, sink, feed, .. } = self;
        let selection = worker.select(feed, piece.clone())?;
        sink.expect(selection.count(), worker, feed)?;
        let mut harvest = sink.spare();
        let mut drain = |worker: &mut Worker| {
            worker.reap(&mut harvest)?;
            sink.append(&mut harvest, worker, feed).map(|()| true)
        };
        self.cursor = worker.run(feed, selection, self.cursor.index, &progress.leg, &mut drain)?;
        drain(worker)?;
        sink.keep(harvest);
        self.pace.note(piece.end - piece.start, started.elapsed(), 0);
        self.show(progress);
        Ok(())
    }

    /// Takes what another worker has made of the events from the cursor up to `reached`.
    fn take(&mut self, mut harvest: Harvest, reached: Cursor, progress: &Progress) -> Result<()> {
        self.sink.expect(harvest.events, &mut self.worker, &self.feed)?;
        harvest.runs.drain(..).try_for_each(|run| self.worker.change_run(run))?;
        self.sink.append(&mut harvest, &mut self.worker, &self.feed)?;
        self.sink.keep(harvest);
        self.cursor = reached;
        self.show(progress);
        Ok(())
    }

    fn show(&self, Progress { bar, positions, events, .. }: &Progress) {
        if let Some(bar) = bar {
            let part =
                |at: u64, of: &Range<u64>| at.saturating_sub(of.start) as f64 / (of.end - of.start) as f64;
            let done = part(self.cursor.position, positions).max(part(self.cursor.index, events));
            bar.update(|state| state.set_pos((done * 1000.0) as u64));
            bar.set_message(format!("{} events", self.sink.events));
        }
    }

    pub(crate) fn finish(mut self) -> Result<Summary> {
        if self.blueprint.stop.load(Relaxed) {
            return self.interrupt();
        }
        let started = Instant::now();
        ensure!(
            self.cursor.index <= self.events.start,
            "the checkpoint is of a different job: it had run more events than this one asks for"
        );
        let was_sealed = self.sink.is_sealed;
        if !was_sealed {
            self.worker.end_job()?;
        }
        let mut summary = self.total_tallies().summary(&self.blueprint)?;
        summary.time = self.busy;
        summary.serial_module =
            self.blueprint.serial_module().filter(|_| self.pool.threads() > 1).map(str::to_owned);

        let is_short = self.is_short || self.events.end == u64::MAX && self.cursor.position < self.feed.end();
        let (records, _) = self.worker.records_and_warnings();
        summary.results.iter().for_each(|(name, result)| records.put_result(name, result.clone()));
        if is_short && self.feed.data().is_some() {
            records.note_events_left_out();
        }
        self.sink.seal(&mut self.worker, true)?;
        // With this, a publication that is cut short can be completed.
        if self.checkpoints.is_in_use() && !was_sealed {
            self.save(&[])?;
        }
        self.checkpoints.wait()?;
        if self.blueprint.stop.load(Relaxed) {
            return self.interrupt();
        }
        self.sink.publish()?;
        self.checkpoints.discard();
        summary.files = std::mem::take(&mut self.sink.reports);
        summary.warnings = self.worker.warnings().clone();
        summary.time += started.elapsed();
        Ok(summary)
    }

    /// Fails the job, but leaves the events that it has written readable. Its results are left out, since other
    /// threads may have filled them with later events.
    fn interrupt<T>(mut self) -> Result<T> {
        self.worker.records_and_warnings().0.note_events_left_out();
        self.sink.seal(&mut self.worker, false)?;
        self.checkpoints.wait()?;
        let kept = self.sink.keep_unfinished();
        bail!("stopped after {} events{kept}", self.sink.events)
    }

    fn total_tallies(&self) -> Tallies {
        let mut tallies = self.worker.tallies();
        self.tallies.iter().for_each(|others| tallies.add(others));
        tallies
    }
}

fn in_module(name: &str) -> String {
    format!("module {name}")
}
