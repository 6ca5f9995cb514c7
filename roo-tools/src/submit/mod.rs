//! `roo submit`.
//!
//! A submission lives in a folder beside the job's first output. The engine only starts *steps*, each shard and then
//! the merge, and says whether any is still queued. What has been done is known from the folder alone.

mod engines;
mod job;
mod launcher;
mod report;
mod shell;
pub mod step;
mod submission;

use std::fs;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use engines::Request;
pub use engines::local;
use job::Job;
pub use launcher::Launcher;
use submission::{Engine, Submission};

/// Runs a job in shards, on a batch farm or on this machine, and merges their outputs
#[derive(clap::Args)]
#[command(
    override_usage = "roo submit [OPTIONS] --engine <ENGINE> --shards <N> -- <PROGRAM> <JOB.tcl>\n       \
                      roo submit --status <FOLDER>",
    after_help = "Submitting the same job again redoes only what is missing.\n\nExamples:\n  \
                  roo submit --engine local --shards 4 -- zpeak skim.tcl\n  \
                  roo submit --engine slurm --shards 200 --option=--time=2:00:00 --no-wait -- zpeak skim.tcl\n  \
                  roo submit --status run1-skim.h5.submit"
)]
pub struct Arguments {
    /// What runs the shards
    #[arg(long, value_enum, ignore_case = true, required_unless_present = "status")]
    engine: Option<Engine>,
    /// The number of shards
    #[arg(long, value_name = "N", required_unless_present = "status", value_parser = clap::value_parser!(u16).range(1..=MAX_SHARDS))]
    shards: Option<u16>,
    /// Threads of each shard [default: 1 on a farm; locally, a share of the cores]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// How often a shard that fails is started again
    #[arg(long, value_name = "N", default_value_t = 1)]
    retries: u16,
    /// An option for sbatch, or a line for HTCondor's submit file; may be repeated
    #[arg(long = "option", value_name = "TEXT", allow_hyphen_values = true)]
    options: Vec<String>,
    /// Return once the job is submitted
    #[arg(long)]
    no_wait: bool,
    /// Print what would be submitted, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Replace existing outputs, and discard the finished shards of a different job
    #[arg(long)]
    force: bool,
    /// Report on the submission in this folder
    #[arg(long, value_name = "FOLDER", exclusive = true)]
    status: Option<PathBuf>,
    /// The job program, its script and any other arguments
    #[arg(last = true, value_name = "PROGRAM", required_unless_present = "status")]
    command: Vec<String>,
}

/// The names of all shards must fit on the command line of the merge.
const MAX_SHARDS: i64 = 10_000;

pub fn run(arguments: &Arguments, launcher: &Launcher) -> Result<()> {
    let (Some(engine), Some(shards)) = (arguments.engine, arguments.shards) else {
        let folder = arguments.status.as_deref().expect("clap requires the one or the other");
        return report::status(&Submission::open(folder)?);
    };
    ensure!(engine != Engine::Local || arguments.options.is_empty(), "the local engine takes no --option");
    let job = Job::describe(std::env::current_dir()?, &arguments.command, shards.into())?;
    let threads = arguments.threads.map_or_else(|| engine.default_threads(job.shards), usize::from);
    let mut new = Submission::new(job, engine, threads, arguments.force)?;

    let lock = (!arguments.dry_run).then(|| new.lock()).transpose()?;
    let earlier = Submission::find(&new.folder)?;
    let submission = match choose(&new, earlier.as_ref())? {
        Course::Follow => earlier.expect("there is one to follow"),
        course => {
            if let (Course::Resume, Some(earlier)) = (course, &earlier) {
                new.seed = earlier.seed;
            }
            submit(&new, earlier.as_ref(), course, arguments, launcher)?;
            new
        }
    };
    drop(lock);
    match arguments {
        Arguments { dry_run: true, .. } => Ok(()),
        Arguments { no_wait: true, .. } => report::status(&submission),
        _ => report::wait(&submission),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Course {
    /// The earlier submission is of this job, and is under way or complete.
    Follow,
    /// It is of this job, and has left some work.
    Resume,
    Start,
}

fn choose(new: &Submission, earlier: Option<&Submission>) -> Result<Course> {
    let Some(earlier) = earlier else { return Ok(Course::Start) };
    let (folder, Submission { engine, name, .. }) = (new.folder.display(), earlier);
    match (earlier.job.difference(&new.job), engine.is_active(earlier)?) {
        (None, true) => {
            log::info!("this job is still under way on {engine} as {name}, so nothing is submitted");
            Ok(Course::Follow)
        }
        (None, false) if !earlier.is_complete() => Ok(Course::Resume),
        (None, false) if !new.replace => {
            log::info!("this job is complete, so nothing is submitted; --force runs it again");
            Ok(Course::Follow)
        }
        (Some(difference), true) => {
            bail!("{folder}: a different job is still under way on {engine} as {name}: {difference}")
        }
        (Some(difference), false) if !new.replace && earlier.missing_shards().len() < earlier.job.shards => {
            bail!("{folder}: the finished shards are of a different job: {difference}; --force discards them")
        }
        _ => Ok(Course::Start),
    }
}

fn submit(
    new: &Submission,
    earlier: Option<&Submission>,
    course: Course,
    arguments: &Arguments,
    launcher: &Launcher,
) -> Result<()> {
    let shards = if course == Course::Resume { new.missing_shards() } else { (1..=new.job.shards).collect() };
    // A finished merge has removed its parts, so files of those names are now someone else's.
    let earlier = earlier.filter(|earlier| !earlier.has_merged());
    if !new.replace {
        // Outputs of a merge that was cut short are kept only while the shards that they came from are.
        let outputs =
            new.job.outputs.iter().enumerate().filter(|(at, _)| !(shards.is_empty() && new.is_merged(*at)));
        let ours: std::collections::HashSet<_> = earlier.iter().flat_map(|it| it.job.parts()).collect();
        let foreign_parts = new.job.parts().filter(|part| !ours.contains(part));
        if let Some(taken) =
            outputs.flat_map(|(_, output)| output.files()).chain(foreign_parts).find(|it| it.exists())
        {
            bail!("{}: exists already; --force replaces it", taken.display());
        }
    }
    let request =
        Request { submission: new, shards, retries: arguments.retries, options: &arguments.options };
    let files = new.engine.files(&request, launcher)?;
    if arguments.dry_run {
        let mut out = std::io::stdout().lock();
        writeln!(out, "# In {}, `sh {}` would run.", new.folder.display(), engines::SUBMIT)?;
        return Ok(files.iter().try_for_each(|(name, text)| write!(out, "\n# ---- {name}\n{text}"))?);
    }
    // An engine that does not answer must not go on record, where it would block every later submission.
    new.engine.is_active(new)?;
    if let Some(earlier) = earlier.filter(|_| course == Course::Start) {
        earlier.remove_parts()?;
    }
    if course == Course::Start {
        // They may be of another seed, or of another job altogether.
        new.job.discard_checkpoints()?;
    }
    new.prepare(&request.shards)?;
    for (name, text) in files {
        fs::write(new.folder.join(name), text)
            .with_context(|| new.folder.join(name).display().to_string())?;
    }
    new.engine.start(new, arguments.no_wait)?;
    new.seed.inspect(|seed| log::info!("the shards run with --seed {seed}"));
    log::info!(
        "submitted {} of {} shards and the merge to {} as {}; to look later: roo submit --status {}",
        request.shards.len(),
        new.job.shards,
        new.engine,
        new.name,
        shell::quote(&new.folder.to_string_lossy())?
    );
    Ok(())
}
