//! A plain interpreter of expressions, one event at a time, for the evaluator to be compared with.

use std::cell::Cell;
use std::cmp::Ordering;
use std::fmt::{self, Display};

use serde_json::{Map, Value as Json};

#[derive(Clone, Debug)]
pub enum Tree {
    Literal(Value),
    Name(String),
    Field(Box<Tree>, &'static str),
    /// An operator or a function.
    Apply(&'static str, Vec<Tree>),
    /// The same item by item, after saying which arguments are lists.
    Each(Vec<bool>, Box<Tree>),
    /// `sum` of bools.
    Count(Box<Tree>),
    /// Each clause is a `for` with its names, or an `if` with none.
    Comprehension(Box<Tree>, Vec<(Vec<String>, Tree)>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Missing,
    /// `!` of a missing value.
    Doubt,
    /// An error, if a result depends on it.
    Fault,
    Bool(bool),
    Int(i128),
    Float(f64),
    List(Vec<Value>),
    Object(Vec<(String, Value)>),
}
use Value::*;

impl Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Literal(Float(value)) => write!(f, "{value:?}"),
            Self::Literal(value) => write!(f, "{}", value.to_json()),
            Self::Name(name) => write!(f, "{name}"),
            Self::Field(owner, name) => write!(f, "{owner}.{name}"),
            Self::Apply(name, args) => match (*name, &args[..]) {
                ("[]", [list, key]) => write!(f, "{list}[{key}]"),
                ("?", [condition, yes, no]) => write!(f, "({condition} ? {yes} : {no})"),
                _ if name.starts_with(char::is_alphabetic) => {
                    write!(f, "{name}({})", Vec::from_iter(args.iter().map(Self::to_string)).join(", "))
                }
                (_, [only]) => write!(f, "({name}{only})"),
                _ => write!(
                    f,
                    "({})",
                    Vec::from_iter(args.iter().map(Self::to_string)).join(&format!(" {name} "))
                ),
            },
            Self::Each(_, inner) => write!(f, "{inner}"),
            Self::Count(bools) => write!(f, "sum({bools})"),
            Self::Comprehension(item, clauses) => {
                write!(f, "[{item}")?;
                for (names, tree) in clauses {
                    match &names[..] {
                        [] => write!(f, " if {tree}")?,
                        _ => write!(f, " for {} in {tree}", names.join(", "))?,
                    }
                }
                write!(f, "]")
            }
        }
    }
}

thread_local! {
    /// How many more items loops and combinations may have. Once it is 0, results mean nothing.
    pub static FUEL: Cell<usize> = const { Cell::new(0) };
}

fn has_fuel() -> bool {
    FUEL.replace(FUEL.get().saturating_sub(1)) > 0
}

pub type Names = Vec<(String, Value)>;

impl Tree {
    pub fn evaluate(&self, names: &Names) -> Value {
        match self {
            Self::Literal(value) => value.clone(),
            Self::Name(name) => look_up(names, name),
            Self::Field(owner, name) => field(&owner.evaluate(names), name),
            Self::Apply(name, args) => {
                apply(name, &Vec::from_iter(args.iter().map(|arg| arg.evaluate(names))))
            }
            Self::Each(are_lists, inner) => {
                let Self::Apply(name, args) = &**inner else { panic!("{inner}") };
                each(name, &Vec::from_iter(args.iter().map(|arg| arg.evaluate(names))), are_lists)
            }
            Self::Count(bools) => {
                let bools = bools.evaluate(names);
                apply("len", &[apply("[]", &[bools.clone(), bools])])
            }
            Self::Comprehension(item, clauses) => comprehension(item, clauses, names),
        }
    }
}

fn look_up(names: &Names, name: &str) -> Value {
    names.iter().rfind(|(other, _)| other == name).expect(name).1.clone()
}

fn field(owner: &Value, name: &str) -> Value {
    match owner {
        Object(members) => look_up(members, name),
        List(items) => List(items.iter().map(|item| field(item, name)).collect()),
        gap => gap.clone(),
    }
}

fn comprehension(item: &Tree, clauses: &[(Vec<String>, Tree)], names: &Names) -> Value {
    let [(variables, tree), rest @ ..] = clauses else { return List(vec![item.evaluate(names)]) };
    match tree.evaluate(names) {
        Bool(true) => comprehension(item, rest, names),
        Doubt | Fault if variables.is_empty() => Fault,
        _ if variables.is_empty() => List(Vec::new()),
        List(items) => {
            let mut all = Vec::new();
            for value in items.into_iter().take_while(|_| has_fuel()) {
                let values = match value {
                    List(members) if variables.len() > 1 => members,
                    value => vec![value; variables.len()],
                };
                let names = names.iter().cloned().chain(variables.iter().cloned().zip(values)).collect();
                match comprehension(item, rest, &names) {
                    List(more) => all.extend(more),
                    Fault => return Fault,
                    _ => {}
                }
            }
            List(all)
        }
        gap => gap,
    }
}

