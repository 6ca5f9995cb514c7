//! Bools, with SQL's third truth value, and the indexes that they select.

use super::column::{Cause, Column, GOOD, MISSING, Status, at, fault, is_fault, rows};
use super::simd::{map, zip};
use crate::expr::LumiMask;
use crate::expr::graph::Id;

pub fn not<'a>(bools: &Column, step: Id) -> Column<'a> {
    let doubt = |status| if status == MISSING { Cause::Doubt.at(step) } else { status };
    let statuses = bools.statuses.as_ref().map(|statuses| map(statuses, doubt).into());
    Column { statuses, ..Column::new(map(bools.bytes(), |truth| truth ^ 1)) }
}

/// "And" or "or", by the truth that `decides` it.
pub fn join<'a>(decides: bool, left: &Column, right: &Column) -> Column<'a> {
    let (a, b, decided) = (left.bytes(), right.bytes(), u8::from(decides));
    if left.statuses.is_none() && right.statuses.is_none() {
        return Column::new(if decides { zip(a, b, |a, b| a | b) } else { zip(a, b, |a, b| a & b) });
    }
    let join = |row| match (left.status(row), right.status(row)) {
        (GOOD, _) if at(a, row) == decided => (decided, GOOD),
        (first, _) if is_fault(first) => (0, first),
        (_, GOOD) if at(b, row) == decided => (decided, GOOD),
        // The other side keeps "and" from being true, so no event hangs on a doubt.
        (MISSING, other) | (other, MISSING) if !decides && !is_fault(other) => (0, MISSING),
        (first, second) => (decided ^ 1, first.max(second)),
    };
    let (values, statuses) = (0..rows(&[left, right])).map(join).unzip();
    Column::new::<u8>(values).worsened(statuses)
}

pub fn has<'a>(any: &Column) -> Column<'a> {
    let Some(statuses) = &any.statuses else { return Column::new(vec![1u8; any.len]) };
    Column::new(map(statuses, |status| u8::from(status == GOOD))).worsened(map(statuses, fault))
}

/// For each row, 1 if it is known to be true.
pub fn truths<'c>(bools: &'c Column) -> std::borrow::Cow<'c, [u8]> {
    match &bools.statuses {
        None => bools.bytes().into(),
        Some(statuses) => {
            zip(bools.bytes(), statuses, |truth, status| truth & u8::from(status == GOOD)).into()
        }
    }
}

/// For each row, 1 unless it is known to be `decided` or has a fault.
pub fn undecided(decided: bool, bools: &Column) -> Vec<u8> {
    let is_open = move |truth: u8, status: Status| match status {
        GOOD => truth ^ u8::from(decided),
        _ => u8::from(!is_fault(status)),
    };
    zip(bools.bytes(), bools.statuses.as_ref().map_or(&[GOOD][..], |statuses| statuses), is_open)
}

/// The rows in which `mask` is 1.
pub fn index_of(mask: &[u8]) -> Vec<u32> {
    /// For each byte, the positions of its ones.
    static ONES: [[u32; 8]; 256] = {
        let (mut table, mut at) = ([[0; 8]; 256], 0);
        while at < 256 * 8 {
            let (byte, bit) = (at / 8, at % 8);
            if byte >> bit & 1 == 1 {
                table[byte][(byte as u32 & ((1 << bit) - 1)).count_ones() as usize] = bit as u32;
            }
            at += 1;
        }
        table
    };
    let (groups, rest) = mask.as_chunks::<8>();
    let mut index = vec![0; mask.len() + 8];
    let mut count = 0;
    for (group, first) in groups.iter().zip((0u32..).step_by(8)) {
        // These products gather the eight bits into the highest byte, and their sum.
        let bytes = u64::from_le_bytes(*group);
        let (bits, ones) =
            (bytes.wrapping_mul(0x0102_0408_1020_4080) >> 56, bytes.wrapping_mul(u64::MAX / 255) >> 56);
        index[count..count + 8].copy_from_slice(&ONES[bits as usize].map(|bit| first + bit));
        count += ones as usize;
    }
    index.truncate(count);
    index.extend(
        (8 * groups.len() as u32..).zip(rest).filter_map(|(row, &truth)| (truth == 1).then_some(row)),
    );
    index
}

/// The number of ones before each row of `mask`, and in all.
pub fn ranks(mask: &[u8]) -> Vec<u32> {
    let (groups, rest) = mask.as_chunks::<8>();
    let mut ranks = vec![0; mask.len() + 1];
    let (whole, last) = ranks[1..].as_chunks_mut::<8>();
    let mut before = 0;
    super::simd::vectorised(
        #[inline(always)]
        || {
            for (ranks, group) in whole.iter_mut().zip(groups) {
                // Each byte of the product is the sum of the bytes up to it.
                let sums = u64::from_le_bytes(*group).wrapping_mul(u64::MAX / 255).to_le_bytes();
                for (rank, sum) in ranks.iter_mut().zip(sums) {
                    *rank = before + u32::from(sum);
                }
                before += u32::from(sums[7]);
            }
        },
    );
    for (rank, &truth) in last.iter_mut().zip(rest) {
        before += u32::from(truth);
        *rank = before;
    }
    ranks
}

/// An index into `yes` and `no`, end to end.
pub fn either<'a>(condition: &Column, yes: &Column, no: &Column) -> Column<'a> {
    let (truths, last_yes, last_no) =
        (condition.bytes(), yes.len.saturating_sub(1), no.len.saturating_sub(1));
    let place = |row: usize| {
        std::hint::select_unpredictable(at(truths, row) == 1, row.min(last_yes), yes.len + row.min(last_no))
            as u32
    };
    Column::new((0..rows(&[condition, yes, no])).map(place).collect()).after(&[condition])
}

pub fn lumis<'a>(mask: &LumiMask, runs: &Column, blocks: &Column, step: Id) -> Column<'a> {
    let (run_numbers, block_numbers) = (runs.wide_ints(), blocks.wide_ints());
    let mut last = None;
    let mut is_kept = |row| {
        let key = (at(&run_numbers, row), at(&block_numbers, row));
        let look_up = || {
            i64::try_from(key.0).ok().zip(key.1.try_into().ok()).is_some_and(|it| mask.contains(it.0, it.1))
        };
        let (_, is_kept) =
            last.insert(last.filter(|(other, _)| *other == key).unwrap_or_else(|| (key, look_up())));
        u8::from(*is_kept)
    };
    let kept = Column::new((0..rows(&[runs, blocks])).map(&mut is_kept).collect()).after(&[runs, blocks]);
    let lacking = |status| if status == GOOD { GOOD } else { Cause::NoLumis.at(step).max(status) };
    Column { statuses: kept.statuses.as_ref().map(|statuses| map(statuses, lacking).into()), ..kept }
}
