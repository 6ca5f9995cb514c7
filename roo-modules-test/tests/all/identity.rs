//! Data sets whose event numbers repeat, whose files overlap, or whose files differ.

use expect_test::expect;

use crate::input::{reading, reads};
use crate::support::{Folder, transcript};

/// Two samples that number their events alike.
fn two_samples() -> Folder {
    Folder::after(&["produce a {1 2 3 4}", "configure RooFakeScribeChk first 51; produce b {1 2 3 4}"])
}

#[test]
fn list_that_roo_wrote_selects_just_its_events() {
    let folder = two_samples();
    folder.run(
        &[],
        "input_from {a b} Tag AOD; path create P Load
        talkto RooEventInput { select where {list[0].number == 201 || list[0].number == 351} }
        talkto RooEventOutput { output events List list.txt; output paths List P }; events begin",
    );
    let listed = |collections| {
        format!("input_from {collections} Tag AOD; talkto RooEventInput {{ select list list.txt }}; consume")
    };
    folder.prints(
        &listed("{b a}"),
        expect![[r#"
        event 1:3, single 399>351, list 351>352 352>351
        event 1:2, single 299>201, list 201>202 202>201
    "#]],
    );
    folder.prints(&listed("a"), expect![[r#"
        event 1:2, single 299>201, list 201>202 202>201
        warning: list.txt:3: no input has this event; without its comment, the line would fit one that was born elsewhere
    "#]]);

    folder.put("list.txt", "# run event\n1 3\n");
    folder.fails(&listed("{a b}"), expect!["list.txt:2: this fits two events, entry 2 of a-tag.h5 and entry 2 of b-tag.h5; a list from `output events` tells them apart"]);
}

#[test]
fn job_never_reads_an_event_twice_unless_told() {
    let folder = Folder::after(&[
        "produce a {1 2 3 4}",
        "input_from a Tag AOD; path create P Load RooChkFilter; output_to skim P Tag AOD; events begin",
        "foreach stream {tag aod} { file copy a-$stream.h5 copy-$stream.h5 }",
    ]);
    folder.fails(&reading("collection add a copy"), expect!["a-tag.h5 and copy-tag.h5 hold the same events of stream Tag, which would count twice; `--duplicates drop` takes each event once"]);
    folder.fails(&reading("collection add skim a"), expect!["skim-tag.h5 and a-tag.h5 hold the same events of stream Tag, which would count twice; `--duplicates drop` takes each event once"]);
    reads(&folder, "collection add skim a copy; input duplicates drop", expect!["1:2, 1:4, 1:1, 1:3"]);
    let kept = folder.run(&["--duplicates", "keep"], &reading("collection add skim a"));
    assert!(kept.contains("events: 6"), "{kept}");
}

#[test]
fn skim_finds_its_parents_under_another_name_and_cut_in_another_way() {
    let folder = two_samples();
    folder.run(
        &[],
        "file mkdir skims; input_from {a b} Tag; module disable RooScribeChkLoad; path create P Load RooChkFilter
        output_to skims/even P Tag; events begin",
    );
    let beside = |parents| {
        format!(
            "input_from skims/even Tag; talkto RooEventInput {{ input stream AOD aod -from {parents} }}; consume"
        )
    };
    folder.prints(
        &beside("b a"),
        expect![[r#"
        event 1:2, single 299>201, list 201>202 202>201
        event 1:4, single 499>401, list 401>402 402>401
        event 1:2, single 299>251, list 251>252 252>251
        event 1:4, single 499>451, list 451>452 452>451
    "#]],
    );
    folder.prints(&beside("a"), expect![[r#"
        event 1:2, single 299>201, list 201>202 202>201
        event 1:4, single 499>401, list 401>402 402>401
        event 1:2, single 299>unavailable, list absent
        event 1:4, single 499>unavailable, list absent
        warning: stream AOD has no event {"run":1,"event":2} (skims/even-tag.h5, stream Tag, entry 2); its data for the event is discarded
        warning: stream AOD has no event {"run":1,"event":4} (skims/even-tag.h5, stream Tag, entry 3); its data for the event is discarded
    "#]]);
}

#[test]
fn selection_on_a_parent_warns_of_events_that_it_lacks() {
    two_samples().prints(
        "input_from {a b} Tag; configure RooFakeReadChk keys {}
        talkto RooEventInput { input stream AOD aod -from b; define n {list[0].number}; select where {n > 300} }; consume",
        expect![[r#"
            event 1:3
            event 1:4
            warning: stream AOD lacks event 0 of stream Tag of 2 files, so the selection gets no value from it
            warning: stream AOD lacks event 1 of stream Tag of 2 files, so the selection gets no value from it
            warning: stream AOD lacks event 2 of stream Tag of 2 files, so the selection gets no value from it
            warning: stream AOD lacks event 3 of stream Tag of 2 files, so the selection gets no value from it
        "#]],
    );
}

#[test]
fn branch_that_a_later_file_lacks_is_refused_before_the_first_event_unless_optional() {
    let folder = Folder::after(&["produce a {1 2}", "configure RooScribeChkLoad branch other; produce b 3"]);
    expect![[r#"
        error: b-aod.h5, stream AOD: no branch "list" (known: id, other); if files may lack it, set its loader's parameter optional
    "#]].assert_eq(&transcript(&mut folder.job("input_from {a b} Tag AOD; consume"), false));
    folder.prints(
        "configure RooScribeChkLoad optional true; input_from {a b} Tag AOD; consume",
        expect![[r#"
            event 1:1, single 199>101, list 101>102 102>101
            event 1:2, single 299>201, list 201>202 202>201
            event 1:3, single 399>unavailable, list absent
        "#]],
    );
}

#[test]
fn mistyped_key_is_warned_of_early_with_the_nearest() {
    let folder = Folder::new();
    let script = "configure RooScribeChkLoad key lsit; configure RooChkTrace failIn {event 999}
        path create Trace RooChkTrace; produce a [range 1000] AOD";
    let printed = transcript(&mut folder.job(script), false);
    expect![[r#"warning: a-aod.h5, stream AOD, branch list is absent from all of the first events: no key "lsit"; did you mean "list"? (known: list)"#]].assert_eq(printed.lines().find(|line| line.starts_with("warning")).unwrap());
}

#[test]
fn events_are_skipped_among_those_selected() {
    let folder = two_samples();
    let script = |selection, options| {
        format!(
            "input_from {{a b}} Tag AOD; talkto RooEventInput {{ select {selection} }}; configure RooFakeReadChk keys list
            path create P Load RooFakeReadChk; events begin {options}"
        )
    };
    folder.prints(
        &script("all", "-skip 3 -nev 2"),
        expect![[r#"
        event 1:4, list 401>402 402>401
        event 1:1, list 151>152 152>151
    "#]],
    );
    folder.prints(
        &script("where {id.event > 2}", "-nev 2 -skip 1"),
        expect![[r#"
        event 1:4, list 401>402 402>401
        event 1:3, list 351>352 352>351
    "#]],
    );
    folder.prints(&script("all", "-skip 99"), expect![""]);
}
