//! Finds places in the stored arrays, and loads what is there.

use std::borrow::Cow;
use std::ops::Range;

use super::column::{Cause, Column, Data, GOOD, Lane, MISSING, Status};
use super::simd::{fold, map};
use crate::expr::Events;
use crate::expr::graph::Id;
use crate::{Array, Scalar};

/// The place of the values `range` of `array`, below any options. They are for the good rows of `outer`.
pub fn place<'a>(array: &'a Array, range: Range<usize>, outer: &Column) -> Column<'a> {
    let Array::Option { index, items } = array else {
        return Column { len: outer.len, data: Data::Place(array, range), statuses: outer.statuses.clone() };
    };
    let index = &index[range];
    let there = || index.iter().filter(|&&at| at >= 0).map(|&at| at as usize);
    let range = there().next().zip(there().next_back()).map_or(0..0, |(first, last)| first..last + 1);
    let statuses = scatter(map(index, |at| MISSING * Status::from(at < 0)).into(), outer).into_owned();
    place(items, range, &Column::shape(outer.len).after(&[outer]).worsened(statuses))
}

/// Puts `values` in the good rows of `place`.
fn scatter<'a, T: Lane>(values: Cow<'a, [T]>, place: &Column) -> Cow<'a, [T]> {
    let Some(statuses) = &place.statuses else { return values };
    let mut values = values.iter().copied();
    statuses
        .iter()
        .map(|&status| if status == GOOD { values.next() } else { None }.unwrap_or_default())
        .collect()
}

fn loaded<'a, T: Lane>(values: Cow<'a, [T]>, place: &Column) -> Column<'a> {
    Column { len: place.len, data: T::data(scatter(values, place)), statuses: place.statuses.clone() }
}

pub fn contents<'a>(place: &Column<'a>) -> (&'a Array, Range<usize>) {
    let Data::Place(array, range) = &place.data else { unreachable!("it is a place") };
    (array, range.clone())
}

pub fn field<'a>(records: &Column<'a>, at: usize) -> Column<'a> {
    let (array, range) = contents(records);
    place(&array.children()[at], range, records)
}

pub fn items<'a>(lists: &Column<'a>) -> Column<'a> {
    let (array, range) = contents(lists);
    let (items, range) = array.items(range).expect("they are lists");
    place(items, range.clone(), &Column::shape(range.len()))
}

/// `None` if the items are too many for an index.
pub fn offsets<'a>(lists: &Column) -> Option<Column<'a>> {
    let (array, range) = contents(lists);
    let items = array.items(range.clone()).expect("they are lists").1;
    i32::try_from(items.len()).ok()?;
    let mut offsets = match array {
        Array::List { offsets, .. } => {
            map(&offsets[range.start..=range.end], move |it| (it - items.start as i64) as u32)
        }
        Array::Fixed { size, .. } => (0..=range.len()).map(|row| (row * size) as u32).collect(),
        _ => unreachable!("they are lists"),
    };
    if let Some(statuses) = &lists.statuses {
        let ends = statuses.iter().scan(0, |good, &status| {
            *good += usize::from(status == GOOD);
            Some(offsets[*good])
        });
        offsets = [0].into_iter().chain(ends).collect();
    }
    Some(Column::offsets(offsets).after(&[lists]))
}

pub fn load<'a>(place: &Column<'a>) -> Column<'a> {
    let (Array::Scalars(scalar, buffer), range) = contents(place) else { unreachable!("they are numbers") };
    match scalar.width() {
        1 if *scalar == Scalar::Bool && fold(&buffer[range.clone()], 0, |bits, byte| bits | byte) > 1 => {
            loaded(map(&buffer[range], |byte| u8::from(byte != 0)).into(), place)
        }
        1 => loaded::<u8>(buffer.as_slice()[range].into(), place),
        2 => loaded::<u16>(buffer.as_slice()[range].into(), place),
        4 => loaded::<u32>(buffer.as_slice()[range].into(), place),
        _ => loaded::<u64>(buffer.as_slice()[range].into(), place),
    }
}

pub fn load_wide<'a>(place: &Column<'a>, is_signed: bool, step: Id) -> Column<'a> {
    let (array, range) = contents(place);
    let value =
        |at| i128::from_le_bytes(array.value_bytes(at).and_then(|it| it.try_into().ok()).expect("16 bytes"));
    let column = loaded::<i128>(range.map(value).collect(), place);
    let status = |value: i128| if value < 0 && !is_signed { Cause::HugeInteger.at(step) } else { GOOD };
    let statuses = map(column.values(), status);
    column.worsened(statuses)
}

/// Each row's position in the array, counted from the first of these rows.
pub fn positions<'a>(place: &Column<'a>) -> Column<'a> {
    loaded::<u32>((0..contents(place).1.len() as u32).collect(), place)
}

/// `args` has the collections, indices and events of references, then the starts and lengths of each target.
pub fn follow<'a>(
    target_of: impl Fn(usize, u8) -> Option<usize>,
    targets: &[usize],
    args: &[&Column],
    step: Id,
) -> Column<'a> {
    let (collections, indices, events) = (args[0].bytes(), args[1].values::<i32>(), args[2].values::<u32>());
    let mut last = None;
    let mut find = |row: usize| {
        if args[1].status(row) != GOOD || indices[row] < 0 {
            return Err(args[1].status(row).max(MISSING));
        }
        let (event, index) = (events[row] as usize, indices[row] as u32);
        let key = (event, collections[row]);
        let (_, target) =
            last.insert(last.filter(|(it, _)| *it == key).unwrap_or_else(|| (key, target_of(key.0, key.1))));
        let target = target.ok_or(Cause::NoTarget.at(step))?;
        let at = targets.iter().position(|&other| other == target).ok_or(Cause::NoField.at(step))?;
        match (args[3 + 2 * at], args[4 + 2 * at]) {
            (_, lengths) if lengths.status(event) != GOOD => Err(Cause::NoTarget.at(step)),
            (_, lengths) if index >= lengths.values()[event] => Err(Cause::PastTheEnd.at(step)),
            (starts, _) => Ok(starts.values::<u32>()[event] + index),
        }
    };
    let (index, statuses) =
        (0..args[1].len).map(|row| find(row).map_or_else(|it| (0, it), |it| (it, GOOD))).unzip();
    Column::new::<u32>(index).worsened(statuses)
}

pub fn entries<'a>(events: &dyn Events, rows: Range<usize>) -> Column<'a> {
    Column::new(rows.map(|row| events.entry(row) as i64).collect())
}
