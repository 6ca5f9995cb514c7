//! A histogram in the JSON schema of UHI, the Unified Histogram Interface of Scikit-HEP.

use serde_json::{Value, json};

use super::{Axis, Bins, Histogram};
use crate::{ErrorKind, Result};

impl Histogram {
    /// This histogram in UHI's schema 1, with its flow bins. In Python, `hist.Hist(data)` takes it once
    /// `json.loads(text, object_hook=uhi.io.json.object_hook)` has read it.
    ///
    /// A labelled axis has one flow bin there, after its labels. JSON has no infinity, so such a sum is an error.
    pub fn to_uhi(&self) -> Result<Value> {
        if !self.cells.as_flattened().iter().all(|sum| sum.is_finite()) {
            return Err(
                ErrorKind::Unsupported.because("a sum of weights is not finite, which JSON cannot hold")
            );
        }
        Ok(json!({
            "uhi_schema": 1,
            "writer_info": {"roo": {"version": env!("CARGO_PKG_VERSION"), "entries": self.entries, "nans": self.nans}},
            "metadata": label(&self.title),
            "axes": Vec::from_iter(self.axes.iter().map(describe)),
            "storage": {
                "type": "weighted",
                "values": nest(&self.axes, &self.sums()),
                "variances": nest(&self.axes, &self.variances()),
            },
        }))
    }
}

fn label(title: &str) -> Value {
    if title.is_empty() { json!({}) } else { json!({"label": title}) }
}

fn describe(Axis { title, bins }: &Axis) -> Value {
    let metadata = label(title);
    match bins {
        Bins::Regular { count, low, high } => json!({
            "type": "regular", "lower": low, "upper": high, "bins": count,
            "underflow": true, "overflow": true, "circular": false, "metadata": metadata,
        }),
        Bins::Variable(edges) => json!({
            "type": "variable", "edges": edges,
            "underflow": true, "overflow": true, "circular": false, "metadata": metadata,
        }),
        Bins::Labelled(labels) => {
            json!({"type": "category_str", "categories": labels, "flow": true, "metadata": metadata})
        }
    }
}

/// `values` as a list of lists, one level for each axis.
fn nest(axes: &[Axis], values: &[f64]) -> Value {
    let [axis, inner @ ..] = axes else { return values[0].into() };
    let mut rows = Vec::from_iter(values.chunks(values.len() / (axis.count() + 2)).map(<[f64]>::to_vec));
    if let Bins::Labelled(_) = axis.bins {
        let underflow = rows.remove(0);
        rows[axis.count()].iter_mut().zip(underflow).for_each(|(sum, more)| *sum += more);
    }
    rows.iter().map(|row| nest(inner, row)).collect()
}
