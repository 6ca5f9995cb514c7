//! Runs the workspace's tests, with the Python that some of them compare against.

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
    /// Further arguments for `cargo test`, such as part of a test's name
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    setup::ensure(&[setup::BUILD, setup::STRESS, &[setup::PYTHON, setup::H5REPACK]].concat())?;
    let python = python::environment(workspace)?;
    let mut test = cargo();
    test.args(["test", "--workspace"]).env("ROO_PYTHON", &python);
    if options.bundled {
        // Debian 12's CMake is too old.
        python::install(&python, &[CMAKE])?;
        test.arg("--features=hdf5-back/bundled").env("CMAKE", python.with_file_name("cmake"));
        test.env("CARGO_TARGET_DIR", workspace.target.join("bundled"));
    }
    test.args(&options.arguments).run()
}
