//! A job: its modules, paths, input and output, and the way from set-up through events to the end.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use roo_scribes::Pool;

use crate::engine::Engine;
use crate::parallel::OnOneThread;
use crate::paths::Kind;
use crate::plan::{Entry, Plan};
use crate::registry::{Build, Built, INPUT, OUTPUT, Registration, Role};
use crate::{
    Context, InputSetup, Module, OutputSetup, Parallel, ParallelSource, Parameters, Result, Shard, Source,
    Summary, bail, ensure,
};

/// A job, with every linked module ready for use. The [crate's page](crate) has an example.
///
/// Set it up, then [`run`](Self::run) it. Once events have begun the set-up is fixed, so that the history stored
/// with the output holds for all of it. A job that fails or is dropped publishes nothing.
#[doc(alias = "AppFramework")]
pub struct Job {
    pub(crate) plan: Plan,
    state: State,
}

enum State {
    SetUp,
    Running(Box<Engine>),
    Failed,
}

impl Job {
    /// A job with nothing on any path. It fails if two linked modules share a name.
    pub fn new() -> Result<Self> {
        let mut job = Self { plan: Plan::default(), state: State::SetUp };
        Registration::all()
            .try_for_each(|it| job.add(it.name, it.help, it.build(), &Parameters::default()))?;
        Ok(job)
    }

    /// Adds a module that is not registered, such as one that shares a result with the caller.
    pub fn add_module<M: Module>(
        &mut self,
        name: &str,
        build: impl Fn(&mut Parameters) -> M + 'static,
    ) -> Result<()> {
        let build = move |it: &mut Parameters| Built(Role::Module(Box::new(build(it))));
        self.add(name, "", Build::Serial(Rc::new(build)), &Parameters::default())
    }

    /// Adds a source that is not registered, and takes the events from it.
    pub fn add_source<S: Source>(
        &mut self,
        name: &str,
        build: impl Fn(&mut Parameters) -> S + 'static,
    ) -> Result<()> {
        let build = move |it: &mut Parameters| Built(Role::Source(Box::new(build(it))));
        self.add(name, "", Build::Serial(Rc::new(build)), &Parameters::default())?;
        self.set_source(name)
    }

    /// Adds a parallel module that is not registered. Each thread calls `build`.
    pub fn add_parallel<P: Parallel>(
        &mut self,
        name: &str,
        build: impl Fn(&mut Parameters) -> P + Send + Sync + 'static,
    ) -> Result<()> {
        let build = move |it: &mut Parameters| Built(Role::Module(Box::new(OnOneThread(build(it)))));
        self.add(name, "", Build::Parallel(Arc::new(build)), &Parameters::default())
    }

    /// Adds a parallel source that is not registered, and takes the events from it. Each thread calls `build`.
    pub fn add_parallel_source<P: ParallelSource>(
        &mut self,
        name: &str,
        build: impl Fn(&mut Parameters) -> P + Send + Sync + 'static,
    ) -> Result<()> {
        let build = move |it: &mut Parameters| Built(Role::Source(Box::new(OnOneThread(build(it)))));
        self.add(name, "", Build::Parallel(Arc::new(build)), &Parameters::default())?;
        self.set_source(name)
    }

    /// Adds a second instance of `module`, with the same parameter values so far.
    pub fn clone_module(&mut self, module: &str, name: &str) -> Result<()> {
        let original = self.plan.module(module)?;
        ensure!(!matches!(original.role, Role::Input), "a job has one {INPUT}");
        let (parameters, ()) = original.parameters.build(None, |_| ())?;
        self.add(name, original.help, original.build.clone(), &parameters)
    }

    fn add(&mut self, name: &str, help: &'static str, build: Build, parameters: &Parameters) -> Result<()> {
        self.editable()?.check_unused(name)?;
        let (parameters, (verbose, role)) =
            parameters.build(None, |parameters| construct(&build, parameters))?;
        let (name, output) = (name.to_owned(), OutputSetup::default());
        self.plan.modules.push(Entry {
            name,
            help,
            enabled: true,
            is_vouched_for: false,
            is_resumable: false,
            most_skipped: 0,
            verbose,
            parameters,
            role,
            output,
            build,
        });
        Ok(())
    }

    /// Sets a parameter. A value that is not of its type is refused.
    pub fn set(&mut self, module: &str, parameter: &str, value: impl ToString) -> Result<()> {
        let entry = self.editable()?.module_mut(module)?;
        let built =
            entry.parameters.build(Some((parameter, value.to_string())), |it| construct(&entry.build, it));
        (entry.parameters, (entry.verbose, entry.role)) =
            built.with_context(|| format!("module {module}"))?;
        Ok(())
    }

    /// Switches a module on or off. Paths skip a module that is off.
    pub fn enable(&mut self, module: &str, enabled: bool) -> Result<()> {
        self.editable()?.module_mut(module)?.enabled = enabled;
        Ok(())
    }

    /// Takes the events from `module`, a [`Source`] or `RooEventInput`.
    pub fn set_source(&mut self, module: &str) -> Result<()> {
        let plan = self.editable()?;
        let source = plan.position(module)?;
        ensure!(
            matches!(plan.modules[source].role, Role::Source(_) | Role::Input),
            "{module} is not an input module"
        );
        plan.source = source;
        Ok(())
    }

    /// Adds a path of modules and sequences. Every path runs on every event, until one of its modules fails it.
    pub fn create_path(&mut self, name: &str, items: &[&str]) -> Result<()> {
        self.editable()?.create_list(Kind::Path, name, items)
    }

