//! The Python environment of the tests, benchmarks and linters, and roo's own package.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell::Run;
use crate::workspace::Workspace;

const REQUIREMENTS: &str = "requirements.txt";

/// An interpreter that can make the environment. Long-term systems keep a newer one beside their `python3`.
pub fn system_interpreter() -> Option<&'static str> {
    let check = "import ensurepip, sys; sys.exit(sys.version_info < (3, 11))";
    ["python3", "python3.14", "python3.13", "python3.12", "python3.11"]
        .into_iter()
        .find(|python| Command::new(python).args(["-c", check]).succeeds())
}

/// The interpreter of `target/venv`, which is made again whenever the requirements change.
pub fn environment(workspace: &Workspace) -> Result<PathBuf> {
    let folder = workspace.target.join("venv");
    let (python, installed) = (folder.join("bin/python"), folder.join(REQUIREMENTS));
    let wanted = fs::read(REQUIREMENTS).context(REQUIREMENTS)?;
    if !(python.exists() && fs::read(&installed).is_ok_and(|installed| installed == wanted)) {
        let system = system_interpreter().context("Python 3.11 or newer is needed, with its venv module")?;
        Command::new(system).args(["-m", "venv", "--clear"]).arg(&folder).run()?;
        install(&python, &["-r", REQUIREMENTS])?;
        fs::write(installed, wanted)?;
    }
    Ok(python)
}

/// Adds `packages` to the environment of `python`.
pub fn install(python: &Path, packages: &[&str]) -> Result<()> {
    pip(python, "install").args(packages).run()
}

/// The `task` of the pip of `python`.
pub fn pip(python: &Path, task: &str) -> Command {
    let mut pip = Command::new(python);
    pip.args(["-m", "pip", task, "--quiet", "--disable-pip-version-check"]);
    pip
}

/// Where wheels are compiled. Each build has a CMake of its own, and cargo keeps what the first has built.
pub fn wheel_target(workspace: &Workspace) -> PathBuf {
    workspace.target.join("wheel-build")
}

/// Builds the wheel as a user would: optimised, and with its own HDF5.
pub fn wheel(workspace: &Workspace, python: &Path) -> Result<PathBuf> {
    let folder = workspace.fresh_folder("wheel")?;
    let mut build = pip(python, "wheel");
    build.args(["--no-deps", "./roo-python", "--wheel-dir"]).arg(&folder);
    build.env("CARGO_TARGET_DIR", wheel_target(workspace)).run()?;
    Ok(fs::read_dir(folder)?.next().context("pip made no wheel")??.path())
}

/// Lays out the package `roo` around the extension that cargo has built in `built`, and returns the folder to import from.
pub fn package(workspace: &Workspace, built: &Path) -> Result<PathBuf> {
    let package = workspace.fresh_folder(built.join("python/roo"))?;
    for source in fs::read_dir(workspace.root.join("roo-python/python/roo"))? {
        let source = source?;
        symlink(source.path(), package.join(source.file_name()))?;
    }
    symlink(built.join(format!("{DLL_PREFIX}roo_python{DLL_SUFFIX}")), package.join("_core.abi3.so"))?;
    Ok(built.join("python"))
}
