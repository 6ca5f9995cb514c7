//! Reads a series whose type is known at run time.

use std::ops::Range;

use super::limits::{self, MAX_READ_BYTES};
use super::{Budget, Layout, Series, Source};
use crate::chunks::ChunkReader;
use crate::columns::{ColumnReader, MASK, outline};
use crate::tables::RowReader;
use crate::{Array, Context, ErrorKind, Result, Type};

/// Bytes of values fetched together while entries are read in order. They should stay in the processor's cache.
const BATCH_BYTES: u64 = 64 << 10;

/// Reading this many bytes that nobody wants costs no more than fetching a value on its own.
const SKIPPED_BYTES: u64 = 4 << 10;

/// A batch of several entries that turns out larger than this is given up, and one entry read instead.
pub(crate) const MAX_BATCH_BYTES: u64 = 16 << 20;

/// Reads a series as [`Array`]s. [`Reader`](crate::Reader) does so as a Rust type.
///
/// Entries can be read in any order; ascending order is the fastest, and decodes ahead on the pool's threads.
/// To read on several threads, give each a clone.
pub struct ArrayReader {
    series: Series,
    view: Type,
    lists_blanks: bool,
    source: Box<dyn Source>,
    mask: Option<ChunkReader>,
    places: Vec<i64>,
    batch: Array,
    /// An empty batch.
    empty: Array,
    /// The values that `batch` holds.
    held: Range<u64>,
    /// How many values the next batch takes, if it follows on from this one.
    batch_len: u64,
    /// How far past this batch a value counts as following on.
    reach: u64,
}

impl Series {
    /// Reads the fields that `view` names, in its order. For all of them, pass [`ty`](Self::ty).
    pub fn reader(&self, view: &Type) -> Result<ArrayReader> {
        let Self { group, schema } = self;
        schema.ty.check_view(view).at(|| group.place())?;
        let source: Box<dyn Source> = match schema.layout {
            Layout::Columns => Box::new(ColumnReader::open(group, &schema.ty, view)?),
            Layout::Rows => Box::new(RowReader::open(group, &schema.ty, view)?),
        };
        let mask =
            schema.is_masked().then(|| ChunkReader::open(group, MASK, size_of::<i64>())).transpose()?;
        let (series, batch) = (self.clone(), Array::new(view));
        Ok(ArrayReader {
            series,
            view: view.clone(),
            lists_blanks: limits::lists_blanks(&schema.ty),
            source,
            mask,
            places: Vec::new(),
            empty: batch.clone(),
            batch,
            held: 0..0,
            batch_len: 1,
            reach: 0,
        })
    }
}

impl Clone for ArrayReader {
    fn clone(&self) -> Self {
        Self {
            series: self.series.clone(),
            view: self.view.clone(),
            lists_blanks: self.lists_blanks,
            source: self.source.share(),
            mask: self.mask.clone(),
            places: Vec::new(),
            batch: self.empty.clone(),
            empty: self.empty.clone(),
            held: 0..0,
            batch_len: 1,
            reach: 0,
        }
    }
}

impl ArrayReader {
    /// The bytes that the view's columns hold for all entries, once decoded. It reads none of them. In the row
    /// layout, a value that repeats counts once.
    pub fn bytes(&self) -> u64 {
        let mask = self.mask.as_ref().map_or(0, |mask| mask.len().saturating_mul(mask.width() as u64));
        self.source.bytes().saturating_add(mask)
    }

    /// The series being read.
    pub fn series(&self) -> &Series {
        &self.series
    }

    /// The type of the arrays that [`entry`](Self::entry) gives.
    pub fn view(&self) -> &Type {
        &self.view
    }

    /// The type of the arrays that [`read`](Self::read) gives: an option of the view if entries may be absent.
    pub fn entry_type(&self) -> Type {
        if self.mask.is_some() { Type::Option(self.view.clone().into()) } else { self.view.clone() }
    }

    /// An array and the place in it of the value of `entry`, or `None` if the entry is absent.
    #[inline]
    pub fn entry(&mut self, entry: u64) -> Result<Option<(&Array, usize)>> {
        let value =
            if self.mask.is_none() && self.held.contains(&entry) { Some(entry) } else { self.fetch(entry)? };
        Ok(value.map(|value| (&self.batch, (value - self.held.start) as usize)))
    }

    /// A new reader of columns that gives [outlines](outline).
    pub(super) fn outlined(self) -> Self {
        Self { batch: outline(&self.view), empty: outline(&self.view), ..self }
    }

    /// Like [`entry`](Self::entry) for the first of `entries`, with as many of the next as are at hand.
    pub fn run(&mut self, entries: Range<u64>) -> Result<Option<(&Array, Range<usize>)>> {
        let Some((_, at)) = self.entry(entries.start)? else { return Ok(None) };
        let count = if self.mask.is_some() {
            1
        } else {
            entries.end.min(self.held.end).saturating_sub(entries.start)
        };
        Ok(Some((&self.batch, at..at + count as usize)))
    }

    /// The entries `range`, as one array of [`entry_type`](Self::entry_type).
    pub fn read(&mut self, range: Range<u64>) -> Result<Array> {
        let mut array = Array::new(&Type::UNIT);
        self.read_into(range, &mut array).map(|()| array)
    }

