//! Rows as an aligned table, as CSV or as JSON Lines.

use std::io::Write;

use hdf5_back::{Array, Column, Field, Scalar, Type, json};

/// The widths of a table are those of its first rows, so that the rest can stream.
const MEASURED_ROWS: usize = 1000;

/// A longer cell sticks out, and does not widen its column.
const MAX_WIDTH: usize = 60;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Table,
    Csv,
    Jsonl,
}

pub struct Printer {
    format: Format,
    columns: Vec<Column>,
    /// For a table or CSV: the cells of the rows that wait, end to end.
    cells: Vec<Vec<u8>>,
    widths: Option<Vec<usize>>,
    text: Vec<u8>,
}

impl Printer {
    pub fn new(format: Format, columns: Vec<Column>) -> Self {
        let titles = columns.iter().filter(|_| format != Format::Jsonl);
        let cells = titles.map(|column| format.as_text(column.name.as_bytes())).collect();
        Self { format, columns, cells, widths: None, text: Vec::new() }
    }

    /// Takes the records `rows`.
    pub fn add(&mut self, rows: &Array) -> hdf5_back::Result<()> {
        let row = Type::Struct(self.columns.iter().map(|it| Field::new(&it.name, it.ty.clone())).collect());
        for at in 0..rows.len() {
            if self.format == Format::Jsonl {
                json::write_value(&mut self.text, &row, rows, at)?;
                self.text.push(b'\n');
                continue;
            }
            for (column, values) in self.columns.iter().zip(rows.children()) {
                self.cells.push(self.format.cell(&column.ty, values, at)?);
            }
        }
        Ok(())
    }

    /// Prints what was taken. Until the `last` call, a table may wait for more rows to measure.
    pub fn write(&mut self, last: bool) -> anyhow::Result<()> {
        let count = self.columns.len();
        match self.format {
            Format::Table if !last && self.widths.is_none() && self.cells.len() < MEASURED_ROWS * count => {
                return Ok(());
            }
            Format::Table => self.align()?,
            Format::Csv => {
                let mut csv = csv::Writer::from_writer(&mut self.text);
                self.cells.chunks(count).try_for_each(|row| csv.write_record(row))?;
                csv.flush()?;
            }
            Format::Jsonl => {}
        }
        std::io::stdout().write_all(&self.text)?;
        self.cells.clear();
        self.text.clear();
        Ok(std::io::stdout().flush()?)
    }

    fn align(&mut self) -> std::io::Result<()> {
        let (cells, count) =
            (Vec::from_iter(self.cells.iter().map(|cell| String::from_utf8_lossy(cell))), self.columns.len());
        let width = |column| {
            cells.iter().skip(column).step_by(count).map(|cell| cell.chars().count()).fold(0, usize::max)
        };
        let widths = self
            .widths
            .get_or_insert_with(|| (0..count).map(|column| width(column).min(MAX_WIDTH)).collect());
        for row in cells.chunks(count) {
            let padded =
                row.iter().zip(&self.columns).zip(&*widths).map(|((cell, column), &width)| match column.ty {
                    Type::Scalar(scalar) if scalar != Scalar::Bool => format!("{cell:>width$}"),
                    _ => format!("{cell:<width$}"),
                });
            writeln!(self.text, "{}", Vec::from_iter(padded).join("  ").trim_end())?;
        }
        Ok(())
    }
}

impl Format {
    /// A value as in JSON, but with no quotes around a whole string and nothing for a missing one.
    fn cell(self, ty: &Type, values: &Array, at: usize) -> hdf5_back::Result<Vec<u8>> {
        let mut text = Vec::new();
        match (ty, values) {
            (Type::String, _) => return Ok(self.as_text(values.get(at)?)),
            (Type::Option(item), Array::Option { index, items }) if !matches!(**item, Type::Option(_)) => {
                return usize::try_from(index[at]).map_or(Ok(text), |at| self.cell(item, items, at));
            }
            _ => json::write_value(&mut text, ty, values, at)?,
        }
        Ok(match serde_json::from_slice::<String>(&text) {
            Ok(word) if matches!(ty, Type::Scalar(_)) => word.into(),
            Ok(word) => self.as_text(word.as_bytes()),
            Err(_) => text,
        })
    }

    /// Keeps a spreadsheet from taking `text` for a formula, and a terminal from obeying it.
    fn as_text(self, text: &[u8]) -> Vec<u8> {
        match (self, text.first()) {
            (Self::Table, _) => {
                let escaped = |letter: char| {
                    if letter.is_control() { letter.escape_default().to_string() } else { letter.into() }
                };
                String::from_utf8_lossy(text).chars().map(escaped).collect::<String>().into()
            }
            (_, Some(b'=' | b'+' | b'-' | b'@' | b'\t' | b'\r')) => [b"'", text].concat(),
            _ => text.to_vec(),
        }
    }
}
