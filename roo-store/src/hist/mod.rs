//! Fills histograms with expressions.

mod bins;
mod survey;
mod tally;

use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use roo_arrays::expr::{Expr, Fill, Points, Query};
use roo_arrays::{Axis, Context, Histogram, MAX_BINS};

use crate::data_set::check_overlap;
use crate::{
    Block, BlockSize, DataSet, ErrorKind, EventFile, Reading, Records, Result, Selected, Selection, Shards,
};
use bins::{Bins, Kind};
use survey::Survey;
use tally::Tally;

/// A histogram to fill.
#[derive(Clone, Debug, Default)]
pub struct Hist {
    /// None for a sum of weights, or x, or x and y.
    pub axes: Vec<HistAxis>,
    /// An expression for the weight, unless that is 1.
    pub weight: Option<String>,
}

/// An axis of a [`Hist`].
#[derive(Clone, Debug)]
pub struct HistAxis {
    /// The expression for its values, which is also its title. Every item of a list counts.
    pub expr: String,
    /// Its bins.
    pub binning: Binning,
}

/// How an axis gets its bins.
#[derive(Clone, Debug)]
pub enum Binning {
    /// Just these.
    Given(roo_arrays::Bins),
    /// Bins of one width with round edges. Whole numbers get bins of a whole width, so maybe fewer.
    Chosen {
        /// The default is up to 50.
        count: Option<usize>,
        /// The default holds all values but far outliers, and costs one more pass over the events.
        range: Option<Range<f64>>,
    },
}

/// A filled [`Hist`].
#[derive(Clone, Debug)]
pub struct Filled {
    /// The sums.
    pub histogram: Histogram,
    /// For each axis, whether its values are whole numbers.
    pub are_whole: Vec<bool>,
    /// For one axis, the weights of the infinite values in the underflow, and of those in the overflow.
    pub infinite: [f64; 2],
}

/// Fills all of `hists` from the events of `selection`, in one pass on all threads.
///
/// Sums are joined in the order of the blocks, so they do not depend on the number of threads.
///
/// ```no_run
/// use roo_store::{Binning, DataSet, Hist, HistAxis, Reading, Selection, hist};
///
/// let data = DataSet::open(["nano.root"], &Reading::default())?;
/// let selection = Selection { condition: Some("len(Jet) >= 2".into()), ..Selection::default() };
/// let binning = Binning::Chosen { count: Some(100), range: Some(15.0..115.0) };
/// let pt = Hist { axes: vec![HistAxis { expr: "Jet.pt".into(), binning }], weight: Some("genWeight".into()) };
/// let sum_of_weights = Hist { axes: Vec::new(), ..pt.clone() };
/// let filled = hist(&data, &selection, &[pt, sum_of_weights])?;
/// println!("{:?} of {}", filled[0].histogram.sums(), filled[1].histogram.total());
/// # Ok::<(), roo_store::Error>(())
/// ```
pub fn hist(data: &DataSet, selection: &Selection, hists: &[Hist]) -> Result<Vec<Filled>> {
    let query = query(selection, hists)?;
    let selected = data.compute(&query, selection.entries.clone(), Vec::new(), BlockSize::default())?;
    fill(&selected, hists)
}

/// The results and run records of `inputs`, which need hold no events. Shards that overlap are refused.
pub fn totals(inputs: &[PathBuf], reading: &Reading) -> Result<Records> {
    let (mut records, mut shards) = (Records::default(), Shards::default());
    for input in inputs {
        let file = EventFile::open(input, &reading.options)?;
        records.add_totals(&file)?;
        shards.add(file.shards(), file.place());
    }
    check_overlap(&shards, reading.duplicates)?;
    shards.gap(2).inspect(|gap| log::warn!("{gap}"));
    Ok(records)
}

fn query(selection: &Selection, hists: &[Hist]) -> Result<Query> {
    let fill = |hist: &Hist| {
        let roles = ["the expression"].into_iter().chain(std::iter::repeat("the y expression"));
        Ok(Fill {
            axes: hist
                .axes
                .iter()
                .zip(roles)
                .map(|(axis, role)| Expr::parse_as(role, &axis.expr))
                .collect::<Result<_>>()?,
            weight: hist.weight.as_deref().map(|text| Expr::parse_as("the weight", text)).transpose()?,
        })
    };
    Ok(Query { fills: hists.iter().map(fill).collect::<Result<_>>()?, ..selection.query()? })
}

