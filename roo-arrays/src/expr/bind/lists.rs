//! Lists: working item by item, picking items, reducing, and making new lists.

use super::value::{List, Packed, Sort, Value};
use super::{Binder, refuse};
use crate::expr::graph::{Id, Op, Reduction};
use crate::{Result, Scalar, Type};

/// The most members of a combination.
const MAX_CHOICE: usize = 16;

/// Says whether a list is to be entered, or taken as a whole.
pub type Enter<'b> = dyn Fn(&mut Binder<'b>, &Value) -> Result<bool>;

impl<'b> Binder<'b> {
    /// The items of a list, a combination, or a text.
    pub fn list(&mut self, value: &Value) -> Result<List> {
        if let Sort::Choice(size) = value.sort() {
            let shape = self.shape(value)?;
            let (starts, lengths) = (self.add(Op::Rows, &[shape]), self.add(Op::Length(1), &[shape]));
            let single =
                |at| Ok(List { starts, lengths, items: self.member(value, at)?.into(), is_passage: false });
            let members = (0..size).map(single).collect::<Result<Vec<_>>>()?;
            return self.join(&members);
        }
        let (base, index) = self.unwrap(value);
        let list = match base {
            Value::List(list) => list.clone(),
            Value::Stored(place) => {
                let item = match &place.ty {
                    Type::Array(item, _) | Type::Seq(_, item) => (**item).clone(),
                    Type::Map(key, value) => Type::Tuple(vec![(**key).clone(), (**value).clone()]),
                    Type::String | Type::Uuid | Type::Bytes => Type::Scalar(Scalar::U8),
                    _ => return refuse(format!("expected a list, found {}", self.describe(value))),
                };
                let offsets = self.add(Op::LoadOffsets, &[place.id]);
                let parents = self.add(Op::Parents, &[offsets]);
                let events = self.gather(place.events, Some(parents));
                let items = self.add(Op::Items, &[place.id]);
                let items = self.stored(items, &item, place.offer, events);
                self.unpack(Packed { offsets, items })?
            }
            Value::Stacked(parts) => {
                let lists = parts.iter().map(|part| self.list(part)).collect::<Result<Vec<_>>>()?;
                let (items, starts) = self.stack_items(&lists)?;
                let lengths = Vec::from_iter(lists.iter().map(|list| list.lengths));
                let [starts, lengths] =
                    [starts, lengths].map(|ids| self.add(Op::Stack { are_integers: false }, &ids));
                List { starts, lengths, items: items.into(), is_passage: lists[0].is_passage }
            }
            _ => return refuse(format!("expected a list, found {}", self.describe(value))),
        };
        Ok(List {
            starts: self.gather(list.starts, index),
            lengths: self.gather(list.lengths, index),
            ..list
        })
    }

    /// The items of all `lists`, end to end, and the starts of each list among them.
    pub fn stack_items(&mut self, lists: &[List]) -> Result<(Value, Vec<Id>)> {
        let items = Vec::from_iter(lists.iter().map(|list| (*list.items).clone()));
        let stacked = self.stack(&items)?;
        let (mut starts, mut before) = (Vec::new(), Vec::new());
        for list in lists {
            starts.push(self.add(Op::Shift, &[&[list.starts], &before[..]].concat()));
            before.push(self.shape(&list.items)?);
        }
        Ok((stacked, starts))
    }

    /// For each row, the items of each of `lists` in turn.
    fn join(&mut self, lists: &[List]) -> Result<List> {
        let (items, starts) = self.stack_items(lists)?;
        let lengths = self.add(Op::Total, &Vec::from_iter(lists.iter().map(|list| list.lengths)));
        let offsets = self.add(Op::Offsets, &[lengths]);
        let parts = starts.iter().zip(lists).flat_map(|(&starts, list)| [starts, list.lengths]);
        let index = self.add(Op::Concat, &Vec::from_iter([offsets].into_iter().chain(parts)));
        self.unpack(Packed { offsets, items: items.taken(index) })
    }

    pub fn packed(&mut self, value: &Value) -> Result<Packed> {
        let list = self.list(value)?;
        let offsets = self.add(Op::Offsets, &[list.lengths]);
        Ok(Packed { offsets, items: self.items_at(&list, offsets) })
    }

    /// The items of `list`, laid out by `offsets`.
    fn items_at(&mut self, list: &List, offsets: Id) -> Value {
        let items = (*list.items).clone();
        match self.graph.argument_of(Op::Starts, list.starts) {
            Some(own) if own == offsets => items,
            _ => items.taken(self.add(Op::Ranges, &[list.starts, offsets])),
        }
    }

