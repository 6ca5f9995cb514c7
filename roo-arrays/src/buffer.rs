//! The memory of a column of numbers.

use std::alloc::{self, Layout};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::{fmt, io, slice};

use bytemuck::Pod;

/// The widest [`Scalar`](crate::Scalar). More would keep the system's allocator from growing a buffer in place.
const ALIGNMENT: usize = 8;

/// Growable bytes that start at a multiple of 8, so that Rust, NumPy and Arrow can take them for numbers as they are.
///
/// It dereferences to bytes, and lengths and capacities count bytes.
///
/// ```
/// use roo_arrays::Buffer;
///
/// let mut pt: Buffer = [1.5f32, 2.5].into_iter().collect();
/// pt.push(4f32);
/// assert_eq!(pt.as_slice::<f32>(), [1.5, 2.5, 4.0]);
/// assert_eq!(pt.len(), 12);
/// ```
pub struct Buffer {
    /// A multiple of [`ALIGNMENT`]. The first `len` bytes are initialised.
    start: NonNull<u8>,
    len: usize,
    /// The size and the alignment that were asked of the allocator. With a capacity of 0 nothing was.
    capacity: usize,
    asked_alignment: usize,
}

// SAFETY: a buffer owns its bytes, as a `Vec<u8>` does.
unsafe impl Send for Buffer {}
// SAFETY: as above.
unsafe impl Sync for Buffer {}

impl Buffer {
    /// An empty buffer, which takes no memory.
    #[inline]
    pub const fn new() -> Self {
        Self { start: NonNull::<u64>::dangling().cast(), len: 0, capacity: 0, asked_alignment: ALIGNMENT }
    }

    /// An empty buffer with room for `bytes`.
    pub fn with_capacity(bytes: usize) -> Self {
        let mut buffer = Self::new();
        buffer.reserve(bytes);
        buffer
    }

    /// The bytes as numbers. It panics if they are no whole number of `T`.
    #[inline]
    pub fn as_slice<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(self)
    }

    /// Like [`as_slice`](Self::as_slice), to change them.
    #[inline]
    pub fn as_mut_slice<T: Pod>(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(self)
    }

    /// The bytes that it can hold before it must grow.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Appends a number.
    #[inline]
    pub fn push<T: Pod>(&mut self, value: T) {
        self.extend_from_slice(&[value]);
    }

    /// Appends numbers, or bytes.
    #[inline]
    pub fn extend_from_slice<T: Pod>(&mut self, values: &[T]) {
        let bytes = size_of_val(values);
        self.reserve(bytes);
        let len = self.len;
        // SAFETY: there is room, and `values` cannot lie in a buffer that is borrowed mutably.
        unsafe { self.start.as_ptr().add(len).copy_from_nonoverlapping(values.as_ptr().cast(), bytes) };
        self.len = len + bytes;
    }

    /// Cuts it to `len` bytes, or fills it up to that with `byte`.
    pub fn resize(&mut self, len: usize, byte: u8) {
        if let Some(more) = len.checked_sub(self.len) {
            self.reserve(more);
            self.spare_capacity_mut()[..more].fill(MaybeUninit::new(byte));
        }
        self.len = len;
    }

    /// Keeps the first `len` bytes, and the memory.
    #[inline]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Removes all bytes, and keeps the memory.
    #[inline]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Makes room for `more` bytes.
    #[inline]
    pub fn reserve(&mut self, more: usize) {
        if self.capacity - self.len < more {
            self.grow_or_abort(more);
        }
    }

    /// Like [`reserve`](Self::reserve), but a lack of memory is an error.
    #[inline]
    pub fn try_reserve(&mut self, more: usize) -> io::Result<()> {
        if self.capacity - self.len < more { self.grow(more) } else { Ok(()) }
    }

    /// The room after the last byte, to be filled before [`set_len`](Self::set_len).
    #[inline]
    pub fn spare_capacity_mut(&mut self) -> &mut [MaybeUninit<u8>] {
        // SAFETY: this is the rest of the allocation.
        unsafe {
            slice::from_raw_parts_mut(self.start.as_ptr().add(self.len).cast(), self.capacity - self.len)
        }
    }

    /// Takes in bytes that were written to the spare capacity.
    ///
    /// # Safety
    ///
    /// `len` is at most the capacity, and that many bytes are initialised.
    #[inline]
    pub unsafe fn set_len(&mut self, len: usize) {
        self.len = len;
    }

    #[cold]
    #[inline(never)]
    fn grow_or_abort(&mut self, more: usize) {
        if self.grow(more).is_err() {
            let wanted = Layout::array::<u8>(self.len.saturating_add(more));
            alloc::handle_alloc_error(wanted.expect("a buffer is smaller than the address space"));
        }
    }

    #[cold]
    fn grow(&mut self, more: usize) -> io::Result<()> {
        let capacity = self.len.saturating_add(more).max(2 * self.capacity).max(4 * ALIGNMENT);
        let layout = Layout::from_size_align(capacity, ALIGNMENT).map_err(|_| io::ErrorKind::OutOfMemory)?;
        if self.capacity > 0 && self.asked_alignment == ALIGNMENT {
            // SAFETY: the memory was allocated with this layout, and the new size is a valid one.
            let start = unsafe { alloc::realloc(self.start.as_ptr(), self.layout(), capacity) };
            self.start = NonNull::new(start).ok_or(io::ErrorKind::OutOfMemory)?;
            self.capacity = capacity;
        } else {
            // SAFETY: the size is not zero.
            let start = NonNull::new(unsafe { alloc::alloc(layout) }).ok_or(io::ErrorKind::OutOfMemory)?;
            let old = std::mem::replace(self, Self { start, len: 0, capacity, asked_alignment: ALIGNMENT });
            self.extend_from_slice(&old);
        }
        Ok(())
    }

    fn layout(&self) -> Layout {
        Layout::from_size_align(self.capacity, self.asked_alignment).expect("it was allocated so")
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.capacity > 0 {
            // SAFETY: the memory is ours, and was allocated with this layout.
            unsafe { alloc::dealloc(self.start.as_ptr(), self.layout()) };
        }
    }
}

