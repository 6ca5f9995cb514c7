//! Worker threads for encoding and read-ahead. A thread that waits for a task works too, so a pool of N threads
//! keeps exactly N busy, the caller's included.

mod in_order;

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Weak};
use std::thread;

use parking_lot::{Condvar, Mutex, MutexGuard};
use rustix::process::{Resource, getrlimit};

/// Far more would use up the process's memory maps, and a thread that lacks one aborts it.
const MAX_THREADS: usize = 1024;

/// The address space that allocators and a stack may reserve for one thread, with as much again for its work.
const THREAD_ADDRESS_BYTES: u64 = 256 << 20;

/// The threads that files share. A clone is the same pool. Workers start when there is work for them, and end with
/// the pool's last clone.
#[derive(Clone)]
pub struct Pool(Arc<Owner>);

impl Pool {
    /// A pool in which `threads` threads work, the caller's included: at most 1,024, and at most one for each 256 MiB
    /// that `ulimit -v` allows.
    pub fn new(threads: usize) -> Self {
        let room = getrlimit(Resource::As).current.map_or(u64::MAX, |bytes| bytes / THREAD_ADDRESS_BYTES);
        let threads = (threads.min(MAX_THREADS) as u64).min(room).max(1) as usize;
        Self(Arc::new(Owner(Arc::new(Queue { threads, state: Mutex::default(), changed: Condvar::new() }))))
    }

    /// The number of threads that work.
    pub fn threads(&self) -> usize {
        self.queue().threads
    }

    /// Runs one task that is queued, and says whether there was any.
    pub(crate) fn help(&self) -> bool {
        let job = self.queue().state.lock().jobs.pop_front();
        job.map(|job| job.run()).is_some()
    }

    /// Queues `work`. It runs on a worker, or in [`Task::wait`] if no worker has come to it by then.
    pub fn spawn<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Task<T> {
        let task = self.task(work);
        if self.threads() > 1 {
            task.queue.push(task.job.clone());
        }
        task
    }

    /// Like [`spawn`](Self::spawn), but this thread does the work at once.
    pub(crate) fn run_here<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Task<T> {
        let task = self.task(work);
        task.job.run();
        task
    }

    fn task<T>(&self, work: impl FnOnce() -> T + Send + 'static) -> Task<T> {
        let job = Arc::new(Job { state: Mutex::new(State::Queued(Box::new(work))), done: Condvar::new() });
        Task { job, queue: self.queue().clone() }
    }

    /// Ends the workers, and waits until they are gone. New work starts new ones.
    ///
    /// A process that may fork calls this when its work is done: the child would inherit the locks of sleeping workers,
    /// and not their threads.
    pub fn rest(&self) {
        let mut workers = Vec::new();
        self.queue().change(|state| {
            state.shift += 1;
            workers = std::mem::take(&mut state.handles);
        });
        workers.into_iter().for_each(|worker| drop(worker.join()));
    }

    fn queue(&self) -> &Arc<Queue> {
        &self.0.0
    }
}

/// A pool with a thread per available core. All defaults that are in use at one time are the same pool.
impl Default for Pool {
    fn default() -> Self {
        static SHARED: Mutex<Weak<Owner>> = Mutex::new(Weak::new());
        let mut shared = SHARED.lock();
        let new = || Self::new(thread::available_parallelism().map_or(1, usize::from));
        let pool = shared.upgrade().map_or_else(new, Self);
        *shared = Arc::downgrade(&pool.0);
        pool
    }
}

struct Owner(Arc<Queue>);

impl Drop for Owner {
    fn drop(&mut self) {
        self.0.change(|state| state.closed = true);
    }
}

struct Queue {
    threads: usize,
    state: Mutex<Waiting>,
    changed: Condvar,
}

#[derive(Default)]
struct Waiting {
    jobs: VecDeque<Arc<dyn Run>>,
    workers: usize,
    handles: Vec<thread::JoinHandle<()>>,
    /// Counts the rests. A worker leaves at the first after its start.
    shift: u64,
    /// The threads of [`Pool::in_order`], which take the places of workers.
    guests: usize,
    asleep: usize,
    /// Counts the changes that a sleeping thread may be waiting for, other than new jobs.
    changes: u64,
    closed: bool,
}

