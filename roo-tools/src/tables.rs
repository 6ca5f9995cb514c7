//! `roo ls` and `roo dump` for tables.

use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use hdf5_back::{Column, Context, Error, File, Hdf5Back, Mode, Options, QueryableBackend, json};
use indicatif::DecimalBytes;
use serde_json::json;

/// Some tables of one file.
pub struct Tables {
    path: PathBuf,
    pub back: Hdf5Back,
    names: Vec<String>,
}

impl Tables {
    /// The table `name`, or else all, of a Cyclus file. Of another file, only a table that is named.
    pub fn open(path: &Path, name: Option<&str>, options: &Options) -> Result<Option<Self>> {
        if roo_store::EventFile::is_root(path) {
            return Ok(None);
        }
        let file = File::open(path, options)?;
        if file.format().is_some() && !name.is_some_and(|name| name.ends_with("/rows")) {
            return Ok(None);
        }
        let back = Hdf5Back::new(path, Mode::Read, options.pool.clone())?;
        let all = back.tables()?;
        let is_cyclus = file.format().is_none() && (!all.is_empty() || file.root().members()?.is_empty());
        let is_named = name.is_some_and(|name| all.iter().any(|table| table == name));
        let names = name.map_or(all, |name| vec![name.to_owned()]);
        Ok((is_cyclus || is_named).then(|| Self { path: path.to_owned(), back, names }))
    }

    pub fn list(&self, as_json: bool) -> Result<()> {
        let describe = |name| Ok((name, self.back.size(name)?, self.back.schema(name)?));
        let tables: Vec<_> = self.names.iter().map(String::as_str).map(describe).collect::<Result<_>>()?;
        let (file, bytes) = (self.path.display().to_string(), self.path.metadata()?.len());
        let mut out = BufWriter::new(std::io::stdout().lock());
        if as_json {
            let column = |it: &Column| json!({"name": it.name, "type": it.ty.to_string(), "dbtype": it.dbtype, "shape": it.shape});
            let tables = tables.iter().map(|(name, (rows, bytes), columns)| {
                json!({"name": name, "rows": rows, "bytes": bytes, "columns": Vec::from_iter(columns.iter().map(column))})
            });
            writeln!(out, "{}", json!({"file": file, "bytes": bytes, "tables": Vec::from_iter(tables)}))?;
            return Ok(out.flush()?);
        }
        writeln!(out, "{file}: {}, {} Cyclus tables", DecimalBytes(bytes), tables.len())?;
        for (name, (rows, bytes), columns) in tables {
            writeln!(out, "\ntable {name}: {rows} rows, {}", DecimalBytes(bytes))?;
            let width = columns.iter().map(|column| column.name.chars().count()).max().unwrap_or(0);
            for Column { name, ty, shape, .. } in columns {
                let shape = shape.iter().any(|&slot| slot > 0).then(|| format!(", shape {shape:?}"));
                writeln!(out, "  {name:<width$}  {ty}{}", shape.unwrap_or_default())?;
            }
        }
        Ok(out.flush()?)
    }

    /// Prints the rows `range` of each table, with the `wanted` columns or else all.
    pub fn dump(&self, range: &Range<u64>, wanted: &[String]) -> Result<()> {
        let schemas: Vec<_> =
            self.names.iter().map(|name| self.back.schema(name)).collect::<Result<_, _>>()?;
        let known = || schemas.iter().flatten().map(|column| &column.name);
        if let Some(unknown) = wanted.iter().find(|name| !known().any(|known| known == *name)) {
            return Err(Error::unknown("column", unknown, known()).at(self.path.display()).into());
        }
        for (table, columns) in self.names.iter().zip(&schemas) {
            let columns = columns.iter().filter(|column| wanted.is_empty() || wanted.contains(&column.name));
            let columns: Vec<_> = columns.map(|column| column.name.as_str()).collect();
            if !columns.is_empty() {
                self.dump_table(table, &columns, range)?;
            }
        }
        Ok(std::io::stdout().flush()?)
    }

    fn dump_table(&self, table: &str, columns: &[&str], range: &Range<u64>) -> Result<()> {
        let (mut scan, mut first, mut text) = (self.back.scan(table, Some(columns), &[])?, 0, Vec::new());
        while first < range.end
            && let Some(rows) = scan.next().transpose()?
        {
            let ty = rows.ty();
            text.clear();
            for (at, row) in (0..rows.len()).zip(first..).filter(|(_, row)| range.contains(row)) {
                text.extend(b"{\"table\":");
                json::write_string(&mut text, table.as_bytes());
                text.extend(b",\"row\":");
                let place = || format!("{}, table {table}, row {row}", self.path.display());
                json::write_value(&mut text, &ty, rows.array(), at).at(place)?;
                text.extend(b"}\n");
            }
            std::io::stdout().write_all(&text)?;
            first += rows.len() as u64;
        }
        Ok(())
    }
}
