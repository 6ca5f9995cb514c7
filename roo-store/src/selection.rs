//! Chooses events by their stored columns, before anything else is read of them.

use std::ops::Range;

use hdf5_back::Context;
use hdf5_back::expr::{Expr, Filter};

use crate::{Block, BlockSize, Column, DataSet, Error, Plan, Result, Wanted};

/// Which events of a data set are wanted. The default is all.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// An expression that they satisfy.
    pub condition: Option<String>,
    /// The positions that they lie in.
    pub entries: Option<Range<u64>>,
}

/// A [`Plan`] whose blocks have only some events selected.
#[derive(Clone)]
pub struct Selected {
    plan: Plan,
    positions: Range<u64>,
    filter: Option<Filter>,
    /// The place of the filter's first input among the plan's wanted branches.
    first_input: usize,
}

impl DataSet {
    /// Prepares to read `wanted` for the events of `selection`. Blocks take places in `wanted`.
    pub fn select(
        &self,
        selection: &Selection,
        mut wanted: Vec<Wanted>,
        size: BlockSize,
    ) -> Result<Selected> {
        let (first_input, mut filter) = (wanted.len(), None);
        if let Some(condition) = &selection.condition {
            let offered = self.offered()?;
            let bound =
                Expr::parse(condition)?.bind(offered.iter().map(|column| (column.name(), column.ty())));
            let inputs = filter.insert(bound.at(|| self.place())?).inputs().iter();
            wanted.extend(
                inputs.map(|input| Wanted { view: input.view.clone(), ..offered[input.index].into() }),
            );
        }
        let positions = selection.entries.clone().unwrap_or(self.positions());
        Ok(Selected { plan: self.plan(wanted, size)?, positions, filter, first_input })
    }

    /// The columns that an expression may name. A sync branch is offered for the leading stream only.
    pub fn offered(&self) -> Result<Vec<&Column>> {
        let columns = self.columns()?;
        let leading: Vec<_> =
            columns.iter().filter(|it| it.stream == 0 && it.is_sync).map(Column::name).collect();
        Ok(columns.iter().filter(|it| it.stream == 0 || !leading.contains(&it.name())).collect())
    }
}

impl Selected {
    /// What is read.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The positions that the selected events lie in.
    pub fn positions(&self) -> Range<u64> {
        self.positions.clone()
    }

    /// Leaves only the events of the selection selected in `block`, which is one of the plan's.
    pub fn apply(&self, block: &mut Block) -> Result<()> {
        let Some(filter) = &self.filter else { return Ok(()) };
        let inputs = (self.first_input..self.plan.wanted().len()).map(|wanted| block.read(wanted));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let verdicts = filter.evaluate(block.positions(), &inputs).at(|| self.plan.data().place())?;
        block.retain(&verdicts);
        Ok(())
    }

    /// Like [`Plan::map`], for the selected events. At the end it warns of streams that lacked some.
    pub fn map<S, T: Send, E: From<Error> + Send>(
        &self,
        start: impl Fn() -> Result<S, E> + Sync,
        work: impl Fn(&mut S, &mut Block) -> Result<T, E> + Sync,
        sink: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        let work = |state: &mut S, block: &mut Block| {
            self.apply(block)?;
            work(state, block)
        };
        self.plan.map(self.positions(), start, work, sink)?;
        self.plan.warn_of_unmatched();
        Ok(())
    }
}
