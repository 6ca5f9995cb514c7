//! Modules and sources that run on all threads.

use crate::{Event, Module, Parameters, Result, Run, Setup, Source, Verdict};

/// A step of a job that works on each event by itself, so that the job can use every core.
///
/// ```
/// use roo_modules::rand::RngExt;
/// use roo_modules::{Axis, Event, Histogram, Job, Parallel, Parameters, Result, Verdict, register_module};
///
/// struct Throw { sum: Histogram }
///
/// impl Parallel for Throw {
///     fn new(parameters: &mut Parameters) -> Self {
///         Self { sum: parameters.histogram("sum", Axis::regular(11, 2.0, 13.0)) }
///     }
///
///     fn event(&self, event: &mut Event) -> Result<Verdict> {
///         let mut rng = event.rng();
///         let dice = [rng.random_range(1..=6), rng.random_range(1..=6)];
///         self.sum.fill(dice[0] + dice[1], event.weight());
///         Ok(Verdict::pass_if(dice[0] == dice[1]))
///     }
/// }
/// register_module!(Throw, "Throws two dice, and passes doubles");
///
/// let mut job = Job::new()?;
/// job.create_path("Doubles", &["Throw"])?;
/// job.begin(Some(1000))?;
/// assert_eq!(job.finish()?.results["Throw.sum"].total(), 1000.0);
/// # Ok::<(), roo_modules::Error>(())
/// ```
///
/// Each thread makes its own copy, so the type need not be `Send` or `Sync`, and may keep scratch space in a
/// `RefCell`. No copy sees all events. What must outlast an event goes into a result, such as a
/// [`Histogram`](crate::Histogram), and what depends on the run into [`Conditions`](crate::Conditions).
#[allow(unused_variables)]
pub trait Parallel: 'static {
    /// Declares the parameters, results and conditions. It runs again whenever a parameter is set, so leave real
    /// work to [`begin_job`](Self::begin_job).
    fn new(parameters: &mut Parameters) -> Self;

    /// Works on one event, and says whether the path goes on.
    fn event(&self, event: &mut Event) -> Result<Verdict>;

    /// Runs on each copy, before its first event.
    fn begin_job(&mut self, setup: &mut Setup) -> Result<()> {
        Ok(())
    }

    /// Runs on one copy whenever the run changes, to [`put`](Run::put) records. Other threads may be at the run's
    /// events already.
    fn begin_run(&self, run: &mut Run) -> Result<()> {
        Ok(())
    }
}

/// A [`Source`] that can make any event by itself, so that the job can use every core. Each thread has a copy.
pub trait ParallelSource: 'static {
    /// Declares the parameters, as [`Parallel::new`] does.
    fn new(parameters: &mut Parameters) -> Self;

    /// Opens the input, and returns its number of events. It runs on each copy.
    fn open(&mut self) -> Result<u64>;

    /// Fills event number [`Event::index`].
    fn read(&self, event: &mut Event) -> Result<()>;
}

/// One copy of a parallel module or source, which its thread runs as it would a serial one.
pub(crate) struct OnOneThread<P>(pub(crate) P);

impl<P: Parallel> Module for OnOneThread<P> {
    fn new(parameters: &mut Parameters) -> Self {
        Self(P::new(parameters))
    }

    #[inline]
    fn event(&mut self, event: &mut Event) -> Result<Verdict> {
        self.0.event(event)
    }

    fn begin_job(&mut self, setup: &mut Setup) -> Result<()> {
        self.0.begin_job(setup)
    }

    fn begin_run(&mut self, run: &mut Run) -> Result<()> {
        self.0.begin_run(run)
    }

    fn is_shardable(&self) -> bool {
        true
    }

    fn is_resumable(&self) -> bool {
        true
    }
}

impl<P: ParallelSource> Source for OnOneThread<P> {
    fn new(parameters: &mut Parameters) -> Self {
        Self(P::new(parameters))
    }

    fn open(&mut self) -> Result<u64> {
        self.0.open()
    }

    fn read(&mut self, event: &mut Event) -> Result<()> {
        self.0.read(event)
    }

    fn is_shardable(&self) -> bool {
        true
    }
}
