//! Disks that are full, failing or read-only, and limits on a file's size.

use crate::site::Site;
use crate::tracer::{self, PHASES};
use crate::trials::{Trials, require, share};
use crate::writers::{Subject, WRITERS, site_with_inputs};

const ERRORS: [(&str, &str); 4] = [
    ("ENOSPC", "No space left on device"),
    ("EDQUOT", "uota exceeded"),
    ("EROFS", "Read-only file system"),
    ("EIO", "Input/output error"),
];

/// Runs a line as the owner of a private mount table, which any user may.
const UNSHARE: &str = "unshare --map-root-user --mount";

#[test]
fn a_disk_that_fails_at_any_call_fails_the_writer_by_name_and_harms_nothing() {
    let site = site_with_inputs();
    if !tracer::is_available(&site) {
        return;
    }
    let mut trials = Trials::new("Failed calls");
    for writer in &WRITERS {
        let subject = Subject::new(&site, writer);
        let calls = subject.calls();
        let some = PHASES.map(|phase| tracer::choose(&calls, phase, &mut trials.rng));
        for call in if share(0, 1) == 0 { some.to_vec() } else { calls.iter().collect() } {
            let ((error, cause), lasts) = (trials.rng.choice(ERRORS).unwrap(), trials.rng.bool());
            let ran = subject.inject(call, &format!("error={error}"), lasts, &mut trials.rng);
            // The dump does not show all that a lost write may have held, such as a store's keys.
            let is_vital = call.name == "fsync" || call.name.contains("write");
            let verdict = require(!is_vital || !ran.status.success(), "the failure went unnoticed")
                .and_then(|()| subject.judge_refusal(&ran, cause));
            let detail = format!("{}, {error} at {call}{}", writer.name, if lasts { " and on" } else { "" });
            trials.note(format!("{:?}", call.phase), detail, verdict);
        }
    }
    trials.finish(&["failed, nothing changed"]);
}

/// A store's keys were once written as their dataset was dropped, and lost without an error.
#[test]
fn no_failed_write_of_a_cyclus_append_goes_unnoticed() {
    let (site, mut trials) = (site_with_inputs(), Trials::new("Failed writes of an append"));
    if tracer::is_available(&site) {
        let subject = Subject::new(&site, WRITERS.iter().find(|it| it.name == "Cyclus append").unwrap());
        for call in subject.calls().iter().filter(|call| call.name.contains("write")) {
            let ran = subject.inject(call, "error=EIO", false, &mut trials.rng);
            trials.note(
                "append",
                call,
                require(ran.failed_with("Input/output error"), ran).map(|()| "failed"),
            );
        }
        trials.finish(&["failed"]);
    }
}

#[test]
fn a_disk_that_fills_even_during_the_close_fails_the_writer_by_name_and_publishes_nothing() {
    let site = site_with_inputs();
    if !site.supports(&format!("{UNSHARE} mount -t tmpfs tmpfs out")) {
        return;
    }
    // A remount must not repeat the old options, which name a user from outside the namespace.
    let on_tmpfs = |free: u64, line: &str| {
        let script = format!(
            "set -e; mv out before; mkdir out after; mount -t tmpfs tmpfs out; cp -r before/. out
            mount --options-mode ignore -o remount,size=$(($(df --output=used -B1 out | tail -1) + {free})) out
            set +e; {line}; status=$?; cp -r out/. after; exit $status"
        );
        std::fs::write(site.path("full.sh"), script).unwrap();
        format!("{UNSHARE} sh full.sh; status=$?; rm -r before out; mv after out; exit $status")
    };
    limited(&site, "Full disks", "No space left on device", |(_, all)| all.saturating_sub(8192), on_tmpfs);
}

#[test]
fn a_file_size_limit_fails_the_writer_by_name_and_publishes_nothing() {
    let limit = |bytes, line: &str| format!("prlimit --fsize={bytes} {line}");
    limited(&site_with_inputs(), "File-size limits", "File too large", |(largest, _)| largest - 64, limit);
}

/// Gives each writer a little less room than it `needs`, which fails its close, and then less at random.
fn limited(
    site: &Site,
    title: &'static str,
    cause: &str,
    needs: fn((u64, u64)) -> u64,
    limit: impl Fn(u64, &str) -> String,
) {
    let mut trials = Trials::new(title);
    for writer in &WRITERS {
        let subject = Subject::new(site, writer);
        let most = needs(subject.bytes).max(1);
        for round in 0..share(2, 15) {
            let room = if round == 0 { most } else { trials.rng.u64(1..=most) };
            writer.reset(site);
            let ran = site.run(&limit(room, &writer.line(trials.rng.usize(1..=2))));
            trials.note(writer.name, format!("{room} bytes"), subject.judge_refusal(&ran, cause));
        }
    }
    trials.finish(&["failed, nothing changed"]);
}

#[test]
fn a_read_only_folder_fails_each_writer_by_name() {
    let site = site_with_inputs();
    if !site.supports(&format!("{UNSHARE} mount --bind -o ro out out")) {
        return;
    }
    for writer in &WRITERS {
        writer.reset(&site);
        let line =
            format!(r#"{UNSHARE} sh -c 'mount --bind -o ro out out && exec "$@"' - {}"#, writer.line(2));
        site.fails(&line, &format!("{}: Read-only file system", writer.outputs[0]));
    }
}

/// The files that came before it were once published, and the others lost.
#[test]
fn one_folder_that_turns_read_only_during_a_job_keeps_all_its_files_from_being_published() {
    let site = Site::new();
    if !site.supports(&format!("{UNSHARE} mount --bind -o ro out out")) {
        return;
    }
    site.ok("mkdir Tag AOD Notes");
    let job = "env 'OUT=*/new.h5' 'AFTER=exec mount --bind -o ro Notes Notes' roo-stress-job write.tcl";
    site.fails(&format!("{UNSHARE} {job}"), "Notes/new.h5: Read-only file system");
    assert_eq!(site.ok("find . -name new.h5"), "");
}
