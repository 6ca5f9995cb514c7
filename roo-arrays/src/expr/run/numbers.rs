//! Arithmetic and comparisons.
//!
//! Integers are exact. They are `i64` while a column's values fit, which is quick, and `i128` beyond.

use std::cmp::Ordering;

use super::column::{Cause, Column, GOOD, Lane, at, rows};
use super::math;
use super::simd::{fold, map, map_into, zip};
use crate::Scalar;
use crate::expr::graph::{Compared, Comparison, Constant, FloatOp, Id, IntOp, Math};

pub fn constant<'a>(constant: Constant) -> Column<'a> {
    match constant {
        Constant::Bool(value) => Column::new(vec![u8::from(value)]),
        Constant::Int(value) => ints(vec![value]),
        Constant::Single(bits) => Column::new(vec![bits]),
        Constant::Float(bits) => Column::new(vec![bits]),
    }
}

/// The narrower column that holds `values`.
pub fn ints<'a>(values: Vec<i128>) -> Column<'a> {
    match values.iter().map(|&value| i64::try_from(value)).collect::<Result<Vec<_>, _>>() {
        Ok(narrow) => Column::new(narrow),
        Err(_) => Column::new(values),
    }
}

pub fn to_ints<'a>(scalar: Scalar, numbers: &Column) -> Column<'a> {
    fn widen<'a, T: bytemuck::Pod + Into<i64>>(numbers: &Column) -> Column<'a> {
        Column::new(map(numbers.values::<T>(), Into::<i64>::into))
    }
    match scalar {
        Scalar::Bool | Scalar::U8 => widen::<u8>(numbers),
        Scalar::I8 => widen::<i8>(numbers),
        Scalar::I16 => widen::<i16>(numbers),
        Scalar::I32 => widen::<i32>(numbers),
        Scalar::U16 => widen::<u16>(numbers),
        Scalar::U32 => widen::<u32>(numbers),
        Scalar::U64 if magnitudes(numbers.values::<u64>(), |it| it) >> 63 == 0 => widen::<i64>(numbers),
        Scalar::U64 => Column::new(map(numbers.values::<u64>(), i128::from)),
        Scalar::I64 | Scalar::F32 | Scalar::F64 => unreachable!("{scalar} is never converted to integers"),
    }
}

/// A number with as many bits as the greatest of `values`.
fn magnitudes<T: Copy>(values: &[T], magnitude: impl Fn(T) -> u64) -> u64 {
    fold(values, 0, |bits, value| bits | magnitude(value))
}

/// Converts as many `numbers` as `floats` has room for, from row `from` on.
pub fn to_floats(scalar: Scalar, numbers: &Column, from: usize, floats: &mut [f64]) {
    macro_rules! convert {
        ($ty:ty) => {
            map_into(floats, &numbers.values::<$ty>()[from..], |value| value as f64)
        };
    }
    match scalar {
        Scalar::Bool | Scalar::U8 => convert!(u8),
        Scalar::I8 => convert!(i8),
        Scalar::I16 => convert!(i16),
        Scalar::I32 => convert!(i32),
        Scalar::I64 if numbers.narrow_ints().is_none() => convert!(i128),
        Scalar::I64 => convert!(i64),
        Scalar::U16 => convert!(u16),
        Scalar::U32 => convert!(u32),
        Scalar::U64 => convert!(u64),
        Scalar::F32 => convert!(f32),
        Scalar::F64 => floats.copy_from_slice(&numbers.values()[from..from + floats.len()]),
    }
}

pub fn on_floats(op: FloatOp, left: &[f64], right: &[f64]) -> Vec<f64> {
    match op {
        FloatOp::Add => zip(left, right, |a, b| a + b),
        FloatOp::Subtract => zip(left, right, |a, b| a - b),
        FloatOp::Multiply => zip(left, right, |a, b| a * b),
        FloatOp::Divide => zip(left, right, |a, b| a / b),
        FloatOp::Min => zip(left, right, |a, b| if b < a || a.is_nan() { b } else { a }),
        FloatOp::Max => zip(left, right, |a, b| if b > a || a.is_nan() { b } else { a }),
        FloatOp::DeltaPhi => zip(left, right, math::delta_phi),
        FloatOp::Pow if right == [2.0] => map(left, |a| a * a),
        FloatOp::Pow => zip(left, right, f64::powf as fn(_, _) -> _),
        FloatOp::Hypot => hypot(left, right),
        FloatOp::Atan2 => zip(left, right, f64::atan2 as fn(_, _) -> _),
        FloatOp::Remainder => zip(left, right, (|a, b| a % b) as fn(_, _) -> _),
    }
}

