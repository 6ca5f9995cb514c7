//! Reads the streams of an event side by side, and selects events by an expression on their columns.

use std::ops::Range;

use hdf5_back::expr::{Expr, Filter};
use hdf5_back::{Array, Context};

use crate::{Branch, BranchReader, Pairing, Result, Stream};

/// Entries judged together.
const BLOCK: u64 = 8192;

/// The streams of one collection. The first leads: its entries are the events.
pub struct Joined {
    streams: Vec<Stream>,
    /// Each is made when its stream is first needed.
    pairings: Vec<Option<Pairing>>,
}

impl Joined {
    /// Joins `streams`.
    pub fn new(streams: Vec<Stream>) -> Self {
        Self { pairings: streams.iter().map(|_| None).collect(), streams }
    }

    /// The streams.
    pub fn streams(&self) -> &[Stream] {
        &self.streams
    }

    /// The number of events.
    pub fn entries(&self) -> u64 {
        self.streams.first().map_or(0, Stream::entries)
    }

    /// Every branch, with the number of its stream. A sync branch is listed for the leading stream only.
    pub fn branches(&self) -> Result<Vec<(usize, Branch)>> {
        let is_copy = |at: usize, name: &String| at > 0 && self.streams[0].sync_names().contains(name);
        let names = self
            .streams
            .iter()
            .enumerate()
            .flat_map(|(at, stream)| stream.branch_names().iter().map(move |name| (at, name)));
        names
            .filter(|(at, name)| !is_copy(*at, name))
            .map(|(at, name)| Ok((at, self.streams[at].branch(name)?)))
            .collect()
    }

    /// How stream number `stream` pairs with the leading one.
    pub fn pairing(&mut self, stream: usize) -> Result<&mut Pairing> {
        match &mut self.pairings[stream] {
            Some(pairing) => Ok(pairing),
            unmade => Ok(unmade.insert(Pairing::new(&self.streams[0], &self.streams[stream], None, None)?)),
        }
    }

    /// What `reader`, on a branch of `stream`, has for the events `events`: an array of its view, or of an option of it.
    pub fn read(&mut self, stream: usize, reader: &mut BranchReader, events: Range<u64>) -> Result<Array> {
        let values = reader.gather(&self.pairing(stream)?.partners(events)?)?;
        Ok(if values.places.is_some() { values.into_options() } else { values.array })
    }

    /// The events for which `condition` holds. Only the columns that it names are read.
    pub fn select(self, condition: &Expr) -> Result<Matching> {
        let branches = self.branches()?;
        let offered = branches.iter().map(|(_, branch)| (branch.name(), branch.ty()));
        let filter = condition.bind(offered).at(|| self.streams.first().map_or("", Stream::place))?;
        let open = |input: &hdf5_back::expr::Input| {
            let (stream, branch) = &branches[input.index];
            Ok((*stream, branch.reader(&input.view)?))
        };
        let readers = filter.inputs().iter().map(open).collect::<Result<_>>()?;
        Ok(Matching { joined: self, filter, readers, judged: 0, selected: Vec::new().into_iter() })
    }
}

/// The entries that a condition selects, in order.
pub struct Matching {
    joined: Joined,
    filter: Filter,
    readers: Vec<(usize, BranchReader)>,
    judged: u64,
    selected: std::vec::IntoIter<u64>,
}

impl Matching {
    /// The streams that it selects from.
    pub fn joined(&mut self) -> &mut Joined {
        &mut self.joined
    }

    fn judge(&mut self, events: Range<u64>) -> Result<Vec<u64>> {
        let read =
            |(stream, reader): &mut (usize, BranchReader)| self.joined.read(*stream, reader, events.clone());
        let arrays: Vec<_> = self.readers.iter_mut().map(read).collect::<Result<_>>()?;
        let verdicts = self.filter.evaluate(events.clone(), &arrays).at(|| self.joined.streams[0].place())?;
        Ok(events.zip(verdicts).filter_map(|(event, selected)| selected.then_some(event)).collect())
    }
}

impl Iterator for Matching {
    type Item = Result<u64>;

    #[inline]
    fn next(&mut self) -> Option<Result<u64>> {
        while self.selected.len() == 0 && self.judged < self.joined.entries() {
            let events = self.judged..self.joined.entries().min(self.judged + BLOCK);
            self.judged = events.end;
            match self.judge(events) {
                Ok(selected) => self.selected = selected.into_iter(),
                Err(error) => return Some(Err(error)),
            }
        }
        self.selected.next().map(Ok)
    }
}
