//! What an experiment writes to use roo, for simulated Z decays to hadrons. The scripts in `jobs/` run it.
//!
//! - [`model`]: the types that analysis code sees, with their classes and loaders
//! - [`flat`]: reads the imported ROOT file through views, and makes those types
//! - [`analysis`]: two filters and a histogram of mass

pub mod analysis;
pub mod flat;
pub mod model;
