//! ROOT's types and arrays as roo's.

use hdf5_back::{Array, Field, Scalar, Type};
use root_reader::{self as root, Primitive};

pub fn ty(from: &root::Type) -> Type {
    match from {
        root::Type::Primitive(primitive) => Type::Scalar(scalar(*primitive)),
        root::Type::String => Type::String,
        root::Type::List(item) => Type::list(ty(item)),
        root::Type::Fixed(size, item) => Type::Array(ty(item).into(), *size),
        root::Type::Record(fields) => {
            Type::Struct(fields.iter().map(|(name, field)| Field::new(name, ty(field))).collect())
        }
        root::Type::Optional(item) => Type::Option(ty(item).into()),
        root::Type::Variant(alternatives) => {
            let variants =
                alternatives.iter().zip(0..).map(|(item, tag)| Field::new(format!("_{tag}"), ty(item)));
            Type::Enum(variants.chain([Field::new("None", Type::UNIT)]).collect())
        }
    }
}

/// Only numbers are copied: a `Vec` of them cannot become one of bytes, whose alignment differs.
pub fn array(from: root::Array) -> Array {
    match from {
        root::Array::Values(values) => Array::Scalars(scalar(values.primitive()), values.as_bytes().into()),
        root::Array::String { offsets, bytes } => {
            Array::List { offsets, items: Array::Scalars(Scalar::U8, bytes.into()).into() }
        }
        root::Array::List { offsets, items } => Array::List { offsets, items: array(*items).into() },
        root::Array::Fixed { size, items } => {
            Array::Fixed { len: items.len() / size, size, items: array(*items).into() }
        }
        root::Array::Record { len, fields } => {
            Array::Record { len, fields: fields.into_iter().map(|(_, field)| array(field)).collect() }
        }
        root::Array::Optional { index, items } => Array::Option { index, items: array(*items).into() },
        root::Array::Variant { tags, mut index, alternatives } => {
            let mut len = 0;
            for place in index.iter_mut().filter(|place| **place < 0) {
                (*place, len) = (len as i64, len + 1);
            }
            let tags =
                tags.iter().map(|&tag| u8::try_from(tag).unwrap_or(alternatives.len() as u8)).collect();
            let none = Array::Record { len, fields: Vec::new() };
            Array::Union {
                tags,
                index,
                variants: alternatives.into_iter().map(array).chain([none]).collect(),
            }
        }
    }
}

pub fn is_integer(ty: &root::Type) -> bool {
    use Primitive::{Bool, F32, F64};
    matches!(ty, root::Type::Primitive(primitive) if ![Bool, F32, F64].contains(primitive))
}

/// The values of an array whose type [`is_integer`].
pub fn integers(array: &Array) -> impl Iterator<Item = i128> {
    let Array::Scalars(scalar, bytes) = array else { unreachable!("the type was checked") };
    bytes.chunks_exact(scalar.width()).filter_map(|value| scalar.integer(value))
}

fn scalar(primitive: Primitive) -> Scalar {
    match primitive {
        Primitive::Bool => Scalar::Bool,
        Primitive::I8 => Scalar::I8,
        Primitive::U8 => Scalar::U8,
        Primitive::I16 => Scalar::I16,
        Primitive::U16 => Scalar::U16,
        Primitive::I32 => Scalar::I32,
        Primitive::U32 => Scalar::U32,
        Primitive::I64 => Scalar::I64,
        Primitive::U64 => Scalar::U64,
        Primitive::F32 => Scalar::F32,
        Primitive::F64 => Scalar::F64,
    }
}
