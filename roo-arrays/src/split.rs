//! Splits serde values into an [`Array`] by position. No name is looked at, so a struct compiles to a row of stores.

use serde::ser::{self, Serialize};

use crate::tile::{MIN_ROWS, Shape};
use crate::{Array, Error, ErrorKind, Result, Scalar};

impl Array {
    /// Appends a value of the type this array was made for. A failure leaves the array as it was.
    #[inline]
    pub fn push<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        let len = self.len();
        value.serialize(Split(self)).inspect_err(|_| self.truncate(len))
    }

    /// Appends each of `values`, or none of them.
    #[inline(always)]
    pub fn push_all<T: Serialize>(&mut self, values: &[T]) -> Result<()> {
        let len = self.len();
        self.split_all(values.iter()).inspect_err(|_| self.truncate(len))
    }

    #[inline(always)]
    fn split_all(&mut self, values: impl Iterator<Item: Serialize>) -> Result<()> {
        if values.size_hint().0 >= MIN_ROWS
            && let Some(shape) = Shape::of(self)
        {
            return shape.split(self, values);
        }
        for value in values {
            value.serialize(Split(self))?;
        }
        Ok(())
    }

    /// The case with room to spare is kept so small that it is always inlined.
    #[inline(always)]
    fn push_scalar<const N: usize>(&mut self, kind: Scalar, value: [u8; N]) -> Result<()> {
        #[cold]
        #[inline(never)]
        fn grow<const N: usize>(array: &mut Array, kind: Scalar, value: [u8; N]) -> Result<()> {
            array.push_scalars(kind, &value)
        }
        if let Self::Scalars(scalar, bytes) = self
            && *scalar == kind
            && bytes.capacity() - bytes.len() >= N
        {
            bytes.extend_from_slice(&value);
            return Ok(());
        }
        grow(self, kind, value)
    }

    #[inline]
    fn push_scalars(&mut self, kind: Scalar, value: &[u8]) -> Result<()> {
        match self {
            Self::Scalars(scalar, bytes) if *scalar == kind => {
                bytes.extend_from_slice(value);
                Ok(())
            }
            _ => Err(mismatch()),
        }
    }
}

#[cold]
pub(crate) fn mismatch() -> Error {
    ErrorKind::Mismatch.because("the value is not of the declared type: Serialize and Deserialize must agree")
}

#[cold]
pub(crate) fn gap(field: &str) -> Error {
    ErrorKind::Unsupported.because(format!("field {field}: skip_serializing_if leaves a gap in its column"))
}

struct Split<'a>(&'a mut Array);

impl<'a> Split<'a> {
    /// Pushes a value that is kept as a list of scalars.
    #[inline]
    fn scalar_list(self, kind: Scalar, value: &[u8]) -> Result<()> {
        match self.0 {
            Array::List { offsets, items } => {
                items.push_scalars(kind, value)?;
                offsets.push(items.len() as i64);
                Ok(())
            }
            Array::Fixed { len, size, items } if *size * kind.width() == value.len() => {
                *len += 1;
                items.push_scalars(kind, value)
            }
            _ => Err(mismatch()),
        }
    }

    #[inline(always)]
    fn variant(self, tag: u32) -> Result<Self> {
        let Array::Union { tags, index, variants } = self.0 else { return Err(mismatch()) };
        let variant = variants.get_mut(tag as usize).ok_or_else(mismatch)?;
        tags.push(tag as u8);
        index.push(variant.len() as i64);
        Ok(Split(variant))
    }

    #[inline(always)]
    fn record(self, count: usize) -> Result<Members<'a>> {
        let Array::Record { len, fields } = self.0 else { return Err(mismatch()) };
        *len += 1;
        // `count` is a constant, so this one test stands for that of each field.
        let (fields, rest) = fields.split_at_mut_checked(count).ok_or_else(mismatch)?;
        Ok(Members { fields: fields.iter_mut(), all: rest.is_empty() })
    }

    #[inline]
    fn list(self) -> Result<Items<'a>> {
        let Array::List { offsets, items } = self.0 else { return Err(mismatch()) };
        Ok(Items { offsets, items })
    }
}

macro_rules! scalars {
    ($($method:ident $rust:ty => $kind:ident,)*) => {$(
        #[inline(always)]
        fn $method(self, value: $rust) -> Result<()> {
            self.0.push_scalar(Scalar::$kind, value.to_le_bytes())
        }
    )*};
}

type Name = &'static str;

