//! Baskets: the compressed runs of entries that make up a branch.

use std::ops::Range;
use std::sync::Arc;

use crate::cache::{Piece, PieceId};
use crate::container::{Key, Scratch, Storage, decompress};
use crate::cursor::{Cursor, to_count};
use crate::error::{Result, damaged, ensure, unsupported};
use crate::ranges::Extent;
use crate::streamer::{Graph, Object};

/// The one I/O feature: the table of offsets holds sizes, or is left out where a counter implies it.
const GENERATE_OFFSETS: u8 = 1;

/// A basket, and where to find it.
pub(super) struct Slot {
    pub entries: Range<u64>,
    /// An estimate of the uncompressed size.
    pub bytes: u64,
    place: Place,
}

/// One of a branch's baskets.
pub(super) struct SlotOf {
    slots: Arc<[Slot]>,
    number: usize,
}

impl SlotOf {
    pub fn new(slots: &Arc<[Slot]>, slot: &Slot) -> Self {
        Self {
            slots: slots.clone(),
            number: slots.partition_point(|other| other.entries.start < slot.entries.start),
        }
    }

    pub fn slot(&self) -> &Slot {
        &self.slots[self.number]
    }
}

impl Piece for SlotOf {
    type Content = Basket;

    fn id(&self) -> PieceId {
        PieceId { column: self.slots.as_ptr().addr(), number: self.number as u64 }
    }

    fn len(&self) -> u64 {
        self.slot().entries.end - self.slot().entries.start
    }

    fn bytes(&self) -> u64 {
        self.slot().bytes
    }

    fn next(&self) -> Option<Self> {
        (self.number + 1 < self.slots.len())
            .then(|| Self { slots: self.slots.clone(), number: self.number + 1 })
    }
}

enum Place {
    File {
        position: u64,
        len: usize,
    },
    /// Saved inside the tree, because it was still being filled.
    Embedded(Vec<u8>),
    /// Reported only when read, so that the other branches stay readable.
    Missing,
}

pub(super) struct Basket {
    pub data: Scratch,
    /// Where each entry begins in `data`, and where the last one ends.
    pub offsets: Option<Vec<u32>>,
}

/// The entries of the tree that `branch` has. One that was filled less often than its tree has the first ones, as
/// in ROOT, unless it says where it begins.
pub(super) fn filled(branch: &Object, tree_entries: u64) -> Result<Range<u64>> {
    let (first, entries) = (branch.integer("fFirstEntry").unwrap_or(0), branch.integer("fEntries")?);
    ensure!(first >= 0 && entries >= 0, "it has {entries} entries from {first} on");
    let filled = first as u64..first as u64 + entries as u64;
    if filled.end > tree_entries {
        return Err(unsupported!("it has {} entries, but its tree has {tree_entries}", filled.end));
    }
    Ok(filled)
}

/// The baskets of `branch`, end to end over the entries that it has.
pub(super) fn slots(graph: &Graph, branch: &Object, filled: &Range<u64>) -> Result<Vec<Slot>> {
    let (mut start, entries) = (filled.start as i64, filled.end as i64);
    let elsewhere = branch.text("fFileName");
    if !elsewhere.is_empty() {
        return Err(unsupported!("its baskets are in another file, {elsewhere}"));
    }
    let written = to_count(branch.integer("fWriteBasket")?)?;
    let [firsts, positions, lens] =
        ["fBasketEntry", "fBasketSeek", "fBasketBytes"].map(|name| branch.integers(name));
    ensure!(written <= firsts.len().min(positions.len()).min(lens.len()), "its list of baskets is too short");
    let embedded: Vec<_> =
        graph.member(branch, "fBaskets").into_iter().flat_map(|list| graph.slots(list)).collect();
    let expansion =
        (branch.integer("fTotBytes")? as f64 / branch.integer("fZipBytes")?.max(1) as f64).max(1.0);

    let mut slots = Vec::new();
    ensure!(
        filled.is_empty() || firsts.first().is_none_or(|&first| first == start),
        "its first basket is missing"
    );
    for index in 0..=written {
        let end = firsts.get(index + 1).filter(|_| index < written).map_or(entries, |&next| next);
        ensure!((start..=entries).contains(&end), "its baskets are out of order");
        if start == end {
            continue;
        }
        let (place, bytes) = match embedded.get(index).copied().flatten() {
            _ if index < written && positions[index] != 0 => {
                let len = to_count(lens[index])?;
                (Place::File { position: positions[index] as u64, len }, len as f64 * expansion)
            }
            Some(basket) => (Place::Embedded(basket.bytes.to_vec()), basket.bytes.len() as f64),
            None => (Place::Missing, 0.0),
        };
        slots.push(Slot { entries: start as u64..end as u64, bytes: bytes as u64, place });
        start = end;
    }
    Ok(slots)
}

