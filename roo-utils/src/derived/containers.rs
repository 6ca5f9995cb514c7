//! The parts that hold other parts.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;

use serde::de::{DeserializeOwned, SeqAccess, Visitor};
use serde::ser::SerializeTuple;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Part, Summary, join, next, next_over};
use crate::{Registry, Rounded};

/// What a container takes over from its items `T`, of which `$items` are those of `$stored`.
macro_rules! as_its_items {
    (|$stored:ident| $items:expr) => {
        const SUMMARY: Summary = T::SUMMARY;

        #[inline]
        fn round<const V: u32>($stored: &mut Self::Stored<V>, bits: u32) {
            $items.for_each(|item| T::round::<V>(item, bits));
        }

        fn list_rounded<const V: u32>(path: &str, rounded: &mut Rounded) {
            T::list_rounded::<V>(path, rounded);
        }
    };
}

impl<T: Part> Part for Vec<T> {
    type Stored<const V: u32> = Vec<T::Stored<V>>;
    as_its_items!(|stored| stored.iter_mut());

    #[inline]
    fn store<const V: u32>(&self, registry: &mut Registry) -> Self::Stored<V> {
        self.iter().map(|item| item.store(registry)).collect()
    }

    #[inline]
    fn refill<const V: u32>(&self, stored: &mut Self::Stored<V>, registry: &mut Registry) {
        // Only items that own memory are worth keeping.
        stored.truncate(if std::mem::needs_drop::<T::Stored<V>>() { self.len() } else { 0 });
        let (kept, added) = self.split_at(stored.len());
        kept.iter().zip(&mut *stored).for_each(|(item, stored)| item.refill(stored, registry));
        stored.extend(added.iter().map(|item| item.store(registry)));
    }

    #[inline]
    fn restore<const V: u32>(stored: &Self::Stored<V>, registry: &mut Registry) -> Self {
        stored.iter().map(|item| T::restore(item, registry)).collect()
    }

    #[inline]
    fn restore_over<const V: u32>(&mut self, stored: &Self::Stored<V>, registry: &mut Registry) {
        self.truncate(if std::mem::needs_drop::<T>() { stored.len() } else { 0 });
        let (kept, added) = stored.split_at(self.len());
        self.iter_mut().zip(kept).for_each(|(item, stored)| item.restore_over(stored, registry));
        self.extend(added.iter().map(|item| T::restore(item, registry)));
    }
}

impl<T: Part> Part for Option<T> {
    type Stored<const V: u32> = Option<T::Stored<V>>;
    as_its_items!(|stored| stored.iter_mut());

    #[inline]
    fn store<const V: u32>(&self, registry: &mut Registry) -> Self::Stored<V> {
        self.as_ref().map(|item| item.store(registry))
    }

    #[inline]
    fn refill<const V: u32>(&self, stored: &mut Self::Stored<V>, registry: &mut Registry) {
        match (self, stored) {
            (Some(item), Some(stored)) => item.refill(stored, registry),
            (item, stored) => *stored = item.as_ref().map(|item| item.store(registry)),
        }
    }

    #[inline]
    fn restore<const V: u32>(stored: &Self::Stored<V>, registry: &mut Registry) -> Self {
        stored.as_ref().map(|item| T::restore(item, registry))
    }
}

impl<T: Part> Part for Box<T> {
    type Stored<const V: u32> = T::Stored<V>;
    as_its_items!(|stored| std::iter::once(stored));

    #[inline]
    fn store<const V: u32>(&self, registry: &mut Registry) -> Self::Stored<V> {
        T::store(self, registry)
    }

    #[inline]
    fn refill<const V: u32>(&self, stored: &mut Self::Stored<V>, registry: &mut Registry) {
        T::refill(self, stored, registry);
    }

    #[inline]
    fn restore<const V: u32>(stored: &Self::Stored<V>, registry: &mut Registry) -> Self {
        Self::new(T::restore(stored, registry))
    }
}

impl<T: Part, const N: usize> Part for [T; N] {
    type Stored<const V: u32> = Items<T::Stored<V>, N>;
    as_its_items!(|stored| stored.0.iter_mut());

    #[inline(always)]
    fn store<const V: u32>(&self, registry: &mut Registry) -> Self::Stored<V> {
        Items(std::array::from_fn(|at| self[at].store(registry)))
    }

