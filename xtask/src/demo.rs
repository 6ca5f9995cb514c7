//! Imports the sample and runs the example's three jobs, as a user would.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use anyhow::Result;

use crate::setup;
use crate::shell::Run;
use crate::workspace::Workspace;

pub fn run(workspace: &Workspace) -> Result<()> {
    setup::ensure(setup::BUILD)?;
    let programs = workspace.build_release(&["zpeak", "roo-tools"])?;
    let store = workspace.fresh_folder("demo")?;
    let job = |name: &str| {
        Command::new(programs.join("zpeak"))
            .arg(format!("examples/zpeak/jobs/{name}.tcl"))
            .env("EVENT_STORE", &store)
            .run()
    };
    let roo = || Command::new(programs.join("roo"));
    // The manual's examples run in this folder.
    fs::copy("examples/zpeak/data/z500.root", store.join("z500.root"))?;
    symlink(workspace.root.join("examples"), store.join("examples"))?;
    roo().args(["import", "z500.root", "z500.h5"]).current_dir(&store).run()?;
    job("produce")?;
    roo().arg("ls").arg(store.join("z500-aod.h5")).run()?;
    job("skim")?;
    job("kshort")?;
    roo().arg("hist").arg(store.join("z500-kshort.h5")).args(["--result", "KShortMass.mass"]).run()
}
