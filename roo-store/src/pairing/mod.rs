//! Finds, for an event of one stream, the same event in another.

mod keys;
mod sync;

use std::ops::Range;
use std::str::FromStr;
use std::sync::Arc;

pub use keys::{Key, KeyReader, Keys};
pub use sync::KeySource;

use crate::{Birth, Error, ErrorKind, IdentityReader, Positions, Result, Stream};
use sync::Matches;
pub(crate) use sync::SyncCheck;

/// Entries whose partners [`Pairing::partner`] finds together.
const WINDOW: u64 = 1024;

/// How to pair streams whose events have no birth in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PairBy {
    /// By their sync values, file by file. A value that repeats is an error.
    Sync,
    /// The first event with the first, and so on. They must have as many.
    Position,
}

impl FromStr for PairBy {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_lowercase().as_str() {
            "sync" => Ok(Self::Sync),
            "position" => Ok(Self::Position),
            _ => Err(Error::unknown("way of pairing", name, ["sync", "position"])),
        }
    }
}

/// How two streams are paired.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Method {
    Identity,
    Asked(PairBy),
    /// As format 1 is: by position if the sync values come in the same order, and otherwise by those.
    Presumed,
}

/// A stream, or the files of one, some of whose events have a birth that another stream does not know.
pub(crate) struct Stranger<'a> {
    pub place: &'a str,
    pub events: u64,
    /// Whether that birth is only presumed.
    pub is_presumed: bool,
}

impl Method {
    pub fn between(ours: Stranger, theirs: Stranger, pair: Option<PairBy>) -> Result<Self> {
        let cause = match pair {
            Some(PairBy::Position) if ours.events != theirs.events => {
                format!(
                    "they have {} and {} events, and so not the same positions",
                    ours.events, theirs.events
                )
            }
            Some(by) => return Ok(Self::Asked(by)),
            None if ours.is_presumed && theirs.is_presumed => return Ok(Self::Presumed),
            None => {
                "their events were not born together; if they are the same events, say how they pair with \
                     `--pair sync` or `--pair position`"
                    .to_owned()
            }
        };
        Err(ErrorKind::Mismatch.because(format!("cannot pair {} with {}: {cause}", ours.place, theirs.place)))
    }
}

/// Pairs the entries of a leading stream with those of another.
///
/// Pairing by identity walks both in order, in memory that does not grow with either. Pairing by sync value takes
/// memory in proportion to the shorter. Clones share what they have found.
#[derive(Clone)]
pub struct Pairing {
    way: Way,
    /// For streams that different jobs wrote.
    check: Option<SyncCheck>,
    /// Of the leading stream.
    entries: u64,
    /// The first entry whose partner is at hand, and those partners.
    window: (u64, Positions),
}

#[derive(Clone)]
#[allow(clippy::large_enum_variant, reason = "there is one for each stream and thread")]
enum Way {
    /// The entries `leading` have partners, the first of which is `first`.
    Shifted {
        leading: Range<u64>,
        first: u64,
    },
    Identity {
        ours: IdentityReader,
        theirs: IdentityReader,
    },
    Matched(Arc<Matches>),
}

