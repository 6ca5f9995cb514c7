//! How the steps of a submission start the `roo` command.

use std::env::current_exe;
use std::ffi::OsString;
use std::process::Command;

use anyhow::{Context, Result};

use super::shell::quote;

/// How the `roo` command starts itself again, as `roo submit` has batch nodes do.
#[derive(Clone, Debug)]
pub enum Launcher {
    /// The running program is `roo`.
    ThisProgram,
    /// Another program runs it, such as Python.
    Host {
        /// That program, by its full path.
        program: OsString,
        /// What comes before the command's own arguments.
        arguments: Vec<OsString>,
    },
}

impl Launcher {
    pub(super) fn command(&self) -> Result<Command> {
        let Self::Host { program, arguments } = self else { return Ok(Command::new(current_exe()?)) };
        let mut command = Command::new(program);
        command.args(arguments);
        Ok(command)
    }

    /// The command as a shell takes it.
    pub(super) fn typed(&self) -> Result<String> {
        let command = self.command()?;
        let words = [command.get_program()].into_iter().chain(command.get_args());
        let words =
            words.map(|word| Ok(quote(word.to_str().context("the path of roo is not UTF-8")?)?.to_string()));
        Ok(words.collect::<Result<Vec<_>>>()?.join(" "))
    }
}
