//! Collections, the directory service, selectors and versions that change from file to file.

use std::fs;
use std::path::Path;

use expect_test::{Expect, expect};

use crate::support::Folder;

pub fn three_collections() -> Folder {
    Folder::after(&["produce run1 {1 2 3}", "produce run2 {14 15}", "produce {other é} 26"])
}

/// Checks which events a job reads, after `commands` in the menu of `RooEventInput`.
#[track_caller]
pub fn reads(folder: &Folder, commands: &str, expected: Expect) {
    expected.assert_eq(&folder.printout(&reading(commands)).replace("event ", "").trim().replace('\n', ", "));
}

pub fn reading(commands: &str) -> String {
    format!(
        "talkto RooEventInput {{ input stream Tag tag; input stream AOD aod; {commands} }}; \
         configure RooFakeReadChk keys {{}}; consume RooChkSetup RooFakeReadChk"
    )
}

#[test]
fn collections_come_from_names_globs_and_lists() {
    let folder = three_collections();
    reads(&folder, "collection add run2 {other é} run1", expect!["2:14, 2:15, 3:26, 1:1, 1:2, 1:3"]);
    reads(&folder, "collection add run*", expect!["1:1, 1:2, 1:3, 2:14, 2:15"]);
    folder.put("runs.txt", "# good runs\nother é\nrun[2-9]\n");
    reads(&folder, "collection read runs.txt", expect!["3:26, 2:14, 2:15"]);
}

