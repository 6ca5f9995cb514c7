//! Mistakes in scripts.

use expect_test::{Expect, expect};

use crate::support::{Folder, transcript};

/// Lists of known names are left out, so that a new test module changes nothing here.
#[track_caller]
fn check(script: &str, expected: Expect) {
    let folder = Folder::new();
    folder.put("sub.tcl", "\n\nproc broken {} {\n    module enable RooChkFiltre\n}\nif {$run} broken\n");
    folder.put("loop.tcl", "source loop.tcl");
    let error = transcript(&mut folder.job(script), false);
    expected.assert_eq(error.split(" (known").next().unwrap().trim().strip_prefix("error: ").expect(&error));
}

#[test]
fn error_names_file_line_and_the_nearest_name() {
    check("set x 1\nmodul list", expect![[r#"job.tcl:2: no command "modul"; did you mean "module"?"#]]);
    check("set x 1\nmodule lsit", expect![[r#"job.tcl:2: no subcommand "lsit"; did you mean "list"?"#]]);
    check(
        "set x 1\n\npath create P RooChkfilter",
        expect![[r#"job.tcl:3: no module or sequence "RooChkfilter"; did you mean "RooChkFilter"?"#]],
    );
    check(
        "module talk RooChkFilter\nevrey set 3",
        expect![[r#"job.tcl:2: no parameter "evrey"; did you mean "every"?"#]],
    );
    check(
        "path create Everything\ntalkto RooEventOutput {\n output stream Tag t.h5\n output paths Tag Everyting\n}",
        expect![[r#"job.tcl:4: no path "Everyting"; did you mean "Everything"?"#]],
    );
    check(
        "set x 1\nputs $env(ROO_UNSET)",
        expect![[r#"job.tcl:2: can't read "env(ROO_UNSET)": no such element in array"#]],
    );
    check("set x 1\nforech a b {}", expect![[r#"job.tcl:2: no command "forech"; did you mean "foreach"?"#]]);
}

#[test]
fn error_names_the_line_inside_source_talkto_and_proc() {
    check(
        "set run 1\nsource sub.tcl",
        expect![[r#"sub.tcl:4: no module "RooChkFiltre"; did you mean "RooChkFilter"?"#]],
    );
    check(
        "set run 0\nsource sub.tcl\n\nbroken",
        expect![[r#"sub.tcl:4 (from job.tcl:4): no module "RooChkFiltre"; did you mean "RooChkFilter"?"#]],
    );
    check("set x 1\nsource sub.tcl", expect![[r#"sub.tcl:6: can't read "run": no such variable"#]]);
    check(
        "talkto RooChkFilter {\n\n every set many\n}",
        expect![[
            r#"job.tcl:3: module RooChkFilter: every takes a whole number, not "many": invalid digit found in string"#
        ]],
    );
    check(
        "foreach x {1} {\n talkto RooChkFilter {\n  if 1 {\n   evry set 1\n  }\n }\n}",
        expect![[r#"job.tcl:4: no parameter "evry"; did you mean "every"?"#]],
    );
    check(
        "catch { module talk Nothing }\n\nsource missing.tcl",
        expect!["job.tcl:3: missing.tcl: No such file or directory (os error 2)"],
    );
    check("set x 1\n\ntalkto RooChkFilter {\n every set 1\n", expect!["job.tcl:3: missing close-brace"]);
}

#[test]
fn bad_parameter_value_is_an_error() {
    check(
        "talkto RooChkFilter { every set -1 }",
        expect![[
            r#"job.tcl:1: module RooChkFilter: every takes a whole number, not "-1": invalid digit found in string"#
        ]],
    );
    check(
        "talkto RooChkFilter { every set 1 2 }",
        expect!["job.tcl:1: usage: every set VALUE, every get, or every list"],
    );
    check(
        "talkto RooChkFilter { verbose set maybe }",
        expect![[
            r#"job.tcl:1: module RooChkFilter: verbose takes true or false, not "maybe": t, f, 1 and 0 work too"#
        ]],
    );
    check(
        "talkto RooScribeChkLoad { scribe set tree }",
        expect![[
            r#"job.tcl:1: module RooScribeChkLoad: scribe takes list, clones, vector or composite, not "tree": there is no such scribe"#
        ]],
    );
    check(
        "talkto RooEventOutput { compression set lzma }",
        expect![[
            r#"job.tcl:1: module RooEventOutput: compression takes zstd, deflate or none, not "lzma": no compression "lzma""#
        ]],
    );
    check(
        "every set 2",
        expect![[r#"job.tcl:1: "every" is no command; a parameter is set after `module talk MODULE`"#]],
    );
}

#[test]
fn wrong_usage_shows_the_right_one() {
    check("module clone RooChkFilter", expect!["job.tcl:1: usage: module clone MODULE NEW"]);
    check(
        "sequence append Load",
        expect!["job.tcl:1: usage: sequence append SEQUENCE [-after ITEM] ITEM..."],
    );
    check(
        "path",
        expect![
            "job.tcl:1: usage: path create PATH [ITEM...], or path append PATH [-after ITEM] ITEM..., or path insert PATH [-before ITEM] ITEM..., or path remove PATH ITEM..., or path delete|enable|disable PATH..., or path list"
        ],
    );
    check("events begin -nev ten", expect![[r#"job.tcl:1: -nev takes a whole number, not "ten""#]]);
    check("events start", expect![[r#"job.tcl:1: no subcommand "start""#]]);
    check(
        "talkto RooEventInput { select where id.event > 1 }",
        expect!["job.tcl:1: usage: select where {EXPRESSION}"],
    );
    check("output stream Tag t.h5", expect!["job.tcl:1: `output` needs `module talk RooEventOutput` first"]);
    check("show", expect!["job.tcl:1: this needs a module's menu; enter it with `module talk MODULE`"]);
}

#[test]
fn set_up_that_cannot_work_is_refused() {
    check(
        "generate 1; path create P RooScribeChkLoad; events begin",
        expect!["job.tcl:1: path P: RooScribeChkLoad needs RooCreateCM before it"],
    );
    check(
        "generate 1; path create P Load; events begin",
        expect![[
            r#"job.tcl:1: module RooChkIdLoad: it would neither read nor write: no stream "Tag" (there is none)"#
        ]],
    );
    check(
        "close [open a-aod.h5 w]; input_from a AOD; path create P RooCreateCM RooScribeChkLoad; events begin",
        expect![
            "job.tcl:1: module RooScribeChkLoad: it reads, so it needs a RooEventUpdate after it; to only write, set its parameter read to false"
        ],
    );
    check(
        "configure RooScribeChkLoad version 3; produce a 1",
        expect!["a-aod.h5, stream AOD, branch list: ChkClassR_003 is not linked in"],
    );
    check(
        "path create P RooEventOutput",
        expect!["job.tcl:1: RooEventOutput is on no path; its `output paths` says which paths it writes"],
    );
    check(
        "path create RooChkFilter",
        expect!["job.tcl:1: there is a module, sequence or path called RooChkFilter already"],
    );
    check("events begin", expect!["job.tcl:1: the job has no input; add a collection, or give -nev N"]);
    check("events continue", expect!["job.tcl:1: events have not begun"]);
    check(
        "generate 1; events begin; path create P",
        expect!["job.tcl:1: the set-up cannot change once events have begun"],
    );
    check(
        "generate 1; events begin; events begin",
        expect!["job.tcl:1: events have begun already; `events continue` runs more"],
    );
}

#[test]
fn endless_nesting_is_refused() {
    check(
        "sequence create A; sequence create B A; sequence append A B; path create P A; events begin",
        expect!["job.tcl:1: sequence A holds itself"],
    );
    check("source loop.tcl", expect!["loop.tcl:1: scripts source each other more than 64 deep"]);
    check(
        "proc again {} { talkto RooChkFilter again }; again",
        expect!["job.tcl:1: Infinite eval recursion"],
    );
    check(
        "sequence create S0 RooChkDelay; foreach n [range 40] { sequence create S[expr $n+1] S$n S$n }
        path create P S40; events begin -nev 1",
        expect!["job.tcl:2: a path holds at most 100000 modules and sequences"],
    );
}