/// The worst of the values that are not there.
fn gap<'a>(values: impl IntoIterator<Item = &'a Value> + Clone) -> Option<Value> {
    [Fault, Doubt, Missing].into_iter().find(|gap| values.clone().into_iter().any(|value| value == gap))
}

fn apply(name: &str, args: &[Value]) -> Value {
    match (name, args) {
        ("has", [Fault]) => Fault,
        ("has", _) => Bool(gap(args).is_none()),
        ("default", [Missing | Doubt, otherwise]) => otherwise.clone(),
        ("default", [value, _]) => value.clone(),
        ("?", [Bool(condition), yes, no]) => if *condition { yes } else { no }.clone(),
        ("?", [gap, ..]) => gap.clone(),
        ("!", [Missing]) => Doubt,
        ("&&" | "||", _) => args.iter().cloned().reduce(|a, b| logic(name == "||", a, b)).unwrap(),
        _ => gap(args).unwrap_or_else(|| match args.iter().any(|arg| matches!(arg, List(_) | Object(_))) {
            true => on_lists(name, args),
            false => on_numbers(name, args),
        }),
    }
}

fn logic(decides: bool, a: Value, b: Value) -> Value {
    match (a, b) {
        (Fault, _) => Fault,
        (Bool(it), _) | (_, Bool(it)) if it == decides => Bool(decides),
        (Missing, Doubt) | (Doubt, Missing) if !decides => Missing,
        (a, b) => gap([&a, &b]).unwrap_or(Bool(!decides)),
    }
}

/// Applies `name` item by item. `are_lists` says which of `args` have that type, even if they are missing.
fn each(name: &str, args: &[Value], are_lists: &[bool]) -> Value {
    let lists =
        Vec::from_iter(args.iter().zip(are_lists).filter(|(_, is_list)| **is_list).map(|(arg, _)| arg));
    if let Some(gap) = gap(lists.iter().copied()) {
        return gap;
    }
    if lists.iter().any(|list| list.items().len() != lists[0].items().len()) {
        return Fault;
    }
    let item = |at: usize| {
        let pick =
            |(arg, is_list): (&Value, &bool)| if *is_list { arg.items()[at].clone() } else { arg.clone() };
        apply(name, &Vec::from_iter(args.iter().zip(are_lists).map(pick)))
    };
    List((0..lists[0].items().len()).map(item).collect())
}

fn on_numbers(name: &str, args: &[Value]) -> Value {
    let order = || args[0].order(&args[1]);
    match (name, args) {
        ("!", [Bool(value)]) => Bool(!value),
        ("<", _) => Bool(order() == Some(Ordering::Less)),
        (">=", _) => Bool(order().is_some_and(Ordering::is_ge)),
        ("==", _) => Bool(order() == Some(Ordering::Equal)),
        ("!=", _) => Bool(order() != Some(Ordering::Equal)),
        ("-", [Int(a)]) => Int(-a),
        ("abs", [Int(a)]) => Int(a.abs()),
        ("%", [Int(_), Int(0)]) => Fault,
        (_, &[Int(a), Int(b)]) if name != "/" => Int(match name {
            "+" => a + b,
            "-" => a - b,
            "*" => a * b,
            "%" => a % b,
            "&" => a & b,
            "max" => a.max(b),
            _ => panic!("{name}"),
        }),
        _ => Float(match (name, &Vec::from_iter(args.iter().map(Value::float))[..]) {
            ("-", [a]) => -a,
            ("abs", [a]) => a.abs(),
            ("sqrt", [a]) => a.sqrt(),
            ("+", [a, b]) => a + b,
            ("-", [a, b]) => a - b,
            ("*", [a, b]) => a * b,
            ("/", [a, b]) => a / b,
            _ => panic!("{name}"),
        }),
    }
}