fn fill(selected: &Selected, hists: &[Hist]) -> Result<Vec<Filled>> {
    if hists.is_empty() {
        return Ok(Vec::new());
    }
    let mut surveys = survey(selected, hists)?.into_iter();
    let mut all = Vec::new();
    for (at, hist) in hists.iter().enumerate() {
        let kinds =
            Vec::from_iter(selected.program().expect("it has a fill").axes(at).into_iter().map(Kind::from));
        let axis = |(axis, &kind): (&HistAxis, _)| choose(axis, kind, &mut surveys).at(|| axis.expr.trim());
        let histogram = Histogram::new(hist.axes.iter().zip(&kinds).map(axis).collect::<Result<Vec<_>>>()?)?;
        all.push(Filled {
            histogram,
            are_whole: kinds.iter().map(|it| *it == Kind::Whole).collect(),
            infinite: [0.0; 2],
        });
    }
    let empty = Vec::from_iter(all.iter().map(|filled| filled.histogram.clone()));
    read(
        selected,
        |_| Vec::from_iter(empty.iter().map(Tally::new)),
        |tallies, points| tallies[points.fill].add(points),
        |tallies| tallies.into_iter().zip(&mut all).try_for_each(|(tally, filled)| tally.add_to(filled)),
    )?;
    selected.plan().warn_of_unmatched();
    Ok(all)
}

/// Hands each block's points to `add`, with what `start` has made of its first position, and that to `join`, in the
/// order of the blocks.
fn read<T: Send>(
    selected: &Selected,
    start: impl Fn(u64) -> T + Sync,
    add: impl Fn(&mut T, Points) + Sync,
    join: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let work = |(): &mut (), block: &mut Block| {
        let mut part = start(block.positions().start);
        selected.evaluate(block, &mut |points| add(&mut part, points)).map(|_| part)
    };
    selected.plan().forget_unmatched();
    selected.plan().map(selected.positions(), || Ok(()), work, join)
}

/// Looks at the values of each axis that has no range.
fn survey(selected: &Selected, hists: &[Hist]) -> Result<Vec<Survey>> {
    let is_open = |axis: &HistAxis| matches!(axis.binning, Binning::Chosen { range: None, .. });
    let places =
        hists.iter().enumerate().flat_map(|(fill, it)| (0..it.axes.len()).map(move |axis| (fill, axis)));
    let open = Vec::from_iter(places.filter(|&(fill, axis)| is_open(&hists[fill].axes[axis])));
    let mut surveys = Vec::from_iter(open.iter().map(|_| Survey::new(0, u64::MAX)));
    if open.is_empty() {
        return Ok(surveys);
    }
    let limits = Vec::from_iter(open.iter().map(|_| AtomicU64::new(u64::MAX)));
    read(
        selected,
        |position| Vec::from_iter(limits.iter().map(|limit| Survey::new(position, limit.load(Relaxed)))),
        |parts, points| {
            let own = parts.iter_mut().zip(&open).filter(|(_, (fill, _))| *fill == points.fill);
            own.for_each(|(part, (_, axis))| part.add(points.axes[*axis]));
        },
        |parts| {
            for ((survey, part), limit) in surveys.iter_mut().zip(parts).zip(&limits) {
                survey.join(part);
                limit.store(survey.limit(), Relaxed);
            }
            Ok(())
        },
    )?;
    Ok(surveys)
}

fn choose(axis: &HistAxis, kind: Kind, surveys: &mut impl Iterator<Item = Survey>) -> Result<Axis> {
    let chosen = match &axis.binning {
        Binning::Given(bins) => return Ok(Axis { title: axis.expr.trim().into(), bins: bins.clone() }),
        Binning::Chosen { count: Some(count), .. } if !(1..=MAX_BINS).contains(count) => {
            return Err(ErrorKind::Invalid.because(format!("an axis has from 1 to {MAX_BINS} bins")));
        }
        Binning::Chosen { count, range: Some(range) } => Bins::within(range, *count, kind)?,
        Binning::Chosen { count, range: None } => surveys.next().expect("it was surveyed").bins(*count, kind),
    };
    let chosen = chosen.axis().titled(axis.expr.trim());
    if kind == Kind::Whole
        && chosen.edges().iter().any(|edge| edge.abs() >= (1u64 << f64::MANTISSA_DIGITS) as f64)
    {
        log::warn!("whole numbers beyond 2^53 are rounded to 53 bits before they are counted");
    }
    Ok(chosen)
}
