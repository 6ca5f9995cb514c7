//! Selectors choose a collection's events before any module sees them.

use std::ops::Range;
use std::path::Path;

use roo_scribes::Warnings;
use roo_store::{DataSet, Stream};

use super::InputFiles;
use super::event_list::EventList;
use crate::{Result, ensure};

/// Entries of a leading stream, in ascending order.
pub type Entries = Box<dyn Iterator<Item = roo_scribes::Result<u64>>>;

/// Chooses events. Any crate can write one, and hand it to [`InputSetup::select`](crate::InputSetup::select), from
/// Rust or from a module's `begin_job`.
#[doc(alias = "RooInputSelector")]
pub trait Selector {
    /// The entries of `streams[0]` to process. `streams` are the input streams of one collection. It is asked about
    /// each collection in turn, before the first event.
    fn select(&mut self, streams: &[Stream]) -> Result<Entries>;

    /// Runs once every collection has been asked about.
    #[allow(unused_variables)]
    fn finish(&mut self, warnings: &mut Warnings) {}

    /// The file that it was read from, which no output may replace.
    fn file(&self) -> Option<&Path> {
        None
    }

    /// Whether it gives the same answers in every process. One with fields might draw random numbers from them, so by
    /// default only one without any does.
    fn is_shardable(&self) -> bool {
        size_of_val(self) == 0
    }
}

/// A selector that goes through the whole input before the first event.
pub(crate) enum Choice {
    List(EventList),
    Own(Box<dyn Selector>),
}

impl Choice {
    pub(crate) fn is_shardable(&self) -> bool {
        if let Self::Own(selector) = self { selector.is_shardable() } else { true }
    }

    /// The positions in `data` that it chooses, in order.
    pub(crate) fn positions(
        self,
        data: &DataSet,
        files: &InputFiles,
        warnings: &mut Warnings,
    ) -> Result<Vec<Range<u64>>> {
        let mut chosen = Vec::<Range<u64>>::new();
        let mut choose = |position: u64| match chosen.last_mut() {
            Some(last) if last.end == position => last.end += 1,
            _ => chosen.push(position..position + 1),
        };
        match self {
            Self::List(list) => list.find(data, warnings, choose)?,
            Self::Own(mut selector) => {
                for (collection, file) in data.files(0).enumerate() {
                    let of_collection = (0..files.0.len()).filter(|&stream| files.0[stream].by_collection);
                    let streams = of_collection.map(|stream| data.open_stream(stream, collection));
                    let streams = streams.collect::<Result<Vec<_>, _>>()?;
                    let mut allowed = 0..streams[0].entries();
                    for entry in selector.select(&streams)? {
                        let entry = entry?;
                        ensure!(
                            allowed.contains(&entry),
                            "{}: the selector gave entry {entry}, which is out of order or past the end",
                            streams[0].place()
                        );
                        allowed.start = entry + 1;
                        choose(file.positions.start + entry);
                    }
                }
                selector.finish(warnings);
            }
        }
        Ok(chosen)
    }
}
