//! Finds the events of a damaged file that cannot be read, so that a loop can go round them.

use std::ops::Range;

use super::{BlockReader, Plan};
use crate::{Error, ErrorKind, Result};

/// Events that damage has made unreadable.
#[derive(Clone, Debug)]
pub struct Lost {
    /// Their positions in the data set.
    pub positions: Range<u64>,
    /// Where the damage is, and what.
    pub cause: Error,
}

impl std::fmt::Display for Lost {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "the events {}:{} are lost to damage in {}",
            self.positions.start, self.positions.end, self.cause
        )
    }
}

impl Plan {
    /// Reads all wanted branches of `positions`, and gives the events that are lost with a plan that skips them.
    /// Damage to what describes a file or a branch is still an error.
    pub fn salvage(&self, positions: Range<u64>) -> Result<(Self, Vec<Lost>)> {
        let mut all: Vec<Lost> = Vec::new();
        let sink = |lost: Vec<Lost>| {
            for next in lost {
                match all.last_mut() {
                    Some(last)
                        if last.positions.end == next.positions.start
                            && are_one(&last.cause, &next.cause) =>
                    {
                        last.positions.end = next.positions.end
                    }
                    _ => all.push(next),
                }
            }
            Ok(())
        };
        let pool = &self.data().reading().options.pool;
        pool.in_order(self.cuts(positions), || Ok(self.reader()), find, sink)?;
        self.forget_unmatched();
        Ok((Self(self.0.clone(), all.iter().map(|lost| lost.positions.clone()).collect()), all))
    }
}

/// Halves `positions` until each part is sound, or begins and ends in the same damage.
fn find(reader: &mut BlockReader, positions: Range<u64>) -> Result<Vec<Lost>> {
    let Range { start, end } = positions;
    if damage(reader, start..end)?.is_none() {
        return Ok(Vec::new());
    }
    match (damage(reader, start..start + 1)?, damage(reader, end - 1..end)?) {
        (Some(cause), Some(last)) if are_one(&cause, &last) => Ok(vec![Lost { positions, cause }]),
        _ if end - start == 1 => Ok(Vec::new()),
        _ => {
            Ok([find(reader, start..start.midpoint(end))?, find(reader, start.midpoint(end)..end)?].concat())
        }
    }
}

fn damage(reader: &mut BlockReader, mut positions: Range<u64>) -> Result<Option<Error>> {
    let wanted = reader.plan.wanted().len();
    let mut read = || {
        while let Some(mut block) = reader.next(&mut positions)? {
            block.events()?;
            (0..wanted).try_for_each(|wanted| block.read(wanted).map(drop))?;
        }
        Ok::<_, Error>(())
    };
    match read() {
        Err(error) if error.kind() == ErrorKind::Damaged => Ok(Some(error)),
        other => other.map(|()| None),
    }
}

fn are_one(cause: &Error, other: &Error) -> bool {
    cause.to_string() == other.to_string()
}

/// What is left of `range` without `skipped`, which ascend.
pub(super) fn without(range: Range<u64>, skipped: &[Range<u64>]) -> Vec<Range<u64>> {
    let (mut left, mut start) = (Vec::new(), range.start);
    let near = &skipped[skipped.partition_point(|gap| gap.end <= range.start)..];
    for gap in near.iter().take_while(|gap| gap.start < range.end) {
        left.push(start..gap.start);
        start = gap.end;
    }
    left.push(start..range.end);
    left.retain(|range| !range.is_empty());
    left
}
