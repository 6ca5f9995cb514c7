//! The rows that an expression is evaluated for, and the names that are known there.
//!
//! The first scope is all events. A `for` opens one with a row for each item, and a condition one with fewer rows.

use std::collections::HashMap;

use super::Binder;
use super::value::{Packed, Sort, Value};
use crate::expr::Define;
use crate::expr::graph::{Id, Op};
use crate::expr::parse::{Clause, Node, Syntax};
use crate::{Result, Scalar};

/// The stack that it takes to enter a definition, in levels of syntax.
const DEFINITION_DEPTH: usize = 2;

pub struct Scope {
    /// For each row, its row in the scope before.
    index: Id,
    /// The variables of a `for`.
    variables: Vec<(String, Value)>,
    /// The definitions that have been computed for these rows, by their number.
    defined: HashMap<usize, Value>,
}

impl Scope {
    pub fn new(index: Id) -> Self {
        Self { index, variables: Vec::new(), defined: HashMap::new() }
    }
}

impl<'b> Binder<'b> {
    /// The index of every event.
    pub fn all_events(&self) -> Id {
        self.scopes[0].index
    }

    /// A `value` of scope number `scope`, for the rows of the last.
    pub fn lift(&self, value: Value, scope: usize) -> Value {
        self.scopes[scope + 1..].iter().fold(value, |value, scope| self.repeat(value, scope.index))
    }

    /// `value` with a row for each row of the last scope, even if it is a constant.
    pub fn spread(&mut self, value: Value) -> Result<Value> {
        let rows = self.scopes[self.scopes.len() - 1].index;
        Ok(if self.is_constant(&value) { Value::Leaf(self.leaf(&value)?).taken(rows) } else { value })
    }

    pub fn variable(&self, name: &str) -> Option<Value> {
        self.scopes.iter().enumerate().rev().find_map(|(at, scope)| {
            let (_, value) = scope.variables.iter().rfind(|(other, _)| other == name)?;
            Some(self.lift(value.clone(), at))
        })
    }

    pub fn variable_names(&self) -> impl Iterator<Item = String> {
        self.scopes.iter().flat_map(|scope| &scope.variables).map(|(name, _)| name.clone())
    }

