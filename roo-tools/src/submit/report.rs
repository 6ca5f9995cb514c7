//! Waits for a submission, and says how it stands.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};
use roo_modules::terminal::progress_bar;

use super::submission::{Engine, Step, Submission};

/// Failed steps whose logs are quoted, and the lines and bytes taken from the end of each.
const QUOTED_LOGS: usize = 3;
const QUOTED_LINES: usize = 8;
const QUOTED_BYTES: u64 = 4096;

/// A farm's scheduler is shared, so it is asked less and less often, down to this.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// A busy scheduler may time out. Waiting ends only when it has done so this often in a row.
const MAX_UNANSWERED: u32 = 5;

pub fn wait(submission: &Submission) -> Result<()> {
    let bar = progress_bar(submission.job.shards as u64).with_message("of the shards");
    let shortest = Duration::from_millis(if submission.engine == Engine::Local { 20 } else { 1000 });
    let mut unanswered = 0;
    loop {
        match submission.engine.is_active(submission) {
            Ok(false) => break,
            Ok(true) => unanswered = 0,
            Err(error) if unanswered == MAX_UNANSWERED => return Err(error),
            Err(_) => unanswered += 1,
        }
        bar.set_position(submission.progress() as u64);
        std::thread::sleep((bar.elapsed() / 20).clamp(shortest, LONGEST_PAUSE));
    }
    drop(bar);
    outcome(submission)
}

/// A submission that has ended without its outputs is an error.
pub fn status(submission: &Submission) -> Result<()> {
    if !submission.engine.is_active(submission)? {
        return outcome(submission);
    }
    let (finished, shards) = (submission.progress(), submission.job.shards);
    Ok(writeln!(std::io::stdout(), "running: {finished} of {shards} shards have finished")?)
}

fn outcome(submission: &Submission) -> Result<()> {
    if submission.is_complete() {
        let mut outputs = submission.job.outputs.iter().flat_map(|output| output.files());
        return Ok(outputs.try_for_each(|file| writeln!(std::io::stdout(), "complete: {}", file.display()))?);
    }
    if submission.has_merged() {
        bail!(
            "{}: the job was complete, but an output has since changed or gone",
            submission.folder.display()
        );
    }
    let mut failed: Vec<_> = submission.missing_shards().into_iter().map(Step::Shard).collect();
    let mut message = match failed.len() {
        0 => {
            failed.push(Step::Merge);
            "the merge failed".to_owned()
        }
        count => format!("{count} of {} shards failed, so nothing was merged", submission.job.shards),
    };
    for (at, step) in failed.into_iter().enumerate() {
        let log = submission.log(step);
        match last_lines(&log) {
            Ok(lines) => {
                message +=
                    &format!("\n{step}: {}{}", log.display(), if at < QUOTED_LOGS { &lines } else { "" })
            }
            Err(_) => message += &format!("\n{step} never started"),
        }
    }
    bail!(
        "{message}\nSubmit again to redo only what is missing. All logs are in {}",
        submission.folder.display()
    )
}

/// Each is indented, after a line break.
fn last_lines(log: &Path) -> Result<String> {
    let (mut file, mut end) = (File::open(log)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(QUOTED_BYTES)))?;
    file.read_to_end(&mut end)?;
    let lines: Vec<_> = String::from_utf8_lossy(&end).lines().map(|line| format!("\n    {line}")).collect();
    Ok(lines[lines.len().saturating_sub(QUOTED_LINES)..].concat())
}
