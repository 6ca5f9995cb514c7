//! The commands of the job language.

use std::fs::File;

use expect_test::expect;

use crate::support::{Folder, transcript};

/// The scripts of BaBar's report on scribes and modules, between the lines that any job needs.
#[test]
fn babar_scripts_run_unchanged() {
    let folder = Folder::new();
    let write = |script: &str| {
        format!("generate 1; path create Everything RooFakeScribeChk Load\n{script}\nev begin")
    };
    let one_stream = r#"module talkTo RooEventOutput
        output stream "Tag" $env(EVENT_STORE)/runXXXX-Tag.root
        output paths  "Tag" "Everything"
        exit"#;
    folder.reports(
        &write(&format!("module disable RooScribeChkLoad\n{one_stream}")),
        expect![[r#"
            info: ./runXXXX-Tag.root will be an HDF5 file, whatever its name says
            events: 1
            path Everything 1 passed
            file ./runXXXX-Tag.root
            stream Tag 1 written
        "#]],
    );
    let one_file = r#"module talkTo RooEventOutput
        output stream "Tag" $env(EVENT_STORE)/runXXXX-Tag+AOD.root
        output stream "AOD" $env(EVENT_STORE)/runXXXX-Tag+AOD.root
        output paths  "Tag" "Everything"
        output paths  "AOD" "Everything"
        exit"#;
    folder.reports(
        &write(one_file),
        expect![[r#"
            info: ./runXXXX-Tag+AOD.root will be an HDF5 file, whatever its name says
            events: 1
            path Everything 1 passed
            file ./runXXXX-Tag+AOD.root
            stream Tag 1 written
            stream AOD 1 written
        "#]],
    );

    for run in 1..=5 {
        folder.run(&[], &format!("produce run1000{run} {run}"));
        for name in ["tag", "aod"].map(|stream| folder.path(&format!("run1000{run}-{stream}.h5"))) {
            std::fs::rename(&name, name.with_extension("root")).unwrap();
        }
    }
    folder.prints(
        r#"module talkTo RooEventInput
        input stream "Tag" tag
        input stream "AOD" aod
        collection add $env(EVENT_STORE)/run10001
        collection add $env(EVENT_STORE)/run10002
        collection add $env(EVENT_STORE)/run10003
        collection add $env(EVENT_STORE)/run10004
        collection add $env(EVENT_STORE)/run10005
        select all
        exit
        consume"#,
        expect![[r#"
            event 1:1, single 199>101, list 101>102 102>101
            event 1:2, single 299>201, list 201>202 202>201
            event 1:3, single 399>301, list 301>302 302>301
            event 1:4, single 499>401, list 401>402 402>401
            event 1:5, single 599>501, list 501>502 502>501
        "#]],
    );
}

#[test]
fn paths_and_sequences_are_edited_alike() {
    for kind in ["path", "sequence"] {
        let script = format!(
            "sequence delete Load; foreach name {{A B C D E}} {{ module clone RooChkTrace $name }}
            {kind} create X C; {kind} create Y
            {kind} append X E; {kind} insert X A; {kind} append X -after A B; {kind} insert X -before E D; {kind} list
            {kind} remove X A C; {kind} disable X Y; {kind} enable Y; {kind} list
            {kind} delete X; {kind} list"
        );
        assert_eq!(Folder::new().printout(&script), "X: A B C D E\nY: \nX (disabled): B D E\nY: \nY: \n");
    }
}

#[test]
fn filter_stops_its_path_and_a_module_runs_once_per_event() {
    Folder::new().reports(
        "foreach name {A B C Off} { copy RooChkTrace $name label $name }
        mod disable Off; seq create Unused Off C; seq disable Unused
        seq create Inner A RooChkFilter; seq create Outer Inner B Off
        path create One Outer; path create Two A Unused; path create Three C; path disable Three
        generate {1 2}; ev begin",
        expect![[r#"
            A beginJob
            B beginJob
            A beginRun 1
            B beginRun 1
            A event 0
            A event 1
            B event 1
            A endRun 1
            B endRun 1
            A endJob
            B endJob
            events: 2
            path One 1 passed
            step all events 2
            step A 2
            step RooChkFilter 1
            step B 1
            path Two 2 passed
        "#]],
    );
}

#[test]
fn events_begin_and_continue_count_on() {
    Folder::new().reports(
        "generate {1 2 3 4 5}; path create P RooChkTrace
        events begin -nev 1; echo one; events continue -nev 2; puts three; events continue -nev 0; echo all done
        events continue; exit; echo {never printed}",
        expect![[r#"
            trace beginJob
            trace beginRun 1
            trace event 0
            one
            trace event 1
            trace event 2
            three
            trace event 3
            trace event 4
            all done
            trace endRun 1
            trace endJob
            events: 5
            path P 5 passed
        "#]],
    );
}

#[test]
fn module_commands_list_switch_and_clone() {
    Folder::new().prints(
        "module disable all; module enable RooChkFilter RooCreateCM; module clone RooChkFilter Mine
        module disable RooEventOutput; module output RooEventOutput; module input RooEventInput; module list",
        expect![[r#"
            RooEventInput            Finds the next event in the input collections
            RooCreateCM              Starts an event's conversions; comes before any loader
            RooEventUpdate           Reads what the loaders before it have asked for (disabled)
            RooEventOutput           Writes the streams whose paths have passed
            RooChkDelay              Waits for a time that differs from event to event (disabled)
            RooChkDice               Prints a random number for each event (disabled)
            RooChkFilter             Passes events by their number
            RooChkIdLoad             Loads the branch id with a SyncScribe<ChkId> (disabled)
            RooChkLumi               Gives each run a luminosity, or prints those of its inputs (disabled)
            RooChkRunCount           Records how many events each run has, and prints the records made and kept (disabled)
            RooChkSetup              Gives RooEventInput a selector or a directory service as the job begins (disabled)
            RooChkSingleLoad         Loads the branch single with a DefScribe<ChkClass> (disabled)
            RooChkTrace              Prints each call that it gets, and fails or panics in a chosen one (disabled)
            RooChkWeigh              Scales the weight, and fills results with the events' numbers (disabled)
            RooFakeInput             Makes events that hold only an ID; each ten numbers are one run
            RooFakeReadChk           Prints check objects (disabled)
            RooFakeScribeChk         Makes check objects, numbered from 100 times the event's number (disabled)
            RooScribeChkLoad         Loads a list of check objects, with any of the list scribes (disabled)
            Mine                     Passes events by their number
        "#]],
    );
}

#[test]
fn parameters_are_set_shown_and_cloned() {
    Folder::new().prints(
        "module talk RooFakeReadChk
            foreach word {t true TRUE 1 f false FALSE 0} { brief set $word; lappend seen [brief get] }
            keys set {a b}; keys list
        exit
        echo $seen; module clone RooFakeReadChk Copy; talkto Copy { brief set t; show }
        talkto RooFakeReadChk { brief list }
        talkto RooChkFilter { verbose set true }; generate {1 2}; path create P RooChkFilter; events begin",
        expect![[r#"
            keys = a b
            true true true true false false false false
            Copy: Prints check objects
              keys = a b                        The keys to print (a list, each item text)
              brief = true                      Whether to print only who refers to whom (true or false)
              verbose = false                   Whether each call is logged (true or false)
            brief = false
            info: module RooChkFilter, event 0: failed
            info: module RooChkFilter, event 1: passed
        "#]],
    );
}

#[test]
fn input_and_output_menus_list_their_settings() {
    Folder::new().prints(
        "input_from {a b*} Tag AOD; talkto RooEventInput { input list; collection list }
        foreach name {P Q R} { path create $name }; output_to c P Tag AOD
        talkto RooEventOutput { output paths Tag -add Q R; output disable Tag AOD; output enable Tag; output list }
        path delete Q; talkto RooEventOutput { output list }",
        expect![[r#"
            Tag tag
            AOD aod
            a
            b*
            Tag c-tag.h5: P Q R
            AOD (disabled) c-aod.h5: P
            Tag c-tag.h5: P R
            AOD (disabled) c-aod.h5: P
        "#]],
    );
}

#[test]
fn help_lists_the_commands_and_in_a_menu_the_parameters() {
    let folder = Folder::new();
    let (top, menu) = (folder.printout("help"), folder.printout("talkto RooChkFilter help"));
    assert!(top.contains("events begin [-nev N]"));
    expect![[r#"
        RooChkFilter: Passes events by their number
          every = 2                         The numbers that pass are multiples of this (a whole number)
          verbose = false                   Whether each call is logged (true or false)
    "#]]
    .assert_eq(menu.strip_prefix(&top).unwrap());
    assert!(transcript(folder.program().arg("--list-modules"), true).contains(&menu[top.len()..]));
}

#[test]
fn parameter_named_like_a_command_leaves_the_command_working() {
    Folder::new().prints(
        "talkto RooChkSetup { file set [file join a b]; select set {1 2}; echo [file get] [select get] }
        talkto RooFakeScribeChk { list set [lindex [list x y] 1]; echo [list get] [llength [list a b c]] }
        talkto RooScribeChkLoad {
            read set false; class set ChkClassR
            echo [read get] [class get] [string range [read [open helpers.tcl]] 0 6]
        }
        echo [list set x] [file tail a/b]; talkto RooEventInput { select all }",
        expect![[r#"
            a/b 1 2
            y 3
            false ChkClassR # Short
            set x b
        "#]],
    );
}

#[test]
fn scripts_use_tcl_as_babar_did() {
    let folder = Folder::new();
    folder.put("sub é.tcl", "\u{feff}echo [info script] \\\r\n  continued\r\nreturn 7\r\necho never\r\n");
    folder.prints(
        "echo [source {sub é.tcl}] [info script]; catch { source missing.tcl }
        if {[info exists env(EVENT_STORE)] && ![info exists env(ROO_UNSET)]} { echo [format %03d 7] }
        if {[catch { module enable Nothing } message]} { echo [string range $message 0 18] }
        talkto RooChkFilter { talkto RooChkDelay { microseconds set 5 }; every set 3; every list }",
        expect![[r#"
            sub é.tcl continued
            7 job.tcl
            007
            no module "Nothing"
            every = 3
        "#]],
    );
}

#[test]
fn script_may_come_from_standard_input() {
    let folder = Folder::new();
    folder.put("typed", "\u{feff}path create P \\\r\n RooChkTrace\r\nevents begin -nev 1\r\n");
    expect![[r#"
        trace beginJob
        trace event 0
        trace endJob
        events: 1
        path P 1 passed
    "#]]
    .assert_eq(&transcript(folder.program().stdin(File::open(folder.path("typed")).unwrap()), true));
}

#[test]
fn prompt_goes_on_after_an_error() {
    let folder = Folder::new();
    folder.put(
        "typed",
        "module list all\nforeach n {1 2} {\n echo $n\n}\nexpr 6*7\nevents continue\nexit\necho no\n",
    );
    let mut job = folder.job("generate {1 2}; events begin -nev 1");
    expect![[r#"
        roo> module list all
        roo> foreach n {1 2} {
        ...  echo $n
        ... }
        1
        2
        roo> expr 6*7
        42
        roo> events continue
        roo> exit
        error: usage: module list
        events: 2
    "#]]
    .assert_eq(&transcript(job.arg("-i").stdin(File::open(folder.path("typed")).unwrap()), true));
}
