//! Reads a series whose type is known at run time.

use std::ops::Range;
use std::sync::Arc;

use roo_arrays::awkward::MASK;

use super::{Layout, Series, limits};
use crate::budget::{Budget, MAX_BATCH_BYTES, MAX_READ_BYTES};
use crate::chunks::{ChunkReader, Element, Segments};
use crate::columns::{ColumnReader, count_up};
use crate::row_layout::RowReader;
use crate::{Array, Context, ErrorKind, Result, Scalar, Type};

/// Bytes of values fetched together while entries are read in order. They should stay in the processor's cache.
const BATCH_BYTES: u64 = 64 << 10;

/// Reading this many bytes that nobody wants costs no more than fetching a value on its own.
const SKIPPED_BYTES: u64 = 4 << 10;

/// Entries whose presence is fetched together while they are read in order.
const MASK_BATCH_LEN: u64 = 512;

/// Reads a series as [`Array`]s. [`Reader`](crate::Reader) does so as a Rust type.
///
/// Entries can be read in any order; ascending order is the fastest, and decodes ahead on the pool's threads.
/// To read on several threads, give each a clone. Clones share the chunks that they decode, so
/// threads that read neighbouring ranges in ascending order decode each chunk once.
pub struct ArrayReader {
    shared: Arc<Shared>,
    pub(super) source: Source,
    mask: Option<Mask>,
    batch: Array,
    /// The values that `batch` holds.
    held: Range<u64>,
    /// How many values the next batch takes, if it follows on from this one.
    batch_len: u64,
    /// How far past this batch a value counts as following on.
    reach: u64,
}

struct Shared {
    series: Series,
    view: Type,
    lists_blanks: bool,
    /// An empty batch.
    empty: Array,
}

#[derive(Clone)]
pub(super) enum Source {
    Columns(ColumnReader),
    Rows(Box<RowReader>),
}

/// Tells which entries are present.
#[derive(Clone)]
struct Mask {
    column: ChunkReader,
    /// For each of the `entries`, -1 or the place of its value among the `values`.
    places: Vec<i64>,
    entries: Range<u64>,
    values: Range<u64>,
}

impl Series {
    /// Reads the fields that `view` names, in its order. For all of them, pass [`ty`](Self::ty).
    pub fn reader(&self, view: &Type) -> Result<ArrayReader> {
        let Self { group, schema } = self;
        schema.ty.check_view(view).at(|| group.place())?;
        let source = match schema.layout {
            Layout::Columns => Source::Columns(ColumnReader::open(group, &schema.ty, view)?),
            Layout::Rows => Source::Rows(RowReader::open(group, &schema.ty, view)?.into()),
        };
        let open_mask = || ChunkReader::open(group, &Segments::default(), MASK, Element::Scalar(Scalar::I64));
        let (lists_blanks, empty) = (limits::lists_blanks(&schema.ty), Array::new(view));
        let shared = Shared { series: self.clone(), view: view.clone(), lists_blanks, empty };
        Ok(ArrayReader::new(shared.into(), source, schema.is_masked().then(open_mask).transpose()?))
    }
}

impl Clone for ArrayReader {
    fn clone(&self) -> Self {
        Self::new(
            self.shared.clone(),
            self.source.clone(),
            self.mask.as_ref().map(|mask| mask.column.clone()),
        )
    }
}

impl ArrayReader {
    fn new(shared: Arc<Shared>, source: Source, mask: Option<ChunkReader>) -> Self {
        let mask = mask.map(|column| Mask { column, places: Vec::new(), entries: 0..0, values: 0..0 });
        Self { shared, source, mask, batch: Array::new(&Type::UNIT), held: 0..0, batch_len: 1, reach: 0 }
    }

    /// The bytes that the view's columns hold for all entries, once decoded. It reads none of them. In the row
    /// layout, a value that repeats counts once.
    pub fn bytes(&self) -> u64 {
        let mut bytes = self.mask.as_ref().map_or(0, |mask| mask.column.bytes());
        match &self.source {
            Source::Columns(columns) => {
                columns.for_each(|column| bytes = bytes.saturating_add(column.bytes()))
            }
            Source::Rows(rows) => bytes = bytes.saturating_add(rows.bytes()),
        }
        bytes
    }

    /// Has the pool decode the first chunk of each column.
    fn prefetch(&self) {
        match &self.source {
            Source::Columns(columns) => columns.for_each(ChunkReader::prefetch),
            Source::Rows(rows) => rows.prefetch(),
        }
    }

    /// The series being read.
    pub fn series(&self) -> &Series {
        &self.shared.series
    }

    /// The type of the arrays that [`entry`](Self::entry) gives.
    pub fn view(&self) -> &Type {
        &self.shared.view
    }

    /// The type of the arrays that [`read`](Self::read) gives: an option of the view if entries may be absent.
    pub fn entry_type(&self) -> Type {
        if self.mask.is_some() { Type::Option(self.view().clone().into()) } else { self.view().clone() }
    }

