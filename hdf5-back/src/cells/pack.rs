//! Turns arrays into cells.

use std::borrow::Cow;
use std::ops::Range;

use super::cell::{Cell, Kind, copy_cells, placed};
use super::out_of_line::Put;
use crate::{Array, Result, Type};

/// Bytes of rows that are packed at a time. They should stay in the processor's cache.
const BATCH_BYTES: usize = 96 << 10;

impl Cell {
    /// The rows whose columns are `columns`, some at a time. Their variable-length parts go to `stores`.
    pub fn pack_columns(
        &self,
        columns: &[(&Type, &Array)],
        stores: &mut impl Put,
    ) -> impl Iterator<Item = Result<Vec<u8>>> {
        let (len, step) = (columns[0].1.len(), BATCH_BYTES.div_ceil(self.width));
        (0..len).step_by(step).map(move |start| {
            let range = start..len.min(start + step);
            let mut rows = vec![0; range.len() * self.width];
            for ((offset, cell), (ty, values)) in placed(self.children(), 0).zip(columns) {
                cell.pack(&slice(ty, values, range.clone()), &mut rows[offset..], self.width, stores)?;
            }
            Ok(rows)
        })
    }

    fn packed(&self, values: &Array, stores: &mut impl Put) -> Result<Vec<u8>> {
        let mut cells = vec![0; values.len() * self.width];
        if !cells.is_empty() {
            self.pack(values, &mut cells, self.width, stores)?;
        }
        Ok(cells)
    }

    /// Fills in the zeroed cell at every `step`th byte of `out`. There is at least one value, and each fits.
    fn pack(&self, values: &Array, out: &mut [u8], step: usize, stores: &mut impl Put) -> Result<()> {
        let places = |at: usize, item: &Cell| {
            let (_, range) = values.items(at..at + 1).expect("the array is of the cell's type");
            range.start * item.width..range.end * item.width
        };
        match (&self.kind, values) {
            (Kind::Nothing, _) => {}
            (Kind::Plain, _) => {
                let Array::Scalars(_, bytes) = values.children().first().unwrap_or(values) else {
                    unreachable!("the array is of the cell's type")
                };
                copy_cells(bytes, self.width, out, step, self.width);
            }
            (Kind::Text, _) => {
                for (at, cell) in out.chunks_mut(step).enumerate() {
                    let text = values.value_bytes(at).expect("the array is of the cell's type");
                    cell[..text.len()].copy_from_slice(text);
                }
            }
            (Kind::Slots { item, .. }, _) => {
                let items = item.packed(&values.children()[0], stores)?;
                for (at, cell) in out.chunks_mut(step).enumerate() {
                    let items = &items[places(at, item)];
                    let (used, spare) = cell[..self.width].split_at_mut(items.len());
                    used.copy_from_slice(items);
                    // Only a set or a map has spare slots. Zeros there would read as one more item.
                    let last = &items[items.len() - item.width..];
                    spare.chunks_mut(item.width).for_each(|slot| slot.copy_from_slice(last));
                }
            }
            (Kind::Stored { item, store, .. }, _) => {
                let items = item.packed(&values.children()[0], stores)?;
                let cells = out.chunks_mut(step).enumerate();
                stores.put(
                    store,
                    cells.map(|(at, cell)| (&items[places(at, item)], &mut cell[..self.width])),
                )?;
            }
            (Kind::Members(cells), _) => {
                for ((offset, cell), values) in placed(cells, 0).zip(values.children()) {
                    cell.pack(values, &mut out[offset..], step, stores)?;
                }
            }
            (Kind::Option(item), Array::Option { index, items }) => {
                let present = out.chunks_mut(step).zip(index).filter(|(_, at)| **at >= 0);
                for ((cell, _), value) in present.zip(item.packed(items, stores)?.chunks(item.width)) {
                    cell[0] = 1;
                    cell[1..self.width].copy_from_slice(value);
                }
            }
            (Kind::Union(cells), Array::Union { tags, variants, .. }) => {
                for (((offset, item), items), tag) in placed(cells, 1).zip(variants).zip(0..) {
                    let chosen = out.chunks_mut(step).zip(tags).filter(|(_, other)| **other == tag);
                    for ((cell, _), value) in chosen.zip(item.packed(items, stores)?.chunks(item.width)) {
                        cell[0] = tag;
                        cell[offset..][..item.width].copy_from_slice(value);
                    }
                }
            }
            (Kind::Option(_) | Kind::Union(_), _) => unreachable!("the array is of the cell's type"),
        }
        Ok(())
    }
}

fn slice<'a>(ty: &Type, values: &'a Array, range: Range<usize>) -> Cow<'a, Array> {
    if range.len() == values.len() {
        return Cow::Borrowed(values);
    }
    let mut part = Array::new(ty);
    part.extend_from(values, range);
    Cow::Owned(part)
}
