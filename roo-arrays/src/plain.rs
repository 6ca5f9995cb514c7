//! Every type in terms of the few that other formats have too, and the way back.

use std::collections::HashMap;

use crate::{Array, Error, ErrorKind, Field, Result, Scalar, Type};

impl Type {
    /// This type in terms of numbers, strings, bytes, UUIDs, enums without data, lists, fixed arrays, options, and
    /// structs that have a member.
    ///
    /// | Type | Plain type |
    /// |---|---|
    /// | `char` | `u32` |
    /// | 128-bit integer | `[u64; 2]`, low half first |
    /// | Set | List |
    /// | Map | List of `{key, value}` |
    /// | Tuple | `{_0, _1, …}` |
    /// | Reference | `{collection, index}` |
    /// | `()`, a struct without members | `bool`, always true |
    /// | Enum with data | A struct with an option for each variant, of which one is filled |
    /// | Option of an option | Option of `{Some: option}` |
    pub fn plain(&self) -> Self {
        let member = |name: &str, ty: &Self| Field::new(name, ty.plain());
        let optional = |item: &Self| match item {
            Self::Option(_) => Self::Option(Box::new(Self::Struct(vec![member("Some", item)]))),
            _ => Self::Option(Box::new(item.plain())),
        };
        match self {
            Self::Scalar(_) | Self::String | Self::Bytes | Self::Uuid => self.clone(),
            Self::Char => Self::Scalar(Scalar::U32),
            Self::I128 | Self::U128 => Self::Array(Box::new(Self::Scalar(Scalar::U64)), 2),
            Self::Array(item, size) => Self::Array(Box::new(item.plain()), *size),
            Self::Seq(_, item) => Self::list(item.plain()),
            Self::Map(key, value) => {
                Self::list(Self::Struct(vec![member("key", key), member("value", value)]))
            }
            Self::Option(item) => optional(item),
            Self::Enum(_) if self.is_label() => self.clone(),
            Self::Enum(variants) => {
                Self::Struct(variants.iter().map(|it| Field::new(&it.name, optional(&it.ty))).collect())
            }
            Self::Tuple(_) | Self::Struct(_) if self.children().is_empty() => Self::Scalar(Scalar::Bool),
            Self::Tuple(members) => Self::Struct(
                members.iter().enumerate().map(|(at, ty)| member(&format!("_{at}"), ty)).collect(),
            ),
            Self::Struct(_) | Self::Ref => {
                Self::Struct(self.fields().iter().map(|it| member(&it.name, &it.ty)).collect())
            }
        }
    }
}

impl Array {
    /// These values of `ty`, as values of its [plain](Type::plain) type. No number is copied.
    pub fn into_plain(self, ty: &Type) -> Self {
        let optional = |index, items: Self, ty: &Type| {
            let items = match items.into_plain(ty) {
                inner @ Self::Option { .. } => Self::Record { len: inner.len(), fields: vec![inner] },
                items => items,
            };
            Self::Option { index, items: Box::new(items) }
        };
        match (ty, self) {
            (Type::Array(item, _), Self::Fixed { len, size, items }) => {
                Self::Fixed { len, size, items: Box::new(items.into_plain(item)) }
            }
            (Type::Seq(_, item), Self::List { offsets, items }) => {
                Self::List { offsets, items: Box::new(items.into_plain(item)) }
            }
            (Type::Map(key, value), Self::List { offsets, items }) => {
                Self::List { offsets, items: Box::new(items.into_plain(&pair(key, value))) }
            }
            (Type::Option(item), Self::Option { index, items }) => optional(index, *items, item),
            (_, Self::Union { tags, index, variants }) => {
                let fields = variants.into_iter().zip(ty.children()).zip(0..).map(|((items, ty), tag)| {
                    let places = tags.iter().zip(&index).map(|(&own, &at)| if own == tag { at } else { -1 });
                    optional(places.collect(), items, ty)
                });
                Self::Record { len: tags.len(), fields: fields.collect() }
            }
            (_, Self::Record { len, fields }) if fields.is_empty() => {
                Self::Scalars(Scalar::Bool, vec![1u8; len].into())
            }
            (_, Self::Record { len, fields }) => {
                let fields = fields.into_iter().zip(ty.children()).map(|(field, ty)| field.into_plain(ty));
                Self::Record { len, fields: fields.collect() }
            }
            (_, same) => same,
        }
    }

