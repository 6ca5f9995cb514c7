//! The histogram of modules, commands, ROOT files and Python.

mod axis;
mod uhi;

use serde::{Deserialize, Serialize};

use crate::{Error, ErrorKind, Result};
pub use axis::{Axis, Bins, Ruler};

/// The most bins in a histogram, without underflow and overflow. A bin takes 16 bytes.
pub const MAX_BINS: usize = 1 << 24;

/// Sums of weights, and of their squares, in the bins of up to two axes. With no axis it is one sum.
///
/// ```
/// use roo_arrays::{Axis, Histogram};
///
/// let mut mass = Histogram::new([Axis::regular(4, 0.48, 0.52).titled("mass [GeV]")])?;
/// mass.fill([0.497], 1.0);
/// mass.fill([0.499], 0.5);
/// mass.fill([0.6], 1.0);
/// assert_eq!(mass.sums(), [0.0, 0.0, 1.5, 0.0, 0.0, 1.0]);
/// assert_eq!(mass.variances()[2], 1.25);
/// # Ok::<(), roo_arrays::Error>(())
/// ```
///
/// Each axis has *slots*: the underflow, the bins, and the overflow. Infinities go to the outer two. A fill whose
/// value is NaN, or whose weight is not finite, goes to no slot and is counted in [`nans`](Self::nans).
///
/// A file stores the [`HistogramParts`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "HistogramParts", try_from = "HistogramParts")]
pub struct Histogram {
    title: String,
    axes: Vec<Axis>,
    rulers: Vec<Ruler>,
    /// The sum and the variance of each slot.
    cells: Vec<[f64; 2]>,
    entries: u64,
    nans: u64,
}

impl Histogram {
    /// An empty histogram. It refuses more than two axes, edges that do not ascend, and over [`MAX_BINS`] bins.
    pub fn new(axes: impl IntoIterator<Item = Axis>) -> Result<Self> {
        let axes = Vec::from_iter(axes);
        if axes.len() > 2 {
            return Err(ErrorKind::Unsupported.because("a histogram has at most two axes"));
        }
        let rulers = axes.iter().map(Ruler::new).collect::<Result<Vec<_>>>()?;
        if axes.iter().map(|axis| axis.count() as u64).product::<u64>() > MAX_BINS as u64 {
            return Err(ErrorKind::Unsupported.because(format!("a histogram has at most {MAX_BINS} bins")));
        }
        let cells = vec![[0.0; 2]; rulers.iter().map(Ruler::slots).product()];
        Ok(Self { title: String::new(), axes, rulers, cells, entries: 0, nans: 0 })
    }

