//! `TH1D`, `TH2F` and their kin.

use std::collections::{HashMap, HashSet};

use roo_arrays::{Axis, HistogramParts};

use crate::container::Key;
use crate::cursor::to_count;
use crate::error::{Result, damaged, ensure, unsupported};
use crate::streamer::{Classes, Graph, Object};

/// The number of axes of a class that can be read. Classes derived from these, such as `TProfile`, give their bins
/// another meaning.
pub(crate) fn rank(class: &str) -> Option<usize> {
    match class.strip_suffix(['C', 'S', 'I', 'L', 'F', 'D'])? {
        "TH1" => Some(1),
        "TH2" => Some(2),
        _ => None,
    }
}

pub(crate) fn read(classes: &Classes, key: &Key, bytes: &[u8]) -> Result<HistogramParts> {
    /// `TH1::kIsAverage`
    const IS_AVERAGE: i64 = 1 << 18;
    let graph = Graph::read(classes, &key.class, bytes, key.header_len)?;
    let histogram = graph.root();
    if histogram.reals("fBuffer").first().is_some_and(|&waiting| waiting > 0.0) {
        return Err(unsupported!("its entries are not yet in its bins"));
    }
    if histogram.integer("fBits")? & IS_AVERAGE != 0 {
        return Err(unsupported!("it is an average, which cannot be summed"));
    }
    let sums = histogram.reals("fArray");
    let mut axes = Vec::new();
    for name in &["fXaxis", "fYaxis"][..rank(&key.class).unwrap_or(1)] {
        let stored = graph.member(histogram, name).ok_or_else(|| damaged!("it lacks its {name}"))?;
        axes.push(axis(&graph, stored, sums.len())?);
    }
    // Without weights, ROOT takes the size of a bin's content for its variance.
    let variances = match graph.member(histogram, "fSumw2").map(|array| array.reals("fArray")) {
        Some(squares) if !squares.is_empty() => squares,
        _ => sums.iter().map(|sum| sum.abs()).collect(),
    };
    let width = axes[0].count() + 2;
    let height = axes.get(1).map_or(1, |axis| axis.count() + 2);
    ensure!([sums.len(), variances.len()] == [width * height; 2], "its bins do not fit its axes");
    // In ROOT x varies fastest.
    let transposed =
        |cells: &[f64]| (0..cells.len()).map(|at| cells[at % height * width + at / height]).collect();
    Ok(HistogramParts {
        title: histogram.text("fTitle").to_owned(),
        axes,
        sums: transposed(&sums),
        variances: transposed(&variances),
        entries: histogram.reals("fEntries").first().map_or(0, |entries| entries.round() as u64),
        nans: 0,
    })
}

fn axis(graph: &Graph, stored: &Object, cells: usize) -> Result<Axis> {
    let count = to_count(stored.integer("fNbins")?)?;
    ensure!(count <= cells, "its bins do not fit its axes");
    let edges = graph.member(stored, "fXbins").map(|array| array.reals("fArray")).unwrap_or_default();
    let axis = match (labels(graph, stored, count), &stored.reals("fXmin")[..], &stored.reals("fXmax")[..]) {
        (Some(labels), ..) => Axis::labelled(labels),
        _ if !edges.is_empty() => Axis::variable(edges),
        (None, &[low], &[high]) => Axis::regular(count, low, high),
        _ => return Err(damaged!("an axis lacks its range")),
    };
    Ok(axis.titled(stored.text("fTitle")))
}

/// The labels of the `count` bins, if any has one. A bin without a label of its own is named by its number.
fn labels(graph: &Graph, axis: &Object, count: usize) -> Option<Vec<String>> {
    // A label's `fUniqueID` is its bin.
    let items = graph.items(graph.member(axis, "fLabels")?);
    let labels: HashMap<_, _> =
        items.map(|label| (label.integer("fUniqueID").ok(), label.text("fString"))).collect();
    let mut used = HashSet::new();
    let label = |bin: usize| match labels.get(&Some(bin as i64)) {
        Some(&label) if used.insert(label) => label.to_owned(),
        Some(label) => format!("{label} (bin {bin})"),
        None => format!("bin {bin}"),
    };
    (!labels.is_empty()).then(|| (1..=count).map(label).collect())
}
