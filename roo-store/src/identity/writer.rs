//! Notes the identities of the events that a stream takes, as ranges for as long as they have no gaps.

use std::ops::Range;

use hdf5_back::{Array, ArrayWriter, Scalar, Snapshot, Type};
use indexmap::IndexMap;
use uuid::Uuid;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Birth, INDICES, StoredPiece};
use crate::stream::Tables;
use crate::{ErrorKind, Result};

/// Listed indices that wait for the series.
const STAGED: usize = 8192;

/// Many more would not fit the description, which would show only at the close.
const MAX_PIECES: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct IdentityWriter {
    births: IndexMap<Uuid, Birth>,
    /// The last one is open.
    pieces: Vec<StoredPiece>,
    /// Of the open piece's indices, if they are listed. That of each [`STAGED`] of them is the seed for the next.
    digest: Option<u64>,
    staged: Vec<u64>,
    listed: Option<ArrayWriter>,
}

impl IdentityWriter {
    /// The number of `birth` among the stream's.
    pub fn note(&mut self, birth: &Birth) -> usize {
        let entry = self.births.entry(birth.id());
        let number = entry.index();
        entry.or_insert_with(|| birth.clone());
        number
    }

    /// Adds the events `indices` of the birth whose number is `birth`.
    pub fn add(&mut self, birth: usize, indices: Range<u64>, tables: &mut Tables) -> Result<()> {
        let count = indices.end - indices.start;
        let Some(open) =
            self.pieces.last_mut().filter(|open| open.birth == birth && open.last < indices.start)
        else {
            self.close_piece(tables)?;
            if self.pieces.len() == MAX_PIECES {
                let cause =
                    format!("its events change their birth, or go back, more than {MAX_PIECES} times");
                return Err(ErrorKind::Unsupported.because(cause));
            }
            let (first, last) = (indices.start, indices.end - 1);
            self.pieces.push(StoredPiece { birth, entries: count, first, last, digest: None });
            return Ok(());
        };
        let so_far = open.first..open.last + 1;
        (open.entries, open.last) = (open.entries + count, indices.end - 1);
        if self.digest.is_none() && so_far.end < indices.start {
            self.digest = Some(0);
            self.list(so_far, tables)?;
        }
        if self.digest.is_some() { self.list(indices, tables) } else { Ok(()) }
    }

    fn list(&mut self, indices: Range<u64>, tables: &mut Tables) -> Result<()> {
        for index in indices {
            self.staged.push(index);
            if self.staged.len() == STAGED {
                self.flush(tables)?;
            }
        }
        Ok(())
    }

    fn flush(&mut self, tables: &mut Tables) -> Result<()> {
        let Some(digest) = &mut self.digest else { return Ok(()) };
        let indices = hdf5_back::Buffer::from(&self.staged[..]);
        self.staged.clear();
        *digest = xxh3_64_with_seed(&indices, *digest);
        let listed = match &mut self.listed {
            Some(listed) => listed,
            unmade => unmade.insert(tables.create(INDICES, Type::Scalar(Scalar::U64))?),
        };
        listed.append(&Array::Scalars(Scalar::U64, indices))
    }

    fn close_piece(&mut self, tables: &mut Tables) -> Result<()> {
        self.flush(tables)?;
        if let (Some(digest), Some(open)) = (self.digest.take(), self.pieces.last_mut()) {
            open.digest = Some(digest);
        }
        Ok(())
    }

    pub fn track(&mut self, snapshot: &mut Snapshot, tables: &mut Tables) -> Result<()> {
        let Self { births, pieces, digest, staged, listed } = self;
        let in_order = snapshot.tracked(Vec::from_iter(births.values().cloned()))?;
        *births = in_order.into_iter().map(|birth| (birth.id(), birth)).collect();
        snapshot.track(pieces)?;
        snapshot.track(digest)?;
        snapshot.track(staged)?;
        tables.track(snapshot, listed, INDICES, Type::Scalar(Scalar::U64))
    }

    pub fn finish(mut self, tables: &mut Tables) -> Result<(Vec<Birth>, Vec<StoredPiece>)> {
        self.close_piece(tables)?;
        self.listed.map(ArrayWriter::finish).transpose()?;
        Ok((self.births.into_values().collect(), self.pieces))
    }
}
