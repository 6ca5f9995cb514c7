//! What an expression stands for while it is bound: a tree whose leaves are columns of the graph.
//!
//! Picking objects only wraps a value in an index. A member is gathered when something asks for it.

use std::rc::Rc;

use super::{Binder, refuse};
use crate::expr::graph::{Constant, Id, Op};
use crate::expr::offer::bare;
use crate::{Result, Scalar, Type};

#[derive(Clone)]
pub enum Value {
    /// A number as it was typed. How it is rounded depends on what it meets.
    Literal(Rc<str>),
    Quoted(Rc<str>),
    Leaf(Leaf),
    /// Anything in the stored arrays that is not a leaf.
    Stored(Rc<Place>),
    List(List),
    /// The members of a combination, after its shape.
    Choice(Id, Rc<[Value]>),
    /// The rows of a value that an index names.
    Taken(Rc<Value>, Id),
    /// The rows of several values of one sort, end to end.
    Stacked(Rc<[Value]>),
}

/// Numbers, bools, chars or labels. Computed integers have the type `i64`, even where they need more bits.
#[derive(Clone)]
pub struct Leaf {
    pub id: Id,
    pub ty: Type,
}

pub struct Place {
    pub id: Id,
    /// Without its options.
    pub ty: Type,
    /// The offer that it is part of.
    pub offer: usize,
    /// For each row, the index of its event.
    pub events: Id,
}

/// For each row, some neighbouring rows of `items`.
#[derive(Clone)]
pub struct List {
    pub starts: Id,
    pub lengths: Id,
    pub items: Rc<Value>,
    /// Whether it only lies on the way to the lists that were named, as `tracks` does in `tracks.hits`. An index
    /// passes through it.
    pub is_passage: bool,
}

/// Lists that lie end to end, and hold all of `items`.
#[derive(Clone)]
pub struct Packed {
    pub offsets: Id,
    pub items: Value,
}

/// What can be done with a value.
#[derive(Clone, PartialEq)]
pub enum Sort {
    Bool,
    Int,
    Float,
    Quoted,
    /// Chars or labels, of this type.
    Code(Type),
    /// Strings or UUIDs.
    Text(Type),
    List,
    Choice(usize),
    Tuple(usize),
    Object,
    Ref,
    Other(Type),
}

impl Sort {
    pub fn is_number(&self) -> bool {
        matches!(self, Self::Int | Self::Float)
    }

    pub fn is_list(&self) -> bool {
        matches!(self, Self::List | Self::Choice(_))
    }

    pub fn is_leaf(&self) -> bool {
        matches!(self, Self::Bool | Self::Int | Self::Float | Self::Code(_))
    }

    fn of(ty: &Type) -> Self {
        match ty {
            Type::Scalar(Scalar::Bool) => Self::Bool,
            Type::Scalar(Scalar::F32 | Scalar::F64) => Self::Float,
            Type::Scalar(_) | Type::I128 | Type::U128 => Self::Int,
            Type::String | Type::Uuid => Self::Text(ty.clone()),
            Type::Array(..) | Type::Seq(..) | Type::Map(..) => Self::List,
            Type::Tuple(members) => Self::Tuple(members.len()),
            Type::Struct(_) => Self::Object,
            Type::Ref => Self::Ref,
            _ if *ty == Type::Char || ty.is_label() => Self::Code(ty.clone()),
            _ => Self::Other(ty.clone()),
        }
    }
}

impl Leaf {
    pub fn new(id: Id, scalar: Scalar) -> Self {
        Self { id, ty: Type::Scalar(scalar) }
    }

    /// What its column holds.
    pub fn scalar(&self) -> Scalar {
        match self.ty {
            Type::Scalar(scalar) => scalar,
            Type::I128 | Type::U128 => Scalar::I64,
            _ => Scalar::U32,
        }
    }
}

impl Value {
    pub fn leaf(id: Id, scalar: Scalar) -> Self {
        Self::Leaf(Leaf::new(id, scalar))
    }