impl Queue {
    fn push(self: &Arc<Self>, job: Arc<dyn Run>) {
        let mut state = self.state.lock();
        state.jobs.push_back(job);
        if state.jobs.len() > state.asleep && state.workers + state.guests + 1 < self.threads {
            let (queue, shift) = (self.clone(), state.shift);
            // If the system refuses a thread, the others do its share.
            let started = thread::Builder::new().name("roo-worker".into()).spawn(move || queue.work(shift));
            state.workers += usize::from(started.is_ok());
            state.handles.retain(|worker| !worker.is_finished());
            state.handles.extend(started);
        }
        drop(state);
        self.changed.notify_one();
    }

    fn work(&self, shift: u64) {
        let mut state = self.state.lock();
        while !state.closed && state.shift == shift && state.workers + state.guests < self.threads {
            match state.jobs.pop_front() {
                Some(job) => MutexGuard::unlocked(&mut state, move || job.run()),
                None => self.sleep(&mut state),
            }
        }
        state.workers -= 1;
    }

    fn sleep(&self, state: &mut MutexGuard<Waiting>) {
        state.asleep += 1;
        self.changed.wait(state);
        state.asleep -= 1;
    }

    fn change(&self, change: impl FnOnce(&mut Waiting)) {
        let mut state = self.state.lock();
        change(&mut state);
        state.changes += 1;
        drop(state);
        self.changed.notify_all();
    }
}

/// Work given to a [`Pool`]. Dropping it cancels the work, unless that has begun.
pub struct Task<T> {
    job: Arc<Job<T>>,
    queue: Arc<Queue>,
}

impl<T: Send> Task<T> {
    /// The result. While a worker is busy with it, this thread runs other tasks. A panic in the work goes on here.
    pub fn wait(self) -> T {
        self.job.run();
        while !self.is_done() {
            let Some(other) = self.queue.state.lock().jobs.pop_front() else { break };
            other.run();
        }
        let mut state = self.job.state.lock();
        self.job.done.wait_while(&mut state, |state| !matches!(state, State::Done(_)));
        let State::Done(result) = std::mem::replace(&mut *state, State::Taken) else {
            unreachable!("waited for")
        };
        drop(state);
        result.unwrap_or_else(|payload| panic::resume_unwind(payload))
    }

    pub(crate) fn is_done(&self) -> bool {
        matches!(*self.job.state.lock(), State::Done(_))
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        *self.job.state.lock() = State::Taken;
    }
}

struct Job<T> {
    state: Mutex<State<T>>,
    done: Condvar,
}

enum State<T> {
    Queued(Box<dyn FnOnce() -> T + Send>),
    Taken,
    Done(thread::Result<T>),
}

trait Run: Send + Sync {
    /// Does the work, unless another thread has taken it.
    fn run(&self);
}

impl<T: Send> Run for Job<T> {
    fn run(&self) {
        let mut state = self.state.lock();
        match std::mem::replace(&mut *state, State::Taken) {
            State::Queued(work) => {
                drop(state);
                let result = panic::catch_unwind(AssertUnwindSafe(work));
                *self.state.lock() = State::Done(result);
                self.done.notify_one();
            }
            other => *state = other,
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_rest_ends_the_workers_and_loses_no_work() {
        let pool = super::Pool::new(4);
        for _ in 0..2 {
            let tasks = Vec::from_iter((0..100).map(|number| pool.spawn(move || number)));
            pool.rest();
            assert_eq!(pool.queue().state.lock().workers, 0);
            assert!(tasks.into_iter().map(super::Task::wait).eq(0..100));
        }
    }

    /// `--threads 100000` once aborted the process.
    #[test]
    fn number_of_threads_is_capped() {
        assert!(super::Pool::new(100_000).threads() <= 1024);
    }
}
