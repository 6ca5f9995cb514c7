//! HDF5's shuffle filter: the first byte of every element, then the second, and so on. Each such run is a *plane*.

use std::io;
use std::ops::Range;

use crate::sys::{Elements, vectorised};

/// Replaces `planes` with the planes of `bytes`.
pub(super) fn shuffle(bytes: &[u8], width: usize, planes: &mut Vec<u8>) {
    planes.resize(bytes.len(), 0);
    match width {
        2 => split::<2>(bytes, planes),
        4 => split::<4>(bytes, planes),
        8 => split::<8>(bytes, planes),
        ..8 => {
            for (byte, plane) in planes.chunks_exact_mut(bytes.len() / width).enumerate() {
                plane.iter_mut().zip(bytes.chunks_exact(width)).for_each(|(to, element)| *to = element[byte]);
            }
        }
        _ => {
            let (len, mut words) = (bytes.len() / width, Vec::<[u8; 8]>::new());
            for start in word_starts(width) {
                words.clear();
                words.extend(bytes.chunks_exact(width).map(|element| element[start..].as_chunks().0[0]));
                split::<8>(words.as_flattened(), &mut planes[start * len..][..8 * len]);
            }
        }
    }
}

/// Appends the elements `range` of `planes` to `out`.
pub(super) fn unshuffle(
    planes: &[u8],
    width: usize,
    range: Range<usize>,
    out: &mut impl Elements,
) -> io::Result<()> {
    let plane = |byte: usize| &planes[byte * (planes.len() / width)..][range.clone()];
    match width {
        1 => out.append_bytes(plane(0)),
        2 => out.append_interleaved::<2>(std::array::from_fn(plane)),
        4 => out.append_interleaved::<4>(std::array::from_fn(plane)),
        8 => out.append_interleaved::<8>(std::array::from_fn(plane)),
        9.. => {
            let mut words = Vec::<[u8; 8]>::new();
            words.try_reserve(range.len())?;
            out.append_with(range.len() * width, |out| {
                for start in word_starts(width) {
                    words.clear();
                    words
                        .append_interleaved::<8>(std::array::from_fn(|byte| plane(start + byte)))
                        .expect("there is room");
                    for (element, word) in out.chunks_exact_mut(width).zip(&words) {
                        element[start..start + 8].copy_from_slice(word);
                    }
                }
            })
        }
        _ => out.append_with(range.len() * width, |out| {
            for byte in 0..width {
                out.chunks_exact_mut(width)
                    .zip(plane(byte))
                    .for_each(|(element, from)| element[byte] = *from);
            }
        }),
    }
}

/// A wide element, such as a table's row, goes 8 bytes at a time. The last 8 may overlap those before.
fn word_starts(width: usize) -> impl Iterator<Item = usize> {
    (0..width).step_by(8).map(move |start| start.min(width - 8))
}

/// A known width lets the compiler turn this into vector code.
fn split<const N: usize>(bytes: &[u8], planes: &mut [u8]) {
    let elements = bytes.as_chunks::<N>().0;
    let mut planes = planes.chunks_exact_mut(elements.len());
    let planes: [&mut [u8]; N] = std::array::from_fn(|_| planes.next().expect("N planes"));
    vectorised(
        #[inline(always)]
        move || {
            let planes = planes.map(|plane| &mut plane[..elements.len()]);
            for at in 0..elements.len() {
                for byte in 0..N {
                    planes[byte][at] = elements[at][byte];
                }
            }
        },
    );
}
