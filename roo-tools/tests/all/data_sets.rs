//! Data sets of ROOT files that differ as real ones do. Each case is run on the files, and on their imports.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::import::{assert_says, case, experiment, import};
use crate::in_place::{dump, failure};
use crate::peers::stdout;
use crate::roo;

/// Calls `check` with the ROOT files and then with their imports, and each time with a name for an output.
fn in_both_formats(files: &[impl AsRef<Path>], check: impl Fn(&[PathBuf], &Path)) {
    let imports: Vec<_> = files.iter().map(|file| import(file, "").unwrap()).collect();
    let output = imports[0].path.with_file_name("output.h5");
    check(&Vec::from_iter(files.iter().map(|file| file.as_ref().to_owned())), &output);
    check(&Vec::from_iter(imports.iter().map(|import| import.path.clone())), &output);
}

fn write(command: &[&str], inputs: &[PathBuf], output: &Path) {
    stdout(roo().args(command).args(["--force", "-o"]).arg(output).args(inputs));
}

fn column(file: &Path, stream: &str, branch: &str) -> Value {
    dump(file, stream).iter().map(|entry| entry[branch].clone()).collect()
}

#[test]
fn a_skim_keeps_every_row_of_runs() {
    in_both_formats(&[case("runs-a"), case("runs-b")], |inputs, output| {
        write(&["skim", "--where", "len(Muon) >= 2"], inputs, output);
        assert_eq!(column(output, "Events", "event"), json!([0, 3, 4, 7]));
        assert_eq!(column(output, "Runs", "genEventSumw"), json!([100.0, 200.0]));
    });
}

#[test]
fn the_first_commands_of_the_readme_keep_the_sum_of_weights_of_nanoaod() {
    let (Some(full), Some(empty)) = (experiment("nano_dy"), experiment("nano_dy_empty")) else { return };
    in_both_formats(&[&full], |inputs, output| {
        write(&["skim", "--where", "len(Muon) >= 2"], inputs, output);
        assert_eq!(dump(output, "Events").len(), 6);
        assert_says(
            &stdout(roo().arg("dump").arg(output).arg("Runs")),
            r#""genEventSumw_":15166686735.858717,"#,
        );
        assert_says(&stdout(roo().arg("hist").arg(output).args(["Events", "Muon.pt"])), "values 12,");
    });
    in_both_formats(&[empty, full], |inputs, output| {
        write(&["merge"], inputs, output);
        assert_eq!(dump(output, "Events").len(), 40);
    });
}

#[test]
fn a_branch_that_a_file_lacks_is_absent_there() {
    in_both_formats(&[case("triggers-a"), case("triggers-b")], |inputs, output| {
        write(&["merge"], inputs, output);
        assert_eq!(
            column(output, "Events", "HLT_New"),
            json!([null, null, null, null, true, false, true, false])
        );
        write(&["skim", "--where", "HLT_Old || HLT_New"], inputs, output);
        assert_eq!(column(output, "Events", "event"), json!([0, 4, 6]));
        write(&["skim", "--where", "HLT_New || HLT_Old"], &[inputs[1].clone(), inputs[0].clone()], output);
        assert_eq!(column(output, "Events", "event"), json!([4, 6, 0]));
    });
}

#[test]
fn an_empty_file_with_fewer_branches_adds_nothing() {
    in_both_formats(&[case("empty-fewer-branches"), case("empty-partner")], |inputs, output| {
        for command in [&["merge"][..], &["skim", "--where", "event < 3"]] {
            write(command, inputs, output);
            assert_eq!(column(output, "Events", "x"), json!([0.0, 1.0, 2.0]));
        }
    });
}

#[test]
fn numbers_of_different_widths_are_widened() {
    in_both_formats(&[case("width-b"), case("width-a")], |inputs, output| {
        write(&["merge"], inputs, output);
        let file =
            json!([[{"pt": 30.0, "charge": 1}], [{"pt": 5.0, "charge": -1}, {"pt": 6.0, "charge": 1}]]);
        assert_eq!(column(output, "Events", "Muon"), json!([file[0], file[1], file[0], file[1]]));
        assert_says(&stdout(roo().arg("ls").arg(output)), "charge: i32");
    });
}

#[test]
fn trees_of_different_files_pair_only_as_they_are_told() {
    for (other, how) in [("pair-by-position", "position"), ("pair-by-id", "sync"), ("pair-same-name", "sync")]
    {
        in_both_formats(&[case("pair-main"), case(other)], |inputs, output| {
            let refusal = failure(
                roo().args(["skim", "--where", "score > 0.5", "--force", "-o"]).arg(output).args(inputs),
            );
            assert_says(&refusal, "--pair");
            write(&["skim", "--where", "score > 0.5", "--pair", how], inputs, output);
            assert_eq!(column(output, "Events", "event"), json!([1, 3]), "{other}");
        });
    }
}

#[test]
fn histograms_are_summed_over_files_by_a_merge() {
    in_both_formats(&[case("histogram-beside")], |inputs, output| {
        // Its UUID makes it another file.
        let (mut bytes, other) =
            (std::fs::read(case("histogram-beside")).unwrap(), output.with_extension("root"));
        bytes[50] ^= 1;
        std::fs::write(&other, bytes).unwrap();
        write(
            &["merge", "--duplicates", "drop"],
            &[inputs[0].clone(), other, case("histogram-beside").into()],
            output,
        );
        let mut records = roo_store::Records::default();
        records.add_totals(&roo_store::EventFile::open(output, &Default::default()).unwrap()).unwrap();
        assert_eq!((dump(output, "Events").len(), records.result("sumw").unwrap().total()), (8, 2000.0));
    });
}
