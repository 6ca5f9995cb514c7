//! Assembles a field's columns into an array.

use std::ops::Range;

use roo_arrays::{Array, Buffer, Scalar, Type};

use super::column::{Column, Pages};
use crate::contents::View;
use crate::error::{Result, damaged, ensure};

pub(super) enum Field {
    Number(Scalar, Column),
    /// The lengths of a collection's lists, as `U32` or `U64`.
    Cardinality(Scalar, Column),
    String {
        offsets: Column,
        characters: Column,
    },
    List(Column, Box<Field>),
    /// Stored as a list of at most one item.
    Optional(Column, Box<Field>),
    Fixed(usize, Box<Field>),
    Record(Vec<Member>),
    Variant(Column, Vec<Field>),
}

pub(super) struct Member {
    pub name: String,
    /// The class that declares it: the record's own, or a base.
    pub class: String,
    pub field: Field,
}

impl Field {
    pub fn ty(&self) -> Type {
        match self {
            Self::Number(scalar, _) | Self::Cardinality(scalar, _) => Type::Scalar(*scalar),
            Self::String { .. } => Type::String,
            Self::List(_, item) => Type::list(item.ty()),
            Self::Optional(_, item) => Type::Option(Box::new(item.ty())),
            Self::Fixed(size, item) => Type::Array(Box::new(item.ty()), *size),
            Self::Record(members) => Type::Struct(
                members
                    .iter()
                    .map(|member| roo_arrays::Field::new(&member.name, member.field.ty()))
                    .collect(),
            ),
            Self::Variant(_, alternatives) => {
                let numbered = alternatives.iter().enumerate();
                let variants =
                    numbered.map(|(tag, field)| roo_arrays::Field::new(format!("_{tag}"), field.ty()));
                Type::Enum(variants.chain([roo_arrays::Field::new("None", Type::UNIT)]).collect())
            }
        }
    }

    /// Its own columns, and those of the fields below it that `view` wants.
    pub fn columns(&self, view: View) -> Vec<&Column> {
        match self {
            Self::Number(_, column) | Self::Cardinality(_, column) => vec![column],
            Self::String { offsets, characters } => vec![offsets, characters],
            Self::List(column, item) | Self::Optional(column, item) => {
                [vec![column], item.columns(view.item())].concat()
            }
            Self::Fixed(_, item) => item.columns(view.item()),
            Self::Record(members) => {
                view.members().flat_map(|(at, view)| members[at].field.columns(view)).collect()
            }
            Self::Variant(column, alternatives) => {
                let inner = alternatives
                    .iter()
                    .zip(view.members())
                    .flat_map(|(field, (_, view))| field.columns(view));
                [column].into_iter().chain(inner).collect()
            }
        }
    }

