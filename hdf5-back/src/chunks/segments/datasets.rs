//! The datasets that hold a column: one, or its segments, of which only a few are open.

use std::sync::Arc;

use parking_lot::Mutex;

use super::{Segments, path, start};
use crate::chunks::Element;
use crate::chunks::stored::Stored;
use crate::{Context, ErrorKind, Group, Result};

/// Readers may be on both sides of a border, and one segment ahead.
const OPEN_SEGMENTS: usize = 3;

pub(in crate::chunks) enum Datasets {
    One(Arc<Stored>),
    Segments(Box<Segmented>),
}

pub(in crate::chunks) struct Segmented {
    group: Group,
    name: String,
    element: Element,
    ends: Vec<u64>,
    /// With their numbers, the latest first.
    open: Mutex<Vec<(usize, Arc<Stored>)>>,
}

impl Datasets {
    pub fn open(
        group: &Group,
        segments: &Segments,
        name: &str,
        element: Element,
        place: &str,
    ) -> Result<Self> {
        let Some(ends) = segments.0.get(name) else {
            return open(group, name, element, place.to_owned()).map(Self::One);
        };
        let (group, name, ends) = (group.clone(), name.to_owned(), ends.clone());
        let segments =
            Self::Segments(Segmented { group, name, element, ends, open: Mutex::default() }.into());
        segments.get(0)?;
        Ok(segments)
    }

    /// The number of elements.
    pub fn len(&self) -> u64 {
        match self {
            Self::One(dataset) => dataset.len(),
            Self::Segments(segments) => start(&segments.ends, segments.ends.len()),
        }
    }

    pub fn count(&self) -> usize {
        if let Self::Segments(segments) = self { segments.ends.len() } else { 1 }
    }

    /// The element that the dataset `number` begins at, and the dataset.
    pub fn get(&self, number: usize) -> Result<(u64, Arc<Stored>)> {
        match self {
            Self::One(dataset) => Ok((0, dataset.clone())),
            Self::Segments(segments) => Ok((start(&segments.ends, number), segments.get(number)?)),
        }
    }

    /// Like [`get`](Self::get), for the dataset with the element `position`.
    pub fn at(&self, position: u64) -> Result<(u64, Arc<Stored>)> {
        match self {
            Self::One(_) => self.get(0),
            Self::Segments(segments) => self.get(segments.ends.partition_point(|&end| end <= position)),
        }
    }
}

impl Segmented {
    fn get(&self, number: usize) -> Result<Arc<Stored>> {
        let mut known = self.open.lock();
        if let Some((_, segment)) = known.iter().find(|(other, _)| *other == number) {
            return Ok(segment.clone());
        }
        let path = path(&self.group, &self.name, number);
        let segment = open(&self.group, &path, self.element, self.group.place_of(&path))?;
        let listed = self.ends[number] - start(&self.ends, number);
        if listed != segment.len() {
            return Err(segment.damaged(&format!("it has {} elements instead of {listed}", segment.len())));
        }
        known.truncate(OPEN_SEGMENTS - 1);
        known.insert(0, (number, segment.clone()));
        Ok(segment)
    }
}

fn open(group: &Group, path: &str, element: Element, place: String) -> Result<Arc<Stored>> {
    let check = || {
        let dataset = group.dataset(path)?;
        dataset.check_chunk_count()?;
        match element {
            Element::Scalar(scalar) if dataset.scalar() != Some(scalar) => {
                Err(ErrorKind::Damaged.because(format!("not a list of little-endian {scalar}")))
            }
            Element::Cell(_) if !dataset.is_plain() => Err(ErrorKind::Damaged.because("not a list of cells")),
            _ => Ok(dataset),
        }
    };
    Stored::new(Box::new(check().at(|| &place)?), element.width(), place).map(Arc::new)
}
