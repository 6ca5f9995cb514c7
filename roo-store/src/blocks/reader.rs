//! Makes blocks. It opens files as they are reached, and shares them with the other threads that are there.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::{Block, Plan};
use crate::pairing::Method;
use crate::{
    Birth, Branch, BranchReader, EventFile, IdentityReader, PairBy, Pairing, Positions, Result, RunReader,
    Stream,
};

/// Reads the blocks of a [`Plan`], in any order; ascending order is the fastest.
pub struct BlockReader {
    pub(super) plan: Plan,
    /// For each stream, the file of the last block.
    pub(super) parts: Vec<Option<Attached>>,
    /// For each wanted branch, this thread's reader in that file, once it has been asked for.
    pub(super) branches: Vec<Option<(Branch, BranchReader)>>,
    leading: Option<(IdentityReader, RunReader)>,
}

pub(super) struct Attached {
    pub number: usize,
    pub part: Arc<OpenPart>,
    /// With the part of the leading stream that has this number.
    pairing: Option<(usize, Pairing)>,
}

/// A stream of one file, with readers that each thread clones so that all share what they decode.
pub(super) struct OpenPart {
    pub file: Arc<EventFile>,
    pub stream: Stream,
    /// For each wanted branch. `None` if the file lacks it.
    branches: Vec<OnceLock<Result<Option<OpenBranch>>>>,
    /// Boxed, because the plan keeps the room of each part that was ever open.
    leading: Box<OnceLock<Result<(IdentityReader, RunReader)>>>,
    /// For a part of the leading stream: by the numbers of another stream and of its part.
    pairings: Mutex<HashMap<[usize; 2], Pairing>>,
}

type OpenBranch = (Branch, BranchReader);

/// Pairings that an [`OpenPart`] keeps. Each may hold a file open.
const KEPT_PAIRINGS: usize = 16;

impl BlockReader {
    pub(super) fn new(plan: Plan) -> Self {
        let parts = plan.0.streams.iter().map(|_| None).collect();
        Self { parts, branches: vec![None; plan.wanted().len()], leading: None, plan }
    }

    /// The block at the start of `positions`, which it takes off them. A block has one birth, and one file of each
    /// stream, so it may take several to empty them.
    pub fn next(&mut self, positions: &mut Range<u64>) -> Result<Option<Block<'_>>> {
        let data = self.plan.data().clone();
        let chain = data.leading();
        if positions.start >= positions.end.min(chain.entries()) {
            return Ok(None);
        }
        let (part, first) = (chain.part_at(positions.start), positions.start);
        let offset = chain.range_of(part).start;
        self.attach(0, part)?;
        let (birth, indices) = self.leading()?.0.read(first - offset..positions.end - offset)?;

