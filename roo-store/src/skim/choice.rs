//! Which branches a skim keeps.

use std::collections::HashSet;

use hdf5_back::Context;
use indexmap::IndexSet;

use super::members::Target;
use crate::defined::index_members;
use crate::{Column, DataSet, Error, ErrorKind, Pattern, Result};

/// Which branches are kept. A pattern names `BRANCH`, `BRANCH.member`, `STREAM` or `STREAM/BRANCH`, or what a
/// member or a list's length was called in ROOT. The default keeps all.
#[derive(Clone, Debug, Default, Hash)]
pub struct Choice {
    /// If there are any, only these are kept, and the sync branches. Bookkeeping stays whole.
    pub keep: Vec<Pattern>,
    /// These are left out, even if `keep` names them. Bookkeeping must be named with its stream.
    pub drop: Vec<Pattern>,
}

/// The branches that a [`Choice`] keeps.
pub struct Kept<'a> {
    /// The number of each stream of the events that has any, and those, with the members that are kept.
    pub streams: Vec<(usize, Vec<Column>)>,
    /// The same for the bookkeeping.
    pub bookkeeping: Vec<(&'a DataSet, Vec<&'a Column>)>,
}

impl Choice {
    /// What is kept of `data`, whose events have `columns`, and of its `bookkeeping`. A pattern that matches nothing
    /// is an error.
    pub fn apply<'a>(
        &self,
        data: &DataSet,
        columns: &[Column],
        bookkeeping: &'a [DataSet],
    ) -> Result<Kept<'a>> {
        let taken = columns.iter().map(Column::name).collect();
        let events = targets(data, columns, &taken);
        let mut all = targets(data, columns, &taken);
        for data in bookkeeping {
            all.extend(targets(data, data.columns()?, &taken));
        }
        self.check_used(&all)?;

        let mut kept = Kept { streams: Vec::new(), bookkeeping: Vec::new() };
        for stream in 0..data.stream_names().len() {
            let own = Vec::from_iter(events.iter().filter(|it| it.column.stream == stream));
            kept.streams.extend(self.of_events(&own).map(|columns| (stream, columns)));
        }
        let written = Vec::from_iter(kept.streams.iter().flat_map(|(_, columns)| columns));
        for name in written.iter().filter(|column| column.is_defined).map(|column| column.name()) {
            check_indices(data, name, &written).at(|| format!("the definition of {name}"))?;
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

    /// Just what the patterns name among `columns`, which are those of `data`: no sync branch is added.
    pub fn pick(&self, data: &DataSet, columns: &[Column]) -> Result<Vec<Column>> {
        let taken = columns.iter().map(Column::name).collect();
        let targets = targets(data, columns, &taken);
        self.check_used(&targets)?;
        Ok(targets.iter().filter_map(|target| self.narrow(target)).collect())
    }

    fn check_used(&self, targets: &[Target]) -> Result<()> {
        let is_idle = |pattern: &&Pattern| !targets.iter().any(|target| target.is_named_by(pattern));
        let Some(idle) = self.keep.iter().chain(&self.drop).find(is_idle) else { return Ok(()) };
        let streams = targets.iter().map(|target| target.stream.to_owned());
        let known: IndexSet<_> =
            streams.chain(targets.iter().flat_map(|it| it.names_like(&idle.text))).collect();
        Err(Error::unknown("stream or branch", &idle.text, known))
    }

    fn narrow(&self, target: &Target) -> Option<Column> {
        target.narrow(&self.keep, &self.drop).map(|view| target.column.narrowed(view))
    }

    /// A stream is not written for its sync branches alone, unless they are asked for or all that it has.
    fn of_events(&self, targets: &[&Target]) -> Option<Vec<Column>> {
        let wanted = Vec::from_iter(targets.iter().map(|target| self.narrow(target)));
        let sync_will_do = !self.keep.is_empty() || targets.iter().all(|target| target.column.is_sync);
        let is_written = wanted.iter().flatten().any(|column| !column.is_sync || sync_will_do);
        let kept = |(target, wanted): (&&Target, _)| {
            if target.column.is_sync { Some(target.column.clone()) } else { wanted }
        };
        is_written.then(|| targets.iter().zip(wanted).filter_map(kept).collect())
    }
}

fn targets<'a>(data: &'a DataSet, columns: &'a [Column], taken: &'a HashSet<&'a str>) -> Vec<Target<'a>> {
    let streams = data.stream_names();
    columns.iter().map(|column| Target { stream: streams[column.stream], column, taken }).collect()
}

/// Refuses a new `list` in the place of an old one, where plain integers that are `kept` would lead to its wrong items.
pub(super) fn check_indices(data: &DataSet, list: &str, kept: &[&Column]) -> Result<()> {
    let is_replaced = data.columns()?.iter().any(|column| column.name() == list);
    let mut indices = kept.iter().filter_map(|it| Some((it.name(), index_members(it.ty(), list).next()?)));
    let Some((owner, member)) = indices.next().filter(|_| is_replaced) else { return Ok(()) };
    let index = format!("{owner}.{}", member.name);
    Err(ErrorKind::Invalid
        .because(format!("{index} counts in the old {list}; give it another name, or drop {index}")))
}

fn matches_with_stream(pattern: &Pattern, stream: &str, branch: &str) -> bool {
    pattern.text == stream || pattern.text.contains('/') && pattern.matches(&format!("{stream}/{branch}"))
}
