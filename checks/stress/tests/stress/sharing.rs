//! Files that several programs, or one program twice, have their eyes on.

use std::fs;

use crate::site::{Ran, Site};
use crate::trials::{Trials, require, share};
use crate::writers::{Subject, WRITERS, site_with_inputs};

/// A job that writes `out/new.h5`, and runs the shell line `meanwhile` before it closes that.
fn job_with(site: &Site, meanwhile: &str) -> Ran {
    fs::write(site.path("meanwhile.sh"), format!("unset AFTER; {meanwhile}")).unwrap();
    site.run("OUT=out/new.h5 AFTER='exec sh meanwhile.sh' roo-stress-job write.tcl --force")
}

#[test]
fn a_second_writer_is_refused_however_it_spells_the_name_and_the_first_goes_on() {
    let site = site_with_inputs();
    let others = "ln -s out alias; exec 2>refusals
        OUT=alias/new.h5 roo-stress-job write.tcl --force
        roo merge a.h5 b.h5 -o ./out/../out/new.h5 --force
        roo import names.root \"$PWD/out/new.h5\" --force
        roo-stress-append out/new.h5 1 --threads 1; true";
    assert!(job_with(&site, others).status.success());
    assert_eq!(site.ok("grep -c 'new.h5: another writer is making this file' refusals"), "4\n");
    assert_eq!(site.ok("roo dump out/new.h5 Tag").lines().count(), 40);
}

#[test]
fn of_jobs_that_race_for_one_output_exactly_one_wins() {
    let (site, mut trials) = (Site::new(), Trials::new("Races of four jobs"));
    for round in 0..share(3, 50) {
        site.ok("rm -f out/*; : >out/new.h5.partial");
        let start = |events| format!("OUT=out/new.h5 EVENTS={events} roo-stress-job write.tcl");
        let jobs = [1, 2, 3, 4].map(|events| site.command(&start(events)).spawn().unwrap());
        let ends = jobs.map(|job| Ran::from(job.wait_with_output().unwrap()));
        let winner = site.ok("roo dump out/new.h5 Tag").lines().count() - 1;
        let is_refused = |ran: &Ran| ran.failed_with("another writer") || ran.failed_with("exists already");
        let judged = ends.iter().enumerate().try_for_each(|(at, ran)| {
            require(if at == winner { ran.status.success() } else { is_refused(ran) }, ran)
        });
        let judged = judged.and_then(|()| require(site.written() == ["out/new.h5"], "a file is left"));
        trials.note("job", round, judged.map(|()| "one winner"));
    }
    trials.finish(&["one winner"]);
}

/// The first job once gave the final name to the half-written file of the second.
#[test]
fn a_job_whose_unfinished_file_was_cleared_away_never_publishes_that_of_another() {
    let site = Site::new();
    let ran = job_with(&site, "rm out/*.partial; echo half >out/new.h5.partial");
    assert!(ran.failed_with("out/new.h5.partial was removed or replaced"), "{ran}");
    assert_eq!(site.ok("cat out/*"), "half\n");
    assert_eq!(site.written(), ["out/new.h5.partial"]);
}

/// A rerun once emptied the leftover in place, and with it any file that was linked there.
#[test]
fn a_rerun_spares_the_other_names_of_a_leftover() {
    let site = Site::new();
    for link in ["ln kept", "ln -s ../kept", "ln -s ../missing"] {
        site.ok(&format!(
            "echo data >kept; {link} out/new.h5.partial; OUT=out/new.h5 roo-stress-job write.tcl --force"
        ));
        assert_eq!(site.ok("test ! -L out/new.h5 && test ! -e missing && cat kept"), "data\n", "{link}");
    }
}

/// It would pass for a leftover, and the next writer of the shorter name would remove it.
#[test]
fn an_output_cannot_have_an_unfinished_name() {
    Site::new().fails(
        "OUT=out/new.h5.partial roo-stress-job write.tcl",
        "out/new.h5.partial: only unfinished files",
    );
}

#[test]
fn an_output_that_is_an_input_is_refused_under_every_name() {
    let site = site_with_inputs();
    site.ok("ln -s . here");
    let copy = "talkto RooEventOutput { foreach s {Tag AOD Notes} { output stream $s $env(OUT); output paths $s Everything } }";
    let commands = [
        ("b.h5", format!("BEFORE='{copy}' roo-stress-job read.tcl --force")),
        ("b.h5", "roo merge a.h5 $IN -o $OUT --force".into()),
        ("b.h5", "roo skim $IN --where true -o $OUT --force".into()),
        ("b.h5", "roo hist $IN Tag id.event -o $OUT --force".into()),
        ("sim-1.h5", "roo merge $IN sim-2.h5 -o $OUT --force".into()),
        ("names.root", "roo import $IN $OUT --force".into()),
    ];
    let names = [
        "IN=it.svg OUT=$PWD/out/../here/it.svg",
        "ln -s it.svg link.svg; IN=link.svg OUT=it.svg",
        "ln -s it.svg link.svg; IN=it.svg OUT=link.svg",
        "ln it.svg link.svg; IN=it.svg OUT=link.svg",
        "ln it.svg link.svg.partial; IN=link.svg.partial OUT=link.svg",
    ];
    for ((input, command), names) in commands.iter().flat_map(|command| names.map(|names| (command, names))) {
        let line = format!("rm -f *.svg*; cp {input} it.svg; {names}; export IN OUT; {command}");
        site.fails(&line, "both an input and an output");
        assert!(fs::read(site.path(input)).unwrap() == fs::read(site.path("it.svg")).unwrap());
    }
}

#[test]
fn many_readers_each_see_one_whole_file_while_it_is_replaced() {
    let site = site_with_inputs();
    let subject = Subject::new(&site, &WRITERS[2]);
    let versions = ["b.h5", "out/new.h5"].map(|name| site.ok(&format!("roo dump {name}")));
    let mut trials = Trials::new("Readers, sixteen at a time");
    for round in 0..share(1, 20) {
        subject.writer.reset(&site);
        let mut writer = site.command(&subject.writer.line(2));
        let writer = writer.spawn().unwrap();
        let readers = [(); 16].map(|()| site.command("roo dump out/new.h5").spawn().unwrap());
        for ran in readers.map(|reader| Ran::from(reader.wait_with_output().unwrap())) {
            let verdict = require(ran.status.success() && versions.contains(&ran.stdout), &ran);
            trials.note("dump", round, verdict.map(|()| "one whole file"));
        }
        subject.check_success(&writer.wait_with_output().unwrap().into()).unwrap();
    }
    trials.finish(&["one whole file"]);
}

/// HDF5's lock once met ours, and every write failed.
#[test]
fn each_writer_works_whatever_the_environment_says_of_hdf5s_locks() {
    let site = crate::writers::site_with_inputs();
    for (writer, setting) in crate::writers::WRITERS.iter().zip(["TRUE", "1", "BEST_EFFORT"].iter().cycle()) {
        let subject = crate::writers::Subject::new(&site, writer);
        writer.reset(&site);
        let ran = site.run(&format!("HDF5_USE_FILE_LOCKING={setting} {}", writer.line(2)));
        assert_eq!(subject.check_success(&ran), Ok(()), "{}", writer.name);
    }
}
