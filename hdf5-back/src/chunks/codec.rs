//! The filters of a chunk: an optional shuffle, then one codec that carries a checksum.

use std::cell::RefCell;
use std::io;

use roo_arrays::zstd::{Order, Search};
use zstd::zstd_safe::DCtx;

use super::compression::{Compression, DEFLATE, FLETCHER32, LEVEL, SHUFFLE, ZSTD};
use super::shuffle::shuffle;
use crate::format::Filter;
use crate::{ErrorKind, Result};

/// The recipes are tried on a sixteenth of a chunk, but on at least this many bytes.
const MIN_SAMPLE_BYTES: usize = 4 << 10;

/// How the chunks of one column are encoded.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Recipe {
    width: usize,
    shuffle: bool,
    codec: Codec,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Codec {
    /// zstd, on the runs that we find.
    QuickZstd,
    /// zstd, with its own search.
    Zstd,
    /// Repeats only, with zlib-rs, which passes over long ones several times faster than libdeflate.
    QuickDeflate,
    /// At a level from 1 to 9.
    Deflate(u32),
    Checksum,
}

impl Recipe {
    /// Deflate at a `level` from 1 to 9.
    pub(crate) fn deflate(width: usize, shuffle: bool, level: u32) -> Self {
        Self { width, shuffle, codec: Codec::Deflate(level) }
    }

    /// A shuffle and the quickest deflate, which is enough where most bytes are constant or count up.
    pub(crate) fn quick_deflate(width: usize) -> Self {
        Self { width, shuffle: true, codec: Codec::QuickDeflate }
    }

    /// For a short column, where trials would take several times as long as all of it, to save a few bytes.
    pub(super) fn without_trial(compression: Compression, width: usize, bytes: usize) -> Option<Self> {
        let is_short = compression == Compression::Zstd && bytes < MIN_SAMPLE_BYTES;
        is_short.then_some(Self { width, shuffle: width > 1, codec: Codec::Zstd })
    }

    /// Tries the recipes on a sample. Smooth floats want the shuffle; repeated values are up to half the size without.
    pub(super) fn choose(compression: Compression, width: usize, bytes: &[u8]) -> Result<Self> {
        use Codec::{Checksum, Deflate, QuickZstd, Zstd};
        // The quickest comes first.
        let choices: &[_] = match (compression, width) {
            (Compression::None, _) => &[(false, Checksum)],
            (Compression::Deflate, 1) => &[(false, Deflate(LEVEL))],
            (Compression::Deflate, _) => &[(true, Deflate(LEVEL)), (false, Deflate(LEVEL))],
            (Compression::Zstd, 1) => &[(true, QuickZstd), (false, Zstd)],
            (Compression::Zstd, 4 | 8) => {
                &[(true, QuickZstd), (false, QuickZstd), (true, Zstd), (false, Zstd)]
            }
            (Compression::Zstd, _) => &[(true, QuickZstd), (true, Zstd), (false, Zstd)],
        };
        let recipes = choices.iter().map(|&(shuffle, codec)| Self { width, shuffle, codec });
        if let [(shuffle, codec)] = *choices {
            return Ok(Self { width, shuffle, codec });
        }
        let sample =
            &bytes[..bytes.len().min(MIN_SAMPLE_BYTES.max(bytes.len() / 16).next_multiple_of(width))];
        let mut best = (usize::MAX, Self { width, shuffle: false, codec: Checksum });
        for recipe in recipes {
            // Planes that are mostly noise have no repeats worth a search.
            if recipe.shuffle && recipe.codec == Zstd && best.0 > sample.len() / 4 * 3 {
                continue;
            }
            let (size, repeats) = recipe.encode_counting(sample, |_, encoded| Ok(encoded.len()))?;
            // A slower recipe must pay for itself, and so must each repeat, which takes as long as some 30 bytes.
            if size + size / 5 + sample.len() / 200 + repeats / 2 < best.0 {
                best.1 = recipe;
            }
            best.0 = best.0.min(size);
        }
        Ok(best.1)
    }

    /// Encodes a chunk, and hands `store` the mask of skipped filters and the result.
    pub(crate) fn encode<T>(self, bytes: &[u8], store: impl FnOnce(u32, &[u8]) -> Result<T>) -> Result<T> {
        self.encode_counting(bytes, store).map(|(stored, _)| stored)
    }

