//! Workloads on the generated events.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use roo_modules::{Entries, Selector, register_loader};
use roo_scribes::ListView;
use roo_scribes::store::{KeyReader, Stream};
use roo_scribes::{EventFile, Options};
use serde::Deserialize;

use super::{Bench, Work, file, written};
use crate::events::{LOADERS, STREAMS, add_px, fold, follow_links, read_from, sum, write, write_to};
use crate::flat::FlatEvent;

/// The first of the generated events.
#[derive(Clone, Copy)]
pub struct Sample {
    name: &'static str,
    events: usize,
    compression: &'static str,
}

pub const FULL: Sample = Sample { name: "full", events: usize::MAX, compression: "zstd" };
const FEW: Sample = Sample { name: "few", events: 50, ..FULL };
pub const DEFLATE: Sample = Sample { name: "deflate", events: 20_000, compression: "deflate" };

impl Sample {
    pub fn write(self, bench: &Bench) -> Result<Work<'_>> {
        let events: Arc<[_]> = FlatEvent::read_all(&bench.events)?.into_iter().take(self.events).collect();
        Ok(Box::new(move || {
            let mut job = bench.job()?;
            job.set("RooEventOutput", "compression", self.compression)?;
            write(job, &events, &file(bench, self.name)).map(|_| events.len() as f64)
        }))
    }

    pub fn read(self, bench: &Bench) -> Result<Work<'_>> {
        let file = self.written(bench)?;
        Ok(Box::new(move || sum(bench.job()?, &file, &STREAMS, &LOADERS, follow_links)))
    }

    pub fn written(self, bench: &Bench) -> Result<PathBuf> {
        written(bench, self.name, || self.write(bench))
    }

    /// A pattern that matches `count` files with these events.
    fn copies(self, bench: &Bench, count: usize) -> Result<PathBuf> {
        let (original, folder) = (self.written(bench)?, bench.scratch.join(format!("{count}-{}", self.name)));
        if !folder.exists() {
            fs::create_dir(&folder)?;
            (0..count).try_for_each(|k| fs::copy(&original, folder.join(format!("{k}.h5"))).map(drop))?;
        }
        Ok(folder.join("*.h5"))
    }
}

#[derive(Deserialize)]
struct TwoColumns {
    px: f32,
    e: f32,
}
register_loader!(TwoColumnsLoad: ListView<TwoColumns>, "Truth", "particles");

pub fn view(bench: &Bench) -> Result<Work<'_>> {
    let file = FULL.written(bench)?;
    Ok(Box::new(move || {
        sum(bench.job()?, &file, &["Truth"], &["TwoColumnsLoad"], |event, sum| {
            let particles = event.list::<TwoColumns>("particles")?.iter();
            Ok(particles.fold(sum, |sum, particle| sum + f64::from(particle.px + particle.e)))
        })
    }))
}

/// Every thousandth event, by its run and number.
pub fn event_list(bench: &Bench) -> Result<Work<'_>> {
    let (file, list) = (FULL.written(bench)?, bench.scratch.join("events.txt"));
    let stream = EventFile::open(&file, &Options::default())?.stream("Tag")?;
    let (mut keys, mut lines) = (KeyReader::open(&stream)?, String::new());
    for entry in (0..stream.entries()).step_by(1000) {
        lines.extend(keys.integers(entry)?.map(|id| format!("{} {}\n", id[0], id[1])));
    }
    fs::write(&list, lines)?;
    Ok(Box::new(move || {
        let mut job = bench.job()?;
        job.input()?.select_list(&list)?;
        sum(job, &file, &STREAMS, &LOADERS, follow_links)
    }))
}

/// The skim holds the tags of the selected events, and the tracks come from its parent.
pub fn skim_beside_parent(bench: &Bench) -> Result<Work<'_>> {
    let mut job = bench.job()?;
    read_from(&mut job, &FULL.written(bench)?, &["Tag"])?;
    job.set("TagFilter", "minLeptons", 2)?;
    job.create_path("Keep", &["RooCreateCM", "EventIdLoad", "TagLoad", "RooEventUpdate", "TagFilter"])?;
    write_to(&mut job, &file(bench, "skim"), &["Tag"])?;
    job.run()?;
    Ok(Box::new(move || {
        let mut job = bench.job()?;
        job.input()?.add_stream("Tag", "skim")?;
        job.input()?.add_stream("AOD", FULL.name)?;
        sum(job, &bench.scratch.join("roo"), &[], &["EventIdLoad", "TagLoad", "TrackLoad"], add_px)
    }))
}

pub fn small_files(bench: &Bench) -> Result<Work<'_>> {
    let files = FEW.copies(bench, 2000)?;
    Ok(Box::new(move || sum(bench.job()?, &files, &STREAMS, &LOADERS, follow_links)))
}

struct First;

impl Selector for First {
    fn select(&mut self, _: &[Stream]) -> Result<Entries> {
        Ok(Box::new([Ok(0)].into_iter()))
    }
}

pub fn one_event(bench: &Bench) -> Result<Work<'_>> {
    let file = FULL.written(bench)?;
    Ok(Box::new(move || {
        let mut job = bench.job()?;
        job.input()?.select(First);
        sum(job, &file, &STREAMS, &LOADERS, follow_links)
    }))
}

/// Reads one file that holds the events `times` over, and writes them to another. Returns their number.
pub fn stream(bench: &Bench, times: usize) -> Result<Work<'_>> {
    let copy = move |from: PathBuf, to: PathBuf| -> Work {
        Box::new(move || {
            let mut job = bench.job()?;
            read_from(&mut job, &from, &STREAMS)?;
            job.create_path("Keep", &[&["RooCreateCM"], &LOADERS[..], &["RooEventUpdate"]].concat())?;
            write_to(&mut job, &to, &STREAMS)?;
            Ok(job.run()?.events as f64)
        })
    };
    let name = format!("{times}x");
    let input = written(bench, &name, || Ok(copy(FULL.copies(bench, times)?, file(bench, &name))))?;
    // Writing a large file may have pushed its start out of the page cache.
    std::io::copy(&mut fs::File::open(&input)?, &mut std::io::sink())?;
    Ok(copy(input, file(bench, &format!("{name}-copy"))))
}

/// Reads `count` small files, and returns the most file descriptors seen open.
pub fn handles(bench: &Bench, count: usize) -> Result<Work<'_>> {
    let files = FEW.copies(bench, count)?;
    Ok(Box::new(move || {
        fold(bench.job()?, &files, &STREAMS, &LOADERS, |event, most| {
            let is_first = event.index().is_multiple_of(FEW.events as u64);
            Ok(if is_first { most.max(fs::read_dir("/proc/self/fd")?.count() as f64) } else { most })
        })
    }))
}
