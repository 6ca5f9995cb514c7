//! The persistent classes that the derive makes: a part at each of its versions.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Part;
use crate::{ClassId, Persistent, Registry, Rounded};

/// The versions that one type gives a class.
pub trait Family: 'static {
    /// The type whose fields are stored.
    type Part: Part;
    /// The type that analysis code sees: the part itself, or what it is converted `into`.
    type Transient: From<Self::Part> + 'static;
    /// The name of the class.
    const NAME: &'static str;
    /// The last of the versions.
    const NEWEST: u32;
    /// Whether the part is the transient type. If not, its versions are only read.
    const IS_CURRENT: bool;

    /// The object itself, if the part is the transient type.
    fn as_part(transient: &Self::Transient) -> Option<&Self::Part>;

    /// The same, to change it.
    fn as_part_mut(transient: &mut Self::Transient) -> Option<&mut Self::Part>;
}

/// Version `V` of a derived class.
pub struct Version<F: Family, const V: u32>(<F::Part as Part>::Stored<V>);

impl<F: Family, const V: u32> Version<F, V> {
    pub(crate) const IS_WRITTEN: bool = F::IS_CURRENT && V >= <F::Part as Part>::SUMMARY.oldest_written;

    #[inline(always)]
    fn part(transient: &F::Transient) -> &F::Part {
        F::as_part(transient).expect("a version that is only read is never chosen for writing")
    }
}

impl<F: Family, const V: u32> Persistent for Version<F, V> {
    type Transient = F::Transient;
    const CLASS: ClassId = ClassId::new(F::NAME, V);
    const HAS_SECOND_PASS: bool = false;

    #[inline(always)]
    fn from_transient(transient: &F::Transient, registry: &mut Registry) -> Self {
        Self(Self::part(transient).store(registry))
    }

    #[inline(always)]
    fn refill(&mut self, transient: &F::Transient, registry: &mut Registry) {
        Self::part(transient).refill(&mut self.0, registry);
    }

    #[inline(always)]
    fn transient(&self, registry: &mut Registry) -> F::Transient {
        F::Part::restore(&self.0, registry).into()
    }

    #[inline(always)]
    fn refill_transient(&self, transient: &mut F::Transient, registry: &mut Registry) {
        match F::as_part_mut(transient) {
            Some(part) => part.restore_over(&self.0, registry),
            None => *transient = self.transient(registry),
        }
    }

    fn rounded() -> Rounded {
        let mut rounded = Rounded::new();
        F::Part::list_rounded::<V>("", &mut rounded);
        rounded
    }
}

impl<F: Family, const V: u32> Serialize for Version<F, V> {
    #[inline(always)]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de, F: Family, const V: u32> Deserialize<'de> for Version<F, V> {
    #[inline(always)]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Deserialize::deserialize(deserializer).map(Self)
    }

    #[inline(always)]
    fn deserialize_in_place<D: Deserializer<'de>>(deserializer: D, place: &mut Self) -> Result<(), D::Error> {
        Deserialize::deserialize_in_place(deserializer, &mut place.0)
    }
}
