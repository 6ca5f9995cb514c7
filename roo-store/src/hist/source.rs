//! Where the points of histograms come from.

use std::ops::Range;

use hdf5_back::{Column, Hdf5Back, QueryableBackend};
use roo_arrays::Context;
use roo_arrays::expr::{Offer, Points, Program, Query};

use crate::{Block, Result, Selected};

pub trait Source {
    fn program(&self) -> &Program;

    /// Hands each block's points to `add`, with what `start` has made of its first position, and that to `join`, in
    /// the order of the blocks.
    fn read<T: Send>(
        &self,
        start: impl Fn(u64) -> T + Sync,
        add: impl Fn(&mut T, Points) + Sync,
        join: impl FnMut(T) -> Result<()>,
    ) -> Result<()>;

    /// Runs after the last pass.
    fn finish(&self) {}
}

impl Source for Selected {
    fn program(&self) -> &Program {
        Selected::program(self).expect("it has a fill")
    }

    fn read<T: Send>(
        &self,
        start: impl Fn(u64) -> T + Sync,
        add: impl Fn(&mut T, Points) + Sync,
        join: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let work = |(): &mut (), block: &mut Block| {
            let mut part = start(block.positions().start);
            self.evaluate(block, &mut |points| add(&mut part, points)).map(|_| part)
        };
        self.plan().forget_unmatched();
        self.plan().map(self.positions(), || Ok(()), work, join)
    }

    fn finish(&self) {
        self.plan().warn_of_unmatched();
    }
}

pub struct Table<'a> {
    back: &'a Hdf5Back,
    name: &'a str,
    columns: Vec<Column>,
    program: Program,
    rows: Range<u64>,
}

impl<'a> Table<'a> {
    pub fn new(back: &'a Hdf5Back, name: &'a str, query: &Query, rows: Option<Range<u64>>) -> Result<Self> {
        let columns = back.schema(name)?;
        let offers = Vec::from_iter(columns.iter().map(|column| Offer::new(&column.name, &column.ty)));
        let program = query.bind(&offers).at(|| format!("table {name}"))?;
        Ok(Self { back, name, columns, program, rows: rows.unwrap_or(0..u64::MAX) })
    }
}

impl Source for Table<'_> {
    fn program(&self) -> &Program {
        &self.program
    }

    fn read<T: Send>(
        &self,
        start: impl Fn(u64) -> T + Sync,
        add: impl Fn(&mut T, Points) + Sync,
        mut join: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let inputs = self.program.inputs();
        let names = Vec::from_iter(inputs.iter().map(|input| input.name.as_str()));
        let (mut scan, mut first) = (self.back.scan(self.name, Some(&names), &[])?, 0);
        while first < self.rows.end
            && let Some(rows) = scan.next().transpose()?
        {
            let next = first + rows.len() as u64;
            let wanted = self.rows.start.clamp(first, next)..self.rows.end.clamp(first, next);
            let within = [(wanted.start - first) as usize..(wanted.end - first) as usize];
            let arrays = inputs.iter().zip(rows.array().children());
            let arrays =
                arrays.map(|(it, array)| array.take(&within).into_view(&self.columns[it.index].ty, &it.view));
            let mut part = start(first);
            let outcome =
                self.program.evaluate(&wanted, &Vec::from_iter(arrays), &mut |points| add(&mut part, points));
            outcome.at(|| format!("table {}", self.name))?;
            join(part)?;
            first = next;
        }
        Ok(())
    }
}
