//! Joins the columns of an [`Array`] into serde values by position. Names and types were matched when the array
//! was made, so a struct compiles to a row of loads.

use std::ops::Range;

use serde::de::value::U32Deserializer;
use serde::de::{self, Deserialize, DeserializeSeed, Visitor};

use crate::{Array, Error, ErrorKind, Result, Scalar};

impl Array {
    /// Value `at`, as the type this array was made for.
    ///
    /// # Panics
    ///
    /// May panic if `at` is past the end.
    #[inline(always)]
    pub fn get<'a, T: Deserialize<'a>>(&'a self, at: usize) -> Result<T> {
        T::deserialize(Join::<false> { array: self, at })
    }

    /// Reads the values `range` over the first of `values`, which grows if it must and never shrinks. That is quicker
    /// than filling an empty list, and the values keep their own memory.
    #[inline(always)]
    pub fn get_over<'a, T: Deserialize<'a>>(
        &'a self,
        range: Range<usize>,
        values: &mut Vec<T>,
    ) -> Result<()> {
        let first_new = range.end.min(range.start + values.len());
        for (at, value) in (range.start..first_new).zip(&mut *values) {
            self.get_into(at, value)?;
        }
        self.get_all(first_new..range.end, values)
    }

    #[inline]
    fn get_all<'a, T: Deserialize<'a>>(&'a self, range: Range<usize>, values: &mut Vec<T>) -> Result<()> {
        values.reserve(range.len());
        for at in range {
            values.push(self.get(at)?);
        }
        Ok(())
    }

    /// Like [`get_over`](Self::get_over), for an array whose type [has gaps](crate::Type::has_gaps).
    pub fn get_over_gaps<'a, T: Deserialize<'a>>(
        &'a self,
        range: Range<usize>,
        values: &mut Vec<T>,
    ) -> Result<()> {
        values.clear();
        range
            .into_iter()
            .try_for_each(|at| T::deserialize(Join::<true> { array: self, at }).map(|it| values.push(it)))
    }

    /// Like [`get`](Self::get), but overwrites `value`, whose memory is used again where serde can.
    #[inline(always)]
    pub fn get_into<'a, T: Deserialize<'a>>(&'a self, at: usize, value: &mut T) -> Result<()> {
        T::deserialize_in_place(Join::<false> { array: self, at }, value)
    }
}

#[cold]
fn mismatch() -> Error {
    ErrorKind::Mismatch.because("the value is read as another type than it was stored with")
}

/// Only with `GAPS` does it look for those, which would cost every field a test.
#[derive(Clone, Copy)]
struct Join<'a, const GAPS: bool> {
    array: &'a Array,
    at: usize,
}

impl<'a, const GAPS: bool> Join<'a, GAPS> {
    #[inline(always)]
    fn scalar<const N: usize>(self, kind: Scalar) -> Result<[u8; N]> {
        match self.array {
            Array::Scalars(scalar, bytes) if *scalar == kind => bytes.as_chunks().0.get(self.at).copied(),
            _ => None,
        }
        .ok_or_else(mismatch)
    }

    #[inline]
    fn bytes(self) -> Result<&'a [u8]> {
        self.array.value_bytes(self.at).ok_or_else(mismatch)
    }

    fn wide(self) -> Result<u128> {
        self.bytes()?.try_into().map(u128::from_le_bytes).map_err(|_| mismatch())
    }

    #[inline(always)]
    fn items(self) -> Result<Items<'a, GAPS>> {
        let (array, range) = self.array.items(self.at..self.at + 1).ok_or_else(mismatch)?;
        Ok(Items::<GAPS> { array, range })
    }

    #[inline(always)]
    fn members<V: Visitor<'a>>(self, count: usize, visitor: V) -> Result<V::Value> {
        match self.array {
            Array::Record { fields, .. } if fields.len() == count => {
                visitor.visit_seq(Members::<GAPS> { fields: fields.iter(), at: self.at })
            }
            _ => Err(mismatch()),
        }
    }
}

macro_rules! scalars {
    ($($method:ident $visit:ident $rust:ty => $kind:ident,)*) => {$(
        #[inline(always)]
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
            visitor.$visit(<$rust>::from_le_bytes(self.scalar(Scalar::$kind)?))
        }
    )*};
}

type Name = &'static str;

