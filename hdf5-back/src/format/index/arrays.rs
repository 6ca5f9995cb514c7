//! The arrays that index the chunks of a dataset: a fixed one, or an extensible one if the dataset can grow.
//!
//! Their entries lie in *data blocks*. A large one is cut into pages, each with a checksum of its own, and a bitmap
//! tells which of those have been written.

use super::{Page, Place};
use crate::Result;
use crate::format::RawFile;
use crate::format::bytes::{Bytes, CHECKSUM_BYTES, damaged};

const WHAT: &str = "the index of chunks";

/// The signature, the version, and whether the entries have filters.
const PREFIX_BYTES: u64 = 6;

/// The page with the chunk `number`. `plain_size` is the size of each chunk, if the dataset has no filters.
pub(super) fn fixed(file: &RawFile, address: u64, plain_size: Option<u64>, number: u64) -> Result<Page> {
    let len = PREFIX_BYTES + 2 + file.widths.length + file.widths.address;
    let header = read(file, b"FAHD", plain_size, address, len)?;
    let mut header = file.bytes(&header);
    let entries = Entries::new(file, plain_size, header.number(1)?, header.byte()?)?;
    let (count, Some(address)) = (header.length()?, header.optional_address()?) else {
        return Ok(Page::default());
    };
    if number >= count || count > file.size() {
        return Ok(Page::default());
    }
    let block = Block { signature: b"FADB", address, prefix_bytes: file.widths.address, first: 0, count };
    if count <= entries.per_page {
        return entries.of_block(&block);
    }
    let len = PREFIX_BYTES + block.prefix_bytes + count.div_ceil(entries.per_page).div_ceil(8);
    let prefix = read(file, block.signature, plain_size, address, len)?;
    entries.of_page(&block, len, &prefix[block.prefix_bytes as usize..], 0, number)
}

/// Like [`fixed`]. The first entries lie in the *index block*. The others are on *levels*: each has twice the entries
/// of the one before, by doubling in turn the size and the number of its data blocks. The index block has the
/// addresses of the data blocks of the first levels, and for each further level that of a *super block* which has them.
pub(super) fn extensible(file: &RawFile, address: u64, plain_size: Option<u64>, number: u64) -> Result<Page> {
    let (address_bytes, statistics_bytes) = (file.widths.address, 6 * file.widths.length);
    let header =
        read(file, b"EAHD", plain_size, address, PREFIX_BYTES + 6 + statistics_bytes + address_bytes)?;
    let mut header = file.bytes(&header);
    let (entry_bytes, max_bits, inline) = (header.number(1)?, header.number(1)?, header.number(1)?);
    let (min_count, min_blocks) = (header.number(1)?, header.number(1)?);
    let entries = Entries::new(file, plain_size, entry_bytes, header.byte()?)?;
    header.skip(statistics_bytes)?;
    let Some(address) = header.optional_address()? else { return Ok(Page::default()) };
    if !min_count.is_power_of_two() || !min_blocks.is_power_of_two() || max_bits > 64 {
        return Err(impossible());
    }
    let (first_levels, first_blocks) = (2 * u64::from(min_blocks.ilog2()), 2 * (min_blocks - 1));
    let super_blocks =
        (1 + max_bits).checked_sub(u64::from(min_count.ilog2()) + first_levels).ok_or_else(impossible)?;
    let len = PREFIX_BYTES + inline * entry_bytes + (1 + first_blocks + super_blocks) * address_bytes;
    let index = read(file, b"EAIB", plain_size, address, len)?;
    let mut index = file.bytes(&index[address_bytes as usize..]);
    let own = index.take(inline * entry_bytes)?;
    let Some(past) = number.checked_sub(inline) else { return entries.parse(own, 0) };

    let level = u64::from((past / min_count).saturating_add(1).ilog2());
    let (blocks, count) = (|level: u64| 1 << (level / 2), min_count << level.div_ceil(2));
    let block = (past - ((1 << level) - 1) * min_count) / count;
    let first = inline + ((1 << level) - 1) * min_count + block * count;
    // A block gives its array's address, and its own place in that.
    let prefix_bytes = address_bytes + max_bits.div_ceil(8);
    let pages = if count > entries.per_page { count / entries.per_page } else { 0 };
    let (found, written) = if level < first_levels {
        (nth_address(index, (0..level).map(blocks).sum::<u64>() + block)?, Vec::new())
    } else {
        let Some(address) = nth_address(index, first_blocks + level - first_levels)? else {
            return Ok(Page::default());
        };
        let bitmap_bytes = blocks(level) * pages.div_ceil(8);
        let len = PREFIX_BYTES + prefix_bytes + bitmap_bytes + blocks(level) * address_bytes;
        let super_block = read(file, b"EASB", plain_size, address, len)?;
        let mut super_block = file.bytes(&super_block[prefix_bytes as usize..]);
        let written = super_block.take(bitmap_bytes)?.to_vec();
        (nth_address(super_block, block)?, written)
    };
    let Some(address) = found else { return Ok(Page::default()) };
    let data = Block { signature: b"EADB", address, prefix_bytes, first, count };
    match pages {
        0 => entries.of_block(&data),
        _ => entries.of_page(&data, PREFIX_BYTES + prefix_bytes, &written, block * pages, number),
    }
}

