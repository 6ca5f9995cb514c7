//! The calls that tables and their value stores need.

use std::os::fd::BorrowedFd;
use std::ptr::null_mut;

use hdf5::sync::sync;
use hdf5::{Dataset, Dataspace, Datatype, Location, h5check};
use hdf5_sys::h5p::H5P_DEFAULT;
use hdf5_sys::{h5ac, h5d, h5f, h5t};

use super::chunks::H5Dget_chunk_storage_size;
use super::fence::Fenced;
use super::{Creation, c_string, create_dataset, write_string};

/// A 5-D dataset in which each element is a chunk of its own, of 16 bytes.
pub(crate) struct Sparse(Dataset, Fenced);

impl Sparse {
    /// `limit` is the largest extent, or `None` for no limit.
    pub(crate) fn create(
        group: &hdf5::Group,
        name: &str,
        datatype: &Datatype,
        extent: usize,
        limit: Option<usize>,
    ) -> hdf5::Result<Self> {
        let space = Dataspace::try_new(vec![hdf5::Extent::new(extent, limit); 5])?;
        create_dataset(group, name, datatype, &space, Creation::chunked(1, &[])).and_then(Self::new)
    }

    pub(crate) fn open(dataset: Dataset) -> hdf5::Result<Self> {
        let properties = dataset.dcpl()?;
        if dataset.ndim() == 5 && properties.chunk() == Some(vec![1; 5]) && properties.filters().is_empty() {
            Self::new(dataset)
        } else {
            Err("not a 5-D dataset of unfiltered single elements".into())
        }
    }

    fn new(dataset: Dataset) -> hdf5::Result<Self> {
        Ok(Self(dataset, Fenced::new(16)?))
    }

    /// The stored bytes of an element. HDF5 reports a missing chunk and an unreadable index alike: both are `None`.
    pub(crate) fn get(&self, at: [u32; 5]) -> hdf5::Result<Option<[u8; 16]>> {
        let (id, at) = (self.0.id(), at.map(u64::from));
        let (mut size, mut bytes) = (0, [0; 16]);
        // SAFETY: `at` has the dataset's rank, and the lock is held.
        sync(|| unsafe {
            if H5Dget_chunk_storage_size(id, at.as_ptr(), &mut size) < 0 || size != 16 {
                return Ok(None);
            }
            self.1.read(&self.0, &at, |chunk| bytes.copy_from_slice(chunk))?;
            Ok(Some(bytes))
        })
    }

    pub(crate) fn set(&self, at: [u32; 5], bytes: &[u8; 16]) -> hdf5::Result<()> {
        let (id, at) = (self.0.id(), at.map(u64::from));
        // SAFETY: `at` has the dataset's rank, and `bytes` is valid for its length.
        sync(|| unsafe {
            h5check(h5d::H5Dwrite_chunk(id, H5P_DEFAULT, 0, at.as_ptr(), 16, bytes.as_ptr().cast())).map(drop)
        })
    }
}

/// A second handle on a file that HDF5 has open.
pub(crate) fn duplicate_handle(file: &hdf5::File) -> hdf5::Result<std::fs::File> {
    let access = file.fapl()?;
    if !matches!(access.driver(), hdf5::file::FileDriver::Sec2) {
        return Err("the file is not open through the POSIX driver".into());
    }
    // SAFETY: that driver's handle points to its descriptor, which stays open while the lock is held.
    sync(|| unsafe {
        let mut handle = null_mut();
        h5check(h5f::H5Fget_vfd_handle(file.id(), access.id(), &mut handle))?;
        let owned = BorrowedFd::borrow_raw(*handle.cast()).try_clone_to_owned();
        owned.map(Into::into).map_err(|error| error.to_string().into())
    })
}

/// Lets HDF5 keep at least `bytes` of a file's metadata in memory.
pub(crate) fn reserve_metadata_cache(file: &hdf5::File, bytes: usize) -> hdf5::Result<()> {
    // SAFETY: the settings are plain data for which zero is valid, and HDF5 fills in the version asked for.
    sync(|| unsafe {
        let mut settings: h5ac::H5AC_cache_config_t = std::mem::zeroed();
        settings.version = h5ac::H5AC__CURR_CACHE_CONFIG_VERSION;
        h5check(h5f::H5Fget_mdc_config(file.id(), &mut settings))?;
        (settings.min_size, settings.max_size) = (bytes, settings.max_size.max(bytes));
        (settings.set_initial_size, settings.initial_size) = (1, bytes);
        h5check(h5f::H5Fset_mdc_config(file.id(), &raw mut settings)).map(drop)
    })
}

/// The bytes that the description of a datatype takes.
pub(crate) fn description_bytes(datatype: &Datatype) -> hdf5::Result<usize> {
    let mut size = 0;
    // SAFETY: without a buffer HDF5 only reports the size.
    sync(|| unsafe { h5check(h5t::H5Tencode(datatype.id(), null_mut(), &mut size)) })?;
    Ok(size)
}

/// Adds elements to the end of a 1-D dataset, through HDF5's own filters. Its type must hold no pointers.
pub(crate) fn append_elements(dataset: &Dataset, bytes: &[u8]) -> hdf5::Result<()> {
    let datatype = dataset.dtype()?;
    let (start, count) = (dataset.size(), bytes.len() / datatype.size());
    if count == 0 {
        return Ok(());
    }
    dataset.resize(start + count)?;
    let (from, to) = (Dataspace::try_new(count)?, dataset.space()?.select(start..start + count)?);
    // SAFETY: the ids are live, and `bytes` holds `count` elements of a type that is checked to be pointer-free.
    sync(|| unsafe {
        if h5t::H5Tdetect_class(datatype.id(), h5t::H5T_VLEN) != 0 {
            return Err("the elements are of variable length".into());
        }
        h5check(h5d::H5Dwrite(
            dataset.id(),
            datatype.id(),
            from.id(),
            to.id(),
            H5P_DEFAULT,
            bytes.as_ptr().cast(),
        ))?;
        // HDF5 would write its cached chunk when the dataset is dropped, where a failure goes unseen.
        h5check(h5d::H5Dflush(dataset.id())).map(drop)
    })
}

/// Attaches text that ends with a NUL, as HDF5's own table library does.
pub(crate) fn write_c_text(location: &Location, name: &str, text: &str) -> hdf5::Result<()> {
    let text = c_string(text)?.into_bytes_with_nul();
    let datatype = Datatype::from_descriptor(&hdf5::types::TypeDescriptor::FixedAscii(text.len()))?;
    // SAFETY: the id is that of a live string type.
    sync(|| unsafe { h5check(h5t::H5Tset_strpad(datatype.id(), h5t::H5T_str_t::H5T_STR_NULLTERM)) })?;
    write_string(location, name, &datatype, &text)
}
