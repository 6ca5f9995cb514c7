//! Values whose type is known only at run time.

use serde::de::DeserializeOwned;
use serde::ser::{Error as _, Serialize, SerializeTuple, Serializer};
use uuid::Uuid;

use crate::{Array, ErrorKind, Field, Result, Scalar, Type};

/// One value of any [`Type`]. Widths and kinds of container belong to its column, not to the value.
///
/// ```
/// use hdf5_back::Value;
///
/// let value = Value::of(&vec![(92, 0.5)])?;
/// assert_eq!(value, Value::List(vec![Value::List(vec![92.into(), 0.5.into()])]));
/// assert_eq!(value.to::<Vec<(u8, f64)>>()?, [(92, 0.5)]);
/// # Ok::<(), hdf5_back::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// True or false.
    Bool(bool),
    /// An integer of any type but `u128`.
    Int(i128),
    /// A `u128`.
    U128(u128),
    /// An `f32` or an `f64`.
    Float(f64),
    /// A string or a `char`.
    String(String),
    /// Raw bytes, or a string of Cyclus's that is not UTF-8.
    Blob(Vec<u8>),
    /// A UUID.
    Uuid(Uuid),
    /// The items of a vector, set, list, array, pair or tuple.
    List(Vec<Value>),
    /// Keys with their values.
    Map(Vec<(Value, Value)>),
    /// Fields with their values.
    Struct(Vec<(String, Value)>),
    /// A value or none.
    Option(Option<Box<Value>>),
    /// The name of an enum's variant, and its data. That of a plain variant is an empty list.
    Variant(Box<(String, Value)>),
}

impl Value {
    /// Any Rust value that a table can hold.
    pub fn of<T: Serialize + DeserializeOwned>(value: &T) -> Result<Self> {
        let ty = Type::of::<T>()?;
        let mut array = Array::new(&ty);
        array.push(value)?;
        Self::at(&ty, &array, 0)
    }

    /// This value as a `T`. For many rows, [`query_as`](crate::QueryableBackend::query_as) is far faster.
    pub fn to<T: DeserializeOwned>(&self) -> Result<T> {
        self.to_array(&Type::of_view::<T>()?)?.get(0)
    }

    pub(crate) fn to_array(&self, ty: &Type) -> Result<Array> {
        let mut array = Array::new(ty);
        self.push_to(ty, &mut array)?;
        Ok(array)
    }

    pub(crate) fn push_to(&self, ty: &Type, array: &mut Array) -> Result<()> {
        array.push(&Typed(ty, self))
    }

    /// Adds to each of `rows` its value in an array of `ty`. The commonest types get a loop of their own.
    pub(crate) fn spread(ty: &Type, array: &Array, rows: &mut [Vec<Self>]) -> Result<()> {
        fn each(rows: &mut [Vec<Value>], value: impl Fn(usize) -> Result<Value>) -> Result<()> {
            // Unlike `push`, `extend` builds the value in its place.
            rows.iter_mut().zip(0..).try_for_each(|(row, at)| value(at).map(|value| row.extend([value])))
        }
        match ty {
            Type::Scalar(Scalar::I32) => each(rows, |at| array.get::<i32>(at).map(Self::from)),
            Type::Scalar(Scalar::F64) => each(rows, |at| array.get(at).map(Self::Float)),
            _ => each(rows, |at| Self::at(ty, array, at)),
        }
    }

    /// Value `at` of an array of `ty`. The commonest types stay out of the recursion, so that they are inlined.
    #[inline(always)]
    pub(crate) fn at(ty: &Type, array: &Array, at: usize) -> Result<Self> {
        match ty {
            Type::Scalar(Scalar::I32) => array.get::<i32>(at).map(Self::from),
            Type::Scalar(Scalar::F64) => array.get(at).map(Self::Float),
            Type::Uuid => array.get(at).map(Self::Uuid),
            _ => Self::any_at(ty, array, at),
        }
    }

