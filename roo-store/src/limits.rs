//! What a description must keep to. A checksum shows only that it is as it was written, not that its writer was sound.

use std::collections::HashSet;

use hdf5_back::MAX_ENTRIES;

use crate::{ErrorKind, Result, Span};

/// The most streams or run records of a file, and the most branches of a stream.
const MAX_NAMES: usize = 65_536;

const MAX_NAME_BYTES: usize = 4096;

/// A reference names its collection in one byte.
pub(crate) const MAX_TARGETS: usize = 256;

/// The most spans that a scribe writes. Many more would not fit the description, which would show only at the close.
const MAX_NEW_SPANS: usize = 1 << 18;

/// Checks that a scribe may add to `spans`.
pub(crate) fn check_room(spans: &[Span]) -> Result<()> {
    if spans.len() < MAX_NEW_SPANS {
        return Ok(());
    }
    Err(ErrorKind::Unsupported.because(format!(
        "its collection, or one that it refers to, changes production more than {MAX_NEW_SPANS} times; \
         make a collection again in all events or in none"
    )))
}

/// Checks the spans of a branch of `entries` entries.
pub(crate) fn check_spans(spans: &[Span], entries: u64) -> Result<()> {
    if spans.iter().any(|span| span.targets.len() > MAX_TARGETS) {
        return Err(
            ErrorKind::Unsupported.because(format!("a branch refers to at most {MAX_TARGETS} collections"))
        );
    }
    check_starts("spans", spans.iter().map(|span| span.from), entries)
}

/// Checks the names of the streams, branches or run records: `what`.
pub(crate) fn check_names(what: &str, names: &[String]) -> Result<()> {
    let unsupported = |cause: String| Err(ErrorKind::Unsupported.because(cause));
    if names.len() > MAX_NAMES {
        return unsupported(format!("{} {what} are over the limit of {MAX_NAMES}", names.len()));
    }
    let mut seen = HashSet::new();
    match names.iter().find(|name| name.len() > MAX_NAME_BYTES || !seen.insert(*name)) {
        Some(name) if name.len() > MAX_NAME_BYTES => {
            unsupported(format!("the names of {what} have at most {MAX_NAME_BYTES} bytes"))
        }
        Some(name) => Err(ErrorKind::Damaged.because(format!("{name} is listed twice among its {what}"))),
        None => Ok(()),
    }
}

/// Checks the number of entries, and the entries at which the runs or spans (`what`) start.
pub(crate) fn check_starts(what: &str, starts: impl Iterator<Item = u64>, entries: u64) -> Result<()> {
    if entries > MAX_ENTRIES {
        return Err(
            ErrorKind::Unsupported.because(format!("{entries} entries are over the limit of {MAX_ENTRIES}"))
        );
    }
    let disordered =
        || ErrorKind::Damaged.because(format!("its {what} do not ascend within its {entries} entries"));
    starts.chain([entries]).is_sorted().then_some(()).ok_or_else(disordered)
}
