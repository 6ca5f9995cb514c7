//! Time and memory at one size and at ten times that.

use std::fs;
use std::process::Command;

use anyhow::Result;

use super::Options;
use super::table::{Table, ratio};
use super::wide::parse;
use crate::shell::Run;
use crate::workspace::Workspace;

/// The cases of `roo-bench growth`, each with its smaller size.
const CASES: [(&str, u64); 8] = [
    ("records", 100_000),
    ("verify", 2000),
    ("history", 1000),
    ("runs", 20_000_000),
    ("inputs", 10_000),
    ("pairing", 10_000_000),
    ("branches", 30_000),
    ("entry", 400_000_000),
];

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let program = super::build(workspace)?.join("roo-bench");
    let mut table = Table::new("Growth", ["size", "s", "MB", "s at 10x", "MB at 10x", "time", "memory"]);
    for (case, size) in CASES.into_iter().filter(|(case, _)| options.wants(case)) {
        let measure = |size: u64| {
            let scratch = options.fresh_scratch(workspace)?;
            let mut command = Command::new(&program);
            command.args(["growth", case, &size.to_string()]).arg(&scratch);
            Command::new(&program).args(command.get_args()).arg("--prepare").run()?;
            let measured = parse(&command.read()?)?;
            fs::remove_dir_all(scratch)?;
            anyhow::Ok(measured)
        };
        let (small, large) = (measure(size)?, measure(10 * size)?);
        let figures =
            [&small, &large].map(|it| [format!("{:.2}", it.seconds), format!("{:.0}", it.peak / 1e6)]);
        let growth = [ratio(large.seconds, small.seconds), ratio(large.peak, small.peak)];
        table.row(case, [size.to_string()].into_iter().chain(figures.into_iter().flatten()).chain(growth));
    }
    println!("\n{table}");
    Ok(())
}
