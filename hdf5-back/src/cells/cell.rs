//! The place of a value in a row, worked out from its type and shape.

use hdf5::Datatype;
use hdf5::types::{CompoundField, CompoundType, FloatSize, IntSize, TypeDescriptor};
use roo_arrays::awkward::escape_name;

use super::out_of_line::Store;
use crate::chunks::MAX_CHUNK_BYTES;
use crate::sys::{self, Hdf5Result};
use crate::{ErrorKind, Result, Scalar, SeqKind, Type};

/// HDF5 keeps a dataset's type, or an attribute, in one header message, of under 64 KiB.
pub(crate) const MAX_DESCRIPTION_BYTES: usize = 65_000;

/// A fixed number of bytes that stand for one value.
pub(crate) struct Cell {
    pub kind: Kind,
    pub width: usize,
    pub descriptor: TypeDescriptor,
}

pub(crate) enum Kind {
    /// The bytes that the value has in an array.
    Plain,
    /// A zero byte for a value without content, because HDF5 has no empty types.
    Nothing,
    /// A string, padded with NUL.
    Text,
    /// `len` items. If `unique`, they are a set or a map, which the same item again does not change.
    Slots { item: Box<Cell>, len: usize, unique: bool },
    /// The address in `store` of the cells of at most `limit` items. If `spare`, it may be in an unused slot.
    Stored { item: Box<Cell>, store: Store, limit: usize, spare: bool },
    /// One cell after the other.
    Members(Vec<Cell>),
    /// A byte that is 1 if there is a value, and then the value or zeros.
    Option(Box<Cell>),
    /// A byte that names the variant, and then a cell for each variant. All but that one are zeros.
    Union(Vec<Cell>),
}

#[derive(Clone, Copy, PartialEq)]
enum Within {
    Row,
    Slot,
    Store,
}

impl Cell {
    /// `shape` has a slot for each node of `ty`, parents first. A missing slot is -1: any length. `address` gives the type
    /// of the addresses in a store.
    pub fn new(ty: &Type, shape: &[i32], address: fn(&Store) -> TypeDescriptor) -> Result<Self> {
        Self::build(ty, &mut shape.iter(), Within::Row, address)
    }

