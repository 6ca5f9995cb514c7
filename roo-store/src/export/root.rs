//! An RNTuple for each stream and each kind of run record, and a histogram for each result.

use std::fs::File;

use hdf5_back::{Array, Context, PartialFile};
use root_writer::{Column, Ntuple, Pages, RootWriter, Schema};

use super::groups::{self, Encoder, Encoding};
use super::source::Source;
use crate::root::recipe::GAPS;
use crate::skim::extract::{Excerpt, Extract};
use crate::{Compression, Records, Result, RunTable, Skimmed};

/// The directory of the run records.
const RUNS: &str = "runs";

pub(super) fn write(extracts: &[Extract], file: &PartialFile, compression: Compression) -> Result<Skimmed> {
    let mut writer = start(file, compression)?;
    let mut all = Skimmed { selected: 0, events: 0, bookkeeping: Vec::new() };
    for extract in extracts {
        // These are small and may be refused, so they come before the events.
        write_records(&extract.records, &mut writer).at(|| file.target().display())?;
        let report = extract.report(write_streams(&extract.events, &mut writer, file)?);
        for (data, columns) in &extract.bookkeeping {
            write_streams(&Excerpt::whole(data, columns)?, &mut writer, file)?;
        }
        all.selected += report.selected;
        all.events += report.events;
        all.bookkeeping.extend(report.bookkeeping);
    }
    writer.finish().at(|| file.target().display())?;
    Ok(all)
}

/// Writes a file with no events.
pub(super) fn write_alone(records: &Records, file: &PartialFile, compression: Compression) -> Result<()> {
    let mut writer = start(file, compression)?;
    write_records(records, &mut writer)
        .and_then(|()| writer.finish().map(drop))
        .at(|| file.target().display())
}

fn start(file: &PartialFile, compression: Compression) -> Result<RootWriter<&File>> {
    let compression = match compression {
        Compression::Zstd => root_writer::Compression::Zstd,
        Compression::Deflate => root_writer::Compression::Zlib,
        Compression::None => root_writer::Compression::None,
    };
    let name = file.target().file_name().unwrap_or_default().to_string_lossy();
    RootWriter::new(file.file(), &name, compression).at(|| file.target().display())
}

fn write_records(records: &Records, writer: &mut RootWriter<&File>) -> Result<()> {
    for name in records.result_names() {
        writer.add_histogram(&name, &records.result(&name)?)?;
    }
    for RunTable { name, columns, arrays } in records.run_tables() {
        let schema = Schema::new(&columns).at(|| format!("run record {name}"))?;
        let (mut ntuple, rows) = (Ntuple::new(&format!("{RUNS}/{name}"), &schema), arrays[0].len() as u64);
        let pages =
            schema.split(arrays.into())?.into_iter().map(|it| Pages::encode(&[it], writer.compression()));
        let pages = pages.collect::<Result<_>>()?;
        writer.add_cluster(&mut ntuple, rows, pages)?;
        writer.add_ntuple(ntuple)?;
    }
    Ok(())
}

/// Returns the number of events. The streams' clusters end at the same ones.
fn write_streams(excerpt: &Excerpt, writer: &mut RootWriter<&File>, file: &PartialFile) -> Result<u64> {
    let source = Source::new(excerpt)?;
    let mut streams = Streams { schemas: Vec::new(), columns: 0, compression: writer.compression() };
    let mut ntuples = Vec::new();
    for (number, stream) in excerpt.streams.iter().enumerate() {
        let fields: Vec<_> = source.of_stream(number).map(|branch| branch.field.clone()).collect();
        let schema =
            Schema::new(&fields).at(|| format!("{}, stream {}", file.target().display(), stream.name))?;
        ntuples.push(Ntuple::new(&stream.name, &schema));
        streams.columns += ntuples[number].columns();
        streams.schemas.push((schema, fields.len()));
    }
    let events = groups::encode(&source, &streams, |rows, columns| {
        let mut columns = columns.into_iter();
        ntuples.iter_mut().try_for_each(|ntuple| {
            let own = columns.by_ref().take(ntuple.columns()).collect();
            writer.add_cluster(ntuple, rows, own).at(|| file.target().display())
        })
    })?;
    for (number, mut ntuple) in ntuples.into_iter().enumerate() {
        for (place, branch) in source.of_stream(number).enumerate() {
            if branch.is_optional {
                ntuple.describe(place, GAPS);
            }
            if let Some(targets) = branch.targets() {
                ntuple.describe(place, &format!("targets: {}", serde_json::json!(targets)));
            }
        }
        writer.add_ntuple(ntuple).at(|| file.target().display())?;
    }
    Ok(events)
}

struct Streams {
    /// Each with the number of its branches.
    schemas: Vec<(Schema, usize)>,
    columns: usize,
    compression: root_writer::Compression,
}

impl Encoding for Streams {
    type Part = Column;
    type Encoded = Pages;

    fn columns(&self) -> usize {
        self.columns
    }

    fn lanes(&self) -> usize {
        self.columns
    }

    fn split(&self, arrays: Vec<Array>) -> Result<Vec<Column>> {
        let (mut arrays, mut columns) = (arrays.into_iter(), Vec::new());
        for (schema, branches) in &self.schemas {
            columns.extend(schema.split(arrays.by_ref().take(*branches).collect())?);
        }
        Ok(columns)
    }

    fn encoders(&self, _: usize) -> Result<Vec<Encoder<Self>>> {
        let compression = self.compression;
        let encode = move |parts: Vec<Column>| Pages::encode(&parts, compression);
        Ok((0..self.columns).map(|_| Box::new(encode) as _).collect())
    }
}
