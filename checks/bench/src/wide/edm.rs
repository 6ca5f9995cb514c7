//! The events of `examples/edm`, with all their collections in one stream. `peers/root/edm.h` has the same classes.

use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Context, Result};
use edm::model::{
    Candidate, CandidateTruth, Cluster, ClusterTruth, Header, Hit, Link, Particle, PixelHit, StripHit, Track,
};
use roo_modules::{Event, Job, Module, Overlaid, Overlay, Parallel, Parameters, Verdict};
use roo_utils::{Pointers, Ptr};

use super::samples::Fill;
use super::{Bench, Work};
use crate::events::fold;

pub const EVENTS: u64 = 20_000;

const LOADERS: [&str; 10] = [
    "HeaderLoad",
    "ParticlesLoad",
    "PixelHitsLoad",
    "StripHitsLoad",
    "ClustersLoad",
    "ClusterTruthLoad",
    "TracksLoad",
    "CandidatesLoad",
    "MuonsLoad",
    "CandidateTruthLoad",
];

pub fn loaders(job: &mut Job) -> Result<Vec<&'static str>> {
    LOADERS.iter().try_for_each(|loader| job.set(loader, "stream", "Made"))?;
    Ok(LOADERS.to_vec())
}

/// Runs the example's chain, and keeps its events in memory.
pub fn make() -> Fill {
    let events = record().expect("the example's chain runs");
    std::sync::Arc::new(move |event| events[event.index() as usize].put(event))
}

fn record() -> Result<Vec<Recorded>> {
    let (mut job, events) = (Job::new()?, Rc::new(RefCell::new(Vec::new())));
    let shared = events.clone();
    job.add_module("Record", move |_| Record(shared.clone()))?;
    job.set_source("Generate")?;
    job.set("Generate", "events", EVENTS)?;
    job.set_seed(1)?;
    job.create_path("Chain", &["Simulate", "FitTracks", "MakeCandidates", "Record"])?;
    job.run()?;
    Ok(events.take())
}

/// Follows every kind of relation, so that a reader has to deliver all collections.
pub fn add(event: &Event, total: f64) -> Result<f64> {
    fn get<T: 'static>(event: &Event, pointer: Ptr<T>) -> Result<&T> {
        event.resolve(pointer)?.context("a pointer is null")
    }
    let mut sum = (event.get::<Header>("header")?.number % 2) as f64;
    for link in event.list::<CandidateTruth>("candidate_truth")? {
        let (candidate, particle) = (get(event, link.from)?, get(event, link.to)?);
        sum += f64::from(candidate.momentum.x);
        for &parent in &particle.parents {
            sum += f64::from(get(event, parent)?.mass);
        }
        for &track in &candidate.tracks {
            let track = get(event, track)?;
            sum += f64::from(track.states[0].covariance[5]);
            sum += f64::from(match track.hits[track.hits.len() - 1] {
                Hit::Pixel(hit) => get(event, hit)?.time,
                Hit::Strip(hit) => get(event, hit)?.phi,
            });
        }
    }
    for link in event.list::<ClusterTruth>("cluster_truth")? {
        sum += f64::from(get(event, link.from)?.layers[0]);
    }
    for &muon in event.list::<Ptr<Candidate>>("muons")? {
        sum += f64::from(get(event, muon)?.momentum.z);
    }
    Ok(total + sum)
}

/// Loads every event of `file` and does nothing with it, for comparison with [`overlay`].
pub fn in_order(bench: &Bench, file: PathBuf) -> Work<'_> {
    Box::new(move || {
        let mut job = bench.job()?;
        let loaders = loaders(&mut job)?;
        fold(job, &file, &["Made"], &loaders, |_, events| Ok(events + 1.0))
    })
}

/// Draws as many events from `file` as it has, with all their collections.
pub fn overlay(bench: &Bench, file: PathBuf) -> Work<'_> {
    Box::new(move || {
        let mut job = bench.job()?;
        job.add_parallel("Mix", Mix::new)?;
        job.set("Mix", "files", format!("{{{}}}", file.display()))?;
        job.create_path("Crowd", &["Mix"])?;
        job.begin(Some(EVENTS / u64::from(CROWD)))?;
        Ok((job.finish()?.events * u64::from(CROWD)) as f64)
    })
}

/// The events that are laid over each.
const CROWD: u16 = 5;

struct Mix(Overlay);

impl Parallel for Mix {
    fn new(parameters: &mut Parameters) -> Self {
        fn list<T: 'static>(branch: &str) -> Overlaid {
            Overlaid::new::<T>(branch, branch)
        }
        let collections = [
            list::<Header>("header"),
            list::<Particle>("particles"),
            list::<PixelHit>("pixel_hits"),
            list::<StripHit>("strip_hits"),
            list::<Cluster>("clusters"),
            list::<ClusterTruth>("cluster_truth"),
            list::<Track>("tracks"),
            list::<Candidate>("candidates"),
            list::<Ptr<Candidate>>("muons"),
            list::<CandidateTruth>("candidate_truth"),
        ];
        Self(parameters.overlay(CROWD.into(), collections))
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        self.0.put(event, CROWD.into())?;
        Ok(Verdict::Pass)
    }
}

struct Record(Rc<RefCell<Vec<Recorded>>>);

