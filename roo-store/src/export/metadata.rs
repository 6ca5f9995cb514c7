//! What a Parquet file holds beside its table: bookkeeping, run records, results and the targets of references.

use hdf5_back::{Array, Field, Type, json};
use parquet::file::metadata::KeyValue;

use super::source::Source;
use crate::skim::extract::{Excerpt, Extract};
use crate::{ErrorKind, Result, RunTable};

/// The most bytes in the metadata beside the table. Every reader loads all of them to open the file.
const MAX_METADATA_BYTES: usize = 16 << 20;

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
            self.add("runs", &name, json_list(json_rows(&columns, arrays.into())?));
        }
        for name in records.result_names() {
            self.add("results", &name, records.result(&name)?.to_uhi()?.to_string());
        }
        for (data, columns) in &extract.bookkeeping {
            let (excerpt, name) = (Excerpt::whole(data, columns)?, data.stream_names()[0]);
            let (source, mut rows) = (Source::new(&excerpt)?, Vec::new());
            let fields: Vec<_> = source.branches.iter().map(|branch| branch.field.clone()).collect();
            let read = source.map(
                |arrays| json_rows(&fields, arrays),
                |more| {
                    rows.extend(more);
                    if rows.len() > MAX_METADATA_BYTES {
                        Err(ErrorKind::Unsupported.because("too long"))
                    } else {
                        Ok(())
                    }
                },
            );
            // Rows that are too many are refused by `add`, with a warning.
            if rows.len() <= MAX_METADATA_BYTES {
                read?;
            }
            if self.add("streams", name, json_list(rows)) {
                carried.push(name.to_owned());
            }
        }
        Ok(carried)
    }

    /// Says whether there was room for it.
    pub fn add(&mut self, kind: &str, name: &str, json: String) -> bool {
        let has_room = self.bytes + json.len() <= MAX_METADATA_BYTES;
        if has_room {
            self.bytes += json.len();
            self.entries.push(KeyValue::new(format!("roo/{kind}/{name}"), json));
        } else {
            log::warn!(
                "{name} is left out: it is too large for a Parquet file's metadata. A ROOT file has room for it"
            );
        }
        has_room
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
