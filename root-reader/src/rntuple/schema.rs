//! The fields and columns that the header declares and the footer adds to.

use super::envelope::{records, string};
use crate::cursor::Cursor;
use crate::error::{Result, damaged};

#[derive(Default)]
pub(super) struct Schema {
    pub fields: Vec<FieldInfo>,
    pub columns: Vec<ColumnInfo>,
}

pub(super) struct FieldInfo {
    pub name: String,
    pub type_name: String,
    pub alias: String,
    pub description: String,
    pub role: u16,
    /// The size of a fixed array.
    pub repetition: Option<u64>,
    /// A top-level field is its own parent.
    pub parent: usize,
    pub children: Vec<usize>,
    /// For a projected field, those of its source.
    pub columns: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct ColumnInfo {
    pub code: u16,
    pub bits: u16,
    /// A field may have alternative sets of columns, of which each cluster uses one.
    pub representation: u16,
    /// For a column added during writing, how many zeros precede what is stored. Negative if
    /// another representation stands for them.
    pub first_element: i64,
    /// The least and greatest value of a quantised float.
    pub range: Option<(f64, f64)>,
    field: usize,
}

impl Schema {
    /// Adds a schema description.
    pub fn extend(&mut self, cursor: &mut Cursor) -> Result<()> {
        let (old_fields, old_columns) = (self.fields.len(), self.columns.len());
        self.fields.extend(records(cursor, FieldInfo::parse)?);
        self.columns.extend(records(cursor, ColumnInfo::parse)?);
        let aliases = records(cursor, |alias| Ok((alias.u32_le()? as usize, alias.u32_le()? as usize)))?;

        let missing = || damaged!("the schema refers to a field or column that it lacks");
        for id in old_fields..self.fields.len() {
            let parent = self.fields[id].parent;
            if parent != id {
                self.fields.get_mut(parent).ok_or_else(missing)?.children.push(id);
            }
        }
        let own = self.columns.iter().enumerate().skip(old_columns).map(|(id, column)| (id, column.field));
        for (column, field) in own.chain(aliases) {
            self.columns.get(column).ok_or_else(missing)?;
            self.fields.get_mut(field).ok_or_else(missing)?.columns.push(column);
        }
        Ok(())
    }
}

impl FieldInfo {
    fn parse(cursor: &mut Cursor) -> Result<Self> {
        const REPETITIVE: u16 = 1;
        cursor.take(8)?; // The versions of the field and its type.
        let (parent, role, flags) = (cursor.u32_le()? as usize, cursor.u16_le()?, cursor.u16_le()?);
        let (name, type_name, alias) = (string(cursor)?, string(cursor)?, string(cursor)?);
        let description = string(cursor)?;
        let repetition = (flags & REPETITIVE != 0).then(|| cursor.u64_le()).transpose()?;
        Ok(Self {
            name,
            type_name,
            alias,
            description,
            role,
            repetition,
            parent,
            children: Vec::new(),
            columns: Vec::new(),
        })
    }
}

impl ColumnInfo {
    fn parse(cursor: &mut Cursor) -> Result<Self> {
        const DEFERRED: u16 = 1;
        const HAS_RANGE: u16 = 2;
        let (code, bits, field) = (cursor.u16_le()?, cursor.u16_le()?, cursor.u32_le()? as usize);
        let (flags, representation) = (cursor.u16_le()?, cursor.u16_le()?);
        let first_element = if flags & DEFERRED != 0 { cursor.i64_le()? } else { 0 };
        let range = if flags & HAS_RANGE != 0 { Some((cursor.f64_le()?, cursor.f64_le()?)) } else { None };
        Ok(Self { code, bits, representation, first_element, range, field })
    }
}
