//! Checks that each reference names a collection that its branch lists, and an object that the collection has.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use hdf5_back::{Array, Context, Field, Type};
use indexmap::IndexMap;
use roo_utils::Origin;

use super::FindingKind::Note;
use super::finder::Finder;
use super::report::Report;
use crate::blocks::cut;
use crate::{
    BlockSize, Branch, BranchReader, ErrorKind, Pairing, Pool, Reading, Result, Shape, Span, Stream,
};

/// For each branch, by its place, the targets that have not been found yet.
#[derive(Default)]
pub struct References(IndexMap<String, HashSet<Origin>>);

impl References {
    pub fn expect(&mut self, branch: &Branch) {
        self.0.insert(branch.place().to_owned(), targets(branch));
    }

    /// Checks the references that lead from the branches of `from` into those of `to`.
    pub fn check(
        &mut self,
        from: &Stream,
        to: &Stream,
        reading: &Reading,
        report: &mut Report,
    ) -> Result<()> {
        // One that does not open has been reported.
        let branches = |stream: &Stream| {
            Vec::from_iter(stream.branch_names().iter().flat_map(|name| stream.branch(name)))
        };
        let (candidates, mut pairing) = (branches(to), None);
        for branch in branches(from) {
            let wanted = targets(&branch);
            let is_wanted = |other: &&Branch| other.spans().iter().any(|span| wanted.contains(&span.origin));
            let found: Vec<_> = candidates.iter().filter(is_wanted).collect();
            if found.is_empty() {
                continue;
            }
            let unchecked = self.0.entry(branch.place().to_owned()).or_default();
            for span in found.iter().flat_map(|target| target.spans()) {
                unchecked.remove(&span.origin);
            }
            let pairing = match &mut pairing {
                Some(pairing) => pairing,
                unmade => unmade.insert(Pairing::new(from, to, reading.pair, None)?),
            };
            let checked = check_reach(&branch, &found, pairing, &reading.options.pool, report);
            report.take(checked);
        }
        Ok(())
    }

    pub fn note_unchecked(self, report: &mut Report) {
        for (place, origins) in self.0 {
            for name in BTreeSet::from_iter(origins.iter().map(Origin::name)) {
                report.say(
                    Note,
                    format!("{place} refers to a production of {name} that is not among these files"),
                );
            }
        }
    }
}

fn targets(branch: &Branch) -> HashSet<Origin> {
    branch.spans().iter().flat_map(|span| span.targets.iter().flatten()).cloned().collect()
}

/// Finds the references in `view`, a view of `branch`. A branch without targets has none to follow.
pub fn finder(branch: &Branch, view: &Type) -> Finder<()> {
    let has_targets = branch.spans().iter().any(|span| !span.targets.is_empty());
    Finder::new(view, &|ty| (has_targets && *ty == Type::Ref).then_some(()))
}

/// The references `range` of `array` that are not null, each as the number of its collection and its index.
fn references(array: &Array, range: Range<usize>) -> impl Iterator<Item = (usize, i32)> {
    let [Array::Scalars(_, numbers), Array::Scalars(_, indices)] = array.children() else {
        unreachable!("a reference is two numbers")
    };
    let indices = indices.as_chunks().0[range.clone()].iter().map(|&bytes| i32::from_le_bytes(bytes));
    numbers[range]
        .iter()
        .map(|&number| number.into())
        .zip(indices)
        .filter(|&(_, index)| index != -1 && index != roo_utils::RooRef::DROPPED_INDEX)
}

/// Checks what can be checked without the targets.
pub fn check_listed(span: &Span, array: &Array, range: Range<usize>) -> Result<()> {
    let is_listed = |number: usize| span.targets.get(number).is_some_and(Option::is_some);
    references(array, range).find(|&(number, index)| index < 0 || !is_listed(number)).map_or(
        Ok(()),
        |(number, index)| {
            Err(ErrorKind::Damaged
                .because(format!("a reference to object {index} of collection {number} leads nowhere")))
        },
    )
}

