//! What an event knows of thinning: the objects that modules want kept, and where earlier thinnings have moved others.

use std::cell::RefMut;

use roo_store::Move;
use roo_utils::{EventStamp, OriginId, Ptr};

use super::Event;
use crate::Result;

/// Most jobs never thin, so these are emptied when they are used, and not with each event.
pub(crate) struct Notes {
    stamp: EventStamp,
    pub kept: Vec<(OriginId, usize)>,
    pub moves: Vec<Move>,
}

impl Default for Notes {
    fn default() -> Self {
        Self { stamp: EventStamp::NONE, kept: Vec::new(), moves: Vec::new() }
    }
}

impl Event {
    /// Has the object at `pointer` written, even where its list is [thinned](crate::Thin). The event itself keeps all
    /// objects. A null pointer marks nothing.
    pub fn keep<T>(&self, pointer: Ptr<T>) -> Result<()> {
        let target = pointer.locate(self.stamp)?;
        self.notes().kept.extend(target);
        Ok(())
    }

    pub(crate) fn notes(&self) -> RefMut<'_, Notes> {
        let mut notes = self.notes.borrow_mut();
        if std::mem::replace(&mut notes.stamp, self.stamp) != self.stamp {
            notes.kept.clear();
            notes.moves.clear();
        }
        notes
    }

    /// Object `index` of `origin`, from a loaded collection that was thinned from that one.
    #[cold]
    pub(super) fn moved<T: 'static>(&self, origin: OriginId, index: usize) -> Option<&T> {
        self.notes().moves.iter().filter(|it| it.from.id() == origin).find_map(|it| {
            self.slots_of(it.to.id()).find_map(super::Slot::objects::<T>)?.get(it.follow(index)?)
        })
    }

    /// Whether a loaded collection was thinned from `origin`.
    pub(super) fn has_part_of(&self, origin: OriginId) -> bool {
        self.notes().moves.iter().any(|it| it.from.id() == origin)
    }
}
