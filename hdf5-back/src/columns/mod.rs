//! The column layout: one dataset per buffer of an [`Array`](crate::Array), in Awkward Array's convention.

mod form;
mod reader;
mod writer;

pub(crate) use form::{Buffer, MASK, verify_form, write_form};
pub(crate) use reader::ColumnReader;
pub(crate) use writer::ColumnWriter;

use crate::{Array, Result, Type};

/// An empty array of `ty` in which records without fields stand for all scalars. Reading into it and writing it
/// moves the offsets and indices of a series, and only counts the rest.
pub(crate) fn outline(ty: &Type) -> Array {
    fn strip(array: &mut Array) {
        match array {
            Array::Scalars(..) => *array = Array::new(&Type::UNIT),
            _ => array.children_mut().iter_mut().for_each(strip),
        }
    }
    let mut array = Array::new(ty);
    strip(&mut array);
    array
}

/// The buffers of a type, in the shape of its array.
#[derive(Clone)]
enum Tree<B> {
    Scalars(B),
    List { offsets: B, items: Box<Self> },
    Fixed { size: usize, items: Box<Self> },
    Record(Vec<Self>),
    Option { index: B, items: Box<Self> },
    Union { tags: B, index: B, variants: Vec<Self> },
}

impl<B> Tree<B> {
    /// The buffers of scalars, in order.
    fn leaves(&mut self) -> Vec<&mut B> {
        match self {
            Self::Scalars(data) => vec![data],
            Self::List { items, .. } | Self::Fixed { items, .. } | Self::Option { items, .. } => {
                items.leaves()
            }
            Self::Record(all) | Self::Union { variants: all, .. } => {
                all.iter_mut().flat_map(Self::leaves).collect()
            }
        }
    }

    /// The sum of `size` over all buffers.
    fn sum(&self, size: &impl Fn(&B) -> u64) -> u64 {
        let all = |trees: &[Self]| trees.iter().map(|tree| tree.sum(size)).fold(0, u64::saturating_add);
        match self {
            Self::Scalars(data) => size(data),
            Self::List { offsets: own, items } | Self::Option { index: own, items } => {
                size(own).saturating_add(items.sum(size))
            }
            Self::Fixed { items, .. } => items.sum(size),
            Self::Record(fields) => all(fields),
            Self::Union { tags, index, variants } => {
                size(tags).saturating_add(size(index)).saturating_add(all(variants))
            }
        }
    }

    /// The same tree with other buffers.
    fn map<C>(self, change: &mut impl FnMut(B) -> Result<C>) -> Result<Tree<C>> {
        fn all<B, C>(trees: Vec<Tree<B>>, change: &mut impl FnMut(B) -> Result<C>) -> Result<Vec<Tree<C>>> {
            trees.into_iter().map(|tree| tree.map(change)).collect()
        }
        Ok(match self {
            Self::Scalars(data) => Tree::Scalars(change(data)?),
            Self::List { offsets, items } => {
                Tree::List { offsets: change(offsets)?, items: items.map(change)?.into() }
            }
            Self::Fixed { size, items } => Tree::Fixed { size, items: items.map(change)?.into() },
            Self::Record(fields) => Tree::Record(all(fields, change)?),
            Self::Option { index, items } => {
                Tree::Option { index: change(index)?, items: items.map(change)?.into() }
            }
            Self::Union { tags, index, variants } => {
                Tree::Union { tags: change(tags)?, index: change(index)?, variants: all(variants, change)? }
            }
        })
    }
}
