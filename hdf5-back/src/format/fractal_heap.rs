//! Fractal heaps, which hold the links and attributes that have outgrown their header.
//!
//! The heap's bytes lie in a table of blocks, whose size doubles with each row from the third on. A block that would be
//! too large is another such table.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::bytes::{Bytes, CHECKSUM_BYTES, damaged, lookup3, width_for};
use super::file::Allowance;
use super::{RawFile, btree2, check_description_size};
use crate::{ErrorKind, Result};

const WHAT: &str = "a block of a fractal heap";

/// A heap's flag for checksums on the blocks that hold objects.
const HAS_CHECKSUMS: u8 = 2;

/// An attribute's name, type and shape take less.
const ATTRIBUTE_PREFIX_BYTES: u64 = 1 << 10;

pub(super) struct FractalHeap<'a> {
    file: &'a RawFile,
    allowance: &'a Allowance,
    id_bytes: u64,
    has_checksums: bool,
    /// Of an object's offset and length, in its id.
    offset_bytes: u64,
    length_bytes: u64,
    /// The tree of objects that are too large for a block.
    huge: Option<u64>,
    columns: u64,
    first_block_bytes: u64,
    max_block_bytes: u64,
    /// With no rows, the root is the one block.
    root: Option<u64>,
    rows: u64,
    /// Blocks and tables that have been read, by address.
    read: HashMap<u64, Vec<u8>>,
}

impl<'a> FractalHeap<'a> {
    pub fn open(file: &'a RawFile, address: u64, allowance: &'a Allowance) -> Result<Self> {
        let (address_bytes, length_bytes) = (file.widths.address, file.widths.length);
        let header = file.read_checked(
            "a fractal heap",
            b"FRHP\0",
            address,
            22 + 3 * address_bytes + 12 * length_bytes,
        )?;
        let mut header = file.bytes(&header);
        let id_bytes = header.number(2)?;
        if header.number(2)? != 0 {
            return Err(ErrorKind::Unsupported.because("its links or attributes are compressed"));
        }
        let (flags, max_object_bytes) = (header.byte()?, header.number(4)?);
        header.skip(length_bytes)?;
        let huge = header.optional_address()?;
        header.skip(address_bytes + 9 * length_bytes)?;
        let (columns, first_block_bytes, max_block_bytes) =
            (header.number(2)?, header.length()?, header.length()?);
        let offset_bits = header.number(2)?;
        header.skip(2)?;
        let (root, rows) = (header.optional_address()?, header.number(2)?);
        let is_sound =
            [columns, first_block_bytes, max_block_bytes].iter().all(|size| size.is_power_of_two())
                && (first_block_bytes..=1 << 32).contains(&max_block_bytes)
                && offset_bits <= 64;
        if !is_sound {
            return Err(damaged(format!("the fractal heap at byte {address} has impossible sizes")));
        }
        Ok(Self {
            file,
            allowance,
            id_bytes,
            has_checksums: flags & HAS_CHECKSUMS != 0,
            offset_bytes: offset_bits.div_ceil(8),
            length_bytes: width_for(max_object_bytes).min(max_block_bytes.ilog2().div_ceil(8).into()),
            huge,
            columns,
            first_block_bytes,
            max_block_bytes,
            root,
            rows,
            read: HashMap::default(),
        })
    }

    /// The object that has this `id`.
    pub fn get(&mut self, mut id: Bytes) -> Result<Vec<u8>> {
        let first = id.byte()?;
        match first >> 4 {
            0 => self.in_block(id.number(self.offset_bytes)?, id.number(self.length_bytes)?),
            1 => self.huge(id),
            2 => id.take(u64::from(first & 0xf) + 1).map(Vec::from),
            _ => Err(damaged("an id in a fractal heap is of no known kind")),
        }
    }

    fn huge(&self, mut id: Bytes) -> Result<Vec<u8>> {
        let (file, room) = (self.file, self.id_bytes.saturating_sub(1));
        let mut found = None;
        if room >= file.widths.address + file.widths.length {
            found = Some((id.address()?, id.length()?));
        } else if let Some(tree) = self.huge {
            let wanted = id.number(room.min(8))?;
            btree2::records(file, tree, btree2::HUGE_OBJECTS, self.allowance, |mut record| {
                let place = (record.address()?, record.length()?);
                found = found.or((record.length()? == wanted).then_some(place));
                Ok(())
            })?;
        }
        let (address, len) = found.ok_or_else(missing)?;
        check_description_size(len.saturating_sub(ATTRIBUTE_PREFIX_BYTES))?;
        self.allowance.spend(len)?;
        file.read(address, len)
    }

    fn in_block(&mut self, mut offset: u64, len: u64) -> Result<Vec<u8>> {
        self.allowance.spend(len)?;
        let (mut address, mut rows, mut size) =
            (self.root.ok_or_else(missing)?, self.rows, self.first_block_bytes);
        let row_bytes = self.first_block_bytes * self.columns;
        // An inner table has fewer rows than the one around it.
        while rows > 0 {
            let row = (offset / row_bytes).checked_ilog2().map_or(0, |log| u64::from(log) + 1);
            if row >= rows {
                return Err(missing());
            }
            size = self.first_block_bytes << row.saturating_sub(1);
            offset -= if row == 0 { 0 } else { size * self.columns };
            address = self.table_entry(address, rows, row * self.columns + offset / size)?;
            offset %= size;
            rows = if size <= self.max_block_bytes {
                0
            } else {
                u64::from((size / row_bytes).checked_ilog2().ok_or_else(missing)?) + 1
            };
        }
        let file = self.file;
        let mut block = file.bytes(self.block(address, size)?);
        block.skip(offset)?;
        block.take(len).map(Vec::from)
    }

    /// The bytes of a block or table after its signature and before its checksum or its entries.
    fn prefix_bytes(&self) -> u64 {
        self.file.widths.address + self.offset_bytes
    }

    fn table_entry(&mut self, address: u64, rows: u64, entry: u64) -> Result<u64> {
        let (file, prefix_bytes) = (self.file, self.prefix_bytes());
        let table = match self.read.entry(address) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(vacant) => {
                let len = 5 + prefix_bytes + rows * self.columns * file.widths.address;
                self.allowance.spend(len)?;
                vacant.insert(file.read_checked(WHAT, b"FHIB\0", address, len)?)
            }
        };
        let mut table = file.bytes(table);
        table.skip(prefix_bytes + entry * file.widths.address)?;
        table.address()
    }

    /// The checksum lies inside a block, and counts as zeros.
    fn block(&mut self, address: u64, size: u64) -> Result<&[u8]> {
        let checksum = (5 + self.prefix_bytes()) as usize;
        let vacant = match self.read.entry(address) {
            Entry::Occupied(known) => return Ok(known.into_mut()),
            Entry::Vacant(vacant) => vacant,
        };
        self.allowance.spend(size)?;
        let mut block = self.file.read(address, size)?;
        let stored =
            block.get_mut(checksum..).and_then(<[u8]>::first_chunk_mut::<{ CHECKSUM_BYTES as usize }>);
        let stored =
            stored.filter(|_| self.has_checksums).map(|stored| u32::from_le_bytes(std::mem::take(stored)));
        if !block.starts_with(b"FHDB\0") || self.has_checksums && stored != Some(lookup3(&block)) {
            return Err(damaged(format!("{WHAT} at byte {address} has a wrong checksum")));
        }
        Ok(vacant.insert(block))
    }
}

fn missing() -> crate::Error {
    damaged("an object is missing from its fractal heap")
}
