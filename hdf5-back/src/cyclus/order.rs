//! The order of values, as C++ has it, and putting sets and maps into it.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::Range;

use crate::{Array, ErrorKind, Result, Scalar, SeqKind, Type};

/// An array and the place of a value in it.
type At<'a> = (&'a Array, usize);

/// Compares two values of `ty`: containers item by item, strings byte by byte. Plain numbers may differ in type.
/// A NaN leaves them unordered, unless the order is `TOTAL`.
#[inline(always)]
pub(crate) fn compare<const TOTAL: bool>(ty: &Type, a: At, b: At) -> Option<Ordering> {
    let (Array::Scalars(left, lefts), Array::Scalars(right, rights)) = (a.0, b.0) else {
        return compare_nested::<TOTAL>(ty, a, b);
    };
    let mixed =
        |int: i128, float: f64| Some((int as f64).partial_cmp(&float)?.then(int.cmp(&(float as i128))));
    match (number(*left, lefts, a.1), number(*right, rights, b.1)) {
        (Number::Int(a), Number::Int(b)) => Some(a.cmp(&b)),
        (Number::Int(a), Number::Float(b)) => mixed(a, b),
        (Number::Float(a), Number::Int(b)) => mixed(b, a).map(Ordering::reverse),
        (Number::Float(a), Number::Float(b)) => a.partial_cmp(&b).or(TOTAL.then(|| a.total_cmp(&b))),
    }
}

enum Number {
    Int(i128),
    Float(f64),
}

#[inline(always)]
fn number(scalar: Scalar, bytes: &[u8], at: usize) -> Number {
    match scalar {
        Scalar::I32 => Number::Int(i32::from_le_bytes(bytes.as_chunks().0[at]).into()),
        Scalar::F32 => Number::Float(f32::from_le_bytes(bytes.as_chunks().0[at]).into()),
        Scalar::F64 => Number::Float(f64::from_le_bytes(bytes.as_chunks().0[at])),
        _ => {
            Number::Int(scalar.integer(&bytes[at * scalar.width()..][..scalar.width()]).expect("not a float"))
        }
    }
}

fn compare_nested<const TOTAL: bool>(ty: &Type, (a, i): At, (b, j): At) -> Option<Ordering> {
    let member = |ty, (a, i): At, (b, j): At, at: usize| {
        compare::<TOTAL>(ty, (&a.children()[at], i), (&b.children()[at], j))
    };
    let lists = |item: &dyn Fn(At, At) -> Option<Ordering>| {
        let ((a, lefts), (b, rights)) = (a.items(i..i + 1)?, b.items(j..j + 1)?);
        let lengths = Some(lefts.len().cmp(&rights.len()));
        first_difference(lefts.zip(rights).map(|(i, j)| item((a, i), (b, j))).chain([lengths]))
    };
    match (ty, a, b) {
        (Type::I128, ..) => a.get::<i128>(i).ok().partial_cmp(&b.get(j).ok()),
        (Type::U128, ..) => a.get::<u128>(i).ok().partial_cmp(&b.get(j).ok()),
        (Type::Array(item, _) | Type::Seq(_, item), ..) => lists(&|a, b| compare::<TOTAL>(item, a, b)),
        (Type::Map(key, value), ..) => {
            lists(&|a, b| first_difference([member(key, a, b, 0), member(value, a, b, 1)]))
        }
        (Type::Tuple(_) | Type::Struct(_) | Type::Ref, ..) => first_difference(
            ty.children().into_iter().enumerate().map(|(at, ty)| member(ty, (a, i), (b, j), at)),
        ),
        (Type::Option(item), Array::Option { index: lefts, .. }, Array::Option { index: rights, .. }) => {
            match (usize::try_from(lefts[i]), usize::try_from(rights[j])) {
                (Ok(i), Ok(j)) => member(item, (a, i), (b, j), 0),
                (left, right) => Some(left.is_ok().cmp(&right.is_ok())),
            }
        }
        (
            Type::Enum(variants),
            Array::Union { tags, index, .. },
            Array::Union { tags: others, index: places, .. },
        ) => match (usize::from(tags[i]), usize::from(others[j])) {
            (tag, other) if tag != other => Some(tag.cmp(&other)),
            (tag, _) => member(&variants[tag].ty, (a, index[i] as usize), (b, places[j] as usize), tag),
        },
        _ => a.value_bytes(i).partial_cmp(&b.value_bytes(j)),
    }
}

