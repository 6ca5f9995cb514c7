//! ROOT's compressed blocks: a header of 9 bytes, then up to 16 MiB in one of its codecs.

use std::cell::RefCell;

use libdeflater::{CompressionLvl, Compressor};
use roo_arrays::{ErrorKind, Result};
use zstd::zstd_safe::zstd_sys::ZSTD_EndDirective::{ZSTD_e_end, ZSTD_e_flush};
use zstd::zstd_safe::{self, CCtx, CParameter, InBuffer, OutBuffer, ResetDirective};

const HEADER_BYTES: usize = 9;

/// The header gives sizes in three bytes.
const MAX_BLOCK_BYTES: usize = (1 << 24) - 1;

/// A shorter plane does not pay for a Huffman table of its own.
const MIN_PLANE_BYTES: usize = 256;

thread_local! {
    static ZSTD: RefCell<CCtx<'static>> = RefCell::new(CCtx::create());
    static DEFLATE: RefCell<Compressor> = RefCell::new(Compressor::new(CompressionLvl::new(1).expect("a level")));
}

/// How a file is compressed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Compression {
    /// ROOT's setting 501.
    #[default]
    Zstd,
    /// ROOT's setting 101.
    Zlib,
    /// ROOT's setting 0.
    None,
}

impl Compression {
    /// The algorithm times 100, plus the level.
    pub(crate) fn setting(self) -> u32 {
        match self {
            Self::Zstd => 501,
            Self::Zlib => 101,
            Self::None => 0,
        }
    }

    /// `bytes` as they are stored. They are so many `planes` of one length, each with statistics of its own.
    pub(crate) fn pack(self, bytes: &[u8], planes: usize) -> Result<Vec<u8>> {
        let mut out = Vec::with_capacity(bytes.len() + bytes.len() / 64 + 1024);
        for block in bytes.chunks(MAX_BLOCK_BYTES) {
            let start = out.len();
            out.extend([0; HEADER_BYTES]);
            let codec = match self {
                Self::Zstd => {
                    let failed = |code| ErrorKind::Io.because(zstd_safe::get_error_name(code)).at("zstd");
                    ZSTD.with_borrow_mut(|zstd| append_zstd(zstd, block, planes, &mut out))
                        .map_err(failed)?;
                    b"ZS\x01"
                }
                Self::Zlib => {
                    DEFLATE.with_borrow_mut(|deflate| append_zlib(deflate, block, &mut out))?;
                    b"ZL\x08"
                }
                Self::None => return Ok(bytes.to_vec()),
            };
            let size = out.len() - start - HEADER_BYTES;
            // A reader takes data of the original length for uncompressed.
            if size > MAX_BLOCK_BYTES || out.len() >= bytes.len() {
                return Ok(bytes.to_vec());
            }
            let header = [codec, &size.to_le_bytes()[..3], &block.len().to_le_bytes()[..3]].concat();
            out[start..][..HEADER_BYTES].copy_from_slice(&header);
        }
        out.shrink_to_fit();
        Ok(out)
    }
}

fn append_zstd(zstd: &mut CCtx, bytes: &[u8], planes: usize, out: &mut Vec<u8>) -> Result<(), usize> {
    let planes = if bytes.len() / planes < MIN_PLANE_BYTES { 1 } else { planes };
    let plane_bytes = bytes.len().div_ceil(planes);
    out.reserve(zstd_safe::compress_bound(plane_bytes) * planes);
    zstd.reset(ResetDirective::SessionOnly)?;
    zstd.set_parameter(CParameter::CompressionLevel(1))?;
    // In a plane, short repeats are chance, and cost more than the bytes that they stand for.
    zstd.set_parameter(CParameter::MinMatch(if planes > 1 { 7 } else { 0 }))?;
    zstd.set_pledged_src_size(Some(bytes.len() as u64))?;
    let start = out.len();
    let mut output = OutBuffer::around_pos(out, start);
    for (plane, number) in bytes.chunks(plane_bytes).zip(1..) {
        let end = if number == planes { ZSTD_e_end } else { ZSTD_e_flush };
        let left = zstd.compress_stream2(&mut output, &mut InBuffer::around(plane), end)?;
        assert_eq!(left, 0, "the output has room for the bound");
    }
    Ok(())
}

fn append_zlib(deflate: &mut Compressor, bytes: &[u8], out: &mut Vec<u8>) -> Result<()> {
    let start = out.len();
    out.resize(start + deflate.zlib_compress_bound(bytes.len()), 0);
    let size =
        deflate.zlib_compress(bytes, &mut out[start..]).map_err(|error| ErrorKind::Io.because(error))?;
    out.truncate(start + size);
    Ok(())
}
