//! Needs ROOT, which `cargo xtask interop` installs.

use std::process::Command;

use super::{Sample, case, compare, write_results};
use crate::peers::required;
use crate::production::Folder;

/// What one of ROOT's programs prints, or `None` if there is no ROOT. It must not warn.
fn run(folder: &Folder, program: &str, arguments: &[&str]) -> Option<String> {
    // ROOT runs only in its conda environment, as ENVIRONMENT/bin/root.
    let root = required("ROO_ROOT")?;
    let mut command = Command::new("micromamba");
    command.args(["run", "-p"]).arg(root.ancestors().nth(2).unwrap()).arg(program).args(arguments);
    let output = command.current_dir(folder.path("")).output().unwrap();
    let messages = String::from_utf8_lossy(&output.stderr);
    let is_usual =
        |line: &str| ["Info in", "hadd", "is experimental"].iter().any(|usual| line.contains(usual));
    assert!(output.status.success() && messages.lines().all(is_usual), "{messages}");
    Some(String::from_utf8(output.stdout).unwrap())
}

/// What a macro of `tests/root` prints.
fn run_macro(folder: &Folder, call: &str) -> Option<String> {
    let call = format!("{}/tests/root/{call}", env!("CARGO_MANIFEST_DIR"));
    let printed = run(folder, "root", &["-b", "-l", "-q", &call])?;
    Some(
        printed
            .lines()
            .skip_while(|line| !line.starts_with("Processing"))
            .skip(1)
            .collect::<Vec<_>>()
            .join("\n"),
    )
}

#[test]
#[ignore = "run by `cargo xtask interop`"]
fn root_reads_every_type_and_hadd_joins_two_exports() {
    let Some(python) = required("ROO_PYTHON") else { return };
    let (folder, sample) = (Folder::new(), Sample::every_type(40));
    sample.write(&folder.path("all.h5"));
    folder.ok("export all.h5 -o all.root");
    folder.ok("export all.h5 -o first.root --entries :15 --compression deflate");
    folder.ok("export all.h5 -o none.root --entries 15:15");
    folder.ok("export all.h5 -o second.root --entries 15: --compression none");
    let Some(_) = run(&folder, "hadd", &["joined.root", "first.root", "none.root", "second.root"]) else {
        return;
    };
    let expected = sample.expected();
    for file in ["all.root", "joined.root"] {
        std::fs::write(
            folder.path("read.json"),
            run_macro(&folder, &format!("values.C(\"{file}\")")).unwrap(),
        )
        .unwrap();
        compare(&python, "json", &folder.path("read.json"), &expected);
    }
    assert_eq!(folder.ok("dump joined.root"), folder.ok("dump all.root"));
}

#[test]
#[ignore = "run by `cargo xtask interop`"]
fn rdataframe_sees_members_and_root_adds_the_histograms() {
    let folder = Folder::new();
    write_results(&folder.path("results.h5"));
    for name in ["a", "b"] {
        folder.ok(&format!("export {} results.h5 -o {name}.root", case(&format!("runs-{name}"))));
    }
    let Some(_) = run(&folder, "hadd", &["both.root", "a.root", "b.root"]) else { return };
    let pts = crate::in_place::dump(folder.path("both.root"), "Events").into_iter().flat_map(|event| {
        Vec::from_iter(event["Muon"].as_array().unwrap().iter().map(|muon| muon["pt"].as_f64().unwrap()))
    });
    let expected = format!(
        "8 events, 4 with two muons, pt {}, weights 300\n\
         Maß, m [GeV]: 10 entries, mean 0.142857, bins 1 10 -3 8, variance 26\n\
         tau 4 +- 2.82843, edge 5\n\
         weights 7\n\
         updated: 4 events, note",
        pts.sum::<f64>()
    );
    assert_eq!(run_macro(&folder, "analysis.C").unwrap(), expected);
}
