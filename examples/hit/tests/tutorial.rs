//! Keeps `docs/tutorial.md` true: its code is this crate's, and its jobs print what it says.

use std::process::Command;

const TUTORIAL: &str = include_str!("../../../docs/tutorial.md");

fn blocks(language: &str) -> Vec<&'static str> {
    let blocks = TUTORIAL.split("```").skip(1).step_by(2);
    blocks.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

fn patched(code: &str, diff: &str) -> String {
    let without = |sign| {
        String::from_iter(diff.split_inclusive('\n').filter(|it| !it.starts_with(sign)).map(|it| &it[1..]))
    };
    code.replace(&without('+'), &without('-'))
}

#[test]
fn tutorial_shows_the_code_of_this_crate() {
    let ([library, main], [in_library, in_main]) = (&blocks("rust")[..], &blocks("diff")[..]) else {
        panic!("there are two files, and a change to each")
    };
    assert_eq!(*library, include_str!("../../../xtask/template/src/lib.rs"));
    assert_eq!(patched(library, in_library), include_str!("../src/lib.rs"));
    assert_eq!(patched(main, in_main), include_str!("../src/main.rs"));
    assert_eq!(blocks("tcl"), [include_str!("../jobs/write.tcl"), include_str!("../jobs/read.tcl")]);
    assert!(include_str!("../schemas.txt").starts_with(include_str!("../../../xtask/template/schemas.txt")));
}

#[test]
fn tutorial_jobs_print_what_it_says() {
    let folder = tempfile::tempdir().unwrap();
    let job = |name: &str, options: &[&str], variables: &[(&str, &str)]| {
        let mut job = Command::new(env!("CARGO_BIN_EXE_hit"));
        job.arg(format!("{}/jobs/{name}.tcl", env!("CARGO_MANIFEST_DIR"))).args(options).current_dir(&folder);
        let output = job.env_remove("VERSION").envs(variables.iter().copied()).output().unwrap();
        let summary = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{summary}");
        String::from_iter(summary.split_inclusive('\n').filter(|line| line.starts_with("result")))
    };
    job("write", &[], &[("RUN", "1"), ("VERSION", "1")]);
    let first = job("read", &[], &[]);
    assert!(folder.path().join("read-results.h5").exists());
    job("write", &[], &[("RUN", "2")]);
    assert_eq!(blocks("text"), [first, job("read", &["--force"], &[])]);
}
