//! Jobs on any number of threads, set up from Rust.

use std::collections::HashSet;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use roo_modules::rand::RngExt;
use roo_modules::{
    Axis, Conditions, Event, Histogram, Histogram2d, Job, Parallel, ParallelSource, Parameters, Result, Run,
    Sum, Summary, Verdict, ensure, register_loader,
};
use roo_scribes::{ClonesScribe, EventFile, Options};
use roo_store::Values;
use roo_utils::{Persistent, Ptr};

#[derive(Persistent)]
#[roo(class = "ThreadHitR", version = 1)]
struct Hit {
    charge: f64,
}

/// Which target comes first differs from event to event, and two have one type.
#[derive(Persistent)]
#[roo(class = "ThreadLinkR", version = 1)]
struct Link {
    link: Option<Ptr<Link>>,
    hit: Ptr<Hit>,
}

register_loader!(ThreadHitLoad: ClonesScribe<Hit>, "Events", "hits");
register_loader!(ThreadLinkLoad: ClonesScribe<Link>, "Events", "links");

/// Sleeps now and then, by the clock, so that no two jobs are cut alike.
fn dawdle() {
    let micros = std::time::UNIX_EPOCH.elapsed().unwrap().subsec_micros();
    if micros.is_multiple_of(16) {
        std::thread::sleep(Duration::from_micros(u64::from(micros % 1500)));
    }
}

struct Generate;

impl ParallelSource for Generate {
    fn new(_: &mut Parameters) -> Self {
        Self
    }

    fn open(&mut self) -> Result<u64> {
        Ok(1500)
    }

    fn read(&self, event: &mut Event) -> Result<()> {
        dawdle();
        let mut rng = event.rng();
        event.set_run(Some(event.index() / 100 % 7));
        for key in ["hits", "noise"] {
            event.put_list(key, (0..3).map(|_| Hit { charge: rng.random() }))?;
        }
        let hits = [Ptr::NULL, event.pointers("hits")?.to(1), event.pointers("noise")?.to(2)];
        let first = event.pointers("links")?.to(0);
        let count = rng.random_range(0..4);
        let link =
            |_| Link { link: rng.random_bool(0.3).then_some(first), hit: hits[rng.random_range(0..3)] };
        if count < 3 {
            event.put_list("links", (0..count).map(link))?;
        }
        Ok(())
    }
}

struct Analyse {
    gain: Conditions<f64>,
    loads: Arc<AtomicU64>,
    charge: Histogram,
    both: Histogram2d,
    total: Sum,
}

impl Parallel for Analyse {
    fn new(parameters: &mut Parameters) -> Self {
        Self {
            gain: parameters.conditions(),
            loads: Arc::default(),
            charge: parameters.histogram("charge", Axis::variable([0.0, 0.1, 1.0, 5.0])),
            both: parameters.histogram_2d("both", Axis::regular(3, 0.0, 1.0), Axis::regular(2, 0.0, 1.0)),
            total: parameters.sum("total"),
        }
    }

    fn begin_run(&self, run: &mut Run) -> Result<()> {
        run.put("luminosity", &(run.number() as f64))
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        dawdle();
        let load = |run| {
            self.loads.fetch_add(1, SeqCst);
            Ok(1.0 + run as f64)
        };
        let gain = *self.gain.get(event, load)?;
        let mut rng = event.rng();
        event.scale_weight(rng.random_range(-1.0..3.0) * 10f64.powi(rng.random_range(-9..9)));
        for hit in event.list::<Hit>("hits")? {
            self.charge.fill(gain * hit.charge, event.weight());
            self.both.fill(hit.charge, event.index() as f64 / 1000.0, event.weight());
            self.total.add(hit.charge);
        }
        Ok(Verdict::pass_if(rng.random_bool(0.7)))
    }
}

fn job(threads: usize) -> Job {
    let mut job = Job::new().unwrap();
    job.set_threads(threads).unwrap();
    job.set_seed(5).unwrap();
    job
}

