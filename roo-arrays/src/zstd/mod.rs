//! zstd for columns of numbers. The frames are ordinary ones, with their size and a checksum.

#[allow(unsafe_code)]
mod frame;
mod runs;

use std::cell::RefCell;

use frame::FrameWriter;
use zstd::zstd_safe::zstd_sys::ZSTD_EndDirective::{ZSTD_e_end, ZSTD_e_flush};
use zstd::zstd_safe::{self, CCtx, CParameter, InBuffer, OutBuffer, ResetDirective};

use crate::{ErrorKind, Result};

/// The level of compression.
pub const LEVEL: u32 = 1;

/// The most bytes that [`compress`] takes.
pub const MAX_BYTES: usize = 64 << 20;

/// A shorter plane does not pay for a Huffman table of its own.
const MIN_PLANE_BYTES: usize = 256;

/// How the bytes of a column lie.
#[derive(Clone, Copy, Debug)]
pub enum Order {
    /// In so many *planes*: the first byte of every element, then the second, and so on.
    Planes(usize),
    /// As elements of so many bytes.
    Elements(usize),
}

/// Which repeats are looked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Search {
    /// Only runs, which is several times quicker. Elements must have 4 or 8 bytes.
    Runs,
    /// Any of at least so many bytes, from 4 to 7.
    Repeats(u32),
}

struct Encoder {
    /// Without one, zstd finds the repeats itself.
    frame: Option<FrameWriter>,
    zstd: CCtx<'static>,
}

thread_local! {
    static ENCODER: RefCell<Encoder> = RefCell::new(Encoder { frame: FrameWriter::new(), zstd: CCtx::create() });
}

/// Appends one frame of `bytes` to `out`. For [`Search::Runs`] it returns how many it has found.
pub fn compress(bytes: &[u8], order: Order, search: Search, out: &mut Vec<u8>) -> Result<usize> {
    let planes = match order {
        Order::Planes(planes) if bytes.len() / planes >= MIN_PLANE_BYTES => planes,
        _ => 1,
    };
    let found = ENCODER.with_borrow_mut(|Encoder { frame, zstd }| match (search, frame) {
        (Search::Runs, Some(frame)) => {
            match order {
                Order::Planes(_) => runs::in_planes(bytes, planes, frame),
                Order::Elements(4) => runs::of_elements::<4>(bytes, frame),
                Order::Elements(_) => runs::of_elements::<8>(bytes, frame),
            }
            frame.finish(bytes, out)
        }
        (Search::Runs, None) => with_search(zstd, bytes, planes, 7, out).map(|()| 0),
        (Search::Repeats(shortest), _) => with_search(zstd, bytes, planes, shortest, out).map(|()| 0),
    });
    found.map_err(|code| ErrorKind::Io.because(zstd_safe::get_error_name(code)).at("zstd"))
}

/// Each plane gets blocks of its own, and so its own Huffman table. An error is zstd's code.
fn with_search(
    zstd: &mut CCtx,
    bytes: &[u8],
    planes: usize,
    shortest: u32,
    out: &mut Vec<u8>,
) -> Result<(), usize> {
    out.reserve(zstd::compress_bound(bytes.len() / planes) * planes);
    zstd.reset(ResetDirective::SessionOnly)?;
    zstd.set_parameter(CParameter::CompressionLevel(LEVEL as i32))?;
    zstd.set_parameter(CParameter::ChecksumFlag(true))?;
    zstd.set_parameter(CParameter::MinMatch(shortest))?;
    // The search is slower once its window has moved on, and this one holds a page of ROOT's.
    zstd.set_parameter(CParameter::WindowLog(20))?;
    // HDF5's plugin takes the size from the frame's header.
    zstd.set_pledged_src_size(Some(bytes.len() as u64))?;
    let start = out.len();
    let (mut output, mut done) = (OutBuffer::around_pos(out, start), 0);
    for plane in 1..=planes {
        let mut input = InBuffer { src: &bytes[..bytes.len() * plane / planes], pos: done };
        let end = if plane == planes { ZSTD_e_end } else { ZSTD_e_flush };
        let left = zstd.compress_stream2(&mut output, &mut input, end)?;
        assert_eq!(left, 0, "the output has room for the bound");
        done = input.pos;
    }
    Ok(())
}
