//! Made-up events of many shapes. `NAME_write` writes a sample from memory, and `NAME_read` reads it back.

use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result, bail};
use roo_modules::{Event, Job, ParallelSource, Parameters};
use zpeak::model::{EventId, Tag};

use super::classes::{Block, Hit, Jet};
use super::{Bench, Work, edm, file, written};
use crate::events::{Add, sum, write_to};

#[derive(Clone, Copy)]
struct Sample {
    name: &'static str,
    events: u64,
    stream: &'static str,
    /// Sets up the loaders, and returns their names.
    loaders: fn(&mut Job) -> Result<Vec<&'static str>>,
    /// Brings the events into memory.
    make: fn() -> Fill,
    add: Add,
}

pub type Fill = Arc<dyn Fn(&mut Event) -> roo_scribes::Result<()> + Send + Sync>;

const TINY: Sample = Sample {
    name: "tiny",
    events: 20_000_000,
    stream: "Tag",
    loaders: |_| Ok(vec!["EventIdLoad", "TagLoad"]),
    make: || Arc::new(put_tag),
    add: |event, sum| {
        let (tag, id) = (event.get::<Tag>("tag")?, event.get::<EventId>("id")?);
        Ok(sum + (f64::from(tag.visible_energy) + (id.event % 2) as f64))
    },
};

const HITS: Sample = Sample {
    name: "clones",
    events: 200_000,
    stream: "Made",
    loaders: |_| Ok(vec!["HitClonesLoad"]),
    make: || lists(hit, 20, 200_000),
    add: |event, sum| {
        let hits = event.list::<Hit>("items")?.iter();
        Ok(hits.fold(sum, |sum, hit| sum + f64::from(hit.x + hit.y + hit.z + hit.charge)))
    },
};

const UNSPLIT: Sample = Sample {
    name: "unsplit",
    events: 50_000,
    loaders: |job| job.set("HitClonesLoad", "splitMode", false).map(|()| vec!["HitClonesLoad"]),
    make: || lists(hit, 20, 50_000),
    ..HITS
};

const NESTED: Sample = Sample {
    name: "nested",
    loaders: |_| Ok(vec!["JetLoad"]),
    make: || lists(jet, 8, 200_000),
    add: |event, sum| {
        let value = |jet: &Jet| jet.label.len() as f64 + f64::from(*jet.energies.last().unwrap_or(&0.0));
        Ok(event.list("items")?.iter().fold(sum, |sum, jet| sum + value(jet)))
    },
    ..HITS
};

const SAMPLES: [Sample; 14] = [
    TINY,
    HITS,
    UNSPLIT,
    Sample { name: "repeated", events: 200_000, make: || lists(hit, 20, 100), ..UNSPLIT },
    Sample { name: "list", loaders: |_| Ok(vec!["HitListLoad"]), ..HITS },
    Sample { name: "vector", loaders: |_| Ok(vec!["HitVectorLoad"]), ..HITS },
    Sample { name: "composite", loaders: |_| Ok(vec!["HitCompositeLoad"]), ..HITS },
    Sample {
        name: "old",
        loaders: |job| job.set("HitClonesLoad", "version", 1).map(|()| vec!["HitClonesLoad"]),
        ..HITS
    },
    Sample { name: "large", events: 20, make: || lists(hit, 625_000, 20), ..HITS },
    NESTED,
    Sample {
        name: "by_hand",
        loaders: |job| job.set("HitClonesLoad", "version", 2).map(|()| vec!["HitClonesLoad"]),
        ..HITS
    },
    Sample {
        name: "nested_by_hand",
        loaders: |job| job.set("JetLoad", "version", 1).map(|()| vec!["JetLoad"]),
        ..NESTED
    },
    Sample {
        name: "edm",
        events: edm::EVENTS,
        stream: "Made",
        loaders: edm::loaders,
        make: edm::make,
        add: edm::add,
    },
    Sample {
        name: "columns",
        events: BLOCK_EVENTS,
        stream: "Made",
        loaders: block_loaders,
        make: blocks,
        add: |event, sum| {
            BLOCKS.iter().try_fold(sum, |sum, key| {
                let block: &Block = event.get(key)?;
                Ok(sum + f64::from(block.a + block.j))
            })
        },
    },
];

pub fn find<'a>(bench: &'a Bench, workload: &str) -> Result<Work<'a>> {
    let unknown = || format!("there is no workload {workload}");
    let (name, action) = workload.rsplit_once('_').with_context(unknown)?;
    let sample = SAMPLES.into_iter().find(|sample| sample.name == name).with_context(unknown)?;
    match action {
        "write" => sample.write(bench),
        "read" => sample.read(bench, |_| Ok(())),
        _ => bail!(unknown()),
    }
}

/// The file of the sample `edm`.
pub fn edm_file(bench: &Bench) -> Result<std::path::PathBuf> {
    written(bench, "edm", || find(bench, "edm_write"))
}

