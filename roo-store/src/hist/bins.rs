//! Chooses bins of equal width with round edges.

use std::ops::Range;

use roo_arrays::{Axis, Scalar};

use crate::{ErrorKind, Result};

pub const MOST_BY_DEFAULT: usize = 50;

/// What a column holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Whole,
    F32,
    F64,
}

/// The edges of some bins.
pub struct Bins(Vec<f64>);

impl Bins {
    /// At most `count` bins that cover `least..=most`. Their width is 1, 2 or 5 times a power of ten.
    pub fn about(least: f64, most: f64, count: usize, kind: Kind) -> Self {
        Self::first_that(least, most, count, kind, [1, 2, 5].into_iter(), |first, width, covers| {
            let first = first.div_euclid(width) * width;
            (1..=count as i64).find(|bins| covers(first + bins * width)).map(|bins| (first, bins))
        })
    }

    /// `count` bins that cover `least..=most`, and are hardly wider than they must be. Whole numbers may need fewer.
    pub fn exactly(least: f64, most: f64, count: usize, kind: Kind) -> Self {
        let (widths, fewest) = if kind == Kind::Whole { (1..100, 1) } else { (10..100, count as i64) };
        Self::first_that(least, most, count, kind, widths, |first, width, covers| {
            let end = |bins: &i64| covers(first + bins * width);
            end(&(count as i64)).then(|| (fewest..).find(end).map(|bins| (first, bins))).flatten()
        })
    }

    /// Tries ever wider bins, in units of a power of ten, until `fit` gives the first edge and the number of bins.
    /// It is passed the last unit at or below `least`, the width, and a test of whether an edge is past `most`.
    fn first_that(
        least: f64,
        most: f64,
        count: usize,
        kind: Kind,
        widths: impl Iterator<Item = i64> + Clone,
        fit: impl Fn(i64, i64, &dyn Fn(i64) -> bool) -> Option<(i64, i64)>,
    ) -> Self {
        let size = least.abs().max(most.abs());
        let span = if least < most {
            most / 2.0 - least / 2.0
        } else {
            f64::from(kind != Kind::Whole) * size.max(1.0) / 10.0
        };
        // Edges must differ in the digits that the column's type keeps.
        let finest = size * if kind == Kind::F32 { 1e-6 } else { 1e-14 };
        let floor = if kind == Kind::Whole { 1.0 } else { 1e-300 };
        let lowest = (span / count as f64 / 100.0).max(finest).max(floor).log10().floor() as i32;
        let attempt = |exponent: i32| {
            let edge = |units: i64| decimal(units, exponent);
            let guess = (least / edge(1)).floor() as i64;
            let first = (guess - 2..=guess + 1).rfind(|&units| kind.store(edge(units)) <= least)?;
            let covers = |units| kind.store(edge(units)) > most;
            let mut widths = widths.clone().filter(|&width| least < most || edge(width) >= span);
            let (width, (first, bins)) =
                widths.find_map(|width| Some((width, fit(first, width, &covers)?)))?;
            Some((0..=bins).map(|bin| edge(first + bin * width)).collect())
        };
        let edges = (lowest..=f64::MAX_10_EXP).find_map(attempt).unwrap_or(vec![f64::MIN, f64::MAX]);
        // Past the largest float, they are all infinite.
        let mut edges = Vec::from_iter(edges.into_iter().map(|edge: f64| edge.clamp(f64::MIN, f64::MAX)));
        edges.dedup();
        Self(if edges.len() > 1 { edges } else { vec![f64::MIN, f64::MAX] })
    }

    /// Bins over just `range`.
    pub fn within(range: &Range<f64>, count: Option<usize>, kind: Kind) -> Result<Self> {
        let refuse = |cause| Err(ErrorKind::Invalid.because(cause));
        let width = |count: usize| (range.end - range.start) / count as f64;
        let edges: Vec<_> = if kind == Kind::Whole && count.is_none_or(|count| width(count).fract() != 0.0) {
            let (start, end) = (range.start.ceil(), range.end.ceil());
            if start >= end {
                return refuse("the values are whole numbers, and the range holds none");
            }
            let narrowest = ((end - start) / count.unwrap_or(MOST_BY_DEFAULT) as f64).ceil();
            // The last bin is short only if the user's count, or the range itself, leaves no choice.
            let wider =
                (0..100).map(|more| narrowest + f64::from(more)).take_while(|it| *it < 3.0 * narrowest);
            let even = wider.filter(|_| count.is_none()).find(|width| (end - start) % width == 0.0);
            let width = even.unwrap_or(narrowest);
            let bins = ((end - start) / width).ceil() as usize;
            (0..bins).map(|bin| start + bin as f64 * width).chain([end]).collect()
        } else {
            let is_round = |count: &usize| {
                let text = format!("{:.6e}", width(*count));
                ["1.000000e", "2.000000e", "2.500000e", "5.000000e"].iter().any(|it| text.starts_with(it))
            };
            let count = count.or((10..=MOST_BY_DEFAULT).rfind(is_round)).unwrap_or(MOST_BY_DEFAULT);
            Axis::regular(count, range.start, range.end).edges()
        };
        if !edges.is_sorted_by(|a, b| kind.store(*a) < kind.store(*b)) {
            return refuse("these bins are too narrow for the precision of the values");
        }
        Ok(Self(edges))
    }

    pub fn axis(self) -> Axis {
        let regular = Axis::regular(self.0.len() - 1, self.0[0], self.0[self.0.len() - 1]);
        if regular.edges() == self.0 { regular } else { Axis::variable(self.0) }
    }
}

impl From<Scalar> for Kind {
    fn from(scalar: Scalar) -> Self {
        match scalar {
            Scalar::F32 => Self::F32,
            Scalar::F64 => Self::F64,
            _ => Self::Whole,
        }
    }
}

impl Kind {
    /// `edge` as such a column would hold it.
    pub fn store(self, edge: f64) -> f64 {
        if self == Self::F32 { f64::from(edge as f32) } else { edge }
    }
}

/// The float nearest to `units` times ten to the `exponent`, which multiplying might miss.
fn decimal(units: i64, exponent: i32) -> f64 {
    format!("{units}e{exponent}").parse().expect("this is a float's syntax")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chosen_bins_hold_both_ends_whatever_their_size() {
        let sizes = [0.0, 5e-324, 1e-30, 0.1, 0.7, 1.0, 1.0 + 1e-15, 91.2, 1e6 + 1.0, 9e18, 3e38, f64::MAX];
        for kind in [Kind::Whole, Kind::F32, Kind::F64] {
            let stored = |value: f64| if kind == Kind::Whole { value.floor() } else { kind.store(value) };
            let values: Vec<_> =
                sizes.iter().flat_map(|&it| [it, -it]).map(stored).filter(|it| it.is_finite()).collect();
            for (least, most) in
                values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b))).filter(|(a, b)| a <= b)
            {
                for bins in [Bins::about(least, most, 10, kind), Bins::exactly(least, most, 10, kind)] {
                    let (edges, last) = (&bins.0, bins.0[bins.0.len() - 1]);
                    let place = format!("{least:e} to {most:e}: {edges:?}");
                    assert!(edges.len() <= 11 && edges.is_sorted_by(|a, b| a < b), "{place}");
                    assert!(
                        kind.store(edges[0]) <= least && (most < kind.store(last) || last == f64::MAX),
                        "{place}"
                    );
                }
            }
        }
    }
}
