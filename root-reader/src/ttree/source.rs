//! Reads the entries of one branch that has baskets of its own.

use std::ops::Range;
use std::sync::Arc;
use std::vec;

use roo_arrays::Array;

use super::basket::{Basket, Slot, SlotOf};
use crate::buffers::{integer, push_length};
use crate::cache::Cache;
use crate::container::Storage;
use crate::cursor::{Cursor, to_count};
use crate::error::{Cause, Result, damaged, ensure, unsupported};
use crate::ranges::overlapping;
use crate::streamer::{Decoder, Layout};

pub(super) struct Source {
    pub name: String,
    pub slots: Arc<[Slot]>,
    pub baskets: Arc<Cache<SlotOf>>,
    pub layout: Layout,
    /// An array of no entries.
    pub empty: Array,
    /// Whether an entry is a list of such values: a counted array, or one member of a split
    /// collection. The first of `counters`, if there is any, holds its length.
    pub repeated: bool,
    /// Whether it is the latter.
    pub is_in_collection: bool,
    pub counters: Vec<Counter>,
}

/// A branch, or one leaf of it, that holds the lengths of arrays.
#[derive(Clone)]
pub(super) struct Counter {
    pub source: Arc<Source>,
    pub leaf: usize,
}

type Counts = Vec<vec::IntoIter<usize>>;

impl Source {
    pub fn read(&self, storage: &Storage, entries: Range<u64>) -> Result<Array> {
        let mut out = self.empty.clone();
        // Counters are read only when a basket's own offsets do not suffice.
        let mut counts = None;
        let slots: Vec<_> = overlapping(&self.slots, entries, |slot| &slot.entries).collect();
        let end = slots.last().map_or(0, |(slot, _)| slot.entries.end);
        for (slot, wanted) in slots {
            let wanted = wanted.start as usize..wanted.end as usize;
            let mut append = || {
                let piece = SlotOf::new(&self.slots, slot);
                let basket =
                    self.baskets.get(&piece, wanted.len() as u64, |piece| piece.slot().load(storage))?;
                let len = (slot.entries.end - slot.entries.start) as usize;
                if self.append_at_once(&basket, len, wanted.clone(), &mut out)? {
                    counts = None;
                    return Ok(());
                }
                let first = if basket.offsets.is_some() { wanted.start } else { 0 };
                let counts = match &mut counts {
                    Some(counts) => counts,
                    None => counts.insert(self.counts(storage, slot.entries.start + first as u64..end)?),
                };
                self.append_each(&basket, len, wanted.clone(), counts, &mut out)
            };
            append().map_err(|cause| {
                cause.within(format!("basket of {} for entries {:?}", self.name, slot.entries))
            })?;
        }
        Ok(out)
    }

    /// Fails if one of the first `baskets` is intact but cannot be decoded. Nothing else gives away a class with a
    /// hand-written streamer, or a pointer that is not always null.
    pub fn try_out(&self, storage: &Storage, baskets: usize) -> Result<()> {
        for slot in self.slots.iter().take(baskets) {
            let is_intact = |source: &Self| {
                let mut slots = overlapping(&source.slots, slot.entries.clone(), |slot| &slot.entries);
                slots.all(|(slot, _)| slot.load(storage).is_ok())
            };
            match self.read(storage, slot.entries.clone()) {
                Ok(_) => {}
                // Damage is reported to whoever reads the branch.
                Err(_)
                    if !is_intact(self)
                        || !self.counters.iter().all(|counter| is_intact(&counter.source)) => {}
                Err(cause @ (Cause::Unsupported(_) | Cause::Io(_))) => return Err(cause),
                Err(cause) => {
                    return Err(unsupported!(
                        "it is not stored as the file describes it ({})",
                        cause.reason()
                    ));
                }
            }
        }
        Ok(())
    }

