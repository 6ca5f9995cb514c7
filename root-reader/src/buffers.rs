//! Appending to the buffers of an array.

use roo_arrays::{Buffer, Scalar};

/// Closes a list of `len` items.
pub(crate) fn push_length(offsets: &mut Vec<i64>, len: usize) {
    offsets.push(offsets[offsets.len() - 1] + len as i64);
}

/// Appends the big-endian numbers that `bytes` holds.
pub(crate) fn extend_big_endian(out: &mut Buffer, scalar: Scalar, bytes: &[u8]) {
    match scalar.width() {
        1 if scalar == Scalar::Bool => out.extend(bytes.iter().map(|&byte| u8::from(byte != 0))),
        1 => out.extend_from_slice(bytes),
        2 => out.extend(bytes.as_chunks().0.iter().map(|&value| u16::from_be_bytes(value))),
        4 => out.extend(bytes.as_chunks().0.iter().map(|&value| u32::from_be_bytes(value))),
        _ => out.extend(bytes.as_chunks().0.iter().map(|&value| u64::from_be_bytes(value))),
    }
}

/// Appends unpacked floats, rounding them if `scalar` is `F32`.
pub(crate) fn extend_reals(out: &mut Buffer, scalar: Scalar, reals: impl Iterator<Item = f64>) {
    if scalar == Scalar::F32 { out.extend(reals.map(|real| real as f32)) } else { out.extend(reals) }
}

/// The number at `index`, for histograms and metadata.
pub(crate) fn real(buffer: &Buffer, scalar: Scalar, index: usize) -> f64 {
    match scalar {
        Scalar::F32 => buffer.as_slice::<f32>()[index].into(),
        Scalar::F64 => buffer.as_slice()[index],
        _ => integer(buffer, scalar, index) as f64,
    }
}

/// The number at `index` as a whole number, for counters and metadata.
pub(crate) fn integer(buffer: &Buffer, scalar: Scalar, index: usize) -> i64 {
    let bytes = &buffer[index * scalar.width()..][..scalar.width()];
    scalar.integer(bytes).map_or_else(|| real(buffer, scalar, index) as i64, |integer| integer as i64)
}