    fn any_at(ty: &Type, array: &Array, at: usize) -> Result<Self> {
        let damaged = || ErrorKind::Damaged.because(format!("a value is not a valid {ty}"));
        let items = || array.items(at..at + 1).ok_or_else(damaged);
        let variant = |Field { name, .. }: &Field, data| Self::Variant(Box::new((name.clone(), data)));
        Ok(match (ty, array) {
            (Type::Scalar(Scalar::Bool), _) => Self::Bool(array.get(at)?),
            (Type::Scalar(Scalar::F32), _) => array.get::<f32>(at)?.into(),
            (Type::Scalar(scalar), _) => Self::Int(scalar.integer(array.get(at)?).ok_or_else(damaged)?),
            (Type::I128, _) => Self::Int(array.get(at)?),
            (Type::U128, _) => Self::U128(array.get(at)?),
            (Type::Char, _) => Self::String(array.get::<char>(at)?.into()),
            (Type::String, _) => String::from_utf8(array.get::<&[u8]>(at)?.to_vec())
                .map_or_else(|other| Self::Blob(other.into_bytes()), Self::String),
            (Type::Bytes, _) => Self::Blob(array.get::<&[u8]>(at)?.to_vec()),
            (Type::Array(item, _) | Type::Seq(_, item), _) => {
                let (items, range) = items()?;
                Self::List(all(range, |at| Self::at(item, items, at))?)
            }
            (Type::Map(key, value), _) => {
                let (pairs, range) = items()?;
                let [keys, values] = pairs.children() else { return Err(damaged()) };
                Self::Map(all(range, |at| Ok((Self::at(key, keys, at)?, Self::at(value, values, at)?)))?)
            }
            (Type::Tuple(members), _) => {
                Self::List(all(members.iter().zip(array.children()), |(ty, array)| Self::at(ty, array, at))?)
            }
            (Type::Struct(_) | Type::Ref, _) => {
                Self::Struct(all(ty.fields().iter().zip(array.children()), |(field, array)| {
                    Ok((field.name.clone(), Self::at(&field.ty, array, at)?))
                })?)
            }
            (Type::Option(item), Array::Option { index, items }) => {
                let present = usize::try_from(index[at]).ok();
                Self::Option(present.map(|at| Self::at(item, items, at).map(Box::new)).transpose()?)
            }
            (Type::Enum(fields), Array::Union { tags, index, variants }) => {
                let tag = usize::from(tags[at]);
                variant(&fields[tag], Self::at(&fields[tag].ty, &variants[tag], index[at] as usize)?)
            }
            (Type::Enum(labels), _) => variant(
                labels.get(array.get::<u32>(at)? as usize).ok_or_else(damaged)?,
                Self::List(Vec::new()),
            ),
            (Type::Uuid | Type::Option(_), _) => return Err(damaged()),
        })
    }
}

/// Unlike `collect` on results, this allocates once.
fn all<T, U>(
    items: impl ExactSizeIterator<Item = T>,
    mut make: impl FnMut(T) -> Result<U>,
) -> Result<Vec<U>> {
    let mut made = Vec::with_capacity(items.len());
    for item in items {
        made.push(make(item)?);
    }
    Ok(made)
}

macro_rules! from {
    ($($variant:ident: $($rust:ty),*;)*) => {$($(
        impl From<$rust> for Value {
            #[inline]
            fn from(value: $rust) -> Self {
                Self::$variant(value.into())
            }
        }
    )*)*};
}

from! {
    Bool: bool;
    Int: i8, i16, i32, i64, i128, u8, u16, u32, u64;
    U128: u128;
    Float: f32, f64;
    String: char, &str, String;
    Uuid: Uuid;
}

/// Serializes a value as the given type, or fails if that cannot hold it.
struct Typed<'a>(&'a Type, &'a Value);

