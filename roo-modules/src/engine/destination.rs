//! The files that a job writes, and what they hand on beside its events.

use std::path::PathBuf;

use hdf5_back::Overwritten;
use roo_scribes::{Options, OutputFiles, StreamId};
use roo_store::{OutputPart, PartNames, Records};

use super::start::{other_inputs, path_of};
use super::{Blueprint, Feed, Worker};
use crate::plan::Plan;
use crate::registry::Role;
use crate::{Result, Rollover, Shard, bail, ensure};

pub(super) struct Destination {
    /// In the order of their outlets.
    streams: Vec<StreamFile>,
    /// The name and the file of each event list.
    pub(super) lists: Vec<(String, PathBuf)>,
    results: Option<PathBuf>,
    pub(super) rollover: Rollover,
    pub(super) options: Options,
    shard: Option<Shard>,
    /// The shards that the inputs hold, and the inputs whose bookkeeping is this process's to hand on.
    inherited: Vec<roo_store::Shard>,
    own_inputs: foldhash::HashSet<PathBuf>,
}

struct StreamFile {
    path: PathBuf,
    parts: PartNames,
    options: Options,
}

impl Destination {
    pub(super) fn new(
        plan: &Plan,
        blueprint: &Blueprint,
        feed: &Feed,
        own_inputs: Vec<PathBuf>,
    ) -> Result<Self> {
        let (mut streams, mut lists) = (Vec::new(), Vec::new());
        for (module, sink) in plan.outputs() {
            let path = path_of(plan, &sink.path);
            match plan.modules[module].role {
                Role::Output(compression) if !sink.is_list => streams.push(StreamFile {
                    parts: PartNames::of_shard(&sink.path, &path),
                    path,
                    options: Options { compression, ..plan.options.clone() },
                }),
                _ => lists.push((sink.name.clone(), path)),
            }
        }
        ensure!(!plan.rollover.is_on() || !streams.is_empty(), "rollover needs an output stream");
        let inherited = feed.data().filter(|_| plan.shard.is_none()).map(|data| data.shards().to_vec());
        let destination = Self {
            streams,
            lists,
            results: plan.results_path().map(|path| path_of(plan, path)),
            rollover: plan.rollover,
            options: plan.options.clone(),
            shard: plan.shard,
            inherited: inherited.unwrap_or_default(),
            own_inputs: own_inputs.into_iter().collect(),
        };
        if plan.rollover.is_on() {
            let parts = Overwritten::by(destination.existing_parts()?);
            let inputs = blueprint.ledger.files.paths(0..usize::MAX).into_iter().map(PathBuf::as_path);
            other_inputs(plan, &blueprint.routes)
                .chain(inputs)
                .try_for_each(|path| parts.check_input(path))?;
        }
        Ok(destination)
    }

    fn existing_parts(&self) -> Result<Vec<PathBuf>> {
        let rolled = self.streams.iter().filter(|_| self.rollover.is_on());
        Ok(rolled.map(|stream| stream.parts.existing()).collect::<Result<Vec<_>, _>>()?.concat())
    }

    /// Refuses at once what would stop the job at a later part.
    pub(super) fn check_parts_are_free(&self) -> Result<()> {
        match self.existing_parts()?.first().filter(|_| !self.options.replace) {
            Some(part) => bail!("{}: exists already; --force replaces it", part.display()),
            None => Ok(()),
        }
    }

    /// Removes what a longer job has left after the first `count` parts, since it would be read with them.
    pub(super) fn remove_parts_after(&self, count: u32) -> Result<()> {
        let mut rolled = self.streams.iter().filter(|_| self.rollover.is_on());
        Ok(rolled.try_for_each(|stream| stream.parts.remove_after(count))?)
    }

    /// Starts the files of the streams, as part `number` if they roll over.
    pub(super) fn open_streams(
        &self,
        number: u32,
        worker: &mut Worker,
        feed: &Feed,
    ) -> Result<(OutputFiles, Vec<StreamId>)> {
        let (mut files, mut streams) = (OutputFiles::default(), Vec::new());
        for (StreamFile { path, parts, options }, splitter) in self.streams.iter().zip(worker.splitters()) {
            let path = if self.rollover.is_on() { &parts.path(number)? } else { path };
            streams.push(files.open_stream(splitter, path, options)?);
        }
        // It may be the file of a stream.
        self.open_results(!self.rollover.is_on(), &mut files, feed).map(|()| (files, streams))
    }

    /// Starts the file of results, if it is not among those of the streams.
    pub(super) fn open_unrolled(&self, feed: &Feed) -> Result<OutputFiles> {
        let mut files = OutputFiles::default();
        self.open_results(self.rollover.is_on(), &mut files, feed).map(|()| files)
    }

    /// Adds the file of results if it `belongs` with `files`, and gives them all the bookkeeping. Every part has that,
    /// and the identities of its rows make it count once.
    fn open_results(&self, belongs: bool, files: &mut OutputFiles, feed: &Feed) -> Result<()> {
        self.results.iter().filter(|_| belongs).try_for_each(|path| files.open_file(path, &self.options))?;
        let Some(data) = feed.data() else { return Ok(()) };
        Ok(files
            .files()
            .try_for_each(|file| data.copy_bookkeeping(|path| self.own_inputs.contains(path), file))?)
    }

    /// Has `files` say which shards they hold, and which `part` they are.
    pub(super) fn label(&self, files: &mut OutputFiles, records: &Records, part: Option<OutputPart>) {
        let own = (self.shard.is_some() || part.is_some()).then(|| {
            let (number, count) = self.shard.map_or((1, 1), |shard| (shard.number, shard.count));
            let shard =
                roo_store::Shard::new(records.whole_job.as_u64_pair().1, number, count, records.job.id);
            roo_store::Shard { part, ..shard }
        });
        files.files().for_each(|file| file.set_shards(self.inherited.iter().copied().chain(own).collect()));
    }
}
