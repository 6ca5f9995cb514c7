//! One value for each list. Items that are missing are skipped.

use super::column::{Cause, Column, GOOD, MISSING, Status, fault, fault_in_selecting, spans};
use super::lists::{lengths, worst};
use super::logic::{has, ranks, truths, undecided};
use super::numbers::ints;
use super::simd::{map, vectorised, zip};
use crate::expr::graph::{Id, Reduction};

pub fn reduce<'a>(reduction: Reduction, lists: &Column, items: &Column, step: Id) -> Column<'a> {
    let offsets = lists.values::<u32>();
    let counts = |mask: &[u8]| {
        let ranks = ranks(mask);
        lengths(&Vec::from_iter(offsets.iter().map(|&offset| ranks[offset as usize])))
    };
    let results = match reduction {
        Reduction::Len => Column::new(map(&counts(has(items).bytes()), i64::from)),
        Reduction::Count => Column::new(map(&counts(&truths(items)), i64::from)).worsened(worst(
            offsets,
            items,
            fault_in_selecting,
        )),
        Reduction::Any => {
            let any = map(&counts(&truths(items)), |count| u8::from(count > 0));
            let vetoes = worst(offsets, items, fault_in_selecting).into_iter().zip(&any);
            let vetoes = vetoes.map(|(veto, &any)| if any == 0 { veto } else { GOOD }).collect();
            Column::new(any).worsened(vetoes)
        }
        Reduction::All => {
            let falsehoods = map(&undecided(false, items), |is_open| is_open ^ 1);
            Column::new(map(&counts(&falsehoods), |count| u8::from(count == 0)))
        }
        Reduction::SumInts => sum_ints(offsets, items, step),
        Reduction::SumFloats => {
            let good = replace_gaps(items.values(), items, 0.0);
            let values = good.as_deref().unwrap_or(items.values());
            Column::new(
                spans(offsets).map(|items| values[items].iter().fold(0.0, |sum, it| sum + it)).collect(),
            )
        }
        Reduction::Best { is_max, are_integers } => {
            let positions = match (are_integers, items.narrow_ints()) {
                (false, _) if items.statuses.is_none() && is_max => {
                    best_floats(offsets, items.values(), |it| -it)
                }
                (false, _) if items.statuses.is_none() => best_floats(offsets, items.values(), |it| it),
                (false, _) => best::<f64>(is_max, offsets, items.values(), items),
                (true, Some(values)) => best(is_max, offsets, values, items),
                (true, None) => best::<i128>(is_max, offsets, items.values(), items),
            };
            let statuses = map(&positions, |position| MISSING * Status::from(position < 0));
            Column::new(positions).worsened(statuses)
        }
    };
    results.worsened(worst(offsets, items, fault)).after(&[lists])
}

/// The `values` of `items` with `neutral` where they have none, unless all have one.
fn replace_gaps<T: Copy + Default>(values: &[T], items: &Column, neutral: T) -> Option<Vec<T>> {
    let statuses = items.statuses.as_ref()?;
    Some(zip(values, statuses, |value, status| if status == GOOD { value } else { neutral }))
}

fn sum_ints<'a>(offsets: &[u32], items: &Column, step: Id) -> Column<'a> {
    if let (Some(values), None) = (items.narrow_ints(), &items.statuses) {
        return ints(
            spans(offsets).map(|items| values[items].iter().map(|&it| i128::from(it)).sum()).collect(),
        );
    }
    let values = items.wide_ints();
    let sum = |rows: std::ops::Range<usize>| {
        let sum = rows
            .filter(|&row| items.status(row) == GOOD)
            .try_fold(0i128, |sum, row| sum.checked_add(values[row]));
        sum.map_or((0, Cause::Overflow.at(step)), |sum| (sum, GOOD))
    };
    let (sums, statuses) = spans(offsets).map(sum).unzip();
    ints(sums).worsened(statuses)
}

/// The position of the first best item of each list, or -1. NaN wins only over missing items.
fn best<T: PartialOrd>(is_max: bool, offsets: &[u32], values: &[T], items: &Column) -> Vec<i64> {
    let is_nan = |value: &T| value.partial_cmp(value).is_none();
    let beats =
        |new: &T, old: &T| (if is_max { new > old } else { new < old }) || is_nan(old) && !is_nan(new);
    let position = |rows: std::ops::Range<usize>| {
        let good = rows.clone().filter(|&row| items.status(row) == GOOD);
        let best = good.reduce(|old, new| if beats(&values[new], &values[old]) { new } else { old });
        best.map_or(-1, |row| (row - rows.start) as i64)
    };
    spans(offsets).map(position).collect()
}

/// Like [`best`], for the least `key` of floats that are all there.
#[inline(always)]
fn best_floats(offsets: &[u32], values: &[f64], key: impl Fn(f64) -> f64) -> Vec<i64> {
    const LANES: usize = 16;
    let mut all = vec![0; offsets.len() - 1];
    let positions = &mut all[..];
    vectorised(
        #[inline(always)]
        move || {
            for (position, rows) in positions.iter_mut().zip(spans(offsets)) {
                let list = &values[rows];
                // Only the group that holds the best is searched one item at a time.
                let (mut least, mut from) = (f64::INFINITY, 0);
                if list.len() > LANES {
                    let (groups, _) = list.as_chunks::<LANES>();
                    let mut lanes = [f64::INFINITY; LANES];
                    for group in groups.iter().chain(list.last_chunk()) {
                        for (lane, &value) in lanes.iter_mut().zip(group) {
                            *lane = if key(value) < *lane { key(value) } else { *lane };
                        }
                    }
                    let best = lanes.into_iter().fold(f64::INFINITY, |a, b| if b < a { b } else { a });
                    let holds_best =
                        |group: &[f64; LANES]| group.iter().fold(false, |any, &it| any | (key(it) == best));
                    from = LANES * groups.iter().position(holds_best).unwrap_or(groups.len());
                }
                *position = -1;
                for (at, &value) in list.iter().enumerate().skip(from).take(LANES) {
                    *position = std::hint::select_unpredictable(key(value) < least, at as i64, *position);
                    least = if key(value) < least { key(value) } else { least };
                }
                if *position < 0 && !list.is_empty() {
                    *position = list.iter().position(|value| !value.is_nan()).unwrap_or(0) as i64;
                }
            }
        },
    );
    all
}
