//! A list of any type.

use std::any::{Any, TypeId};

/// A `Vec<T>` whose type is checked by one comparison. `dyn Any` makes a virtual call for that, which costs a job of
/// small events a twentieth of its time.
pub(super) struct AnyList {
    /// That of `T`.
    ty: TypeId,
    list: Box<dyn Any>,
    len: fn(&Self) -> usize,
}

impl AnyList {
    pub fn of<T: 'static>() -> Self {
        Self {
            ty: TypeId::of::<T>(),
            list: Box::new(Vec::<T>::new()),
            len: |any| any.get::<T>().map_or(0, Vec::len),
        }
    }

    /// The type of its objects.
    #[inline(always)]
    pub fn ty(&self) -> TypeId {
        self.ty
    }

    pub fn len(&self) -> usize {
        (self.len)(self)
    }

    #[inline(always)]
    pub fn get<T: 'static>(&self) -> Option<&Vec<T>> {
        // SAFETY: `of` has made `list` a `Vec` of the type `ty`, and neither is ever replaced.
        (self.ty == TypeId::of::<T>()).then(|| unsafe { &*std::ptr::from_ref(&*self.list).cast() })
    }

    #[inline(always)]
    pub fn get_mut<T: 'static>(&mut self) -> Option<&mut Vec<T>> {
        // SAFETY: as above.
        (self.ty == TypeId::of::<T>()).then(|| unsafe { &mut *std::ptr::from_mut(&mut *self.list).cast() })
    }
}
