//! The type tree: serde's data model without Rust's type names, so that renaming code leaves files unchanged.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::{Context, ErrorKind, Result, reference};

/// The deepest nesting of a [`Type`].
pub const MAX_DEPTH: usize = 32;

/// The most types in one, with itself and each variant.
const MAX_PARTS: usize = 65_536;

/// The most bytes in the names on the way to a field. Each of its columns is named by all of them.
const MAX_NAME_BYTES: usize = 1024;

/// The most items in a fixed array, times those of the fixed arrays around it.
const MAX_ARRAY_ITEMS: usize = 1 << 31;

/// An enum with data keeps its variant in one signed byte.
const MAX_DATA_VARIANTS: usize = 128;

/// The shape of a value. [`Type::of`] finds it for a Rust type.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Type {
    /// A number of up to 64 bits, or a bool.
    Scalar(Scalar),
    /// A signed 128-bit integer.
    I128,
    /// An unsigned 128-bit integer.
    U128,
    /// A Unicode code point.
    Char,
    /// Text.
    String,
    /// Raw bytes.
    Bytes,
    /// A UUID.
    Uuid,
    /// A fixed number of items.
    Array(Box<Type>, usize),
    /// Any number of items.
    Seq(SeqKind, Box<Type>),
    /// Any number of keys, each with a value.
    Map(Box<Type>, Box<Type>),
    /// Members without names. `()` has none.
    Tuple(Vec<Type>),
    /// Members with names.
    Struct(Vec<Field>),
    /// A value or none.
    Option(Box<Type>),
    /// One of several named variants. A variant without data holds `()`.
    Enum(Vec<Field>),
    /// A reference to an object of the same event. It is kept as a record of `collection: u8`, the number of one of
    /// its branch's targets, and `index: i32`, which is -1 for null.
    Ref,
}

/// A member of a struct, or a variant of an enum.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    /// The name that serde gives it.
    pub name: String,
    /// What it holds.
    #[serde(rename = "type")]
    pub ty: Type,
}

impl Field {
    /// A field called `name`.
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Self { name: name.into(), ty }
    }
}

/// The container behind a sequence. Only Cyclus's type ids tell them apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SeqKind {
    /// `Vec`, and any container not named below.
    Vector,
    /// `BTreeSet` or `HashSet`.
    Set,
    /// `LinkedList`.
    List,
}

/// The element of a buffer, named as in Rust.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Scalar {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
}

impl Scalar {
    /// Bytes per element.
    #[inline]
    pub const fn width(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// The integer whose little-endian `bytes` these are, or `None` for a float. A bool is 0 or 1.
    #[inline]
    pub fn integer(self, bytes: &[u8]) -> Option<i128> {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let unused = 64 - 8 * self.width();
        match self {
            Self::F32 | Self::F64 => None,
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => Some(((bits << unused) as i64 >> unused).into()),
            Self::Bool | Self::U8 | Self::U16 | Self::U32 | Self::U64 => Some(bits.into()),
        }
    }
}

impl Type {
    /// `()`.
    pub const UNIT: Self = Self::Tuple(Vec::new());

    /// A `Vec` of `item`.
    pub fn list(item: Self) -> Self {
        Self::Seq(SeqKind::Vector, Box::new(item))
    }

    /// Whether this is an enum whose variants hold no data. Such an enum is kept as the variant's number.
    pub fn is_label(&self) -> bool {
        matches!(self, Self::Enum(variants) if variants.iter().all(|variant| variant.ty == Self::UNIT))
    }

    /// Whether an option of this type spells out `{"Some": value}`, in JSON and in Python. `Some(None)` would
    /// otherwise read as `None`, and Awkward Array has no option of a union.
    pub fn needs_some(&self) -> bool {
        matches!(self, Self::Option(_) | Self::Enum(_))
    }

    /// The named members of a struct or of a reference. Other types have none.
    pub fn fields(&self) -> &[Field] {
        match self {
            Self::Struct(fields) => fields,
            Self::Ref => &*reference::MEMBERS,
            _ => &[],
        }
    }