    #[inline(always)]
    fn refill<const V: u32>(&self, stored: &mut Self::Stored<V>, registry: &mut Registry) {
        self.iter().zip(&mut stored.0).for_each(|(item, stored)| item.refill(stored, registry));
    }

    #[inline(always)]
    fn restore<const V: u32>(stored: &Self::Stored<V>, registry: &mut Registry) -> Self {
        std::array::from_fn(|at| T::restore(&stored.0[at], registry))
    }
}

/// The keys are stored through serde, and in order, so that equal maps give equal files.
macro_rules! maps {
    ($($map:ty, [$($bounds:tt)*];)*) => {$(
        impl<K: Serialize + DeserializeOwned + Clone + Ord + 'static $($bounds)*, T: Part> Part for $map {
            type Stored<const V: u32> = BTreeMap<K, T::Stored<V>>;
            as_its_items!(|stored| stored.values_mut());

            fn store<const V: u32>(&self, registry: &mut Registry) -> Self::Stored<V> {
                let sorted = BTreeMap::from_iter(self);
                sorted.into_iter().map(|(key, item)| (key.clone(), item.store(registry))).collect()
            }

            fn restore<const V: u32>(stored: &Self::Stored<V>, registry: &mut Registry) -> Self {
                stored.iter().map(|(key, item)| (key.clone(), T::restore(item, registry))).collect()
            }
        }
    )*};
}

maps! {
    BTreeMap<K, T>, [];
    HashMap<K, T, S>, [+ Hash, S: BuildHasher + Default];
}

macro_rules! tuples {
    ($(($($part:ident $at:tt),*))*) => {$(
        impl<$($part: Part),*> Part for ($($part,)*) {
            type Stored<const V: u32> = ($($part::Stored<V>,)*);
            const SUMMARY: Summary = Summary::PLAIN$(.and($part::SUMMARY))*;

            #[inline]
            fn store<const V: u32>(&self, registry: &mut Registry) -> Self::Stored<V> {
                ($(self.$at.store(registry),)*)
            }

            #[inline]
            fn refill<const V: u32>(&self, stored: &mut Self::Stored<V>, registry: &mut Registry) {
                $(self.$at.refill(&mut stored.$at, registry);)*
            }

            #[inline]
            fn restore<const V: u32>(stored: &Self::Stored<V>, registry: &mut Registry) -> Self {
                ($($part::restore(&stored.$at, registry),)*)
            }

            #[inline]
            fn round<const V: u32>(stored: &mut Self::Stored<V>, bits: u32) {
                $($part::round(&mut stored.$at, bits);)*
            }

            fn list_rounded<const V: u32>(path: &str, rounded: &mut Rounded) {
                $($part::list_rounded::<V>(&join(path, stringify!($at)), rounded);)*
            }
        }
    )*};
}

tuples! {
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
}

/// An array of any length, stored as serde stores one of up to 32 items.
pub struct Items<T, const N: usize>([T; N]);

impl<T: Serialize, const N: usize> Serialize for Items<T, N> {
    #[inline(always)]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut items = serializer.serialize_tuple(N)?;
        for item in &self.0 {
            items.serialize_element(item)?;
        }
        items.end()
    }
}

impl<'de, T: Deserialize<'de>, const N: usize> Deserialize<'de> for Items<T, N> {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_tuple(N, NewItems(PhantomData)).map(Self)
    }

    #[inline(always)]
    fn deserialize_in_place<D: Deserializer<'de>>(deserializer: D, place: &mut Self) -> Result<(), D::Error> {
        deserializer.deserialize_tuple(N, place)
    }
}

struct NewItems<T, const N: usize>(PhantomData<T>);

impl<'de, T: Deserialize<'de>, const N: usize> Visitor<'de> for NewItems<T, N> {
    type Value = [T; N];

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{N} items")
    }

    #[inline]
    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<[T; N], A::Error> {
        let mut read = [const { None }; N];
        for item in &mut read {
            *item = Some(next(&mut items)?);
        }
        Ok(read.map(|item| item.expect("each was read")))
    }
}

impl<'de, T: Deserialize<'de>, const N: usize> Visitor<'de> for &mut Items<T, N> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{N} items")
    }

    #[inline(always)]
    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        for item in &mut self.0 {
            next_over(&mut items, item)?;
        }
        Ok(())
    }
}
