//! Scripts and lists as people type them, and as editors and spreadsheets save them.

use expect_test::expect;

use crate::input::{reading, reads, three_collections};
use crate::support::{Folder, transcript};

const LISTED_EVENTS: &str = "collection add run*; select list list.txt";

/// The ways in which an editor may save `text`.
fn saved(text: &str) -> Vec<Vec<u8>> {
    let utf_16 =
        |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect();
    let lines = ["\n", "\r\n", "\r", " \t\n", "\u{a0}\r\n", "\n\u{feff}"].map(|end| text.replace('\n', end));
    let whole = [format!("\u{feff}{text}"), format!("\n \n{text}\n\n"), text.trim_end().to_owned()];
    let utf_8 = lines.into_iter().chain(whole).map(String::into_bytes);
    utf_8.chain([utf_16(u16::to_le_bytes), utf_16(u16::to_be_bytes)]).collect()
}

#[test]
fn script_and_lists_give_the_same_events_however_they_were_saved() {
    let folder = three_collections();
    let script = "source helpers.tcl\n# Données\ntalkto RooEventInput {\n input stream Tag tag\n input stream \\\n AOD aod\n \
                  collection read {mes données.txt}\n select list \"my events.csv\"\n}\nconsume\n";
    let files = [script, "# good\nother é\nrun1\n", "event,run\n3,1\n26,3\n"].map(saved);
    for variant in 0..files[0].len() {
        for (name, file) in ["mon job é.tcl", "mes données.txt", "my events.csv"].into_iter().zip(&files) {
            folder.put(name, &file[variant]);
        }
        expect![[r#"
            event 3:26, single 2699>2601, list 2601>2602 2602>2601
            event 1:3, single 399>301, list 301>302 302>301
            events: 2
            path Everything 2 passed
        "#]]
        .assert_eq(&transcript(folder.program().arg("mon job é.tcl"), true));
    }
}

#[test]
fn other_encodings_are_refused_by_line() {
    let folder = three_collections();
    for command in ["source", "collection read", "select list"] {
        for bytes in [&b"#\nother \xe9\n"[..], b"#\n\x001\x00", b"PK\x03\x04\n\x00\x9c"] {
            folder.put("list.txt", bytes);
            folder.fails(&reading(&format!("{command} list.txt")), expect!["job.tcl:1: list.txt:2: this is not UTF-8 text; save the file as UTF-8, or a spreadsheet as CSV UTF-8"]);
        }
    }
}

#[test]
fn collection_list_may_come_from_a_spreadsheet() {
    let folder = three_collections();
    folder.run(&[], "produce {a,\"b\"} 37");
    for text in [
        "sep=,\n\"# good, or so\",,\nrun2,,\n,,\n\"a,\"\"b\"\"\",,\n",
        "\"\";\"\"\n;\"run2\";\n#run1\n#RUN1/A\n####\na,\"b\"\t\n",
    ] {
        folder.put("list.txt", text);
        reads(&folder, "collection read list.txt", expect!["2:14, 2:15, 4:37"]);
    }
}

#[test]
fn wrong_collection_is_named_with_its_line() {
    let folder = Folder::after(&["produce é 1 Tag"]);
    for (text, expected) in [
        (
            "\né-tag.h5",
            expect!["list.txt:2: é-tag.h5 names a file; a collection is that name without -tag.h5"],
        ),
        (
            "e\u{301}",
            expect![[
                r#"list.txt:1: no file "e\u{301}-tag.h5"; did you mean "é-tag.h5"? (known: helpers.tcl, job.tcl, list.txt, é-tag.h5)"#
            ]],
        ),
        (
            "Collection\né",
            expect![[
                r#"list.txt:1: no file "Collection-tag.h5" (known: helpers.tcl, job.tcl, list.txt, é-tag.h5)"#
            ]],
        ),
    ] {
        folder.put("list.txt", text);
        folder.fails(&reading("collection read list.txt"), expected);
    }
}

#[test]
fn event_list_is_read_in_any_usual_form() {
    let folder = three_collections();
    for text in [
        "2:15\n\n1, 3\n",
        "\"2:15\",\n\"1:3\",\n",
        "run,event\n1,3\n,\n2,15",
        "sep=;\n\"run\";\"event\";\n\"1\";\"3\";\n2;15;",
        "Event\tRun\n3\t\t1\n15\t2",
        "run,event\n1.0,3.0\n2.00,015",
        "1   3  # two muons, 91 GeV\n#1 2\n#1,1\n# REF!\n## 2018\n2 15\n2 15",
        "#EVENT,RUN\n3,1\n15,2",
        "\"# event\",\"run\"\n\"3\",\"1\"\n15,2",
        "event,run\n3,1\n\u{feff}event,run\n15,2",
        // Further columns were once refused.
        "run,event,note\n1,3,\"two muons, 12:30 # 7\"\n2,15,",
        "Note;Event;Lumi;Run\n;3;7;1\nodd, but nice;15;;2",
        "# run lumi event\n1:7:3\n2:9:15",
        "# event run note\n3 1\n15 2 two muons, 91 GeV",
        "# run and event of my two candidates\n1 3\n2 15",
        "# run event numbers\n1,3\n2,15",
        // A heading below a title was once ignored, which swapped the columns.
        "# My events\n# event run\n3 1\n15 2",
    ] {
        folder.put("list.txt", text);
        reads(&folder, LISTED_EVENTS, expect!["1:3, 2:15"]);
    }
    folder.put("list.txt", "");
    reads(&folder, LISTED_EVENTS, expect!["warning: list.txt lists no event, so none is selected"]);
    folder.put("list.txt", "1 3\n7 7\n");
    reads(&folder, LISTED_EVENTS, expect!["1:3, warning: list.txt:2: no input has this event"]);
}

#[test]
fn doubtful_event_list_is_refused_by_line() {
    let folder = three_collections();
    for (text, expected) in [
        (
            "1,3,x\n",
            expect![[
                r#"list.txt:1: "x" is not an integer; a column that is no sync value needs a name in the heading"#
            ]],
        ),
        (
            "1,3\n2,#N/A\n",
            expect![[
                r##"list.txt:2: "#N/A" is not an integer; a column that is no sync value needs a name in the heading"##
            ]],
        ),
        (
            "1,3\n,15\n",
            expect!["list.txt:2: the input's events are told by (run event), but this line has 1 column"],
        ),
        (
            "run,event,note\n1,3,two, or so\n",
            expect!["list.txt:2: the heading has 3 columns, but this line 4; put each note in quotes"],
        ),
        (
            "run note event\n1 2 muons 3\n",
            expect!["list.txt:2: the heading has 3 columns, but this line 4; put each note in quotes"],
        ),
        (
            "run,event,note\n1,,3\n",
            expect![[
                r#"list.txt:2: "" is not an integer; a column that is no sync value needs a name in the heading"#
            ]],
        ),
        (
            "3\n",
            expect!["list.txt:1: the input's events are told by (run event), but this line has 1 column"],
        ),
        (
            "fill crossing\n1 3\n",
            expect![
                "list.txt:1: the input's events are told by (run event), not by (fill crossing); a comment starts with #"
            ],
        ),
        (
            "Good events\nrun,event\n1,3\n",
            expect![
                "list.txt:1: the input's events are told by (run event), not by (good events); a comment starts with #"
            ],
        ),
        (
            "# run event\n1 3\n# event run\n15 2\n",
            expect!["list.txt:3: the columns have another order than in line 1"],
        ),
        ("1 3\nevent run\n15 2\n", expect!["list.txt:2: the columns have another order than in line 1"]),
        (
            "\"1,003\"\n",
            expect![[
                r#"list.txt:1: "1,003" is not an integer in plain digits, with no grouping, fraction or exponent"#
            ]],
        ),
        (
            "1;4,711\n",
            expect![[
                r#"list.txt:1: "4,711" is not an integer in plain digits, with no grouping, fraction or exponent"#
            ]],
        ),
        (
            "1\t4\u{a0}711\n",
            expect![[
                r#"list.txt:1: "4\u{a0}711" is not an integer in plain digits, with no grouping, fraction or exponent"#
            ]],
        ),
        (
            "1;4.000\n",
            expect![[
                r#"list.txt:1: "4.000" is not an integer in plain digits, with no grouping, fraction or exponent"#
            ]],
        ),
        (
            "1,1.23457E+11\n",
            expect![[
                r#"list.txt:1: "1.23457E+11" is not an integer in plain digits, with no grouping, fraction or exponent"#
            ]],
        ),
    ] {
        folder.put("list.txt", text);
        folder.fails(&reading(LISTED_EVENTS), expected);
    }
}

/// Such a row was once taken for a comment, and its events were lost without a word.
#[test]
fn spreadsheet_error_is_no_comment() {
    let folder = three_collections();
    for (error, row) in [
        ("#REF!", "#REF!,15"),
        ("#N/A", "#N/A"),
        ("#NAME?", "#NAME? 15"),
        ("#DIV/0!", "\"#DIV/0!\";\"15\""),
        ("#¡VALOR!", ",#¡VALOR!,"),
        ("#NV", "#NV;#NV"),
        ("#GETTING_DATA", "#GETTING_DATA\t15"),
        ("####", "####,15"),
    ] {
        folder.put("list.txt", format!("# mine\n{row}\n"));
        for command in ["collection read", "select list"] {
            let printed = transcript(&mut folder.job(&reading(&format!("{command} list.txt"))), false);
            assert!(printed.contains(&format!("list.txt:2: {error} is a spreadsheet's error")), "{printed}");
        }
    }
}

#[test]
fn letters_from_a_word_processor_are_pointed_out() {
    let folder = three_collections();
    folder.fails(
        "talkto RooEventOutput { output stream Tag “new.h5” }",
        expect![[r#"job.tcl:1: “new.h5” starts with a curly quote; Tcl quotes with "…" or {…}"#]],
    );
    folder.fails(
        "talkto RooChkTrace { label set ‘mine’ }",
        expect![[r#"job.tcl:1: ‘mine’ starts with a curly quote; Tcl quotes with "…" or {…}"#]],
    );
    folder.fails("talkto RooChkFilter { every set 2\u{200b} }", expect![[r#"job.tcl:1: module RooChkFilter: every takes a whole number, not "2\u{200b}": invalid digit found in string"#]]);
    let printed = transcript(&mut folder.job("events\u{a0}begin"), false);
    assert!(printed.contains(r#"no command "events\u{a0}begin""#), "{printed}");
    folder.prints("echo “as it is”", expect!["“as it is”\n"]);
}

/// A name with a space was once split in two, braces and all.
#[test]
fn list_parameter_is_a_tcl_list() {
    let folder = Folder::new();
    folder.prints(
        r#"talkto RooFakeReadChk {
            foreach value [list [list a {run é.txt} {} {x {y}}] {"b c"  d\ e}] { keys set $value; keys list }
        }"#,
        expect![[r#"
            keys = a {run é.txt} {} {x {y}}
            keys = {b c} {d e}
        "#]],
    );
    folder.fails(r#"talkto RooFakeReadChk { keys set {a "b} }"#, expect![[r#"job.tcl:1: module RooFakeReadChk: keys takes a list, each item text, not "a \"b": a " is not closed"#]]);
}
