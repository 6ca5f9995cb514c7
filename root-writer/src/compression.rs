//! ROOT's compressed blocks: a header of 9 bytes, then up to 16 MiB in one of its codecs.

use std::cell::RefCell;

use libdeflater::{CompressionLvl, Compressor};
use roo_arrays::zstd::{self, Order, Search};
use roo_arrays::{ErrorKind, Result};

const HEADER_BYTES: usize = 9;

/// The header gives sizes in three bytes.
const MAX_BLOCK_BYTES: usize = (1 << 24) - 1;

/// The way to compress is tried on a sixteenth of each plane, but on at least this many bytes.
const MIN_SAMPLE_BYTES: usize = 4 << 10;

thread_local! {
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
                    zstd::compress(block, Order::Planes(planes), choose_search(block, planes)?, &mut out)?;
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

/// In most planes, short repeats are chance, and cost more time and bytes than they save. In those of values that
/// repeat or count up, they save a tenth or more.
fn choose_search(bytes: &[u8], planes: usize) -> Result<Search> {
    let plane_bytes = bytes.len() / planes;
    let sampled = MIN_SAMPLE_BYTES.max(plane_bytes / 16);
    if plane_bytes <= sampled {
        return Ok(Search::Repeats(5));
    }
    let sample = Vec::from_iter(bytes.chunks_exact(plane_bytes).map(|plane| &plane[..sampled])).concat();
    let size = |search| {
        let mut out = Vec::new();
        zstd::compress(&sample, Order::Planes(planes), search, &mut out).map(|_| out.len())
    };
    let (runs, repeats) = (size(Search::Runs)?, size(Search::Repeats(4))?);
    Ok(if repeats + repeats / 32 < runs { Search::Repeats(4) } else { Search::Runs })
}

fn append_zlib(deflate: &mut Compressor, bytes: &[u8], out: &mut Vec<u8>) -> Result<()> {
    let start = out.len();
    out.resize(start + deflate.zlib_compress_bound(bytes.len()), 0);
    let size =
        deflate.zlib_compress(bytes, &mut out[start..]).map_err(|error| ErrorKind::Io.because(error))?;
    out.truncate(start + size);
    Ok(())
}
