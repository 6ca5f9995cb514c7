//! Indexes: following them, and making them for the items of lists.

use std::collections::HashSet;

use super::column::{
    Cause, Column, Data, GOOD, Lane, MISSING, Status, at, fault, fault_in_selecting, spans, with_values,
};
use super::logic::{ranks, truths};
use super::simd::{map, vectorised, zip};
use crate::expr::MAX_COMBINATIONS;
use crate::expr::graph::Id;

/// Lists are written this many items at a time, past their ends. Most then need no loop, whose end the processor
/// could not foresee.
const STRIDE: usize = 16;

pub fn gather<'a>(source: &Column, index: &Column) -> Column<'a> {
    let rows = index.values::<u32>();
    let column =
        with_values!(&source.data, values => Column::new(pick(values, rows)), Column::shape(index.len));
    let Some(statuses) = &source.statuses else { return column.after(&[index]) };
    let picked = pick(statuses, rows);
    column.worsened(match &index.statuses {
        Some(own) => zip(own, &picked, |own, picked| if own == GOOD { picked } else { own }),
        None => picked,
    })
}

/// A row past the end gives any value.
fn pick<T: Lane>(values: &[T], rows: &[u32]) -> Vec<T> {
    let Some(last) = values.len().checked_sub(1) else { return vec![T::default(); rows.len()] };
    rows.iter().map(|&row| values[last.min(row as usize)]).collect()
}

pub fn stack<'a>(are_integers: bool, parts: &[&Column]) -> Column<'a> {
    fn concat<T: Lane>(_: &[T], parts: &[&Column]) -> Vec<T> {
        Vec::from_iter(parts.iter().map(|part| part.values())).concat()
    }
    let shape = || Column::shape(parts.iter().map(|part| part.len).sum());
    let column = if are_integers && parts.iter().any(|part| part.narrow_ints().is_none()) {
        Column::new(Vec::from_iter(parts.iter().map(|part| part.wide_ints())).concat())
    } else {
        with_values!(&parts[0].data, first => Column::new(concat(first, parts)), shape())
    };
    if parts.iter().all(|part| part.statuses.is_none()) {
        return column;
    }
    column.worsened(parts.iter().flat_map(|part| (0..part.len).map(|row| part.status(row))).collect())
}

/// The offsets of lists of these `lengths`, or `None` if they have over `limit` items.
pub fn offsets<'a>(lengths: &Column, limit: usize) -> Option<Column<'a>> {
    let good = lengths
        .statuses
        .as_ref()
        .map(|it| zip(lengths.values(), it, |n: u32, status| n * u32::from(status == GOOD)));
    let mut offsets = vec![0; lengths.len + 1];
    let mut total = 0;
    for (offset, &length) in offsets[1..].iter_mut().zip(good.as_deref().unwrap_or(lengths.values())) {
        total += u64::from(length);
        *offset = total as u32;
    }
    (total <= limit.min(i32::MAX as usize) as u64).then(|| Column::offsets(offsets).after(&[lengths]))
}

pub fn lengths(offsets: &[u32]) -> Vec<u32> {
    if offsets.len() == 1 {
        Vec::new()
    } else {
        zip(&offsets[1..], &offsets[..offsets.len() - 1], u32::wrapping_sub)
    }
}

pub fn agree<'a>(lists: &[&Column], step: Id) -> Column<'a> {
    let first = Column::new(lists[0].values::<u32>().to_vec()).after(lists);
    if lists.iter().all(|list| list.bytes() == first.bytes()) {
        return first;
    }
    let differs =
        |row: usize| lists.iter().any(|list| list.values::<u32>()[row] != first.values::<u32>()[row]);
    let status = |row| if first.status(row) == GOOD && differs(row) { Cause::Lengths.at(step) } else { GOOD };
    let statuses = (0..first.len).map(status).collect();
    first.worsened(statuses)
}

pub fn total(offsets: &[u32]) -> usize {
    offsets[offsets.len() - 1] as usize
}

/// Writes `first`, then each value `step` more, to at least `count` places of `index` from `from` on.
#[inline(always)]
fn write_run(index: &mut [u32], from: usize, count: usize, first: u32, step: u32) {
    let mut done = 0;
    loop {
        for (lane, place) in index[from + done..][..STRIDE].iter_mut().enumerate() {
            *place = first.wrapping_add(step * (done + lane) as u32);
        }
        done += STRIDE;
        if done >= count {
            return;
        }
    }
}

