//! The type of references, and the struct that stands for it where there is no such type.

use std::sync::LazyLock;

use crate::{Field, Scalar, Type};

/// The members of a [`Type::Ref`].
pub(crate) static MEMBERS: LazyLock<[Field; 2]> = LazyLock::new(|| {
    [Field::new("collection", Type::Scalar(Scalar::U8)), Field::new("index", Type::Scalar(Scalar::I32))]
});

impl Type {
    /// The name by which a struct of a reference's members tells serde that it is a [`Ref`](Self::Ref).
    pub const REF_NAME: &str = "roo::Ref";

    /// This type with each reference as the struct of its members. Their arrays are the same.
    pub fn with_refs_as_structs(&self) -> Self {
        self.replace(&Self::Ref, &Self::Struct(MEMBERS.to_vec()))
    }

    /// This type with each struct that has a reference's members as a reference, for files of format 1, which have
    /// no such type.
    pub fn with_structs_as_refs(&self) -> Self {
        self.replace(&Self::Struct(MEMBERS.to_vec()), &Self::Ref)
    }

    /// Whether it is a reference, or holds any.
    pub fn has_references(&self) -> bool {
        *self == Self::Ref || self.children().into_iter().any(Self::has_references)
    }

    fn replace(&self, old: &Self, new: &Self) -> Self {
        let inner = |ty: &Self| ty.replace(old, new);
        let named = |fields: &[Field]| fields.iter().map(|it| Field::new(&it.name, inner(&it.ty))).collect();
        match self {
            _ if self == old => new.clone(),
            Self::Array(item, size) => Self::Array(inner(item).into(), *size),
            Self::Seq(kind, item) => Self::Seq(*kind, inner(item).into()),
            Self::Option(item) => Self::Option(inner(item).into()),
            Self::Map(key, value) => Self::Map(inner(key).into(), inner(value).into()),
            Self::Tuple(members) => Self::Tuple(members.iter().map(inner).collect()),
            Self::Struct(fields) => Self::Struct(named(fields)),
            Self::Enum(variants) => Self::Enum(named(variants)),
            _ => self.clone(),
        }
    }
}
