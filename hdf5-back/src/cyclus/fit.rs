//! Refuses a value that its column would give back changed.

use std::borrow::Cow;

use super::digest_store;
use super::order::{has_keys, sorted};
use crate::cells::{Cell, Kind};
use crate::{Array, Column, ErrorKind, Result, Type};

/// What the values of one column must meet, beyond their type.
pub(crate) struct Fit {
    /// The type, if it has a set or a map.
    keyed: Option<Type>,
    shapes: Vec<Cell>,
}

impl Fit {
    /// Values must fit the shape of `column`, and that of each of `others`, which are of its type.
    pub(crate) fn new<'a>(column: &'a Column, others: impl IntoIterator<Item = &'a Column>) -> Result<Self> {
        let others = others.into_iter().filter(|other| other.ty == column.ty && other.shape != column.shape);
        let shaped = [column].into_iter().chain(others).filter(|column| column.is_shaped());
        let cell = |Column { ty, shape, .. }: &Column| {
            check_shape(ty, shape).and_then(|()| digest_store::cell(ty, shape))
        };
        let shapes = shaped.map(cell).collect::<Result<_>>()?;
        Ok(Self { keyed: has_keys(&column.ty).then(|| column.ty.clone()), shapes })
    }

    pub(crate) fn can_fail(&self) -> bool {
        self.keyed.is_some() || !self.shapes.is_empty()
    }

    /// `values` as they are stored, with sets and maps ascending.
    pub(crate) fn check<'a>(&self, values: &'a Array) -> Result<Cow<'a, Array>> {
        self.shapes.iter().try_for_each(|cell| check(cell, values))?;
        self.keyed.as_ref().map_or(Ok(Cow::Borrowed(values)), |ty| sorted(ty, values))
    }
}

/// The nodes of `ty`, parents first: one for each slot of a shape.
pub(super) fn nodes(ty: &Type) -> Vec<&Type> {
    [ty].into_iter().chain(ty.children().into_iter().flat_map(nodes)).collect()
}

/// Whether a shape can give `ty` a capacity.
pub(super) fn is_sized(ty: &Type) -> bool {
    matches!(ty, Type::String | Type::Seq(..) | Type::Map(..))
}

fn check_shape(ty: &Type, shape: &[i32]) -> Result<()> {
    let nodes = nodes(ty);
    let cause = match nodes.iter().zip(shape).find(|(node, slot)| **slot > 0 && !is_sized(node)) {
        _ if shape.len() != nodes.len() => format!("{ty} needs {} slots, one for each node", nodes.len()),
        Some((node, _)) => format!("{node} cannot have a capacity"),
        None => return Ok(()),
    };
    Err(ErrorKind::Invalid.because(format!("the shape {shape:?} is wrong: {cause}")))
}

fn check(cell: &Cell, values: &Array) -> Result<()> {
    let refuse = |cause: String| Err(ErrorKind::Mismatch.because(cause));
    if let Array::List { offsets, items } = values {
        let (least, most) = match cell.kind {
            Kind::Slots { len, unique, .. } => (if unique { 1 } else { len }, len),
            Kind::Stored { limit, .. } => (0, limit),
            _ => (0, cell.width),
        };
        for len in offsets.windows(2).map(|ends| (ends[1] - ends[0]) as usize) {
            if len > most {
                return refuse(format!("a length of {len} is over the fixed capacity of {most}"));
            } else if len < least {
                return refuse(format!("a length of {len} would read back padded, in {most} fixed slots"));
            }
        }
        if let (Kind::Text, Array::Scalars(_, bytes)) = (&cell.kind, &**items)
            && bytes.contains(&0)
        {
            return refuse("a string of fixed capacity cannot hold a NUL".into());
        }
    }
    cell.children().iter().zip(values.children()).try_for_each(|(cell, values)| check(cell, values))
}
