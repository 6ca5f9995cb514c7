//! The functions, by name.

use super::value::{List, Sort, Value};
use super::{Binder, refuse, unknown};
use crate::expr::graph::{Compared, Comparison, FloatOp, Id, IntOp, Math, Measure, Op};
use crate::{Result, Scalar};

#[derive(Clone, Copy)]
enum Function {
    Math(Math),
    Float(FloatOp),
    Measure(Measure),
    Len,
    Reduce,
    /// `min` or `max`.
    Extreme {
        is_max: bool,
    },
    /// `argmin` or `argmax`.
    Best {
        is_max: bool,
    },
    Combinations,
    Concat,
    Without,
    Sort,
    DeltaR,
    Has,
    Default,
}

/// Each with its name, and its arguments for messages.
const FUNCTIONS: [(&str, Function, &str); 34] = [
    ("abs", Function::Math(Math::Abs), "x"),
    ("sqrt", Function::Math(Math::Sqrt), "x"),
    ("floor", Function::Math(Math::Floor), "x"),
    ("sin", Function::Math(Math::Sin), "x"),
    ("cos", Function::Math(Math::Cos), "x"),
    ("tan", Function::Math(Math::Tan), "x"),
    ("sinh", Function::Math(Math::Sinh), "x"),
    ("cosh", Function::Math(Math::Cosh), "x"),
    ("exp", Function::Math(Math::Exp), "x"),
    ("log", Function::Math(Math::Log), "x"),
    ("pow", Function::Float(FloatOp::Pow), "x, y"),
    ("hypot", Function::Float(FloatOp::Hypot), "x, y"),
    ("atan2", Function::Float(FloatOp::Atan2), "y, x"),
    ("delta_phi", Function::Float(FloatOp::DeltaPhi), "x, y"),
    ("mass", Function::Measure(Measure::Mass), "objects…"),
    ("pt", Function::Measure(Measure::Pt), "objects…"),
    ("eta", Function::Measure(Measure::Eta), "objects…"),
    ("phi", Function::Measure(Measure::Phi), "objects…"),
    ("energy", Function::Measure(Measure::Energy), "objects…"),
    ("delta_r", Function::DeltaR, "object, object"),
    ("len", Function::Len, "list"),
    ("sum", Function::Reduce, "list"),
    ("any", Function::Reduce, "list"),
    ("all", Function::Reduce, "list"),
    ("min", Function::Extreme { is_max: false }, "list"),
    ("max", Function::Extreme { is_max: true }, "list"),
    ("argmin", Function::Best { is_max: false }, "list"),
    ("argmax", Function::Best { is_max: true }, "list"),
    ("combinations", Function::Combinations, "list, size"),
    ("concat", Function::Concat, "lists…"),
    ("without", Function::Without, "list, objects"),
    ("sort", Function::Sort, "list, keys"),
    ("has", Function::Has, "x"),
    ("default", Function::Default, "x, otherwise"),
];

/// Whether `name` is a function of four-vectors, which takes references for their targets.
pub fn takes_objects(name: &str) -> bool {
    FUNCTIONS.iter().any(|it| it.0 == name && matches!(it.1, Function::Measure(_) | Function::DeltaR))
}

