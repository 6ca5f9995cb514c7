//! RNTuple's metadata containers: the anchor, locators, envelopes and frames.

use twox_hash::XxHash3_64;

use crate::container::{Scratch, Storage, decompress};
use crate::cursor::Cursor;
use crate::error::{Result, damaged, ensure, unsupported};

pub(crate) const PRERELEASE: &str =
    "the RNTuple is in a format from before version 1.0, which came with ROOT 6.34";

#[derive(Clone, Copy, Debug)]
pub(super) enum Kind {
    Header = 1,
    Footer = 2,
    PageList = 3,
}

/// The object in the ROOT file that leads to everything else.
pub(super) struct Anchor {
    pub header: Link,
    pub footer: Link,
    /// Longer runs of bytes are stored in several pieces. 0 means no limit.
    max_key_size: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Locator {
    position: u64,
    pub len: u64,
}

/// Where an envelope is, and its uncompressed size.
pub(super) struct Link {
    locator: Locator,
    len: u64,
}

pub(super) struct Envelope {
    bytes: Scratch,
    pub checksum: u64,
}

impl Anchor {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let mut cursor = Cursor::new(bytes);
        let len = cursor.u32()? as usize & 0x3fff_ffff;
        cursor.u16()?; // The class version.
        let fields = cursor.take(len.wrapping_sub(2))?;
        let checksum = cursor.u64();
        let mut cursor = Cursor::new(fields);
        let epoch = cursor.u16()?;
        if epoch == 0 {
            return Err(unsupported!("{PRERELEASE}"));
        }
        ensure!(checksum? == XxHash3_64::oneshot(fields), "the anchor has a wrong checksum");
        if epoch != 1 {
            return Err(unsupported!("the RNTuple is in format {epoch}.x"));
        }
        cursor.take(6)?; // The rest of the version.
        let mut link = || -> Result<Link> {
            Ok(Link { locator: Locator { position: cursor.u64()?, len: cursor.u64()? }, len: cursor.u64()? })
        };
        Ok(Self { header: link()?, footer: link()?, max_key_size: cursor.u64()? })
    }

    pub fn envelope(&self, storage: &Storage, link: &Link, kind: Kind) -> Result<Envelope> {
        let read = || {
            let mut bytes = decompress(&self.read(storage, link.locator, 0)?, link.len as usize)?;
            let checksum = strip_checksum(&mut bytes)?;
            ensure!(Cursor::new(&bytes).u64_le()? == link.len << 16 | kind as u64, "wrong type or length");
            Ok(Envelope { bytes, checksum })
        };
        read().map_err(|cause| cause.within(format!("{kind:?} envelope")))
    }

    /// The stored bytes of a page, verified if it has a checksum.
    pub fn page(&self, storage: &Storage, locator: Locator, has_checksum: bool) -> Result<Scratch> {
        let mut bytes = self.read(storage, locator, if has_checksum { 8 } else { 0 })?;
        if has_checksum {
            strip_checksum(&mut bytes)?;
        }
        Ok(bytes)
    }

    fn read(&self, storage: &Storage, locator: Locator, extra: u64) -> Result<Scratch> {
        let (len, max) = (locator.len.saturating_add(extra), self.max_key_size);
        if max == 0 || len <= max {
            return storage.read(locator.position, len as usize);
        }
        ensure!(len <= storage.len() && max > 8, "{len} bytes cannot be stored in pieces of {max}");
        // The first piece ends with the positions of the others.
        let others = (len - max).div_ceil(max - 8);
        let mut bytes = storage.read(locator.position, max as usize)?.to_vec();
        let kept = max.checked_sub(8 * others).ok_or_else(|| damaged!("a record has too many pieces"))?;
        for &position in bytes.split_off(kept as usize).as_chunks().0 {
            let piece = max.min(len - bytes.len() as u64);
            bytes.extend_from_slice(&storage.read(u64::from_le_bytes(position), piece as usize)?);
        }
        Scratch::from_slice(&bytes)
    }
}

fn strip_checksum(bytes: &mut Scratch) -> Result<u64> {
    let (data, &stored) = bytes.split_last_chunk().ok_or_else(|| damaged!("no checksum"))?;
    let checksum = XxHash3_64::oneshot(data);
    ensure!(checksum == u64::from_le_bytes(stored), "wrong checksum");
    let len = data.len();
    bytes.truncate(len);
    Ok(checksum)
}

impl Envelope {
    pub fn payload(&self) -> Cursor<'_> {
        Cursor::new(&self.bytes[8..])
    }
}

impl Locator {
    pub fn parse(cursor: &mut Cursor) -> Result<Self> {
        const LARGE: u32 = 1;
        let head = cursor.i32_le()?;
        let len = match (u64::try_from(head), head.unsigned_abs() >> 24) {
            (Ok(len), _) => len,
            (_, LARGE) => cursor.u64_le()?,
            (_, kind) => return Err(unsupported!("a locator of type {kind}")),
        };
        Ok(Self { len, position: cursor.u64_le()? })
    }
}

impl Link {
    pub fn position(&self) -> u64 {
        self.locator.position
    }

    pub fn parse(cursor: &mut Cursor) -> Result<Self> {
        Ok(Self { len: cursor.u64_le()?, locator: Locator::parse(cursor)? })
    }
}

/// Moves past a frame, and gives its payload.
fn frame<'a>(cursor: &mut Cursor<'a>, is_list: bool) -> Result<Cursor<'a>> {
    let size = cursor.i64_le()?;
    ensure!((size < 0) == is_list, "a frame is of the wrong kind");
    Ok(Cursor::new(cursor.take((size.unsigned_abs() as usize).wrapping_sub(8))?))
}

pub(super) fn record<'a>(cursor: &mut Cursor<'a>) -> Result<Cursor<'a>> {
    frame(cursor, false)
}

/// Moves past a list frame, and gives its items and whatever follows them in the frame.
pub(super) fn list<'a, T>(
    cursor: &mut Cursor<'a>,
    mut item: impl FnMut(&mut Cursor<'a>) -> Result<T>,
) -> Result<(Vec<T>, Cursor<'a>)> {
    let mut payload = frame(cursor, true)?;
    let items = (0..payload.u32_le()?).map(|_| item(&mut payload)).collect::<Result<_>>()?;
    Ok((items, payload))
}

/// Moves past a list frame of record frames.
pub(super) fn records<T>(
    cursor: &mut Cursor,
    mut parse: impl FnMut(&mut Cursor) -> Result<T>,
) -> Result<Vec<T>> {
    Ok(list(cursor, |cursor| parse(&mut record(cursor)?))?.0)
}

pub(super) fn string(cursor: &mut Cursor) -> Result<String> {
    let len = cursor.u32_le()? as usize;
    Ok(String::from_utf8_lossy(cursor.take(len)?).into_owned())
}

/// Up to ROOT 6.40 the format defines no feature flag, and a reader must refuse those that it does not know.
pub(super) fn refuse_features(cursor: &mut Cursor) -> Result<()> {
    match cursor.u64_le()? {
        0 => Ok(()),
        flags => Err(unsupported!("the RNTuple needs the format features {flags:#b}")),
    }
}
