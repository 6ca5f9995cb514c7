//! Runs the workspace's tests, with the Python that some of them compare against, and then those of `import roo`.

use std::process::Command;

use anyhow::Result;

use crate::shell::Run;
use crate::workspace::{Workspace, cargo};
use crate::{python, setup};

const CMAKE: &str = "cmake==4.5.2";

#[derive(clap::Args)]
pub struct Options {
    /// Build HDF5 from source, in target/bundled, and test with that in place of the system's
    #[arg(long)]
    bundled: bool,
    /// Run only the tests of `import roo`, and give the further arguments to pytest
    #[arg(long)]
    python: bool,
    /// Further arguments for `cargo test`, such as part of a test's name, which leaves out those of `import roo`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    setup::ensure(&[setup::BUILD, setup::STRESS, &[setup::PYTHON, setup::H5REPACK]].concat())?;
    let python = python::environment(workspace)?;
    let target = if options.bundled { workspace.target.join("bundled") } else { workspace.target.clone() };
    if options.bundled {
        // Debian 12's CMake is too old.
        python::install(&python, &[CMAKE])?;
    }
    let on_all_crates = |task: &str| {
        let mut cargo = cargo();
        cargo.args([task, "--workspace"]).env("ROO_PYTHON", &python);
        if options.bundled {
            cargo.arg("--features=hdf5-back/bundled").env("CMAKE", python.with_file_name("cmake"));
            cargo.env("CARGO_TARGET_DIR", &target);
        }
        cargo
    };
    if !options.python {
        on_all_crates("test").args(&options.arguments).run()?;
        if options.arguments.iter().any(|argument| !argument.starts_with("--")) {
            return Ok(());
        }
    }

    // With the tests, the dependencies have the features that they have just been compiled with.
    on_all_crates("build").args(["--lib", "--tests"]).run()?;
    let built = target.join("debug");
    let mut pytest = Command::new(&python);
    pytest.args(["-m", "pytest"]).args(options.arguments.iter().filter(|_| options.python));
    pytest.env("PYTHONPATH", python::package(workspace, &built)?).env("ROO_ZPEAK", built.join("zpeak")).run()
}
