//! Makes, follows and checks the pointers between an event's objects.

use std::any::{TypeId, type_name};

use roo_utils::{Origin, OriginId, Pointers, Ptr};

use super::{Event, Slot};
use crate::{Error, ErrorKind, Result};

/// Where a [`Ptr`] leads.
#[derive(Debug, PartialEq)]
pub enum Target<'a, T> {
    /// To this object.
    Object(&'a T),
    /// Nowhere.
    Null,
    /// To an object that thinning has dropped, or into a collection that is not in the event: it was dropped, is not
    /// loaded yet, or has since been made again.
    Unavailable,
}

impl Event {
    /// Makes pointers into the collection of this type and key, which is either there or about to be put. An event
    /// that is written without it, or with a pointer past its end, fails the job.
    #[inline]
    pub fn pointers<T: 'static>(&self, key: &str) -> Result<Pointers<T>> {
        let origin = match self.find::<T>(key).map(|slot| &self.slots[slot]) {
            Some(slot) if slot.filled == self.stamp => slot.origin,
            Some(slot) => slot.own.id(),
            None => self.promise::<T>(key),
        };
        Ok(Pointers::new(origin, self.stamp))
    }

    #[cold]
    fn promise<T: 'static>(&self, key: &str) -> OriginId {
        let origin = self.production.origin::<T>(key);
        let mut promised = self.promised.borrow_mut();
        if !promised.contains(&origin) {
            promised.push(origin.clone());
        }
        origin.id()
    }

    /// Follows a pointer. One that was kept from another event, or lies past its collection's end, is an error.
    #[inline]
    pub fn follow<T: 'static>(&self, pointer: Ptr<T>) -> Result<Target<'_, T>> {
        let Some((origin, index)) = pointer.locate(self.stamp)? else { return Ok(Target::Null) };
        let Some(objects) = self.slots_of(origin).find_map(Slot::objects::<T>) else {
            return Ok(self.moved(origin, index).map_or(Target::Unavailable, Target::Object));
        };
        match objects.get(index) {
            Some(object) => Ok(Target::Object(object)),
            None if pointer.is_dropped() => Ok(Target::Unavailable),
            None => Err(self.past_the_end(origin, index, objects.len())),
        }
    }

    /// Like [`follow`](Self::follow), for code that needs the target: null is `None`, and unavailable an error.
    #[inline]
    pub fn resolve<T: 'static>(&self, pointer: Ptr<T>) -> Result<Option<&T>> {
        match self.follow(pointer)? {
            Target::Object(object) => Ok(Some(object)),
            Target::Null => Ok(None),
            Target::Unavailable => Err(self.unavailable(pointer)),
        }
    }

    /// Checks references that are about to be stored, to the first `reach` objects of type `ty` in `origin`. A
    /// collection that came from a file need not be loaded.
    #[inline]
    pub(crate) fn check_reach(&self, ty: TypeId, origin: OriginId, reach: usize) -> Result<()> {
        match self.slots_of(origin).find(|slot| slot.objects.ty() == ty).map(Slot::len) {
            Some(len) if len < reach => Err(self.past_the_end(origin, reach - 1, len)),
            None if self.is_own(origin) => Err(self.never_put(ty, origin)),
            _ => Ok(()),
        }
    }

    #[inline(always)]
    pub(super) fn slots_of(&self, origin: OriginId) -> impl Iterator<Item = &Slot> {
        self.present.iter().filter(move |(other, _)| *other == origin).map(|&(_, slot)| &self.slots[slot])
    }

    /// Whether only this job can put the collection `origin`.
    fn is_own(&self, origin: OriginId) -> bool {
        self.slots.iter().any(|slot| slot.own.id() == origin)
            || self.promised.borrow().iter().any(|promised| promised.id() == origin)
    }

    /// The origin that `id` stands for in a pointer or a collection of this event.
    #[cold]
    pub(crate) fn origin(&self, id: OriginId) -> Option<Origin> {
        let spans = || self.slots.iter().filter_map(|slot| slot.span.as_deref());
        let promised = self.promised.borrow();
        let made = self.slots.iter().map(|slot| &slot.own).chain(&*promised);
        let read = spans().map(|span| &span.origin);
        let targets = spans().flat_map(|span| span.targets.iter().flatten());
        made.chain(read).chain(targets).find(|origin| origin.id() == id).cloned()
    }

    fn name_of(&self, id: OriginId) -> String {
        self.origin(id).as_ref().map_or("?", Origin::name).to_owned()
    }

    fn present_of_type(&self, ty: TypeId) -> impl Iterator<Item = &Slot> + Clone {
        self.present.iter().map(|&(_, slot)| &self.slots[slot]).filter(move |slot| slot.objects.ty() == ty)
    }

    #[cold]
    fn past_the_end(&self, origin: OriginId, index: usize, len: usize) -> Error {
        let name = self.name_of(origin);
        ErrorKind::Invalid.because(format!("a pointer leads to {name}[{index}], which has {len} objects"))
    }

    #[cold]
    fn never_put(&self, ty: TypeId, origin: OriginId) -> Error {
        ErrorKind::Invalid.because(format!("a pointer leads nowhere: {}", self.why_not_put(ty, origin)))
    }

    fn why_not_put(&self, ty: TypeId, origin: OriginId) -> String {
        let key = self.name_of(origin);
        let keys = self.present_of_type(ty).map(|slot| &slot.key);
        if keys.clone().any(|other| *other == key) {
            return format!("it was made for a new \"{key}\", before the one from the file was loaded");
        }
        format!("the event has {}", Error::unknown("such collection under the key", &key, keys))
    }

    #[cold]
    fn unavailable<T: 'static>(&self, pointer: Ptr<T>) -> Error {
        let Ok(Some((origin, index))) = pointer.locate(self.stamp) else { unreachable!("it was followed") };
        let name = self.name_of(origin);
        if pointer.is_dropped() || self.has_part_of(origin) {
            let cause =
                format!("a {} of {name} is unavailable: it was dropped by thinning", type_name::<T>());
            return ErrorKind::NotFound.because(cause);
        }
        let mut alike = self.present_of_type(TypeId::of::<T>());
        let reason = if let Some(slot) = self.slots_of(origin).next() {
            format!("its collection is loaded as {}", slot.type_name)
        } else if self.is_own(origin) {
            self.why_not_put(TypeId::of::<T>(), origin)
        } else if alike.clone().any(|slot| self.name_of(slot.origin) == name) {
            "the loaded collection is another production than the one it was made for".to_owned()
        } else if let Some(slot) = alike.clone().find(|slot| slot.key == name).or_else(|| alike.next()) {
            let (key, made_as) = (&slot.key, self.name_of(slot.origin));
            format!(
                "its collection is not loaded; \"{key}\" is another production, which was made as \"{made_as}\""
            )
        } else {
            "its collection is not loaded".to_owned()
        };
        ErrorKind::NotFound
            .because(format!("the {} at {name}[{index}] is unavailable: {reason}", type_name::<T>()))
    }
}
