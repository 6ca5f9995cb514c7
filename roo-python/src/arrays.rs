//! Arrays as NumPy holds them.

use std::collections::BTreeMap;

use foldhash::HashMap;

use numpy::ndarray::ArrayView1;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};
use roo_arrays::{Array, Buffer, Result, Type, awkward};

/// A form, a length and buffers: what `ak.from_buffers` takes and `ak.to_buffers` gives.
pub type Parts<B> = (String, usize, BTreeMap<String, B>);

/// Memory that Python gets as a NumPy array of bytes, with no copy.
#[pyclass(frozen, module = "roo._core")]
pub struct Memory(Buffer);

pub struct Handed(Buffer);

impl<'py> IntoPyObject<'py> for Handed {
    type Target = PyArray1<u8>;
    type Output = Bound<'py, PyArray1<u8>>;
    type Error = PyErr;

    #[allow(unsafe_code)]
    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let owner = Bound::new(py, Memory(self.0))?;
        let bytes = ArrayView1::from(&owner.get().0[..]);
        // SAFETY: the array keeps `owner` alive, and nothing else reads, moves or frees its bytes.
        Ok(unsafe { PyArray1::borrow_from_array(&bytes, owner.clone().into_any()) })
    }
}

/// `array`, which is of `ty`, on its way to Python.
pub fn hand_over(ty: &Type, array: Array) -> Result<Parts<Handed>> {
    let awkward::Parts { form, length, buffers } = awkward::to_buffers(ty, array)?;
    Ok((form, length, buffers.into_iter().map(|(name, buffer)| (name, Handed(buffer))).collect()))
}

/// A copy of what Python has taken apart.
pub fn take_over((form, length, buffers): &Parts<PyReadonlyArray1<u8>>) -> Result<(Type, Array)> {
    awkward::from_buffers(form, *length, |name| buffers.get(name)?.as_slice().ok())
}

/// The distinct values that [`texts`] shares. Past that many, few repeat.
const SHARED_TEXTS: usize = 1 << 14;

/// A `str`, or else `bytes`, for each stretch of `data` between two `offsets`. Equal ones are mostly one object.
#[pyfunction]
pub fn texts<'py>(
    offsets: PyReadonlyArray1<'py, i64>,
    data: PyReadonlyArray1<'py, u8>,
    is_text: bool,
) -> PyResult<Bound<'py, PyArray1<Py<PyAny>>>> {
    let (py, data, mut known) = (data.py(), data.as_slice()?, HashMap::<&[u8], Bound<PyAny>>::default());
    let text = |ends: &[i64]| {
        let bytes = data.get(ends[0] as usize..ends[1] as usize);
        let bytes = bytes.ok_or_else(|| PyValueError::new_err("the offsets lie outside the data"))?;
        if let Some(same) = known.get(bytes) {
            return Ok(same.clone().unbind());
        }
        let new = match is_text {
            true => PyString::from_bytes(py, bytes)?.into_any(),
            false => PyBytes::new(py, bytes).into_any(),
        };
        if known.len() < SHARED_TEXTS {
            known.insert(bytes, new.clone());
        }
        Ok(new.unbind())
    };
    Ok(PyArray1::from_vec(py, offsets.as_slice()?.windows(2).map(text).collect::<PyResult<_>>()?))
}