pub fn select(bench: &Bench) -> Result<Work<'_>> {
    let sample = Sample {
        loaders: |_| Ok(vec!["TagLoad"]),
        add: |event, sum| Ok(sum + f64::from(event.get::<Tag>("tag")?.max_p)),
        ..TINY
    };
    written(bench, TINY.name, || TINY.write(bench))?;
    sample.read(bench, |job| {
        job.input()?.select_where("tag.n_leptons >= 2 && tag.visible_energy > 0.5")?;
        Ok(())
    })
}

impl Sample {
    fn write(self, bench: &Bench) -> Result<Work<'_>> {
        let fill = (self.make)();
        Ok(Box::new(move || {
            let (mut job, fill) = (bench.job()?, fill.clone());
            job.add_parallel_source("Generator", move |_| Generator(self.events, fill.clone()))?;
            let loaders = (self.loaders)(&mut job)?;
            job.create_path("Keep", &[&["RooCreateCM"], &loaders[..]].concat())?;
            write_to(&mut job, &file(bench, self.name), &[self.stream])?;
            Ok(job.run()?.files[0].streams[0].events as f64)
        }))
    }

    fn read(self, bench: &Bench, adjust: fn(&mut Job) -> Result<()>) -> Result<Work<'_>> {
        let file = written(bench, self.name, || self.write(bench))?;
        Ok(Box::new(move || {
            let mut job = bench.job()?;
            adjust(&mut job)?;
            let loaders = (self.loaders)(&mut job)?;
            sum(job, &file, &[self.stream], &loaders, self.add)
        }))
    }
}

struct Generator(u64, Fill);

impl ParallelSource for Generator {
    fn new(_: &mut Parameters) -> Self {
        Self(0, Arc::new(put_tag))
    }

    fn open(&mut self) -> Result<u64> {
        Ok(self.0)
    }

    fn read(&self, event: &mut Event) -> Result<()> {
        Ok(self.1(event)?)
    }
}

/// Random bits, the same as on ROOT's side.
fn mix(x: u64) -> u64 {
    let x = (x + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let x = (x ^ x >> 32).wrapping_mul(0xD6E8_FEB8_6659_FD93);
    x ^ x >> 32
}

fn uniform(x: u64) -> f32 {
    (mix(x) >> 40) as f32 / (1 << 24) as f32
}

fn put_tag(event: &mut Event) -> roo_scribes::Result<()> {
    let (i, bits) = (event.index(), mix(event.index()));
    event.put("id", EventId { run: 1 + (i / 1_000_000) as u32, event: i })?;
    let (n_tracks, n_leptons) = ((bits % 32) as i32, (bits >> 8 & 63) as i32 / 30);
    event.put("tag", Tag { n_tracks, n_leptons, visible_energy: uniform(2 * i), max_p: uniform(2 * i + 1) })
}

fn hit(i: u64) -> Hit {
    let [x, y, z] = [0, 1, 2].map(|k| uniform(4 * i + k));
    Hit { x, y, z, charge: (mix(4 * i + 3) >> 52) as f32 / 16.0 }
}

fn jet(i: u64) -> Jet {
    let energies = (0..(mix(i) >> 32) % 16).map(|k| uniform(16 * i + k)).collect();
    Jet { label: format!("HLT_SingleJet_pt{}", mix(i) % 500), energies }
}

/// Events of `length` items each, which repeat after `distinct` events.
fn lists<T: Clone + Send + Sync + 'static>(item: fn(u64) -> T, length: usize, distinct: usize) -> Fill {
    let items: Vec<_> = (0..(length * distinct) as u64).map(item).collect();
    Arc::new(move |event| {
        event.put_slice("items", &items[event.index() as usize % distinct * length..][..length])
    })
}

/// 100 branches of ten columns each.
static BLOCKS: LazyLock<Vec<String>> = LazyLock::new(|| (0..100).map(|k| format!("block{k}")).collect());
const BLOCK_EVENTS: u64 = 30_000;

fn block_loaders(job: &mut Job) -> Result<Vec<&'static str>> {
    for name in &*BLOCKS {
        job.clone_module("BlockLoad", name)?;
        job.set(name, "key", name)?;
        job.set(name, "branch", name)?;
    }
    Ok(BLOCKS.iter().map(String::as_str).collect())
}

fn blocks() -> Fill {
    let block = |n| {
        let [a, b, c, d, e, f, g, h, i, j] = std::array::from_fn(|k| uniform(10 * n + k as u64));
        Block { a, b, c, d, e, f, g, h, i, j }
    };
    let blocks: Vec<_> = (0..BLOCK_EVENTS * BLOCKS.len() as u64).map(block).collect();
    Arc::new(move |event| {
        let blocks = &blocks[event.index() as usize * BLOCKS.len()..];
        BLOCKS.iter().zip(blocks).try_for_each(|(key, block)| event.put(key, block.clone()))
    })
}
