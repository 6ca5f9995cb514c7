//! Reads counters.

use hdf5_back::{Array, Scalar, Type};

pub fn is_integer(ty: &Type) -> bool {
    matches!(ty, Type::Scalar(scalar) if ![Scalar::Bool, Scalar::F32, Scalar::F64].contains(scalar))
}

/// The values of an array whose type [`is_integer`].
pub fn integers(array: &Array) -> impl Iterator<Item = i128> {
    let Array::Scalars(scalar, bytes) = array else { unreachable!("the type was checked") };
    bytes.chunks_exact(scalar.width()).filter_map(|value| scalar.integer(value))
}
