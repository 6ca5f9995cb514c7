//! Moves encoded chunks to and from HDF5. Each call checks what HDF5 takes on trust: the rank, and a chunk's size.

use std::ptr::null_mut;

use hdf5::sync::sync;
use hdf5::{Dataset, Dataspace, Datatype, Extent, h5check};
use hdf5_sys::h5p::H5P_DEFAULT;
use hdf5_sys::{h5d, h5p, h5t, h5z};

use super::Creation;
use super::fence::Fenced;
use crate::format::{Filter, Reference};

// In HDF5 since 1.10.2. The `-sys` crate has only `H5Dget_chunk_info_by_coord`, which walks through every chunk.
unsafe extern "C" {
    pub(super) fn H5Dget_chunk_storage_size(
        dataset: hdf5_sys::h5i::hid_t,
        offset: *const u64,
        bytes: *mut u64,
    ) -> hdf5_sys::h5::herr_t;
}

/// A dataset of one dimension, in chunks.
pub(crate) struct ChunkedList {
    dataset: Dataset,
    chunk_len: u64,
    width: u64,
    filters: Vec<Filter>,
}

impl ChunkedList {
    /// `None` if `dataset` is not of that kind.
    pub(crate) fn new(dataset: Dataset) -> hdf5::Result<Option<Self>> {
        let (properties, width) = (dataset.dcpl()?, stored_width(&dataset.dtype()?));
        let (id, mut chunk_len) = (properties.id(), 0);
        // SAFETY: the id is live, `chunk_len` has room for the one dimension asked for, and HDF5 skips null outputs.
        sync(|| unsafe {
            let is_chunked = h5p::H5Pget_layout(id) == h5d::H5D_layout_t::H5D_CHUNKED;
            if dataset.ndim() != 1
                || !is_chunked
                || h5p::H5Pget_chunk(id, 1, &mut chunk_len) != 1
                || chunk_len == 0
            {
                return Ok(None);
            }
            let filter = |at| {
                let mut flags = 0;
                let id = h5p::H5Pget_filter2(
                    id,
                    at as u32,
                    &mut flags,
                    null_mut(),
                    null_mut(),
                    0,
                    null_mut(),
                    null_mut(),
                );
                Filter { id, is_optional: flags & h5z::H5Z_FLAG_OPTIONAL != 0 }
            };
            let filters = (0..h5check(h5p::H5Pget_nfilters(id))?).map(filter).collect();
            Ok(Some(Self { dataset, chunk_len, width, filters }))
        })
    }

    /// `creation` must give a chunk's length.
    pub(crate) fn create(
        group: &hdf5::Group,
        name: &str,
        datatype: &Datatype,
        extent: Extent,
        creation: Creation,
    ) -> hdf5::Result<Self> {
        let (chunk_len, filters) =
            (creation.chunk_len.ok_or("not a list in chunks")? as u64, creation.filters);
        let dataset = super::create_dataset(group, name, datatype, &Dataspace::try_new(extent)?, creation)?;
        let filters = Filter::all_optional(filters);
        Ok(Self { dataset, chunk_len, width: datatype.size() as u64, filters })
    }

    pub(crate) fn dataset(&self) -> &Dataset {
        &self.dataset
    }

    pub(crate) fn chunk_len(&self) -> u64 {
        self.chunk_len
    }

    /// Bytes per element.
    pub(crate) fn width(&self) -> u64 {
        self.width
    }

    /// The size of a chunk, once decoded.
    pub(crate) fn chunk_bytes(&self) -> u64 {
        self.chunk_len.saturating_mul(self.width)
    }

    pub(crate) fn filters(&self) -> &[Filter] {
        &self.filters
    }

    /// Stores the encoded chunk `number`. Bit `i` of `skipped` says that filter `i` was not applied.
    pub(crate) fn write(&self, number: u64, skipped: u32, bytes: &[u8]) -> hdf5::Result<()> {
        if bytes.is_empty() || self.filters.is_empty() && bytes.len() as u64 != self.chunk_bytes() {
            return Err(format!("a chunk of this dataset cannot have {} bytes", bytes.len()).into());
        }
        let (id, start) = (self.dataset.id(), number.saturating_mul(self.chunk_len));
        // SAFETY: the dataset has one dimension, so one offset is enough; `bytes` is valid for its length.
        sync(|| unsafe {
            h5check(h5d::H5Dwrite_chunk(id, H5P_DEFAULT, skipped, &start, bytes.len(), bytes.as_ptr().cast()))
                .map(drop)
        })
    }

