//! The row layout of a series: a table called `rows` in the series' group, with its stores beside it.

use std::ops::Range;
use std::sync::Arc;

use super::cell::Cell;
use super::numbered::{NumberedReaders, NumberedWriters};
use super::unpack::Unpacker;
use crate::chunks::{ChunkReader, ChunkWriter};
use crate::series::{Budget, Sink, Source};
use crate::{Array, Context, Field, Group, Result, Type};

pub(super) const ROWS: &str = "rows";

/// The columns of a series of `ty`: the fields of a struct, or else the one column `value`.
pub(super) fn fields(ty: &Type) -> Vec<Field> {
    match ty.fields() {
        [] => vec![Field::new("value", ty.clone())],
        fields => fields.to_vec(),
    }
}

pub(crate) struct RowWriter {
    ty: Type,
    row: Cell,
    rows: ChunkWriter,
    stores: NumberedWriters,
}

impl RowWriter {
    pub(crate) fn create(group: &Group, ty: &Type, chunk_bytes: Option<usize>) -> Result<Self> {
        let row = Cell::numbered(&Type::Struct(fields(ty))).at(|| group.place())?;
        let rows = ChunkWriter::new(group, ROWS, row.datatype().at(|| group.place())?, chunk_bytes)?;
        let stores = NumberedWriters::create(group, &row, chunk_bytes)?;
        Ok(Self { ty: ty.clone(), row, rows, stores })
    }
}

impl Sink for RowWriter {
    fn append(&mut self, values: &Array) -> Result<()> {
        let columns = match self.ty.fields() {
            [] => vec![(&self.ty, values)],
            _ => self.ty.children().into_iter().zip(values.children()).collect(),
        };
        self.row.pack_columns(&columns, &mut self.stores).try_for_each(|rows| self.rows.append(&rows?))
    }

    fn finish(self: Box<Self>) -> Result<()> {
        self.stores.finish()?;
        self.rows.finish().map(drop)
    }
}

pub(crate) struct RowReader {
    group: Group,
    stored: Type,
    view: Type,
    cell: Arc<Cell>,
    rows: ChunkReader,
    stores: NumberedReaders,
}

impl RowReader {
    pub(crate) fn open(group: &Group, stored: &Type, view: &Type) -> Result<Self> {
        // A row of one column has the bytes of that column.
        let cell = Cell::numbered(stored).at(|| group.place())?;
        let (rows, stores) = (ChunkReader::open(group, ROWS, cell.width)?, NumberedReaders::new(group));
        Ok(Self {
            group: group.clone(),
            stored: stored.clone(),
            view: view.clone(),
            cell: cell.into(),
            rows,
            stores,
        })
    }
}

impl Source for RowReader {
    fn bytes(&self) -> u64 {
        self.rows.len().saturating_mul(self.cell.width as u64).saturating_add(self.stores.bytes(&self.cell))
    }

    fn share(&self) -> Box<dyn Source> {
        let Self { group, stored, view, cell, rows, .. } = self;
        Box::new(Self {
            group: group.clone(),
            stored: stored.clone(),
            view: view.clone(),
            cell: cell.clone(),
            rows: rows.clone(),
            stores: NumberedReaders::new(group),
        })
    }

    fn read(&mut self, range: Range<u64>, out: &mut Array, budget: &mut Budget) -> Result<()> {
        if !budget.spend(range.end - range.start, self.cell.width) {
            return Ok(());
        }
        let mut rows = Vec::<u8>::new();
        self.rows.read(range, &mut rows)?;
        let mut whole = (self.stored != self.view).then(|| Array::new(&self.stored));
        let mut unpacker = Unpacker { stores: &mut self.stores, budget };
        unpacker
            .unpack(&self.cell, &rows, self.cell.width, whole.as_mut().unwrap_or(out))
            .at(|| self.group.place())?;
        if let Some(whole) = whole.filter(|_| !budget.is_spent()) {
            let kept = whole.into_view(&self.stored, &self.view);
            out.extend_from(&kept, 0..kept.len());
        }
        Ok(())
    }
}
