//! Modules to check the job framework with, on the classes of `roo-scribes-test`. The crate holds only registrations.
//!
//! `roo-modules-write jobs/write.tcl` and `roo-modules-read jobs/read.tcl` run them, and `--list-modules` shows their
//! parameters.
//!
//! ```
//! use roo_modules_test as _;
//!
//! let mut job = roo_modules::Job::new()?;
//! job.set_source("RooFakeInput")?;
//! job.create_path("Everything", &["RooFakeScribeChk", "RooFakeReadChk"])?;
//! assert_eq!(job.run()?.events, 3);
//! # Ok::<(), roo_modules::Error>(())
//! ```

mod fakes;
mod loaders;
mod probes;
mod totals;
