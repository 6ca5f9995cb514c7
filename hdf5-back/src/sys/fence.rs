//! Reads chunks whose true size HDF5 does not tell.
//!
//! For a dataset without filters it reports the size that a chunk should have, but reads as many bytes as the index
//! says, and in Cyclus's files the index has no checksum. So the buffer ends at a page that cannot be written: the
//! system then refuses a longer read, and HDF5 fails.

use std::io;
use std::ptr::null_mut;

use hdf5::Dataset;

/// No page is larger, and each size of page divides it.
const PAGE_BYTES: usize = 64 << 10;

/// Room for one chunk.
pub(super) struct Fenced {
    /// The addresses of the mapping and of its last page.
    start: usize,
    fence: usize,
    size: usize,
}

impl Fenced {
    pub(super) fn new(size: usize) -> hdf5::Result<Self> {
        let (room, refused) = (size.next_multiple_of(PAGE_BYTES), || io::Error::last_os_error().to_string());
        let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: the mapping is new, and only its own last page is changed.
        unsafe {
            let start = libc::mmap(null_mut(), room + PAGE_BYTES, access, kind, -1, 0);
            if start == libc::MAP_FAILED {
                return Err(refused().into());
            }
            let fenced = Self { start: start as usize, fence: start as usize + room, size };
            let is_fenced = libc::mprotect(fenced.fence as _, PAGE_BYTES, libc::PROT_NONE) == 0;
            is_fenced.then_some(fenced).ok_or_else(|| refused().into())
        }
    }

    /// Hands `take` the chunk at `start`, which must have this size.
    ///
    /// # Safety
    ///
    /// HDF5's lock is held, which also guards this memory, and `start` has the dataset's rank.
    pub(super) unsafe fn read(
        &self,
        dataset: &Dataset,
        start: &[u64],
        take: impl FnOnce(&[u8]),
    ) -> hdf5::Result<()> {
        // SAFETY: these bytes are the last before the fence.
        let bytes = unsafe { std::slice::from_raw_parts_mut((self.fence - self.size) as *mut u8, self.size) };
        // A short chunk leaves the last byte alone, which one of two marks shows.
        for mark in [0xa5, 0x5a] {
            bytes[self.size - 1] = mark;
            // SAFETY: the caller vouches for the rest.
            match unsafe { super::chunks::read_raw_chunk(dataset, start, bytes.as_mut_ptr(), self.size) } {
                Ok(_) if bytes[self.size - 1] != mark => {
                    take(bytes);
                    return Ok(());
                }
                Err(error) if io::Error::last_os_error().raw_os_error() != Some(libc::EFAULT) => {
                    return Err(error);
                }
                _ => {}
            }
        }
        Err(format!("a chunk does not have its {} bytes", self.size).into())
    }
}

impl Drop for Fenced {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping, and nothing borrows from it.
        unsafe { libc::munmap(self.start as _, self.fence + PAGE_BYTES - self.start) };
    }
}
