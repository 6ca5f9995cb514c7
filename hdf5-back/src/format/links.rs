//! The members of a group: in its header, in a fractal heap, or in the B-tree of an old group.

use super::bytes::{Bytes, damaged, unknown_version};
use super::file::Allowance;
use super::fractal_heap::FractalHeap;
use super::header::{Header, LINK, LINK_INFO, SYMBOL_TABLE};
use super::{RawFile, btree1, btree2};
use crate::Result;

// The flags of a link. The two lowest size the length of its name.
const HAS_CREATION_ORDER: u8 = 4;
const HAS_KIND: u8 = 8;
const HAS_CHARACTER_SET: u8 = 0x10;

/// Sorted by name.
pub(super) struct Links(Vec<(Box<[u8]>, Link)>);

pub(super) enum Link {
    /// The address of a header.
    Hard(u64),
    /// A path.
    Soft(Box<[u8]>),
    External {
        file: Box<[u8]>,
        path: Box<[u8]>,
    },
    /// Of a kind that only its writer knows.
    Other,
}

impl Links {
    pub fn read(file: &RawFile, header: &Header) -> Result<Self> {
        let allowance = file.allowance();
        let own = header.all(LINK).map(|message| parse(file.bytes(header.body(message))));
        let mut links = own.collect::<Result<Vec<_>>>()?;
        if let Some(table) = header.first(SYMBOL_TABLE) {
            add_old(file, file.bytes(header.body(table)), &allowance, &mut links)?;
        }
        if let Some((heap, names)) = dense_storage(file, header, LINK_INFO, 8)? {
            let mut heap = FractalHeap::open(file, heap, &allowance)?;
            btree2::records(file, names, btree2::LINK_NAMES, &allowance, |mut record| {
                // The name's hash comes before the id.
                record.skip(4)?;
                links.push(parse(file.bytes(&heap.get(record)?))?);
                Ok(())
            })?;
        }
        links.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(Self(links))
    }

    pub fn names(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.0.iter().map(|(name, _)| &**name)
    }

    pub fn get(&self, name: &[u8]) -> Option<&Link> {
        self.0.binary_search_by(|(other, _)| (**other).cmp(name)).ok().map(|at| &self.0[at].1)
    }
}

/// The addresses of a heap and of its tree of names, if the info message `kind` gives them. A creation order of
/// `order_bytes` may come before those.
pub(super) fn dense_storage(
    file: &RawFile,
    header: &Header,
    kind: u16,
    order_bytes: u64,
) -> Result<Option<(u64, u64)>> {
    let Some(mut info) = header.first(kind).map(|info| file.bytes(header.body(info))) else {
        return Ok(None);
    };
    let (version, flags) = (info.byte()?, info.number(1)?);
    if version != 0 {
        return Err(unknown_version("the list of links or attributes", version));
    }
    info.skip((flags & 1) * order_bytes)?;
    info.optional_address()?.map(|heap| Ok((heap, info.address()?))).transpose()
}

fn parse(mut message: Bytes) -> Result<(Box<[u8]>, Link)> {
    let (version, flags) = (message.byte()?, message.byte()?);
    if version != 1 {
        return Err(unknown_version("a link", version));
    }
    let bytes_if = |flag: u8, bytes| if flags & flag == 0 { 0 } else { bytes };
    let kind = message.number(bytes_if(HAS_KIND, 1))?;
    message.skip(bytes_if(HAS_CREATION_ORDER, 8) + bytes_if(HAS_CHARACTER_SET, 1))?;
    let len = message.number(1 << (flags & 3))?;
    let name = message.take(len)?.into();
    let link = match kind {
        0 => Link::Hard(message.address()?),
        1 => {
            let len = message.number(2)?;
            Link::Soft(message.take(len)?.into())
        }
        64 => {
            // The length of both names, and a version.
            message.skip(3)?;
            Link::External { file: message.text()?.into(), path: message.text()?.into() }
        }
        _ => Link::Other,
    };
    Ok((name, link))
}

/// The leaves of an old group's tree are lists of *symbols*, whose names lie in a *local heap*.
fn add_old(
    file: &RawFile,
    mut table: Bytes,
    allowance: &Allowance,
    links: &mut Vec<(Box<[u8]>, Link)>,
) -> Result<()> {
    const SOFT: u64 = 2;
    let (root, names) = (table.address()?, local_heap(file, table.address()?)?);
    let name = |offset| -> Result<Box<[u8]>> {
        let mut names = file.bytes(&names);
        let name = names
            .skip(offset)
            .and_then(|()| names.text())
            .map_err(|_| damaged("the name of a member is missing"))?;
        allowance.spend(name.len() as u64).map(|()| name.into())
    };
    let (mut nodes, symbol_bytes) = (vec![(root, None)], file.widths.length + file.widths.address + 24);
    while let Some((address, parent)) = nodes.pop() {
        let node = btree1::Node::read(file, btree1::OF_GROUP, address, file.widths.length, parent)?;
        allowance.spend(node.entries.len() as u64)?;
        for child in node.children(file) {
            let (_, address) = child?;
            if node.level > 0 {
                nodes.push((address, Some(node.level)));
                continue;
            }
            let count =
                file.bytes(&file.read_signed("a list of members", b"SNOD\x01\0", address, 8)?).number(2)?;
            allowance.spend(count * symbol_bytes)?;
            for symbol in file.read(address + 8, count * symbol_bytes)?.chunks_exact(symbol_bytes as usize) {
                let mut symbol = file.bytes(symbol);
                let (own, header) = (name(symbol.length()?)?, symbol.optional_address()?);
                let link = match (symbol.part(8)?.number(4)?, header) {
                    (SOFT, _) => Link::Soft(name(symbol.number(4)?)?),
                    (_, header) => header.map_or(Link::Other, Link::Hard),
                };
                links.push((own, link));
            }
        }
    }
    Ok(())
}

fn local_heap(file: &RawFile, address: u64) -> Result<Vec<u8>> {
    let len = 8 + 2 * file.widths.length + file.widths.address;
    let header = file.read_signed("a local heap", b"HEAP\0\0\0\0", address, len)?;
    let mut header = file.bytes(&header);
    let (size, _free_list) = (header.length()?, header.length()?);
    file.read(header.address()?, size)
}
