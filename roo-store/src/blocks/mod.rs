//! Blocks: a range of a data set's events, with its wanted branches. Jobs, commands and Python all loop over them.

mod block;
mod reader;
mod salvage;
mod size;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use hdf5_back::{Context, Type};
use parking_lot::Mutex;

pub use block::Block;
pub use reader::BlockReader;
pub use salvage::Lost;
pub use size::BlockSize;
pub(crate) use size::cut;

use crate::{DataSet, Error, Result};
use reader::OpenPart;

/// A branch that a loop reads, and which of its members.
#[derive(Clone, Debug, PartialEq)]
pub struct Wanted {
    /// The number of its stream in the data set.
    pub stream: usize,
    /// Its name.
    pub branch: String,
    /// The type to read it as; see [`Branch::reader`](crate::Branch::reader).
    pub view: Type,
}

impl From<&crate::Column> for Wanted {
    /// All of it.
    fn from(column: &crate::Column) -> Self {
        Self { stream: column.stream, branch: column.name().to_owned(), view: column.ty().clone() }
    }
}

/// What a loop over a data set reads, and how that is cut into blocks. A clone is the same plan.
///
/// Blocks are cut by position and bytes, never by the number of threads, so no result depends on that.
#[derive(Clone)]
pub struct Plan(Arc<Planned>, Skipped);

/// The positions that are left out, in order.
type Skipped = Arc<[Range<u64>]>;

struct Planned {
    data: DataSet,
    wanted: Vec<Wanted>,
    /// For each of `wanted`, whether an event may lack it.
    optional: Vec<bool>,
    size: BlockSize,
    /// What the wanted branches take per event, in the first file that has each.
    event_bytes: u64,
    /// One per stream, or `None` if it is not read.
    streams: Vec<Option<PlannedStream>>,
}

struct PlannedStream {
    /// For each of its files, what threads that are reading it share.
    open: Vec<Mutex<Weak<OpenPart>>>,
    /// The one that was opened last stays open, for a loop that goes on where another has stopped.
    last: Mutex<Option<Arc<OpenPart>>>,
    /// The events so far that it had no partner for.
    unmatched: AtomicU64,
}

impl DataSet {
    /// Prepares to read `wanted`. It refuses a branch that cannot be read so, and a stream that cannot be paired.
    pub fn plan(&self, wanted: Vec<Wanted>, size: BlockSize) -> Result<Plan> {
        self.plan_streams(&[], wanted, size)
    }

    /// Like [`plan`](Self::plan), but blocks also have the entries of `streams`, for whoever opens branches on their own.
    pub fn plan_streams(&self, streams: &[usize], wanted: Vec<Wanted>, size: BlockSize) -> Result<Plan> {
        let all = if wanted.is_empty() { &[] } else { self.columns()? };
        let columns: HashMap<_, _> =
            all.iter().map(|column| ((column.stream, column.name()), column)).collect();
        let (mut optional, mut event_bytes, mut opened) = (Vec::new(), 0u64, None);
        for Wanted { stream, branch, view } in &wanted {
            let known = || all.iter().filter(|column| column.stream == *stream).map(|column| column.name());
            let column =
                columns.get(&(*stream, branch)).ok_or_else(|| Error::unknown("branch", branch, known()));
            let column = column.at(|| self.place())?;
            column.check_readable()?;
            column.ty().view_for(view).at(|| format!("{}, branch {branch}", self.place()))?;
            optional.push(column.outline.optional);
            let sample = match opened.take().filter(|(which, _)| *which == (*stream, column.part)) {
                Some(same) => same,
                None => ((*stream, column.part), self.open_stream(*stream, column.part)?),
            };
            let sample = &opened.insert(sample).1;
            let bytes = sample.branch(branch)?.reader(view)?.bytes().div_ceil(sample.entries().max(1));
            event_bytes = event_bytes.saturating_add(bytes);
        }
        let plan_stream = |stream: usize| {
            if stream > 0 && !streams.contains(&stream) && wanted.iter().all(|it| it.stream != stream) {
                return Ok(None);
            }
            self.link(stream)?;
            let open = self.chain(stream).parts.iter().map(|_| Mutex::default()).collect();
            Ok(Some(PlannedStream { open, last: Mutex::default(), unmatched: AtomicU64::new(0) }))
        };
        let streams = (0..self.stream_names().len()).map(plan_stream).collect::<Result<_>>()?;
        Ok(Plan(
            Arc::new(Planned { data: self.clone(), wanted, optional, size, event_bytes, streams }),
            Skipped::default(),
        ))
    }
}

