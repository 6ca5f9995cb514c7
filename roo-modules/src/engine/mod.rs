//! The event loop.
//!
//! The events are cut into *pieces*. A [`Worker`] has one thread's modules, scribes and event, and turns a piece into
//! arrays, which the [`Sink`] appends in order. A job with a serial module has one worker, and any other has one on
//! each thread. Nothing that is stored depends on where the cuts fall, so they follow the pace of the work.

mod blueprint;
mod clock;
mod feed;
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
use feed::Feed;
use hdf5_back::{Pool, SealedFile};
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
    blueprint: Arc<Blueprint>,
    feed: Arc<Feed>,
    pool: Pool,
    /// This thread's. It has the modules that the plan was built with, and the job's records.
    worker: Worker,
    sink: Sink,
    /// What the workers of other threads have counted.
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
        let progress = Progress { bar, positions, events };
        if self.pool.threads() > 1 && self.blueprint.is_parallel() {
            self.run_on_all_threads(&progress)?;
        } else {
            let pieces = self.pace.clone().cut(&self.feed, progress.positions.clone(), 1);
            for piece in pieces {
                if self.is_done(&progress) {
                    break;
                }
                self.run_here(piece, &progress)?;
            }
        }
        self.events.start = self.events.start.max(self.cursor.index);
        self.busy += started.elapsed();
        if self.blueprint.stop.load(Relaxed) { self.interrupt() } else { Ok(self) }
    }

    fn is_done(&self, progress: &Progress) -> bool {
        self.cursor.index >= progress.events.end || self.blueprint.stop.load(Relaxed)
    }

    /// Runs `piece`, which starts at the cursor, with this thread's worker.
    fn run_here(&mut self, piece: Range<u64>, progress: &Progress) -> Result<()> {
        let started = Instant::now();
        let Self { worker, sink, feed, .. } = self;
        let mut harvest = sink.spare();
        let mut drain = |worker: &mut Worker| {
            worker.reap(&mut harvest)?;
            sink.append(&mut harvest, worker.warnings()).map(|()| true)
        };
        let selection = worker.select(feed, piece.clone())?;
        self.cursor = worker.run(feed, selection, self.cursor.index, &progress.events, &mut drain)?;
        drain(worker)?;
        sink.keep(harvest);
        self.pace.note(piece.end - piece.start, started.elapsed(), 0);
        self.show(progress);
        Ok(())
    }

    /// Takes what another worker has made of the events from the cursor up to `reached`.
    fn take(&mut self, mut harvest: Harvest, reached: Cursor, progress: &Progress) -> Result<()> {
        harvest.runs.drain(..).try_for_each(|run| self.worker.change_run(run))?;
        self.sink.append(&mut harvest, self.worker.warnings())?;
        self.sink.keep(harvest);
        self.cursor = reached;
        self.show(progress);
        Ok(())
    }

    fn show(&self, Progress { bar, positions, events }: &Progress) {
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
        self.worker.end_job()?;
        let mut tallies = self.worker.tallies();
        self.tallies.iter().for_each(|others| tallies.add(others));
        let mut summary = tallies.summary(&self.blueprint)?;
        summary.time = self.busy;
        summary.serial_module =
            self.blueprint.serial_module().filter(|_| self.pool.threads() > 1).map(str::to_owned);

        let is_short = self.is_short || self.events.end == u64::MAX && self.cursor.position < self.feed.end();
        let (records, warnings) = self.worker.records_and_warnings();
        summary.results.iter().for_each(|(name, result)| records.put_result(name, result.clone()));
        if is_short && self.feed.data().is_some() {
            records.note_events_left_out();
        }
        let files;
        (files, summary.files) = self.sink.seal(records, warnings)?;
        summary.warnings = warnings.clone();
        if self.blueprint.stop.load(Relaxed) {
            return stopped(summary.events, files);
        }
        SealedFile::publish_all(files)?;
        summary.time += started.elapsed();
        Ok(summary)
    }

    /// Fails the job, but leaves the events that it has written readable. Its results are left out, since other
    /// threads may have filled them with later events.
    fn interrupt<T>(mut self) -> Result<T> {
        let events = self.sink.events;
        let (records, warnings) = self.worker.records_and_warnings();
        records.note_events_left_out();
        stopped(events, self.sink.seal(records, warnings)?.0)
    }
}

fn stopped<T>(events: u64, files: Vec<SealedFile>) -> Result<T> {
    let kept = files.into_iter().map(|file| format!("; kept {}", file.keep_unfinished().display()));
    bail!("stopped after {events} events{}", String::from_iter(kept))
}

fn in_module(name: &str) -> String {
    format!("module {name}")
}
