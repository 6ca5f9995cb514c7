//! What one block adds to a histogram.

use roo_arrays::Histogram;
use roo_arrays::expr::Points;

use super::Filled;
use crate::Result;

/// Points are kept as they are while they are fewer than the bins, so a block costs no more than its points do.
pub struct Tally<'a> {
    empty: &'a Histogram,
    filled: Option<Histogram>,
    /// The values for each axis, and then the weights if there are any.
    waiting: Vec<Vec<f64>>,
    infinite: [f64; 2],
}

impl<'a> Tally<'a> {
    pub fn new(empty: &'a Histogram) -> Self {
        Self { empty, filled: None, waiting: Vec::new(), infinite: [0.0; 2] }
    }

    pub fn add(&mut self, Points { axes, weights, .. }: Points) {
        if let [values] = axes
            && values.iter().fold(false, |any, value| any | value.is_infinite())
        {
            for (at, value) in values.iter().enumerate().filter(|(_, value)| value.is_infinite()) {
                let weight = weights.map_or(1.0, |weights| weights[at]);
                self.infinite[usize::from(*value > 0.0)] += if weight.is_finite() { weight } else { 0.0 };
            }
        }
        if let Some(filled) = &mut self.filled {
            return filled.fill_all(axes, weights);
        }
        self.waiting.resize(axes.len() + usize::from(weights.is_some()), Vec::new());
        self.waiting
            .iter_mut()
            .zip(axes.iter().copied().chain(weights))
            .for_each(|(all, more)| all.extend(more));
        if self.waiting[0].len() >= self.empty.axes().iter().map(|axis| axis.count()).product() {
            fill(self.filled.insert(self.empty.clone()), &std::mem::take(&mut self.waiting));
        }
    }

    pub fn add_to(self, total: &mut Filled) -> Result<()> {
        total.infinite = [0, 1].map(|side| total.infinite[side] + self.infinite[side]);
        if !self.waiting.is_empty() {
            fill(&mut total.histogram, &self.waiting);
        }
        self.filled.map_or(Ok(()), |filled| total.histogram.add(&filled))
    }
}

fn fill(histogram: &mut Histogram, columns: &[Vec<f64>]) {
    let columns = Vec::from_iter(columns.iter().map(Vec::as_slice));
    let (axes, weights) = columns.split_at(histogram.axes().len());
    histogram.fill_all(axes, weights.first().copied());
}
