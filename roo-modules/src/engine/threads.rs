//! Runs a job's pieces on all threads.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, ThreadId};
use std::time::Instant;

use parking_lot::Mutex;

use super::pieces::{Cursor, Turnstile};
use super::{Engine, Harvest, Progress, Tallies, Worker};
use crate::{Error, Result};

/// The pieces per thread for which a checkpoint waits for the counts of all threads.
const PATIENCE: usize = 16;

/// What a thread has made of a piece that ends at `end`.
struct Worked {
    harvest: Harvest,
    reached: Cursor,
    end: u64,
    thread: ThreadId,
    /// All that the thread had counted by then, if a checkpoint was due.
    tallies: Option<Tallies>,
}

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
    /// Says whether it has paused for a checkpoint before the end of `positions`.
    ///
    /// A checkpoint needs each thread's counts up to the cursor, which the threads are ahead of. So once one is due,
    /// each harvest comes with its thread's counts, and the sink saves when it has them of all. No thread waits, unless
    /// one gets no piece for long. Then the loop pauses, and the workers hand in their counts.
    pub(super) fn run_on_all_threads(&mut self, positions: Range<u64>, progress: &Progress) -> Result<bool> {
        let (blueprint, feed, pace) = (self.blueprint.clone(), self.feed.clone(), self.pace.clone());
        let (pool, spares) = (self.pool.clone(), self.sink.spares());
        let tallies = Mutex::new(None);
        let (alarm, pauses) = (self.checkpoints.alarm.clone(), AtomicBool::new(false));
        let (mut counted, mut overdue) = (HashMap::new(), 0);
        let turnstile = Turnstile::new(self.cursor, feed.selects());
        let events = &progress.leg;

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
            let tallies = alarm.has_rung().then(|| worker.tallies());
            Ok(Worked { harvest, reached, end: piece.end, thread: thread::current().id(), tallies })
        };
        let sink = |Worked { harvest, reached, end, thread, tallies }| {
            self.take(harvest, reached, progress)?;
            if reached.position < end && !self.is_done(progress) {
                self.run_here(reached.position..end, progress)?;
            }
            counted.insert(thread, tallies);
            if alarm.has_rung() {
                overdue += 1;
                if let Some(all) = counted.values().map(Option::as_ref).collect::<Option<Vec<_>>>() {
                    self.save(&all)?;
                    overdue = 0;
                } else if overdue > PATIENCE * pool.threads() {
                    pauses.store(true, Relaxed);
                }
            }
            if self.is_done(progress) { Err(Halt::Enough) } else { Ok(()) }
        };
        let pieces = pace.clone().cut(&feed, positions, pool.threads()).take_while(|_| !pauses.load(Relaxed));
        let ended = pool.in_order(pieces, || Ok(Hired { worker: None, tallies: &tallies }), work, sink);
        if let Some(mut all) = tallies.into_inner() {
            self.tallies.iter().for_each(|earlier| all.add(earlier));
            self.tallies = Some(all);
        }
        match ended {
            Ok(()) | Err(Halt::Enough) => self.save_if_due().map(|()| pauses.into_inner()),
            Err(Halt::Failed(error)) => Err(error),
        }
    }
}
