//! References between objects: [`Ptr`] in memory and [`RooRef`] in files.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{ErrorKind, EventStamp, OriginId, Result};

/// A handle to an object in a collection of one event, or null. The event follows it.
///
/// It holds no address, so cycles cost nothing, and it stays valid while its target is not loaded.
// Packed, so that it adds no padding to a struct of `f32`s.
#[repr(Rust, packed(4))]
pub struct Ptr<T> {
    pub(crate) origin: u64,
    pub(crate) event: u64,
    pub(crate) index: u32,
    target: PhantomData<fn() -> T>,
}

impl<T> Ptr<T> {
    /// Refers to nothing.
    pub const NULL: Self = Self::new(0, 0, 0);

    #[inline]
    pub(crate) const fn new(origin: u64, event: u64, index: u32) -> Self {
        Self { origin, event, index, target: PhantomData }
    }

    /// Whether this refers to nothing.
    #[inline]
    pub fn is_null(self) -> bool {
        self.origin == 0
    }

    /// Whether this was read from a file that has dropped its target by thinning. All such pointers into one
    /// collection are equal.
    #[inline]
    pub fn is_dropped(self) -> bool {
        self.index == RooRef::DROPPED_INDEX as u32
    }

    /// The place of the target in its collection, unless this is null or its target was dropped.
    #[inline]
    pub fn index(self) -> Option<usize> {
        (!self.is_null() && !self.is_dropped()).then_some(self.index as usize)
    }

    /// The target's collection and place, or `None` for null. It is an error if this belongs to another event.
    #[inline]
    pub fn locate(self, event: EventStamp) -> Result<Option<(OriginId, usize)>> {
        match (!self.is_null()).then_some(self.index as usize) {
            Some(_) if self.event != event.0 => Err(kept_from_another_event(std::any::type_name::<T>())),
            index => Ok(index.map(|index| (OriginId(self.origin), index))),
        }
    }
}

#[cold]
fn kept_from_another_event(target: &str) -> crate::Error {
    ErrorKind::Invalid.because(format!("a Ptr<{target}> was kept from another event"))
}

impl<T> Default for Ptr<T> {
    fn default() -> Self {
        Self::NULL
    }
}

impl<T> Clone for Ptr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Ptr<T> {}

impl<T> PartialEq for Ptr<T> {
    fn eq(&self, other: &Self) -> bool {
        (self.origin, self.event, self.index) == (other.origin, other.event, other.index)
    }
}

impl<T> Eq for Ptr<T> {}

impl<T> Hash for Ptr<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.origin, self.index).hash(state);
    }
}

impl<T> fmt::Debug for Ptr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.index() {
            Some(index) => write!(f, "{:?}[{index}]", OriginId(self.origin)),
            None => f.write_str(if self.is_dropped() { "dropped" } else { "null" }),
        }
    }
}

/// No type has this trait. It only words the error for a `Ptr` in a hand-written class.
#[diagnostic::on_unimplemented(
    message = "a `Ptr<{Self}>` cannot be stored through serde",
    label = "this holds a `Ptr`",
    note = "use `#[derive(Persistent)]`, or store the `RooRef` that `registry.reference(pointer)` gives"
)]
pub trait NeverStored {}

impl<T: NeverStored> Serialize for Ptr<T> {
    fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
        unreachable!("no type is NeverStored")
    }
}

/// Always fails. Without it, the one error above would come with several that say nothing.
impl<'de, T> Deserialize<'de> for Ptr<T> {
    fn deserialize<D: Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        Err(serde::de::Error::custom("a Ptr cannot be read through serde; read a RooRef"))
    }
}

/// Makes pointers into one collection of one event.
#[derive(Clone)]
pub struct Pointers<T>(Ptr<T>);

impl<T> Pointers<T> {
    /// For the collection `origin` of `event`.
    #[inline]
    pub fn new(origin: OriginId, event: EventStamp) -> Self {
        Self(Ptr::new(origin.0, event.0, 0))
    }

    pub(crate) const NONE: Self = Self(Ptr::NULL);

    /// Whether `pointer` is null, or is one of these, of `event`, with an index that a [`RooRef`] can hold. Nulls come
    /// at random, so it has no branch.
    #[inline]
    pub(crate) fn admits<U>(&self, pointer: Ptr<U>, event: EventStamp) -> bool {
        let differences = (self.0.origin ^ pointer.origin)
            | (self.0.event ^ pointer.event)
            | (self.0.event ^ event.0)
            | u64::from(pointer.index >> 31);
        std::hint::select_unpredictable(pointer.is_null(), 0, differences) == 0
    }

    #[inline]
    pub(crate) fn is_of(&self, event: EventStamp) -> bool {
        self.0.event == event.0
    }

    /// A pointer to object `index`. One past the end is an error when it is followed.
    #[inline]
    pub fn to(&self, index: usize) -> Ptr<T> {
        Ptr { index: index.try_into().unwrap_or(u32::MAX), ..self.0 }
    }
}

/// A stored reference: one of the collections that its branch refers to, and a place in it. The default is null.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
// `Type::REF_NAME`, which makes its type a `Type::Ref`.
#[serde(rename = "roo::Ref")]
pub struct RooRef {
    pub(crate) collection: u8,
    /// -1 for null, and [`DROPPED_INDEX`](Self::DROPPED_INDEX).
    pub(crate) index: i32,
}

impl RooRef {
    /// Refers to nothing.
    pub const NULL: Self = Self { collection: 0, index: -1 };

    /// The index of a reference whose target was dropped when its collection was thinned.
    pub const DROPPED_INDEX: i32 = -2;

    /// The number of the collection among its branch's targets and the place in it, or `None` if it has no target.
    #[inline]
    pub fn target(self) -> Option<(usize, usize)> {
        Some((self.collection.into(), self.index.try_into().ok()?))
    }
}

// By hand, because the derived code is not inlined into a class's.
impl Serialize for RooRef {
    #[inline(always)]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("RooRef", 2)?;
        fields.serialize_field("collection", &self.collection)?;
        fields.serialize_field("index", &self.index)?;
        fields.end()
    }
}

impl Default for RooRef {
    fn default() -> Self {
        Self::NULL
    }
}

#[cfg(test)]
mod tests {
    use roo_arrays::Type;

    use super::*;

    #[test]
    fn a_reference_is_a_type_and_a_struct_of_its_shape_is_not() {
        #[derive(Serialize, Deserialize)]
        struct Cell {
            collection: u8,
            index: i32,
        }
        let ty = Type::of::<(Vec<Option<RooRef>>, Cell)>().unwrap();
        assert_eq!(ty.to_string(), "([option<ref>], {collection: u8, index: i32})");
    }
}