fn first_difference(orders: impl IntoIterator<Item = Option<Ordering>>) -> Option<Ordering> {
    orders.into_iter().find(|order| *order != Some(Ordering::Equal)).unwrap_or(Some(Ordering::Equal))
}

/// Whether `ty` has a set or a map in it.
pub(crate) fn has_keys(ty: &Type) -> bool {
    matches!(ty, Type::Seq(SeqKind::Set, _) | Type::Map(..)) || ty.children().into_iter().any(has_keys)
}

/// `array` with its sets and maps ascending. One that has a key twice is refused.
pub(crate) fn sorted<'a>(ty: &Type, array: &'a Array) -> Result<Cow<'a, Array>> {
    if is_sorted(ty, array) {
        return Ok(Cow::Borrowed(array));
    }
    let mut array = array.clone();
    match sort(ty, &mut array) {
        0 => Ok(Cow::Owned(array)),
        _ => Err(ErrorKind::Mismatch.because("a set or map has the same key twice")),
    }
}

/// Makes the sets and maps of `array` ascend. Of equal keys the last stays; returns how many went.
pub(crate) fn sort(ty: &Type, array: &mut Array) -> usize {
    if is_sorted(ty, array) {
        return 0;
    }
    let inner = if let Type::Map(..) = ty { &mut array.children_mut()[0] } else { &mut *array };
    let mut dropped =
        ty.children().into_iter().zip(inner.children_mut()).map(|(ty, inner)| sort(ty, inner)).sum();
    if let Some(kept) = sorted_lists(ty, array) {
        dropped += array.children()[0].len() - kept.children()[0].len();
        *array = kept;
    }
    dropped
}

/// For sets or maps, each with its own items ascending.
fn sorted_lists(ty: &Type, array: &Array) -> Option<Array> {
    let mut sorted = Array::new(ty);
    let (Array::List { offsets, items }, Array::List { offsets: ends, items: kept }) = (array, &mut sorted)
    else {
        return None;
    };
    let (key, keys) = keys(ty, items)?;
    for list in lists(offsets) {
        let mut places: Vec<usize> = list.rev().collect();
        places.sort_by(|&a, &b| order(key, keys, a, b));
        places.dedup_by(|a, b| order(key, keys, *a, *b).is_eq());
        places.into_iter().for_each(|at| kept.extend_from(items, at..at + 1));
        ends.push(kept.len() as i64);
    }
    Some(sorted)
}

fn is_sorted(ty: &Type, array: &Array) -> bool {
    if let Array::List { offsets, items } = array
        && let Some((key, keys)) = keys(ty, items)
    {
        let ascends = |list: Range<usize>| match keys {
            // Nuclides are the commonest keys by far.
            Array::Scalars(Scalar::I32, bytes) => {
                bytes.as_chunks().0[list].is_sorted_by(|a, b| i32::from_le_bytes(*a) < i32::from_le_bytes(*b))
            }
            _ => list.skip(1).all(|at| order(key, keys, at - 1, at).is_lt()),
        };
        if !lists(offsets).all(ascends) {
            return false;
        }
    }
    let inner = if let Type::Map(..) = ty { &array.children()[0] } else { array }.children();
    inner.iter().all(|inner| matches!(inner, Array::Scalars(..)))
        || ty.children().into_iter().zip(inner).all(|(ty, inner)| is_sorted(ty, inner))
}

/// For a set or a map, the keys among its `items`, and their type.
fn keys<'a>(ty: &'a Type, items: &'a Array) -> Option<(&'a Type, &'a Array)> {
    match ty {
        Type::Seq(SeqKind::Set, key) => Some((key, items)),
        Type::Map(key, _) => Some((key, &items.children()[0])),
        _ => None,
    }
}

fn order(ty: &Type, array: &Array, a: usize, b: usize) -> Ordering {
    compare::<true>(ty, (array, a), (array, b)).expect("the order is total")
}

fn lists(offsets: &[i64]) -> impl Iterator<Item = Range<usize>> {
    offsets.windows(2).map(|ends| ends[0] as usize..ends[1] as usize)
}
