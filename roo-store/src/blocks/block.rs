//! A block, and what can be read of it.

use std::ops::Range;

use hdf5_back::Array;

use super::BlockReader;
use crate::{
    Birth, Branch, BranchBlock, BranchReader, ErrorKind, EventFile, Events, Positions, Result, Span, Stream,
    Values,
};

/// Consecutive events of one birth, each of which is a *row*. Branches are read when they are asked for.
pub struct Block<'a> {
    pub(super) reader: &'a mut BlockReader,
    pub(super) positions: Range<u64>,
    pub(super) birth: Birth,
    pub(super) indices: Positions,
    /// For each stream, or `None` if it is not read or has none of the events.
    pub(super) entries: Vec<Option<Positions>>,
    pub(super) selected: Positions,
}

impl Block<'_> {
    /// The places of its rows in the data set.
    pub fn positions(&self) -> Range<u64> {
        self.positions.clone()
    }

    /// The number of rows, selected or not.
    pub fn rows(&self) -> usize {
        self.indices.len()
    }

    /// Where its events were born.
    pub fn birth(&self) -> &Birth {
        &self.birth
    }

    /// The index there of each row.
    pub fn indices(&self) -> &Positions {
        &self.indices
    }

    /// The rows that are selected. At first those are all but the duplicates that are dropped.
    pub fn selected(&self) -> &Positions {
        &self.selected
    }

    /// Leaves selected only the rows that `keep` is true for. It has a value for each row.
    pub fn retain(&mut self, keep: &[bool]) {
        let (mut rows, mut len) = (vec![0; self.selected.len()], 0);
        // A selection is as good as random, so this does not branch on it.
        let judge = |row: u64| {
            rows[len] = row;
            len += usize::from(keep[row as usize]);
        };
        match &self.selected {
            Positions::Range(all) => all.clone().for_each(judge),
            Positions::Listed(some) => some.iter().copied().for_each(judge),
        }
        rows.truncate(len);
        self.selected = rows.into();
    }

    /// The entry of each row in `stream`, or `None` if that is not read or has none of them.
    pub fn entries(&self, stream: usize) -> Option<&Positions> {
        self.entries[stream].as_ref()
    }

    /// The file of `stream` that those entries are in, with its number among the stream's files.
    pub fn file(&self, stream: usize) -> Option<(usize, &EventFile)> {
        self.entries(stream).and(self.reader.parts[stream].as_ref()).map(|it| (it.number, &*it.part.file))
    }

    /// The stream in that file. It [is](Stream::is) the same from block to block for as long as the file is.
    pub fn stream(&self, stream: usize) -> Option<&Stream> {
        self.entries(stream).and(self.reader.parts[stream].as_ref()).map(|it| &it.part.stream)
    }

    /// The branch `wanted` in that file, if that has it, with a reader whose clones share what all threads decode.
    pub fn branch(&mut self, wanted: usize) -> Result<Option<(&Branch, &mut BranchReader)>> {
        if self.entries(self.stream_of(wanted)).is_none() {
            return Ok(None);
        }
        Ok(self.reader.branch(wanted)?.map(|(branch, reader)| (&*branch, reader)))
    }

    /// The branch `wanted` for all rows, as an array of its [entry type](super::Plan::entry_type).
    pub fn read(&mut self, wanted: usize) -> Result<Array> {
        let values = self.gather(wanted, &Positions::Range(0..self.rows() as u64))?;
        self.entry_array(wanted, values)
    }

    /// Like [`read`](Self::read), for the selected rows.
    pub fn read_selected(&mut self, wanted: usize) -> Result<Array> {
        let values = self.gather(wanted, &self.selected.clone())?;
        self.entry_array(wanted, values)
    }

    /// The branch `wanted` for the selected rows, with the origins that a copy of it needs.
    pub fn copy(&mut self, wanted: usize) -> Result<BranchBlock> {
        let entries = self.entries_of(wanted, &self.selected);
        let Some((branch, reader)) = self.branch(wanted)? else {
            let view = &self.reader.plan.wanted()[wanted].view;
            return Ok(BranchBlock { values: Values::absent(view, entries.len()), spans: Vec::new() });
        };
        Ok(BranchBlock { values: reader.gather(&entries)?, spans: spans(branch.spans(), &entries) })
    }

    /// The origins and targets of the branch `wanted`, where `from` counts the selected rows.
    pub fn spans(&mut self, wanted: usize) -> Result<Vec<Span>> {
        let entries = self.entries_of(wanted, &self.selected);
        Ok(self.branch(wanted)?.map_or_else(Vec::new, |(branch, _)| spans(branch.spans(), &entries)))
    }

    /// The run of `row`, and rows from that one on which all have the same.
    pub fn run(&mut self, row: usize) -> Result<(Range<usize>, Option<u64>)> {
        let entry =
            self.entries(0).and_then(|entries| entries.get(row)).expect("the leading stream has every row");
        let (entries, run) = self.reader.leading()?.1.at(entry)?;
        Ok((row..row + (entries.end - entry).min((self.rows() - row) as u64) as usize, run))
    }

    /// The identities and runs of the selected rows.
    pub fn events(&mut self) -> Result<Events> {
        let (mut events, mut same_run) = (Events::default(), (0..0, None));
        events.note_birth(&self.birth);
        for mut rows in self.selected.clone().runs().flatten() {
            while !rows.is_empty() {
                if !same_run.0.contains(&(rows.start as usize)) {
                    same_run = self.run(rows.start as usize)?;
                }
                let end = rows.end.min(same_run.0.end as u64);
                let indices = self.indices.pick(&Positions::Range(rows.start..end));
                indices.runs().flatten().for_each(|indices| events.extend(&self.birth, indices, same_run.1));
                rows.start = end;
            }
        }
        Ok(events)
    }

    fn stream_of(&self, wanted: usize) -> usize {
        self.reader.plan.wanted()[wanted].stream
    }

    fn entries_of(&self, wanted: usize, rows: &Positions) -> Positions {
        let missing = || Positions::Listed(vec![Positions::MISSING; rows.len()]);
        self.entries(self.stream_of(wanted)).map_or_else(missing, |entries| entries.pick(rows))
    }

    fn gather(&mut self, wanted: usize, rows: &Positions) -> Result<Values> {
        let entries = self.entries_of(wanted, rows);
        match self.branch(wanted)? {
            Some((_, reader)) => reader.gather(&entries),
            None => Ok(Values::absent(&self.reader.plan.wanted()[wanted].view, rows.len())),
        }
    }

    fn entry_array(&self, wanted: usize, values: Values) -> Result<Array> {
        match (self.reader.plan.0.optional[wanted], &values.places) {
            (true, _) => Ok(values.into_options()),
            (false, None) => Ok(values.array),
            // The identities had promised every event.
            (false, Some(_)) => {
                let place = |stream| self.stream(stream).map_or("", Stream::place);
                let (ours, theirs) = (place(0), place(self.stream_of(wanted)));
                let cause = format!("{ours} and {theirs} have other sync values for the same events");
                Err(ErrorKind::Mismatch.because(cause))
            }
        }
    }
}

/// The spans of `entries` among `all`, counted from the first of those entries.
fn spans(all: &[Span], entries: &Positions) -> Vec<Span> {
    let (mut spans, mut current) = (Vec::new(), 0..0);
    let bounds = entries.bounds().unwrap_or(0..0);
    for (row, entry) in entries.iter().enumerate() {
        let Some(entry) = entry.filter(|entry| !current.contains(entry)) else { continue };
        let next = all.partition_point(|span| span.from <= entry);
        let span = all[..next].last();
        current = span.map_or(0, |span| span.from)..all.get(next).map_or(u64::MAX, |span| span.from);
        spans.extend(span.map(|span| Span { from: row as u64, ..span.clone() }));
        if current.start <= bounds.start && bounds.end <= current.end {
            break;
        }
    }
    spans
}
