//! Reads a range of values into an array.

use std::ops::Range;

use roo_arrays::awkward::{Column, Columns};

use super::places::{count_up, read_offsets, read_variants};
use crate::budget::Budget;
use crate::chunks::{ChunkReader, Element, Segments};
use crate::{Array, ErrorKind, Group, Result, Type};

#[derive(Clone)]
pub(crate) struct ColumnReader(pub(super) Columns<ChunkReader>);

impl ColumnReader {
    /// Opens the datasets that `view` needs, and no others.
    pub(crate) fn open(group: &Group, stored: &Type, view: &Type) -> Result<Self> {
        let segments = Segments::of(group)?;
        let mut open = |column: Column| {
            ChunkReader::open(group, &segments, &column.name, Element::Scalar(column.scalar))
        };
        select(Columns::of(stored), stored, view).try_map(&mut open).map(Self)
    }

    pub(crate) fn for_each(&self, mut visit: impl FnMut(&ChunkReader)) {
        self.0.for_each(&mut visit);
    }

    /// Appends the values `range` to `out`. Once the budget is spent it may stop, and leave `out` unusable.
    pub(crate) fn read(&mut self, range: Range<u64>, out: &mut Array, budget: &mut Budget) -> Result<()> {
        read(&mut self.0, range, out, budget)
    }
}

/// The part of `tree` that `view` names, in the view's order.
fn select<B>(tree: Columns<B>, stored: &Type, view: &Type) -> Columns<B> {
    let item = |items: Box<Columns<B>>| Box::new(select(*items, stored.children()[0], view.children()[0]));
    match (tree, stored) {
        (tree, _) if stored == view => tree,
        // The pairs of a map are a record with the map's own children.
        (Columns::List { offsets, items }, Type::Map(..)) => {
            Columns::List { offsets, items: select(*items, stored, view).into() }
        }
        (Columns::List { offsets, items }, _) => Columns::List { offsets, items: item(items) },
        (Columns::Fixed { size, items }, _) => Columns::Fixed { size, items: item(items) },
        (Columns::Option { index, items }, _) => Columns::Option { index, items: item(items) },
        (Columns::Record(fields), _) => {
            let mut fields: Vec<_> = fields.into_iter().zip(stored.children()).map(Some).collect();
            let chosen = stored.places_of(view).into_iter().filter_map(|place| fields[place].take());
            Columns::Record(
                chosen
                    .zip(view.children())
                    .map(|((tree, stored), view)| select(tree, stored, view))
                    .collect(),
            )
        }
        // A view takes an enum whole.
        (tree, _) => tree,
    }
}

fn read(
    tree: &mut Columns<ChunkReader>,
    range: Range<u64>,
    out: &mut Array,
    budget: &mut Budget,
) -> Result<()> {
    let count = range.end - range.start;
    match (tree, out) {
        _ if count == 0 => Ok(()),
        (Columns::Scalars(data), Array::Scalars(_, bytes)) => {
            if budget.spend(count, data.width()) {
                data.read(range, bytes)
            } else {
                Ok(())
            }
        }
        (Columns::Fixed { size, items }, Array::Fixed { len, items: out, .. }) => {
            *len += count as usize;
            read(items, items_of(range, *size)?, out, budget)
        }
        (Columns::Record(fields), Array::Record { len, fields: out }) => {
            // Records with no fields take no bytes, but still time.
            if !budget.spend(count, usize::from(fields.is_empty())) {
                return Ok(());
            }
            *len += count as usize;
            fields.iter_mut().zip(out).try_for_each(|(field, out)| read(field, range.clone(), out, budget))
        }
        _ if !budget.spend(count, size_of::<i64>()) => Ok(()),
        (Columns::List { offsets: column, items }, Array::List { offsets, items: out }) => {
            read(items, read_offsets(column, range, offsets)?, out, budget)
        }
        (Columns::Option { index: column, items }, Array::Option { index, items: out }) => {
            read(items, count_up(column, range, index, out.len())?, out, budget)
        }
        (
            Columns::Union { tags: tag_column, index: column, variants },
            Array::Union { tags, index, variants: out },
        ) => {
            let ranges =
                read_variants([tag_column, column], range, (tags, index), out.iter().map(Array::len))?;
            variants
                .iter_mut()
                .zip(out)
                .zip(ranges)
                .try_for_each(|((variant, out), range)| read(variant, range, out, budget))
        }
        _ => unreachable!("the array was made from the same type"),
    }
}

/// The items of the lists `range`, which have `size` each.
pub(super) fn items_of(range: Range<u64>, size: usize) -> Result<Range<u64>> {
    let end =
        range.end.checked_mul(size as u64).ok_or_else(|| ErrorKind::Damaged.because("too many items"))?;
    Ok(range.start * size as u64..end)
}
