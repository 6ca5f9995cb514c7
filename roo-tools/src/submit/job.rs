//! What a job is: its command, and all that decides which events each shard writes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use hdf5_back::{Checkpoint, Overwritten};
use roo_store::{PartNames, Stamp};
use serde::{Deserialize, Serialize};

use super::shell::output_of;

/// Shards may be merged only if each ran as an equal `Job`.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Job {
    /// The working folder.
    folder: PathBuf,
    command: Vec<String>,
    pub shards: usize,
    pub outputs: Vec<Output>,
    /// Whether a shard can go on from a checkpoint.
    #[serde(default)]
    resumable: bool,
    /// What the script told the framework, so it covers sourced scripts and the variables that matter.
    commands: Vec<Vec<String>>,
    /// The inputs, and every file that the command or the script names.
    files: BTreeMap<PathBuf, Stamp>,
}

/// A file that the job writes.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Output {
    pub path: PathBuf,
    pub kind: Kind,
    /// Each shard's name for it.
    pub shards: Vec<PathBuf>,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Streams,
    /// Streams that roll over.
    Parts,
    List,
}

impl Output {
    /// The files that it comes to. Parts count as far as they have been begun.
    pub fn files(&self) -> Vec<PathBuf> {
        self.files_named(&self.path)
    }

    /// Like [`files`](Self::files), for shard `number`.
    pub fn files_of(&self, number: usize) -> Vec<PathBuf> {
        self.files_named(&self.shards[number - 1])
    }

    fn files_named(&self, name: &Path) -> Vec<PathBuf> {
        if self.kind == Kind::Parts {
            PartNames::of_shard(&self.path, name).begun()
        } else {
            vec![name.to_owned()]
        }
    }
}

/// What a job program prints for `--list-outputs`.
#[derive(Deserialize)]
struct Listing {
    outputs: Vec<Output>,
    inputs: Vec<PathBuf>,
    commands: Vec<Vec<String>>,
    resumable: bool,
}

impl Job {
    /// Asks the program, which runs its script up to `events begin`.
    pub fn describe(folder: PathBuf, command: &[String], shards: usize) -> Result<Self> {
        let is_ours =
            |word: &&String| matches!(word.split('=').next(), Some("--shard" | "--threads" | "--force"));
        if let Some(option) = command.iter().find(is_ours) {
            bail!(
                "roo submit sets {option} of the program; give --shards, --threads and --force before `--`"
            );
        }
        let mut command = command.to_vec();
        let program = which::which_in(&command[0], std::env::var_os("PATH"), &folder)
            .with_context(|| format!("cannot run {}", command[0]))?;
        command[0] = program.to_string_lossy().into_owned();
        let mut job = Self {
            folder,
            command,
            shards,
            outputs: vec![],
            resumable: false,
            commands: vec![],
            files: BTreeMap::new(),
        };

        let printed = output_of(job.shard_command(1).arg("--list-outputs"))?;
        let Listing { mut outputs, inputs, mut commands, resumable } =
            serde_json::from_str(printed.lines().last().unwrap_or("")).with_context(|| {
                format!("{} does not answer --list-outputs as a job program does", job.command[0])
            })?;
        ensure!(
            !outputs.is_empty(),
            "this job has no output stream, event list or results, so there is nothing to merge"
        );
        for Output { path, shards: parts, .. } in &mut outputs {
            ensure!(parts.len() == shards, "{}: the program does not name {shards} shards", path.display());
            parts.iter_mut().chain([path]).for_each(|path| *path = job.folder.join(&path));
        }

        // A script may well print the time, or the name of the machine.
        commands.retain(|words| words.first().is_some_and(|verb| verb != "echo"));
        let settings = commands.iter().filter(|words| words[0] != "output");
        let words = settings.filter_map(|words| words.last()).chain(&job.command).map(PathBuf::from);
        let files = words.chain(inputs).map(|path| job.folder.join(path)).filter(|path| path.is_file());
        job.files = files.map(|path| Ok((path.clone(), Stamp::of(&path)?))).collect::<Result<_>>()?;
        (job.outputs, job.commands, job.resumable) = (outputs, commands, resumable);
        job.check_inputs_are_safe()?;
        Ok(job)
    }

    /// Whether its command gives a seed.
    pub fn has_seed(&self) -> bool {
        self.command.iter().any(|word| word.split('=').next() == Some("--seed"))
    }

    /// The option that has a shard go on from its checkpoint, unless its command has that or it cannot.
    pub fn resume_option(&self) -> Option<&'static str> {
        Some("--resume").filter(|option| self.resumable && self.command.iter().all(|word| word != option))
    }

    /// Removes the checkpoints of all shards.
    pub fn discard_checkpoints(&self) -> Result<()> {
        let of_shard = |at: usize| Checkpoint::of(self.outputs.iter().map(|output| &output.shards[at]));
        Ok((0..self.shards).try_for_each(|at| of_shard(at).discard())?)
    }

    /// No shard sees the final names, so none can refuse to replace its input.
    fn check_inputs_are_safe(&self) -> Result<()> {
        let overwritten = Overwritten::by(self.outputs.iter().flat_map(Output::files).chain(self.parts()));
        Ok(self.files.keys().try_for_each(|input| overwritten.check_input(input))?)
    }

    /// Fails if the same command would now run a different job.
    pub fn check_unchanged(&self) -> Result<()> {
        match self.difference(&Self::describe(self.folder.clone(), &self.command, self.shards)?) {
            Some(difference) => bail!("this is no longer the job that was submitted: {difference}"),
            None => Ok(()),
        }
    }

    /// The first way in which `now` is another job.
    pub fn difference(&self, now: &Self) -> Option<String> {
        let mut files = self.files.keys().chain(now.files.keys());
        Some(if self.shards != now.shards {
            format!("it had {} shards", self.shards)
        } else if self.command != now.command {
            format!("its command was `{}`", self.command.join(" "))
        } else if self.folder != now.folder {
            format!("it ran in {}", self.folder.display())
        } else if let Some((old, new)) = self.commands.iter().zip(&now.commands).find(|(old, new)| old != new)
        {
            format!("its script had `{}`, and now has `{}`", old.join(" "), new.join(" "))
        } else if let Some(file) = files.find(|file| self.files.get(*file) != now.files.get(*file)) {
            format!("{} has changed, come or gone", file.display())
        } else if self != now {
            "its outputs were others".to_owned()
        } else {
            return None;
        })
    }

    /// The command of shard `number`, counted from 1.
    pub fn shard_command(&self, number: usize) -> Command {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).args(["--shard", &format!("{number}/{}", self.shards)]);
        command.current_dir(&self.folder).env("PWD", &self.folder);
        command
    }

    /// The files of shard `number`.
    pub fn parts_of(&self, number: usize) -> impl Iterator<Item = PathBuf> {
        self.outputs.iter().flat_map(move |output| output.files_of(number))
    }

    /// The files of all shards.
    pub fn parts(&self) -> impl Iterator<Item = PathBuf> {
        (1..=self.shards).flat_map(|number| self.parts_of(number))
    }
}
