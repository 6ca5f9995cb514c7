//! Finds the events that a chain holds more than once. Only pieces whose indices overlap are read, at about a bit of
//! memory for each event.

use std::collections::HashMap;

use indexmap::IndexMap;
use roaring::RoaringTreemap;

use super::chains::Chain;
use super::survey::Part;
use crate::identity::Piece;
use crate::{Positions, Result};

/// Indices that are read together.
const STRIDE: u64 = 1 << 16;

/// Two parts that have an event in common. They may be the same.
pub(crate) struct Overlap<'a>(pub &'a Part, pub &'a Part);

impl std::fmt::Display for Overlap<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [one, other] = [self.0, self.1].map(|part| part.file.path.display());
        if std::ptr::eq(self.0, self.1) {
            write!(f, "{one} holds events of stream {} twice", self.0.stream)
        } else {
            write!(f, "{one} and {other} hold the same events of stream {}", self.0.stream)
        }
    }
}

/// The first overlap in `parts`, if there is any.
pub(crate) fn first_overlap(parts: &[Part]) -> Result<Option<Overlap<'_>>> {
    for suspects in suspects(parts) {
        let is_certain = |pair: &&[Suspect]| {
            let (one, next) = (pair[0].piece, pair[1].piece);
            one.has_events_of(next) || one.is_range() && next.is_range() && one.reaches(&next.indices)
        };
        if let Some(pair) = suspects.windows(2).find(is_certain) {
            return Ok(Some(Overlap(&parts[pair[0].part], &parts[pair[1].part])));
        }
        let mut seen = RoaringTreemap::new();
        for suspect in &suspects {
            let indices = suspect.indices(parts)?;
            if !seen.is_disjoint(&indices) {
                for earlier in &suspects {
                    if !earlier.indices(parts)?.is_disjoint(&indices) {
                        return Ok(Some(Overlap(&parts[earlier.part], &parts[suspect.part])));
                    }
                }
            }
            seen |= indices;
        }
    }
    Ok(merged_overlap(parts))
}

/// An overlap that only the lineages of format 1 show: a merged file beside one that it was merged from. Which events
/// those are is not known, so they cannot be dropped.
pub(crate) fn merged_overlap(parts: &[Part]) -> Option<Overlap<'_>> {
    let mut seen = HashMap::new();
    let births =
        parts.iter().flat_map(|part| part.identities.births().iter().map(move |birth| (part, birth)));
    births.filter(|(part, birth)| part.identities.count(birth) > 0).find_map(|(part, birth)| {
        birth.lineages().iter().find_map(|lineage| {
            let (earlier, other) = *seen.entry(lineage).or_insert((part, birth));
            (other != birth).then_some(Overlap(earlier, part))
        })
    })
}

/// The positions in `chain` of the events that come earlier too.
pub(crate) fn repeats(chain: &Chain) -> Result<RoaringTreemap> {
    let mut positions = RoaringTreemap::new();
    for suspects in suspects(&chain.parts) {
        let mut seen = RoaringTreemap::new();
        for suspect in suspects {
            let indices = suspect.indices(&chain.parts)?;
            let first = chain.range_of(suspect.part).start + suspect.piece.entries.start;
            if indices.is_subset(&seen) {
                positions.insert_range(first..first + suspect.piece.len());
            } else if !seen.is_disjoint(&indices) {
                positions.extend(
                    indices.iter().zip(first..).filter(|(index, _)| seen.contains(*index)).map(|it| it.1),
                );
            }
            seen |= indices;
        }
    }
    Ok(positions)
}

/// A piece whose indices reach into those of another.
#[derive(Clone, Copy)]
struct Suspect<'a> {
    part: usize,
    piece: &'a Piece,
}

/// Groups of suspects, each in the order of `parts`. No two groups have an event in common.
fn suspects(parts: &[Part]) -> Vec<Vec<Suspect<'_>>> {
    let mut by_birth = IndexMap::<_, Vec<_>>::new();
    for (part, piece) in parts
        .iter()
        .enumerate()
        .flat_map(|(at, it)| it.identities.pieces().iter().map(move |piece| (at, piece)))
    {
        by_birth.entry(piece.birth.id()).or_default().push(Suspect { part, piece });
    }
    let mut groups: Vec<Vec<Suspect>> = Vec::new();
    for mut pieces in by_birth.into_values() {
        pieces.sort_by_key(|it| it.piece.indices.start);
        let mut reached = 0;
        for suspect in pieces {
            match groups.last_mut() {
                Some(group) if suspect.piece.indices.start < reached => group.push(suspect),
                _ => groups.push(vec![suspect]),
            }
            reached = reached.max(suspect.piece.indices.end);
        }
    }
    groups.retain(|group| group.len() > 1);
    groups.iter_mut().for_each(|group| group.sort_by_key(|it| (it.part, it.piece.entries.start)));
    groups
}

impl Suspect<'_> {
    fn indices(&self, parts: &[Part]) -> Result<RoaringTreemap> {
        let (piece, mut indices) = (self.piece, RoaringTreemap::new());
        if piece.is_range() {
            indices.insert_range(piece.indices.clone());
            return Ok(indices);
        }
        let mut reader = parts[self.part].open()?.1.identity_reader()?;
        for start in piece.entries.clone().step_by(STRIDE as usize) {
            let some: Positions = reader.indices(piece, start..piece.entries.end.min(start + STRIDE))?;
            indices.extend(some.iter().flatten());
        }
        Ok(indices)
    }
}
