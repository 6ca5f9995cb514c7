//! Binds a whole query, and says which columns make up each of its results.

use std::collections::BTreeSet;

use super::value::{Packed, Sort, Value};
use super::{Binder, refuse};
use crate::expr::graph::{Graph, Id, Op};
use crate::expr::parse::Syntax;
use crate::expr::{Expr, Fill, Offer, Output, Query};
use crate::{Context, Field, Result, Scalar, Type};

/// The columns that a query's results are made of.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// A bool for each event.
    pub condition: Option<Id>,
    pub outputs: Vec<Output>,
    pub layouts: Vec<Layout>,
    pub fills: Vec<PointColumns>,
    /// The columns in which a fault is an error.
    pub checked: Vec<Id>,
}

/// The columns of an array.
#[derive(Clone, Debug)]
pub enum Layout {
    Leaf(Id, Type),
    /// The offsets and the items.
    List(Id, Box<Layout>),
    /// The shape and the members.
    Record(Id, Vec<Layout>),
    /// A place, and positions in its array.
    Copy(Id, Id),
    /// The shape, and the values that are there.
    Option(Id, Box<Layout>),
}

/// The columns of a histogram's points, each with what it holds.
#[derive(Clone, Debug)]
pub struct PointColumns {
    /// Any column with a row for each point.
    pub rows: Id,
    pub axes: Vec<(Id, Scalar)>,
    pub weight: Option<(Id, Scalar)>,
}

impl Plan {
    pub fn new(query: &Query, offers: &[Offer]) -> Result<(Self, Graph)> {
        let mut binder = Binder::new(offers, &query.defines)?;
        let mut plan = Self { condition: binder.select(query)?, ..Self::default() };
        for expr in &query.values {
            binder.inside(expr, false, |binder| {
                let value = binder.value(&expr.root)?;
                binder.at(expr.root.at, |binder| binder.output(value, &mut plan))
            })?;
        }
        query.fills.iter().try_for_each(|fill| binder.points(fill, &mut plan))?;
        Ok((plan, binder.graph))
    }
}

impl Binder<'_> {
    /// Goes on with the events that `query` selects, and returns the bool that says which.
    fn select(&mut self, query: &Query) -> Result<Option<Id>> {
        let mut certified = None;
        if let Some(mask) = &query.lumis {
            let mut args = Vec::new();
            for name in ["run", "luminosityBlock"] {
                let (value, _) = self.resolve(name, &[]).at(|| "the luminosity mask")?;
                self.expect(&value, "an integer", |sort| *sort == Sort::Int).at(|| name)?;
                let leaf = self.leaf(&value)?;
                args.push(self.as_ints(&leaf));
            }
            certified = Some(Value::leaf(self.add(Op::Lumis(mask.clone()), &args), Scalar::Bool));
        }
        let Some(expr) = &query.condition else { return certified.map(|it| self.narrow(it)).transpose() };
        let operands = match &expr.root.syntax {
            Syntax::Logic(false, operands) => operands,
            _ => std::slice::from_ref(&expr.root),
        };
        self.inside(expr, true, |binder| {
            // What the operands have computed holds for every event that passes, so it is kept.
            let condition = binder.chain(false, certified, operands, &mut Vec::new())?;
            binder.at(expr.root.at, |binder| binder.narrow(condition).map(Some))
        })
    }

    fn points(&mut self, fill: &Fill, plan: &mut Plan) -> Result<()> {
        let exprs: Vec<&Expr> = fill.axes.iter().chain(&fill.weight).collect();
        let mut values = exprs.iter().map(|expr| self.expression(expr, false)).collect::<Result<Vec<_>>>()?;
        if let Some(last) = exprs.last() {
            self.graph.site = (last.source.clone(), last.root.at);
        }
        let rows = self.spread(Value::Literal("0".into()))?;
        let mut rows = self.shape(&rows)?;
        while let Some((offsets, _)) = self.align(&mut values, &|_, _| Ok(true))? {
            plan.checked.push(offsets);
            rows = self.add(Op::ItemShape, &[offsets]);
        }
        let mut axes = Vec::new();
        for (expr, value) in exprs.into_iter().zip(&values) {
            let leaf = self.leaf(value).and_then(|leaf| match value.sort() {
                Sort::Code(_) => {
                    refuse(format!("expected a number or a bool, found {}", self.describe(value)))
                }
                _ => Ok(leaf),
            });
            let leaf = leaf.at(|| expr.source.place(expr.root.at))?;
            plan.checked.push(leaf.id);
            axes.push((leaf.id, leaf.scalar()));
        }
        let weight = fill.weight.as_ref().and_then(|_| axes.pop());
        if let Some(&(id, _)) = axes.iter().chain(&weight).find(|(id, _)| !self.graph.steps[*id].is_constant)
        {
            rows = id;
        }
        plan.checked.push(rows);
        plan.fills.push(PointColumns { rows, axes, weight });
        Ok(())
    }

    fn output(&mut self, value: Value, plan: &mut Plan) -> Result<()> {
        let value = self.spread(value)?;
        let shape = self.shape(&value)?;
        let mut builder = Builder { binder: self, checked: &mut plan.checked, references: BTreeSet::new() };
        let (layout, ty) = builder.optional(&value, &BTreeSet::new())?;
        let references = builder.references.into_iter().collect();
        let is_optional = !self.graph.gaps(shape).is_empty();
        plan.outputs.push(Output { ty, is_optional, references });
        plan.layouts.push(layout);
        Ok(())
    }
}

