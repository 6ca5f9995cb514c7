//! Runs a job's pieces on all threads.

use std::ops::Range;
use std::time::Instant;

use parking_lot::Mutex;

use super::pieces::{Cursor, Turnstile};
use super::{Engine, Harvest, Progress, Tallies, Worker};
use crate::{Error, Result};

/// Why the loop ends before its last piece.
enum Halt {
    /// The job has its events, or was stopped.
    Enough,
    Failed(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// A thread's worker, which is made for its first piece, and hands in its counts when the loop ends.
struct Hired<'a> {
    worker: Option<Worker>,
    tallies: &'a Mutex<Option<Tallies>>,
}

impl Drop for Hired<'_> {
    fn drop(&mut self) {
        if let Some(own) = self.worker.as_ref().map(Worker::tallies) {
            match &mut *self.tallies.lock() {
                Some(all) => all.add(&own),
                none => *none = Some(own),
            }
        }
    }
}

impl Engine {
    pub(super) fn run_on_all_threads(&mut self, progress: &Progress) -> Result<()> {
        let (blueprint, feed, pace) = (self.blueprint.clone(), self.feed.clone(), self.pace.clone());
        let (pool, spares) = (self.pool.clone(), self.sink.spares());
        let tallies = Mutex::new(self.tallies.take());
        let turnstile = Turnstile::new(self.cursor, feed.selects());
        let events = &progress.events;

        let work = |hired: &mut Hired, piece: Range<u64>| {
            let turn = turnstile.queue(piece.clone());
            let worker = match &mut hired.worker {
                Some(worker) => worker,
                unmade => unmade.insert(blueprint.copy_worker()?),
            };
            let started = Instant::now();
            let selection = worker.select(&feed, piece.clone())?;
            let index = turn.pass(selection.count()).ok_or(Halt::Enough)?;
            // If its events turn out far larger than those before, the rest waits until the sink has caught up.
            let reached = worker.run(&feed, selection, index, events, &mut |_| Ok(false))?;
            let bytes = worker.bytes_per_branch();
            let mut harvest = spares.lock().pop().unwrap_or_default();
            worker.reap(&mut harvest)?;
            pace.note(reached.position - piece.start, started.elapsed(), bytes);
            Ok((harvest, reached, piece.end))
        };
        let sink = |(harvest, reached, end): (Harvest, Cursor, u64)| {
            self.take(harvest, reached, progress)?;
            if reached.position < end && !self.is_done(progress) {
                self.run_here(reached.position..end, progress)?;
            }
            if self.is_done(progress) { Err(Halt::Enough) } else { Ok(()) }
        };
        let pieces = pace.clone().cut(&feed, progress.positions.clone(), pool.threads());
        let ended = pool.in_order(pieces, || Ok(Hired { worker: None, tallies: &tallies }), work, sink);
        self.tallies = tallies.into_inner();
        match ended {
            Ok(()) | Err(Halt::Enough) => Ok(()),
            Err(Halt::Failed(error)) => Err(error),
        }
    }
}
