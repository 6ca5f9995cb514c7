//! The totals that modules see, and those that the job hands on.

use std::sync::{Arc, OnceLock};

use roo_arrays::Type;
use roo_store::{Block, BlockSize, DataSet, Reading, Records, Wanted};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Result;
use crate::io::InputFiles;

/// The totals of all inputs. They are read when a module first asks, on whichever thread.
pub(crate) struct Ledger {
    pub(crate) files: InputFiles,
    reading: Reading,
    records: OnceLock<roo_store::Result<Records>>,
    bookkeeping: OnceLock<roo_store::Result<Vec<DataSet>>>,
}

impl Ledger {
    pub(crate) fn new(files: InputFiles, reading: Reading) -> Self {
        Self { files, reading, records: OnceLock::new(), bookkeeping: OnceLock::new() }
    }

    pub(crate) fn records(&self) -> Result<&Records> {
        let read = || {
            let mut records = Records::default();
            self.files
                .visit(0..usize::MAX, &self.reading.options, |file| records.add_totals(file))
                .map(|()| records)
        };
        Ok(self.records.get_or_init(read).as_ref().map_err(Clone::clone)?)
    }

    pub(crate) fn bookkeeping<T: DeserializeOwned + Send>(
        &self,
        stream: &str,
        branch: &str,
    ) -> Result<Vec<T>> {
        let open = || match self.files.is_empty() {
            true => Ok(Vec::new()),
            false => DataSet::survey(&self.files.inputs(), &self.reading, |_| Ok(()))?.bookkeeping(),
        };
        let all = self.bookkeeping.get_or_init(open).as_ref().map_err(Clone::clone)?;
        let names = || all.iter().map(|data| data.stream_names()[0]);
        let unknown = || roo_store::Error::unknown("bookkeeping stream", stream, names());
        let data = &all[names().position(|name| name == stream).ok_or_else(unknown)?];
        self.records()?.warn_of_events_left_out();

        let wanted = Wanted { stream: 0, branch: branch.to_owned(), view: Type::of_view::<T>()? };
        let read = |(): &mut (), block: &mut Block| {
            let values = block.copy(0)?.values;
            crate::ensure!(values.places.is_none(), "some files lack the branch {branch} of stream {stream}");
            Ok((0..values.array.len()).map(|row| values.array.get(row)).collect::<Result<Vec<T>, _>>()?)
        };
        let mut rows = Vec::new();
        data.plan(vec![wanted], BlockSize::default())?.map(
            data.positions(),
            || Ok(()),
            read,
            |some| {
                rows.extend(some);
                Ok(())
            },
        )?;
        Ok(rows)
    }
}

/// A job's run records.
pub(crate) struct Books {
    pub(crate) ledger: Arc<Ledger>,
    /// What the outputs get. A shard hands on only the totals of its own files.
    pub(crate) handed_on: Records,
    /// Only what this job has put.
    own: Records,
}

impl Books {
    pub(crate) fn new(ledger: Arc<Ledger>, handed_on: Records) -> Self {
        Self { ledger, handed_on, own: Records::default() }
    }

    pub(crate) fn track(&mut self, snapshot: &mut hdf5_back::Snapshot) -> Result<()> {
        let Self { ledger: _, handed_on, own } = self;
        handed_on.track(snapshot)?;
        Ok(own.track(snapshot)?)
    }

    /// A record with a `source` is about the whole run.
    pub(crate) fn put<T: Serialize + DeserializeOwned>(
        &mut self,
        run: u64,
        name: &str,
        source: Option<&str>,
        record: &T,
    ) -> Result<()> {
        for records in [&mut self.handed_on, &mut self.own] {
            match source {
                Some(source) => records.put_once(run, name, source, record)?,
                None => records.put(run, name, record)?,
            }
        }
        Ok(())
    }

    pub(crate) fn get<T: DeserializeOwned>(&self, run: u64, name: &str) -> Result<Vec<T>> {
        let mut records = self.ledger.records()?.get(run, name)?;
        records.extend(self.own.get(run, name)?);
        Ok(records)
    }
}
