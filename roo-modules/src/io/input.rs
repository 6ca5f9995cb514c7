//! `RooEventInput`: goes through the collections, and finds the next selected event.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use hdf5_back::{Overwritten, Task};
use roo_scribes::{ConversionManager, EventFile, Options};
use roo_store::{KeyReader, Stream};

use super::NewEventList;
use crate::{Context, Entries, Event, InputSetup, Result, SelectAll, Selector, bail, ensure};

/// Collections that are opened ahead. With only one, a worker would fall asleep after each small file.
const OPENED_AHEAD: usize = 3;

/// The input at work. Only one collection is read at a time, and the next are opened meanwhile.
#[doc(alias = "RooEventInput")]
pub(crate) struct EventInput {
    stream_names: Vec<String>,
    selector: Box<dyn Selector>,
    options: Options,
    waiting: VecDeque<Collection>,
    collection_count: usize,
    open: Option<Open>,
    /// The files and streams of the first collections that wait.
    next: VecDeque<Task<Result<Opened>>>,
    /// Whether the selector has yet to hear that it has seen every collection.
    selecting: bool,
    /// Ends the input after this collection, because many may pass with no event selected.
    stop: Arc<AtomicBool>,
}

struct Collection {
    /// One per stream.
    files: Vec<PathBuf>,
    /// The selected events to take, by their number within the collection.
    share: Range<u64>,
}

/// The distinct files of a collection, and its streams.
type Opened = (Vec<EventFile>, Vec<Stream>);

struct Open {
    leading: Stream,
    entries: Entries,
    left: u64,
    entry: Option<u64>,
    keys: Option<KeyReader>,
}

impl EventInput {
    /// Finds every file now, so that a missing one fails the job before its first event.
    pub(crate) fn new(
        setup: &mut InputSetup,
        options: &Options,
        targets: &Overwritten,
        stop: &Arc<AtomicBool>,
    ) -> Result<Self> {
        ensure!(!setup.collections.is_empty(), "there are input streams, but no `collection add`");
        let (mut waiting, mut seen) = (VecDeque::new(), HashMap::new());
        for (collection, files) in setup.find_collections()? {
            files.iter().try_for_each(|file| targets.check_input(file))?;
            let identity = files[0].canonicalize().with_context(|| files[0].display().to_string())?;
            if let Some(earlier) = seen.insert(identity, collection.clone()) {
                bail!(
                    "the collections {earlier} and {collection} are the same file, whose events would count twice"
                );
            }
            waiting.push_back(Collection { files, share: 0..u64::MAX });
        }
        Ok(Self {
            stream_names: setup.streams.iter().map(|(name, _)| name.clone()).collect(),
            selector: setup.selector.take().unwrap_or(Box::new(SelectAll)),
            options: options.clone(),
            collection_count: waiting.len(),
            waiting,
            open: None,
            next: VecDeque::new(),
            selecting: true,
            stop: stop.clone(),
        })
    }

    /// Keeps the events that `share` picks, given the number of all selected events, and returns their numbers.
    /// They go on past its end, because collections with no selected event may follow the last one.
    pub(crate) fn keep_share(
        &mut self,
        share: impl FnOnce(u64) -> Range<u64>,
        event: &mut Event,
    ) -> Result<Range<u64>> {
        let (mut spans, mut total) = (Vec::new(), 0);
        for at in 0..self.waiting.len() {
            ensure!(!self.stop.load(Relaxed), "stopped before the first event");
            let (_, streams) = self.opener(&self.waiting[at].files)()?;
            let mut entries = self.selector.select(&streams)?;
            let count = match entries.size_hint() {
                (least, Some(most)) if least == most => least as u64,
                _ => entries.try_fold(0, |count, entry| entry.map(|_| count + 1))?,
            };
            spans.push(total..total + count);
            total += count;
        }
        self.finish_selecting(event);
        let share = share(total);
        let keep = |(mut collection, span): (Collection, Range<u64>)| {
            collection.share = share.start.clamp(span.start, span.end) - span.start
                ..share.end.clamp(span.start, span.end) - span.start;
            // A collection with no selected event still has run records, which some shard must hand on.
            let is_empty_and_near = span.is_empty() && (share.start..=share.end).contains(&span.start);
            (!collection.share.is_empty() || is_empty_and_near).then_some(collection)
        };
        self.waiting = std::mem::take(&mut self.waiting).into_iter().zip(spans).filter_map(keep).collect();
        self.collection_count = self.waiting.len();
        Ok(share.start..u64::MAX)
    }

