//! Saves the job between two pieces, and takes it up again from there.
//!
//! An event depends on nothing but the job's [`Beginning`] and its own place in the input. So beside that, a
//! checkpoint needs only the cursor, what has been counted, and the state of the outputs.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use hdf5_back::{Checkpoint, Snapshot};
use parking_lot::Mutex;
use roo_scribes::Seed;
use roo_store::Birth;
use roo_utils::Production;
use serde::{Deserialize, Serialize};

use super::facts::{Facts, unresumable_module};
use super::start::path_of;
use super::{Engine, Routes, Tallies};
use crate::plan::Plan;
use crate::terminal::counted;
use crate::{Result, Start, bail, ensure};

/// What the job's first process has drawn, and what it was asked to do.
#[derive(Serialize, Deserialize)]
pub(super) struct Beginning {
    pub(super) seed: u64,
    pub(super) production: Production,
    /// Of the events that the job makes.
    pub(super) birth: Option<Birth>,
    pub(super) facts: Facts,
}

/// A job's checkpoints.
pub(super) struct Checkpoints {
    /// `None` if the job writes no file.
    store: Option<Checkpoint>,
    pub(super) beginning: Beginning,
    pub(super) alarm: Arc<Alarm>,
    start: Start,
    /// The module that keeps the job from being resumed.
    obstacle: Option<String>,
    /// The rest of the checkpoint that the job is to go on from.
    loaded: Option<Snapshot>,
}

/// Tells any thread when a checkpoint is due.
pub(super) struct Alarm {
    interval: Option<Duration>,
    since: Mutex<Instant>,
}

impl Alarm {
    pub(super) fn has_rung(&self) -> bool {
        self.interval.is_some_and(|interval| self.since.lock().elapsed() >= interval)
    }

    fn wind(&self) {
        *self.since.lock() = Instant::now();
    }
}

impl Checkpoints {
    /// Looks for an earlier checkpoint. The modules must still be in the plan.
    pub(super) fn open(plan: &Plan, routes: &Routes) -> Result<Self> {
        let outputs = Vec::from_iter(plan.output_paths().iter().map(|path| path_of(plan, path)));
        let mut store = (!outputs.is_empty()).then(|| Checkpoint::of(outputs));
        let (start, obstacle) = (plan.checkpointing.start, unresumable_module(plan, routes));
        let mut beginning = Beginning {
            seed: plan.seed.unwrap_or_else(|| Seed::drawn().value()),
            production: Production::unique(),
            birth: None,
            facts: Facts::default(),
        };
        let mut loaded = None;
        match (store.as_mut().filter(|store| store.exists()), start, &obstacle) {
            (None, Start::Afresh, _) => {}
            (None, Start::Resume, _) => {
                log::info!("there is no checkpoint, so the job starts at its first event")
            }
            (None, Start::Salvage, _) => bail!("there is no checkpoint of this job to salvage"),
            (Some(store), Start::Afresh, _) => log::warn!(
                "{}: without --resume the job starts at its first event, and will replace this checkpoint",
                store.path().display()
            ),
            (Some(store), Start::Resume, Some(module)) => bail!(
                "{}: module {module} is serial and has state, which a checkpoint lacks; --salvage saves the events so \
                 far, and `module resumable {module}` vouches that it keeps nothing between events",
                store.path().display()
            ),
            (Some(store), ..) => loaded = store.load()?,
        }
        loaded.as_mut().map(|snapshot| snapshot.track(&mut beginning)).transpose()?;
        let interval = plan.checkpointing.interval.filter(|_| store.is_some());
        let alarm = Arc::new(Alarm { interval, since: Instant::now().into() });
        Ok(Self { store, beginning, alarm, start, obstacle, loaded })
    }

