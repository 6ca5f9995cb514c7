//! The chunks of one new file that are on their way to disk. Their number is bounded, and so is memory.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::{self, JoinHandle};

use parking_lot::Mutex;

use crate::{Compression, Error, ErrorKind, Options, Pool, Result, Task, sys};

/// Bytes of raw chunks that may wait for a worker. They carry the writer over the pauses of the file system.
const WAITING_BYTES: usize = 8 << 20;

/// A smaller chunk is encoded sooner than another thread is woken.
const MIN_TASK_BYTES: usize = 16 << 10;

/// Raw bytes between two requests for writeback: a quarter of those so far, within these bounds.
const MIN_WRITEBACK_BYTES: usize = 1 << 20;
const MAX_WRITEBACK_BYTES: usize = 16 << 20;

/// The default chunk size in bytes. It shrinks, down to the minimum, to keep a file's columns within the budget.
const CHUNK_BYTES: usize = 256 << 10;
const MIN_CHUNK_BYTES: usize = 16 << 10;
const CHUNK_BUDGET_BYTES: usize = 32 << 20;

pub(crate) struct Outbox {
    pub(super) compression: Compression,
    pub(super) columns: AtomicUsize,
    /// Series that were begun and not finished.
    pub(crate) unfinished: AtomicUsize,
    pool: Pool,
    file: Arc<std::fs::File>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Each task hands back its buffer.
    waiting: VecDeque<(usize, Task<Result<Vec<u8>>>)>,
    waiting_bytes: usize,
    sent_bytes: usize,
    /// The bytes that had been sent at the last request for writeback.
    written_back: usize,
    /// A thread that only waits for the disk, whose own cache would otherwise hold up the final sync.
    syncing: Option<JoinHandle<io::Result<()>>>,
    spare: Vec<Vec<u8>>,
    failure: Option<Error>,
}

impl Outbox {
    pub(crate) fn new(options: &Options, file: std::fs::File) -> Self {
        let (compression, pool, file) = (options.compression, options.pool.clone(), Arc::new(file));
        Self { compression, columns: 0.into(), unfinished: 0.into(), pool, file, state: Mutex::default() }
    }

    pub(super) fn default_chunk_bytes(&self) -> usize {
        let share = CHUNK_BUDGET_BYTES / self.columns.load(Relaxed).max(1);
        1 << share.clamp(MIN_CHUNK_BYTES, CHUNK_BYTES).ilog2()
    }

    /// Has `store` run on the bytes in `chunk`, and leaves an empty buffer there. A failure of any earlier chunk
    /// of the file is returned from now on.
    pub(crate) fn send(
        &self,
        chunk: &mut Vec<u8>,
        store: impl FnOnce(&[u8]) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let mut state = self.state.lock();
        let bytes = std::mem::take(chunk);
        let size = bytes.len();
        state.sent_bytes += size;
        let gap = (state.written_back / 4).clamp(MIN_WRITEBACK_BYTES, MAX_WRITEBACK_BYTES);
        let writeback = (state.sent_bytes >= state.written_back + gap).then(|| self.file.clone());
        if writeback.is_some() {
            state.written_back = state.sent_bytes;
        }
        if writeback.is_some() && state.syncing.as_ref().is_none_or(JoinHandle::is_finished) {
            state.await_sync();
            let file = self.file.clone();
            state.syncing = thread::Builder::new().spawn(move || file.sync_data()).ok();
        }
        let work = move || {
            store(&bytes)?;
            writeback.inspect(|file| sys::start_writeback(file));
            Ok(bytes)
        };
        let task = if size < MIN_TASK_BYTES { self.pool.run_here(work) } else { self.pool.spawn(work) };
        state.waiting.push_back((size, task));
        state.waiting_bytes += size;
        state.settle(if self.pool.threads() > 1 { WAITING_BYTES } else { 0 })?;
        *chunk = state.spare.pop().unwrap_or_default();
        chunk.clear();
        Ok(())
    }

    /// Waits until every chunk is in the file.
    pub(crate) fn drain(&self) -> Result<()> {
        self.state.lock().settle(0)
    }

    /// Checks that every writer has finished, and that the disk has refused nothing.
    pub(crate) fn check_finished(&self) -> Result<()> {
        let mut state = self.state.lock();
        state.await_sync();
        state.settle(0)?;
        match self.unfinished.load(Relaxed) {
            0 => Ok(()),
            count => Err(ErrorKind::Invalid.because(format!("{count} of its writers did not finish"))),
        }
    }
}

impl State {
    /// The kernel reports a failed write to one sync only, so this one's result must be kept.
    fn await_sync(&mut self) {
        if let Some(Ok(Err(error))) = self.syncing.take().map(JoinHandle::join) {
            self.failure.get_or_insert(error.into());
        }
    }

    /// Collects what is done, and waits until at most `allowed` bytes are not.
    fn settle(&mut self, allowed: usize) -> Result<()> {
        while self.failure.is_none()
            && self.waiting.front().is_some_and(|(_, task)| self.waiting_bytes > allowed || task.is_done())
            && let Some((size, task)) = self.waiting.pop_front()
        {
            self.waiting_bytes -= size;
            match task.wait() {
                Ok(buffer) => self.spare.push(buffer),
                Err(error) => self.failure = Some(error),
            }
        }
        self.failure.clone().map_or(Ok(()), Err)
    }
}
