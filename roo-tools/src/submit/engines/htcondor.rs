//! HTCondor: a DAG in which the merge is the child of every shard.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::request::{Files, Request, STEP, SUBMIT};
use crate::submit::shell::output_of;
use crate::submit::submission::{ENVIRONMENT, Step, Submission};

/// Variables that describe the machine or the slot that a job has, and so are not the submitter's to give.
const OF_THE_SLOT: &[&str] = &["CUDA_VISIBLE_DEVICES", "HOSTNAME", "KRB5CCNAME", "TEMP", "TMP", "TMPDIR"];

pub fn files(Request { submission, shards, retries, options }: &Request) -> Result<Files> {
    let folder = submission.folder.to_string_lossy();
    ensure!(!folder.contains("$$("), "{folder}: HTCondor starts no job in a folder whose path has `$$(`");
    let shards: Vec<_> = shards.iter().map(|&number| Step::Shard(number).to_string()).collect();
    let mut dag = "JOB merge step.sub\n".to_owned();
    dag.extend(
        shards.iter().map(|it| format!("JOB {it} step.sub\nRETRY {it} {retries}\nPARENT {it} CHILD merge\n")),
    );
    // DAGMan gives its jobs the full path of this log, in which `$(...)` is then taken for a macro.
    dag += "VARS ALL_NODES APPEND dagman_log=\"steps.dag.nodes.log\"\n";
    // DAGMan would wait for ever for a job that the system has put on hold. Code 1 is a user's own `condor_hold`.
    let description = format!(
        "executable = /bin/sh\n\
         arguments = {STEP} $(JOB)\n\
         transfer_executable = false\n\
         should_transfer_files = NO\n\
         request_cpus = {}\n\
         periodic_remove = JobStatus == 5 && HoldReasonCode =!= 1\n\
         {}queue\n",
        submission.threads,
        String::from_iter(options.iter().map(|line| format!("{line}\n"))),
    );
    // `-force` sets aside any rescue DAG: our receipts say what is left to do.
    let submit = format!("condor_submit_dag -force -batch-name {} steps.dag\n", submission.name);
    Ok(vec![(SUBMIT, submit), ("steps.dag", dag), ("step.sub", description)])
}

/// What a step does first.
pub fn prologue() -> String {
    format!(". ./{ENVIRONMENT}\n")
}

/// Saves the variables for the owner's eyes only. `getenv` would publish them in the queue, and pools may forbid it.
pub fn save_environment(submission: &Submission) -> Result<()> {
    let is_passed = |name: &str| {
        let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        is_word && !OF_THE_SLOT.contains(&name) && !name.starts_with("_CONDOR_")
    };
    let mut script = Vec::new();
    for (name, value) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_passed)) {
        // After `command`, a variable that the shell holds read-only does not end the script.
        write!(script, "command export {}=", name.display())?;
        script.extend(shlex::bytes::try_quote(value.as_encoded_bytes())?.iter().chain(b"\n"));
    }
    let path = submission.folder.join(ENVIRONMENT);
    let file = File::options().write(true).create(true).truncate(true).mode(0o600).open(&path);
    file.and_then(|mut file| file.write_all(&script)).with_context(|| path.display().to_string())
}

pub fn is_active(name: &str) -> Result<bool> {
    // Status 4 is Completed.
    let ours = format!("JobBatchName == \"{name}\" && JobStatus != 4");
    let jobs =
        output_of(Command::new("condor_q").args(["-allusers", "-constraint", &ours, "-af", "ClusterId"]))?;
    Ok(!jobs.trim().is_empty())
}