    /// Appends the `wanted` items, counted from the start of the cluster, to an array of the view's type.
    pub fn read(&self, pages: &Pages, view: View, wanted: Range<u64>, out: &mut Array) -> Result<()> {
        if wanted.is_empty() {
            return Ok(());
        }
        let count = wanted.end - wanted.start;
        match (self, out) {
            (Self::Number(scalar, column), Array::Scalars(_, values)) => {
                column.read(pages, wanted, *scalar, values)?
            }
            (Self::Cardinality(Scalar::U64, column), Array::Scalars(_, values)) => {
                values.extend(lengths(&column.read_bounds(pages, wanted)?));
            }
            (Self::Cardinality(_, column), Array::Scalars(_, values)) => {
                let bounds = column.read_bounds(pages, wanted)?;
                ensure!(
                    lengths(&bounds).all(|len| u32::try_from(len).is_ok()),
                    "a list is too long for its counter"
                );
                values.extend(lengths(&bounds).map(|len| len as u32));
            }
            (Self::String { offsets: column, characters }, Array::List { offsets, items }) => {
                let Array::Scalars(_, bytes) = &mut **items else { unreachable!("a string is of bytes") };
                let wanted = append_offsets(&column.read_bounds(pages, wanted)?, offsets);
                characters.read(pages, wanted, Scalar::U8, bytes)?;
            }
            (Self::List(column, item), Array::List { offsets, items }) => {
                item.read(
                    pages,
                    view.item(),
                    append_offsets(&column.read_bounds(pages, wanted)?, offsets),
                    items,
                )?;
            }
            (Self::Optional(column, item), Array::Option { index, items }) => {
                let bounds = column.read_bounds(pages, wanted)?;
                let mut next = items.len() as i64;
                for len in lengths(&bounds) {
                    ensure!(len <= 1, "an optional holds {len} items");
                    index.push(if len == 1 { next } else { -1 });
                    next += len as i64;
                }
                item.read(pages, view.item(), span(&bounds), items)?;
            }
            (Self::Fixed(size, item), Array::Fixed { len, items, .. }) => {
                let end =
                    wanted.end.checked_mul(*size as u64).ok_or_else(|| damaged!("an array is too long"))?;
                pages.make_up(if *size == 0 { count } else { 0 })?;
                item.read(pages, view.item(), wanted.start * *size as u64..end, items)?;
                *len += count as usize;
            }
            (Self::Record(members), Array::Record { len, fields }) => {
                pages.make_up(if members.is_empty() { count } else { 0 })?;
                for ((at, view), out) in view.members().zip(fields) {
                    members[at].field.read(pages, view, wanted.clone(), out)?;
                }
                *len += count as usize;
            }
            (Self::Variant(column, fields), Array::Union { tags, index, variants }) => {
                let mut switches = Buffer::new();
                column.read(pages, wanted, Scalar::U64, &mut switches)?;
                let runs = append_tags(switches.as_slice().as_chunks().0, tags, index, variants)?;
                for (((field, run), out), (_, view)) in
                    fields.iter().zip(runs).zip(variants).zip(view.members())
                {
                    field.read(pages, view, run.unwrap_or_default(), out)?;
                }
            }
            _ => unreachable!("the array was made from the field"),
        }
        Ok(())
    }
}

/// Appends the tag and index of each switch, and gives the items that each alternative is to read. The last of
/// `variants` counts the switches that hold nothing.
fn append_tags(
    switches: &[[u64; 2]],
    tags: &mut Vec<u8>,
    index: &mut Vec<i64>,
    variants: &mut [Array],
) -> Result<Vec<Option<Range<u64>>>> {
    let Some((Array::Record { len: empties, .. }, alternatives)) = variants.split_last_mut() else {
        unreachable!("a variant ends with None")
    };
    let mut runs: Vec<Option<Range<u64>>> = vec![None; alternatives.len()];
    for &[position, tag] in switches {
        let Some(tag) = (tag as usize).checked_sub(1) else {
            tags.push(alternatives.len() as u8);
            index.push(*empties as i64);
            *empties += 1;
            continue;
        };
        let run = runs.get_mut(tag).ok_or_else(|| damaged!("a variant has no alternative {tag}"))?;
        let run = run.get_or_insert(position..position);
        ensure!(position == run.end && position < u64::MAX, "a variant's items are out of order");
        tags.push(tag as u8);
        index.push((alternatives[tag].len() as u64 + (position - run.start)) as i64);
        run.end += 1;
    }
    Ok(runs)
}

fn lengths(bounds: &[u64]) -> impl Iterator<Item = u64> {
    bounds.windows(2).map(|list| list[1] - list[0])
}

fn span(bounds: &[u64]) -> Range<u64> {
    bounds[0]..bounds[bounds.len() - 1]
}

/// Gives the items that the lists cover.
fn append_offsets(bounds: &[u64], offsets: &mut Vec<i64>) -> Range<u64> {
    let shift = offsets[offsets.len() - 1] - bounds[0] as i64;
    offsets.extend(bounds[1..].iter().map(|&end| end as i64 + shift));
    span(bounds)
}
