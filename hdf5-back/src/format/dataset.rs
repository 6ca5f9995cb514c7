//! Datasets of one dimension, as numbered chunks of stored bytes.

use std::ops::Range;

use parking_lot::Mutex;

use super::bytes::{Bytes, damaged, unknown_version};
use super::header::{DATASPACE, DATATYPE, LAYOUT, PIPELINE};
use super::index::{Index, Page, Place};
use super::types::{Class, Datatype, element_count};
use super::{Object, RawFile, shared, virtual_dataset};
use crate::{ErrorKind, Result, Scalar};

/// Data that is not chunked is read in pieces of this size.
const PIECE_BYTES: u64 = 256 << 10;

/// Pages of the index that stay in memory. Threads that read together may be on both sides of a border.
const KEPT_PAGES: usize = 3;

// The flags of a chunked layout.
const LEAVES_LAST_UNFILTERED: u8 = 1;
const HAS_FILTERED_SINGLE: u8 = 2;

pub(crate) struct Dataset {
    object: Object,
    len: u64,
    datatype: Datatype,
    filters: Vec<Filter>,
    layout: Layout,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Filter {
    pub id: i32,
    /// Whether a chunk may skip it.
    pub is_optional: bool,
}

impl Filter {
    /// The filters of a dataset that we create, from their numbers and parameters.
    pub fn all_optional(filters: &[(i32, &[u32])]) -> Vec<Self> {
        filters.iter().map(|&(id, _)| Self { id, is_optional: true }).collect()
    }
}

/// No codec makes much more of a chunk than it is given.
pub(crate) fn max_encoded_bytes(decoded: u64) -> u64 {
    decoded.saturating_mul(2).saturating_add(1024)
}

enum Layout {
    /// In these bytes of the header.
    Compact(Range<usize>),
    Contiguous(Option<u64>),
    Chunked {
        chunk_len: u64,
        leaves_last_unfiltered: bool,
        index: Index,
        pages: Mutex<Vec<Page>>,
    },
    /// The address and the index of its parts in the global heap.
    Virtual(u64, u64),
}

impl Dataset {
    pub(crate) fn open(object: Object) -> Result<Self> {
        let (file, header) = (&object.all.file, object.header());
        let message = |kind| header.first(kind).ok_or_else(|| damaged("it is not a dataset"));
        let body = |kind| shared::body(file, header, message(kind)?);
        let len = element_count(file.bytes(&body(DATASPACE)?))?.ok_or_else(|| damaged("it is not a list"))?;
        let datatype = Datatype::parse(file.bytes(&body(DATATYPE)?))?;
        let filters = match header.first(PIPELINE) {
            Some(_) => filters(file.bytes(&body(PIPELINE)?))?,
            None => Vec::new(),
        };
        let stated = message(LAYOUT)?;
        let layout = Layout::parse(
            file.bytes(header.body(stated)),
            stated.body.end,
            datatype.width,
            !filters.is_empty(),
        )?;
        Ok(Self { len, datatype, filters, layout, object })
    }

    /// The number of elements.
    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    /// Bytes per element.
    pub(crate) fn width(&self) -> u64 {
        self.datatype.width
    }

    /// What its elements are, if they are little-endian numbers or, as h5py stores them, bools.
    pub(crate) fn scalar(&self) -> Option<Scalar> {
        use Scalar::*;
        let choices: &[_] = match self.datatype.class {
            Class::Integer { is_signed: true } => &[I8, I16, I32, I64],
            Class::Integer { is_signed: false } => &[U8, U16, U32, U64],
            Class::Float => &[F32, F64],
            Class::Enum => &[Bool],
            _ => &[],
        };
        choices.iter().copied().find(|scalar| scalar.width() as u64 == self.width())
    }

    /// Whether its elements can be taken for cells: they are no references, and not big-endian.
    pub(crate) fn is_plain(&self) -> bool {
        !matches!(self.datatype.class, Class::ForeignNumber | Class::VariableLength)
    }

    pub(crate) fn filters(&self) -> &[Filter] {
        &self.filters
    }

    pub(crate) fn file(&self) -> &RawFile {
        &self.object.all.file
    }

    /// Elements per chunk. The last of a chunked dataset has as many, whatever its length.
    pub(crate) fn chunk_len(&self) -> u64 {
        match self.layout {
            Layout::Chunked { chunk_len, .. } => chunk_len,
            _ => PIECE_BYTES.div_ceil(self.width()),
        }
    }

    pub(crate) fn chunk_count(&self) -> u64 {
        self.len.div_ceil(self.chunk_len())
    }

    /// The size of the chunk `number`, once decoded.
    pub(crate) fn chunk_bytes(&self, number: u64) -> u64 {
        let len = match self.layout {
            Layout::Chunked { chunk_len, .. } => chunk_len,
            _ => self.chunk_len().min(self.len - number * self.chunk_len()),
        };
        len.saturating_mul(self.width())
    }

    /// Replaces `out` with the chunk `number` as it is stored. Bit `i` of the result says that it skips filter `i`.
    pub(crate) fn fetch(&self, number: u64, out: &mut Vec<u8>) -> Result<u32> {
        let size = self.chunk_bytes(number);
        if let Layout::Compact(data) = &self.layout {
            let mut data = self.file().bytes(&self.object.header().bytes[data.clone()]);
            data.skip(number * self.chunk_bytes(0))?;
            data.take(size)?.clone_into(out);
            return Ok(u32::MAX);
        }
        let place = self.place(number)?;
        if place.size == 0 || place.size > max_encoded_bytes(size) {
            return Err(damaged(format!("the chunk has {} bytes", place.size)));
        }
        self.file().read_into(place.address, place.size, out).map(|()| place.skipped)
    }