impl Plan {
    /// The data set.
    pub fn data(&self) -> &DataSet {
        &self.0.data
    }

    /// The branches that are read. A block takes a place in this list.
    pub fn wanted(&self) -> &[Wanted] {
        &self.0.wanted
    }

    /// The type of the arrays that blocks give for `wanted`: its view, or an option of that if an event may lack it.
    pub fn entry_type(&self, wanted: usize) -> Type {
        let view = self.0.wanted[wanted].view.clone();
        if self.0.optional[wanted] { Type::Option(view.into()) } else { view }
    }

    /// About the bytes that the wanted branches take per event, once decoded.
    pub fn event_bytes(&self) -> u64 {
        self.0.event_bytes
    }

    /// Cuts `positions` into the ranges that threads take. None reaches over two files.
    pub fn cuts(&self, positions: Range<u64>) -> impl Iterator<Item = Range<u64>> + Send + use<> {
        let (plan, chain) = (self.clone(), self.data().leading());
        let positions = positions.start..positions.end.min(chain.entries());
        let parts = if positions.is_empty() {
            0..0
        } else {
            chain.part_at(positions.start)..chain.part_at(positions.end - 1) + 1
        };
        parts.flat_map(move |part| {
            let whole = plan.data().leading().range_of(part);
            let wanted = whole.start.max(positions.start)..whole.end.min(positions.end);
            let len = plan.block_len(part);
            salvage::without(wanted, &plan.1).into_iter().flat_map(move |range| cut(range, len))
        })
    }

    /// The events in a block of file number `file` of the leading stream.
    pub fn block_len(&self, file: usize) -> u64 {
        let chain = self.data().leading();
        let density = |part: &crate::data_set::survey::Part| part.file.bytes / part.entries().max(1);
        let usual = chain.telling_parts().next().map_or(1, |(_, part)| density(part));
        // A file whose events are far larger than the first one's gets shorter blocks.
        let excess = (density(&chain.parts[file]) / usual.max(1)).max(1);
        self.0.size.len(self.0.event_bytes.saturating_mul(excess), self.0.wanted.len())
    }

    /// Reads blocks on the thread that holds it.
    pub fn reader(&self) -> BlockReader {
        BlockReader::new(self.clone())
    }

    /// Calls `work` on each block of `positions`, on all threads, and gives the results to `sink` in the order of the
    /// blocks, on this thread. Each thread keeps what `start` gives it from one block to the next.
    ///
    /// Only a few blocks per thread are in memory at a time. Of several errors, that of the earliest block is returned.
    pub fn map<S, T: Send, E: From<Error> + Send>(
        &self,
        positions: Range<u64>,
        start: impl Fn() -> Result<S, E> + Sync,
        work: impl Fn(&mut S, &mut Block) -> Result<T, E> + Sync,
        mut sink: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        let (reading, all) = (self.data().reading(), self.data().positions().end);
        let work = |(reader, state): &mut (BlockReader, S), mut left: Range<u64>| {
            let (done, mut results) = (left.end, Vec::new());
            while let Some(mut block) = reader.next(&mut left)? {
                results.push(work(state, &mut block)?);
            }
            Ok((results, done))
        };
        let sink = |(results, done): (Vec<T>, u64)| {
            results.into_iter().try_for_each(&mut sink)?;
            Ok(reading.report(done, all)?)
        };
        // Knowing that there are few, the loop starts no more threads than that.
        let (mut cuts, threads) = (self.cuts(positions), reading.options.pool.threads());
        let early: Vec<_> = cuts.by_ref().take(threads).collect();
        let later = cuts.take(if early.len() < threads { 0 } else { usize::MAX });
        reading.options.pool.in_order(
            early.into_iter().chain(later),
            || Ok((self.reader(), start()?)),
            work,
            sink,
        )
    }

    /// Starts the count of [`warn_of_unmatched`](Self::warn_of_unmatched) anew, for another pass over the same events.
    pub(crate) fn forget_unmatched(&self) {
        self.0.streams.iter().flatten().for_each(|stream| stream.unmatched.store(0, Relaxed));
    }

    /// Logs, for each stream that lacked events of the blocks since the last call, how many those were.
    pub fn warn_of_unmatched(&self) {
        for (stream, name) in self.0.streams.iter().zip(self.data().stream_names()) {
            if let Some(count @ 1..) = stream.as_ref().map(|stream| stream.unmatched.swap(0, Relaxed)) {
                log::warn!(
                    "stream {name} lacks {count} of the events of {}; they get no data from it",
                    self.data().place()
                );
            }
        }
    }
}