/// A data block with the entries of `count` chunks, from the number `first` on.
struct Block {
    signature: &'static [u8; 4],
    address: u64,
    /// After those that all blocks have.
    prefix_bytes: u64,
    first: u64,
    count: u64,
}

/// The form of an array's entries.
struct Entries<'a> {
    file: &'a RawFile,
    plain_size: Option<u64>,
    bytes: u64,
    per_page: u64,
}

impl<'a> Entries<'a> {
    fn new(file: &'a RawFile, plain_size: Option<u64>, bytes: u64, page_bits: u8) -> Result<Self> {
        // With filters, the address is followed by a size of 1 to 8 bytes and a mask of 4.
        let allowed = if plain_size.is_some() { 0..=0 } else { 5..=12 };
        if page_bits > 32
            || !bytes.checked_sub(file.widths.address).is_some_and(|more| allowed.contains(&more))
        {
            return Err(impossible());
        }
        Ok(Self { file, plain_size, bytes, per_page: 1 << page_bits })
    }

    fn of_block(&self, block: &Block) -> Result<Page> {
        let len = PREFIX_BYTES + block.prefix_bytes + block.count * self.bytes;
        let bytes = read(self.file, block.signature, self.plain_size, block.address, len)?;
        self.parse(&bytes[block.prefix_bytes as usize..], block.first)
    }

    /// The pages of `block` follow its first `len` bytes and their checksum. Their bits in `written` start at `bit`.
    fn of_page(&self, block: &Block, len: u64, written: &[u8], bit: u64, number: u64) -> Result<Page> {
        let page = (number - block.first) / self.per_page;
        let (bit, before) = (bit + page, page * self.per_page);
        if written.get(bit as usize / 8).is_none_or(|byte| byte << (bit % 8) < 0x80) {
            return Ok(Page::default());
        }
        let address = block.address.saturating_add(len + before * self.bytes + (page + 1) * CHECKSUM_BYTES);
        let len = self.per_page.min(block.count - before) * self.bytes;
        self.parse(&self.file.read_checked(WHAT, b"", address, len)?, block.first + before)
    }

    fn parse(&self, bytes: &[u8], first: u64) -> Result<Page> {
        let mut places = Vec::with_capacity(bytes.len() / self.bytes as usize);
        for (entry, number) in bytes.chunks_exact(self.bytes as usize).zip(first..) {
            let mut entry = self.file.bytes(entry);
            let Some(address) = entry.optional_address()? else { continue };
            let (size, skipped) = match self.plain_size {
                Some(size) => (size, 0),
                None => (entry.number(entry.rest.len() as u64 - 4)?, entry.number(4)? as u32),
            };
            places.push((number, Place { address, size, skipped }));
        }
        Ok(Page(places))
    }
}

fn read(
    file: &RawFile,
    signature: &[u8; 4],
    plain_size: Option<u64>,
    address: u64,
    len: u64,
) -> Result<Vec<u8>> {
    file.read_checked(WHAT, &[&signature[..], &[0, plain_size.is_none().into()]].concat(), address, len)
}

fn nth_address(mut addresses: Bytes, number: u64) -> Result<Option<u64>> {
    addresses.skip(number * addresses.widths.address)?;
    addresses.optional_address()
}

fn impossible() -> crate::Error {
    damaged(format!("{WHAT} has impossible sizes"))
}