fn check_reach(
    branch: &Branch,
    targets: &[&Branch],
    pairing: &Pairing,
    pool: &Pool,
    report: &mut Report,
) -> Result<()> {
    let view = narrow(branch.ty(), &|ty| !finder(branch, ty).is_empty());
    let (reader, finder) = (branch.reader(&view)?, finder(branch, &view));
    let len = BlockSize::default().len(reader.bytes() / branch.entries().max(1), 1);
    let targets = targets.iter().map(|branch| Target::open(branch)).collect::<Result<_>>()?;
    let reach = Reach { branch, reader, finder: &finder, pairing: pairing.clone(), targets };
    let note = |hidden: Vec<&Branch>| {
        for target in hidden.into_iter().map(Branch::place) {
            report.say(
                Note,
                format!("{} refers into {target}, whose length only its class knows", branch.place()),
            );
        }
        Ok(())
    };
    pool.in_order(cut(0..branch.entries(), len), || Ok(reach.clone()), Reach::check, note)
}

/// What one thread needs to follow the references of a branch.
#[derive(Clone)]
struct Reach<'a> {
    branch: &'a Branch,
    reader: BranchReader,
    finder: &'a Finder<()>,
    pairing: Pairing,
    targets: Vec<Target<'a>>,
}

impl<'a> Reach<'a> {
    /// Gives the targets whose lengths could not be told.
    fn check(&mut self, entries: Range<u64>) -> Result<Vec<&'a Branch>> {
        let mut limits = Vec::new();
        for (entry, partner) in entries.clone().zip(self.pairing.partners(entries)?.iter()) {
            let (Some(partner), Some((array, at))) = (partner, self.reader.entry(entry)?) else { continue };
            limits.clear();
            for origin in &self.branch.span_of(entry)?.targets {
                let len = |target: &mut Target<'a>| target.len(origin.as_ref()?, partner).transpose();
                limits.push(self.targets.iter_mut().find_map(len).transpose()?);
            }
            let mut check = |_: &(), array: &Array, range| {
                references(array, range).try_for_each(|(number, index)| match limits.get(number) {
                    Some(&Some((len, target))) if i64::from(index) >= len as i64 => {
                        let target = Branch::place(target);
                        let cause = format!(
                            "a reference leads to object {index}, but {target} has {len} in entry {partner}"
                        );
                        Err(ErrorKind::Damaged.because(cause))
                    }
                    _ => Ok(()),
                })
            };
            self.finder
                .visit(array, at..at + 1, &mut check)
                .at(|| format!("{}, entry {entry}", self.branch.place()))?;
        }
        Ok(self.targets.iter().filter(|target| target.hides_len).map(|target| target.branch).collect())
    }
}

/// A branch that references lead into.
#[derive(Clone)]
struct Target<'a> {
    branch: &'a Branch,
    reader: BranchReader,
    hides_len: bool,
}

impl<'a> Target<'a> {
    fn open(branch: &'a Branch) -> Result<Self> {
        let view = match (branch.ty(), branch.class().map(|class| class.shape)) {
            (Type::Struct(fields), Some(Shape::Composite)) => {
                Type::Struct(fields.iter().take(1).cloned().collect())
            }
            (ty, _) => narrow(ty, &|_| false),
        };
        Ok(Self { branch, reader: branch.reader(&view)?, hides_len: false })
    }

    /// The number of objects in `entry`, with the branch, if it holds the collection `origin` there.
    fn len(&mut self, origin: &Origin, entry: u64) -> Result<Option<(usize, &'a Branch)>> {
        let Some((array, at)) = self.reader.entry(entry)? else { return Ok(None) };
        if self.branch.span_of(entry)?.origin.id() != origin.id() {
            return Ok(None);
        }
        let len = |array: &Array| array.items(at..at + 1).map(|(_, items)| items.len());
        let len = match self.branch.class().map(|class| class.shape) {
            Some(Shape::Single) => Some(1),
            Some(Shape::Composite) => array.children().first().and_then(len).filter(|&moved| moved > 0),
            Some(Shape::List) | None => len(array).or(Some(1)),
        };
        self.hides_len |= len.is_none();
        Ok(len.map(|len| (len, self.branch)))
    }
}

/// The view of `ty` that has only the fields whose types are `needed`.
fn narrow(ty: &Type, needed: &impl Fn(&Type) -> bool) -> Type {
    match ty {
        Type::Struct(fields) => {
            let kept = fields.iter().filter(|field| needed(&field.ty));
            Type::Struct(kept.map(|field| Field::new(&field.name, narrow(&field.ty, needed))).collect())
        }
        Type::Seq(kind, item) => Type::Seq(*kind, narrow(item, needed).into()),
        _ => ty.clone(),
    }
}
