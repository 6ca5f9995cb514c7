//! Hands on what is found as it is found, and counts the problems.

use std::collections::HashSet;
use std::fmt::{self, Display};

use crate::{ErrorKind, Result};

/// Something that [`verify`](crate::verify) has found.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Finding {
    /// What sort of thing it is.
    pub kind: FindingKind,
    /// Where it is, and what.
    pub text: String,
}

/// What sort of thing a [`Finding`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FindingKind {
    /// Stored data contradicts its checksum or its description, or cannot be what it claims.
    Damaged,
    /// A file is not there, or is of another format.
    Unreadable,
    /// Two streams each have events that the other lacks, or other sync values for the same.
    OutOfStep,
    /// Two streams that seem to belong together hold events of different births.
    Mixed,
    /// Events are held twice.
    Doubled,
    /// Shards of a job are missing.
    Missing,
    /// Something worth knowing, which is no fault.
    Note,
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = match self.kind {
            FindingKind::Damaged => "damaged",
            FindingKind::Unreadable => "unreadable",
            FindingKind::OutOfStep => "out of step",
            FindingKind::Mixed => "mixed",
            FindingKind::Doubled => "doubled",
            FindingKind::Missing => "missing",
            FindingKind::Note => "note",
        };
        write!(f, "{label}: {}", self.text)
    }
}

pub(super) struct Report<'a> {
    found: &'a mut dyn FnMut(&Finding),
    /// Several checks may meet the same damage.
    said: HashSet<Finding>,
}

impl<'a> Report<'a> {
    pub fn new(found: &'a mut dyn FnMut(&Finding)) -> Self {
        Self { found, said: HashSet::new() }
    }

    /// The value of `result`. An error is reported instead.
    pub fn take<T>(&mut self, result: Result<T>) -> Option<T> {
        let kind = |kind| match kind {
            ErrorKind::Damaged | ErrorKind::Mismatch => FindingKind::Damaged,
            _ => FindingKind::Unreadable,
        };
        result.map_err(|error| self.say(kind(error.kind()), error)).ok()
    }

    pub fn say(&mut self, kind: FindingKind, text: impl Display) {
        let finding = Finding { kind, text: text.to_string() };
        if !self.said.contains(&finding) {
            (self.found)(&finding);
            self.said.insert(finding);
        }
    }

    pub fn problems(&self) -> u64 {
        self.said.iter().filter(|finding| finding.kind != FindingKind::Note).count() as u64
    }
}
