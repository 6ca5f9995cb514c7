//! Work whose time and memory must grow no faster than the job needs. Each case makes its input for a size, and is
//! then run by a process of its own, so that the peak is that of the work alone.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use hdf5_back::{Array, Buffer, Scalar, Storage, Type};
use roo_modules::{Job, Shard};
use roo_store::{
    Binning, Birth, DataSet, Events, Hist, HistAxis, Merge, NewEventFile, Options, Output, Reading, Records,
    Selection, Skim,
};
use roo_utils::Origin;

#[derive(clap::Args)]
pub struct Arguments {
    case: Case,
    size: u64,
    /// A folder for the files
    scratch: PathBuf,
    /// Make the input, instead of running the case
    #[arg(long)]
    prepare: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Case {
    /// Get the record of each of SIZE runs
    Records,
    /// Verify SIZE skims beside their parents, which all have the same event numbers
    Verify,
    /// Skim a merge of SIZE shards whose script is 570 kB
    History,
    /// Write SIZE events of two runs that take turns
    Runs,
    /// Run one of 1,000 shards of a job with SIZE inputs
    Inputs,
    /// Pair a skim of every other event with its parent of SIZE events
    Pairing,
    /// Skim SIZE events of 2,000 branches
    Branches,
    /// Fill a histogram from one entry of SIZE bytes
    Entry,
}

pub fn run(&Arguments { case, size, ref scratch, prepare }: &Arguments) -> Result<()> {
    std::env::set_current_dir(scratch)?;
    if prepare {
        return make_input(case, size);
    }
    let start = Instant::now();
    work(case, size)?;
    let (seconds, peak) = (start.elapsed().as_secs_f64(), crate::peak_bytes()?);
    println!("{}", serde_json::json!({"side": "roo", "seconds": seconds, "result": size, "peak": peak}));
    Ok(())
}

fn make_input(case: Case, size: u64) -> Result<()> {
    match case {
        Case::Records | Case::Runs => Ok(()),
        Case::Verify => (0..size).try_for_each(|file| {
            let birth = Birth::here();
            Sample { stream: "AOD", birth: birth.clone(), ..Sample::of(20) }
                .write(format!("{file}-aod.h5"))?;
            Sample { stream: "Tag", birth, step: 2, ..Sample::of(10) }.write(format!("{file}-tag.h5"))
        }),
        Case::History => {
            let script: String =
                (0..19_000).map(|line| format!("collection add /data/run{line:05}\n")).collect();
            (0..size).try_for_each(|file| {
                Sample { script: &script, ..Sample::of(10) }.write(format!("{file}.h5"))
            })?;
            let shards = (0..size).map(|file| format!("{file}.h5"));
            Ok(roo_store::merge(shards, &Reading::default(), &Merge::default(), &Output::new("all.h5"))?)
        }
        Case::Inputs => (0..size).try_for_each(|file| Sample::of(10).write(format!("in{file}.h5"))),
        Case::Pairing => {
            let birth = Birth::here();
            Sample { stream: "AOD", birth: birth.clone(), ..Sample::of(size) }.write("aod.h5")?;
            Sample { stream: "Tag", birth, step: 2, ..Sample::of(size / 2) }.write("tag.h5")
        }
        Case::Branches => Sample { branches: 2000, ..Sample::of(size) }.write("wide.h5"),
        Case::Entry => {
            let mut file = NewEventFile::create("entry.h5", &Options::default())?;
            let mut stream = file.create_stream("Events")?;
            let mut branch = stream.create_branch("x", Type::of::<Vec<f32>>()?, Storage::default(), None)?;
            let items = Array::Scalars(Scalar::F32, (0..size / 4).map(|item| (item % 100) as f32).collect());
            branch.set_origins(&Origin::new("x"), &[]);
            branch
                .writer()
                .append(&Array::List { offsets: vec![0, size as i64 / 4], items: items.into() })?;
            stream.add_entries(1, None);
            stream.finish([branch])?;
            Ok(file.seal(&Records::default())?.publish()?)
        }
    }
}

fn work(case: Case, size: u64) -> Result<()> {
    let reading = Reading::default();
    let skim = |inputs: &[&str], condition: &str, events: u64| {
        let mut wanted = Skim::default();
        wanted.selection.condition = Some(condition.into());
        let selected = roo_store::skim(inputs, &reading, &wanted, &Output::new("out.h5"))?.selected;
        ensure!(selected == events, "{selected} events are selected, not {events}");
        Ok(())
    };
    match case {
        Case::Records => {
            let mut records = Records::default();
            for run in 0..size {
                records.put(run, "luminosity", &12.5)?;
                ensure!(records.get::<f64>(run, "luminosity")? == [12.5], "run {run} has other records");
            }
            Ok(())
        }
        Case::Verify => {
            let files = (0..size).flat_map(|file| ["tag", "aod"].map(|stream| format!("{file}-{stream}.h5")));
            let mut notes = 0;
            ensure!(
                roo_store::verify(files, &reading, |_| notes += 1)? == 0 && notes == size,
                "they do not pair"
            );
            Ok(())
        }
        Case::History => skim(&["all.h5"], "id < 5", 5 * size),
        Case::Runs => Sample { runs: 2, ..Sample::of(size) }.write("out.h5"),
        Case::Inputs => {
            let mut job = Job::new()?;
            job.input()?.add_stream("Events", "")?;
            job.input()?.add_collection("in*");
            job.set_shard(Some("1/1000".parse::<Shard>().map_err(anyhow::Error::msg)?))?;
            job.create_path("All", &["RooCreateCM"])?;
            ensure!(job.run()?.events == size / 100, "the shard has other events");
            Ok(())
        }
        Case::Pairing => skim(&["tag.h5", "aod.h5"], "Tag0 == AOD0", size / 2),
        Case::Branches => skim(&["wide.h5"], "id % 2 == 0", size / 2),
        Case::Entry => {
            let binning = Binning::Chosen { count: Some(100), range: Some(0.0..100.0) };
            let hist = Hist { axes: vec![HistAxis { expr: "x".into(), binning }], weight: None };
            let filled =
                roo_store::hist(&DataSet::open(["entry.h5"], &reading)?, &Selection::default(), &[hist])?;
            ensure!(filled[0].histogram.entries() == size / 4, "the histogram has other entries");
            Ok(())
        }
    }
}

/// A file of one stream, with the sync branch `id` and others that are named after the stream.
struct Sample<'a> {
    stream: &'a str,
    birth: Birth,
    events: u64,
    /// Between the events' numbers.
    step: u64,
    runs: u64,
    branches: usize,
    script: &'a str,
}

