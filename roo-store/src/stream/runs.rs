//! The run of each event, kept as the entries at which it changes: the first few in the stream's description, and the
//! others in a series, so that memory does not grow with their number.

use std::ops::Range;

use hdf5_back::{Array, ArrayReader, ArrayWriter, Group, Series, Snapshot, Type};
use serde::{Deserialize, Serialize};

use super::Tables;
use crate::positions::partition_point;
use crate::{Branch, BranchReader, ErrorKind, Result};

const SERIES: &str = "runs";

/// The changes of run that a description takes.
const DESCRIBED: usize = 1024;

/// From entry `from` on, the events of a stream belong to `run`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct RunSpan {
    pub from: u64,
    run: Option<u64>,
}

/// Reads the runs of a stream.
#[derive(Clone)]
pub struct RunReader {
    entries: u64,
    source: Source,
}

#[derive(Clone)]
enum Source {
    Spans { described: std::sync::Arc<[RunSpan]>, more: Option<ArrayReader>, last_found: u64 },
    Branch(BranchReader),
}

impl RunReader {
    pub(super) fn stored(described: &[RunSpan], tables: Option<Group>, entries: u64) -> Result<Self> {
        let open =
            |tables: Group| Series::open(tables.group("series", SERIES)?)?.reader(&Type::of::<RunSpan>()?);
        let more = tables.map(open).transpose()?;
        Ok(Self { entries, source: Source::Spans { described: described.into(), more, last_found: 0 } })
    }

    pub(super) fn of_branch(branch: &Branch) -> Result<Self> {
        Ok(Self { entries: branch.entries(), source: Source::Branch(branch.reader(branch.ty())?) })
    }

    /// The run of `entry`, and entries from that one on which all have the same.
    pub fn at(&mut self, entry: u64) -> Result<(Range<u64>, Option<u64>)> {
        let (end, run) = match &mut self.source {
            Source::Spans { described, more, last_found } => {
                let count = described.len() as u64 + more.as_ref().map_or(0, |more| more.series().entries());
                let mut span = |number: u64| match (described.get(number as usize), more.as_mut()) {
                    (Some(span), _) => Ok(*span),
                    (None, Some(more)) if number < count => {
                        let lacks = || ErrorKind::Damaged.because("a change of run is absent");
                        let (array, at) = more.entry(number - described.len() as u64)?.ok_or_else(lacks)?;
                        array.get(at)
                    }
                    (None, _) => Ok(RunSpan { from: self.entries, run: None }),
                };
                *last_found =
                    partition_point(0..count, *last_found, |number| Ok(span(number)?.from <= entry))?;
                let current = last_found.checked_sub(1).map(&mut span).transpose()?;
                (span(*last_found)?.from, current.and_then(|span| span.run))
            }
            Source::Branch(reader) => match reader.run(entry..self.entries)? {
                Some((Array::Scalars(scalar, bytes), places)) => {
                    let bytes = &bytes[places.start * scalar.width()..places.end * scalar.width()];
                    let first = &bytes[..scalar.width()];
                    let alike = bytes.chunks(scalar.width()).take_while(|other| *other == first).count();
                    (entry + alike as u64, scalar.integer(first).and_then(|run| run.try_into().ok()))
                }
                _ => (entry + 1, None),
            },
        };
        Ok((entry..end.max(entry + 1), run))
    }
}

/// Notes the changes of run in a stream being written.
#[derive(Default)]
pub(super) struct RunWriter {
    current: Option<u64>,
    described: Vec<RunSpan>,
    more: Option<ArrayWriter>,
}

impl RunWriter {
    /// Sets the run of the events from entry `from` on.
    pub fn set(&mut self, from: u64, run: Option<u64>, tables: &mut Tables) -> Result<()> {
        if std::mem::replace(&mut self.current, run) == run {
            return Ok(());
        }
        let span = RunSpan { from, run };
        let more = match &mut self.more {
            None if self.described.len() < DESCRIBED => {
                self.described.push(span);
                return Ok(());
            }
            Some(more) => more,
            unmade => unmade.insert(tables.create(SERIES, Type::of::<RunSpan>()?)?),
        };
        more.push_with(|spans| spans.push(&span))
    }

    pub fn track(&mut self, snapshot: &mut Snapshot, tables: &mut Tables) -> Result<()> {
        let Self { current, described, more } = self;
        snapshot.track(current)?;
        snapshot.track(described)?;
        tables.track(snapshot, more, SERIES, Type::of::<RunSpan>()?)
    }

    /// The spans for the description, and whether there are more.
    pub fn finish(self) -> Result<(Vec<RunSpan>, bool)> {
        Ok((self.described, self.more.map(ArrayWriter::finish).transpose()?.is_some()))
    }
}
