//! Finds the [`Type`] of a Rust type by deserializing made-up values and noting what it asks for.
//!
//! One pass sees one variant of each enum, so passes repeat until no variant is left unseen.

use std::any::type_name;

use serde::Serialize;
use serde::de::value::U32Deserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Visitor};

use crate::{Array, Context, Error, ErrorKind, Field, MAX_DEPTH, Result, Scalar, SeqKind, Type};

impl Type {
    /// The type tree of `T`, checked to read back what it writes.
    ///
    /// Columns need one fixed shape, so this refuses recursive types, and serde's `flatten`, `untagged`,
    /// `tag` and `alias`.
    pub fn of<T: Serialize + DeserializeOwned>() -> Result<Self> {
        let (ty, samples) = trace::<T>()?;
        let round_trip = |sample: &T| {
            let (mut first, mut second) = (Array::new(&ty), Array::new(&ty));
            first.push(sample)?;
            second.push(&first.get::<T>(0)?)?;
            let lossy = || ErrorKind::Unsupported.because("it does not read back what it writes");
            (first == second).then_some(()).ok_or_else(lossy)
        };
        samples.iter().try_for_each(round_trip).at(place::<T>)?;
        Ok(ty)
    }

    /// The type tree of a `T` that is only read.
    pub fn of_view<T: DeserializeOwned>() -> Result<Self> {
        Ok(trace::<T>()?.0)
    }
}

fn place<T>() -> String {
    format!("type {}", type_name::<T>())
}

/// Stands for what no pass has seen yet. No Rust type that has values looks like it.
const UNSEEN: Type = Type::Enum(Vec::new());

fn has_unseen(ty: &Type) -> bool {
    *ty == UNSEEN || ty.children().into_iter().any(has_unseen)
}

fn trace<T: DeserializeOwned>() -> Result<(Type, Vec<T>)> {
    let (mut ty, mut samples) = (UNSEEN, Vec::new());
    while has_unseen(&ty) {
        let before = ty.clone();
        samples.push(T::deserialize(Tracer { ty: &mut ty, depth: 0 }).at(place::<T>)?);
        if ty == before {
            return Err(no_fixed_shape().at(place::<T>()));
        }
    }
    ty.validate().at(place::<T>)?;
    Ok((ty, samples))
}

/// Whether a `T` can be made of `view`, which is its own type but for [gaps](crate::gaps).
pub(crate) fn can_be_made_of<T: DeserializeOwned>(view: &Type) -> bool {
    T::deserialize(Tracer { ty: &mut view.clone(), depth: 0 }).is_ok()
}

fn no_fixed_shape() -> Error {
    ErrorKind::Unsupported.because("it has no fixed shape, as with serde's flatten, untagged, tag and alias")
}

struct Tracer<'a> {
    ty: &'a mut Type,
    depth: usize,
}

impl<'a> Tracer<'a> {
    fn checked(self) -> Result<Self> {
        let too_deep =
            || ErrorKind::Unsupported.because(format!("it is recursive, or nests over {MAX_DEPTH} deep"));
        (self.depth < MAX_DEPTH).then_some(self).ok_or_else(too_deep)
    }

    /// Notes that this is a `shape`, and returns the tracers of its children.
    fn open(self, shape: Type) -> Children<'a> {
        if *self.ty == UNSEEN {
            *self.ty = shape;
        }
        let children: Vec<(Option<&str>, &mut Type)> = match self.ty {
            Type::Array(item, _) | Type::Seq(_, item) | Type::Option(item) => vec![(None, item)],
            Type::Map(key, value) => vec![(None, key), (None, value)],
            Type::Tuple(members) => members.iter_mut().map(|ty| (None, ty)).collect(),
            Type::Struct(fields) | Type::Enum(fields) => {
                fields.iter_mut().map(|Field { name, ty }| (Some(name.as_str()), ty)).collect()
            }
            _ => Vec::new(),
        };
        Children { left: children.len(), children, next: 0, depth: self.depth + 1 }
    }

    fn record<'de, V: Visitor<'de>>(self, shape: Type, visitor: V) -> Result<V::Value> {
        let mut members = self.open(shape);
        let value = visitor.visit_seq(&mut members)?;
        if members.left == 0 { Ok(value) } else { Err(no_fixed_shape()) }
    }
}

fn unseen_fields(names: &[&str]) -> Vec<Field> {
    names.iter().map(|name| Field::new(*name, UNSEEN)).collect()
}

macro_rules! leaves {
    ($($method:ident: $ty:expr => $visit:ident($($sample:expr)?),)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            *self.ty = $ty;
            visitor.$visit($($sample)?)
        }
    )*};
}

type Name = &'static str;

