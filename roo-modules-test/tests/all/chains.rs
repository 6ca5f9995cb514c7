//! Random samples go through random chains of shards, skims, merges and jobs. After each step, the events, their partners
//! and the totals must be those of a plain model.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use roo_modules::rand::rngs::Xoshiro256PlusPlus;
use roo_modules::rand::seq::{IndexedRandom, SliceRandom};
use roo_modules::rand::{RngExt, SeedableRng};
use roo_modules::{
    Counter, Event, Job, Parallel, ParallelSource, Parameters, Result, Run, Shard, Verdict, register_loader,
    register_module, register_source,
};
use roo_scribes::{DefScribe, SyncScribe};
use roo_store::{
    Block, BlockSize, DataSet, Duplicates, Inputs, Merge, Output, Reading, Records, Skim, Wanted,
};
use roo_utils::Persistent;

const CHAINS: u64 = 12;
const STEPS: usize = 10;
const EVENTS_PER_RUN: u64 = 16;

/// Every sample numbers its events from 0.
#[derive(Hash, Persistent)]
#[roo(class = "ChainIdR")]
struct Id {
    number: u64,
}
register_loader!(ChainIdLoad: SyncScribe<Id>, "Tag", "id");

/// Tells the event from those of all samples.
#[derive(Persistent)]
#[roo(class = "ChainMarkR")]
struct Mark {
    value: u64,
}
register_loader!(ChainTagLoad: DefScribe<Mark>, "Tag", "tag");
register_loader!(ChainAodLoad: DefScribe<Mark>, "AOD", "aod");

struct ChainSource {
    sample: u64,
    events: u64,
}
register_source!(ChainSource, "Makes a sample");

impl ParallelSource for ChainSource {
    fn new(parameters: &mut Parameters) -> Self {
        Self { sample: parameters.get("sample", 0, "Which"), events: parameters.get("events", 0, "How many") }
    }

    fn open(&mut self) -> Result<u64> {
        Ok(self.events)
    }

    fn read(&self, event: &mut Event) -> Result<()> {
        let number = event.index();
        event.set_run(Some(number / EVENTS_PER_RUN));
        event.put("id", Id { number })?;
        event.put("tag", Mark { value: 1000 * self.sample + number })?;
        Ok(event.put("aod", Mark { value: 1000 * self.sample + number })?)
    }
}

struct ChainTotals(Counter);
register_module!(ChainTotals, "Counts the events, and gives each run its luminosity");

impl Parallel for ChainTotals {
    fn new(parameters: &mut Parameters) -> Self {
        Self(parameters.counter("made"))
    }

    fn begin_run(&self, run: &mut Run) -> Result<()> {
        run.put("luminosity", &12.5)
    }

    fn event(&self, _: &mut Event) -> Result<Verdict> {
        self.0.add(1);
        Ok(Verdict::Pass)
    }
}

struct ChainFilter(u64);
register_module!(ChainFilter, "Fails the events whose mark is a multiple of a number");

impl Parallel for ChainFilter {
    fn new(parameters: &mut Parameters) -> Self {
        Self(parameters.get("divisor", 1, "That number"))
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        Ok(Verdict::pass_if(!event.get::<Mark>("tag")?.value.is_multiple_of(self.0)))
    }
}

/// Some files of the stream Tag, with what they should hold.
#[derive(Clone, Debug)]
struct Model {
    files: Vec<PathBuf>,
    marks: Vec<u64>,
    /// Those that it was made from, each with its number of events.
    samples: BTreeSet<(u64, u64)>,
}

struct Chain {
    folder: tempfile::TempDir,
    random: Xoshiro256PlusPlus,
    names: u64,
    /// The files of the stream AOD, for all samples.
    parents: Vec<PathBuf>,
    models: Vec<Model>,
}

#[test]
fn no_chain_loses_an_event_counts_one_twice_or_mixes_two_up() -> Result<()> {
    for seed in 0..CHAINS {
        let random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut chain =
            Chain { folder: tempfile::tempdir()?, random, names: 0, parents: Vec::new(), models: Vec::new() };
        (1..=3).try_for_each(|sample| chain.produce(sample))?;
        for step in 0..STEPS {
            let model = chain.step()?;
            chain.check(&model, &format!("seed {seed}, step {step}"))?;
            chain.models.push(model);
        }
    }
    Ok(())
}

impl Chain {
    fn new_name(&mut self) -> PathBuf {
        self.names += 1;
        self.folder.path().join(format!("{}.h5", self.names))
    }

    /// Runs a job whole or in up to four shards, and gives the files of each of `outputs`.
    fn run(
        &mut self,
        outputs: &[&str],
        set_up: impl Fn(&mut Job) -> Result<()>,
    ) -> Result<Vec<Vec<PathBuf>>> {
        let names: Vec<_> = outputs.iter().map(|_| self.new_name()).collect();
        let shards: Vec<_> = match self.random.random_range(0..=4) {
            0 => vec![None],
            count => Shard::new(1, count)?.all().map(Some).collect(),
        };
        for &shard in &shards {
            let mut job = Job::new()?;
            job.set_threads(self.random.random_range(1..=3))?;
            job.set_shard(shard)?;
            set_up(&mut job)?;
            outputs
                .iter()
                .zip(&names)
                .try_for_each(|(stream, name)| job.output()?.add_stream(stream, name, &["All"]))?;
            job.run()?;
        }
        let files = |name: &PathBuf| {
            shards.iter().map(|shard| shard.map_or(name.clone(), |it| it.output_path(name))).collect()
        };
        Ok(names.iter().map(files).collect())
    }