    pub fn unpack(&mut self, Packed { offsets, mut items }: Packed) -> Result<List> {
        if self.is_constant(&items) {
            items = Value::Leaf(self.leaf(&items)?).taken(self.add(Op::Parents, &[offsets]));
        }
        let (starts, lengths) = (self.add(Op::Starts, &[offsets]), self.add(Op::Lengths, &[offsets]));
        Ok(List { starts, lengths, items: items.into(), is_passage: false })
    }

    /// Pairs up the items of those `values` that are to be entered. The others go with every item.
    ///
    /// The result has the offsets of the items, and whether they are a passage. It is `None` if nothing is entered.
    pub fn align(&mut self, values: &mut [Value], enter: &Enter<'b>) -> Result<Option<(Id, bool)>> {
        let mut lists = Vec::new();
        for value in values.iter() {
            let is_entered = value.sort().is_list() && enter(self, value)?;
            lists.push(is_entered.then(|| self.list(value)).transpose()?);
        }
        let mut lengths = Vec::from_iter(lists.iter().flatten().map(|list| list.lengths));
        lengths.dedup();
        if lengths.is_empty() {
            return Ok(None);
        }
        let lengths = self.add(Op::Agree, &lengths);
        let offsets = self.add(Op::Offsets, &[lengths]);
        let parents = self.add(Op::Parents, &[offsets]);
        for (value, list) in values.iter_mut().zip(&lists) {
            *value = match list {
                Some(list) => self.items_at(list, offsets),
                None => self.repeat(value.clone(), parents),
            };
        }
        Ok(Some((offsets, lists.iter().flatten().any(|list| list.is_passage))))
    }

    /// Calls `work` on what lies inside the lists that are to be entered, and puts those lists around its result.
    pub fn within(
        &mut self,
        values: &[Value],
        enter: &Enter<'b>,
        work: &dyn Fn(&mut Self, &[Value]) -> Result<Value>,
    ) -> Result<Value> {
        let mut inner = values.to_vec();
        let Some((offsets, is_passage)) = self.align(&mut inner, enter)? else { return work(self, values) };
        let items = self.within(&inner, enter, work)?;
        let is_passage = is_passage && matches!(items.sort(), Sort::List | Sort::Tuple(_));
        Ok(Value::List(List { is_passage, ..self.unpack(Packed { offsets, items })? }))
    }

    /// Calls `work` item by item.
    pub fn each(
        &mut self,
        values: &[Value],
        work: &dyn Fn(&mut Self, &[Value]) -> Result<Value>,
    ) -> Result<Value> {
        self.within(values, &|_, _| Ok(true), work)
    }

    /// Calls `work` on the innermost lists.
    pub fn innermost(
        &mut self,
        value: &Value,
        work: &dyn Fn(&mut Self, &Value) -> Result<Value>,
    ) -> Result<Value> {
        self.expect(value, "a list", Sort::is_list)?;
        self.within(std::slice::from_ref(value), &Self::holds_lists, &|binder, lists| work(binder, &lists[0]))
    }

    pub fn holds_lists(&mut self, value: &Value) -> Result<bool> {
        Ok(self.list(value)?.items.sort().is_list())
    }

    /// `value[key]`.
    pub fn index(&mut self, value: &Value, key: &Value) -> Result<Value> {
        let literal = if let Value::Literal(text) = key { text.parse::<usize>().ok() } else { None };
        match (value.sort(), literal) {
            (Sort::Choice(size) | Sort::Tuple(size), Some(at)) if at < size => return self.member(value, at),
            (Sort::Tuple(size), _) => {
                return refuse(format!("a tuple of {size} takes a plain number below {size}"));
            }
            _ => self.expect(value, "a list before [", Sort::is_list)?,
        }
        let mut innermost = key.clone();
        while innermost.sort().is_list() {
            innermost = (*self.list(&innermost)?.items).clone();
        }
        let list = self.list(value)?;
        match innermost.sort() {
            Sort::Bool => self.mask(value, key),
            Sort::Int if list.is_passage => {
                let mut inner = [value.clone(), key.clone()];
                let (offsets, _) = self.align(&mut inner, &|_, _| Ok(true))?.expect("the first is a list");
                let items = self.index(&inner[0], &inner[1])?;
                let is_passage = matches!(items.sort(), Sort::List | Sort::Tuple(_));
                Ok(Value::List(List { is_passage, ..self.unpack(Packed { offsets, items })? }))
            }
            Sort::Int if key.sort().is_list() => {
                let Packed { offsets, items: keys } = self.packed(key)?;
                let parents = self.add(Op::Parents, &[offsets]);
                let items = self.index(&value.clone().taken(parents), &keys)?;
                self.unpack(Packed { offsets, items }).map(Value::List)
            }
            Sort::Int => {
                let key = self.leaf(key)?;
                let key = self.as_ints(&key);
                Ok((*list.items).clone().taken(self.add(Op::Item, &[list.starts, list.lengths, key])))
            }
            _ => refuse(format!(
                "an index is an integer, and a mask a list of bools; found {}",
                self.describe(key)
            )),
        }
    }