impl Slot {
    pub fn extent(&self) -> Extent {
        let stored_bytes = if let Place::File { len, .. } = self.place { len as u64 } else { self.bytes };
        Extent { entries: self.entries.clone(), bytes: self.bytes, stored_bytes }
    }

    pub fn load(&self, storage: &Storage) -> Result<Basket> {
        match self.place {
            Place::File { position, len } => self.unpack(&storage.read(position, len)?, position),
            Place::Embedded(ref bytes) => self.unpack_embedded(bytes),
            Place::Missing => Err(damaged!("it was never saved")),
        }
    }

    fn unpack(&self, record: &[u8], position: u64) -> Result<Basket> {
        let mut cursor = Cursor::new(record);
        let header = Header::parse(&mut cursor, &self.entries)?;
        let key = &header.key;
        ensure!(
            key.position == position && key.stored_len == record.len(),
            "the tree expects another basket here"
        );
        let mut data = decompress(cursor.at(key.header_len)?.rest(), key.object_len)?;
        let mut table = Cursor::new(&data).at(header.data_len)?;
        let has_table = !table.rest().is_empty() && !header.omits_offsets;
        let offsets = has_table.then(|| header.offsets(&mut table, header.has_sizes)).transpose()?;
        data.truncate(header.data_len);
        Ok(Basket { data, offsets })
    }

    fn unpack_embedded(&self, bytes: &[u8]) -> Result<Basket> {
        let mut cursor = Cursor::new(bytes);
        let header = Header::parse(&mut cursor, &self.entries)?;
        ensure!(header.flag == 1 || header.flag > 10, "it was saved without its data");
        let has_table = header.flag % 10 != 2 && !header.omits_offsets;
        let offsets = has_table.then(|| header.offsets(&mut cursor, false)).transpose()?;
        if has_table && header.flag > 40 {
            let displacements = cursor.count()?;
            cursor.take(4 * displacements)?;
        }
        cursor.take(header.key.header_len)?;
        Ok(Basket { data: Scratch::from_slice(cursor.take(header.data_len)?)?, offsets })
    }
}

struct Header {
    key: Key,
    entries: usize,
    data_len: usize,
    /// Tells which parts of an embedded basket follow.
    flag: u8,
    omits_offsets: bool,
    has_sizes: bool,
}

impl Header {
    fn parse(cursor: &mut Cursor, expected: &Range<u64>) -> Result<Self> {
        let key = Key::parse(cursor)?;
        cursor.take(6)?; // Version and capacity.
        let features = if cursor.i32()? < 0 { cursor.u8()? } else { 0 };
        if features & !GENERATE_OFFSETS != 0 {
            return Err(unsupported!("a basket with the I/O features {features:#b}"));
        }
        let (entries, expected) = (cursor.count()?, expected.end - expected.start);
        ensure!(entries as u64 == expected, "it has {entries} entries instead of {expected}");
        let data_len =
            cursor.count()?.checked_sub(key.header_len).ok_or_else(|| damaged!("it ends in its header"))?;
        let flag = cursor.u8()?;
        Ok(Self {
            key,
            entries,
            data_len,
            flag: flag % 80,
            omits_offsets: flag >= 80,
            has_sizes: features != 0,
        })
    }

    fn offsets(&self, cursor: &mut Cursor, has_sizes: bool) -> Result<Vec<u32>> {
        let len = cursor.count()?;
        ensure!(len >= self.entries, "its table of offsets is too short");
        let stored = cursor.take(4 * len)?.as_chunks().0[..self.entries].iter();
        let mut offsets: Vec<u32> = Vec::with_capacity(self.entries + 1);
        let numbers = stored.map(|&number| u32::from_be_bytes(number));
        if has_sizes {
            numbers.for_each(|size| {
                offsets.push(offsets.last().map_or(0, |previous| previous.saturating_add(size)))
            });
        } else {
            offsets.extend(numbers.map(|position| position.wrapping_sub(self.key.header_len as u32)));
        }
        offsets.push(self.data_len as u32);
        ensure!(offsets[0] == 0 && ascends(&offsets), "its table of offsets is out of order");
        Ok(offsets)
    }
}

/// Unlike `is_sorted` it never stops early, which lets the compiler use vector code.
fn ascends(offsets: &[u32]) -> bool {
    offsets.iter().zip(&offsets[1..]).fold(true, |sorted, (start, end)| sorted & (start <= end))
}
