//! Results: named histograms. Each job's contribution is kept apart, and they are added when they are read.

use std::collections::{BTreeMap, BTreeSet};

use hdf5_back::{Context, Group, Reader, Writer};
use roo_arrays::{Histogram, HistogramParts};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{Error, ErrorKind, EventFile, Result};

pub(super) const SERIES: &str = "_results";

/// Comes before the name of a result, once for each later job that made one of that name.
const EARLIER: &str = "earlier/";

#[derive(Default)]
pub(super) struct Results {
    own: BTreeMap<String, Histogram>,
    /// By name and contributor, so that a sum does not depend on the order of the inputs.
    inherited: BTreeMap<String, BTreeMap<Uuid, Contribution>>,
}

struct Contribution {
    /// How many later jobs, one reading the other's output, made a result of this name.
    age: u16,
    histogram: Histogram,
}

/// An entry of the series.
#[derive(Serialize, Deserialize)]
struct Stored {
    name: String,
    job: Uuid,
    age: u16,
    histogram: HistogramParts,
}

impl Results {
    pub(super) fn put(&mut self, name: &str, histogram: Histogram) {
        self.own.insert(name.to_owned(), histogram);
    }

    pub(super) fn add(&mut self, file: &EventFile) -> Result<()> {
        let root = file.top()?;
        let mut entries = Reader::<Stored>::open(root, SERIES)?;
        for entry in 0..entries.entries() {
            let absent = || ErrorKind::Damaged.because(format!("result {entry} is absent")).at(root.place());
            let Stored { name, job, age, histogram } = entries.get(entry)?.ok_or_else(absent)?;
            let histogram =
                Histogram::try_from(histogram).at(|| format!("{}, result {name}", root.place()))?;
            self.add_one(&name, job, age, histogram);
        }
        Ok(())
    }

    pub(super) fn add_one(&mut self, name: &str, contributor: Uuid, age: u16, histogram: Histogram) {
        let contributions = self.inherited.entry(name.to_owned()).or_default();
        let known = contributions.entry(contributor).or_insert(Contribution { age, histogram });
        // It may come both from a parent and from a skim whose job made this result again.
        known.age = known.age.max(age);
    }

    /// The contributions of the inputs, each after its name, contributor and present age.
    fn aged(&self) -> impl Iterator<Item = (&str, Uuid, u16, &Histogram)> {
        self.inherited.iter().flat_map(|(name, contributions)| {
            let later = u16::from(self.own.contains_key(name));
            let age = move |it: &Contribution| it.age.saturating_add(later);
            contributions.iter().map(move |(job, it)| (name.as_str(), *job, age(it), &it.histogram))
        })
    }

    pub(super) fn names(&self) -> Vec<String> {
        let inherited = self.aged().map(|(name, _, age, _)| full_name(name, age));
        BTreeSet::from_iter(inherited.chain(self.own.keys().cloned())).into_iter().collect()
    }

    pub(super) fn total(&self, wanted: &str) -> Result<Histogram> {
        let inherited =
            self.aged().filter(|&(name, _, age, _)| wanted.ends_with(name) && full_name(name, age) == wanted);
        let mut parts = self.own.get(wanted).into_iter().chain(inherited.map(|(.., histogram)| histogram));
        let mut total = parts.next().ok_or_else(|| Error::unknown("result", wanted, self.names()))?.clone();
        parts.try_for_each(|part| total.add(part)).at(|| format!("result {wanted}"))?;
        Ok(total)
    }

    /// Says whether there was any to write.
    pub(super) fn write(&self, job: Uuid, root: &Group) -> Result<bool> {
        if self.own.is_empty() && self.inherited.is_empty() {
            return Ok(false);
        }
        let mut entries = Writer::create(root, SERIES)?;
        let own = self.own.iter().map(|(name, histogram)| (name.as_str(), job, 0, histogram));
        for (name, job, age, histogram) in self.aged().chain(own) {
            entries.push(&Stored { name: name.to_owned(), job, age, histogram: histogram.clone().into() })?;
        }
        entries.finish().map(|()| true)
    }
}

fn full_name(name: &str, age: u16) -> String {
    EARLIER.repeat(age.into()) + name
}
