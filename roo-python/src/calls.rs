//! What surrounds each call into the library: the GIL, Ctrl-C, progress, warnings and exceptions.

use std::cell::RefCell;
use std::io;
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use roo_store::{Error, ErrorKind, Pool, Result};

/// The time between two looks at Python. Each has to wait for the GIL.
const PATIENCE: Duration = Duration::from_millis(50);

/// Runs `work` without the GIL, and then turns what it logged into warnings, and its error into an exception.
///
/// A loop over events in it heeds Ctrl-C, and calls `progress` with the events that are done and the number of all.
/// No thread of `pool` outlasts it, so that the process can fork.
pub fn call<T: Send>(
    py: Python,
    pool: &Pool,
    progress: Option<Py<PyAny>>,
    work: impl FnOnce() -> Result<T> + Send,
) -> PyResult<T> {
    Warnings::start();
    let outer = WATCH.replace(Some(Watch { progress, due: Instant::now() + PATIENCE, raised: None }));
    let result = py.detach(|| {
        let result = work();
        pool.rest();
        result
    });
    if let Some(raised) = WATCH.replace(outer).and_then(|watch| watch.raised) {
        return Err(raised);
    }
    let warnings = std::mem::take(&mut *Warnings::pending());
    for warning in warnings {
        py.import("roo._errors")?.call_method1("warn", (warning,))?;
    }
    result.map_err(|error| exception(py, &error))
}

/// The exception that stands for `error`.
pub fn exception(py: Python, error: &Error) -> PyErr {
    let cause = error.io_error();
    if cause.is_some_and(|cause| cause.kind() == io::ErrorKind::OutOfMemory) {
        return PyMemoryError::new_err(error.to_string());
    }
    let kind = match error.kind() {
        ErrorKind::Io => "Io",
        ErrorKind::Damaged => "Damaged",
        ErrorKind::Unsupported => "Unsupported",
        ErrorKind::Mismatch => "Mismatch",
        ErrorKind::NotFound => "NotFound",
        ErrorKind::Invalid => "Invalid",
        _ => "",
    };
    let details = (kind, error.to_string(), cause.and_then(io::Error::raw_os_error));
    let made = py.import("roo._errors").and_then(|errors| errors.call_method1("exception", details));
    made.map_or_else(|failure| failure, PyErr::from_value)
}

thread_local! {
    /// That of the call that this thread is in.
    static WATCH: RefCell<Option<Watch>> = const { RefCell::new(None) };
}

struct Watch {
    progress: Option<Py<PyAny>>,
    due: Instant,
    raised: Option<PyErr>,
}

/// The [`roo_store::Progress`] of every data set.
pub fn report(done: u64, all: u64) -> Result<()> {
    // It is taken out because the Python code below may call roo again.
    let Some(mut watch) = WATCH.take() else { return Ok(()) };
    if done == all || Instant::now() >= watch.due {
        let look = |py: Python| {
            py.check_signals()?;
            watch.progress.iter().try_for_each(|progress| progress.call1(py, (done, all)).map(drop))
        };
        watch.raised = Python::try_attach(look).and_then(PyResult::err);
        watch.due = Instant::now() + PATIENCE;
    }
    let goes_on = watch.raised.is_none();
    WATCH.set(Some(watch));
    if goes_on { Ok(()) } else { Err(ErrorKind::Invalid.because("interrupted")) }
}

/// Keeps the library's warnings until the call ends, so that its threads never need the GIL.
struct Warnings;

impl Warnings {
    /// Not at the import, since the command has a logger of its own.
    fn start() {
        static STARTED: Once = Once::new();
        STARTED
            .call_once(|| drop(log::set_logger(&Self).map(|()| log::set_max_level(log::LevelFilter::Warn))));
    }

    fn pending() -> MutexGuard<'static, Vec<String>> {
        static PENDING: Mutex<Vec<String>> = Mutex::new(Vec::new());
        PENDING.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl log::Log for Warnings {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.level() <= log::Level::Warn
    }

    fn log(&self, record: &log::Record) {
        Self::pending().push(record.args().to_string());
    }

    fn flush(&self) {}
}
