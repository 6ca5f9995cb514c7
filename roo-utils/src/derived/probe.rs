//! Chooses the way in which a field is stored: as a [`Part`] if its type is one, and otherwise through serde.
//!
//! Rust takes an inherent constant before one of a trait, and passes over one whose bounds fail. So a [`Probe`] tells
//! whether a type meets a bound, if that type is not generic.

use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Part;
use crate::Registry;

/// The way of a type that implements [`Part`] itself.
pub const AS_PART: u8 = 0;

/// The way of any other type that serde can write and read: a clone is stored.
pub const AS_SERDE: u8 = 1;

/// The way of a type that cannot be stored. The derive refuses it.
pub const NO_WAY: u8 = 2;

/// The way that the answers of a [`Probe`] lead to.
pub const fn way(is_part: bool, is_serde: bool) -> u8 {
    match (is_part, is_serde) {
        (true, _) => AS_PART,
        (false, true) => AS_SERDE,
        (false, false) => NO_WAY,
    }
}

/// Asks about `T`. [`Otherwise`] must be in scope.
pub struct Probe<T>(PhantomData<T>);

impl<T: Part> Probe<T> {
    /// `T` is a part.
    pub const IS_PART: bool = true;
}

impl<T: Part<AS_SERDE>> Probe<T> {
    /// `T` can be stored through serde.
    pub const IS_SERDE: bool = true;
}

/// The answers of a [`Probe`] whose type fails the bound.
pub trait Otherwise {
    /// It is no part.
    const IS_PART: bool = false;
    /// It cannot be stored through serde.
    const IS_SERDE: bool = false;
}

impl<T> Otherwise for Probe<T> {}

impl<T: Serialize + DeserializeOwned + Clone + 'static> Part<AS_SERDE> for T {
    type Stored<const V: u32> = T;

    #[inline(always)]
    fn store<const V: u32>(&self, _: &mut Registry) -> T {
        self.clone()
    }

    #[inline(always)]
    fn refill<const V: u32>(&self, stored: &mut T, _: &mut Registry) {
        stored.clone_from(self);
    }

    #[inline(always)]
    fn restore<const V: u32>(stored: &T, _: &mut Registry) -> T {
        stored.clone()
    }

    #[inline(always)]
    fn restore_over<const V: u32>(&mut self, stored: &T, _: &mut Registry) {
        self.clone_from(stored);
    }
}

/// Keeps the derive's refusal from being buried under an error for each use of the type.
impl<T> Part<NO_WAY> for T {
    type Stored<const V: u32> = ();

    fn store<const V: u32>(&self, _: &mut Registry) {}

    fn restore<const V: u32>((): &(), _: &mut Registry) -> T {
        unreachable!("the derive refuses this type")
    }
}
