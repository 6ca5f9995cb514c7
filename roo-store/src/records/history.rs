//! The jobs that led to a file. Shards have one script, which is kept once, in memory and in the file.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::SystemTime;

use hdf5_back::{Context, Group, Reader, Series, Writer};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{Compression, ErrorKind, EventFile, Result};

pub(super) const SERIES: &str = "_history";

/// One job in a file's history.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct JobRecord {
    /// Tells this job from all others.
    pub id: Uuid,
    /// When it started, in seconds since 1970.
    pub started: u64,
    /// Its command line.
    pub program: Vec<String>,
    /// The scripts that configured it.
    pub script: Arc<str>,
    /// The value of each parameter, as `Module.parameter` and its text.
    pub parameters: Vec<(String, String)>,
    /// The files that it read.
    pub inputs: Vec<String>,
    /// The seed of its random numbers, if it ran modules.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
}

/// An entry of the series.
#[derive(Serialize, Deserialize)]
struct Stored {
    #[serde(flatten)]
    job: JobRecord,
    /// The earlier entry that has this job's script.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    script_of: Option<usize>,
}

impl JobRecord {
    pub(super) fn of_this_process() -> Self {
        let started = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let program = std::env::args_os().map(|argument| argument.to_string_lossy().into_owned()).collect();
        Self { id: Uuid::new_v4(), started, program, ..Self::default() }
    }
}

impl EventFile {
    /// The jobs that made this file and its inputs, the latest last.
    pub fn history(&self) -> Result<Vec<JobRecord>> {
        read(self, &mut HashSet::new())
    }

    /// How the file is compressed. For a ROOT file it is the default.
    pub fn compression(&self) -> Result<Compression> {
        let Some(file) = self.file() else { return Ok(Compression::default()) };
        let history = Series::open(file.root().group("series", SERIES)?)?;
        Ok(history.compression()?.unwrap_or_default())
    }
}

/// Jobs with one of `scripts` share its text. New scripts are added.
fn read(file: &EventFile, scripts: &mut HashSet<Arc<str>>) -> Result<Vec<JobRecord>> {
    let Some(root) = file.file().map(hdf5_back::File::root) else { return Ok(Vec::new()) };
    let place = || format!("{}, history", root.place());
    let mut entries = Reader::<String>::open(root, SERIES)?;
    let mut jobs: Vec<JobRecord> = Vec::new();
    for entry in 0..entries.entries() {
        let stored = serde_json::from_str(&entries.get(entry)?.unwrap_or_default());
        let Stored { mut job, script_of } =
            stored.map_err(|error| ErrorKind::Damaged.because(error)).at(place)?;
        if let Some(earlier) = script_of {
            let missing =
                || ErrorKind::Damaged.because(format!("job {entry} has the script of no earlier job"));
            job.script = jobs.get(earlier).ok_or_else(missing).at(place)?.script.clone();
        } else if let Some(known) = scripts.get(&job.script) {
            job.script = known.clone();
        } else {
            scripts.insert(job.script.clone());
        }
        jobs.push(job);
    }
    Ok(jobs)
}

/// The jobs behind the inputs, each once.
#[derive(Default)]
pub(super) struct History {
    jobs: Vec<JobRecord>,
    ids: HashSet<Uuid>,
    scripts: HashSet<Arc<str>>,
}

impl History {
    pub(super) fn jobs(&self) -> &[JobRecord] {
        &self.jobs
    }

    pub(super) fn add(&mut self, file: &EventFile) -> Result<()> {
        let jobs = read(file, &mut self.scripts)?;
        self.jobs.extend(jobs.into_iter().filter(|job| self.ids.insert(job.id)));
        Ok(())
    }

    pub(super) fn write(&self, last: &JobRecord, root: &Group) -> Result<()> {
        let mut entries = Writer::create(root, SERIES)?;
        // Equal scripts share their text, so its address stands for it.
        let mut first_with = HashMap::new();
        for (entry, job) in self.jobs.iter().chain([last]).enumerate() {
            let first = *first_with.entry(Arc::as_ptr(&job.script)).or_insert(entry);
            let mut stored = Stored { job: job.clone(), script_of: None };
            if first < entry && !job.script.is_empty() {
                stored.job.script = Arc::default();
                stored.script_of = Some(first);
            }
            entries
                .push(&serde_json::to_string(&stored).map_err(|error| ErrorKind::Invalid.because(error))?)?;
        }
        entries.finish()
    }
}