    pub fn taken(self, index: Id) -> Self {
        Self::Taken(self.into(), index)
    }

    /// It, without the indexes around it.
    pub fn base(&self) -> &Self {
        let mut base = self;
        while let Self::Taken(inner, _) = base {
            base = inner;
        }
        base
    }

    pub fn sort(&self) -> Sort {
        match self.base() {
            Self::Literal(text) if text.contains(['.', 'e', 'E']) => Sort::Float,
            Self::Literal(_) => Sort::Int,
            Self::Quoted(_) => Sort::Quoted,
            Self::Leaf(leaf) => Sort::of(&leaf.ty),
            Self::Stored(place) => Sort::of(&place.ty),
            Self::List(_) => Sort::List,
            Self::Choice(_, members) => Sort::Choice(members.len()),
            Self::Stacked(parts) => parts[0].sort(),
            Self::Taken(..) => unreachable!("a base has no index"),
        }
    }

    /// The names of an object's members.
    pub fn names(&self) -> Vec<&str> {
        match self.base() {
            Self::Stored(place) => place.ty.fields().iter().map(|field| field.name.as_str()).collect(),
            Self::Stacked(parts) => {
                let mut names = parts[0].names();
                for others in parts[1..].iter().map(Self::names) {
                    names.retain(|name| others.contains(name));
                }
                names
            }
            _ => Vec::new(),
        }
    }

    /// Whether the tree has at most `left` parts, and is at most `depth` deep.
    pub fn is_within(&self, left: &mut usize, depth: usize) -> bool {
        let Some((fewer, deeper)) = left.checked_sub(1).zip(depth.checked_sub(1)) else { return false };
        *left = fewer;
        match self {
            Self::Taken(inner, _) | Self::List(List { items: inner, .. }) => inner.is_within(left, deeper),
            Self::Choice(_, parts) | Self::Stacked(parts) => {
                parts.iter().all(|part| part.is_within(left, deeper))
            }
            _ => true,
        }
    }
}