    /// An array and the place in it of the value of `entry`, or `None` if the entry is absent.
    #[inline]
    pub fn entry(&mut self, entry: u64) -> Result<Option<(&Array, usize)>> {
        let value =
            if self.mask.is_none() && self.held.contains(&entry) { Some(entry) } else { self.fetch(entry)? };
        Ok(value.map(|value| (&self.batch, (value - self.held.start) as usize)))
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
        let (values, mut array) = (self.values_of(range)?, Array::new(&Type::UNIT));
        self.read_values(values, &mut array, MAX_READ_BYTES)?.ok_or_else(|| self.too_large())?;
        self.check_blanks(&array)?;
        let Some(mask) = &mut self.mask else { return Ok(array) };
        mask.entries = 0..0;
        Ok(Array::Option { index: std::mem::take(&mut mask.places), items: array.into() })
    }

    /// Decodes the entries `range` onto the end of `out`, which is an array of the view. It refuses a series whose entries
    /// may be absent. After a failure `out` is unusable.
    pub fn append_to(&mut self, range: Range<u64>, out: &mut Array) -> Result<()> {
        if self.mask.is_some() {
            return Err(ErrorKind::Unsupported
                .because("its entries may be absent")
                .at(self.series().group.place()));
        }
        let (values, mut budget) = (self.values_of(range)?, Budget::new(MAX_READ_BYTES));
        match &mut self.source {
            Source::Columns(columns) => columns.read(values, out, &mut budget)?,
            Source::Rows(rows) => rows.read(values, out, &mut budget)?,
        }
        if budget.is_spent() { Err(self.too_large()) } else { self.check_blanks(out) }
    }

    /// For each of the entries `range`, -1 or the place of its value among those that the second result names. `None` if
    /// all entries are present.
    pub(super) fn places(&mut self, range: Range<u64>) -> Result<Option<(&[i64], Range<u64>)>> {
        let values = self.values_of(range)?;
        Ok(self.mask.as_ref().map(|mask| (&mask.places[..], values)))
    }

    /// Replaces `out` with `values`, and returns their bytes, unless those exceed `limit`.
    fn read_values(&mut self, values: Range<u64>, out: &mut Array, limit: u64) -> Result<Option<u64>> {
        if values.start == 0 && !values.is_empty() {
            self.prefetch();
        }
        reset(out, &self.shared.empty);
        let mut budget = Budget::new(limit);
        match &mut self.source {
            Source::Columns(columns) => columns.read(values, out, &mut budget)?,
            Source::Rows(rows) => rows.read(values, out, &mut budget)?,
        }
        Ok(budget.left().map(|left| limit - left))
    }

    /// The values of the entries `range`. A mask then holds their places.
    fn values_of(&mut self, range: Range<u64>) -> Result<Range<u64>> {
        let Series { group, schema } = &self.shared.series;
        if range.start > range.end || range.end > schema.entries {
            let cause = format!("no entry {}: there are {}", range.start.max(schema.entries), schema.entries);
            return Err(ErrorKind::NotFound.because(cause).at(group.place()));
        }
        let Some(Mask { column, places, entries, values }) = &mut self.mask else { return Ok(range) };
        *entries = 0..0;
        places.clear();
        *values = count_up(column, range.clone(), places, 0)?;
        if values.end > schema.values {
            return Err(column.damaged("the index does not count up"));
        }
        *entries = range;
        Ok(values.clone())
    }

    /// The number of the value of `entry`, if it has one.
    fn value_of(&mut self, entry: u64) -> Result<Option<u64>> {
        let Some(known) = self.mask.as_ref().map(|mask| mask.entries.clone()) else {
            return self.values_of(entry..entry.saturating_add(1)).map(|_| Some(entry));
        };
        if !known.contains(&entry) {
            let count =
                if (known.end..known.end + MASK_BATCH_LEN / 8).contains(&entry) { MASK_BATCH_LEN } else { 1 };
            self.values_of(
                entry..entry.saturating_add(count).min(self.series().entries()).max(entry.saturating_add(1)),
            )?;
        }
        let Mask { places, entries, values, .. } = self.mask.as_ref().expect("just seen");
        Ok(u64::try_from(places[(entry - entries.start) as usize]).ok().map(|place| values.start + place))
    }

    /// Brings the value of `entry` into the batch, and returns its number.
    fn fetch(&mut self, entry: u64) -> Result<Option<u64>> {
        let Some(value) = self.value_of(entry)? else { return Ok(None) };
        if !self.held.contains(&value) {
            // After a short jump a batch still costs less than single entries; after a long one it is wasted.
            let follows =
                (self.held.end..self.held.end + self.reach).contains(&value) && !self.held.is_empty();
            let count = if follows { self.batch_len.min(self.series().present() - value) } else { 1 };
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
        let mut batch = std::mem::replace(&mut self.batch, Array::new(&Type::UNIT));
        let Some(used) = self.read_values(values.clone(), &mut batch, limit)? else { return Ok(false) };
        self.batch = batch;
        let count = values.end - values.start;
        if let Err(error) = self.check_blanks(&self.batch) {
            return if count > 1 { Ok(false) } else { Err(error) };
        }
        let values_in = |bytes| count * bytes / used.max(count);
        self.reach = values_in(SKIPPED_BYTES).max(4);
        self.batch_len = values_in(BATCH_BYTES).clamp(1, (2 * count).max(self.reach));
        self.held = values;
        Ok(true)
    }

    fn too_large(&self) -> crate::Error {
        limits::too_large().at(self.series().group.place())
    }

    fn check_blanks(&self, array: &Array) -> Result<()> {
        let check = || limits::check_blanks(self.series().ty(), self.view(), array);
        self.shared.lists_blanks.then(check).transpose().map(drop).at(|| self.series().group.place())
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
