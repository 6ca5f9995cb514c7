//! The steps that an expression becomes. Each makes one flat column from earlier ones.
//!
//! A column has a *row* for each event, or item of a list, or combination. Objects are never copied: a selection of
//! them is an *index*, a column of row numbers. A column of one row that depends on no event is a constant, and goes
//! with any number of rows.
//!
//! No step fails. A row without a value has a *status* that says why, and hands it on to what is computed from it.
//! So equal steps are shared, and a step may run before the `&&` that guards it.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::{LumiMask, Source};
use crate::Scalar;

/// The number of a step, and of the column that it makes.
pub type Id = usize;

/// What a step does. The brackets give its arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The events' values of this offer. This and the next two give *places* in the stored arrays.
    Input(usize),
    /// (place) This member of records.
    Field(usize),
    /// (place) The items of lists.
    Items,
    /// (place) The numbers there.
    Load,
    /// (place) The 128-bit integers there.
    LoadWide {
        is_signed: bool,
    },
    /// (place) The offsets of the lists there.
    LoadOffsets,
    /// (place) Each row's position in the array there, of which every column is to be read.
    Whole,
    /// (place) An integer that differs for each object. This is the number of the place.
    Identity(Id),
    /// (collection, index, event, then the starts and lengths of each target) An index into the targets' items
    /// for each reference in the offer `source`.
    Follow {
        source: usize,
        targets: Vec<usize>,
    },
    /// The shape of the events.
    Events,
    /// The number of each event.
    Entry,
    /// (run, block) Whether the mask has them.
    Lumis(Arc<LumiMask>),

    Constant(Constant),
    /// (numbers) As integers, which are `i64` while a column's values fit, and `i128` beyond.
    ToInt(Scalar),
    /// (numbers) As `f64`.
    ToFloat(Scalar),
    /// (integers, integers)
    Int(IntOp),
    /// (f64, f64)
    Float(FloatOp),
    /// (f64)
    Math(Math),
    /// (f32) Their negatives, or if `only_negative` their absolute values.
    NegateSingle {
        only_negative: bool,
    },
    /// (left, right)
    Compare(Comparison, Compared),
    /// (the starts, lengths and bytes of the left texts, then those of the right unless it is this constant)
    CompareText(Comparison, Option<Vec<u8>>),

    /// (bools)
    Not,
    /// (bools, bools) "And" or "or", by the truth that decides it.
    Logic(bool),
    /// (any) Whether each row has a value.
    Has,
    /// (bools) The index of the rows that are not known to be this, and have no fault.
    Undecided(bool),
    /// (bools) For each row, its place in the index that [`Undecided`](Self::Undecided) gives, or any place.
    Rank(bool),
    /// (bools) The index of the rows that are true.
    Where,
    /// (bools, a, b) An index into `a` and `b`, end to end: the row of `a` where true, or else that of `b`.
    Either,
    /// (a, b) As [`Either`](Self::Either), by whether `a` has a value.
    Fallback,

    /// (any) Its rows and their statuses, without the values.
    Shape,
    /// (any) The index of each row.
    Rows,
    /// (any, index)
    Gather,
    /// (any…) End to end. Integers are first given one width.
    Stack {
        are_integers: bool,
    },
    /// (index, any…) Increased by the rows of the other arguments.
    Shift,

    /// (lengths) The offsets of lists that lie end to end.
    Offsets,
    /// (offsets)
    Starts,
    /// (offsets)
    Lengths,
    /// (any) This length for each row.
    Length(u32),
    /// (lengths…) The first, with a fault where another differs.
    Agree,
    /// (lengths…) Their sum.
    Total,
    /// (offsets) The shape of the items.
    ItemShape,
    /// (offsets) For each item, the index of its list.
    Parents,
    /// (starts, offsets) For each item, its index, counting from its list's start.
    Ranges,
    /// (offsets, then the starts and lengths of each list) The index of the items of several lists, in turn.
    Concat,
    /// (starts, lengths, integers) The index of one item of each list.
    Item,
    /// (offsets, a bool for each item) The offsets of the items that are true.
    Keep,
    /// (offsets, the offsets of the items) The offsets of the items' items.
    Flatten,
    /// (offsets, keys as integers or `f64`) The index that sorts each list.
    Order {
        are_integers: bool,
    },
    /// (offsets, identities, starts, lengths, identities) For each item, whether the other list lacks it.
    Lacking,
    /// (lengths) The number of ways to choose this many.
    Choices(usize),
    /// (offsets, the offsets of the choices) The index of one member of each choice of `size`.
    Member {
        size: usize,
        member: usize,
    },
    /// (offsets, the offsets of the choices, an index of one choice from each list) The same for just those choices.
    MemberOfOne {
        size: usize,
        member: usize,
    },
    /// (offsets, items)
    Reduce(Reduction),

    /// (four `f64`) Four-vectors.
    Vector {
        is_polar: bool,
        has_mass: bool,
    },
    /// (offsets, four-vectors)
    SumVectors,
    /// (four-vectors and an index, for each term) Something of their sum.
    Measure(Measure),
    /// (four-vectors, their offsets, the offsets of the choices) The same for each choice of this many.
    MeasureChoices(Measure, usize),
}