impl Sample<'_> {
    fn of(events: u64) -> Self {
        Self { stream: "Events", birth: Birth::here(), events, step: 1, runs: 1, branches: 1, script: "" }
    }

    fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        const BLOCK: u64 = 1 << 14;
        let mut file = NewEventFile::create(path, &Options::default())?;
        let (mut stream, mut branches) = (file.create_stream(self.stream)?, Vec::new());
        for name in
            ["id".to_owned()].into_iter().chain((0..self.branches).map(|it| format!("{}{it}", self.stream)))
        {
            let mut branch = stream.create_branch(&name, Type::of::<u32>()?, Storage::default(), None)?;
            branch.set_origins(&Origin::new(&name), &[]);
            branches.push(branch);
        }
        stream.add_sync("id");
        for first in (0..self.events).step_by(BLOCK as usize) {
            let numbers = (first..self.events.min(first + BLOCK)).map(|event| event * self.step);
            let values = Array::Scalars(Scalar::U32, Buffer::from_iter(numbers.clone().map(|it| it as u32)));
            branches.iter_mut().try_for_each(|branch| branch.writer().append(&values))?;
            let mut events = Events::default();
            numbers.for_each(|number| events.push(&self.birth, number, Some(number % self.runs)));
            stream.add_events(&events)?;
        }
        stream.finish(branches)?;
        let mut records = Records::default();
        records.job.script = self.script.into();
        Ok(file.seal(&records)?.publish()?)
    }
}
