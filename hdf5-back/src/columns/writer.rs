//! Appends arrays to their datasets. Offsets and indices count from the start of the file, not of the array.

use std::ops::Range;

use roo_arrays::awkward::{self, Columns};

use super::ColumnReader;
use super::places::{count_up, read_offsets, read_variants};
use super::reader::items_of;
use crate::chunks::{ChunkReader, ChunkWriter, SegmentWriter, Segments};
use crate::{Array, Group, Result, Snapshot, Type};

/// Offsets or indices that are handled at a time. They should stay in the processor's cache.
const BATCH_LEN: usize = 2048;

pub(crate) struct ColumnWriter {
    group: Group,
    tree: Columns<Column>,
}

struct Column {
    chunks: SegmentWriter,
    /// For offsets or an index: how many values each child holds so far.
    counts: Vec<i64>,
}

impl ColumnWriter {
    pub(crate) fn create(group: &Group, ty: &Type, chunk_bytes: Option<usize>) -> Result<Self> {
        let mut create = |column: awkward::Column| {
            let chunks = ChunkWriter::of_scalars(group, &column.name, column.scalar, chunk_bytes)?;
            Ok(Column { chunks: SegmentWriter::new(chunks), counts: Vec::new() })
        };
        Ok(Self { group: group.clone(), tree: Columns::of(ty).try_map(&mut create)? })
    }

    /// It is called at least once, and with values of the series' type.
    pub(crate) fn append(&mut self, values: &Array) -> Result<()> {
        append(&mut self.tree, values)
    }

    /// Appends all `len` values of `source`, which is of the same type, column by column.
    pub(crate) fn copy_all(&mut self, source: &mut ColumnReader, len: u64) -> Result<()> {
        copy(&mut self.tree, &mut source.0, len)
    }

    pub(crate) fn track(&mut self, snapshot: &mut Snapshot) -> Result<()> {
        track(&mut self.tree, snapshot)
    }

    pub(crate) fn finish(self) -> Result<()> {
        let mut segments = Segments::default();
        self.tree.try_map(&mut |column| column.chunks.finish(&mut segments))?;
        segments.describe(&self.group)
    }
}

fn append(tree: &mut Columns<Column>, array: &Array) -> Result<()> {
    let children = match (tree, array) {
        (Columns::Scalars(data), Array::Scalars(_, bytes)) => return data.chunks.append(bytes),
        (Columns::Fixed { items, .. }, _) => std::slice::from_mut(&mut **items),
        (Columns::Record(fields), _) => fields,
        (Columns::List { offsets: column, items }, Array::List { offsets, .. }) => {
            column.append_offsets(offsets)?;
            std::slice::from_mut(&mut **items)
        }
        (Columns::Option { index: column, items }, Array::Option { index, items: values }) => {
            column.append_index(index, values.len() as u64)?;
            std::slice::from_mut(&mut **items)
        }
        (Columns::Union { tags: tag_column, index: column, variants }, Array::Union { tags, .. }) => {
            tag_column.chunks.append(tags)?;
            column.append_variants(tags, variants.len())?;
            variants
        }
        _ => unreachable!("the array was checked against the type"),
    };
    children.iter_mut().zip(array.children()).try_for_each(|(tree, array)| append(tree, array))
}

fn track(tree: &mut Columns<Column>, snapshot: &mut Snapshot) -> Result<()> {
    let (own, children): (Vec<_>, &mut [_]) = match tree {
        Columns::Scalars(data) => (vec![data], &mut []),
        Columns::Fixed { items, .. } => (vec![], std::slice::from_mut(&mut **items)),
        Columns::Record(fields) => (vec![], fields),
        Columns::List { offsets: own, items } | Columns::Option { index: own, items } => {
            (vec![own], std::slice::from_mut(&mut **items))
        }
        Columns::Union { tags, index, variants } => (vec![tags, index], variants),
    };
    for Column { chunks, counts } in own {
        snapshot.track(counts)?;
        chunks.track(snapshot)?;
    }
    children.iter_mut().try_for_each(|child| track(child, snapshot))
}