    /// Like [`read`](Self::read), but it replaces `out`, which may be any array. If that is of the same shape, as after
    /// an earlier call, its memory is used again. After a failure it is an empty array of `()`.
    pub fn read_into(&mut self, range: Range<u64>, out: &mut Array) -> Result<()> {
        let (mut index, mut array) = match std::mem::replace(out, Array::new(&Type::UNIT)) {
            Array::Option { index, items } if self.mask.is_some() => (index, *items),
            other => (Vec::new(), other),
        };
        reset(&mut array, &self.empty);
        let values = self.values_of(range)?;
        let mut budget = Budget(Some(MAX_READ_BYTES));
        self.source.read(values.clone(), &mut array, &mut budget)?;
        budget.0.ok_or_else(|| self.too_large())?;
        self.check_blanks(&array)?;
        if self.mask.is_some() {
            index.clear();
            index.extend(self.places.iter().map(|&at| if at < 0 { at } else { at - values.start as i64 }));
            array = Array::Option { index, items: array.into() };
        }
        *out = array;
        Ok(())
    }

    /// The values of the entries `range`. With a mask, `places` gets the value of each entry.
    fn values_of(&mut self, range: Range<u64>) -> Result<Range<u64>> {
        let Series { group, schema } = &self.series;
        if range.start > range.end || range.end > schema.entries {
            let cause = format!("no entry {}: there are {}", range.start.max(schema.entries), schema.entries);
            return Err(ErrorKind::NotFound.because(cause).at(group.place()));
        }
        let Some(mask) = &mut self.mask else { return Ok(range) };
        self.places.clear();
        mask.read(range, &mut self.places)?;
        let present = || self.places.iter().filter(|&&at| at != -1).map(|&at| at as u64);
        let first = present().next().unwrap_or(0);
        let values = first..first.saturating_add(present().count() as u64);
        if values.end <= schema.values && present().eq(values.clone()) {
            Ok(values)
        } else {
            Err(mask.damaged("the index does not count up"))
        }
    }

    /// Brings the value of `entry` into the batch, and returns its number.
    fn fetch(&mut self, entry: u64) -> Result<Option<u64>> {
        let Some(value) = self.values_of(entry..entry.saturating_add(1))?.next() else { return Ok(None) };
        if !self.held.contains(&value) {
            // After a short jump a batch still costs less than single entries; after a long one it is wasted.
            let follows =
                (self.held.end..self.held.end + self.reach).contains(&value) && !self.held.is_empty();
            let count = if follows { self.batch_len.min(self.series.present() - value) } else { 1 };
            if !(count > 1 && self.fill(value..value + count, MAX_BATCH_BYTES)?
                || self.fill(value..value + 1, MAX_READ_BYTES)?)
            {
                return Err(self.too_large());
            }
        }
        Ok(Some(value))
    }

    /// Replaces the batch with `values`, unless they exceed `limit` bytes.
    fn fill(&mut self, values: Range<u64>, limit: u64) -> Result<bool> {
        self.held = 0..0;
        self.batch.clear();
        let mut budget = Budget(Some(limit));
        let result = self.source.read(values.clone(), &mut self.batch, &mut budget);
        let (Ok(()), Some(left)) = (&result, budget.0) else {
            self.batch = self.empty.clone();
            return result.map(|()| false);
        };
        let count = values.end - values.start;
        if let Err(error) = self.check_blanks(&self.batch) {
            return if count > 1 { Ok(false) } else { Err(error) };
        }
        let values_in = |bytes| count * bytes / (limit - left).max(count);
        self.reach = values_in(SKIPPED_BYTES).max(4);
        self.batch_len = values_in(BATCH_BYTES).clamp(1, (2 * count).max(self.reach));
        self.held = values;
        Ok(true)
    }

    fn too_large(&self) -> crate::Error {
        limits::too_large().at(self.series.group.place())
    }

    fn check_blanks(&self, array: &Array) -> Result<()> {
        let check = || limits::check_blanks(self.series.ty(), &self.view, array);
        self.lists_blanks.then(check).transpose().map(drop).at(|| self.series.group.place())
    }
}

/// Makes `array` equal to `empty`, and keeps its memory wherever the two have one shape.
fn reset(array: &mut Array, empty: &Array) {
    match (&mut *array, empty) {
        (Array::Scalars(scalar, bytes), Array::Scalars(wanted, _)) => {
            *scalar = *wanted;
            bytes.clear();
        }
        (Array::List { offsets, .. }, Array::List { offsets: start, .. }) => offsets.clone_from(start),
        (Array::Fixed { len, size, .. }, Array::Fixed { size: wanted, .. }) => (*len, *size) = (0, *wanted),
        (Array::Record { len, fields }, Array::Record { fields: wanted, .. })
            if fields.len() == wanted.len() =>
        {
            *len = 0
        }
        (Array::Option { index, .. }, Array::Option { .. }) => index.clear(),
        (Array::Union { tags, index, variants }, Array::Union { variants: wanted, .. })
            if variants.len() == wanted.len() =>
        {
            tags.clear();
            index.clear();
        }
        _ => return array.clone_from(empty),
    }
    array.children_mut().iter_mut().zip(empty.children()).for_each(|(child, empty)| reset(child, empty));
}
