//! Gathers blocks into groups of rows, which ROOT calls clusters, and encodes a group's columns on all threads.
//!
//! A block fits the processor's cache, and a selection may leave a few rows of it. Compression needs far more.

use std::collections::VecDeque;
use std::mem;

use hdf5_back::{Array, Task};

use super::source::Source;
use crate::Result;

/// A group has this many bytes for each column, before compression, within these bounds.
const COLUMN_BYTES: usize = 1 << 20;
const MIN_GROUP_BYTES: usize = 16 << 20;
const MAX_GROUP_BYTES: usize = 128 << 20;

/// With fewer bytes for each column, what is kept about a part would outweigh its values.
const MIN_PART_BYTES: usize = 1 << 10;

/// How a format stores rows.
pub(super) trait Encoding: Sync {
    /// Some rows of a *lane*: one or more columns that are encoded together.
    type Part: Send + 'static;
    /// One lane of a group, as it goes into the file.
    type Encoded: Send + 'static;

    fn columns(&self) -> usize;

    fn lanes(&self) -> usize;

    /// A part for each lane, given an array for each branch.
    fn split(&self, arrays: Vec<Array>) -> Result<Vec<Self::Part>>;

    /// For each lane, what encodes its parts of the group with this `number`.
    fn encoders(&self, number: usize) -> Result<Vec<Encoder<Self>>>;
}

pub(super) type Encoder<E> =
    Box<dyn FnOnce(Vec<<E as Encoding>::Part>) -> Result<<E as Encoding>::Encoded> + Send>;

/// Gives `append` the rows and the lanes of each group, in order. Returns the number of all rows.
///
/// Its memory is that of two groups, or of a few lanes for each thread if that is more.
pub(super) fn encode<E: Encoding>(
    source: &Source,
    encoding: &E,
    append: impl FnMut(u64, Vec<E::Encoded>) -> Result<()>,
) -> Result<u64> {
    let columns = encoding.columns();
    let mut groups = Groups {
        source,
        encoding,
        append,
        scraps: Vec::new(),
        parts: (0..encoding.lanes()).map(|_| Vec::new()).collect(),
        size: Size::default(),
        encoding_now: VecDeque::new(),
        started: 0,
        rows: 0,
    };
    let prepare = |arrays: Vec<Array>| match Size::of(&arrays) {
        size if size.bytes < MIN_PART_BYTES * columns => Ok(Piece::Scrap(arrays)),
        size => Ok(Piece::Split(size, encoding.split(arrays)?)),
    };
    source.map(prepare, |piece| groups.add(piece))?;
    groups.split_scraps()?;
    groups.start_group()?;
    groups.append_all_but(0)?;
    Ok(groups.rows)
}

/// The selected rows of a block.
enum Piece<Part> {
    Split(Size, Vec<Part>),
    /// Too few to be split on their own.
    Scrap(Vec<Array>),
}

#[derive(Clone, Copy, Default)]
struct Size {
    rows: u64,
    bytes: usize,
}

impl Size {
    /// A row counts a byte even if its values have none.
    fn of(arrays: &[Array]) -> Self {
        let rows = arrays.first().map_or(0, Array::len);
        Self { rows: rows as u64, bytes: arrays.iter().map(Array::bytes).sum::<usize>().max(rows) }
    }
}

struct Groups<'a, E: Encoding, Append> {
    source: &'a Source<'a>,
    encoding: &'a E,
    append: Append,
    /// The rows after those in `parts`.
    scraps: Vec<Array>,
    /// For each lane, its parts of the group that is being gathered.
    parts: Vec<Vec<E::Part>>,
    size: Size,
    encoding_now: VecDeque<Group<E::Encoded>>,
    started: usize,
    rows: u64,
}

struct Group<Encoded> {
    rows: u64,
    columns: Vec<Task<Result<Encoded>>>,
}

impl<E: Encoding, Append: FnMut(u64, Vec<E::Encoded>) -> Result<()>> Groups<'_, E, Append> {
    fn add(&mut self, piece: Piece<E::Part>) -> Result<()> {
        let columns = self.encoding.columns();
        match piece {
            Piece::Split(size, parts) => {
                self.split_scraps()?;
                self.add_parts(size, parts);
            }
            Piece::Scrap(arrays) if self.scraps.is_empty() => self.scraps = arrays,
            Piece::Scrap(arrays) => {
                self.scraps
                    .iter_mut()
                    .zip(&arrays)
                    .for_each(|(all, more)| all.extend_from(more, 0..more.len()));
                if Size::of(&self.scraps).bytes >= MIN_PART_BYTES * columns {
                    self.split_scraps()?;
                }
            }
        }
        if self.size.bytes >= (COLUMN_BYTES * columns).clamp(MIN_GROUP_BYTES, MAX_GROUP_BYTES) {
            self.start_group()?;
            self.append_all_but((2 * (self.source.pool().threads() - 1)).div_ceil(self.parts.len()))?;
        }
        Ok(())
    }

    fn split_scraps(&mut self) -> Result<()> {
        let scraps = mem::take(&mut self.scraps);
        let size = Size::of(&scraps);
        if size.rows > 0 {
            self.add_parts(size, self.encoding.split(scraps)?);
        }
        Ok(())
    }

    fn add_parts(&mut self, size: Size, parts: Vec<E::Part>) {
        self.parts.iter_mut().zip(parts).for_each(|(column, part)| column.push(part));
        self.size.rows += size.rows;
        self.size.bytes += size.bytes;
    }

    fn start_group(&mut self) -> Result<()> {
        let Size { rows: rows @ 1.., .. } = mem::take(&mut self.size) else { return Ok(()) };
        let columns =
            self.encoding.encoders(self.started)?.into_iter().zip(&mut self.parts).map(|(encode, parts)| {
                let parts = mem::take(parts);
                self.source.pool().spawn(move || encode(parts))
            });
        self.encoding_now.push_back(Group { rows, columns: columns.collect() });
        self.started += 1;
        Ok(())
    }

    /// Leaves the last `left` groups to the other threads.
    fn append_all_but(&mut self, left: usize) -> Result<()> {
        let done = self.encoding_now.len().saturating_sub(left);
        for Group { rows, columns } in self.encoding_now.drain(..done) {
            (self.append)(rows, columns.into_iter().map(Task::wait).collect::<Result<_>>()?)?;
            self.rows += rows;
        }
        Ok(())
    }
}
