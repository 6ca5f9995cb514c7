//! Puts values into HDF5's global heap.
//!
//! An element of a store is a 16-byte reference into the heap. We move those as raw chunks, which is several times faster
//! than HDF5's own path and keeps the NULs in strings.

use hdf5::types::{VarLenArray, VarLenAscii};
use hdf5::{Group, H5Type};

use crate::format::Reference;
use crate::sys::ChunkedList;

/// Puts `values` in the heap of `group`'s file, and returns a reference to each. The empty value gets a null one.
pub(super) fn insert<'a>(
    group: &Group,
    values: impl Iterator<Item = &'a [u8]>,
    item_width: usize,
) -> hdf5::Result<Vec<Reference>> {
    let mut references = insert_as(group, &values.map(VarLenArray::from_slice).collect::<Vec<_>>())?;
    for reference in &mut references {
        let items = bytemuck::pod_read_unaligned::<u32>(&reference[..4]) as usize / item_width;
        reference[..4].copy_from_slice(&(items as u32).to_le_bytes());
    }
    Ok(references)
}

/// A reference to an empty string. Cyclus cannot read a blob whose reference is null.
pub(super) fn insert_empty_text(group: &Group) -> hdf5::Result<Reference> {
    Ok(insert_as(group, &[VarLenAscii::new()])?[0])
}

/// HDF5 fills its heap only for a dataset, so one without a name takes the values and then gives up its references.
fn insert_as<T: H5Type>(group: &Group, values: &[T]) -> hdf5::Result<Vec<Reference>> {
    // Without a cache, the chunk is in the file as soon as it is written.
    let uncached = group.new_dataset::<T>().chunk(values.len()).chunk_cache(0, 0, 0.0);
    let scratch = uncached.shape(values.len()).create(None)?;
    scratch.write_raw(values)?;
    let (scratch, mut references) = (ChunkedList::new(scratch)?.ok_or("not a list in chunks")?, Vec::new());
    scratch.read(0, &mut references)?;
    scratch.write(0, 0, &vec![0; references.len()])?;
    Ok(references.as_chunks().0.to_vec())
}
