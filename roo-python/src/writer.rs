//! A file that is written from Python's arrays.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use roo_arrays::{Context, Field};
use roo_store::{ArrayFile, Error, ErrorKind, Options, Pool, Result};

use crate::arrays::{Parts, take_over};
use crate::calls::{call, exception};
use crate::data::{Data, Selection};

/// A file being written.
#[pyclass(frozen, module = "roo._core")]
pub struct Writer {
    /// `None` once it is closed or abandoned. It is locked only without the GIL, which its progress needs.
    file: Mutex<Option<ArrayFile>>,
    path: PathBuf,
    pool: Pool,
    /// A forked child has a copy of the writer, which must leave the parent's file alone.
    process: u32,
}

#[pymethods]
impl Writer {
    #[new]
    fn new(
        py: Python,
        path: PathBuf,
        like: Option<(Bound<Data>, Selection)>,
        compression: &str,
        replace: bool,
    ) -> PyResult<Self> {
        let like =
            like.map(|(data, selection)| (data.get().0.clone(), roo_store::Selection::from(selection)));
        let pool = like.as_ref().map_or_else(
            || crate::files::options(None).pool,
            |(data, _)| data.reading().options.pool.clone(),
        );
        let file = call(py, &pool, None, || {
            let options = Options { pool: pool.clone(), compression: compression.parse()?, replace };
            ArrayFile::create(&path, &options, like.as_ref().map(|(data, selection)| (data, selection)))
        })?;
        Ok(Self { file: Some(file).into(), path, pool, process: std::process::id() })
    }

    fn append(
        &self,
        py: Python,
        stream: &str,
        branches: Vec<(String, Parts<PyReadonlyArray1<u8>>)>,
    ) -> PyResult<()> {
        let branch = |(name, parts): &(String, _)| {
            let place = || format!("{}, stream {stream}, branch {name}", self.path.display());
            take_over(parts).map(|(ty, array)| (Field::new(name, ty), array)).at(place)
        };
        let branches =
            branches.iter().map(branch).collect::<Result<_>>().map_err(|error| exception(py, &error))?;
        call(py, &self.pool, None, || {
            self.lock()?.as_mut().ok_or_else(|| self.ended())?.append(stream, branches)
        })
    }

    fn close(&self, py: Python) -> PyResult<()> {
        call(py, &self.pool, None, || self.lock()?.take().ok_or_else(|| self.ended())?.finish())
    }

    fn abandon(&self, py: Python) {
        py.detach(|| drop(self.lock().map(|mut file| file.take())));
    }
}

impl Writer {
    fn lock(&self) -> Result<MutexGuard<'_, Option<ArrayFile>>> {
        if self.process != std::process::id() {
            return Err(ErrorKind::Invalid.because("another process is writing it").at(self.path.display()));
        }
        Ok(self.file.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn ended(&self) -> Error {
        ErrorKind::Invalid.because("it is closed, or was abandoned after a failure").at(self.path.display())
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        let file = self.file.get_mut().unwrap_or_else(PoisonError::into_inner).take();
        if self.process != std::process::id() {
            std::mem::forget(file);
        }
    }
}
