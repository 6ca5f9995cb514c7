//! `roo hist` and `roo completions`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use hdf5_back::{Hdf5Back, Options, RecBackend, Rows, Storage, Type};
use roo_store::NewEventFile;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::peers::{required, stdout};
use crate::roo;

fn hist(file: &Path, arguments: &[&str]) -> Result<String, String> {
    let output =
        roo().arg("hist").arg(file).args(arguments).current_dir(file.with_file_name("")).output().unwrap();
    let [printed, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(matches!(output.status.code(), Some(0..=2)), "{errors}");
    if output.status.success() { Ok(printed) } else { Err(errors) }
}

/// The bins that have values, and the summary, without bars and padding.
fn filled(printed: &str) -> Vec<String> {
    let words = |line: &str| {
        Vec::from_iter(line.split_whitespace().filter(|it| it.is_ascii())).join(" ").replace("[ ", "[")
    };
    let is_filled = |line: &&str| !line.is_ascii() || line.starts_with("values");
    printed.lines().skip(1).filter(is_filled).map(words).collect()
}

fn table_of<T: Serialize + DeserializeOwned>(
    values: impl IntoIterator<Item = T>,
) -> (tempfile::TempDir, PathBuf) {
    #[derive(Serialize, Deserialize)]
    struct Row<T> {
        row: i32,
        x: T,
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("<&>.h5");
    let rows: Vec<_> = (0..).zip(values).map(|(row, x)| Row { row, x }).collect();
    let mut back = Hdf5Back::append(&path).unwrap();
    back.notify(&[Rows::of("T", &rows).unwrap()]).unwrap();
    back.close().unwrap();
    (folder, path)
}

fn check<T: Serialize + DeserializeOwned>(
    values: impl IntoIterator<Item = T>,
    options: &str,
    expected: &[&str],
) {
    let (_folder, file) = table_of(values);
    let arguments = Vec::from_iter(["T", "x"].into_iter().chain(options.split_whitespace()));
    assert_eq!(filled(&hist(&file, &arguments).unwrap()), expected);
}

#[test]
fn every_value_is_accounted_for() {
    let values = [-3.0, -1.0, 0.25, 0.5, 0.99, 1.0, 7.0, f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
    let summary = "values 10, underflow 1, overflow 2, NaN 1, infinite 2";
    check(values, "--range -1:1 --bins 4", &["[-1.0, -0.5) 1", "[0.0, 0.5) 1", "[0.5, 1.0) 2", summary]);
    check([f64::NAN], "", &["values 1, underflow 0, overflow 0, NaN 1, infinite 0"]);
}

#[test]
fn a_value_that_prints_as_an_edge_is_in_the_bin_that_starts_there() {
    let expected = ["[0.3, 0.4) 1", "[0.7, 0.8) 1", "values 2, underflow 0, overflow 0, NaN 0, infinite 0"];
    check([0.3_f32, 0.7], "--range 0:1 --bins 10", &expected);
    check([0.3_f64, 0.7], "--range 0:1 --bins 10", &expected);
}

#[test]
fn whole_numbers_get_whole_bins() {
    let summary = "values 3, underflow 0, overflow 0, NaN 0, infinite 0";
    check([-1, 2, 2], "", &["-1 1", "2 2", summary]);
    check([true, false, true], "", &["0 1", "1 2", summary]);
    check([vec![3, 4], vec![], vec![200]], "", &["0 to 4 2", "200 to 204 1", summary]);
    check(
        [1, 5, 9, 100],
        "--range 0:10 --bins 3 --where row<3",
        &["0 to 3 1", "4 to 7 1", "8 to 9 1", summary],
    );
}

#[test]
fn far_outliers_do_not_squeeze_the_rest() {
    let values = (0..1000).map(|at| at % 2 + 7).chain([-999, 1_000_000]);
    check(values, "", &["7 500", "8 500", "values 1002, underflow 1, overflow 1, NaN 0, infinite 0"]);
}

#[test]
fn counts_in_a_stream_agree_with_its_dump() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("z500.h5");
    stdout(roo().args(["import", "../examples/zpeak/data/z500.root"]).arg(&file));
    let mut counts = [0; 4];
    for line in stdout(roo().arg("dump").arg(&file).args(["--branches", "Track,n_leptons"])).lines() {
        let event = &serde_json::from_str::<Value>(line).unwrap()["branches"];
        for track in event["Track"].as_array().unwrap().iter().filter(|_| event["n_leptons"] == 2) {
            counts[[-1.0, 0.0, 1.0].partition_point(|edge| *edge <= track["px"].as_f64().unwrap())] += 1;
        }
    }
    let ([under, left, right, over], all) = (counts, counts.iter().sum::<u32>());
    let printed =
        hist(&file, &["Events", "Track.px", "--where", "n_leptons == 2", "--range=-1:1", "--bins=2"]);
    let summary = format!("values {all}, underflow {under}, overflow {over}, NaN 0, infinite 0");
    assert_eq!(filled(&printed.unwrap()), [format!("[-1, 0) {left}"), format!("[0, 1) {right}"), summary]);
    for (column, cause) in [("Track.pq", "pq"), ("Track", "expected a number")] {
        assert!(hist(&file, &["Events", column]).unwrap_err().contains(cause));
    }
}

#[test]
fn a_plot_keeps_text_as_text_and_replaces_nothing_unasked() {
    let (folder, file) = table_of([1.5, 2.5, f64::MAX, f64::MIN]);
    let plot = |more: &[&str]| hist(&file, &[&["T", "x", "--where", "row < 9 && true", "-o"], more].concat());
    plot(&["p.svg"]).unwrap();
    let svg = fs::read_to_string(folder.path().join("p.svg")).unwrap();
    assert!(
        svg.contains("&lt;&amp;&gt;.h5, T where row &lt; 9 &amp;&amp; true") && svg.contains("values 4"),
        "{svg}"
    );
    assert!(plot(&["p.svg"]).unwrap_err().contains("exists already"));
    plot(&["p.svg", "--force", "--log"]).unwrap();
    assert!(plot(&["p.png"]).unwrap_err().contains("must end in .svg"));
    std::os::unix::fs::symlink(&file, folder.path().join("input.svg")).unwrap();
    assert!(plot(&["input.svg", "--force"]).unwrap_err().contains("both an input and an output"));
}

#[test]
fn weights_give_error_bars_and_two_axes_a_heat_map() {
    let (_folder, file) = table_of([0.5, 0.5, 1.5, 1.5, 1.5, 7.0]);
    let printed = hist(&file, &["T", "x", "--edges", "0,1,4", "--weight", "row < 2 ? -row : 2"]).unwrap();
    let expected = "\
[0, 1)  -1.0 ± 1.0 ├───●────┤
[1, 4)   6.0 ± 3.5          ███████████├──────────────●──────────────┤
values 6, sum of weights 7, underflow 0, overflow 2, NaN 0, infinite 0
";
    assert_eq!(printed.split_once('\n').unwrap().1, expected);
    let printed = hist(&file, &["T", "x", "--range=0:2", "--bins=2", "--y", "row > 3"]).unwrap();
    let expected = "\
row > 3
1 │      ▒▒▒▒▒▒
0 │████████████
  └────────────
   0           2
        x
· ≤ 0.4  ░ ≤ 0.8  ▒ ≤ 1.2  ▓ ≤ 1.6  █ ≤ 2
values 6, outside 1, NaN 0
";
    assert_eq!(printed.split_once('\n').unwrap().1, expected);
}

#[test]
fn stored_histograms_add_up_each_once() {
    let (_folder, file) = table_of([1, 2, 2]);
    for (name, condition) in [("a.h5", "row < 2"), ("b.h5", "row == 2")] {
        hist(&file, &["T", "x", "--range=0:4", "--where", condition, "-o", name, "--name", "x"]).unwrap();
    }
    let printed = hist(&file.with_file_name("a.h5"), &["b.h5", "a.h5", "--result", "x"]).unwrap();
    assert_eq!(filled(&printed), ["[1, 2) 1", "[2, 3) 2", "values 3, underflow 0, overflow 0, NaN 0"]);
    assert!(hist(&file.with_file_name("a.h5"), &["--result", "y"]).unwrap_err().contains("no result \"y\""));
}

#[test]
fn sums_and_chosen_bins_do_not_depend_on_the_threads() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("long.h5");
    let mut file = NewEventFile::create(&path, &Options::default()).unwrap();
    let mut stream = file.create_stream("S").unwrap();
    let mut branch = stream.create_branch("x", Type::of::<f64>().unwrap(), Storage::default(), None).unwrap();
    branch.set_origins(&roo_utils::Origin::new("x"), &[]);
    let values = Vec::from_iter((1..=300_000).map(|at| f64::from(at).sqrt().sin()));
    branch.writer().push_with(|array| array.push_all(&values)).unwrap();
    stream.add_entries(values.len() as u64, None);
    stream.finish([branch]).unwrap();
    file.seal(&Default::default()).unwrap().publish().unwrap();
    let on = |threads| hist(&path, &["S", "1 / x", "--weight", "x", "--json", "--threads", threads]).unwrap();
    assert_eq!(on("1"), on("7"));
    assert!(on("2").contains(r#""entries":300000"#));
}

#[test]
fn queries_on_real_files_agree_with_awkward() {
    let (Some(python), Some(data)) = (required("ROO_PYTHON"), required("ROO_TEST_DATA")) else { return };
    let folder = tempfile::tempdir().unwrap();
    let mut check = Command::new(python);
    check.args(["tests/python/queries.py", env!("CARGO_BIN_EXE_roo")]).arg(folder.path());
    check.args(["nano_dy.root", "nano_dy_rntuple.root"].map(|name| data.join("root/experiments").join(name)));
    println!("{}", stdout(&mut check));
}

#[test]
fn bash_completes_commands_and_their_options() {
    let script = stdout(roo().args(["completions", "bash"]));
    let complete = |line: &str| {
        let call = "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _roo roo ${COMP_WORDS[-1]} ${COMP_WORDS[-2]}; echo ${COMPREPLY[@]}";
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, format!("{script}\nCOMP_WORDS=({line}); {call}")).unwrap();
        stdout(Command::new("bash").arg(file.path()))
    };
    assert_eq!(
        ["roo su", "roo hist --wh", "roo submit --engine s"].map(complete),
        ["submit\n", "--where\n", "slurm\n"]
    );
}
