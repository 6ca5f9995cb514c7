//! Random expressions on random nested data give what a plain interpreter gives.

use fastrand::Rng;
use roo_arrays::expr::{Define, Expr, Query};
use serde::{Deserialize, Serialize};

use crate::expr::{Branch, branch, printed, run};
use crate::interpreter::{FUEL, Names, Tree, Value};

/// Floats are small multiples of a quarter, so that sums of them are exact.
#[derive(Clone, Serialize, Deserialize)]
struct Particle {
    id: u32,
    px: f32,
    py: f32,
    pz: f64,
    e: f32,
    q: i8,
    good: bool,
    iso: Option<f32>,
    hits: Vec<Option<i16>>,
}

fn events(rng: &mut Rng, count: usize) -> (Vec<Branch>, Vec<Names>) {
    let mut ids = 0..;
    let mut particles = |rng: &mut Rng| {
        let length = if rng.u8(..12) == 0 { 7 } else { rng.usize(..4) };
        let mut particle = |_| {
            let [px, py, pz, e, iso] = [(); 5].map(|()| f32::from(rng.i8(-12..12)) / 4.0);
            let hits = (0..rng.u8(..3)).map(|_| Some(rng.i16(-1..4)).filter(|_| rng.u8(..4) > 0)).collect();
            let (id, q, good, iso) =
                (ids.next().unwrap(), rng.i8(-1..3), rng.bool(), rng.bool().then_some(iso));
            Particle { id, px, py, pz: pz.into(), e, q, good, iso, hits }
        };
        Vec::from_iter((0..length).map(&mut particle))
    };
    let event = |_| {
        (
            particles(rng),
            Some(particles(rng)).filter(|_| rng.u8(..5) > 0),
            rng.i32(-1..4),
            rng.choice([None, Some(true), Some(false)]).unwrap(),
        )
    };
    let events = Vec::from_iter((0..count).map(event));
    let branches = vec![
        branch("A", events.iter().map(|it| it.0.clone())),
        branch("B", events.iter().map(|it| it.1.clone())),
        branch("n", events.iter().map(|it| it.2)),
        branch("flag", events.iter().map(|it| it.3)),
    ];
    let names = |event| {
        let Value::List(values) = Value::from_json(&serde_json::to_value(event).unwrap()) else {
            unreachable!()
        };
        branches.iter().map(|branch| branch.0.to_owned()).zip(values).collect()
    };
    let names = events.iter().map(names).collect();
    (branches, names)
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Bool,
    Int,
    Float,
    Object,
}
use Kind::*;

const KINDS: [Kind; 4] = [Bool, Int, Float, Object];

struct Generator {
    rng: Rng,
    /// Each name, with its kind and whether it is a list.
    names: Vec<(String, Kind, bool)>,
}

