//! Streams the rows of a table that meet some conditions. Only those rows are decoded, and only their values fetched.

use roo_arrays::expr::{Expr, Filter};

use super::order::{compare, sort};
use super::rows::find_column;
use super::table::Table;
use crate::budget::{Budget, MAX_BATCH_BYTES, MAX_READ_BYTES};
use crate::cells::{Cell, Fetch, Unpacker};
use crate::chunks::ChunkReader;
use crate::{Array, Column, Cond, Context, ErrorKind, Op, Result, Rows, Scalar, Scan, Type, Value};

/// Bytes of rows that are read at a time. They should stay in the processor's cache.
const BATCH_BYTES: usize = 128 << 10;

struct Scanner {
    table: Table,
    /// The places of the columns asked for.
    wanted: Vec<usize>,
    /// The filter comes first, because its errors count rows from the start of the table.
    filter: Option<Filter>,
    tests: Vec<Test>,
    chunks: ChunkReader,
    stores: Box<dyn Fetch>,
    next: u64,
    /// Rows per batch. It shrinks where their values are large.
    batch_len: u64,
}

struct Test {
    column: usize,
    op: Op,
    operand: Array,
}

pub(super) fn start(
    table: Table,
    columns: Option<&[&str]>,
    conds: &[Cond],
    expr: Option<&Expr>,
) -> Result<Scan> {
    let offered = table.columns.iter().map(|column| (column.name.as_str(), &column.ty));
    let filter = expr.map(|expr| expr.bind(offered)).transpose().at(|| table.place())?;
    let wanted = match columns {
        Some(names) => {
            names.iter().zip(0..).map(|(name, at)| find_column(&table.columns, name, at)).collect()
        }
        None => Ok((0..table.columns.len()).collect()),
    };
    let tests = conds.iter().map(|cond| Test::new(&table.columns, cond)).collect::<Result<Vec<_>>>();
    let (wanted, mut tests) = (wanted.at(|| table.place())?, tests.at(|| table.place())?);
    // Tests that need no store go first.
    tests.sort_by_key(|test| table.row.children()[test.column].stores().len());
    Ok(Box::new(Scanner {
        wanted,
        filter,
        tests,
        chunks: table.rows()?,
        stores: table.stores(),
        next: 0,
        batch_len: full_batch(&table.row),
        table,
    }))
}

fn full_batch(row: &Cell) -> u64 {
    BATCH_BYTES.div_ceil(row.width) as u64
}

impl Test {
    fn new(columns: &[Column], Cond { column, op, value }: &Cond) -> Result<Self> {
        let column = find_column(columns, column, 0)?;
        let ty = &columns[column].ty;
        let is_number = matches!(ty, Type::Scalar(scalar) if *scalar != Scalar::Bool);
        // A number that the column cannot hold still compares with those it does.
        let operand = value.to_array(ty).or_else(|misfit| match *value {
            Value::Int(int) if is_number && i64::try_from(int).is_ok() => {
                value.to_array(&Type::Scalar(Scalar::I64))
            }
            Value::Int(int) if is_number => Value::Float(int as f64).to_array(&Type::Scalar(Scalar::F64)),
            Value::Float(_) if is_number => value.to_array(&Type::Scalar(Scalar::F64)),
            _ => Err(misfit),
        });
        let mut operand = operand.at(|| columns[column].place())?;
        sort(ty, &mut operand);
        Ok(Self { column, op: *op, operand })
    }
}

impl Iterator for Scanner {
    type Item = Result<Rows>;

    fn next(&mut self) -> Option<Result<Rows>> {
        while self.next < self.chunks.len() {
            let count = self.batch_len.min(self.chunks.len() - self.next);
            match self.read(count) {
                Ok(Some(rows)) => {
                    self.next += count;
                    self.batch_len = full_batch(&self.table.row).min(count + count.div_ceil(8));
                    if !rows.is_empty() {
                        return Some(Ok(rows));
                    }
                }
                Ok(None) if count > 1 => self.batch_len = count.div_ceil(4),
                failed => {
                    let cause = format!("row {} has more than {} GiB", self.next, MAX_READ_BYTES >> 30);
                    self.next = u64::MAX;
                    return Some(Err(failed
                        .err()
                        .unwrap_or(ErrorKind::Unsupported.because(cause).at(self.table.place()))));
                }
            }
        }
        None
    }
}

impl Scanner {
    /// Those of the next `count` rows that pass, or `None` if their values are too large for one batch.
    fn read(&mut self, count: u64) -> Result<Option<Rows>> {
        let Self { table, wanted, filter, tests, chunks, stores, next, .. } = self;
        let (width, mut rows) = (table.row.width, Vec::<u8>::new());
        chunks.read(*next..*next + count, &mut rows)?;
        let mut budget = Budget::new(if count > 1 { MAX_BATCH_BYTES } else { MAX_READ_BYTES });
        let mut unpacker = Unpacker { stores: &mut **stores, budget: &mut budget };
        let mut column = |at: usize, rows: &[u8], sorted: bool| table.unpack(at, rows, &mut unpacker, sorted);
        let sorted = table.is_sorted();
        if let Some(filter) = filter {
            let inputs = filter.inputs().iter().map(|input| {
                let whole = column(input.index, &rows, sorted)?;
                Ok(whole.map(|whole| whole.into_view(&table.columns[input.index].ty, &input.view)))
            });
            let Some(inputs) = inputs.collect::<Result<Option<Vec<_>>>>()? else { return Ok(None) };
            let passes = filter.evaluate(*next..*next + count, &inputs).at(|| table.place())?;
            retain(&mut rows, width, |row| passes[row]);
        }
        for Test { column: at, op, operand } in tests {
            let (Some(values), ty) = (column(*at, &rows, true)?, &table.columns[*at].ty) else {
                return Ok(None);
            };
            retain(&mut rows, width, |row| op.holds(compare::<false>(ty, (&values, row), (operand, 0))));
        }
        let fields = wanted.iter().map(|&at| column(at, &rows, sorted)).collect::<Result<Option<_>>>()?;
        Ok(fields.map(|fields| Rows {
            table: table.name.clone(),
            columns: wanted.iter().map(|&at| table.columns[at].clone()).collect(),
            values: Array::Record { len: rows.len() / width, fields },
        }))
    }
}

fn retain(rows: &mut Vec<u8>, width: usize, passes: impl Fn(usize) -> bool) {
    let mut kept = 0;
    for row in (0..rows.len() / width).filter(|&row| passes(row)) {
        rows.copy_within(row * width..(row + 1) * width, kept);
        kept += width;
    }
    rows.truncate(kept);
}
