//! Slurm: a job array for the shards, and a job that depends on it for the merge.
//!
//! Options, variables and a site's filters can all send a job to another cluster. So none of them is looked at:
//! `sbatch` says where it has put a job, as `ID` or `ID;CLUSTER`, and that answer is kept in the submission's folder.

use std::fs;
use std::io::ErrorKind::NotFound;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::request::{Files, Request, STEP, SUBMIT};
use crate::submit::shell::{output_of, quote};
use crate::submit::submission::Submission;

/// The states in which a job will not run again.
const ENDED: &[&str] = &[
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "TIMEOUT",
];

pub fn files(Request { submission, shards, retries, options }: &Request) -> Result<Files> {
    let (name, threads) = (&submission.name, submission.threads);
    ensure!(
        !options.iter().any(|option| option == "--quiet" || option == "-Q"),
        "with --quiet, sbatch would not say which jobs it has queued"
    );
    let answers = answers(submission);
    let options = shlex::try_join(options.iter().map(String::as_str))?;
    // Of two equal options the later holds, so the user's can change only the first two.
    let sbatch = format!(
        "sbatch --cpus-per-task={threads} --requeue {options} \\\n  \
         --parsable --job-name={name} --chdir=\"$PWD\" --export=ALL --open-mode=append"
    );
    // Slurm adds its own remarks to a step's log, such as on a time limit. It takes the whole path as a pattern, even
    // of a relative name, and no pattern has both a backslash and the number of the task.
    let folder = submission.folder.to_str().context("the folder's name is not UTF-8")?.replace('%', "%%");
    let log =
        |name| if folder.contains('\\') { "/dev/null".to_owned() } else { format!("{folder}/{name}.log") };
    let (mut submit, mut dependency) = ("set -e\n".to_owned(), "");
    if !shards.is_empty() {
        let (tasks, log) = (ranges(shards), log("shard-%a"));
        submit += &format!("{sbatch} \\\n  --array={tasks} --output={} shard.sh >{answers}\n", quote(&log)?);
        submit += &format!("IFS=';' read -r array cluster <<END\n$(tail -n 1 {answers})\nEND\n");
        // Given several clusters, sbatch would choose again.
        dependency =
            "${cluster:+\"--clusters=$cluster\"} --dependency=\"afterok:$array\" --kill-on-invalid-dep=yes ";
    }
    submit +=
        &format!("{sbatch} \\\n  {dependency}--output={} merge.sh >>{answers}\n", quote(&log("merge"))?);
    // By itself Slurm requeues a job only for a failed node or preemption.
    let shard = format!(
        "#!/bin/sh\n\
         /bin/sh {STEP} \"shard-$SLURM_ARRAY_TASK_ID\" && exit\n\
         unset SLURM_CLUSTERS\n\
         [ \"${{SLURM_RESTART_COUNT:-0}}\" -lt {retries} ] && scontrol requeue \"${{SLURM_ARRAY_JOB_ID}}_$SLURM_ARRAY_TASK_ID\"\n\
         exit 1\n"
    );
    Ok(vec![
        (SUBMIT, submit),
        ("shard.sh", shard),
        ("merge.sh", format!("#!/bin/sh\nexec /bin/sh {STEP} merge\n")),
    ])
}

/// `1-3,7` for 1, 2, 3 and 7.
fn ranges(numbers: &[usize]) -> String {
    let range = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    numbers.chunk_by(|a, b| a + 1 == *b).map(range).collect::<Vec<_>>().join(",")
}

/// The file of what `sbatch` has printed.
fn answers(submission: &Submission) -> String {
    format!("{}.queued", submission.name)
}

pub fn is_active(submission: &Submission) -> Result<bool> {
    let mut squeue = Command::new("squeue");
    let path = submission.folder.join(answers(submission));
    let answers = match fs::read_to_string(&path) {
        Err(error) if error.kind() == NotFound => String::new(),
        read => read.with_context(|| path.display().to_string())?,
    };
    if let Some(answer) = answers.lines().last() {
        let cluster = answer.split_once(';').map(|(_, cluster)| format!("--clusters={cluster}"));
        squeue.env_remove("SLURM_CLUSTERS").args(cluster);
    }
    // These hold the user's default filters, which could hide our jobs.
    for (variable, _) in std::env::vars_os().filter(|(it, _)| it.as_encoded_bytes().starts_with(b"SQUEUE_")) {
        squeue.env_remove(variable);
    }
    let states = output_of(squeue.args([
        "--all",
        "--noheader",
        "--states=all",
        "--format=%T",
        "--name",
        &submission.name,
    ]))?;
    // Some versions name the cluster even with `--noheader`.
    let mut states =
        states.lines().filter(|line| !line.starts_with("CLUSTER:")).flat_map(str::split_whitespace);
    Ok(states.any(|state| !ENDED.contains(&state)))
}