    fn build(
        ty: &Type,
        shape: &mut std::slice::Iter<i32>,
        within: Within,
        address: fn(&Store) -> TypeDescriptor,
    ) -> Result<Self> {
        let capacity = shape.next().filter(|&&slot| slot > 0).map(|&slot| slot as usize);
        let fixed = capacity.filter(|_| within != Within::Store);
        let inner = match (ty, fixed) {
            (Type::Seq(..) | Type::Map(..), Some(_)) => Within::Slot,
            (Type::Seq(..) | Type::Map(..), None) => Within::Store,
            _ => within,
        };
        let children = ty.children().into_iter().map(|child| Self::build(child, shape, inner, address));
        let mut children = children.collect::<Result<Vec<_>>>()?;
        let byte = || Self::scalar(Scalar::U8);
        let container = |item: Self| match fixed {
            Some(len) => Self::slots(item, len, matches!(ty, Type::Seq(SeqKind::Set, _) | Type::Map(..))),
            None => {
                let store = Store::new(ty, item.descriptor.clone(), !item.stores().is_empty());
                let limit = capacity.unwrap_or(usize::MAX);
                let descriptor = address(&store);
                let kind = Kind::Stored { item: item.into(), store, limit, spare: within == Within::Slot };
                Self::of(kind, descriptor)
            }
        };
        let cell = match ty {
            Type::Scalar(scalar) => Self::scalar(*scalar),
            Type::Enum(_) if ty.is_label() => Self::scalar(Scalar::U32),
            Type::Char => Self::scalar(Scalar::U32),
            Type::I128 | Type::U128 => {
                Self { kind: Kind::Plain, ..Self::slots(Self::scalar(Scalar::U64), 2, false) }
            }
            Type::Uuid => Self::of(Kind::Plain, TypeDescriptor::FixedAscii(16)),
            Type::String => match fixed {
                Some(len) => Self::of(Kind::Text, TypeDescriptor::FixedAscii(len)),
                None => container(byte()),
            },
            Type::Bytes => container(byte()),
            Type::Array(_, 0) => Self { kind: Kind::Nothing, ..byte() },
            Type::Tuple(_) | Type::Struct(_) if children.is_empty() => Self { kind: Kind::Nothing, ..byte() },
            Type::Array(_, len) => Self::slots(children.remove(0), *len, false),
            Type::Seq(..) => container(children.remove(0)),
            Type::Map(..) => container(Self::members(["key", "val"].map(String::from), children)),
            Type::Tuple(pair) if pair.len() == 2 => {
                Self::members(["first", "second"].map(String::from), children)
            }
            Type::Tuple(_) => Self::members((0..).map(|at: usize| at.to_string()), children),
            Type::Struct(_) | Type::Ref => {
                Self::members(ty.fields().iter().map(|field| field.name.clone()), children)
            }
            Type::Option(_) => {
                let item = children.remove(0);
                let descriptor = compound([("present".into(), &byte()), ("value".into(), &item)]);
                Self::of(Kind::Option(item.into()), descriptor)
            }
            Type::Enum(variants) => {
                // An escaped name never holds a lone percent sign, so no variant can clash with the tag.
                let names = variants.iter().map(|variant| escape_name(&variant.name).into_owned());
                let descriptor =
                    compound([("%variant".into(), &byte())].into_iter().chain(names.zip(&children)));
                Self::of(Kind::Union(children), descriptor)
            }
        };
        if cell.width > MAX_CHUNK_BYTES {
            return Err(
                ErrorKind::Unsupported.because(format!("{ty} takes over {MAX_CHUNK_BYTES} bytes of a row"))
            );
        }
        Ok(cell)
    }

    fn of(kind: Kind, descriptor: TypeDescriptor) -> Self {
        Self { kind, width: descriptor.size(), descriptor }
    }

    fn scalar(scalar: Scalar) -> Self {
        let size = IntSize::from_int(scalar.width()).expect("a width of 1, 2, 4 or 8");
        let descriptor = match scalar {
            Scalar::F32 => TypeDescriptor::Float(FloatSize::U4),
            Scalar::F64 => TypeDescriptor::Float(FloatSize::U8),
            Scalar::U8 | Scalar::U16 | Scalar::U32 | Scalar::U64 => TypeDescriptor::Unsigned(size),
            Scalar::Bool | Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => {
                TypeDescriptor::Integer(size)
            }
        };
        Self::of(Kind::Plain, descriptor)
    }

    fn slots(item: Self, len: usize, unique: bool) -> Self {
        let width = item.width.saturating_mul(len);
        let descriptor = TypeDescriptor::FixedArray(item.descriptor.clone().into(), len);
        Self { kind: Kind::Slots { item: item.into(), len, unique }, width, descriptor }
    }

    fn members(names: impl IntoIterator<Item = String>, cells: Vec<Self>) -> Self {
        let descriptor = compound(names.into_iter().zip(&cells));
        Self::of(Kind::Members(cells), descriptor)
    }

    /// The cells directly inside this one, in the order of its array's children.
    pub fn children(&self) -> &[Self] {
        match &self.kind {
            Kind::Plain | Kind::Nothing | Kind::Text => &[],
            Kind::Slots { item, .. } | Kind::Stored { item, .. } | Kind::Option(item) => {
                std::slice::from_ref(item)
            }
            Kind::Members(cells) | Kind::Union(cells) => cells,
        }
    }

    /// The stores that this cell and those inside it use.
    pub fn stores(&self) -> Vec<&Store> {
        let own = if let Kind::Stored { store, .. } = &self.kind { Some(store) } else { None };
        own.into_iter().chain(self.children().iter().flat_map(Self::stores)).collect()
    }

