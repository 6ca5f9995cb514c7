//! How a value's bytes are arranged in a basket.

use roo_arrays::{Array, Field, Scalar, Type};

use super::classes::Classes;
use super::enums::Enum;
use super::number::Number;
use crate::error::{Result, damaged, unsupported};
use crate::names::member_names;

pub(crate) enum Layout {
    Number(Number),
    /// An item of a container.
    Enum(Enum),
    /// `TObject::fBits`.
    Bits,
    /// A length in 1 or 5 bytes, then characters.
    String,
    /// The same, except that an empty one takes no bytes at all.
    LeafString,
    /// A length in 4 bytes, then characters.
    CharStar,
    Fixed(usize, Box<Layout>),
    /// Items whose number is stored elsewhere. If `flagged`, a byte first says whether there are any.
    Counted {
        count: Count,
        flagged: bool,
        item: Box<Layout>,
    },
    /// A length in 4 bytes, then items.
    Sequence(Box<Layout>),
    /// A byte count and version. The same member of many objects shares one.
    Framed(Box<Layout>),
    Object(Class),
    /// Null, or an object of the named class.
    Pointer(String, Box<Layout>),
    /// A pointer that could hold any class derived from the named one, and can be read only where it is null.
    Null(String),
}

/// Where the length of a counted array is found.
#[derive(Clone, Copy)]
pub(crate) enum Count {
    /// In this earlier field of the same record.
    Field(usize),
    /// In another branch: this one of the decoder's `counts`.
    Outside(usize),
}

pub(crate) struct Class {
    pub name: String,
    pub header: Header,
    pub steps: Vec<Step>,
}

/// What precedes the members of an object.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Header {
    /// A byte count and a version, or version 0 and a checksum.
    Versioned {
        version: i64,
        checksum: u32,
    },
    /// The same, for a class whose layout is fixed.
    AnyVersion,
    /// The class's name, then the object with its own header.
    ClassName,
    Absent,
    /// Nothing, and containers and strings among the members have no frame.
    MapEntry,
    /// Nothing, and many objects are stored member by member.
    Memberwise,
}

pub(crate) enum Step {
    /// Fills the next field of the record.
    Field(String, Layout),
    /// A base class, whose fields join the record. If `whole`, it keeps its header and order even
    /// when objects are stored member by member.
    Base {
        class: Class,
        whole: bool,
    },
    TObject,
    Skip(usize),
}

impl Layout {
    /// A fixed array with these dimensions.
    pub fn shaped(self, shape: &[i64]) -> Result<Self> {
        shape.iter().rev().try_fold(self, |item, &size| match usize::try_from(size) {
            Ok(size @ 1..) => Ok(Self::Fixed(size, Box::new(item))),
            Ok(0) => Err(unsupported!("an array has no items")),
            _ => Err(damaged!("an array has the size {size}")),
        })
    }

    pub fn ty(&self, namer: &mut Namer) -> Type {
        match self {
            Self::Number(number) => Type::Scalar(number.scalar()),
            Self::Enum(item) => Type::Scalar(item.scalar()),
            Self::Bits => Type::Scalar(Scalar::U32),
            Self::String | Self::LeafString | Self::CharStar => Type::String,
            Self::Fixed(size, item) => Type::Array(Box::new(item.ty(namer)), *size),
            Self::Counted { item, .. } | Self::Sequence(item) => Type::list(item.ty(namer)),
            Self::Framed(inner) => inner.ty(namer),
            Self::Object(class) => {
                let members = class.fields().into_iter();
                let members = members
                    .map(|field| Member { name: field.name, class: field.class, what: field.what.ty(namer) })
                    .collect();
                namer.record(members)
            }
            Self::Pointer(_, target) => Type::Option(Box::new(target.ty(namer))),
            Self::Null(_) => Type::Option(Box::new(Type::UNIT)),
        }
    }

    /// An array ready to take values of this layout.
    pub fn empty(&self, classes: &Classes) -> Array {
        Array::new(&self.ty(&mut Namer { classes, renamings: Vec::new() }))
    }

    /// The fields of an object. Other layouts have none.
    pub fn fields(&self) -> Vec<Member<'_, &Self>> {
        if let Self::Object(class) = self { class.fields() } else { Vec::new() }
    }

    /// Whether this, or anything inside it, passes `test`.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Fixed(_, item) | Self::Sequence(item) | Self::Framed(item) => item.any(test),
                Self::Counted { item, .. } | Self::Pointer(_, item) => item.any(test),
                _ => self.fields().iter().any(|field| field.what.any(test)),
            }
    }

    /// The bytes that each value takes, if that is constant and not 0.
    pub fn size(&self) -> Option<usize> {
        match self {
            Self::Number(number) => Some(number.size()),
            Self::Fixed(size, item) => item.size()?.checked_mul(*size),
            Self::Object(Class { header: Header::Absent, steps, .. }) if !steps.is_empty() => {
                steps.iter().try_fold(0, |sum: usize, step| match step {
                    Step::Field(_, layout) => sum.checked_add(layout.size()?),
                    Step::Skip(len) => sum.checked_add(*len),
                    _ => None,
                })
            }
            _ => None,
        }
    }

    /// The class of the objects that this layout is, or is a container of.
    pub fn class(&self) -> Option<&Class> {
        match self {
            Self::Object(class) => Some(class),
            Self::Fixed(_, item) | Self::Sequence(item) | Self::Framed(item) => item.class(),
            Self::Counted { item, .. } | Self::Pointer(_, item) => item.class(),
            _ => None,
        }
    }
}

impl Class {
    /// The fields that its steps fill, in order.
    pub fn fields(&self) -> Vec<Member<'_, &Layout>> {
        let mut all = Vec::new();
        for step in &self.steps {
            match step {
                Step::Field(name, layout) => all.push(Member { name, class: &self.name, what: layout }),
                Step::Base { class, .. } => all.extend(class.fields()),
                Step::TObject | Step::Skip(_) => {}
            }
        }
        all
    }
}

/// A field of a record.
pub(crate) struct Member<'a, T> {
    pub name: &'a str,
    /// The class that declares it: the record's own, or a base.
    pub class: &'a str,
    pub what: T,
}

/// Names the fields of records.
pub(crate) struct Namer<'a> {
    pub classes: &'a Classes,
    pub renamings: Vec<String>,
}

impl Namer<'_> {
    pub fn record(&mut self, members: Vec<Member<Type>>) -> Type {
        let declared: Vec<_> = members.iter().map(|member| (member.name, member.class)).collect();
        let names =
            member_names(&declared, |class, base| self.classes.inherits(class, base), &mut self.renamings);
        Type::Struct(
            names.into_iter().zip(members).map(|(name, member)| Field::new(name, member.what)).collect(),
        )
    }
}