    /// The types directly inside this one, in order.
    pub fn children(&self) -> Vec<&Self> {
        match self {
            Self::Array(item, _) | Self::Seq(_, item) | Self::Option(item) => vec![item],
            Self::Map(key, value) => vec![key, value],
            Self::Tuple(members) => members.iter().collect(),
            Self::Enum(variants) => variants.iter().map(|variant| &variant.ty).collect(),
            _ => self.fields().iter().map(|field| &field.ty).collect(),
        }
    }

    /// Refuses a type that cannot be stored: past a limit on its size, or with a name used twice.
    pub fn validate(&self) -> Result<()> {
        self.validate_within(
            Room { depth: MAX_DEPTH, name_bytes: MAX_NAME_BYTES, items: MAX_ARRAY_ITEMS },
            &mut 0,
        )
    }

    /// `parts` counts the types seen so far.
    fn validate_within(&self, room: Room, parts: &mut usize) -> Result<()> {
        let refuse = |cause: String| Err(ErrorKind::Unsupported.because(cause));
        let inner = Room { depth: room.depth.saturating_sub(1), ..room };
        *parts += 1;
        match self {
            _ if room.depth == 0 => refuse(format!("types nest at most {MAX_DEPTH} deep")),
            _ if *parts > MAX_PARTS => {
                refuse(format!("a type has at most {MAX_PARTS} fields and other parts"))
            }
            Self::Enum(variants) if variants.is_empty() => refuse("an enum needs a variant".into()),
            Self::Enum(variants) if variants.len() > MAX_DATA_VARIANTS && !self.is_label() => {
                refuse(format!("an enum with data has at most {MAX_DATA_VARIANTS} variants"))
            }
            Self::Array(_, size) if *size > room.items => {
                refuse(format!("a fixed array has at most {MAX_ARRAY_ITEMS} items, over all its dimensions"))
            }
            Self::Array(item, size) => {
                item.validate_within(Room { items: room.items / size.max(&1), ..inner }, parts)
            }
            Self::Struct(fields) | Self::Enum(fields) => {
                let mut names = std::collections::HashSet::new();
                fields.iter().try_for_each(|Field { name, ty }| {
                    match room.name_bytes.checked_sub(name.len()) {
                        None => refuse(format!(
                            "a field's name has at most {MAX_NAME_BYTES} bytes, with those around it"
                        )),
                        Some(_) if !names.insert(name) => {
                            refuse(format!("the name \"{name}\" is used twice"))
                        }
                        Some(name_bytes) => ty
                            .validate_within(Room { name_bytes, ..inner }, parts)
                            .at(|| format!("field {name}")),
                    }
                })
            }
            _ => self.children().iter().try_for_each(|child| child.validate_within(inner, parts)),
        }
    }
}

/// What the types around one have left of the limits.
#[derive(Clone, Copy)]
struct Room {
    depth: usize,
    name_bytes: usize,
    items: usize,
}

impl Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.ty == Type::UNIT { f.write_str(&self.name) } else { write!(f, "{}: {}", self.name, self.ty) }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn joined(items: &[impl Display]) -> String {
            items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
        }
        match self {
            Self::Scalar(scalar) => Display::fmt(scalar, f),
            Self::I128 => f.write_str("i128"),
            Self::U128 => f.write_str("u128"),
            Self::Char => f.write_str("char"),
            Self::String => f.write_str("string"),
            Self::Bytes => f.write_str("bytes"),
            Self::Uuid => f.write_str("uuid"),
            Self::Array(item, size) => write!(f, "[{item}; {size}]"),
            Self::Seq(SeqKind::Vector, item) => write!(f, "[{item}]"),
            Self::Seq(SeqKind::Set, item) => write!(f, "set<{item}>"),
            Self::Seq(SeqKind::List, item) => write!(f, "list<{item}>"),
            Self::Map(key, value) => write!(f, "map<{key}, {value}>"),
            Self::Tuple(members) => write!(f, "({})", joined(members)),
            Self::Struct(fields) => write!(f, "{{{}}}", joined(fields)),
            Self::Option(item) => write!(f, "option<{item}>"),
            Self::Enum(variants) => write!(f, "enum {{{}}}", joined(variants)),
            Self::Ref => f.write_str("ref"),
        }
    }
}
