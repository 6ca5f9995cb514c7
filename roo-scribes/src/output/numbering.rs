//! Gives a branch's targets numbers that do not depend on how its events were cut into batches.
//!
//! A batch numbers its targets as it first sees them. The branch does the same over all its events. Most classes show
//! their targets in the same order in every event, so the two agree, and no reference has to be touched.

use std::any::TypeId;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use hdf5_back::{Array, Context, Type};
use roo_store::NewBranch;
use roo_utils::Origin;
use serde::{Deserialize, Serialize};

use crate::{BranchBatch, ErrorKind, Result};

/// The targets of a branch so far, by number: the type of each, and its latest origin unless all was null.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Numbering(Vec<(TypeKey, Option<Origin>)>);

/// Stands for a type in every process of one program, so that a checkpoint can hold it.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct TypeKey(u64);

impl From<TypeId> for TypeKey {
    fn from(ty: TypeId) -> Self {
        Self(BuildHasherDefault::<DefaultHasher>::default().hash_one(ty))
    }
}

impl Numbering {
    /// Changes the references of `batch` to the branch's numbers, and moves its spans to `branch`.
    pub(super) fn renumber(
        &mut self,
        ty: &Type,
        batch: &mut BranchBatch,
        branch: &mut NewBranch,
    ) -> Result<()> {
        let mut of_null = Vec::new();
        let mut of_target = vec![None; batch.targets.len()];
        let mut as_first_seen = Vec::from_iter(0..batch.targets.len());
        as_first_seen.sort_by_key(|&target| batch.targets[target].rank);
        for span in batch.block.spans.drain(..) {
            for target in &batch.targets[of_null.len()..span.targets.len()] {
                let first_of_type = self.0.iter().position(|(ty, _)| *ty == target.ty.into());
                of_null.push(first_of_type.unwrap_or_else(|| self.add(target.ty)));
            }
            for &target in &as_first_seen {
                let Some(Some(origin)) = span.targets.get(target) else { continue };
                let number = of_target[target]
                    .unwrap_or_else(|| self.number_for(batch.targets[target].ty, origin, &of_target));
                of_target[target] = Some(number);
                self.0[number].1 = Some(origin.clone());
            }
            let targets = Vec::from_iter(self.0.iter().map(|(_, origin)| origin.clone()));
            let from = branch.writer().entries() + span.from;
            let changed = match targets.len() {
                ..=256 => branch.change_origins(from, &span.origin, &targets),
                _ => Err(ErrorKind::Unsupported.because("a branch refers to at most 256 collections")),
            };
            changed.at(|| format!("{}, entry {from}", branch.writer().group().place()))?;
        }
        let new =
            |target: usize| [of_target[target].unwrap_or(target), of_null[target]].map(|number| number as u8);
        let numbers = Vec::from_iter((0..of_null.len()).map(new));
        // Nulls have the first target of their type.
        let stays = |(target, [number, null]): (usize, &[u8; 2])| {
            let has_nulls = batch.targets[..target].iter().all(|other| other.ty != batch.targets[target].ty);
            usize::from(*number) == target && (!has_nulls || number == null)
        };
        if !numbers.iter().enumerate().all(stays) {
            change_references(ty, &mut batch.block.values.array, &numbers);
        }
        Ok(())
    }

    /// That of `origin` itself, or of another production of its name, or one that only nulls have had, or a new one.
    fn number_for(&mut self, ty: TypeId, origin: &Origin, taken: &[Option<usize>]) -> usize {
        let free = self
            .0
            .iter()
            .enumerate()
            .filter(|(number, it)| it.0 == ty.into() && !taken.contains(&Some(*number)));
        let fitting = free.filter_map(|(number, (_, known))| match known {
            Some(known) if known == origin => Some((0, number)),
            Some(known) => (known.name() == origin.name()).then_some((1, number)),
            None => Some((2, number)),
        });
        fitting.min().map_or_else(|| self.add(ty), |(_, number)| number)
    }

    fn add(&mut self, ty: TypeId) -> usize {
        self.0.push((ty.into(), None));
        self.0.len() - 1
    }
}

/// `numbers` has, for each old number, the new one of a reference and of a null.
fn change_references(ty: &Type, array: &mut Array, numbers: &[[u8; 2]]) {
    match (ty, array.children_mut()) {
        (Type::Ref, [Array::Scalars(_, collections), Array::Scalars(_, indices)]) => {
            for (collection, &index) in
                collections.as_mut_slice::<u8>().iter_mut().zip(indices.as_slice::<i32>())
            {
                if let Some(new) = numbers.get(usize::from(*collection)) {
                    *collection = new[usize::from(index == -1)];
                }
            }
        }
        (_, mut children) => {
            if let Type::Map(..) = ty {
                children = children[0].children_mut();
            }
            for (ty, child) in ty.children().into_iter().zip(children) {
                change_references(ty, child, numbers);
            }
        }
    }
}
