//! Turns cells into arrays.

use super::cell::{Cell, Kind, copy_cells, placed};
use super::out_of_line::{Fetch, Fetched};
use crate::budget::Budget;
use crate::{Array, ErrorKind, Result};

/// Where variable-length values come from, and how many bytes of them may still be read.
pub(crate) struct Unpacker<'a> {
    pub stores: &'a mut dyn Fetch,
    pub budget: &'a mut Budget,
}

impl Unpacker<'_> {
    /// Appends the value of the cell at every `step`th byte of `cells`. Once the budget is spent it may stop, and
    /// leave `out` unusable.
    pub fn unpack(&mut self, cell: &Cell, cells: &[u8], step: usize, out: &mut Array) -> Result<()> {
        let (count, width) = (cells.len().div_ceil(step), cell.width);
        let each = || cells.chunks(step).map(|bytes| &bytes[..width]);
        let damaged = |cause: &str| Err(ErrorKind::Damaged.because(cause));
        let end_list =
            |offsets: &mut Vec<i64>, len: usize| offsets.push(offsets[offsets.len() - 1] + len as i64);
        match (&cell.kind, out) {
            _ if count == 0 || self.budget.is_spent() => {}
            (Kind::Nothing, Array::Record { len, .. } | Array::Fixed { len, .. }) => *len += count,
            (Kind::Plain, Array::Scalars(_, bytes)) => {
                let filled = bytes.len();
                bytes.try_reserve(count * width)?;
                bytes.resize(filled + count * width, 0);
                copy_cells(cells, step, &mut bytes[filled..], width, width);
            }
            (Kind::Plain, Array::Fixed { len, items, .. }) => {
                *len += count;
                self.unpack(cell, cells, step, items)?;
            }
            (Kind::Text, Array::List { offsets, items }) => {
                let Array::Scalars(_, bytes) = &mut **items else {
                    unreachable!("a string is a list of bytes")
                };
                for text in each().filter_map(|padded| padded.split(|&byte| byte == 0).next()) {
                    bytes.extend_from_slice(text);
                    end_list(offsets, text.len());
                }
            }
            (Kind::Slots { item, .. }, Array::Fixed { len, items, .. }) => {
                *len += count;
                self.unpack_parts(item, each(), items)?;
            }
            (Kind::Slots { item, len, .. }, Array::List { offsets, items }) => {
                (0..count).for_each(|_| end_list(offsets, *len));
                self.unpack_parts(item, each(), items)?;
            }
            (Kind::Stored { item, store, spare, .. }, Array::List { offsets, items }) => {
                let mut fetched =
                    Fetched { bytes: Vec::new(), ends: Vec::with_capacity(count), budget: self.budget };
                self.stores.fetch(store, *spare, cells.chunks(step), &mut fetched)?;
                let (Fetched { bytes, ends, .. }, start) = (fetched, offsets[offsets.len() - 1]);
                offsets.extend(ends.iter().map(|end| start + (end / item.width) as i64));
                self.unpack(item, &bytes, item.width, items)?;
            }
            (Kind::Members(members), Array::Record { len, fields }) => {
                *len += count;
                for ((offset, member), field) in placed(members, 0).zip(fields) {
                    self.unpack(member, &cells[offset..], step, field)?;
                }
            }
            (Kind::Option(item), Array::Option { index, items }) => {
                let mut places = items.len() as i64..;
                for bytes in each() {
                    match bytes[0] {
                        0 => index.push(-1),
                        1 => index.extend(places.next()),
                        _ => return damaged("an option is neither present nor absent"),
                    }
                }
                self.unpack_parts(item, each().filter_map(|bytes| bytes.strip_prefix(&[1])), items)?;
            }
            (Kind::Union(members), Array::Union { tags, index, variants }) => {
                let mut places: Vec<_> = variants.iter().map(|items| items.len() as i64..).collect();
                for bytes in each() {
                    let Some(places) = places.get_mut(usize::from(bytes[0])) else {
                        return damaged("a tag names no variant");
                    };
                    tags.push(bytes[0]);
                    index.extend(places.next());
                }
                for (((offset, item), items), tag) in placed(members, 1).zip(variants).zip(0..) {
                    let chosen = each().filter(|bytes| bytes[0] == tag);
                    self.unpack_parts(item, chosen.map(|bytes| &bytes[offset..][..item.width]), items)?;
                }
            }
            _ => unreachable!("the array was made from the cell's type"),
        }
        Ok(())
    }

    /// Appends the values of `parts`, each of which is one or more whole cells.
    fn unpack_parts<'p>(
        &mut self,
        cell: &Cell,
        parts: impl Iterator<Item = &'p [u8]>,
        out: &mut Array,
    ) -> Result<()> {
        let mut cells = Vec::new();
        parts.for_each(|part| cells.extend_from_slice(part));
        self.unpack(cell, &cells, cell.width, out)
    }
}
