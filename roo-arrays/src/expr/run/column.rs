//! The columns that steps make, and the statuses of their rows.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use bytemuck::Pod;

use crate::Array;
use crate::expr::graph::Id;

#[derive(Clone, Default)]
pub struct Column<'a> {
    pub len: usize,
    /// A value for each row, which means nothing unless the row is [`GOOD`]. Offsets have one more.
    pub data: Data<'a>,
    /// `None` if all rows are good. Lists that are missing are empty.
    pub statuses: Option<Rc<Vec<Status>>>,
}

/// Values by their width. The step that reads them knows their type.
#[derive(Clone, Default)]
pub enum Data<'a> {
    #[default]
    None,
    W1(Cow<'a, [u8]>),
    W2(Cow<'a, [u16]>),
    W4(Cow<'a, [u32]>),
    W8(Cow<'a, [u64]>),
    Wide(Cow<'a, [i128]>),
    Vectors(Cow<'a, [Vector]>),
    /// An array, and the positions in it of the rows that are good.
    Place(&'a Array, Range<usize>),
}

/// px, py, pz and the energy.
pub type Vector = [f64; 4];

/// Evaluates `$work` with the values of `$data`, whatever their width, or else `$otherwise`.
macro_rules! with_values {
    ($data:expr, $values:ident => $work:expr, $otherwise:expr) => {
        match $data {
            Data::W1($values) => $work,
            Data::W2($values) => $work,
            Data::W4($values) => $work,
            Data::W8($values) => $work,
            Data::Wide($values) => $work,
            Data::Vectors($values) => $work,
            Data::None | Data::Place(..) => $otherwise,
        }
    };
}
pub(super) use with_values;

/// What a column can hold.
pub trait Lane: Pod + Default {
    fn data(values: Cow<'_, [Self]>) -> Data<'_>;
}

macro_rules! lanes {
    ($($variant:ident: $($ty:ty),+;)+) => {$($(
        impl Lane for $ty {
            fn data(values: Cow<'_, [Self]>) -> Data<'_> {
                Data::$variant(match values {
                    Cow::Borrowed(values) => Cow::Borrowed(bytemuck::cast_slice(values)),
                    Cow::Owned(values) => Cow::Owned(bytemuck::cast_vec(values)),
                })
            }
        }
    )+)+};
}

lanes! { W1: u8; W2: u16; W4: u32, f32; W8: u64, i64, f64; Wide: i128; Vectors: Vector; }

impl<'a> Column<'a> {
    pub fn new<T: Lane>(values: Vec<T>) -> Self {
        Self { len: values.len(), data: T::data(values.into()), statuses: None }
    }

    pub fn offsets(offsets: Vec<u32>) -> Self {
        Self { len: offsets.len() - 1, ..Self::new(offsets) }
    }

    pub fn shape(len: usize) -> Self {
        Self { len, ..Self::default() }
    }

    pub fn bytes(&self) -> &[u8] {
        with_values!(&self.data, values => bytemuck::cast_slice(values), &[])
    }

    pub fn values<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(self.bytes())
    }

    /// Its integers, unless some need more than 64 bits.
    pub fn narrow_ints(&self) -> Option<&[i64]> {
        matches!(self.data, Data::W8(_)).then(|| self.values())
    }

    pub fn wide_ints(&self) -> Cow<'_, [i128]> {
        self.narrow_ints()
            .map_or_else(|| self.values().into(), |ints| ints.iter().map(|&it| it.into()).collect())
    }

    /// The status of `row`. A constant's goes with every row.
    #[inline]
    pub fn status(&self, row: usize) -> Status {
        self.statuses.as_ref().map_or(GOOD, |statuses| at(statuses, row))
    }

    /// This column with the worse of its statuses and `statuses`.
    pub fn worsened(mut self, mut statuses: Vec<Status>) -> Self {
        if statuses.iter().fold(GOOD, |all, status| all | status) != GOOD {
            if let Some(own) = &self.statuses {
                statuses.iter_mut().zip(&**own).for_each(|(status, &own)| *status = own.max(*status));
            }
            self.statuses = Some(statuses.into());
        }
        self
    }

    /// This column with, for each row, the worst of its own status and those in `args`.
    pub fn after(self, args: &[&Column]) -> Self {
        args.iter().fold(self, |column, arg| match &arg.statuses {
            None => column,
            Some(statuses) if arg.len != column.len => {
                let all = vec![statuses[0]; column.len];
                column.worsened(all)
            }
            Some(statuses) if column.statuses.is_none() => {
                Self { statuses: Some(statuses.clone()), ..column }
            }
            Some(statuses) => column.worsened(statuses.to_vec()),
        })
    }
}

/// The rows that `args` have, some of which may be constants.
pub fn rows(args: &[&Column]) -> usize {
    args.iter().map(|arg| arg.len).find(|&len| len != 1).unwrap_or(1)
}

/// The value for `row`. A constant's goes with every row.
#[inline(always)]
pub fn at<T: Copy>(values: &[T], row: usize) -> T {
    values[row.min(values.len() - 1)]
}

/// The rows of each list.
#[inline(always)]
pub fn spans(offsets: &[u32]) -> impl ExactSizeIterator<Item = Range<usize>> {
    offsets.windows(2).map(|ends| ends[0] as usize..ends[1] as usize)
}

/// Why a row has no value. The greater of two is the worse.
///
/// Above [`MISSING`], the high byte is a [`Cause`], and the rest is the step that found it.
pub type Status = u32;

pub const GOOD: Status = 0;
pub const MISSING: Status = 1;

const STEP_BITS: u32 = 24;

#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    /// `!` of a missing value. It counts as missing until a selection hangs on it. The others are *faults*.
    Doubt = 1,
    Veto,
    Overflow,
    RemainderOfZero,
    NegativeShift,
    HugeInteger,
    Lengths,
    TooMany,
    NoLumis,
    NoTarget,
    NoField,
    PastTheEnd,
}

impl Cause {
    const ALL: [Self; 12] = {
        use Cause::*;
        [
            Doubt,
            Veto,
            Overflow,
            RemainderOfZero,
            NegativeShift,
            HugeInteger,
            Lengths,
            TooMany,
            NoLumis,
            NoTarget,
            NoField,
            PastTheEnd,
        ]
    };

    pub fn at(self, step: Id) -> Status {
        (self as u32) << STEP_BITS | step as u32
    }

    /// The cause of a status above [`MISSING`], and its step.
    pub fn of(status: Status) -> (Self, Id) {
        (Self::ALL[(status >> STEP_BITS) as usize - 1], (status % (1 << STEP_BITS)) as Id)
    }
}

#[inline]
pub fn is_fault(status: Status) -> bool {
    status >> STEP_BITS > Cause::Doubt as u32
}

/// `status` if it is a fault, and otherwise good.
#[inline]
pub fn fault(status: Status) -> Status {
    if is_fault(status) { status } else { GOOD }
}

/// The fault, if any, of selecting by a bool with this status.
#[inline]
pub fn fault_in_selecting(status: Status) -> Status {
    if status >> STEP_BITS == Cause::Doubt as u32 { status + (1 << STEP_BITS) } else { fault(status) }
}