    /// The fast path, for values of constant size. Gives whether it applies.
    fn append_at_once(
        &self,
        basket: &Basket,
        len: usize,
        wanted: Range<usize>,
        out: &mut Array,
    ) -> Result<bool> {
        let Some(size) = self.layout.size() else { return Ok(false) };
        let (bytes, out) = match (&basket.offsets, out) {
            (_, out) if !self.repeated => {
                let stored = basket.data.len();
                ensure!(
                    size.checked_mul(len) == Some(stored),
                    "{stored} bytes are not {len} entries of {size}"
                );
                (wanted.start * size..wanted.end * size, out)
            }
            (Some(starts), Array::List { offsets, items }) => {
                append_offsets(&starts[wanted.start..=wanted.end], size, offsets)?;
                (starts[wanted.start] as usize..starts[wanted.end] as usize, &mut **items)
            }
            _ => return Ok(false),
        };
        let mut decoder = Decoder { cursor: Cursor::new(&basket.data[bytes.clone()]), counts: &mut [] };
        decoder.decode(&self.layout, bytes.len() / size, out).map(|()| true)
    }

    fn append_each(
        &self,
        basket: &Basket,
        len: usize,
        wanted: Range<usize>,
        counts: &mut Counts,
        out: &mut Array,
    ) -> Result<()> {
        let mut decoder = Decoder { cursor: Cursor::new(&basket.data), counts };
        let Some(offsets) = &basket.offsets else {
            // Without offsets, only decoding the whole basket shows where an entry lies.
            let mut skipped = self.empty.clone();
            for entry in 0..len {
                let start = decoder.cursor.position();
                self.entry(&mut decoder, if wanted.contains(&entry) { out } else { &mut skipped })?;
                let is_delimited = decoder.cursor.position() > start || !self.counters.is_empty();
                ensure!(is_delimited, "nothing tells where its entries begin");
            }
            let left = decoder.cursor.rest().len();
            ensure!(left == 0, "{left} bytes follow its last entry");
            return Ok(());
        };
        for entry in wanted {
            decoder.cursor = Cursor::new(&basket.data[offsets[entry] as usize..offsets[entry + 1] as usize]);
            let len = self.entry(&mut decoder, out)?;
            let left = decoder.cursor.rest().len();
            // The member of an empty collection may still have its frame.
            let is_bare_frame = len == 0 && matches!(self.layout, Layout::Framed(_));
            ensure!(left == 0 || is_bare_frame, "its entry {entry} has {left} bytes too many");
        }
        Ok(())
    }

    /// Gives the number of values in the entry.
    fn entry(&self, decoder: &mut Decoder, out: &mut Array) -> Result<usize> {
        match out {
            Array::List { offsets, items } if self.repeated => {
                let len = decoder.next_count(0)?;
                push_length(offsets, len);
                decoder.decode(&self.layout, len, items).map(|()| len)
            }
            out => decoder.decode(&self.layout, 1, out).map(|()| 1),
        }
    }

    fn counts(&self, storage: &Storage, entries: Range<u64>) -> Result<Counts> {
        self.counters.iter().map(|counter| Ok(counter.read(storage, entries.clone())?.into_iter())).collect()
    }
}

/// Closes a list for each pair of neighbours in `starts`, which count bytes, for items of `size` bytes.
fn append_offsets(starts: &[u32], size: usize, offsets: &mut Vec<i64>) -> Result<()> {
    let base = offsets[offsets.len() - 1];
    let ends = starts[1..].iter().map(|end| (end - starts[0]) as usize);
    // A division for each entry would take longer than all else that is done to it.
    let remainders = if size.is_power_of_two() {
        offsets.extend(ends.clone().map(|end| base + (end >> size.trailing_zeros()) as i64));
        ends.fold(0, |bits, end| bits | end) & (size - 1)
    } else {
        offsets.extend(ends.clone().map(|end| base + (end / size) as i64));
        ends.fold(0, |bits, end| bits | (end % size))
    };
    ensure!(remainders == 0, "an entry does not hold whole items of {size} bytes");
    Ok(())
}

impl Counter {
    pub fn read(&self, storage: &Storage, entries: Range<u64>) -> Result<Vec<usize>> {
        let array = self.source.read(storage, entries)?;
        let leaf = match &array {
            Array::Record { fields, .. } => &fields[self.leaf],
            Array::List { items, .. } => items,
            array => array,
        };
        let Array::Scalars(scalar, values) = leaf else {
            return Err(damaged!("its counter {} is not a number", self.source.name));
        };
        (0..leaf.len()).map(|index| to_count(integer(values, *scalar, index))).collect()
    }
}