    /// The bytes that its data takes in the file.
    pub(crate) fn stored_bytes(&self) -> Result<u64> {
        match self.layout {
            Layout::Virtual(..) => Ok(0),
            Layout::Compact(_) | Layout::Contiguous(_) => Ok(self.len.saturating_mul(self.width())),
            Layout::Chunked { .. } => {
                self.check_chunk_count()?;
                (0..self.chunk_count())
                    .try_fold(0, |sum: u64, number| Ok(sum.saturating_add(self.place(number)?.size)))
            }
        }
    }

    /// Whoever loops over all chunks, or makes room for them, needs their number to be credible.
    pub(crate) fn check_chunk_count(&self) -> Result<()> {
        let (chunks, bytes) = (self.chunk_count(), self.file().size());
        let cause = || format!("{chunks} chunks cannot be in a file of {bytes} bytes");
        (chunks <= bytes).then_some(()).ok_or_else(|| damaged(cause()))
    }

    /// What it shows, if it is a virtual dataset.
    pub(crate) fn virtual_parts(&self) -> Result<Option<Vec<virtual_dataset::Part>>> {
        let Layout::Virtual(address, index) = self.layout else { return Ok(None) };
        let parts = self.object.all.heap.object(self.file(), address, index)?;
        virtual_dataset::parts(self.file(), &parts, self.len).map(Some)
    }

    /// A chunk that was never written is an error, where HDF5 would give its fill value.
    pub(crate) fn place(&self, number: u64) -> Result<Place> {
        let (size, missing) = (self.chunk_bytes(number), || damaged("the chunk is missing"));
        match &self.layout {
            Layout::Contiguous(start) => {
                let address =
                    start.ok_or_else(missing)?.saturating_add(number.saturating_mul(self.chunk_bytes(0)));
                Ok(Place { address, size, skipped: u32::MAX })
            }
            Layout::Chunked { chunk_len, leaves_last_unfiltered, index, pages } => {
                let mut pages = pages.lock();
                if !pages.iter().any(|page| page.get(number).is_some()) {
                    let page = index.page(self.file(), number, *chunk_len, size)?;
                    pages.truncate(KEPT_PAGES - 1);
                    pages.insert(0, page);
                }
                let place = pages.iter().find_map(|page| page.get(number)).ok_or_else(missing)?;
                let is_unfiltered = *leaves_last_unfiltered && number == self.len / chunk_len;
                Ok(if is_unfiltered { Place { skipped: u32::MAX, ..place } } else { place })
            }
            _ => Err(ErrorKind::Unsupported.because("it is a virtual dataset that roo did not make")),
        }
    }
}

impl Layout {
    /// `end` is where the message ends in its header.
    fn parse(mut message: Bytes, end: usize, width: u64, is_filtered: bool) -> Result<Self> {
        let (version, class) = (message.byte()?, message.byte()?);
        if !(3..=5).contains(&version) {
            return Err(unknown_version("the layout", version));
        }
        let (flags, sizes, index) = match class {
            0 => {
                let len = message.number(2)?;
                let start = end - message.rest.len();
                return Ok(Self::Compact(start..start + message.take(len)?.len()));
            }
            1 => return message.optional_address().map(Self::Contiguous),
            2 if version == 3 => {
                let (rank, root) = (message.number(1)?, message.optional_address()?);
                (0, [rank, message.number(4)?, message.number(4)?], root.map_or(Index::Empty, Index::Tree))
            }
            2 => {
                let (flags, rank, digits) = (message.byte()?, message.number(1)?, message.number(1)?);
                let sizes = [rank, message.number(digits)?, message.number(digits)?];
                (flags, sizes, Index::parse(message, is_filtered, flags & HAS_FILTERED_SINGLE != 0)?)
            }
            3 => return Ok(Self::Virtual(message.address()?, message.number(4)?)),
            _ => return Err(damaged("its layout is of no known kind")),
        };
        // The bytes of an element count as one more dimension.
        let [2, chunk_len @ 1..=u64::MAX, element] = sizes else {
            return Err(damaged("its chunks are not lists"));
        };
        if element != width {
            return Err(damaged("its chunks are not of its type"));
        }
        let leaves_last_unfiltered = flags & LEAVES_LAST_UNFILTERED != 0;
        Ok(Self::Chunked { chunk_len, leaves_last_unfiltered, index, pages: Mutex::default() })
    }
}

fn filters(mut message: Bytes) -> Result<Vec<Filter>> {
    let (version, count) = (message.byte()?, message.byte()?);
    match version {
        1 => message.skip(6)?,
        2 => {}
        _ => return Err(unknown_version("the list of filters", version)),
    }
    if count > 32 {
        return Err(damaged("it has over 32 filters"));
    }
    let filter = |_| {
        let id = message.number(2)?;
        // From version 2 on, HDF5's own filters have no name, and the parameters no padding.
        let name = if version == 2 && id < 256 { 0 } else { message.number(2)? };
        let (flags, parameters) = (message.number(2)?, message.number(2)?);
        message.skip(name + (4 * parameters).next_multiple_of(if version == 1 { 8 } else { 4 }))?;
        Ok(Filter { id: id as i32, is_optional: flags & 1 == 1 })
    };
    (0..count).map(filter).collect()
}
