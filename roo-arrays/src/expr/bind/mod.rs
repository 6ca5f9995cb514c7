//! Checks the types in parsed expressions, and turns them into steps of a graph.

mod functions;
mod lists;
mod names;
mod numbers;
mod output;
mod scope;
mod value;
mod vectors;

use std::fmt::Display;

pub use functions::takes_objects;
pub use output::{Layout, Plan, PointColumns};
use scope::Scope;
use value::{Sort, Value};

use super::graph::{Constant, Graph, Id, Math, Op};
use super::parse::{Node, Part, Syntax};
use super::{Define, Expr, MAX_NESTING, Offer};
use crate::{Error, ErrorKind, Result, Scalar};

/// The most steps, needed or not, and the most pieces of syntax bound, with each use of a definition.
const MAX_WORK: usize = 1 << 19;

/// The deepest recursion, through syntax and definitions.
const MAX_DEPTH: usize = 4 * MAX_NESTING;

/// The most parts in one value.
const MAX_PARTS: usize = 4096;

pub struct Binder<'b> {
    graph: Graph,
    offers: &'b [Offer<'b>],
    defines: &'b [Define],
    /// For each definition, whether [`is_costly`](Self::is_costly).
    is_costly: Vec<bool>,
    /// The number of definitions that may be used.
    visible: usize,
    scopes: Vec<Scope>,
    /// Whether only one value will do: in a condition, outside any call, index or comprehension.
    needs_one: bool,
    /// Whether an error has been given its position.
    has_failed: bool,
    depth: usize,
    work: usize,
}

