//! What a ROOT file has that its streams lack, or have in another form.

use std::fmt::Display;

use indexmap::IndexMap;

/// What is left out of a ROOT file or renamed, grouped so that a thousand branches take a few lines.
#[derive(Clone, Default)]
pub struct Omissions {
    /// What cannot be decoded.
    pub unsupported: Listing,
    /// Objects that hold no events, renamings and the like.
    pub remarks: Listing,
}

impl Omissions {
    /// The names that are usually shown for each cause.
    pub const USUALLY_SHOWN: usize = 8;

    /// A line for each cause, with its first `most` names.
    pub fn lines(&self, most: usize) -> impl Iterator<Item = String> {
        let unsupported = self.unsupported.lines(most).map(|line| format!("cannot be decoded, in {line}"));
        unsupported.chain(self.remarks.lines(most))
    }
}

/// Names, by what is said of them.
#[derive(Clone, Default)]
pub struct Listing(IndexMap<String, Vec<String>>);

impl Listing {
    pub(super) fn add(&mut self, cause: impl Display, name: impl Display) {
        self.0.entry(cause.to_string()).or_default().push(name.to_string());
    }

    /// Whether it lists nothing.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A line for each cause, with its names. Of many names it shows the first `most`.
    pub fn lines(&self, most: usize) -> impl Iterator<Item = String> {
        self.0.iter().map(move |(cause, names)| match names.split_at_checked(most) {
            Some((shown, more @ [_, ..])) => format!("{cause}: {} and {} more", shown.join(", "), more.len()),
            _ => format!("{cause}: {}", names.join(", ")),
        })
    }
}
