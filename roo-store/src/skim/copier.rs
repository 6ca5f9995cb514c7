//! Copies input branches for events that a job chooses one by one.

use std::sync::Arc;

use hdf5_back::Context;

use super::choice::check_indices;
use crate::{
    BlockReader, BlockSize, BranchBlock, Choice, Column, DataSet, ErrorKind, Move, Plan, Positions, Result,
    Values, Wanted,
};

/// Reads the branches of a data set that go into one new stream as they are.
///
/// Clones share what they decode, so give one to each thread.
pub struct Copier {
    columns: Arc<[Column]>,
    /// It reads the columns, and after them what earlier thinnings have recorded.
    plan: Plan,
    reader: BlockReader,
    event_bytes: u64,
}

/// Some events of a [`Copier`].
pub struct Copied {
    /// One for each of its columns.
    pub branches: Vec<BranchBlock>,
    /// For each event, what earlier thinnings did to it. It is empty if the data set was never thinned.
    pub moves: Vec<Vec<Move>>,
}

impl Copier {
    /// For the sync branches of `data` and those of `choice`, but for any that the new stream has `already`.
    pub fn new(data: &DataSet, choice: &Choice, already: &[&str]) -> Result<Self> {
        let (moves, all): (Vec<_>, Vec<_>) =
            data.offered()?.into_iter().cloned().partition(|column| column.name() == Move::BRANCH);
        let (sync, is_leading) = (data.sync_names(0)?, |column: &&Column| column.stream == 0);
        let identifying =
            sync.iter().filter_map(|name| all.iter().filter(is_leading).find(|it| it.name() == name));
        let mut columns = Vec::from_iter(identifying.cloned());
        for mut column in choice.pick(data, &all)?.into_iter().filter(|it| it.stream > 0 || !it.is_sync) {
            column.is_sync = false;
            columns.push(column);
        }
        columns.retain(|column| !already.contains(&column.name()));
        check_names(data, &columns)?;
        columns.iter().try_for_each(Column::check_copyable)?;
        already.iter().try_for_each(|name| {
            check_indices(data, name, &Vec::from_iter(&columns)).at(|| format!("the new branch {name}"))
        })?;
        let wanted = columns.iter().map(Wanted::from).chain(moves.iter().map(Move::wanted));
        let plan = data.plan(wanted.collect(), BlockSize::default())?;
        Ok(Self { columns: columns.into(), reader: plan.reader(), event_bytes: plan.event_bytes(), plan })
    }

    /// The branches that it copies.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// About the bytes of one event, by those that it copied last.
    pub fn event_bytes(&self) -> u64 {
        self.event_bytes
    }

    /// The events at `positions` of the data set, which ascend.
    pub fn copy(&mut self, positions: &Positions) -> Result<Copied> {
        let none =
            |column: &Column| BranchBlock { values: Values::absent(column.ty(), 0), spans: Vec::new() };
        let mut copied = Copied { branches: self.columns.iter().map(none).collect(), moves: Vec::new() };
        let (mut left, mut done) = (positions.bounds().unwrap_or(0..0), 0);
        while let Some(mut block) = self.reader.next(&mut left)? {
            if let Positions::Listed(listed) = positions {
                let (range, mut keep) = (block.positions(), vec![false; block.rows()]);
                let inside = listed[done..].iter().take_while(|position| range.contains(position));
                inside.for_each(|position| keep[(position - range.start) as usize] = true);
                block.retain(&keep);
            }
            for (wanted, branch) in copied.branches.iter_mut().enumerate() {
                branch.extend(block.copy(wanted)?);
            }
            let recorded = self.columns.len()..self.plan.wanted().len();
            if !recorded.is_empty() {
                copied.moves.extend(Move::of_block(&mut block, recorded)?);
            }
            done += block.selected().len();
        }
        let bytes: usize = copied.branches.iter().map(|branch| branch.values.array.bytes()).sum();
        self.event_bytes = bytes.checked_div(done).map_or(self.event_bytes, |bytes| bytes as u64);
        Ok(copied)
    }
}

impl Clone for Copier {
    fn clone(&self) -> Self {
        Self { columns: self.columns.clone(), plan: self.plan.clone(), reader: self.plan.reader(), ..*self }
    }
}

fn check_names(data: &DataSet, columns: &[Column]) -> Result<()> {
    let (mut seen, streams) = (std::collections::HashMap::new(), data.stream_names());
    for column in columns {
        if let Some(first) = seen.insert(column.name(), streams[column.stream]) {
            let (name, second) = (column.name(), streams[column.stream]);
            let cause =
                format!("streams {first} and {second} both have a branch {name}; drop {second}/{name}");
            return Err(ErrorKind::Invalid.because(cause));
        }
    }
    Ok(())
}
