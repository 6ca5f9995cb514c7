//! Takes what workers have made, in the order of the events, and rolls the files over.

use std::sync::Arc;

use hdf5_back::{SealedFile, Snapshot};
use parking_lot::Mutex;
use roo_scribes::{Batch, FileReport, OutputFiles, StreamId, StreamReport};
use roo_store::OutputPart;

use super::destination::Destination;
use super::gauge::Gauge;
use super::{Feed, Harvest, Worker};
use crate::Result;
use crate::io::NewEventList;

/// The outputs of a job, in the order of its outlets of each kind.
pub(super) struct Sink {
    destination: Destination,
    files: OutputFiles,
    streams: Vec<StreamId>,
    /// The file of results, while the others roll over.
    unrolled: OutputFiles,
    lists: Vec<(String, NewEventList)>,
    /// The number of the part that `files` are, and its events.
    part: u32,
    events_in_part: u64,
    gauge: Gauge,
    /// The complete files, which wait for the end of the job. The first `locked` keep a second writer away.
    sealed: Vec<SealedFile>,
    locked: usize,
    pub(super) reports: Vec<FileReport>,
    /// Whether all files are complete.
    pub(super) is_sealed: bool,
    /// The events that have gone through the paths.
    pub(super) events: u64,
    /// Harvests that have been appended. Their memory serves again.
    spares: Arc<Mutex<Vec<Harvest>>>,
}

impl Sink {
    /// It has no file until it is [opened](Self::open) or [restored](Self::track).
    pub(super) fn new(destination: Destination) -> Self {
        Self {
            destination,
            files: OutputFiles::default(),
            streams: Vec::new(),
            unrolled: OutputFiles::default(),
            lists: Vec::new(),
            part: 1,
            events_in_part: 0,
            gauge: Gauge::default(),
            sealed: Vec::new(),
            locked: 0,
            reports: Vec::new(),
            is_sealed: false,
            events: 0,
            spares: Arc::default(),
        }
    }

    /// Starts the files. `worker` is the job's first, here and below.
    pub(super) fn open(&mut self, worker: &mut Worker, feed: &Feed) -> Result<()> {
        let destination = &self.destination;
        destination.check_parts_are_free()?;
        (self.files, self.streams) = destination.open_streams(self.part, worker, feed)?;
        self.unrolled = destination.open_unrolled(feed)?;
        for (name, path) in &destination.lists {
            self.lists.push((name.clone(), NewEventList::create(path, destination.options.replace)?));
        }
        self.weigh(0)
    }

    /// Makes room for `events` that are to come, since a part begins only once it has one. Called before their run
    /// begins, it keeps that run's records out of the part before.
    pub(super) fn expect(&mut self, events: u64, worker: &mut Worker, feed: &Feed) -> Result<()> {
        if events > 0 && (self.gauge.is_full || self.events_to_roll() == Some(0)) {
            self.seal_part(worker, false)?;
            (self.part, self.events_in_part) = (self.part + 1, 0);
            (self.files, self.streams) = self.destination.open_streams(self.part, worker, feed)?;
        }
        Ok(())
    }

    pub(super) fn append(&mut self, harvest: &mut Harvest, worker: &mut Worker, feed: &Feed) -> Result<()> {
        self.expect(harvest.events, worker, feed)?;
        harvest.skips.drain(..).try_for_each(|skip| worker.record(skip))?;
        let warnings = worker.warnings();
        warnings.add(std::mem::take(&mut harvest.warnings));
        for (&stream, batch) in self.streams.iter().zip(&mut harvest.batches) {
            self.files.append(stream, batch, warnings)?;
        }
        for ((_, list), lines) in self.lists.iter_mut().zip(harvest.lines.drain(..)) {
            list.append(lines)?;
        }
        self.events += harvest.events;
        self.events_in_part += harvest.events;
        if self.destination.rollover.bytes.is_some() {
            self.weigh(harvest.batches.iter().map(Batch::bytes).sum())?;
        }
        Ok(())
    }

    fn weigh(&mut self, added: usize) -> Result<()> {
        let Some(limit) = self.destination.rollover.bytes.filter(|_| !self.gauge.is_full) else {
            return Ok(());
        };
        self.gauge.add(added as u64, limit, || Ok(self.files.largest_size()?))
    }