/// An index with a row for each item, which `write` fills list by list.
#[inline(always)]
fn for_items(offsets: &[u32], write: impl Fn(&mut [u32], usize, std::ops::Range<usize>)) -> Vec<u32> {
    let mut all = vec![0; total(offsets) + STRIDE];
    let index = &mut all[..];
    vectorised(
        #[inline(always)]
        move || {
            for (row, ends) in offsets.windows(2).enumerate() {
                write(index, row, ends[0] as usize..ends[1] as usize);
            }
        },
    );
    all.truncate(total(offsets));
    all
}

pub fn parents(offsets: &[u32]) -> Vec<u32> {
    for_items(
        offsets,
        #[inline(always)]
        |index, row, items| write_run(index, items.start, items.len(), row as u32, 0),
    )
}

pub fn ranges(starts: &[u32], offsets: &[u32]) -> Vec<u32> {
    for_items(
        offsets,
        #[inline(always)]
        |index, row, items| write_run(index, items.start, items.len(), starts[row], 1),
    )
}

/// `parts` has the starts and the lengths of each list.
pub fn concat(offsets: &[u32], parts: &[&Column]) -> Vec<u32> {
    let parts =
        Vec::from_iter(parts.chunks(2).map(|part| (part[0].values::<u32>(), part[1].values::<u32>())));
    for_items(
        offsets,
        #[inline(always)]
        |index, row, mut items| {
            for (starts, lengths) in &parts {
                let count = items.len().min(lengths[row] as usize);
                write_run(index, items.start, count, starts[row], 1);
                items.start += count;
            }
        },
    )
}

pub fn item<'a>(starts: &Column, lengths: &Column, keys: &Column) -> Column<'a> {
    let position = |key: i128| u32::try_from(key).unwrap_or(u32::MAX);
    let positions = match keys.narrow_ints() {
        Some(keys) => map(keys, |key| (key as u64).min(u32::MAX.into()) as u32),
        None => map(keys.values(), position),
    };
    let statuses =
        zip(&positions, lengths.values(), |position, length: u32| MISSING * Status::from(position >= length));
    Column::new(zip(starts.values(), &positions, u32::wrapping_add))
        .worsened(statuses)
        .after(&[lengths, keys])
}

/// For each list, the worst of what `judge` makes of its items' statuses.
pub fn worst(offsets: &[u32], items: &Column, judge: impl Fn(Status) -> Status) -> Vec<Status> {
    let Some(statuses) = items.statuses.as_ref().filter(|all| all.iter().any(|&it| judge(it) != GOOD)) else {
        return Vec::new();
    };
    spans(offsets)
        .map(|items| statuses[items].iter().map(|&status| judge(status)).max().unwrap_or(GOOD))
        .collect()
}

pub fn keep<'a>(lists: &Column, mask: &Column) -> Column<'a> {
    let offsets = pick(&ranks(&truths(mask)), lists.values());
    Column::offsets(offsets).after(&[lists]).worsened(worst(lists.values(), mask, fault_in_selecting))
}

pub fn flatten<'a>(outer: &Column, inner: &Column) -> Column<'a> {
    Column::offsets(pick(inner.values(), outer.values())).after(&[outer]).worsened(worst(
        outer.values(),
        inner,
        fault,
    ))
}

/// Keys that are missing or NaN come last.
pub fn order<T: PartialOrd>(offsets: &[u32], keys: &[T], statuses: &Column) -> Vec<u32> {
    let key = |&row: &u32| {
        Some(&keys[row as usize])
            .filter(|key| statuses.status(row as usize) == GOOD && key.partial_cmp(key).is_some())
    };
    let mut index = Vec::from_iter(0..total(offsets) as u32);
    for items in spans(offsets) {
        index[items].sort_by(|a, b| match (key(a), key(b)) {
            (Some(a), Some(b)) => a.partial_cmp(b).expect("neither is NaN"),
            (a, b) => a.is_none().cmp(&b.is_none()),
        });
    }
    index
}

pub fn lacking<'a>(offsets: &[u32], own: &Column, [starts, lengths, others]: [&Column; 3]) -> Column<'a> {
    /// Longer lists are hashed.
    const SEARCHED: usize = 32;
    let (own_ids, other_ids) = (own.values::<u64>(), others.values::<u64>());
    let mut mask = vec![1u8; own.len];
    let mut statuses = own.statuses.as_ref().map_or_else(|| vec![GOOD; own.len], |all| map(all, fault));
    let mut known = Vec::new();
    for (row, items) in spans(offsets).enumerate().filter(|(_, items)| !items.is_empty()) {
        let start = starts.values::<u32>()[row] as usize;
        let rows = start..start + lengths.values::<u32>()[row] as usize;
        known.clear();
        known
            .extend(rows.clone().filter(|&other| others.status(other) == GOOD).map(|other| other_ids[other]));
        let hashed = (known.len() > SEARCHED).then(|| HashSet::<_>::from_iter(&known));
        for item in items.clone() {
            let is_known = hashed
                .as_ref()
                .map_or_else(|| known.contains(&own_ids[item]), |it| it.contains(&own_ids[item]));
            mask[item] = u8::from(!is_known || own.status(item) != GOOD);
        }
        statuses[items.start] =
            rows.map(|other| fault(others.status(other))).fold(statuses[items.start], Status::max);
    }
    Column::new(mask).worsened(statuses)
}