struct Builder<'a, 'b> {
    binder: &'a mut Binder<'b>,
    checked: &'a mut Vec<Id>,
    references: BTreeSet<usize>,
}

impl Builder<'_, '_> {
    /// The layout of an option of `value`, and the type of what is there. The gaps `closed` are already left out.
    fn optional(&mut self, value: &Value, closed: &BTreeSet<Id>) -> Result<(Layout, Type)> {
        let shape = self.binder.shape(value)?;
        self.checked.push(shape);
        let has = self.binder.add(Op::Has, &[shape]);
        let present = value.clone().taken(self.binder.add(Op::Where, &[has]));
        let (layout, ty) = self.present(&present, &(closed | &self.binder.graph.gaps(shape)))?;
        Ok((Layout::Option(shape, layout.into()), ty))
    }

    /// The layout of a member or an item. It is an option only if it may be missing.
    fn part(&mut self, value: &Value, closed: &BTreeSet<Id>) -> Result<(Layout, Type)> {
        let shape = self.binder.shape(value)?;
        if self.binder.graph.gaps(shape).is_subset(closed) {
            return self.present(value, closed);
        }
        self.optional(value, closed).map(|(layout, ty)| (layout, Type::Option(ty.into())))
    }

    fn present(&mut self, value: &Value, closed: &BTreeSet<Id>) -> Result<(Layout, Type)> {
        if let (Value::Stored(place), index) = self.binder.unwrap(value) {
            let positions = self.binder.add(Op::Whole, &[place.id]);
            let positions = self.binder.gather(positions, index);
            self.checked.push(positions);
            self.references.extend(place.ty.has_references().then_some(place.offer));
            return Ok((Layout::Copy(place.id, positions), place.ty.clone()));
        }
        match value.sort() {
            Sort::List | Sort::Choice(_) | Sort::Text(Type::String) => {
                let Packed { offsets, items } = self.binder.packed(value)?;
                self.checked.push(offsets);
                let (items, ty) = self.part(&items, &BTreeSet::new())?;
                Ok((
                    Layout::List(offsets, items.into()),
                    if value.sort().is_list() { Type::list(ty) } else { Type::String },
                ))
            }
            Sort::Object => {
                let (mut layouts, mut fields) = (Vec::new(), Vec::new());
                for name in value.names() {
                    // Objects of several kinds share only the members that go together.
                    let checked = self.checked.len();
                    let Ok((layout, ty)) =
                        self.binder.field(value, name).and_then(|it| self.part(&it, closed))
                    else {
                        self.checked.truncate(checked);
                        continue;
                    };
                    layouts.push(layout);
                    fields.push(Field::new(name, ty));
                }
                let shape = self.binder.shape(value)?;
                self.checked.push(shape);
                Ok((Layout::Record(shape, layouts), Type::Struct(fields)))
            }
            sort if sort.is_leaf() => {
                let leaf = self.binder.leaf(value)?;
                self.checked.push(leaf.id);
                Ok((Layout::Leaf(leaf.id, leaf.ty.clone()), leaf.ty))
            }
            _ => refuse(format!("{} from several lists cannot be stored", self.binder.describe(value))),
        }
    }
}
