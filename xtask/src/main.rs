//! The workspace's tasks, run as `cargo xtask TASK`. It links no native library, so that it can install them.
//!
//! A task is a module and an arm below. It runs the programs that a user would, and prints each command.

mod bench;
mod demo;
mod interop;
mod new_loader;
mod outside;
mod peers;
mod python;
mod regress;
mod setup;
mod shell;
mod stress;
mod test;
mod workspace;

use std::process::ExitCode;

use clap::Parser;

use workspace::Workspace;

/// Set-up, demo, tests and benchmarks of the roo workspace
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Install the system packages that the build needs
    Setup,
    /// Run the example's three jobs in target/demo
    Demo,
    /// Run all tests
    Test(test::Options),
    /// Exchange files with the real Cyclus library and with ROOT, and submit jobs to real Slurm and HTCondor pools
    Interop(interop::Options),
    /// Run the test packages' programs, and compare with the expected output
    Regress(regress::Options),
    /// Install roo and its Python package, and build users' crates, outside the checkout
    Outside,
    /// Kill writers, fill disks and damage files, many times over
    Stress(stress::Options),
    /// Start a crate with a class, its loader and a round-trip test
    NewLoader(new_loader::Options),
    /// Time roo beside its peers
    Bench(bench::Options),
}

fn main() -> ExitCode {
    let Err(error) = run(Task::parse()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

fn run(task: Task) -> anyhow::Result<()> {
    let workspace = Workspace::enter()?;
    match task {
        Task::Setup => setup::run(),
        Task::Demo => demo::run(&workspace),
        Task::Test(options) => test::run(&workspace, &options),
        Task::Interop(options) => interop::run(&workspace, &options),
        Task::Regress(options) => regress::run(&workspace, &options),
        Task::Outside => outside::run(&workspace),
        Task::Stress(options) => stress::run(&workspace, &options),
        Task::NewLoader(options) => new_loader::run(&workspace, &options),
        Task::Bench(options) => bench::run(&workspace, &options),
    }
}
