//! What an expression may name, and the narrowest views that hold what it needs.

use std::collections::HashMap;

use super::graph::{Graph, Id, Op};
use crate::{Error, Field, Type};

/// A branch or a column that expressions may name.
#[derive(Clone, Debug)]
pub struct Offer<'a> {
    /// Its name.
    pub name: &'a str,
    /// Its stream, for `STREAM.name`. It may be empty.
    pub stream: &'a str,
    /// The type of an entry.
    pub ty: &'a Type,
    /// Whether some events lack it. What is computed from it is then an option.
    pub is_optional: bool,
    /// Whether its name alone means this one, where another stream has that name too.
    pub is_preferred: bool,
    /// The places in the offer of the branches that its references may lead into.
    pub targets: Vec<usize>,
    /// Why it cannot be read, which is an error once it is named.
    pub fault: Option<Error>,
}

impl<'a> Offer<'a> {
    /// A column with no stream and no targets.
    pub fn new(name: &'a str, ty: &'a Type) -> Self {
        Self {
            name,
            stream: "",
            ty,
            is_optional: false,
            is_preferred: false,
            targets: Vec::new(),
            fault: None,
        }
    }
}

/// One of the things on offer that an expression needs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Input {
    /// Its place among those offered.
    pub index: usize,
    /// Its name.
    pub name: String,
    /// The narrowest view of its type that holds what is needed; see [`Type::check_view`].
    pub view: Type,
}

/// The names that a member of an imported collection may have had in ROOT, such as `Jet_pt`.
pub fn root_spellings(branch: &str, member: &str) -> [String; 2] {
    [format!("{branch}_{member}"), format!("_{branch}_{member}")]
}

/// The names that the length of an imported collection may have had in ROOT, such as `nJet`.
pub fn root_counters(branch: &str) -> [String; 2] {
    [format!("n{branch}"), format!("N{branch}")]
}

/// `ty` without the options around it.
pub fn bare(ty: &Type) -> &Type {
    if let Type::Option(item) = ty { bare(item) } else { ty }
}

/// Finds the views that the needed steps of a graph read.
pub struct Views<'a> {
    pub graph: &'a Graph,
    pub is_needed: &'a [bool],
    /// For each [`Op::Field`] of a struct that has been narrowed, its place in the view.
    pub moved: HashMap<Id, usize>,
}

impl Views<'_> {
    pub fn inputs(&mut self, offers: &[Offer]) -> Vec<Input> {
        let input = |(index, offer): (usize, &Offer)| {
            let place = self.needed(Op::Input(index), &[])?;
            Some(Input { index, name: offer.name.into(), view: self.narrow(offer.ty, Some(place)) })
        };
        offers.iter().enumerate().filter_map(input).collect()
    }

    fn needed(&self, op: Op, args: &[Id]) -> Option<Id> {
        self.graph.find(op, args).filter(|&id| self.is_needed[id])
    }

    /// `ty` with only those fields of its structs that are read from `place`.
    fn narrow(&mut self, ty: &Type, place: Option<Id>) -> Type {
        let below = |views: &Self, op| views.needed(op, &[place?]);
        let items = below(self, Op::Items);
        match ty {
            _ if below(self, Op::Whole).is_some() => ty.clone(),
            Type::Option(item) => Type::Option(self.narrow(item, place).into()),
            Type::Array(item, size) => Type::Array(self.narrow(item, items).into(), *size),
            Type::Seq(kind, item) => Type::Seq(*kind, self.narrow(item, items).into()),
            Type::Map(..) if items.is_some_and(|pairs| self.needed(Op::Whole, &[pairs]).is_some()) => {
                ty.clone()
            }
            Type::Map(key, value) => {
                let [at_key, at_value] = [0, 1].map(|at| self.needed(Op::Field(at), &[items?]));
                Type::Map(self.narrow(key, at_key).into(), self.narrow(value, at_value).into())
            }
            Type::Tuple(members) => {
                let member = |(at, ty)| self.narrow(ty, below(self, Op::Field(at)));
                Type::Tuple(members.iter().enumerate().map(member).collect())
            }
            Type::Struct(fields) => {
                let mut kept = Vec::new();
                for (at, Field { name, ty }) in fields.iter().enumerate() {
                    let Some(field) = below(self, Op::Field(at)) else { continue };
                    self.moved.insert(field, kept.len());
                    kept.push(Field::new(name, self.narrow(ty, Some(field))));
                }
                Type::Struct(kept)
            }
            _ => ty.clone(),
        }
    }
}
