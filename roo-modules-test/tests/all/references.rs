//! References across branches, streams, files and jobs.

use expect_test::expect;

use crate::support::Folder;

#[test]
fn references_to_a_dropped_collection_are_unavailable_not_null() {
    Folder::after(&["produce a {1 2} Tag"]).prints(
        "input_from a Tag; module disable RooScribeChkLoad; consume",
        expect![[r#"
            event 1:1, single 199>unavailable, list absent
            event 1:2, single 299>unavailable, list absent
        "#]],
    );
}

#[test]
fn every_order_of_loaders_streams_and_updates_gives_the_same_objects() {
    let folder = Folder::after(&["produce a {1 2}"]);
    let expected =
        "event 1:1, single 199>101, list 101>102 102>101\nevent 1:2, single 299>201, list 201>202 202>201\n";
    for streams in ["Tag AOD", "AOD Tag"] {
        for [first, second] in
            [["RooChkSingleLoad", "RooScribeChkLoad"], ["RooScribeChkLoad", "RooChkSingleLoad"]]
        {
            for between in ["", "RooEventUpdate", "Update"] {
                let script = format!(
                    "input_from a {streams}; module clone RooEventUpdate Update
                    path create P RooCreateCM {first} {between} {second} RooChkIdLoad RooEventUpdate RooFakeReadChk
                    events begin"
                );
                assert_eq!(folder.printout(&script), expected);
            }
        }
    }
}

#[test]
fn event_loads_step_by_step_and_each_scribe_runs_once() {
    Folder::after(&["produce a {1 2}"]).prints(
        "input_from a Tag AOD; module clone RooFakeReadChk Again
        path create P RooCreateCM RooChkIdLoad RooChkSingleLoad RooEventUpdate RooFakeReadChk RooChkFilter
        path append P RooChkSingleLoad RooScribeChkLoad RooEventUpdate RooEventUpdate Again
        events begin",
        expect![[r#"
            event 1:1, single 199>unavailable, list absent
            event 1:2, single 299>unavailable, list absent
            event 1:2, single 299>201, list 201>202 202>201
        "#]],
    );
}

#[test]
fn references_into_a_collection_that_was_made_again_never_yield_a_wrong_object() {
    let folder = Folder::after(&["produce a {1 2}"]);
    folder.run(&["--force"], "configure RooFakeScribeChk reversed true; produce a {1 2} AOD");
    folder.prints(
        "input_from a Tag AOD; talkto RooEventInput { input pair sync }; consume",
        expect![[r#"
        event 1:1, single 199>unavailable, list 102>101 101>102
        event 1:2, single 299>unavailable, list 202>201 201>202
    "#]],
    );
}

#[test]
fn references_from_another_file_hold_into_a_composite_that_reorders() {
    Folder::after(&["configure RooScribeChkLoad scribe composite; configure RooFakeScribeChk count 5
        copy RooFakeScribeChk Tracks single {} list tracks first 51
        copy RooScribeChkLoad TrackLoad scribe clones stream Tracks branch tracks key tracks
        path create Tracking Tracks RooCreateCM TrackLoad; output_to a Tracking Tracks
        produce a 1"])
    .prints(
        "copy RooScribeChkLoad TrackLoad stream Tracks branch tracks key tracks
        configure RooFakeReadChk keys {tracks list}
        input_from a Tracks Tag AOD; consume TrackLoad RooEventUpdate RooFakeReadChk",
        expect![[r#"
            event 1:1, tracks 151>102 152>103 153>104 154>105 155>101, list 101>102 102>103 103>104 104>105 105>101
        "#]],
    );
}

/// The skim holds two productions' references, and never loaded their targets.
#[test]
fn skim_of_several_files_keeps_references_to_targets_that_it_never_loaded() {
    let folder = Folder::after(&[
        "produce a {1 2}",
        "produce b {3 4}",
        "input_from {a b} Tag; module disable RooScribeChkLoad
        path create P Load RooChkFilter; output_to all P Tag; events begin",
        "input_from {b a} AOD; module disable RooChkSingleLoad
        configure RooScribeChkLoad scribe composite version 1
        path create P Load; output_to all P AOD; events begin",
    ]);
    folder.prints(
        "input_from all Tag AOD; consume",
        expect![[r#"
        event 1:2, single 299>201, list 201>202 202>201
        event 1:4, single 499>401, list 401>402 402>401
    "#]],
    );
}

#[test]
fn later_job_can_refer_to_what_it_read() {
    Folder::after(&[
        "produce a {1 2}",
        "input_from a AOD; module disable RooChkSingleLoad
        configure RooFakeScribeChk single {} list new first 51
        copy RooScribeChkLoad NewLoad stream New branch new key new
        path create P Load RooFakeScribeChk NewLoad; output_to a P New; events begin",
    ])
    .prints(
        "input_from a New Tag AOD; copy RooScribeChkLoad NewLoad stream New branch new key new
        configure RooFakeReadChk keys new; consume NewLoad RooEventUpdate RooFakeReadChk",
        expect![[r#"
            event 1:1, new 151>102 152>101
            event 1:2, new 251>202 252>201
        "#]],
    );
}

/// Both were once published, with no warning.
#[test]
fn pointer_that_leads_nowhere_fails_the_job_at_its_event() {
    let folder = Folder::new();
    folder.fails("configure RooFakeScribeChk target lsit; produce a {1 2}", expect![[r#"a-tag.h5, stream Tag, branch single, event 0: a pointer leads nowhere: the event has no such collection under the key "lsit"; did you mean "list"? (known: single, list)"#]]);
    folder.fails(
        "copy RooFakeScribeChk Short single {} list short target short count 1; path create P Short
        configure RooFakeScribeChk target short; produce a {1 2}",
        expect![
            "a-aod.h5, stream AOD, branch list, event 0: a pointer leads to short[1], which has 1 objects"
        ],
    );
}

#[test]
fn unavailable_target_says_which_production_is_loaded_in_its_place() {
    use roo_modules::Event;
    use roo_scribes::{ClonesScribe, ConversionManager, Placement};
    use roo_scribes_test::ChkClass;

    let folder = Folder::after(&[
        "produce a 1",
        "input_from a AOD; module disable RooChkSingleLoad RooScribeChkLoad
        configure RooFakeScribeChk single {} list refit target refit; copy RooFakeScribeChk Match list matches
        copy RooScribeChkLoad MatchLoad stream New branch matches key matches; module enable MatchLoad
        path create P Load RooFakeScribeChk Match MatchLoad; output_to a P New; events begin",
    ]);
    let (mut manager, mut event) = (ConversionManager::default(), Event::default());
    manager.add_for_input(ClonesScribe::<ChkClass>::new(Placement::new("New", "matches")));
    manager.add_for_input(ClonesScribe::<ChkClass>::new(Placement {
        key: "refit".into(),
        ..Placement::new("AOD", "list")
    }));
    let streams = [("a-new.h5", "New"), ("a-aod.h5", "AOD")]
        .map(|(file, name)| folder.open(file).stream(name).unwrap());
    manager.open_input(streams.into()).unwrap();
    manager.read_event(0, &mut event).unwrap();
    let error = event.resolve(event.list::<ChkClass>("matches").unwrap()[0].partner).unwrap_err();
    expect![[r#"the roo_scribes_test::ChkClass at refit[1] is unavailable: its collection is not loaded; "refit" is another production, which was made as "list""#]].assert_eq(&error.to_string());
}