    /// The HDF5 type. It fails if HDF5 could not hold this type or that of one of its stores.
    pub fn datatype(&self) -> Result<Datatype> {
        self.stores().iter().try_for_each(|store| datatype(&store.descriptor()).map(drop))?;
        datatype(&self.descriptor)
    }
}

/// `cells` with their offsets, when they lie one after the other from `start`.
pub(crate) fn placed(cells: &[Cell], start: usize) -> impl Iterator<Item = (usize, &Cell)> {
    cells.iter().scan(start, |next, cell| Some((std::mem::replace(next, *next + cell.width), cell)))
}

fn compound<'a>(members: impl IntoIterator<Item = (String, &'a Cell)>) -> TypeDescriptor {
    let mut all = CompoundType { fields: Vec::new(), size: 0 };
    for (index, (name, cell)) in members.into_iter().enumerate() {
        all.fields.push(CompoundField { name, ty: cell.descriptor.clone(), offset: all.size, index });
        all.size += cell.width;
    }
    TypeDescriptor::Compound(all)
}

pub(crate) fn datatype(descriptor: &TypeDescriptor) -> Result<Datatype> {
    let datatype =
        Datatype::from_descriptor(descriptor).map_err(|error| ErrorKind::Unsupported.because(error))?;
    if sys::description_bytes(&datatype).or_io()? > MAX_DESCRIPTION_BYTES {
        return Err(
            ErrorKind::Unsupported.because("too many fields for a row: HDF5 describes one in 64 KiB at most")
        );
    }
    Ok(datatype)
}

/// Whether two types put the same kinds of value at the same places, whatever they call them.
pub(crate) fn alike(a: &TypeDescriptor, b: &TypeDescriptor) -> bool {
    use TypeDescriptor::*;
    match (a, b) {
        (Compound(a), Compound(b)) => {
            (a.size, a.fields.len()) == (b.size, b.fields.len())
                && a.fields.iter().zip(&b.fields).all(|(a, b)| a.offset == b.offset && alike(&a.ty, &b.ty))
        }
        (FixedArray(a, len), FixedArray(b, other)) => len == other && alike(a, b),
        (VarLenArray(a), VarLenArray(b)) => alike(a, b),
        _ => a == b,
    }
}

/// The type of the elements of a dataset.
pub(crate) fn descriptor_of(dataset: &hdf5::Dataset) -> Result<TypeDescriptor> {
    let datatype = dataset.dtype().or_damaged()?;
    match datatype.byte_order() {
        hdf5::datatype::ByteOrder::LittleEndian | hdf5::datatype::ByteOrder::None => {
            datatype.to_descriptor().map_err(|error| ErrorKind::Unsupported.because(error))
        }
        _ => Err(ErrorKind::Unsupported.because("its numbers are not little-endian")),
    }
}

/// Copies `width` bytes from every `from_step`th byte of `from` to every `to_step`th of `to`.
pub(crate) fn copy_cells(from: &[u8], from_step: usize, to: &mut [u8], to_step: usize, width: usize) {
    #[inline(always)]
    fn copy(from: &[u8], from_step: usize, to: &mut [u8], to_step: usize, width: usize) {
        // Whole steps need no bounds check each. The last cell may lack the rest of its step.
        let Some(last) = from.len().div_ceil(from_step).checked_sub(1) else { return };
        let ((from, from_last), (to, to_last)) =
            (from.split_at(last * from_step), to.split_at_mut(last * to_step));
        for (to, from) in to.chunks_exact_mut(to_step).zip(from.chunks_exact(from_step)) {
            to[..width].copy_from_slice(&from[..width]);
        }
        to_last[..width].copy_from_slice(&from_last[..width]);
    }
    // With a known width each copy is one move, and not a call.
    match width {
        1 => copy(from, from_step, to, to_step, 1),
        4 => copy(from, from_step, to, to_step, 4),
        8 => copy(from, from_step, to, to_step, 8),
        16 => copy(from, from_step, to, to_step, 16),
        20 => copy(from, from_step, to, to_step, 20),
        _ => copy(from, from_step, to, to_step, width),
    }
}