impl Binder<'_> {
    /// The values of the type `ty` at the place `id`.
    pub fn stored(&mut self, id: Id, ty: &Type, offer: usize, events: Id) -> Value {
        if let Type::Option(_) = ty {
            self.graph.optional.insert(id);
        }
        let ty = bare(ty).clone();
        let load = match ty {
            Type::I128 | Type::U128 => Op::LoadWide { is_signed: ty == Type::I128 },
            _ if Sort::of(&ty).is_leaf() => Op::Load,
            _ => return Value::Stored(Place { id, ty, offer, events }.into()),
        };
        Value::Leaf(Leaf { id: self.add(load, &[id]), ty })
    }

    /// Member number `at` of stored records.
    pub fn stored_member(&mut self, place: &Place, at: usize) -> Value {
        let id = self.add(Op::Field(at), &[place.id]);
        self.stored(id, place.ty.children()[at], place.offer, place.events)
    }

    /// The base of `value`, and one index for all those around it.
    pub fn unwrap<'v>(&mut self, mut value: &'v Value) -> (&'v Value, Option<Id>) {
        let mut index = None;
        while let Value::Taken(inner, own) = value {
            index = Some(self.gather(*own, index));
            value = inner;
        }
        (value, index)
    }

    /// What `value` takes from before its rows are first repeated, and the index from there on.
    pub fn before_repeats<'v>(&mut self, mut value: &'v Value) -> (&'v Value, Option<Id>) {
        let mut index = None;
        let mut found = (value, None);
        while let Value::Taken(inner, own) = value {
            index = Some(self.gather(*own, index));
            value = inner;
            if self.graph.steps[*own].repeats {
                found = (value, index);
            }
        }
        found
    }

    pub fn gather(&mut self, column: Id, index: Option<Id>) -> Id {
        index.map_or(column, |index| self.add(Op::Gather, &[column, index]))
    }

    /// A column with the rows of `value` and their statuses.
    pub fn shape(&mut self, value: &Value) -> Result<Id> {
        let (base, index) = self.unwrap(value);
        let own = match base {
            Value::Stored(place) => place.id,
            Value::List(list) => list.lengths,
            Value::Choice(shape, _) => *shape,
            Value::Stacked(parts) => {
                let shapes = parts.iter().map(|part| self.shape(part)).collect::<Result<Vec<_>>>()?;
                self.add(Op::Stack { are_integers: false }, &shapes)
            }
            _ => self.leaf(base)?.id,
        };
        let shape = self.add(Op::Shape, &[own]);
        Ok(self.gather(shape, index))
    }

    /// The column of a value whose sort is a leaf.
    pub fn leaf(&mut self, value: &Value) -> Result<Leaf> {
        let (base, index) = self.unwrap(value);
        let leaf = match base {
            Value::Leaf(leaf) => leaf.clone(),
            Value::Literal(text) if base.sort() == Sort::Float => {
                self.float(text.parse().expect("it was lexed"))
            }
            Value::Literal(text) => {
                self.int(text.parse().or_else(|_| refuse("integers must be below 2^127"))?)
            }
            _ => return refuse(format!("expected a number or a bool, found {}", self.describe(value))),
        };
        Ok(Leaf { id: self.gather(leaf.id, index), ..leaf })
    }

    pub fn int(&mut self, value: i128) -> Leaf {
        Leaf::new(self.add(Op::Constant(Constant::Int(value)), &[]), Scalar::I64)
    }

    pub fn float(&mut self, value: f64) -> Leaf {
        Leaf::new(self.add(Op::Constant(Constant::Float(value.to_bits())), &[]), Scalar::F64)
    }

    pub fn single(&mut self, value: f32) -> Leaf {
        Leaf::new(self.add(Op::Constant(Constant::Single(value.to_bits())), &[]), Scalar::F32)
    }

    pub fn as_ints(&mut self, leaf: &Leaf) -> Id {
        self.add(Op::ToInt(leaf.scalar()), &[leaf.id])
    }

    pub fn as_floats(&mut self, leaf: &Leaf) -> Id {
        self.add(Op::ToFloat(leaf.scalar()), &[leaf.id])
    }

    pub fn is_constant(&self, value: &Value) -> bool {
        match value {
            Value::Literal(_) | Value::Quoted(_) => true,
            Value::Leaf(leaf) => self.graph.steps[leaf.id].is_constant,
            _ => false,
        }
    }

    /// `value` for the rows of `index`, which has no gaps. A constant stays one.
    pub fn repeat(&self, value: Value, index: Id) -> Value {
        if self.is_constant(&value) { value } else { value.taken(index) }
    }

    /// The rows of `parts`, end to end, with the type that holds them all.
    pub fn stack(&mut self, parts: &[Value]) -> Result<Value> {
        let sorts = Vec::from_iter(parts.iter().map(Value::sort));
        let are_alike = sorts.iter().all(|sort| *sort == sorts[0]);
        let are_numbers = sorts.iter().all(|sort| sort.is_number() || *sort == Sort::Bool);
        match &sorts[0] {
            _ if parts.len() == 1 => Ok(parts[0].clone()),
            first if are_numbers || are_alike && first.is_leaf() => self.stack_leaves(parts).map(Value::Leaf),
            Sort::Quoted => refuse("a string can only be compared"),
            _ if are_alike || sorts.iter().all(Sort::is_list) => match sorts[0] {
                Sort::Choice(_) if !are_alike => {
                    let lists = parts.iter().map(|part| self.list(part).map(Value::List));
                    Ok(Value::Stacked(lists.collect::<Result<_>>()?))
                }
                _ => Ok(Value::Stacked(parts.into())),
            },
            first => {
                let other = &parts[sorts.iter().position(|sort| sort != first).unwrap_or(0)];
                refuse(format!("{} does not go with {}", self.describe(&parts[0]), self.describe(other)))
            }
        }
    }

    fn stack_leaves(&mut self, parts: &[Value]) -> Result<Leaf> {
        let mut leaves = parts.iter().map(|part| self.leaf(part)).collect::<Result<Vec<_>>>()?;
        // So `default(Jet[0].pt, 0)` compares with a literal as `Jet[0].pt` does.
        if leaves.iter().any(|leaf| leaf.scalar() == Scalar::F32) {
            for (part, leaf) in parts.iter().zip(&mut leaves) {
                if let Value::Literal(text) = part
                    && let Ok(value) = text.parse::<f64>()
                    && f64::from(value as f32) == value
                {
                    *leaf = self.single(value as f32);
                }
            }
        }
        let (ids, ty): (Vec<_>, _) = if leaves.iter().all(|leaf| leaf.ty == leaves[0].ty) {
            (leaves.iter().map(|leaf| leaf.id).collect(), leaves[0].ty.clone())
        } else if parts.iter().any(|part| part.sort() == Sort::Float) {
            (leaves.iter().map(|leaf| self.as_floats(leaf)).collect(), Type::Scalar(Scalar::F64))
        } else {
            (leaves.iter().map(|leaf| self.as_ints(leaf)).collect(), Type::Scalar(Scalar::I64))
        };
        let are_integers = matches!(ty, Type::Scalar(Scalar::I64) | Type::I128 | Type::U128);
        Ok(Leaf { id: self.add(Op::Stack { are_integers }, &ids), ty })
    }

    /// Applies `get` to what lies below the indexes and stacks of `value`, and puts them back around the result.
    pub fn below(
        &mut self,
        value: &Value,
        get: &impl Fn(&mut Self, &Value) -> Result<Value>,
    ) -> Result<Value> {
        match value {
            Value::Taken(inner, index) => Ok(self.below(inner, get)?.taken(*index)),
            Value::Stacked(parts) => {
                let parts = parts.iter().map(|part| self.below(part, get)).collect::<Result<Vec<_>>>()?;
                self.stack(&parts)
            }
            _ => get(self, value),
        }
    }

    /// Member number `at` of a tuple or of a combination.
    pub fn member(&mut self, value: &Value, at: usize) -> Result<Value> {
        self.below(value, &|binder, base| match base {
            Value::Choice(_, members) => Ok(members[at].clone()),
            Value::Stored(place) => Ok(binder.stored_member(place, at)),
            _ => unreachable!("it has members"),
        })
    }

    /// The type of `value` in a few words.
    pub fn describe(&mut self, value: &Value) -> String {
        const NAMED: usize = 4;
        match value.sort() {
            Sort::Bool => "a bool".into(),
            Sort::Int => "an integer".into(),
            Sort::Float => "a float".into(),
            Sort::Quoted | Sort::Text(Type::String) => "a string".into(),
            Sort::Text(_) => "a UUID".into(),
            Sort::Code(Type::Char) => "a char".into(),
            Sort::Code(_) => "a label".into(),
            Sort::Tuple(members) => format!("a tuple of {members}"),
            Sort::Ref => "a reference".into(),
            Sort::Other(Type::Bytes) => "bytes".into(),
            Sort::Other(_) => "an enum with data".into(),
            Sort::Object => {
                let names = value.names();
                let more = if names.len() > NAMED { ", …" } else { "" };
                format!("an object {{{}{more}}}", names[..names.len().min(NAMED)].join(", "))
            }
            Sort::List | Sort::Choice(_) => {
                let item = self.list(value).map_or("things".into(), |list| self.describe(&list.items));
                match item.split_once(' ').filter(|(article, _)| ["a", "an"].contains(article)) {
                    Some((_, item)) => match item.split_once(' ') {
                        Some((noun, rest)) => format!("a list of {noun}s {rest}"),
                        None => format!("a list of {item}s"),
                    },
                    None => format!("a list of {item}"),
                }
            }
        }
    }

    /// Refuses `value` unless its sort passes `test`.
    pub fn expect(&mut self, value: &Value, what: &str, test: impl Fn(&Sort) -> bool) -> Result<()> {
        if test(&value.sort()) {
            Ok(())
        } else {
            refuse(format!("expected {what}, found {}", self.describe(value)))
        }
    }
}
