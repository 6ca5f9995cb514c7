//! The fields of a structure, and its checksum.

use std::fmt::Display;

use crate::{Error, ErrorKind, Result};

pub(super) const CHECKSUM_BYTES: u64 = 4;

/// The bytes that a file gives to an address and to a length: 8 and 8, unless its writer asked for fewer.
#[derive(Clone, Copy)]
pub(super) struct Widths {
    pub address: u64,
    pub length: u64,
}

/// What is left of a structure. Numbers are little-endian.
#[derive(Clone, Copy)]
pub(super) struct Bytes<'a> {
    pub rest: &'a [u8],
    pub widths: Widths,
}

impl<'a> Bytes<'a> {
    #[inline]
    pub fn take(&mut self, count: u64) -> Result<&'a [u8]> {
        let taken = usize::try_from(count).ok().and_then(|count| self.rest.split_off(..count));
        taken.ok_or_else(|| damaged("a structure of HDF5's ends too early"))
    }

    /// The next `count` bytes, as a structure of their own.
    #[inline]
    pub fn part(&mut self, count: u64) -> Result<Self> {
        Ok(Self { rest: self.take(count)?, widths: self.widths })
    }

    #[inline]
    pub fn skip(&mut self, count: u64) -> Result<()> {
        self.take(count).map(drop)
    }

    #[inline]
    pub fn number(&mut self, width: u64) -> Result<u64> {
        Ok(self.take(width)?.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    #[inline]
    pub fn byte(&mut self) -> Result<u8> {
        Ok(self.take(1)?[0])
    }

    pub fn length(&mut self) -> Result<u64> {
        self.number(self.widths.length)
    }

    /// `None` if it is all ones, which stands for a structure that has not been made.
    pub fn optional_address(&mut self) -> Result<Option<u64>> {
        let address = self.number(self.widths.address)?;
        Ok((address != u64::MAX >> (64 - 8 * self.widths.address)).then_some(address))
    }

    pub fn address(&mut self) -> Result<u64> {
        self.optional_address()?.ok_or_else(|| damaged("an address is missing"))
    }

    /// The bytes before the next NUL.
    pub fn text(&mut self) -> Result<&'a [u8]> {
        let text = self.take(self.rest.iter().take_while(|&&byte| byte != 0).count() as u64)?;
        self.skip(1).map(|()| text)
    }
}

pub(super) fn damaged(cause: impl Display) -> Error {
    ErrorKind::Damaged.because(cause)
}

/// `what` is a subject, such as "the layout".
pub(super) fn unknown_version(what: &str, version: impl Display) -> Error {
    ErrorKind::Unsupported
        .because(format!("{what} is of version {version}, which this release does not read"))
}

/// The bytes that HDF5 gives to a number of up to `most`.
pub(super) fn width_for(most: u64) -> u64 {
    u64::from(most.max(1).ilog2() / 8 + 1)
}

/// Whether `block` ends with the checksum of the rest.
pub(super) fn has_checksum(block: &[u8]) -> bool {
    block.split_last_chunk().is_some_and(|(rest, stored)| lookup3(rest) == u32::from_le_bytes(*stored))
}

/// Bob Jenkins's hash, which HDF5 uses for checksums and for names.
pub(super) fn lookup3(bytes: &[u8]) -> u32 {
    let mut state = [0xdead_beef_u32.wrapping_add(bytes.len() as u32); 3];
    let add = |state: [u32; 3], block: &[u8; 12]| {
        let words = block.as_chunks().0;
        std::array::from_fn(|word| state[word].wrapping_add(u32::from_le_bytes(words[word])))
    };
    // The last block is never empty, and is mixed in another way.
    let Some(before_last) = bytes.len().checked_sub(1) else { return state[2] };
    let (blocks, rest) = bytes.split_at(before_last / 12 * 12);
    for block in blocks.as_chunks().0 {
        state = add(state, block);
        for (step, turn) in [4, 6, 8, 16, 19, 4].into_iter().enumerate() {
            let (a, b, c) = (step % 3, (step + 1) % 3, (step + 2) % 3);
            state[a] = state[a].wrapping_sub(state[c]) ^ state[c].rotate_left(turn);
            state[c] = state[c].wrapping_add(state[b]);
        }
    }
    let mut last = [0; 12];
    last[..rest.len()].copy_from_slice(rest);
    state = add(state, &last);
    for (step, turn) in [14, 11, 25, 16, 4, 14, 24].into_iter().enumerate() {
        let (to, from) = ((step + 2) % 3, (step + 1) % 3);
        state[to] = (state[to] ^ state[from]).wrapping_sub(state[from].rotate_left(turn));
    }
    state[2]
}
