//! What one thread has filled into one result.

use std::cell::{Cell, OnceCell};

use roo_arrays::{Axis, HistogramParts, Ruler};

use super::exact_sum::ExactSum;
use crate::Result;

/// Values that wait for their bins to be found together.
const WAITING: usize = 32;

/// Tallies add up to the same bits in any order.
#[derive(Clone, Default)]
pub(crate) struct Tally {
    axes: Vec<Axis>,
    rulers: Vec<Ruler>,
    /// For each slot, the fills of weight 1.
    counts: Box<[Cell<u64>]>,
    /// The other fills, once there is any.
    weighted: OnceCell<Box<[Cell<Weights>]>>,
    entries: Cell<u64>,
    nans: Cell<u64>,
    /// The latest fills of weight 1 on one axis. One by one, each would keep the processor waiting for its bin.
    waiting: [Cell<f64>; WAITING],
    waiting_len: Cell<usize>,
}

/// The sum of some weights, and of their squares.
#[derive(Clone, Copy, Default)]
struct Weights {
    sum: ExactSum,
    squares: ExactSum,
}

impl Weights {
    #[inline]
    fn plus(self, other: Self) -> Self {
        Self { sum: self.sum.plus(other.sum), squares: self.squares.plus(other.squares) }
    }
}

impl Tally {
    pub(crate) fn new(axes: Vec<Axis>) -> Result<Self> {
        // The histogram that it will become checks the limits.
        roo_arrays::Histogram::new(axes.clone())?;
        let rulers = axes.iter().map(Ruler::new).collect::<Result<Vec<_>, _>>()?;
        let counts = vec![Cell::new(0); rulers.iter().map(Ruler::slots).product()].into();
        Ok(Self { axes, rulers, counts, ..Self::default() })
    }

    /// `point` has a value for each axis.
    #[inline(always)]
    pub(crate) fn fill<const AXES: usize>(&self, point: [f64; AXES], weight: f64) {
        if let (&[value], 1.0) = (&point[..], weight) {
            let at = self.waiting_len.get() % WAITING;
            self.waiting[at].set(value);
            self.waiting_len.set(at + 1);
            if at + 1 == WAITING {
                self.settle();
            }
            return;
        }
        // A tally whose axes were refused has none, and its job does not start.
        let Some(rulers) = self.rulers.first_chunk::<AXES>() else { return };
        if point.iter().any(|value| value.is_nan()) {
            return self.fill_nan();
        }
        let slot =
            rulers.iter().zip(point).fold(0, |slot, (ruler, value)| slot * ruler.slots() + ruler.slot(value));
        if weight == 1.0 { self.count(slot, 1) } else { self.weigh(slot, weight) }
    }

    /// Puts the values that wait into their bins. Whatever reads the tally does so first.
    #[inline(never)]
    fn settle(&self) {
        let waiting = &self.waiting[..self.waiting_len.take()];
        let Some(ruler) = self.rulers.first() else { return };
        let mut slots = [0; WAITING];
        slots.iter_mut().zip(waiting).for_each(|(slot, value)| *slot = ruler.slot(value.get()));
        for (&slot, value) in slots.iter().zip(waiting) {
            let counter = if value.get().is_nan() { &self.nans } else { &self.counts[slot] };
            counter.update(|count| count + 1);
        }
        self.entries.update(|entries| entries + waiting.len() as u64);
    }

    /// Makes `fills` fills of weight 1.
    #[inline(always)]
    pub(crate) fn count(&self, slot: usize, fills: u64) {
        self.entries.update(|entries| entries + fills);
        self.counts[slot].update(|count| count + fills);
    }

    #[inline(never)]
    fn weigh(&self, slot: usize, weight: f64) {
        if !weight.is_finite() {
            return self.fill_nan();
        }
        self.entries.update(|entries| entries + 1);
        let weights = Weights { sum: ExactSum::of(weight), squares: ExactSum::of(weight * weight) };
        self.weighted()[slot].update(|earlier| earlier.plus(weights));
    }

    #[cold]
    fn fill_nan(&self) {
        self.entries.update(|entries| entries + 1);
        self.nans.update(|nans| nans + 1);
    }

    #[inline]
    fn weighted(&self) -> &[Cell<Weights>] {
        self.weighted.get_or_init(|| vec![Cell::default(); self.counts.len()].into())
    }

    pub(crate) fn entries(&self) -> u64 {
        self.settle();
        self.entries.get()
    }

    /// Adds `other` if it has the same axes, and says whether it has.
    pub(crate) fn add(&self, other: &Self) -> bool {
        if self.axes != other.axes {
            return false;
        }
        other.settle();
        let ours = self.counts.iter().chain([&self.entries, &self.nans]);
        for (ours, theirs) in ours.zip(other.counts.iter().chain([&other.entries, &other.nans])) {
            ours.update(|count| count + theirs.get());
        }
        if let Some(weighted) = other.weighted.get() {
            for (ours, theirs) in self.weighted().iter().zip(weighted) {
                ours.update(|weights| weights.plus(theirs.get()));
            }
        }
        true
    }

    /// Says whether the axes that it has restored are its own.
    pub(crate) fn track(&mut self, snapshot: &mut hdf5_back::Snapshot) -> Result<bool> {
        self.settle();
        let Self { axes, rulers: _, counts, weighted, entries, nans, waiting: _, waiting_len: _ } = self;
        let is_same = snapshot.tracked(axes.clone())? == *axes;
        snapshot.track(counts)?;
        snapshot.track(entries)?;
        snapshot.track(nans)?;
        // A large histogram has many empty slots.
        let slots = weighted.get().into_iter().flatten().map(Cell::get).enumerate();
        let filled = slots
            .map(|(slot, it)| (slot, it.sum, it.squares))
            .filter(|it| (it.1, it.2) != Default::default());
        for (slot, sum, squares) in snapshot.tracked(Vec::from_iter(filled))? {
            self.weighted()[slot].set(Weights { sum, squares });
        }
        Ok(is_same)
    }

    pub(crate) fn histogram(&self) -> Result<roo_arrays::Histogram> {
        self.settle();
        let in_slot = |(slot, count): (usize, &Cell<u64>)| {
            let count = ExactSum::of(count.get() as f64);
            let weights = self.weighted.get().map(|weighted| weighted[slot].get()).unwrap_or_default();
            (weights.sum.plus(count).value(), weights.squares.plus(count).value())
        };
        let (sums, variances) = self.counts.iter().enumerate().map(in_slot).unzip();
        let parts = HistogramParts {
            title: String::new(),
            axes: self.axes.clone(),
            sums,
            variances,
            entries: self.entries.get(),
            nans: self.nans.get(),
        };
        Ok(parts.try_into()?)
    }
}
