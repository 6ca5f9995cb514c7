//! The data set that an overlay draws from, and the windows of it that are in memory.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock, Weak};

use hdf5_back::Context;
use parking_lot::Mutex;
use roo_store::{Block, BlockSize, Branch, Column, DataSet, Plan, Positions, Span, Values};

use crate::{Error, ErrorKind, Result};

/// What all threads' copies of one [`Overlay`](super::Overlay) share.
#[derive(Default)]
pub struct Pile {
    opened: OnceLock<Opened>,
    /// By their first position. One stays while any thread draws from it.
    windows: Mutex<HashMap<u64, Weak<SharedWindow>>>,
}

struct Opened {
    plan: Plan,
    /// The stream and the name of each collection's branch.
    branches: Vec<(usize, String)>,
}

pub(super) type SharedWindow = OnceLock<Result<Window>>;

/// Consecutive events, decoded. Each is known by its *slot*, counted from the first.
pub(super) struct Window {
    pub parts: Vec<Part>,
}

/// Those events of a window that lie in one block.
pub(super) struct Part {
    pub slots: Range<usize>,
    pub first_position: u64,
    /// One per collection, or `None` if its stream has none of the events.
    pub branches: Vec<Option<Loaded>>,
}

pub(super) struct Loaded {
    pub branch: Branch,
    pub values: Values,
    entries: Positions,
}

impl Pile {
    /// Finds each of `names`, which is `BRANCH` or `STREAM/BRANCH`, and calls `check` with its place among them on
    /// every form that it has in `data`.
    pub(super) fn open<'a>(
        &self,
        data: &DataSet,
        names: impl Iterator<Item = &'a str>,
        check: impl Fn(usize, &Branch) -> Result<()>,
    ) -> Result<()> {
        if data.is_empty() {
            return Err(ErrorKind::Invalid.because("there is no event to overlay").at(data.place()));
        }
        let (streams, columns, mut branches) = (data.stream_names(), data.columns()?, Vec::new());
        for name in names {
            let is_it =
                |it: &&Column| it.name() == name || format!("{}/{}", streams[it.stream], it.name()) == name;
            let unknown = || Error::unknown("branch", name, columns.iter().map(Column::name));
            let column = columns.iter().find(is_it).ok_or_else(unknown).at(|| data.place())?;
            data.samples(column.stream)
                .try_for_each(|sample| check(branches.len(), &sample?.branch(column.name())?))?;
            branches.push((column.stream, column.name().to_owned()));
        }
        let used = Vec::from_iter(branches.iter().map(|(stream, _)| *stream));
        let plan = data.plan_streams(&used, Vec::new(), BlockSize::default())?;
        self.opened.get_or_init(|| Opened { plan, branches });
        Ok(())
    }

    fn opened(&self) -> Result<&Opened> {
        self.opened.get().ok_or_else(|| ErrorKind::Invalid.because("the overlay is not open"))
    }

    /// The number of events.
    pub(super) fn len(&self) -> Result<u64> {
        Ok(self.opened()?.plan.data().len())
    }

    /// The `len` events from `start` on, where the first follows the last. One thread reads them, and others wait.
    pub(super) fn window(&self, start: u64, len: u64) -> Result<Arc<SharedWindow>> {
        let (opened, all) = (self.opened()?, self.len()?);
        let window = {
            let mut windows = self.windows.lock();
            windows.get(&start).and_then(Weak::upgrade).unwrap_or_else(|| {
                let window = Arc::default();
                windows.retain(|_, window| window.strong_count() > 0);
                windows.insert(start, Arc::downgrade(&window));
                window
            })
        };
        let ranges = [start..all.min(start + len), 0..(start + len).saturating_sub(all)];
        window.get_or_init(|| opened.read(ranges)).as_ref().map_err(Error::clone)?;
        Ok(window)
    }
}

impl Opened {
    fn read(&self, ranges: [Range<u64>; 2]) -> Result<Window> {
        let (mut reader, mut parts) = (self.plan.reader(), Vec::<Part>::new());
        for mut left in ranges {
            while let Some(block) = reader.next(&mut left)? {
                let first = parts.last().map_or(0, |last| last.slots.end);
                let branches = self.branches.iter().map(|(stream, name)| Loaded::read(&block, *stream, name));
                parts.push(Part {
                    slots: first..first + block.rows(),
                    first_position: block.positions().start,
                    branches: branches.collect::<Result<_>>()?,
                });
            }
        }
        Ok(Window { parts })
    }
}

impl Loaded {
    fn read(block: &Block, stream: usize, name: &str) -> Result<Option<Self>> {
        let (Some(stream), Some(entries)) = (block.stream(stream), block.entries(stream)) else {
            return Ok(None);
        };
        let branch = stream.branch(name)?;
        let values = branch.reader(branch.ty())?.gather(entries)?;
        Ok(Some(Self { branch, values, entries: entries.clone() }))
    }

    /// The value of `row` and its span, unless it is absent.
    pub(super) fn entry(&self, row: usize) -> Result<Option<(usize, &Span)>> {
        let present = self.values.place(row).zip(self.entries.get(row));
        present.map(|(value, entry)| Ok((value, self.branch.span_of(entry)?))).transpose()
    }
}
