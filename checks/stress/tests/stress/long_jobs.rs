//! What `docs/long-jobs.md` says of checkpoints.

use crate::portrait::Portrait;
use crate::site::{Ran, Site};

pub const JOB: &str = "roo-stress-job long.tcl --seed 7";

/// With this, each piece ends in a checkpoint, and the one before is then on disk.
const OFTEN: &str = "--checkpoint 0.000001 --threads 1";

/// Runs the job with `variables` until it aborts at `event`.
#[track_caller]
pub fn crash(site: &Site, variables: &str, event: u64) {
    let ran = site.run(&format!("ulimit -c 0; exec env CRASH={event} {variables} {JOB} {OFTEN}"));
    assert!(
        ran.status.code().is_none() && site.written().iter().any(|name| name.ends_with(".checkpoint")),
        "{ran}"
    );
}

/// A summary without its times, sizes and threads.
pub fn counts(ran: &Ran) -> String {
    let summary = ran.stderr.lines().skip_while(|line| !line.contains(" events in ")).skip(1);
    let words = summary.map(|line| Vec::from_iter(line.split_whitespace()));
    let steady = words.map(|words| match words[..] {
        ["module", name, calls, ..] => format!("{name} {calls}"),
        ["file", name, ..] => name.to_owned(),
        ["serial", ..] => String::new(),
        _ => words.join(" "),
    });
    Vec::from_iter(steady.filter(|line| !line.is_empty())).join("; ")
}

#[track_caller]
fn says(ran: Ran, text: &str) {
    assert!(ran.status.success() && ran.stderr.contains(text), "{}", ran.stderr);
}

fn undisturbed(site: &Site, variables: &str) -> Portrait {
    site.ok(&format!("env {variables} {JOB}"));
    let portrait = Portrait::of(site, "out");
    site.ok("rm out/*");
    portrait
}

#[test]
fn a_job_that_failed_publishes_nothing_and_goes_on_with_the_seed_that_it_drew() {
    let site = Site::new();
    let ran = site.run(&format!("FAIL=400 roo-stress-job long.tcl {OFTEN}"));
    assert!(ran.failed_with("asked to fail") && ran.stderr.contains("--resume goes on"), "{}", ran.stderr);
    assert!(site.written().iter().all(|name| name.contains(".checkpoint")), "{:?}", site.written());

    let ran = site.run("FAIL=3 roo-stress-job long.tcl --resume");
    let seed = ran.stderr.lines().find_map(|line| line.strip_prefix("seed ")).expect(&ran.stderr).to_owned();
    says(ran, "resuming from the checkpoint after ");
    site.ok(&format!("mkdir whole; FOLDER=whole roo-stress-job long.tcl --seed {seed}"));
    Portrait::of(&site, "whole").compare(&Portrait::of(&site, "out")).unwrap();
    site.ok("roo verify out/*");
    for name in ["AOD.h5", "Notes.h5"] {
        let [whole, resumed] =
            ["whole", "out"].map(|folder| site.path(folder).join(name).metadata().unwrap().len());
        assert!(resumed < whole + whole / 20, "{name} has {resumed} bytes, and not {whole}");
    }
}

#[test]
fn a_changed_job_or_input_is_refused_and_the_checkpoint_stays() {
    let site = Site::new();
    site.ok("OUT=in.h5 EVENTS='1 601' roo-stress-job write.tcl; cp -p in.h5 kept.h5");
    let whole = undisturbed(&site, "IN=in.h5");
    crash(&site, "IN=in.h5", 300);
    let resume = |before: &str, job: &str| format!("{before} IN=in.h5 {job} --resume --force");
    let cases = [
        (resume("WORDS=5", JOB), "the parameter Scatter.words has changed"),
        (resume("RUN='events begin -nev 400'", JOB), "it had the command `events begin`"),
        (resume("", "roo-stress-job long.tcl --seed 8"), "its seed was 7"),
        (
            resume("cp long.tcl other.tcl; echo '# More' >>other.tcl;", "roo-stress-job other.tcl"),
            "the script has changed",
        ),
        (
            resume(
                "cp \"$(command -v roo-stress-job)\" rebuilt; touch -t 200001010000 rebuilt;",
                "./rebuilt long.tcl",
            ),
            "the program has changed",
        ),
        (resume("touch -t 200001010000 in.h5;", JOB), "the file in.h5 has changed"),
        (
            resume("OUT=in.h5 EVENTS='1 601' roo-stress-job write.tcl --force; touch -r kept.h5 in.h5;", JOB),
            " has changed",
        ),
    ];
    cases.iter().for_each(|(line, cause)| site.fails(line, cause));
    says(site.run(&resume("cp -p kept.h5 in.h5;", JOB)), "resuming");
    whole.compare(&Portrait::of(&site, "out")).unwrap();
}

