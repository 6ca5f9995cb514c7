//! The sync scribe, whose object identifies the event in every stream.

use std::hash::{Hash, Hasher};

use super::{BranchInput, BranchOutput, DefScribe, Placement, Scribe};
use crate::{Event, Result};
use roo_store::{Branch, Key, Keys, NewStream};

/// Converts a single `T`, such as an event ID, that goes to every output stream.
///
/// On input it is read from the first stream, and the other streams give the entry that has the same value. Where
/// a stream has none, or the value occurs twice, that stream's data for the event is discarded with a warning.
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

    fn open_input(&self, branch: Branch) -> Result<Box<dyn BranchInput>> {
        self.0.open_input(branch)
    }

    fn open_output(&self, stream: &mut NewStream) -> Result<Box<dyn BranchOutput>> {
        stream.add_sync(&self.placement().branch);
        self.0.open_output(stream)
    }

    fn is_sync(&self) -> bool {
        true
    }

    fn sync_keys(&self, branch: Branch) -> Result<Box<dyn Keys>> {
        let (mut input, mut event, key) =
            (self.open_input(branch)?, Event::default(), self.placement().key.clone());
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