    /// The items for which `mask` is true, in the lists that are as deep as its own.
    fn mask(&mut self, value: &Value, mask: &Value) -> Result<Value> {
        self.expect(value, "a list as deep as its mask", Sort::is_list)?;
        let mut inner = [value.clone(), mask.clone()];
        let (offsets, is_passage) = self.align(&mut inner, &|_, _| Ok(true))?.expect("the first is a list");
        let [items, mut mask] = inner;
        let packed = if mask.sort().is_list() {
            Packed { offsets, items: self.mask(&items, &mask)? }
        } else {
            if self.is_constant(&mask) {
                mask = mask.taken(self.add(Op::Parents, &[offsets]));
            }
            let mask = self.leaf(&mask)?.id;
            self.keep(Packed { offsets, items }, mask)
        };
        Ok(Value::List(List { is_passage, ..self.unpack(packed)? }))
    }

    fn keep(&mut self, Packed { offsets, items }: Packed, mask: Id) -> Packed {
        Packed {
            offsets: self.add(Op::Keep, &[offsets, mask]),
            items: items.taken(self.add(Op::Where, &[mask])),
        }
    }

    /// `len`, for which a combination is one item.
    pub fn len(&mut self, value: &Value) -> Result<Value> {
        self.expect(value, "a list", Sort::is_list)?;
        let enter = |binder: &mut Self, value: &Value| Ok(binder.list(value)?.items.sort() == Sort::List);
        self.within(std::slice::from_ref(value), &enter, &|binder, lists| binder.outer_len(&lists[0]))
    }

    pub fn outer_len(&mut self, value: &Value) -> Result<Value> {
        let list = self.list(value)?;
        if self.has_no_gaps(&list.items) {
            return Ok(Value::leaf(self.add(Op::ToInt(Scalar::U32), &[list.lengths]), Scalar::I64));
        }
        let Packed { offsets, items } = self.packed(value)?;
        let shape = self.shape(&items)?;
        Ok(Value::leaf(self.add(Op::Reduce(Reduction::Len), &[offsets, shape]), Scalar::I64))
    }

    /// Whether every row is sure to have a value, so that counting them needs none of their columns.
    fn has_no_gaps(&self, value: &Value) -> bool {
        let is_sure =
            |place: Id| self.graph.steps[place].op == Op::Items && !self.graph.optional.contains(&place);
        match value {
            Value::Stored(place) => is_sure(place.id),
            Value::Leaf(leaf) => self.graph.argument_of(Op::Load, leaf.id).is_some_and(is_sure),
            Value::Choice(shape, _) => self.graph.steps[*shape].op == Op::ItemShape,
            Value::Taken(inner, index) => {
                self.graph.steps[*index].op.is_plain_index() && self.has_no_gaps(inner)
            }
            Value::Stacked(parts) => parts.iter().all(|part| self.has_no_gaps(part)),
            _ => false,
        }
    }

    /// `sum`, `any` or `all`, of a list that holds no lists.
    pub fn reduce(&mut self, function: &str, list: &Value) -> Result<Value> {
        let Packed { offsets, items } = self.packed(list)?;
        let (reduction, scalar) = match (function, items.sort()) {
            ("any", Sort::Bool) => (Reduction::Any, Scalar::Bool),
            ("all", Sort::Bool) => (Reduction::All, Scalar::Bool),
            ("sum", Sort::Bool) => (Reduction::Count, Scalar::I64),
            ("sum", Sort::Int) => (Reduction::SumInts, Scalar::I64),
            ("sum", Sort::Float) => (Reduction::SumFloats, Scalar::F64),
            _ => {
                let wanted = if function == "sum" { "numbers or bools" } else { "bools" };
                return refuse(format!("{function} takes a list of {wanted}, not {}", self.describe(list)));
            }
        };
        let items = self.leaf(&items)?;
        let items = match reduction {
            Reduction::SumInts => self.as_ints(&items),
            Reduction::SumFloats => self.as_floats(&items),
            _ => items.id,
        };
        Ok(Value::leaf(self.add(Op::Reduce(reduction), &[offsets, items]), scalar))
    }

    /// `argmin` or `argmax`, of a list that holds no lists.
    pub fn best(&mut self, is_max: bool, list: &Value) -> Result<Value> {
        let Packed { offsets, items } = self.packed(list)?;
        let (keys, are_integers) = self.keys(list, &items)?;
        Ok(Value::leaf(
            self.add(Op::Reduce(Reduction::Best { is_max, are_integers }), &[offsets, keys]),
            Scalar::I64,
        ))
    }

