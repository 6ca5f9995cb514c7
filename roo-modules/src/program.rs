//! The `main` of a job program.

use std::ffi::OsString;
use std::io::{ErrorKind, IsTerminal, Read, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use serde_json::json;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::engine::{Routes, check_shardable, other_inputs, unresumable_module};
use crate::tcl::{Flow, PANICKED, Shell, describe};
use crate::{Duplicates, Job, PairBy, Result, Shard, Start, anyhow, ensure, terminal, text};

/// Runs a roo job. Without a script it takes commands from a prompt, or from standard input; `help` lists them.
#[derive(Parser)]
#[command(name = "job", about)]
struct Arguments {
    /// The Tcl script that sets up the job and runs its events
    script: Option<PathBuf>,
    /// The script's $argv; put -- before them if one starts with a dash
    arguments: Vec<String>,
    /// Threads that work, this one included [default: the cores available]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Run only part I of N of the events, counted from 1, into outputs named shard-I-of-N.NAME
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// The seed of the modules' random numbers [default: a fresh one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How to pair input streams whose events were not born together
    #[arg(long, value_name = "sync|position")]
    pair: Option<PairBy>,
    /// What becomes of events that the input holds more than once [default: refuse]
    #[arg(long, value_name = "refuse|drop|keep")]
    duplicates: Option<Duplicates>,
    /// Save a checkpoint this often; 0 for never [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    checkpoint: Option<Duration>,
    /// Go on from the job's last checkpoint, if it has one
    #[arg(long)]
    resume: bool,
    /// Run no event, and save those of the last checkpoint as NAME.partial
    #[arg(long, conflicts_with = "resume")]
    salvage: bool,
    /// Replace existing output files
    #[arg(long)]
    force: bool,
    /// Open the prompt after the script
    #[arg(long, short)]
    interactive: bool,
    /// List the modules of this program, with their parameters
    #[arg(long)]
    list_modules: bool,
    /// Run no event, and print as JSON what the script would write and read; with --shard, every shard's names too
    #[arg(long, requires = "script")]
    list_outputs: bool,
}

fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

/// The whole of a job program: its command line, logging, script or prompt, progress bar and summary.
///
/// The status is 0 for success, 1 for a failure and 2 for wrong usage.
pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    terminal::start_logging();
    terminal::survive_file_size_limit();
    std::panic::catch_unwind(|| run(arguments)).unwrap_or_else(|_| Err(anyhow!(PANICKED))).map_or_else(
        |error| {
            // The status must tell of the failure even if nobody reads this.
            let _ = writeln!(std::io::stderr(), "error: {}", hdf5_back::full_message(&*error));
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(arguments: Arguments) -> Result<()> {
    let mut job = Job::new()?;
    if arguments.list_modules {
        return list_modules(&job);
    }
    arguments.threads.map_or(Ok(()), |threads| job.set_threads(threads.get()))?;
    job.set_shard(arguments.shard)?;
    arguments.seed.map_or(Ok(()), |seed| job.set_seed(seed))?;
    job.set_replace(arguments.force)?;
    if let Some(interval) = arguments.checkpoint {
        job.set_checkpoint_interval((!interval.is_zero()).then_some(interval))?;
    }
    job.set_start(match arguments {
        Arguments { resume: true, .. } => Start::Resume,
        Arguments { salvage: true, .. } => Start::Salvage,
        _ => Start::Afresh,
    })?;
    job.plan.input.pair = arguments.pair;
    job.plan.input.duplicates = arguments.duplicates.unwrap_or_default();
    job.plan.progress = true;
    let script = arguments.script.as_deref().and_then(Path::file_stem).unwrap_or("job".as_ref());
    job.plan.spare_results_file =
        Some([script, "-results.h5".as_ref()].into_iter().collect::<OsString>().into());
    let stop = job.stop_flag();
    let shell = Shell::new(job)?;
    shell.set_arguments(arguments.script.as_deref().unwrap_or("stdin".as_ref()), &arguments.arguments)?;
    for signal in [SIGINT, SIGTERM] {
        // A signal stops the events in good order. One that comes between them ends the process at once.
        signal_hook::flag::register_conditional_default(signal, shell.idle_flag())?;
        // So does a second Ctrl-C. SIGTERM often comes twice: `timeout` sends it to the process and to its group.
        if signal == SIGINT {
            signal_hook::flag::register_conditional_default(signal, stop.clone())?;
        }
        signal_hook::flag::register(signal, stop.clone())?;
    }
    if arguments.list_outputs {
        shell.stop_before_events();
    }
    match &arguments.script {
        Some(script) if shell.run_file(script)? == Flow::Continue && arguments.interactive => {
            shell.prompt()?
        }
        Some(_) => {}
        None if std::io::stdin().is_terminal() || arguments.interactive => shell.prompt()?,
        None => {
            let mut script = Vec::new();
            std::io::stdin().read_to_end(&mut script)?;
            shell.run("stdin", &text::decode("stdin", &script)?)?;
        }
    }
    let job = shell.into_job();
    if arguments.list_outputs {
        // It has the last line to itself, whatever the script has printed.
        writeln!(std::io::stdout(), "\n{}", listing(&job)?)?;
    } else if job.has_begun() {
        // The output is published by now, so a closed pipe must not make the job look failed.
        let _ = writeln!(std::io::stderr(), "{}", job.finish()?);
    } else {
        log::info!("no event was run, and nothing written: there was no `events begin`");
    }
    Ok(())
}

fn list_modules(job: &Job) -> Result<()> {
    let mut text = String::new();
    job.plan.modules.iter().try_for_each(|entry| describe(entry, &mut text))?;
    match std::io::stdout().write_all(text.as_bytes()) {
        // Whoever closed the pipe, such as `head`, has all they want.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
}

/// What `roo submit` needs to merge the shards, and to tell this job from any other.
fn listing(job: &Job) -> Result<serde_json::Value> {
    let commands = &job.plan.commands;
    let begins = commands.last().is_some_and(|words| matches!(words[0].as_str(), "events" | "ev"));
    ensure!(begins, "the script has no `events begin`, so it writes nothing");
    let describe = |path: PathBuf| {
        let is_list = job.plan.outputs().any(|(_, sink)| sink.is_list && sink.path == path);
        let shards = job.plan.shard.into_iter().flat_map(Shard::all).map(|shard| shard.output_path(&path));
        let rolls = job.plan.rollover.is_on() && job.plan.results_path() != Some(&path);
        let kind = if is_list {
            "list"
        } else if rolls {
            "parts"
        } else {
            "streams"
        };
        json!({"path": path, "kind": kind, "shards": Vec::from_iter(shards)})
    };
    let outputs: Vec<_> = job.output_paths().into_iter().map(describe).collect();
    let files = job.plan.input.find_files()?;
    let routes = Routes::new(&job.plan)?;
    if job.plan.shard.is_some() {
        check_shardable(&job.plan, &routes)?;
    }
    let inputs = files.paths(0..usize::MAX).into_iter().map(PathBuf::as_path);
    let inputs = inputs.chain(other_inputs(&job.plan, &routes));
    let inputs: Vec<_> = inputs.map(|file| file.to_string_lossy()).collect();
    let resumable = unresumable_module(&job.plan, &routes).is_none();
    Ok(json!({"outputs": outputs, "inputs": inputs, "commands": commands, "resumable": resumable}))
}
