//! The loop that works on items on all threads, and hands over the results in the items' order.

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::thread;

use parking_lot::Mutex;

use super::{Pool, Queue};

/// Items per thread that may be at work or waiting for the sink. It bounds the memory, whatever one item takes.
const AHEAD: usize = 4;

impl Pool {
    /// Calls `work` on each of `items`, on all threads, and gives the results to `sink` in the order of the items.
    ///
    /// ```
    /// let mut squares = Vec::new();
    /// let square = |_: &mut (), number: u32| Ok::<_, ()>(number * number);
    /// hdf5_back::Pool::new(4).in_order(1..5, || Ok(()), square, |square| Ok(squares.push(square)))?;
    /// assert_eq!(squares, [1, 4, 9, 16]);
    /// # Ok::<(), ()>(())
    /// ```
    ///
    /// A thread calls `start` before its first item, and keeps what that gives for the next. `sink` runs on the
    /// caller's thread. Items are drawn one at a time, as threads come free. Of several errors or panics, the earliest
    /// in the order of the items is the one that ends the loop.
    pub fn in_order<I: Send, S, T: Send, E: Send>(
        &self,
        items: impl Iterator<Item = I> + Send,
        start: impl Fn() -> Result<S, E> + Sync,
        work: impl Fn(&mut S, I) -> Result<T, E> + Sync,
        mut sink: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        let guests = items.size_hint().1.unwrap_or(usize::MAX).min(self.threads()).saturating_sub(1);
        let line = Line {
            queue: self.queue(),
            window: AHEAD * self.threads(),
            items: Mutex::new(items),
            results: Mutex::new(Results { sunk: 0, pending: VecDeque::new(), drawing: true, ended: false }),
        };
        let work = |state: &mut Option<S>, item| match state {
            Some(state) => work(state, item),
            None => work(state.insert(start()?), item),
        };
        thread::scope(|scope| {
            let _end = End::after(&line, guests);
            for _ in 0..guests {
                let guest = thread::Builder::new().name("roo-block".into()).stack_size(STACK_BYTES);
                // If the system refuses a thread, the others do its share.
                let _ = guest.spawn_scoped(scope, || {
                    let mut state = None;
                    while line.step(|results| results.ended, |item| work(&mut state, item)) {}
                });
            }
            let mut state = None;
            loop {
                while line.step(Results::is_due, |item| work(&mut state, item)) {}
                let Some(result) = line.take() else { return Ok(()) };
                sink(result.unwrap_or_else(|payload| panic::resume_unwind(payload))?)?;
            }
        })
    }
}

/// As much as a program's first thread usually has, so that work which fits there fits on any.
const STACK_BYTES: usize = 8 << 20;

struct Line<'a, Items, T, E> {
    queue: &'a Queue,
    window: usize,
    /// Locked before `results`.
    items: Mutex<Items>,
    results: Mutex<Results<T, E>>,
}

struct Results<T, E> {
    /// The number of items that have left for the sink.
    sunk: usize,
    /// One for each item since, which is `None` while it is at work.
    pending: VecDeque<Option<thread::Result<Result<T, E>>>>,
    drawing: bool,
    ended: bool,
}

impl<T, E> Results<T, E> {
    /// Whether the next result is there, or none will come.
    fn is_due(&self) -> bool {
        self.pending.front().map_or(!self.drawing, Option::is_some)
    }
}

impl<Items: Iterator, T, E> Line<'_, Items, T, E> {
    /// Runs a task of the pool, or else an item, or else sleeps. Once `is_over`, it does nothing and returns `false`.
    fn step(
        &self,
        is_over: impl Fn(&Results<T, E>) -> bool,
        work: impl FnOnce(Items::Item) -> Result<T, E>,
    ) -> bool {
        let changes = self.queue.state.lock().changes;
        if is_over(&self.results.lock()) {
            return false;
        }
        let job = self.queue.state.lock().jobs.pop_front();
        if let Some(job) = job {
            job.run();
        } else if let Some((number, item)) = self.draw() {
            let result = item.and_then(|item| panic::catch_unwind(AssertUnwindSafe(|| work(item))));
            let mut results = self.results.lock();
            results.drawing &= matches!(result, Ok(Ok(_)));
            let place = number - results.sunk;
            results.pending[place] = Some(result);
            drop(results);
            self.queue.change(|_| ());
        } else {
            let mut state = self.queue.state.lock();
            if state.changes == changes && state.jobs.is_empty() {
                self.queue.sleep(&mut state);
            }
        }
        true
    }

    /// The next item and its number, if there is room for its result.
    fn draw(&self) -> Option<(usize, thread::Result<Items::Item>)> {
        let mut items = self.items.lock();
        let has_room = |results: &Results<T, E>| results.drawing && results.pending.len() < self.window;
        if !has_room(&self.results.lock()) {
            return None;
        }
        let item = panic::catch_unwind(AssertUnwindSafe(|| items.next())).transpose();
        let mut results = self.results.lock();
        let Some(item) = item else {
            results.drawing = false;
            drop(results);
            self.queue.change(|_| ());
            return None;
        };
        results.pending.push_back(None);
        Some((results.sunk + results.pending.len() - 1, item))
    }

    /// The result that is due, or `None` after the last.
    fn take(&self) -> Option<thread::Result<Result<T, E>>> {
        let mut results = self.results.lock();
        let result = results.pending.pop_front()?;
        results.sunk += 1;
        drop(results);
        self.queue.change(|_| ());
        result
    }
}

/// Sends the guests home, however the loop ends.
struct End<'a, Items, T, E> {
    line: &'a Line<'a, Items, T, E>,
    guests: usize,
}

impl<'a, Items, T, E> End<'a, Items, T, E> {
    fn after(line: &'a Line<'a, Items, T, E>, guests: usize) -> Self {
        line.queue.change(|state| state.guests += guests);
        Self { line, guests }
    }
}

impl<Items, T, E> Drop for End<'_, Items, T, E> {
    fn drop(&mut self) {
        self.line.results.lock().ended = true;
        self.line.queue.change(|state| state.guests -= self.guests);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
    use std::time::Duration;

    use super::*;

    fn dawdle(item: u64) {
        thread::sleep(Duration::from_micros(item.wrapping_mul(0x9e37_79b9) % 300));
    }

    #[test]
    fn results_come_in_order_and_few_are_ahead() {
        for threads in [1, 2, 7, 64] {
            let (pool, started) = (Pool::new(threads), AtomicU64::new(0));
            let mut sunk = Vec::new();
            let work = |(): &mut (), item| {
                started.fetch_add(1, SeqCst);
                dawdle(item);
                Ok::<_, ()>(pool.spawn(move || item).wait())
            };
            let sink = |item| {
                assert!(started.load(SeqCst) <= item + 1 + (AHEAD * threads) as u64);
                sunk.push(item);
                Ok(())
            };
            pool.in_order(0..500, || Ok(()), work, sink).unwrap();
            assert!(sunk.into_iter().eq(0..500));
        }
    }

    #[test]
    fn the_earliest_failure_ends_the_loop() {
        let work = |(): &mut (), item| {
            dawdle(if item == 40 { 299 } else { item });
            assert!(item != 41, "a later panic");
            if item >= 40 { Err(item) } else { Ok(()) }
        };
        assert_eq!(Pool::new(7).in_order(0.., || Ok(()), work, Ok), Err(40));
    }
}
