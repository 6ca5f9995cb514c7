//! Uses roo as someone without the checkout does: from a git URL, and from the packages that `cargo package` makes.
//! Python's package comes from a git URL too, and from a wheel.
//!
//! Both hold the last commit, so cargo refuses to package uncommitted changes. Nothing is published.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::shell::Run;
use crate::workspace::{Workspace, cargo};
use crate::{python, setup};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What every package must hold.
const REQUIRED: [&str; 3] = ["LICENSE-APACHE", "LICENSE-MIT", "README.md"];

/// Where roo's crates come from.
enum Source {
    Git {
        url: String,
        commit: String,
    },
    /// Unpacked in this folder, whose cargo settings put them in place of the registry's.
    Packages(PathBuf),
}

/// Someone who works in a folder of their own.
struct User {
    source: Source,
    folder: PathBuf,
    /// Shared by all builds.
    target: PathBuf,
}

pub fn run(workspace: &Workspace) -> Result<()> {
    setup::ensure(&[setup::BUILD, &[setup::PYTHON]].concat())?;
    let (scratch, target) = (tempfile::tempdir()?, workspace.target.join("outside"));
    let [for_git, for_packages] = ["from git", "from packages"].map(|name| scratch.path().join(name));
    let commit = Command::new("git").args(["rev-parse", "HEAD"]).read()?.trim().to_owned();
    let git = Source::Git { url: format!("file://{}", workspace.root.display()), commit: commit.clone() };
    let packages = package(workspace, &for_packages, &target)?;

    for (source, folder) in [(git, for_git), (packages, for_packages)] {
        fs::create_dir_all(&folder)?;
        let user = User { source, folder, target: target.clone() };
        user.installs_the_command(&workspace.root)?;
        user.records_tables(&workspace.root)?;
        user.runs_a_job(&workspace.root)?;
    }
    python_package_runs_its_manual(workspace, scratch.path(), &commit)?;
    println!("Python's package works from a wheel and from git.");
    println!("The command, a crate on hdf5-back and a job program work from git and from packages.");
    Ok(())
}

fn package(workspace: &Workspace, folder: &Path, target: &Path) -> Result<Source> {
    // Building the users' crates verifies the packages.
    let selection = workspace.published().flat_map(|name| ["-p", name]);
    cargo().args(["package", "--no-verify", "--target-dir"]).arg(target).args(selection).run()?;
    fs::create_dir_all(folder.join(".cargo"))?;
    let mut settings = "[patch.crates-io]\n".to_owned();
    for name in workspace.published() {
        let package = format!("{name}-{VERSION}");
        let archive = target.join(format!("package/{package}.crate"));
        // With their stored times, cargo would take the files for those of an earlier build.
        Command::new("tar").arg("-xmf").arg(archive).arg("-C").arg(folder).run()?;
        for file in REQUIRED {
            let packed = fs::read(folder.join(&package).join(file));
            ensure!(packed.ok() == Some(fs::read(file)?), "{package} lacks {file}");
        }
        settings += &format!("{name} = {{ path = {} }}\n", json!(folder.join(package)));
    }
    fs::write(folder.join(".cargo/config.toml"), settings)?;
    Ok(Source::Packages(folder.to_owned()))
}

/// The page also uses h5py, so two HDF5 libraries meet in one process.
fn python_package_runs_its_manual(workspace: &Workspace, scratch: &Path, commit: &str) -> Result<()> {
    let system = Path::new(python::system_interpreter().context("Python 3.11 or newer is needed")?);
    let wheel = python::wheel(workspace, &python::environment(workspace)?)?;
    let git = format!("git+file://{}@{commit}#subdirectory=roo-python", workspace.root.display());
    cargo().args(["build", "-p", "zpeak"]).run()?;
    for (name, source) in [("python from a wheel", wheel.into_os_string()), ("python from git", git.into())] {
        let folder = scratch.join(name);
        Command::new(system).args(["-m", "venv"]).arg(&folder).run()?;
        let (interpreter, mut roo) = (folder.join("bin/python"), Command::new(folder.join("bin/roo")));
        let mut install = python::pip(&interpreter, "install");
        install.arg(source).args(["duckdb", "h5py", "hdf5plugin", "polars", "--constraint=requirements.txt"]);
        install.env("CARGO_TARGET_DIR", python::wheel_target(workspace)).run()?;

        roo.args(["import", "examples/zpeak/data/z500.root"]).arg(folder.join("z500.h5")).run()?;
        let job =
            [workspace.target.join("debug/zpeak"), workspace.root.join("examples/zpeak/jobs/produce.tcl")];
        let mut submit = Command::new(roo.get_program());
        submit.args(["submit", "--engine=local", "--shards=2", "--"]).args(&job);
        submit.env("EVENT_STORE", &folder).current_dir(&folder).run()?;
        // The page is about the files of one process.
        Command::new(&job[0]).arg("--force").arg(&job[1]).env("EVENT_STORE", &folder).run()?;
        let manual = workspace.root.join("roo-python/tests/manual.py");
        Command::new(interpreter).arg(manual).env_remove("PYTHONPATH").current_dir(&folder).run()?;
    }
    Ok(())
}

