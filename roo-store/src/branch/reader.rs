//! Reads a branch, whatever its format: entry by entry, a range, or the entries that a list names.

use std::ops::Range;

use hdf5_back::{Array, ArrayReader, Type};

use crate::{Positions, Result};

/// Bytes of converted values that are fetched together. They should stay in the processor's cache.
const BATCH_BYTES: u64 = 64 << 10;

/// Entries that lie at most this far apart on average are cheaper to pick from one read than to fetch.
const DENSE: u64 = 8;

/// Reads the entries of a [`Branch`](crate::Branch), in any order; ascending order is the fastest.
///
/// Clones share what they decode, so give one to each thread.
#[derive(Clone)]
pub struct BranchReader(Reader);

#[derive(Clone)]
#[allow(clippy::large_enum_variant, reason = "the large one is the usual one")]
enum Reader {
    Stored(ArrayReader),
    Converting(Box<Converting>),
}

/// Some entries of a branch, each present or absent.
#[derive(Clone, Debug, PartialEq)]
pub struct Values {
    /// The place of each entry's value in `array`, counting up, or -1 if it is absent. `None` if all are present.
    pub places: Option<Vec<i64>>,
    /// The values of those that are present.
    pub array: Array,
}

/// What a format has to offer for a [`BranchReader`].
pub trait EntrySource: Send + Sync {
    /// The entries `entries`.
    fn read(&mut self, entries: Range<u64>) -> Result<Values>;

    /// About the bytes that all entries take once they are decoded.
    fn bytes(&self) -> u64;

    /// A source for another thread, which shares what is decoded.
    fn share(&self) -> Box<dyn EntrySource>;
}

impl BranchReader {
    pub(crate) fn stored(reader: ArrayReader) -> Self {
        Self(Reader::Stored(reader))
    }

    pub(super) fn converting(source: Box<dyn EntrySource>, entries: u64, stored: Type, view: Type) -> Self {
        let batch = Array::new(&view).into();
        Self(Reader::Converting(Box::new(Converting { source, entries, stored, view, batch, held: 0..0 })))
    }

    /// The reader underneath, if every entry is there and is stored as the view has it.
    pub(crate) fn as_plain(&self) -> Option<&ArrayReader> {
        let Reader::Stored(reader) = &self.0 else { return None };
        (reader.entry_type() == *reader.view()).then_some(reader)
    }

    /// The type of the values that it gives.
    pub fn view(&self) -> &Type {
        match &self.0 {
            Reader::Stored(reader) => reader.view(),
            Reader::Converting(reader) => &reader.view,
        }
    }

    /// About the bytes that all entries take once they are decoded.
    pub fn bytes(&self) -> u64 {
        match &self.0 {
            Reader::Stored(reader) => reader.bytes(),
            Reader::Converting(reader) => reader.source.bytes(),
        }
    }

    /// An array and the place in it of the value of `entry`, or `None` if the entry is absent.
    #[inline]
    pub fn entry(&mut self, entry: u64) -> Result<Option<(&Array, usize)>> {
        match &mut self.0 {
            Reader::Stored(reader) => reader.entry(entry),
            Reader::Converting(reader) => {
                Ok(reader.run(entry..entry + 1)?.map(|(array, run)| (array, run.start)))
            }
        }
    }

    /// Like [`entry`](Self::entry) for the first of `entries`, with as many of the next as are at hand.
    pub fn run(&mut self, entries: Range<u64>) -> Result<Option<(&Array, Range<usize>)>> {
        match &mut self.0 {
            Reader::Stored(reader) => reader.run(entries),
            Reader::Converting(reader) => reader.run(entries),
        }
    }

    /// The entries `entries`.
    pub fn read(&mut self, entries: Range<u64>) -> Result<Values> {
        match &mut self.0 {
            Reader::Stored(reader) => EntrySource::read(reader, entries),
            Reader::Converting(reader) => reader.read(entries),
        }
    }

