//! Finds the repeats that columns of numbers really have. zstd's own search tries every byte, which is slow, and
//! finds many short repeats that save little and cost more to decode than the rest of the chunk.

use std::ops::Range;

use super::frame::{FrameWriter, MAX_BLOCK_BYTES};

/// Bytes compared at a time in a plane.
const STRETCH: usize = 64;

fn blocks(range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(MAX_BLOCK_BYTES).map(move |start| start..range.end.min(start + MAX_BLOCK_BYTES))
}

/// In shuffled bytes: long runs, as in the high bytes of small integers, and stretches that equal the plane before,
/// as where a sign fills several bytes. The rest is left to each plane's own Huffman table.
pub(super) fn in_planes(bytes: &[u8], planes: usize, frame: &mut FrameWriter) {
    let (plane_len, start_of) = (bytes.len() / planes, |plane: usize| bytes.len() * plane / planes);
    for block in (0..planes).flat_map(|plane| blocks(start_of(plane)..start_of(plane + 1))) {
        for start in (block.start..block.end.saturating_sub(STRETCH - 1)).step_by(STRETCH) {
            let stretch = &bytes[start..][..STRETCH];
            let repeats = |&distance: &usize| {
                // The first word settles it nearly every time.
                distance <= start
                    && stretch[..8] == bytes[start - distance..][..8]
                    && *stretch == bytes[start - distance..][..STRETCH]
            };
            if let Some(distance) = [plane_len, 1].into_iter().find(repeats) {
                frame.repeat(start, STRETCH, distance);
            }
        }
        frame.end_block(block.end);
    }
}

/// In bytes that are not shuffled: runs of equal elements of `N` bytes, as where neighbours share a vertex.
#[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2"))]
pub(super) fn of_elements<const N: usize>(bytes: &[u8], frame: &mut FrameWriter) {
    let elements = bytes.as_chunks::<N>().0;
    for block in blocks(0..bytes.len()) {
        let (first, end) = ((block.start / N).max(1), block.end / N);
        for start in (first..end).step_by(64) {
            // Runs are short and come at random, so they are found in a mask of bits, not by a branch per element.
            let pairs = elements[start..end.min(start + 64)].iter().zip(&elements[start - 1..]);
            let mut repeated = 0u64;
            for (at, (new, old)) in pairs.enumerate() {
                repeated |= u64::from(new == old) << at;
            }
            while repeated != 0 {
                let at = repeated.trailing_zeros();
                frame.repeat((start + at as usize) * N, (repeated >> at).trailing_ones() as usize * N, N);
                repeated &= repeated.wrapping_add(1 << at);
            }
        }
        frame.end_block(block.end);
    }
}
