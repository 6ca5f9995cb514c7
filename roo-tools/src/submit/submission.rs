//! The folder of a submission: the job, a log for each step, and a receipt for all that has been written.

use std::fmt;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result};
use hdf5_back::{PartialFile, Uuid};
use roo_store::Stamp;
use serde::{Deserialize, Serialize};

use super::job::Job;

const DESCRIPTION: &str = "submission.json";

/// The submitter's variables, where the engine cannot be trusted with them.
pub const ENVIRONMENT: &str = "environment.sh";

#[derive(Serialize, Deserialize)]
pub struct Submission {
    #[serde(skip)]
    pub folder: PathBuf,
    /// What the engine knows its jobs by. It is saved before they are queued, so none can be lost sight of.
    pub name: String,
    pub engine: Engine,
    /// Of each step.
    pub threads: usize,
    /// Whether the merge may replace files.
    pub replace: bool,
    /// Of every shard's random numbers, unless the job's command has its own.
    pub seed: Option<u64>,
    pub job: Job,
}

impl Submission {
    pub fn new(job: Job, engine: Engine, threads: usize, replace: bool) -> Result<Self> {
        for path in job.outputs.iter().map(|output| &output.path) {
            path.with_file_name("")
                .metadata()
                .with_context(|| format!("the folder of {}", path.display()))?;
        }
        let folder = job.outputs[0].path.with_added_extension("submit");
        let name = format!("roo-{:012x}", Uuid::new_v4().as_u128() >> 80);
        let seed = (!job.has_seed()).then(|| roo_modules::scribes::Seed::drawn().value());
        Ok(Self { folder, name, engine, threads, replace, seed, job })
    }

    /// The latest submission in `folder`, if there has been one.
    pub fn find(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(DESCRIPTION);
        let read = || -> Result<_> {
            Ok(Self { folder: std::path::absolute(folder)?, ..serde_json::from_slice(&fs::read(&path)?)? })
        };
        path.exists().then(read).transpose().with_context(|| path.display().to_string())
    }

    pub fn open(folder: &Path) -> Result<Self> {
        Self::find(folder)?.with_context(|| {
            format!("{}: not the folder of a submission, which is named OUTPUT.submit", folder.display())
        })
    }

    /// Makes the folder, and keeps other submitters out of it until the result is dropped.
    pub fn lock(&self) -> Result<File> {
        let file =
            fs::create_dir_all(&self.folder).and_then(|()| File::create(self.folder.join("submit.lock")));
        let file = file.with_context(|| self.folder.display().to_string())?;
        // Some cluster file systems have no locks.
        let _ = file.lock();
        Ok(file)
    }

    /// Forgets all about `shards` and what was merged from them, and saves this as the latest submission.
    pub fn prepare(&self, shards: &[usize]) -> Result<()> {
        let steps = || shards.iter().map(|&number| Step::Shard(number));
        let merged =
            (0..self.job.outputs.len()).filter(|_| !shards.is_empty()).map(|at| self.output_receipt(at));
        let logs = steps().chain([Step::Merge]).map(|step| self.log(step));
        let receipts = shards.iter().map(|&number| self.shard_receipt(number));
        merged.chain(receipts).chain(logs).try_for_each(|path| remove(&path))?;
        save(&self.folder.join(DESCRIPTION), self)
    }

    pub fn log(&self, step: Step) -> PathBuf {
        self.folder.join(format!("{step}.log"))
    }

    fn shard_receipt(&self, number: usize) -> PathBuf {
        self.folder.join(format!("shard-{number}.done"))
    }

    fn output_receipt(&self, at: usize) -> PathBuf {
        self.folder.join(format!("output-{}.done", at + 1))
    }

    pub fn mark_finished(&self, number: usize) -> Result<()> {
        save(&self.shard_receipt(number), &stamps(self.job.parts_of(number))?)
    }

    pub fn mark_merged(&self, at: usize) -> Result<()> {
        save(&self.output_receipt(at), &stamps(self.job.outputs[at].files())?)
    }

    /// Whether shard `number` has finished, and its files are as it left them.
    pub fn is_finished(&self, number: usize) -> bool {
        vouches_for(&self.shard_receipt(number), self.job.parts_of(number))
    }

    /// Whether output `at` has been merged, and is as the merge left it.
    pub fn is_merged(&self, at: usize) -> bool {
        vouches_for(&self.output_receipt(at), self.job.outputs[at].files())
    }

    pub fn is_complete(&self) -> bool {
        (0..self.job.outputs.len()).all(|at| self.is_merged(at))
    }

    /// Whether the merge has finished, whatever became of its outputs.
    pub fn has_merged(&self) -> bool {
        (0..self.job.outputs.len()).all(|at| self.output_receipt(at).exists())
    }

    pub fn missing_shards(&self) -> Vec<usize> {
        (1..=self.job.shards).filter(|&number| !self.is_finished(number)).collect()
    }

    /// How many shards have finished, without a look at their files.
    pub fn progress(&self) -> usize {
        (1..=self.job.shards).filter(|&number| self.shard_receipt(number).exists()).count()
    }

    /// Removes the shards' files, finished or not, their checkpoints, and the saved variables.
    pub fn remove_parts(&self) -> Result<()> {
        self.job.discard_checkpoints()?;
        // From the last, so that those which a kill leaves are found again.
        for part in Vec::from_iter(self.job.parts()).iter().rev() {
            if part.with_added_extension("partial").exists() {
                PartialFile::remove_leftovers(part)?;
            }
            remove(part)?;
        }
        remove(&self.folder.join(ENVIRONMENT))
    }
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
pub enum Engine {
    /// Processes on this machine
    Local,
    /// A job array and a dependent job
    Slurm,
    /// A DAG
    Htcondor,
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

/// What an engine runs.
#[derive(Clone, Copy)]
pub enum Step {
    Shard(usize),
    Merge,
}

impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Shard(number) => write!(out, "shard-{number}"),
            Self::Merge => write!(out, "merge"),
        }
    }
}

impl FromStr for Step {
    type Err = std::num::ParseIntError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        if name == "merge" {
            Ok(Self::Merge)
        } else {
            name.trim_start_matches("shard-").parse().map(Self::Shard)
        }
    }
}

fn stamps(files: impl IntoIterator<Item = PathBuf>) -> Result<Vec<Stamp>> {
    files.into_iter().map(|file| Ok(Stamp::of(&file)?)).collect()
}

fn vouches_for(receipt: &Path, files: impl IntoIterator<Item = PathBuf>) -> bool {
    let recorded = fs::read(receipt).ok().and_then(|json| serde_json::from_slice::<Vec<Stamp>>(&json).ok());
    recorded.is_some_and(|recorded| stamps(files).is_ok_and(|now| now == recorded))
}

fn save(path: &Path, value: &impl Serialize) -> Result<()> {
    let file = PartialFile::create(path, true)?;
    let write = || -> Result<()> {
        Ok(std::io::Write::write_all(&mut file.file(), &serde_json::to_vec_pretty(value)?)?)
    };
    write().with_context(|| path.display().to_string())?;
    Ok(file.seal()?.publish()?)
}

fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.with_context(|| format!("cannot remove {}", path.display())),
    }
}
