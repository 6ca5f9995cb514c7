//! Quotes words for the shell, and runs commands.

use std::borrow::Cow;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// `word`, as the shell must be given it.
pub fn quote(word: &str) -> Result<Cow<'_, str>> {
    Ok(shlex::try_quote(word)?)
}

/// What `command` prints. If it fails, the error has all that it said.
pub fn output_of(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {program}"))?;
    let [printed, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    ensure!(
        output.status.success(),
        "{program} failed ({}):\n{}",
        output.status,
        format!("{printed}{errors}").trim()
    );
    Ok(printed.into_owned())
}
