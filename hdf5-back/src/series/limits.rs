//! What a series may hold. Writers and readers keep to the same limits, so that whatever is written can be read.

use crate::budget::MAX_READ_BYTES;
use crate::{Array, Error, ErrorKind, Result, Type};

/// The most entries in a series.
pub const MAX_ENTRIES: u64 = 1 << 40;

/// The most blank values, such as `()`, in the lists and arrays of one read. No stored byte vouches for their number,
/// yet each takes time and memory to print.
const MAX_BLANKS: u64 = 1 << 24;

pub(super) fn check_counts(entries: u64, values: u64) -> Result<()> {
    if entries > MAX_ENTRIES {
        return Err(
            ErrorKind::Unsupported.because(format!("{entries} entries are over the limit of {MAX_ENTRIES}"))
        );
    }
    (values <= entries)
        .then_some(())
        .ok_or_else(|| ErrorKind::Damaged.because("it has more values than entries"))
}

pub(super) fn too_large() -> Error {
    ErrorKind::Unsupported
        .because(format!("more than {} GiB cannot be read or written at once", MAX_READ_BYTES >> 30))
}

/// Whether `ty` has lists or arrays of blank items, and so needs [`check_blanks`].
pub(super) fn lists_blanks(ty: &Type) -> bool {
    is_list_of_blanks(ty) || ty.children().into_iter().any(lists_blanks)
}

/// `array` holds the `view` of values of `stored`.
pub(super) fn check_blanks(stored: &Type, view: &Type, array: &Array) -> Result<()> {
    let cause =
        || format!("more than {MAX_BLANKS} items that hold nothing cannot be read or written at once");
    (blanks(stored, view, array) <= MAX_BLANKS)
        .then_some(())
        .ok_or_else(|| ErrorKind::Unsupported.because(cause()))
}

fn is_list_of_blanks(ty: &Type) -> bool {
    matches!(ty, Type::Seq(..) | Type::Map(..) | Type::Array(..)) && ty.children().into_iter().all(is_blank)
}

fn is_blank(ty: &Type) -> bool {
    let is_plain = matches!(ty, Type::Array(..) | Type::Tuple(_) | Type::Struct(_));
    matches!(ty, Type::Array(_, 0)) || is_plain && ty.children().into_iter().all(is_blank)
}

fn blanks(stored: &Type, view: &Type, array: &Array) -> u64 {
    fn all(array: &Array) -> u64 {
        array.children().iter().map(all).fold(array.len() as u64, u64::saturating_add)
    }
    if is_list_of_blanks(stored) {
        return all(&array.children()[0]);
    }
    // The pairs of a map are a record with the map's own children.
    let (arrays, types) =
        (if let Type::Map(..) = stored { &array.children()[0] } else { array }.children(), stored.children());
    let children = stored.places_of(view).into_iter().zip(view.children()).zip(arrays);
    children.map(|((place, view), array)| blanks(types[place], view, array)).fold(0, u64::saturating_add)
}