    /// Also gives the number of repeats that we have found.
    fn encode_counting<T>(
        self,
        bytes: &[u8],
        store: impl FnOnce(u32, &[u8]) -> Result<T>,
    ) -> Result<(T, usize)> {
        ENCODER.with_borrow_mut(|Encoder { deflate, planes, out }| {
            let bytes = if self.shuffle && self.width > 1 {
                shuffle(bytes, self.width, planes);
                planes
            } else {
                bytes
            };
            out.clear();
            let mut repeats = 0;
            match self.codec {
                Codec::QuickZstd | Codec::Zstd => {
                    let order =
                        if self.shuffle { Order::Planes(self.width) } else { Order::Elements(self.width) };
                    // In a plane, short repeats are mostly chance.
                    let shortest = if self.shuffle { 7 } else { 4 };
                    let search =
                        if self.codec == Codec::Zstd { Search::Repeats(shortest) } else { Search::Runs };
                    repeats = roo_arrays::zstd::compress(bytes, order, search, out)?;
                }
                Codec::QuickDeflate => {
                    out.resize(zlib_rs::compress_bound(bytes.len()), 0);
                    let (done, code) =
                        zlib_rs::compress_slice(out, bytes, zlib_rs::DeflateConfig::best_speed());
                    assert_eq!(code, zlib_rs::ReturnCode::Ok, "the output has room for the bound");
                    let size = done.len();
                    out.truncate(size);
                }
                Codec::Deflate(level) => {
                    let start = || {
                        libdeflater::Compressor::new(
                            libdeflater::CompressionLvl::new(level as i32).expect("a valid level"),
                        )
                    };
                    let deflate = deflate[level as usize].get_or_insert_with(start);
                    out.resize(deflate.zlib_compress_bound(bytes.len()), 0);
                    let size =
                        deflate.zlib_compress(bytes, out).map_err(|error| ErrorKind::Io.because(error))?;
                    out.truncate(size);
                }
                Codec::Checksum => {
                    out.extend_from_slice(bytes);
                    match fletcher32(bytes) {
                        // Zeros have the checksum zero, so they would look like a chunk that the disk has wiped.
                        // The mask tells them apart, because HDF5's own checksums cover it.
                        0 => return Ok((store(1, out)?, 0)),
                        checksum => out.extend(checksum.to_le_bytes()),
                    }
                }
            }
            Ok((store(u32::from(!self.shuffle && self.codec != Codec::Checksum), out)?, repeats))
        })
    }
}

#[derive(Default)]
struct Encoder {
    /// By level.
    deflate: [Option<libdeflater::Compressor>; 10],
    planes: Vec<u8>,
    out: Vec<u8>,
}

thread_local! {
    static ENCODER: RefCell<Encoder> = RefCell::default();
    static ZSTD_DECODER: RefCell<DCtx<'static>> = RefCell::new(DCtx::create());
}

/// Undoes all `filters` but the shuffle, leaving `size` bytes in `out`, and says whether they are shuffled.
/// `encoded` is used up.
pub(super) fn decode(
    filters: &[Filter],
    skipped: u32,
    encoded: &mut Vec<u8>,
    size: usize,
    out: &mut Vec<u8>,
) -> Result<bool> {
    let damaged = |cause: &str| ErrorKind::Damaged.because(cause);
    let applied = |at: &usize| skipped >> at & 1 == 0;
    // Each checksum that was taken before the compression adds four bytes to what that gives.
    let room = size + 4 * filters.iter().filter(|filter| filter.id == FLETCHER32).count();
    let (mut shuffled, mut decompressed) = (false, false);
    for at in (0..filters.len()).rev().filter(applied) {
        match filters[at].id {
            SHUFFLE if at == 0 => shuffled = true,
            FLETCHER32 => {
                let bytes = if decompressed { &mut *out } else { &mut *encoded };
                let (data, stored) = bytes.split_last_chunk().ok_or_else(|| damaged("too short"))?;
                // Only our own writer makes this filter optional, and that skips it for zeros.
                let is_wiped = *stored == [0; 4] && filters[at].is_optional;
                if is_wiped || fletcher32(data) != u32::from_le_bytes(*stored) {
                    return Err(damaged("wrong checksum"));
                }
                bytes.truncate(data.len());
            }
            ZSTD if !decompressed => {
                out.clear();
                out.try_reserve_exact(room).map_err(io::Error::from)?;
                let result = ZSTD_DECODER.with_borrow_mut(|zstd| zstd.decompress(out, encoded));
                result
                    .map_err(|code| damaged(&format!("zstd: {}", zstd::zstd_safe::get_error_name(code))))?;
                decompressed = true;
            }
            DEFLATE if !decompressed => {
                out.try_reserve_exact(room.saturating_sub(out.len())).map_err(io::Error::from)?;
                out.resize(room, 0);
                let result = libdeflater::Decompressor::new().zlib_decompress(encoded, out);
                out.truncate(result.map_err(|_| damaged("deflate: the data or its checksum is wrong"))?);
                decompressed = true;
            }
            _ => {
                let ids = Vec::from_iter(filters.iter().map(|filter| filter.id));
                let advice = "`h5repack -f SHUF -f GZIP=1` replaces them";
                return Err(ErrorKind::Unsupported
                    .because(format!("the HDF5 filters {ids:?} are not supported; {advice}")));
            }
        }
    }
    if matches!(filters, [Filter { id: FLETCHER32, is_optional: true }])
        && !applied(&0)
        && encoded.iter().any(|&byte| byte != 0)
    {
        return Err(damaged("a chunk without a checksum is not all zeros"));
    }
    if !decompressed {
        std::mem::swap(encoded, out);
    }
    if out.len() == size { Ok(shuffled) } else { Err(damaged("the chunk has the wrong size")) }
}

/// HDF5's variant: big-endian words, an odd byte padded with zero, and sums kept in 1..=0xffff once non-zero.
fn fletcher32(bytes: &[u8]) -> u32 {
    let fold = |sum: u64| if sum == 0 { 0 } else { (sum - 1) % 0xffff + 1 };
    let (mut low, mut high) = (0, 0);
    for block in bytes.chunks(1 << 16) {
        let (words, odd) = block.as_chunks();
        for word in words.iter().copied().chain(odd.iter().map(|&byte| [byte, 0])) {
            low += u64::from(u16::from_be_bytes(word));
            high += low;
        }
        (low, high) = (fold(low), fold(high));
    }
    (high << 16 | low) as u32
}
