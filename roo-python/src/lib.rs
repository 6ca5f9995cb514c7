//! The extension module `roo._core`, on which the package in `python/roo` is built.
//!
//! It only translates: Python's arguments into `roo-store`'s, arrays into NumPy's memory, and errors into exceptions.
//! `python/roo/_core.pyi` repeats its interface, and `docs/python.md` is the manual.

mod arrays;
mod arrow;
mod calls;
mod data;
mod files;
mod writer;

use std::ffi::OsString;

use pyo3::prelude::*;
use roo_tools::Launcher;

// As in the command. It also asks for huge pages, without which a large array costs more to fault in than to decode.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule(name = "_core")]
fn extension(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<data::Collector>()?;
    module.add_class::<data::Data>()?;
    module.add_class::<files::Files>()?;
    module.add_class::<files::Records>()?;
    module.add_class::<writer::Writer>()?;
    module.add_function(wrap_pyfunction!(arrays::texts, module)?)?;
    module.add_function(wrap_pyfunction!(run_command, module)?)
}

/// Runs the `roo` command, which `python` starts anew when it is given `again`.
#[pyfunction]
fn run_command(py: Python, arguments: Vec<OsString>, python: OsString, again: Vec<OsString>) -> u8 {
    py.detach(|| roo_tools::run(arguments, &Launcher::Host { program: python, arguments: again }))
}
