//! The job framework. *Modules* sit on *paths* and see each event in turn; *loaders* are the modules that bring
//! objects in and out of files. It knows no experiment's classes.
//!
//! A job program is `fn main() -> std::process::ExitCode { roo_modules::main() }`, plus a `use its_crate as _;` for
//! each crate of modules. A Tcl script then sets the job up. A [`Job`] does the same from Rust:
//!
//! ```
//! use roo_modules::{Event, Job, Module, Parameters, Result, Verdict, register_module};
//!
//! struct Prescale { factor: u64 }
//!
//! impl Module for Prescale {
//!     fn new(parameters: &mut Parameters) -> Self {
//!         Self { factor: parameters.get("factor", 10, "One event in this many passes") }
//!     }
//!
//!     fn event(&mut self, event: &mut Event) -> Result<Verdict> {
//!         Ok(Verdict::pass_if(event.index().is_multiple_of(self.factor)))
//!     }
//! }
//! register_module!(Prescale, "Passes every n-th event");
//!
//! let mut job = Job::new()?;
//! job.set("Prescale", "factor", 4)?;
//! job.create_path("Sample", &["Prescale"])?;
//! job.begin(Some(100))?;
//! assert_eq!(job.finish()?.paths, [("Sample".to_owned(), 25)]);
//! # Ok::<(), roo_modules::Error>(())
//! ```
//!
//! | Feature | Effect |
//! |---|---|
//! | `tcl`, the default | Job scripts and `main`. Building it needs libclang and make |
//! | `bundled` | Builds HDF5 from source, in place of the system's. That needs CMake 3.26 |

mod books;
mod conditions;
mod engine;
mod four_vector;
mod io;
mod job;
mod loader;
mod long_jobs;
mod module;
mod overlay;
mod parallel;
mod parameters;
mod paths;
mod plan;
#[cfg(feature = "tcl")]
mod program;
mod registry;
mod results;
mod shard;
mod summary;
#[cfg(feature = "tcl")]
mod tcl;
pub mod terminal;
mod text;

pub use anyhow::{Context, Error, Result, anyhow, bail, ensure};
pub use conditions::Conditions;
pub use four_vector::FourVector;
#[doc(hidden)]
pub use inventory;
pub use io::{Directory, Entries, InputSetup, OutputSetup, Selector, SuffixDirectory};
pub use job::Job;
pub use loader::{Loader, ScribeLoader, Scribes};
pub use long_jobs::{DEFAULT_CHECKPOINT_INTERVAL, Rollover, Start};
pub use module::{Module, Run, Setup, Source, Verdict};
pub use parallel::{Parallel, ParallelSource};
pub use parameters::{Parameter, Parameters};
#[cfg(feature = "tcl")]
pub use program::main;
pub use rand;
#[doc(hidden)]
pub use registry::Registration;
pub use results::{Counter, Histogram, Histogram2d, Sum};
pub use roo_arrays::Axis;
pub use roo_scribes::{self as scribes, Drawn, Event, Overlaid, Overlay, Random, Target};
pub use roo_store::{Duplicates, PairBy};
pub use shard::Shard;
pub use summary::{ModuleTime, SkippedEvent, Summary};
