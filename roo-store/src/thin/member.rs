//! One branch's entries, as a thinning sees them.

use std::ops::Range;

use hdf5_back::{Array, Type};

use crate::{BranchBlock, ErrorKind, Outline, Result, Shape, Span};

/// Some entries of a branch that is being written, whether or not it is thinned.
pub struct Member<'a> {
    /// Its name, which no other branch of its stream has.
    pub name: &'a str,
    /// The type of an entry.
    pub ty: &'a Type,
    /// A number for the file that it goes to.
    pub file: usize,
    /// A number for the stream that it goes to.
    pub stream: usize,
    /// The event of each entry, counted from 0 among those of all members.
    pub events: &'a [usize],
    /// The entries.
    pub block: &'a mut BranchBlock,
    /// What is kept of it, if not all.
    pub cut: Option<Cut>,
}

/// The objects that are kept of some entries.
#[derive(Clone, Debug)]
pub struct Cut {
    /// For each object of each list, whether it is kept.
    pub keep: Vec<bool>,
    /// Whether those that other members refer to are kept as well.
    pub keeps_referred: bool,
}

impl Outline {
    /// Refuses a branch whose entries are not plain lists.
    pub fn check_thinnable(&self) -> Result<()> {
        let refuse = |cause: String| {
            Err(ErrorKind::Invalid.because(format!("{} cannot be thinned: {cause}", self.name)))
        };
        match (&self.ty, self.class.as_ref().map(|class| class.shape)) {
            (_, Some(Shape::Composite)) => refuse("only its class knows the objects of a composite".into()),
            (Type::Seq(..), None | Some(Shape::List)) => Ok(()),
            _ => refuse("it is no list".into()),
        }
    }
}

/// An entry that is present.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub row: usize,
    pub event: usize,
    /// Its place among the block's spans.
    pub span: usize,
}

impl Member<'_> {
    /// The entry of each value.
    pub(super) fn entries(&self) -> Result<Vec<Entry>> {
        let BranchBlock { values, spans } = &*self.block;
        let present = self.events.iter().enumerate().filter(|&(row, _)| values.place(row).is_some());
        let entry = |(row, &event): (usize, _)| {
            let span = spans.partition_point(|span: &Span| span.from <= row as u64).checked_sub(1);
            let span = span.ok_or_else(|| {
                ErrorKind::Damaged.because(format!("an entry of {} has no origin", self.name))
            })?;
            Ok(Entry { row, event, span })
        };
        present.map(entry).collect()
    }

    /// The objects of value `value`, among those of all lists.
    pub(super) fn objects(&self, value: usize) -> Range<usize> {
        self.block.values.array.items(value..value + 1).expect("it was found thinnable").1
    }
}

/// `lists`, with only the objects that `keep` is true for.
pub(super) fn cut(lists: &Array, keep: &[bool]) -> Array {
    let Array::List { offsets, items } = lists else { unreachable!("it was found thinnable") };
    let (mut ranges, mut start) = (Vec::new(), 0);
    for alike in keep.chunk_by(|one, next| one == next) {
        ranges.extend(alike[0].then_some(start..start + alike.len()));
        start += alike.len();
    }
    let mut kept = vec![0];
    for ends in offsets.windows(2) {
        let count = keep[ends[0] as usize..ends[1] as usize].iter().filter(|&&is_kept| is_kept).count();
        kept.push(kept[kept.len() - 1] + count as i64);
    }
    Array::List { offsets: kept, items: items.take(&ranges).into() }
}