        let mut len = indices.len() as u64;
        let mut entries = vec![Some(Positions::Range(first - offset..first - offset + len))];
        for stream in 1..self.parts.len() {
            let is_read = self.plan.0.streams[stream].is_some();
            let partners =
                if is_read { self.partners(stream, first..first + len, &birth, &indices)? } else { None };
            len = partners.as_ref().map_or(len, |partners| partners.len() as u64);
            entries.push(partners);
        }
        let rows = Positions::Range(0..len);
        let shorten = |all: Positions| if all.len() as u64 == len { all } else { all.pick(&rows) };
        let entries: Vec<_> = entries.into_iter().map(|entries| entries.map(shorten)).collect();
        for (entries, stream) in entries.iter().zip(&self.plan.0.streams) {
            let missing = entries.as_ref().map_or(len, |entries| entries.missing() as u64);
            if let (Some(stream), 1..) = (stream, missing) {
                stream.unmatched.fetch_add(missing, Relaxed);
            }
        }
        positions.start += len;
        let is_new = |row: &u64| !data.repeats().contains(first + row);
        let selected = if data.repeats().is_empty() {
            rows.clone()
        } else {
            Vec::from_iter((0..len).filter(is_new)).into()
        };
        Ok(Some(Block {
            positions: first..first + len,
            birth,
            indices: shorten(indices),
            entries,
            selected,
            reader: self,
        }))
    }

    /// The entries in one file of `stream` for the first of `positions` and as many more as need no other file, or
    /// `None` if it has none of them.
    fn partners(
        &mut self,
        stream: usize,
        positions: Range<u64>,
        birth: &Birth,
        indices: &Positions,
    ) -> Result<Option<Positions>> {
        let data = self.plan.data().clone();
        let chains = [data.leading(), data.chain(stream)];
        let part = chains[0].part_at(positions.start);
        let offset = chains[0].range_of(part).start;
        let bounds = indices.bounds().unwrap_or(0..0);
        let mut best: Option<(usize, Positions)> = None;
        for candidate in data.link(stream)?.candidates(chains, part, &positions, (birth, &bounds)) {
            let len = best.as_ref().map_or(positions.end - positions.start, |(_, best)| best.len() as u64);
            let first = positions.start - offset;
            let found = self.pairing(stream, candidate, part)?.partners(first..first + len)?;
            best = match best {
                None => Some((candidate, found)),
                Some(best) => Some(earlier(best, (candidate, found))),
            };
            if best.as_ref().is_some_and(|(_, best)| best.missing() == 0) {
                break;
            }
        }
        best.map(|(part, entries)| self.attach(stream, part).map(|()| entries)).transpose()
    }

    fn attach(&mut self, stream: usize, number: usize) -> Result<()> {
        if self.parts[stream].as_ref().is_some_and(|attached| attached.number == number) {
            return Ok(());
        }
        self.parts[stream] = None;
        let stale =
            self.branches.iter_mut().zip(self.plan.wanted()).filter(|(_, wanted)| wanted.stream == stream);
        stale.for_each(|(branch, _)| *branch = None);
        self.leading.take_if(|_| stream == 0);
        let planned = self.plan.0.streams[stream].as_ref().expect("it is read");
        let mut shared = planned.open[number].lock();
        let part = match shared.upgrade() {
            Some(part) => part,
            None => {
                let (file, stream) = self.plan.data().chain(stream).parts[number].open()?;
                let branches = self.plan.wanted().iter().map(|_| OnceLock::new()).collect();
                Arc::new(OpenPart {
                    file,
                    stream,
                    branches,
                    leading: Box::default(),
                    pairings: Mutex::default(),
                })
            }
        };
        *shared = Arc::downgrade(&part);
        let _earlier = planned.last.lock().replace(part.clone());
        self.parts[stream] = Some(Attached { number, part, pairing: None });
        Ok(())
    }

    fn part(&self, stream: usize) -> &Arc<OpenPart> {
        &self.parts[stream].as_ref().expect("it has been attached").part
    }

    pub(super) fn leading(&mut self) -> Result<&mut (IdentityReader, RunReader)> {
        if self.leading.is_none() {
            let OpenPart { stream, leading, .. } = &**self.part(0);
            self.leading =
                Some(leading.get_or_init(|| Ok((stream.identity_reader()?, stream.run_reader()?))).clone()?);
        }
        Ok(self.leading.as_mut().expect("just opened"))
    }

    /// Pairs the leading stream's part `leading`, which is attached, with part `number` of `stream`.
    fn pairing(&mut self, stream: usize, number: usize, leading: usize) -> Result<&mut Pairing> {
        self.attach(stream, number)?;
        let (data, ours) = (self.plan.data(), self.part(0).clone());
        let Attached { part, pairing, .. } = self.parts[stream].as_mut().expect("just attached");
        if pairing.as_ref().is_none_or(|(with, _)| *with != leading) {
            let mut shared = ours.pairings.lock();
            let new = match (shared.get(&[stream, number]), data.link(stream)?.method) {
                (Some(known), _) => known.clone(),
                (None, Method::Asked(PairBy::Position)) => {
                    Pairing::shifted(data.leading().range_of(leading), data.chain(stream).range_of(number))
                }
                (None, method) => {
                    let keys = data.reading().sync_keys.as_deref().map(|keys| keys as _);
                    Pairing::by(method, &ours.stream, &part.stream, keys)?
                }
            };
            if shared.len() >= KEPT_PAIRINGS {
                shared.clear();
            }
            shared.insert([stream, number], new.clone());
            *pairing = Some((leading, new));
        }
        Ok(&mut pairing.as_mut().expect("just made").1)
    }

    /// This thread's reader of `wanted`, unless the file lacks that branch. Its stream must be attached.
    pub(super) fn branch(&mut self, wanted: usize) -> Result<Option<&mut (Branch, BranchReader)>> {
        if self.branches[wanted].is_none() {
            let super::Wanted { stream, branch: name, view } = &self.plan.wanted()[wanted];
            let part = self.part(*stream);
            let open = || match part.stream.branch(name) {
                Ok(branch) => branch.reader(view).map(|reader| Some((branch, reader))),
                Err(error) if part.stream.branch_names().contains(name) => Err(error),
                Err(_) => Ok(None),
            };
            self.branches[wanted] = part.branches[wanted].get_or_init(open).clone()?;
        }
        Ok(self.branches[wanted].as_mut())
    }
}

/// Of two files that each have some events: the one that has the first event, with its entries up to where the other
/// is needed. Of an event that both have, `one`'s counts.
fn earlier(one: (usize, Positions), other: (usize, Positions)) -> (usize, Positions) {
    let len = one.1.len();
    let needs_one = (0..len).find(|&row| one.1.get(row).is_some()).unwrap_or(len);
    let needs_other =
        (0..len).find(|&row| one.1.get(row).is_none() && other.1.get(row).is_some()).unwrap_or(len);
    let ((part, entries), end) =
        if needs_one <= needs_other { (one, needs_other) } else { (other, needs_one) };
    (part, entries.pick(&Positions::Range(0..end as u64)))
}
