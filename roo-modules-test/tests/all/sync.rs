//! Streams that are out of step.

use expect_test::{Expect, expect};

use crate::support::Folder;

const BY_SYNC: &str = "input_from a Tag AOD; talkto RooEventInput { input pair sync }; configure RooFakeReadChk keys list; consume";

/// Reads a Tag and an AOD of these event numbers, each from a job of its own. Such lists are of another production
/// than the single objects refer to, so only they are printed.
#[track_caller]
fn check(tag: &str, aod: &str, expected: Expect) {
    Folder::after(&[&format!("produce a {{{tag}}} Tag"), &format!("produce a {{{aod}}} AOD")])
        .reports(BY_SYNC, expected);
}

#[test]
fn short_stream_never_repeats_its_last_event() {
    check(
        "1 2 3 4 5 6 7 8 9 10",
        "1 2",
        expect![[r#"
            event 1:1, list 101>102 102>101
            event 1:2, list 201>202 202>201
            event 1:3, list absent
            event 1:4, list absent
            event 1:5, list absent
            event 1:6, list absent
            event 1:7, list absent
            event 1:8, list absent
            event 1:9, list absent
            event 2:10, list absent
            warning: a-aod.h5, stream AOD has no event {"run":1,"event":3} (a-tag.h5, stream Tag, entry 2); its data for the event is discarded
            warning: a-aod.h5, stream AOD has no event {"run":1,"event":4} (a-tag.h5, stream Tag, entry 3); its data for the event is discarded
            warning: a-aod.h5, stream AOD has no event {"run":1,"event":5} (a-tag.h5, stream Tag, entry 4); its data for the event is discarded
            warning: a-aod.h5, stream AOD has no event {"run":1,"event":6} (a-tag.h5, stream Tag, entry 5); its data for the event is discarded
            warning: a-aod.h5, stream AOD has no event {"run":1,"event":7} (a-tag.h5, stream Tag, entry 6); its data for the event is discarded
            warning: a-aod.h5, stream AOD has no event {"run":1,"event":8} (a-tag.h5, stream Tag, entry 7); its data for the event is discarded
            warning: a-aod.h5, stream AOD has no event {"run":1,"event":9} (a-tag.h5, stream Tag, entry 8); its data for the event is discarded
            warning: a-aod.h5, stream AOD has no event {"run":2,"event":10} (a-tag.h5, stream Tag, entry 9); its data for the event is discarded
            events: 10
            path Everything 10 passed
            8 warnings
            events for which stream AOD was discarded: 8
        "#]],
    );
}

#[test]
fn event_that_a_stream_lacks_is_discarded_warned_of_and_counted() {
    check(
        "0 1 2",
        "0 1 3",
        expect![[r#"
            event 1:0, list 1>2 2>1
            event 1:1, list 101>102 102>101
            event 1:2, list absent
            warning: a-aod.h5, stream AOD has no event {"run":1,"event":2} (a-tag.h5, stream Tag, entry 2); its data for the event is discarded
            events: 3
            path Everything 3 passed
            1 warning
            events for which stream AOD was discarded: 1
        "#]],
    );
}

#[test]
fn streams_in_another_order_pair_by_value() {
    check(
        "1 2 3",
        "3 1 2",
        expect![[r#"
            event 1:1, list 101>102 102>101
            event 1:2, list 201>202 202>201
            event 1:3, list 301>302 302>301
            events: 3
            path Everything 3 passed
        "#]],
    );
}

#[test]
fn ambiguous_match_is_never_guessed() {
    Folder::after(&["produce a {1 2 3} Tag", "produce a {1 2 2 3} AOD"]).fails(BY_SYNC, expect![[r#"cannot pair a-tag.h5, stream Tag with a-aod.h5, stream AOD: two events of stream AOD are {"run":1,"event":2}"#]]);
    Folder::after(&["produce a {1 2 2 3} Tag", "produce a {1 2 3} AOD"]).fails(BY_SYNC, expect![[r#"cannot pair a-tag.h5, stream Tag with a-aod.h5, stream AOD: two events of stream Tag are {"run":1,"event":2}"#]]);
}

#[test]
fn warnings_are_limited_but_all_counted() {
    let folder = Folder::after(&["produce a [range 30] Tag", "produce a {} AOD"]);
    let transcript = folder.run(&[], "input_from a Tag AOD; consume");
    assert_eq!(transcript.matches("warning: ").count(), 10);
    assert!(
        transcript.ends_with("30 warnings\nevents for which stream AOD was discarded: 30\n"),
        "{transcript}"
    );
}

#[test]
fn skimmed_tag_pairs_with_the_full_aod() {
    let folder = Folder::after(&[
        "produce a [range 1 11]",
        "input_from a Tag; module disable RooScribeChkLoad; configure RooChkFilter every 3
        path create P Load RooChkFilter
        talkto RooEventOutput { output stream Tag a-skim.h5; output paths Tag P }
        events begin",
    ]);
    folder.reports(
        "talkto RooEventInput { input stream Tag skim }; input_from a AOD; consume",
        expect![[r#"
            event 1:3, single 399>301, list 301>302 302>301
            event 1:6, single 699>601, list 601>602 602>601
            event 1:9, single 999>901, list 901>902 902>901
            events: 3
            path Everything 3 passed
        "#]],
    );
}

#[test]
fn sync_objects_of_different_versions_pair_by_their_transient_value() {
    let folder =
        Folder::after(&["configure RooChkIdLoad version 1; produce a {2 13} Tag", "produce a {1 2 13} AOD"]);
    folder.reports(
        BY_SYNC,
        expect![[r#"
            event 1:2, list 201>202 202>201
            event 2:13, list 1301>1302 1302>1301
            events: 2
            path Everything 2 passed
        "#]],
    );
    folder.fails(&format!("module disable RooChkIdLoad; {BY_SYNC}"), expect!["cannot pair a-tag.h5, stream Tag with a-aod.h5, stream AOD: the sync values differ in kind: (packed) and (run, event)"]);
}

#[test]
fn streams_without_sync_pair_only_if_one_job_wrote_them_alike() {
    let folder = Folder::after(&["module disable RooChkIdLoad; produce a {1 2}"]);
    let script = "module disable RooChkIdLoad; input_from a Tag AOD; consume RooChkDelay";
    folder.reports(
        script,
        expect![[r#"
            events: 2
            path Everything 2 passed
        "#]],
    );
    folder.run(&["--force"], "module disable RooChkIdLoad; produce a {2 1} AOD");
    folder.fails(script, expect!["cannot pair a-tag.h5, stream Tag with a-aod.h5, stream AOD: their events were not born together; if they are the same events, say how they pair with `--pair sync` or `--pair position`"]);
}

#[test]
fn event_without_its_sync_object_is_not_written() {
    Folder::new().fails(
        "configure RooChkIdLoad key other; produce a 1",
        expect![[r#"a-tag.h5, stream Tag: the event has no sync object "other""#]],
    );
}
