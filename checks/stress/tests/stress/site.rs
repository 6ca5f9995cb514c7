//! A folder in which shell lines run, with our programs on the path.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Output, Stdio};
use std::{env, fs};

pub struct Site(tempfile::TempDir);

/// How a line ended.
pub struct Ran {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Site {
    /// It starts with the job scripts, and an empty folder `out`.
    pub fn new() -> Self {
        let site = Self(tempfile::tempdir().unwrap());
        site.ok(r#"cp "$CARGO_MANIFEST_DIR"/jobs/*.tcl . && mkdir out"#);
        site
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The names in the folder `out`, sorted.
    pub fn written(&self) -> Vec<String> {
        let names = fs::read_dir(self.path("out")).unwrap().map(|entry| entry.unwrap().file_name());
        let mut names: Vec<_> = names.map(|name| format!("out/{}", name.display())).collect();
        names.sort();
        names
    }

    pub fn command(&self, line: &str) -> Command {
        // Cargo names only a package's own programs, but builds the others beside them.
        let programs = Path::new(env!("CARGO_BIN_EXE_roo-stress-job")).parent().unwrap();
        assert!(programs.join("roo").exists(), "these tests run roo: add --workspace");
        let mut command = Command::new("sh");
        command.args(["-c", line]).current_dir(&self.0).env_remove("RUST_LOG").env("RUST_BACKTRACE", "0");
        command.env("PATH", format!("{}:{}", programs.display(), env::var("PATH").unwrap()));
        command.env("CARGO_MANIFEST_DIR", env!("CARGO_MANIFEST_DIR"));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// A line that hangs ends with the status 124.
    pub fn run(&self, line: &str) -> Ran {
        self.command(r#"exec timeout 300 sh -c "$0""#).arg(line).output().unwrap().into()
    }

    /// What a line prints. It must succeed.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        let ran = self.run(line);
        assert!(ran.status.success(), "{line}: {ran}");
        ran.stdout
    }

    /// The line must fail, and say `cause`.
    #[track_caller]
    pub fn fails(&self, line: &str, cause: &str) {
        let ran = self.run(line);
        assert!(ran.failed_with(cause), "{line}: {ran}");
    }

    /// Whether this system can run `line`. If not, the test is skipped, except in CI.
    pub fn supports(&self, line: &str) -> bool {
        let ran = self.run(line);
        if !ran.status.success() {
            assert!(env::var_os("CI").is_none(), "{line}: {ran}");
            eprintln!("skipped: {line}: {ran}");
        }
        ran.status.success()
    }
}

impl Ran {
    /// Whether it failed in good order, and said `cause`.
    pub fn failed_with(&self, cause: &str) -> bool {
        self.status.code() == Some(1) && self.stderr.contains(cause) && !self.stderr.contains("panicked")
    }
}

impl From<Output> for Ran {
    fn from(Output { status, stdout, stderr }: Output) -> Self {
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self { status, stdout, stderr }
    }
}

impl Display for Ran {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {:.400}", self.status, self.stderr.trim_end().replace('\n', " | "))
    }
}
