//! The input streams, positioned at one event, and the scribes that read them.

use std::ops::Range;

use crate::{BranchInput, Error, ErrorKind, Event, Result, Scribe};
use roo_store::{KeyReader, Pairing, RunReader, Stream};

/// Names an input scribe of a [`ConversionManager`](crate::ConversionManager).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScribeId(pub(crate) usize);

/// The streams of one collection. The first leads: its entries are the events.
pub(crate) struct Input {
    streams: Vec<InputStream>,
    /// One per input scribe, in their order.
    branches: Vec<InputBranch>,
    entry: u64,
    /// The entries of the run that was last found, and that run.
    run: (Range<u64>, Option<u64>),
    runs: Option<RunReader>,
    /// Counts events, so that nothing needs resetting between them.
    serial: u64,
    requested: Vec<ScribeId>,
}

#[doc(alias = "RooInputStream")]
struct InputStream {
    stream: Stream,
    pairing: Pairing,
    /// The serial of the last event looked for, and its entry here.
    located: (u64, Option<u64>),
}

struct InputBranch {
    stream: usize,
    /// Whether that stream's entries are those of the leading one.
    is_in_step: bool,
    reader: Box<dyn BranchInput>,
    /// The serial of the last event that it ran for.
    done: u64,
    has_second_pass: bool,
    /// The serial of the event whose objects wait for that pass, or 0.
    waiting: u64,
}

impl Input {
    pub(crate) fn open(streams: Vec<Stream>, scribes: &[Box<dyn Scribe>]) -> Result<Self> {
        let open_branch = |scribe: &dyn Scribe| {
            let placement = scribe.placement();
            let stream =
                streams.iter().position(|it| scribe.is_sync() || it.name() == placement.stream).ok_or_else(
                    || Error::unknown("input stream", &placement.stream, streams.iter().map(Stream::name)),
                )?;
            let reader = scribe.open_input(streams[stream].branch(&placement.branch)?)?;
            Ok(InputBranch {
                stream,
                is_in_step: false,
                has_second_pass: reader.has_second_pass(),
                reader,
                done: u64::MAX,
                waiting: 0,
            })
        };
        let open_stream = |stream: &Stream| {
            let pairing = pair(&streams[0], stream, scribes)?;
            Ok(InputStream { stream: stream.clone(), pairing, located: (0, None) })
        };
        let mut branches: Vec<_> =
            scribes.iter().map(AsRef::as_ref).map(open_branch).collect::<Result<_>>()?;
        let streams: Vec<_> = streams.iter().map(open_stream).collect::<Result<_>>()?;
        branches
            .iter_mut()
            .for_each(|branch| branch.is_in_step = streams[branch.stream].pairing.is_in_step());
        let runs = streams.first().map(|leading| leading.stream.run_reader()).transpose()?;
        Ok(Self { streams, branches, runs, entry: 0, run: (0..0, None), serial: 0, requested: Vec::new() })
    }

    #[inline(always)]
    pub(crate) fn seek(&mut self, entry: u64, event: &mut Event) {
        (self.entry, self.serial) = (entry, self.serial + 1);
        self.requested.clear();
        if !self.run.0.contains(&entry) {
            self.find_run(entry);
        }
        event.set_run(self.run.1);
    }

    #[cold]
    fn find_run(&mut self, entry: u64) {
        self.run = self.runs.as_mut().and_then(|runs| runs.at(entry).ok()).unwrap_or_default();
    }

    #[inline]
    pub(crate) fn request(&mut self, scribes: &[ScribeId]) {
        self.requested.extend_from_slice(scribes);
    }

    /// Runs the scribes that were requested, and `more`.
    #[inline(always)]
    pub(crate) fn convert(&mut self, more: &[ScribeId], event: &mut Event) -> Result<()> {
        if self.requested.is_empty() {
            return self.run(more, event);
        }
        self.convert_requested(more, event)
    }

