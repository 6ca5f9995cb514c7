//! B-trees of version 2, which list the links and attributes that have outgrown their header, and large heap objects.

use super::RawFile;
use super::bytes::{Bytes, CHECKSUM_BYTES, damaged, width_for};
use super::file::Allowance;
use crate::Result;

const WHAT: &str = "a node of a B-tree";

// What the records of a tree are.
pub(super) const HUGE_OBJECTS: u8 = 1;
pub(super) const LINK_NAMES: u8 = 5;
pub(super) const ATTRIBUTE_NAMES: u8 = 8;

/// The signature, the version and the kind of records.
const PREFIX_BYTES: u64 = 6;

/// Gives `visit` each record of the tree at `address`, in no order.
pub(super) fn records(
    file: &RawFile,
    address: u64,
    kind: u8,
    allowance: &Allowance,
    mut visit: impl FnMut(Bytes) -> Result<()>,
) -> Result<()> {
    let signed = |signature: &[u8]| [signature, &[0, kind]].concat();
    let len = PREFIX_BYTES + 12 + file.widths.address + file.widths.length;
    let header = file.read_checked("a B-tree", &signed(b"BTHD"), address, len)?;
    let mut header = file.bytes(&header);
    let (node_bytes, record_bytes, depth) =
        (header.number(4)?, header.number(2)?, header.number(2)? as usize);
    header.skip(2)?;
    let Some(root) = header.optional_address()? else { return Ok(()) };
    let pointers = Pointers::new(node_bytes, record_bytes, file.widths.address, depth)
        .ok_or_else(|| damaged(format!("the B-tree at byte {address} has impossible sizes")))?;
    let mut nodes = vec![(root, header.number(2)?, depth)];
    while let Some((address, count, depth)) = nodes.pop() {
        let (signature, children) = if depth == 0 { (b"BTLF", 0) } else { (b"BTIN", count + 1) };
        let len = PREFIX_BYTES + count * record_bytes + children * pointers.bytes[depth];
        allowance.spend(len)?;
        let node = file.read_checked(WHAT, &signed(signature), address, len)?;
        let mut node = file.bytes(&node);
        (0..count).try_for_each(|_| visit(node.part(record_bytes)?))?;
        for _ in 0..children {
            let mut pointer = node.part(pointers.bytes[depth])?;
            nodes.push((pointer.address()?, pointer.number(pointers.count_bytes)?, depth - 1));
        }
    }
    Ok(())
}

/// A pointer has the child's address, its number of records, and above the lowest level that of all below it. Each
/// number is as wide as the fullest tree would need.
struct Pointers {
    /// By the depth of the node that holds the pointer.
    bytes: Vec<u64>,
    count_bytes: u64,
}

impl Pointers {
    fn new(node_bytes: u64, record_bytes: u64, address_bytes: u64, depth: usize) -> Option<Self> {
        let room = node_bytes.checked_sub(PREFIX_BYTES + CHECKSUM_BYTES)?;
        let mut most_below = room.checked_div(record_bytes)?;
        let (count_bytes, mut bytes) = (width_for(most_below), vec![0]);
        for depth in 1..=depth {
            let pointer = address_bytes + count_bytes + if depth > 1 { width_for(most_below) } else { 0 };
            let most = room.checked_sub(pointer)? / (record_bytes + pointer);
            most_below = most_below.checked_mul(most + 1)?.checked_add(most)?;
            bytes.push(pointer);
        }
        Some(Self { bytes, count_bytes })
    }
}