    /// The definitions that the expression being bound may use.
    pub fn visible(&self) -> &'b [Define] {
        &self.defines[..self.visible]
    }

    pub fn definition(&self, name: &str) -> Option<usize> {
        self.visible().iter().rposition(|define| define.name == name)
    }

    /// The value of definition number `at`, for the events that have come this far.
    pub fn defined(&mut self, at: usize) -> Result<Value> {
        let mut scopes = self.scopes.iter().enumerate();
        if let Some((scope, value)) = scopes.find_map(|(scope, it)| Some((scope, it.defined.get(&at)?))) {
            return Ok(self.lift(value.clone(), scope));
        }
        self.outside_loops(0, |binder| {
            let visible = std::mem::replace(&mut binder.visible, at);
            binder.depth += DEFINITION_DEPTH;
            let value = binder.expression(&binder.defines[at].expr, false);
            binder.depth -= DEFINITION_DEPTH;
            binder.visible = visible;
            let last = binder.scopes.len() - 1;
            value.inspect(|value| drop(binder.scopes[last].defined.insert(at, value.clone())))
        })
    }

    /// Checks definition number `at`, and leaves it to be computed where it is first used.
    pub fn check_definition(&mut self, at: usize) -> Result<()> {
        self.is_costly.push(self.is_costly(&self.defines[at].expr.root));
        self.visible = at + 1;
        self.defined(at).map(drop)
    }

    pub fn forget_definitions(&mut self) {
        self.scopes[0].defined.clear();
    }

    /// Calls `work` outside the loops that were opened after scope number `scope`.
    fn outside_loops(
        &mut self,
        scope: usize,
        work: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        let first = (scope + 1..self.scopes.len()).find(|&at| !self.scopes[at].variables.is_empty());
        let first = first.unwrap_or(self.scopes.len());
        let inner = self.scopes.split_off(first);
        let value = work(self);
        self.scopes.truncate(first);
        self.scopes.extend(inner);
        Ok(self.lift(value?, first - 1))
    }

    /// Binds `node` outside the loops whose variables it does not use.
    pub fn hoisted(&mut self, node: &Node) -> Result<Value> {
        let uses = |scope: &Scope| {
            let is_variable = |name: &String| scope.variables.iter().any(|(other, _)| other == name);
            !scope.variables.is_empty()
                && node.any(&|syntax| matches!(syntax, Syntax::Name(name) if is_variable(name)))
        };
        self.outside_loops(self.scopes.iter().rposition(uses).unwrap_or(0), |binder| binder.dispatch(node))
    }

    /// Whether `node` is worth skipping for the rows that do not need it.
    pub fn is_costly(&self, node: &Node) -> bool {
        node.any(&|syntax| match syntax {
            Syntax::Comprehension(..) => true,
            Syntax::Call(name, _) => ["combinations", "sort", "without"].contains(&name.as_str()),
            Syntax::Name(name) => self.definition(name).is_some_and(|at| self.is_costly[at]),
            _ => false,
        })
    }

    /// Binds `node` for the rows that `guard` leaves open by not being `decided`. The other rows get any value.
    ///
    /// The definitions that it has computed are kept, and added to `kept`. They hold only for those rows.
    fn guarded(&mut self, guard: Id, decided: bool, node: &Node, kept: &mut Vec<usize>) -> Result<Value> {
        let index = self.add(Op::Undecided(decided), &[guard]);
        let back = self.add(Op::Rank(decided), &[guard]);
        self.scopes.push(Scope::new(index));
        let value = self.value(node);
        let scope = self.scopes.pop().expect("it was pushed");
        let last = self.scopes.len() - 1;
        for (at, value) in scope.defined.into_iter().filter(|(at, _)| self.is_costly[*at]) {
            let value = self.repeat(value, back);
            self.scopes[last].defined.insert(at, value);
            kept.push(at);
        }
        Ok(self.repeat(value?, back))
    }

    fn forget(&mut self, definitions: Vec<usize>) {
        let last = self.scopes.len() - 1;
        definitions.iter().for_each(|at| drop(self.scopes[last].defined.remove(at)));
    }

    /// The column of `value`, if it is one bool for each row.
    fn as_guard(&mut self, value: &Value) -> Result<Option<Id>> {
        (value.sort() == Sort::Bool && !self.is_constant(value)).then(|| self.bools(value)).transpose()
    }

    /// `&&` or `||`, by the truth that `decides` it.
    pub fn logic(&mut self, decides: bool, operands: &[Node]) -> Result<Value> {
        let mut kept = Vec::new();
        let result = self.chain(decides, None, operands, &mut kept);
        self.forget(kept);
        result
    }

    /// Joins `operands` to what `first` has left open. A definition in `kept` holds for the rows still open.
    pub fn chain(
        &mut self,
        decides: bool,
        first: Option<Value>,
        operands: &[Node],
        kept: &mut Vec<usize>,
    ) -> Result<Value> {
        let mut so_far = first;
        for node in operands {
            let guard = match &so_far {
                Some(so_far) if self.is_costly(node) => self.as_guard(so_far)?,
                _ => None,
            };
            let mut operand = match guard {
                Some(guard) => self.guarded(guard, decides, node, kept)?,
                None => self.value(node)?,
            };
            // A list has its length even in the rows that are decided.
            if operand.sort().is_list() && (guard.is_some() || !kept.is_empty()) {
                self.forget(std::mem::take(kept));
                operand = self.value(node)?;
            }
            let sides = Vec::from_iter(so_far.into_iter().chain([operand]));
            so_far = Some(self.at(node.at, |binder| {
                binder.each(&sides, &|binder, sides| {
                    let bools = sides.iter().map(|side| binder.bools(side)).collect::<Result<Vec<_>>>()?;
                    let id =
                        if let [only] = bools[..] { only } else { binder.add(Op::Logic(decides), &bools) };
                    Ok(Value::leaf(id, Scalar::Bool))
                })
            })?);
        }
        Ok(so_far.expect("there is an operand"))
    }

    /// The condition and the two sides of `c ? a : b`.
    pub fn sides(&mut self, [condition, yes, no]: &[Node; 3]) -> Result<Vec<Value>> {
        let mut values = vec![self.value(condition)?];
        let guard = self.as_guard(&values[0])?;
        for (node, unless) in [(yes, false), (no, true)] {
            let mut kept = Vec::new();
            let guarded =
                guard.filter(|_| self.is_costly(node)).map(|it| self.guarded(it, unless, node, &mut kept));
            self.forget(kept);
            values.push(match guarded.transpose()? {
                Some(value) if !value.sort().is_list() => value,
                _ => self.value(node)?,
            });
        }
        Ok(values)
    }

    /// Goes on with the rows for which `condition` is true, and returns its column.
    pub fn narrow(&mut self, condition: Value) -> Result<Id> {
        if condition.sort().is_list() {
            let found = self.describe(&condition);
            return super::refuse(format!("expected one condition, found {found}; write any(…) or all(…)"));
        }
        self.bools(&condition)?;
        let condition = self.spread(condition)?;
        let mask = self.bools(&condition)?;
        let index = self.add(Op::Where, &[mask]);
        self.scopes.push(Scope::new(index));
        Ok(mask)
    }

    pub fn comprehension(&mut self, item: &Node, clauses: &[Clause]) -> Result<Value> {
        let outside = self.scopes.len();
        let mut offsets = None;
        for clause in clauses {
            offsets = Some(match clause {
                Clause::For(names, node) => {
                    let list = self.value(node)?;
                    let own = self.at(node.at, |binder| binder.open_loop(names, &list))?;
                    offsets.map_or(own, |outer| self.add(Op::Flatten, &[outer, own]))
                }
                Clause::If(node) => {
                    let condition = self.value(node)?;
                    let mask = self.at(node.at, |binder| binder.narrow(condition))?;
                    self.add(Op::Keep, &[offsets.expect("a `for` comes first"), mask])
                }
            });
        }
        let items = self.value(item)?;
        self.scopes.truncate(outside);
        let packed = Packed { offsets: offsets.expect("there is a clause"), items };
        self.at(item.at, |binder| binder.unpack(packed).map(Value::List))
    }

    /// Goes on with a row for each item of `list`, and returns their offsets.
    fn open_loop(&mut self, names: &[String], list: &Value) -> Result<Id> {
        self.expect(list, "a list", Sort::is_list)?;
        let Packed { offsets, items } = self.packed(list)?;
        let values = match items.sort() {
            _ if names.len() == 1 => vec![items],
            Sort::Choice(size) | Sort::Tuple(size) if size == names.len() => {
                (0..size).map(|at| self.member(&items, at)).collect::<Result<_>>()?
            }
            Sort::Choice(size) => {
                return super::refuse(format!("each combination has {size} members, not {}", names.len()));
            }
            _ => {
                return super::refuse(format!(
                    "cannot unpack {} into {} names",
                    self.describe(&items),
                    names.len()
                ));
            }
        };
        let scope = Scope::new(self.add(Op::Parents, &[offsets]));
        self.scopes.push(Scope { variables: names.iter().cloned().zip(values).collect(), ..scope });
        Ok(offsets)
    }
}
