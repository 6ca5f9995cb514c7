//! Takes what workers have made, in the order of the events.

use std::sync::Arc;

use hdf5_back::SealedFile;
use parking_lot::Mutex;
use roo_scribes::{FileReport, OutputFiles, StreamId, StreamReport, Warnings};
use roo_store::Records;

use super::Harvest;
use crate::Result;
use crate::io::NewEventList;

/// The outputs of a job, in the order of its outlets of each kind.
#[derive(Default)]
pub(super) struct Sink {
    pub(super) files: OutputFiles,
    pub(super) streams: Vec<StreamId>,
    pub(super) lists: Vec<(String, NewEventList)>,
    /// The events that have gone through the paths.
    pub(super) events: u64,
    /// Harvests that have been appended. Their memory serves again.
    spares: Arc<Mutex<Vec<Harvest>>>,
}

impl Sink {
    pub(super) fn append(&mut self, harvest: &mut Harvest, warnings: &mut Warnings) -> Result<()> {
        warnings.add(std::mem::take(&mut harvest.warnings));
        for (&stream, batch) in self.streams.iter().zip(&mut harvest.batches) {
            self.files.append(stream, batch, warnings)?;
        }
        for ((_, list), lines) in self.lists.iter_mut().zip(harvest.lines.drain(..)) {
            list.append(lines)?;
        }
        self.events += harvest.events;
        Ok(())
    }

    pub(super) fn keep(&self, harvest: Harvest) {
        self.spares.lock().push(harvest);
    }

    pub(super) fn spare(&self) -> Harvest {
        self.spares.lock().pop().unwrap_or_default()
    }

    pub(super) fn spares(&self) -> Arc<Mutex<Vec<Harvest>>> {
        self.spares.clone()
    }

    pub(super) fn seal(
        self,
        records: &Records,
        warnings: &mut Warnings,
    ) -> Result<(Vec<SealedFile>, Vec<FileReport>)> {
        let mut sealed = self.files.seal(records, warnings)?;
        for (name, list) in self.lists {
            let streams = vec![StreamReport { name, events: list.events, absent: Vec::new() }];
            let file = list.seal()?;
            let report = FileReport { path: file.target().to_owned(), bytes: file.bytes(), streams };
            sealed.push((file, report));
        }
        Ok(sealed.into_iter().unzip())
    }
}