    /// Replaces `bytes` with the encoded chunk `number`, and returns its skipped filters.
    pub(crate) fn read(&self, number: u64, bytes: &mut Vec<u8>) -> hdf5::Result<u32> {
        let (dataset, start) = (&self.dataset, number.saturating_mul(self.chunk_len));
        // SAFETY: the dataset has one dimension. The lock is held from asking for the size until that many bytes are
        // filled. That size is the true one if there are filters, and otherwise there is a fence.
        sync(|| unsafe {
            let mut size = 0;
            h5check(H5Dget_chunk_storage_size(dataset.id(), &start, &mut size))?;
            if size == 0 || size > crate::format::max_encoded_bytes(self.chunk_bytes()) {
                return Err(format!("the chunk has {size} bytes").into());
            }
            bytes.clear();
            if self.filters.is_empty() {
                let take = |chunk: &[u8]| bytes.extend_from_slice(chunk);
                return Fenced::new(size as usize)?.read(dataset, &[start], take).map(|()| 0);
            }
            bytes.resize(size as usize, 0);
            read_raw_chunk(dataset, &[start], bytes.as_mut_ptr(), size as usize)
        })
    }
}

/// HDF5 tells the size in memory, which for a string of variable length is that of a pointer.
fn stored_width(datatype: &Datatype) -> u64 {
    // SAFETY: the id is live.
    let is_reference = sync(|| unsafe { h5t::H5Tis_variable_str(datatype.id()) > 0 });
    (if is_reference { size_of::<Reference>() } else { datatype.size() }) as u64
}

/// Fills `bytes` with the chunk at `start`, and returns its skipped filters.
///
/// # Safety
///
/// The lock is held, `start` has the dataset's rank, and `bytes` is valid for `size` bytes. The chunk has no more, or
/// they end at a [fence](super::fence).
pub(super) unsafe fn read_raw_chunk(
    dataset: &Dataset,
    start: &[u64],
    bytes: *mut u8,
    #[allow(unused)] mut size: usize,
) -> hdf5::Result<u32> {
    let (id, mut skipped) = (dataset.id(), 0);
    // The bundled HDF5 is built without its deprecated calls.
    #[cfg(feature = "bundled")]
    let status = unsafe {
        h5d::H5Dread_chunk2(id, H5P_DEFAULT, start.as_ptr(), &mut skipped, bytes.cast(), &mut size)
    };
    #[cfg(not(feature = "bundled"))]
    let status = unsafe { h5d::H5Dread_chunk1(id, H5P_DEFAULT, start.as_ptr(), &mut skipped, bytes.cast()) };
    h5check(status).map(|_| skipped)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// HDF5 reads one offset for each dimension, and a whole chunk's bytes from a dataset without filters.
    #[test]
    fn what_hdf5_would_overrun_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let file = hdf5::File::create(folder.path().join("a.h5")).unwrap();
        let grid = file.new_dataset::<u8>().chunk((2, 2)).shape((4, 4)).create("grid").unwrap();
        let plain = file.new_dataset::<u8>().no_chunk().shape(4).create("plain").unwrap();
        assert!([grid, plain].into_iter().all(|dataset| ChunkedList::new(dataset).unwrap().is_none()));

        let list = file.new_dataset::<u8>().chunk(4).shape(8).create("list").unwrap();
        let (list, mut bytes) = (ChunkedList::new(list).unwrap().unwrap(), Vec::new());
        assert!(list.write(1, 0, &[7; 5]).is_err() && list.write(1, 0, &[7; 3]).is_err());
        list.write(1, 0, &[1, 2, 3, 4]).unwrap();
        list.read(1, &mut bytes).unwrap();
        assert_eq!(bytes, [1, 2, 3, 4]);
        assert!(list.read(0, &mut bytes).is_err() && list.read(u64::MAX, &mut bytes).is_err());
    }
}
