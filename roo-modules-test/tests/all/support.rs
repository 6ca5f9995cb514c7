use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use expect_test::Expect;
use roo_scribes::{EventFile, Options};

/// A folder that jobs run in. Their scripts may use what `helpers.tcl` defines.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.put("helpers.tcl", include_str!("helpers.tcl"));
        folder
    }

    /// A folder in which each of `scripts` has run.
    #[track_caller]
    pub fn after(scripts: &[&str]) -> Self {
        let folder = Self::new();
        scripts.iter().for_each(|script| drop(folder.run(&[], script)));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn put(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::write(self.path(name), text).unwrap();
    }

    pub fn open(&self, name: &str) -> EventFile {
        EventFile::open(self.path(name), &Options::default()).unwrap()
    }

    /// The job program, to be run here.
    pub fn program(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_roo-modules-write"));
        command
            .current_dir(&self.0)
            .env("EVENT_STORE", ".")
            .env_remove("RUST_LOG")
            .env("RUST_BACKTRACE", "0");
        command
    }

    /// The job program with `script` as `job.tcl`.
    pub fn job(&self, script: &str) -> Command {
        self.put("job.tcl", format!("source helpers.tcl; {}", script.trim_start()));
        let mut command = self.program();
        command.arg("job.tcl");
        command
    }

    /// Runs a job that must succeed, and returns its [`transcript`].
    #[track_caller]
    pub fn run(&self, arguments: &[&str], script: &str) -> String {
        transcript(self.job(script).args(arguments), true)
    }

    /// Checks the output, the log and the summary of a job.
    #[track_caller]
    pub fn reports(&self, script: &str, expected: Expect) {
        expected.assert_eq(&self.run(&[], script));
    }

    /// Runs a job that must succeed, and returns what it prints before its summary.
    #[track_caller]
    pub fn printout(&self, script: &str) -> String {
        let transcript = self.run(&[], script);
        let lines = transcript.split_inclusive('\n');
        lines
            .take_while(|line| !line.starts_with("events: ") && !line.starts_with("info: no event"))
            .collect()
    }

    #[track_caller]
    pub fn prints(&self, script: &str, expected: Expect) {
        expected.assert_eq(&self.printout(script));
    }

    /// Checks the error of a job, which must fail and, even with `--force`, leave every file as it was.
    #[track_caller]
    pub fn fails(&self, script: &str, expected: Expect) {
        let mut job = self.job(script);
        let before = self.files();
        let transcript = transcript(job.arg("--force"), false);
        assert!(self.files() == before, "files have changed: {:?}", self.files().keys());
        expected.assert_eq(transcript.lines().last().unwrap().strip_prefix("error: ").expect(&transcript));
    }

    pub fn files(&self) -> BTreeMap<String, Vec<u8>> {
        let paths = fs::read_dir(&self.0).unwrap().map(|entry| entry.unwrap().path());
        let name = |path: &Path| path.file_name().unwrap().to_string_lossy().into_owned();
        paths.filter(|path| path.is_file()).map(|path| (name(&path), fs::read(&path).unwrap())).collect()
    }
}

/// Standard output and then standard error, without times, sizes, the seed, the table of modules and places in `helpers.tcl`.
#[track_caller]
pub fn transcript(command: &mut Command, succeeds: bool) -> String {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(i32::from(!succeeds)), "{stdout}{stderr}");
    let steady = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        ["module", .., "s"] | ["seed", _] | ["serial", ..] | ["0", "warnings"] => String::new(),
        [count, "event" | "events", "in", _, "s"] => format!("events: {count}\n"),
        ["file", ref name @ .., _, _] => format!("file {}\n", name.join(" ")),
        ["error:", place, "(from", _, ref cause @ ..] if place.starts_with("helpers.tcl") => {
            format!("error: {}\n", cause.join(" "))
        }
        ref words => words.join(" ") + "\n",
    };
    stdout + &stderr.lines().map(steady).collect::<String>()
}
