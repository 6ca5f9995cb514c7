//! Hooks, run records, history and shards.

use expect_test::expect;

use crate::support::{Folder, transcript};

#[test]
fn hooks_follow_the_runs_which_files_keep() {
    Folder::after(&["produce a {1 2 13}", "produce b {14 5}"]).prints(
        "input_from {a b} Tag AOD; consume RooChkTrace",
        expect![[r#"
            trace beginJob
            trace beginRun 1
            trace event 0
            trace event 1
            trace endRun 1
            trace beginRun 2
            trace event 2
            trace event 3
            trace endRun 2
            trace beginRun 1
            trace event 4
            trace endRun 1
            trace endJob
        "#]],
    );
}

#[test]
fn run_records_are_handed_on_and_never_counted_twice() {
    Folder::after(&[
        "produce a {1 2 4 13 14}",
        "input_from a Tag AOD; configure RooChkRunCount record kept
        path create P Load RooChkFilter RooChkRunCount; output_to b P Tag AOD; events begin",
    ])
    .prints(
        "input_from b Tag AOD; configure RooChkRunCount record seen; consume RooChkRunCount",
        expect![[r#"
        run 1: made [3], kept [2]
        run 2: made [2], kept [1]
    "#]],
    );
}

#[test]
fn history_holds_each_job_once_with_its_script_parameters_and_inputs() {
    let folder = Folder::after(&[
        "produce a 1",
        "produce b 2",
        "input_from {a b} Tag AOD; configure RooChkFilter every 7
        path create P Load RooChkFilter; output_to c P AOD; events begin",
    ]);
    let [a, b, skim] = &folder.open("c-aod.h5").history().unwrap()[..] else {
        panic!("there were three jobs")
    };
    assert!(a.script.contains("produce a 1") && b.script.contains("produce b 2"));
    assert!(skim.script.contains("# helpers.tcl\n") && skim.program[1] == "job.tcl");
    assert!(skim.parameters.contains(&("RooChkFilter.every".into(), "7".into())));
    assert_eq!(skim.inputs, ["a-tag.h5", "b-tag.h5", "a-aod.h5", "b-aod.h5"]);
}

#[test]
fn shards_together_hold_each_selected_event_once_in_order() {
    let folder = Folder::after(&["produce a {1 2 3 4}", "produce b {}", "produce c {15 16 17}"]);
    let input = "input_from {a b c} Tag AOD; talkto RooEventInput { select where {id.event != 2} }";
    let whole = folder.printout(&format!("{input}; consume"));
    assert_eq!(whole.lines().count(), 6);
    for count in [1, 2, 4, 10] {
        for shard in 1..=count {
            let script = format!("{input}; path create P Load; output_to out{count} P Tag AOD; events begin");
            folder.run(&["--shard", &format!("{shard}/{count}")], &script);
        }
        assert_eq!(folder.printout(&format!("input_from shard-*.out{count} Tag AOD; consume")), whole);
    }
}

#[test]
fn shards_divide_the_events_of_a_source_or_of_nev() {
    let folder = Folder::new();
    expect![[r#"
        run 1: made [3], kept []
        events: 3
        path Everything 3 passed
        file shard-2-of-2.a-tag.h5
        stream Tag 3 written
    "#]]
    .assert_eq(&folder.run(&["--shard", "2/2"], "produce a {1 2 3 4 5} Tag"));
    expect![[r#"
        trace beginJob
        trace event 2
        trace event 3
        trace endJob
        events: 2
        path P 2 passed
    "#]]
    .assert_eq(&folder.run(
        &["--shard", "2/3"],
        "module shardable RooChkTrace; path create P RooChkTrace; events begin -nev 7",
    ));
    let mut job = folder.job("generate {1 2 3 4}; events begin -nev 2; events continue");
    expect![[r#"
        error: job.tcl:1: a sharded job takes all its events in `events begin`
    "#]]
    .assert_eq(&transcript(job.args(["--shard", "1/2"]), false));
    assert_eq!(folder.job("").args(["--shard", "0/2"]).output().unwrap().status.code(), Some(2));
}

/// A collection after the last selected event was once never opened, which lost its runs' records.
#[test]
fn shards_hand_on_the_run_records_of_collections_with_no_selected_event() {
    let folder = Folder::after(&["produce a {1 2}", "produce b 13"]);
    folder.run(
        &["--shard", "2/2"],
        "input_from {a b} Tag AOD; talkto RooEventInput { select where {id.run == 1} }
        path create P Load; output_to c P Tag; events begin",
    );
    assert_eq!(folder.open("shard-2-of-2.c-tag.h5").run_records("made").unwrap().entries(), 2);
}
