//! Conditions: values such as calibrations, which are loaded once per run and shared by all threads.

use std::any::Any;
use std::cell::{Ref, RefCell};
use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::{Context, Event, Parameters, Result};

/// The latest runs, whose values are kept though no thread uses them.
const KEPT_RUNS: usize = 16;

/// A value for each run, from [`Parameters::conditions`].
///
/// ```
/// use roo_modules::{Conditions, Event, Parallel, Parameters, Result, Verdict};
///
/// struct Calibrate { gain: Conditions<f64> }
///
/// impl Parallel for Calibrate {
///     fn new(parameters: &mut Parameters) -> Self {
///         Self { gain: parameters.conditions() }
///     }
///
///     fn event(&self, event: &mut Event) -> Result<Verdict> {
///         let load = |run| Ok(std::fs::read_to_string(format!("gain-{run}.txt"))?.trim().parse()?);
///         let gain = self.gain.get(event, load)?;
///         event.put("energy", *gain * event.get::<f64>("charge")?)?;
///         Ok(Verdict::Pass)
///     }
/// }
/// ```
///
/// The values of the 16 latest runs stay in memory, and those that a thread is using. A run that returns after more
/// than that is loaded again.
pub struct Conditions<T> {
    runs: Arc<Runs>,
    /// This thread's latest run, and its value.
    latest: RefCell<Option<Latest<T>>>,
}

struct Latest<T> {
    run: u64,
    value: Arc<T>,
    /// Keeps the value within the reach of other threads.
    _loaded: Arc<Loaded>,
}

/// The lock is held while the value is loaded, so that other threads wait for it.
type Loaded = Mutex<Option<Arc<dyn Any + Send + Sync>>>;

/// What the copies of one [`Conditions`] share.
#[derive(Default)]
struct Runs(Mutex<Known>);

#[derive(Default)]
struct Known {
    by_run: HashMap<u64, Weak<Loaded>>,
    kept: VecDeque<Arc<Loaded>>,
}

/// The conditions of one module, in the order in which it declares them.
#[derive(Clone, Default)]
pub(crate) struct SharedConditions(Arc<Mutex<Vec<Arc<Runs>>>>);

impl Parameters {
    /// Declares a value that depends on the run.
    pub fn conditions<T: Send + Sync + 'static>(&mut self) -> Conditions<T> {
        let mut all = self.shared_conditions.0.lock();
        if all.len() == self.declared_conditions {
            all.push(Arc::default());
        }
        let runs = all[self.declared_conditions].clone();
        self.declared_conditions += 1;
        Conditions { runs, latest: RefCell::new(None) }
    }

    /// Declares one value that all copies of the module share.
    pub(crate) fn shared<T: Default + Send + Sync + 'static>(&mut self) -> Arc<T> {
        let place = self.conditions::<T>().runs.place_of(0);
        let value = place.lock().get_or_insert_with(|| Arc::new(T::default())).clone();
        value.downcast().expect("every copy of a module declares the same")
    }
}

impl<T: Send + Sync + 'static> Conditions<T> {
    /// The value for the run of `event`. If no thread has it yet, `load` is given the run and makes it. An event
    /// with no run is an error.
    #[inline]
    pub fn get(&self, event: &Event, load: impl FnOnce(u64) -> Result<T>) -> Result<Ref<'_, T>> {
        let run = event.run().context("conditions need a run, and the event has none")?;
        if self.latest.borrow().as_ref().is_none_or(|latest| latest.run != run) {
            self.change_run(run, load).with_context(|| format!("conditions of run {run}"))?;
        }
        Ok(Ref::map(self.latest.borrow(), |latest| &*latest.as_ref().expect("just set").value))
    }

    #[cold]
    fn change_run(&self, run: u64, load: impl FnOnce(u64) -> Result<T>) -> Result<()> {
        let loaded = self.runs.place_of(run);
        let value = match &mut *loaded.lock() {
            Some(value) => value.clone(),
            unloaded => unloaded.insert(Arc::new(load(run)?)).clone(),
        };
        let value = value.downcast().ok().context("the module declares other conditions on each thread")?;
        self.latest.replace(Some(Latest { run, value, _loaded: loaded }));
        Ok(())
    }
}

impl Runs {
    fn place_of(&self, run: u64) -> Arc<Loaded> {
        let mut known = self.0.lock();
        if let Some(loaded) = known.by_run.get(&run).and_then(Weak::upgrade) {
            return loaded;
        }
        if known.kept.len() == KEPT_RUNS {
            known.kept.pop_front();
            known.by_run.retain(|_, loaded| loaded.strong_count() > 0);
        }
        let loaded = Arc::default();
        known.by_run.insert(run, Arc::downgrade(&loaded));
        known.kept.push_back(loaded.clone());
        loaded
    }
}
