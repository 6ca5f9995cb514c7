//! A persistent class with its Rust type hidden. Each call covers a whole list, so the loops inside stay inlined.

use std::ops::Range;

use roo_arrays::Array;

use crate::{ClonesVector, Persistent, Registry, Result, Reuse};

/// Bytes of plain objects that are stored together. One event's are often too few to be worth a visit to each column.
const BATCH_BYTES: usize = 8 << 10;

/// Holds the persistent objects of one branch, and converts them from and to `T`.
///
/// Only a class that [has a second pass](Persistent::HAS_SECOND_PASS) needs `fill_refs` and `fill_pointers` called.
#[doc(alias = "interface")]
pub trait Converter<T> {
    /// Adds a persistent object for each of `objects`.
    fn make_persistent(&mut self, objects: &[T], registry: &mut Registry);

    /// Calls [`Persistent::fill_refs`] on those last added.
    fn fill_refs(&mut self, objects: &[T], registry: &mut Registry);

    /// How many objects may gather, from several events, before they are stored. Those that own memory do not wait.
    fn batch_len(&self) -> usize;

    /// Appends the persistent objects to `array`, and lets go of them.
    fn store(&mut self, array: &mut Array) -> Result<()>;

    /// Reads the persistent objects `range` of `array`, and leaves a transient one for each in `objects`. That may hold
    /// up to as many of an earlier event, which are [refilled](Persistent::refill_transient).
    fn make_transient(
        &mut self,
        array: &Array,
        range: Range<usize>,
        objects: &mut Vec<T>,
        registry: &mut Registry,
    ) -> Result<()>;

    /// Calls [`Persistent::fill_pointers`] on each, and lets go of the persistent objects.
    fn fill_pointers(&mut self, objects: &mut [T], registry: &mut Registry);
}

impl<P: Persistent> Converter<P::Transient> for ClonesVector<P> {
    fn make_persistent(&mut self, objects: &[P::Transient], registry: &mut Registry) {
        P::make_persistent(self, objects, registry);
        if !P::HAS_SECOND_PASS {
            self.fill_refs(objects, registry);
        }
    }

    #[inline]
    fn fill_refs(&mut self, objects: &[P::Transient], registry: &mut Registry) {
        let earlier = self.len() - objects.len();
        for (persistent, object) in self[earlier..].iter_mut().zip(objects) {
            persistent.fill_refs(object, registry);
        }
    }

    fn batch_len(&self) -> usize {
        let may_wait = !std::mem::needs_drop::<P>() && self.reuse != Reuse::Nothing;
        if may_wait { BATCH_BYTES / size_of::<P>().max(1) } else { 0 }
    }

    fn store(&mut self, array: &mut Array) -> Result<()> {
        P::store(self, array).inspect(|()| self.clear())
    }

    fn make_transient(
        &mut self,
        array: &Array,
        range: Range<usize>,
        objects: &mut Vec<P::Transient>,
        registry: &mut Registry,
    ) -> Result<()> {
        P::read(self, array, range)?;
        P::make_transient(self, objects, registry);
        if !P::HAS_SECOND_PASS {
            self.fill_pointers(objects, registry);
        }
        Ok(())
    }

    #[inline]
    fn fill_pointers(&mut self, objects: &mut [P::Transient], registry: &mut Registry) {
        for (persistent, object) in self.iter().zip(objects) {
            persistent.fill_pointers(object, registry);
        }
        self.clear();
    }
}

/// The loops, as methods of the class. rustc compiles those together with the class's own methods, and so inlines
/// them without LTO, which saves a slow copy through the stack per object.
trait Loops: Persistent {
    #[inline(never)]
    fn make_persistent(list: &mut ClonesVector<Self>, objects: &[Self::Transient], registry: &mut Registry) {
        let rest = list.refill_left_over(objects, registry);
        if !rest.is_empty() {
            Self::make_new(list, rest, registry);
        }
    }

    /// Apart from the above, which without a call to the allocator need not save its registers.
    #[inline(never)]
    fn make_new(list: &mut ClonesVector<Self>, objects: &[Self::Transient], registry: &mut Registry) {
        list.push_new(objects, registry);
    }

    #[inline(never)]
    fn store(list: &[Self], array: &mut Array) -> Result<()> {
        array.push_all(list)
    }

    #[inline(never)]
    fn read(list: &mut ClonesVector<Self>, array: &Array, range: Range<usize>) -> Result<()> {
        list.read(array, range)
    }

    #[inline(never)]
    fn make_transient(list: &[Self], objects: &mut Vec<Self::Transient>, registry: &mut Registry) {
        let (kept, added) = list.split_at(objects.len());
        for (persistent, object) in kept.iter().zip(&mut *objects) {
            persistent.refill_transient(object, registry);
        }
        objects.reserve(added.len());
        for persistent in added {
            objects.push(persistent.transient(registry));
        }
    }
}

impl<P: Persistent> Loops for P {}
