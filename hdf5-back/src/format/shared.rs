//! Messages that several objects share: a named type, or whatever `h5repack --ssize` has put into one heap.

use std::borrow::Cow;

use super::RawFile;
use super::bytes::{Bytes, damaged, unknown_version};
use super::fractal_heap::FractalHeap;
use super::header::{Header, IS_SHARED, Message, SHARED_TABLE};
use crate::Result;

/// The body of `message`, wherever it lies.
pub(super) fn body<'a>(file: &RawFile, header: &'a Header, message: &Message) -> Result<Cow<'a, [u8]>> {
    follow_if(message.flags & IS_SHARED != 0, file, message.kind, header.body(message))
}

/// The body of a message of `kind`, given that or, if it `is_shared`, the way to it.
pub(super) fn follow_if<'a>(
    is_shared: bool,
    file: &RawFile,
    kind: u16,
    bytes: &'a [u8],
) -> Result<Cow<'a, [u8]>> {
    if !is_shared {
        return Ok(bytes.into());
    }
    let mut way = file.bytes(bytes);
    match (way.byte()?, way.byte()?) {
        (3, 1) => in_heap(file, kind, way).map(Cow::Owned),
        (2 | 3, _) => {
            let owner = Header::read(file, way.address()?)?;
            let message = owner.first(kind).filter(|message| message.flags & IS_SHARED == 0);
            Ok(owner.body(message.ok_or_else(missing)?).to_vec().into())
        }
        (version, _) => Err(unknown_version("a shared message", version)),
    }
}

/// The message of `kind` that has this `id` in the file's heap of shared ones.
pub(super) fn in_heap(file: &RawFile, kind: u16, id: Bytes) -> Result<Vec<u8>> {
    let extension = Header::read(file, file.extension.ok_or_else(missing)?)?;
    let mut message = file.bytes(extension.body(extension.first(SHARED_TABLE).ok_or_else(missing)?));
    message.skip(1)?;
    let (address, count, index_bytes) =
        (message.address()?, message.number(1)?, 14 + 2 * file.widths.address);
    let table =
        file.read_checked("the table of shared messages", b"SMTB", address, 4 + count * index_bytes)?;
    for mut index in table.chunks_exact(index_bytes as usize).map(|index| file.bytes(index)) {
        index.skip(2)?;
        if index.number(2)? >> kind & 1 == 1 {
            index.skip(10 + file.widths.address)?;
            return FractalHeap::open(file, index.address()?, &file.allowance())?.get(id);
        }
    }
    Err(missing())
}

fn missing() -> crate::Error {
    damaged("a shared message is missing")
}