    fn events_to_roll(&self) -> Option<u64> {
        self.destination.rollover.events.map(|most| most.get() - self.events_in_part)
    }

    /// How many events may be appended before a harvest has to end.
    pub(super) fn room(&self) -> u64 {
        let most = self.destination.rollover.events.map_or(u64::MAX, u64::from);
        self.events_to_roll().filter(|&left| left > 0).unwrap_or(most)
    }

    pub(super) fn keep(&self, harvest: Harvest) {
        self.spares.lock().push(harvest);
    }

    pub(super) fn spare(&self) -> Harvest {
        self.spares.lock().pop().unwrap_or_default()
    }

    pub(super) fn spares(&self) -> Arc<Mutex<Vec<Harvest>>> {
        self.spares.clone()
    }

    fn seal_part(&mut self, worker: &mut Worker, is_last: bool) -> Result<()> {
        let (records, warnings) = worker.records_and_warnings();
        let part = self.destination.rollover.is_on().then_some(OutputPart { number: self.part, is_last });
        self.destination.label(&mut self.files, records, part);
        let files = std::mem::take(&mut self.files).seal(records, warnings)?;
        self.gauge.restart(files.iter().map(|(file, _)| file.bytes()).max().unwrap_or(0));
        if self.part == 1 {
            self.locked = files.len();
        }
        for (mut file, report) in files {
            // There may be more parts than a process may have open files.
            if self.part > 1 {
                file.release();
            }
            self.add_sealed(file, report);
        }
        Ok(())
    }

    fn add_sealed(&mut self, file: SealedFile, report: FileReport) {
        self.sealed.push(file);
        self.reports.push(report);
    }

    /// Completes all files under their unfinished names. `is_whole` says whether the job has run to its end.
    pub(super) fn seal(&mut self, worker: &mut Worker, is_whole: bool) -> Result<()> {
        if std::mem::replace(&mut self.is_sealed, true) {
            return Ok(());
        }
        self.seal_part(worker, is_whole)?;
        let (records, warnings) = worker.records_and_warnings();
        self.destination.label(&mut self.unrolled, records, None);
        for (file, report) in std::mem::take(&mut self.unrolled).seal(records, warnings)? {
            self.add_sealed(file, report);
        }
        for (name, list) in std::mem::take(&mut self.lists) {
            let streams = vec![StreamReport { name, events: list.events, absent: Vec::new() }];
            let file = list.seal()?;
            let report = FileReport { path: file.target().to_owned(), bytes: file.bytes(), streams };
            self.add_sealed(file, report);
        }
        Ok(())
    }

    /// Gives the sealed files their final names.
    pub(super) fn publish(&mut self) -> Result<()> {
        SealedFile::publish_all(std::mem::take(&mut self.sealed))?;
        self.destination.remove_parts_after(self.part)
    }

    /// Leaves the sealed files under their unfinished names, and says so.
    pub(super) fn keep_unfinished(&mut self) -> String {
        self.sealed.drain(..).map(|file| format!("; kept {}", file.keep_unfinished().display())).collect()
    }

    /// When it restores, it starts the files.
    pub(super) fn track(&mut self, snapshot: &mut Snapshot, worker: &mut Worker, feed: &Feed) -> Result<()> {
        let Self {
            destination,
            part,
            events_in_part,
            gauge,
            sealed,
            locked,
            reports,
            is_sealed,
            events,
            files: _,
            streams: _,
            unrolled: _,
            lists: _,
            spares: _,
        } = self;
        (*part, *events_in_part, *locked, *is_sealed, *events) =
            snapshot.tracked((*part, *events_in_part, *locked, *is_sealed, *events))?;
        snapshot.track(reports)?;
        snapshot.track(gauge)?;
        snapshot.track_sealed(sealed, *locked, destination.options.replace)?;
        if snapshot.is_restoring() && !self.is_sealed {
            let gauge = std::mem::take(&mut self.gauge);
            self.open(worker, feed)?;
            self.gauge = gauge;
        }
        self.files.track(snapshot)?;
        self.unrolled.track(snapshot)?;
        self.lists.iter_mut().try_for_each(|(_, list)| list.track(snapshot))
    }
}
