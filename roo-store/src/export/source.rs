//! The selected entries as arrays that need nothing beside them: no origins, and no list of those that are absent.

use hdf5_back::{Array, Context, Field, Type};

use super::targets::Targets;
use crate::skim::extract::Excerpt;
use crate::{Block, BranchBlock, ErrorKind, Pool, Result};

/// The branches of an excerpt, stream after stream.
pub(super) struct Source<'a> {
    pub excerpt: &'a Excerpt,
    pub branches: Vec<SourceBranch>,
}

pub(super) struct SourceBranch {
    /// The place of its stream among the excerpt's.
    pub stream: usize,
    /// Its type is an option if an event may lack it.
    pub field: Field,
    pub is_optional: bool,
    targets: Option<Targets>,
}

impl<'a> Source<'a> {
    pub fn new(excerpt: &'a Excerpt) -> Result<Self> {
        let mut branches = Vec::new();
        for (stream, kept) in excerpt.streams.iter().enumerate() {
            for (outline, targets) in kept.branches.iter().zip(Targets::of_branches(&excerpt.data, kept)?) {
                let ty = if outline.optional {
                    Type::Option(outline.ty.clone().into())
                } else {
                    outline.ty.clone()
                };
                let field = Field::new(&outline.name, ty);
                branches.push(SourceBranch { stream, field, is_optional: outline.optional, targets });
            }
        }
        Ok(Self { excerpt, branches })
    }

    pub fn pool(&self) -> &Pool {
        &self.excerpt.data.reading().options.pool
    }

    /// The branches of the stream at place `stream`.
    pub fn of_stream(&self, stream: usize) -> impl Iterator<Item = &SourceBranch> {
        self.branches.iter().filter(move |branch| branch.stream == stream)
    }

    /// Calls `work` on all threads with an array for each branch, and `sink` with what it gives, in order.
    pub fn map<T: Send>(
        &self,
        work: impl Fn(Vec<Array>) -> Result<T> + Sync,
        sink: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let arrays = |_: &mut Block, blocks: Vec<BranchBlock>| {
            let place = |branch: &SourceBranch| {
                format!("{}, branch {}", self.excerpt.data.place(), branch.field.name)
            };
            for (branch, block) in self.branches.iter().zip(&blocks).filter(|(it, _)| it.targets.is_some()) {
                Targets::check_namesakes(block, &blocks).at(|| place(branch))?;
            }
            let arrays = self
                .branches
                .iter()
                .zip(blocks)
                .map(|(branch, block)| branch.array(block).at(|| place(branch)));
            work(arrays.collect::<Result<_>>()?)
        };
        self.excerpt.map(arrays, sink)
    }
}

impl SourceBranch {
    /// The names of the collections that its references give by number, if it has any.
    pub fn targets(&self) -> Option<Vec<String>> {
        self.targets.as_ref().map(Targets::names)
    }

    fn array(&self, mut block: BranchBlock) -> Result<Array> {
        if let Some(targets) = &self.targets {
            targets.renumber(&mut block)?;
        }
        match block.values {
            values if self.is_optional => Ok(values.into_options()),
            values if values.places.is_none() => Ok(values.array),
            _ => Err(ErrorKind::Mismatch.because("an event lacks it, though its files say that none does")),
        }
    }
}
