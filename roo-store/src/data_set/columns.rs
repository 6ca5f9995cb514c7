//! The branches of a data set, each with one type for all its files.

use std::collections::HashSet;

use hdf5_back::{Layout, Type};
use indexmap::IndexMap;
use indexmap::map::Entry;

use super::chains::Chain;
use super::survey::Part;
use crate::{BranchClass, Error, ErrorKind, Outline, Result};

/// A branch of a data set.
#[derive(Clone, Debug)]
pub struct Column {
    /// The number of its stream.
    pub stream: usize,
    /// What it is. The type holds the values of every file, the layout is that of the first, and it is optional if any
    /// event may lack it: in its file, or because a file lacks the branch, or its stream the event.
    pub outline: Outline,
    /// Whether it is among the branches that identify an event.
    pub is_sync: bool,
    /// Whether it is computed from a definition, and not stored.
    pub is_defined: bool,
    /// The first part that has it.
    pub(crate) part: usize,
    fault: Option<Error>,
    /// Says that the files have it in different classes.
    mixed_classes: Option<Error>,
}

impl Column {
    /// The branch's name.
    pub fn name(&self) -> &str {
        &self.outline.name
    }

    /// The type of its values.
    pub fn ty(&self) -> &Type {
        &self.outline.ty
    }

    /// Says why it cannot be read, as when the types of two files have no union.
    pub fn check_readable(&self) -> Result<()> {
        self.fault.clone().map_or(Ok(()), Err)
    }

    /// Says why it cannot be copied into one branch.
    pub fn check_copyable(&self) -> Result<()> {
        self.mixed_classes.clone().map_or_else(|| self.check_readable(), Err)
    }

    /// `fault` says why it cannot be stored.
    pub(crate) fn defined(stream: usize, is_sync: bool, outline: Outline, fault: Option<Error>) -> Self {
        Self { stream, outline, is_sync, is_defined: true, part: 0, fault, mixed_classes: None }
    }

    /// The members that `view` names. Without the others, its objects are no longer of their class.
    pub(crate) fn narrowed(&self, view: Type) -> Self {
        if view == *self.ty() {
            return self.clone();
        }
        let outline = Outline { ty: view, class: None, layout: Layout::Columns, ..self.outline.clone() };
        Self { outline, mixed_classes: None, ..self.clone() }
    }

    fn unite(&mut self, other: Result<Outline>, differ: impl Fn(Error) -> Error) {
        let ours = &mut self.outline;
        let united = other.and_then(|theirs| {
            ours.optional |= theirs.optional;
            if ours.class != theirs.class || ours.class.is_some() && ours.ty != theirs.ty {
                self.mixed_classes.get_or_insert_with(|| differ(class_difference(ours, &theirs)));
            }
            ours.ty.unite(&theirs.ty).map_err(differ)
        });
        match united {
            Ok(ty) => ours.ty = ty,
            Err(error) => drop(self.fault.get_or_insert(error)),
        }
    }
}

fn class_difference(ours: &Outline, theirs: &Outline) -> Error {
    let describe = |class: &Option<BranchClass>| match class {
        Some(BranchClass { id, shape, .. }) => {
            format!("of class {id} ({})", format!("{shape:?}").to_lowercase())
        }
        None => "of no class".to_owned(),
    };
    let (first, second) = (describe(&ours.class), describe(&theirs.class));
    ErrorKind::Mismatch.because(match (&ours.class, &theirs.class) {
        _ if first == second => format!("it is {first} in both, but {} in the first and {} in the second", ours.ty, theirs.ty),
        (Some(_), Some(_)) => format!(
            "it is {first} in the first, but {second} in the second. A job that has its loader reads both and writes \
             the newest version: `talkto RooEventInput {{ input stream STREAM; collection add FILE… }}`, `path create \
             All RooCreateCM LOADER… RooEventUpdate`, `talkto RooEventOutput {{ output stream STREAM OUT; output paths \
             STREAM All }}`, `events begin`"
        ),
        _ => format!("it is {first} in the first, but {second} in the second"),
    })
}

/// One part for each set of branches that occurs in `chain`.
pub(crate) fn samples(chain: &Chain) -> impl Iterator<Item = (usize, &Part)> {
    let mut seen = HashSet::new();
    chain.telling_parts().filter(move |(_, part)| part.schema.is_none_or(|schema| seen.insert(schema)))
}

/// The columns of `chain`, which is stream number `stream`. `is_complete` says whether it has every event.
pub(crate) fn of_chain(chain: &Chain, stream: usize, is_complete: bool) -> Result<Vec<Column>> {
    let (mut columns, mut seen) = (IndexMap::<String, (Column, usize)>::new(), 0);
    for (number, part) in samples(chain) {
        let (_, opened) = part.open()?;
        seen += 1;
        for name in part.branches.iter() {
            let outline = opened.branch(name).map(|branch| branch.outline().clone());
            match columns.entry(name.clone()) {
                Entry::Occupied(known) => {
                    let (column, count) = known.into_mut();
                    let [first, second] =
                        [&chain.parts[column.part], part].map(|part| part.file.path.display());
                    let place =
                        format_args!("{first} and {second} differ in stream {}, branch {name}", chain.name);
                    column.unite(outline, |error| error.at(place));
                    *count += 1;
                }
                Entry::Vacant(new) => {
                    let fault = outline.as_ref().err().cloned();
                    let unknown = || Outline {
                        name: name.clone(),
                        ty: Type::UNIT,
                        class: None,
                        layout: Layout::Columns,
                        optional: false,
                    };
                    let (outline, is_sync) =
                        (outline.unwrap_or_else(|_| unknown()), part.sync.contains(name));
                    new.insert((
                        Column {
                            stream,
                            outline,
                            is_sync,
                            is_defined: false,
                            part: number,
                            fault,
                            mixed_classes: None,
                        },
                        1,
                    ));
                }
            }
        }
    }
    let finish = |(mut column, count): (Column, usize)| {
        column.outline.optional |= count < seen || !is_complete;
        column
    };
    Ok(columns.into_values().map(finish).collect())
}