impl<'a, const GAPS: bool> de::Deserializer<'a> for Join<'a, GAPS> {
    type Error = Error;

    scalars! {
        deserialize_i8 visit_i8 i8 => I8, deserialize_i16 visit_i16 i16 => I16,
        deserialize_i32 visit_i32 i32 => I32, deserialize_i64 visit_i64 i64 => I64,
        deserialize_u8 visit_u8 u8 => U8, deserialize_u16 visit_u16 u16 => U16,
        deserialize_u32 visit_u32 u32 => U32, deserialize_u64 visit_u64 u64 => U64,
        deserialize_f32 visit_f32 f32 => F32, deserialize_f64 visit_f64 f64 => F64,
    }

    serde::forward_to_deserialize_any! { <V: Visitor<'a>> identifier ignored_any }

    fn deserialize_any<V: Visitor<'a>>(self, _: V) -> Result<V::Value> {
        Err(mismatch())
    }

    #[inline(always)]
    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_bool(self.scalar(Scalar::Bool)? != [0])
    }

    fn deserialize_i128<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_i128(self.wide()? as i128)
    }

    fn deserialize_u128<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_u128(self.wide()?)
    }

    fn deserialize_char<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let code = u32::from_le_bytes(self.scalar(Scalar::U32)?);
        visitor.visit_char(char::try_from(code).map_err(|error| ErrorKind::Damaged.because(error))?)
    }

    #[inline]
    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_borrowed_str(
            str::from_utf8(self.bytes()?).map_err(|error| ErrorKind::Mismatch.because(error))?,
        )
    }

    #[inline]
    fn deserialize_string<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_str(visitor)
    }

    #[inline]
    fn deserialize_bytes<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_borrowed_bytes(self.bytes()?)
    }

    #[inline]
    fn deserialize_byte_buf<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_bytes(visitor)
    }

    #[inline]
    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let Array::Option { index, items } = self.array else { return Err(mismatch()) };
        match usize::try_from(index[self.at]) {
            Ok(at) => visitor.visit_some(Join::<GAPS> { array: items, at }),
            Err(_) => visitor.visit_none(),
        }
    }

    fn deserialize_unit<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'a>>(self, _: Name, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    #[inline(always)]
    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: Name, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_seq(self.items()?)
    }

    #[inline]
    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let Items { array, range } = self.items()?;
        let [keys, values] = array.children() else { return Err(mismatch()) };
        let (keys, values) =
            (Items::<GAPS> { array: keys, range: range.clone() }, Items::<GAPS> { array: values, range });
        visitor.visit_map(Pairs::<GAPS> { keys, values })
    }

    #[inline(always)]
    fn deserialize_tuple<V: Visitor<'a>>(self, count: usize, visitor: V) -> Result<V::Value> {
        match self.array {
            Array::Fixed { size, .. } if *size == count => visitor.visit_seq(self.items()?),
            _ => self.members(count, visitor),
        }
    }

    #[inline(always)]
    fn deserialize_tuple_struct<V: Visitor<'a>>(self, _: Name, count: usize, visitor: V) -> Result<V::Value> {
        self.members(count, visitor)
    }

    #[inline(always)]
    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: Name,
        fields: &'static [Name],
        visitor: V,
    ) -> Result<V::Value> {
        self.members(fields.len(), visitor)
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'a>>(self, _: Name, _: &'static [Name], visitor: V) -> Result<V::Value> {
        visitor.visit_enum(self)
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

impl<'a, const GAPS: bool> de::EnumAccess<'a> for Join<'a, GAPS> {
    type Error = Error;
    type Variant = Self;

    #[inline]
    fn variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Result<(S::Value, Self)> {
        static NO_DATA: Array = Array::Record { len: 1, fields: Vec::new() };
        let (tag, data) = match self.array {
            Array::Union { tags, index, variants } => {
                let tag = tags[self.at];
                (tag.into(), Join::<GAPS> { array: &variants[usize::from(tag)], at: index[self.at] as usize })
            }
            _ => (u32::from_le_bytes(self.scalar(Scalar::U32)?), Join::<GAPS> { array: &NO_DATA, at: 0 }),
        };
        Ok((seed.deserialize(U32Deserializer::<Error>::new(tag))?, data))
    }
}

impl<'a, const GAPS: bool> de::VariantAccess<'a> for Join<'a, GAPS> {
    type Error = Error;

    fn unit_variant(self) -> Result<()> {
        Ok(())
    }

    #[inline]
    fn newtype_variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Result<S::Value> {
        seed.deserialize(self)
    }

    #[inline]
    fn tuple_variant<V: Visitor<'a>>(self, count: usize, visitor: V) -> Result<V::Value> {
        self.members(count, visitor)
    }

    #[inline]
    fn struct_variant<V: Visitor<'a>>(self, fields: &'static [Name], visitor: V) -> Result<V::Value> {
        self.members(fields.len(), visitor)
    }
}

/// One value from each field.
struct Members<'a, const GAPS: bool> {
    fields: std::slice::Iter<'a, Array>,
    at: usize,
}

impl<'a, const GAPS: bool> de::SeqAccess<'a> for Members<'a, GAPS> {
    type Error = Error;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        match self.fields.next() {
            Some(array) if GAPS && array.is_gap() => Ok(None),
            Some(array) => seed.deserialize(Join::<GAPS> { array, at: self.at }).map(Some),
            None => Ok(None),
        }
    }

    #[inline(always)]
    fn next_element<T: Deserialize<'a>>(&mut self) -> Result<Option<T>> {
        self.next_element_seed(std::marker::PhantomData)
    }
}

/// A run of values from one array.
struct Items<'a, const GAPS: bool> {
    array: &'a Array,
    range: Range<usize>,
}

impl<'a, const GAPS: bool> de::SeqAccess<'a> for Items<'a, GAPS> {
    type Error = Error;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.range.next().map(|at| seed.deserialize(Join::<GAPS> { array: self.array, at })).transpose()
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.range.len())
    }
}

struct Pairs<'a, const GAPS: bool> {
    keys: Items<'a, GAPS>,
    values: Items<'a, GAPS>,
}

impl<'a, const GAPS: bool> de::MapAccess<'a> for Pairs<'a, GAPS> {
    type Error = Error;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        de::SeqAccess::next_element_seed(&mut self.keys, seed)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value> {
        de::SeqAccess::next_element_seed(&mut self.values, seed)?.ok_or_else(mismatch)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.keys.range.len())
    }
}
