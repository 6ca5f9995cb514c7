//! Event lists: text files with the sync values of one event per line. They name events, not positions, so they stay
//! right for every skim and merge of those events.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use roo_scribes::Warnings;
use roo_store::{Key, KeyReader, Stream};

use super::list_file::{self, Line, SEPARATORS};
use crate::terminal::counted;
use crate::{Context, Entries, Result, Selector, bail, ensure};

/// `select list FILE`: the events whose sync values are listed, in the order of the input.
///
/// A line holds the integers of one event, such as `1 4711`, with spaces, tabs, commas, semicolons or colons between
/// them. A heading such as `run event` or `# run event` may name the columns. Blank lines and other comments are
/// skipped. Listed events that no collection has are warned of.
pub struct EventList {
    path: PathBuf,
    headings: Vec<Heading>,
    /// Each event's line, and whether it was found.
    events: HashMap<Key, (usize, bool)>,
    /// The line of the first event, and its number of columns.
    width: Option<(usize, usize)>,
}

/// A line of words, which may be the names of the columns.
struct Heading {
    line: usize,
    /// In lower case.
    words: Vec<String>,
    is_comment: bool,
}

impl EventList {
    /// Reads the list `path`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let mut list =
            Self { path: path.to_owned(), headings: Vec::new(), events: HashMap::default(), width: None };
        list_file::read(path, |number, line| {
            let (text, is_comment) = match &line {
                Line::Comment(text) => (text.trim(), true),
                Line::Entry(text) => (text.split(" # ").next().unwrap_or(text), false),
            };
            let cells = cells(text);
            if is_comment || cells.iter().all(|cell| cell.starts_with(char::is_alphabetic)) {
                let words = cells.iter().map(|cell| cell.to_lowercase()).collect();
                list.headings.push(Heading { line: number, words, is_comment });
                return Ok(());
            }
            let values: Vec<_> = cells.into_iter().map(integer).collect::<Result<_>>()?;
            let (first, width) = *list.width.get_or_insert((number, values.len()));
            ensure!(
                values.len() == width,
                "line {first} has {}, but this one {}",
                counted(width as u64, "column"),
                values.len()
            );
            list.events.insert(Key::of_integers(&values), (number, false));
            Ok(())
        })?;
        if list.events.is_empty() {
            log::warn!("{} lists no event, so none is selected", path.display());
        }
        Ok(list)
    }

    /// For each column of the list, its place among the sync values `names`.
    fn columns(&self, names: &[&str]) -> Result<Vec<usize>> {
        let (path, wanted) =
            (self.path.display(), format!("the input's events are told by ({})", names.join(" ")));
        let in_order: Vec<_> = (0..names.len()).collect();
        let mut found: Option<(usize, Vec<usize>)> = None;
        for heading @ Heading { line, words, .. } in &self.headings {
            let Some(places) = heading.places(names) else {
                ensure!(
                    heading.is_comment,
                    "{path}:{line}: {wanted}, not by ({}); a comment starts with #",
                    words.join(" ")
                );
                continue;
            };
            // Lists may have been joined. Events above any heading have their columns in the input's order.
            let above = self.width.map(|(first, _)| first).filter(|first| first < line);
            let (first, order) = found.get_or_insert_with(|| {
                above.map_or((*line, places.clone()), |first| (first, in_order.clone()))
            });
            ensure!(*order == places, "{path}:{line}: the columns have another order than in line {first}");
        }
        ensure!(
            self.width.is_none_or(|(_, width)| width == names.len()),
            "{path}: {wanted}; give each a column"
        );
        Ok(found.map_or(in_order, |(_, order)| order))
    }
}

impl Heading {
    /// The place of each word among `names`, if the words are just those.
    fn places(&self, names: &[&str]) -> Option<Vec<usize>> {
        let mut unused: Vec<_> = names.iter().map(|name| Some(name.to_lowercase())).collect();
        let place = |word| {
            let at = unused.iter().position(|name| name.as_ref() == Some(word))?;
            unused[at].take().map(|_| at)
        };
        self.words.iter().map(place).collect::<Option<Vec<_>>>().filter(|places| places.len() == names.len())
    }
}

/// A line has one kind of separator besides colons, so that `1;4,711` is not taken for three numbers.
fn cells(line: &str) -> Vec<&str> {
    let separator = SEPARATORS.into_iter().find(|separator| line.contains(*separator)).unwrap_or(' ');
    let mut is_quoted = false;
    let ends_cell = |letter| {
        is_quoted ^= letter == '"';
        letter == ':' || letter == separator && !(is_quoted && letter == ',')
    };
    let cells = line
        .split(ends_cell)
        .map(|cell| cell.trim_matches(|letter: char| letter.is_whitespace() || letter == '"'));
    cells.filter(|cell| !cell.is_empty()).collect()
}

/// Tables of floats write `4711.0`. Three zeros may be a thousand, and an exponent has lost digits.
fn integer(cell: &str) -> Result<i128> {
    let digits = [".0", ".00"].into_iter().find_map(|zeros| cell.strip_suffix(zeros)).unwrap_or(cell);
    match digits.parse() {
        Ok(integer) => Ok(integer),
        Err(_) if cell.starts_with(char::is_numeric) => {
            bail!("{cell:?} is not an integer in plain digits, with no grouping, fraction or exponent")
        }
        Err(_) => bail!("{cell:?} is not an integer; a row holds only an event's sync values"),
    }
}

impl Selector for EventList {
    fn select(&mut self, streams: &[Stream]) -> Result<Entries> {
        let mut keys = KeyReader::open(&streams[0])?;
        let columns = self.columns(&integer_names(&keys, &streams[0])?)?;
        let (mut entries, mut listed) = (Vec::new(), Vec::new());
        for entry in 0..streams[0].entries() {
            let Some(values) = keys.integers(entry)? else { continue };
            listed.clear();
            listed.extend(columns.iter().map(|&place| values[place]));
            if let Some((_, found)) = self.events.get_mut(&Key::of_integers(&listed)) {
                *found = true;
                entries.push(entry);
            }
        }
        Ok(Box::new(entries.into_iter().map(Ok)))
    }

    fn file(&self) -> Option<&Path> {
        Some(&self.path)
    }

    fn finish(&mut self, warnings: &mut Warnings) {
        let mut lines: Vec<_> =
            self.events.values().filter(|(_, found)| !found).map(|(line, _)| line).collect();
        lines.sort();
        for line in lines {
            warnings.warn("listed events that were not found", || {
                format!("{}:{line}: no input has this event", self.path.display())
            });
        }
    }
}

pub(super) fn integer_names<'a>(keys: &'a KeyReader, stream: &Stream) -> Result<Vec<&'a str>> {
    keys.integer_names()
        .with_context(|| format!("{}: an event list needs sync values that are integers", stream.place()))
}
