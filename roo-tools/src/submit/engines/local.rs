//! The local engine: one process that starts the steps, as many at a time as there are cores for.
//!
//! Its standard input is an empty, locked file, which every process below it inherits. So the lock is held exactly as
//! long as any of them lives, however they end.

use std::fs::{File, TryLockError};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use anyhow::Result;

use super::request::{Files, Request, STEP, SUBMIT};
use crate::submit::submission::{Step, Submission};

const LOCK: &str = "running.lock";

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(long)]
    at_once: usize,
    #[arg(long)]
    retries: u16,
    shards: Vec<usize>,
}

/// Runs the shards and, if all succeed, the merge. Each step leaves its failure in its own log.
pub fn run(Arguments { at_once, retries, shards }: &Arguments) -> Result<()> {
    let succeeds = |step: Step| {
        Command::new("/bin/sh").args([STEP, &step.to_string()]).status().is_ok_and(|it| it.success())
    };
    let (next, finished) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let work = || {
        while let Some(&number) = shards.get(next.fetch_add(1, Relaxed)) {
            finished.fetch_add((0..=*retries).any(|_| succeeds(Step::Shard(number))).into(), Relaxed);
        }
    };
    thread::scope(|scope| (0..*at_once).for_each(|_| drop(scope.spawn(work))));
    anyhow::ensure!(finished.into_inner() == shards.len() && succeeds(Step::Merge), "a step failed");
    Ok(())
}

pub(super) fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

pub(super) fn files(Request { submission, shards, retries, .. }: &Request, roo: &str) -> Files {
    let at_once = (cores() / submission.threads).max(1);
    let shards = String::from_iter(shards.iter().map(|number| format!(" {number}")));
    vec![(SUBMIT, format!("exec {roo} submit-local --at-once {at_once} --retries {retries}{shards}\n"))]
}

pub(super) fn start(submission: &Submission, mut submit: Command, detach: bool) -> Result<()> {
    let lock = File::options().read(true).append(true).create(true).open(submission.folder.join(LOCK))?;
    lock.lock()?;
    if detach {
        submit.process_group(0);
    }
    let group = submit.stdin(lock).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?.id();
    if detach {
        log::info!("`kill -- -{group}` stops the job");
    }
    Ok(())
}

pub(super) fn is_active(submission: &Submission) -> Result<bool> {
    let path = submission.folder.join(LOCK);
    if !path.exists() {
        return Ok(false);
    }
    match File::open(path)?.try_lock_shared() {
        Ok(()) => Ok(false),
        Err(TryLockError::WouldBlock) => Ok(true),
        Err(TryLockError::Error(error)) => Err(error.into()),
    }
}
