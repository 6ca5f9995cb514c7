//! The rows and columns of an event list. Which columns count is known only once the input is.

use std::path::{Path, PathBuf};

use super::list_file::{self, Line, SEPARATORS};
use crate::terminal::counted;
use crate::{Context, Result, bail, ensure};

/// A row holds the integers of one event, such as `1 4711`, with spaces, tabs, commas, semicolons or colons between
/// them. A heading such as `run event` or `# run event` may name the columns, and then further ones too.
pub(super) struct ListTable {
    pub(super) path: PathBuf,
    lines: Vec<Typed>,
}

struct Typed {
    number: usize,
    text: String,
    /// What follows a row's `#`.
    remark: String,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Row,
    Heading,
    /// It may be a heading too.
    Comment,
}

/// Where the sync values are in a row.
#[derive(PartialEq)]
struct Columns {
    /// That of each value.
    places: Vec<usize>,
    /// If there are further columns: how many there are in all, and what stands between them.
    wider: Option<(usize, char)>,
}

impl ListTable {
    pub(super) fn read(path: &Path) -> Result<Self> {
        let mut lines = Vec::new();
        list_file::read(path, |number, line| {
            let (text, remark, kind) = match &line {
                Line::Comment(text) => (text.trim_start_matches(' '), "", Kind::Comment),
                Line::Entry(text) => {
                    let (text, remark) = split_remark(text);
                    let is_words = cells(text)
                        .iter()
                        .all(|cell| !cell.starts_with(|it: char| it.is_numeric() || it == '-'));
                    (text, remark, if is_words { Kind::Heading } else { Kind::Row })
                }
            };
            lines.push(Typed { number, text: text.to_owned(), remark: remark.to_owned(), kind });
            Ok(())
        })?;
        Ok(Self { path: path.to_owned(), lines })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.lines.iter().all(|line| line.kind != Kind::Row)
    }

    /// Calls `take` with the number of each row's line, its values in the order of `names`, and its remark.
    pub(super) fn for_each_row(
        &self,
        names: &[String],
        mut take: impl FnMut(usize, &[i128], &str),
    ) -> Result<()> {
        // Lists may have been joined. Rows above any heading have their columns in the input's order.
        let mut columns = Columns { places: (0..names.len()).collect(), wider: None };
        let mut since = None;
        for (at, line) in self.lines.iter().enumerate() {
            let place = || format!("{}:{}", self.path.display(), line.number);
            if line.kind == Kind::Row {
                since.get_or_insert(line.number);
                take(line.number, &columns.values(&line.text, names).with_context(place)?, &line.remark);
            } else if let Some(named) = line.columns(names, &self.lines[at + 1..]).with_context(place)? {
                let first = *since.get_or_insert(line.number);
                ensure!(
                    first == line.number || named.order() == columns.order(),
                    "{}: the columns have another order than in line {first}",
                    place()
                );
                columns = named;
            }
        }
        Ok(())
    }
}

impl Typed {
    /// The columns that this heading or comment names, if it names all of `names`.
    fn columns(&self, names: &[String], below: &[Self]) -> Result<Option<Columns>> {
        let words = Vec::from_iter(cells(&self.text).into_iter().map(str::to_lowercase));
        let Some(places) = places_of(names, &words) else {
            let words = words.join(" ");
            ensure!(
                self.kind == Kind::Comment,
                "{}, not by ({words}); a comment starts with #",
                told_by(names)
            );
            return Ok(None);
        };
        if words.len() == names.len() {
            return Ok(Some(Columns { places, wider: None }));
        }
        let separator = separator_of(&self.text);
        let words = Vec::from_iter(cells_in_place(&self.text, separator).into_iter().map(str::to_lowercase));
        let Some(places) = places_of(names, &words) else { return Ok(None) };
        // A sentence may have the names in it too.
        let mut rows = below.iter().take_while(|line| line.kind == Kind::Row);
        let is_heading = self.kind == Kind::Heading
            || places.iter().all(|&place| place < names.len()) && (separator != ' ' || !places.is_sorted())
            || rows.any(|row| cells_in_place(&row.text, separator).len() >= words.len());
        Ok(is_heading.then_some(Columns { places, wider: Some((words.len(), separator)) }))
    }
}

