//! The workloads of `peers/root/bench.cc`, each as a user's job on the example's classes with default settings.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result};
use roo_modules::{Duplicates, Event, Job, Module, Parallel, ParallelSource, Parameters, Verdict};
use zpeak::model::{Cluster, Track};

use crate::flat::FlatEvent;
use crate::{best, rounded};

pub const STREAMS: [&str; 3] = ["Tag", "AOD", "Truth"];
pub const LOADERS: [&str; 5] = ["EventIdLoad", "TagLoad", "TrackLoad", "ClusterLoad", "ParticleLoad"];

#[derive(clap::Args)]
pub struct Arguments {
    /// The flat HDF5 file of generated events
    pub events: PathBuf,
    /// A folder for the files written
    pub scratch: PathBuf,
    /// Threads that work, this one included
    threads: usize,
    /// Runs of each workload, of which the quickest counts
    #[arg(default_value_t = 3)]
    pub repeats: u32,
}

impl Arguments {
    pub fn job(&self) -> Result<Job> {
        Job::new().and_then(|mut job| job.set_threads(self.threads).map(|()| job))
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let &Arguments { ref events, ref scratch, threads, repeats } = arguments;
    let events: Arc<[FlatEvent]> = FlatEvent::read_all(events)?.into();
    let (full, skimmed) = (scratch.join("full.h5"), scratch.join("skim.h5"));
    let job = || arguments.job();

    let (write, bytes) = best(repeats, || write(job()?, &events, &full))?;
    let (read, read_sum) = best(repeats, || sum(job()?, &full, &STREAMS, &LOADERS, follow_links))?;
    let (read_tracks, tracks_sum) = best(repeats, || sum(job()?, &full, &["AOD"], &["TrackLoad"], add_px))?;
    let (skim, selected) = best(repeats, || skim(job()?, &full, &skimmed))?;

    let line = serde_json::json!({
        "format": "roo", "compression": 501, "threads": threads, "bytes": bytes,
        "write": write, "read": read, "read_tracks": read_tracks, "skim": skim,
        "read_sum": rounded(read_sum), "tracks_sum": rounded(tracks_sum), "selected": selected,
    });
    println!("{line}");
    Ok(())
}

/// Returns the size of the file.
pub fn write(mut job: Job, events: &Arc<[FlatEvent]>, file: &Path) -> Result<u64> {
    let events = events.clone();
    job.add_parallel_source("Memory", move |_| Memory(events.clone()))?;
    job.create_path("Keep", &[&["RooCreateCM"], &LOADERS[..]].concat())?;
    write_to(&mut job, file, &STREAMS)?;
    Ok(job.run()?.files[0].bytes)
}

pub fn sum(mut job: Job, file: &Path, streams: &[&str], loaders: &[&str], add: Add) -> Result<f64> {
    job.add_parallel("Sum", move |parameters| Sum { add, ..Sum::new(parameters) })?;
    read_from(&mut job, file, streams)?;
    job.create_path("Read", &[&["RooCreateCM"], loaders, &["RooEventUpdate", "Sum"]].concat())?;
    Ok(job.run()?.results["Sum.total"].total())
}

/// Like `sum`, with a serial module.
pub fn fold(mut job: Job, file: &Path, streams: &[&str], loaders: &[&str], add: Add) -> Result<f64> {
    let total = Rc::new(Cell::new(0.0));
    let shared = total.clone();
    job.add_module("Sum", move |_| Fold { add, total: shared.clone() })?;
    read_from(&mut job, file, streams)?;
    job.create_path("Read", &[&["RooCreateCM"], loaders, &["RooEventUpdate", "Sum"]].concat())?;
    job.run()?;
    Ok(total.get())
}

/// Returns the number of events kept.
fn skim(mut job: Job, from: &Path, to: &Path) -> Result<u64> {
    read_from(&mut job, from, &STREAMS)?;
    job.set("TagFilter", "minLeptons", 2)?;
    job.create_sequence(
        "Rest",
        &["EventIdLoad", "TrackLoad", "ClusterLoad", "ParticleLoad", "RooEventUpdate"],
    )?;
    job.create_path("Keep", &["RooCreateCM", "TagLoad", "RooEventUpdate", "TagFilter", "Rest"])?;
    write_to(&mut job, to, &STREAMS)?;
    Ok(job.run()?.files[0].streams[0].events)
}

pub fn read_from(job: &mut Job, file: &Path, streams: &[&str]) -> Result<()> {
    job.input()?.add_collection(file);
    // Some samples are copies of one file.
    job.input()?.set_duplicates(Duplicates::Keep);
    streams.iter().try_for_each(|stream| job.input()?.add_stream(stream, ""))
}

/// The earlier file goes first, as on ROOT's side.
pub fn write_to(job: &mut Job, file: &Path, streams: &[&str]) -> Result<()> {
    if file.exists() {
        std::fs::remove_file(file)?;
    }
    streams.iter().try_for_each(|stream| job.output()?.add_stream(stream, file, &["Keep"]))
}

struct Memory(Arc<[FlatEvent]>);

impl ParallelSource for Memory {
    fn new(_: &mut Parameters) -> Self {
        Self(Arc::default())
    }

    fn open(&mut self) -> Result<u64> {
        Ok(self.0.len() as u64)
    }

    fn read(&self, event: &mut Event) -> Result<()> {
        self.0[event.index() as usize].put(event)
    }
}

/// Adds an event to a sum, in the order and precision of ROOT's side.
pub type Add = fn(&Event, f64) -> Result<f64>;

struct Sum {
    add: Add,
    total: roo_modules::Sum,
}

impl Parallel for Sum {
    fn new(parameters: &mut Parameters) -> Self {
        Self { add: add_px, total: parameters.sum("total") }
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        self.total.add((self.add)(event, 0.0)?);
        Ok(Verdict::Pass)
    }
}

struct Fold {
    add: Add,
    total: Rc<Cell<f64>>,
}

impl Module for Fold {
    fn new(_: &mut Parameters) -> Self {
        Self { add: add_px, total: Rc::default() }
    }

    fn event(&mut self, event: &mut Event) -> Result<Verdict> {
        self.total.set((self.add)(event, self.total.get())?);
        Ok(Verdict::Pass)
    }
}

pub fn follow_links(event: &Event, total: f64) -> Result<f64> {
    let mut sum = 0.0;
    for track in event.list::<Track>("tracks")? {
        let particle = event.resolve(track.truth)?.context("a track has no particle")?;
        sum += f64::from(track.px + event.resolve(particle.mother)?.map_or(0.0, |mother| mother.e));
    }
    for cluster in event.list::<Cluster>("clusters")? {
        sum += f64::from(event.resolve(cluster.track)?.map_or(cluster.energy, |track| track.pz));
    }
    Ok(total + sum)
}

pub fn add_px(event: &Event, total: f64) -> Result<f64> {
    Ok(event.list::<Track>("tracks")?.iter().fold(total, |sum, track| sum + f64::from(track.px)))
}
