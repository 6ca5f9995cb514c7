//! Slurm: a job array for the shards, and a job that depends on it for the merge.

use std::process::Command;

use anyhow::{Context, Result};

use super::engine::{Files, Request, STEP, SUBMIT, output_of, quote};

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
        submit += &format!("array=$({sbatch} \\\n  --array={tasks} --output={} shard.sh)\n", quote(&log)?);
        // The ID may be followed by `;CLUSTER`.
        dependency = "--dependency=\"afterok:${array%%;*}\" --kill-on-invalid-dep=yes ";
    }
    submit += &format!("{sbatch} \\\n  {dependency}--output={} merge.sh\n", quote(&log("merge"))?);
    // By itself Slurm requeues a job only for a failed node or preemption.
    let shard = format!(
        "#!/bin/sh\n\
         /bin/sh {STEP} \"shard-$SLURM_ARRAY_TASK_ID\" && exit\n\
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

pub fn is_active(name: &str) -> Result<bool> {
    let mut squeue = Command::new("squeue");
    // These hold the user's default filters, which could hide our jobs.
    for (variable, _) in std::env::vars_os().filter(|(it, _)| it.as_encoded_bytes().starts_with(b"SQUEUE_")) {
        squeue.env_remove(variable);
    }
    let states =
        output_of(squeue.args(["--all", "--noheader", "--states=all", "--format=%T", "--name", name]))?;
    Ok(states.split_whitespace().any(|state| !ENDED.contains(&state)))
}
