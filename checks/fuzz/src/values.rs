//! Types and values that are made from an input's bytes, and the reading that several targets share.

use arbitrary::Unstructured;
use hdf5_back::{Array, Field, Result, Scalar, SeqKind, Series, Type, json};

/// A number below `end`. It is 0 once the input is used up.
pub fn below(input: &mut Unstructured, end: usize) -> usize {
    input.choose_index(end).unwrap_or(0)
}

/// A number near a power of two, where counts and sizes overflow.
pub fn edge(input: &mut Unstructured) -> u64 {
    1u64.unbounded_shl(below(input, 65) as u32).wrapping_add(below(input, 3) as u64).wrapping_sub(1)
}

/// A type that nests at most `depth` levels.
pub fn any_type(input: &mut Unstructured, depth: usize) -> Type {
    use Scalar::*;
    let inner = |input: &mut Unstructured| any_type(input, depth - 1);
    let fields = |input: &mut Unstructured, least| {
        let names = &["a", "b", "a.b"][..least + below(input, 4 - least)];
        names.iter().map(|name| Field::new(*name, inner(input))).collect()
    };
    match below(input, if depth > 1 { 15 } else { 7 }) {
        0 | 1 => Type::Scalar([Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64][below(input, 11)]),
        2 => [Type::I128, Type::U128, Type::Uuid][below(input, 3)].clone(),
        3 => Type::Char,
        4 => Type::String,
        5 => Type::Bytes,
        6 => Type::UNIT,
        7 => Type::Array(inner(input).into(), below(input, 4)),
        8 => Type::list(inner(input)),
        9 => Type::Seq(SeqKind::Set, inner(input).into()),
        10 => Type::Map(inner(input).into(), inner(input).into()),
        11 => Type::Tuple(vec![inner(input), inner(input)]),
        12 => Type::Struct(fields(input, 0)),
        13 => Type::Option(inner(input).into()),
        _ => Type::Enum(fields(input, 1)),
    }
}

/// `len` values of `ty`. Their bits may be no bool, char, label or UTF-8.
pub fn any_values(input: &mut Unstructured, ty: &Type, len: usize) -> Array {
    let mut array = Array::new(ty);
    (0..len).for_each(|_| push(input, &mut array));
    array
}

fn push(input: &mut Unstructured, array: &mut Array) {
    match array {
        Array::Scalars(scalar, bytes) => {
            bytes.extend_from_slice(&edge(input).to_le_bytes()[..scalar.width()])
        }
        Array::List { offsets, items } => {
            (0..below(input, 4)).for_each(|_| push(input, items));
            offsets.push(items.len() as i64);
        }
        Array::Fixed { len, size, items } => {
            (0..*size).for_each(|_| push(input, items));
            *len += 1;
        }
        Array::Record { len, fields } => {
            fields.iter_mut().for_each(|field| push(input, field));
            *len += 1;
        }
        Array::Option { index, .. } if below(input, 3) == 0 => index.push(-1),
        Array::Option { index, items } => {
            index.push(items.len() as i64);
            push(input, items);
        }
        Array::Union { tags, index, variants } => {
            let tag = below(input, variants.len());
            tags.push(tag as u8);
            index.push(variants[tag].len() as i64);
            push(input, &mut variants[tag]);
        }
    }
}

/// Reads `series` in every way. Whatever comes without an error must be well-formed, and can be printed.
pub fn read(series: &Series) -> Result<()> {
    let (ty, entries) = (series.ty(), series.entries());
    let mut reader = series.reader(ty)?;
    for entry in (0..entries.min(12)).chain(entries.checked_sub(1)) {
        if let Ok(Some((array, at))) = reader.entry(entry) {
            assert!(array.fits(ty));
            json::write_value(&mut Vec::new(), ty, array, at).ok();
        }
    }
    assert!(reader.read(0..entries.min(12))?.fits(&reader.entry_type()));
    series.group().stored_bytes()?;
    series.verify_description()
}
