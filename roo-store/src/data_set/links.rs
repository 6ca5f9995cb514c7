//! How each stream of a data set pairs with the leading one, and which of its files may hold an event.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use uuid::Uuid;

use super::chains::Chain;
use super::survey::Part;
use crate::identity::Piece;
use crate::pairing::{Method, Stranger};
use crate::{Birth, ErrorKind, PairBy, Result};

/// How a chain pairs with the leading one.
pub(crate) struct Link {
    pub method: Method,
    /// Whether it is known to have every event.
    pub is_complete: bool,
    /// A part with events, none of whose births the leading chain knows.
    pub unused: Option<usize>,
    /// The parts that know each birth.
    by_birth: HashMap<Uuid, Vec<usize>>,
}

impl Link {
    pub fn new(leading: &Chain, other: &Chain, pair: Option<PairBy>) -> Result<Self> {
        let mut by_birth = HashMap::<_, Vec<_>>::new();
        for (number, part) in other.parts.iter().enumerate() {
            part.identities
                .births()
                .iter()
                .for_each(|birth| by_birth.entry(birth.id()).or_default().push(number));
        }
        let known: HashSet<_> =
            leading.parts.iter().flat_map(|part| part.identities.births()).map(Birth::id).collect();
        let is_unknown = |birth: &&Birth| !known.contains(&birth.id());
        let is_unused =
            |part: &Part| part.entries() > 0 && part.identities.births().iter().all(|it| is_unknown(&it));
        let unused = other.parts.iter().position(is_unused).filter(|_| leading.entries() > 0);
        let unmatched = pieces(leading).find(|(_, piece)| !by_birth.contains_key(&piece.birth.id()));

        let (Some((part, piece)), Some(unused)) = (unmatched, unused) else {
            let mut link = Self { method: Method::Identity, is_complete: false, unused, by_birth };
            link.is_complete = leading.parts.iter().enumerate().all(|(number, part)| {
                has_twin(part, other, number)
                    || part.identities.pieces().iter().all(|it| link.covers(other, it))
            });
            return Ok(link);
        };
        let stranger = &other.parts[unused];
        let method = Method::between(
            Stranger {
                place: &part.place(),
                events: leading.entries(),
                is_presumed: piece.birth.is_presumed(),
            },
            Stranger {
                place: &stranger.place(),
                events: other.entries(),
                is_presumed: stranger.identities.births().iter().any(Birth::is_presumed),
            },
            pair,
        )?;
        let is_complete = method == Method::Asked(PairBy::Position);
        if !is_complete {
            check_side_by_side(leading, other)?;
        }
        Ok(Self { method, is_complete, unused: None, by_birth })
    }

    /// Whether the pieces of `other` show, with no index read, that it has all events of `piece`.
    fn covers(&self, other: &Chain, piece: &Piece) -> bool {
        let parts = self.by_birth.get(&piece.birth.id()).into_iter().flatten();
        let theirs = parts.flat_map(|&part| other.parts[part].identities.pieces_of(&piece.birth));
        let mut near: Vec<_> = theirs.filter(|it| it.reaches(&piece.indices)).collect();
        near.sort_by_key(|it| it.indices.start);
        let ranges = near.iter().filter(|it| it.is_range()).map(|it| &it.indices);
        let reached = ranges
            .fold(piece.indices.start, |end, next| if next.start <= end { end.max(next.end) } else { end });
        reached >= piece.indices.end || near.iter().any(|it| it.has_events_of(piece))
    }

    /// The parts of `other` that may hold the events `positions` of the leading chain, the likeliest first. Those lie
    /// in its part number `part`, and have `indices` of `birth`.
    pub fn candidates(
        &self,
        [leading, other]: [&Chain; 2],
        part: usize,
        positions: &Range<u64>,
        (birth, indices): (&Birth, &Range<u64>),
    ) -> Vec<usize> {
        match self.method {
            Method::Identity if has_twin(&leading.parts[part], other, part) => vec![part],
            Method::Identity => {
                let reaches =
                    |&it: &usize| other.parts[it].identities.pieces_of(birth).any(|it| it.reaches(indices));
                let mut parts: Vec<_> =
                    self.by_birth.get(&birth.id()).into_iter().flatten().copied().filter(reaches).collect();
                let ours = &leading.parts[part];
                parts.sort_by_key(|&it| (!other.parts[it].is_in_file_of(ours), it != part));
                parts
            }
            Method::Asked(PairBy::Position) => {
                let parts = other.part_at(positions.start)..=other.part_at(positions.end - 1);
                parts.filter(|&it| other.parts[it].entries() > 0).collect()
            }
            Method::Asked(PairBy::Sync) | Method::Presumed => vec![part],
        }
    }
}

/// Whether part `number` of `other` has just the events of `part`. That is usual, and spares a search among the
/// thousands of shards that one birth may have.
fn has_twin(part: &Part, other: &Chain, number: usize) -> bool {
    other.parts.get(number).is_some_and(|theirs| theirs.identities == part.identities)
}

fn pieces(chain: &Chain) -> impl Iterator<Item = (&Part, &Piece)> {
    chain.parts.iter().flat_map(|part| part.identities.pieces().iter().map(move |piece| (part, piece)))
}

/// Sync values may repeat from file to file, so they cannot show that files are out of order. Histories can.
fn check_side_by_side(leading: &Chain, other: &Chain) -> Result<()> {
    let refuse = |cause: String| Err(ErrorKind::Mismatch.because(cause));
    if leading.parts.len() != other.parts.len() {
        return refuse(format!(
            "to pair by sync values each file needs a partner, but there are {} with {} and {} with {}",
            leading.parts.len(),
            leading.name,
            other.parts.len(),
            other.name
        ));
    }
    let mut by_job = HashMap::<Uuid, Vec<usize>>::new();
    for (number, part) in leading.parts.iter().enumerate() {
        part.file.history.iter().for_each(|&job| by_job.entry(job).or_default().push(number));
    }
    for (partner, part) in other.parts.iter().enumerate() {
        let mut shared = HashMap::from([(partner, 0)]);
        let telling = part.file.history.iter().filter_map(|job| by_job.get(job));
        for &number in telling.filter(|parts| parts.len() < leading.parts.len()).flatten() {
            *shared.entry(number).or_default() += 1;
        }
        if let Some((&closer, _)) = shared.iter().filter(|(_, count)| **count > shared[&partner]).min() {
            let [file, partner, closer] =
                [part, &leading.parts[partner], &leading.parts[closer]].map(|part| part.file.path.display());
            return refuse(format!(
                "by their order, {file} goes with {partner}, but its history says {closer}; give the files of each \
                 stream in the same order"
            ));
        }
    }
    Ok(())
}
