//! The fields and columns that the header declares.

use roo_arrays::{Scalar, Type};

use super::envelope::{Frames, List};

// A field's structural roles.
const PLAIN: u16 = 0;
const COLLECTION: u16 = 1;
const RECORD: u16 = 2;

/// The name of a collection's items.
const ITEM: &str = "_0";

/// By this alias uproot tells an option of an untyped record from a list. ROOT has no such option.
const UNTYPED_OPTION: &str = "std::optional<>";

/// A column's type, and the bits of an element.
#[derive(Clone, Copy)]
struct Encoding(u16, u16);

const CHAR: Encoding = Encoding(0x02, 8);
const SPLIT_INDEX: Encoding = Encoding(0x1b, 64);

/// Each field comes before those inside it.
#[derive(Clone, Default)]
pub(super) struct Fields {
    fields: Vec<FieldRecord>,
    columns: List,
    /// The numbers of the fields at the top.
    branches: Vec<usize>,
}

#[derive(Clone)]
struct FieldRecord {
    name: String,
    ty: String,
    alias: &'static str,
    description: String,
    role: u16,
    /// The size of a fixed array.
    repetition: Option<usize>,
    /// A branch is its own parent.
    parent: usize,
}

impl Fields {
    /// `ty` is a stored type. `note` stays at the end of the description.
    pub fn add_branch(&mut self, name: &str, ty: &Type, note: String) {
        let number = self.fields.len();
        self.branches.push(number);
        self.add(name, ty, number);
        self.fields[number].description = note;
    }

    pub fn describe(&mut self, branch: usize, text: &str) {
        let description = &mut self.fields[self.branches[branch]].description;
        *description = format!("{text}\n{description}").trim().to_owned();
    }

    pub fn columns(&self) -> usize {
        self.columns.len() as usize
    }

    /// Writes the list of fields, and that of columns.
    pub fn write<'a>(&self, out: &'a mut Frames) -> &'a mut Frames {
        let mut fields = List::default();
        for field in &self.fields {
            fields.item().record(|out| {
                let (field_version, type_version, flags) = (0, 0, u16::from(field.repetition.is_some()));
                out.u32(field_version).u32(type_version).u32(field.parent as u32).u16(field.role).u16(flags);
                out.string(&field.name).string(&field.ty).string(field.alias).string(&field.description);
                field.repetition.into_iter().fold(out, |out, size| out.u64(size as u64))
            });
        }
        out.list(&fields).list(&self.columns)
    }

    fn add(&mut self, name: &str, ty: &Type, parent: usize) {
        let (role, encodings) = match ty {
            Type::Scalar(scalar) => (PLAIN, vec![number(*scalar).1]),
            Type::String => (PLAIN, vec![SPLIT_INDEX, CHAR]),
            Type::Array(..) => (PLAIN, vec![]),
            Type::Seq(..) | Type::Option(_) => (COLLECTION, vec![SPLIT_INDEX]),
            _ => (RECORD, vec![]),
        };
        let (id, cpp) = (self.fields.len(), cpp_name(ty));
        self.fields.push(FieldRecord {
            name: name.to_owned(),
            alias: if cpp.is_none() && matches!(ty, Type::Option(_)) { UNTYPED_OPTION } else { "" },
            ty: cpp.unwrap_or_default(),
            description: String::new(),
            role,
            repetition: if let Type::Array(_, size) = ty { Some(*size) } else { None },
            parent,
        });
        for Encoding(code, bits) in encodings {
            let (flags, representation) = (0, 0);
            self.columns
                .item()
                .record(|out| out.u16(code).u16(bits).u32(id as u32).u16(flags).u16(representation));
        }
        match ty {
            Type::Struct(members) => members.iter().for_each(|member| self.add(&member.name, &member.ty, id)),
            _ => ty.children().into_iter().for_each(|item| self.add(ITEM, item, id)),
        }
    }
}

/// The name of a stored type in C++. A struct has none, and so has whatever holds one.
pub(super) fn cpp_name(ty: &Type) -> Option<String> {
    Some(match ty {
        Type::Scalar(scalar) => number(*scalar).0.to_owned(),
        Type::String => "std::string".to_owned(),
        Type::Array(item, size) => format!("std::array<{},{size}>", cpp_name(item)?),
        Type::Seq(_, item) => format!("std::vector<{}>", cpp_name(item)?),
        Type::Option(item) => format!("std::optional<{}>", cpp_name(item)?),
        _ => return None,
    })
}

/// Those of more than a byte are split, as ROOT's are by default.
fn number(scalar: Scalar) -> (&'static str, Encoding) {
    match scalar {
        Scalar::Bool => ("bool", Encoding(0x00, 1)),
        Scalar::I8 => ("std::int8_t", Encoding(0x03, 8)),
        Scalar::U8 => ("std::uint8_t", Encoding(0x04, 8)),
        Scalar::I16 => ("std::int16_t", Encoding(0x11, 16)),
        Scalar::U16 => ("std::uint16_t", Encoding(0x12, 16)),
        Scalar::I32 => ("std::int32_t", Encoding(0x13, 32)),
        Scalar::U32 => ("std::uint32_t", Encoding(0x14, 32)),
        Scalar::I64 => ("std::int64_t", Encoding(0x15, 64)),
        Scalar::U64 => ("std::uint64_t", Encoding(0x16, 64)),
        Scalar::F32 => ("float", Encoding(0x18, 32)),
        Scalar::F64 => ("double", Encoding(0x19, 64)),
    }
}
