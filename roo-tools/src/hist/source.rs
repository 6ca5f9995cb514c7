//! Reads the selected values of a column, a block at a time.

use anyhow::Result;
use hdf5_back::expr::{Expr, NumberColumn};
use hdf5_back::{Array, Context, Hdf5Back, QueryableBackend, Scalar, Type};
use roo_modules::terminal::progress_bar;
use roo_store::EventFile;
use roo_store::{Joined, Stream};

use super::Arguments;
use super::bins::Kind;
use crate::blocks::Blocks;
use crate::tables::Tables;

/// Values in a block.
const BLOCK: usize = 8192;

pub struct Source {
    place: Place,
    column: NumberColumn,
    condition: Option<Expr>,
}

enum Place {
    /// That of the column comes first.
    Streams(Vec<Stream>),
    Table(Hdf5Back, String),
}

impl Source {
    pub fn open(
        Arguments { file, stream: name, column, condition, threads, .. }: &Arguments,
    ) -> Result<Self> {
        let (column, condition) = (Expr::parse(column)?, condition.as_deref().map(Expr::parse).transpose()?);
        let options = threads.options();
        if let Some(Tables { back, .. }) = Tables::open(file, Some(name), &options)? {
            let column = column.bind_numbers(back.schema(name)?.iter().map(|it| (it.name.as_str(), &it.ty)));
            let column = column.at(|| format!("{}, table {name}", file.display()))?;
            return Ok(Self { place: Place::Table(back, name.clone()), column, condition });
        }
        let file = EventFile::open(file, &options)?;
        let leading = file.stream(name)?;
        let branches = leading.branches()?;
        let offered = || branches.iter().map(|branch| (branch.name(), branch.ty()));
        let column = column.bind_numbers(offered()).at(|| leading.place())?;
        let mut streams = vec![leading];
        // Other streams may have branches of the same names, so they are offered only if this one will not do.
        if condition.as_ref().is_some_and(|condition| condition.bind(offered()).is_err()) {
            streams.extend(file.streams()?.into_iter().filter(|other| other.name() != name));
        }
        Ok(Self { place: Place::Streams(streams), column, condition })
    }

    pub fn kind(&self) -> Kind {
        match self.column.ty() {
            Type::Scalar(Scalar::F32) => Kind::F32,
            Type::Scalar(Scalar::F64) => Kind::F64,
            _ => Kind::Whole,
        }
    }

    /// Hands every value to `take`, and shows the progress as `purpose`.
    pub fn read(&self, purpose: &'static str, mut take: impl FnMut(f64)) -> Result<()> {
        match &self.place {
            Place::Streams(streams) => self.read_events(streams, purpose, &mut take),
            Place::Table(back, table) => self.read_rows(back, table, purpose, &mut take),
        }
    }

    fn read_events(
        &self,
        streams: &[Stream],
        purpose: &'static str,
        take: &mut impl FnMut(f64),
    ) -> Result<()> {
        let (stream, input) = (&streams[0], self.column.input());
        let mut reader = stream.branch(&input.name)?.series().expect("it is stored").reader(&input.view)?;
        let select = |condition| Joined::new(streams.to_vec()).select(condition).map(Iterator::peekable);
        let mut selection = self.condition.as_ref().map(select).transpose()?;
        let bar = progress_bar(stream.entries()).with_message(purpose);

        let mut blocks = Blocks::new(0..stream.entries(), BLOCK);
        while let Some(block) = blocks.next() {
            let start = block.start;
            let mut is_selected = vec![selection.is_none(); (block.end - start) as usize];
            let is_due =
                |entry: &hdf5_back::Result<u64>| !entry.as_ref().is_ok_and(|entry| *entry >= block.end);
            while let Some(entry) = selection.as_mut().and_then(|selection| selection.next_if(is_due)) {
                is_selected[(entry? - start) as usize] = true;
            }
            let values =
                self.column.values(block.clone(), &reader.read(block.clone())?).at(|| stream.place())?;
            values
                .iter()
                .filter(|(entry, _)| is_selected[(entry - start) as usize])
                .for_each(|it| take(it.1));
            blocks.measured(values.len());
            bar.set_position(block.end);
        }
        Ok(())
    }

    fn read_rows(
        &self,
        back: &Hdf5Back,
        table: &str,
        purpose: &'static str,
        take: &mut impl FnMut(f64),
    ) -> Result<()> {
        let input = self.column.input();
        let (scan, at) = match &self.condition {
            Some(condition) => (back.scan_where(table, condition)?, input.index),
            None => (back.scan(table, Some(&[&input.name]), &[])?, 0),
        };
        let bar = progress_bar(back.size(table)?.0).with_message(purpose);
        for rows in scan {
            let rows = rows?;
            let Array::Record { fields, .. } = rows.array() else { unreachable!("rows are records") };
            self.column
                .values(0..rows.len() as u64, &fields[at])?
                .into_iter()
                .for_each(|(_, value)| take(value));
            bar.inc(rows.len() as u64);
        }
        Ok(())
    }
}