impl<'de> de::Deserializer<'de> for Tracer<'_> {
    type Error = Error;

    // Numbers are 1, so that `NonZero` types accept them.
    leaves! {
        deserialize_bool: Type::Scalar(Scalar::Bool) => visit_bool(true),
        deserialize_i8: Type::Scalar(Scalar::I8) => visit_i8(1),
        deserialize_i16: Type::Scalar(Scalar::I16) => visit_i16(1),
        deserialize_i32: Type::Scalar(Scalar::I32) => visit_i32(1),
        deserialize_i64: Type::Scalar(Scalar::I64) => visit_i64(1),
        deserialize_i128: Type::I128 => visit_i128(1),
        deserialize_u8: Type::Scalar(Scalar::U8) => visit_u8(1),
        deserialize_u16: Type::Scalar(Scalar::U16) => visit_u16(1),
        deserialize_u32: Type::Scalar(Scalar::U32) => visit_u32(1),
        deserialize_u64: Type::Scalar(Scalar::U64) => visit_u64(1),
        deserialize_u128: Type::U128 => visit_u128(1),
        deserialize_f32: Type::Scalar(Scalar::F32) => visit_f32(1.0),
        deserialize_f64: Type::Scalar(Scalar::F64) => visit_f64(1.0),
        deserialize_char: Type::Char => visit_char('1'),
        deserialize_str: Type::String => visit_str("1"),
        deserialize_string: Type::String => visit_str("1"),
        deserialize_byte_buf: Type::Bytes => visit_bytes(&[1]),
        deserialize_unit: Type::UNIT => visit_unit(),
    }

    serde::forward_to_deserialize_any! { identifier ignored_any }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value> {
        Err(no_fixed_shape())
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let is_uuid = type_name::<V::Value>() == type_name::<uuid::Uuid>();
        *self.ty = if is_uuid { Type::Uuid } else { Type::Bytes };
        visitor.visit_bytes(&[1; 16])
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.open(Type::Option(Box::new(UNSEEN))).trace(0, |item| visitor.visit_some(item))
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: Name, visitor: V) -> Result<V::Value> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: Name, visitor: V) -> Result<V::Value> {
        // A newtype adds no level to the tree, but `struct Loop(Box<Loop>)` must still reach the limit.
        visitor.visit_newtype_struct(Tracer { depth: self.depth + 1, ..self }.checked()?)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let container = type_name::<V::Value>().split('<').next().unwrap_or_default();
        let kind = match container.rsplit("::").next() {
            Some("BTreeSet" | "HashSet") => SeqKind::Set,
            Some("LinkedList") => SeqKind::List,
            _ => SeqKind::Vector,
        };
        visitor.visit_seq(&mut self.open(Type::Seq(kind, Box::new(UNSEEN))))
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, count: usize, visitor: V) -> Result<V::Value> {
        // serde calls both `[T; N]` and `(A, B)` a tuple. `[T; 0]` never shows its `T`.
        if count > 0 && type_name::<V::Value>().starts_with('[') {
            visitor
                .visit_seq(&mut Children { left: count, ..self.open(Type::Array(Box::new(UNSEEN), count)) })
        } else {
            self.record(Type::Tuple(vec![UNSEEN; count]), visitor)
        }
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: Name,
        count: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.record(Type::Tuple(vec![UNSEEN; count]), visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_map(&mut self.open(Type::Map(Box::new(UNSEEN), Box::new(UNSEEN))))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: Name,
        fields: &'static [Name],
        visitor: V,
    ) -> Result<V::Value> {
        let (ty, depth) = (self.ty, self.depth);
        if name != Type::REF_NAME {
            return Tracer { ty, depth }.record(Type::Struct(unseen_fields(fields)), visitor);
        }
        let mut members = UNSEEN;
        let value =
            Tracer { ty: &mut members, depth }.record(Type::Struct(unseen_fields(fields)), visitor)?;
        if members.fields() != Type::Ref.fields() {
            return Err(ErrorKind::Invalid.because(format!("{members} is not a reference")));
        }
        *ty = Type::Ref;
        Ok(value)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: Name,
        variants: &'static [Name],
        visitor: V,
    ) -> Result<V::Value> {
        let mut variants = self.open(Type::Enum(unseen_fields(variants)));
        let tag = variants.children.iter().position(|(_, ty)| has_unseen(ty)).unwrap_or(0);
        variants.trace(tag, |data| visitor.visit_enum(Variant { tag: tag as u32, data }))
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

/// Hands out `left` children in turn; an array's single child is handed out again and again.
struct Children<'a> {
    children: Vec<(Option<&'a str>, &'a mut Type)>,
    next: usize,
    left: usize,
    depth: usize,
}

impl Children<'_> {
    fn trace<T>(&mut self, child: usize, visit: impl FnOnce(Tracer<'_>) -> Result<T>) -> Result<T> {
        let (name, ty) = self.children.get_mut(child).ok_or_else(no_fixed_shape)?;
        visit(Tracer { ty, depth: self.depth }.checked()?).map_err(|error| match name {
            // A recursive type would repeat its fields down to the limit.
            Some(name) if self.depth <= 4 => error.at(format!("field {name}")),
            _ => error,
        })
    }
}

impl<'de> de::SeqAccess<'de> for Children<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if self.left == 0 {
            return Ok(None);
        }
        let child = self.next % self.children.len();
        (self.next, self.left) = (self.next + 1, self.left - 1);
        if *self.children[child].1 == Type::gap() {
            return Ok(None);
        }
        self.trace(child, |tracer| seed.deserialize(tracer)).map(Some)
    }
}

impl<'de> de::MapAccess<'de> for Children<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        de::SeqAccess::next_element_seed(self, seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        de::SeqAccess::next_element_seed(self, seed)?.ok_or_else(no_fixed_shape)
    }
}

struct Variant<'a> {
    tag: u32,
    data: Tracer<'a>,
}

impl<'a, 'de> de::EnumAccess<'de> for Variant<'a> {
    type Error = Error;
    type Variant = Tracer<'a>;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Tracer<'a>)> {
        let variant =
            seed.deserialize(U32Deserializer::<Error>::new(self.tag)).map_err(|_| no_fixed_shape())?;
        Ok((variant, self.data))
    }
}

impl<'de> de::VariantAccess<'de> for Tracer<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<()> {
        de::Deserialize::deserialize(self)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, count: usize, visitor: V) -> Result<V::Value> {
        de::Deserializer::deserialize_tuple_struct(self, "", count, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: &'static [Name], visitor: V) -> Result<V::Value> {
        de::Deserializer::deserialize_struct(self, "", fields, visitor)
    }
}
