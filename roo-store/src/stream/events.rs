//! The identities and runs of some events, on their way into a stream.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Birth;

/// The identities and runs of some events, in order. Events whose indices count up take the memory of one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Events {
    pub(super) births: Vec<Birth>,
    pub(super) stretches: Vec<Stretch>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Stretch {
    /// Its number in `births`.
    pub birth: usize,
    pub indices: Range<u64>,
    pub run: Option<u64>,
}

impl Events {
    /// Adds the event `index` of `birth`, which belongs to `run`.
    #[inline(always)]
    pub fn push(&mut self, birth: &Birth, index: u64, run: Option<u64>) {
        match self.stretches.last_mut() {
            Some(last)
                if last.indices.end == index && last.run == run && self.births[last.birth] == *birth =>
            {
                last.indices.end += 1
            }
            _ => self.extend(birth, index..index + 1, run),
        }
    }

    /// Adds the events `indices` of `birth`, which all belong to `run`.
    pub fn extend(&mut self, birth: &Birth, indices: Range<u64>, run: Option<u64>) {
        self.note_birth(birth);
        let birth = self.births.len() - 1;
        match self.stretches.last_mut() {
            Some(last) if (last.indices.end, last.birth, last.run) == (indices.start, birth, run) => {
                last.indices.end = indices.end
            }
            _ if indices.is_empty() => {}
            _ => self.stretches.push(Stretch { birth, indices, run }),
        }
    }

    /// Says that events of `birth` were looked at, even if none is taken. That is how a stream is later known to
    /// belong with others of that birth.
    #[inline]
    pub fn note_birth(&mut self, birth: &Birth) {
        if self.births.last() != Some(birth) {
            self.births.push(birth.clone());
        }
    }

    /// The number of events.
    pub fn len(&self) -> u64 {
        self.stretches.iter().map(|stretch| stretch.indices.end - stretch.indices.start).sum()
    }

    /// Whether there is no event.
    pub fn is_empty(&self) -> bool {
        self.stretches.is_empty()
    }

    /// Each event's birth, index and run.
    pub fn iter(&self) -> impl Iterator<Item = (&Birth, u64, Option<u64>)> {
        self.stretches
            .iter()
            .flat_map(|it| it.indices.clone().map(|index| (&self.births[it.birth], index, it.run)))
    }

    /// Removes all events, and keeps the memory.
    pub fn clear(&mut self) {
        self.births.clear();
        self.stretches.clear();
    }
}
