//! The programs that roo is compared with. Each has its sources in `checks/bench/peers/NAME`, with a script that
//! builds them in a conda-forge environment: `target/peers/NAME`, or `NAME` in the folder that `ROO_PEERS` names.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use anyhow::{Context, Result, ensure};

use crate::shell::Run;
use crate::workspace::Workspace;

pub const ROOT: Peer = Peer {
    name: "root",
    script: "build-peer",
    programs: &[
        "root-bench",
        "root-parallel",
        "root-wide",
        "root-skim",
        "generate-events",
        "adl-generate",
        "adl-bench",
    ],
};

pub const CYCLUS: Peer = Peer { name: "cyclus", script: "build-oracle", programs: &["cyclus-oracle"] };

pub struct Peer {
    name: &'static str,
    /// Takes the environment's folder as its argument.
    script: &'static str,
    /// What the script leaves in the environment's `bin`.
    programs: &'static [&'static str],
}

impl Peer {
    pub fn sources(&self) -> PathBuf {
        Path::new("checks/bench/peers").join(self.name)
    }

    /// Runs the peer's script `install`, which makes its environment and builds none of our programs.
    pub fn environment(&self, workspace: &Workspace) -> Result<Installed> {
        let folder = self.parent_folder(workspace)?.join(self.name);
        Command::new(self.sources().join("install")).arg(&folder).run().map(|()| Installed(folder))
    }

    fn parent_folder(&self, workspace: &Workspace) -> Result<PathBuf> {
        ensure!(
            Command::new("micromamba").arg("--version").succeeds(),
            "the peer \"{}\" is installed with micromamba, which is not on the PATH. It is a single program: see \
             https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html",
            self.name
        );
        let peers = env::var_os("ROO_PEERS").filter(|folder| !folder.is_empty());
        Ok(workspace.root.join(peers.map_or(workspace.target.join("peers"), PathBuf::from)))
    }

    /// Builds the peer, unless it has been built from today's sources.
    pub fn install(&self, workspace: &Workspace) -> Result<Installed> {
        let peers = self.parent_folder(workspace)?;
        let (folder, stamp) = (peers.join(self.name), peers.join(format!("{}.sources", self.name)));
        let is_built = self.programs.iter().all(|program| folder.join("bin").join(program).exists());
        let digest = self.digest().with_context(|| self.sources().display().to_string())?;
        match fs::read_to_string(&stamp) {
            Ok(built_from) if is_built && built_from == digest => {}
            Err(_) if is_built => {
                let script = self.sources().join(self.script);
                eprintln!("Using {} as it is; {} builds it again.", folder.display(), script.display());
            }
            _ => {
                // An empty stamp marks a build that has not finished.
                let started = fs::create_dir_all(&peers).and_then(|()| fs::write(&stamp, ""));
                started.with_context(|| format!("cannot write {}", stamp.display()))?;
                Command::new(self.sources().join(self.script)).arg(&folder).run()?;
                fs::write(stamp, digest)?;
            }
        }
        Ok(Installed(folder))
    }

    fn digest(&self) -> io::Result<String> {
        let mut files =
            fs::read_dir(self.sources())?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        files.sort();
        let mut hasher = DefaultHasher::new();
        for file in files.iter().filter(|file| file.is_file()) {
            fs::read(file)?.hash(&mut hasher);
        }
        Ok(hasher.finish().to_string())
    }
}

/// The environment of a peer that is ready to run.
pub struct Installed(PathBuf);

impl Installed {
    /// A program that runs without the environment's variables.
    pub fn path(&self, program: &str) -> PathBuf {
        self.0.join("bin").join(program)
    }

    /// A program with only the environment's `PATH`, so that its time leaves out micromamba's.
    pub fn direct(&self, program: &str) -> Command {
        let mut path = self.0.join("bin").into_os_string();
        path.push(":/usr/bin:/bin");
        let mut command = Command::new(self.path(program));
        command.env("PATH", path);
        command
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new("micromamba");
        command.args(["run", "-p"]).arg(&self.0).arg(program);
        command
    }
}
