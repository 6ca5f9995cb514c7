//! Sync values in pairing: they pair streams that have no birth in common, and they check all others.

use std::ops::Range;

use foldhash::HashMap;

use super::{Key, KeyReader, Keys};
use crate::{BranchReader, ErrorKind, Positions, Result, Stream};

/// Gives keys of a stream's sync objects that compare across class versions, if it can.
pub type KeySource<'a> = &'a dyn Fn(&Stream) -> Option<Result<Box<dyn Keys>>>;

/// Each entry of the leading stream that has a partner, with that partner, in order.
pub(super) struct Matches(Vec<[u64; 2]>);

impl Matches {
    /// With `trust_order`, streams whose values come in the same order are in step, repeated or not: `None`.
    pub fn find(
        leading: &Stream,
        other: &Stream,
        source: Option<KeySource>,
        trust_order: bool,
    ) -> Result<Option<Self>> {
        let (streams, mut keys) = ([leading, other], open_keys(leading, other, source)?);
        let lens = streams.map(Stream::entries);
        if trust_order && lens[0] == lens[1] && agree(&mut keys, lens[0])? {
            return Ok(None);
        }
        let shorter = usize::from(lens[1] < lens[0]);
        let mut found = HashMap::<Key, [u64; 2]>::default();
        for side in [shorter, 1 - shorter] {
            for entry in 0..lens[side] {
                let Some(key) = keys[side].key(entry)? else { continue };
                if side == shorter {
                    found.entry(key).or_insert([Positions::MISSING; 2]);
                }
                let Some(entries) = found.get_mut(&key) else { continue };
                if std::mem::replace(&mut entries[side], entry) != Positions::MISSING {
                    let value = KeyReader::open(streams[side])?.show(entry)?;
                    let cause = format!("two events of stream {} are {value}", streams[side].name());
                    return Err(ErrorKind::Mismatch.because(cause));
                }
            }
        }
        let mut matches: Vec<_> =
            found.into_values().filter(|pair| !pair.contains(&Positions::MISSING)).collect();
        if matches.is_empty() && !lens.contains(&0) {
            return Err(ErrorKind::Mismatch.because("they have no event in common"));
        }
        matches.sort_unstable();
        Ok(Some(Self(matches)))
    }

    pub fn partners(&self, entries: Range<u64>) -> Positions {
        let mut ahead = self.0[self.0.partition_point(|pair| pair[0] < entries.start)..].iter().peekable();
        entries.map(|entry| ahead.next_if(|pair| pair[0] == entry).map(|pair| pair[1])).collect()
    }
}

/// Sync objects of different class versions are compared as `source` says, and all others as they are stored.
fn open_keys(leading: &Stream, other: &Stream, source: Option<KeySource>) -> Result<[Box<dyn Keys>; 2]> {
    let (ours, theirs) = (KeyReader::open(leading)?, KeyReader::open(other)?);
    let class =
        |stream: &Stream| stream.branch(&stream.sync_names()[0]).map(|branch| branch.class().cloned());
    if let Some(source) = source
        && class(leading)? != class(other)?
        && let (Some(ours), Some(theirs)) = (source(leading), source(other))
    {
        return Ok([ours?, theirs?]);
    }
    if ours.fields != theirs.fields {
        let names =
            |keys: KeyReader| keys.fields.into_iter().map(|field| field.0).collect::<Vec<_>>().join(", ");
        let cause = format!("the sync values differ in kind: ({}) and ({})", names(ours), names(theirs));
        return Err(ErrorKind::Mismatch.because(cause));
    }
    Ok([Box::new(ours), Box::new(theirs)])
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

/// Compares the sync values of events that have the same identity.
#[derive(Clone)]
pub(crate) struct SyncCheck(Vec<[BranchReader; 2]>);

impl SyncCheck {
    /// `None` if the streams have no sync branch of the same name, class and type.
    pub fn open(leading: &Stream, other: &Stream) -> Result<Option<Self>> {
        let mut readers = Vec::new();
        for name in leading.sync_names().iter().filter(|name| other.sync_names().contains(name)) {
            let (ours, theirs) = (leading.branch(name)?, other.branch(name)?);
            if ours.class() == theirs.class() && ours.ty() == theirs.ty() {
                readers.push([ours.reader(ours.ty())?, theirs.reader(ours.ty())?]);
            }
        }
        Ok((!readers.is_empty()).then_some(Self(readers)))
    }

    /// `partners` of the leading stream's `entries`, less those with other sync values.
    pub fn keep_agreeing(&mut self, entries: Range<u64>, mut partners: Positions) -> Result<Positions> {
        for [ours, theirs] in &mut self.0 {
            let (ours, theirs) = (ours.read(entries.clone())?, theirs.gather(&partners)?);
            if ours == theirs {
                continue;
            }
            let differs = |(one, other): (usize, usize)| {
                Key::of_value(&ours.array, one) != Key::of_value(&theirs.array, other)
            };
            let agrees = |at: usize| !ours.place(at).zip(theirs.place(at)).is_some_and(differs);
            partners =
                partners.iter().enumerate().map(|(at, partner)| partner.filter(|_| agrees(at))).collect();
        }
        Ok(partners)
    }
}
