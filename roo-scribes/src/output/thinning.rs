//! Thins the batches of all output streams together, since a reference in one may keep an object in another.

use indexmap::IndexSet;
use roo_store::{Cut, Member, Move, Thinning};
use roo_utils::{EventStamp, OriginId, Production};

use super::splitter::{Batch, Splitter};
use crate::{BranchBatch, Event, Result, Thin};

/// What a splitter notes of its events, in a job that thins or reads what was thinned.
pub(super) struct Log {
    /// Whether its stream has a [`Move::BRANCH`].
    pub records_moves: bool,
    production: Option<Production>,
    rows: Vec<Row>,
}

struct Row {
    event: EventStamp,
    kept: Vec<(OriginId, usize)>,
    moves: Vec<Move>,
}

impl Log {
    pub(super) fn new(records_moves: bool) -> Self {
        Self { records_moves, production: None, rows: Vec::new() }
    }

    #[inline(never)]
    pub(super) fn add(&mut self, event: &Event) {
        let notes = event.notes();
        self.production = Some(event.production());
        self.rows.push(Row { event: event.stamp(), kept: notes.kept.clone(), moves: notes.moves.clone() });
    }

    /// Takes in the moves of branches that are copied, for each event since the last batch.
    pub(super) fn add_moves(&mut self, moves: Vec<Vec<Move>>) {
        self.rows.iter_mut().zip(moves).for_each(|(row, moves)| row.moves.extend(moves));
    }
}

/// Thins `batches`, which `splitters` have just given for the same stretch of events. Without thinning it does nothing.
pub fn thin<'a>(splitters: impl Iterator<Item = &'a mut Splitter>, batches: &mut [Batch]) -> Result<()> {
    let mut splitters = Vec::from_iter(splitters);
    let logs = Vec::from_iter(splitters.iter_mut().filter_map(|splitter| splitter.log.as_mut()));
    if logs.is_empty() {
        return Ok(());
    }
    let all = IndexSet::<_>::from_iter(logs.iter().flat_map(|log| &log.rows).map(|row| row.event));
    let production = logs.iter().find_map(|log| log.production).unwrap_or_else(Production::unique);
    let (mut thinning, mut events) = (Thinning::new(production, all.len()), Vec::new());
    for log in logs {
        let number = |row: &Row| all.get_index_of(&row.event).expect("all are there");
        events.push((Vec::from_iter(log.rows.iter().map(number)), log.records_moves));
        for row in log.rows.drain(..) {
            let event = number(&row);
            thinning.mark(event, row.kept);
            thinning.add(event, row.moves);
        }
    }

    let outlines = Vec::from_iter(splitters.iter().map(|splitter| splitter.outlines()));
    let mut members = Vec::new();
    for (stream, batch) in batches.iter_mut().enumerate() {
        let file =
            splitters.iter().position(|other| other.path() == splitters[stream].path()).unwrap_or(stream);
        for ((outline, thin), BranchBatch { block, .. }) in outlines[stream].iter().zip(&mut batch.branches) {
            let cut = (*thin != Thin::No).then(|| Cut {
                keep: vec![false; block.values.array.children()[0].len()],
                keeps_referred: *thin == Thin::Referred,
            });
            let (name, ty, events) = (&outline.name, &outline.ty, &events[stream].0);
            members.push(Member { name, ty, file, stream, events, block, cut });
        }
    }
    thinning.apply(&mut members)?;
    let moves = |(stream, (events, records)): (usize, &(Vec<usize>, bool))| {
        records.then(|| thinning.moves_of(&members, stream, events)).transpose()
    };
    let moves = events.iter().enumerate().map(moves).collect::<Result<Vec<_>>>()?;
    for (batch, block) in batches.iter_mut().zip(moves) {
        batch.branches.extend(block.map(BranchBatch::from));
    }
    Ok(())
}
