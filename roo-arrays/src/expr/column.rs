//! Resolves the name of a column among the things on offer, and finds the narrowest view that holds it.

use super::parse::{Part, Path};
use super::{Input, Source};
use crate::{Context, Error, ErrorKind, Field, Result, Type};

/// The way from an offered value to a column inside it. Options along the way need no step.
#[derive(Clone, Debug)]
pub struct Column {
    /// The place of the value in the offer.
    pub index: usize,
    pub steps: Vec<Step>,
    /// The type at the end of the way, without its options.
    pub ty: Type,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Field(String),
    /// A member of a tuple.
    Member(usize),
    /// One item of a list.
    Item(usize),
    /// Every item of a list.
    Items,
}

/// What to do with a list that has no index.
#[derive(Clone, Copy, PartialEq)]
pub enum Lists {
    Keep,
    Flatten,
}

pub const LIST_HINT: &str = "pick an item with [0], or count them with len()";

pub struct Offer<'a>(Vec<(&'a str, &'a Type)>);

impl<'a> Offer<'a> {
    pub fn new(offered: impl IntoIterator<Item = (&'a str, &'a Type)>) -> Self {
        Self(offered.into_iter().collect())
    }

    pub fn resolve(&self, source: &Source, path: &Path, lists: Lists) -> Result<Column> {
        let mut column = self.start(&path.name).at(|| source.place(path.at))?;
        for (at, part) in &path.parts {
            if lists == Lists::Flatten && matches!(part, Part::Field(_)) {
                column.flatten();
            }
            column.enter(part).at(|| source.place(*at))?;
        }
        if lists == Lists::Flatten {
            column.flatten();
        }
        Ok(column)
    }

    /// The offered value called `name`, or else the one field of an offered struct that is.
    fn start(&self, name: &str) -> Result<Column> {
        let whole = |index: usize| Column { index, steps: Vec::new(), ty: bare(self.0[index].1).clone() };
        let those = |test: &dyn Fn(&str, &Type) -> bool| -> Vec<usize> {
            (0..self.0.len()).filter(|&index| test(self.0[index].0, self.0[index].1)).collect()
        };
        let named = those(&|other, _| other == name);
        let owners = those(&|_, ty| fields(ty).iter().any(|field| field.name == name));
        match (&named[..], &owners[..]) {
            ([index], _) => Ok(whole(*index)),
            ([], [index]) => {
                let mut column = whole(*index);
                column.enter(&Part::Field(name.into())).map(|()| column)
            }
            ([], []) => {
                let fields = self.0.iter().flat_map(|(_, ty)| fields(ty)).map(|field| field.name.as_str());
                Err(Error::unknown("column", name, self.0.iter().map(|(name, _)| *name).chain(fields)))
            }
            ([], _) => {
                let choices: Vec<_> =
                    owners.iter().map(|&index| format!("{}.{name}", self.0[index].0)).collect();
                Err(ErrorKind::Invalid
                    .because(format!("\"{name}\" is ambiguous; write {}", choices.join(" or "))))
            }
            _ => Err(ErrorKind::Invalid.because(format!("{} columns are called \"{name}\"", named.len()))),
        }
    }

    /// What must be read for `columns`.
    pub fn inputs(&self, columns: &[Column]) -> Vec<Input> {
        let input = |(index, &(name, ty)): (usize, &(&str, &Type))| {
            let ways: Vec<_> = columns
                .iter()
                .filter(|column| column.index == index)
                .map(|column| &column.steps[..])
                .collect();
            (!ways.is_empty()).then(|| Input { index, name: name.into(), view: narrow(ty, &ways) })
        };
        self.0.iter().enumerate().filter_map(input).collect()
    }
}

impl Column {
    fn enter(&mut self, part: &Part) -> Result<()> {
        let refuse = |cause: String| Err(ErrorKind::Invalid.because(cause));
        let (step, ty) = match (part, &self.ty) {
            (Part::Field(name), Type::Struct(_) | Type::Ref) => {
                let fields = self.ty.fields();
                let unknown = || Error::unknown("field", name, fields.iter().map(|field| &field.name));
                let field = fields.iter().find(|field| field.name == *name).ok_or_else(unknown)?;
                (Step::Field(name.clone()), &field.ty)
            }
            (Part::Field(_), Type::Seq(..) | Type::Array(..)) => {
                return refuse(format!("a list stands where one value is needed; {LIST_HINT}"));
            }
            (Part::Field(name), ty) => return refuse(format!("{ty} has no field \"{name}\"")),
            (&Part::Index(at), Type::Seq(_, item) | Type::Array(item, _)) => (Step::Item(at), &**item),
            (&Part::Index(at), Type::Tuple(members)) if at < members.len() => {
                (Step::Member(at), &members[at])
            }
            (Part::Index(at), ty) => return refuse(format!("{ty} has no item {at}")),
        };
        self.ty = bare(ty).clone();
        self.steps.push(step);
        Ok(())
    }

    fn flatten(&mut self) {
        while let Type::Seq(_, item) | Type::Array(item, _) = &self.ty {
            self.ty = bare(item).clone();
            self.steps.push(Step::Items);
        }
    }
}

/// `ty` without the options around it.
pub fn bare(ty: &Type) -> &Type {
    if let Type::Option(item) = ty { bare(item) } else { ty }
}

pub fn fields(ty: &Type) -> &[Field] {
    bare(ty).fields()
}

/// `ty` with only those fields of its structs that one of `ways` goes through.
fn narrow(ty: &Type, ways: &[&[Step]]) -> Type {
    let after = |taken: &dyn Fn(&Step) -> bool| -> Vec<&[Step]> {
        ways.iter().filter(|way| way.first().is_some_and(taken)).map(|way| &way[1..]).collect()
    };
    let items = |item| Box::new(narrow(item, &after(&|_| true)));
    match ty {
        Type::Option(item) => Type::Option(narrow(item, ways).into()),
        Type::Array(item, size) => Type::Array(items(item), *size),
        Type::Seq(kind, item) => Type::Seq(*kind, items(item)),
        Type::Map(key, value) => Type::Map(items(key), items(value)),
        Type::Tuple(members) => {
            let member = |(at, ty)| narrow(ty, &after(&|step| *step == Step::Member(at)));
            Type::Tuple(members.iter().enumerate().map(member).collect())
        }
        Type::Struct(_) | Type::Ref => {
            let needed = |Field { name, ty }: &Field| {
                let ways = after(&|step| matches!(step, Step::Field(other) if other == name));
                (!ways.is_empty()).then(|| Field::new(name, narrow(ty, &ways)))
            };
            Type::Struct(ty.fields().iter().filter_map(needed).collect())
        }
        _ => ty.clone(),
    }
}
