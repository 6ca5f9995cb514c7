//! Visits every reference in an array, however deep it lies.

use hdf5_back::{Array, Type};

/// Calls `visit` on each reference of `array` that leads to an object, with the value that holds it, its collection's
/// number and its index.
pub fn for_each_reference(ty: &Type, array: &mut Array, visit: &mut impl FnMut(usize, &mut u8, &mut i32)) {
    let bounds = Vec::from_iter(0..=array.len());
    walk(ty, array, &bounds, visit);
}

/// Outer value `i` holds the values of `array` from `bounds[i]` to `bounds[i + 1]`.
fn walk(ty: &Type, array: &mut Array, bounds: &[usize], visit: &mut impl FnMut(usize, &mut u8, &mut i32)) {
    if let (Type::Ref, [Array::Scalars(_, collections), Array::Scalars(_, indices)]) =
        (ty, array.children_mut())
    {
        let indices = indices.as_mut_slice::<i32>();
        for (value, ends) in bounds.windows(2).enumerate() {
            for at in ends[0]..ends[1] {
                if indices[at] >= 0 {
                    visit(value, &mut collections[at], &mut indices[at]);
                }
            }
        }
        return;
    }
    // The pairs of a map are a record with the map's own children.
    let pairs;
    let children = match ty {
        Type::Map(key, value) => {
            pairs = Type::Tuple(vec![(**key).clone(), (**value).clone()]);
            vec![&pairs]
        }
        _ => ty.children(),
    };
    for (child, ty) in children.into_iter().enumerate().filter(|(_, ty)| ty.has_references()) {
        let inner = match &*array {
            Array::List { offsets, .. } => bounds.iter().map(|&bound| offsets[bound] as usize).collect(),
            Array::Fixed { size, .. } => bounds.iter().map(|bound| bound * size).collect(),
            Array::Option { index, .. } => count(bounds, |at| index[at] >= 0),
            Array::Union { tags, .. } => count(bounds, |at| usize::from(tags[at]) == child),
            Array::Record { .. } | Array::Scalars(..) => bounds.to_vec(),
        };
        walk(ty, &mut array.children_mut()[child], &inner, visit);
    }
}

/// How many of the values before each of `bounds` count. The first bound is 0.
fn count(bounds: &[usize], counts: impl Fn(usize) -> bool) -> Vec<usize> {
    let mut counted = vec![0];
    for ends in bounds.windows(2) {
        counted.push(counted[counted.len() - 1] + (ends[0]..ends[1]).filter(|&at| counts(at)).count());
    }
    counted
}