impl Binder<'_> {
    pub fn call(&mut self, name: &str, arguments: &[Value]) -> Result<Value> {
        let Some(&(_, function, usage)) = FUNCTIONS.iter().find(|(other, ..)| *other == name) else {
            return Err(unknown("function", name, FUNCTIONS.map(|(name, ..)| name)));
        };
        match (function, arguments) {
            (Function::Math(math), [_]) => self.each(arguments, &|binder, it| binder.math(math, &it[0])),
            (Function::Float(op), [_, _]) => {
                self.each(arguments, &|binder, it| binder.binary(None, Some(op), &it[0], &it[1]))
            }
            (Function::Measure(measure), _) => self.measure(measure, arguments),
            (Function::DeltaR, [_, _]) => self.each(arguments, &|binder, it| binder.delta_r(&it[0], &it[1])),
            (Function::Len, [list]) => self.len(list),
            (Function::Reduce, [list]) => self.innermost(list, &|binder, list| binder.reduce(name, list)),
            (Function::Best { is_max }, [list]) => {
                self.innermost(list, &|binder, list| binder.best(is_max, list))
            }
            (Function::Extreme { is_max }, [list]) => self.innermost(list, &|binder, list| {
                let best = binder.best(is_max, list)?;
                let list = binder.list(list)?;
                binder.index(&Value::List(List { is_passage: false, ..list }), &best)
            }),
            (Function::Extreme { is_max }, _) => self.each(arguments, &|binder, it| {
                let (on_ints, on_floats) =
                    if is_max { (IntOp::Max, FloatOp::Max) } else { (IntOp::Min, FloatOp::Min) };
                it[1..]
                    .iter()
                    .try_fold(it[0].clone(), |a, b| binder.binary(Some(on_ints), Some(on_floats), &a, b))
            }),
            (Function::Combinations, [list, size]) => self.combinations(list, size),
            (Function::Concat, _) => self.concat(arguments),
            (Function::Without, [list, others]) => self.without(list, others),
            (Function::Sort, [list, keys]) => self.sorted(list, keys),
            (Function::Has, [value]) => self.has(value),
            (Function::Default, [value, otherwise]) => self.default(value, otherwise),
            _ => refuse(format!("expected {name}({usage})")),
        }
    }

    /// Whether a value is there. A list is judged item by item only if its items may be missing.
    fn has(&mut self, value: &Value) -> Result<Value> {
        self.within(std::slice::from_ref(value), &Self::has_optional_items, &|binder, values| {
            let shape = binder.shape(&values[0])?;
            let mut has = binder.add(Op::Has, &[shape]);
            if values[0].sort() == Sort::Ref {
                let index = binder.field(&values[0], "index")?;
                let index = binder.leaf(&index)?;
                let args = [binder.as_ints(&index), binder.int(0).id];
                let is_set = binder.add(Op::Compare(Comparison::AtLeast, Compared::Ints), &args);
                has = binder.add(Op::Logic(false), &[has, is_set]);
            }
            Ok(Value::leaf(has, Scalar::Bool))
        })
    }

    fn has_optional_items(&mut self, list: &Value) -> Result<bool> {
        let items = self.list(list)?.items;
        let shape = self.shape(&items)?;
        Ok(items.sort() == Sort::Ref
            || !self.graph.gaps(shape).is_empty()
            || items.sort().is_list() && self.has_optional_items(&items)?)
    }

    /// A list stands in for a whole list, and a single value for each item.
    fn default(&mut self, value: &Value, otherwise: &Value) -> Result<Value> {
        let is_whole =
            otherwise.sort().is_list() && value.sort().is_list() && !self.has_optional_items(value)?;
        self.within(&[value.clone(), otherwise.clone()], &move |_, _| Ok(!is_whole), &|binder, sides| {
            let shapes = [binder.shape(&sides[0])?, binder.shape(&sides[1])?];
            // A null reference is missing too.
            let index = if sides[0].sort() == Sort::Ref {
                let has = binder.has(&sides[0])?;
                let has = binder.bools(&has)?;
                binder.add(Op::Either, &[has, shapes[0], shapes[1]])
            } else {
                binder.add(Op::Fallback, &shapes)
            };
            let picked = binder.pick(sides, index)?;
            if let Value::Leaf(leaf) = &picked {
                binder.graph.filled.insert(leaf.id, shapes[1]);
            }
            Ok(picked)
        })
    }

    /// `condition ? yes : no`. One condition chooses between whole lists.
    pub fn either(&mut self, values: &[Value]) -> Result<Value> {
        let work = |binder: &mut Self, values: &[Value]| {
            let args = [binder.bools(&values[0])?, binder.shape(&values[1])?, binder.shape(&values[2])?];
            let index = binder.add(Op::Either, &args);
            binder.pick(&values[1..], index)
        };
        let is_whole = !values[0].sort().is_list() && values[1..].iter().all(|side| side.sort().is_list());
        if is_whole { work(self, values) } else { self.each(values, &work) }
    }

    fn pick(&mut self, sides: &[Value], index: Id) -> Result<Value> {
        let picked = self.stack(sides)?.taken(index);
        if picked.sort().is_leaf() { self.leaf(&picked).map(Value::Leaf) } else { Ok(picked) }
    }
}
