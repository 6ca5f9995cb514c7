//! The calls that the safe `hdf5` crate lacks. All of this crate's `unsafe` code is here.
//!
//! HDF5 is not thread-safe, so each call holds the lock that the `hdf5` crate uses.

mod chunks;
mod elements;
mod errors;
mod fence;
mod filter;
mod tables;

use std::ffi::{CStr, CString};

use hdf5::plist::GroupCreate;
use hdf5::sync::sync;
use hdf5::{Attribute, Dataset, Dataspace, Datatype, Location, h5check};
use hdf5_sys::h5p::H5P_DEFAULT;
use hdf5_sys::h5s::H5S_ALL;
use hdf5_sys::{h5a, h5d, h5l, h5p, h5t, h5z};

pub(crate) use chunks::ChunkedList;
pub(crate) use elements::Elements;
pub(crate) use errors::Hdf5Result;
pub(crate) use tables::{
    Sparse, append_elements, description_bytes, duplicate_handle, reserve_metadata_cache, write_c_text,
};

fn c_string(name: &str) -> hdf5::Result<CString> {
    CString::new(name).map_err(|_| "a name holds a NUL".into())
}

/// The properties of a group whose header starts with room for `bytes` of links and attributes.
pub(crate) fn group_with_room(bytes: u32) -> hdf5::Result<GroupCreate> {
    // HDF5 sizes a header by the links that it expects, and a link has this many bytes beside its name.
    const LINK_BYTES: u32 = 15;
    let properties = GroupCreate::try_new()?;
    // SAFETY: the id is live.
    sync(|| unsafe { h5check(h5p::H5Pset_est_link_info(properties.id(), 1, bytes - LINK_BYTES)) })?;
    Ok(properties)
}

/// What a new dataset is like, apart from its type and shape.
#[derive(Clone, Copy)]
pub(crate) struct Creation<'a> {
    /// Elements per chunk, in each dimension. With `None` the data lies in the header.
    pub chunk_len: Option<usize>,
    /// As id and parameters.
    pub filters: &'a [(i32, &'a [u32])],
    /// Whether its header gets room for attributes.
    pub has_attributes: bool,
}

impl<'a> Creation<'a> {
    pub(crate) fn chunked(chunk_len: usize, filters: &'a [(i32, &'a [u32])]) -> Self {
        Self { chunk_len: Some(chunk_len), filters, has_attributes: false }
    }
}

pub(crate) fn create_dataset(
    group: &hdf5::Group,
    name: &str,
    datatype: &Datatype,
    space: &Dataspace,
    creation: Creation,
) -> hdf5::Result<Dataset> {
    let (name, Creation { chunk_len, filters, has_attributes }) = (c_string(name)?, creation);
    if filters.iter().any(|(id, _)| *id == crate::chunks::ZSTD) {
        filter::register_zstd()?;
    }
    let mut builder = hdf5::plist::DatasetCreate::build();
    match chunk_len {
        Some(chunk_len) => builder.chunk(vec![chunk_len; space.ndim()]),
        None => builder.layout(hdf5::dataset::Layout::Compact),
    };
    let properties = builder.obj_track_times(false).finish()?;
    // SAFETY: the ids are those of live handles, and each pointer is valid for the length given with it.
    sync(|| unsafe {
        let (parent, plist) = (group.id(), properties.id());
        for (id, values) in filters {
            h5check(h5p::H5Pset_filter(plist, *id, h5z::H5Z_FLAG_OPTIONAL, values.len(), values.as_ptr()))?;
        }
        h5check(h5p::H5Pset_dset_no_attrs_hint(plist, (!has_attributes).into()))?;
        let id = h5d::H5Dcreate2(
            parent,
            name.as_ptr(),
            datatype.id(),
            space.id(),
            H5P_DEFAULT,
            plist,
            H5P_DEFAULT,
        );
        hdf5::from_id(h5check(id)?)
    })
}

/// Creates a list of `elements` that lie in its header, under the header's checksum.
pub(crate) fn write_compact(
    group: &hdf5::Group,
    name: &str,
    datatype: &Datatype,
    elements: &[u8],
) -> hdf5::Result<()> {
    let space = Dataspace::try_new(elements.len() / datatype.size())?;
    let dataset = create_dataset(
        group,
        name,
        datatype,
        &space,
        Creation { chunk_len: None, filters: &[], has_attributes: false },
    )?;
    // SAFETY: the ids are live, and `elements` fills the dataset, whose type is checked to be free of pointers.
    sync(|| unsafe {
        if h5t::H5Tdetect_class(datatype.id(), h5t::H5T_VLEN) != 0
            || h5t::H5Tis_variable_str(datatype.id()) != 0
        {
            return Err("the elements are of variable length".into());
        }
        h5check(h5d::H5Dwrite(
            dataset.id(),
            datatype.id(),
            H5S_ALL,
            H5S_ALL,
            H5P_DEFAULT,
            elements.as_ptr().cast(),
        ))
        .map(drop)
    })
}

