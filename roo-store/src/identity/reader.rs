//! Finds the identity of an entry, and the entry of an identity, in memory that does not grow with the stream.

use std::ops::Range;
use std::sync::Arc;

use hdf5_back::{Array, ArrayReader, Context, Group, Scalar, Series, Type};

use super::{Birth, INDICES, Identities, Piece};
use crate::positions::partition_point;
use crate::{ErrorKind, Positions, Result};

/// Listed indices that are walked together.
const STRIDE: u64 = 8192;

/// Reads the identities of a stream. Clones share what they decode.
#[derive(Clone)]
pub struct IdentityReader {
    identities: Arc<Identities>,
    /// `None` if all pieces are ranges.
    listed: Option<ArrayReader>,
    /// The place in the series where the last search ended.
    last_found: u64,
}

impl IdentityReader {
    /// `tables` opens the group of the stream's own series.
    pub(crate) fn open(identities: &Arc<Identities>, tables: impl FnOnce() -> Result<Group>) -> Result<Self> {
        let open = || Series::open(tables()?.group("series", INDICES)?)?.reader(&Type::Scalar(Scalar::U64));
        let listed = (!identities.pieces().iter().all(Piece::is_range)).then(open).transpose()?;
        Ok(Self { identities: identities.clone(), listed, last_found: 0 })
    }

    /// The births and pieces.
    pub fn identities(&self) -> &Arc<Identities> {
        &self.identities
    }

    /// The birth of the first of `entries`, with its index and those of as many of the next as are in its piece.
    pub fn read(&mut self, entries: Range<u64>) -> Result<(Birth, Positions)> {
        let piece = self.identities.piece_at(entries.start)?.clone();
        let indices = self.indices(&piece, entries.start..entries.end.min(piece.entries.end))?;
        Ok((piece.birth, indices))
    }

    /// The indices of `entries`, which lie in `piece`.
    pub(crate) fn indices(&mut self, piece: &Piece, entries: Range<u64>) -> Result<Positions> {
        let shifted =
            |to: u64| entries.start - piece.entries.start + to..entries.end - piece.entries.start + to;
        let (false, Some(listed)) = (piece.is_range(), &mut self.listed) else {
            return Ok(Positions::Range(shifted(piece.indices.start)));
        };
        let indices = match listed.read(shifted(piece.listed_from))? {
            Array::Scalars(_, indices) => Some(indices.as_slice::<u64>().to_vec()),
            _ => None,
        };
        let is_sound = |indices: &Vec<u64>| {
            indices.is_sorted_by(|one, next| one < next)
                && [indices.first(), indices.last()]
                    .into_iter()
                    .flatten()
                    .all(|it| piece.indices.contains(it))
        };
        let damaged = || ErrorKind::Damaged.because("the indices do not ascend as described");
        indices
            .filter(is_sound)
            .map(Positions::Listed)
            .ok_or_else(damaged)
            .at(|| listed.series().group().place())
    }

    /// The entry of each of `indices` of `birth`, which ascend. Of two entries it gives the first.
    pub fn find(&mut self, birth: &Birth, indices: &Positions) -> Result<Positions> {
        let bounds = indices.bounds().unwrap_or(0..0);
        let identities = self.identities.clone();
        let mut entries = Vec::new();
        for piece in identities.pieces_of(birth).filter(|piece| piece.reaches(&bounds)) {
            let entry_of = |index: u64| index - piece.indices.start + piece.entries.start;
            let holds_all = piece.indices.start <= bounds.start && bounds.end <= piece.indices.end;
            if let (Positions::Range(_), true) =
                (indices, piece.is_range() && holds_all && entries.is_empty())
            {
                return Ok(Positions::Range(entry_of(bounds.start)..entry_of(bounds.end)));
            }
            entries.resize(indices.len(), Positions::MISSING);
            let sought = indices.iter().flatten().zip(&mut entries);
            let sought = sought
                .filter(|(index, entry)| **entry == Positions::MISSING && piece.indices.contains(index));
            if piece.is_range() {
                sought.for_each(|(index, entry)| *entry = entry_of(index));
            } else {
                self.walk(piece, sought)?;
            }
        }
        entries.resize(indices.len(), Positions::MISSING);
        Ok(entries.into())
    }

    /// Goes through a listed piece beside the indices that are sought, and sets the entry of each that it has.
    fn walk<'a>(&mut self, piece: &Piece, sought: impl Iterator<Item = (u64, &'a mut u64)>) -> Result<()> {
        let (mut entries, mut held, mut at) = (0..0, Positions::Range(0..0), 0);
        for (index, entry) in sought {
            if held.iter().next_back().flatten() < Some(index) {
                let start = self.first_from(piece, index)?;
                entries = start..piece.entries.end.min(start + STRIDE);
                (held, at) = (self.indices(piece, entries.clone())?, 0);
            }
            while at < held.len() && held.get(at) < Some(index) {
                at += 1;
            }
            if at < held.len() && held.get(at) == Some(index) {
                *entry = entries.start + at as u64;
            }
        }
        Ok(())
    }

    /// The first entry of a listed piece whose index is not below `index`.
    fn first_from(&mut self, piece: &Piece, index: u64) -> Result<u64> {
        let Some(listed) = &mut self.listed else { return Ok(piece.entries.end) };
        let is_before = |place| match listed.entry(place)? {
            Some((array, at)) => Ok(array.get::<u64>(at)? < index),
            None => Ok(false),
        };
        let places = piece.listed_from..piece.listed_from + piece.len();
        self.last_found = partition_point(places, self.last_found, is_before)?;
        Ok(self.last_found - piece.listed_from + piece.entries.start)
    }
}
