//! A folder in which the example's jobs run.

use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};

use roo_modules::{Event, Job, Parallel, Parameters, Result, Verdict};

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Runs these scripts of the example on `events` events of `sample`.
    pub fn run(&self, sample: &str, events: u32, scripts: &[&str]) {
        for script in scripts {
            let mut program = Command::new(env!("CARGO_BIN_EXE_edm"));
            program.arg(format!("{}/jobs/{script}.tcl", env!("CARGO_MANIFEST_DIR"))).arg("--seed=1");
            program.current_dir(&self.0).env("EVENTS", events.to_string()).env("SAMPLE", sample);
            let output = program.output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        }
    }

    /// A job that reads each stream from the file `SAMPLE-SUFFIX.h5`.
    pub fn job(&self, sample: &str, streams: &[(&str, &str)]) -> Result<Job> {
        let mut job = Job::new()?;
        streams.iter().try_for_each(|(stream, suffix)| job.input()?.add_stream(stream, suffix))?;
        job.input()?.add_collection(self.path(sample));
        Ok(job)
    }
}

/// Runs `modules` and then an update, and gives what `see` says of each event.
pub fn look<T: Send + 'static>(
    mut job: Job,
    modules: &[&str],
    see: fn(&Event) -> Result<T>,
) -> Result<Vec<T>> {
    struct Look<T>(Arc<Mutex<Vec<(u64, T)>>>, fn(&Event) -> Result<T>);

    impl<T: 'static> Parallel for Look<T> {
        fn new(_: &mut Parameters) -> Self {
            unreachable!("it is added with its closure")
        }

        fn event(&self, event: &mut Event) -> Result<Verdict> {
            let seen = self.1(event)?;
            self.0.lock().unwrap().push((event.index(), seen));
            Ok(Verdict::Pass)
        }
    }

    let seen = Arc::new(Mutex::new(Vec::new()));
    let shared = seen.clone();
    job.add_parallel("Look", move |_| Look(shared.clone(), see))?;
    job.create_path("Looking", &[&["RooCreateCM"], modules, &["RooEventUpdate", "Look"]].concat())?;
    job.run()?;
    let mut seen = std::mem::take(&mut *seen.lock().unwrap());
    seen.sort_by_key(|(index, _)| *index);
    Ok(seen.into_iter().map(|(_, seen)| seen).collect())
}
