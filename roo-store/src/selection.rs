//! Chooses events by their stored columns, and computes values from those, before anything else is read of them.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use roo_arrays::Context;
use roo_arrays::expr::{Events, Expr, LumiMask, Offer, Points, Program, Query};

use crate::targets::Links;
use crate::{
    Block, BlockSize, Column, DataSet, Error, ErrorKind, Lost, Plan, Positions, Result, Values, Wanted,
};

/// Which events of a data set are wanted. The default is all.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Names for expressions, each as `NAME = EXPR`. Later ones, the condition and what is computed may use them.
    pub defines: Vec<String>,
    /// An expression that the events satisfy.
    pub condition: Option<String>,
    /// A file with the [luminosity blocks](LumiMask) that they lie in.
    pub lumis: Option<PathBuf>,
    /// The positions that they lie in.
    pub entries: Option<Range<u64>>,
}

impl Selection {
    /// Checks the syntax and reads the mask. The query has nothing to compute yet.
    pub fn query(&self) -> Result<Query> {
        let condition = |text| Expr::parse_as("the condition", text);
        Ok(Query {
            defines: self.defines.iter().map(|define| define.parse()).collect::<Result<_>>()?,
            lumis: self.lumis.as_deref().map(LumiMask::read).transpose()?.map(Arc::new),
            condition: self.condition.as_deref().map(condition).transpose()?,
            ..Query::default()
        })
    }
}

/// A [`Plan`] whose blocks have only some events selected.
#[derive(Clone)]
pub struct Selected {
    plan: Plan,
    positions: Range<u64>,
    /// `None` if it would have nothing to do.
    program: Option<Arc<Program>>,
    /// The place of the program's first input among the plan's wanted branches.
    first_input: usize,
    follows_references: bool,
}

impl DataSet {
    /// Prepares to read `wanted` for the events of `selection`. Blocks take places in `wanted`.
    pub fn select(&self, selection: &Selection, wanted: Vec<Wanted>, size: BlockSize) -> Result<Selected> {
        self.compute(&selection.query()?, selection.entries.clone(), wanted, size)
    }

    /// Like [`select`](Self::select), for a `query` that also has values or fills, within the positions `entries`.
    pub fn compute(
        &self,
        query: &Query,
        entries: Option<Range<u64>>,
        wanted: Vec<Wanted>,
        size: BlockSize,
    ) -> Result<Selected> {
        self.compute_streams(query, entries, &[], wanted, size)
    }

    /// Like [`compute`](Self::compute), but blocks also have the entries of `streams`, as from
    /// [`plan_streams`](Self::plan_streams).
    pub fn compute_streams(
        &self,
        query: &Query,
        entries: Option<Range<u64>>,
        streams: &[usize],
        mut wanted: Vec<Wanted>,
        size: BlockSize,
    ) -> Result<Selected> {
        let Query { defines, lumis, condition, values, fills } = query;
        let is_idle =
            lumis.is_none() && condition.is_none() && defines.len() + values.len() + fills.len() == 0;
        let (first_input, mut program, mut follows_references) = (wanted.len(), None, false);
        if !is_idle {
            let (offered, offers) = self.offers(query)?;
            follows_references = offers.iter().any(|offer| !offer.targets.is_empty());
            let inputs = program
                .insert(Arc::new(query.bind(&offers).map_err(|error| self.explain(query, error))?))
                .inputs()
                .iter();
            wanted.extend(
                inputs.map(|input| Wanted { view: input.view.clone(), ..offered[input.index].into() }),
            );
        }
        let positions = entries.unwrap_or(self.positions());
        Ok(Selected {
            plan: self.plan_streams(streams, wanted, size)?,
            positions,
            program,
            first_input,
            follows_references,
        })
    }

    /// The columns that an expression may name. A sync branch is offered for the leading stream only.
    pub fn offered(&self) -> Result<Vec<&Column>> {
        let columns = self.columns()?;
        let leading: Vec<_> =
            columns.iter().filter(|it| it.stream == 0 && it.is_sync).map(Column::name).collect();
        Ok(columns.iter().filter(|it| it.stream == 0 || !leading.contains(&it.name())).collect())
    }