    /// Notes what the job is, and refuses to go on from the checkpoint of another. `seed` is the one asked for.
    pub(super) fn check(&mut self, seed: Option<u64>, facts: impl FnOnce() -> Result<Facts>) -> Result<()> {
        let Some(store) =
            self.store.as_ref().filter(|_| self.loaded.is_some() || self.alarm.interval.is_some())
        else {
            return Ok(());
        };
        let Beginning { seed: first_seed, facts: first_facts, .. } = &mut self.beginning;
        let earlier = std::mem::replace(first_facts, facts()?);
        let other_seed = seed.filter(|seed| seed != first_seed).map(|_| format!("its seed was {first_seed}"));
        match self.loaded.as_ref().and_then(|_| earlier.difference(first_facts).or(other_seed)) {
            Some(difference) => bail!(
                "{}: the checkpoint is of a different job: {difference}; without --resume the job starts afresh",
                store.path().display()
            ),
            None => Ok(()),
        }
    }

    /// Whether the job goes on from a checkpoint that has yet to be restored.
    pub(super) fn is_loaded(&self) -> bool {
        self.loaded.is_some()
    }

    /// Whether a kill would leave one that `--resume` goes on from.
    pub(super) fn is_in_use(&self) -> bool {
        self.store.as_ref().is_some_and(Checkpoint::is_in_use)
    }

    /// Waits for the last one, which may report that the disk has lost some output.
    pub(super) fn wait(&mut self) -> Result<()> {
        Ok(self.store.as_mut().map_or(Ok(()), Checkpoint::wait)?)
    }

    /// Removes the checkpoint of a job that is published.
    pub(super) fn discard(&mut self) {
        if let Some(Err(error)) = self.store.take().as_mut().map(Checkpoint::discard) {
            log::warn!("the output is complete, but its checkpoint was not removed: {error}");
        }
    }
}

impl Drop for Checkpoints {
    fn drop(&mut self) {
        let is_ours =
            self.wait().is_ok() && self.is_in_use() && !self.is_loaded() && self.start != Start::Salvage;
        if let Some(store) = self.store.as_ref().filter(|store| is_ours && store.exists()) {
            let advice = if self.obstacle.is_some() {
                "--salvage saves its events"
            } else {
                "--resume goes on from it"
            };
            log::info!("the checkpoint {} is kept; {advice}", store.path().display());
        }
    }
}

impl Engine {
    /// Saves a checkpoint if one is due. No other thread may be at work.
    pub(super) fn save_if_due(&mut self) -> Result<()> {
        if self.checkpoints.alarm.has_rung() { self.save(&[]) } else { Ok(()) }
    }

    /// Saves a checkpoint. `others` is what the threads that are at work had counted up to the cursor.
    pub(super) fn save(&mut self, others: &[&Tallies]) -> Result<()> {
        // After a stop, pieces are cut short and the events behind them dropped.
        if self.blueprint.stop.load(Relaxed) {
            return Ok(());
        }
        let mut tallies = self.total_tallies();
        others.iter().for_each(|others| tallies.add(others));
        let mut snapshot = Snapshot::saving();
        snapshot.track(&mut self.checkpoints.beginning)?;
        self.track(&mut snapshot, &mut tallies)?;
        self.checkpoints.store.as_mut().map(|store| store.save(snapshot)).transpose()?;
        self.checkpoints.alarm.wind();
        log::debug!("checkpoint after {}", counted(self.sink.events, "event"));
        Ok(())
    }

    /// Starts the outputs, and takes the job to where its checkpoint has it, if it has one.
    pub(super) fn restore(&mut self) -> Result<()> {
        let Some(mut snapshot) = self.checkpoints.loaded.take() else {
            return self.sink.open(&mut self.worker, &self.feed);
        };
        let mut tallies = self.worker.tallies();
        self.track(&mut snapshot, &mut tallies)?;
        self.tallies = Some(tallies);
        self.checkpoints.alarm.wind();
        match self.checkpoints.start {
            Start::Salvage => self.blueprint.stop.store(true, Relaxed),
            _ => log::info!("resuming from the checkpoint after {}", counted(self.sink.events, "event")),
        }
        Ok(())
    }

    fn track(&mut self, snapshot: &mut Snapshot, tallies: &mut Tallies) -> Result<()> {
        snapshot.track(&mut self.cursor)?;
        tallies.track(snapshot)?;
        ensure!(
            tallies.agree,
            "a module declares other results each time; they may depend only on its parameters"
        );
        self.worker.track(snapshot)?;
        self.sink.track(snapshot, &mut self.worker, &self.feed)
    }
}
