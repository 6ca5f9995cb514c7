//! A histogram with the words and numbers that both the terminal and a plot show.

use roo_arrays::{Axis, Bins, Histogram};
use roo_store::Filled;

pub struct Figure {
    pub histogram: Histogram,
    /// What it shows, and where that comes from.
    pub subject: String,
    pub source: String,
    pub scales: Vec<Scale>,
    /// The part of the underflow and of the overflow that is infinite, if that is known.
    infinite: Option<[f64; 2]>,
    pub log: bool,
}

/// The sum of the weights in a bin, and its standard deviation.
#[derive(Clone, Copy)]
pub struct Cell {
    pub sum: f64,
    pub error: f64,
}

impl Figure {
    pub fn filled(Filled { histogram, are_whole, infinite }: Filled, source: String) -> Self {
        let subject =
            Vec::from_iter(histogram.axes().iter().rev().map(|axis| &*axis.title)).join(" against ");
        let scales = histogram
            .axes()
            .iter()
            .zip(are_whole)
            .map(|(axis, is_whole)| Scale::new(axis, is_whole))
            .collect();
        let (subject, infinite) = (plain(&subject), Some(infinite));
        Self {
            subject,
            source: plain(&source),
            scales,
            histogram: histogram.titled(source),
            infinite,
            log: false,
        }
    }

    pub fn stored(histogram: Histogram, name: &str, source: String) -> Self {
        let subject = match histogram.title() {
            "" => name.to_owned(),
            title => format!("{name} ({title})"),
        };
        let scales = histogram.axes().iter().map(|axis| Scale::new(axis, false)).collect();
        Self {
            subject: plain(&subject),
            source: plain(&source),
            scales,
            histogram,
            infinite: None,
            log: false,
        }
    }

    /// Every slot, with underflow and overflow.
    pub fn slots(&self) -> Vec<Cell> {
        let cell = |(sum, variance): (f64, f64)| Cell { sum, error: variance.sqrt() };
        self.histogram.sums().into_iter().zip(self.histogram.variances()).map(cell).collect()
    }

    /// The bins of one axis.
    pub fn cells(&self) -> Vec<Cell> {
        self.slots()[1..=self.scales[0].count()].to_vec()
    }

    /// The bins of two axes. Neighbours are added up until there are at most `most` along each.
    pub fn grid(&self, most: [usize; 2]) -> Grid {
        let [columns, rows] = [0, 1].map(|axis| self.scales[axis].count());
        let joined = [columns.div_ceil(most[0]), rows.div_ceil(most[1])];
        let mut sums = vec![vec![0.0; columns.div_ceil(joined[0])]; rows.div_ceil(joined[1])];
        for (x, column) in self.histogram.sums().chunks(rows + 2).skip(1).take(columns).enumerate() {
            column[1..=rows]
                .iter()
                .enumerate()
                .for_each(|(y, sum)| sums[y / joined[1]][x / joined[0]] += sum);
        }
        Grid { sums, joined }
    }

    /// Accounts for every value that is in no bin.
    pub fn summary(&self) -> String {
        let (sums, histogram) = (self.histogram.sums(), &self.histogram);
        let mut parts = vec![format!("values {}", histogram.entries())];
        parts
            .extend(histogram.is_weighted().then(|| format!("sum of weights {}", number(histogram.total()))));
        let [below, above] = self.infinite.unwrap_or_default();
        match &self.scales[..] {
            [] => {}
            [_] => parts.extend([
                format!("underflow {}", number(sums[0] - below)),
                format!("overflow {}", number(sums[sums.len() - 1] - above)),
            ]),
            [x, y, ..] => {
                let is_flow = |slot: usize, scale: &Scale| slot == 0 || slot > scale.count();
                let is_outside =
                    |at: &usize| is_flow(at / (y.count() + 2), x) || is_flow(at % (y.count() + 2), y);
                parts.push(format!(
                    "outside {}",
                    number((0..sums.len()).filter(is_outside).map(|at| sums[at]).sum())
                ));
            }
        }
        parts.push(format!("NaN {}", histogram.nans()));
        let infinite = self.infinite.filter(|_| self.scales.len() == 1);
        parts.extend(infinite.map(|_| format!("infinite {}", number(below + above))));
        parts.join(", ")
    }
}

pub struct Grid {
    /// A row for each y, from the lowest.
    pub sums: Vec<Vec<f64>>,
    /// The bins in a cell, along x and along y.
    pub joined: [usize; 2],
}

