//! The benchmarks must do the same work as the peers.

use std::process::Command;

use serde_json::{Value, json};

/// The figures are those that `root-bench` prints for these events.
#[test]
fn event_workloads_give_the_results_of_root() {
    let scratch = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_roo-bench"));
    let output =
        command.args(["events", "tests/z500.h5"]).arg(scratch.path()).args(["2", "1"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let line: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        json!([line["read_sum"], line["tracks_sum"], line["selected"]]),
        json!([62032.002, -27.321, 11])
    );
}

/// The figure is that of the test above, which reads the same events.
#[test]
fn deflated_events_give_the_result_of_root() {
    let scratch = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_roo-bench"));
    command.args(["wide", "deflate_read", "tests/z500.h5"]).arg(scratch.path()).args(["2", "1"]);
    let line: Value = serde_json::from_slice(&command.output().unwrap().stdout).unwrap();
    assert_eq!(format!("{:.3}", line["result"].as_f64().unwrap()), "62032.002");
}
