//! Makes the zstd filter known to HDF5, unless a plugin does.
//!
//! HDF5 stores a filter's name only if it knows the filter, and programs that have the plugin crash when they copy a
//! dataset whose filter has none. It would also search the disk for a plugin at each new dataset.

use std::ffi::{c_uint, c_void};
use std::sync::OnceLock;

use hdf5::h5check;
use hdf5::sync::sync;
use hdf5_sys::{h5, h5z};

use crate::chunks::{MAX_CHUNK_BYTES, ZSTD};

pub(super) fn register_zstd() -> hdf5::Result<()> {
    static REGISTERED: OnceLock<hdf5::Result<()>> = OnceLock::new();
    let class = h5z::H5Z_class2_t {
        version: h5z::H5Z_CLASS_T_VERS as _,
        id: ZSTD,
        encoder_present: 1,
        decoder_present: 1,
        name: c"zstd".as_ptr(),
        can_apply: None,
        set_local: None,
        filter: Some(filter),
    };
    // SAFETY: HDF5 copies the class, whose name and function are static.
    let register = || unsafe {
        match h5z::H5Zfilter_avail(ZSTD) {
            1.. => Ok(()),
            _ => h5check(h5z::H5Zregister((&raw const class).cast())).map(drop),
        }
    };
    sync(|| REGISTERED.get_or_init(register).clone())
}

/// We move chunks ourselves, so only other code in this process comes here. It returns the new size, or 0 on failure.
unsafe extern "C" fn filter(
    flags: c_uint,
    _parameter_count: usize,
    _parameters: *const c_uint,
    size: usize,
    capacity: *mut usize,
    buffer: *mut *mut c_void,
) -> usize {
    // SAFETY: HDF5 passes `size` bytes from its own allocator, and takes the buffer that replaces them.
    unsafe {
        let bytes = std::slice::from_raw_parts((*buffer).cast::<u8>(), size);
        let Ok(result) =
            (if flags & h5z::H5Z_FLAG_REVERSE == 0 { compress(bytes) } else { decompress(bytes) })
        else {
            return 0;
        };
        let replacement = h5::H5allocate_memory(result.len(), 0);
        if replacement.is_null() {
            return 0;
        }
        replacement.cast::<u8>().copy_from_nonoverlapping(result.as_ptr(), result.len());
        h5::H5free_memory(*buffer);
        (*buffer, *capacity) = (replacement, result.len());
        result.len()
    }
}

fn compress(bytes: &[u8]) -> std::io::Result<Vec<u8>> {
    let mut compressor = zstd::bulk::Compressor::new(1)?;
    compressor.include_checksum(true)?;
    compressor.compress(bytes)
}

fn decompress(bytes: &[u8]) -> std::io::Result<Vec<u8>> {
    let stated = zstd::zstd_safe::get_frame_content_size(bytes).ok().flatten();
    // HDF5's own limit on a chunk.
    zstd::bulk::decompress(bytes, stated.map_or(MAX_CHUNK_BYTES, |size| size.min(u32::MAX.into()) as usize))
}
