//! Finds which of many streams belong together, and checks that they hold the same events or that one is a skim of the
//! other. Each stream is compared with those of every other name that have its events.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use uuid::Uuid;

use super::FindingKind::{Mixed, Note, OutOfStep};
use super::census::{Census, Known};
use super::references::References;
use super::report::Report;
use crate::blocks::cut;
use crate::pairing::SyncCheck;
use crate::{Birth, BlockSize, ErrorKind, KeyReader, Pairing, Reading, Result, Stream};

pub(super) fn check(
    census: &Census,
    reading: &Reading,
    references: &mut References,
    report: &mut Report,
) -> Result<()> {
    let mut relations = Relations { census, reading, references, report, compared: BTreeMap::new() };
    let mut by_birth = HashMap::<Uuid, Vec<usize>>::new();
    for (number, known) in census.streams.iter().enumerate() {
        known
            .part
            .identities
            .births()
            .iter()
            .for_each(|birth| by_birth.entry(birth.id()).or_default().push(number));
    }
    // Each stream with the name of each stream that has none of its births, and that lacks some of its events.
    let (mut strangers, mut incomplete) = (Vec::new(), HashSet::new());
    for (one, known) in census.streams.iter().enumerate() {
        relations.check_within(known);
        let mut related = HashMap::<&str, Vec<usize>>::new();
        for &other in known.part.identities.births().iter().flat_map(|birth| &by_birth[&birth.id()]) {
            related.entry(&census.streams[other].part.stream).or_default().push(other);
        }
        for name in census.by_name.keys().map(String::as_str).filter(|name| *name != known.part.stream) {
            match related.remove(name).map(|others| relations.find_events(one, others)) {
                Some(true) => {}
                Some(false) => drop(incomplete.insert((one, name))),
                None if known.is_bookkeeping || known.part.sync.is_empty() || known.part.entries() == 0 => {}
                None => strangers.push((one, name)),
            }
        }
        reading.report(one as u64 + 1, census.streams.len() as u64)?;
    }
    relations.pair_strangers(&strangers);
    incomplete.extend(strangers);
    relations.report_lacks(&incomplete);
    Ok(())
}

struct Relations<'a, 'b> {
    census: &'a Census,
    reading: &'a Reading,
    references: &'a mut References,
    report: &'a mut Report<'b>,
    /// Pairs of streams, the shorter first.
    compared: BTreeMap<[usize; 2], Comparison>,
}

#[derive(Default)]
struct Comparison {
    /// The events that both have.
    common: u64,
    /// The shorter one's first entry that the other lacks, with its sync values.
    first_lacking: Option<String>,
}

impl Relations<'_, '_> {
    fn check_within(&mut self, known: &Known) {
        let mut check = || {
            let (_file, stream) = known.part.open()?;
            self.references.check(&stream, &stream, self.reading, self.report)
        };
        let checked = check();
        self.report.take(checked);
    }

    /// Compares `one` with as many of `others` as it takes to find all its events, and says whether they were found.
    fn find_events(&mut self, one: usize, mut others: Vec<usize>) -> bool {
        let streams = &self.census.streams;
        let ours = &streams[one];
        let may_overlap = |&other: &usize| {
            let theirs = &streams[other].part.identities;
            ours.part
                .identities
                .pieces()
                .iter()
                .any(|piece| theirs.pieces_of(&piece.birth).any(|it| it.reaches(&piece.indices)))
        };
        others.sort_unstable();
        others.dedup();
        others.retain(may_overlap);
        others.sort_by_cached_key(|&other| {
            let theirs = &streams[other];
            let is_twin = theirs.part.identities == ours.part.identities;
            Reverse((theirs.history.last() == ours.history.last(), is_twin, theirs.part.entries()))
        });
        let mut left = ours.part.entries();
        for other in others {
            if left > 0 {
                let compared = self.compare(one, other);
                left = left.saturating_sub(self.report.take(compared).unwrap_or(left));
            }
        }
        left == 0
    }