impl Pairing {
    /// Pairs by identity. Streams that have no birth in common are refused, unless `pair` says how they pair.
    /// `keys` is asked for sync values whose classes differ.
    pub fn new(
        leading: &Stream,
        other: &Stream,
        pair: Option<PairBy>,
        keys: Option<KeySource>,
    ) -> Result<Self> {
        fn stranger(stream: &Stream) -> Stranger<'_> {
            let is_presumed = stream.identities().births().iter().any(Birth::is_presumed);
            Stranger { place: stream.place(), events: stream.entries(), is_presumed }
        }
        let is_plain = leading.entries().min(other.entries()) == 0
            || leading.identities().are_related_to(other.identities());
        let method = if is_plain {
            Method::Identity
        } else {
            Method::between(stranger(leading), stranger(other), pair)?
        };
        Self::by(method, leading, other, keys)
    }

    pub(crate) fn by(
        method: Method,
        leading: &Stream,
        other: &Stream,
        keys: Option<KeySource>,
    ) -> Result<Self> {
        let entries = leading.entries();
        let in_step = Way::Shifted { leading: 0..entries, first: 0 };
        let are_twins = leading.identities() == other.identities();
        let way = match method {
            Method::Asked(PairBy::Position) => in_step,
            _ if are_twins => in_step,
            Method::Identity => {
                Way::Identity { ours: leading.identity_reader()?, theirs: other.identity_reader()? }
            }
            Method::Asked(PairBy::Sync) | Method::Presumed => {
                let matches =
                    Matches::find(leading, other, keys, method == Method::Presumed).map_err(|error| {
                        error.kind().because(format!(
                            "cannot pair {} with {}: {error}",
                            leading.place(),
                            other.place()
                        ))
                    })?;
                matches.map_or(in_step, |matches| Way::Matched(matches.into()))
            }
        };
        let is_checked = method == Method::Identity && leading.job() != other.job();
        let check = if is_checked { SyncCheck::open(leading, other)? } else { None };
        Ok(Self { way, check, entries, window: (0, Positions::Range(0..0)) })
    }

    /// Pairs by position two streams that begin at the events `ours` and `theirs` of their data set.
    pub(crate) fn shifted(ours: Range<u64>, theirs: Range<u64>) -> Self {
        let common = ours.start.max(theirs.start)..ours.end.min(theirs.end);
        let leading = common.start - ours.start..common.end.saturating_sub(ours.start);
        let way = Way::Shifted { leading, first: common.start - theirs.start };
        Self { way, check: None, entries: ours.end - ours.start, window: (0, Positions::Range(0..0)) }
    }

    /// Whether each entry is known to pair with the entry of the same number.
    #[inline]
    pub fn is_in_step(&self) -> bool {
        self.check.is_none()
            && matches!(&self.way, Way::Shifted { leading, first: 0 } if *leading == (0..self.entries))
    }

    /// The other stream's entry for each of `entries` of the leading one. An event has none if that stream lacks it,
    /// or has other sync values for it.
    pub fn partners(&mut self, entries: Range<u64>) -> Result<Positions> {
        let partners = match &mut self.way {
            Way::Shifted { leading, first } => {
                let partner = |entry| entry - leading.start + *first;
                if leading.start <= entries.start && entries.end <= leading.end {
                    Positions::Range(partner(entries.start)..partner(entries.end))
                } else {
                    entries.clone().map(|entry| leading.contains(&entry).then(|| partner(entry))).collect()
                }
            }
            Way::Identity { ours, theirs } => by_identity(ours, theirs, entries.clone())?,
            Way::Matched(matches) => matches.partners(entries.clone()),
        };
        match &mut self.check {
            Some(check) => check.keep_agreeing(entries, partners),
            None => Ok(partners),
        }
    }

    /// Like [`partners`](Self::partners), for one entry.
    #[inline]
    pub fn partner(&mut self, entry: u64) -> Result<Option<u64>> {
        if entry.wrapping_sub(self.window.0) >= self.window.1.len() as u64 {
            let follows = entry.wrapping_sub(self.window.0) < 2 * WINDOW;
            let end = if follows { self.entries.min(entry + WINDOW) } else { 0 };
            self.window = (entry, self.partners(entry..end.max(entry + 1))?);
        }
        Ok(self.window.1.get((entry - self.window.0) as usize))
    }
}

fn by_identity(
    ours: &mut IdentityReader,
    theirs: &mut IdentityReader,
    mut left: Range<u64>,
) -> Result<Positions> {
    let mut found = Vec::new();
    while !left.is_empty() {
        let (birth, indices) = ours.read(left.clone())?;
        left.start += indices.len() as u64;
        found.push(theirs.find(&birth, &indices)?);
    }
    Ok(if found.len() == 1 { found.remove(0) } else { found.iter().flat_map(Positions::iter).collect() })
}
