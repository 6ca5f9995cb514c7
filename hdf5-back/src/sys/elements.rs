//! Fills the end of a vector or a buffer without clearing it first.

use std::io;
use std::mem::MaybeUninit;

use bytemuck::Pod;

use super::vectorised;
use crate::Buffer;

/// What elements are read into. A lack of memory is an error, because a file decides how much is needed.
///
/// # Safety
///
/// [`spare`](Self::spare) gives exactly the bytes that [`commit`](Self::commit) then takes in.
pub(crate) unsafe trait Elements {
    fn reserve_bytes(&mut self, bytes: usize) -> io::Result<()>;

    /// Room for `bytes` after the end.
    fn spare(&mut self, bytes: usize) -> io::Result<&mut [MaybeUninit<u8>]>;

    /// # Safety
    ///
    /// That many spare bytes have been written.
    unsafe fn commit(&mut self, bytes: usize);

    fn append_bytes(&mut self, bytes: &[u8]) -> io::Result<()> {
        let room = self.spare(bytes.len())?;
        // SAFETY: the room has that size, and cannot overlap what is borrowed.
        unsafe {
            room.as_mut_ptr().copy_from_nonoverlapping(bytes.as_ptr().cast(), bytes.len());
            self.commit(bytes.len());
        }
        Ok(())
    }

    /// Appends `bytes` zeros, which `fill` may change.
    fn append_with(&mut self, bytes: usize, fill: impl FnOnce(&mut [u8])) -> io::Result<()> {
        let room = self.spare(bytes)?;
        room.fill(MaybeUninit::new(0));
        // SAFETY: all of the room has been written.
        unsafe {
            fill(std::slice::from_raw_parts_mut(room.as_mut_ptr().cast(), bytes));
            self.commit(bytes);
        }
        Ok(())
    }

    /// Appends the first byte of each of `planes`, then the second, and so on. They have one length.
    fn append_interleaved<const N: usize>(&mut self, planes: [&[u8]; N]) -> io::Result<()> {
        let bytes = N * planes[0].len();
        let room = self.spare(bytes)?;
        vectorised(
            #[inline(always)]
            move || {
                let elements = room.as_chunks_mut::<N>().0;
                let count = elements.len();
                let planes: [&[u8]; N] = std::array::from_fn(|byte| &planes[byte][..count]);
                for at in 0..count {
                    for byte in 0..N {
                        elements[at][byte].write(planes[byte][at]);
                    }
                }
            },
        );
        // SAFETY: the room is a whole number of elements, and each has been written.
        unsafe { self.commit(bytes) };
        Ok(())
    }
}

// SAFETY: both count from the end, in whole items, and any bytes are a `T`.
unsafe impl<T: Pod> Elements for Vec<T> {
    fn reserve_bytes(&mut self, bytes: usize) -> io::Result<()> {
        Ok(self.try_reserve(bytes.div_ceil(size_of::<T>()))?)
    }

    fn spare(&mut self, bytes: usize) -> io::Result<&mut [MaybeUninit<u8>]> {
        assert!(bytes.is_multiple_of(size_of::<T>()));
        self.reserve_bytes(bytes)?;
        // SAFETY: that much has been reserved.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.spare_capacity_mut().as_mut_ptr().cast(), bytes) })
    }

    unsafe fn commit(&mut self, bytes: usize) {
        // SAFETY: the caller vouches for it.
        unsafe { self.set_len(self.len() + bytes / size_of::<T>()) }
    }
}

// SAFETY: both count from the end.
unsafe impl Elements for Buffer {
    fn reserve_bytes(&mut self, bytes: usize) -> io::Result<()> {
        self.try_reserve(bytes)
    }

    fn spare(&mut self, bytes: usize) -> io::Result<&mut [MaybeUninit<u8>]> {
        self.try_reserve(bytes)?;
        Ok(&mut self.spare_capacity_mut()[..bytes])
    }

    unsafe fn commit(&mut self, bytes: usize) {
        let len = self.len() + bytes;
        // SAFETY: the caller vouches for it.
        unsafe { self.set_len(len) }
    }
}
