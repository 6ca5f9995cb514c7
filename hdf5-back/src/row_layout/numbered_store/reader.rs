//! Fetches values by number.
//!
//! Rows that are read in order name new values in order, so those are read in runs, with chunks decoded ahead.
//! Values from further back come through caches, which leave that reading undisturbed.

use std::ops::Range;
use std::slice::Chunks;
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;

use super::names;
use crate::budget::Budget;
use crate::cache::Cache;
use crate::cells::{CACHE_BYTES, Cell, Fetch, Fetched, Store};
use crate::chunks::{ChunkReader, Element, Segments};
use crate::{Group, Result, Scalar};

/// The stores of one series. Each is opened when it is first needed.
pub(crate) struct NumberedReaders {
    group: Group,
    /// What clones share.
    opened: Arc<Mutex<HashMap<String, [ChunkReader; 2]>>>,
    stores: HashMap<String, Open>,
}

struct Open {
    offsets: ChunkReader,
    data: ChunkReader,
    /// The highest numbers read so far.
    run: Run,
    earlier: Cache<u64>,
}

/// Consecutive values.
#[derive(Default)]
struct Run {
    numbers: Range<u64>,
    offsets: Vec<u64>,
    bytes: Vec<u8>,
}

impl NumberedReaders {
    pub fn new(group: &Group) -> Self {
        Self { group: group.clone(), opened: Arc::default(), stores: HashMap::default() }
    }

    /// The decoded size of the stores of `row`. A store that cannot be opened fails when it is read.
    pub fn bytes(&self, row: &Cell) -> u64 {
        let stores: HashMap<_, _> = row.stores().into_iter().map(|store| (&store.stem, store)).collect();
        let opened = stores.into_values().filter_map(|store| self.columns(store).ok());
        opened.map(|[_, data]| data.bytes()).fold(0, u64::saturating_add)
    }

    /// The offsets and the data of `store`.
    fn columns(&self, store: &Store) -> Result<[ChunkReader; 2]> {
        let mut opened = self.opened.lock();
        if !opened.contains_key(&store.stem) {
            let [offsets, data] = names(store);
            // The table adds its own place to errors.
            let open = |name: &str, element| {
                ChunkReader::open_as(
                    &self.group,
                    &Segments::default(),
                    name,
                    element,
                    format!("dataset {name}"),
                )
            };
            let columns = [
                open(&offsets, Element::Scalar(Scalar::I64))?,
                open(&data, Element::Cell(store.item_width))?,
            ];
            opened.insert(store.stem.clone(), columns);
        }
        Ok(opened[&store.stem].clone())
    }
}

impl Clone for NumberedReaders {
    fn clone(&self) -> Self {
        Self { group: self.group.clone(), opened: self.opened.clone(), stores: HashMap::default() }
    }
}

impl Fetch for NumberedReaders {
    fn fetch(&mut self, store: &Store, _: bool, cells: Chunks<u8>, out: &mut Fetched) -> Result<()> {
        if !self.stores.contains_key(&store.stem) {
            let [offsets, data] = self.columns(store)?;
            let open = Open { offsets, data, run: Run::default(), earlier: Cache::new(CACHE_BYTES) };
            self.stores.insert(store.stem.clone(), open);
        }
        let open = self.stores.get_mut(&store.stem).expect("just made");
        let mut numbers = cells.map(|cell| bytemuck::pod_read_unaligned::<u64>(&cell[..size_of::<u64>()]));
        while let Some(number) = numbers.next() {
            if number >= open.run.numbers.end {
                open.read_run(number, numbers.clone(), out.budget)?;
            }
            if out.budget.is_spent() {
                break;
            }
            let Open { offsets, data, run, earlier } = open;
            if run.numbers.contains(&number) {
                out.push(run.value(number, store.item_width))?;
                continue;
            }
            let load = || {
                let (mut ends, mut value) = (Vec::new(), Vec::new());
                offsets.read_again(number..number + 2, &mut ends)?;
                if let Some(items) = items(offsets, &ends, data, out.budget)? {
                    data.read_again(items, &mut value)?;
                    return Ok(Some(value));
                }
                Ok(None)
            };
            earlier.get(number, load)?.map(|value| out.push(value)).transpose()?;
        }
        Ok(())
    }
}

impl Open {
    /// Reads the value `first`, and those that follow it without a gap among the `coming` ones.
    fn read_run(&mut self, first: u64, coming: impl Iterator<Item = u64>, budget: &mut Budget) -> Result<()> {
        let Self { offsets, data, run, .. } = self;
        let mut last = first;
        for number in coming {
            if number.saturating_sub(last) > 1 {
                break;
            }
            last = last.max(number);
        }
        run.numbers.start = run.numbers.end;
        run.offsets.clear();
        run.bytes.clear();
        offsets.read_offsets(first..last.saturating_add(1), &mut run.offsets)?;
        if let Some(items) = items(offsets, &run.offsets, data, budget)? {
            data.read(items, &mut run.bytes)?;
            run.numbers = first..last + 1;
        }
        Ok(())
    }
}

impl Run {
    #[inline]
    fn value(&self, number: u64, width: usize) -> &[u8] {
        let at = (number - self.numbers.start) as usize;
        let byte = |at: usize| (self.offsets[at] - self.offsets[0]) as usize * width;
        &self.bytes[byte(at)..byte(at + 1)]
    }
}

/// The items of `data` that the `ends` from `offsets` cover, if the budget has room for them.
fn items(
    offsets: &ChunkReader,
    ends: &[u64],
    data: &ChunkReader,
    budget: &mut Budget,
) -> Result<Option<Range<u64>>> {
    let items = ends[0]..ends[ends.len() - 1];
    if !ends.is_sorted() || items.end > data.len() {
        return Err(offsets.damaged("the offsets do not ascend within the data"));
    }
    Ok(budget.expect(items.end - items.start, data.width()).then_some(items))
}