    /// Streams of format 1, or with `--pair`, may belong together with no birth in common. Others that are left over,
    /// though they have the same sync branches, are a mix.
    fn pair_strangers(&mut self, strangers: &[(usize, &str)]) {
        let streams = &self.census.streams;
        let (waiting, mut settled) = (HashSet::<_>::from_iter(strangers.iter().copied()), HashSet::new());
        let mut by_job = HashMap::<Uuid, Vec<usize>>::new();
        for (number, known) in streams.iter().enumerate() {
            known.history.iter().for_each(|&job| by_job.entry(job).or_default().push(number));
        }
        for by_history in [true, false] {
            for &(one, name) in strangers {
                let ours = &streams[one];
                let kin = ours
                    .history
                    .iter()
                    .rev()
                    .flat_map(|job| &by_job[job])
                    .filter(|&&it| streams[it].part.stream == name);
                let is_left = |&&it: &&usize| {
                    waiting.contains(&(it, &*ours.part.stream))
                        && !settled.contains(&(it, &*ours.part.stream))
                };
                let others: Vec<_> = if settled.contains(&(one, name)) {
                    continue;
                } else if by_history {
                    kin.filter(|&&it| self.may_pair(one, it)).copied().collect()
                } else {
                    self.census.by_name[name].iter().filter(is_left).copied().collect()
                };
                let others = others.into_iter().filter(|&it| streams[it].part.sync == ours.part.sync);
                if let Some(other) = self.first_partner(
                    one,
                    others.filter(|&it| !streams[it].part.is_in_file_of(&ours.part) || by_history),
                    by_history,
                ) {
                    settled.extend([(one, name), (other, &*ours.part.stream)]);
                }
            }
        }
    }

    fn may_pair(&self, one: usize, other: usize) -> bool {
        let is_presumed =
            |it: usize| self.census.streams[it].part.identities.births().iter().any(Birth::is_presumed);
        self.reading.pair.is_some() || is_presumed(one) && is_presumed(other)
    }

    /// The first of `others` that pairs with `one`. If none does, that is reported of the first, unless it is a `trial`.
    fn first_partner(
        &mut self,
        one: usize,
        others: impl Iterator<Item = usize>,
        trial: bool,
    ) -> Option<usize> {
        let mut refusal = None;
        for other in others {
            match self.compare(one, other) {
                Err(error) if error.kind() == ErrorKind::Mismatch => {
                    refusal = refusal.or(Some((other, error)))
                }
                compared => return Some(self.report.take(compared).map_or(other, |_| other)),
            }
        }
        let (other, error) = refusal.filter(|_| !trial)?;
        self.report.say(if self.may_pair(one, other) { OutOfStep } else { Mixed }, error);
        Some(other)
    }

    /// The number of events that the two have in common. The first time, it checks their sync values and references.
    fn compare(&mut self, one: usize, other: usize) -> Result<u64> {
        let mut pair = [one, other];
        pair.sort_by_key(|&it| (self.census.streams[it].part.entries(), it));
        if let Some(known) = self.compared.get(&pair) {
            return Ok(known.common);
        }
        let (_ours, shorter) = self.census.streams[pair[0]].part.open()?;
        let (_theirs, longer) = self.census.streams[pair[1]].part.open()?;
        let mut pairing = Pairing::new(&shorter, &longer, self.reading.pair, None)?;
        // Readers trust streams that one job wrote, so that is put to the test here.
        let mut check = SyncCheck::open(&shorter, &longer)?;
        let mut comparison = Comparison::default();
        for entries in cut(0..shorter.entries(), BlockSize::default().events) {
            let mut partners = pairing.partners(entries.clone())?;
            if let Some(check) = &mut check {
                partners = check.keep_agreeing(entries.clone(), partners)?;
            }
            comparison.common += (partners.len() - partners.missing()) as u64;
            if comparison.first_lacking.is_none() && partners.missing() > 0 {
                let entry = entries.zip(partners.iter()).find(|(_, partner)| partner.is_none());
                comparison.first_lacking = entry.map(|(entry, _)| describe(&shorter, entry));
            }
        }
        for [from, to] in [[&shorter, &longer], [&longer, &shorter]] {
            self.references.check(from, to, self.reading, self.report)?;
        }
        Ok(self.compared.entry(pair).or_insert(comparison).common)
    }

    fn report_lacks(&mut self, incomplete: &HashSet<(usize, &str)>) {
        for (&[one, other], Comparison { common, first_lacking }) in &self.compared {
            let [shorter, longer] = [one, other].map(|it| &self.census.streams[it].part);
            let (ours, theirs) = (shorter.place(), longer.place());
            let longer_lacks = incomplete.contains(&(one, &longer.stream));
            let shorter_lacks = incomplete.contains(&(other, &shorter.stream)) && *common < longer.entries();
            match first_lacking {
                Some(first) if longer_lacks && shorter_lacks => self.report.say(
                    OutOfStep,
                    format!(
                        "{ours} has no partner in {theirs} for {} of {} events (first {first}), nor has that for {} of its own",
                        shorter.entries() - common,
                        shorter.entries(),
                        longer.entries() - common
                    ),
                ),
                _ if shorter_lacks => {
                    self.report.say(Note, format!("{ours} pairs with {common} of the {} events of {theirs}", longer.entries()))
                }
                _ => {}
            }
        }
    }
}

fn describe(stream: &Stream, entry: u64) -> String {
    let values = KeyReader::open(stream).and_then(|mut keys| keys.show(entry));
    format!("entry {entry}{}", values.map(|values| format!(", {values}")).unwrap_or_default())
}
