//! Finds, for an event of one stream, the same event in another.

use foldhash::HashMap;

use super::{Key, KeyReader, Keys, Stream};
use crate::{ErrorKind, Result};

/// What a stream has for an event of the leading stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Partner {
    /// This entry.
    Entry(u64),
    /// No event with the same sync value.
    Missing,
    /// The sync value occurs twice in one of the streams, so a match would be a guess.
    Ambiguous,
}

/// Pairs the entries of a leading stream with those of another.
///
/// Streams that are in step cost nothing. Others are matched by sync value, in memory proportional to the shorter.
pub struct Pairing(Option<Matches>);

struct Matches {
    leading_keys: Box<dyn Keys>,
    /// Where each key of the shorter stream is found in the leading one and in the other.
    found: HashMap<Key, [Partner; 2]>,
}

impl Pairing {
    /// Pairs by the stored sync values, which must have the same fields in both streams.
    pub fn new(leading: &Stream, other: &Stream) -> Result<Self> {
        Self::with_keys(leading, other, || {
            let (ours, theirs) = (KeyReader::open(leading)?, KeyReader::open(other)?);
            if ours.fields != theirs.fields {
                let names = |keys: KeyReader| {
                    keys.fields.into_iter().map(|field| field.0).collect::<Vec<_>>().join(", ")
                };
                let cause =
                    format!("the sync values differ in kind: ({}) and ({})", names(ours), names(theirs));
                return Err(ErrorKind::Mismatch.because(cause));
            }
            Ok([Box::new(ours), Box::new(theirs)])
        })
    }

    /// Pairs by the keys that `open` gives for the two streams. It is not called for streams of one lineage.
    pub fn with_keys(
        leading: &Stream,
        other: &Stream,
        open: impl FnOnce() -> Result<[Box<dyn Keys>; 2]>,
    ) -> Result<Self> {
        let lens = [leading.entries(), other.entries()];
        if lens[0] == lens[1] && leading.lineage() == other.lineage() {
            return Ok(Self(None));
        }
        let context = |error: crate::Error| {
            error.kind().because(format!("cannot pair {} with {}: {error}", leading.place(), other.place()))
        };
        let mut keys = open().map_err(context)?;
        if lens[0] == lens[1] && agree(&mut keys, lens[0])? {
            return Ok(Self(None));
        }
        let (shorter, mut found) = (usize::from(lens[1] < lens[0]), HashMap::default());
        for side in [shorter, 1 - shorter] {
            for entry in 0..lens[side] {
                let Some(key) = keys[side].key(entry)? else { continue };
                if side == shorter {
                    found.entry(key).or_insert([Partner::Missing; 2]);
                }
                if let Some(partner) = found.get_mut(&key).map(|partners| &mut partners[side]) {
                    *partner =
                        if *partner == Partner::Missing { Partner::Entry(entry) } else { Partner::Ambiguous };
                }
            }
        }
        let [leading_keys, _] = keys;
        Ok(Self(Some(Matches { leading_keys, found })))
    }

    /// Whether each entry pairs with the entry of the same number.
    #[inline]
    pub fn is_in_step(&self) -> bool {
        self.0.is_none()
    }

    /// What the other stream has for `entry` of the leading one.
    #[inline]
    pub fn partner(&mut self, entry: u64) -> Result<Partner> {
        self.0.as_mut().map_or(Ok(Partner::Entry(entry)), |matches| matches.partner(entry))
    }
}

impl Matches {
    fn partner(&mut self, entry: u64) -> Result<Partner> {
        Ok(match self.leading_keys.key(entry)?.and_then(|key| self.found.get(&key)) {
            None | Some([_, Partner::Missing]) => Partner::Missing,
            Some([Partner::Entry(_), partner]) => *partner,
            Some(_) => Partner::Ambiguous,
        })
    }
}

fn agree([ours, theirs]: &mut [Box<dyn Keys>; 2], entries: u64) -> Result<bool> {
    for entry in 0..entries {
        let key = ours.key(entry)?;
        if key.is_none() || theirs.key(entry)? != key {
            return Ok(false);
        }
    }
    Ok(true)
}