impl User {
    fn installs_the_command(&self, checkout: &Path) -> Result<()> {
        let mut install = self.cargo();
        install.args(["install", "--debug", "--root", "."]);
        match &self.source {
            Source::Git { url, commit } => {
                install.args(["--locked", "--git", url, "--rev", commit, "roo-tools"])
            }
            Source::Packages(folder) => {
                install.arg("--path").arg(folder.join(format!("roo-tools-{VERSION}")))
            }
        };
        install.run()?;
        self.roo().arg("import").arg(checkout.join("examples/zpeak/data/z500.root")).arg("all.h5").run()?;
        self.roo().args(["skim", "all.h5", "-o", "leptons.h5", "--where", "n_leptons >= 2"]).run()?;

        let [all, skimmed] = ["all.h5", "leptons.h5"].map(|file| self.events(file));
        let (mut all, skimmed) = (all?, skimmed?);
        ensure!(all.len() == 500, "the import has {} events, not 500", all.len());
        all.retain(|event| event["n_leptons"].as_i64() >= Some(2));
        ensure!(!all.is_empty() && skimmed == all, "the skim does not hold the events with two leptons");
        Ok(())
    }

    fn events(&self, file: &str) -> Result<Vec<serde_json::Value>> {
        let branches = |line| Ok(serde_json::from_str::<serde_json::Value>(line)?["branches"].take());
        self.roo().args(["dump", file]).read()?.lines().map(branches).collect()
    }

    fn records_tables(&self, checkout: &Path) -> Result<()> {
        let sources = [("main.rs", checkout.join("hdf5-back/examples/trades.rs"))];
        let printed = self.build("trades", &["hdf5-back"], &sources)?.arg("trades.h5").read()?;
        let found = printed.lines().filter(|line| line.contains("\"fuel\"")).count();
        ensure!(found == 3, "the query should find three trades of fuel:\n{printed}");
        Ok(())
    }

    fn runs_a_job(&self, checkout: &Path) -> Result<()> {
        let example = checkout.join("examples/hit");
        let sources = ["lib.rs", "main.rs"].map(|file| (file, example.join("src").join(file)));
        let mut write = self.build("hit", &["roo-modules", "roo-scribes", "roo-utils"], &sources)?;
        write.arg(example.join("jobs/write.tcl")).env("RUN", "1").env("VERSION", "1").run()?;
        let read = self.command(write.get_program().as_ref()).arg(example.join("jobs/read.tcl")).output()?;
        let summary = String::from_utf8_lossy(&read.stderr);
        ensure!(
            summary.contains(" 2000 entries"),
            "the job should fill 2000 entries, but printed\n{summary}"
        );
        Ok(())
    }

    /// Builds a new crate that depends on serde and on roo's `crates`, and returns its program.
    fn build(&self, name: &str, crates: &[&str], sources: &[(&str, PathBuf)]) -> Result<Command> {
        let source = match &self.source {
            Source::Git { url, commit } => format!("{{ git = {}, rev = \"{commit}\" }}", json!(url)),
            Source::Packages(_) => format!("\"{VERSION}\""),
        };
        let mut manifest = format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n\n[dependencies]\n");
        manifest.extend(crates.iter().map(|name| format!("{name} = {source}\n")));
        manifest += "serde = { version = \"1\", features = [\"derive\"] }\n";

        let root = self.folder.join(name);
        fs::create_dir_all(root.join("src"))?;
        fs::write(root.join("Cargo.toml"), manifest)?;
        for (file, original) in sources {
            fs::copy(original, root.join("src").join(file))
                .with_context(|| original.display().to_string())?;
        }
        self.cargo().arg("build").current_dir(root).run()?;
        Ok(self.command(&self.target.join("debug").join(name)))
    }

    fn cargo(&self) -> Command {
        let mut cargo = cargo();
        cargo.current_dir(&self.folder).env("CARGO_TARGET_DIR", &self.target);
        cargo.envs([("CARGO_PROFILE_DEV_DEBUG", "false"), ("CARGO_INCREMENTAL", "0")]);
        cargo
    }

    fn roo(&self) -> Command {
        self.command(&self.folder.join("bin/roo"))
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder);
        command
    }
}
