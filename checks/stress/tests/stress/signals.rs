//! Ctrl-C, and a batch system's request to stop.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;

use crate::site::{Ran, Site};
use crate::tracer;
use crate::trials::{Trials, Verdict, require, share};

/// A job of three files. It prints a long line for each event, so it is never far ahead of whoever reads those.
const JOB: &str = "env 'OUT=out/*.h5' EVENTS=5000 WORDS=200 'BEFORE=path append Everything PrintNote' roo-stress-job write.tcl";

/// More of its lines than a pipe holds, with pages of any size.
const UNREAD_LINES: usize = 1000;

/// Sends `signal` once `job` has printed `lines` lines.
fn interrupt(site: &Site, job: &str, lines: usize, signal: &str) -> Ran {
    let mut job = site.command(&format!("exec {job}")).spawn().unwrap();
    let mut printed = BufReader::new(job.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(printed.by_ref().take(lines).count(), lines);
    site.ok(&format!("kill -{signal} {}", job.id()));
    printed.for_each(drop);
    job.wait_with_output().unwrap().into()
}

/// The files must hold each event that the job says it ran, and those be at most `most`.
fn judge(site: &Site, ran: &Ran, most: usize) -> Verdict {
    require(ran.failed_with("stopped after "), ran)?;
    let events: usize =
        ran.stderr.split([' ', '\n']).skip_while(|&word| word != "after").nth(1).unwrap().parse().unwrap();
    require(events <= most, format!("it went on for {events} events"))?;
    require(site.written().iter().all(|name| name.ends_with(".partial")), "a file was published")?;
    let whole = site.ok(&format!(
        "OUT=whole.h5 EVENTS={events} WORDS=200 roo-stress-job write.tcl --force && roo dump whole.h5"
    ));
    let kept = site.run("for stream in Tag AOD Notes; do roo dump out/$stream.h5.partial; done");
    require(kept.stdout == whole, format!("the kept events differ: {kept}"))?;
    require(kept.stderr.contains("unfinished"), "the files are not recognised as unfinished")?;
    Ok("stopped, with all its events kept")
}

#[test]
fn a_signal_stops_a_job_and_what_it_wrote_stays_readable() {
    let (site, mut trials) = (Site::new(), Trials::new("Signals"));
    for signal in ["INT", "TERM"].iter().cycle().take(share(2, 40)) {
        let lines = trials.rng.usize(1..300);
        let verdict = judge(&site, &interrupt(&site, JOB, lines, signal), lines + UNREAD_LINES);
        trials.note(format!("SIG{signal}"), format!("after {lines} events"), verdict);
    }
    trials.finish(&["stopped, with all its events kept"]);
}

/// The first signal once only set a flag, which Tcl never looks at.
#[test]
fn one_signal_ends_a_busy_script() {
    let site = Site::new();
    let job = "env OUT=out/new.h5 'AFTER=puts looping; stdout flush; foreach n [range 30000] { sleep 0.01 }' roo-stress-job write.tcl";
    assert!(interrupt(&site, job, 1, "INT").status.signal().is_some());
    assert_eq!(site.written(), ["out/new.h5.partial", "out/new.h5.partial.lock"]);
}

/// `timeout` signals both the process and its group. The second once ended the job before it had closed its files.
#[test]
fn sigterm_may_come_many_times_and_as_late_as_the_close() {
    let site = Site::new();
    if tracer::is_available(&site) {
        let job = "env 'OUT=out/*.h5' EVENTS=9 WORDS=200 roo-stress-job write.tcl";
        let ran = site.run(&format!("strace -o /dev/null -e inject=fsync:signal=TERM {job}"));
        judge(&site, &ran, 9).unwrap();
    }
}

/// The job once looked for a signal only when it had found an event.
#[test]
fn a_signal_stops_a_job_that_selects_nothing_before_its_next_file() {
    let site = Site::new();
    if tracer::is_available(&site) {
        site.ok("OUT=1.h5 roo-stress-job write.tcl; cp 1.h5 2.h5; echo never read >3.h5");
        let job = "env IN='1.h5 2.h5 3.h5' 'BEFORE=talkto RooEventInput { select where false }' roo-stress-job read.tcl";
        let line = format!("strace -o /dev/null -P 2.h5 -e inject=openat:signal=TERM {job} --threads 1");
        site.fails(&line, "stopped before the first event");
    }
}
