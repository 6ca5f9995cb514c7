//! The axes of a histogram, and the search for a value's bin.

use std::collections::HashSet;
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::MAX_BINS;
use crate::{ErrorKind, Result};

/// One dimension of a [`Histogram`](crate::Histogram), which checks it. A bin holds its lower edge, and not its
/// upper.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    /// What is on the axis, such as `mass [GeV]`. It may be empty.
    pub title: String,
    /// Where the bins are.
    pub bins: Bins,
}

/// The bins of an [`Axis`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Bins {
    /// Bins of one width.
    Regular {
        /// The number of bins.
        count: u64,
        /// The lower edge of the first.
        low: f64,
        /// The upper edge of the last.
        high: f64,
    },
    /// The bins between these edges, which ascend.
    Variable(Vec<f64>),
    /// A bin for each of these names, which differ. The value 0 fills the first, 1 the second, and so on.
    Labelled(Vec<String>),
}

impl Axis {
    /// `count` bins of one width, from `low` to `high`.
    pub fn regular(count: usize, low: f64, high: f64) -> Self {
        Self { title: String::new(), bins: Bins::Regular { count: count as u64, low, high } }
    }

    /// The bins between `edges`.
    pub fn variable(edges: impl IntoIterator<Item = f64>) -> Self {
        Self { title: String::new(), bins: Bins::Variable(edges.into_iter().collect()) }
    }

    /// A bin for each of `labels`, such as the steps of a cut-flow.
    pub fn labelled(labels: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { title: String::new(), bins: Bins::Labelled(labels.into_iter().map(Into::into).collect()) }
    }

    /// This axis with a title.
    pub fn titled(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// The number of bins, without underflow and overflow.
    pub fn count(&self) -> usize {
        match &self.bins {
            Bins::Regular { count, .. } => usize::try_from(*count).unwrap_or(usize::MAX),
            Bins::Variable(edges) => edges.len().saturating_sub(1),
            Bins::Labelled(labels) => labels.len(),
        }
    }

    /// The lower edge of each bin, and the upper edge of the last.
    pub fn edges(&self) -> Vec<f64> {
        match &self.bins {
            &Bins::Regular { count, low, high } => regular_edges(count, low, high),
            Bins::Variable(edges) => edges.clone(),
            Bins::Labelled(labels) => (0..=labels.len()).map(|edge| edge as f64).collect(),
        }
    }
}

/// Inner edges are rounded to 14 digits. That takes off what arithmetic has added, so that three bins of 0.1 end
/// at 0.3.
fn regular_edges(count: u64, low: f64, high: f64) -> Vec<f64> {
    let width = (high - low) / count as f64;
    let decimals = 14.0 - low.abs().max(high.abs()).log10().ceil();
    let scale = 10f64.powi(decimals as i32);
    // A float holds the powers of ten up to the 22nd exactly.
    let can_round = (0.0..=22.0).contains(&decimals) && width * scale >= 1000.0;
    let round = |edge: f64| if can_round { (edge * scale).round() / scale } else { edge };
    let inner = (1..count).map(|bin| round(low + bin as f64 * width));
    [low].into_iter().chain(inner).chain([high]).collect()
}

impl Display for Axis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LISTED: usize = 12;
        let more =
            |all: usize| if all > LISTED { format!(" and {} more", all - LISTED) } else { String::new() };
        match &self.bins {
            Bins::Regular { count, low, high } => write!(f, "{count} bins from {low} to {high}"),
            Bins::Variable(edges) => {
                write!(f, "edges {:?}{}", &edges[..edges.len().min(LISTED)], more(edges.len()))
            }
            Bins::Labelled(labels) => {
                write!(f, "labels {:?}{}", &labels[..labels.len().min(LISTED)], more(labels.len()))
            }
        }
    }
}

/// A checked axis, ready to place values.
#[derive(Clone, Debug, PartialEq)]
pub struct Ruler {
    edges: Vec<f64>,
    /// Bins per unit, if they have one width.
    density: Option<f64>,
}

impl Ruler {
    /// Checks `axis`.
    pub fn new(axis: &Axis) -> Result<Self> {
        let refuse = |cause: &str| Err(ErrorKind::Invalid.because(cause).at(format!("the axis of {axis}")));
        if !(1..=MAX_BINS).contains(&axis.count()) {
            return refuse(&format!("an axis has from 1 to {MAX_BINS} bins"));
        }
        if let Bins::Labelled(labels) = &axis.bins
            && HashSet::<&String>::from_iter(labels).len() < labels.len()
        {
            return refuse("a label is used twice");
        }
        let edges = axis.edges();
        if !(edges.iter().all(|edge| edge.is_finite()) && edges.is_sorted_by(|a, b| a < b)) {
            return refuse("the edges must be finite, and each above the one before");
        }
        let density = axis.count() as f64 / (edges[axis.count()] - edges[0]);
        let is_even = edges
            .iter()
            .zip(0..)
            .all(|(edge, at)| ((edge - edges[0]) * density - f64::from(at)).abs() < 0.25);
        Ok(Self { edges, density: is_even.then_some(density) })
    }

    /// The bins, with underflow and overflow.
    #[inline]
    pub fn slots(&self) -> usize {
        self.edges.len() + 1
    }

    /// 0 for a value below all bins, 1 for one in the first, and so on. NaN gives 0.
    #[inline]
    pub fn slot(&self, value: f64) -> usize {
        let Some(density) = self.density else { return self.edges.partition_point(|&edge| edge <= value) };
        // Arithmetic only finds the nearest edge. The edge itself decides, so rounding never moves a value.
        let nearest = (((value - self.edges[0]) * density + 0.5) as u32 as usize).min(self.edges.len() - 1);
        nearest + usize::from(value >= self.edges[nearest])
    }
}