fn apply<const N: usize>(name: &'static str, args: [Tree; N]) -> Tree {
    Tree::Apply(name, args.into())
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn name(&mut self, kind: Kind, is_list: bool) -> Option<Tree> {
        let fitting = Vec::from_iter(self.names.iter().filter(|it| (it.1, it.2) == (kind, is_list)));
        self.rng.choice(fitting).map(|it| Tree::Name(it.0.clone()))
    }

    fn member(&mut self, kind: Kind, owner: Tree) -> Tree {
        match kind {
            Bool => Tree::Field(owner.into(), "good"),
            Int => Tree::Field(owner.into(), "q"),
            Float => Tree::Field(owner.into(), self.pick(&["px", "pz", "iso"])),
            Object => owner,
        }
    }

    /// An operator that gives `kind`, and the kinds that it takes.
    fn operator(&mut self, kind: Kind) -> (&'static str, Vec<Kind>) {
        let number = self.pick(&[Int, Float]);
        match (kind, self.rng.u8(..6)) {
            (Bool, 0) => ("!", vec![Bool]),
            (Bool, 1 | 2) => (self.pick(&["&&", "||"]), vec![Bool, Bool]),
            (Bool, _) => (self.pick(&["<", ">=", "==", "!="]), vec![number, self.pick(&[Int, Float])]),
            (Int, 0) => (self.pick(&["-", "abs"]), vec![Int]),
            (Int, _) => (self.pick(&["+", "-", "*", "%", "&", "max"]), vec![Int, Int]),
            (_, 0) => (self.pick(&["-", "abs", "sqrt"]), vec![Float]),
            _ => (self.pick(&["+", "-", "*"]), vec![Float, number]),
        }
    }

    fn one(&mut self, kind: Kind, depth: u8) -> Tree {
        let Some(inner) = depth.checked_sub(1) else {
            let name = self.name(kind, false);
            return match (self.rng.u8(..4), kind) {
                (0, Bool) => Tree::Literal(Value::Bool(self.rng.bool())),
                (0, Int) => Tree::Literal(Value::Int(self.rng.i128(0..3))),
                (0, Float) => Tree::Literal(Value::Float(f64::from(self.rng.u8(..8)) / 4.0)),
                (1, _) if name.is_some() => name.unwrap(),
                _ => {
                    let first = apply("[]", [self.list(Object, 0), Tree::Literal(Value::Int(0))]);
                    let owner = self.name(Object, false).unwrap_or(first);
                    self.member(kind, owner)
                }
            };
        };
        let any = self.pick(&KINDS);
        match (self.rng.u8(..12), kind) {
            (0, _) => apply("?", [self.one(Bool, inner), self.one(kind, inner), self.one(kind, inner)]),
            (1, _) => apply("default", [self.one(kind, inner), self.one(kind, inner)]),
            (2, _) => apply("[]", [self.list(kind, inner), self.one(Int, inner)]),
            (3, _) | (_, Object) => {
                let owner = self.one(Object, inner);
                self.member(kind, owner)
            }
            (4, Bool) => apply("has", [self.one(any, inner)]),
            (5 | 6, Bool) => apply(self.pick(&["any", "all"]), [self.list(Bool, inner)]),
            (7, Bool) => apply(self.pick(&["&&", "||"]), [(); 3].map(|()| self.one(Bool, inner))),
            (4, Int) => apply("len", [self.list(any, inner)]),
            (5, Int) => Tree::Count(self.list(Bool, inner).into()),
            (6, Int) => apply(self.pick(&["argmin", "argmax"]), [self.list(Float, inner)]),
            (4, Float) => apply("mass", [self.one(Object, inner), self.list(Object, inner)]),
            (5, Float) => apply("pt", [self.one(Object, inner), self.one(Object, inner)]),
            (8, Float) => {
                let choices = apply(
                    "combinations",
                    [self.list(Object, inner), Tree::Literal(Value::Int(self.pick(&[1, 2, 3])))],
                );
                apply("mass", [apply("[]", [choices, self.one(Int, inner)])])
            }
            (6 | 7, _) => apply(self.pick(&["sum", "min", "max"]), [self.list(kind, inner)]),
            _ => {
                let (name, kinds) = self.operator(kind);
                Tree::Apply(name, kinds.into_iter().map(|kind| self.one(kind, inner)).collect())
            }
        }
    }

    fn list(&mut self, kind: Kind, depth: u8) -> Tree {
        let Some(inner) = depth.checked_sub(1) else {
            let objects = self.name(Object, true).unwrap();
            return self
                .name(kind, true)
                .filter(|_| self.rng.bool())
                .unwrap_or_else(|| self.member(kind, objects));
        };
        // Members of the same objects have the same length.
        let objects = self.list(Object, inner);
        match (self.rng.u8(..12), kind) {
            (0, _) => apply("?", [self.one(Bool, inner), self.list(kind, inner), self.list(kind, inner)]),
            (1, _) => apply("concat", [self.list(kind, inner), self.list(kind, inner)]),
            (2, _) => {
                let mask = if self.rng.u8(..8) == 0 {
                    self.list(Bool, inner)
                } else {
                    self.member(Bool, objects.clone())
                };
                apply("[]", [self.member(kind, objects), mask])
            }
            (3, _) => {
                let key = self.pick(&[Int, Float]);
                apply("sort", [self.member(kind, objects.clone()), self.member(key, objects)])
            }
            (4, _) => Tree::Each(
                vec![false, true],
                apply("[]", [self.list(kind, inner), self.list(Int, inner)]).into(),
            ),
            (5, Int) => Tree::Field(self.one(Object, inner).into(), "hits"),
            (5, Object) => apply("without", [objects, self.list(Object, inner)]),
            (5, Float) => {
                let choices =
                    apply("combinations", [objects, Tree::Literal(Value::Int(self.pick(&[2, 3, 3, 4])))]);
                let measure = apply(self.pick(&["mass", "pt"]), [Tree::Name("c".into())]);
                Tree::Comprehension(measure.into(), vec![(vec!["c".into()], choices)])
            }
            (6..=8, _) | (_, Object) => self.comprehension(kind, inner),
            _ => {
                let (name, kinds) = self.operator(kind);
                let are_lists =
                    Vec::from_iter((0..kinds.len()).map(|at| at == kinds.len() - 1 || self.rng.bool()));
                let arg = |(kind, &is_list)| match (is_list, self.rng.u8(..4)) {
                    (false, _) => self.one(kind, inner),
                    (true, 0) => self.list(kind, inner),
                    (true, _) => self.member(kind, objects.clone()),
                };
                let args = kinds.into_iter().zip(&are_lists).map(arg).collect();
                Tree::Each(are_lists, Tree::Apply(name, args).into())
            }
        }
    }

    fn comprehension(&mut self, kind: Kind, depth: u8) -> Tree {
        let known = self.names.len();
        let mut clauses = Vec::new();
        for _ in 0..self.pick(&[1, 1, 2]) {
            let (item, size) = (self.pick(&[Object, Object, Int]), self.pick(&[1, 1, 1, 2, 3]));
            let mut list = self.list(item, depth / size as u8 / 2);
            if size > 1 {
                list = apply("combinations", [list, Tree::Literal(Value::Int(size))]);
            }
            let names = Vec::from_iter((0..size).map(|at| format!("v{}_{at}", self.names.len())));
            self.names.extend(names.iter().map(|name| (name.clone(), item, false)));
            clauses.push((names, list));
            if self.rng.bool() {
                clauses.push((Vec::new(), self.one(Bool, depth)));
            }
        }
        let item = self.one(kind, depth);
        self.names.truncate(known);
        Tree::Comprehension(item.into(), clauses)
    }

    fn any(&mut self, depth: u8) -> (Tree, Kind, bool) {
        let (kind, is_list) = (self.pick(&KINDS), self.rng.bool());
        (if is_list { self.list(kind, depth) } else { self.one(kind, depth) }, kind, is_list)
    }
}

