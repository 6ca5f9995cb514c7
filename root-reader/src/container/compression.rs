//! ROOT's compressed blocks: a 9-byte header, then up to 16 MiB in one of its codecs.

use std::cell::RefCell;
use std::error::Error;

use liblzma::stream::{Action, Status, Stream};
use twox_hash::XxHash64;

use super::scratch::Scratch;
use crate::cursor::Cursor;
use crate::error::{Result, damaged, ensure, unsupported};
use crate::limits::MAX_RECORD_BYTES;

/// Twice what LZMA's highest level needs.
const LZMA_MEMORY_BYTES: u64 = 130 << 20;

thread_local! {
    static DEFLATE: RefCell<libdeflater::Decompressor> = RefCell::default();
    static ZSTD: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
}

/// Expands `stored` to `len` bytes. Data that did not shrink is stored as it is.
pub(crate) fn decompress(stored: &[u8], len: usize) -> Result<Scratch> {
    if len > MAX_RECORD_BYTES {
        return Err(unsupported!("a record of {len} bytes is over the limit of {MAX_RECORD_BYTES}"));
    }
    if stored.len() == len {
        return Scratch::from_slice(stored);
    }
    // The result grows block by block, so that a damaged length allocates next to nothing.
    let mut bytes = Scratch::to_grow_to(len);
    let mut cursor = Cursor::new(stored);
    while bytes.len() < len {
        let header = cursor.take(9)?;
        let size = |at: usize| u32::from_le_bytes([header[at], header[at + 1], header[at + 2], 0]) as usize;
        let (block, start, block_len) = (cursor.take(size(3))?, bytes.len(), size(6));
        ensure!(start + block_len <= len, "compressed blocks hold more than their record's {len} bytes");
        bytes.grow(block_len)?;
        let codec = header[..2].escape_ascii();
        let written = expand(&header[..2], block, &mut bytes[start..])
            .map_err(|error| damaged!("cannot decompress a block of codec {codec}: {error}"))?;
        ensure!(written == block_len, "a compressed block holds {written} bytes instead of {block_len}");
    }
    Ok(bytes)
}

fn expand(codec: &[u8], block: &[u8], out: &mut [u8]) -> Result<usize, Box<dyn Error>> {
    Ok(match codec {
        b"ZL" => DEFLATE.with_borrow_mut(|deflate| deflate.zlib_decompress(block, out))?,
        b"CS" => DEFLATE.with_borrow_mut(|deflate| deflate.deflate_decompress(block, out))?,
        b"ZS" => ZSTD.with_borrow_mut(|zstd| zstd.decompress_to_buffer(block, out))?,
        b"L4" => match block.split_first_chunk() {
            Some((&checksum, data)) if u64::from_be_bytes(checksum) == XxHash64::oneshot(0, data) => {
                lz4::block::decompress_to_buffer(data, Some(out.len().try_into()?), out)?
            }
            _ => return Err("wrong checksum".into()),
        },
        b"XZ" => {
            let mut stream = Stream::new_stream_decoder(LZMA_MEMORY_BYTES, 0)?;
            if stream.process(block, out, Action::Finish)? != Status::StreamEnd {
                return Err("the stream does not end".into());
            }
            stream.total_out() as usize
        }
        _ => return Err("no such codec".into()),
    })
}
