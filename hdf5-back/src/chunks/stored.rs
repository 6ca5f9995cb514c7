//! Fetches and decodes the chunks of one dataset.

use std::cell::RefCell;
use std::ops::Range;

use super::{MAX_CHUNK_BYTES, codec, shuffle};
use crate::format::{self, Filter};
use crate::sys::Elements;
use crate::{Compression, Context, Error, ErrorKind, Result, Scalar};

/// What the elements of a column must be.
#[derive(Clone, Copy)]
pub(crate) enum Element {
    Scalar(Scalar),
    /// A cell of this many bytes.
    Cell(usize),
}

impl Element {
    pub(crate) fn width(self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.width(),
            Self::Cell(width) => width,
        }
    }
}

/// A dataset as a run of encoded chunks. Those of a Cyclus table come from the HDF5 library, which may be adding to them.
pub(crate) trait Chunked: Send + Sync {
    /// The number of elements.
    fn len(&self) -> u64;
    /// Bytes per element.
    fn width(&self) -> u64;
    /// Elements per chunk.
    fn chunk_len(&self) -> u64;
    /// The size of the chunk `number`, once decoded.
    fn chunk_bytes(&self, number: u64) -> u64;
    fn filters(&self) -> &[Filter];
    /// Replaces `out` with the chunk `number`. Bit `i` of the result says that it skips filter `i`.
    fn fetch(&self, number: u64, out: &mut Vec<u8>) -> Result<u32>;
}

/// A dataset that has been checked, with the place that its errors get.
pub(super) struct Stored {
    chunks: Box<dyn Chunked>,
    pub place: String,
}

/// A decompressed chunk. It is left shuffled, so that a skim unshuffles only what it keeps.
pub(super) struct Decoded {
    pub bytes: Vec<u8>,
    is_shuffled: bool,
}

impl Stored {
    pub fn new(chunks: Box<dyn Chunked>, width: usize, place: String) -> Result<Self> {
        if chunks.width() != width as u64 {
            return Err(ErrorKind::Damaged.because(format!("not a list of {width}-byte elements")).at(place));
        }
        if chunks.len() > 0 && !(1..=(MAX_CHUNK_BYTES / width) as u64).contains(&chunks.chunk_len()) {
            let cause = format!("not in chunks of up to {MAX_CHUNK_BYTES} bytes");
            return Err(ErrorKind::Unsupported.because(cause).at(place));
        }
        Ok(Self { chunks, place })
    }

    pub fn len(&self) -> u64 {
        self.chunks.len()
    }

    pub fn chunk_len(&self) -> u64 {
        self.chunks.chunk_len()
    }

    pub fn chunk_bytes(&self, number: u64) -> usize {
        self.chunks.chunk_bytes(number) as usize
    }

    pub fn compression(&self) -> Option<Compression> {
        Compression::of_filters(self.chunks.filters())
    }

    pub fn damaged(&self, cause: &str) -> Error {
        ErrorKind::Damaged.because(cause).at(&self.place)
    }

    /// Fetches a chunk as it is stored, and returns its skipped filters.
    pub fn encoded(&self, number: u64, out: &mut Vec<u8>) -> Result<u32> {
        self.chunks.fetch(number, out).at(|| self.place_of(number))
    }

    /// `bytes` is memory to use.
    pub fn decode(&self, number: u64, mut bytes: Vec<u8>) -> Result<Decoded> {
        thread_local!(static ENCODED: RefCell<Vec<u8>> = RefCell::default());
        let is_shuffled = ENCODED.with_borrow_mut(|encoded| {
            let skipped = self.chunks.fetch(number, encoded)?;
            codec::decode(self.chunks.filters(), skipped, encoded, self.chunk_bytes(number), &mut bytes)
        });
        Ok(Decoded { bytes, is_shuffled: is_shuffled.at(|| self.place_of(number))? })
    }

    fn place_of(&self, number: u64) -> String {
        format!("{}, chunk {number}", self.place)
    }
}

impl Decoded {
    /// Appends `elements`, of `width` bytes each, to `out`.
    pub fn copy(&self, width: usize, elements: Range<usize>, out: &mut impl Elements) -> std::io::Result<()> {
        if self.is_shuffled {
            shuffle::unshuffle(&self.bytes, width, elements, out)
        } else {
            out.append_bytes(&self.bytes[elements.start * width..elements.end * width])
        }
    }
}

impl Chunked for format::Dataset {
    fn len(&self) -> u64 {
        self.len()
    }

    fn width(&self) -> u64 {
        self.width()
    }

    fn chunk_len(&self) -> u64 {
        self.chunk_len()
    }

    fn chunk_bytes(&self, number: u64) -> u64 {
        self.chunk_bytes(number)
    }

    fn filters(&self) -> &[Filter] {
        self.filters()
    }

    fn fetch(&self, number: u64, out: &mut Vec<u8>) -> Result<u32> {
        self.fetch(number, out)
    }
}
