//! The parts that hold no other: numbers, text and pointers.

use super::{Part, Summary};
use crate::{Ptr, Registry, RooRef, round_f32, round_f64};

macro_rules! copies {
    ($($ty:ty $(, rounded by $round:ident)?;)*) => {$(
        impl Part for $ty {
            type Stored<const V: u32> = Self;

            #[inline(always)]
            fn store<const V: u32>(&self, _: &mut Registry) -> Self {
                *self
            }

            #[inline(always)]
            fn restore<const V: u32>(stored: &Self, _: &mut Registry) -> Self {
                *stored
            }

            $(
                const SUMMARY: Summary = Summary { has_floats: true, ..Summary::PLAIN };

                #[inline(always)]
                fn round<const V: u32>(stored: &mut Self, bits: u32) {
                    *stored = $round(*stored, bits);
                }
            )?
        }
    )*};
}

copies! {
    (); bool; char;
    i8; i16; i32; i64; i128; isize;
    u8; u16; u32; u64; u128; usize;
    f32, rounded by round_f32;
    f64, rounded by round_f64;
}

impl Part for String {
    type Stored<const V: u32> = Self;

    #[inline]
    fn store<const V: u32>(&self, _: &mut Registry) -> Self {
        self.clone()
    }

    #[inline]
    fn refill<const V: u32>(&self, stored: &mut Self, _: &mut Registry) {
        stored.clone_from(self);
    }

    #[inline]
    fn restore<const V: u32>(stored: &Self, _: &mut Registry) -> Self {
        stored.clone()
    }

    #[inline]
    fn restore_over<const V: u32>(&mut self, stored: &Self, _: &mut Registry) {
        self.clone_from(stored);
    }
}

impl<T: 'static> Part for Ptr<T> {
    type Stored<const V: u32> = RooRef;

    #[inline(always)]
    fn store<const V: u32>(&self, registry: &mut Registry) -> RooRef {
        registry.reference(*self)
    }

    #[inline(always)]
    fn restore<const V: u32>(stored: &RooRef, registry: &mut Registry) -> Self {
        registry.pointer(*stored)
    }
}
