//! B-trees of version 1, which list the members of old groups and the chunks of old datasets. They have no checksums.

use super::RawFile;
use super::bytes::{Bytes, damaged};
use crate::Result;

const WHAT: &str = "a node of a B-tree";

pub(super) const OF_GROUP: &[u8] = b"TREE\0";
pub(super) const OF_CHUNKS: &[u8] = b"TREE\x01";

pub(super) struct Node {
    /// 0 for a leaf.
    pub level: u8,
    key_bytes: u64,
    pub entries: Vec<u8>,
}

impl Node {
    /// A child must lie one level below `parent`, so no path is a circle.
    pub fn read(
        file: &RawFile,
        signature: &[u8],
        address: u64,
        key_bytes: u64,
        parent: Option<u8>,
    ) -> Result<Self> {
        // The signature, the level, the number of children, and the addresses of both siblings.
        let prefix_bytes = 8 + 2 * file.widths.address;
        let prefix = file.read_signed(WHAT, signature, address, prefix_bytes)?;
        let mut prefix = file.bytes(&prefix);
        let (level, children) = (prefix.byte()?, prefix.number(2)?);
        if parent.is_some_and(|parent| parent.checked_sub(1) != Some(level)) {
            return Err(damaged(format!("{WHAT} at byte {address} is on the wrong level")));
        }
        let entries = file.read(address + prefix_bytes, children * (key_bytes + file.widths.address))?;
        Ok(Self { level, key_bytes, entries })
    }

    /// The key before each child, and the child's address.
    pub fn children(&self, file: &RawFile) -> impl Iterator<Item = Result<(Bytes<'_>, u64)>> {
        self.entries.chunks_exact((self.key_bytes + file.widths.address) as usize).map(|entry| {
            let mut entry = file.bytes(entry);
            Ok((entry.part(self.key_bytes)?, entry.address()?))
        })
    }
}
