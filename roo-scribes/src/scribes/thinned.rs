//! Reads a collection that was thinned, so that references from before still find its objects.

use hdf5_back::Context;
use roo_store::{Branch, BranchReader, Move, Stream};

use super::BranchInput;
use crate::{Event, Result};

/// Tells the event where the objects of another input once were.
pub(crate) struct ThinnedInput {
    input: Box<dyn BranchInput>,
    branch: Branch,
    moves: Branch,
    reader: BranchReader,
}

impl ThinnedInput {
    /// `input` reads `branch` of `stream`. It is returned as it is unless that branch was thinned.
    pub(crate) fn around(
        input: Box<dyn BranchInput>,
        branch: Branch,
        stream: &Stream,
    ) -> Result<Box<dyn BranchInput>> {
        if !stream.branch_names().iter().any(|name| name == Move::BRANCH) {
            return Ok(input);
        }
        let moves = stream.branch(Move::BRANCH)?;
        let targets = moves.spans().iter().flat_map(|span| span.targets.iter().flatten());
        let known = std::collections::HashSet::<_>::from_iter(targets.map(|origin| origin.id()));
        if !branch.spans().iter().any(|span| known.contains(&span.origin.id())) {
            return Ok(input);
        }
        Ok(Box::new(Self { input, branch, reader: moves.reader(&Move::outline().ty)?, moves }))
    }
}

impl BranchInput for ThinnedInput {
    fn make_transient(&mut self, entry: u64, event: &mut Event) -> Result<bool> {
        let is_present = self.input.make_transient(entry, event)?;
        if is_present && let Some((array, at)) = self.reader.entry(entry)? {
            let origin = &self.branch.span_of(entry)?.origin;
            let moves = Move::read(array, at, self.moves.span_of(entry)?);
            let moves = moves.at(|| format!("{}, entry {entry}", self.moves.place()))?;
            event.notes().moves.extend(moves.into_iter().filter(|it| it.to == *origin));
        }
        Ok(is_present)
    }

    fn fill_pointers(&mut self, event: &mut Event) -> Result<()> {
        self.input.fill_pointers(event)
    }

    fn has_second_pass(&self) -> bool {
        self.input.has_second_pass()
    }
}
