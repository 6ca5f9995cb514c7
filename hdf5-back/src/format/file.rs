//! A file's superblock, and the blocks of bytes at its addresses.

use std::cell::Cell;
use std::path::Path;
use std::{fs, io};

use super::ReadAt;
use super::bytes::{Bytes, CHECKSUM_BYTES, Widths, damaged, has_checksum, unknown_version};
use crate::{ErrorKind, Result};

const SIGNATURE: &[u8] = b"\x89HDF\r\n\x1a\n";

/// No superblock is larger.
const SUPERBLOCK_BYTES: u64 = 128;

/// The flags of a superblock that a writer sets, and clears when it closes the file.
const IS_BEING_WRITTEN: u8 = 0b101;

/// Up to this size, one read of the whole file costs less than a read for each of its parts.
const SMALL_BYTES: u64 = 64 << 10;

pub(crate) struct RawFile {
    source: Box<dyn ReadAt>,
    /// Where addresses count from: after the user's block, if there is one.
    base: u64,
    /// The bytes from there on.
    size: u64,
    pub(super) widths: Widths,
    /// The addresses of the headers of the top group and of the superblock's extension.
    pub(super) root: u64,
    pub(super) extension: Option<u64>,
}

impl RawFile {
    /// `None` if it is not an HDF5 file.
    pub(crate) fn open(path: &Path) -> Result<Option<Self>> {
        // Opening a named pipe would block.
        let found = fs::metadata(path)?;
        if !found.is_file() {
            return Err(ErrorKind::Invalid.because("not a regular file"));
        }
        let mut file = fs::File::open(path)?;
        if found.len() > SMALL_BYTES {
            return Self::new(Box::new(file));
        }
        let mut bytes = Vec::new();
        io::Read::read_to_end(&mut file, &mut bytes)?;
        Self::new(Box::new(bytes))
    }

    /// `None` if it is not an HDF5 file.
    pub(crate) fn new(source: Box<dyn ReadAt>) -> Result<Option<Self>> {
        Self::with_flags(source, 0)
    }

    /// A file that this process may have open for writing.
    pub(crate) fn beside_writer(file: fs::File) -> Result<Self> {
        Self::with_flags(Box::new(file), IS_BEING_WRITTEN)?.ok_or_else(|| damaged("not an HDF5 file"))
    }

    /// The superblock may have the flags that are `allowed`.
    fn with_flags(source: Box<dyn ReadAt>, allowed: u8) -> Result<Option<Self>> {
        let (len, widths) = (source.size()?, Widths { address: 8, length: 8 });
        let mut file = Self { source, base: 0, size: len, widths, root: 0, extension: None };
        loop {
            let block = file.read_up_to(0, SUPERBLOCK_BYTES)?;
            if block.starts_with(SIGNATURE) {
                return file.with_superblock(&block, allowed).map(Some);
            }
            file.base = file.base.saturating_mul(2).max(512);
            file.size = len.saturating_sub(file.base);
            if file.size == 0 {
                return Ok(None);
            }
        }
    }

    fn with_superblock(mut self, block: &[u8], allowed: u8) -> Result<Self> {
        let mut fields = self.bytes(&block[SIGNATURE.len()..]);
        let version = fields.byte()?;
        if version > 3 {
            return Err(unknown_version("HDF5's superblock", version));
        }
        fields.skip(if version < 2 { 4 } else { 0 })?;
        self.widths = Widths { address: fields.number(1)?, length: fields.number(1)? };
        if ![self.widths.address, self.widths.length].iter().all(|width| [2, 4, 8].contains(width)) {
            return Err(damaged("its addresses or lengths do not have 2, 4 or 8 bytes"));
        }
        fields.widths = self.widths;
        let flags = fields.take([9, 13, 1, 1][usize::from(version)])?[0];
        let (base, extension, end) = (fields.address()?, fields.optional_address()?, fields.address()?);
        // The address of a driver's block, and the name of the top group.
        fields.skip(if version < 2 { self.widths.address + self.widths.length } else { 0 })?;
        self.root = fields.address()?;
        if version >= 2 {
            self.extension = extension;
            fields.skip(CHECKSUM_BYTES)?;
            if !has_checksum(&block[..block.len() - fields.rest.len()]) {
                return Err(damaged("HDF5's superblock has a wrong checksum"));
            }
        }
        if version == 3 && flags & IS_BEING_WRITTEN & !allowed != 0 {
            return Err(damaged("a program is writing to the file, or was killed while it did"));
        }
        match end.saturating_sub(base) {
            size if size > self.size => {
                Err(damaged(format!("the file is truncated: it has {} of its {size} bytes", self.size)))
            }
            _ => Ok(self),
        }
    }

    pub(crate) fn size(&self) -> u64 {
        self.size
    }

    /// Replaces `out` with the `len` bytes at `address`.
    pub(super) fn read_into(&self, address: u64, len: u64, out: &mut Vec<u8>) -> Result<()> {
        if address.checked_add(len).is_none_or(|end| end > self.size) {
            return Err(damaged(format!("the {len} bytes at {address} are past the end of the file")));
        }
        out.try_reserve((len as usize).saturating_sub(out.len())).map_err(io::Error::from)?;
        out.resize(len as usize, 0);
        Ok(self.source.read_exact_at(out, self.base + address)?)
    }

    pub(super) fn read(&self, address: u64, len: u64) -> Result<Vec<u8>> {
        let mut block = Vec::new();
        self.read_into(address, len, &mut block).map(|()| block)
    }

    /// For a structure whose size is not known yet.
    pub(super) fn read_up_to(&self, address: u64, len: u64) -> Result<Vec<u8>> {
        self.read(address, len.min(self.size.saturating_sub(address)))
    }

    /// A structure that starts with `signature`, has `len` bytes with it, and is followed by its checksum. The
    /// signature and the checksum are cut off.
    pub(super) fn read_checked(
        &self,
        what: &str,
        signature: &[u8],
        address: u64,
        len: u64,
    ) -> Result<Vec<u8>> {
        let mut block = self.read(address, len.saturating_add(CHECKSUM_BYTES))?;
        if !has_checksum(&block) {
            return Err(damaged(format!("{what} at byte {address} has a wrong checksum")));
        }
        block.truncate(len as usize);
        after(signature, what, address, block)
    }

    /// Like [`read_checked`](Self::read_checked), for the older structures, which have no checksum.
    pub(super) fn read_signed(
        &self,
        what: &str,
        signature: &[u8],
        address: u64,
        len: u64,
    ) -> Result<Vec<u8>> {
        after(signature, what, address, self.read(address, len)?)
    }

    pub(super) fn bytes<'a>(&self, rest: &'a [u8]) -> Bytes<'a> {
        Bytes { rest, widths: self.widths }
    }

    pub(super) fn allowance(&self) -> Allowance {
        Allowance(self.size.saturating_mul(2).into())
    }
}

fn after(signature: &[u8], what: &str, address: u64, mut block: Vec<u8>) -> Result<Vec<u8>> {
    if !block.starts_with(signature) {
        return Err(damaged(format!("{what} is not at byte {address}")));
    }
    block.drain(..signature.len());
    Ok(block)
}

/// The bytes that a walk through one structure may still read or copy. A sound one never needs twice the file's.
pub(super) struct Allowance(Cell<u64>);

impl Allowance {
    pub fn spend(&self, bytes: u64) -> Result<()> {
        let left = self.0.get().checked_sub(bytes);
        self.0
            .set(left.ok_or_else(|| damaged("a structure of HDF5's leads to more bytes than the file has"))?);
        Ok(())
    }
}
