//! Finds the branches that references lead into, by the origins in their spans.

use std::collections::{BTreeSet, HashMap};

use roo_utils::Origin;

use crate::{Block, Column, DataSet, Result, Shape, Span};

impl DataSet {
    /// For each of `columns`, the places of those that its references lead into, in any file.
    pub(crate) fn targets(&self, columns: &[&Column]) -> Result<Vec<Vec<usize>>> {
        let streams = 0..self.stream_names().len();
        let files = Vec::from_iter(
            streams.flat_map(|stream| (0..self.files(stream).count()).map(move |it| (stream, it))),
        );
        let look = |(): &mut (), (stream, file)| {
            let opened = self.open_stream(stream, file)?;
            let own = columns.iter().enumerate().filter(|(_, column)| column.stream == stream);
            // A branch that cannot be opened is no target, which is an error for the references that need it.
            let spans = own
                .filter_map(|(at, column)| Some((at, opened.branch(column.name()).ok()?.spans().to_vec())));
            Result::<_>::Ok(Vec::from_iter(spans))
        };
        let (mut holders, mut wanted) = (HashMap::<Origin, BTreeSet<usize>>::new(), Vec::new());
        self.reading().options.pool.in_order(
            files.into_iter(),
            || Ok(()),
            look,
            |branches| {
                for (at, spans) in branches {
                    for Span { origin, targets, .. } in spans {
                        holders.entry(origin).or_default().insert(at);
                        wanted.extend(targets.into_iter().flatten().map(|target| (at, target)));
                    }
                }
                Ok(())
            },
        )?;
        // Only its class knows the objects that a composite holds.
        let is_open =
            |at: &usize| columns[*at].outline.class.as_ref().is_none_or(|it| it.shape != Shape::Composite);
        let mut targets = vec![BTreeSet::new(); columns.len()];
        for (at, origin) in wanted {
            targets[at].extend(holders.get(&origin).into_iter().flatten().copied().filter(is_open));
        }
        Ok(targets.into_iter().map(Vec::from_iter).collect())
    }
}

/// The spans of some offers, in the selected rows of a block.
pub(crate) struct Links(Vec<(usize, Vec<Span>)>);

impl Links {
    /// `branches` has the number of each offer, and its place among the block's wanted branches.
    pub fn new(block: &mut Block, branches: impl Iterator<Item = (usize, usize)>) -> Result<Self> {
        branches.map(|(offer, wanted)| Ok((offer, block.spans(wanted)?))).collect::<Result<_>>().map(Self)
    }

    /// The offer that holds what the references of `source` call `collection`, in `row`.
    pub fn target(&self, row: usize, source: usize, collection: u8) -> Option<usize> {
        let (_, spans) = self.0.iter().find(|(offer, _)| *offer == source)?;
        let origin = span_at(spans, row)?.targets.get(usize::from(collection))?.as_ref()?;
        let holds = |spans: &[Span]| span_at(spans, row).is_some_and(|span| span.origin.id() == origin.id());
        self.0.iter().find(|(_, spans)| holds(spans)).map(|(offer, _)| *offer)
    }
}

pub(crate) fn span_at(spans: &[Span], row: usize) -> Option<&Span> {
    spans[..spans.partition_point(|span| span.from <= row as u64)].last()
}
