//! Counts the events of all files together, to find those that are doubled or missing.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use uuid::Uuid;

use super::FindingKind;
use super::report::Report;
use crate::data_set::survey::Part;
use crate::data_set::{chains, duplicates};
use crate::{EventFile, JobRecord, Options, Result, Shards, Stream};

/// The streams of all files, none of which it keeps open.
#[derive(Default)]
pub(super) struct Census {
    pub streams: Vec<Known>,
    pub by_name: IndexMap<String, Vec<usize>>,
    shards: Shards,
}

pub(super) struct Known {
    pub part: Part,
    /// The jobs that led to it, its own last.
    pub history: Arc<[Uuid]>,
    pub is_bookkeeping: bool,
}

impl Census {
    pub fn add(
        &mut self,
        file: &Arc<EventFile>,
        streams: &[Stream],
        history: &[JobRecord],
        path: &Path,
        options: &Options,
    ) -> Result<()> {
        let parts = [Part::of_streams(file, streams, path, options, false)?];
        let bookkeeping = chains::bookkeeping(&parts, None);
        let history: Arc<[_]> = history.iter().map(|job| job.id).collect();
        for part in &parts[0] {
            self.by_name.entry(part.stream.clone()).or_default().push(self.streams.len());
            let is_bookkeeping = bookkeeping.contains(&*part.stream);
            self.streams.push(Known { part: part.clone(), history: history.clone(), is_bookkeeping });
        }
        self.shards.add(file.shards(), file.place());
        Ok(())
    }

    pub fn check(&self, report: &mut Report) {
        self.shards.overlap().inspect(|overlap| report.say(FindingKind::Doubled, overlap));
        // One shard alone is surely meant.
        self.shards.gap(2).inspect(|gap| report.say(FindingKind::Missing, gap));
        for numbers in self.by_name.values() {
            let streams: Vec<_> =
                numbers.iter().map(|&it| &self.streams[it]).filter(|it| !it.is_bookkeeping).collect();
            let mut entries_by_job = HashMap::<_, u64>::new();
            for stream in &streams {
                stream
                    .history
                    .last()
                    .inspect(|&job| *entries_by_job.entry(job).or_default() += stream.part.entries());
            }
            // A skim is given beside its parents to have its references checked, and is not meant to add to them.
            let is_skim = |stream: &&Known| {
                let earlier: HashSet<_> = stream.history.iter().rev().skip(1).collect();
                stream.part.entries() < earlier.into_iter().filter_map(|job| entries_by_job.get(job)).sum()
            };
            let (skims, others): (Vec<_>, Vec<_>) = streams.into_iter().partition(is_skim);
            for group in skims.chunks(1).chain([&others[..]]) {
                let parts: Vec<_> = group.iter().map(|stream| stream.part.clone()).collect();
                let overlap = report.take(duplicates::first_overlap(&parts)).flatten();
                overlap.inspect(|overlap| report.say(FindingKind::Doubled, overlap));
            }
        }
    }
}
