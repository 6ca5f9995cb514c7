//! A collector as a stream of Arrow's C interface.

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchIterator};
use arrow_schema::ArrowError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use roo_arrays::{Array, Context, ErrorKind, Result, arrow};
use roo_store::Collector;

use crate::calls::{call, exception};

/// What `__arrow_c_stream__` returns. Each batch is read when its consumer asks, on whichever thread that is.
pub fn capsule(py: Python<'_>, mut collector: Collector, step: u64) -> PyResult<Bound<'_, PyCapsule>> {
    let schema = match collector.columns() {
        [] => Err(ErrorKind::Invalid.because("a table needs a column")),
        columns => arrow::schema(columns),
    };
    let schema = schema.map_err(|error| exception(py, &error))?;
    let pool = collector.data().reading().options.pool.clone();
    let batches = std::iter::from_fn(move || {
        if collector.is_done() {
            return None;
        }
        let read = |py: Python| {
            let batch =
                py.check_signals().and_then(|()| call(py, &pool, None, || next(&mut collector, step)));
            batch.map_err(|error| error.to_string())
        };
        let batch = Python::try_attach(read).unwrap_or(Err("Python is shutting down".into()));
        // The interface takes a C string.
        Some(batch.map_err(|message| ArrowError::ExternalError(message.replace('\0', " ").into())))
    });
    let stream = FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new(batches, schema)));
    PyCapsule::new_with_value(py, stream, c"arrow_array_stream")
}

fn next(collector: &mut Collector, step: u64) -> Result<RecordBatch> {
    let Array::Record { fields, .. } = collector.next(step)? else { unreachable!("an event is a record") };
    arrow::batch(collector.columns(), fields).at(|| collector.data().place())
}
