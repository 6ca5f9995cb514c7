//! Every example in `roo COMMAND --help` works. One of `roo skim`'s once failed on any NanoAOD file.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::peers::{required, stdout};
use crate::store::{Store, roo};

/// Makes the files that the examples name, beside those of the first job.
const FILES: &str = r#"
for stream in tag aod truth; do mv z500-$stream.h5 run1-$stream.h5; done
sed s/z500/run1/ "$JOBS/skim.tcl" >skim.tcl
for shard in 1 2; do
    zpeak "$JOBS/produce.tcl" --shard $shard/2
    mv shard-$shard-of-2.z500-aod.h5 shard-$shard-of-2.run1-aod.h5
done
zpeak "$JOBS/produce.tcl" && zpeak "$JOBS/skim.tcl" && zpeak "$JOBS/kshort.tcl"
mv *results.h5 results.h5
rm *z500*
cp "$DATA/root/experiments/nano_dy.root" nano.root
roo import nano.root nano.h5
cp "$DATA/cyclus/fixtures/recycle.h5" cyclus.h5
cp cyclus.h5 sim-1.h5
cp "$DATA/cyclus/fixtures/growth.h5" sim-2.h5
"$PYTHON" -c 'import uproot; uproot.recreate("ntuple.root")["t"] = {"runNumber": [1, 1], "eventNumber": [1, 2]}'
"#;

/// Stands in for the programs of others that the examples use.
const STAND_INS: [(&str, &str); 3] = [("jq", "cat"), ("sbatch", "echo 7"), ("squeue", "echo PENDING")];

#[test]
fn every_example_in_the_help_runs() {
    let (Some(data), Some(python)) = (required("ROO_TEST_DATA"), required("ROO_PYTHON")) else { return };
    let (store, home) = (Store::produced(), tempfile::tempdir().unwrap());
    fs::create_dir_all(home.path().join(".config/fish/completions")).unwrap();
    for (name, script) in STAND_INS {
        fs::write(home.path().join("script"), format!("#!/bin/sh\n{script}\n")).unwrap();
        stdout(Command::new("install").args(["script", name]).current_dir(&home));
    }
    let programs = [home.path(), roo().parent().unwrap()].map(|folder| folder.display().to_string());
    let run = |folder: &Path, script: &str| {
        let mut bash = Command::new("bash");
        bash.args(["-eo", "pipefail", "-c", script]).current_dir(folder);
        bash.env("PATH", format!("{}:{}", programs.join(":"), std::env::var("PATH").unwrap()));
        bash.env("JOBS", Path::new(env!("CARGO_MANIFEST_DIR")).join("jobs")).env("EVENT_STORE", ".");
        stdout(bash.env("HOME", home.path()).env("DATA", &data).env("PYTHON", &python))
    };
    run(store.path(), FILES);

    let overview = stdout(Command::new(roo()).arg("--help"));
    let commands = overview.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands = commands.map_while(|line| line.split_whitespace().next()).filter(|name| *name != "help");
    let (mut folder, mut count) = (tempfile::tempdir().unwrap(), 0);
    for command in commands {
        let help = stdout(Command::new(roo()).args([command, "--help"]));
        let examples = help.split_once("Examples:\n").unwrap_or_else(|| panic!("{command} has no example")).1;
        for example in examples.lines().take_while(|line| !line.is_empty()) {
            // A status is that of the submission before it.
            if !example.contains("--status") {
                folder = tempfile::tempdir().unwrap();
                let unmade = if command == "import" { "rm nano.h5" } else { "" };
                run(folder.path(), &format!("cp '{}'/* .; {unmade}", store.path().display()));
            }
            run(folder.path(), example);
            count += 1;
        }
    }
    assert!(count > 20, "{count}");
}
