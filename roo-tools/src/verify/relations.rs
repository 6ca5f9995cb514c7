//! Finds which of many streams belong together. The files of other runs or shards may be among them, in any order.
//!
//! Each stream gets one partner of every other name: one of its lineage, or else the one in its file, or else one
//! that has some of its events. Streams that are left over are paired with each other, and so get reported.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use hdf5_back::{Options, Result, Uuid};
use indexmap::IndexMap;
use roo_store::EventFile;
use roo_store::{JobRecord, Key, KeyReader, Keys, Lineage, Stream};

use super::Report;

/// Events of a stream that are looked for in the others.
const PROBES: u64 = 32;

/// The streams of all files, none of which it keeps open.
pub struct Catalogue<'a> {
    options: Options,
    streams: Vec<Known<'a>>,
    by_name: IndexMap<String, Vec<usize>>,
}

struct Known<'a> {
    path: &'a Path,
    name: String,
    entries: u64,
    lineage: Lineage,
    has_sync: bool,
    history: HashSet<Uuid>,
}

impl<'a> Catalogue<'a> {
    pub fn new(options: &Options) -> Self {
        Self { options: options.clone(), streams: Vec::new(), by_name: IndexMap::new() }
    }

    pub fn add(&mut self, path: &'a Path, stream: &Stream, history: &[JobRecord]) {
        self.by_name.entry(stream.name().to_owned()).or_default().push(self.streams.len());
        self.streams.push(Known {
            path,
            name: stream.name().to_owned(),
            entries: stream.entries(),
            lineage: stream.lineage(),
            has_sync: !stream.sync_names().is_empty(),
            history: history.iter().map(|job| job.id).collect(),
        });
    }

    pub fn open(&self, number: usize) -> Result<Stream> {
        EventFile::open(self.streams[number].path, &self.options)?.stream(&self.streams[number].name)
    }

    /// The streams that belong together, by number. Each is also paired with itself.
    pub fn pairs(&self, report: &mut Report) -> BTreeSet<[usize; 2]> {
        let mut pairs = Pairs {
            all: (0..self.streams.len()).map(|it| [it, it]).collect(),
            met: HashSet::new(),
            catalogue: self,
        };
        let mut open = Vec::new();
        for (one, stream) in self.streams.iter().enumerate() {
            for (name, others) in self.by_name.iter().filter(|(name, _)| **name != stream.name) {
                match self.evident_partner(stream, others) {
                    Some(other) => pairs.add(one, other),
                    None if self.has_keys(one) => open.push((one, name.as_str())),
                    None => {}
                }
            }
        }

        let (hits, taken) = (self.probe(&open, report), pairs.met.clone());
        for &(one, name) in &open {
            let stream = &self.streams[one];
            let rank = |&other: &usize| {
                let hits = *hits.get(&[one, other])?;
                let kinship = stream.history.intersection(&self.streams[other].history).count();
                // Event numbers may repeat, so a stranger with a partner of its own is no candidate.
                (kinship > 0 || !taken.contains(&(other, &*stream.name))).then_some((kinship, hits, other))
            };
            if let Some((.., other)) = self.by_name[name].iter().filter_map(rank).max() {
                pairs.add(one, other);
            }
        }
        for &(one, name) in &open {
            let is_left = |&&other: &&usize| {
                self.has_keys(other) && !pairs.met.contains(&(other, &*self.streams[one].name))
            };
            if let Some(&other) =
                self.by_name[name].iter().find(is_left).filter(|_| !pairs.met.contains(&(one, name)))
            {
                pairs.add(one, other);
            }
        }
        pairs.all
    }

    fn has_keys(&self, number: usize) -> bool {
        self.streams[number].has_sync && self.streams[number].entries > 0
    }

    fn evident_partner(&self, stream: &Known, others: &[usize]) -> Option<usize> {
        let rank = |&number: &usize| {
            let other = &self.streams[number];
            let is_twin = other.lineage == stream.lineage && other.entries == stream.entries;
            let is_neighbour = other.path.as_os_str() == stream.path.as_os_str();
            (is_twin || is_neighbour && stream.has_sync && other.has_sync).then_some((is_neighbour, number))
        };
        others.iter().filter_map(rank).max().map(|best| best.1)
    }

    /// For streams that seek a partner of some name: how many of their probes each stream of that name has.
    fn probe(&self, open: &[(usize, &str)], report: &mut Report) -> HashMap<[usize; 2], u64> {
        let (mut probes, mut hits) = (HashMap::<Key, Vec<usize>>::new(), HashMap::new());
        for one in BTreeSet::from_iter(open.iter().map(|seeker| seeker.0)) {
            let step = self.streams[one].entries.div_ceil(PROBES);
            report.take(self.visit_keys(one, step, |key| probes.entry(key).or_default().push(one)));
        }
        let names = BTreeSet::from_iter(open.iter().map(|seeker| seeker.1));
        for &other in
            names.into_iter().flat_map(|name| &self.by_name[name]).filter(|&&other| self.has_keys(other))
        {
            let count = |key| {
                probes
                    .get(&key)
                    .into_iter()
                    .flatten()
                    .for_each(|&one| *hits.entry([one, other]).or_default() += 1)
            };
            report.take(self.visit_keys(other, 1, count));
        }
        hits
    }

    fn visit_keys(&self, number: usize, step: u64, mut visit: impl FnMut(Key)) -> Result<()> {
        let mut keys = KeyReader::open(&self.open(number)?)?;
        let mut entries = (0..self.streams[number].entries).step_by(step as usize);
        entries.try_for_each(|entry| keys.key(entry).map(|key| key.into_iter().for_each(&mut visit)))
    }
}

struct Pairs<'a> {
    catalogue: &'a Catalogue<'a>,
    all: BTreeSet<[usize; 2]>,
    /// Each stream with the name of each of its partners.
    met: HashSet<(usize, &'a str)>,
}

impl Pairs<'_> {
    fn add(&mut self, one: usize, other: usize) {
        let streams = &self.catalogue.streams;
        self.all.insert([one.min(other), one.max(other)]);
        self.met.extend([(one, &*streams[other].name), (other, &*streams[one].name)]);
    }
}
