//! Columns in several datasets. A chunk can move to another file undecoded only if it keeps its place in its
//! dataset, so a merged column is a run of *segments*, and a virtual dataset shows them to other programs as one.
//!
//! `docs/production.md` describes the bytes. We read by the group's own list of segments, and never open a virtual
//! dataset except to check it.

mod datasets;
mod writer;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub(super) use datasets::Datasets;
pub(crate) use writer::SegmentWriter;

use super::{ChunkReader, Element};
use crate::format::Part;
use crate::{Context, ErrorKind, Group, Result};

/// The top-level group that holds all segments. It is no stream, and no stream may have its name.
pub const SEGMENTS_GROUP: &str = "_segments";

const ATTRIBUTE: &str = "segments";

/// For each column of a group that has segments, the element at which each of them ends.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Segments(BTreeMap<String, Vec<u64>>);

impl Segments {
    pub(crate) fn of(group: &Group) -> Result<Self> {
        let segments: Self = group.description(ATTRIBUTE)?.unwrap_or_default();
        match segments.0.iter().find(|(_, ends)| ends.is_empty() || !ends.is_sorted()) {
            Some((name, _)) => {
                Err(ErrorKind::Damaged.because("its segments do not ascend").at(group.place_of(name)))
            }
            None => Ok(segments),
        }
    }

    pub(crate) fn describe(&self, group: &Group) -> Result<()> {
        if self.0.is_empty() { Ok(()) } else { group.describe(ATTRIBUTE, self) }
    }

    /// The datasets that hold the data of the member `name` of `group`.
    pub(crate) fn datasets(&self, group: &Group, name: String) -> Vec<String> {
        match self.0.get(&name) {
            Some(ends) => (0..ends.len()).map(|number| path(group, &name, number)).collect(),
            None => vec![name],
        }
    }

    /// Checks that other programs see each column's segments. HDF5 would give zeros for one that it cannot find.
    pub(crate) fn verify(&self, group: &Group) -> Result<()> {
        self.0.iter().try_for_each(|(name, ends)| {
            let shown = group.dataset(name).and_then(|dataset| Ok((dataset.virtual_parts()?, dataset)));
            let (shown, dataset) = shown.at(|| group.place_of(name))?;
            let is_same = dataset.len() == start(ends, ends.len())
                && match shown {
                    Some(shown) => shown.into_iter().eq(parts(group, name, ends)),
                    None => self.is_copied(group, name, Element::Cell(dataset.width() as usize))?,
                };
            let differs =
                || ErrorKind::Damaged.because("it does not show its segments").at(group.place_of(name));
            is_same.then_some(()).ok_or_else(differs)
        })
    }

    /// Whether the dataset `name` holds the same as its segments. `h5repack` may make such a one of a virtual dataset.
    fn is_copied(&self, group: &Group, name: &str, element: Element) -> Result<bool> {
        const STEP: u64 = 64 << 10;
        let mut segments = ChunkReader::open(group, self, name, element)?;
        let mut copy = ChunkReader::open(group, &Self::default(), name, element)?;
        for start in (0..copy.len()).step_by(STEP as usize) {
            let (range, mut ours, mut theirs) =
                (start..copy.len().min(start + STEP), Vec::<u8>::new(), Vec::<u8>::new());
            segments.read(range.clone(), &mut ours)?;
            copy.read(range, &mut theirs)?;
            if ours != theirs {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn path(group: &Group, name: &str, number: usize) -> String {
    format!("/{SEGMENTS_GROUP}{}/{name}/{number}", group.path())
}

fn start(ends: &[u64], number: usize) -> u64 {
    ends[..number].last().copied().unwrap_or(0)
}

/// The parts of a column's virtual dataset.
fn parts(group: &Group, name: &str, ends: &[u64]) -> impl Iterator<Item = Part> {
    // HDF5 takes the name of a source for a format.
    let source = |number| path(group, name, number).replace('%', "%%");
    (0..ends.len()).map(move |number| Part {
        file: ".".to_owned(),
        dataset: source(number),
        elements: start(ends, number)..ends[number],
    })
}
