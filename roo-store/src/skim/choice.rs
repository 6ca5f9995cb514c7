//! Which branches a skim keeps.

use indexmap::IndexSet;

use crate::{Column, DataSet, Error, ErrorKind, Pattern, Result};

/// Which branches are kept. A pattern names `BRANCH`, `STREAM` or `STREAM/BRANCH`. The default keeps all.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    /// If there are any, only these are kept, and the sync branches. Bookkeeping stays whole.
    pub keep: Vec<Pattern>,
    /// These are left out, even if `keep` names them. Bookkeeping must be named with its stream.
    pub drop: Vec<Pattern>,
}

/// The branches that a [`Choice`] keeps.
pub struct Kept<'a> {
    /// The number of each stream of the events that has any, and those.
    pub streams: Vec<(usize, Vec<&'a Column>)>,
    /// The same for the bookkeeping.
    pub bookkeeping: Vec<(&'a DataSet, Vec<&'a Column>)>,
}

impl Choice {
    /// What is kept of `data` and of its `bookkeeping`. A pattern that matches nothing is an error.
    pub fn apply<'a>(&self, data: &'a DataSet, bookkeeping: &'a [DataSet]) -> Result<Kept<'a>> {
        let mut named = Vec::new();
        for data in [data].into_iter().chain(bookkeeping) {
            let streams = data.stream_names();
            named.extend(data.columns()?.iter().map(|column| (streams[column.stream], column.name())));
        }
        let is_idle =
            |pattern: &&Pattern| !named.iter().any(|(stream, branch)| matches(pattern, stream, branch));
        if let Some(idle) = self.keep.iter().chain(&self.drop).find(is_idle) {
            let known: IndexSet<_> = named.iter().map(|it| it.0).chain(named.iter().map(|it| it.1)).collect();
            return Err(Error::unknown("stream or branch", &idle.text, known));
        }

        let mut kept = Kept { streams: Vec::new(), bookkeeping: Vec::new() };
        for (stream, name) in data.stream_names().into_iter().enumerate() {
            let columns: Vec<_> = data.columns()?.iter().filter(|column| column.stream == stream).collect();
            kept.streams.extend(self.of_events(name, &columns).map(|columns| (stream, columns)));
        }
        if kept.streams.is_empty() {
            return Err(ErrorKind::Invalid.because("no branch is left to write").at(data.place()));
        }
        for data in bookkeeping {
            let stream = data.stream_names()[0];
            let is_dropped =
                |column: &Column| self.drop.iter().any(|it| matches_with_stream(it, stream, column.name()));
            if !data.columns()?.iter().all(is_dropped) {
                kept.bookkeeping.push((
                    data,
                    data.columns()?.iter().filter(|it| it.is_sync || !is_dropped(it)).collect(),
                ));
            }
        }
        Ok(kept)
    }

    /// A stream is not written for its sync branches alone, unless they are asked for or all that it has.
    fn of_events<'a>(&self, stream: &str, columns: &[&'a Column]) -> Option<Vec<&'a Column>> {
        let any = |patterns: &[Pattern], column: &Column| {
            patterns.iter().any(|it| matches(it, stream, column.name()))
        };
        let is_wanted =
            |column: &Column| (self.keep.is_empty() || any(&self.keep, column)) && !any(&self.drop, column);
        let sync_will_do = !self.keep.is_empty() || columns.iter().all(|column| column.is_sync);
        let is_written = columns.iter().any(|column| is_wanted(column) && (!column.is_sync || sync_will_do));
        is_written
            .then(|| columns.iter().copied().filter(|column| column.is_sync || is_wanted(column)).collect())
    }
}

/// A wildcard stands for part of a branch's name, so `T*` does not take in the whole stream `Tag`.
fn matches(pattern: &Pattern, stream: &str, branch: &str) -> bool {
    pattern.matches(branch) || matches_with_stream(pattern, stream, branch)
}

fn matches_with_stream(pattern: &Pattern, stream: &str, branch: &str) -> bool {
    pattern.text == stream || pattern.text.contains('/') && pattern.matches(&format!("{stream}/{branch}"))
}