    /// Undoes [`into_plain`](Self::into_plain). It also takes strings for an enum without data, and lists for fixed
    /// arrays. Values that `ty` does not have are an error.
    pub fn from_plain(plain: Self, ty: &Type) -> Result<Self> {
        let restored = restore(plain, ty)?;
        if restored.fits(ty) { Ok(restored) } else { Err(not_of(ty)) }
    }
}

fn pair(key: &Type, value: &Type) -> Type {
    Type::Tuple(vec![key.clone(), value.clone()])
}

fn not_of(ty: &Type) -> Error {
    ErrorKind::Mismatch.because(format!("a value is not of the type {ty}"))
}

/// What it does not recognise, it leaves as it is.
fn restore(plain: Array, ty: &Type) -> Result<Array> {
    let len = plain.len();
    Ok(match (ty, plain) {
        (Type::Array(item, size), Array::List { offsets, items }) => {
            if offsets.windows(2).any(|list| list[1] - list[0] != *size as i64) {
                return Err(not_of(ty));
            }
            Array::Fixed { len, size: *size, items: restore(*items, item)?.into() }
        }
        (Type::Array(item, _), Array::Fixed { size, items, .. }) => {
            Array::Fixed { len, size, items: restore(*items, item)?.into() }
        }
        (Type::Seq(_, item), Array::List { offsets, items }) => {
            Array::List { offsets, items: restore(*items, item)?.into() }
        }
        (Type::Map(key, value), Array::List { offsets, items }) => {
            Array::List { offsets, items: restore(*items, &pair(key, value))?.into() }
        }
        (Type::Option(item), Array::Option { index, items }) => {
            Array::Option { index, items: restore_present(*items, item)?.into() }
        }
        (Type::Enum(labels), names @ Array::List { .. }) => {
            let numbers: HashMap<_, u32> = labels.iter().map(|it| it.name.as_bytes()).zip(0..).collect();
            let number = |at| numbers.get(names.value_bytes(at)?).copied();
            let numbers: Option<Vec<_>> = (0..len).map(number).collect();
            Array::Scalars(Scalar::U32, numbers.ok_or_else(|| not_of(ty))?.into())
        }
        (Type::Enum(variants), Array::Record { fields, .. }) if fields.len() == variants.len() => {
            restore_union(len, fields, ty)?
        }
        (Type::Tuple(_) | Type::Struct(_), Array::Scalars(Scalar::Bool, _)) => {
            Array::Record { len, fields: Vec::new() }
        }
        (_, Array::Record { fields, .. }) if fields.len() == ty.children().len() => {
            let fields = fields.into_iter().zip(ty.children()).map(|(field, ty)| restore(field, ty));
            Array::Record { len, fields: fields.collect::<Result<_>>()? }
        }
        (_, same) => same,
    })
}

/// The items of an option.
fn restore_present(items: Array, ty: &Type) -> Result<Array> {
    match (ty, items) {
        (Type::Option(_), Array::Record { mut fields, .. }) if fields.len() == 1 => {
            restore(fields.remove(0), ty)
        }
        (_, items) => restore(items, ty),
    }
}

/// If a value has no variant or several, the result does not fit `ty`.
fn restore_union(len: usize, options: Vec<Array>, ty: &Type) -> Result<Array> {
    let (mut tags, mut places, mut variants) = (vec![0; len], vec![-1; len], Vec::new());
    for ((option, variant), tag) in options.into_iter().zip(ty.children()).zip(0..=u8::MAX) {
        let Array::Option { index, items } = option else { return Err(not_of(ty)) };
        for (row, at) in (0..len).zip(index).filter(|&(_, at)| at >= 0) {
            (tags[row], places[row]) = (tag, at);
        }
        variants.push(restore_present(*items, variant)?);
    }
    Ok(Array::Union { tags, index: places, variants })
}
