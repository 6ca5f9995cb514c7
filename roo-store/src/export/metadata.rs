//! What a Parquet file holds beside its table: bookkeeping, run records, results and the targets of references.

use hdf5_back::{Array, Field, Type, json};
use parquet::file::metadata::KeyValue;

use super::source::Source;
use crate::skim::extract::{Excerpt, Extract};
use crate::{ErrorKind, Result, RunTable};

/// The most bytes in the metadata beside the table. Every reader loads all of them to open the file, and
/// pyarrow refuses 100 MB.
const MAX_METADATA_BYTES: usize = 64 << 20;

/// JSON under the keys `roo/KIND/NAME`.
#[derive(Default)]
pub(super) struct Metadata {
    pub entries: Vec<KeyValue>,
    bytes: usize,
}

impl Metadata {
    /// Returns the names of the streams that it has taken in.
    pub fn add_totals(&mut self, extract: &Extract) -> Result<Vec<String>> {
        let (records, mut carried) = (&extract.records, Vec::new());
        for RunTable { name, columns, arrays } in records.run_tables() {
            self.add("runs", &name, json_list(json_rows(&columns, arrays.into())?))?;
        }
        for name in records.result_names() {
            self.add("results", &name, records.result(&name)?.to_uhi()?.to_string())?;
        }
        for (data, columns) in &extract.bookkeeping {
            let (excerpt, name) = (Excerpt::whole(data, columns)?, data.stream_names()[0]);
            let (source, mut rows) = (Source::new(&excerpt)?, Vec::new());
            let fields: Vec<_> = source.branches.iter().map(|branch| branch.field.clone()).collect();
            let gather = |more: Vec<u8>| {
                rows.extend(more);
                self.check_room("streams", name, rows.len())
            };
            source.map(|arrays| json_rows(&fields, arrays), gather)?;
            self.add("streams", name, json_list(rows))?;
            carried.push(name.to_owned());
        }
        Ok(carried)
    }

    pub fn add(&mut self, kind: &str, name: &str, json: String) -> Result<()> {
        self.check_room(kind, name, json.len())?;
        self.bytes += json.len();
        self.entries.push(KeyValue::new(format!("roo/{kind}/{name}"), json));
        Ok(())
    }

    fn check_room(&self, kind: &str, name: &str, bytes: usize) -> Result<()> {
        if self.bytes + bytes <= MAX_METADATA_BYTES {
            return Ok(());
        }
        let remedy =
            if kind == "streams" { format!(", or leave it out with `--drop {name}`") } else { String::new() };
        let cause =
            format!("{name} is too large for a Parquet file's metadata; export to a ROOT file{remedy}");
        Err(ErrorKind::Unsupported.because(cause))
    }
}

/// Each row as `roo dump` prints it, with a comma after it.
fn json_rows(fields: &[Field], arrays: Vec<Array>) -> Result<Vec<u8>> {
    let len = arrays.first().map_or(0, Array::len);
    let (ty, rows, mut text) =
        (Type::Struct(fields.to_vec()), Array::Record { len, fields: arrays }, Vec::new());
    for row in 0..len {
        json::write_value(&mut text, &ty, &rows, row)?;
        text.push(b',');
    }
    Ok(text)
}

fn json_list(rows: Vec<u8>) -> String {
    format!("[{}]", String::from_utf8_lossy(rows.strip_suffix(b",").unwrap_or(&rows)))
}
