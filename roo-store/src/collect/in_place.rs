//! Where every event of a large file is wanted as it is stored, its chunks are decoded straight into the result.

use std::ops::Range;

use hdf5_back::{Array, ArrayReader, Context, Type};

use super::{Collector, Heap};
use crate::{Block, Positions, Result};

/// Less of one file than this is read sooner in blocks, which has several files opened at once.
const LEAST_BYTES: u64 = 2 << 20;

/// What is decoded between two reports of progress.
const PIECE_BYTES: u64 = 64 << 20;

impl Collector {
    pub(super) fn suits_decoding_in_place(&self, positions: &Range<u64>) -> bool {
        let bytes =
            positions.end.saturating_sub(positions.start).saturating_mul(self.selected.plan().event_bytes());
        bytes >= LEAST_BYTES
            && self.selected.program().is_none()
            && self.data().repeats().is_empty()
            && self.columns.iter().all(|column| !matches!(column.ty, Type::Option(_)))
    }

    /// Adds the events before the position `end`, or stops at the first that do not allow it.
    pub(super) fn decode_in_place(&self, end: u64, heap: &mut Heap) -> Result<()> {
        let (reading, mut blocks) = (self.data().reading(), self.selected.plan().reader());
        while heap.end < end {
            // A short piece shows how much room all will need.
            let step = self.step(if heap.events.is_empty() { LEAST_BYTES / 4 } else { PIECE_BYTES });
            let mut piece = heap.end..end.min(heap.end.saturating_add(step));
            let mut block = blocks.next(&mut piece)?.expect("the piece has events");
            let is_scrap = !piece.is_empty() && (block.rows() as u64) < self.step(LEAST_BYTES / 16);
            let Some(readers) = self.plain_readers(&mut block)?.filter(|_| !is_scrap) else { return Ok(()) };

            heap.make_room(block.positions().end).at(|| self.data().place())?;
            let Array::Record { len, fields } = &mut heap.events else {
                unreachable!("an event is a record")
            };
            // The threads that are left without a column decode the chunks ahead of the others.
            let decode = |(): &mut (), ((mut reader, entries), field): ((ArrayReader, _), _)| {
                reader.append_to(entries, field)
            };
            reading.options.pool.in_order(readers.into_iter().zip(fields), || Ok(()), decode, Ok)?;
            *len += block.rows();
            heap.end = block.positions().end;
            reading.report(heap.end, self.data().positions().end)?;
        }
        Ok(())
    }

    /// A reader and the entries for each column, if they all lie in a row and need no conversion.
    fn plain_readers(&self, block: &mut Block) -> Result<Option<Vec<Stretch>>> {
        let reader = |(at, wanted): (usize, &crate::Wanted)| {
            let Some(Positions::Range(entries)) = block.entries(wanted.stream).cloned() else {
                return Ok(None);
            };
            Ok(block.branch(at)?.and_then(|(_, reader)| Some((reader.as_plain()?.clone(), entries))))
        };
        self.selected.plan().wanted().iter().enumerate().map(reader).collect()
    }
}

/// A reader, and the entries to take from it.
type Stretch = (ArrayReader, Range<u64>);
