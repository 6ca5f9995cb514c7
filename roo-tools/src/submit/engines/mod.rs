//! What runs the steps.
//!
//! An engine is handed only the submission's folder and the names of the steps. The job's paths and arguments stay in
//! the submission's description, out of reach of each engine's own quoting and macros.

use std::borrow::Cow;
use std::fmt;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::submission::Submission;
use super::{htcondor, local, slurm};

/// The script that hands the steps to the engine.
pub const SUBMIT: &str = "submit.sh";

/// The script that runs the step named by its argument, into that step's log.
pub const STEP: &str = "step.sh";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
pub enum Engine {
    /// Processes on this machine
    Local,
    /// A job array and a dependent job
    Slurm,
    /// A DAG
    Htcondor,
}

/// The work to hand to an engine: `shards`, and then the merge.
pub struct Request<'a> {
    pub submission: &'a Submission,
    pub shards: Vec<usize>,
    pub retries: u16,
    /// The user's own, in the engine's language.
    pub options: &'a [String],
}

/// Names and contents, for the submission's folder.
pub type Files = Vec<(&'static str, String)>;

impl Engine {
    pub fn default_threads(self, shards: usize) -> usize {
        if self == Self::Local { (local::cores() / shards).max(1) } else { 1 }
    }

    /// The scripts and descriptions of `request`, with [`SUBMIT`] among them.
    pub fn files(self, request: &Request) -> Result<Files> {
        let roo = std::env::current_exe()?;
        let roo = quote(roo.to_str().context("the path of roo is not UTF-8")?)?;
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
            Self::Slurm => slurm::is_active(&submission.name),
            Self::Htcondor => htcondor::is_active(&submission.name),
        };
        is_active
            .with_context(|| format!("cannot ask {self} about the jobs of {}", submission.folder.display()))
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Local => "this machine",
            Self::Slurm => "Slurm",
            Self::Htcondor => "HTCondor",
        })
    }
}

/// `word`, as the shell must be given it.
pub fn quote(word: &str) -> Result<Cow<'_, str>> {
    Ok(shlex::try_quote(word)?)
}

/// What `command` prints. If it fails, the error has all that it said.
pub fn output_of(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {program}"))?;
    let [printed, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    ensure!(
        output.status.success(),
        "{program} failed ({}):\n{}",
        output.status,
        format!("{printed}{errors}").trim()
    );
    Ok(printed.into_owned())
}