/// Writes `output` from `input`, or else from the generator.
fn analyse(threads: usize, input: Option<&Path>, output: &Path) -> Result<Summary> {
    let mut job = job(threads);
    let loads = Arc::<AtomicU64>::default();
    let counted = loads.clone();
    job.add_parallel("Analyse", move |it| Analyse { loads: counted.clone(), ..Analyse::new(it) })?;
    job.create_path("All", &["RooCreateCM", "ThreadHitLoad", "ThreadLinkLoad", "RooEventUpdate", "Analyse"])?;
    job.output()?.add_stream("Events", output, &["All"])?;
    match input {
        Some(input) => {
            job.input()?.add_stream("Events", "")?;
            job.input()?.add_collection(input);
            job.input()?.select_where("hits[0].charge < 0.8")?;
        }
        None => job.add_parallel_source("Generate", Generate::new)?,
    }
    job.begin(Some(333))?;
    job.resume(None)?;
    let summary = job.finish()?;
    assert_eq!(loads.load(SeqCst), 7, "each run's conditions are loaded once");
    Ok(summary)
}

/// Every stored value, the names of the targets by number, the indices of the events, and the run records.
type Contents = (Vec<Values>, Vec<Option<String>>, Vec<Option<u64>>, Vec<(u64, f64)>);

fn contents(file: &Path) -> Contents {
    let file = EventFile::open(file, &Options::default()).unwrap();
    let stream = file.stream("Events").unwrap();
    let branches = stream.branches().unwrap();
    let values = branches.iter().map(|it| it.reader(it.ty()).unwrap().read(0..stream.entries()).unwrap());
    let [span] = branches[1].spans() else { panic!("the links have several spans") };
    let targets = span.targets.iter().map(|target| target.as_ref().map(|origin| origin.name().to_owned()));
    let (_, indices) = stream.identity_reader().unwrap().read(0..stream.entries()).unwrap();
    let mut records = roo_store::Records::default();
    records.add(&file).unwrap();
    (values.collect(), targets.collect(), indices.iter().collect(), records.get_all("luminosity").unwrap())
}

#[test]
fn events_and_results_have_the_same_bits_on_any_number_of_threads() {
    let folder = tempfile::tempdir().unwrap();
    let outcomes = [1, 2, 7, 64].map(|threads| {
        let [made, skim] = ["made", "skim"].map(|name| folder.path().join(format!("{name}-{threads}.h5")));
        let summaries =
            [analyse(threads, None, &made), analyse(threads, Some(&made), &skim)].map(Result::unwrap);
        assert_eq!(summaries[0].events, 1500);
        (
            summaries.map(|summary| (summary.events, summary.results)),
            [&made, &skim].map(|file| contents(file)),
        )
    });
    let (results, [made, _]) = &outcomes[0];
    assert_eq!(results[0].1["Analyse.charge"].entries(), 4500);
    assert!(made.1.len() == 3 && made.3.len() == 7, "{:?} {:?}", made.1, made.3);
    assert!(outcomes.iter().all(|outcome| outcome == &outcomes[0]));
}

/// The numbers of a branch's targets are changed as it takes each batch.
#[test]
fn references_lead_to_the_same_objects_after_their_batches_are_joined() {
    fn targets(event: &Event) -> Result<String> {
        let links = event.list::<Link>("links").unwrap_or_default().iter();
        let hits =
            links.map(|link| Ok((link.link.map(Ptr::index), event.resolve(link.hit)?.map(|hit| hit.charge))));
        Ok(format!("{} {:?}", event.index(), hits.collect::<Result<Vec<_>>>()?))
    }
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("links.h5");
    let [written, read] = [true, false].map(|writes| {
        let seen = Arc::new(Mutex::new(HashSet::new()));
        let noted = seen.clone();
        let mut job = stepping(7, move |event| Ok(noted.lock().unwrap().insert(targets(event)?)));
        job.clone_module("ThreadHitLoad", "NoiseLoad").unwrap();
        ["key", "branch"].into_iter().for_each(|name| job.set("NoiseLoad", name, "noise").unwrap());
        let path = ["RooCreateCM", "ThreadHitLoad", "NoiseLoad", "ThreadLinkLoad", "RooEventUpdate", "Step"];
        job.create_path("All", &path).unwrap();
        if writes {
            job.add_parallel_source("Generate", Generate::new).unwrap();
            job.output().unwrap().add_stream("Events", &file, &["All"]).unwrap();
        } else {
            job.input().unwrap().add_stream("Events", "").unwrap();
            job.input().unwrap().add_collection(&file);
        }
        job.run().unwrap();
        seen.lock().unwrap().clone()
    });
    assert!(written.len() == 1500 && written == read);
}

type Work = dyn Fn(&mut Event) -> Result<bool> + Send + Sync;

