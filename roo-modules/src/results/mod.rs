//! Results: what modules add up over the events. Each thread fills its own copy, and the job adds them.

mod exact_sum;
mod tally;

use std::rc::Rc;

use roo_arrays::Axis;
pub(crate) use tally::Tally;

use crate::{Parameters, anyhow};

/// A histogram in one dimension, from [`Parameters::histogram`]. [`Parallel`](crate::Parallel) has an example.
///
/// Like every result, it is stored with the job's outputs as `Module.name`, and has the same bits on any number of
/// threads. A fill with NaN, or with a weight that is not finite, goes to no bin and is counted apart.
pub struct Histogram(Rc<Tally>);

impl Histogram {
    /// Adds `weight`, which is usually [`event.weight()`](crate::Event::weight), at `x`.
    #[inline(always)]
    pub fn fill(&self, x: impl Into<f64>, weight: f64) {
        self.0.fill([x.into()], weight);
    }
}

/// A histogram in two dimensions, from [`Parameters::histogram_2d`].
pub struct Histogram2d(Rc<Tally>);

impl Histogram2d {
    /// Adds `weight` at `x` and `y`.
    #[inline]
    pub fn fill(&self, x: impl Into<f64>, y: impl Into<f64>, weight: f64) {
        self.0.fill([x.into(), y.into()], weight);
    }
}

/// A sum, from [`Parameters::sum`]. The sum of the squares is kept as its variance.
pub struct Sum(Rc<Tally>);

impl Sum {
    /// Adds `term`.
    #[inline]
    pub fn add(&self, term: impl Into<f64>) {
        self.0.fill([], term.into());
    }
}

/// A count, from [`Parameters::counter`].
pub struct Counter(Rc<Tally>);

impl Counter {
    /// Counts `count` more.
    #[inline]
    pub fn add(&self, count: u64) {
        self.0.count(0, count);
    }
}

impl Parameters {
    /// Declares a histogram.
    pub fn histogram(&mut self, name: &str, axis: Axis) -> Histogram {
        Histogram(self.result(name, vec![axis]))
    }

    /// Declares a histogram in two dimensions.
    pub fn histogram_2d(&mut self, name: &str, x: Axis, y: Axis) -> Histogram2d {
        Histogram2d(self.result(name, vec![x, y]))
    }

    /// Declares a sum.
    pub fn sum(&mut self, name: &str) -> Sum {
        Sum(self.result(name, Vec::new()))
    }

    /// Declares a counter.
    pub fn counter(&mut self, name: &str) -> Counter {
        Counter(self.result(name, Vec::new()))
    }

    /// Axes may come from parameters that are set one after the other, so a fault waits for the job to begin.
    fn result(&mut self, name: &str, axes: Vec<Axis>) -> Rc<Tally> {
        let is_new = self.results.iter().all(|(other, _)| other != name);
        let tally = if is_new { Tally::new(axes) } else { Err(anyhow!("it is declared twice")) };
        let tally = Rc::new(tally.unwrap_or_else(|error| {
            self.refused_result.get_or_insert(error.context(format!("result {name}")));
            Tally::default()
        }));
        self.results.push((name.to_owned(), tally.clone()));
        tally
    }
}
