//! Where the objects of a thinned collection once were, for the references that were written before.

use std::ops::Range;

use hdf5_back::{Array, Layout, Scalar, Type};
use indexmap::IndexSet;
use roo_utils::{Origin, Production};

use crate::limits::MAX_TARGETS;
use crate::{Block, BranchBlock, Column, DataSet, ErrorKind, Outline, Result, Span, Wanted};

/// In one event, the collection `to` holds some objects of the collection `from`.
///
/// A stream keeps those of its branches in the branch [`BRANCH`](Self::BRANCH). The targets of a span there are pairs
/// of `from` and `to`, and an entry has the `places` of each pair.
#[derive(Clone, Debug, PartialEq)]
pub struct Move {
    /// The collection that was thinned, or one that it was thinned from.
    pub from: Origin,
    /// What was left.
    pub to: Origin,
    /// For each object of `to`, its index in `from`. They ascend.
    pub places: Vec<u32>,
}

impl DataSet {
    /// Whether any of its streams records moves.
    pub fn has_thinned_lists(&self) -> bool {
        let mut parts = (0..self.stream_names().len()).flat_map(|stream| &self.chain(stream).parts);
        parts.any(|part| part.branches.iter().any(|name| name == Move::BRANCH))
    }
}

impl Move {
    /// The name of the branch.
    pub const BRANCH: &str = "_thinned";

    /// What that branch is.
    pub fn outline() -> Outline {
        let ty = Type::list(Type::list(Type::Scalar(Scalar::U32)));
        Outline { name: Self::BRANCH.to_owned(), ty, class: None, layout: Layout::Columns, optional: false }
    }

    /// The index in `to` of object `index` of `from`, unless it was dropped.
    pub fn follow(&self, index: usize) -> Option<usize> {
        self.places.binary_search(&index.try_into().ok()?).ok()
    }

    /// The moves of value `at` of that branch's `array`, which lies in `span`.
    pub fn read(array: &Array, at: usize, span: &Span) -> Result<Vec<Self>> {
        let lists: Vec<Vec<u32>> = array.get(at)?;
        let damaged = || ErrorKind::Damaged.because("the record of a thinning is not sound");
        let read = |(number, places): (usize, Vec<u32>)| match span.targets.get(2 * number..2 * number + 2) {
            Some([Some(from), Some(to)]) if places.is_sorted_by(|one, next| one < next) => {
                Ok(Self { from: from.clone(), to: to.clone(), places })
            }
            _ => Err(damaged()),
        };
        lists.into_iter().enumerate().map(read).collect()
    }

    /// What a plan needs to read `column`, which is that branch.
    pub(crate) fn wanted(column: &Column) -> Wanted {
        Wanted { view: Self::outline().ty, ..column.into() }
    }

    /// For each selected event of `block`, its moves in the branches `wanted`.
    pub(crate) fn of_block(block: &mut Block, wanted: Range<usize>) -> Result<Vec<Vec<Self>>> {
        let mut events = vec![Vec::new(); block.selected().len()];
        for wanted in wanted {
            let BranchBlock { values, spans } = block.copy(wanted)?;
            for (event, moves) in events.iter_mut().enumerate() {
                let span = crate::targets::span_at(&spans, event);
                if let Some((at, span)) = values.place(event).zip(span) {
                    moves.extend(Self::read(&values.array, at, span)?);
                }
            }
        }
        Ok(events)
    }

    /// Entries of that branch. They share one span, so an event has an empty list for a pair that it lacks.
    pub(super) fn write(events: &[Vec<&Self>], production: Production) -> Result<BranchBlock> {
        let pairs = IndexSet::<_>::from_iter(events.iter().flatten().map(|it| (&it.from, &it.to)));
        if 2 * pairs.len() > MAX_TARGETS {
            let cause = format!("a stream records at most {} thinnings", MAX_TARGETS / 2);
            return Err(ErrorKind::Unsupported.because(cause));
        }
        let mut array = Array::new(&Self::outline().ty);
        for moves in events {
            let places =
                |&pair| moves.iter().find(|it| (&it.from, &it.to) == pair).map_or(&[][..], |it| &it.places);
            array.push(&Vec::from_iter(pairs.iter().map(places)))?;
        }
        let targets = pairs.iter().flat_map(|&(from, to)| [Some(from.clone()), Some(to.clone())]).collect();
        let span = Span { from: 0, origin: production.origin::<Self>(Self::BRANCH), targets };
        Ok(BranchBlock { values: array.into(), spans: Vec::from_iter((!events.is_empty()).then_some(span)) })
    }

    /// This move, and then `next`, which starts where this ends.
    pub(super) fn then(&self, next: &Self) -> Self {
        let places = next.places.iter().map_while(|&place| self.places.get(place as usize).copied());
        Self { from: self.from.clone(), to: next.to.clone(), places: places.collect() }
    }
}
