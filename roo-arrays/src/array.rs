//! Values in memory, split into one buffer per field as in Awkward Array.

use std::io;
use std::ops::Range;

use crate::{Buffer, Scalar, Type};

/// Values of one [`Type`], as columns.
///
/// Strings and bytes are lists of `u8`, a map is a list of key-value records, a UUID is 16 `u8`, a 128-bit
/// integer is two `u64` (low first), and a `char` or a data-less enum is a `u32`.
///
/// The items of an array are dense and in order: offsets start at 0 and end at the number of items, and the
/// index of an option or a variant counts up from 0. Methods panic on an array built otherwise;
/// [`fits`](Self::fits) tells.
#[derive(Clone, Debug, PartialEq)]
// A plain tag is quicker to test than one folded into a `Vec`, and serde tests it for every value.
#[repr(u8)]
pub enum Array {
    /// Numbers or bools, as little-endian bytes.
    Scalars(Scalar, Buffer),
    /// Lists of any length.
    List {
        /// List `i` holds the items `offsets[i]..offsets[i + 1]`.
        offsets: Vec<i64>,
        /// The items of all lists, end to end.
        items: Box<Array>,
    },
    /// Lists of one length.
    Fixed {
        /// The number of lists.
        len: usize,
        /// Items per list.
        size: usize,
        /// The items of all lists, end to end.
        items: Box<Array>,
    },
    /// Structs or tuples.
    Record {
        /// The number of records.
        len: usize,
        /// One array per member.
        fields: Vec<Array>,
    },
    /// Optional values.
    Option {
        /// The place of each value in `items`, or -1 for none.
        index: Vec<i64>,
        /// The values that exist.
        items: Box<Array>,
    },
    /// Enums with data.
    Union {
        /// The variant of each value.
        tags: Vec<u8>,
        /// The place of each value in its variant's array.
        index: Vec<i64>,
        /// One array per variant.
        variants: Vec<Array>,
    },
}

impl Array {
    /// An empty array for values of `ty`.
    pub fn new(ty: &Type) -> Self {
        let scalars = |scalar| Self::Scalars(scalar, Buffer::new());
        let list = |items| Self::List { offsets: vec![0], items: Box::new(items) };
        let fixed = |size, items| Self::Fixed { len: 0, size, items: Box::new(items) };
        let children = || ty.children().into_iter().map(Self::new).collect();
        match ty {
            Type::Scalar(scalar) => scalars(*scalar),
            Type::I128 | Type::U128 => fixed(2, scalars(Scalar::U64)),
            Type::Char => scalars(Scalar::U32),
            Type::String | Type::Bytes => list(scalars(Scalar::U8)),
            Type::Uuid => fixed(16, scalars(Scalar::U8)),
            Type::Array(item, size) => fixed(*size, Self::new(item)),
            Type::Seq(_, item) => list(Self::new(item)),
            Type::Map(..) => list(Self::Record { len: 0, fields: children() }),
            Type::Tuple(_) | Type::Struct(_) | Type::Ref => Self::Record { len: 0, fields: children() },
            Type::Option(item) => Self::Option { index: Vec::new(), items: Box::new(Self::new(item)) },
            Type::Enum(_) if ty.is_label() => scalars(Scalar::U32),
            Type::Enum(_) => Self::Union { tags: Vec::new(), index: Vec::new(), variants: children() },
        }
    }

    /// The number of values.
    #[inline]
    pub fn len(&self) -> usize {
        match self {
            Self::Scalars(scalar, bytes) => bytes.len() >> scalar.width().trailing_zeros(),
            Self::List { offsets, .. } => offsets.len().saturating_sub(1),
            Self::Fixed { len, .. } | Self::Record { len, .. } => *len,
            Self::Option { index, .. } | Self::Union { index, .. } => index.len(),
        }
    }

    /// Whether there is no value.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The arrays directly inside this one.
    #[inline]
    pub fn children(&self) -> &[Self] {
        match self {
            Self::Scalars(..) => &[],
            Self::List { items, .. } | Self::Fixed { items, .. } | Self::Option { items, .. } => {
                std::slice::from_ref(items)
            }
            Self::Record { fields: children, .. } | Self::Union { variants: children, .. } => children,
        }
    }