/// The bytes that the data of a dataset takes on disk. HDF5 answers 0 if it cannot read the index of the chunks.
pub(crate) fn stored_bytes(dataset: &Dataset) -> hdf5::Result<u64> {
    match dataset.storage_size() {
        0 if !dataset.get_shape()?.contains(&0) => {
            Err(format!("the chunks of {} cannot be found", dataset.name()).into())
        }
        bytes => Ok(bytes),
    }
}

/// The address of the object `name`, if that is a member of `group` and no soft or external link.
pub(crate) fn address(group: &hdf5::Group, name: &str) -> Option<u64> {
    let name = c_string(name).ok().filter(|_| !name.contains('/'))?;
    sync(|| hard_link_target(group, &name))
}

#[cfg(not(feature = "bundled"))]
#[allow(deprecated, reason = "its successor is not in HDF5 1.10")]
fn hard_link_target(group: &hdf5::Group, name: &CStr) -> Option<u64> {
    let mut link = h5l::H5L_info1_t::default();
    // SAFETY: the id is live, the name ends with a NUL, and the union of a hard link holds its address.
    unsafe {
        let found = h5l::H5Lget_info1(group.id(), name.as_ptr(), &mut link, H5P_DEFAULT) >= 0;
        (found && link.type_ == h5l::H5L_TYPE_HARD).then(|| *link.u.address())
    }
}

#[cfg(feature = "bundled")]
fn hard_link_target(group: &hdf5::Group, name: &CStr) -> Option<u64> {
    use hdf5_sys::{h5::haddr_t, h5::herr_t, h5i::hid_t, h5o::H5O_token_t};
    unsafe extern "C" {
        fn H5VLnative_token_to_addr(location: hid_t, token: H5O_token_t, address: *mut haddr_t) -> herr_t;
    }
    let (mut link, mut address) = (h5l::H5L_info2_t::default(), 0);
    // SAFETY: the id is live, the name ends with a NUL, and the union of a hard link holds its token.
    let found = unsafe {
        h5l::H5Lget_info2(group.id(), name.as_ptr(), &mut link, H5P_DEFAULT) >= 0
            && link.type_ == h5l::H5L_TYPE_HARD
            && H5VLnative_token_to_addr(group.id(), *link.u.token(), &mut address) >= 0
    };
    found.then_some(address)
}

/// Attaches non-empty text as a fixed-length string, which lies in the object's header, under its checksum.
pub(crate) fn write_text(location: &Location, name: &str, text: &str) -> hdf5::Result<()> {
    let datatype = Datatype::from_descriptor(&hdf5::types::TypeDescriptor::FixedUnicode(text.len()))?;
    write_string(location, name, &datatype, text.as_bytes())
}

/// `datatype` is a fixed-length string.
fn write_string(location: &Location, name: &str, datatype: &Datatype, text: &[u8]) -> hdf5::Result<()> {
    assert_eq!(datatype.size(), text.len());
    let name = c_string(name)?;
    let space = Dataspace::try_new(())?;
    // SAFETY: the ids are live, and the attribute is one string of exactly `text.len()` bytes.
    sync(|| unsafe {
        let id = h5a::H5Acreate2(
            location.id(),
            name.as_ptr(),
            datatype.id(),
            space.id(),
            H5P_DEFAULT,
            H5P_DEFAULT,
        );
        let attribute: Attribute = hdf5::from_id(h5check(id)?)?;
        h5check(h5a::H5Awrite(attribute.id(), datatype.id(), text.as_ptr().cast())).map(drop)
    })
}

/// Asks the kernel to start writing a file's dirty pages, so that the final sync has little left to wait for.
/// That sync reports any failure.
pub(crate) fn start_writeback(#[allow(unused_variables)] file: &std::fs::File) {
    // SAFETY: the descriptor is open, and no memory is passed.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::sync_file_range(std::os::fd::AsRawFd::as_raw_fd(file), 0, 0, libc::SYNC_FILE_RANGE_WRITE);
    }
}

/// Runs `work`, which must be inlined, compiled for the widest vector instructions that this processor has.
#[inline(always)]
pub(crate) fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: the processor has AVX2.
        return unsafe { with_avx2(work) };
    }
    work()
}