impl Serialize for Typed<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Self(ty, value) = *self;
        let misfit = || S::Error::custom(format!("{:.80} is not a value of {ty}", format!("{value:?}")));
        macro_rules! int {
            ($rust:ty, $number:expr) => {
                <$rust>::try_from(*$number).map_err(|_| misfit())?.serialize(out)
            };
        }
        match (ty, value) {
            (Type::Scalar(Scalar::Bool), Value::Bool(flag)) => flag.serialize(out),
            (Type::Scalar(Scalar::I8), Value::Int(number)) => int!(i8, number),
            (Type::Scalar(Scalar::I16), Value::Int(number)) => int!(i16, number),
            (Type::Scalar(Scalar::I32), Value::Int(number)) => int!(i32, number),
            (Type::Scalar(Scalar::I64), Value::Int(number)) => int!(i64, number),
            (Type::Scalar(Scalar::U8), Value::Int(number)) => int!(u8, number),
            (Type::Scalar(Scalar::U16), Value::Int(number)) => int!(u16, number),
            (Type::Scalar(Scalar::U32), Value::Int(number)) => int!(u32, number),
            (Type::Scalar(Scalar::U64), Value::Int(number)) => int!(u64, number),
            (Type::U128, Value::Int(number)) => int!(u128, number),
            (Type::I128, Value::Int(number)) => number.serialize(out),
            (Type::U128, Value::U128(number)) => number.serialize(out),
            (Type::Scalar(Scalar::F32), Value::Float(wide))
                if (*wide as f32).is_finite() == wide.is_finite() =>
            {
                (*wide as f32).serialize(out)
            }
            (Type::Scalar(Scalar::F64), Value::Float(number)) => number.serialize(out),
            (Type::Char, Value::String(text)) => text.parse::<char>().map_err(|_| misfit())?.serialize(out),
            (Type::String | Type::Bytes, Value::String(text)) => text.serialize(out),
            (Type::String | Type::Bytes, Value::Blob(bytes)) => out.serialize_bytes(bytes),
            (Type::Uuid, Value::Uuid(id)) => id.serialize(out),
            (Type::Seq(_, item), Value::List(items)) => {
                out.collect_seq(items.iter().map(|it| Typed(item, it)))
            }
            (Type::Map(key, value), Value::Map(pairs)) => {
                out.collect_map(pairs.iter().map(|pair| (Typed(key, &pair.0), Typed(value, &pair.1))))
            }
            (Type::Array(item, len), Value::List(items)) if items.len() == *len => {
                tuple(out, items.iter().map(|it| Typed(item, it)))
            }
            (Type::Tuple(members), Value::List(items)) if items.len() == members.len() => {
                tuple(out, members.iter().zip(items).map(|(ty, it)| Typed(ty, it)))
            }
            (ty @ (Type::Struct(_) | Type::Ref), Value::Struct(given))
                if given.len() == ty.fields().len() =>
            {
                let find =
                    |field: &Field| given.iter().find(|(name, _)| *name == field.name).map(|(_, it)| it);
                let members: Option<Vec<_>> =
                    ty.fields().iter().map(|field| Some(Typed(&field.ty, find(field)?))).collect();
                tuple(out, members.ok_or_else(misfit)?.into_iter())
            }
            (Type::Option(item), Value::Option(value)) => {
                value.as_ref().map(|it| Typed(item, it)).serialize(out)
            }
            (Type::Enum(variants), Value::Variant(variant)) => {
                let tag = variants.iter().position(|known| known.name == variant.0).ok_or_else(misfit)?;
                out.serialize_newtype_variant("", tag as u32, "", &Typed(&variants[tag].ty, &variant.1))
            }
            _ => Err(misfit()),
        }
    }
}

fn tuple<'a, S: Serializer>(
    out: S,
    mut members: impl ExactSizeIterator<Item = Typed<'a>>,
) -> Result<S::Ok, S::Error> {
    let mut tuple = out.serialize_tuple(members.len())?;
    members.try_for_each(|member| tuple.serialize_element(&member))?;
    tuple.end()
}
