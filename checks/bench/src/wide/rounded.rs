//! The size of the generated events with 12 bits of mantissa in every float.

use anyhow::Result;
use roo_modules::{Event, Parallel, Parameters, Verdict, register_loader, register_module};
use roo_scribes::{ClonesScribe, DefScribe};
use roo_utils::{Persistent, register_class};
use zpeak::model::{Cluster, Particle, Tag, Track};

use super::{Bench, Work, file, pythia};
use crate::events::{LOADERS, STREAMS, read_from, write_to};

#[derive(Persistent)]
struct Short<T>(#[roo(bits = 12)] T);

register_class!(Short<Tag>, class = "ShortTagR");
register_class!(Short<Track>, class = "ShortTrackR");
register_class!(Short<Cluster>, class = "ShortClusterR");
register_class!(Short<Particle>, class = "ShortParticleR");
register_loader!(ShortTagLoad: DefScribe<Short<Tag>>, "Tag", "tag");
register_loader!(ShortTrackLoad: ClonesScribe<Short<Track>>, "AOD", "tracks");
register_loader!(ShortClusterLoad: ClonesScribe<Short<Cluster>>, "AOD", "clusters");
register_loader!(ShortParticleLoad: ClonesScribe<Short<Particle>>, "Truth", "particles");

struct Shorten;
register_module!(Shorten, "Puts each object into the event again, as a class that rounds");

impl Parallel for Shorten {
    fn new(_: &mut Parameters) -> Self {
        Self
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        fn shorten<T: Copy + 'static>(event: &mut Event, key: &str) -> roo_scribes::Result<()> {
            event.put_list(key, Vec::from_iter(event.list::<T>(key)?.iter().copied().map(Short)))
        }
        event.put("tag", Short(*event.get::<Tag>("tag")?))?;
        shorten::<Track>(event, "tracks")?;
        shorten::<Cluster>(event, "clusters")?;
        shorten::<Particle>(event, "particles")?;
        Ok(Verdict::Pass)
    }
}

/// The work returns the bytes of the file.
pub fn size(bench: &Bench) -> Result<Work<'_>> {
    let full = pythia::FULL.written(bench)?;
    Ok(Box::new(move || {
        let mut job = bench.job()?;
        read_from(&mut job, &full, &STREAMS)?;
        let mut writers = Vec::new();
        for loader in &LOADERS[1..] {
            let writer = format!("Short{loader}");
            job.set(loader, "write", false)?;
            job.set(&writer, "read", false)?;
            writers.push(writer);
        }
        job.create_sequence("Write", &Vec::from_iter(writers.iter().map(String::as_str)))?;
        job.create_path(
            "Keep",
            &[&["RooCreateCM"], &LOADERS[..], &["RooEventUpdate", "Shorten", "Write"]].concat(),
        )?;
        write_to(&mut job, &file(bench, "rounded"), &STREAMS)?;
        Ok(job.run()?.files[0].bytes as f64)
    }))
}
