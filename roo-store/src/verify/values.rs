//! Reads all values, on all threads. Reading checks checksums, offsets and indices, and this checks the values that not
//! every pattern of bits can be.

use std::convert::Infallible;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use hdf5_back::{Array, Context, Scalar, Series, Type};

use super::finder::Finder;
use super::references;
use super::report::Report;
use crate::blocks::cut;
use crate::{BlockSize, Branch, BranchReader, ErrorKind, Pool, Result, Values};

/// A branch or another series, to be read up to its first fault.
pub(super) struct Subject {
    reader: BranchReader,
    place: String,
    entries: u64,
    /// As its description says.
    present: Option<u64>,
    restricted: Finder<Rule>,
    /// With the way to its references.
    branch: Option<(Branch, Finder<()>)>,
    has_failed: AtomicBool,
}

/// What the strings of a series may hold.
#[derive(Clone, Copy, PartialEq)]
enum Text {
    Utf8,
    Any,
}

pub(super) fn check(
    subjects: impl Iterator<Item = Result<Subject>> + Send,
    pool: &Pool,
    report: &mut Report,
) {
    let blocks = subjects.flat_map(|subject| -> Box<dyn Iterator<Item = _> + Send> {
        match subject.map(Arc::new) {
            Err(error) => Box::new([Err(error)].into_iter()),
            Ok(subject) => {
                let len = BlockSize::default().len(subject.reader.bytes() / subject.entries.max(1), 1);
                let is_sound = |block: &Result<(Arc<Subject>, _)>| {
                    block.as_ref().is_ok_and(|it| !it.0.has_failed.load(Relaxed))
                };
                Box::new(
                    cut(0..subject.entries, len)
                        .map(move |entries| Ok((subject.clone(), entries)))
                        .take_while(is_sound),
                )
            }
        }
    });
    let work = |last: &mut Option<(Arc<Subject>, BranchReader)>,
                block: Result<(Arc<Subject>, Range<u64>)>| {
        Ok::<_, Infallible>(block.map(|(subject, entries)| {
            last.take_if(|(last, _)| !Arc::ptr_eq(last, &subject));
            let (_, reader) = last.get_or_insert_with(|| (subject.clone(), subject.reader.clone()));
            let present =
                reader.read(entries.clone()).and_then(|values| subject.check(entries.clone(), &values));
            (subject, entries, present)
        }))
    };
    let mut present_so_far = 0;
    let sink = |block: Result<(Arc<Subject>, Range<u64>, Result<u64>)>| {
        if let Some((subject, entries, present)) =
            report.take(block).filter(|it| !it.0.has_failed.load(Relaxed))
        {
            let counted = present.and_then(|present| {
                present_so_far = present + if entries.start == 0 { 0 } else { present_so_far };
                if entries.end == subject.entries { subject.check_count(present_so_far) } else { Ok(()) }
            });
            subject.has_failed.store(report.take(counted).is_none(), Relaxed);
        }
        Ok(())
    };
    let Ok(()) = pool.in_order(blocks, || Ok(None), work, sink);
}

impl Subject {
    pub fn of_series(series: Series) -> Result<Self> {
        Ok(Self {
            reader: BranchReader::stored(series.reader(series.ty())?),
            place: series.group().place().to_owned(),
            entries: series.entries(),
            present: Some(series.present()),
            restricted: Finder::new(series.ty(), &|ty| Rule::of(ty, Text::Utf8)),
            branch: None,
            has_failed: AtomicBool::new(false),
        })
    }

    pub fn of_branch(branch: Branch) -> Result<Self> {
        // An imported string may hold any bytes.
        let text = if branch.class().is_some() { Text::Utf8 } else { Text::Any };
        let references = references::finder(&branch, branch.ty());
        Ok(Self {
            reader: branch.reader(branch.ty())?,
            place: branch.place().to_owned(),
            entries: branch.entries(),
            present: branch.series().map(Series::present),
            restricted: Finder::new(branch.ty(), &|ty| Rule::of(ty, text)),
            branch: Some((branch, references)),
            has_failed: AtomicBool::new(false),
        })
    }

    /// Checks the `values` of `entries`, and counts those that are present. They are taken one by one only where the
    /// targets change, or to say which is at fault.
    fn check(&self, entries: Range<u64>, values: &Values) -> Result<u64> {
        let changes = |(branch, _): &(Branch, _)| {
            let spans_to = |entry| branch.spans().partition_point(|span| span.from <= entry);
            spans_to(entries.start) != spans_to(entries.end - 1)
        };
        let all = 0..values.array.len();
        if self.branch.as_ref().is_some_and(changes)
            || self.check_values(entries.start, &values.array, all).is_err()
        {
            for (entry, at) in entries.zip(0..).filter_map(|(entry, at)| Some((entry, values.place(at)?))) {
                self.check_values(entry, &values.array, at..at + 1)
                    .at(|| format!("{}, entry {entry}", self.place))?;
            }
        }
        Ok(values.array.len() as u64)
    }

    /// The values `range` of `array` have the targets of `entry`.
    fn check_values(&self, entry: u64, array: &Array, range: Range<usize>) -> Result<()> {
        self.restricted.visit(array, range.clone(), &mut Rule::check)?;
        let Some((branch, references)) = &self.branch else { return Ok(()) };
        let span = branch.span_of(entry)?;
        references.visit(array, range, &mut |(), array, range| references::check_listed(span, array, range))
    }

    fn check_count(&self, found: u64) -> Result<()> {
        let miscounted = |said| {
            Err(ErrorKind::Damaged
                .because(format!("{found} entries are present, not {said}"))
                .at(&self.place))
        };
        self.present.filter(|&said| said != found).map_or(Ok(()), miscounted)
    }
}

/// Checks rows of Cyclus's, whose strings may hold any bytes.
pub(super) fn check_array(ty: &Type, array: &Array) -> Result<()> {
    Finder::new(ty, &|ty| Rule::of(ty, Text::Any)).visit(array, 0..array.len(), &mut Rule::check)
}

enum Rule {
    Bool,
    Char,
    Utf8,
    /// One of this many.
    Label(usize),
}

impl Rule {
    fn of(ty: &Type, text: Text) -> Option<Self> {
        match ty {
            Type::Scalar(Scalar::Bool) => Some(Self::Bool),
            Type::Char => Some(Self::Char),
            Type::String if text == Text::Utf8 => Some(Self::Utf8),
            Type::Enum(labels) if ty.is_label() => Some(Self::Label(labels.len())),
            _ => None,
        }
    }

    fn check(&self, array: &Array, range: Range<usize>) -> Result<()> {
        let mut values = range.map(|at| array.value_bytes(at).unwrap_or_default());
        let number = |bytes: &[u8]| bytes.try_into().map_or(u32::MAX, u32::from_le_bytes);
        let (is_sound, fault) = match self {
            Self::Bool => (values.all(|it| matches!(it, [0 | 1])), "a bool is neither 0 nor 1"),
            Self::Char => (values.all(|it| char::from_u32(number(it)).is_some()), "a char is no code point"),
            Self::Utf8 => (values.all(|it| str::from_utf8(it).is_ok()), "a string is not UTF-8"),
            Self::Label(count) => {
                (values.all(|it| (number(it) as usize) < *count), "a label names no variant")
            }
        };
        is_sound.then_some(()).ok_or_else(|| ErrorKind::Damaged.because(fault))
    }
}
