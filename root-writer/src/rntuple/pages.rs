//! Pages: runs of a column's elements, each compressed on its own.

use std::cell::RefCell;

use bytemuck::cast_slice;
use roo_arrays::{ErrorKind, Result, Scalar};
use xxhash_rust::xxh3::xxh3_64;

use super::column::{Column, Content};
use crate::Compression;

/// The most bytes in a page before compression, as in ROOT.
const PAGE_BYTES: usize = 1 << 20;

thread_local! {
    static PLANES: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// One column of a cluster, ready to be written.
pub struct Pages {
    pub(super) pages: Vec<Page>,
    pub(super) compression: Compression,
}

pub(super) struct Page {
    pub elements: u32,
    pub bytes: Vec<u8>,
    pub checksum: [u8; 8],
}

impl Pages {
    /// Encodes and compresses one column, given its `parts` for all entries of a cluster, in order. The pages do not
    /// depend on where one part ends and the next begins.
    pub fn encode(parts: &[Column], compression: Compression) -> Result<Self> {
        let mut pages = Vec::new();
        let Some(&Column { content, .. }) = parts.first() else { return Ok(Self { pages, compression }) };
        if parts.iter().any(|part| part.content != content) {
            return Err(ErrorKind::Invalid.because("the parts are of different columns"));
        }
        let (width, mut items) = (content.width(), 0);
        for runs in cut(parts, width) {
            let elements = runs.iter().map(|run| run.len()).sum::<usize>() / width;
            let bytes = PLANES.with_borrow_mut(|planes| {
                planes.resize(elements * width, 0);
                match content {
                    Content::Numbers(Scalar::Bool) => pack_bits(&runs, planes),
                    Content::Numbers(_) => split(&runs, width, planes),
                    Content::Lengths => split_lengths(&runs, &mut items, planes),
                }
                compression.pack(planes, width)
            })?;
            pages.push(Page { elements: elements as u32, checksum: xxh3_64(&bytes).to_le_bytes(), bytes });
        }
        Ok(Self { pages, compression })
    }
}

/// For each page, its runs of bytes. The pages are of about one size.
fn cut(parts: &[Column], width: usize) -> Vec<Vec<&[u8]>> {
    let all: usize = parts.iter().map(|part| part.elements.len()).sum();
    let page_bytes = all.div_ceil(all.div_ceil(PAGE_BYTES).max(1)).next_multiple_of(width);
    let (mut pages, mut room) = (Vec::<Vec<_>>::new(), 0);
    for part in parts {
        let mut rest = &part.elements[..];
        while !rest.is_empty() {
            if room == 0 {
                pages.push(Vec::new());
                room = page_bytes;
            }
            let run;
            (run, rest) = rest.split_at(room.min(rest.len()));
            room -= run.len();
            pages.last_mut().expect("one was begun").push(run);
        }
    }
    pages
}

/// Fills `planes` with the first byte of every element, then the second, and so on.
fn split(runs: &[&[u8]], width: usize, planes: &mut [u8]) {
    /// Shifts of whole numbers become vector code, where picking bytes does not.
    fn pick<T: Copy>(plane: &mut [u8], elements: &[T], byte: impl Fn(T) -> u8) {
        plane.iter_mut().zip(elements).for_each(|(to, &element)| *to = byte(element));
    }
    let (elements, mut done) = (planes.len() / width, 0);
    // A short run stays in the processor's cache while its planes are picked.
    for run in runs.iter().flat_map(|run| run.chunks(16 << 10)) {
        for (plane, shift) in planes.chunks_exact_mut(elements).zip((0..).step_by(8)) {
            let plane = &mut plane[done..][..run.len() / width];
            match width {
                1 => plane.copy_from_slice(run),
                2 => pick(plane, cast_slice(run), |element: u16| (element >> shift) as u8),
                4 => pick(plane, cast_slice(run), |element: u32| (element >> shift) as u8),
                _ => pick(plane, cast_slice(run), |element: u64| (element >> shift) as u8),
            }
        }
        done += run.len() / width;
    }
}

/// A page holds the end of its first list among the cluster's items, and then lengths. `items` counts those before.
fn split_lengths(runs: &[&[u8]], items: &mut u64, planes: &mut [u8]) {
    split(runs, 8, planes);
    let first_end = *items + cast_slice::<u8, u64>(runs[0])[0];
    let elements = planes.len() / 8;
    planes.iter_mut().step_by(elements).zip(first_end.to_le_bytes()).for_each(|(to, byte)| *to = byte);
    *items += runs.iter().map(|run| cast_slice::<u8, u64>(run).iter().sum::<u64>()).sum::<u64>();
}

/// Eight bools to a byte, the first in its lowest bit. `bits` begins with a byte for each.
fn pack_bits(runs: &[&[u8]], bits: &mut Vec<u8>) {
    split(runs, 1, bits);
    let len = bits.len().div_ceil(8);
    bits.resize(8 * len, 0);
    for at in 0..len {
        bits[at] = bits[8 * at..][..8].iter().rev().fold(0, |byte, &flag| byte << 1 | u8::from(flag != 0));
    }
    bits.truncate(len);
}
