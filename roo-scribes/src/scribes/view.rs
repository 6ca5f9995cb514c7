//! Views: serde types that read chosen columns of any branch by name, with no class.

use std::marker::PhantomData;
use std::ops::Range;

use hdf5_back::{Array, Context, Type};
use roo_store::{Branch, BranchReader};
use roo_utils::Class;
use serde::de::DeserializeOwned;

use super::span::CurrentSpan;
use super::{BranchInput, BranchOutput, Placement, Scribe};
use crate::event::{Handle, Stock};
use crate::{ErrorKind, Event, Result};

/// The bytes of objects that are made together while entries are read in order. They should stay in the first cache.
const STOCK_BYTES: usize = 8 << 10;

/// Reads each entry of a branch as a single `V`. A struct names the fields it wants; other columns are not touched.
pub type View<V> = ViewScribe<V, false>;

/// Reads each entry of a branch as a list of `V`. A struct names the fields it wants; other columns are not touched.
pub type ListView<V> = ViewScribe<V, true>;

/// A [`View`] or a [`ListView`].
///
/// A number may be wider than the stored one, if no value changes. A field that a file lacks is `None` if it is an
/// `Option`, and its default if it has `#[serde(default)]`.
pub struct ViewScribe<V, const LIST: bool>(Placement, PhantomData<fn() -> V>);

impl<V, const LIST: bool> ViewScribe<V, LIST> {
    /// A scribe for the branch at `placement`.
    pub fn new(placement: Placement) -> Self {
        Self(placement, PhantomData)
    }
}

impl<V: DeserializeOwned + 'static, const LIST: bool> Scribe for ViewScribe<V, LIST> {
    fn placement(&self) -> &Placement {
        &self.0
    }

    fn view(&self, branch: &Branch) -> Result<Type> {
        if LIST { Type::of_view_on::<Vec<V>>(branch.ty()) } else { Type::of_view_on::<V>(branch.ty()) }
    }

    fn open_input(&self, branch: Branch, reader: BranchReader) -> Result<Box<dyn BranchInput>> {
        Ok(Box::new(ViewInput::<V, LIST> {
            collection: Handle::new(&self.0.key, LIST),
            has_gaps: reader.view().has_gaps(),
            // A composite class takes an event's list as a `Vec`, so that must hold no other event's objects.
            may_stock: !Class::exists_for::<Vec<V>>(),
            branch,
            reader,
            span: None,
            stock: Stock::default(),
            entries: 0..0,
            starts: Vec::new(),
        }))
    }

    fn open_output(&self) -> Result<Box<dyn BranchOutput>> {
        Err(ErrorKind::Invalid.because("a view only reads; writing needs a persistent class"))
    }

    fn writes(&self) -> bool {
        false
    }
}

/// It makes the objects of several entries in one loop, and leaves them in the event, which shows one entry's.
struct ViewInput<V, const LIST: bool> {
    collection: Handle<V>,
    branch: Branch,
    reader: BranchReader,
    has_gaps: bool,
    may_stock: bool,
    span: Option<CurrentSpan>,
    stock: Stock,
    /// The entries in the stock and, for lists, where each starts and the last ends.
    entries: Range<u64>,
    starts: Vec<usize>,
}

impl<V: DeserializeOwned + 'static, const LIST: bool> ViewInput<V, LIST> {
    #[inline(always)]
    fn objects_of(&self, entry: u64) -> Range<usize> {
        let at = (entry - self.entries.start) as usize;
        if LIST { self.starts[at]..self.starts[at + 1] } else { at..at + 1 }
    }

    #[inline(never)]
    fn restock(&mut self, entry: u64, event: &mut Event) -> Result<bool> {
        let last = std::mem::take(&mut self.entries);
        let follows = self.may_stock && (last.end..last.end + 2).contains(&entry);
        let count = if follows { (2 * (last.end - last.start)).max(1) } else { 1 };
        // A value that `V` refuses must fail only its own entry.
        let is_present = match self.fill(entry..entry.saturating_add(count), event) {
            Err(_) if count > 1 => self.fill(entry..entry + 1, event),
            filled => filled,
        }?;
        Ok(is_present && event.show(self.stock, self.objects_of(entry)))
    }

    /// Makes the objects of the first of `entries`, unless it is absent, and of as many more as are at hand.
    fn fill(&mut self, entries: Range<u64>, event: &mut Event) -> Result<bool> {
        let entry = entries.start;
        let Some((array, mut run)) = self.reader.run(entries)? else { return Ok(false) };
        let current = match &mut self.span {
            Some(current) if current.entries.contains(&entry) => current,
            stale => stale.insert(CurrentSpan::of(&self.branch, entry)?),
        };
        let most = STOCK_BYTES / size_of::<V>().max(1);
        run.end = run.start + (run.len().min(most.max(1)) as u64).min(current.entries.end - entry) as usize;
        let (array, range) =
            if LIST { list_items(array, &mut run, most, &mut self.starts) } else { (array, run.clone()) };
        let has_gaps = self.has_gaps;
        let read = |objects: &mut Vec<V>| {
            let len = range.len();
            if has_gaps { array.get_over_gaps(range, objects) } else { array.get_over(range, objects) }?;
            objects.truncate(len);
            Ok(())
        };
        self.stock = self.collection.stock(event, &current.span, read).at(|| self.place(entry))?;
        self.entries = entry..entry + run.len() as u64;
        Ok(true)
    }

    #[cold]
    fn place(&self, entry: u64) -> String {
        format!("{}, entry {entry}", self.branch.place())
    }
}

/// The items of the lists `run`, which is cut short if those are over `most`. `starts` gets their places among them.
fn list_items<'a>(
    lists: &'a Array,
    run: &mut Range<usize>,
    most: usize,
    starts: &mut Vec<usize>,
) -> (&'a Array, Range<usize>) {
    let Array::List { offsets, items } = lists else { unreachable!("the view is a list") };
    let first = offsets[run.start];
    let fitting = offsets[run.start + 1..=run.end].partition_point(|&end| (end - first) as usize <= most);
    run.end = run.start + fitting.max(1);
    starts.clear();
    starts.extend(offsets[run.start..=run.end].iter().map(|&start| (start - first) as usize));
    (items, first as usize..offsets[run.end] as usize)
}

impl<V: DeserializeOwned + 'static, const LIST: bool> BranchInput for ViewInput<V, LIST> {
    fn make_transient(&mut self, entry: u64, event: &mut Event) -> Result<bool> {
        if self.entries.contains(&entry) && event.show(self.stock, self.objects_of(entry)) {
            return Ok(true);
        }
        self.restock(entry, event)
    }

    fn fill_pointers(&mut self, _: &mut Event) -> Result<()> {
        Ok(())
    }

    fn has_second_pass(&self) -> bool {
        false
    }
}
