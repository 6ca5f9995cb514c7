//! Fetches values by number.
//!
//! Rows that are read in order name new values in order, so those are read in runs, with chunks decoded ahead.
//! Values from further back come through caches, which leave that reading undisturbed.

use std::collections::hash_map::Entry;
use std::ops::Range;
use std::slice::Chunks;

use foldhash::HashMap;

use super::names;
use crate::cache::Cache;
use crate::chunks::ChunkReader;
use crate::series::Budget;
use crate::tables::cell::Cell;
use crate::tables::store::{CACHE_BYTES, Fetch, Fetched, Store};
use crate::{Group, Result};

/// The stores of one series. Each is opened when it is first needed.
pub(in crate::tables) struct NumberedReaders {
    group: Group,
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
        Self { group: group.clone(), stores: HashMap::default() }
    }

    /// The decoded size of the stores of `row`. A store that cannot be opened fails when it is read.
    pub fn bytes(&self, row: &Cell) -> u64 {
        let stores: HashMap<_, _> = row.stores().into_iter().map(|store| (&store.stem, store)).collect();
        let opened = stores.into_values().filter_map(|store| Open::new(&self.group, store).ok());
        opened
            .map(|open| open.data.len().saturating_mul(open.data.width() as u64))
            .fold(0, u64::saturating_add)
    }
}

impl Fetch for NumberedReaders {
    fn fetch(&mut self, store: &Store, _: bool, cells: Chunks<u8>, out: &mut Fetched) -> Result<()> {
        let open = match self.stores.entry(store.stem.clone()) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(vacant) => vacant.insert(Open::new(&self.group, store)?),
        };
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
    fn new(group: &Group, store: &Store) -> Result<Self> {
        let [offsets, data] = names(store);
        // The table adds its own place to errors.
        let open = |name: &str, width| ChunkReader::open_as(group, name, width, format!("dataset {name}"));
        Ok(Self {
            offsets: open(&offsets, size_of::<i64>())?,
            data: open(&data, store.item_width)?,
            run: Run::default(),
            earlier: Cache::new(CACHE_BYTES),
        })
    }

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
        offsets.read(first..last.saturating_add(2), &mut run.offsets)?;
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