impl Deref for Buffer {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        // SAFETY: these bytes are initialised.
        unsafe { slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl DerefMut for Buffer {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: these bytes are initialised, and ours alone.
        unsafe { slice::from_raw_parts_mut(self.start.as_ptr(), self.len) }
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

/// Takes over the vector's memory if that is aligned, as it is with all common allocators.
impl<T: Pod> From<Vec<T>> for Buffer {
    fn from(values: Vec<T>) -> Self {
        if !values.as_ptr().addr().is_multiple_of(ALIGNMENT) {
            return values[..].into();
        }
        let mut values = ManuallyDrop::new(values);
        Self {
            len: size_of_val(&values[..]),
            capacity: values.capacity() * size_of::<T>(),
            asked_alignment: align_of::<T>(),
            start: NonNull::new(values.as_mut_ptr().cast()).expect("a vector's pointer is not null"),
        }
    }
}

impl<T: Pod> From<&[T]> for Buffer {
    fn from(values: &[T]) -> Self {
        let mut buffer = Self::new();
        buffer.extend_from_slice(values);
        buffer
    }
}

impl<T: Pod> Extend<T> for Buffer {
    #[inline]
    fn extend<I: IntoIterator<Item = T>>(&mut self, values: I) {
        let mut values = values.into_iter();
        // The promised values go through a loop with no test for room, which the compiler turns into vector code.
        let promised = values.size_hint().0;
        self.reserve(promised.saturating_mul(size_of::<T>()));
        let end = self.spare_capacity_mut().as_mut_ptr().cast::<T>();
        let mut count = 0;
        while count < promised {
            let Some(value) = values.next() else {
                self.len += count * size_of::<T>();
                return;
            };
            // SAFETY: there is room for the promised values.
            unsafe { end.add(count).write_unaligned(value) };
            count += 1;
        }
        self.len += count * size_of::<T>();
        values.for_each(|value| self.push(value));
    }
}

impl<T: Pod> FromIterator<T> for Buffer {
    #[inline]
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let mut buffer = Self::new();
        buffer.extend(values);
        buffer
    }
}

impl Default for Buffer {
    fn default() -> Self {
        Self::new()
    }
}

impl Clone for Buffer {
    fn clone(&self) -> Self {
        self[..].into()
    }
}

impl PartialEq for Buffer {
    fn eq(&self, other: &Self) -> bool {
        self[..] == other[..]
    }
}

impl Eq for Buffer {}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self[..].fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_aligned_and_keeps_its_bytes_however_it_was_made_and_grown() {
        let starts: [Buffer; 5] = [
            Buffer::new(),
            Vec::<u8>::new().into(),
            vec![1u8, 2, 3].into(),
            vec![1.5f32; 7].into(),
            (1..40u64).filter(|number| number % 3 > 0).collect(),
        ];
        for mut buffer in starts {
            let mut model = buffer.to_vec();
            for step in 1..60u16 {
                buffer.extend(0..step);
                buffer.push(step as u8);
                model.extend((0..step).flat_map(u16::to_le_bytes).chain([step as u8]));
                let len = model.len() + 2 - usize::from(step % 4);
                buffer.resize(len, 9);
                model.resize(len, 9);
                assert_eq!((&buffer.clone()[..], buffer.as_ptr().addr() % 8), (&model[..], 0));
            }
            assert!(buffer.try_reserve(usize::MAX).is_err());
            assert_eq!(buffer[..], model);
        }
    }
}