    /// Adds a sequence: a list of modules and sequences that paths can share.
    pub fn create_sequence(&mut self, name: &str, items: &[&str]) -> Result<()> {
        self.editable()?.create_list(Kind::Sequence, name, items)
    }

    /// The settings of `RooEventInput`.
    pub fn input(&mut self) -> Result<&mut InputSetup> {
        Ok(&mut self.editable()?.input)
    }

    /// The settings of `RooEventOutput`.
    pub fn output(&mut self) -> Result<&mut OutputSetup> {
        self.output_of(OUTPUT)
    }

    /// The settings of `module`, which is `RooEventOutput` or a clone of it.
    pub fn output_of(&mut self, module: &str) -> Result<&mut OutputSetup> {
        let entry = self.editable()?.module_mut(module)?;
        ensure!(matches!(entry.role, Role::Output(_)), "{module} is not an output module");
        Ok(&mut entry.output)
    }

    /// Sets how many threads work, this one included. If a module is serial, all modules run on this one, and the
    /// others encode and decode.
    pub fn set_threads(&mut self, threads: usize) -> Result<()> {
        self.editable().map(|plan| plan.options.pool = Pool::new(threads))
    }

    /// Sets whether outputs may take the place of existing files.
    pub fn set_replace(&mut self, replace: bool) -> Result<()> {
        self.editable().map(|plan| plan.options.replace = replace)
    }

    /// Makes this process one shard of the job.
    pub fn set_shard(&mut self, shard: Option<Shard>) -> Result<()> {
        self.editable().map(|plan| plan.shard = shard)
    }

    /// Vouches that `module`, though it is serial, does right by the part of the events that a shard has. For
    /// `RooEventInput`, vouches for its selector.
    pub fn set_shardable(&mut self, module: &str) -> Result<()> {
        self.editable()?.module_mut(module)?.is_vouched_for = true;
        Ok(())
    }

    /// Lets an error from the `event` of `module` skip that event, up to `most` times in this process. With 0, the
    /// default, it fails the job.
    pub fn set_skipping(&mut self, module: &str, most: u64) -> Result<()> {
        let entry = self.editable()?.module_mut(module)?;
        ensure!(
            matches!(entry.role, Role::Module(_)),
            "{module} is no module whose errors can skip an event"
        );
        entry.most_skipped = most;
        Ok(())
    }

    /// Sets the seed of the modules' [random numbers](crate::Event::rng). Without one, a fresh one is drawn.
    pub fn set_seed(&mut self, seed: u64) -> Result<()> {
        self.editable().map(|plan| plan.seed = Some(seed))
    }

    /// Leaves out the first `events` events.
    pub fn set_skip(&mut self, events: u64) -> Result<()> {
        self.editable().map(|plan| plan.skip = events)
    }

    /// Stores the results and records in `file`, with no events. Every other output file has them too.
    pub fn set_results_file(&mut self, file: impl Into<PathBuf>) -> Result<()> {
        self.editable().map(|plan| plan.results_file = Some(file.into()))
    }

    /// A flag that, once set, fails the job before its next event. The output stays readable as `NAME.partial`.
    pub fn stop_flag(&self) -> Arc<AtomicBool> {
        self.plan.stop.clone()
    }

    /// The files that the job writes, as set up so far and without the names of shards or parts.
    pub fn output_paths(&self) -> Vec<PathBuf> {
        self.plan.output_paths()
    }

    /// Runs all events, and finishes.
    pub fn run(mut self) -> Result<Summary> {
        self.begin(None)?;
        self.finish()
    }

    /// Begins the job, and runs `events` events, or all.
    pub fn begin(&mut self, events: Option<u64>) -> Result<()> {
        ensure!(!self.has_begun(), "events have begun already; `events continue` runs more");
        // A mistake found here leaves the job as it was, so that it can be mended at the prompt.
        let routes = crate::engine::Routes::new(&self.plan)?;
        self.state = State::Failed;
        self.state = State::Running(Box::new(Engine::start(&mut self.plan, routes, events)?));
        self.process(events)
    }

    /// Runs `events` more events, or all that are left.
    pub fn resume(&mut self, events: Option<u64>) -> Result<()> {
        ensure!(self.plan.shard.is_none(), "a sharded job takes all its events in `events begin`");
        self.process(events)
    }

    fn process(&mut self, events: Option<u64>) -> Result<()> {
        let engine = self.take_engine()?;
        self.state = State::Running(Box::new(engine.process(events)?));
        Ok(())
    }

    /// Ends the job, and publishes its output.
    pub fn finish(mut self) -> Result<Summary> {
        self.take_engine()?.finish()
    }

    /// The job counts as failed until the engine is put back, which covers a panic too.
    fn take_engine(&mut self) -> Result<Engine> {
        ensure!(self.has_begun(), "events have not begun");
        match std::mem::replace(&mut self.state, State::Failed) {
            State::Running(engine) => Ok(*engine),
            _ => bail!("the job has failed, and nothing was published"),
        }
    }

    pub(crate) fn has_begun(&self) -> bool {
        !matches!(self.state, State::SetUp)
    }

    pub(crate) fn editable(&mut self) -> Result<&mut Plan> {
        ensure!(!self.has_begun(), "the set-up cannot change once events have begun");
        Ok(&mut self.plan)
    }
}

fn construct(build: &Build, parameters: &mut Parameters) -> (bool, Role) {
    let role = build.run(parameters);
    (parameters.get("verbose", false, "Whether each call is logged"), role)
}
