//! The row layout of a series: a table called `rows` in the series' group, with its stores beside it.

mod numbered_store;

use std::ops::Range;
use std::sync::Arc;

pub(crate) use numbered_store::NumberedReaders;
use numbered_store::{NumberedWriters, number_descriptor};

use crate::budget::Budget;
use crate::cells::{Cell, Unpacker};
use crate::chunks::{ChunkReader, ChunkWriter, Element, Segments};
use crate::{Array, Context, Field, Group, Result, Snapshot, Type};

pub(crate) const ROWS: &str = "rows";

/// The cell of `ty`. All lengths are free, and addresses are numbers.
pub(crate) fn cell(ty: &Type) -> Result<Cell> {
    Cell::new(ty, &[], number_descriptor)
}

/// The columns of a series of `ty`: the fields of a struct, or else the one column `value`.
pub(crate) fn fields(ty: &Type) -> Vec<Field> {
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
        let row = cell(&Type::Struct(fields(ty))).at(|| group.place())?;
        let rows = ChunkWriter::new(group, ROWS, row.datatype().at(|| group.place())?, chunk_bytes)?;
        let stores = NumberedWriters::create(group, &row, chunk_bytes)?;
        Ok(Self { ty: ty.clone(), row, rows, stores })
    }

    pub(crate) fn append(&mut self, values: &Array) -> Result<()> {
        let columns = match self.ty.fields() {
            [] => vec![(&self.ty, values)],
            _ => self.ty.children().into_iter().zip(values.children()).collect(),
        };
        self.row.pack_columns(&columns, &mut self.stores).try_for_each(|rows| self.rows.append(&rows?))
    }

    pub(crate) fn track(&mut self, snapshot: &mut Snapshot) -> Result<()> {
        self.stores.track(snapshot)?;
        self.rows.track(snapshot)
    }

    pub(crate) fn finish(self) -> Result<()> {
        self.stores.finish()?;
        self.rows.finish()
    }
}

#[derive(Clone)]
pub(crate) struct RowReader {
    shape: Arc<Shape>,
    rows: ChunkReader,
    stores: NumberedReaders,
}

struct Shape {
    group: Group,
    stored: Type,
    view: Type,
    cell: Cell,
}

impl RowReader {
    pub(crate) fn open(group: &Group, stored: &Type, view: &Type) -> Result<Self> {
        // A row of one column has the bytes of that column.
        let cell = cell(stored).at(|| group.place())?;
        let rows = ChunkReader::open(group, &Segments::default(), ROWS, Element::Cell(cell.width))?;
        let shape = Shape { group: group.clone(), stored: stored.clone(), view: view.clone(), cell };
        Ok(Self { shape: shape.into(), rows, stores: NumberedReaders::new(group) })
    }

    /// The decoded size of the rows and their stores.
    pub(crate) fn bytes(&self) -> u64 {
        self.rows.bytes().saturating_add(self.stores.bytes(&self.shape.cell))
    }

    pub(crate) fn prefetch(&self) {
        self.rows.prefetch();
    }

    /// Appends the values `range` to `out`. Once the budget is spent it may stop, and leave `out` unusable.
    pub(crate) fn read(&mut self, range: Range<u64>, out: &mut Array, budget: &mut Budget) -> Result<()> {
        let Shape { group, stored, view, cell } = &*self.shape;
        if !budget.spend(range.end - range.start, cell.width) {
            return Ok(());
        }
        let mut rows = Vec::<u8>::new();
        self.rows.read(range, &mut rows)?;
        let mut whole = (stored != view).then(|| Array::new(stored));
        let mut unpacker = Unpacker { stores: &mut self.stores, budget };
        unpacker.unpack(cell, &rows, cell.width, whole.as_mut().unwrap_or(out)).at(|| group.place())?;
        if let Some(whole) = whole.filter(|_| !budget.is_spent()) {
            let kept = whole.into_view(stored, view);
            out.extend_from(&kept, 0..kept.len());
        }
        Ok(())
    }
}
