//! What `docs/long-jobs.md` says of rollover.

use roo_store::{EventFile, Options, Records};

use crate::long_jobs::{JOB, crash};
use crate::site::Site;

fn parts(site: &Site, stream: &str) -> Vec<String> {
    site.written().into_iter().filter(|name| name.ends_with(&format!(".{stream}.h5"))).collect()
}

fn entries(site: &Site, name: &str) -> u64 {
    EventFile::open(site.path(name), &Options::default()).unwrap().streams().unwrap()[0].entries()
}

/// The run records and results that `names` come to together.
fn totals(site: &Site, names: &[String]) -> String {
    let mut records = Records::default();
    for name in names {
        records.add_totals(&EventFile::open(site.path(name), &Options::default()).unwrap()).unwrap();
    }
    let results = Vec::from_iter(records.result_names().iter().map(|name| records.result(name).unwrap()));
    assert!(!results.is_empty());
    format!("{:?} {results:?}", records.get_all::<f64>("luminosity").unwrap())
}

/// Merged, the parts must be the files of a job without rollover.
fn assert_same_as_whole(site: &Site, variables: &str) {
    site.ok(&format!("mkdir -p whole; env FOLDER=whole {variables} {JOB} --force; roo verify out/*.h5"));
    for stream in ["AOD", "Notes"] {
        let merged =
            site.ok(&format!("roo merge out/*.{stream}.h5 -o merged.h5 --force && roo dump merged.h5"));
        assert!(merged == site.ok(&format!("roo dump whole/{stream}.h5")), "{stream} differs");
        let whole = totals(site, &[format!("whole/{stream}.h5")]);
        assert_eq!([totals(site, &parts(site, stream)), totals(site, &["merged.h5".into()])], [&*whole; 2]);
    }
}

#[test]
fn all_streams_roll_at_the_same_event_and_totals_count_once() {
    let site = Site::new();
    for (events, threads, expected) in [(250, 3, &[250, 250, 100][..]), (300, 1, &[300, 300])] {
        site.ok(&format!("ROLLOVER='-events {events}' {JOB} --threads {threads} --force"));
        assert_eq!(Vec::from_iter(parts(&site, "AOD").iter().map(|name| entries(&site, name))), expected);
        assert_eq!(site.written().len(), 2 * expected.len());
        assert_same_as_whole(&site, "");
    }
    site.ok(&format!("env FOLDER=whole 'RUN=events begin -nev 300' {JOB} --force"));
    assert_eq!(site.ok("roo dump out/part-00001.Notes.h5"), site.ok("roo dump whole/Notes.h5"));
}

#[test]
fn the_largest_file_of_a_part_comes_within_5_percent_of_the_size() {
    let site = Site::new();
    let variables = "WORDS=1500 BUFFER=262144";
    crash(&site, &format!("{variables} 'ROLLOVER=-size 1MB'"), 250);
    site.ok(&format!("{variables} ROLLOVER='-size 1MB' {JOB} --resume --threads 3"));
    let sizes =
        Vec::from_iter(parts(&site, "Notes").iter().map(|name| site.path(name).metadata().unwrap().len()));
    let (last, full) = sizes.split_last().unwrap();
    assert!(full.len() >= 2 && *last <= 1_000_000, "{sizes:?}");
    assert!(full.iter().all(|size| (950_000..=1_000_000).contains(size)), "{sizes:?}");
    assert_same_as_whole(&site, variables);
}

#[test]
fn a_missing_part_is_noticed() {
    let site = Site::new();
    site.ok(&format!("ROLLOVER='-events 200' {JOB}"));
    let cases = [
        ("[12]", "after out/part-00002.AOD.h5"),
        ("[13]", "after out/part-00001.AOD.h5"),
        ("[23]", "before"),
    ];
    for (numbers, cause) in cases {
        site.fails(
            &format!("roo merge out/part-0000{numbers}.AOD.h5 -o merged.h5"),
            &format!("the part {cause}"),
        );
    }
    site.ok("roo merge --partial out/part-0000[12].AOD.h5 -o some.h5 && roo merge some.h5 out/*3.AOD.h5 -o all.h5");
}

#[test]
fn a_failed_job_publishes_no_part_and_no_part_is_replaced_unasked() {
    let site = Site::new();
    site.fails(&format!("FAIL=500 ROLLOVER='-events 100' {JOB}"), "asked to fail");
    assert_eq!(site.written(), [""; 0]);
    site.ok("OUT=out/part-00009.AOD.h5 roo-stress-job write.tcl");
    site.fails(&format!("ROLLOVER='-events 100' {JOB}"), "out/part-00009.AOD.h5: exists already");
    site.fails(
        &format!("IN=out/part-00009.AOD.h5 ROLLOVER='-events 9' {JOB} --force"),
        "both an input and an output",
    );
    let cases =
        [("-size 2", "at least 1 MB"), ("-size big", "such as 2GB"), ("-events 0", "from 1"), ("5", "usage")];
    cases.iter().for_each(|(options, cause)| site.fails(&format!("ROLLOVER='{options}' {JOB}"), cause));
}

#[test]
fn there_may_be_more_parts_than_open_files() {
    let site = Site::new();
    site.ok(&format!("ulimit -n 40; EVENTS=45 ROLLOVER='-events 1' {JOB} --checkpoint 0.05"));
    assert_eq!(site.written().len(), 90);
}

#[test]
fn a_submission_numbers_the_parts_of_all_shards_in_one_run() {
    let site = Site::new();
    for (events, expected) in [(120, &[120, 120, 60, 120, 120, 60][..]), (200, &[200, 100, 200, 100])] {
        let line =
            format!("ROLLOVER='-events {events}' roo submit --engine local --shards 2 --force -- {JOB}");
        assert!(site.ok(&line).contains("/out/part-00004.Notes.h5\n"));
        assert_eq!(Vec::from_iter(parts(&site, "AOD").iter().map(|name| entries(&site, name))), expected);
        assert_eq!(site.written().len(), 2 * expected.len() + 1, "{:?}", site.written());
    }
    assert_same_as_whole(&site, "");
}
