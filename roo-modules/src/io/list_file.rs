//! The lines of collection lists and event lists, which people type or export from a spreadsheet.

use std::path::Path;

use crate::{Context, Result, bail, text};

/// What a spreadsheet puts between cells. Of those that a line has, the first counts: the others may be part of a number.
pub(super) const SEPARATORS: [char; 3] = ['\t', ';', ','];

/// A line that is not blank.
pub(super) enum Line<'a> {
    /// What follows the `#`, without quotes.
    Comment(String),
    Entry(&'a str),
}

/// Hands each line of `path` to `take`, after its number.
pub(super) fn read(path: &Path, mut take: impl FnMut(usize, Line) -> Result<()>) -> Result<()> {
    for (number, line) in (1..).zip(text::read(path)?.lines()) {
        // The second tells Excel the separator.
        if line.chars().all(|letter| is_padding(letter) || letter == '"') || matches!(line, "sep=;" | "sep=,")
        {
            continue;
        }
        let taken = classify(line).and_then(|line| take(number, line));
        taken.with_context(|| format!("{}:{number}", path.display()))?;
    }
    Ok(())
}

fn is_padding(letter: char) -> bool {
    letter.is_whitespace() || SEPARATORS.contains(&letter)
}

/// `line` without the spaces and empty cells at its ends.
pub(super) fn trim(line: &str) -> &str {
    line.trim_matches(is_padding)
}

fn classify(line: &str) -> Result<Line<'_>> {
    let Some(comment) = trim(line).trim_start_matches('"').strip_prefix('#') else {
        return Ok(Line::Entry(line));
    };
    if let Some(error) = spreadsheet_error(comment) {
        bail!("#{error} is a spreadsheet's error; mend the cell, or put a space after the # of a comment");
    }
    Ok(Line::Comment(comment.replace('"', "")))
}

/// The `REF!` or `N/A`, in any language, that `comment` starts with.
fn spreadsheet_error(comment: &str) -> Option<&str> {
    let end = comment.find(|letter| SEPARATORS.contains(&letter) || " \"".contains(letter));
    let (word, rest) = comment.split_at(end.unwrap_or(comment.len()));
    let is_known = word.contains(char::is_uppercase)
        && (word.ends_with(['!', '?'])
            || word == "NV"
            || matches!(Vec::from_iter(word.chars())[..], [_, '/', _]));
    let next_cell = rest.trim_start_matches('"').strip_prefix(SEPARATORS).unwrap_or_default();
    let stands_for_a_number = !word.is_empty()
        && !word.contains(char::is_numeric)
        && next_cell.trim_start_matches([' ', '"']).starts_with(char::is_numeric);
    (!word.contains(char::is_lowercase) && (is_known || stands_for_a_number)).then_some(word)
}

/// The text of a cell that may be in quotes.
pub(super) fn unquote(cell: &str) -> String {
    let inner = cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner.map_or_else(|| cell.to_owned(), |inner| inner.trim().replace("\"\"", "\""))
}
