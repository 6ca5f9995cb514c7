//! Where events first existed.

use std::fmt::Display;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// Where some events first existed: one process of a job that reads no events, or one tree of a ROOT file.
///
/// A clone is the same birth.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Record", into = "Record")]
pub struct Birth(Arc<Record>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Record {
    id: Uuid,
    key: u64,
    place: String,
    /// For events from a stream of format 1: the lineages that the stream was merged from, or else its own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    lineages: Vec<u64>,
}

impl Birth {
    /// A birth that no other is. `place` describes it to people, and `key` is as in [`key`](Self::key).
    pub fn new(place: impl Display, key: u64) -> Self {
        Record { id: Uuid::new_v4(), key, place: place.to_string(), lineages: Vec::new() }.into()
    }

    /// The birth `id`, for events that come with a name of their own.
    pub fn with_id(id: Uuid, place: impl Display) -> Self {
        let (high, low) = id.as_u64_pair();
        Record { id, key: high ^ low, place: place.to_string(), lineages: Vec::new() }.into()
    }

    /// A new birth in this process, which is described by its command line.
    pub fn here() -> Self {
        let words: Vec<_> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
        Self::with_id(Uuid::new_v4(), words.join(" "))
    }

    /// Format 1 has no identities, but streams of one *lineage* hold the same events in the same order.
    pub(crate) fn presumed(lineage: u64, parts: Vec<u64>) -> Self {
        let lineages = if parts.is_empty() { vec![lineage] } else { parts };
        let id = Uuid::from_u64_pair(0, lineage);
        Record { id, key: lineage, place: "a stream of format 1".into(), lineages }.into()
    }

    /// Tells it from all others.
    #[inline]
    pub fn id(&self) -> Uuid {
        self.0.id
    }

    /// What random numbers depend on, beside an event's index. All shards of a job have the same.
    #[inline]
    pub fn key(&self) -> u64 {
        self.0.key
    }

    /// Describes it to people.
    pub fn place(&self) -> &str {
        &self.0.place
    }

    /// Whether it only stands in for an unknown birth, so that the same events may have another one elsewhere.
    pub fn is_presumed(&self) -> bool {
        !self.0.lineages.is_empty()
    }

    pub(crate) fn lineages(&self) -> &[u64] {
        &self.0.lineages
    }
}

impl PartialEq for Birth {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.id() == other.id()
    }
}

impl Eq for Birth {}

impl From<Record> for Birth {
    fn from(record: Record) -> Self {
        Self(Arc::new(record))
    }
}

impl From<Birth> for Record {
    fn from(birth: Birth) -> Self {
        Arc::unwrap_or_clone(birth.0)
    }
}