impl Columns {
    /// The values, from left to right.
    fn order(&self) -> Vec<usize> {
        let mut values = Vec::from_iter(0..self.places.len());
        values.sort_by_key(|&value| self.places[value]);
        values
    }

    fn values(&self, row: &str, names: &[String]) -> Result<Vec<i128>> {
        let Some((width, separator)) = self.wider else {
            let values = cells(row).into_iter().map(integer).collect::<Result<Vec<_>>>()?;
            let found = counted(values.len() as u64, "column");
            ensure!(values.len() == names.len(), "{}, but this line has {found}", told_by(names));
            return Ok(self.places.iter().map(|&place| values[place]).collect());
        };
        let cells = cells_in_place(row, separator);
        let filled = cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        // Between spaces, a note of several words or of none would move the columns after it.
        let is_clear = match separator {
            ' ' => filled == width || self.places.iter().all(|&place| place < names.len()),
            _ => filled <= width,
        };
        ensure!(is_clear, "the heading has {width} columns, but this line {filled}; put each note in quotes");
        self.places.iter().map(|&place| integer(cells.get(place).unwrap_or(&""))).collect()
    }
}

fn told_by(names: &[String]) -> String {
    format!("the input's events are told by ({})", names.join(" "))
}

/// The place among `words` of each of `names`, if all are there.
fn places_of(names: &[String], words: &[String]) -> Option<Vec<usize>> {
    let mut places = Vec::new();
    for name in names.iter().map(|name| name.to_lowercase()) {
        places.push((0..words.len()).find(|place| words[*place] == name && !places.contains(place))?);
    }
    Some(places)
}

/// A line has one kind of separator besides colons, so that `1;4,711` is not taken for three numbers.
fn separator_of(line: &str) -> char {
    SEPARATORS.into_iter().find(|separator| line.contains(*separator)).unwrap_or(' ')
}

/// The cells that are not empty.
fn cells(line: &str) -> Vec<&str> {
    let line = list_file::trim(line);
    let separator = separator_of(line);
    let mut is_quoted = false;
    let ends_cell = |letter| {
        is_quoted ^= letter == '"';
        letter == ':' || letter == separator && !(is_quoted && letter == ',')
    };
    line.split(ends_cell).map(bare).filter(|cell| !cell.is_empty()).collect()
}

/// The cells of a table whose columns count by their place, and may hold any text.
fn cells_in_place(line: &str, separator: char) -> Vec<&str> {
    let mut is_quoted = false;
    let ends_cell = |letter| {
        is_quoted ^= letter == '"';
        !is_quoted && (letter == separator || separator == ' ' && letter == ':')
    };
    line.split(ends_cell).filter(|cell| separator != ' ' || !cell.is_empty()).map(bare).collect()
}

fn bare(cell: &str) -> &str {
    cell.trim_matches(|letter: char| letter.is_whitespace() || letter == '"')
}

/// A row, and what follows a `#` that stands by itself and in no quotes.
fn split_remark(line: &str) -> (&str, &str) {
    let is_gap = |letter: char| letter == ' ' || SEPARATORS.contains(&letter);
    let starts_remark = |&(at, _): &(usize, &str)| {
        line[..at].ends_with(is_gap)
            && line[at + 1..].starts_with(is_gap)
            && line[..at].matches('"').count().is_multiple_of(2)
    };
    match line.match_indices('#').find(starts_remark) {
        Some((at, _)) => (&line[..at - 1], &line[at + 2..]),
        None => (line, ""),
    }
}

/// Tables of floats write `4711.0`. Three zeros may be a thousand, and an exponent has lost digits.
fn integer(cell: &str) -> Result<i128> {
    let digits = [".0", ".00"].into_iter().find_map(|zeros| cell.strip_suffix(zeros)).unwrap_or(cell);
    match digits.parse() {
        Ok(integer) => Ok(integer),
        Err(_) if cell.starts_with(char::is_numeric) => {
            bail!("{cell:?} is not an integer in plain digits, with no grouping, fraction or exponent")
        }
        Err(_) => {
            bail!("{cell:?} is not an integer; a column that is no sync value needs a name in the heading")
        }
    }
}
