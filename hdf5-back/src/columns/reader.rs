//! Reads a range of values into an array, checking every offset and index on the way.

use std::ops::Range;

use super::{Tree, form};
use crate::chunks::{SegmentReader, Segments};
use crate::series::{Budget, Source};
use crate::{Array, ErrorKind, Group, Result, Type};

pub(crate) struct ColumnReader(Tree<SegmentReader>);

impl ColumnReader {
    /// Opens the datasets that `view` needs, and no others.
    pub(crate) fn open(group: &Group, stored: &Type, view: &Type) -> Result<Self> {
        let segments = Segments::of(group)?;
        let mut open =
            |buffer: form::Buffer| SegmentReader::open(group, &segments, &buffer.name, buffer.scalar.width());
        select(form::buffers(stored), stored, view).map(&mut open).map(Self)
    }
}

impl Source for ColumnReader {
    fn read(&mut self, range: Range<u64>, out: &mut Array, budget: &mut Budget) -> Result<()> {
        read(&mut self.0, range, out, budget)
    }

    fn bytes(&self) -> u64 {
        self.0.sum(&|column| column.len().saturating_mul(column.width() as u64))
    }

    fn share(&self) -> Box<dyn Source> {
        Box::new(Self(self.0.clone()))
    }
}

/// The part of `tree` that `view` names, in the view's order.
fn select<B>(tree: Tree<B>, stored: &Type, view: &Type) -> Tree<B> {
    let item = |items: Box<Tree<B>>| Box::new(select(*items, stored.children()[0], view.children()[0]));
    match (tree, stored) {
        (tree, _) if stored == view => tree,
        // The pairs of a map are a record with the map's own children.
        (Tree::List { offsets, items }, Type::Map(..)) => {
            Tree::List { offsets, items: select(*items, stored, view).into() }
        }
        (Tree::List { offsets, items }, _) => Tree::List { offsets, items: item(items) },
        (Tree::Fixed { size, items }, _) => Tree::Fixed { size, items: item(items) },
        (Tree::Option { index, items }, _) => Tree::Option { index, items: item(items) },
        (Tree::Record(fields), _) => {
            let mut fields: Vec<_> = fields.into_iter().zip(stored.children()).map(Some).collect();
            let chosen = stored.places_of(view).into_iter().filter_map(|place| fields[place].take());
            Tree::Record(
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
    tree: &mut Tree<SegmentReader>,
    range: Range<u64>,
    out: &mut Array,
    budget: &mut Budget,
) -> Result<()> {
    let count = range.end - range.start;
    match (tree, out) {
        _ if count == 0 => Ok(()),
        (Tree::Scalars(data), Array::Scalars(_, bytes)) => {
            if budget.spend(count, data.width()) {
                data.read(range, bytes)
            } else {
                Ok(())
            }
        }
        // An outline.
        (Tree::Scalars(data), Array::Record { len, .. }) => {
            data.check_reaches(range.end).map(|()| *len += count as usize)
        }
        (Tree::Fixed { size, items }, Array::Fixed { len, items: out, .. }) => {
            let end = range
                .end
                .checked_mul(*size as u64)
                .ok_or_else(|| ErrorKind::Damaged.because("too many items"))?;
            *len += count as usize;
            read(items, range.start * *size as u64..end, out, budget)
        }
        (Tree::Record(fields), Array::Record { len, fields: out }) => {
            // Records with no fields take no bytes, but still time.
            if !budget.spend(count, usize::from(fields.is_empty())) {
                return Ok(());
            }
            *len += count as usize;
            fields.iter_mut().zip(out).try_for_each(|(field, out)| read(field, range.clone(), out, budget))
        }
        _ if !budget.spend(count, size_of::<i64>()) => Ok(()),
        (Tree::List { offsets: column, items }, Array::List { offsets, items: out }) => {
            let (base, kept) = (offsets.pop().expect("offsets start with 0"), offsets.len());
            column.read(range.start..range.end + 1, offsets)?;
            let fresh = &mut offsets[kept..];
            let (first, last) = (fresh[0], fresh[count as usize]);
            if first < 0 || !fresh.is_sorted() {
                return Err(column.damaged("the offsets do not ascend"));
            }
            fresh.iter_mut().for_each(|offset| *offset = (*offset - first).wrapping_add(base));
            read(items, first as u64..last as u64, out, budget)
        }
        (Tree::Option { index: column, items }, Array::Option { index, items: out }) => {
            let kept = index.len();
            column.read(range, index)?;
            let range = rebase(column, index[kept..].iter_mut().filter(|at| **at != -1), out)?;
            read(items, range, out, budget)
        }
        (
            Tree::Union { tags: tag_column, index: column, variants },
            Array::Union { tags, index, variants: out },
        ) => {
            let kept = index.len();
            tag_column.read(range.clone(), tags)?;
            column.read(range, index)?;
            if tags[kept..].iter().any(|&tag| usize::from(tag) >= variants.len()) {
                return Err(tag_column.damaged("a tag names no variant"));
            }
            variants.iter_mut().zip(out).zip(0..).try_for_each(|((variant, out), tag)| {
                let places = index[kept..].iter_mut().zip(&tags[kept..]).filter(|(_, other)| **other == tag);
                read(variant, rebase(column, places.map(|(at, _)| at), out)?, out, budget)
            })
        }
        _ => unreachable!("the array was made from the same type"),
    }
}

/// Turns stored places into places in `out`, and returns the stored range that they cover.
fn rebase<'a>(
    column: &SegmentReader,
    places: impl Iterator<Item = &'a mut i64>,
    out: &Array,
) -> Result<Range<u64>> {
    let mut covered = 0..0;
    for (at, new) in places.zip(out.len() as i64..) {
        match u64::try_from(std::mem::replace(at, new)) {
            Ok(stored) if covered.is_empty() => covered = stored..stored + 1,
            Ok(stored) if stored == covered.end => covered.end += 1,
            _ => return Err(column.damaged("the index does not count up")),
        }
    }
    Ok(covered)
}