    /// Moves to the next selected event, and says whether there is one.
    #[inline(always)]
    pub(crate) fn advance(&mut self, manager: &mut ConversionManager, event: &mut Event) -> Result<bool> {
        loop {
            if let Some(open) = self.open.as_mut().filter(|open| open.left > 0)
                && let Some(entry) = open.entries.next().transpose()?
            {
                let ascends = open.entry.replace(entry).is_none_or(|last| last < entry)
                    && entry < open.leading.entries();
                ensure!(
                    ascends,
                    "{}: the selector gave entry {entry}, which is out of order or past the end",
                    open.leading.place()
                );
                open.left -= 1;
                manager.seek(entry, event);
                return Ok(true);
            }
            if self.stop.load(Relaxed) {
                return Ok(false);
            }
            if !self.open_next(manager)? {
                self.finish_selecting(event);
                return Ok(false);
            }
        }
    }

    fn finish_selecting(&mut self, event: &mut Event) {
        if std::mem::take(&mut self.selecting) {
            self.selector.finish(event.warnings());
        }
    }

    #[cold]
    fn open_next(&mut self, manager: &mut ConversionManager) -> Result<bool> {
        self.open = None;
        manager.close_input();
        let Some(Collection { files, share }) = self.waiting.pop_front() else { return Ok(false) };
        let (files, streams) = self.next.pop_front().map_or_else(|| self.opener(&files)(), Task::wait)?;
        files.iter().try_for_each(|file| manager.inherit_records(file))?;
        let mut entries = self.selector.select(&streams)?;
        entries.by_ref().take(share.start as usize).try_for_each(|entry| entry.map(drop))?;
        self.open = Some(Open {
            leading: streams[0].clone(),
            entries,
            left: share.end - share.start,
            entry: None,
            keys: None,
        });
        for next in self.waiting.iter().take(OPENED_AHEAD).skip(self.next.len()) {
            self.next.push_back(self.options.pool.spawn(self.opener(&next.files)));
        }
        manager.open_input(streams)?;
        Ok(true)
    }

    fn opener(&self, paths: &[PathBuf]) -> impl FnOnce() -> Result<Opened> + use<> {
        let (names, paths, options) = (self.stream_names.clone(), paths.to_vec(), self.options.clone());
        move || {
            let (mut files, mut streams, mut places) = (Vec::new(), Vec::new(), HashMap::new());
            for (name, path) in names.iter().zip(&paths) {
                let at = *places.entry(path).or_insert(files.len());
                if at == files.len() {
                    files.push(EventFile::open(path, &options)?);
                }
                streams.push(files[at].stream(name)?);
            }
            Ok((files, streams))
        }
    }

    /// Adds the current event to `list`.
    pub(crate) fn list_event(&mut self, list: &mut NewEventList) -> Result<()> {
        let Some(Open { leading, entry: Some(entry), keys, .. }) = &mut self.open else {
            bail!("no event is open")
        };
        let keys = match keys {
            Some(keys) => keys,
            unopened => unopened.insert(KeyReader::open(leading)?),
        };
        list.add(leading, keys, *entry)
    }

    /// The part of the input that is done, from 0 to 1.
    pub(crate) fn progress(&self) -> f64 {
        let left_here = self
            .open
            .as_ref()
            .map_or(0.0, |open| 1.0 - open.entry.unwrap_or(0) as f64 / open.leading.entries().max(1) as f64);
        1.0 - (self.waiting.len() as f64 + left_here) / self.collection_count.max(1) as f64
    }
}
