//! Queries, and the programs that they become.

use std::borrow::Borrow;
use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use super::bind::{Plan, takes_objects};
use super::graph::{Id, Op, Step};
use super::offer::{Views, bare};
use super::parse::{Part, Syntax};
use super::run::{Batch, Stop};
use super::{Define, Expr, Input, LumiMask, Offer};
use crate::{Array, ErrorKind, Result, Scalar, Type};

/// The most events in a batch.
const MAX_BATCH: usize = 4096;

/// The rows wanted in the longest column of a batch, so that its columns stay in the processor's cache.
const BATCH_ROWS: usize = 16_384;

/// Everything that is asked of some events in one pass.
///
/// ```
/// use roo_arrays::expr::{Expr, Offer, Query};
/// use roo_arrays::{Array, Type};
///
/// let ty = Type::of::<Vec<f32>>()?;
/// let query = Query {
///     defines: vec!["hard = pt[pt > 20]".parse()?],
///     condition: Some(Expr::parse("len(hard) > 0")?),
///     values: vec![Expr::parse("sum(hard)")?],
///     ..Query::default()
/// };
/// let program = query.bind(&[Offer::new("pt", &ty)])?;
///
/// let mut pt = Array::new(&ty);
/// pt.push(&vec![5.0f32])?;
/// pt.push(&vec![30.0f32, 10.0, 25.0])?;
/// let outcome = program.evaluate(&(0..2), &[pt], &mut |_| ())?;
/// assert_eq!(outcome.selected, [false, true]);
/// assert_eq!(outcome.values[0].get::<f64>(0)?, 55.0);
/// # Ok::<(), roo_arrays::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Query {
    /// Each may use those before it.
    pub defines: Vec<Define>,
    /// Selects luminosity blocks.
    pub lumis: Option<Arc<LumiMask>>,
    /// Selects events.
    pub condition: Option<Expr>,
    /// What to compute for each selected event.
    pub values: Vec<Expr>,
    /// The histograms to fill from the selected events.
    pub fills: Vec<Fill>,
}

/// What goes into a histogram. Lists are paired item by item, and a single value goes with every item.
#[derive(Clone, Debug, Default)]
pub struct Fill {
    /// The value for each axis.
    pub axes: Vec<Expr>,
    /// The weight, unless it is 1.
    pub weight: Option<Expr>,
}

impl Query {
    /// Whether it might follow references. If not, the offers need no targets.
    pub fn may_follow_references(&self) -> bool {
        let follows = |syntax: &Syntax| match syntax {
            Syntax::Path(_, parts) => parts.iter().any(|(_, part)| matches!(part, Part::Follow(_))),
            Syntax::Call(name, _) => takes_objects(name),
            _ => false,
        };
        self.exprs().any(|expr| expr.root.any(&follows))
    }

    /// The names that it uses, each also with the member that follows it, as `a.b`.
    pub fn names(&self) -> Vec<String> {
        let names = RefCell::new(Vec::new());
        let note = |syntax: &Syntax| {
            match syntax {
                Syntax::Name(name) => names.borrow_mut().push(name.clone()),
                Syntax::Path(first, parts) => {
                    if let (Syntax::Name(name), Some((_, Part::Field(member)))) =
                        (&first.syntax, parts.first())
                    {
                        names.borrow_mut().push(format!("{name}.{member}"));
                    }
                }
                _ => {}
            }
            false
        };
        self.exprs().any(|expr| expr.root.any(&note));
        names.into_inner()
    }

    fn exprs(&self) -> impl Iterator<Item = &Expr> {
        let fills = self.fills.iter().flat_map(|fill| fill.axes.iter().chain(&fill.weight));
        self.defines.iter().map(|define| &define.expr).chain(&self.condition).chain(&self.values).chain(fills)
    }

    /// Checks the names and the types. An error gives the position in the expression.
    pub fn bind(&self, offers: &[Offer]) -> Result<Program> {
        let (plan, mut graph) = Plan::new(self, offers)?;
        let roots = || plan.checked.iter().copied().chain(plan.condition);
        let is_needed = graph.needed(roots());
        let mut views = Views { graph: &graph, is_needed: &is_needed, moved: Default::default() };
        let inputs = views.inputs(offers);
        for (id, at) in views.moved {
            graph.steps[id].op = Op::Field(at);
        }

        // A column is dropped after its last use. Places hold no data, and results are copied from them.
        let mut is_kept = Vec::from_iter(
            graph.steps.iter().map(|it| matches!(it.op, Op::Input(_) | Op::Field(_) | Op::Items)),
        );
        roots().for_each(|root| is_kept[root] = true);
        let mut order = Vec::new();
        for id in (0..graph.steps.len()).rev().filter(|&id| is_needed[id]) {
            let last_uses =
                graph.steps[id].args.iter().filter(|&&arg| !std::mem::replace(&mut is_kept[arg], true));
            order.push((id, last_uses.copied().collect()));
        }
        order.reverse();
        Ok(Program { inputs, steps: graph.steps, order, plan })
    }
}

/// A checked [`Query`], which has an example. Any number of threads may use it at once.
#[derive(Clone, Debug)]
pub struct Program {
    pub(super) inputs: Vec<Input>,
    pub(super) steps: Vec<Step>,
    /// The steps to take, each with the columns that are not needed after it.
    pub(super) order: Vec<(Id, Vec<Id>)>,
    pub(super) plan: Plan,
}

