//! What is written where, and what a failure leaves.

use expect_test::expect;

use crate::support::{Folder, transcript};

#[test]
fn stream_takes_an_event_once_if_any_of_its_paths_passed() {
    let folder = Folder::new();
    folder.reports(
        "generate {1 2 3 4 5 6}; copy RooChkFilter Third every 3
        path create Make RooFakeScribeChk Load; path create Two RooChkFilter; path create Three Third
        talkto RooEventOutput {
            output stream Tag a-tag.h5; output paths Tag Two Three
            output stream AOD a-aod.h5; output paths AOD Make Two; output paths AOD -remove Make
        }
        events begin",
        expect![[r#"
            events: 6
            path Make 6 passed
            path Two 3 passed
            step all events 6
            step RooChkFilter 3
            path Three 2 passed
            step all events 6
            step Third 2
            file a-tag.h5
            stream Tag 4 written
            file a-aod.h5
            stream AOD 3 written
        "#]],
    );
    folder.prints(
        "input_from a AOD Tag; consume",
        expect![[r#"
        event 1:2, single 299>201, list 201>202 202>201
        event 1:4, single 499>401, list 401>402 402>401
        event 1:6, single 699>601, list 601>602 602>601
    "#]],
    );
}

#[test]
fn one_branch_of_five_is_kept_and_works_as_the_next_input() {
    let five = "foreach name {b1 b2 b3 b4 b5} first {10 20 30 40 50} {
        copy RooFakeScribeChk Make$name single {} list $name target $name first $first
        copy RooScribeChkLoad Load$name key $name branch $name
        sequence append Makers Make$name; sequence append Loaders Load$name
    }";
    let prelude = format!("sequence create Makers; sequence create Loaders RooCreateCM; {five}");
    let folder = Folder::after(&[
        &format!("{prelude}; generate 1; path create P Makers Loaders; output_to a P AOD; events begin"),
        &format!(
            "{prelude}; foreach name {{b1 b2 b4 b5}} {{ configure Load$name write false }}
            input_from a AOD; path create P Loaders RooEventUpdate; output_to b P AOD; events begin"
        ),
    ]);
    assert_eq!(folder.open("a-aod.h5").stream("AOD").unwrap().branch_names().len(), 5);
    assert_eq!(folder.open("b-aod.h5").stream("AOD").unwrap().branch_names(), ["b3"]);
    let listed =
        "proc show_only {name} { input_from b AOD; path create P RooCreateCM Load$name RooEventUpdate }";
    folder.prints(
        &format!("{prelude}; {listed}; show_only b3; configure RooFakeReadChk keys b3; path append P RooFakeReadChk; events begin"),
        expect![[r#"
            event without ID, b3 130>131 131>130
        "#]],
    );
    folder.fails(
        &format!("{prelude}; {listed}; show_only b2; events begin"),
        expect![[r#"job.tcl:5: b-aod.h5, stream AOD: no branch "b2"; did you mean "b3"? (known: b3); if files may lack it, set its loader's parameter optional"#]],
    );
}

#[test]
fn two_spellings_of_one_path_are_one_file() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("sub")).unwrap();
    std::os::unix::fs::symlink(".", folder.path("here")).unwrap();
    let script = "generate 1; path create P RooFakeScribeChk Load
        talkto RooEventOutput {
            output stream Tag a.h5; output paths Tag P
            output stream AOD [pwd]/sub/../here/a.h5; output paths AOD P
        }
        events begin";
    assert_eq!(folder.run(&["--list-outputs"], script).matches(r#""path":"#).count(), 1);
    folder.reports(
        script,
        expect![[r#"
            events: 1
            path P 1 passed
            file a.h5
            stream Tag 1 written
            stream AOD 1 written
        "#]],
    );
    assert_eq!(folder.open("a.h5").stream_names(), ["Tag", "AOD"]);
}

#[test]
fn job_may_have_several_output_modules() {
    let folder = Folder::new();
    let script = |file| {
        format!(
            "copy RooEventOutput Second compression deflate; path create Even RooChkFilter
            talkto Second {{ output stream AOD {file}; output paths AOD Even }}; produce a {{1 2}}"
        )
    };
    folder.fails(
        &script("a-tag.h5"),
        expect!["a-tag.h5: stream AOD asks for compression deflate, but the file has zstd"],
    );
    folder.reports(
        &script("even-aod.h5"),
        expect![[r#"
            run 1: made [2], kept []
            events: 2
            path Even 1 passed
            step all events 2
            step RooChkFilter 1
            path Everything 2 passed
            file a-tag.h5
            stream Tag 2 written
            file a-aod.h5
            stream AOD 2 written
            file even-aod.h5
            stream AOD 1 written
        "#]],
    );
    folder.prints(
        "input_from even AOD; module disable RooChkSingleLoad; consume",
        expect![[r#"
        event 1:2, single absent, list 201>202 202>201
    "#]],
    );
}

#[test]
fn one_thread_or_several_with_uneven_delays_write_the_same_events() {
    let folder = Folder::new();
    let dumps = [("1", 0), ("2", 300), ("5", 100)].map(|(threads, delay)| {
        let delays = format!("configure RooChkDelay microseconds {delay}; path create Slow RooChkDelay");
        let write = "configure RooScribeChkLoad bufferSize 256; configure RooFakeScribeChk count 9; produce a [range 200]";
        folder.run(&["--force", "--threads", threads], &format!("{delays}; {write}"));
        let read = "input_from a Tag AOD; configure RooFakeReadChk brief false; consume";
        folder.run(&["--threads", threads], &format!("{delays}; {read}"))
    });
    assert_eq!(dumps[0].matches(" GeV").count(), 2000);
    assert!(dumps[0] == dumps[1] && dumps[0] == dumps[2]);
}

#[test]
fn existing_file_is_replaced_only_with_force() {
    let folder = Folder::after(&["produce a 1"]);
    expect![[r#"
        error: a-tag.h5: exists already; --force replaces it
    "#]]
    .assert_eq(&transcript(&mut folder.job("produce a 2"), false));
    folder.run(&["--force"], "produce a 3");
    folder.prints(
        "input_from a Tag AOD; consume",
        expect![[r#"
        event 1:3, single 399>301, list 301>302 302>301
    "#]],
    );
}

#[test]
fn output_never_replaces_an_input_of_any_kind() {
    let folder = Folder::after(&["produce a 1"]);
    folder.put("runs.txt", "a");
    folder.put("events.txt", "1 1");
    folder.put("catalogue", "");
    std::fs::copy(folder.path("a-tag.h5"), folder.path("b.h5.partial")).unwrap();
    let writing = |output: &str| {
        format!(
            "talkto RooEventInput {{ input stream Tag tag; collection read runs.txt; select list events.txt }}
            module disable RooScribeChkLoad; path create P Load; path create Q RooChkSetup
            talkto RooEventOutput {{ output {output}; output paths Tag P }}; events begin"
        )
    };
    folder.fails(
        &writing("stream Tag ./a-tag.h5"),
        expect!["job.tcl:3: a-tag.h5: it is both an input and an output"],
    );
    folder.fails(
        &writing("events Tag a-tag.h5"),
        expect!["job.tcl:3: a-tag.h5: it is both an input and an output"],
    );
    folder.fails(
        &writing("events Tag events.txt"),
        expect!["job.tcl:3: events.txt: it is both an input and an output"],
    );
    folder.fails(
        &writing("events Tag runs.txt"),
        expect!["job.tcl:3: runs.txt: it is both an input and an output"],
    );
    folder.fails(
        &writing("stream Tag helpers.tcl"),
        expect!["job.tcl:3: helpers.tcl: it is both an input and an output"],
    );
    folder.fails(
        &writing("stream Tag catalogue; configure RooChkSetup file catalogue"),
        expect!["job.tcl:3: catalogue: it is both an input and an output"],
    );
    folder.fails(
        "talkto RooEventInput { input stream Tag; collection add b.h5.partial }; module disable RooScribeChkLoad
        path create P Load; talkto RooEventOutput { output stream Tag b.h5; output paths Tag P }; events begin",
        expect!["job.tcl:2: b.h5.partial: it is both an input and an output"],
    );
}

#[test]
fn failed_job_publishes_nothing_and_harms_no_earlier_file() {
    let folder = Folder::after(&["produce a 1 Tag"]);
    let job = |trouble: &str, produce: &str| {
        format!("configure RooChkTrace {trouble}; path create Trace RooChkTrace; {produce}")
    };
    let produce = "produce a {1 2 13}";
    folder.fails(&job("failIn beginJob", produce), expect!["module RooChkTrace: asked to fail"]);
    folder.fails(&job("failIn {event 1}", produce), expect!["module RooChkTrace, event 1: asked to fail"]);
    folder.fails(&job("failIn {endRun 2}", produce), expect!["run 2: module RooChkTrace: asked to fail"]);
    folder.fails(&job("failIn endJob", produce), expect!["module RooChkTrace: asked to fail"]);
    folder.fails(
        &job("panicIn {event 1}", produce),
        expect!["module RooChkTrace, event 1: panicked: asked to panic"],
    );
    folder.fails(&job("panicIn endJob", produce), expect!["the job panicked, and nothing was published"]);
    folder.fails(
        &job("failIn {event 1}", "catch { produce a {1 2} }"),
        expect!["the job has failed, and nothing was published"],
    );
    folder.fails(
        &job("panicIn {event 1}", "catch { produce a {1 2} }; events continue"),
        expect!["job.tcl:1: the job has failed, and nothing was published"],
    );
    folder.fails("produce a 1; error {second thoughts}", expect!["job.tcl:1: second thoughts"]);
    folder.fails("produce a 1; exit 3", expect!["job.tcl:1: the script ended with `exit 3`"]);
    folder.fails("produce missing/a 1", expect!["missing/a-tag.h5: No such file or directory (os error 2)"]);
}

#[test]
fn output_that_would_stay_empty_is_refused_or_warned_of() {
    let folder = Folder::new();
    folder.fails(
        "talkto RooEventOutput { output stream More more.h5 }; produce a 1",
        expect!["output More has no enabled path, so it would stay empty; add `output paths More PATH`"],
    );
    folder.fails(
        "module disable RooChkIdLoad; produce a 1 {Tag Aod}",
        expect!["a-aod.h5: no scribe writes to stream Aod"],
    );
    folder.reports(
        "configure RooChkSingleLoad key typo; produce a 1 {Tag Aod}",
        expect![[r#"
            run 1: made [1], kept []
            warning: a-aod.h5: stream Aod will hold only sync objects; no other scribe names it
            warning: a-tag.h5, stream Tag, branch single is absent from all of the first events: no key "typo" (known: single)
            events: 1
            path Everything 1 passed
            file a-tag.h5
            stream Tag 1 written, 1 without single
            file a-aod.h5
            stream Aod 1 written
            1 warning
            branches that may have the wrong key: 1
        "#]],
    );
}
