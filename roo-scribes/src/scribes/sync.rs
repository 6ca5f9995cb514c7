//! The sync scribe, whose object identifies the event in every stream.

use std::hash::{Hash, Hasher};

use hdf5_back::Type;

use super::{BranchInput, BranchOutput, DefScribe, OpenKeys, Placement, Scribe};
use crate::{Event, Result};
use roo_store::{Branch, BranchReader, Key, Keys};

/// Converts a single `T`, such as an event ID, that goes to every output stream.
///
/// On input it is read from the first stream, and the other streams give their entry for the same event. Where
/// a stream has none, or one with another value, that stream's data for the event is discarded with a warning.
#[doc(alias = "RooDefSyncScribe")]
pub struct SyncScribe<T>(DefScribe<T>);

impl<T> SyncScribe<T> {
    /// A scribe for the object at `placement`, whose stream does not matter.
    pub fn new(placement: Placement) -> Self {
        Self(DefScribe::new(placement))
    }
}

impl<T: Hash + 'static> Scribe for SyncScribe<T> {
    fn placement(&self) -> &Placement {
        self.0.placement()
    }

    fn view(&self, branch: &Branch) -> Result<Type> {
        self.0.view(branch)
    }

    fn open_input(&self, branch: Branch, reader: BranchReader) -> Result<Box<dyn BranchInput>> {
        self.0.open_input(branch, reader)
    }

    fn open_output(&self) -> Result<Box<dyn BranchOutput>> {
        self.0.open_output()
    }

    fn is_sync(&self) -> bool {
        true
    }

    fn sync_keys(&self) -> Option<Box<OpenKeys>> {
        let placement = self.placement().clone();
        Some(Box::new(move |branch| transient_keys::<T>(&placement, branch)))
    }
}

fn transient_keys<T: Hash + 'static>(placement: &Placement, branch: Branch) -> Result<Box<dyn Keys>> {
    let reader = branch.reader(branch.ty())?;
    let mut input = DefScribe::<T>::new(placement.clone()).open_input(branch, reader)?;
    let mut event = Event::default();
    let key = placement.key.clone();
    Ok(Box::new(move |entry| {
        event.begin(entry);
        if !input.make_transient(entry, &mut event)? {
            return Ok(None);
        }
        input.fill_pointers(&mut event)?;
        let mut hashed = Hashed(Vec::new());
        event.get::<T>(&key)?.hash(&mut hashed);
        Ok(Some(Key::of_bytes(&hashed.0)))
    }))
}

/// Collects the bytes that a value hashes, for a digest wider than `Hasher`'s.
struct Hashed(Vec<u8>);

impl Hasher for Hashed {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(&self.0)
    }
}
