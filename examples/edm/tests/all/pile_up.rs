//! Overlaid events come whole, with their references, and do not depend on how a job is run.

use std::collections::BTreeSet;

use edm::model::{Header, Particle, PixelHit, Track};
use roo_modules::{Event, Job, Overlaid, Overlay, Parallel, Parameters, Result, Verdict, register_module};
use roo_scribes::{EventFile, Options};

use crate::folder::{Folder, look};

const SOFT_EVENTS: u32 = 50;

/// The time of a hit, and the momentum of its particle.
type Hits = Vec<(f32, f32)>;

fn describe(event: &Event, hits: &[PixelHit]) -> Result<Hits> {
    hits.iter().map(|hit| Ok((hit.time, event.resolve(hit.truth)?.unwrap().momentum.x))).collect()
}

struct Mix(Overlay);
register_module!(Mix, "Overlays from 0 to 4 events, and describes each");

impl Parallel for Mix {
    fn new(parameters: &mut Parameters) -> Self {
        let collections = [
            Overlaid::new::<PixelHit>("pixel_hits", "mixed"),
            Overlaid::new::<Header>("Gen/header", "mixed"),
            Overlaid::new::<Particle>("particles", "mixed"),
        ];
        Self(parameters.overlay(2.0, collections))
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        let drawn = self.0.put(event, event.get::<Header>("header")?.number as usize % 5)?;
        let numbers = Vec::from_iter(event.list::<Header>("mixed")?.iter().map(|header| header.number));
        assert_eq!(numbers, drawn.positions);
        let hits = drawn.objects[0].iter().map(|own| describe(event, &event.list("mixed")?[own.clone()]));
        let seen: Vec<(u64, Hits)> = numbers.into_iter().zip(hits.collect::<Result<Vec<_>>>()?).collect();
        event.put("seen", seen)?;
        Ok(Verdict::Pass)
    }
}

fn samples() -> Folder {
    let folder = Folder::new();
    folder.run("soft", SOFT_EVENTS, &["generate", "simulate"]);
    folder.run("z", 200, &["generate"]);
    folder
}

fn mix(folder: &Folder, adjust: impl FnOnce(&mut Job) -> Result<()>) -> Result<Vec<Vec<(u64, Hits)>>> {
    let mut job = folder.job("z", &[("Gen", "gen")])?;
    let files = ["soft-sim.h5", "soft-gen.h5"].map(|name| format!("{{{}}}", folder.path(name).display()));
    job.set("Mix", "files", files.join(" "))?;
    job.set("Mix", "window", 16)?;
    job.set_seed(7)?;
    adjust(&mut job)?;
    look(job, &["HeaderLoad", "RooEventUpdate", "Mix"], |event| {
        Ok(event.get::<Vec<(u64, Hits)>>("seen")?.clone())
    })
}

#[test]
fn drawn_events_are_whole_and_depend_on_the_seed_and_the_event_alone() -> Result<()> {
    let folder = samples();
    let job = folder.job("soft", &[("Sim", "sim"), ("Gen", "gen")])?;
    let soft =
        look(job, &["PixelHitsLoad", "ParticlesLoad"], |event| describe(event, event.list("pixel_hits")?))?;

    let mixed = mix(&folder, |job| job.set_threads(1))?;
    for (number, drawn) in mixed.iter().enumerate() {
        assert_eq!(BTreeSet::from_iter(drawn.iter().map(|(position, _)| position)).len(), number % 5);
        assert!(drawn.iter().all(|(position, hits)| *hits == soft[*position as usize]));
    }
    assert_eq!(
        BTreeSet::from_iter(mixed.iter().flatten().map(|(position, _)| position)).len(),
        SOFT_EVENTS as usize
    );

    assert_eq!(mix(&folder, |job| job.set_threads(3))?, mixed);
    let some = mix(&folder, |job| job.input()?.select_where("header.number % 7 == 3"))?;
    assert_eq!(some, Vec::from_iter(mixed.iter().skip(3).step_by(7).cloned()));
    assert_ne!(mix(&folder, |job| job.set_seed(8))?, mixed);
    Ok(())
}

#[test]
fn an_overlay_that_cannot_work_is_refused() {
    let folder = samples();
    let only_hits = format!("{{{}}}", folder.path("soft-sim.h5").display());
    let cases = [
        ("files", "", "set its parameter files"),
        ("files", only_hits.as_str(), "no branch \"Gen/header\""),
        ("window", "3", "4 events are to be overlaid, but the parameter window allows 3"),
    ];
    for (parameter, value, cause) in cases {
        let refusal = format!("{:#}", mix(&folder, |job| job.set("Mix", parameter, value)).unwrap_err());
        assert!(refusal.contains("module Mix") && refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn the_crowded_sample_has_tracks_of_both_inputs_and_both_in_its_history() -> Result<()> {
    let folder = Folder::new();
    folder.run("soft", SOFT_EVENTS, &["generate", "simulate"]);
    folder.run("z", 20, &["generate", "simulate", "crowd"]);
    let history = EventFile::open(folder.path("part-00001.z-crowded.h5"), &Options::default())?.history()?;
    assert_eq!(history.len(), 5);
    assert!(history[4].inputs.iter().any(|input| input == "soft-sim.h5"));

    let mut job = folder.job("part-*.z", &[("Reco", "crowded"), ("Sim", "crowded"), ("Gen", "crowded")])?;
    for (loader, key) in [("PixelHitsLoad", "pileup_pixel_hits"), ("ParticlesLoad", "pileup_particles")] {
        job.clone_module(loader, key)?;
        ["key", "branch"].iter().try_for_each(|parameter| job.set(key, parameter, key))?;
    }
    let loaders = ["TracksLoad", "PixelHitsLoad", "pileup_pixel_hits", "pileup_particles"];
    let counts = look(job, &loaders, |event| {
        let overlaid = describe(event, event.list("pileup_pixel_hits")?)?.len();
        // Each track has all three pixel layers, and no other hit is left.
        assert_eq!(
            3 * event.list::<Track>("tracks")?.len(),
            overlaid + event.list::<PixelHit>("pixel_hits")?.len()
        );
        Ok(overlaid)
    })?;
    assert!(counts.iter().sum::<usize>() > 1000, "{counts:?}");
    Ok(())
}
