//! From roo's types to those that an RNTuple has, and from its arrays to columns.

use std::collections::HashMap;

use roo_arrays::{Array, Context, ErrorKind, Field, Result, Scalar, Type};

use super::column::Column;
use super::fields::{Fields, cpp_name};

/// The branches of an RNTuple.
///
/// A type is first made [plain](Type::plain). Then:
///
/// | Type | Field |
/// |---|---|
/// | Number, bool, string | The same in C++ |
/// | Struct | An untyped record, which needs no dictionary |
/// | List, fixed array, option | `std::vector`, `std::array`, `std::optional` |
/// | The same with a struct inside | An untyped collection |
/// | Bytes, UUID | `std::vector<std::uint8_t>`, `std::array<std::uint8_t,16>` |
/// | Enum without data | `std::string`: the variant's name |
///
/// Where a reader could not tell roo's type from that, the last line of the branch's description has it, as
/// `roo type: JSON`. A reference stays a struct, since its targets are not stored.
pub struct Schema {
    branches: Vec<Branch>,
    fields: Fields,
}

struct Branch {
    field: Field,
    plain: Type,
    stored: Type,
}

impl Schema {
    /// In names, the characters that RNTuple forbids become `_`, with a warning. It is an error if two names are
    /// then the same.
    pub fn new(branches: &[Field]) -> Result<Self> {
        let mut schema = Self { branches: Vec::new(), fields: Fields::default() };
        for (field, name) in branches.iter().zip(allowed_names(branches, "branch")?) {
            let plain = field.ty.plain();
            let stored = field.ty.validate().and_then(|()| stored_type(&plain));
            let stored = stored.at(|| format!("branch {}", field.name))?;
            let original = field.ty.with_refs_as_structs();
            let json = || serde_json::to_string(&original).expect("a type is plain data");
            let note = if original == stored { String::new() } else { format!("roo type: {}", json()) };
            schema.fields.add_branch(&name, &stored, note);
            schema.branches.push(Branch { field: field.clone(), plain, stored });
        }
        Ok(schema)
    }

    /// The columns of some entries, given an array for each branch.
    pub fn split(&self, arrays: Vec<Array>) -> Result<Vec<Column>> {
        if arrays.len() != self.branches.len() || arrays.iter().any(|array| array.len() != arrays[0].len()) {
            return Err(ErrorKind::Invalid.because("each branch needs an array, and all of one length"));
        }
        let mut columns = Vec::with_capacity(self.fields.columns());
        for (Branch { field, plain, stored }, array) in self.branches.iter().zip(arrays) {
            split(plain, stored, array.into_plain(&field.ty), &mut columns)
                .at(|| format!("branch {}", field.name))?;
        }
        Ok(columns)
    }

    pub(super) fn fields(&self) -> &Fields {
        &self.fields
    }
}

/// What a reader finds in place of the plain type `ty`.
fn stored_type(ty: &Type) -> Result<Type> {
    let byte = Type::Scalar(Scalar::U8);
    Ok(match ty {
        Type::Bytes => Type::list(byte),
        Type::Uuid => Type::Array(byte.into(), 16),
        Type::Enum(_) => Type::String,
        Type::Array(item, size) => match stored_type(item)? {
            // Only a collection can hold an untyped record, and an array of no items is not marked as an array.
            item if *size == 0 || cpp_name(&item).is_none() => Type::list(item),
            item => Type::Array(item.into(), *size),
        },
        Type::Seq(_, item) => Type::list(stored_type(item)?),
        Type::Option(item) => Type::Option(stored_type(item)?.into()),
        Type::Struct(members) => {
            let named = members.iter().zip(allowed_names(members, "member")?);
            Type::Struct(
                named.map(|(it, name)| Ok(Field::new(name, stored_type(&it.ty)?))).collect::<Result<_>>()?,
            )
        }
        _ => ty.clone(),
    })
}

/// Appends the columns of `array`, in the order in which [`Fields`] declares them.
fn split(ty: &Type, stored: &Type, array: Array, columns: &mut Vec<Column>) -> Result<()> {
    let not_of_type = || ErrorKind::Mismatch.because("the values are not of their declared type");
    let byte = Type::Scalar(Scalar::U8);
    let items = match (ty, array) {
        (Type::Scalar(wanted), Array::Scalars(scalar, values)) if scalar == *wanted => {
            columns.push(Column::numbers(scalar, values));
            return Ok(());
        }
        (Type::Enum(labels), Array::Scalars(Scalar::U32, numbers)) => {
            let (mut lengths, mut text) = (Vec::new(), Vec::new());
            for &number in numbers.as_slice::<u32>() {
                let name = &labels.get(number as usize).ok_or_else(not_of_type)?.name;
                lengths.push(name.len() as i64);
                text.extend_from_slice(name.as_bytes());
            }
            columns.extend([Column::lengths(lengths), Column::numbers(Scalar::U8, text.into())]);
            return Ok(());
        }
        (Type::Struct(members), Array::Record { fields, .. }) if members.len() == fields.len() => {
            let mut members = members.iter().zip(stored.fields()).zip(fields);
            return members
                .try_for_each(|((member, stored), array)| split(&member.ty, &stored.ty, array, columns));
        }
        (Type::String | Type::Bytes | Type::Seq(..), Array::List { offsets, items }) => {
            columns.push(Column::lengths(offsets.windows(2).map(|list| list[1] - list[0]).collect()));
            items
        }
        (Type::Uuid | Type::Array(..), Array::Fixed { len, size, items }) => {
            if let Type::Seq(..) = stored {
                columns.push(Column::lengths(vec![size as i64; len]));
            }
            items
        }
        (Type::Option(_), Array::Option { index, items }) => {
            columns.push(Column::lengths(index.into_iter().map(|at| i64::from(at >= 0)).collect()));
            items
        }
        _ => return Err(not_of_type()),
    };
    let [item, stored] = [ty, stored].map(|ty| ty.children().pop().unwrap_or(&byte));
    split(item, stored, *items, columns)
}

fn allowed_names(fields: &[Field], what: &str) -> Result<Vec<String>> {
    let (mut names, mut owners) = (Vec::new(), HashMap::new());
    for Field { name, .. } in fields {
        let allowed = allowed_name(name);
        if let Some(other) = owners.insert(allowed.clone(), name) {
            let cause = format!("in an RNTuple, it and the {what} {other} would both be called {allowed}");
            return Err(ErrorKind::Unsupported.because(cause).at(format!("{what} {name}")));
        }
        if allowed != *name {
            log::warn!(
                "the {what} {name:?} is written as {allowed}, because an RNTuple cannot have its name"
            );
        }
        names.push(allowed);
    }
    Ok(names)
}

/// A colon at the start would mark a base class.
pub(super) fn allowed_name(name: &str) -> String {
    let name = name.replace(|letter: char| letter.is_control() || ". \\/".contains(letter), "_");
    match name.strip_prefix(':') {
        Some(rest) => format!("_{rest}"),
        None if name.is_empty() => "_".to_owned(),
        None => name,
    }
}