    /// Like [`children`](Self::children), to change them.
    #[inline]
    pub fn children_mut(&mut self) -> &mut [Self] {
        match self {
            Self::Scalars(..) => &mut [],
            Self::List { items, .. } | Self::Fixed { items, .. } | Self::Option { items, .. } => {
                std::slice::from_mut(items)
            }
            Self::Record { fields: children, .. } | Self::Union { variants: children, .. } => children,
        }
    }

    /// The bytes in all buffers.
    pub fn bytes(&self) -> usize {
        let own = |array: &Self| match array {
            Self::Scalars(_, bytes) => bytes.len(),
            Self::List { .. } | Self::Option { .. } | Self::Union { .. } => 8 * array.len(),
            Self::Fixed { .. } | Self::Record { .. } => 0,
        };
        let all = |child: &Self| if let Self::Scalars(..) = child { own(child) } else { child.bytes() };
        own(self) + self.children().iter().map(all).sum::<usize>()
    }

    /// For lists, the items that the values in `range` hold, and where they are.
    #[inline]
    pub fn items(&self, range: Range<usize>) -> Option<(&Self, Range<usize>)> {
        match self {
            Self::List { offsets, items } => {
                Some((items, offsets[range.start] as usize..offsets[range.end] as usize))
            }
            Self::Fixed { size, items, .. } => Some((items, range.start * size..range.end * size)),
            _ => None,
        }
    }

    /// The bytes of value `at`, if it is a scalar or a list of scalars, such as a string.
    #[inline]
    pub fn value_bytes(&self, at: usize) -> Option<&[u8]> {
        match self.items(at..at + 1).unwrap_or((self, at..at + 1)) {
            (Self::Scalars(scalar, bytes), range) => {
                bytes.get(range.start * scalar.width()..range.end * scalar.width())
            }
            _ => None,
        }
    }

    /// Removes all values and keeps the memory.
    pub fn clear(&mut self) {
        self.truncate(0);
    }

    /// Keeps the first `keep` values, and drops whatever follows them, even half a value.
    pub fn truncate(&mut self, keep: usize) {
        match self {
            Self::Scalars(scalar, bytes) => bytes.truncate(keep * scalar.width()),
            Self::List { offsets, items } => {
                offsets.truncate(keep + 1);
                items.truncate(offsets[keep] as usize);
            }
            Self::Fixed { len, size, items } => {
                *len = keep;
                items.truncate(keep * *size);
            }
            Self::Record { len, fields } => {
                *len = keep;
                fields.iter_mut().for_each(|field| field.truncate(keep));
            }
            Self::Option { index, items } => {
                index.truncate(keep);
                items.truncate(index.iter().filter(|&&at| at >= 0).count());
            }
            Self::Union { tags, index, variants } => {
                tags.truncate(keep);
                index.truncate(keep);
                for (variant, tag) in variants.iter_mut().zip(0..) {
                    variant.truncate(tags.iter().filter(|&&other| other == tag).count());
                }
            }
        }
    }

    /// Appends the values `range` of `source`, which must be of the same type.
    pub fn extend_from(&mut self, source: &Self, range: Range<usize>) {
        match (self, source) {
            (Self::Scalars(scalar, bytes), Self::Scalars(_, from)) => {
                bytes.extend_from_slice(&from[range.start * scalar.width()..range.end * scalar.width()]);
            }
            (Self::List { offsets, items }, Self::List { offsets: from, items: from_items }) => {
                let shift = items.len() as i64 - from[range.start];
                offsets.extend(from[range.start + 1..=range.end].iter().map(|offset| offset + shift));
                items.extend_from(from_items, from[range.start] as usize..from[range.end] as usize);
            }
            (Self::Fixed { len, size, items }, Self::Fixed { items: from, .. }) => {
                *len += range.len();
                items.extend_from(from, range.start * *size..range.end * *size);
            }
            (Self::Record { len, fields }, Self::Record { fields: from, .. }) => {
                *len += range.len();
                fields.iter_mut().zip(from).for_each(|(field, from)| field.extend_from(from, range.clone()));
            }
            (Self::Option { index, items }, Self::Option { index: from, items: from_items }) => {
                for &at in &from[range] {
                    index.push(if at < 0 { -1 } else { items.take_one(from_items, at) });
                }
            }
            (
                Self::Union { tags, index, variants },
                Self::Union { tags: from, index: places, variants: sources },
            ) => {
                for (&tag, &at) in from[range.clone()].iter().zip(&places[range]) {
                    tags.push(tag);
                    index.push(variants[usize::from(tag)].take_one(&sources[usize::from(tag)], at));
                }
            }
            _ => panic!("the arrays are of different types"),
        }
    }