impl<'b> Binder<'b> {
    fn new(offers: &'b [Offer<'b>], defines: &'b [Define]) -> Result<Self> {
        let mut graph = Graph::new();
        let events = graph.add(Op::Events, &[]);
        let scopes = vec![Scope::new(graph.add(Op::Rows, &[events]))];
        let mut binder = Self {
            graph,
            offers,
            defines,
            is_costly: Vec::new(),
            visible: 0,
            scopes,
            needs_one: false,
            has_failed: false,
            depth: 0,
            work: 0,
        };
        (0..defines.len()).try_for_each(|at| binder.check_definition(at))?;
        binder.forget_definitions();
        Ok(binder)
    }

    fn add(&mut self, op: Op, args: &[Id]) -> Id {
        self.work += 1;
        self.graph.add(op, args)
    }

    fn expression(&mut self, expr: &Expr, needs_one: bool) -> Result<Value> {
        self.inside(expr, needs_one, |binder| binder.value(&expr.root))
    }

    /// Calls `work`, whose positions are those of `expr`.
    fn inside<T>(
        &mut self,
        expr: &Expr,
        needs_one: bool,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let site = std::mem::replace(&mut self.graph.site, (expr.source.clone(), expr.root.at));
        let outside = std::mem::replace(&mut self.needs_one, needs_one);
        let result = work(self);
        (self.graph.site, self.needs_one) = (site, outside);
        result
    }

    /// Calls `work`, whose steps and errors belong to the position `at`.
    fn at<T>(&mut self, at: usize, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.graph.site.1 = at;
        work(self).map_err(|error| match std::mem::replace(&mut self.has_failed, true) {
            true => error,
            false => error.at(self.graph.site.0.place(at)),
        })
    }

    fn value(&mut self, node: &Node) -> Result<Value> {
        self.work += 1;
        self.depth += 1;
        let value = if self.depth <= MAX_DEPTH { Some(self.hoisted(node)?) } else { None };
        self.depth -= 1;
        self.bounded(node.at, value)
    }

    fn bounded(&mut self, at: usize, value: Option<Value>) -> Result<Value> {
        match value {
            Some(value) if self.work < MAX_WORK && value.is_within(&mut MAX_PARTS.clone(), MAX_DEPTH) => {
                Ok(value)
            }
            _ => self
                .at(at, |_| refuse("with its definitions written out, this is too large or nests too deep")),
        }
    }

    /// Binds nodes whose values may be lists.
    fn arguments(&mut self, nodes: &[Node]) -> Result<Vec<Value>> {
        let needs_one = std::mem::take(&mut self.needs_one);
        let values = nodes.iter().map(|node| self.value(node)).collect();
        self.needs_one = needs_one;
        values
    }

    /// Each case is a function of its own, which keeps the frames of the recursion small.
    fn dispatch(&mut self, node: &Node) -> Result<Value> {
        match &node.syntax {
            Syntax::Number(text) => Ok(Value::Literal(text.as_str().into())),
            Syntax::Text(text) => Ok(Value::Quoted(text.as_str().into())),
            Syntax::Bool(value) => {
                Ok(Value::leaf(self.add(Op::Constant(Constant::Bool(*value)), &[]), Scalar::Bool))
            }
            Syntax::Name(_) => self.path(node, &[]),
            Syntax::Path(first, parts) => self.path(first, parts),
            Syntax::Not(inner) => self.each_of(node.at, &[inner], &|binder, it| {
                let bools = binder.bools(&it[0])?;
                Ok(Value::leaf(binder.add(Op::Not, &[bools]), Scalar::Bool))
            }),
            Syntax::Negate(inner) => {
                self.each_of(node.at, &[inner], &|binder, it| binder.math(Math::Negate, &it[0]))
            }
            Syntax::Compare(left, comparison, right) => {
                self.each_of(node.at, &[left, right], &|binder, it| {
                    binder.compare(&it[0], *comparison, &it[1])
                })
            }
            Syntax::Arithmetic(first, rest) => {
                rest.iter().try_fold(self.value(first)?, |left, (operator, at, right)| {
                    let sides = [left, self.value(right)?];
                    self.at(*at, |binder| {
                        binder.each(&sides, &|binder, it| binder.operate(*operator, &it[0], &it[1]))
                    })
                })
            }
            Syntax::Logic(decides, operands) => self.logic(*decides, operands),
            Syntax::Either(nodes) => {
                self.sides(nodes).and_then(|values| self.at(node.at, |binder| binder.either(&values)))
            }
            Syntax::Call(name, arguments) => self.call_with(node.at, name, arguments),
            Syntax::Comprehension(item, clauses) => {
                let needs_one = std::mem::take(&mut self.needs_one);
                self.comprehension(item, clauses).inspect(|_| self.needs_one = needs_one)
            }
        }
    }

    fn each_of(
        &mut self,
        at: usize,
        nodes: &[&Node],
        work: &dyn Fn(&mut Self, &[Value]) -> Result<Value>,
    ) -> Result<Value> {
        let values = nodes.iter().map(|node| self.value(node)).collect::<Result<Vec<_>>>()?;
        self.at(at, |binder| binder.each(&values, work))
    }

    fn call_with(&mut self, at: usize, name: &str, nodes: &[Node]) -> Result<Value> {
        let arguments = match (name, nodes) {
            ("abs" | "sqrt", [only]) => vec![self.value(only)?],
            _ => self.arguments(nodes)?,
        };
        self.at(at, |binder| match &arguments[..] {
            // The lengths of the inner lists could not be the one value that is needed.
            [list]
                if name == "len"
                    && binder.needs_one
                    && list.sort() == Sort::List
                    && !binder.list(list)?.is_passage =>
            {
                binder.outer_len(list)
            }
            _ => binder.call(name, &arguments),
        })
    }

    fn path(&mut self, first: &Node, parts: &[(usize, Part)]) -> Result<Value> {
        let (mut value, used) = match &first.syntax {
            Syntax::Name(name) => self.at(first.at, |binder| binder.resolve(name, parts))?,
            _ => (self.arguments(std::slice::from_ref(first))?.remove(0), 0),
        };
        for (at, part) in &parts[used..] {
            let next = match part {
                Part::Field(name) => self.at(*at, |binder| binder.field(&value, name)),
                Part::Follow(name) => self.at(*at, |binder| binder.follow(&value, name)),
                Part::Index(key) => {
                    let key = self.arguments(std::slice::from_ref(key))?.remove(0);
                    self.at(*at, |binder| binder.index(&value, &key))
                }
            };
            value = self.bounded(*at, Some(next?))?;
        }
        Ok(value)
    }
}

fn refuse<T>(cause: impl Display) -> Result<T> {
    Err(ErrorKind::Invalid.because(cause))
}

/// Says that there is no `what` called `name`, with the names that are near it, or else the first few.
fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
    const NEAR: usize = 3;
    const LISTED: usize = 8;
    let known = Vec::from_iter(known);
    let distance = |other: &str| match other.rsplit_once('.') {
        Some((_, member)) if member == name => 0,
        _ => strsim::osa_distance(&name.to_lowercase(), &other.to_lowercase()),
    };
    let least =
        known.iter().map(|other| distance(other)).min().filter(|&it| it <= name.chars().count().div_ceil(3));
    let near = known.iter().filter(|other| Some(distance(other)) == least).take(NEAR);
    let hint = match (Vec::from_iter(near.map(|other| format!("{other:?}"))), known.len()) {
        (near, _) if !near.is_empty() => format!("; did you mean {}?", near.join(" or ")),
        (_, 0) => String::new(),
        (_, ..=LISTED) => format!(" (known: {})", known.join(", ")),
        (_, all) => format!(" (known: {} and {} more)", known[..LISTED].join(", "), all - LISTED),
    };
    ErrorKind::NotFound.because(format!("no {what} {name:?}{hint}"))
}