struct Step(Arc<Work>);

impl Parallel for Step {
    fn new(_: &mut Parameters) -> Self {
        Self(Arc::new(|_| Ok(true)))
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        self.0(event).map(Verdict::pass_if)
    }
}

/// A job with the module `Step`, which does `work`.
pub fn stepping(threads: usize, work: impl Fn(&mut Event) -> Result<bool> + Send + Sync + 'static) -> Job {
    let (mut job, work) = (job(threads), Arc::new(work));
    job.add_parallel("Step", move |_| Step(work.clone())).unwrap();
    job
}

fn run_empty(mut job: Job, events: u64) -> Result<Summary> {
    job.create_path("All", &["Step"])?;
    job.begin(Some(events))?;
    job.finish()
}

#[test]
fn earliest_error_or_panic_is_reported_with_its_module_and_event() {
    for (panics, expected) in
        [(false, "module Step, event 40: too late"), (true, "module Step, event 40: panicked: too late")]
    {
        let job = stepping(7, move |event| {
            std::thread::sleep(Duration::from_millis(if event.index() == 40 { 100 } else { 1 }));
            assert!(!panics || event.index() < 40, "too late");
            ensure!(event.index() < 40, "too late");
            Ok(true)
        });
        assert_eq!(format!("{:#}", run_empty(job, 1000).unwrap_err()), expected);
    }
}

#[test]
fn a_few_heavy_events_spread_over_the_threads() {
    let started = AtomicU64::new(0);
    let job = stepping(4, move |_| {
        started.fetch_add(1, SeqCst);
        Ok((0..20_000).any(|_| {
            std::thread::sleep(Duration::from_millis(1));
            started.load(SeqCst) == 4
        }))
    });
    assert_eq!(run_empty(job, 4).unwrap().paths[0].1, 4, "all four were at work at once");
}

#[test]
fn threads_do_not_run_far_ahead_of_a_slow_event() {
    let furthest = AtomicU64::new(0);
    let job = stepping(2, move |event| {
        furthest.fetch_max(event.index(), SeqCst);
        if event.index() == 0 {
            std::thread::sleep(Duration::from_millis(300));
            ensure!(furthest.load(SeqCst) < 1 << 20, "ran ahead");
            roo_modules::bail!("held back");
        }
        Ok(true)
    });
    assert_eq!(format!("{:#}", run_empty(job, 1 << 40).unwrap_err()), "module Step, event 0: held back");
}

/// A piece that was cut for tiny events ends early, and the sink's thread runs its rest.
#[test]
fn events_that_grow_suddenly_are_all_written_in_order() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("growing.h5");
    let len = |index: u64| if (19_000..19_010).contains(&index) { 600_000 } else { index % 3 };
    let mut job = stepping(3, move |event| {
        event.put_list("hits", (0..len(event.index())).map(|_| Hit { charge: 0.5 }))?;
        Ok(true)
    });
    job.create_path("All", &["Step", "RooCreateCM", "ThreadHitLoad"]).unwrap();
    job.output().unwrap().add_stream("Events", &file, &["All"]).unwrap();
    job.begin(Some(40_000)).unwrap();
    assert_eq!(job.finish().unwrap().results["All.events"].sums()[2], 40_000.0);
    let branch =
        EventFile::open(file, &Options::default()).unwrap().stream("Events").unwrap().branch("hits").unwrap();
    let array = branch.reader(branch.ty()).unwrap().read(0..40_000).unwrap().array;
    assert!((0..40_000).all(|at| array.items(at..at + 1).unwrap().1.len() as u64 == len(at as u64)));
}

#[test]
fn result_filled_outside_the_events_is_refused() {
    struct Early(Sum);

    impl Parallel for Early {
        fn new(parameters: &mut Parameters) -> Self {
            Self(parameters.sum("luminosity"))
        }

        fn begin_run(&self, _: &mut Run) -> Result<()> {
            self.0.add(12.5);
            Ok(())
        }

        fn event(&self, _: &mut Event) -> Result<Verdict> {
            Ok(Verdict::Pass)
        }
    }
    let mut job = job(2);
    job.add_parallel_source("Generate", Generate::new).unwrap();
    job.add_parallel("Step", Early::new).unwrap();
    let error = format!("{:#}", run_empty(job, 10).unwrap_err());
    assert!(error.starts_with("run 0: module Step: a result is filled outside the events"), "{error}");
}
