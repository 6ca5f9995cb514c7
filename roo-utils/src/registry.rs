//! Turns pointers into references and back.

use std::any::TypeId;
use std::fmt::Display;

use crate::{Error, ErrorKind, EventStamp, Origin, OriginId, Pointers, Ptr, Result, RooRef};

/// What a persistent class consults while the objects of one branch are converted.
///
/// A branch lists the collections it refers to, its *targets*, and a [`RooRef`] names one by its number. No lookup
/// needs the target itself, so the order of loading does not matter, nor whether the target is loaded at all.
///
/// No method fails. The first fault is kept, and fails the event once the class returns.
#[doc(alias = "RooEvtObjLocReg")]
pub struct Registry {
    event: EventStamp,
    /// `None` until the first pointer of the target's type that is not null.
    targets: Vec<Option<OriginId>>,
    /// When writing: one per target.
    uses: Vec<Use>,
    /// The addresses given to `register_this`.
    registered: Vec<usize>,
    failure: Option<Error>,
}

/// The type of a target, and the pointers of the last event that used it.
#[derive(Clone)]
struct Use {
    ty: TypeId,
    pointers: Pointers<()>,
    /// One past the largest index since the last [`Registry::take_reaches`].
    reach: u32,
    /// How many targets had an origin before this one did.
    rank: usize,
}

impl Use {
    fn new(ty: TypeId) -> Self {
        Self { ty, pointers: Pointers::NONE, reach: 0, rank: 0 }
    }

    #[inline(always)]
    fn refer(&mut self, number: usize, index: i32) -> RooRef {
        self.reach = self.reach.max((index.max(-1) as u32).wrapping_add(1));
        RooRef { collection: number as u8, index }
    }
}

/// What is needed to give the targets of several registries common numbers.
#[derive(Clone, Copy, Debug)]
pub struct TargetKind {
    /// The type of its objects.
    pub ty: TypeId,
    /// How many targets had a reference that is not null before this one did.
    pub rank: usize,
}

impl Registry {
    /// The stored form of `pointer`.
    #[doc(alias = "find")]
    #[inline(always)]
    pub fn reference<T: 'static>(&mut self, pointer: Ptr<T>) -> RooRef {
        self.look_up::<T>(pointer.origin, pointer.event, pointer.index)
    }

    /// It takes the pointer in registers. Inlined, it would keep `from_transient` from being inlined in turn.
    #[inline(never)]
    fn look_up<T: 'static>(&mut self, origin: u64, event: u64, index: u32) -> RooRef {
        // Null takes the first target of its type, which keeps the column of target numbers constant.
        let pointer = Ptr::<T>::new(origin, event, index);
        match self.uses.iter_mut().enumerate().find(|(_, used)| used.ty == TypeId::of::<T>()) {
            Some((number, used)) if used.pointers.admits(pointer, self.event) => {
                used.refer(number, index as i32 | -i32::from(pointer.is_null()))
            }
            _ => self.look_further::<T>(origin, event, index),
        }
    }

    /// For the first pointer of an event into a collection, and for all into a second one of the same type.
    #[inline(never)]
    fn look_further<T: 'static>(&mut self, origin: u64, event: u64, index: u32) -> RooRef {
        let pointer = Ptr::<T>::new(origin, event, index);
        for (number, (target, used)) in self.targets.iter().zip(&mut self.uses).enumerate() {
            if *target == Some(OriginId(origin)) && used.ty == TypeId::of::<T>() {
                let pointers = Pointers::new(OriginId(origin), self.event);
                if pointers.admits(pointer, self.event) {
                    used.pointers = pointers;
                    return used.refer(number, index as i32);
                }
            }
        }
        self.add_target(pointer).unwrap_or_else(|error| self.fail_with(error))
    }

    /// For the first pointer into each collection, and the first null of each type.
    #[cold]
    fn add_target<T: 'static>(&mut self, pointer: Ptr<T>) -> Result<RooRef> {
        let (ty, target) = (TypeId::of::<T>(), pointer.locate(self.event)?);
        let index = match target {
            None => Ok(-1),
            Some(_) if pointer.is_dropped() => Ok(RooRef::DROPPED_INDEX),
            Some((_, index)) => i32::try_from(index),
        };
        let index =
            index.map_err(|_| ErrorKind::Unsupported.because("a reference reaches at most 2^31 objects"))?;
        let origin = target.map(|(origin, _)| origin);
        let of_type =
            || self.targets.iter().zip(&self.uses).enumerate().filter(|(_, (_, used))| used.ty == ty);
        // A new production of a collection, as in the next input file, takes over the number of the old one.
        let is_free = |old: &Option<OriginId>, used: &Use| {
            !used.pointers.is_of(self.event)
                && old.zip(origin).is_none_or(|(old, new)| old.may_have_name_of(new))
        };
        let same = of_type().find(|(_, (old, _))| **old == origin);
        let number = same
            .or_else(|| of_type().find(|(_, (old, used))| is_free(old, used)))
            .map_or(self.uses.len(), |(number, _)| number);
        if number > usize::from(u8::MAX) {
            return Err(ErrorKind::Unsupported.because("a branch refers to at most 256 collections"));
        }
        self.targets.resize(self.targets.len().max(number + 1), None);
        self.uses.resize(self.targets.len(), Use::new(ty));
        if let Some(origin) = origin {
            if self.targets[number].is_none() {
                self.uses[number].rank = self.targets.iter().flatten().count();
            }
            self.targets[number] = Some(origin);
            self.uses[number].pointers = Pointers::new(origin, self.event);
        }
        Ok(self.uses[number].refer(number, index))
    }

    /// The transient form of `reference`.
    #[doc(alias = "find")]
    #[inline(always)]
    pub fn pointer<T>(&mut self, reference: RooRef) -> Ptr<T> {
        let origin = match self.targets.get(usize::from(reference.collection)) {
            Some(Some(origin)) => origin.0,
            _ => self.unlisted(reference),
        };
        // Nulls come at random, so they are masked, not branched on.
        let mask = u64::from(reference.index == -1).wrapping_sub(1);
        Ptr::new(origin & mask, u64::from(self.event) & mask, reference.index as u32 & mask as u32)
    }

    #[cold]
    fn unlisted(&mut self, reference: RooRef) -> u64 {
        if reference.index != -1 {
            self.fail_with(
                ErrorKind::Damaged.because("a reference names a collection that its branch does not list"),
            );
        }
        0
    }

    /// Notes that `transient` is the next object stored.
    ///
    /// A composite class calls this in `from_transient` for each object of its list, in the order in which its
    /// `transient` returns them. That is how references survive a reordering. Other classes need not call it.
    #[doc(alias = "registerThis")]
    #[inline]
    pub fn register_this<T>(&mut self, transient: &T) {
        self.registered.push(std::ptr::from_ref(transient).addr());
    }

    /// Fails the event, for a value that the class cannot convert faithfully.
    pub fn fail(&mut self, cause: impl Display) {
        self.fail_with(ErrorKind::Mismatch.because(cause));
    }

    #[cold]
    fn fail_with(&mut self, error: Error) -> RooRef {
        self.failure.get_or_insert(error);
        RooRef::NULL
    }
}

