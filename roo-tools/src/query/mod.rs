//! `roo query`.

mod computed;
mod print;
mod series;

use std::path::PathBuf;

use anyhow::Result;
use hdf5_back::{Array, Column, Context, QueryableBackend};
use roo_store::Selection;

use crate::Threads;
use crate::tables::Tables;
use computed::Computed;
use print::{Format, Printer};
use series::SeriesRows;

/// Prints the rows of a table or a branch that meet a condition
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  roo query cyclus.h5 Transactions --where 'Time >= 12 && Commodity == \"waste\"'\n  \
                        roo query run1-aod.h5 AOD/tracks --where 'px > 40' --format csv"
)]
pub struct Arguments {
    /// The file
    file: PathBuf,
    /// A table, or STREAM/BRANCH. A branch of lists has a row for each item
    table: String,
    /// The condition [default: all rows]
    #[arg(long = "where", value_name = "EXPR", allow_hyphen_values = true)]
    condition: Option<String>,
    /// Add a column, which the condition and later ones may use; may be repeated
    #[arg(long = "define", value_name = "NAME = EXPR")]
    defines: Vec<String>,
    /// How to print the rows
    #[arg(long, value_enum, ignore_case = true, default_value = "table")]
    format: Format,
    #[command(flatten)]
    threads: Threads,
}

/// Blocks of records.
type Blocks = Box<dyn Iterator<Item = hdf5_back::Result<Array>>>;

pub fn run(Arguments { file, table, condition, defines, format, threads }: &Arguments) -> Result<()> {
    let selection =
        Selection { condition: condition.clone(), defines: defines.clone(), ..Selection::default() };
    let (mut query, options) = (selection.query()?, threads.options());
    let (columns, blocks): (Vec<Column>, Blocks) = match Tables::open(file, Some(table), &options)? {
        Some(Tables { back, .. }) => {
            // A scan that knows the condition decodes only the rows that meet it, but does not number them.
            let scan = match query.condition.take_if(|_| defines.is_empty()) {
                Some(condition) => back.scan_where(table, &condition)?,
                None => back.scan(table, None, &[])?,
            };
            (back.schema(table)?, Box::new(scan.map(|rows| Ok(rows?.array().clone()))))
        }
        None => {
            let rows = SeriesRows::open(file, table, &options)?;
            (rows.columns().to_vec(), Box::new(rows))
        }
    };
    let place = || format!("{}, {table}", file.display());
    let computed = Computed::new(columns, query).at(place)?;
    let (mut printer, mut next) = (Printer::new(*format, computed.columns.clone()), 0);
    for rows in blocks {
        let (rows, first) = (rows?, next);
        next += rows.len() as u64;
        computed.apply(first..next, &rows).and_then(|rows| printer.add(&rows)).at(place)?;
        printer.write(false)?;
    }
    printer.write(true)
}