impl<'a> ser::Serializer for Split<'a> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Items<'a>;
    type SerializeMap = Items<'a>;
    type SerializeTuple = Elements<'a>;
    type SerializeTupleStruct = Members<'a>;
    type SerializeTupleVariant = Members<'a>;
    type SerializeStruct = Members<'a>;
    type SerializeStructVariant = Members<'a>;

    scalars! {
        serialize_i8 i8 => I8, serialize_i16 i16 => I16, serialize_i32 i32 => I32, serialize_i64 i64 => I64,
        serialize_u8 u8 => U8, serialize_u16 u16 => U16, serialize_u32 u32 => U32, serialize_u64 u64 => U64,
        serialize_f32 f32 => F32, serialize_f64 f64 => F64,
    }

    #[inline(always)]
    fn serialize_bool(self, value: bool) -> Result<()> {
        self.0.push_scalar(Scalar::Bool, [value.into()])
    }

    fn serialize_i128(self, value: i128) -> Result<()> {
        self.serialize_u128(value as u128)
    }

    fn serialize_u128(self, value: u128) -> Result<()> {
        self.scalar_list(Scalar::U64, &value.to_le_bytes())
    }

    fn serialize_char(self, value: char) -> Result<()> {
        self.serialize_u32(value.into())
    }

    #[inline]
    fn serialize_str(self, value: &str) -> Result<()> {
        self.serialize_bytes(value.as_bytes())
    }

    #[inline]
    fn serialize_bytes(self, value: &[u8]) -> Result<()> {
        self.scalar_list(Scalar::U8, value)
    }

    #[inline]
    fn serialize_none(self) -> Result<()> {
        let Array::Option { index, .. } = self.0 else { return Err(mismatch()) };
        index.push(-1);
        Ok(())
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<()> {
        let Array::Option { index, items } = self.0 else { return Err(mismatch()) };
        index.push(items.len() as i64);
        value.serialize(Split(items))
    }

    #[inline]
    fn serialize_unit(self) -> Result<()> {
        self.record(0)?.finish()
    }

    fn serialize_unit_struct(self, _: Name) -> Result<()> {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_unit_variant(self, _: Name, tag: u32, _: Name) -> Result<()> {
        match self.0 {
            Array::Scalars(..) => self.serialize_u32(tag),
            _ => self.variant(tag)?.serialize_unit(),
        }
    }

    #[inline(always)]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> Result<()> {
        value.serialize(self)
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: Name,
        tag: u32,
        variant: Name,
        value: &T,
    ) -> Result<()> {
        match self.0 {
            // `Variant(())` holds no data.
            Array::Scalars(..) => self.serialize_unit_variant(name, tag, variant),
            _ => value.serialize(self.variant(tag)?),
        }
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Result<Items<'a>> {
        self.list()
    }

    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, values: I) -> Result<()> {
        let list = self.list()?;
        list.items.split_all(values.into_iter())?;
        ser::SerializeSeq::end(list)
    }

    #[inline]
    fn serialize_map(self, _: Option<usize>) -> Result<Items<'a>> {
        self.list()
    }

    #[inline(always)]
    fn serialize_tuple(self, count: usize) -> Result<Elements<'a>> {
        match self.0 {
            Array::Fixed { len, size, items } => {
                *len += 1;
                if *size == count { Ok(Elements::Array { items, left: count }) } else { Err(mismatch()) }
            }
            other => Split(other).record(count).map(Elements::Tuple),
        }
    }

    #[inline(always)]
    fn serialize_tuple_struct(self, _: Name, count: usize) -> Result<Members<'a>> {
        self.record(count)
    }

    #[inline]
    fn serialize_tuple_variant(self, _: Name, tag: u32, _: Name, count: usize) -> Result<Members<'a>> {
        self.variant(tag)?.record(count)
    }

    #[inline(always)]
    fn serialize_struct(self, _: Name, count: usize) -> Result<Members<'a>> {
        self.record(count)
    }

    #[inline]
    fn serialize_struct_variant(self, _: Name, tag: u32, _: Name, count: usize) -> Result<Members<'a>> {
        self.variant(tag)?.record(count)
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

/// The members of a record that still await their value.
struct Members<'a> {
    fields: std::slice::IterMut<'a, Array>,
    /// Whether the value has announced as many members as the record has.
    all: bool,
}

impl Members<'_> {
    #[inline(always)]
    fn push<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        value.serialize(Split(self.fields.next().ok_or_else(mismatch)?))
    }

    #[inline(always)]
    fn finish(self) -> Result<()> {
        if self.all && self.fields.len() == 0 { Ok(()) } else { Err(mismatch()) }
    }
}

macro_rules! members {
    ($($serialize:ident($($name:ty)?),)*) => {$(
        impl ser::$serialize for Members<'_> {
            type Ok = ();
            type Error = Error;

            #[inline(always)]
            fn serialize_field<T: Serialize + ?Sized>(&mut self, $(_: $name,)? value: &T) -> Result<()> {
                self.push(value)
            }

            $(fn skip_field(&mut self, name: $name) -> Result<()> {
                Err(gap(name))
            })?

            #[inline(always)]
            fn end(self) -> Result<()> {
                self.finish()
            }
        }
    )*};
}

members! {
    SerializeStruct(Name), SerializeStructVariant(Name), SerializeTupleStruct(), SerializeTupleVariant(),
}

/// serde calls both `[T; N]` and `(A, B)` a tuple.
enum Elements<'a> {
    Array { items: &'a mut Array, left: usize },
    Tuple(Members<'a>),
}

impl ser::SerializeTuple for Elements<'_> {
    type Ok = ();
    type Error = Error;

    #[inline(always)]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        match self {
            Self::Array { items, left } => {
                *left = left.wrapping_sub(1);
                value.serialize(Split(items))
            }
            Self::Tuple(members) => members.push(value),
        }
    }

    #[inline(always)]
    fn end(self) -> Result<()> {
        match self {
            Self::Array { left: 0, .. } => Ok(()),
            Self::Array { .. } => Err(mismatch()),
            Self::Tuple(members) => members.finish(),
        }
    }
}

/// A list or map being filled.
struct Items<'a> {
    offsets: &'a mut Vec<i64>,
    items: &'a mut Array,
}

impl ser::SerializeSeq for Items<'_> {
    type Ok = ();
    type Error = Error;

    #[inline(always)]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        value.serialize(Split(self.items))
    }

    #[inline]
    fn end(self) -> Result<()> {
        self.offsets.push(self.items.len() as i64);
        Ok(())
    }
}

impl ser::SerializeMap for Items<'_> {
    type Ok = ();
    type Error = Error;

    #[inline]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        Split(self.items).record(2)?.push(key)
    }

    #[inline]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        let Array::Record { fields, .. } = self.items else { return Err(mismatch()) };
        value.serialize(Split(fields.get_mut(1).ok_or_else(mismatch)?))
    }

    #[inline]
    fn end(self) -> Result<()> {
        ser::SerializeSeq::end(self)
    }
}