fn copy(tree: &mut Columns<Column>, source: &mut Columns<ChunkReader>, len: u64) -> Result<()> {
    let batches = (0..len).step_by(BATCH_LEN).map(|start| start..len.min(start + BATCH_LEN as u64));
    match (tree, source) {
        (Columns::Scalars(data), Columns::Scalars(source)) => {
            source.check_reaches(len)?;
            if source.len() > len {
                return Err(source.damaged(&format!("it has {} elements instead of {len}", source.len())));
            }
            data.chunks.copy_all(source)
        }
        (Columns::Fixed { size, items }, Columns::Fixed { items: source, .. }) => {
            copy(items, source, items_of(0..len, *size)?.end)
        }
        (Columns::Record(fields), Columns::Record(sources)) => {
            fields.iter_mut().zip(sources).try_for_each(|(field, source)| copy(field, source, len))
        }
        (Columns::List { offsets: column, items }, Columns::List { offsets: stored, items: source }) => {
            let mut count = 0;
            for batch in batches {
                let mut offsets = vec![0];
                let covered = read_offsets(stored, batch, &mut offsets)?;
                follow_on(&mut count, covered, stored)?;
                column.append_offsets(&offsets)?;
            }
            copy(items, source, count)
        }
        (Columns::Option { index: column, items }, Columns::Option { index: stored, items: source }) => {
            let mut count = 0;
            for batch in batches {
                let mut index = Vec::new();
                let covered = count_up(stored, batch, &mut index, 0)?;
                column.append_index(&index, covered.end - covered.start)?;
                follow_on(&mut count, covered, stored)?;
            }
            copy(items, source, count)
        }
        (
            Columns::Union { tags: tag_column, index: column, variants },
            Columns::Union { tags: stored_tags, index: stored, variants: sources },
        ) => {
            let mut counts = vec![0; variants.len()];
            for batch in batches {
                let (mut tags, mut index) = (Vec::new(), Vec::new());
                let covered = read_variants(
                    [stored_tags, stored],
                    batch,
                    (&mut tags, &mut index),
                    counts.iter().map(|_| 0),
                )?;
                counts
                    .iter_mut()
                    .zip(covered)
                    .try_for_each(|(count, covered)| follow_on(count, covered, stored))?;
                tag_column.chunks.append(&tags)?;
                column.append_variants(&tags, variants.len())?;
            }
            variants
                .iter_mut()
                .zip(sources)
                .zip(counts)
                .try_for_each(|((variant, source), count)| copy(variant, source, count))
        }
        _ => unreachable!("the types are the same"),
    }
}

/// Adds the values that a batch of `column` has `covered` to the `count` of those before.
fn follow_on(count: &mut u64, covered: Range<u64>, column: &ChunkReader) -> Result<()> {
    if !covered.is_empty() && covered.start != *count {
        return Err(column.damaged("it does not count up from 0"));
    }
    *count += covered.end - covered.start;
    Ok(())
}

impl Column {
    /// `offsets` start at 0.
    fn append_offsets(&mut self, offsets: &[i64]) -> Result<()> {
        // Only the very first array brings the leading zero.
        let fresh = &offsets[usize::from(!self.counts.is_empty())..];
        let base = self.count(offsets[offsets.len() - 1] as u64);
        self.append_changed(fresh, |offset| offset.wrapping_add(base))
    }

    /// `index` counts up from 0 to `values`, apart from each -1.
    fn append_index(&mut self, index: &[i64], values: u64) -> Result<()> {
        let base = self.count(values);
        self.append_changed(index, |at| if at < 0 { at } else { at + base })
    }

    fn append_variants(&mut self, tags: &[u8], variants: usize) -> Result<()> {
        let mut counts = std::mem::take(&mut self.counts);
        counts.resize(variants, 0);
        self.append_changed(tags, |tag| {
            counts[usize::from(tag)] += 1;
            counts[usize::from(tag)] - 1
        })?;
        self.counts = counts;
        Ok(())
    }

    /// Counts `more` values of the one child, and returns the number before them.
    fn count(&mut self, more: u64) -> i64 {
        self.counts.resize(1, 0);
        let before = self.counts[0];
        self.counts[0] = before.wrapping_add_unsigned(more);
        before
    }

    fn append_changed<T: Copy>(&mut self, values: &[T], mut change: impl FnMut(T) -> i64) -> Result<()> {
        let mut changed = Vec::with_capacity(values.len().min(BATCH_LEN));
        values.chunks(BATCH_LEN).try_for_each(|batch| {
            changed.clear();
            changed.extend(batch.iter().map(|&value| change(value)));
            self.chunks.append(bytemuck::cast_slice(&changed))
        })
    }
}