fn hypot(left: &[f64], right: &[f64]) -> Vec<f64> {
    let mut lengths = zip(left, right, |a, b| (a * a + b * b).sqrt());
    // Outside this range, the squares may have overflowed or vanished.
    let is_doubtful = |length: f64| !(1e-150..1e150).contains(&length);
    if fold(&lengths, false, |any, length| any | is_doubtful(length)) {
        let doubtful = lengths.iter_mut().enumerate().filter(|(_, length)| is_doubtful(**length));
        doubtful.for_each(|(row, length)| *length = at(left, row).hypot(at(right, row)));
    }
    lengths
}

pub fn on_float(function: Math, values: &[f64]) -> Vec<f64> {
    let slowly = |function: fn(f64) -> f64| map(values, function);
    // Takes `exact` for the values that are too large for the quick results.
    let mend = |mut results: Vec<f64>, limit: f64, exact: fn(f64) -> f64| {
        if exceeds(values, limit) {
            let large = results.iter_mut().zip(values).filter(|(_, value)| value.abs() > limit);
            large.for_each(|(result, &value)| *result = exact(value));
        }
        results
    };
    match function {
        Math::Negate => map(values, |x| -x),
        Math::Abs => map(values, f64::abs),
        Math::Sqrt => map(values, f64::sqrt),
        Math::Floor => map(values, f64::floor),
        Math::Sin => mend(
            map(
                values,
                #[inline(always)]
                |x| math::sin_cos(x).0,
            ),
            math::MAX_ANGLE,
            f64::sin,
        ),
        Math::Cos => mend(
            map(
                values,
                #[inline(always)]
                |x| math::sin_cos(x).1,
            ),
            math::MAX_ANGLE,
            f64::cos,
        ),
        Math::Exp => mend(map(values, math::exp), math::MAX_EXPONENT, f64::exp),
        Math::Cosh => {
            let cosh = map(
                values,
                #[inline(always)]
                |x| (math::exp(x) + math::exp(-x)) / 2.0,
            );
            mend(cosh, math::MAX_EXPONENT, f64::cosh)
        }
        Math::Tan => slowly(f64::tan),
        Math::Sinh => slowly(f64::sinh),
        Math::Log => slowly(f64::ln),
    }
}

pub fn exceeds(values: &[f64], limit: f64) -> bool {
    fold(values, 0u64, move |any, value| any | u64::from(value.abs() > limit)) != 0
}

pub fn on_ints<'a>(op: IntOp, left: &Column, right: &Column, step: Id) -> Column<'a> {
    if let Some(results) = left.narrow_ints().zip(right.narrow_ints()).and_then(|(a, b)| on_narrow(op, a, b))
    {
        return Column::new(results);
    }
    let (a, b) = (left.wide_ints(), right.wide_ints());
    let result = |row| match on_wide(op, at(&a, row), at(&b, row)) {
        Ok(value) => (value, GOOD),
        Err(_) if left.status(row) | right.status(row) != GOOD => (0, GOOD),
        Err(cause) => (0, cause.at(step)),
    };
    let (values, statuses) = (0..rows(&[left, right])).map(result).unzip();
    ints(values).worsened(statuses)
}

/// `None` unless every row is sure to have a result in 64 bits.
fn on_narrow(op: IntOp, left: &[i64], right: &[i64]) -> Option<Vec<i64>> {
    let bits = |values| u64::BITS - magnitudes(values, i64::unsigned_abs).leading_zeros();
    let shifts = || magnitudes(right, |shift| shift as u64);
    Some(match op {
        IntOp::Add if bits(left).max(bits(right)) < 63 => zip(left, right, i64::wrapping_add),
        IntOp::Subtract if bits(left).max(bits(right)) < 63 => zip(left, right, i64::wrapping_sub),
        IntOp::Multiply if bits(left) + bits(right) < 64 => zip(left, right, i64::wrapping_mul),
        IntOp::Remainder if !right.contains(&0) => zip(left, right, i64::wrapping_rem),
        IntOp::ShiftLeft if shifts().saturating_add(bits(left).into()) < 64 => {
            zip(left, right, |a, b| a << b)
        }
        IntOp::ShiftRight if shifts() < 64 => zip(left, right, |a, b| a >> b),
        IntOp::BitAnd => zip(left, right, |a, b| a & b),
        IntOp::BitOr => zip(left, right, |a, b| a | b),
        IntOp::Min => zip(left, right, i64::min),
        IntOp::Max => zip(left, right, i64::max),
        _ => return None,
    })
}

