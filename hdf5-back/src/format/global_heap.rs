//! The global heap, where values of variable length lie in *collections*. It has no checksums, and a wrong size in it
//! can make HDF5 loop for ever, so a collection counts only if its objects fill it exactly.

use std::ops::Range;

use foldhash::HashMap;
use parking_lot::Mutex;

use super::RawFile;
use super::bytes::damaged;
use crate::Result;

/// Bytes of collections that stay in memory.
const CACHE_BYTES: usize = 8 << 20;

/// With addresses of 8 bytes: the number of items (4 bytes), the address of a collection and the index of an object (4).
pub(crate) type Reference = [u8; 16];

/// The collections that were read lately.
#[derive(Default)]
pub(crate) struct GlobalHeap(Mutex<Cached>);

#[derive(Default)]
struct Cached {
    collections: HashMap<u64, Collection>,
    bytes: usize,
}

struct Collection {
    bytes: Vec<u8>,
    /// Sorted by index.
    objects: Vec<(u64, Range<usize>)>,
}

impl GlobalHeap {
    /// The value that `reference` points to.
    pub(crate) fn value(&self, file: &RawFile, reference: &[u8], item_width: usize) -> Result<Vec<u8>> {
        let mut reference = file.bytes(reference);
        let len = reference.number(4)? * item_width as u64;
        if len == 0 {
            return Ok(Vec::new());
        }
        let value = self.object(file, reference.address()?, reference.number(4)?)?;
        if value.len() as u64 == len { Ok(value) } else { Err(missing()) }
    }

    pub(super) fn object(&self, file: &RawFile, address: u64, index: u64) -> Result<Vec<u8>> {
        let mut cached = self.0.lock();
        if let Some(collection) = cached.collections.get(&address) {
            return collection.get(index);
        }
        let collection = Collection::read(file, address)?;
        cached.bytes += collection.bytes.len();
        if cached.bytes > CACHE_BYTES {
            cached.bytes = collection.bytes.len();
            cached.collections.clear();
        }
        cached.collections.entry(address).or_insert(collection).get(index)
    }
}

impl Collection {
    fn read(file: &RawFile, address: u64) -> Result<Self> {
        // The header of the collection and that of each object have 8 bytes and a length, padded to a multiple of 8.
        const HEADER_BYTES: u64 = 16;
        let unsound = || damaged(format!("the global heap at byte {address} is not sound"));
        let header = file.read_signed("the global heap", b"GCOL\x01\0\0\0", address, HEADER_BYTES)?;
        let size = file.bytes(&header).length()?;
        let bytes = file.read(address, size)?;
        let (mut fields, mut objects) = (file.bytes(&bytes), Vec::new());
        fields.skip(HEADER_BYTES).map_err(|_| unsound())?;
        while let Ok(mut header) = fields.part(HEADER_BYTES) {
            let (index, len) = (header.part(8)?.number(2)?, header.length()?);
            let (start, left) = (bytes.len() - fields.rest.len(), fields.rest.len() as u64);
            match index {
                // The free space counts its own header.
                0 if len == left + HEADER_BYTES => break,
                1.. if len <= left => objects.push((index, start..start + len as usize)),
                _ => return Err(unsound()),
            }
            fields.skip(len.next_multiple_of(8)).map_err(|_| unsound())?;
        }
        objects.sort_unstable_by_key(|(index, _)| *index);
        if objects.is_sorted_by(|a, b| a.0 < b.0) { Ok(Self { bytes, objects }) } else { Err(unsound()) }
    }

    fn get(&self, index: u64) -> Result<Vec<u8>> {
        let at = self.objects.binary_search_by_key(&index, |(index, _)| *index).map_err(|_| missing())?;
        Ok(self.bytes[self.objects[at].1.clone()].to_vec())
    }
}

fn missing() -> crate::Error {
    damaged("a value is not where the global heap should have it")
}
