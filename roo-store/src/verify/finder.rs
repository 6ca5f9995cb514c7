//! Finds the values of some types, however deep they lie in an array.

use std::ops::Range;

use hdf5_back::{Array, Result, Type};

/// The way to some of the values inside a type, each of which has a mark `M`.
pub enum Finder<M> {
    Here(M),
    /// The children that lead to one, each with its place and, in a struct or enum, its name.
    Inside(Vec<(usize, Option<String>, Self)>),
}

impl<M> Finder<M> {
    /// Finds the types to which `mark` gives one.
    pub fn new(ty: &Type, mark: &impl Fn(&Type) -> Option<M>) -> Self {
        let name = |at: usize| match ty {
            Type::Struct(fields) | Type::Enum(fields) => Some(fields[at].name.clone()),
            _ => None,
        };
        let inside = || {
            // The array of a map has one child, the record of its pairs.
            let children = match ty {
                Type::Map(key, value) => {
                    vec![Self::new(&Type::Tuple(vec![*key.clone(), *value.clone()]), mark)]
                }
                _ => ty.children().into_iter().map(|child| Self::new(child, mark)).collect(),
            };
            let leading = children.into_iter().enumerate().filter(|(_, child)| !child.is_empty());
            Self::Inside(leading.map(|(at, child)| (at, name(at), child)).collect())
        };
        mark(ty).map_or_else(inside, Self::Here)
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Inside(children) if children.is_empty())
    }

    /// Calls `found` on each run of marked values inside the values `range` of `array`.
    pub fn visit(
        &self,
        array: &Array,
        range: Range<usize>,
        found: &mut impl FnMut(&M, &Array, Range<usize>) -> Result<()>,
    ) -> Result<()> {
        let children = match self {
            Self::Here(mark) => return found(mark, array, range),
            Self::Inside(children) => children,
        };
        children.iter().try_for_each(|(at, name, child)| {
            let visited = child.visit(&array.children()[*at], inside(array, range.clone(), *at), found);
            visited.map_err(|error| name.iter().fold(error, |error, name| error.at(format!("field {name}"))))
        })
    }
}

/// The values of child number `child` of `array` that its values `range` hold.
fn inside(array: &Array, range: Range<usize>, child: usize) -> Range<usize> {
    fn covered(mut places: impl Iterator<Item = i64>) -> Range<usize> {
        places.next().map_or(0..0, |first| first as usize..first as usize + 1 + places.count())
    }
    match array {
        Array::Option { index, .. } => covered(index[range].iter().copied().filter(|&at| at >= 0)),
        Array::Union { tags, index, .. } => {
            covered(range.filter(|&at| usize::from(tags[at]) == child).map(|at| index[at]))
        }
        _ => array.items(range.clone()).map_or(range, |(_, items)| items),
    }
}
