//! The entries or indices of some events, which cost nothing while they count up by one.

use std::ops::Range;

/// A number for each of some events, such as its entry in a stream.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Positions {
    /// These, in order.
    Range(Range<u64>),
    /// These, with [`MISSING`](Self::MISSING) for an event that has none.
    Listed(Vec<u64>),
}

impl Positions {
    /// Stands for no number.
    pub const MISSING: u64 = u64::MAX;

    /// The number of events.
    #[inline]
    pub fn len(&self) -> usize {
        match self {
            Self::Range(range) => (range.end - range.start) as usize,
            Self::Listed(list) => list.len(),
        }
    }

    /// Whether there is no event.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// That of event number `at`.
    #[inline]
    pub fn get(&self, at: usize) -> Option<u64> {
        match self {
            Self::Range(range) => Some(range.start + at as u64),
            Self::Listed(list) => Some(list[at]).filter(|&it| it != Self::MISSING),
        }
    }

    /// Adds that of one more event.
    #[inline]
    pub fn push(&mut self, number: u64) {
        match self {
            Self::Range(range) if range.end == number => range.end += 1,
            Self::Range(range) if range.is_empty() => *range = number..number + 1,
            Self::Range(range) => *self = Self::Listed(range.clone().chain([number]).collect()),
            Self::Listed(list) => list.push(number),
        }
    }

    /// That of each event.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Option<u64>> + ExactSizeIterator + Clone {
        (0..self.len()).map(|at| self.get(at))
    }

    /// The number of events that have none.
    pub fn missing(&self) -> usize {
        if let Self::Listed(list) = self { list.iter().filter(|&&it| it == Self::MISSING).count() } else { 0 }
    }

    /// The shortest range that holds them all, unless there is none.
    pub fn bounds(&self) -> Option<Range<u64>> {
        match self {
            Self::Range(range) => Some(range.clone()).filter(|range| !range.is_empty()),
            Self::Listed(list) => {
                // `MISSING` is never the least, and one past it is 0.
                let widen =
                    |(start, end): (u64, u64), &it: &u64| (start.min(it), end.max(it.wrapping_add(1)));
                let (start, end) = list.iter().fold((u64::MAX, 0), widen);
                (start < end).then_some(start..end)
            }
        }
    }

    /// Each stretch that counts up by one, and `None` for each event that has no number.
    pub fn runs(&self) -> impl Iterator<Item = Option<Range<u64>>> {
        let (range, list) = match self {
            Self::Range(range) => (Some(range.clone()).filter(|range| !range.is_empty()), &[][..]),
            Self::Listed(list) => (None, &list[..]),
        };
        let runs = list.chunk_by(|&one, &next| next != Self::MISSING && one.checked_add(1) == Some(next));
        let listed = runs.map(|run| (run[0] != Self::MISSING).then(|| run[0]..run[0] + run.len() as u64));
        range.map(Some).into_iter().chain(listed)
    }

    /// Those of the events whose numbers are `picked`.
    pub fn pick(&self, picked: &Self) -> Self {
        match (self, picked) {
            (Self::Range(range), Self::Range(picked)) => {
                Self::Range(range.start + picked.start..range.start + picked.end)
            }
            (Self::Range(range), Self::Listed(picked)) => {
                Self::Listed(picked.iter().map(|at| at.saturating_add(range.start)).collect())
            }
            _ => picked.iter().map(|at| self.get(at? as usize)).collect(),
        }
    }
}

impl FromIterator<Option<u64>> for Positions {
    fn from_iter<I: IntoIterator<Item = Option<u64>>>(numbers: I) -> Self {
        numbers.into_iter().map(|number| number.unwrap_or(Self::MISSING)).collect::<Vec<_>>().into()
    }
}

impl From<Vec<u64>> for Positions {
    fn from(list: Vec<u64>) -> Self {
        let first = list.first().copied().unwrap_or(0);
        let range = first..first.saturating_add(list.len() as u64);
        if list.iter().copied().eq(range.clone()) { Self::Range(range) } else { Self::Listed(list) }
    }
}

/// The first of `range` that is not `is_before`, as for a sorted slice. It takes few steps if that is near `guess`,
/// which matters where each step may decode a chunk.
pub(crate) fn partition_point(
    mut range: Range<u64>,
    guess: u64,
    mut is_before: impl FnMut(u64) -> crate::Result<bool>,
) -> crate::Result<u64> {
    let (mut probe, mut stride) = (guess, 1u64);
    while !range.is_empty() {
        if !range.contains(&probe) {
            probe = range.start.midpoint(range.end - 1);
        }
        if is_before(probe)? {
            (range.start, probe) = (probe + 1, probe.saturating_add(stride));
        } else {
            (range.end, probe) = (probe, probe.wrapping_sub(stride));
        }
        stride = stride.saturating_mul(2);
    }
    Ok(range.start)
}
