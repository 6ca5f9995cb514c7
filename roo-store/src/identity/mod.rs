//! Which events a stream holds. An event's *identity* is its birth and its index there, and it keeps that for good.
//!
//! A stream is cut into *pieces*, in each of which the birth is the same and the indices ascend. A piece without gaps
//! is a range. The indices of the others are listed in a series.

mod birth;
mod reader;
mod writer;

use std::ops::Range;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

pub use birth::Birth;
pub use reader::IdentityReader;
pub(crate) use writer::IdentityWriter;

use crate::{ErrorKind, Result};

/// The name of the series of listed indices.
const INDICES: &str = "indices";

/// The births and pieces of a stream. It holds no file open.
#[derive(Debug, Default)]
pub struct Identities {
    births: Vec<Birth>,
    pieces: Vec<Piece>,
    /// The pieces of each birth, by their numbers.
    by_birth: HashMap<Uuid, Vec<usize>>,
}

/// Consecutive entries of one birth, whose indices ascend.
#[derive(Clone, Debug)]
pub(crate) struct Piece {
    pub birth: Birth,
    pub entries: Range<u64>,
    /// From its first index to past its last.
    pub indices: Range<u64>,
    /// Of the indices, if they are listed.
    digest: u64,
    /// Where they begin in the series, if so.
    listed_from: u64,
}

/// A [`Piece`] in a stream's description.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StoredPiece {
    /// Its number among the stream's births.
    birth: usize,
    entries: u64,
    first: u64,
    last: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    digest: Option<u64>,
}

impl Identities {
    /// Those of a stream that has all `entries` events of `birth`, in order.
    pub fn whole(birth: Birth, entries: u64) -> Self {
        let piece = Piece {
            birth: birth.clone(),
            entries: 0..entries,
            indices: 0..entries,
            digest: 0,
            listed_from: 0,
        };
        Self::of_pieces(vec![birth], Vec::from_iter((entries > 0).then_some(piece)))
    }

    /// Checks what a description says of a stream of `entries` entries.
    pub(crate) fn stored(births: Vec<Birth>, stored: &[StoredPiece], entries: u64) -> Result<Self> {
        let (mut from, mut listed_from) = (0u64, 0);
        let check = |stored: &StoredPiece| {
            let indices = stored.first..stored.last.checked_add(1).filter(|&end| end < u64::MAX)?;
            let room = indices.end.checked_sub(indices.start)?;
            let piece = Piece {
                birth: births.get(stored.birth)?.clone(),
                entries: from..from.checked_add(stored.entries)?,
                indices,
                digest: stored.digest.unwrap_or(0),
                listed_from,
            };
            from = piece.entries.end;
            listed_from += if piece.is_range() { 0 } else { stored.entries };
            (1..=room).contains(&stored.entries).then_some(piece)
        };
        match stored.iter().map(check).collect::<Option<_>>() {
            Some(pieces) if from == entries => Ok(Self::of_pieces(births, pieces)),
            _ => Err(ErrorKind::Damaged.because(format!("its identities do not fit its {entries} entries"))),
        }
    }

    fn of_pieces(births: Vec<Birth>, pieces: Vec<Piece>) -> Self {
        let mut by_birth: HashMap<_, _> = births.iter().map(|birth| (birth.id(), Vec::new())).collect();
        for (number, piece) in pieces.iter().enumerate() {
            by_birth.entry(piece.birth.id()).or_default().push(number);
        }
        Self { births, pieces, by_birth }
    }

    /// Where the events were born, and those from which they were selected.
    pub fn births(&self) -> &[Birth] {
        &self.births
    }

    /// Whether `birth` is among the [`births`](Self::births).
    pub fn knows(&self, birth: &Birth) -> bool {
        self.by_birth.contains_key(&birth.id())
    }

    /// The number of events of `birth`.
    pub fn count(&self, birth: &Birth) -> u64 {
        self.pieces_of(birth).map(Piece::len).sum()
    }

    /// The number of events.
    pub fn entries(&self) -> u64 {
        self.pieces.last().map_or(0, |piece| piece.entries.end)
    }

    /// Whether the two have a birth in common.
    pub fn are_related_to(&self, other: &Self) -> bool {
        self.births.iter().any(|birth| other.knows(birth))
    }

    pub(crate) fn pieces(&self) -> &[Piece] {
        &self.pieces
    }

    pub(crate) fn pieces_of(&self, birth: &Birth) -> impl Iterator<Item = &Piece> + use<'_> {
        self.by_birth.get(&birth.id()).into_iter().flatten().map(|&number| &self.pieces[number])
    }

    /// The piece that holds `entry`.
    pub(crate) fn piece_at(&self, entry: u64) -> Result<&Piece> {
        let piece = self.pieces.get(self.pieces.partition_point(|piece| piece.entries.end <= entry));
        piece.ok_or_else(|| {
            ErrorKind::NotFound.because(format!("no entry {entry}: there are {}", self.entries()))
        })
    }
}

/// Equal if they hold the same events in the same order.
impl PartialEq for Identities {
    fn eq(&self, other: &Self) -> bool {
        self.pieces.len() == other.pieces.len()
            && self.pieces.iter().zip(&other.pieces).all(|(ours, theirs)| ours.has_events_of(theirs))
    }
}

impl Piece {
    pub fn len(&self) -> u64 {
        self.entries.end - self.entries.start
    }

    pub fn is_range(&self) -> bool {
        self.indices.end - self.indices.start == self.len()
    }

    /// Whether the two hold the same events.
    pub fn has_events_of(&self, other: &Self) -> bool {
        (&self.birth, &self.indices, self.len(), self.digest)
            == (&other.birth, &other.indices, other.len(), other.digest)
    }

    /// Whether it may hold one of `indices` of its birth.
    pub fn reaches(&self, indices: &Range<u64>) -> bool {
        self.indices.start < indices.end && indices.start < self.indices.end
    }
}