    /// The `items` of `list` as integers or as `f64`, and which of the two.
    fn keys(&mut self, list: &Value, items: &Value) -> Result<(Id, bool)> {
        if !items.sort().is_number() {
            return refuse(format!("expected a list of numbers, found {}", self.describe(list)));
        }
        let keys = self.leaf(items)?;
        Ok(if items.sort() == Sort::Int {
            (self.as_ints(&keys), true)
        } else {
            (self.as_floats(&keys), false)
        })
    }

    pub fn combinations(&mut self, list: &Value, size: &Value) -> Result<Value> {
        self.expect(list, "a list", Sort::is_list)?;
        let size = if let Value::Literal(text) = size { text.parse().ok() } else { None };
        let Some(size @ 1..=MAX_CHOICE) = size else {
            return refuse(format!("the size of a combination is a plain number from 1 to {MAX_CHOICE}"));
        };
        let Packed { offsets: from, items } = self.packed(list)?;
        let lengths = self.add(Op::Lengths, &[from]);
        let lengths = self.add(Op::Choices(size), &[lengths]);
        let offsets = self.add(Op::Offsets, &[lengths]);
        let member = |member| items.clone().taken(self.add(Op::Member { size, member }, &[from, offsets]));
        let members = (0..size).map(member).collect();
        let items = Value::Choice(self.add(Op::ItemShape, &[offsets]), members);
        self.unpack(Packed { offsets, items }).map(Value::List)
    }

    pub fn concat(&mut self, values: &[Value]) -> Result<Value> {
        let lists = values.iter().map(|value| self.one_or_more(value)).collect::<Result<Vec<_>>>()?;
        self.join(&lists).map(Value::List)
    }

    /// A list, or an object as a list of one.
    pub fn one_or_more(&mut self, value: &Value) -> Result<List> {
        self.expect(value, "a list or an object", |sort| sort.is_list() || *sort == Sort::Object)?;
        if value.sort().is_list() {
            return self.list(value);
        }
        let shape = self.shape(value)?;
        let (starts, lengths) = (self.add(Op::Rows, &[shape]), self.add(Op::Length(1), &[shape]));
        Ok(List { starts, lengths, items: value.clone().into(), is_passage: false })
    }

    pub fn without(&mut self, list: &Value, others: &Value) -> Result<Value> {
        self.expect(list, "a list", Sort::is_list)?;
        let (own, others) = (self.list(list)?, self.one_or_more(others)?);
        let (own_ids, other_ids) = (self.identities(&own.items)?, self.identities(&others.items)?);
        // Where the others are missing, so is the result.
        let none = self.add(Op::Length(0), &[others.lengths]);
        let lengths = self.add(Op::Total, &[own.lengths, none]);
        let offsets = self.add(Op::Offsets, &[lengths]);
        let index = self.add(Op::Ranges, &[own.starts, offsets]);
        let (own_ids, other_ids) = (self.leaf(&own_ids.taken(index))?.id, self.leaf(&other_ids)?.id);
        let mask = self.add(Op::Lacking, &[offsets, own_ids, others.starts, others.lengths, other_ids]);
        let kept = self.keep(Packed { offsets, items: (*own.items).clone().taken(index) }, mask);
        self.unpack(kept).map(Value::List)
    }

    fn identities(&mut self, objects: &Value) -> Result<Value> {
        self.expect(objects, "objects in the list", |sort| *sort == Sort::Object)?;
        self.below(objects, &|binder, base| {
            let Value::Stored(place) = base else { unreachable!("objects are stored") };
            Ok(Value::leaf(binder.add(Op::Identity(place.id), &[place.id]), Scalar::I64))
        })
    }

    pub fn sorted(&mut self, list: &Value, keys: &Value) -> Result<Value> {
        self.expect(list, "a list", Sort::is_list)?;
        self.expect(keys, "a list of keys", Sort::is_list)?;
        let mut inner = [list.clone(), keys.clone()];
        let (offsets, is_passage) = self.align(&mut inner, &|_, _| Ok(true))?.expect("they are lists");
        let [items, own_keys] = inner;
        if own_keys.sort().is_list() {
            let items = self.sorted(&items, &own_keys)?;
            return Ok(Value::List(List { is_passage, ..self.unpack(Packed { offsets, items })? }));
        }
        let (keys, are_integers) = self.keys(keys, &own_keys)?;
        let items = items.taken(self.add(Op::Order { are_integers }, &[offsets, keys]));
        // A fault in a key spoils its list.
        let counts = self.add(Op::Reduce(Reduction::Len), &[offsets, keys]);
        let none = self.add(Op::Length(0), &[counts]);
        let list = self.unpack(Packed { offsets, items })?;
        Ok(Value::List(List { lengths: self.add(Op::Total, &[list.lengths, none]), is_passage, ..list }))
    }
}
