//! All that two runs of one job with one seed have in common, as text.

use std::collections::HashMap;
use std::fmt::Write;
use std::fs;

use roo_store::{EventFile, Options, Records, Result};

use crate::site::Site;
use crate::trials::require;

/// The files in a folder.
pub struct Portrait(Vec<String>);

/// Births, productions and jobs are drawn anew in each run, so they are numbered as they first appear.
#[derive(Default)]
struct Painter {
    text: String,
    numbers: HashMap<String, usize>,
}

impl Portrait {
    pub fn of(site: &Site, folder: &str) -> Self {
        let mut paths =
            Vec::from_iter(fs::read_dir(site.path(folder)).unwrap().map(|entry| entry.unwrap().path()));
        paths.sort();
        let mut painter = Painter::default();
        for path in paths {
            let name = path.file_name().unwrap().to_str().unwrap();
            painter.line(format!("file {name}"));
            if name.ends_with(".txt") {
                painter.text += &fs::read_to_string(&path).unwrap();
            } else if let Err(error) =
                EventFile::open(&path, &Options::default()).and_then(|file| painter.file(&file))
            {
                painter.line(error.to_string());
            }
        }
        Self(painter.text.lines().map(str::to_owned).collect())
    }

    /// Names the first line in which `other` differs.
    pub fn compare(&self, other: &Self) -> Result<(), String> {
        let at = self.0.iter().zip(&other.0).take_while(|(ours, theirs)| ours == theirs).count();
        let [ours, theirs] =
            [self, other].map(|portrait| portrait.0.get(at).map_or("the end", String::as_str));
        require(self.0 == other.0, format!("line {at} is `{theirs:.300}`, and not `{ours:.300}`"))
    }

    pub fn has(&self, text: &str) -> bool {
        self.0.iter().any(|line| line.contains(text))
    }
}

impl Painter {
    fn line(&mut self, line: String) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn number(&mut self, name: impl serde::Serialize) -> usize {
        let next = self.numbers.len();
        *self.numbers.entry(serde_json::to_string(&name).unwrap()).or_insert(next)
    }

    fn file(&mut self, file: &EventFile) -> Result<()> {
        for stream in file.streams()? {
            let (mut identities, mut runs) = (stream.identity_reader()?, stream.run_reader()?);
            self.line(format!("stream {} of {} births", stream.name(), stream.identities().births().len()));
            for entry in 0..stream.entries() {
                let (birth, index) = identities.read(entry..entry + 1)?;
                let (number, run) = (self.number(birth.id()), runs.at(entry)?.1);
                self.line(format!(
                    "event {:?} of birth {number} with key {}, run {run:?}",
                    index.get(0),
                    birth.key()
                ));
            }
            for branch in stream.branches()? {
                for span in branch.spans() {
                    let origins = span.targets.iter().map(Option::as_ref).chain([Some(&span.origin)]);
                    let origins = Vec::from_iter(origins.map(|origin| self.number(origin)));
                    self.line(format!("branch {} from {} has {origins:?}", branch.name(), span.from));
                }
                let series = branch.series().unwrap();
                let mut reader = series.reader(series.ty())?;
                for entry in 0..series.entries() {
                    let is_present = reader.entry(entry)?.is_some();
                    self.line(format!(
                        "{:?}",
                        is_present.then(|| reader.read(entry..entry + 1)).transpose()?
                    ));
                }
            }
        }
        for shard in file.shards() {
            let number = self.number(shard.process);
            self.line(format!("{shard} by {number}: {:?}", shard.part));
        }
        for job in file.history()? {
            let number = self.number(job.id);
            self.line(format!("job {number} with seed {:?} read {:?}", job.seed, job.inputs));
        }
        let mut records = Records::default();
        records.add_totals(file)?;
        self.line(format!("luminosity {:?}", records.get_all::<f64>("luminosity")?));
        self.line(format!("events left out: {}", records.events_left_out()));
        for name in records.result_names() {
            self.line(format!("{name}: {:?}", records.result(&name)?));
        }
        Ok(())
    }
}
