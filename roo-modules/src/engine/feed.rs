//! Where a job's events come from, and which of them are selected.

use std::ops::Range;

use roo_scribes::Warnings;
use roo_store::{Birth, Block, BlockReader, DataSet, Positions, Selected};

use super::pieces::Cursor;
use crate::Result;

/// The most events in a piece of a job that reads no files.
const MADE_TOGETHER: u64 = 1 << 16;

pub(super) enum Feed {
    /// A source makes the events, or they start out empty. Then there is no end to them.
    Made {
        birth: Birth,
        end: u64,
    },
    Files(Files),
}

pub(super) struct Files {
    pub(super) selected: Selected,
    /// The positions that an event list or a user's selector has chosen.
    pub(super) chosen: Option<Vec<Range<u64>>>,
    /// Whether any event may be left out.
    pub(super) selects: bool,
}

/// The selected events of one piece.
pub(super) struct Selection {
    pub(super) positions: Range<u64>,
    /// The rows of each of its blocks, unless all are selected.
    pub(super) rows: Option<Vec<Positions>>,
}

impl Selection {
    pub(super) fn count(&self) -> u64 {
        let all = self.positions.end - self.positions.start;
        self.rows.as_ref().map_or(all, |blocks| blocks.iter().map(|rows| rows.len() as u64).sum())
    }
}

impl Feed {
    pub(super) fn data(&self) -> Option<&DataSet> {
        if let Self::Files(files) = self { Some(files.selected.plan().data()) } else { None }
    }

    /// The position after the last event.
    pub(super) fn end(&self) -> u64 {
        match self {
            Self::Made { end, .. } => *end,
            Self::Files(files) => files.selected.positions().end,
        }
    }

    pub(super) fn selects(&self) -> bool {
        matches!(self, Self::Files(Files { selects: true, .. }))
    }

    /// The positions from `cursor` on that may hold events with indices below `end`.
    pub(super) fn positions_for(&self, cursor: Cursor, end: u64) -> Range<u64> {
        let reach =
            if self.selects() && cursor.index < end { u64::MAX } else { end.saturating_sub(cursor.index) };
        cursor.position..self.end().min(cursor.position.saturating_add(reach)).max(cursor.position)
    }

    /// The longest pieces that `positions` may be cut into.
    pub(super) fn cuts(&self, positions: Range<u64>) -> Box<dyn Iterator<Item = Range<u64>> + Send> {
        let end = positions.end;
        let from = move |start: u64| start..end.min(start.saturating_add(MADE_TOGETHER));
        match self {
            Self::Made { .. } => Box::new(positions.step_by(MADE_TOGETHER as usize).map(from)),
            Self::Files(files) => Box::new(files.selected.plan().cuts(positions)),
        }
    }

    /// `reader` is kept from piece to piece.
    pub(super) fn select(
        &self,
        positions: Range<u64>,
        reader: &mut Option<BlockReader>,
        warnings: &mut Warnings,
    ) -> Result<Selection> {
        let Self::Files(files @ Files { selects: true, .. }) = self else {
            return Ok(Selection { positions, rows: None });
        };
        let reader = reader.get_or_insert_with(|| files.selected.plan().reader());
        let mut left = positions.clone();
        let mut rows = Vec::new();
        while let Some(mut block) = reader.next(&mut left)? {
            files.apply(&mut block, warnings)?;
            rows.push(block.selected().clone());
        }
        Ok(Selection { positions, rows: Some(rows) })
    }

    /// Counts the selected events, and gives a cursor at the start of each cut and at the end. If all are selected,
    /// the first and the last are enough.
    pub(super) fn milestones(&self, mut go_on: impl FnMut() -> Result<()>) -> Result<Vec<Cursor>> {
        let mut milestones = vec![Cursor::default()];
        let Some(data) = self.data().filter(|_| self.selects()) else {
            milestones.push(Cursor { position: self.end(), index: self.end() });
            return Ok(milestones);
        };
        let count = |reader: &mut Option<BlockReader>, cut: Range<u64>| {
            Ok((cut.end, self.select(cut, reader, &mut Warnings::kept())?.count()))
        };
        let mut index = 0;
        data.reading().options.pool.in_order(
            self.cuts(0..self.end()),
            || Ok(None),
            count,
            |(position, count)| {
                index += count;
                milestones.push(Cursor { position, index });
                go_on()
            },
        )?;
        Ok(milestones)
    }
}

impl Files {
    fn apply(&self, block: &mut Block, warnings: &mut Warnings) -> Result<()> {
        let Range { start, end } = block.positions();
        if let Some(chosen) = &self.chosen {
            let near = chosen[chosen.partition_point(|range| range.end <= start)..].iter();
            let mut keep = vec![false; block.rows()];
            for range in near.take_while(|range| range.start < end) {
                keep[range.start.saturating_sub(start) as usize..(range.end.min(end) - start) as usize]
                    .fill(true);
            }
            block.retain(&keep);
        }
        let plan = self.selected.plan();
        for (stream, name) in plan.data().stream_names().into_iter().enumerate().skip(1) {
            let entries = block.entries(stream);
            if plan.wanted().iter().all(|wanted| wanted.stream != stream)
                || entries.is_some_and(|it| it.missing() == 0)
            {
                continue;
            }
            let topic = format!("events that were judged without stream {name}");
            let lacks = |row: &u64| entries.and_then(|entries| entries.get(*row as usize)).is_none();
            for row in block.selected().iter().flatten().filter(lacks) {
                warnings.warn(&topic, || {
                    format!(
                        "stream {name} lacks event {} of {}, so the selection gets no value from it",
                        start + row,
                        plan.data().place()
                    )
                });
            }
        }
        Ok(self.selected.apply(block)?)
    }
}