impl Grid {
    /// The least and the greatest sum. With `log`, only the positive ones count.
    pub fn range(&self, log: bool) -> (f64, f64) {
        let sums =
            || self.sums.iter().flatten().copied().filter(|&sum| sum.is_finite() && (!log || sum > 0.0));
        let (least, most) = (sums().reduce(f64::min).unwrap_or(1.0), sums().reduce(f64::max).unwrap_or(1.0));
        if log {
            (least.min(most / 10.0), most)
        } else {
            (least.min(0.0), if most > 0.0 { most } else { 1.0 })
        }
    }

    pub fn note(&self) -> String {
        let [x, y] = self.joined;
        if x * y == 1 { String::new() } else { format!(" in {x} × {y} bins") }
    }
}

/// An axis, with text for its edges.
pub struct Scale {
    pub title: String,
    pub edges: Vec<f64>,
    /// For each edge, or on a labelled axis for each bin.
    pub labels: Vec<String>,
    is_labelled: bool,
    /// Whether its values are whole numbers, small enough for a float to hold each.
    is_whole: bool,
}

impl Scale {
    fn new(axis: &Axis, is_whole: bool) -> Self {
        let mut edges = axis.edges();
        let is_exact = edges.iter().all(|edge| edge.abs() < (1u64 << f64::MANTISSA_DIGITS) as f64);
        let is_whole = is_whole && is_exact && edges.is_sorted_by(|a, b| a.ceil() < b.ceil());
        if is_whole {
            edges.iter_mut().for_each(|edge| *edge = edge.ceil());
        }
        let (labels, is_labelled) = match &axis.bins {
            Bins::Labelled(labels) => (labels.iter().map(|label| plain(label)).collect(), true),
            _ => (edge_labels(&edges, is_whole), false),
        };
        Self { title: plain(&axis.title), edges, labels, is_labelled, is_whole }
    }

    pub fn count(&self) -> usize {
        self.edges.len() - 1
    }

    /// Whether a label names a bin, and not its lower edge.
    pub fn is_centred(&self) -> bool {
        self.is_labelled || self.is_whole && self.edges.windows(2).all(|bin| bin[1] - bin[0] == 1.0)
    }

    /// What each run of `joined` bins holds, as text of one width.
    pub fn bin_labels(&self, joined: usize) -> Vec<String> {
        let width = self.labels.iter().map(|label| label.chars().count()).max().unwrap_or(0);
        let is_centred = self.is_centred() && joined == 1;
        let label = |bin: usize| {
            let (start, end) = (&self.labels[bin], self.count().min(bin + joined));
            match () {
                _ if self.is_labelled => format!("{start:<width$}"),
                _ if is_centred => format!("{start:>width$}"),
                _ if self.is_whole => format!("{start:>width$} to {:>width$}", self.edges[end] - 1.0),
                _ => format!("[{start:>width$}, {:>width$})", self.labels[end]),
            }
        };
        (0..self.count()).step_by(joined).map(label).collect()
    }
}

/// The edges as text, all in one style, with as few digits as put each within a thousandth of a bin.
fn edge_labels(edges: &[f64], is_whole: bool) -> Vec<String> {
    let size = edges.iter().fold(0.0, |size: f64, edge| size.max(edge.abs()));
    let is_plain = is_whole || (1e-3..1e7).contains(&size);
    let label = |edge: f64, digits: usize| match edge {
        _ if is_plain => format!("{:.digits$}", edge + 0.0),
        0.0 => "0".to_owned(),
        _ => format!("{edge:.digits$e}"),
    };
    let tolerance = edges.windows(2).map(|bin| bin[1] - bin[0]).fold(f64::MAX, f64::min) / 1000.0;
    let suffice = |&digits: &usize| {
        let is_near = |edge: f64, read: f64| read == edge || (read - edge).abs() < tolerance;
        edges.iter().all(|&edge| label(edge, digits).parse().is_ok_and(|read| is_near(edge, read)))
    };
    let digits = (0..20).find(suffice).unwrap_or(20);
    edges.iter().map(|&edge| label(edge, digits)).collect()
}

/// A count with all its digits, and any other number with five.
pub fn number(value: f64) -> String {
    match value.abs() {
        size if size < 1e15 && value.fract() == 0.0 => format!("{:.0}", value + 0.0),
        size @ 1e-3..1e9 => {
            let text = format!("{value:.*}", (4.0 - size.log10().floor()).max(1.0) as usize);
            text.trim_end_matches('0').trim_end_matches('.').to_owned()
        }
        _ => format!("{value:.4e}"),
    }
}

/// Neither XML nor a terminal takes control characters as text.
fn plain(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}'), " ")
}
