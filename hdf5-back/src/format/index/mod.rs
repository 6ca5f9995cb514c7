//! The indexes that tell where the chunks of a dataset are. Each is read a page at a time, so that opening a large
//! dataset costs no more than a small one, and damage to one page loses only its chunks.

mod arrays;

use super::bytes::{Bytes, damaged};
use super::{RawFile, btree1};
use crate::Result;

/// HDF5's one other index, a B-tree of version 2, is for datasets that grow in several dimensions.
pub(super) enum Index {
    /// No chunk has been written.
    Empty,
    /// The address of the one chunk, and its size and skipped filters if it has filters.
    Single(u64, Option<(u64, u32)>),
    /// The chunks have no filters, and lie end to end from this address.
    Implicit(u64),
    FixedArray {
        header: u64,
        is_filtered: bool,
    },
    ExtensibleArray {
        header: u64,
        is_filtered: bool,
    },
    /// The root of a B-tree of version 1.
    Tree(u64),
}

#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub address: u64,
    pub size: u64,
    /// Bit `i` says that filter `i` was not applied.
    pub skipped: u32,
}

/// The places of some chunks, ascending by number.
#[derive(Default)]
pub(super) struct Page(Vec<(u64, Place)>);

impl Page {
    pub fn get(&self, number: u64) -> Option<Place> {
        self.0.binary_search_by_key(&number, |(number, _)| *number).ok().map(|at| self.0[at].1)
    }
}

impl Index {
    /// From the end of a layout of version 4 or 5.
    pub fn parse(mut message: Bytes, is_filtered: bool, has_filtered_single: bool) -> Result<Self> {
        let kind = message.byte()?;
        let mut filtered = None;
        match kind {
            1 if has_filtered_single => filtered = Some((message.length()?, message.number(4)? as u32)),
            1 | 2 => {}
            // An array's header repeats these parameters.
            3 => message.skip(1)?,
            4 => message.skip(5)?,
            _ => return Err(damaged("its index is not that of a list")),
        }
        Ok(match (kind, message.optional_address()?) {
            (_, None) => Self::Empty,
            (1, Some(address)) => Self::Single(address, filtered),
            (2, Some(address)) => Self::Implicit(address),
            (3, Some(header)) => Self::FixedArray { header, is_filtered },
            (_, Some(header)) => Self::ExtensibleArray { header, is_filtered },
        })
    }

    /// The page that has the chunk `number`, if any has. Chunks have `chunk_len` elements, in `size` bytes.
    pub fn page(&self, file: &RawFile, number: u64, chunk_len: u64, size: u64) -> Result<Page> {
        let plain_size = |is_filtered: bool| (!is_filtered).then_some(size);
        match *self {
            Self::Empty => Ok(Page::default()),
            Self::Single(address, filtered) => {
                let (size, skipped) = filtered.unwrap_or((size, 0));
                Ok(Page(vec![(0, Place { address, size, skipped })]))
            }
            Self::Implicit(start) => {
                let address = start.saturating_add(number.saturating_mul(size));
                Ok(Page(vec![(number, Place { address, size, skipped: 0 })]))
            }
            Self::FixedArray { header, is_filtered } => {
                arrays::fixed(file, header, plain_size(is_filtered), number)
            }
            Self::ExtensibleArray { header, is_filtered } => {
                arrays::extensible(file, header, plain_size(is_filtered), number)
            }
            Self::Tree(root) => leaf(file, root, number, chunk_len),
        }
    }
}

fn leaf(file: &RawFile, mut address: u64, number: u64, chunk_len: u64) -> Result<Page> {
    // The chunk's size and skipped filters, its first element, and a 0 for the first byte of that.
    const KEY_BYTES: u64 = 24;
    let mut parent = None;
    loop {
        let node = btree1::Node::read(file, btree1::OF_CHUNKS, address, KEY_BYTES, parent)?;
        let entry = |child: Result<(Bytes, u64)>| {
            let (mut key, address) = child?;
            let (size, skipped) = (key.number(4)?, key.number(4)? as u32);
            Ok((key.number(8)? / chunk_len, Place { address, size, skipped }))
        };
        let entries = node.children(file).map(entry).collect::<Result<Vec<_>>>()?;
        if !entries.is_sorted_by(|a, b| a.0 < b.0) {
            return Err(damaged(format!("the chunks that are listed at byte {address} do not ascend")));
        }
        match entries.iter().rfind(|(first, _)| *first <= number) {
            Some((_, child)) if node.level > 0 => (address, parent) = (child.address, Some(node.level)),
            Some(_) => return Ok(Page(entries)),
            None => return Ok(Page::default()),
        }
    }
}
