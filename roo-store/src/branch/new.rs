//! Writes a branch.

use hdf5_back::{ArrayWriter, Series, Snapshot};
use roo_utils::Origin;

use super::{ATTRIBUTE, Branch, Description, Outline, Span, Values};
use crate::Result;

/// A branch being written.
pub struct NewBranch {
    outline: Outline,
    writer: ArrayWriter,
    spans: Vec<Span>,
}

/// Entries on their way into a branch.
pub struct BranchBlock {
    /// What they hold.
    pub values: Values,
    /// Their origins and targets, where `from` counts from the first of them.
    pub spans: Vec<Span>,
}

impl BranchBlock {
    /// Adds the entries of `next`.
    pub(crate) fn extend(&mut self, next: Self) {
        let Values { places, array } = &mut self.values;
        let (entries, present) = (places.as_ref().map_or(array.len(), Vec::len), array.len() as i64);
        if entries == 0 {
            *self = next;
            return;
        }
        let added = next.values.array.len();
        if places.is_some() || next.values.places.is_some() {
            let more = next.values.places.unwrap_or_else(|| (0..added as i64).collect());
            let shifted = more.into_iter().map(|place| if place < 0 { place } else { place + present });
            places.get_or_insert_with(|| (0..present).collect()).extend(shifted);
        }
        array.extend_from(&next.values.array, 0..added);
        self.spans
            .extend(next.spans.into_iter().map(|span| Span { from: span.from + entries as u64, ..span }));
    }
}

impl NewBranch {
    pub(crate) fn new(outline: Outline, writer: ArrayWriter) -> Self {
        Self { outline, writer, spans: Vec::new() }
    }

    /// The branch's name.
    pub fn name(&self) -> &str {
        &self.outline.name
    }

    /// Takes the entries. Call [`set_origins`](Self::set_origins) before the first one that is present.
    #[inline]
    pub fn writer(&mut self) -> &mut ArrayWriter {
        &mut self.writer
    }

    /// Sets the origin and the targets of the entries from the next one on.
    pub fn set_origins(&mut self, origin: &Origin, targets: &[Option<Origin>]) {
        self.set_origins_from(self.writer.entries(), origin, targets);
    }

    /// Sets them from the entry `from` on, which a scribe may not have handed to the writer yet.
    pub fn change_origins(&mut self, from: u64, origin: &Origin, targets: &[Option<Origin>]) -> Result<()> {
        crate::limits::check_room(&self.spans).map(|()| self.set_origins_from(from, origin, targets))
    }

    /// Adds the entries of `block`. References need no change: their origins go along.
    pub fn append(&mut self, block: &BranchBlock) -> Result<()> {
        self.copy_spans(&block.spans);
        let Values { places, array } = &block.values;
        match places {
            Some(places) => self.writer.append_at(places, array),
            None => self.writer.append(array),
        }
    }

    /// Shows `snapshot` all that has been added.
    pub fn track(&mut self, snapshot: &mut Snapshot) -> Result<()> {
        let Self { outline: _, writer, spans } = self;
        snapshot.track(spans)?;
        writer.track(snapshot)
    }

    /// Adds every entry of `source`, whose large columns are copied without being decoded.
    pub(crate) fn copy_all(&mut self, source: &Branch, series: &Series) -> Result<()> {
        self.copy_spans(source.spans());
        self.writer.copy_all(series)
    }

    fn copy_spans(&mut self, spans: &[Span]) {
        for span in spans {
            self.set_origins_from(self.writer.entries() + span.from, &span.origin, &span.targets);
        }
    }

    fn set_origins_from(&mut self, from: u64, origin: &Origin, targets: &[Option<Origin>]) {
        let spans = &mut self.spans;
        match spans.last_mut() {
            Some(last) if last.origin == *origin && last.targets == targets => {}
            // Earlier entries made no use of the targets that are new, so their span can take them in.
            Some(last) if last.origin == *origin && extends(targets, &last.targets) => {
                last.targets = targets.to_vec()
            }
            _ => spans.push(Span { from, origin: origin.clone(), targets: targets.to_vec() }),
        }
    }

    pub(crate) fn finish(self) -> Result<Outline> {
        let Self { outline, writer, spans } = self;
        let optional = writer.present() < writer.entries();
        let description = Description { class: outline.class.clone(), spans };
        if Description::implied(&outline.name, &outline.ty).as_ref() != Some(&description) {
            writer.group().describe(ATTRIBUTE, &description)?;
        }
        writer.finish().map(|()| Outline { optional, ..outline })
    }
}

fn extends(new: &[Option<Origin>], old: &[Option<Origin>]) -> bool {
    new.len() >= old.len() && old.iter().zip(new).all(|(old, new)| old.is_none() || old == new)
}
