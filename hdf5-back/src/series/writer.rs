//! Writes a series whose type is known at run time.

use std::sync::atomic::Ordering::Relaxed;

use roo_arrays::awkward::{Form, MASK};

use super::{Layout, SCHEMA, Schema, Storage, limits};
use crate::budget::MAX_READ_BYTES;
use crate::chunks::{ChunkWriter, MAX_CHUNK_BYTES};
use crate::columns::{ColumnWriter, write_form};
use crate::row_layout::RowWriter;
use crate::{Array, Context, Error, ErrorKind, Group, Result, Scalar, Snapshot, Type};

/// Bytes of pushed values that wait for the layout. They should stay in the processor's cache.
const STAGED_BYTES: usize = 64 << 10;

/// Writes a series from [`Array`]s. [`Writer`](crate::Writer) does so from a Rust type.
///
/// A value that is refused leaves no trace. After a failure to store, the writer refuses more.
pub struct ArrayWriter {
    group: Group,
    /// Counts what the sink has, not what is staged.
    pub(super) schema: Schema,
    chunk_bytes: Option<usize>,
    pub(super) sink: Sink,
    staged: Array,
    /// While fewer values are staged, their bytes need no counting.
    surely_fitting: usize,
    lists_blanks: bool,
    /// Made at the first absent entry.
    mask: Option<ChunkWriter>,
    failure: Option<Error>,
}

#[allow(clippy::large_enum_variant, reason = "a series has one")]
pub(super) enum Sink {
    Columns(ColumnWriter),
    Rows(Box<RowWriter>),
}

impl ArrayWriter {
    /// Starts a series of `ty` in the empty `group`.
    pub fn create(group: Group, ty: Type, storage: Storage) -> Result<Self> {
        let Storage { layout, chunk_bytes } = storage;
        ty.validate().at(|| group.place())?;
        if let Some(bytes) = chunk_bytes.filter(|bytes| !(8..=MAX_CHUNK_BYTES).contains(bytes)) {
            let cause = format!("a buffer size of {bytes} bytes is not between 8 and {MAX_CHUNK_BYTES}");
            return Err(ErrorKind::Invalid.because(cause).at(group.place()));
        }
        let sink = match layout {
            Layout::Columns => Sink::Columns(ColumnWriter::create(&group, &ty, chunk_bytes)?),
            Layout::Rows => Sink::Rows(RowWriter::create(&group, &ty, chunk_bytes)?.into()),
        };
        group.outbox()?.unfinished.fetch_add(1, Relaxed);
        let (staged, schema) = (Array::new(&ty), Schema { layout, ty, entries: 0, values: 0 });
        let surely_fitting = value_bytes(&staged).map_or(0, |bytes| STAGED_BYTES / bytes.max(1));
        let lists_blanks = limits::lists_blanks(&schema.ty);
        Ok(Self {
            group,
            schema,
            chunk_bytes,
            sink,
            staged,
            surely_fitting,
            lists_blanks,
            mask: None,
            failure: None,
        })
    }

    /// The group that holds the series.
    pub fn group(&self) -> &Group {
        &self.group
    }

    /// The number of entries so far.
    pub fn entries(&self) -> u64 {
        self.schema.entries + self.staged.len() as u64
    }

    /// The number of entries so far that are present.
    pub fn present(&self) -> u64 {
        self.schema.values + self.staged.len() as u64
    }

    /// Adds the entries that `fill` appends, with [`Array::push`] or [`Array::extend_from`], to the array it is given.
    #[inline]
    pub fn push_with(&mut self, fill: impl FnOnce(&mut Array) -> Result<()>) -> Result<()> {
        let undo = Undo { len: self.staged.len(), array: &mut self.staged };
        if let Err(error) = fill(undo.array) {
            drop(undo);
            return Err(error.at(format!("{}, entry {}", self.group.place(), self.entries())));
        }
        std::mem::forget(undo);
        let is_full = self.staged.len() >= self.surely_fitting && self.staged.bytes() >= STAGED_BYTES;
        if self.failure.is_some() || is_full { self.flush() } else { Ok(()) }
    }

    /// Adds an entry for each of `values`.
    pub fn append(&mut self, values: &Array) -> Result<()> {
        if !values.fits(&self.schema.ty) {
            let cause = format!("the array is not a well-formed {}", self.schema.ty);
            return Err(ErrorKind::Mismatch.because(cause).at(self.group.place()));
        }
        if !self.staged.is_empty() {
            self.flush()?;
        }
        self.guard(|this| this.store(values))
    }

    /// Adds an entry for each of `places`. It is absent if that is -1, and otherwise has the next of `values`. So `places`
    /// is the index of an [`Array::Option`].
    pub fn append_at(&mut self, places: &[i64], values: &Array) -> Result<()> {
        if !values.fits(&self.schema.ty)
            || !places.iter().copied().filter(|&at| at != -1).eq(0..values.len() as i64)
        {
            let cause = format!("the array is not a well-formed option of {}", self.schema.ty);
            return Err(ErrorKind::Mismatch.because(cause).at(self.group.place()));
        }
        if !self.staged.is_empty() {
            self.flush()?;
        }
        self.guard(|this| {
            this.store_values(values).and_then(|()| this.add_entries(places, values.len() as u64))
        })
    }

    /// Adds an entry without a value.
    pub fn push_absent(&mut self) -> Result<()> {
        if !self.staged.is_empty() {
            self.flush()?;
        }
        self.guard(|this| this.add_entries(&[-1], 0))
    }