    /// Gives each buffer room for `soon` times what it holds. One that has to grow for that gets room for `later` times,
    /// if there is so much. It is an error if there is not even the memory to double it.
    pub fn make_room(&mut self, soon: f64, later: f64) -> io::Result<()> {
        fn grow(
            len: usize,
            room: usize,
            times: [f64; 2],
            mut reserve: impl FnMut(usize) -> io::Result<()>,
        ) -> io::Result<()> {
            let [soon, later] = times.map(|times| ((len as f64 * times) as usize).saturating_sub(len));
            if soon <= room - len {
                Ok(())
            } else {
                reserve(later.max(soon)).or_else(|_| reserve(soon.min(len)))
            }
        }
        match self {
            Self::Scalars(_, bytes) => {
                grow(bytes.len(), bytes.capacity(), [soon, later], |more| bytes.try_reserve(more))?
            }
            Self::List { offsets: places, .. }
            | Self::Option { index: places, .. }
            | Self::Union { index: places, .. } => {
                grow(places.len(), places.capacity(), [soon, later], |more| Ok(places.try_reserve(more)?))?;
            }
            Self::Fixed { .. } | Self::Record { .. } => {}
        }
        self.children_mut().iter_mut().try_for_each(|child| child.make_room(soon, later))
    }

    /// Appends one value of `source`, and returns its new place.
    fn take_one(&mut self, source: &Self, at: i64) -> i64 {
        self.extend_from(source, at as usize..at as usize + 1);
        self.len() as i64 - 1
    }

    /// Whether this is a well-formed array of `ty`.
    pub fn fits(&self, ty: &Type) -> bool {
        self.is_like(&Self::new(ty))
    }

    fn is_like(&self, model: &Self) -> bool {
        let counts_up =
            |places: &mut dyn Iterator<Item = &i64>, items: &Self| places.copied().eq(0..items.len() as i64);
        let sound = match (self, model) {
            (Self::Scalars(scalar, bytes), Self::Scalars(wanted, _)) => {
                scalar == wanted && bytes.len().is_multiple_of(scalar.width())
            }
            (Self::List { offsets, items }, Self::List { .. }) => {
                offsets.first() == Some(&0)
                    && offsets.is_sorted()
                    && offsets.last() == Some(&(items.len() as i64))
            }
            (Self::Fixed { len, size, items }, Self::Fixed { size: wanted, .. }) => {
                size == wanted && len.checked_mul(*size) == Some(items.len())
            }
            (Self::Record { len, fields }, Self::Record { .. }) => {
                fields.iter().all(|field| field.len() == *len)
            }
            (Self::Option { index, items }, Self::Option { .. }) => {
                counts_up(&mut index.iter().filter(|&&at| at != -1), items)
            }
            (Self::Union { tags, index, variants }, Self::Union { .. }) => {
                let places =
                    |tag| index.iter().zip(tags).filter(move |(_, other)| usize::from(**other) == tag);
                tags.len() == index.len()
                    && variants.iter().map(Self::len).sum::<usize>() == tags.len()
                    && variants
                        .iter()
                        .enumerate()
                        .all(|(tag, items)| counts_up(&mut places(tag).map(|(at, _)| at), items))
            }
            _ => false,
        };
        let (children, models) = (self.children(), model.children());
        sound && children.len() == models.len() && children.iter().zip(models).all(|(a, b)| a.is_like(b))
    }
}