    /// The entries that `entries` names, in its order. Where it names none, the value is absent.
    pub fn gather(&mut self, entries: &Positions) -> Result<Values> {
        let Some(bounds) = entries.bounds() else { return Ok(Values::absent(self.view(), entries.len())) };
        if let Positions::Range(entries) = entries {
            return self.read(entries.clone());
        }
        if entries.missing() == 0 && bounds.end - bounds.start <= DENSE * entries.len() as u64 {
            let within =
                |run: Range<u64>| (run.start - bounds.start) as usize..(run.end - bounds.start) as usize;
            let ranges: Vec<_> = entries.runs().flatten().map(within).collect();
            return Ok(self.read(bounds)?.take(&ranges));
        }
        let (mut places, mut array) = (Vec::with_capacity(entries.len()), Array::new(self.view()));
        for run in entries.runs() {
            let Some(mut left) = run else {
                places.push(-1);
                continue;
            };
            while !left.is_empty() {
                let (before, first) = (places.len(), array.len() as i64);
                match self.run(left.clone()) {
                    Ok(Some((source, run))) => {
                        places.extend(first..first + run.len() as i64);
                        array.extend_from(source, run);
                    }
                    Ok(None) => places.push(-1),
                    // A batch reaches past what is asked for, and damage there is no reason to fail.
                    Err(_) => {
                        let alone = self.read(left.start..left.start + 1)?.array;
                        places.push(if alone.is_empty() { -1 } else { first });
                        array.extend_from(&alone, 0..alone.len());
                    }
                }
                left.start += (places.len() - before) as u64;
            }
        }
        Ok(Values::new(places, array))
    }
}

impl Values {
    /// The values `array`, at `places`.
    pub fn new(places: Vec<i64>, array: Array) -> Self {
        Self { places: (places.len() > array.len()).then_some(places), array }
    }

    /// `len` absent entries of the type `ty`.
    pub fn absent(ty: &Type, len: usize) -> Self {
        Self::new(vec![-1; len], Array::new(ty))
    }

    /// The entries that an array of options stands for.
    pub fn from_options(options: Array) -> Self {
        match options {
            Array::Option { index, items } => Self::new(index, *items),
            present => present.into(),
        }
    }

    /// An option for each entry.
    pub fn into_options(self) -> Array {
        let index = self.places.unwrap_or_else(|| (0..self.array.len() as i64).collect());
        Array::Option { index, items: self.array.into() }
    }

    /// The place in `array` of the value of entry `at`, unless it is absent.
    #[inline]
    pub fn place(&self, at: usize) -> Option<usize> {
        self.places.as_ref().map_or(Some(at), |places| places[at].try_into().ok())
    }

    /// The entries in each of `ranges`, end to end.
    pub fn take(self, ranges: &[Range<usize>]) -> Self {
        if self.places.is_none() {
            return self.array.take(ranges).into();
        }
        Self::from_options(self.into_options().take(ranges))
    }
}

impl From<Array> for Values {
    fn from(array: Array) -> Self {
        Self { places: None, array }
    }
}

impl EntrySource for ArrayReader {
    fn read(&mut self, entries: Range<u64>) -> Result<Values> {
        let series = self.series();
        let is_masked = series.present() < series.entries() || matches!(series.ty(), Type::Option(_));
        let array = ArrayReader::read(self, entries)?;
        Ok(if is_masked { Values::from_options(array) } else { array.into() })
    }

    fn bytes(&self) -> u64 {
        ArrayReader::bytes(self)
    }

    fn share(&self) -> Box<dyn EntrySource> {
        Box::new(self.clone())
    }
}

/// Reads values that are of another format or type than is wanted.
struct Converting {
    source: Box<dyn EntrySource>,
    entries: u64,
    /// The view that `source` gives.
    stored: Type,
    view: Type,
    batch: Values,
    /// The entries that `batch` holds.
    held: Range<u64>,
}

impl Converting {
    fn read(&mut self, entries: Range<u64>) -> Result<Values> {
        let Values { places, array } = self.source.read(entries)?;
        Ok(Values { places, array: array.widen(&self.stored, &self.view) })
    }

    #[inline]
    fn run(&mut self, entries: Range<u64>) -> Result<Option<(&Array, Range<usize>)>> {
        if !self.held.contains(&entries.start) {
            self.fetch(entries.start)?;
        }
        let at_hand = (entries.end.min(self.held.end) - entries.start) as usize;
        let count = if self.batch.places.is_some() { 1 } else { at_hand };
        let place = self.batch.place((entries.start - self.held.start) as usize);
        Ok(place.map(|place| (&self.batch.array, place..place + count)))
    }

    fn fetch(&mut self, entry: u64) -> Result<()> {
        let len = BATCH_BYTES / self.source.bytes().div_ceil(self.entries.max(1)).max(1);
        let entries = entry..entry.saturating_add(len).min(self.entries).max(entry.saturating_add(1));
        self.held = 0..0;
        self.batch = self.read(entries.clone())?;
        self.held = entries;
        Ok(())
    }
}

impl Clone for Converting {
    fn clone(&self) -> Self {
        Self {
            source: self.source.share(),
            entries: self.entries,
            stored: self.stored.clone(),
            view: self.view.clone(),
            batch: Array::new(&self.view).into(),
            held: 0..0,
        }
    }
}
