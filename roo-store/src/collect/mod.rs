//! Gathers columns of a data set's events into arrays in memory, whole or a step at a time.

mod in_place;
mod names;

use std::ops::Range;

use hdf5_back::{Array, Context, Field, Type};
use roo_arrays::expr::Query;

use crate::{Block, BlockSize, DataSet, Result, Selected, Selection, Values};
use names::{Named, Source};

/// Room that is made beyond what the events so far promise, so that an array seldom has to move.
const SPARE: f64 = 1.25;

/// Gives some columns of the selected events, in order.
///
/// ```no_run
/// use roo_store::{DataSet, Reading, Selection};
///
/// let data = DataSet::open(["nano.root"], &Reading::default())?;
/// let selection = Selection { condition: Some("len(Jet) > 2".into()), ..Selection::default() };
/// let mut collector = data.collector(&selection, Some(&["Jet.pt".into(), "MET_*".into()]))?;
/// while !collector.is_done() {
///     println!("{} events of {}", collector.next(100_000)?.len(), collector.ty());
/// }
/// # Ok::<(), roo_store::Error>(())
/// ```
pub struct Collector {
    selected: Selected,
    columns: Vec<Field>,
    sources: Vec<Source>,
    /// The positions that have not been looked at.
    left: Range<u64>,
}

impl DataSet {
    /// Prepares to gather `columns` for the events of `selection`. The default is the leading stream's branches and
    /// all that is defined.
    ///
    /// A column is a branch, a member such as `Jet.pt`, a defined name, or a pattern of those with `*` or `?`. Members
    /// of one branch come as one column. Any other text is an expression, and names its column.
    pub fn collector(&self, selection: &Selection, columns: Option<&[String]>) -> Result<Collector> {
        let query = selection.query()?;
        let Named { columns, wanted, values } =
            Named::find(self, &query.defines, columns).at(|| self.place())?;
        let query = Query { values, ..query };
        let selected = self.compute(&query, selection.entries.clone(), wanted, BlockSize::default())?;
        let type_of = |source: &Source| match *source {
            Source::Stored(wanted) => selected.plan().entry_type(wanted),
            Source::Computed(value) => {
                let output = &selected.program().expect("it has a value").outputs()[value];
                if output.is_optional { Type::Option(output.ty.clone().into()) } else { output.ty.clone() }
            }
        };
        let (columns, sources) =
            columns.into_iter().map(|(name, source)| (Field::new(name, type_of(&source)), source)).unzip();
        let end = selected.positions().end.min(self.positions().end);
        Ok(Collector { left: selected.positions().start.min(end)..end, selected, columns, sources })
    }

    /// The number of events in `selection`. It reads them only if it has to.
    pub fn count(&self, selection: &Selection) -> Result<u64> {
        let mut collector = self.collector(selection, Some(&[]))?;
        if selection.condition.is_some() || selection.lumis.is_some() {
            return Ok(collector.next(u64::MAX)?.len() as u64);
        }
        let left = collector.left;
        Ok(left.end - left.start - self.repeats().range_cardinality(left))
    }
}

impl Collector {
    /// The name and the type of each column.
    pub fn columns(&self) -> &[Field] {
        &self.columns
    }

    /// The type of an event: a struct of the columns.
    pub fn ty(&self) -> Type {
        Type::Struct(self.columns.clone())
    }

    /// The data set.
    pub fn data(&self) -> &DataSet {
        self.selected.plan().data()
    }

    /// The step whose stored values take about `bytes`.
    pub fn step(&self, bytes: u64) -> u64 {
        // What is computed takes some too.
        (bytes / self.selected.plan().event_bytes().max(8)).max(1)
    }

    /// Whether every event has been looked at.
    pub fn is_done(&self) -> bool {
        self.left.is_empty()
    }

    /// The selected events among the next `step`, as an array of [`ty`](Self::ty). All threads work on it.
    pub fn next(&mut self, step: u64) -> Result<Array> {
        let positions = self.left.start..self.left.end.min(self.left.start.saturating_add(step));
        let mut heap = Heap::new(&self.ty(), positions.clone());
        for file in self.data().files(0) {
            let within = file.positions.start.max(positions.start)..file.positions.end.min(positions.end);
            if self.suits_decoding_in_place(&within) {
                self.add_blocks(within.start, &mut heap)?;
                self.decode_in_place(within.end, &mut heap)?;
            }
        }
        self.add_blocks(positions.end, &mut heap)?;
        self.left.start = positions.end;
        if self.is_done() {
            self.selected.plan().warn_of_unmatched();
        }
        Ok(heap.events)
    }

    /// Adds the events before the position `end`: each thread selects among a block's, and those are copied.
    fn add_blocks(&self, end: u64, heap: &mut Heap) -> Result<()> {
        let work = |(): &mut (), block: &mut Block| Ok((self.read(block)?, block.positions().end));
        self.selected.plan().map(
            heap.end..end,
            || Ok(()),
            work,
            |(more, end): (Array, u64)| {
                if heap.events.is_empty() {
                    heap.events = more;
                } else {
                    heap.make_room(end).at(|| self.data().place())?;
                    heap.events.extend_from(&more, 0..more.len());
                }
                heap.end = end;
                Ok(())
            },
        )
    }

    fn read(&self, block: &mut Block) -> Result<Array> {
        let mut values = self.selected.values(block)?.into_iter();
        let column = |(source, column): (&Source, &Field)| match *source {
            Source::Stored(wanted) => block.read_selected(wanted),
            Source::Computed(_) => match values.next().expect("they are in the order of the columns") {
                Values { places: None, array } if !matches!(column.ty, Type::Option(_)) => Ok(array),
                optional => Ok(optional.into_options()),
            },
        };
        let fields = self.sources.iter().zip(&self.columns).map(column).collect::<Result<_>>()?;
        Ok(Array::Record { len: block.selected().len(), fields })
    }
}

/// The selected events of some positions, as they come in.
struct Heap {
    events: Array,
    all: Range<u64>,
    /// The first position that has not come.
    end: u64,
}

impl Heap {
    fn new(ty: &Type, all: Range<u64>) -> Self {
        Self { events: Array::new(ty), end: all.start, all }
    }

    /// Prepares for the positions before `end`, if they are like those so far.
    fn make_room(&mut self, end: u64) -> std::io::Result<()> {
        let times = |end: u64| (end - self.all.start) as f64 / (self.end - self.all.start).max(1) as f64;
        self.events.make_room(times(end), times(self.all.end) * SPARE)
    }
}