impl Module for Record {
    fn new(_: &mut Parameters) -> Self {
        Self(Rc::default())
    }

    fn event(&mut self, event: &mut Event) -> Result<Verdict> {
        self.0.borrow_mut().push(Recorded {
            header: *event.get("header")?,
            particles: event.list("particles")?.to_vec(),
            pixel_hits: event.list("pixel_hits")?.to_vec(),
            strip_hits: event.list("strip_hits")?.to_vec(),
            clusters: event.list("clusters")?.to_vec(),
            cluster_truth: event.list("cluster_truth")?.to_vec(),
            tracks: event.list("tracks")?.to_vec(),
            candidates: event.list("candidates")?.to_vec(),
            muons: event.list("muons")?.to_vec(),
            candidate_truth: event.list("candidate_truth")?.to_vec(),
        });
        Ok(Verdict::Pass)
    }
}

/// The collections of an event that is over. Of their pointers only the indices still hold.
struct Recorded {
    header: Header,
    particles: Vec<Particle>,
    pixel_hits: Vec<PixelHit>,
    strip_hits: Vec<StripHit>,
    clusters: Vec<Cluster>,
    cluster_truth: Vec<ClusterTruth>,
    tracks: Vec<Track>,
    candidates: Vec<Candidate>,
    muons: Vec<Ptr<Candidate>>,
    candidate_truth: Vec<CandidateTruth>,
}

impl Recorded {
    /// Copies the objects over those of the last event, as ROOT's side does, and makes their pointers anew.
    fn put(&self, event: &mut Event) -> roo_scribes::Result<()> {
        let (particles, candidates) = (event.pointers("particles")?, event.pointers("candidates")?);
        let (pixels, strips) = (event.pointers("pixel_hits")?, event.pointers("strip_hits")?);
        let (tracks, clusters) = (event.pointers("tracks")?, event.pointers("clusters")?);
        let particle = |it: &Particle, old: &mut Particle| Particle {
            parents: all(&it.parents, &particles, &mut old.parents),
            daughters: all(&it.daughters, &particles, &mut old.daughters),
            ..*it
        };
        let cluster = |it: &Cluster, old: &mut Cluster| Cluster {
            layers: over(&mut old.layers, it.layers.iter().copied()),
            ..*it
        };
        let hit = |hit: &Hit| match *hit {
            Hit::Pixel(hit) => Hit::Pixel(one(hit, &pixels)),
            Hit::Strip(hit) => Hit::Strip(one(hit, &strips)),
        };
        let pixel_hit = |it: &PixelHit| PixelHit { truth: one(it.truth, &particles), ..*it };
        let strip_hit = |it: &StripHit| StripHit { truth: one(it.truth, &particles), ..*it };
        let track = |it: &Track, old: &mut Track| Track {
            states: over(&mut old.states, it.states.iter().cloned()),
            hits: over(&mut old.hits, it.hits.iter().map(hit)),
            ..*it
        };
        let candidate = |it: &Candidate, old: &mut Candidate| Candidate {
            tracks: all(&it.tracks, &tracks, &mut old.tracks),
            clusters: all(&it.clusters, &clusters, &mut old.clusters),
            ..*it
        };
        event.put("header", self.header)?;
        event.put_over("particles", |list| renew(list, &self.particles, particle))?;
        event.put_list("pixel_hits", self.pixel_hits.iter().map(pixel_hit))?;
        event.put_list("strip_hits", self.strip_hits.iter().map(strip_hit))?;
        event.put_over("clusters", |list| renew(list, &self.clusters, cluster))?;
        event
            .put_list("cluster_truth", self.cluster_truth.iter().map(|it| link(it, &clusters, &particles)))?;
        event.put_over("tracks", |list| renew(list, &self.tracks, track))?;
        event.put_over("candidates", |list| renew(list, &self.candidates, candidate))?;
        event.put_list("muons", self.muons.iter().map(|&muon| one(muon, &candidates)))?;
        event.put_list(
            "candidate_truth",
            self.candidate_truth.iter().map(|it| link(it, &candidates, &particles)),
        )
    }
}

fn one<T>(old: Ptr<T>, into: &Pointers<T>) -> Ptr<T> {
    old.index().map_or(Ptr::NULL, |index| into.to(index))
}

fn all<T>(old: &[Ptr<T>], into: &Pointers<T>, room: &mut Vec<Ptr<T>>) -> Vec<Ptr<T>> {
    over(room, old.iter().map(|&old| one(old, into)))
}

/// `items`, in the memory of `room`.
fn over<T>(room: &mut Vec<T>, items: impl Iterator<Item = T>) -> Vec<T> {
    room.clear();
    room.extend(items);
    std::mem::take(room)
}

/// Fills `list` with what `copy` makes of each of `recorded` and the object that it replaces.
fn renew<T: Clone>(list: &mut Vec<T>, recorded: &[T], copy: impl Fn(&T, &mut T) -> T) {
    list.truncate(recorded.len());
    list.extend_from_slice(&recorded[list.len()..]);
    list.iter_mut().zip(recorded).for_each(|(old, recorded)| *old = copy(recorded, old));
}

fn link<A, B>(old: &Link<A, B>, from: &Pointers<A>, to: &Pointers<B>) -> Link<A, B> {
    Link { from: one(old.from, from), to: one(old.to, to), weight: old.weight }
}