    fn convert_requested(&mut self, more: &[ScribeId], event: &mut Event) -> Result<()> {
        let mut all = std::mem::take(&mut self.requested);
        all.extend_from_slice(more);
        let result = self.run(&all, event);
        all.clear();
        self.requested = all;
        result
    }

    /// A scribe with no second pass need not wait for the others.
    #[inline(always)]
    fn run(&mut self, scribes: &[ScribeId], event: &mut Event) -> Result<()> {
        let mut any_left = false;
        for scribe in scribes {
            match self.branches.get_mut(scribe.0).filter(|branch| branch.done != self.serial) {
                Some(branch) if branch.is_in_step && !branch.has_second_pass => {
                    branch.done = self.serial;
                    branch.reader.make_transient(self.entry, event)?;
                }
                other => any_left |= other.is_some(),
            }
        }
        if any_left { self.run_by_stream(scribes, event) } else { Ok(()) }
    }

    #[inline(never)]
    fn run_by_stream(&mut self, scribes: &[ScribeId], event: &mut Event) -> Result<()> {
        let serial = self.serial;
        if serial == 0 {
            return Err(ErrorKind::Invalid.because("the input is at no entry yet; seek one first"));
        }
        for at in 0..self.streams.len() {
            let is_due = |branch: &InputBranch| branch.stream == at && branch.done != serial;
            if !scribes.iter().any(|scribe| self.branches.get(scribe.0).is_some_and(is_due)) {
                continue;
            }
            let Some(entry) = self.locate(at, event)? else { continue };
            let mut any_waiting = false;
            for scribe in scribes {
                if let Some(branch) = self.branches.get_mut(scribe.0).filter(|branch| is_due(branch)) {
                    branch.done = serial;
                    if branch.reader.make_transient(entry, event)? && branch.has_second_pass {
                        (branch.waiting, any_waiting) = (serial, true);
                    }
                }
            }
            for scribe in if any_waiting { scribes } else { &[] } {
                if let Some(branch) =
                    self.branches.get_mut(scribe.0).filter(|branch| branch.waiting == serial)
                {
                    branch.waiting = 0;
                    branch.reader.fill_pointers(event)?;
                }
            }
        }
        Ok(())
    }

    /// The entry of stream `at` for this event. Its lack is warned of once.
    #[inline]
    fn locate(&mut self, at: usize, event: &mut Event) -> Result<Option<u64>> {
        if self.streams[at].pairing.is_in_step() {
            return Ok(Some(self.entry));
        }
        if self.streams[at].located.0 != self.serial {
            let entry = self.streams[at]
                .pairing
                .partner(self.entry)?
                .or_else(|| self.discard(at, "has no event", event));
            self.streams[at].located = (self.serial, entry);
        }
        Ok(self.streams[at].located.1)
    }

    #[cold]
    fn discard(&self, at: usize, problem: &str, event: &mut Event) -> Option<u64> {
        let (leading, stream) = (&self.streams[0].stream, &self.streams[at].stream);
        event.warnings().warn(&format!("events for which stream {} was discarded", stream.name()), || {
            let value = KeyReader::open(leading).and_then(|mut keys| keys.show(self.entry)).unwrap_or_else(|error| error.to_string());
            let (place, entry, leading) = (stream.place(), self.entry, leading.name());
            format!("{place} {problem} {value} (entry {entry} of stream {leading}); its data for the event is discarded")
        });
        None
    }
}

/// Sync objects of different class versions are compared as transient objects, and all others as they are stored.
fn pair(leading: &Stream, other: &Stream, scribes: &[Box<dyn Scribe>]) -> Result<Pairing> {
    let keys = |stream: &Stream| {
        let is_its = |scribe: &&dyn Scribe| {
            scribe.is_sync() && stream.sync_names() == [scribe.placement().branch.as_str()]
        };
        let scribe = scribes.iter().map(AsRef::as_ref).find(is_its)?;
        Some(stream.branch(&scribe.placement().branch).and_then(|branch| scribe.sync_keys(branch)))
    };
    Pairing::new(leading, other, None, Some(&keys))
}