    /// This histogram with a title.
    pub fn titled(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// Adds `weight` at `point`, which has a value for each axis: `[]`, `[x]` or `[x, y]`.
    ///
    /// # Panics
    ///
    /// If the histogram has another number of axes.
    #[inline]
    pub fn fill<const AXES: usize>(&mut self, point: [f64; AXES], weight: f64) {
        self.fill_each(std::iter::once((point, weight)));
    }

    /// Fills many points. `columns` has the values for each axis. Without `weights`, each point weighs 1.
    ///
    /// # Panics
    ///
    /// If the histogram has another number of axes, or the lengths differ.
    pub fn fill_all(&mut self, columns: &[&[f64]], weights: Option<&[f64]>) {
        let mut lengths = columns.iter().copied().chain(weights).map(<[f64]>::len);
        let count = lengths.next().unwrap_or(0);
        assert!(lengths.all(|length| length == count), "the columns of a fill differ in length");
        match (columns, weights) {
            ([], _) => self.fill_each(weights.unwrap_or(&[]).iter().map(|&weight| ([], weight))),
            ([xs], None) => self.fill_each(xs.iter().map(|&x| ([x], 1.0))),
            ([xs], Some(weights)) => {
                self.fill_each(xs.iter().zip(weights).map(|(&x, &weight)| ([x], weight)))
            }
            ([xs, ys], _) => {
                let weight = |at: usize| weights.map_or(1.0, |weights| weights[at]);
                self.fill_each((0..count).map(|at| ([xs[at], ys[at]], weight(at))));
            }
            _ => panic!("a histogram has at most two axes"),
        }
    }

    #[inline]
    fn fill_each<const AXES: usize>(&mut self, points: impl ExactSizeIterator<Item = ([f64; AXES], f64)>) {
        let Ok(rulers) = <&[Ruler; AXES]>::try_from(&self.rulers[..]) else {
            panic!("a histogram of {} axes is filled with {AXES} values", self.rulers.len())
        };
        self.entries += points.len() as u64;
        add_points(rulers, points, &mut self.cells, &mut self.nans);
    }

    /// Adds what `other` holds. Its bins must be the same; its titles may differ.
    pub fn add(&mut self, other: &Self) -> Result<()> {
        let same = |(a, b): (&Axis, &Axis)| a.bins == b.bins;
        if self.axes.len() != other.axes.len() || !self.axes.iter().zip(&other.axes).all(same) {
            let cause = format!("cannot add a histogram with {} to one with {}", other.shape(), self.shape());
            return Err(ErrorKind::Mismatch.because(cause));
        }
        let sums = self.cells.as_flattened_mut().iter_mut();
        sums.zip(other.cells.as_flattened()).for_each(|(sum, more)| *sum += more);
        self.entries = self.entries.saturating_add(other.entries);
        self.nans = self.nans.saturating_add(other.nans);
        Ok(())
    }

    /// The axes in words, such as `50 bins from 0.48 to 0.52`.
    pub fn shape(&self) -> String {
        match &self.axes[..] {
            [] => "no axis".to_owned(),
            axes => Vec::from_iter(axes.iter().map(Axis::to_string)).join(" by "),
        }
    }

    /// Its title, which may be empty.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// Its axes: x, then y.
    pub fn axes(&self) -> &[Axis] {
        &self.axes
    }

    /// The sum of the weights in each slot. With two axes, the slots of y for one slot of x are neighbours.
    pub fn sums(&self) -> Vec<f64> {
        self.cells.iter().map(|cell| cell[0]).collect()
    }

    /// The sum of the squared weights in each slot, in the order of [`sums`](Self::sums).
    pub fn variances(&self) -> Vec<f64> {
        self.cells.iter().map(|cell| cell[1]).collect()
    }

    /// The sum of the weights in all slots.
    pub fn total(&self) -> f64 {
        self.cells.iter().map(|cell| cell[0]).sum()
    }

    /// The number of fills, with the [`nans`](Self::nans).
    pub fn entries(&self) -> u64 {
        self.entries
    }

    /// The number of fills that are in no slot.
    pub fn nans(&self) -> u64 {
        self.nans
    }

    /// Whether the sums are more than counts: some weight was neither 0 nor 1.
    pub fn is_weighted(&self) -> bool {
        self.cells.iter().any(|[sum, variance]| sum != variance || sum.fract() != 0.0)
    }
}

/// As parameters, the slices are known not to overlap, so the rulers stay in registers.
#[inline]
fn add_points<const AXES: usize>(
    rulers: &[Ruler; AXES],
    points: impl Iterator<Item = ([f64; AXES], f64)>,
    cells: &mut [[f64; 2]],
    nans: &mut u64,
) {
    for (point, weight) in points {
        if !weight.is_finite() || point.iter().any(|value| value.is_nan()) {
            *nans += 1;
            continue;
        }
        let slot =
            rulers.iter().zip(point).fold(0, |slot, (ruler, value)| slot * ruler.slots() + ruler.slot(value));
        cells[slot][0] += weight;
        cells[slot][1] += weight * weight;
    }
}

/// All that a [`Histogram`] holds, unchecked and in a shape that roo can store. Convert with `from` and `try_from`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HistogramParts {
    /// See [`Histogram::title`].
    pub title: String,
    /// See [`Histogram::axes`].
    pub axes: Vec<Axis>,
    /// See [`Histogram::sums`].
    pub sums: Vec<f64>,
    /// See [`Histogram::variances`].
    pub variances: Vec<f64>,
    /// See [`Histogram::entries`].
    pub entries: u64,
    /// See [`Histogram::nans`].
    pub nans: u64,
}

impl From<Histogram> for HistogramParts {
    fn from(histogram: Histogram) -> Self {
        let (sums, variances) = (histogram.sums(), histogram.variances());
        let Histogram { title, axes, entries, nans, .. } = histogram;
        Self { title, axes, sums, variances, entries, nans }
    }
}

impl TryFrom<HistogramParts> for Histogram {
    type Error = Error;

    fn try_from(
        HistogramParts { title, axes, sums, variances, entries, nans }: HistogramParts,
    ) -> Result<Self> {
        // This comes first, so that a damaged count takes no memory.
        let slots = axes.iter().fold(1, |slots, axis| axis.count().saturating_add(2).saturating_mul(slots));
        if sums.len() != slots || variances.len() != slots {
            let found = format!("{} sums and {} variances", sums.len(), variances.len());
            return Err(ErrorKind::Mismatch.because(format!("a histogram of {slots} slots has {found}")));
        }
        let cells = sums.into_iter().zip(variances).map(Into::into).collect();
        Ok(Self { title, cells, entries, nans, ..Self::new(axes)? })
    }
}