/// Floats are kept as their bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Bool(bool),
    Int(i128),
    Single(u32),
    Float(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntOp {
    Add,
    Subtract,
    Multiply,
    Remainder,
    BitAnd,
    BitOr,
    ShiftLeft,
    ShiftRight,
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Min,
    Max,
    Pow,
    Hypot,
    Atan2,
    DeltaPhi,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Math {
    Negate,
    Abs,
    Sqrt,
    Floor,
    Sin,
    Cos,
    Tan,
    Sinh,
    Cosh,
    Exp,
    Log,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Less,
    AtMost,
    Greater,
    AtLeast,
    Equal,
    Unequal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compared {
    Singles,
    Floats,
    Ints,
    IntWithFloat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    /// The number of bools that are true.
    Count,
    /// The number of items that have a value.
    Len,
    Any,
    All,
    SumInts,
    SumFloats,
    /// The position in its list of the first item that is least, or greatest.
    Best {
        is_max: bool,
        are_integers: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Measure {
    Mass,
    Pt,
    Eta,
    Phi,
    Energy,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub op: Op,
    pub args: Vec<Id>,
    /// The expression that first needed it, and the position there.
    pub site: (Source, usize),
    pub is_constant: bool,
    /// Whether, as an index, it tends to name each row several times. What depends only on those rows is better
    /// computed before it.
    pub repeats: bool,
}

/// Steps, each after its arguments. Many are never needed, and are left out of the program.
pub struct Graph {
    pub steps: Vec<Step>,
    known: HashMap<(Op, Vec<Id>), Id>,
    /// Where new steps come from.
    pub site: (Source, usize),
    /// The places whose types are options.
    pub optional: BTreeSet<Id>,
    /// The results of `default`, each with the shape of what fills its gaps.
    pub filled: HashMap<Id, Id>,
}

impl Graph {
    pub fn new() -> Self {
        let nowhere = Source { role: "the expression".into(), text: "".into() };
        Self {
            steps: Vec::new(),
            known: HashMap::new(),
            site: (nowhere, 0),
            optional: BTreeSet::new(),
            filled: HashMap::new(),
        }
    }

    pub fn add(&mut self, op: Op, args: &[Id]) -> Id {
        if let (Op::Gather, &[members, index]) = (&op, args)
            && let Some((op, args)) = self.member_of_one(members, index)
        {
            return self.add(op, &args);
        }
        if let Some(same) = self.simplify(&op, args).or_else(|| self.find(op.clone(), args)) {
            return same;
        }
        let is_constant = match op {
            Op::Input(_) | Op::Events | Op::Entry => false,
            _ => args.iter().all(|&arg| self.steps[arg].is_constant),
        };
        let repeats = match op {
            Op::Parents | Op::Member { .. } => true,
            Op::Gather | Op::Ranges | Op::Concat | Op::Shift => {
                args.iter().any(|&arg| self.steps[arg].repeats)
            }
            _ => false,
        };
        self.known.insert((op.clone(), args.to_vec()), self.steps.len());
        self.steps.push(Step { op, args: args.to_vec(), site: self.site.clone(), is_constant, repeats });
        self.steps.len() - 1
    }

    pub fn find(&self, op: Op, args: &[Id]) -> Option<Id> {
        self.known.get(&(op, args.to_vec())).copied()
    }

    /// If `index` picks one choice from each list, a step that finds its member without listing all `members`.
    fn member_of_one(&self, members: Id, index: Id) -> Option<(Op, [Id; 3])> {
        let Step { op: Op::Member { size, member }, args, .. } = &self.steps[members] else { return None };
        let offsets = self.argument_of(Op::Starts, self.argument_of(Op::Item, index)?)?;
        (offsets == args[1])
            .then_some((Op::MemberOfOne { size: *size, member: *member }, [args[0], offsets, index]))
    }

    /// An earlier step that gives the same column.
    fn simplify(&self, op: &Op, args: &[Id]) -> Option<Id> {
        match (op, args) {
            (Op::Offsets, &[lengths]) => self.argument_of(Op::Lengths, lengths),
            (
                Op::Shift | Op::Agree | Op::Total | Op::ToFloat(Scalar::F64) | Op::ToInt(Scalar::I64),
                &[only],
            ) => Some(only),
            _ => None,
        }
    }

    /// The first argument of the step `id`, if that is an `op`.
    pub fn argument_of(&self, op: Op, id: Id) -> Option<Id> {
        (self.steps[id].op == op).then(|| self.steps[id].args[0])
    }

    /// Which steps `roots` depend on.
    pub fn needed(&self, roots: impl IntoIterator<Item = Id>) -> Vec<bool> {
        let mut is_needed = vec![false; self.steps.len()];
        roots.into_iter().for_each(|root| is_needed[root] = true);
        for (id, step) in self.steps.iter().enumerate().rev() {
            if is_needed[id] {
                step.args.iter().for_each(|&arg| is_needed[arg] = true);
            }
        }
        is_needed
    }

    /// The steps that may leave rows of the column `id` missing.
    pub fn gaps(&self, id: Id) -> BTreeSet<Id> {
        let (mut gaps, mut seen, mut left) = (BTreeSet::new(), BTreeSet::new(), vec![id]);
        while let Some(id) = left.pop() {
            let Step { op, args, .. } = &self.steps[id];
            if !seen.insert(id) {
                continue;
            }
            let makes_gaps = matches!(op, Op::Item | Op::Follow { .. } | Op::Reduce(Reduction::Best { .. }));
            gaps.extend((makes_gaps || self.optional.contains(&id)).then_some(id));
            left.extend(match op {
                _ if self.filled.contains_key(&id) => std::slice::from_ref(&self.filled[&id]),
                Op::Reduce(_) | Op::Keep | Op::Flatten | Op::Shift | Op::Either => &args[..1],
                Op::Has | Op::Items | Op::ItemShape | Op::Fallback => &[],
                _ if op.is_plain_index() => &[],
                _ => &args[..],
            });
        }
        gaps
    }
}

impl Op {
    /// Whether it gives an index of which every row has a value.
    pub fn is_plain_index(&self) -> bool {
        use Op::*;
        matches!(
            self,
            Undecided(_) | Rank(_) | Where | Rows | Parents | Ranges | Concat | Order { .. } | Member { .. }
        )
    }
}

impl Comparison {
    /// The one that gives the same with the sides exchanged.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::AtMost => Self::AtLeast,
            Self::Greater => Self::Less,
            Self::AtLeast => Self::AtMost,
            Self::Equal | Self::Unequal => self,
        }
    }
}
