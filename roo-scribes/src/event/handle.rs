//! A scribe's way to its collection in the event.

use std::any::{TypeId, type_name};
use std::marker::PhantomData;
use std::sync::Arc;

use roo_utils::OriginId;

use super::{Event, Stock};
use crate::store::Span;
use crate::{Error, Result};

/// It remembers the collection's slot, which spares a lookup per event.
pub(crate) struct Handle<T> {
    key: String,
    is_list: bool,
    /// The slot's own origin tells it from the slots of other `Event`s.
    known: Option<(usize, OriginId)>,
    target: PhantomData<fn() -> T>,
}

impl<T: 'static> Handle<T> {
    pub(crate) fn new(key: &str, is_list: bool) -> Self {
        Self { key: key.to_owned(), is_list, known: None, target: PhantomData }
    }

    #[inline(always)]
    fn slot(&mut self, event: &Event) -> Option<usize> {
        match self.known {
            Some((at, own)) if event.slots.get(at).is_some_and(|slot| slot.own.id() == own) => Some(at),
            _ => self.find(event),
        }
    }

    #[cold]
    fn find(&mut self, event: &Event) -> Option<usize> {
        self.known = event.find::<T>(&self.key).map(|slot| (slot, event.slots[slot].own.id()));
        self.known.map(|(slot, _)| slot)
    }

    /// The collection and its origin, unless it is absent.
    #[inline(always)]
    pub(crate) fn get<'a>(&mut self, event: &'a Event) -> Result<Option<(OriginId, &'a [T])>> {
        let Some(slot) = self.slot(event) else { return Ok(None) };
        event.contents(slot, self.is_list)
    }

    /// If the event has something under a wrong key or type that may be the absent collection: a message about that.
    #[cold]
    pub(crate) fn instead(&self, event: &Event) -> Option<String> {
        let present = event.present.iter().map(|&(_, slot)| &event.slots[slot]);
        let alike = present
            .clone()
            .filter(|slot| slot.objects.ty() == TypeId::of::<T>() && slot.is_list == self.is_list);
        let keys = Vec::from_iter(alike.map(|slot| &slot.key));
        if present.clone().any(|slot| slot.key == self.key) {
            return Some(event.absent(type_name::<T>(), &self.key).to_string());
        }
        (!keys.is_empty()).then(|| Error::unknown("key", &self.key, keys).to_string())
    }

    /// Puts the collection into the event, with the objects that an earlier event has left.
    #[inline(always)]
    pub(crate) fn put_over<'a>(
        &mut self,
        event: &'a mut Event,
        span: Option<&Arc<Span>>,
    ) -> Result<&'a mut Vec<T>> {
        let slot = self.slot(event).unwrap_or_else(|| event.find_or_add::<T>(&self.key));
        event.claim(slot, span, self.is_list)
    }

    /// Has `make` write over the objects of earlier events, with some for this event and the next. None of them is in
    /// the event until it is [shown](Event::show).
    pub(crate) fn stock(
        &mut self,
        event: &mut Event,
        span: &Arc<Span>,
        make: impl FnOnce(&mut Vec<T>) -> Result<()>,
    ) -> Result<Stock> {
        let at = self.slot(event).unwrap_or_else(|| event.find_or_add::<T>(&self.key));
        let slot = &mut event.slots[at];
        slot.prepare(event.stamp, Some(span), self.is_list)?;
        make(slot.objects_mut())?;
        slot.stocked = event.stamp;
        Ok(Stock { slot: at, laid_in: event.stamp })
    }

    /// The collection as a composite class takes it. It must be in the event.
    pub(crate) fn whole<'a>(&mut self, event: &'a Event) -> &'a [Vec<T>] {
        self.slot(event).and_then(|slot| event.slots[slot].objects.get()).map_or(&[], std::slice::from_ref)
    }

    /// The collection that was put.
    #[inline]
    pub(crate) fn get_mut<'a>(&mut self, event: &'a mut Event) -> Option<&'a mut Vec<T>> {
        self.slot(event).map(|slot| event.slots[slot].objects_mut())
    }
}
