//! Finds the elements of a Cyclus store: a 5-D dataset with a chunk for each, which a B-tree of version 1 lists.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::bytes::{Bytes, damaged};
use super::header::LAYOUT;
use super::{Object, RawFile, Reference, btree1};
use crate::Result;
use crate::cache::Cache;

/// The chunk's size and skipped filters, its coordinates, and a 0 for its first byte.
const KEY_BYTES: u64 = 8 + 6 * 8;

/// The entries of the nodes that stay in memory, each of which takes 28 bytes.
const KEPT_ENTRIES: usize = 1 << 20;

/// Elements are read with their neighbours, a page at a time.
const PAGE_BYTES: u64 = 4 << 10;

type Coordinates = [u32; 5];

/// The index of a store that does not change. All threads share the nodes that any has read.
pub(crate) struct SparseIndex {
    object: Object,
    root: Option<Node>,
    kept: AtomicUsize,
}

struct Node {
    level: u8,
    /// The first coordinates of each child, and its address.
    keys: Box<[Coordinates]>,
    addresses: Box<[u64]>,
    /// Empty in a leaf.
    children: Box<[OnceLock<Box<Node>>]>,
}

impl SparseIndex {
    /// `None` if the dataset has the index of a newer HDF5.
    pub(crate) fn open(object: Object) -> Result<Option<Self>> {
        let (file, header) = (&object.all.file, object.header());
        let layout = header.first(LAYOUT).ok_or_else(|| damaged("it is not a dataset"))?;
        let mut layout = file.bytes(header.body(layout));
        // Version 3, in chunks, of five dimensions and one more for the bytes of an element.
        if layout.take(3)? != [3, 2, 6] {
            return Ok(None);
        }
        let root = layout.optional_address()?.map(|root| Node::read(file, root, None)).transpose()?;
        Ok(Some(Self { object, root, kept: 0.into() }))
    }

    /// The element `at`, unless it was never written. `pages` is the calling thread's.
    pub(crate) fn get(&self, at: Coordinates, pages: &mut Cache<u64>) -> Result<Option<Reference>> {
        let Some(root) = &self.root else { return Ok(None) };
        let Some(address) = self.find(root, at)? else { return Ok(None) };
        let (start, within) = (address - address % PAGE_BYTES, (address % PAGE_BYTES) as usize);
        let len = PAGE_BYTES + size_of::<Reference>() as u64;
        let page = pages.get(start, || self.object.all.file.read_up_to(start, len).map(Some))?;
        let element = page.and_then(|page| page.get(within..)?.first_chunk());
        Ok(Some(*element.ok_or_else(|| damaged("an element is past the end of the file"))?))
    }

    fn find(&self, node: &Node, at: Coordinates) -> Result<Option<u64>> {
        let Some(place) = node.keys.partition_point(|key| *key <= at).checked_sub(1) else { return Ok(None) };
        let Some(slot) = node.children.get(place) else {
            return Ok((node.keys[place] == at).then_some(node.addresses[place]));
        };
        if let Some(child) = slot.get() {
            return self.find(child, at);
        }
        let child = Node::read(&self.object.all.file, node.addresses[place], Some(node.level))?;
        if self.kept.fetch_add(child.keys.len().max(1), Relaxed) < KEPT_ENTRIES {
            self.find(slot.get_or_init(|| child.into()), at)
        } else {
            self.find(&child, at)
        }
    }
}

impl Node {
    fn read(file: &RawFile, address: u64, parent: Option<u8>) -> Result<Self> {
        let node = btree1::Node::read(file, btree1::OF_CHUNKS, address, KEY_BYTES, parent)?;
        let entry = |child: Result<(Bytes, u64)>| {
            let (mut key, address) = child?;
            let (size, _skipped) = (key.number(4)?, key.number(4)?);
            let words: [u64; 5] = bytemuck::pod_read_unaligned(key.take(5 * 8)?);
            if node.level == 0 && size != size_of::<Reference>() as u64 {
                return Err(damaged("a chunk does not have its 16 bytes"));
            }
            if words.iter().any(|&word| word > u32::MAX.into()) {
                return Err(damaged("a chunk lies outside the dataset"));
            }
            Ok((words.map(|word| word as u32), address))
        };
        let (keys, addresses): (Vec<_>, Vec<_>) = node.children(file).map(entry).collect::<Result<_>>()?;
        let children = keys.iter().filter(|_| node.level > 0).map(|_| OnceLock::new()).collect();
        Ok(Self { level: node.level, keys: keys.into(), addresses: addresses.into(), children })
    }
}