fn on_wide(op: IntOp, a: i128, b: i128) -> Result<i128, Cause> {
    match op {
        IntOp::Add => a.checked_add(b).ok_or(Cause::Overflow),
        IntOp::Subtract => a.checked_sub(b).ok_or(Cause::Overflow),
        IntOp::Multiply => a.checked_mul(b).ok_or(Cause::Overflow),
        IntOp::Remainder if b == 0 => Err(Cause::RemainderOfZero),
        IntOp::Remainder => Ok(a.wrapping_rem(b)),
        IntOp::ShiftLeft | IntOp::ShiftRight if b < 0 => Err(Cause::NegativeShift),
        IntOp::ShiftLeft if a == 0 => Ok(0),
        IntOp::ShiftLeft => (b < 128 && a << b >> b == a).then(|| a << b).ok_or(Cause::Overflow),
        IntOp::ShiftRight => Ok(a >> b.min(127)),
        IntOp::BitAnd => Ok(a & b),
        IntOp::BitOr => Ok(a | b),
        IntOp::Min => Ok(a.min(b)),
        IntOp::Max => Ok(a.max(b)),
    }
}

pub fn compare(comparison: Comparison, compared: Compared, left: &Column, right: &Column) -> Vec<u8> {
    let slowly = |order: &dyn Fn(usize) -> Option<Ordering>| {
        (0..rows(&[left, right])).map(|row| holds(comparison, order(row)).into()).collect()
    };
    match (compared, left.narrow_ints()) {
        (Compared::Singles, _) => compare_lanes::<f32>(comparison, left.values(), right.values()),
        (Compared::Floats, _) => compare_lanes::<f64>(comparison, left.values(), right.values()),
        (Compared::Ints, Some(ints)) if right.narrow_ints().is_some() => {
            compare_lanes(comparison, ints, right.values())
        }
        (Compared::Ints, _) => {
            let (a, b) = (left.wide_ints(), right.wide_ints());
            slowly(&|row| at(&a, row).partial_cmp(&at(&b, row)))
        }
        (Compared::IntWithFloat, Some(ints))
            if magnitudes(ints, i64::unsigned_abs) < 1 << f64::MANTISSA_DIGITS =>
        {
            compare_lanes(comparison, &map(ints, |int| int as f64), right.values())
        }
        (Compared::IntWithFloat, _) => {
            let ints = left.wide_ints();
            slowly(&|row| exact_order(at(&ints, row), at(right.values(), row)))
        }
    }
}

fn compare_lanes<T: Lane + PartialOrd>(comparison: Comparison, left: &[T], right: &[T]) -> Vec<u8> {
    match comparison {
        Comparison::Less => zip(left, right, |a, b| u8::from(a < b)),
        Comparison::AtMost => zip(left, right, |a, b| u8::from(a <= b)),
        Comparison::Equal => zip(left, right, |a, b| u8::from(a == b)),
        Comparison::Unequal => zip(left, right, |a, b| u8::from(a != b)),
        Comparison::Greater | Comparison::AtLeast => compare_lanes(comparison.mirrored(), right, left),
    }
}

fn exact_order(int: i128, float: f64) -> Option<Ordering> {
    let near = int as f64;
    // The greatest integers round to 2^127, which would saturate on the way back.
    let rounding = if near == i128::MAX as f64 { Ordering::Less } else { int.cmp(&(near as i128)) };
    near.partial_cmp(&float).map(|order| order.then(rounding))
}

fn holds(comparison: Comparison, order: Option<Ordering>) -> bool {
    match comparison {
        Comparison::Less => order.is_some_and(Ordering::is_lt),
        Comparison::AtMost => order.is_some_and(Ordering::is_le),
        Comparison::Greater => order.is_some_and(Ordering::is_gt),
        Comparison::AtLeast => order.is_some_and(Ordering::is_ge),
        Comparison::Equal => order.is_some_and(Ordering::is_eq),
        Comparison::Unequal => order.is_none_or(Ordering::is_ne),
    }
}

pub fn compare_texts<'a>(comparison: Comparison, constant: Option<&[u8]>, args: &[&Column]) -> Column<'a> {
    fn text<'c>(parts: &[&'c Column], row: usize) -> &'c [u8] {
        let [start, length] = [0, 1].map(|part| parts[part].values::<u32>()[row] as usize);
        parts[2].bytes().get(start..start + length).unwrap_or_default()
    }
    let order = |row| text(args, row).cmp(constant.unwrap_or_else(|| text(&args[3..], row)));
    let results = (0..args[0].len).map(|row| u8::from(holds(comparison, Some(order(row))))).collect();
    Column::new(results).after(&Vec::from_iter(args.iter().copied().skip(1).step_by(3)))
}
