//! Has the real Cyclus library and hdf5-back read, and append to, each other's files, ROOT read and merge what
//! `roo export` writes, and `roo submit` run on real pools.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use anyhow::{Result, ensure};
use clap::ValueEnum;

use crate::peers::{CYCLUS, ROOT};
use crate::shell::Run;
use crate::workspace::{Workspace, cargo};
use crate::{python, setup};

#[derive(clap::Args)]
pub struct Options {
    /// What to test against [default: all]
    #[arg(value_enum)]
    parts: Vec<Part>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// Cyclus and ROOT
    Files,
    Slurm,
    Htcondor,
}

/// The whole workspace shares its build with `cargo xtask test`, which one package alone would not.
const TESTS: [&str; 4] = ["test", "--workspace", "--test", "all"];

pub fn run(workspace: &Workspace, Options { parts }: &Options) -> Result<()> {
    setup::ensure(setup::BUILD)?;
    let parts = if parts.is_empty() { Part::value_variants() } else { parts };
    parts.iter().try_for_each(|part| match part {
        Part::Files => exchange_files(workspace),
        Part::Slurm => beside_pool("slurm", Command::new("unshare").args(["-n", "xtask/pools/slurm"])),
        Part::Htcondor => beside_pool("htcondor", &mut Command::new("xtask/pools/htcondor")),
    })
}

fn exchange_files(workspace: &Workspace) -> Result<()> {
    setup::ensure(&[setup::PYTHON])?;
    let oracle = CYCLUS.install(workspace)?.path("cyclus-oracle");
    let (root, python) = (ROOT.environment(workspace)?.path("root"), python::environment(workspace)?);
    let peers = [("CYCLUS_ORACLE", oracle), ("ROO_ROOT", root), ("ROO_PYTHON", python)];
    cargo().args(TESTS).args(["--", "--ignored", "interop::"]).envs(peers).run()
}

/// Unpacks `engine`, and has `pool` start its daemons, run its test and stop them.
fn beside_pool(engine: &str, pool: &mut Command) -> Result<()> {
    let is_debian_12 =
        fs::read_to_string("/etc/debian_version").is_ok_and(|version| version.starts_with("12."));
    if !(is_debian_12 && cfg!(target_arch = "x86_64") && setup::is_root()) {
        let cause = format!("the {engine} pool needs root on Debian 12 for x86_64, as in a container");
        ensure!(std::env::var_os("CI").is_none(), cause);
        eprintln!("skipped: {cause}");
        return Ok(());
    }
    setup::ensure(&[setup::IPROUTE])?;
    // Slurm's namespace has no network to fetch crates from.
    cargo().args(TESTS).arg("--no-run").run()?;
    // The pools run as the user nobody, who may have no way into the workspace.
    let folder = tempfile::Builder::new()
        .prefix("roo-")
        .permissions(Permissions::from_mode(0o755))
        .tempdir_in("/tmp")?;
    let programs = folder.path().join(engine);
    Command::new(format!("xtask/pools/install-{engine}")).arg(&programs).run()?;
    pool.args([programs, folder.path().join("pool")]).args(["timeout", "300", "cargo"]).args(TESTS);
    pool.args(["--", "--ignored", "--exact", &format!("submit::on_{engine}")]).run()
}
