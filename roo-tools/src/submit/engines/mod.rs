//! What runs the steps.
//!
//! An engine is handed only the submission's folder and the names of the steps. The job's paths and arguments stay in
//! the submission's description, out of reach of each engine's own quoting and macros.

mod htcondor;
pub mod local;
mod request;
mod slurm;

use std::process::Command;

use anyhow::{Context, Result};
use request::{Files, STEP};
pub use request::{Request, SUBMIT};

use super::Launcher;
use super::shell::output_of;
use super::submission::{Engine, Submission};

impl Engine {
    pub fn default_threads(self, shards: usize) -> usize {
        if self == Self::Local { (local::cores() / shards).max(1) } else { 1 }
    }

    /// The scripts and descriptions of `request`, with [`SUBMIT`] among them.
    pub fn files(self, request: &Request, launcher: &Launcher) -> Result<Files> {
        let roo = launcher.typed()?;
        let (mut files, prologue) = match self {
            Self::Local => (local::files(request, &roo), String::new()),
            Self::Slurm => (slurm::files(request)?, String::new()),
            Self::Htcondor => (htcondor::files(request)?, htcondor::prologue()),
        };
        files.push((STEP, format!("exec >>\"$1.log\" 2>&1\n{prologue}exec {roo} submit-step \"$1\"\n")));
        Ok(files)
    }

    /// Runs [`SUBMIT`]. With `detach`, the steps must outlive the terminal.
    pub fn start(self, submission: &Submission, detach: bool) -> Result<()> {
        let mut submit = Command::new("/bin/sh");
        submit.arg(SUBMIT).current_dir(&submission.folder);
        let started = match self {
            Self::Local => local::start(submission, submit, detach),
            Self::Slurm => output_of(&mut submit).map(drop),
            Self::Htcondor => {
                htcondor::save_environment(submission).and_then(|()| output_of(&mut submit).map(drop))
            }
        };
        started.with_context(|| format!("cannot submit to {self}"))
    }

    /// Whether any step is queued or running.
    pub fn is_active(self, submission: &Submission) -> Result<bool> {
        let is_active = match self {
            Self::Local => local::is_active(submission),
            Self::Slurm => slurm::is_active(submission),
            Self::Htcondor => htcondor::is_active(&submission.name),
        };
        is_active
            .with_context(|| format!("cannot ask {self} about the jobs of {}", submission.folder.display()))
    }
}