    /// The [`offered`](Self::offered) columns, and the same for `query` to be bound to.
    pub(crate) fn offers<'a>(&'a self, query: &Query) -> Result<(Vec<&'a Column>, Vec<Offer<'a>>)> {
        let (columns, streams) = (self.offered()?, self.stream_names());
        let offer = |column: &&'a Column| Offer {
            stream: streams[column.stream],
            is_optional: column.outline.optional,
            is_preferred: column.stream == 0 && self.reading().leading.is_some(),
            fault: column.check_readable().err(),
            ..Offer::new(column.name(), column.ty())
        };
        let mut offers = Vec::from_iter(columns.iter().map(offer));
        if query.may_follow_references() && columns.iter().any(|column| column.ty().has_references()) {
            offers
                .iter_mut()
                .zip(self.targets(&columns)?)
                .for_each(|(offer, targets)| offer.targets = targets);
        }
        Ok((columns, offers))
    }

    /// Gives an error in binding `query` its place. A name may be unknown because its ROOT branch cannot be decoded.
    pub(crate) fn explain(&self, query: &Query, error: Error) -> Error {
        let stream = self.open_stream(0, 0).ok().filter(|_| error.kind() == ErrorKind::NotFound);
        let reason =
            stream.and_then(|stream| query.names().iter().find_map(|name| stream.why_unlisted(name)));
        reason.unwrap_or_else(|| error.at(self.place()))
    }
}

impl Selected {
    /// Leaves out the events that damage has made unreadable, and gives those. It reads all events once.
    pub fn salvage(&mut self) -> Result<Vec<Lost>> {
        let (plan, lost) = self.plan.salvage(self.positions())?;
        self.plan = plan;
        Ok(lost)
    }

    /// What is read.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The positions that the selected events lie in.
    pub fn positions(&self) -> Range<u64> {
        self.positions.clone()
    }

    /// What is computed, unless that is nothing. It knows the types of the query's values.
    pub fn program(&self) -> Option<&Program> {
        self.program.as_deref()
    }

    /// Leaves only the events of the selection selected in `block`, which is one of the plan's.
    pub fn apply(&self, block: &mut Block) -> Result<()> {
        self.values(block).map(drop)
    }

    /// Like [`apply`](Self::apply), and gives each of the query's values for the events that are left.
    pub fn values(&self, block: &mut Block) -> Result<Vec<Values>> {
        let Some(outcome) = self.evaluate(block, &mut |_| ())? else { return Ok(Vec::new()) };
        let mut keep = outcome.selected;
        if keep.len() < block.rows() {
            let rows = block
                .selected()
                .iter()
                .flatten()
                .zip(std::mem::replace(&mut keep, vec![false; block.rows()]));
            rows.for_each(|(row, is_selected)| keep[row as usize] = is_selected);
        }
        block.retain(&keep);
        Ok(outcome.values.into_iter().map(Values::from_options).collect())
    }

    /// Runs the program on the rows of `block` that are selected, and leaves them so.
    pub(crate) fn evaluate(
        &self,
        block: &mut Block,
        take: &mut dyn FnMut(Points),
    ) -> Result<Option<roo_arrays::expr::Outcome>> {
        let Some(program) = &self.program else { return Ok(None) };
        let inputs = self.first_input..self.plan.wanted().len();
        let arrays = inputs.clone().map(|wanted| block.read_selected(wanted)).collect::<Result<Vec<_>>>()?;
        let linked =
            program.inputs().iter().map(|input| input.index).zip(inputs).filter(|_| self.follows_references);
        let events = Rows {
            positions: Positions::Range(block.positions()).pick(block.selected()),
            links: Links::new(block, linked)?,
        };
        program.evaluate(&events, &arrays, take).map(Some).at(|| self.plan.data().place())
    }

    /// The place among the plan's wanted branches of the offer `index`, which the program reads.
    pub(crate) fn wanted_for(&self, index: usize) -> usize {
        self.first_input
            + self.program().map_or(0, |it| it.inputs().partition_point(|input| input.index < index))
    }

    /// Like [`Plan::map`], for the selected events. At the end it warns of streams that lacked some.
    pub fn map<S, T: Send, E: From<Error> + Send>(
        &self,
        start: impl Fn() -> Result<S, E> + Sync,
        work: impl Fn(&mut S, &mut Block) -> Result<T, E> + Sync,
        sink: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        self.map_values(start, |state, block, _| work(state, block), sink)
    }

    /// Like [`map`](Self::map), where `work` also gets the block's [`values`](Self::values).
    pub fn map_values<S, T: Send, E: From<Error> + Send>(
        &self,
        start: impl Fn() -> Result<S, E> + Sync,
        work: impl Fn(&mut S, &mut Block, Vec<Values>) -> Result<T, E> + Sync,
        sink: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        let work = |state: &mut S, block: &mut Block| {
            let values = self.values(block)?;
            work(state, block, values)
        };
        self.plan.map(self.positions(), start, work, sink)?;
        self.plan.warn_of_unmatched();
        Ok(())
    }
}

/// The selected rows of a block.
struct Rows {
    positions: Positions,
    links: Links,
}

impl Events for Rows {
    fn count(&self) -> usize {
        self.positions.len()
    }

    fn entry(&self, row: usize) -> u64 {
        self.positions.get(row).expect("every event has a position")
    }

    fn target(&self, row: usize, source: usize, collection: u8) -> Option<usize> {
        self.links.target(row, source, collection)
    }
}