    fn produce(&mut self, sample: u64) -> Result<()> {
        let events = self.random.random_range(1..80);
        let mut files = self.run(&["Tag", "AOD"], |job| {
            job.set_source("ChainSource")?;
            job.set("ChainSource", "sample", sample)?;
            job.set("ChainSource", "events", events)?;
            job.create_path(
                "All",
                &["ChainTotals", "RooCreateCM", "ChainIdLoad", "ChainTagLoad", "ChainAodLoad"],
            )
        })?;
        self.parents.append(&mut files[1]);
        let marks = (0..events).map(|number| 1000 * sample + number).collect();
        self.models.push(Model { files: files.remove(0), marks, samples: [(sample, events)].into() });
        Ok(())
    }

    fn step(&mut self) -> Result<Model> {
        if self.random.random_ratio(1, 5) {
            let merged = self.new_name();
            self.parents.shuffle(&mut self.random);
            roo_store::merge(&self.parents, &Reading::default(), &Merge::default(), &Output::new(&merged))?;
            self.parents = vec![merged];
        }
        let [one, other] =
            [(); 2].map(|()| self.models.choose(&mut self.random).expect("there are samples").clone());
        let (divisor, output) = (self.random.random_range(1..6), Output::new(self.new_name()));
        let passing = one.marks.iter().copied().filter(|mark| mark % divisor != 0).collect();
        Ok(match self.random.random_range(0..4) {
            0 => {
                let mut skim = Skim::default();
                skim.selection.condition = Some(format!("tag.value % {divisor} != 0"));
                roo_store::skim(&one.files, &Reading::default(), &skim, &output)?;
                Model { files: vec![output.path], marks: passing, ..one }
            }
            1 => {
                let mut files = self.run(&["Tag"], |job| {
                    job.input()?.add_stream("Tag", "")?;
                    let input = job.input()?;
                    one.files.iter().for_each(|file| input.add_collection(collection(file)));
                    job.set("ChainFilter", "divisor", divisor)?;
                    job.create_path(
                        "All",
                        &["RooCreateCM", "ChainIdLoad", "ChainTagLoad", "RooEventUpdate", "ChainFilter"],
                    )
                })?;
                Model { files: files.remove(0), marks: passing, ..one }
            }
            _ => {
                let (files, mut seen) = ([one.files, other.files].concat(), HashSet::new());
                let all = [one.marks, other.marks].concat();
                let marks: Vec<_> = all.iter().copied().filter(|&mark| seen.insert(mark)).collect();
                let merged = roo_store::merge(&files, &Reading::default(), &Merge::default(), &output);
                assert_eq!(merged.is_ok(), marks == all, "{merged:?}");
                if merged.is_err() {
                    let dropping = Reading { duplicates: Duplicates::Drop, ..Reading::default() };
                    roo_store::merge(&files, &dropping, &Merge::default(), &output)?;
                }
                Model { files: vec![output.path], marks, samples: &one.samples | &other.samples }
            }
        })
    }

    fn check(&mut self, model: &Model, place: &str) -> Result<()> {
        self.parents.shuffle(&mut self.random);
        let inputs =
            Inputs::Streams(vec![("Tag".into(), model.files.clone()), ("AOD".into(), self.parents.clone())]);
        let data = DataSet::survey(&inputs, &Reading::default(), |_| Ok(()))?;
        let wanted = data.columns()?.iter().filter(|column| !column.is_sync).map(Wanted::from).collect();
        let plan =
            data.plan(wanted, BlockSize { events: self.random.random_range(1..40), ..BlockSize::default() })?;
        let read = |(): &mut (), block: &mut Block| {
            let [tags, partners] = [block.copy(0)?, block.copy(1)?].map(|it| it.values.into_options());
            let row = |row| Ok((tags.get::<Option<(u64,)>>(row)?, partners.get(row)?, block.run(row)?.1));
            (0..tags.len()).map(row).collect::<roo_store::Result<Vec<_>>>()
        };
        let mut found = Vec::new();
        plan.map(
            data.positions(),
            || Ok(()),
            read,
            |rows| {
                found.extend(rows);
                Ok(())
            },
        )?;
        let expected = |&mark: &u64| (Some((mark,)), Some((mark,)), Some(mark % 1000 / EVENTS_PER_RUN));
        assert_eq!(found, Vec::from_iter(model.marks.iter().map(expected)), "{place}");

        let mut records = Records::default();
        DataSet::survey(&Inputs::Files(model.files.clone()), &Reading::default(), |file| records.add(file))?;
        let events = || model.samples.iter().map(|(_, events)| events);
        let runs: u64 = events().map(|events| events.div_ceil(EVENTS_PER_RUN)).sum();
        let luminosity: f64 = records.get_all::<f64>("luminosity")?.iter().map(|(_, part)| part).sum();
        let made = records.result("ChainTotals.made")?.total();
        assert_eq!((made, luminosity), (events().sum::<u64>() as f64, 12.5 * runs as f64), "{place}");
        Ok(())
    }
}

fn collection(file: &Path) -> PathBuf {
    file.with_extension("")
}
