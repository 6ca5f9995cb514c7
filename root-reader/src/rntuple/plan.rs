//! Decides how to read a field, from its role and its columns.

use roo_arrays::Scalar;

use super::column::Column;
use super::encoding::{Content, Encoding};
use super::field::{Field, Member};
use super::schema::{FieldInfo, Schema};
use crate::error::{Result, unsupported};
use crate::limits::deeper;
use crate::names::member_names;

// A field's structural roles.
const PLAIN: u16 = 0;
const COLLECTION: u16 = 1;
const RECORD: u16 = 2;
const VARIANT: u16 = 3;
const STREAMER: u16 = 4;

const MAX_ALTERNATIVES: usize = 125;

/// Plans one top-level field.
pub(super) struct Planner<'a> {
    pub schema: &'a Schema,
    pub renamings: Vec<String>,
}

impl Planner<'_> {
    /// `per_entry` is how many items of the field each entry has, if that is constant.
    pub fn field(&mut self, id: usize, per_entry: Option<u64>, depth: usize) -> Result<Field> {
        let info = &self.schema.fields[id];
        let depth = deeper(depth)?;
        // An array of no items is not marked as an array.
        let is_array = ["std::array<", "std::bitset<"].iter().any(|name| info.type_name.starts_with(name));
        let Some(size) = info.repetition.or(is_array.then_some(0)) else {
            return self.unrepeated(info, per_entry, depth);
        };
        let item = self.unrepeated(info, per_entry.map(|count| count.saturating_mul(size)), depth)?;
        Ok(Field::Fixed(size as usize, Box::new(item)))
    }

    fn unrepeated(&mut self, info: &FieldInfo, per_entry: Option<u64>, depth: usize) -> Result<Field> {
        let type_name = info.type_name.as_str();
        let columns = columns(self.schema, info, per_entry)?;
        let contents: Vec<_> = columns.iter().map(Column::content).collect();
        let is_wide = columns
            .iter()
            .flat_map(|column| &column.representations)
            .any(|(_, encoding)| encoding.bits == 64);
        let mut columns = columns.into_iter();
        let mut column = || columns.next().expect("there is one for each content");

        Ok(match (info.role, &contents[..], &info.children[..]) {
            (PLAIN, &[Content::Number(scalar)], []) => Field::Number(scalar, column()),
            (PLAIN, [Content::Real], []) => Field::Number(
                if is_wide || type_name == "double" { Scalar::F64 } else { Scalar::F32 },
                column(),
            ),
            (PLAIN, [Content::Offsets], []) if type_name.starts_with("ROOT::RNTupleCardinality<") => {
                Field::Cardinality(if type_name.contains("32") { Scalar::U32 } else { Scalar::U64 }, column())
            }
            (PLAIN, [Content::Offsets, Content::Number(Scalar::I8)], []) => {
                Field::String { offsets: column(), characters: Column { per_entry: None, ..column() } }
            }
            // An enum, an atomic or a fixed array.
            (PLAIN, [], &[inner]) => self.field(inner, per_entry, depth)?,
            (COLLECTION, [Content::Offsets], &[inner]) => {
                let is_optional =
                    ["std::optional<", "std::unique_ptr<"].iter().any(|name| type_name.starts_with(name));
                // ROOT has no option of an untyped record, so uproot and roo mark a collection as one.
                let is_optional = is_optional || info.alias == "std::optional<>";
                (if is_optional { Field::Optional } else { Field::List })(
                    column(),
                    Box::new(self.field(inner, None, depth)?),
                )
            }
            (RECORD, [], _) => Field::Record(self.members(info, per_entry, depth)?),
            (VARIANT, [Content::Switch], children) if (1..=MAX_ALTERNATIVES).contains(&children.len()) => {
                Field::Variant(
                    column(),
                    children.iter().map(|&id| self.field(id, None, depth)).collect::<Result<_>>()?,
                )
            }
            (STREAMER, ..) => return Err(unsupported!("{type_name} is stored through ROOT's streamer")),
            _ => return Err(unsupported!("{type_name} has an unknown arrangement of columns")),
        })
    }

    /// A record's own members, and those of its bases, whose fields are named `:_0`, `:_1` and so on.
    fn members(&mut self, record: &FieldInfo, per_entry: Option<u64>, depth: usize) -> Result<Vec<Member>> {
        let mut members = Vec::new();
        for &child in &record.children {
            let name = &self.schema.fields[child].name;
            match self.field(child, per_entry, depth)? {
                Field::Record(inherited) if name.starts_with(':') => members.extend(inherited),
                field => members.push(Member { name: name.clone(), class: record.type_name.clone(), field }),
            }
        }
        let declared: Vec<_> = members.iter().map(|member| (&*member.name, &*member.class)).collect();
        let names = member_names(&declared, |class, _| class == record.type_name, &mut self.renamings);
        Ok(members.into_iter().zip(names).map(|(member, name)| Member { name, ..member }).collect())
    }
}

fn columns(schema: &Schema, info: &FieldInfo, per_entry: Option<u64>) -> Result<Vec<Column>> {
    let mut ids = info.columns.clone();
    ids.sort_by_key(|&id| schema.columns[id].representation);
    let mut columns: Vec<Column> = Vec::new();
    for representation in
        ids.chunk_by(|&a, &b| schema.columns[a].representation == schema.columns[b].representation)
    {
        for (index, &id) in representation.iter().enumerate() {
            if index == columns.len() {
                columns.push(Column { representations: Vec::new(), first_element: 0, per_entry });
            }
            let (column, encoding) = (&mut columns[index], Encoding::new(&schema.columns[id])?);
            column.representations.push((id, encoding));
            column.first_element = column.first_element.max(schema.columns[id].first_element.max(0) as u64);
            if per_entry.is_none() && column.first_element > 0 {
                return Err(unsupported!("{} was added to a collection that already had items", info.name));
            }
            if encoding.content != column.content() {
                return Err(unsupported!("{} changes its type between clusters", info.type_name));
            }
        }
    }
    Ok(columns)
}
