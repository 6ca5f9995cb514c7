//! Reads any rows of a table, a column at a time, on any number of threads.

use std::ops::Range;

use parking_lot::Mutex;

use super::table::Table;
use crate::budget::{Budget, MAX_READ_BYTES};
use crate::cells::{Fetch, Unpacker};
use crate::chunks::ChunkReader;
use crate::{Array, Column, ErrorKind, Result};

/// A table, open for reading. [`Hdf5Back::reader`](crate::Hdf5Back::reader) makes one.
///
/// The rows that were read last stay decompressed, so read all columns of a range before the next range.
pub struct TableReader {
    table: Table,
    chunks: ChunkReader,
    /// Those that no thread is using. The one that was used last comes last.
    idle: Mutex<Vec<Held>>,
    most_idle: usize,
}

/// Some rows as they are stored.
struct Held {
    rows: Range<u64>,
    bytes: Vec<u8>,
    chunks: ChunkReader,
    stores: Box<dyn Fetch>,
}

impl TableReader {
    pub(super) fn new(table: Table, threads: usize) -> Result<Self> {
        Ok(Self { chunks: table.rows()?, table, idle: Mutex::default(), most_idle: 2 * threads })
    }

    /// The columns, in order.
    pub fn columns(&self) -> &[Column] {
        &self.table.columns
    }

    /// The number of rows.
    pub fn rows(&self) -> u64 {
        self.chunks.len()
    }

    /// The file and the table, for messages.
    pub fn place(&self) -> String {
        self.table.place()
    }

    /// About the memory that a read of all of column number `column` takes, without its variable-length values.
    pub fn bytes(&self, column: usize) -> u64 {
        // Even a narrow column has whole rows decompressed.
        let width = self.table.row.children()[column].width.max(self.table.row.width / 8);
        self.rows().saturating_mul(width as u64)
    }

    /// The values of column number `column` in `rows`.
    pub fn read(&self, column: usize, rows: Range<u64>) -> Result<Array> {
        let mut held = self.take_idle(&rows);
        if held.rows != rows {
            held.bytes.clear();
            held.chunks.read(rows.clone(), &mut held.bytes)?;
            held.rows = rows;
        }
        let mut unpacker = Unpacker { stores: &mut *held.stores, budget: &mut Budget::new(MAX_READ_BYTES) };
        let values = self.table.unpack(column, &held.bytes, &mut unpacker, self.table.is_sorted())?;
        self.idle.lock().push(held);
        let cause = || format!("some rows have more than {} GiB", MAX_READ_BYTES >> 30);
        values.ok_or_else(|| ErrorKind::Unsupported.because(cause()).at(self.place()))
    }

    fn take_idle(&self, rows: &Range<u64>) -> Held {
        let mut idle = self.idle.lock();
        match idle.iter().position(|held| held.rows == *rows) {
            Some(at) => idle.remove(at),
            None if idle.len() >= self.most_idle => idle.remove(0),
            None => Held {
                rows: 0..0,
                bytes: Vec::new(),
                chunks: self.chunks.clone(),
                stores: self.table.stores(),
            },
        }
    }
}