#[test]
fn wrong_collection_is_named_with_what_exists_before_any_event() {
    let folder = Folder::after(&["produce run1 1"]);
    folder.fails(&reading("collection add run1 run2"), expect![[r#"no file "run2-tag.h5"; did you mean "run1-tag.h5"? (known: helpers.tcl, job.tcl, run1-aod.h5, run1-tag.h5)"#]]);
    folder.fails(
        &reading("collection add walk*"),
        expect![[r#"no file "walk*-tag.h5" (known: helpers.tcl, job.tcl, run1-aod.h5, run1-tag.h5)"#]],
    );
    folder.fails(
        &reading("collection add run1 ./run1"),
        expect!["run1-tag.h5 and ./run1-tag.h5 hold the same events of stream Tag, which would count twice; `--duplicates drop` takes each event once"],
    );
    folder.fails(
        &reading("collection read runs.txt"),
        expect!["job.tcl:1: runs.txt: No such file or directory (os error 2)"],
    );
    folder.fails(
        &reading("input stream Aod aod; collection add run1"),
        expect![[r#"run1-aod.h5: no stream "Aod"; did you mean "AOD"? (known: AOD)"#]],
    );
    folder.fails(&reading(""), expect!["there are input streams, but no `collection add`"]);
    folder.put("runs.txt", "# none yet");
    folder.fails(
        &reading("collection add run1; collection read runs.txt"),
        expect!["job.tcl:1: runs.txt lists no collection"],
    );
    folder.put("run1-aod.h5", "not HDF5");
    folder.fails(&reading("collection add run1"), expect!["run1-aod.h5: not an HDF5 file"]);
}

#[test]
fn input_looks_for_h5_and_then_root() {
    let folder = three_collections();
    for stream in ["tag", "aod"] {
        fs::rename(folder.path(&format!("run2-{stream}.h5")), folder.path(&format!("run1-{stream}.root")))
            .unwrap();
    }
    reads(&folder, "collection add run*", expect!["1:1, 1:2, 1:3"]);
    for stream in ["tag", "aod"] {
        fs::remove_file(folder.path(&format!("run1-{stream}.h5"))).unwrap();
    }
    reads(&folder, "collection add run*", expect!["2:14, 2:15"]);
}

#[test]
fn module_can_replace_the_directory_service() {
    let folder = three_collections();
    folder.put("catalogue", "best tag run2-tag.h5\nbest aod run2-aod.h5\n");
    reads(&folder, "collection add best; configure RooChkSetup file catalogue", expect!["2:14, 2:15"]);
}

#[test]
fn select_where_judges_stored_columns_of_any_stream() {
    let folder = three_collections();
    reads(
        &folder,
        "collection add run*; select where {id.event % 2 == 1 && single.number > 200}",
        expect!["1:3, 2:15"],
    );
    reads(
        &folder,
        "collection add run*; select where {abs(list[0].number - 800) < 610 || !(run == 1)}",
        expect!["1:2, 1:3, 2:14, 2:15"],
    );
    reads(&folder, "collection add run*; select where {id.event > 99}", expect![""]);
    reads(
        &folder,
        "collection add run*; select where {id.event > 99}; select all",
        expect!["1:1, 1:2, 1:3, 2:14, 2:15"],
    );
    folder.fails(&reading("collection add run1; select where {id.evnt > 1}"), expect![[r#"run1-tag.h5, stream Tag, character 3 of the condition, at `.evnt > 1`: no field "evnt"; did you mean "event"?"#]]);
    folder.fails(
        &reading("collection add run1; select where {id.event = 1}"),
        expect!["job.tcl:1: character 10 of the condition, at `= 1`: a single = means nothing; write =="],
    );
}

#[test]
fn module_can_set_a_selector_as_the_job_begins() {
    let folder = three_collections();
    reads(&folder, "collection add run*; configure RooChkSetup select 1", expect!["1:2, 2:15"]);
    folder.fails(
        &reading("collection add run*; configure RooChkSetup select {0 2}"),
        expect!["run2-tag.h5, stream Tag: the selector gave entry 2, which is out of order or past the end"],
    );
}

/// The selector was once ignored, and every event passed.
#[test]
fn selector_without_input_files_is_refused() {
    Folder::new().fails(
        "talkto RooEventInput { select where {id.event > 1} }; produce a {1 2}",
        expect!["a selector needs the input of RooEventInput"],
    );
}

#[test]
fn event_list_written_by_one_job_selects_in_another() {
    let folder = three_collections();
    folder.reports(
        "input_from run* Tag AOD; path create Even Load RooChkFilter
        talkto RooEventOutput { output events List even.txt; output paths List Even }; events begin",
        expect![[r#"
            events: 5
            path Even 2 passed
            step all events 5
            step RooChkFilter 2
            file even.txt
            stream List 2 written
        "#]],
    );
    let [first, second] = ["run1-tag.h5", "run2-tag.h5"]
        .map(|file| folder.open(file).stream("Tag").unwrap().identities().births()[0].id().simple());
    let expected = format!("# run event\n1 2 # {first}/1\n2 14 # {second}/0\n");
    assert_eq!(fs::read_to_string(folder.path("even.txt")).unwrap(), expected);
    reads(&folder, "collection add *; select list even.txt", expect!["1:2, 2:14"]);
}

#[test]
fn a_file_of_a_newer_format_is_refused_by_name() {
    let folder = three_collections();
    let file = hdf5::File::open_rw(folder.path("run2-aod.h5")).unwrap();
    file.attr("roo_format").unwrap().write_scalar(&1000u32).unwrap();
    file.close().unwrap();
    folder.fails(
        &reading("collection add run*"),
        expect!["run2-aod.h5: format version 1000 is newer than this release reads (2); upgrade roo"],
    );
}

#[test]
fn one_job_reads_frozen_files_of_every_version_scribe_and_split_mode() {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folder = Folder::new();
    std::os::unix::fs::symlink(package.join("../checks/frozen"), folder.path("frozen")).unwrap();
    let sets = fs::read_dir(package.join("../checks/frozen")).unwrap().count();
    let events = |version| {
        let text = fs::read_to_string(package.join(format!("expected/v{version}.txt"))).unwrap();
        text.split_inclusive('\n').filter(|line| !line.starts_with("run")).collect::<String>()
    };
    // In the order of their names, the files of a scribe are v1-split, v1-unsplit, v2-split and v2-unsplit.
    let expected = [1, 1, 2, 2].map(events).concat().repeat(4 * sets);
    for scribe in ["list", "clones", "vector", "composite"] {
        let script = format!(
            "talkto RooEventInput {{ input stream Tag; input stream AOD; collection add frozen/*/scribes/* }}
            configure RooScribeChkLoad scribe {scribe}; configure RooFakeReadChk brief false; consume"
        );
        assert_eq!(folder.printout(&script), expected);
    }
}

/// Such files were once left out without a word.
#[test]
fn glob_never_skips_what_it_cannot_look_at() {
    use std::os::unix::ffi::OsStrExt;

    let folder = Folder::after(&["file mkdir a/b; produce a/b/run1 1", "produce run2 2"]);
    reads(&folder, "collection add **/run?", expect!["1:1, 1:2"]);
    reads(&folder, "collection add */*/run1", expect!["1:1"]);

    // A loop of links cannot be searched by anyone, unlike a folder without permissions.
    std::os::unix::fs::symlink("loop", folder.path("a/loop")).unwrap();
    folder.fails(
        &reading("collection add a/*/run1"),
        expect!["a/loop/run1-tag.h5: Too many levels of symbolic links (os error 40)"],
    );
    folder.fails(
        &reading("collection add a/*/run*"),
        expect!["a/loop: Too many levels of symbolic links (os error 40)"],
    );
    let latin = folder.path("").join(std::ffi::OsStr::from_bytes(b"run\xe9-tag.h5"));
    fs::copy(folder.path("run2-tag.h5"), latin).unwrap();
    folder.fails(
        &reading("collection add run*"),
        expect![[r#"run*-tag.h5 matches "run\xE9-tag.h5", whose name is not UTF-8; rename it"#]],
    );
}
