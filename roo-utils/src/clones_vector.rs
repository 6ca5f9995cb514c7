//! The container of a branch's persistent objects.

use std::ops::{Deref, DerefMut, Range};

use roo_arrays::Array;
use serde::de::DeserializeOwned;

use crate::{Persistent, Registry, Result};

/// What a [`ClonesVector`] keeps from one event for the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reuse {
    /// Nothing, as with ROOT's `TObjArray`: the least memory between events.
    Nothing,
    /// The room for the objects, as with `TClonesArray`.
    Storage,
    /// The objects themselves. They are read and [refilled](Persistent::refill) in place, so their own lists and
    /// strings keep their memory.
    /// A scribe that reads refills its transient objects too.
    Objects,
}

/// A list that is emptied and filled again and again, and avoids allocating for it.
#[doc(alias = "RooClonesVector")]
pub struct ClonesVector<P> {
    /// Those past `len` are left from earlier events.
    objects: Vec<P>,
    len: usize,
    pub(crate) reuse: Reuse,
}

impl<P> ClonesVector<P> {
    /// An empty list.
    pub fn new(reuse: Reuse) -> Self {
        Self { objects: Vec::new(), len: 0, reuse }
    }

    /// Empties the list, keeping what its [`Reuse`] says.
    #[inline]
    pub fn clear(&mut self) {
        self.len = 0;
        match self.reuse {
            Reuse::Nothing => self.objects = Vec::new(),
            Reuse::Storage if std::mem::needs_drop::<P>() => self.objects.clear(),
            // Plain objects hold no memory of their own, and reading in place is quicker.
            Reuse::Storage | Reuse::Objects => {}
        }
    }

    /// Turns the objects left from earlier events into the first of `objects`, and returns the rest.
    #[inline(always)]
    pub(crate) fn refill_left_over<'a>(
        &mut self,
        objects: &'a [P::Transient],
        registry: &mut Registry,
    ) -> &'a [P::Transient]
    where
        P: Persistent,
    {
        let left_over = &mut self.objects[self.len..];
        let (first, rest) = objects.split_at(objects.len().min(left_over.len()));
        for (persistent, object) in left_over.iter_mut().zip(first) {
            persistent.refill(object, registry);
        }
        self.len += first.len();
        rest
    }

    /// Appends a persistent object for each of `objects`, once none is left over.
    #[inline(always)]
    pub(crate) fn push_new(&mut self, objects: &[P::Transient], registry: &mut Registry)
    where
        P: Persistent,
    {
        self.objects.reserve(objects.len());
        // `extend` would be compiled apart from the class, and could not inline it.
        for object in objects {
            self.objects.push(P::from_transient(object, registry));
        }
        self.len += objects.len();
    }

    /// Replaces the contents with the values `range` of `array`.
    #[inline(always)]
    pub fn read(&mut self, array: &Array, range: Range<usize>) -> Result<()>
    where
        P: DeserializeOwned,
    {
        self.clear();
        array.get_over(range.clone(), &mut self.objects)?;
        self.len = range.len();
        Ok(())
    }
}

impl<P> Deref for ClonesVector<P> {
    type Target = [P];

    #[inline]
    fn deref(&self) -> &[P] {
        &self.objects[..self.len]
    }
}

impl<P> DerefMut for ClonesVector<P> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [P] {
        &mut self.objects[..self.len]
    }
}