/// The scribes' side. A class needs none of these.
impl Registry {
    /// Starts on the objects of `event`.
    #[inline]
    pub fn begin_event(&mut self, event: EventStamp) {
        self.event = event;
        self.registered.clear();
    }

    /// The collections that references name, by number.
    #[inline]
    pub fn targets(&self) -> &[Option<OriginId>] {
        &self.targets
    }

    /// The kind of each of the [`targets`](Self::targets).
    pub fn target_kinds(&self) -> Vec<TargetKind> {
        self.uses.iter().map(|used| TargetKind { ty: used.ty, rank: used.rank }).collect()
    }

    /// Calls `check` for each target that was referred to since the last call, with the type of its objects, and how
    /// many it must have.
    #[inline]
    pub fn take_reaches(
        &mut self,
        mut check: impl FnMut(TypeId, OriginId, usize) -> Result<()>,
    ) -> Result<()> {
        for (used, target) in self.uses.iter_mut().zip(&self.targets) {
            if let (reach @ 1.., Some(target)) = (std::mem::take(&mut used.reach), target) {
                check(used.ty, *target, reach as usize)?;
            }
        }
        Ok(())
    }

    /// Sets the targets of the references about to be read.
    pub fn set_targets(&mut self, targets: &[Option<Origin>]) {
        self.targets = targets.iter().map(|target| target.as_ref().map(Origin::id)).collect();
        self.uses = vec![Use::new(TypeId::of::<Self>()); targets.len()];
    }

    /// The places in `list` of the objects given to [`register_this`](Self::register_this), in that order.
    pub fn registered<T>(&self, list: &[T]) -> impl Iterator<Item = usize> {
        let (start, len) = (list.as_ptr().addr(), list.len());
        let places = self
            .registered
            .iter()
            .filter_map(move |address| address.checked_sub(start)?.checked_div(size_of::<T>()));
        places.filter(move |&place| place < len)
    }

    /// The first fault since the last check, if any.
    #[inline]
    pub fn check(&mut self) -> Result<()> {
        self.failure.take().map_or(Ok(()), Err)
    }
}

impl Default for Registry {
    fn default() -> Self {
        Self {
            event: EventStamp::NONE,
            targets: Vec::new(),
            uses: Vec::new(),
            registered: Vec::new(),
            failure: None,
        }
    }
}
