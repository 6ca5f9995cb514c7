//! The half of serde's traits that is the same for all stored structs and enums. They are read by position only.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{DeserializeSeed, EnumAccess, Error, SeqAccess, VariantAccess, Visitor};
use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serializer};

/// A stored struct with named members.
pub trait Record: Sized {
    /// The members that its version has.
    const NAMES: &'static [&'static str];

    /// Writes those members.
    fn write<S: SerializeStruct>(&self, out: &mut S) -> Result<(), S::Error>;

    /// Reads them with [`next`].
    fn read<'de, A: SeqAccess<'de>>(members: A) -> Result<Self, A::Error>;

    /// Reads them with [`next_over`].
    fn read_over<'de, A: SeqAccess<'de>>(&mut self, members: A) -> Result<(), A::Error>;
}

/// A stored enum.
pub trait Variants: Sized {
    /// The variants that its version has.
    const NAMES: &'static [&'static str];

    /// Reads number `tag` of those.
    fn read<'de, A: VariantAccess<'de>>(tag: u32, data: A) -> Result<Self, A::Error>;
}

/// `Serialize::serialize` for a record.
#[inline(always)]
pub fn serialize_record<R: Record, S: Serializer>(record: &R, serializer: S) -> Result<S::Ok, S::Error> {
    let mut out = serializer.serialize_struct("", R::NAMES.len())?;
    record.write(&mut out)?;
    out.end()
}

/// `Deserialize::deserialize` for a record.
#[inline(always)]
pub fn deserialize_record<'de, R: Record, D: Deserializer<'de>>(deserializer: D) -> Result<R, D::Error> {
    deserializer.deserialize_struct("", R::NAMES, NewRecord(PhantomData))
}

/// `Deserialize::deserialize_in_place` for a record.
#[inline(always)]
pub fn deserialize_record_over<'de, R: Record, D: Deserializer<'de>>(
    deserializer: D,
    place: &mut R,
) -> Result<(), D::Error> {
    deserializer.deserialize_struct("", R::NAMES, Over(place))
}

/// `Deserialize::deserialize` for an enum.
#[inline(always)]
pub fn deserialize_variant<'de, E: Variants, D: Deserializer<'de>>(deserializer: D) -> Result<E, D::Error> {
    deserializer.deserialize_enum("", E::NAMES, NewVariant(PhantomData))
}

/// The next member.
#[inline(always)]
pub fn next<'de, T: Deserialize<'de>, A: SeqAccess<'de>>(members: &mut A) -> Result<T, A::Error> {
    members.next_element()?.ok_or_else(too_few)
}

/// Reads the next member over `place`.
#[inline(always)]
pub fn next_over<'de, T: Deserialize<'de>, A: SeqAccess<'de>>(
    members: &mut A,
    place: &mut T,
) -> Result<(), A::Error> {
    members.next_element_seed(Over(place))?.ok_or_else(too_few)
}

#[cold]
fn too_few<E: Error>() -> E {
    E::custom("a value has fewer members than its type")
}

/// The error for a `tag` that no variant has.
#[cold]
pub fn unknown_variant<E: Error>(tag: u32) -> E {
    E::custom(format!("an enum has no variant number {tag}"))
}

struct NewRecord<R>(PhantomData<R>);

impl<'de, R: Record> Visitor<'de> for NewRecord<R> {
    type Value = R;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the members {:?}", R::NAMES)
    }

    #[inline(always)]
    fn visit_seq<A: SeqAccess<'de>>(self, members: A) -> Result<R, A::Error> {
        R::read(members)
    }
}

/// A place to read into.
struct Over<'a, T>(&'a mut T);

impl<'de, R: Record> Visitor<'de> for Over<'_, R> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the members {:?}", R::NAMES)
    }

    #[inline(always)]
    fn visit_seq<A: SeqAccess<'de>>(self, members: A) -> Result<(), A::Error> {
        self.0.read_over(members)
    }
}

impl<'de, T: Deserialize<'de>> DeserializeSeed<'de> for Over<'_, T> {
    type Value = ();

    #[inline(always)]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        T::deserialize_in_place(deserializer, self.0)
    }
}

struct NewVariant<E>(PhantomData<E>);

impl<'de, E: Variants> Visitor<'de> for NewVariant<E> {
    type Value = E;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "one of {:?}", E::NAMES)
    }

    #[inline(always)]
    fn visit_enum<A: EnumAccess<'de>>(self, variants: A) -> Result<E, A::Error> {
        let (tag, data) = variants.variant()?;
        E::read(tag, data)
    }
}
