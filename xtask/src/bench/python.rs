//! `import roo` against pyarrow, uproot, the `roo` command and `pandas.read_sql`.

use std::process::Command;

use anyhow::Result;

use super::{Options, adl, cyclus};
use crate::peers::{CYCLUS, ROOT};
use crate::python;
use crate::shell::Run;
use crate::workspace::Workspace;

/// The copies of the sample that `adl-bench` makes.
const SETTINGS: [&str; 3] = ["ttree-zstd", "rntuple-zstd", "rntuple-lz4"];

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let (root, oracle) = (ROOT.install(workspace)?, CYCLUS.install(workspace)?.path("cyclus-oracle"));
    let (python, scratch) = (python::environment(workspace)?, options.fresh_scratch(workspace)?);
    let roo = super::build(workspace)?.join("roo");
    let (wheel, package) = (python::wheel(workspace, &python)?, scratch.join("package"));
    python::pip(&python, "install").args(["--no-deps", "--target"]).args([&package, &wheel]).run()?;

    let (tree, ours) = (adl::sample(workspace, &root, options)?, scratch.join("adl.h5"));
    Command::new(&roo).arg("import").args([&tree, &ours]).run()?;
    // With no query, it only makes its copies.
    root.command("adl-bench").arg(&tree).arg(tree.with_file_name("")).args(["2", "1", "0"]).run()?;
    let copies = SETTINGS.map(|setting| tree.with_file_name(format!("adl-{setting}.root")));

    let mut measure = Command::new(&python);
    measure.env("PYTHONPATH", &package).arg("checks/bench/python/measure.py").arg(&ours);
    measure.arg("--root").arg(&tree).args(copies).arg("--command").arg(&roo);
    measure.arg("--queries").arg(serde_json::to_string(&adl::QUERIES[..adl::STANDARD])?);
    measure.arg(format!("--repeats={}", options.repeats)).arg("--cyclus");
    for (workload, rows) in cyclus::WORKLOADS {
        let [hdf5, sqlite] = ["h5", "sqlite"].map(|ending| scratch.join(workload).with_extension(ending));
        for file in [&hdf5, &sqlite] {
            Command::new(&oracle).arg("bench-write").arg(file).args([workload, &rows.to_string()]).read()?;
        }
        measure.arg(hdf5);
    }
    measure.run()?;
    Ok(std::fs::remove_dir_all(scratch)?)
}