    /// Shows `snapshot` all that has been added. It must just have been shown the [file](crate::NewFile::track), or
    /// another of its writers.
    pub fn track(&mut self, snapshot: &mut Snapshot) -> Result<()> {
        self.guard(|this| {
            // Storing these would send chunks that the file knew nothing of when it was tracked.
            snapshot.track_array(&mut this.staged)?;
            snapshot.track(&mut this.schema)?;
            if let (Some(bytes), Layout::Columns) = (snapshot.measured(), this.schema.layout) {
                *bytes += Form::new(&this.schema.ty, false).json.to_string().len() as u64;
            }
            match &mut this.sink {
                Sink::Columns(columns) => columns.track(snapshot)?,
                Sink::Rows(rows) => rows.track(snapshot)?,
            }
            if snapshot.tracked(this.mask.is_some())? && this.mask.is_none() {
                this.mask = Some(ChunkWriter::of_scalars(&this.group, MASK, Scalar::I64, this.chunk_bytes)?);
            }
            this.mask.as_mut().map_or(Ok(()), |mask| mask.track(snapshot))
        })
    }

    /// Completes the series. A file with an unfinished series cannot be closed.
    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        if self.schema.is_masked() {
            self.mask()?;
        }
        let Self { group, schema, sink, mask, .. } = self;
        match sink {
            Sink::Columns(columns) => columns.finish()?,
            Sink::Rows(rows) => rows.finish()?,
        }
        mask.map(ChunkWriter::finish).transpose()?;
        if schema.layout == Layout::Columns {
            write_form(&group, &schema.ty, schema.entries, schema.is_masked())?;
        }
        if !schema.is_implied() {
            group.describe(SCHEMA, &schema)?;
        }
        group.outbox()?.unfinished.fetch_sub(1, Relaxed);
        Ok(())
    }

    pub(super) fn guard(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.failure.is_none() {
            self.failure = write(self).err();
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        let staged = std::mem::replace(&mut self.staged, Array::Scalars(Scalar::U8, Default::default()));
        let result = self.guard(|this| this.store(&staged));
        self.staged = staged;
        self.staged.clear();
        result
    }

    fn store(&mut self, values: &Array) -> Result<()> {
        self.store_values(values).and_then(|()| self.add_present(values.len() as u64))
    }

    fn store_values(&mut self, values: &Array) -> Result<()> {
        self.check_limits(values).at(|| self.group.place())?;
        match &mut self.sink {
            Sink::Columns(columns) => columns.append(values),
            Sink::Rows(rows) => rows.append(values),
        }
    }

    /// Counts `count` entries, all with values.
    pub(super) fn add_present(&mut self, count: u64) -> Result<()> {
        limits::check_counts(self.schema.entries.saturating_add(count), 0).at(|| self.group.place())?;
        if let Some(mask) = &mut self.mask {
            count_up(mask, self.schema.values..self.schema.values + count)?;
        }
        self.schema.entries += count;
        self.schema.values += count;
        Ok(())
    }

    /// Counts an entry for each of `places`, of which `present` are not -1 and count up from 0.
    pub(super) fn add_entries(&mut self, places: &[i64], present: u64) -> Result<()> {
        if present == places.len() as u64 {
            return self.add_present(present);
        }
        limits::check_counts(self.schema.entries + places.len() as u64, 0).at(|| self.group.place())?;
        let (before, mask) = (self.schema.values as i64, self.mask()?);
        places
            .iter()
            .try_for_each(|&at| mask.append(&if at < 0 { at } else { before + at }.to_le_bytes()))?;
        self.schema.entries += places.len() as u64;
        self.schema.values += present;
        Ok(())
    }

    fn check_limits(&self, values: &Array) -> Result<()> {
        let Schema { ty, entries, .. } = &self.schema;
        limits::check_counts(entries.saturating_add(values.len() as u64), 0)?;
        if values.bytes() as u64 > MAX_READ_BYTES {
            return Err(limits::too_large());
        }
        if self.lists_blanks { limits::check_blanks(ty, ty, values) } else { Ok(()) }
    }

    fn mask(&mut self) -> Result<&mut ChunkWriter> {
        if self.mask.is_none() {
            let mut mask = ChunkWriter::of_scalars(&self.group, MASK, Scalar::I64, self.chunk_bytes)?;
            count_up(&mut mask, 0..self.schema.values)?;
            self.mask = Some(mask);
        }
        Ok(self.mask.as_mut().expect("just made"))
    }
}

/// Cuts an array back to `len` values, after a failure or a panic in the middle of one.
struct Undo<'a> {
    array: &'a mut Array,
    len: usize,
}

impl Drop for Undo<'_> {
    #[inline]
    fn drop(&mut self) {
        self.array.truncate(self.len);
    }
}

/// The bytes of each value of `array`, if all have the same.
fn value_bytes(array: &Array) -> Option<usize> {
    match array {
        Array::Scalars(scalar, _) => Some(scalar.width()),
        Array::Fixed { size, items, .. } => value_bytes(items)?.checked_mul(*size),
        Array::Record { fields, .. } => {
            fields.iter().try_fold(0, |sum, field| value_bytes(field)?.checked_add(sum))
        }
        Array::List { .. } | Array::Option { .. } | Array::Union { .. } => None,
    }
}

fn count_up(mask: &mut ChunkWriter, mut values: std::ops::Range<u64>) -> Result<()> {
    values.try_for_each(|value| mask.append(&value.to_le_bytes()))
}
