//! A data set, and the arrays and histograms that come of it.

use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use roo_arrays::{Array, Bins};
use roo_store::{Binning, DataSet, Hist, HistAxis, Pool};

use crate::arrays::{Handed, Parts, hand_over};
use crate::calls::call;

/// Python's `Selection`.
#[derive(FromPyObject)]
pub struct Selection {
    start: u64,
    stop: u64,
    condition: Option<String>,
    defines: Vec<(String, String)>,
    lumis: Option<PathBuf>,
}

impl From<Selection> for roo_store::Selection {
    fn from(Selection { start, stop, condition, defines, lumis }: Selection) -> Self {
        let defines = defines.iter().map(|(name, expression)| format!("{name} = {expression}")).collect();
        Self { defines, condition, lumis, entries: Some(start..stop) }
    }
}

/// Python's `Axis`.
#[derive(FromPyObject)]
struct Axis {
    expression: String,
    count: Option<usize>,
    range: Option<(f64, f64)>,
    edges: Option<Vec<f64>>,
}

impl From<Axis> for HistAxis {
    fn from(Axis { expression, count, range, edges }: Axis) -> Self {
        let binning = match (edges, count, range) {
            (Some(edges), ..) => Binning::Given(Bins::Variable(edges)),
            // As in NumPy, these are just the bins that were asked for.
            (_, Some(count), Some((low, high))) => {
                Binning::Given(Bins::Regular { count: count as u64, low, high })
            }
            _ => Binning::Chosen { count, range: range.map(|(low, high)| low..high) },
        };
        Self { expr: expression, binning }
    }
}

/// A data set.
#[pyclass(frozen, module = "roo._core")]
pub struct Data(pub DataSet);

#[pymethods]
impl Data {
    /// The entries of the leading stream, with any duplicates.
    #[getter]
    fn positions(&self) -> u64 {
        self.0.positions().end
    }

    #[getter]
    fn streams(&self) -> Vec<&str> {
        self.0.stream_names()
    }

    /// The name of each branch of stream number `stream`, and its type or why it cannot be read.
    fn branches(&self, py: Python, stream: usize) -> PyResult<Vec<(String, String)>> {
        let describe = |column: &roo_store::Column| {
            let ty = column.check_readable().map(|()| column.ty().to_string());
            (column.name().to_owned(), ty.unwrap_or_else(|error| error.to_string()))
        };
        let columns = call(py, pool(&self.0), None, || self.0.columns())?;
        Ok(columns.iter().filter(|column| column.stream == stream).map(describe).collect())
    }

    fn count(&self, py: Python, selection: Selection, progress: Py<PyAny>) -> PyResult<u64> {
        call(py, pool(&self.0), Some(progress), || self.0.count(&selection.into()))
    }

    fn collector(
        &self,
        py: Python,
        selection: Selection,
        columns: Option<Vec<String>>,
    ) -> PyResult<Collector> {
        let start = || self.0.collector(&selection.into(), columns.as_deref());
        Ok(Collector(Some(call(py, pool(&self.0), None, start)?)))
    }

    /// A histogram in UHI's JSON for each of `fills`, which are axes and a weight.
    fn hist(
        &self,
        py: Python,
        selection: Selection,
        fills: Vec<(Vec<Axis>, Option<String>)>,
        progress: Py<PyAny>,
    ) -> PyResult<Vec<String>> {
        let hist = |(axes, weight): (Vec<Axis>, _)| Hist {
            axes: axes.into_iter().map(Into::into).collect(),
            weight,
        };
        let hists = Vec::from_iter(fills.into_iter().map(hist));
        call(py, pool(&self.0), Some(progress), || {
            let filled = roo_store::hist(&self.0, &selection.into(), &hists)?;
            filled.iter().map(|filled| Ok(filled.histogram.to_uhi()?.to_string())).collect()
        })
    }
}

fn pool(data: &DataSet) -> &Pool {
    &data.reading().options.pool
}

/// Some columns of some events, until it becomes an Arrow stream.
#[pyclass(module = "roo._core")]
pub struct Collector(Option<roo_store::Collector>);

#[pymethods]
impl Collector {
    /// The name and the type of each.
    fn columns(&mut self) -> PyResult<Vec<(String, String)>> {
        Ok(self.get()?.columns().iter().map(|column| (column.name.clone(), column.ty.to_string())).collect())
    }

    /// An array of no events.
    fn empty(&mut self, py: Python) -> PyResult<Parts<Handed>> {
        let collector = self.get()?;
        let ty = collector.ty();
        call(py, pool(collector.data()), None, || hand_over(&ty, Array::new(&ty)))
    }

    fn step(&mut self, bytes: u64) -> PyResult<u64> {
        Ok(self.get()?.step(bytes))
    }

    fn is_done(&mut self) -> PyResult<bool> {
        Ok(self.get()?.is_done())
    }

    /// The selected events among the next `step`, or among all that are left.
    fn next(&mut self, py: Python, step: Option<u64>, progress: Py<PyAny>) -> PyResult<Parts<Handed>> {
        let collector = self.get()?;
        let (ty, pool) = (collector.ty(), pool(collector.data()).clone());
        call(py, &pool, Some(progress), || hand_over(&ty, collector.next(step.unwrap_or(u64::MAX))?))
    }

    /// A capsule of batches of about `bytes`.
    fn arrow_stream<'py>(&mut self, py: Python<'py>, bytes: u64) -> PyResult<Bound<'py, PyCapsule>> {
        let step = self.step(bytes)?;
        crate::arrow::capsule(py, self.0.take().expect("it gave the step"), step)
    }
}

impl Collector {
    fn get(&mut self) -> PyResult<&mut roo_store::Collector> {
        self.0.as_mut().ok_or_else(|| PyValueError::new_err("it has become an Arrow stream"))
    }
}