/// What one of a query's values is.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Output {
    /// Its type, where it is not missing. Computed numbers are `i64` or `f64`.
    pub ty: Type,
    /// Whether it may be missing.
    pub is_optional: bool,
    /// The offers that its references come from. They name their targets by the numbers of those branches.
    pub references: Vec<usize>,
}

/// What a [`Program`] needs to know of the events besides their values. A range of entries is the simplest.
pub trait Events {
    /// How many there are.
    fn count(&self) -> usize;

    /// The place in the data set of the event in `row`.
    fn entry(&self, row: usize) -> u64;

    /// The offer that holds what the references of the offer `source` call `collection`, for the event in `row`.
    fn target(&self, row: usize, source: usize, collection: u8) -> Option<usize> {
        let _ = (row, source, collection);
        None
    }
}

impl Events for Range<u64> {
    fn count(&self) -> usize {
        self.end.saturating_sub(self.start) as usize
    }

    fn entry(&self, row: usize) -> u64 {
        self.start + row as u64
    }
}

/// What a [`Program`] has made of some events.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// For each event, whether it is selected.
    pub selected: Vec<bool>,
    /// Each of the query's values, for the selected events. If some are missing, it is an option of its type.
    pub values: Vec<Array>,
}

/// Some points for a histogram, as [`Histogram::fill_all`](crate::Histogram::fill_all) takes them.
///
/// A point with a missing value is left out, and a missing weight is NaN. An `f32` on an axis comes as the greatest
/// `f64` that rounds to it, so that the `f32` 0.7 is in the bin from 0.7, as it passes `>= 0.7`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Points<'a> {
    /// The place of the histogram among the query's fills.
    pub fill: usize,
    /// The values for each axis.
    pub axes: &'a [&'a [f64]],
    /// The weights, unless all are 1 and there is an axis.
    pub weights: Option<&'a [f64]>,
}

impl Program {
    /// What must be read, in the order of the offer.
    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    /// What each of the query's values is.
    pub fn outputs(&self) -> &[Output] {
        &self.plan.outputs
    }

    /// What the values for each axis of fill number `fill` are, before they become `f64`.
    pub fn axes(&self, fill: usize) -> Vec<Scalar> {
        self.plan.fills[fill].axes.iter().map(|(_, scalar)| *scalar).collect()
    }

    /// Selects among `events`, computes the values, and hands `take` the points of the fills, in order.
    ///
    /// `arrays` holds the events for each of [`inputs`](Self::inputs), as its view or as an option of it. An error
    /// in a step names the first entry that has one.
    pub fn evaluate(
        &self,
        events: &dyn Events,
        arrays: &[impl Borrow<Array>],
        take: &mut dyn FnMut(Points),
    ) -> Result<Outcome> {
        let arrays = Vec::from_iter(arrays.iter().map(Borrow::borrow));
        self.check(events.count(), &arrays)?;
        let empty = |output: &Output| Array::new(&Type::Option(output.ty.clone().into()));
        let mut outcome = Outcome {
            selected: Vec::with_capacity(events.count()),
            values: self.outputs().iter().map(empty).collect(),
        };
        let mut batch = Batch::new(self, events, &arrays);
        let mut size = MAX_BATCH / 16;
        while outcome.selected.len() < events.count() {
            let rows = outcome.selected.len()..events.count().min(outcome.selected.len() + size);
            match batch.run(rows.clone()) {
                Ok(longest) => {
                    batch.deliver(&mut outcome, take)?;
                    size = (rows.len() * BATCH_ROWS / longest.max(1))
                        .midpoint(size)
                        .clamp(1, MAX_BATCH.min(2 * size));
                }
                Err(Stop::Failed(error)) if rows.len() == 1 => {
                    return Err(error.at(format!("entry {}", events.entry(rows.start))));
                }
                // Halving also finds the entry of a fault.
                Err(_) => size = rows.len() / 2,
            }
        }
        for value in &mut outcome.values {
            if let Array::Option { index, items } = value
                && index.len() == items.len()
            {
                *value = std::mem::replace(items, Array::new(&Type::UNIT));
            }
        }
        Ok(outcome)
    }

    fn check(&self, count: usize, arrays: &[&Array]) -> Result<()> {
        if arrays.len() != self.inputs.len() {
            let cause = format!("the expression needs {} arrays, not {}", self.inputs.len(), arrays.len());
            return Err(ErrorKind::Mismatch.because(cause));
        }
        let misfit = self.inputs.iter().zip(arrays).find(|(input, array)| {
            let model = Array::new(bare(&input.view));
            array.len() != count || !is_like(without_options(array), &model)
        });
        misfit.map_or(Ok(()), |(input, _)| {
            Err(ErrorKind::Mismatch
                .because(format!("expected {count} values of {}", input.view))
                .at(&input.name))
        })
    }
}

fn without_options(array: &Array) -> &Array {
    if let Array::Option { items, .. } = array { without_options(items) } else { array }
}

/// Whether two arrays are of one type. Unlike [`Array::fits`], this looks at no values.
fn is_like(array: &Array, model: &Array) -> bool {
    let is_same = match (array, model) {
        (Array::Scalars(own, _), Array::Scalars(wanted, _)) => own == wanted,
        (Array::Fixed { size, .. }, Array::Fixed { size: wanted, .. }) => size == wanted,
        _ => std::mem::discriminant(array) == std::mem::discriminant(model),
    };
    let (children, models) = (array.children(), model.children());
    is_same && children.len() == models.len() && children.iter().zip(models).all(|(a, b)| is_like(a, b))
}
