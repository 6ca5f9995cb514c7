//! Takes an array apart, and copies nothing.

use std::collections::BTreeMap;

use super::{Column, Columns, Form};
use crate::{Array, Buffer, ErrorKind, Result, Type};

/// The arguments of Awkward Array's `from_buffers`.
#[derive(Clone, Debug, PartialEq)]
pub struct Parts {
    /// As JSON.
    pub form: String,
    /// The number of values.
    pub length: usize,
    /// By the names that the form gives them.
    pub buffers: BTreeMap<String, Buffer>,
}

/// The form and the buffers of `array`, which must be of `ty`.
pub fn to_buffers(ty: &Type, array: Array) -> Result<Parts> {
    if !array.fits(ty) {
        return Err(ErrorKind::Mismatch.because(format!("the array is not a well-formed {ty}")));
    }
    let (Form { json, constants }, length) = (Form::new(ty, false), array.len());
    let mut buffers = constants.into_iter().map(|(column, bytes)| (column.name, bytes)).collect();
    add(Columns::of(ty), array, &mut buffers);
    Ok(Parts { form: json.to_string(), length, buffers })
}

fn add(columns: Columns<Column>, array: Array, buffers: &mut BTreeMap<String, Buffer>) {
    let mut own = |column: Column, buffer| drop(buffers.insert(column.name, buffer));
    let (columns, arrays) = match (columns, array) {
        (Columns::Scalars(column), Array::Scalars(_, bytes)) => return own(column, bytes),
        (Columns::List { offsets: column, items: columns }, Array::List { offsets: places, items })
        | (Columns::Option { index: column, items: columns }, Array::Option { index: places, items }) => {
            own(column, places.into());
            (vec![*columns], vec![*items])
        }
        (Columns::Fixed { items: columns, .. }, Array::Fixed { items, .. }) => (vec![*columns], vec![*items]),
        (Columns::Record(columns), Array::Record { fields, .. }) => (columns, fields),
        (
            Columns::Union { tags: tag_column, index: column, variants: columns },
            Array::Union { tags, index, variants },
        ) => {
            own(tag_column, tags.into());
            own(column, index.into());
            (columns, variants)
        }
        _ => unreachable!("the array is of the type"),
    };
    columns.into_iter().zip(arrays).for_each(|(columns, array)| add(columns, array, buffers));
}