/// The ways to choose `size` of `count`, or `None` if they are over the limit.
fn binomial(count: u32, size: usize) -> Option<u32> {
    let Some(unchosen) = u64::from(count).checked_sub(size as u64) else { return Some(0) };
    let next = |ways: u64, chosen| {
        Some(ways * (unchosen + chosen) / chosen).filter(|&it| it <= MAX_COMBINATIONS as u64)
    };
    (1..=size as u64).try_fold(1, next).map(|ways| ways as u32)
}

pub fn choices<'a>(size: usize, lengths: &Column, step: Id) -> Column<'a> {
    let longest = super::simd::fold(lengths.values(), 0, u32::max);
    // It stops before the first length with too many.
    let table = Vec::from_iter((0..=longest).map_while(|count| binomial(count, size)));
    let ways = Column::new(pick(&table, lengths.values())).after(&[lengths]);
    if (longest as usize) < table.len() {
        return ways;
    }
    let is_over =
        |row| lengths.status(row) == GOOD && at::<u32>(lengths.values(), row) as usize >= table.len();
    ways.worsened(
        (0..lengths.len).map(|row| if is_over(row) { Cause::TooMany.at(step) } else { GOOD }).collect(),
    )
}

/// The index of one `member` of each choice of `size`, from the lists with the offsets `from`.
pub fn member(size: usize, member: usize, from: &[u32], offsets: &[u32]) -> Vec<u32> {
    let mut table = table(size, member, from, offsets);
    let end = table.len();
    table.extend([0; STRIDE]);
    let table = &table[..];
    for_items(
        offsets,
        #[inline(always)]
        move |index, row, ways| {
            let (own, last) = (&table[end - ways.len()..], from[row + 1]);
            let mut done = 0;
            loop {
                let distances: [u32; STRIDE] = own[done..][..STRIDE].try_into().expect("that is its length");
                for (place, distance) in index[ways.start + done..][..STRIDE].iter_mut().zip(distances) {
                    *place = last.wrapping_sub(distance);
                }
                done += STRIDE;
                if done >= ways.len() {
                    return;
                }
            }
        },
    )
}

/// `args` are the offsets of the lists and of their choices, and the index of one choice from each.
pub fn member_of_one(size: usize, member: usize, args: &[&Column]) -> Vec<u32> {
    let (from, offsets, chosen) = (args[0].values(), args[1].values(), args[2].values::<u32>());
    let table = table(size, member, from, offsets);
    let index = |((last, end), chosen): ((&u32, &u32), &u32)| {
        let distance = table.get(table.len().wrapping_sub(end.wrapping_sub(*chosen) as usize));
        last.wrapping_sub(distance.copied().unwrap_or(0))
    };
    from[1..].iter().zip(&offsets[1..]).zip(chosen).map(index).collect()
}

/// The [`distances`] for the longest list.
///
/// Counted back from the end of their list, the choices from a short list are the last of those from a longer one.
/// So one table serves all lists.
fn table(size: usize, member: usize, from: &[u32], offsets: &[u32]) -> Vec<u32> {
    let counts = zip(&lengths(from), &lengths(offsets), |items, ways| if ways == 0 { 0 } else { items });
    distances(super::simd::fold(&counts, 0, u32::max), size, member)
}

/// For each choice of `size` from `count` items, in lexicographic order, how far `member` is from the end.
fn distances(count: u32, size: usize, member: usize) -> Vec<u32> {
    if (count as usize) < size {
        return Vec::new();
    }
    let later = if member == 0 { Vec::new() } else { distances(count - 1, size - 1, member - 1) };
    let mut ways = u64::from(binomial(count - 1, size - 1).expect("they are fewer than the whole"));
    let mut all = Vec::with_capacity(ways as usize * count as usize / size + STRIDE);
    for first in (size as u32..=count).rev() {
        match member {
            0 => all.resize(all.len() + ways as usize, first),
            _ => all.extend_from_slice(&later[later.len() - ways as usize..]),
        }
        ways = ways * u64::from(first - size as u32) / u64::from(first - 1).max(1);
    }
    all
}
