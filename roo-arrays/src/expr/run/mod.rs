//! Takes the steps of a program, on a batch of events at a time.

mod column;
mod deliver;
mod lists;
mod logic;
mod math;
mod numbers;
mod reduce;
mod simd;
mod stored;
mod vectors;

use std::ops::Range;

use column::{Cause, Column, GOOD, Status, fault, fault_in_selecting};
use simd::{fold, map, zip};

use super::graph::{Id, Op};
use super::{Events, MAX_COMBINATIONS, Program};
use crate::{Array, Error, ErrorKind};

/// The most rows that a step may make of several events, beyond those that are stored.
const MAX_ROWS: usize = 1 << 20;

pub struct Batch<'a> {
    program: &'a Program,
    events: &'a dyn Events,
    arrays: &'a [&'a Array],
    rows: Range<usize>,
    /// The column of each step, while it is needed.
    columns: Vec<Column<'a>>,
    /// The items of the stored lists that have been met.
    stored: usize,
    /// For points, on their way to histograms.
    buffers: Vec<Vec<f64>>,
}

/// Why a batch has no results.
pub enum Stop {
    /// It has several events, which need too much memory together.
    TooLarge,
    Failed(Error),
}

impl<'a> Batch<'a> {
    pub fn new(program: &'a Program, events: &'a dyn Events, arrays: &'a [&'a Array]) -> Self {
        let columns = vec![Column::default(); program.steps.len()];
        Self { program, events, arrays, rows: 0..0, columns, stored: 0, buffers: Vec::new() }
    }

    /// Takes every step for the events in `rows`, and returns the length of the longest column.
    pub fn run(&mut self, rows: Range<usize>) -> Result<usize, Stop> {
        (self.rows, self.stored) = (rows, 0);
        let mut longest = 0;
        for (id, spent) in &self.program.order {
            self.columns[*id] = Column::default();
            let column = self.step(*id)?;
            if self.program.steps[*id].op == Op::LoadOffsets {
                self.stored += lists::total(column.values());
            }
            longest = longest.max(column.len);
            self.columns[*id] = column;
            spent.iter().for_each(|&id| self.columns[id] = Column::default());
        }
        let worst = |id: &Id, judge: fn(Status) -> Status| {
            self.columns[*id].statuses.as_ref().map(|all| judge(fold(all, GOOD, Status::max)))
        };
        let plan = &self.program.plan;
        let in_condition = plan.condition.iter().filter_map(|id| worst(id, fault_in_selecting));
        match in_condition.chain(plan.checked.iter().filter_map(|id| worst(id, fault))).find(|&it| it != GOOD)
        {
            Some(status) => Err(Stop::Failed(self.error(status))),
            None => Ok(longest),
        }
    }

    fn step(&self, id: Id) -> Result<Column<'a>, Stop> {
        let step = &self.program.steps[id];
        let args = Vec::from_iter(step.args.iter().map(|&arg| &self.columns[arg]));
        let args = &args[..];
        Ok(match &step.op {
            Op::Input(offer) => {
                let array = self.arrays[self.program.inputs.partition_point(|input| input.index < *offer)];
                stored::place(array, self.rows.clone(), &Column::shape(self.rows.len()))
            }
            Op::Field(at) => stored::field(args[0], *at),
            Op::Items => stored::items(args[0]),
            Op::Load => stored::load(args[0]),
            Op::LoadWide { is_signed } => stored::load_wide(args[0], *is_signed, id),
            Op::LoadOffsets => stored::offsets(args[0]).ok_or_else(|| {
                Stop::Failed(
                    ErrorKind::Unsupported.because("an expression takes under 2^31 items of one entry"),
                )
            })?,
            Op::Whole => stored::positions(args[0]),
            Op::Identity(place) => {
                Column::new((0..args[0].len).map(|row| (*place as i64) << 32 | row as i64).collect())
                    .after(args)
            }
            Op::Follow { source, targets } => {
                let target_of =
                    |row, collection| self.events.target(self.rows.start + row, *source, collection);
                stored::follow(target_of, targets, args, id)
            }
            Op::Events => Column::shape(self.rows.len()),
            Op::Entry => stored::entries(self.events, self.rows.clone()),
            Op::Lumis(mask) => logic::lumis(mask, args[0], args[1], id),

            Op::Constant(constant) => numbers::constant(*constant),
            Op::ToInt(scalar) => numbers::to_ints(*scalar, args[0]).after(args),
            Op::ToFloat(scalar) => {
                let mut floats = vec![0.0; args[0].len];
                numbers::to_floats(*scalar, args[0], 0, &mut floats);
                Column::new(floats).after(args)
            }
            Op::Int(op) => numbers::on_ints(*op, args[0], args[1], id).after(args),
            Op::Float(op) => {
                Column::new(numbers::on_floats(*op, args[0].values(), args[1].values())).after(args)
            }
            Op::Math(function) => Column::new(numbers::on_float(*function, args[0].values())).after(args),
            Op::NegateSingle { only_negative: true } => {
                Column::new(map(args[0].values(), f32::abs)).after(args)
            }
            Op::NegateSingle { .. } => Column::new(map(args[0].values(), |it: f32| -it)).after(args),
            Op::Compare(comparison, compared) => {
                Column::new(numbers::compare(*comparison, *compared, args[0], args[1])).after(args)
            }
            Op::CompareText(comparison, constant) => {
                numbers::compare_texts(*comparison, constant.as_deref(), args)
            }

            Op::Not => logic::not(args[0], id),
            Op::Logic(decides) => logic::join(*decides, args[0], args[1]),
            Op::Has => logic::has(args[0]),
            Op::Undecided(decided) => Column::new(logic::index_of(&logic::undecided(*decided, args[0]))),
            Op::Rank(decided) => {
                let mut ranks = logic::ranks(&logic::undecided(*decided, args[0]));
                ranks.pop();
                Column::new(ranks)
            }
            Op::Where => Column::new(logic::index_of(&logic::truths(args[0]))),
            Op::Either => logic::either(args[0], args[1], args[2]),
            Op::Fallback => logic::either(&logic::has(args[0]), args[0], args[1]),

            Op::Shape => Column::shape(args[0].len).after(args),
            Op::Rows => Column::new((0..args[0].len as u32).collect()),
            Op::Gather => lists::gather(args[0], args[1]),
            Op::Stack { are_integers } => lists::stack(*are_integers, args),
            Op::Shift => {
                let shift = args[1..].iter().map(|arg| arg.len as u32).sum();
                Column::new(map(args[0].values(), move |row: u32| row.wrapping_add(shift))).after(&args[..1])
            }

            Op::Offsets => self.offsets(args[0], id)?,
            Op::Starts => Column::new(args[0].values::<u32>()[..args[0].len].to_vec()),
            Op::Lengths => Column::new(lists::lengths(args[0].values())).after(args),
            Op::Length(length) => Column::new(vec![*length; args[0].len]).after(args),
            Op::Agree => lists::agree(args, id),
            Op::Total => {
                let first = zip(args[0].values(), args[1].values(), u32::saturating_add);
                Column::new(
                    args[2..].iter().fold(first, |sum, it| zip(&sum, it.values(), u32::saturating_add)),
                )
                .after(args)
            }
            Op::ItemShape => Column::shape(lists::total(args[0].values())),
            Op::Parents => Column::new(lists::parents(args[0].values())),
            Op::Ranges => Column::new(lists::ranges(args[0].values(), args[1].values())),
            Op::Concat => Column::new(lists::concat(args[0].values(), &args[1..])),
            Op::Item => lists::item(args[0], args[1], args[2]),
            Op::Keep => lists::keep(args[0], args[1]),
            Op::Flatten => lists::flatten(args[0], args[1]),
            Op::Order { are_integers: true } => {
                Column::new(lists::order(args[0].values(), &args[1].wide_ints(), args[1]))
            }
            Op::Order { .. } => Column::new(lists::order::<f64>(args[0].values(), args[1].values(), args[1])),
            Op::Lacking => lists::lacking(args[0].values(), args[1], [args[2], args[3], args[4]]),
            Op::Choices(size) => lists::choices(*size, args[0], id),
            Op::Member { size, member } => {
                Column::new(lists::member(*size, *member, args[0].values(), args[1].values()))
            }
            Op::MemberOfOne { size, member } => {
                Column::new(lists::member_of_one(*size, *member, args)).after(&args[2..])
            }
            Op::Reduce(reduction) => reduce::reduce(*reduction, args[0], args[1], id),

            Op::Vector { is_polar, has_mass } => vectors::vectors(*is_polar, *has_mass, args),
            Op::SumVectors => vectors::sums(args[0], args[1]),
            Op::MeasureChoices(measure, size) => vectors::measure_choices(*measure, *size, args),
            Op::Measure(measure) => vectors::measure(*measure, args),
        })
    }

    /// Only an event by itself is held to the limit, so results do not depend on how events are batched.
    fn offsets(&self, lengths: &Column, id: Id) -> Result<Column<'a>, Stop> {
        if self.rows.len() > 1 {
            return lists::offsets(lengths, MAX_ROWS + self.stored).ok_or(Stop::TooLarge);
        }
        let refused =
            || Column::offsets(vec![0; lengths.len + 1]).worsened(vec![Cause::TooMany.at(id); lengths.len]);
        Ok(lists::offsets(lengths, MAX_COMBINATIONS + self.stored).unwrap_or_else(refused))
    }

    fn error(&self, status: Status) -> Error {
        let (cause, step) = Cause::of(status);
        let (source, at) = &self.program.steps[step].site;
        let too_many =
            format!("the event has more than {MAX_COMBINATIONS} combinations; select fewer objects first");
        let text = match cause {
            Cause::Doubt | Cause::Veto => {
                "! is applied to a missing value, and the selection hangs on it. To pass when there is no such \
                 object write !any(list.pt > 15), or say what stands in for it: !default(list[0].pt > 15, false)"
            }
            Cause::Overflow => "the integer result needs more than 128 bits",
            Cause::RemainderOfZero => "the remainder of a division by zero",
            Cause::NegativeShift => "a shift by a negative number",
            Cause::HugeInteger => "integers must be below 2^127",
            Cause::Lengths => "these lists are taken item by item, but their lengths differ",
            Cause::TooMany => &too_many,
            Cause::NoLumis => {
                return ErrorKind::Invalid.because("the luminosity mask needs run and luminosityBlock");
            }
            Cause::NoTarget => "a reference leads to a collection that is not among the inputs",
            Cause::NoField => "a reference leads to an object that has no such field",
            Cause::PastTheEnd => "a reference leads past the end of its collection",
        };
        source.invalid(*at, text)
    }
}
