//! Luminosity masks.

use std::collections::BTreeMap;
use std::path::Path;

use crate::{Context, ErrorKind, Result};

/// The luminosity blocks to keep, as CMS publishes them: `{"273158": [[1, 1279]], "273302": [[1, 459]]}`.
///
/// Each range holds both its ends. It selects by the branches `run` and `luminosityBlock`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LumiMask {
    /// Each run and first block, with the last block. They are in order and do not overlap.
    ranges: Vec<((i64, i64), i64)>,
}

impl LumiMask {
    /// Reads the mask in a JSON file.
    pub fn read(path: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(path).at(|| path.display())?;
        Self::parse(&text).at(|| path.display())
    }

    /// Reads the mask in `json`.
    pub fn parse(json: &str) -> Result<Self> {
        let refuse = |cause: String| {
            ErrorKind::Invalid
                .because(format!("{cause}; a luminosity mask looks like {{\"273158\": [[1, 1279]]}}"))
        };
        let Runs(runs) = serde_json::from_str(json.trim_start_matches('\u{feff}'))
            .map_err(|error| refuse(error.to_string()))?;
        let mut ranges: Vec<((i64, i64), i64)> = Vec::new();
        for (run, mut blocks) in runs {
            blocks.sort_unstable();
            for (first, last) in blocks.into_iter().map(|(first, last)| (i64::from(first), i64::from(last))) {
                match ranges.last_mut() {
                    _ if first > last => {
                        return Err(refuse(format!("run {run} has the range [{first}, {last}]")));
                    }
                    Some(((before, _), end)) if *before == i64::from(run) && first <= *end => {
                        *end = last.max(*end)
                    }
                    _ => ranges.push(((run.into(), first), last)),
                }
            }
        }
        Ok(Self { ranges })
    }

    /// Whether it keeps this block of this run.
    pub fn contains(&self, run: i64, block: i64) -> bool {
        let before = &self.ranges[..self.ranges.partition_point(|(start, _)| *start <= (run, block))];
        before.last().is_some_and(|&((other, _), last)| other == run && block <= last)
    }
}

/// A run that is listed twice keeps the ranges of both.
struct Runs(BTreeMap<u32, Vec<(u32, u32)>>);

impl<'de> serde::Deserialize<'de> for Runs {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(BTreeMap::new()))
    }
}

impl<'de> serde::de::Visitor<'de> for Runs {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("runs, each with its ranges")
    }

    fn visit_map<A: serde::de::MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((run, ranges)) = map.next_entry::<u32, Vec<(u32, u32)>>()? {
            self.0.entry(run).or_default().extend(ranges);
        }
        Ok(self)
    }
}
