//! Imports the sample and runs the example's three jobs, as a user would.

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
    roo().args(["import", "examples/zpeak/data/z500.root"]).arg(store.join("z500.h5")).run()?;
    job("produce")?;
    roo().arg("ls").arg(store.join("z500-aod.h5")).run()?;
    job("skim")?;
    job("kshort")?;
    roo().arg("hist").arg(store.join("z500-kshort.h5")).args(["--result", "KShortMass.mass"]).run()
}
