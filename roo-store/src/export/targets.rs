//! Gives the targets of a branch's references one numbering. In roo's files, each span has its own.

use hdf5_back::{Array, Type};
use parking_lot::Mutex;

use crate::skim::extract::KeptStream;
use crate::{BranchBlock, DataSet, ErrorKind, Outline, Result, Span};

/// The targets of one branch.
pub(super) struct Targets {
    branch: Outline,
    /// By number. A target keeps its number if that is free.
    names: Mutex<Vec<Option<String>>>,
}

impl Targets {
    /// For each branch of `stream`, its targets if it has references. It goes through the files in order, so that the
    /// numbers do not depend on which thread comes first.
    pub fn of_branches(data: &DataSet, stream: &KeptStream) -> Result<Vec<Option<Self>>> {
        let new = |branch: &Outline| Self { branch: branch.clone(), names: Mutex::default() };
        let all: Vec<_> = stream.branches.iter().map(|it| it.ty.has_references().then(|| new(it))).collect();
        if all.iter().all(Option::is_none) {
            return Ok(all);
        }
        for (number, file) in data.files(stream.number).enumerate() {
            let opened = data.open_stream(stream.number, number)?;
            for targets in all.iter().flatten().filter(|it| file.branches.contains(&it.branch.name)) {
                for span in opened.branch(&targets.branch.name)?.spans() {
                    targets.numbers(span)?;
                }
            }
        }
        Ok(all)
    }

    /// The name that each number stands for. One that only null references have is empty.
    pub fn names(&self) -> Vec<String> {
        self.names.lock().iter().map(|name| name.clone().unwrap_or_default()).collect()
    }

    pub fn renumber(&self, block: &mut BranchBlock) -> Result<()> {
        let numbers: Vec<_> = block.spans.iter().map(|span| self.numbers(span)).collect::<Result<_>>()?;
        if numbers.iter().all(|numbers| numbers.iter().zip(0..=u8::MAX).all(|(&new, old)| new == old)) {
            return Ok(());
        }
        let (values, ty) = (&mut block.values, &self.branch.ty);
        let present_before = |span: &Span| match &values.places {
            Some(places) => places[..span.from as usize].iter().filter(|&&place| place >= 0).count(),
            None => span.from as usize,
        };
        let ends = block.spans[1..].iter().map(present_before).chain([values.array.len()]);
        let mut renumbered = Array::new(ty);
        for (end, numbers) in ends.zip(numbers) {
            let mut part = Array::new(ty);
            part.extend_from(&values.array, renumbered.len()..end);
            renumber(ty, &mut part, &numbers);
            renumbered.extend_from(&part, 0..part.len());
        }
        values.array = renumbered;
        Ok(())
    }

    /// A job tells a collection that was made again from the one that references were made for. In an export, they
    /// would have only their name.
    pub fn check_namesakes(block: &BranchBlock, exported: &[BranchBlock]) -> Result<()> {
        let origins = || exported.iter().flat_map(|block| &block.spans).map(|span| &span.origin);
        let mut targets = block.spans.iter().flat_map(|span| span.targets.iter().flatten());
        let replaced = targets.find(|&target| {
            origins().all(|origin| origin != target) && origins().any(|origin| origin.name() == target.name())
        });
        let Some(name) = replaced.map(|target| target.name()) else { return Ok(()) };
        Err(ErrorKind::Mismatch.because(format!(
            "it refers to another {name} than the one that is exported, which was made again; leave one \
             of the two out with `--drop`"
        )))
    }

    /// The number in the export of each target of `span`.
    fn numbers(&self, span: &Span) -> Result<Vec<u8>> {
        let mut names = self.names.lock();
        let mut number = |own: usize, name: &str| {
            let is_free = |number: &usize| names.get(*number).is_none_or(Option::is_none);
            let known = names.iter().position(|known| known.as_deref() == Some(name));
            let number = known.or_else(|| [own].into_iter().chain(0..).find(is_free)).unwrap_or(own);
            let len = names.len().max(number + 1);
            names.resize(len, None);
            names[number].get_or_insert_with(|| name.to_owned());
            number
        };
        let numbers = span.targets.iter().enumerate().map(|(own, target)| {
            let number = target.as_ref().map_or(own, |target| number(own, target.name()));
            u8::try_from(number)
                .map_err(|_| ErrorKind::Unsupported.because("references lead into over 256 collections"))
        });
        numbers.collect()
    }
}

fn renumber(ty: &Type, array: &mut Array, numbers: &[u8]) {
    match (ty, array) {
        (Type::Ref, array) => {
            if let [Array::Scalars(_, collections), _] = array.children_mut() {
                collections.iter_mut().for_each(|old| *old = *numbers.get(usize::from(*old)).unwrap_or(old));
            }
        }
        // The pairs of a map are a record with the map's own children.
        (Type::Map(..), Array::List { items, .. }) => renumber(ty, items, numbers),
        (_, array) => {
            let inner = ty.children().into_iter().zip(array.children_mut());
            inner.for_each(|(ty, array)| renumber(ty, array, numbers));
        }
    }
}
