//! Every value, against an independent reader.

use std::io::{BufWriter, Seek};
use std::path::{Path, PathBuf};
use std::process::Command;

use root_reader::RootFile;
use serde_json::json;

use crate::support::{FIXTURES, corpus, entries, fixture, required};

/// Gives how many branches agree, and the script's verdicts on the others.
fn compare(python: &Path, files: &[PathBuf], skipped_trees: &[&str]) -> (usize, Vec<String>) {
    let mut all = json!({});
    for path in files {
        let file = RootFile::open(path).unwrap();
        for key in file.trees().filter(|key| !skipped_trees.contains(&key.path.as_str())) {
            let tree = file.tree(&key.path).unwrap();
            let branches =
                tree.branches().iter().map(|branch| (branch.name.clone(), entries(&tree, &branch.name)));
            all[path.to_str().unwrap()][&key.path] = branches.collect();
        }
    }
    let mut input = tempfile::tempfile().unwrap();
    serde_json::to_writer(BufWriter::new(&input), &all).unwrap();
    input.rewind().unwrap();

    let output = Command::new(python).arg(fixture("../compare.py")).stdin(input).output().unwrap();
    eprintln!("{}", String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success());
    let report = String::from_utf8(output.stdout).unwrap();
    let (same, others): (Vec<_>, Vec<_>) =
        report.lines().map(str::to_owned).partition(|line| line.starts_with("same"));
    (same.len(), others)
}

#[test]
fn public_files_read_as_in_uproot() {
    let (Some(python), Some(corpus)) = (required("ROO_PYTHON"), corpus()) else { return };
    let mut files: Vec<_> = corpus.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|path| {
        path.extension().is_some_and(|end| end == "root") && !path.ends_with("uproot-histograms.root")
    });
    let (same, mut others) = compare(&python, &files, &[]);
    // The ROOT that wrote this file stored nothing for its bitsets.
    others.retain(|line| !(line.starts_with("unreadable uproot-mc10events") && line.ends_with("Bits")));
    assert_eq!(others, [""; 0]);
    assert!(same > 3000, "{same}");
}

/// uproot 5.7 fails on, or misreads, the trees and branches named here. The tests in `values` check
/// them against what was written instead.
#[test]
fn fixtures_read_as_in_uproot() {
    let Some(python) = required("ROO_PYTHON") else { return };
    let trees = ["no_offsets", "split0", "split1", "split2", "dotted", "objectwise", "pieces"];
    let branches = "text counted_text ragged borrowed f16_counted d32_grid unique \
        points names[2] corners[2] maybe halves[2] colours coarse hits.path hits.weights hits.note hits.cells[2][3] \
        tracks.fBits tracks.fName tracks.fTitle tracks.cov[3] anything polymorphic custom list recursive late";
    let (same, mut others) = compare(&python, &FIXTURES.map(fixture), &trees);
    others.retain(|line| !branches.split(' ').any(|branch| line.ends_with(&format!(":{branch}"))));
    assert_eq!(others, [""; 0]);
    assert!(same > 200, "{same}");
}
