//! zstd's entropy coder on repeats that we found ourselves. The safe `zstd` crate does not offer it.

use std::ptr::NonNull;

use zstd::zstd_safe::zstd_sys::{self as sys, ZSTD_Sequence, ZSTD_cParameter as Parameter};

/// The most bytes in one block of a frame.
pub(super) const MAX_BLOCK_BYTES: usize = 128 << 10;

/// The shortest repeat.
const MIN_REPEAT: usize = 4;

/// Makes a zstd frame from bytes and the places where they repeat.
pub(super) struct FrameWriter {
    context: NonNull<sys::ZSTD_CCtx>,
    sequences: Vec<ZSTD_Sequence>,
    /// The bytes that the sequences cover.
    covered: usize,
}

impl FrameWriter {
    /// `None` if this build of zstd does not take repeats as we give them. That part of its interface is experimental,
    /// and its parameters have only numbers, so a frame is made and read back before any data depends on them.
    pub(super) fn new() -> Option<Self> {
        const BLOCK_DELIMITERS: Parameter = Parameter::ZSTD_c_experimentalParam11;
        const VALIDATE_SEQUENCES: Parameter = Parameter::ZSTD_c_experimentalParam12;
        const REUSE_OFFSETS: Parameter = Parameter::ZSTD_c_experimentalParam19;
        Self::with(&[(BLOCK_DELIMITERS, 1), (VALIDATE_SEQUENCES, 1), (REUSE_OFFSETS, 1)])
    }

    fn with(experimental: &[(Parameter, i32)]) -> Option<Self> {
        let stable = [
            (Parameter::ZSTD_c_compressionLevel, 1),
            (Parameter::ZSTD_c_checksumFlag, 1),
            (Parameter::ZSTD_c_minMatch, MIN_REPEAT as i32),
            (Parameter::ZSTD_c_windowLog, super::MAX_BYTES.ilog2() as i32),
            // The table is never used, but it is cleared for each frame.
            (Parameter::ZSTD_c_hashLog, 6),
        ];
        // SAFETY: it takes no argument.
        let context = NonNull::new(unsafe { sys::ZSTD_createCCtx() })?;
        let mut writer = Self { context, sequences: Vec::new(), covered: 0 };
        // SAFETY: the context is live, and zstd checks the parameter and its value.
        let is_taken = |&(parameter, value): &(Parameter, i32)| unsafe {
            sys::ZSTD_isError(sys::ZSTD_CCtx_setParameter(context.as_ptr(), parameter, value)) == 0
        };
        (stable.iter().chain(experimental).all(is_taken) && writer.works()).then_some(writer)
    }

    fn works(&mut self) -> bool {
        let (bytes, mut frame, mut back) = (b"0123456789".repeat(12), Vec::new(), [0; 120]);
        self.repeat(10, 40, 10);
        self.end_block(60);
        self.repeat(70, 50, 20);
        self.end_block(120);
        self.finish(&bytes, &mut frame).is_ok()
            && zstd::zstd_safe::decompress(&mut back[..], &frame).is_ok()
            && back[..] == bytes
    }

    /// Notes that the `len` bytes from `start` equal those `distance` before. Repeats come in order.
    #[inline]
    pub(super) fn repeat(&mut self, start: usize, len: usize, distance: usize) {
        match self.sequences.last_mut() {
            Some(last) if start == self.covered && last.offset as usize == distance => {
                last.matchLength += len as u32
            }
            _ => self.push(start, len, distance),
        }
        self.covered = start + len;
    }

    /// Ends a block, and so a Huffman table, at `end`.
    pub(super) fn end_block(&mut self, end: usize) {
        self.push(end, 0, 0);
        self.covered = end;
    }

    #[inline]
    fn push(&mut self, start: usize, len: usize, distance: usize) {
        let literals = (start - self.covered) as u32;
        self.sequences.push(ZSTD_Sequence {
            offset: distance as u32,
            litLength: literals,
            matchLength: len as u32,
            rep: 0,
        });
    }

    /// Appends the frame of `bytes`, whose last block must have ended, and returns the number of its repeats. An error is
    /// zstd's code.
    pub(super) fn finish(&mut self, bytes: &[u8], out: &mut Vec<u8>) -> Result<usize, usize> {
        assert_eq!(std::mem::take(&mut self.covered), bytes.len());
        // zstd's bound is for blocks of full size; each further one adds a header.
        let blocks = self.sequences.iter().filter(|sequence| sequence.offset == 0).count();
        let repeats = self.sequences.len() - blocks;
        out.reserve(zstd::compress_bound(bytes.len()) + 8 * blocks);
        let (context, sequences) = (self.context.as_ptr(), &mut self.sequences);
        // SAFETY: each pointer is valid for the length given with it. zstd validates the sequences, which cover
        // exactly `bytes`, and says how much of `out` it filled.
        unsafe {
            sys::ZSTD_CCtx_reset(context, sys::ZSTD_ResetDirective::ZSTD_reset_session_only);
            let spare = out.spare_capacity_mut();
            let (to, room, from) = (spare.as_mut_ptr().cast(), spare.len(), bytes.as_ptr().cast());
            let size = sys::ZSTD_compressSequences(
                context,
                to,
                room,
                sequences.as_ptr(),
                sequences.len(),
                from,
                bytes.len(),
            );
            sequences.clear();
            if sys::ZSTD_isError(size) != 0 {
                return Err(size);
            }
            out.set_len(out.len() + size);
        }
        Ok(repeats)
    }
}

impl Drop for FrameWriter {
    fn drop(&mut self) {
        // SAFETY: the context is ours, and is not used again.
        unsafe { sys::ZSTD_freeCCtx(self.context.as_ptr()) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A refused parameter once made every writer panic.
    #[test]
    fn another_zstd_is_noticed_and_this_one_is_used() {
        assert!(FrameWriter::with(&[(Parameter::ZSTD_c_experimentalParam11, 99)]).is_none());
        assert!(FrameWriter::new().is_some());
    }
}