#[test]
fn without_a_checkpoint_or_without_resume_a_job_starts_at_its_first_event() {
    let site = Site::new();
    let whole = undisturbed(&site, "");
    says(site.run(&format!("{JOB} --resume")), "there is no checkpoint");
    site.ok("rm out/*");
    crash(&site, "'ROLLOVER=-events 1000' WORDS=2", 300);
    site.ok("rm out/*.partial*");
    says(site.run(JOB), "AOD.h5.checkpoint: without --resume the job starts at its first event");
    whole.compare(&Portrait::of(&site, "out")).unwrap();
}

#[test]
fn a_job_with_state_is_not_resumed_but_its_events_are_salvaged() {
    let site = Site::new();
    site.fails(&format!("{JOB} --salvage"), "there is no checkpoint");
    let serial = "'BEFORE=path append All RooChkRunCount'";
    crash(&site, serial, 400);
    site.fails(&format!("env {serial} {JOB} --resume"), "module RooChkRunCount is serial and has state");
    let ran = site.run(&format!("env {serial} {JOB} --salvage"));
    assert!(ran.failed_with("; kept out/AOD.h5.partial; kept out/Notes.h5.partial"), "{ran}");
    let events: u64 =
        ran.stderr.split("stopped after ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    assert!((1..=400).contains(&events));
    site.ok(&format!("mkdir short; env FOLDER=short 'RUN=events begin -nev {events}' {JOB}"));
    for name in ["AOD.h5", "Notes.h5"] {
        assert_eq!(
            site.ok(&format!("roo dump out/{name}.partial")),
            site.ok(&format!("roo dump short/{name}"))
        );
    }
}

#[test]
fn a_damaged_checkpoint_is_refused() {
    let site = Site::new();
    site.ok("OUT=in.h5 EVENTS='1 601' roo-stress-job write.tcl");
    crash(&site, "IN=in.h5", 450);
    site.ok("cp -a out kept");
    let cases = [
        ("truncate -s -1 out/AOD.h5.checkpoint", "out/AOD.h5.checkpoint: wrong checksum"),
        ("echo text >out/AOD.h5.checkpoint", "not a checkpoint of this release"),
        ("rm out/Notes.h5.checkpoint-*", "out/Notes.h5.checkpoint-"),
        ("truncate -s 100 out/AOD.h5.checkpoint-*", "out/AOD.h5.checkpoint-"),
        ("sed -i 's/^/ /' out/chosen.txt.checkpoint-*", "it has changed since the checkpoint"),
    ];
    for (damage, cause) in cases {
        site.fails(&format!("rm -r out; cp -a kept out; {damage}; IN=in.h5 {JOB} --resume"), cause);
        assert!(site.written().iter().all(|name| name.contains(".checkpoint") || name.contains(".partial")));
    }
}

#[test]
fn a_job_goes_on_without_checkpoints_where_there_are_no_hard_links() {
    let site = Site::new();
    if crate::tracer::is_available(&site) {
        let whole = undisturbed(&site, "");
        let line = format!("strace -o /dev/null -e 'inject=/^link:error=EPERM' {JOB} {OFTEN}");
        says(site.run(&line), "no checkpoint was saved");
        whole.compare(&Portrait::of(&site, "out")).unwrap();
    }
}

#[test]
fn output_that_the_disk_has_lost_fails_the_job_though_only_a_checkpoint_was_told() {
    let site = Site::new();
    if crate::tracer::is_available(&site) {
        site.fails(
            &format!("strace -f -o /dev/null -e inject=fdatasync:error=EIO {JOB} {OFTEN}"),
            "out/AOD.h5",
        );
        assert!(site.written().iter().all(|name| name.contains(".checkpoint")), "{:?}", site.written());
    }
}
