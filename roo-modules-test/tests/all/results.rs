//! Results, cut-flows, luminosities and random numbers, through shards and skims.

use expect_test::expect;
use roo_store::Records;

use crate::support::{Folder, transcript};

fn totals(folder: &Folder, files: &[&str]) -> Records {
    let mut records = Records::default();
    files.iter().for_each(|file| records.add(&folder.open(file)).unwrap());
    records
}

#[test]
fn summary_has_the_weighted_cut_flow_and_the_results_get_a_file() {
    let folder = Folder::new();
    folder.reports(
        "generate [range 10]; configure RooChkWeigh factor 0.5; copy RooChkWeigh Again factor 3
        path create P RooChkWeigh RooChkFilter Again; events begin",
        expect![[r#"
            events: 10
            path P 5 passed
            step all events 10 weighing 10 +- 3.16228
            step RooChkWeigh 10 weighing 5 +- 1.58114
            step RooChkFilter 5 weighing 2.5 +- 1.11803
            step Again 5 weighing 7.5 +- 3.3541
            result Again.even 5 entries, sum 5
            result Again.numbers 5 entries, sum 7.5
            result RooChkWeigh.even 5 entries, sum 5
            result RooChkWeigh.numbers 10 entries, sum 5
            file job-results.h5
        "#]],
    );
    let stored = totals(&folder, &["job-results.h5"]);
    assert_eq!(stored.result("P.cutflow").unwrap().sums(), [0.0, 10.0, 5.0, 2.5, 7.5, 0.0]);
    assert_eq!(stored.result("P.events").unwrap().sums(), [0.0, 10.0, 10.0, 5.0, 5.0, 0.0]);
    assert_eq!(stored.result("Again.numbers").unwrap().variances()[1], 5.0 * 1.5 * 1.5);
}

#[test]
fn bad_axis_or_weight_fails_the_job() {
    let folder = Folder::new();
    let script = |settings| {
        format!("generate 1; configure RooChkWeigh {settings}; path create P RooChkWeigh; events begin")
    };
    folder.fails(&script("high -1"), expect!["job.tcl:1: module RooChkWeigh: result numbers: the axis of 10 bins from 0 to -1: the edges must be finite, and each above the one before"]);
    folder.fails(
        &script("factor NaN"),
        expect!["job.tcl:1: module RooChkWeigh, event 0: the event's weight is NaN"],
    );
}

#[test]
fn shards_add_up_to_the_whole_job_and_count_a_luminosity_once() {
    let folder = Folder::after(&["produce a {1 2 3 14 5 6}", "produce b {7 18}"]);
    let script = "input_from {a b} Tag AOD; configure RooChkLumi luminosity 12.5; configure RooChkWeigh factor 0.25
        path create P Load RooChkLumi RooChkWeigh; talkto RooEventOutput { output results out.h5 }; events begin";
    folder.run(&[], script);
    (1..=4).for_each(|shard| drop(folder.run(&["--shard", &format!("{shard}/4")], script)));
    let shards = [1, 2, 3, 4, 2].map(|shard| format!("shard-{shard}-of-4.out.h5"));
    let (whole, parts) =
        (totals(&folder, &["out.h5"]), totals(&folder, &shards.each_ref().map(String::as_str)));
    assert_eq!(whole.result("RooChkWeigh.numbers").unwrap().total(), 2.0);
    assert_eq!(whole.result_names(), parts.result_names());
    for name in whole.result_names() {
        assert_eq!(whole.result(&name).unwrap(), parts.result(&name).unwrap(), "{name}");
    }
    for records in [whole, parts] {
        assert_eq!(records.get_all::<f64>("luminosity").unwrap(), [(1, 12.5), (2, 12.5)]);
    }
}

/// A module once saw only the runs of selected events, in the files opened so far.
#[test]
fn module_gets_all_records_of_all_inputs_as_the_job_begins() {
    let produce = |name, events| {
        format!("configure RooChkLumi luminosity 12.5; path create L RooChkLumi; produce {name} {{{events}}}")
    };
    let folder = Folder::after(&[
        &produce("a", "1 12"),
        &produce("b", "3 24"),
        "input_from {a b} Tag AOD; talkto RooEventInput { select where {id.event == 1} }
        path create P Load; output_to skim P Tag AOD; events begin",
    ]);
    for (shard, input) in [("1/1", "skim"), ("2/2", "{a b}")] {
        let script = format!("input_from {input} Tag AOD; consume RooChkLumi");
        let printed = folder.run(&["--threads", "1", "--shard", shard], &script);
        assert!(
            printed.starts_with("luminosity [(1, 12.5), (1, 12.5), (2, 12.5), (3, 12.5)]\n"),
            "{printed}"
        );
    }
}

#[test]
fn whoever_reads_totals_learns_that_events_were_left_out() {
    let copy = |from, to, options| {
        format!(
            "input_from {from} Tag AOD; path create P Load; output_to {to} P Tag AOD; events begin {options}"
        )
    };
    let folder = Folder::after(&[
        "produce a {1 2 3}",
        &copy("a", "all", "-nev 3"),
        &copy("a", "resumed", "-nev 1; events continue"),
        &copy("a", "first", "-nev 2"),
        &copy("a", "last", "-skip 1"),
        &copy("first", "later", ""),
    ]);
    let is_short = |name| folder.open(&format!("{name}-tag.h5")).events_left_out().unwrap();
    assert_eq!(["all", "resumed", "first", "last", "later"].map(is_short), [false, false, true, true, true]);
    folder.prints("input_from later Tag AOD; consume RooChkRunCount", expect![[r#"
        run 1: made [3, 2], kept []
        warning: later-tag.h5 comes from a job that left out some events of its input; the totals of that input still include them
    "#]]);
}

#[test]
fn random_numbers_depend_on_seed_module_and_event_alone() {
    let folder = Folder::after(&[
        "produce a {1 2 3 4}",
        "produce b {1 2 3 4}",
        "input_from a Tag AOD; path create P Load RooChkFilter; output_to skim P Tag AOD; events begin",
    ]);
    let dice = |arguments: &[&str], input: &str, modules: &str| {
        let script = format!("module clone RooChkDice Other; input_from {input} Tag AOD; consume {modules}");
        let printed = folder.run(arguments, &script);
        let mut lines =
            Vec::from_iter(printed.lines().filter(|line| line.starts_with("dice")).map(str::to_owned));
        lines.sort();
        lines
    };
    let seeded = ["--seed", "7"];
    let all = dice(&seeded, "a", "RooChkDice");
    assert_eq!(dice(&["--seed", "7", "--threads", "1"], "a", "RooChkDice"), all);
    assert_eq!(dice(&["--seed", "7", "--shard", "2/2"], "a", "RooChkDice"), all[2..]);
    assert_eq!(dice(&seeded, "skim", "RooChkDice"), [all[1].clone(), all[3].clone()]);
    let beside_another = dice(&seeded, "a", "Other RooChkDice");
    assert!(all.iter().all(|line| beside_another.contains(line)));
    for other in [
        dice(&["--seed", "8"], "a", "RooChkDice"),
        dice(&seeded, "b", "RooChkDice"),
        dice(&seeded, "a", "Other"),
    ] {
        assert!(other.len() == 4 && other.iter().all(|line| !all.contains(line)), "{other:?}");
    }
}

#[test]
fn fresh_seed_is_printed_and_stored() {
    let folder = Folder::new();
    let script = "path create D RooChkDice; produce a 1 Tag";
    let first = folder.run(&[], script);
    let seed = folder.open("a-tag.h5").history().unwrap()[0].seed.unwrap().to_string();
    assert!(first.contains(&format!("info: --seed {seed} repeats")), "{first}");
    assert_eq!(folder.run(&["--force", "--seed", &seed], script).lines().next(), first.lines().next());
    assert_ne!(folder.run(&["--force"], script).lines().next(), first.lines().next());
}

#[test]
fn state_is_refused_under_shards_unless_vouched_for() {
    let folder = Folder::after(&["produce a {1 2}"]);
    let sharded = |script: &str, succeeds| transcript(folder.job(script).args(["--shard", "1/2"]), succeeds);
    let selecting = "input_from a Tag AOD; configure RooChkSetup select 1; consume RooChkSetup";
    expect![[r#"
        error: module RooChkSetup is serial and has state, so under --shard it may count only a part of the events, or draw the same random numbers in each shard; if it does neither, say `module shardable RooChkSetup`
    "#]].assert_eq(&sharded(selecting, false));
    expect![[r#"
        error: the selector is serial and has state, so under --shard it may count only a part of the events, or draw the same random numbers in each shard; if it does neither, say `module shardable RooEventInput`
    "#]].assert_eq(&sharded(&format!("module shardable RooChkSetup; {selecting}"), false));
    sharded(&format!("module shardable RooChkSetup RooEventInput; {selecting}"), true);
}
