//! One table with the branches of all streams of the events. What else the inputs hold goes into its metadata.

use std::collections::HashMap;
use std::io;

use arrow_array::ArrayRef;
use arrow_schema::{FieldRef, SchemaRef};
use hdf5_back::{Array, Context, Field, PartialFile};
use parquet::arrow::ArrowSchemaConverter;
use parquet::arrow::arrow_writer::{
    ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves,
};
use parquet::basic::{self, GzipLevel, Type as Physical, ZstdLevel};
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::SchemaDescriptor;
use roo_arrays::arrow;

use super::groups::{self, Encoder, Encoding};
use super::metadata::Metadata;
use super::source::Source;
use crate::skim::extract::Extract;
use crate::{Compression, Error, ErrorKind, Result, Skimmed};

pub(super) fn write(extract: &Extract, file: &PartialFile, compression: Compression) -> Result<Skimmed> {
    let place = || file.target().display();
    let source = Source::new(&extract.events)?;
    let (fields, is_written) = join(&source).at(place)?;
    let schema = arrow::schema(&fields).at(place)?;
    let leaves = ArrowSchemaConverter::new().convert(&schema).map_err(failure).at(place)?;
    let properties = properties(&leaves, compression);
    let writer = SerializedFileWriter::new(file.file(), leaves.root_schema_ptr(), properties.into());
    let mut writer = writer.map_err(failure).at(place)?;
    let factory = ArrowRowGroupWriterFactory::try_new(&writer, schema.clone()).map_err(failure).at(place)?;
    let table = Table { fields, is_written, schema, leaves, factory, place: source.excerpt.data.place() };

    let mut metadata = Metadata::default();
    let bookkeeping = metadata.add_totals(extract).at(place)?;
    let selected = groups::encode(&source, &table, |_, columns| {
        let append = || {
            let mut group = writer.next_row_group()?;
            columns.into_iter().flatten().try_for_each(|column| column.append_to_row_group(&mut group))?;
            group.close()
        };
        append().map(drop).map_err(failure).at(place)
    })?;
    for branch in &source.branches {
        if let Some(targets) = branch.targets() {
            metadata.add("targets", &branch.field.name, serde_json::json!(targets).to_string()).at(place)?;
        }
    }
    metadata.entries.into_iter().for_each(|entry| writer.append_key_value_metadata(entry));
    writer.close().map_err(failure).at(place)?;
    Ok(Skimmed { bookkeeping, ..extract.report(selected) })
}

/// The table's columns, and for each branch whether it is one. A sync branch that streams share is written once.
fn join(source: &Source) -> Result<(Vec<Field>, Vec<bool>)> {
    let (streams, data) = (&source.excerpt.streams, &source.excerpt.data);
    let (mut fields, mut is_written, mut owners) = (Vec::new(), Vec::new(), HashMap::new());
    for branch in &source.branches {
        let (name, stream) = (&branch.field.name, &streams[branch.stream]);
        let owner = *owners.entry(name).or_insert(stream);
        let is_first = owner.number == stream.number;
        if is_first {
            fields.push(branch.field.clone());
        } else if !(data.sync_names(owner.number)?.contains(name)
            && data.sync_names(stream.number)?.contains(name))
        {
            let (first, second) = (&owner.name, &stream.name);
            return Err(ErrorKind::Unsupported.because(format!(
                "a Parquet file is one table, and the streams {first} and {second} both have the branch {name}; \
                 choose one with `--stream {first}` or `--drop {second}/{name}`"
            )));
        }
        is_written.push(is_first);
    }
    Ok((fields, is_written))
}

fn properties(leaves: &SchemaDescriptor, compression: Compression) -> WriterProperties {
    let codec = match compression {
        Compression::Zstd => basic::Compression::ZSTD(ZstdLevel::try_new(1).expect("a level")),
        Compression::Deflate => basic::Compression::GZIP(GzipLevel::try_new(1).expect("a level")),
        Compression::None => basic::Compression::UNCOMPRESSED,
    };
    // An index of pages is held until the end, so it would grow with the file.
    let mut properties = WriterProperties::builder()
        .set_compression(codec)
        .set_data_page_row_count_limit(usize::MAX)
        .set_write_batch_size(16 << 10)
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true);
    for leaf in leaves.columns() {
        let path = || leaf.path().clone();
        if matches!(leaf.physical_type(), Physical::FLOAT | Physical::DOUBLE) {
            properties = properties
                .set_column_dictionary_enabled(path(), false)
                .set_column_encoding(path(), basic::Encoding::BYTE_STREAM_SPLIT);
        }
        // Integers that seldom repeat, such as event numbers, should give up their dictionary early.
        if matches!(leaf.physical_type(), Physical::INT32 | Physical::INT64) {
            properties = properties.set_column_dictionary_page_size_limit(path(), 32 << 10);
        }
        // No reader skips rows by the range of a list's items.
        if leaf.max_rep_level() > 0 {
            properties = properties.set_column_statistics_enabled(path(), EnabledStatistics::None);
        }
    }
    properties.build()
}

struct Table {
    fields: Vec<Field>,
    is_written: Vec<bool>,
    schema: SchemaRef,
    leaves: SchemaDescriptor,
    factory: ArrowRowGroupWriterFactory,
    /// Names the inputs.
    place: String,
}

/// A lane is a branch. Parquet's levels take three times the memory of the values, so they are made a part at a time,
/// as that is encoded.
impl Encoding for Table {
    type Part = ArrayRef;
    type Encoded = Vec<ArrowColumnChunk>;

    fn columns(&self) -> usize {
        self.leaves.num_columns()
    }

    fn lanes(&self) -> usize {
        self.fields.len()
    }

    fn split(&self, arrays: Vec<Array>) -> Result<Vec<ArrayRef>> {
        let written = arrays.into_iter().zip(&self.is_written).filter_map(|(array, is)| is.then_some(array));
        Ok(arrow::batch(&self.fields, written.collect()).at(|| &self.place)?.columns().to_vec())
    }

    fn encoders(&self, number: usize) -> Result<Vec<Encoder<Self>>> {
        let mut lanes = Vec::from_iter(self.fields.iter().map(|_| Vec::new()));
        for (leaf, writer) in
            self.factory.create_column_writers(number).map_err(failure)?.into_iter().enumerate()
        {
            lanes[self.leaves.get_column_root_idx(leaf)].push(writer);
        }
        let encoder = |(writers, field): (_, FieldRef)| -> Encoder<Self> {
            Box::new(move |parts| {
                encode(&field, parts, writers).map_err(failure).at(|| format!("branch {}", field.name()))
            })
        };
        Ok(lanes.into_iter().zip(self.schema.fields().iter().cloned()).map(encoder).collect())
    }
}

fn encode(
    field: &FieldRef,
    parts: Vec<ArrayRef>,
    mut writers: Vec<ArrowColumnWriter>,
) -> Result<Vec<ArrowColumnChunk>, ParquetError> {
    for part in parts {
        writers
            .iter_mut()
            .zip(compute_leaves(field, &part)?)
            .try_for_each(|(writer, leaf)| writer.write(&leaf))?;
    }
    writers.into_iter().map(ArrowColumnWriter::close).collect()
}

fn failure(error: ParquetError) -> Error {
    match error {
        ParquetError::External(cause) => match cause.downcast::<io::Error>() {
            Ok(system) => (*system).into(),
            Err(cause) => ErrorKind::Unsupported.because(cause),
        },
        _ => ErrorKind::Unsupported.because(error),
    }
}
