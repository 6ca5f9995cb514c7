//! Lets values of types that differ be read as one type, wherever no value can change: a number becomes a wider
//! one, a value becomes an option, and an optional member that is not stored becomes none.

use std::collections::HashMap;

use crate::{Array, Buffer, Context, ErrorKind, Field, Result, Scalar, Type};

impl Scalar {
    /// Whether `wider` holds each value of this type exactly.
    pub fn widens_to(self, wider: Self) -> bool {
        let (ours, theirs) = (self.reach(), wider.reach());
        ours.digits <= theirs.digits && ours.signed <= theirs.signed && ours.fractions <= theirs.fractions
    }

    fn reach(self) -> Reach {
        let bits = 8 * self.width();
        let (digits, signed, fractions) = match self {
            Self::Bool => (1, false, false),
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => (bits, false, false),
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => (bits - 1, true, false),
            Self::F32 => (f32::MANTISSA_DIGITS as usize, true, true),
            Self::F64 => (f64::MANTISSA_DIGITS as usize, true, true),
        };
        Reach { digits, signed, fractions }
    }
}

struct Reach {
    /// Binary ones.
    digits: usize,
    signed: bool,
    fractions: bool,
}

impl Type {
    /// The narrowest type that both widen to. A member that only one of them has is an option in it.
    pub fn unite(&self, other: &Self) -> Result<Self> {
        use Scalar::*;
        let differs =
            || ErrorKind::Mismatch.because(format!("it is {self} in the first, but {other} in the second"));
        Ok(match (self, other) {
            _ if self == other => self.clone(),
            (Self::Scalar(ours), Self::Scalar(theirs)) => {
                let mut all = [U8, I8, U16, I16, U32, I32, U64, I64, F32, F64].into_iter();
                Self::Scalar(all.find(|&it| ours.widens_to(it) && theirs.widens_to(it)).ok_or_else(differs)?)
            }
            (Self::Option(_), _) | (_, Self::Option(_)) => {
                Self::Option(self.without_option().unite(other.without_option())?.into())
            }
            (Self::Seq(kind, ours), Self::Seq(_, theirs)) => Self::Seq(*kind, ours.unite(theirs)?.into()),
            (Self::Array(ours, size), Self::Array(theirs, same)) if size == same => {
                Self::Array(ours.unite(theirs)?.into(), *size)
            }
            (Self::Struct(ours), Self::Struct(theirs)) => Self::Struct(unite_fields(ours, theirs)?),
            _ => return Err(differs()),
        })
    }

    /// The view of this stored type that has to be read for `wanted`. It is `wanted` itself unless values must be
    /// [widened](Array::widen).
    pub fn view_for(&self, wanted: &Self) -> Result<Self> {
        Ok(match (self, wanted) {
            _ if self == wanted => wanted.clone(),
            (Self::Scalar(ours), Self::Scalar(wider)) if ours.widens_to(*wider) => self.clone(),
            (Self::Option(ours), Self::Option(wanted)) => Self::Option(ours.view_for(wanted)?.into()),
            (_, Self::Option(wanted)) => self.view_for(wanted)?,
            (Self::Seq(_, ours), Self::Seq(kind, wanted)) => Self::Seq(*kind, ours.view_for(wanted)?.into()),
            (Self::Array(ours, size), Self::Array(wanted, same)) if size == same => {
                Self::Array(ours.view_for(wanted)?.into(), *size)
            }
            (Self::Struct(ours), Self::Struct(fields)) => {
                let (stored, mut view) = (by_name(ours), Vec::new());
                for Field { name, ty } in fields {
                    match stored.get(name.as_str()) {
                        Some(stored) => {
                            view.push(Field::new(name, stored.view_for(ty).at(|| format!("field {name}"))?))
                        }
                        None if matches!(ty, Self::Option(_)) => {}
                        None => self.check_view(&Self::Struct(vec![Field::new(name, ty.clone())]))?,
                    }
                }
                Self::Struct(view)
            }
            _ => self.check_view(wanted).map(|()| wanted.clone())?,
        })
    }

    fn without_option(&self) -> &Self {
        if let Self::Option(value) = self { value } else { self }
    }
}

fn by_name(fields: &[Field]) -> HashMap<&str, &Type> {
    fields.iter().map(|field| (field.name.as_str(), &field.ty)).collect()
}

fn unite_fields(ours: &[Field], theirs: &[Field]) -> Result<Vec<Field>> {
    let (our_types, their_types) = (by_name(ours), by_name(theirs));
    let new = theirs.iter().filter(|field| !our_types.contains_key(field.name.as_str()));
    let unite = |Field { name, ty }: &Field| {
        let united = match (our_types.get(name.as_str()), their_types.get(name.as_str())) {
            (Some(ours), Some(theirs)) => ours.unite(theirs).at(|| format!("field {name}"))?,
            _ => Type::Option(ty.without_option().clone().into()),
        };
        Ok(Field::new(name, united))
    };
    ours.iter().chain(new).map(unite).collect()
}

impl Array {
    /// These values of `view` as values of `wanted`. `view` is what [`Type::view_for`] gave for `wanted`.
    pub fn widen(self, view: &Type, wanted: &Type) -> Self {
        let item = |items: Box<Self>| Box::new(items.widen(view.children()[0], wanted.children()[0]));
        match (self, view, wanted) {
            (array, ..) if view == wanted => array,
            (Self::Option { index, items }, Type::Option(_), _) => Self::Option { index, items: item(items) },
            (array, _, Type::Option(wanted)) => Self::Option {
                index: (0..array.len() as i64).collect(),
                items: array.widen(view, wanted).into(),
            },
            (Self::Scalars(scalar, values), _, Type::Scalar(wider)) => {
                Self::Scalars(*wider, widen_scalars(scalar, &values, *wider))
            }
            (Self::List { offsets, items }, ..) => Self::List { offsets, items: item(items) },
            (Self::Fixed { len, size, items }, ..) => Self::Fixed { len, size, items: item(items) },
            (Self::Record { len, fields }, ..) => {
                let mut stored = view.fields().iter().zip(fields).peekable();
                let widen = |Field { name, ty }: &Field| match stored
                    .next_if(|(field, _)| field.name == *name)
                {
                    Some((field, array)) => array.widen(&field.ty, ty),
                    None => {
                        Self::Option { index: vec![-1; len], items: Self::new(ty.without_option()).into() }
                    }
                };
                Self::Record { len, fields: wanted.fields().iter().map(widen).collect() }
            }
            (array, ..) => array,
        }
    }
}

/// Whatever can be widened passes through an `f64` unchanged.
fn widen_scalars(scalar: Scalar, values: &Buffer, wider: Scalar) -> Buffer {
    macro_rules! each_scalar {
        ($scalar:expr, $number:ident => $body:expr) => {
            each_scalar!($scalar, $number, $body, Bool u8, I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32,
                U64 u64, F32 f32, F64 f64)
        };
        ($scalar:expr, $number:ident, $body:expr, $($name:ident $ty:ty),*) => {
            match $scalar { $(Scalar::$name => { type $number = $ty; $body })* }
        };
    }
    let floats: Vec<f64> =
        each_scalar!(scalar, N => values.as_slice::<N>().iter().map(|&it| it as _).collect());
    each_scalar!(wider, N => floats.iter().map(|&it| it as N).collect())
}
