//! One thing for each buffer of a type.

use crate::{Result, Scalar};

/// A buffer of a type.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// Its form key and its role, such as `muons.pt-data`.
    pub name: String,
    /// Its elements.
    pub scalar: Scalar,
}

/// A `B` for each buffer of a type, in the shape of the type's [`Array`](crate::Array).
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "they are those of `Array`")]
pub enum Columns<B> {
    Scalars(B),
    List { offsets: B, items: Box<Self> },
    Fixed { size: usize, items: Box<Self> },
    Record(Vec<Self>),
    Option { index: B, items: Box<Self> },
    Union { tags: B, index: B, variants: Vec<Self> },
}

impl<B> Columns<B> {
    /// Visits all buffers, those of a parent first.
    pub fn for_each(&self, visit: &mut impl FnMut(&B)) {
        match self {
            Self::Scalars(data) => visit(data),
            Self::List { offsets: own, items } | Self::Option { index: own, items } => {
                visit(own);
                items.for_each(visit);
            }
            Self::Fixed { items, .. } => items.for_each(visit),
            Self::Record(fields) => fields.iter().for_each(|field| field.for_each(visit)),
            Self::Union { tags, index, variants } => {
                visit(tags);
                visit(index);
                variants.iter().for_each(|variant| variant.for_each(visit));
            }
        }
    }

    /// The same tree with other buffers.
    pub fn try_map<C>(self, change: &mut impl FnMut(B) -> Result<C>) -> Result<Columns<C>> {
        fn all<B, C>(
            trees: Vec<Columns<B>>,
            change: &mut impl FnMut(B) -> Result<C>,
        ) -> Result<Vec<Columns<C>>> {
            trees.into_iter().map(|tree| tree.try_map(change)).collect()
        }
        Ok(match self {
            Self::Scalars(data) => Columns::Scalars(change(data)?),
            Self::List { offsets, items } => {
                Columns::List { offsets: change(offsets)?, items: items.try_map(change)?.into() }
            }
            Self::Fixed { size, items } => Columns::Fixed { size, items: items.try_map(change)?.into() },
            Self::Record(fields) => Columns::Record(all(fields, change)?),
            Self::Option { index, items } => {
                Columns::Option { index: change(index)?, items: items.try_map(change)?.into() }
            }
            Self::Union { tags, index, variants } => Columns::Union {
                tags: change(tags)?,
                index: change(index)?,
                variants: all(variants, change)?,
            },
        })
    }
}