fn on_lists(name: &str, args: &[Value]) -> Value {
    let items = args[0].items();
    let there = || items.iter().enumerate().filter(|(_, item)| gap([*item]).is_none());
    let values = || there().map(|(_, item)| item.clone());
    match (name, args) {
        ("[]", [_, Int(at)]) => {
            usize::try_from(*at).ok().and_then(|at| items.get(at)).cloned().unwrap_or(Missing)
        }
        ("[]" | "sort", [_, List(other)]) if other.len() != items.len() || other.contains(&Fault) => Fault,
        ("[]", [_, List(mask)]) if mask.contains(&Doubt) => Fault,
        ("[]", [_, List(mask)]) => List(
            items.iter().zip(mask).filter(|(_, it)| **it == Bool(true)).map(|(it, _)| it.clone()).collect(),
        ),
        ("sort", [_, List(keys)]) => {
            let mut pairs = Vec::from_iter(keys.iter().zip(items));
            let is_last = |key: &Value| gap([key]).is_some() || key.float().is_nan();
            pairs.sort_by(|(a, _), (b, _)| match (is_last(a), is_last(b)) {
                (false, false) => a.order(b).unwrap(),
                (a, b) => a.cmp(&b),
            });
            List(pairs.into_iter().map(|(_, item)| item.clone()).collect())
        }
        ("concat", _) => List(args.iter().flat_map(Value::items).cloned().collect()),
        ("combinations", [_, Int(size)]) => List(combinations(items, *size).into_iter().map(List).collect()),
        ("without", [_, others])
            if !items.is_empty() && gap(items.iter().chain(others.items())) == Some(Fault) =>
        {
            Fault
        }
        ("without", [_, others]) => {
            let is_kept = |item: &&Value| !matches!(item, Object(_)) || !others.items().contains(item);
            List(items.iter().filter(is_kept).cloned().collect())
        }
        ("mass" | "pt", _) => {
            let objects = Vec::from_iter(args.iter().flat_map(Value::items));
            let sum = |name| objects.iter().map(|object| field(object, name).float()).sum::<f64>();
            gap(objects.iter().copied()).unwrap_or_else(|| {
                let [px, py, pz, e] = ["px", "py", "pz", "e"].map(sum);
                let square =
                    if name == "pt" { px * px + py * py } else { e * e - (px * px + py * py + pz * pz) };
                Float(square.abs().sqrt().copysign(square))
            })
        }
        _ if items.contains(&Fault) => Fault,
        ("len", _) => Int(there().count() as i128),
        ("any", _) if items.contains(&Bool(true)) => Bool(true),
        ("all", _) => Bool(!items.contains(&Bool(false))),
        ("any", _) if items.contains(&Doubt) => Fault,
        ("any", _) => Bool(false),
        ("sum", _) => values().fold(Int(0), |sum, item| on_numbers("+", &[sum, item])),
        ("min" | "max" | "argmin" | "argmax", _) => {
            let wanted = Some(if name.ends_with("max") { Ordering::Greater } else { Ordering::Less });
            let beats = |new: &Value, old: &Value| {
                new.order(old) == wanted || old.float().is_nan() && !new.float().is_nan()
            };
            match there().reduce(|old, new| if beats(new.1, old.1) { new } else { old }) {
                Some((at, _)) if name.starts_with("arg") => Int(at as i128),
                best => best.map_or(Missing, |(_, item)| item.clone()),
            }
        }
        _ => panic!("{name}"),
    }
}

fn combinations(items: &[Value], size: i128) -> Vec<Vec<Value>> {
    if size == 0 {
        return vec![Vec::new()];
    }
    let starting_at = |first: usize| {
        combinations(&items[first + 1..], size - 1)
            .into_iter()
            .map(move |rest| [&items[first..=first], &rest].concat())
    };
    (0..items.len()).take_while(|_| has_fuel()).flat_map(starting_at).collect()
}

impl Value {
    /// An object is a list of one.
    fn items(&self) -> &[Self] {
        if let List(items) = self { items } else { std::slice::from_ref(self) }
    }

    fn float(&self) -> f64 {
        match *self {
            Int(value) => value as f64,
            Float(value) => value,
            _ => panic!("{self:?} is no number"),
        }
    }

    fn order(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Int(a), Int(b)) => a.partial_cmp(b),
            _ => self.float().partial_cmp(&other.float()),
        }
    }

    pub fn has_fault(&self) -> bool {
        if let List(items) = self { items.iter().any(Self::has_fault) } else { *self == Fault }
    }

    pub fn from_json(json: &Json) -> Self {
        match json {
            Json::Null => Missing,
            Json::Bool(value) => Bool(*value),
            Json::Number(number) => {
                number.as_i64().map_or(Float(number.as_f64().unwrap()), |it| Int(it.into()))
            }
            Json::String(text) => Float(text.parse().unwrap()),
            Json::Array(items) => List(items.iter().map(Self::from_json).collect()),
            Json::Object(members) => {
                Object(members.iter().map(|(name, it)| (name.clone(), Self::from_json(it))).collect())
            }
        }
    }

    /// Numbers of either kind compare by their text.
    pub fn to_json(&self) -> Json {
        match self {
            Missing | Doubt | Fault => Json::Null,
            Bool(value) => (*value).into(),
            Int(value) => (*value as i64).into(),
            Float(value) if value.fract() == 0.0 && value.abs() < 1e15 => (*value as i64).into(),
            Float(value) => format!("{value:.12e}").into(),
            List(items) => items.iter().map(Self::to_json).collect(),
            Object(members) => {
                Map::from_iter(members.iter().map(|(name, it)| (name.clone(), it.to_json()))).into()
            }
        }
    }
}
