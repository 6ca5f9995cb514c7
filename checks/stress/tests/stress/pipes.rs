//! Standard output that nobody reads, or that has no room.

use std::io::Write;
use std::process::Command;

use crate::site::{Ran, Site};
use crate::writers::site_with_inputs;

const PRINTERS: [&str; 13] = [
    "roo dump a.h5",
    "roo dump sim-1.h5",
    "roo ls a.h5",
    "roo ls a.h5 --json",
    "roo ls sim-1.h5",
    "roo ls sim-1.h5 --json",
    "roo query a.h5 AOD/list",
    "roo query a.h5 Notes/note --format csv",
    "roo query sim-1.h5 Trades --format csv",
    "roo query sim-1.h5 Trades --format jsonl",
    "roo hist a.h5 Tag id.event",
    "roo completions bash",
    "roo-stress-job --list-modules",
];

/// Runs `command` with a pipe whose reader has gone, as behind `head`.
fn unread(mut command: Command, attach: fn(&mut Command, std::io::PipeWriter) -> &mut Command) -> Ran {
    let (_, mut pipe) = std::io::pipe().unwrap();
    // A program that another test is starting may hold the other end for a moment.
    while pipe.write_all(b"\n").is_ok() {}
    attach(&mut command, pipe).output().unwrap().into()
}

#[test]
fn a_closed_pipe_ends_a_command_quietly_and_a_full_disk_fails_it() {
    let site = site_with_inputs();
    for line in PRINTERS {
        let ran = unread(site.command(line), Command::stdout);
        assert!(ran.status.success() && ran.stderr.is_empty(), "{line}: {ran}");
        site.fails(&format!("{line} >/dev/full"), "No space left on device");
    }
    // Its status tells of the files, whatever becomes of its lines.
    assert!(unread(site.command("roo verify a.h5"), Command::stdout).status.success());
    assert!(unread(site.command("roo verify a.h5 names.root"), Command::stdout).failed_with("1 problem"));
}

#[test]
fn the_status_tells_the_truth_when_nobody_reads_the_messages() {
    let site = Site::new();
    let status = |line| unread(site.command(line), Command::stderr).status.code();
    assert_eq!(status("roo ls missing.h5"), Some(1));
    assert_eq!(status("roo-stress-job missing.tcl"), Some(1));
    assert_eq!(status("OUT=out/new.h5 roo-stress-job write.tcl"), Some(0));
    assert_eq!(site.written(), ["out/new.h5"]);
}

#[test]
fn a_job_whose_module_cannot_print_publishes_nothing() {
    let site = Site::new();
    let job = "OUT=out/new.h5 BEFORE='path append Everything PrintNote' roo-stress-job write.tcl";
    assert_eq!(unread(site.command(job), Command::stdout).status.code(), Some(1));
    assert!(site.written().is_empty());
}
