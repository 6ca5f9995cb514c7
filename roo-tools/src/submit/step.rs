//! What an engine runs: one shard, or the merge. The current folder is that of the submission.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use hdf5_back::{PartialFile, SealedFile};
use roo_store::PartNames;

use super::Launcher;
use super::job::{Kind, Output};
use super::submission::{Step, Submission};

#[derive(clap::Args)]
pub struct Arguments {
    step: Step,
}

pub fn run(arguments: &Arguments, launcher: &Launcher) -> Result<()> {
    let submission = Submission::open(".".as_ref())?;
    match arguments.step {
        Step::Shard(number) => run_shard(&submission, number),
        Step::Merge => merge(&submission, launcher),
    }
}

fn run_shard(submission: &Submission, number: usize) -> Result<()> {
    let job = &submission.job;
    ensure!((1..=job.shards).contains(&number), "there is no shard {number} of {}", job.shards);
    if submission.is_finished(number) {
        return Ok(());
    }
    // A script or an input may be edited while the shard is queued, or while it runs.
    job.check_unchanged()?;
    let seed = submission.seed.map(|seed| format!("--seed={seed}"));
    execute(
        job.shard_command(number).arg("--force").args(seed).args(job.resume_option()),
        submission.threads,
    )?;
    job.check_unchanged()?;
    submission.mark_finished(number)
}

fn merge(submission: &Submission, launcher: &Launcher) -> Result<()> {
    if !submission.is_complete() {
        let missing = submission.missing_shards();
        ensure!(missing.is_empty(), "these shards are unfinished, or their files have changed: {missing:?}");
    }
    for (at, output) in submission.job.outputs.iter().enumerate().filter(|(at, _)| !submission.is_merged(*at))
    {
        if output.kind == Kind::List {
            concatenate(output, submission.replace)?;
        } else if output.kind == Kind::Parts {
            renumber(output, submission.replace)?;
        } else {
            let mut merge = launcher.command()?;
            merge.arg("merge").args(&output.shards).arg("-o").arg(&output.path);
            execute(merge.args(submission.replace.then_some("--force")), submission.threads)?;
        }
        submission.mark_merged(at)?;
    }
    // A pattern that matched both the parts and the whole would count each event twice.
    submission.remove_parts()
}

fn execute(command: &mut Command, threads: usize) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status = command.args(["--threads", &threads.to_string()]).status();
    let status = status.with_context(|| format!("cannot run {program}"))?;
    ensure!(status.success(), "{program} failed ({status})");
    Ok(())
}

/// Gives the parts of all shards one run of numbers. Joining them would undo the limit on their size.
fn renumber(output: &Output, replace: bool) -> Result<()> {
    let (names, mut parts) = (PartNames::new(&output.path), Vec::new());
    for (part, number) in (1..=output.shards.len()).flat_map(|shard| output.files_of(shard)).zip(1..) {
        let target = names.path(number)?;
        // Some file systems have no hard links.
        let mut part =
            SealedFile::adopt(&part, &target, replace).or_else(|_| copy(&part, &target, replace))?;
        part.release();
        parts.push(part);
    }
    let count = parts.len() as u32;
    if let Some(other) = names.existing()?.first().filter(|_| !replace) {
        bail!("{}: exists already; --force replaces it", other.display());
    }
    SealedFile::publish_all(parts)?;
    Ok(names.remove_after(count)?)
}

fn copy(source: &Path, target: &Path, replace: bool) -> Result<SealedFile> {
    let file = PartialFile::create(target, replace)?;
    let copied = File::open(source).and_then(|mut source| std::io::copy(&mut source, &mut file.file()));
    copied.with_context(|| format!("cannot copy {} to {}", source.display(), target.display()))?;
    Ok(file.seal()?)
}

/// Joins event lists. Each that has events starts with the same heading, which is kept once.
fn concatenate(Output { path, shards, .. }: &Output, replace: bool) -> Result<()> {
    let file = PartialFile::create(path, replace)?;
    let write = || -> Result<()> {
        let (mut out, mut is_first) = (BufWriter::new(file.file()), true);
        for part in shards {
            for line in BufReader::new(File::open(part)?).lines() {
                let line = line?;
                if std::mem::take(&mut is_first) || !line.starts_with('#') {
                    writeln!(out, "{line}")?;
                }
            }
        }
        Ok(out.flush()?)
    };
    write().with_context(|| path.display().to_string())?;
    Ok(file.seal()?.publish()?)
}