/// Returns how many values were compared.
fn compare(seed: u64) -> usize {
    let mut rng = Rng::with_seed(seed);
    FUEL.set(3000);
    let (branches, mut events) = events(&mut rng, if seed.is_multiple_of(100) { 300 } else { 6 });
    let names = [("A", Object, true), ("B", Object, true), ("n", Int, false), ("flag", Bool, false)];
    let mut generator =
        Generator { rng, names: names.map(|(name, kind, is_list)| (name.into(), kind, is_list)).into() };
    let mut query = Query::default();
    for name in ["d0", "d1"] {
        let (tree, kind, is_list) = generator.any(2);
        generator.names.push((name.into(), kind, is_list));
        events.iter_mut().for_each(|event| event.push((name.into(), tree.evaluate(event))));
        query.defines.push(Define::new(name, &tree.to_string()).unwrap());
    }
    let (condition, (value, ..)) = (seed.is_multiple_of(2).then(|| generator.one(Bool, 3)), generator.any(3));
    query.condition = condition.as_ref().map(|tree| Expr::parse(&tree.to_string()).unwrap());
    query.values.push(Expr::parse(&value.to_string()).unwrap());

    let mut expected = Ok(Vec::new());
    for (event, entry) in events.iter().zip(100..) {
        let verdict = condition.as_ref().map_or(Value::Bool(true), |tree| tree.evaluate(event));
        let result = (verdict == Value::Bool(true)).then(|| value.evaluate(event));
        if matches!(verdict, Value::Doubt | Value::Fault) || result.as_ref().is_some_and(Value::has_fault) {
            expected = Err(format!("entry {entry}"));
            break;
        }
        expected
            .iter_mut()
            .for_each(|all| all.extend(result.as_ref().map(|it| (entry, it.to_json().to_string()))));
    }
    if FUEL.get() == 0 {
        return 0;
    }
    let found = run(&branches, &query, &mut |_| ()).map(|(outcome, outputs)| {
        let entries =
            (100..).zip(&outcome.selected).filter_map(|(entry, is_selected)| is_selected.then_some(entry));
        let read =
            |text: String| Value::from_json(&serde_json::from_str(&text).unwrap()).to_json().to_string();
        Vec::from_iter(entries.zip(printed(&outputs[0], &outcome.values[0]).into_iter().map(read)))
    });
    let place = found.clone().map_err(|error| error.to_string().split(',').next().unwrap().to_owned());
    let (defines, condition) = (&query.defines, query.condition.map(|it| it.to_string()));
    assert_eq!(
        place,
        expected,
        "seed {seed}\n{}\n{}\n{condition:?}\n{value}\n{:?}",
        defines[0],
        defines[1],
        found.err()
    );
    expected.map_or(0, |values| values.len())
}

#[test]
fn the_evaluator_agrees_with_a_plain_interpreter() {
    let cases = std::env::var("ROO_CASES").map_or(1500, |cases| cases.parse().unwrap());
    let compared: usize = (0..cases).map(compare).sum();
    assert!(compared as u64 > 3 * cases, "only {compared} values were compared");
}
