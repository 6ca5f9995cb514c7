//! Cyclus's type ids. Its main branch has renumbered them since 1.6.0, and a file does not say which it uses.

use std::sync::LazyLock;

use hdf5::types::TypeDescriptor;

use super::digest_store;
use super::fit::{is_sized, nodes};
use crate::cells::alike;
use crate::{Error, ErrorKind, Scalar, SeqKind, Type};

/// The two ways in which Cyclus numbers the types of columns. They differ from the id 156 on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numbering {
    /// That of release 1.6.0.
    Release,
    /// That of the main branch since.
    Main,
}

/// For a file that does not show its numbering, at a column where that matters.
pub(super) fn unknown_numbering() -> Error {
    ErrorKind::Invalid.because(
        "Cyclus 1.6.0 and its main branch number this type differently, and the file does not show which of them made it; \
         say so with Hdf5Back::set_numbering",
    )
}

/// A type that Cyclus's HDF5 backend supports.
pub(super) struct DbType {
    /// By [`Numbering`].
    pub ids: [Option<i32>; 2],
    pub ty: Type,
    /// For each node, whether it has a fixed capacity.
    fixed: Vec<bool>,
}

pub(super) static DB_TYPES: LazyLock<Vec<DbType>> = LazyLock::new(|| {
    let row = |line: &str| {
        let mut words = line.split(['\t', '<', ',', '>']).filter(|word| !word.is_empty());
        let (ids, mut fixed) = ([(); 2].map(|()| words.next()?.parse().ok()), Vec::new());
        DbType { ids, ty: parse(&mut words, &mut fixed), fixed }
    };
    include_str!("dbtypes.tsv").lines().skip(1).map(row).collect()
});

fn parse<'a>(words: &mut impl Iterator<Item = &'a str>, fixed: &mut Vec<bool>) -> Type {
    let (word, at) = (words.next().expect("the list has whole types"), fixed.len());
    fixed.push(false);
    let mut child = || Box::new(parse(words, fixed));
    let ty = match word.trim_start_matches("VL_") {
        "BOOL" => Type::Scalar(Scalar::Bool),
        "INT" => Type::Scalar(Scalar::I32),
        "FLOAT" => Type::Scalar(Scalar::F32),
        "DOUBLE" => Type::Scalar(Scalar::F64),
        "STRING" => Type::String,
        "BLOB" => Type::Bytes,
        "UUID" => Type::Uuid,
        "VECTOR" => Type::Seq(SeqKind::Vector, child()),
        "SET" => Type::Seq(SeqKind::Set, child()),
        "LIST" => Type::Seq(SeqKind::List, child()),
        "MAP" => Type::Map(child(), child()),
        "PAIR" => Type::Tuple(vec![*child(), *child()]),
        other => unreachable!("the list has no {other}"),
    };
    fixed[at] = is_sized(&ty) && !word.starts_with("VL_");
    ty
}

impl DbType {
    /// The type of a column of `ty` and `shape`, if Cyclus has it.
    pub fn of(ty: &Type, shape: &[i32]) -> Option<&'static Self> {
        DB_TYPES.iter().find(|known| known.ty == *ty && known.agrees_with(shape))
    }

    /// The types that `id` may stand for in a column of this HDF5 type and stated shape. Each comes with its true shape.
    pub fn candidates(
        id: i32,
        descriptor: &TypeDescriptor,
        stated: &[i32],
    ) -> Vec<(&'static Self, Vec<i32>)> {
        let with_shape = |known: &'static Self| {
            let mut shape = Vec::new();
            known.find_shape(&known.ty, Some(descriptor), stated, &mut shape);
            digest_store::cell(&known.ty, &shape)
                .is_ok_and(|cell| alike(&cell.descriptor, descriptor))
                .then_some((known, shape))
        };
        let mut found: Vec<_> =
            DB_TYPES.iter().filter(|known| known.ids.contains(&Some(id))).filter_map(with_shape).collect();
        // A digest looks the same whatever it stands for, but then the stated shape tells.
        let stands =
            |known: &Self| known.agrees_with(stated) && [1, known.fixed.len()].contains(&stated.len());
        if found.iter().any(|(known, _)| stands(known)) {
            found.retain(|(known, _)| stands(known));
        }
        found
    }

    /// The numbering in which this type has `id`, if there is only one.
    pub fn numbering(&self, id: i32) -> Option<Numbering> {
        match self.ids.map(|known| known == Some(id)) {
            [true, false] => Some(Numbering::Release),
            [false, true] => Some(Numbering::Main),
            _ => None,
        }
    }

    fn agrees_with(&self, shape: &[i32]) -> bool {
        let given = |at: usize| shape.get(at).is_some_and(|&slot| slot > 0);
        nodes(&self.ty)
            .into_iter()
            .enumerate()
            .all(|(at, node)| !is_sized(node) || given(at) == self.fixed[at])
    }

    /// Appends the slots of the node `ty`. In a row its HDF5 type has the capacity; in a store only `stated` can.
    fn find_shape(
        &self,
        ty: &Type,
        descriptor: Option<&TypeDescriptor>,
        stated: &[i32],
        shape: &mut Vec<i32>,
    ) {
        let (slot, inner) = match descriptor {
            _ if !is_sized(ty) => (-1, descriptor),
            _ if !self.fixed[shape.len()] => (-1, None),
            Some(TypeDescriptor::FixedAscii(len)) => (*len as i32, None),
            Some(TypeDescriptor::FixedArray(item, len)) => (*len as i32, Some(&**item)),
            _ => (stated.get(shape.len()).copied().filter(|&slot| slot > 0).unwrap_or(i32::MAX), None),
        };
        shape.push(slot);
        for (at, child) in ty.children().into_iter().enumerate() {
            let descriptor = match (ty, inner) {
                (Type::Seq(..), _) => inner,
                (_, Some(TypeDescriptor::Compound(pair))) => pair.fields.get(at).map(|field| &field.ty),
                _ => None,
            };
            self.find_shape(child, descriptor, stated, shape);
        }
    }
}
