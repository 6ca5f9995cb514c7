//! Checks that two streams hold the same events, or that one is a skim of the other.

use hdf5_back::{ErrorKind, Result};
use roo_store::{KeyReader, Keys, Pairing, Partner, Stream};

use super::Report;

const LABEL: &str = "out of step";

/// Reports what does not pair, and says whether the streams can be paired at all.
pub fn check(one: &Stream, other: &Stream, report: &mut Report) -> Result<bool> {
    let (shorter, longer) = if other.entries() < one.entries() { (other, one) } else { (one, other) };
    let (ours, theirs) = (shorter.place(), longer.place());
    let mut pairing = match Pairing::new(shorter, longer) {
        Err(error) if error.kind() == ErrorKind::Mismatch => {
            report.note(error);
            return Ok(false);
        }
        other => other?,
    };
    if pairing.is_in_step() {
        return check_sync_values(shorter, longer, report).map(|()| true);
    }
    let (mut missing, mut ambiguous) = (Tally::default(), Tally::default());
    for entry in 0..shorter.entries() {
        match pairing.partner(entry)? {
            Partner::Entry(_) => {}
            Partner::Missing => missing.add(entry),
            Partner::Ambiguous => ambiguous.add(entry),
        }
    }
    let (entries, surplus) = (shorter.entries(), longer.entries() - shorter.entries());
    if let Some(events) = ambiguous.show(shorter)? {
        report.problem(
            LABEL,
            format!("{ours} cannot be paired with {theirs}: a sync value occurs twice for {events}"),
        );
    }
    if let Some(events) = missing.show(shorter)? {
        let reverse = surplus + missing.count;
        report.problem(
            LABEL,
            format!("{ours} has no partner in {theirs} for {events}, nor has that for {reverse} of its own"),
        );
    }
    if missing.count + ambiguous.count == 0 {
        report.note(format!(
            "{ours} pairs by sync value with {entries} of the {} events of {theirs}",
            longer.entries()
        ));
    }
    Ok(true)
}

/// Readers trust a common lineage, so that is put to the test here.
fn check_sync_values(one: &Stream, other: &Stream, report: &mut Report) -> Result<()> {
    if one.sync_names().is_empty() || one.sync_names() != other.sync_names() {
        return Ok(());
    }
    let (mut ours, mut theirs, mut differing) =
        (KeyReader::open(one)?, KeyReader::open(other)?, Tally::default());
    for entry in 0..one.entries() {
        if ours.key(entry)?.zip(theirs.key(entry)?).is_some_and(|(ours, theirs)| ours != theirs) {
            differing.add(entry);
        }
    }
    if let Some(events) = differing.show(one)? {
        report.problem(
            LABEL,
            format!("{} and {} differ in the sync values of {events}", one.place(), other.place()),
        );
    }
    Ok(())
}

/// Some entries of a stream.
#[derive(Default)]
struct Tally {
    count: u64,
    first: Option<u64>,
}

impl Tally {
    fn add(&mut self, entry: u64) {
        self.count += 1;
        self.first.get_or_insert(entry);
    }

    fn show(&self, stream: &Stream) -> Result<Option<String>> {
        let Self { count, first: Some(first) } = *self else { return Ok(None) };
        let value = KeyReader::open(stream)?.show(first)?;
        Ok(Some(format!("{count} of {} events (first entry {first}, {value})", stream.entries())))
    }
}
