//! Whatever is thinned, and however often, a reference leads to its own object or is unavailable.

use edm::model::{CandidateTruth, Hit, Particle, PixelHit, Track};
use roo_modules::{Event, Result, Target};
use roo_scribes::store::{FindingKind, Output, Reading, Skim, skim, verify};
use roo_utils::Ptr;

use crate::folder::{Folder, look};

const LOADERS: [&str; 4] = ["ParticlesLoad", "PixelHitsLoad", "StripHitsLoad", "TracksLoad"];

fn find<T: 'static>(event: &Event, pointer: Ptr<T>) -> Result<Option<&T>> {
    match event.follow(pointer)? {
        Target::Object(object) => Ok(Some(object)),
        Target::Unavailable => Ok(None),
        Target::Null => panic!("no pointer was null"),
    }
}

/// What the references of one event lead to. A number that hardly repeats stands for each object.
#[derive(Clone, Debug, PartialEq)]
struct Seen {
    /// For each pixel hit of each track: its time, and its particle.
    hits: Vec<Option<(f32, Option<f32>)>>,
    pixel_hits: usize,
    particles: Vec<f32>,
}

fn see(event: &Event) -> Result<Seen> {
    let mut hits = Vec::new();
    for hit in event.list::<Track>("tracks")?.iter().flat_map(|track| &track.hits) {
        if let Hit::Pixel(hit) = *hit {
            let describe = |hit: &PixelHit| Ok((hit.time, find(event, hit.truth)?.map(|it| it.momentum.x)));
            hits.push(
                find(event, hit)?.map(describe).transpose().map_err(|error: roo_modules::Error| error)?,
            );
        }
    }
    let particles = event.list::<Particle>("particles")?.iter().map(|it| it.momentum.x).collect();
    Ok(Seen { hits, pixel_hits: event.list::<PixelHit>("pixel_hits")?.len(), particles })
}

impl Folder {
    fn reconstructed() -> Self {
        let folder = Self::new();
        folder.run("z", 40, &["generate", "simulate", "reconstruct"]);
        folder
    }

    /// Takes the tracks, the hits and the particles from the files with these suffixes.
    fn see(&self, [reco, sim, generated]: [&str; 3]) -> Result<Vec<Seen>> {
        look(self.job("z", &[("Reco", reco), ("Sim", sim), ("Gen", generated)])?, &LOADERS, see)
    }

    /// Copies all three streams with their loaders, of which some are thinned.
    fn copy(&self, from: [&str; 3], to: [&str; 3], thin: &[(&str, &str)], threads: usize) -> Result<()> {
        let streams = ["Reco", "Sim", "Gen"];
        let mut job = self.job("z", &Vec::from_iter(streams.into_iter().zip(from)))?;
        thin.iter().try_for_each(|(loader, thin)| job.set(loader, "thin", thin))?;
        job.set_threads(threads)?;
        job.create_path(
            "All",
            &[&["RooCreateCM", "HeaderLoad"], &LOADERS[..], &["RooEventUpdate", "KeepZ"]].concat(),
        )?;
        for (stream, suffix) in streams.into_iter().zip(to) {
            job.output()?.add_stream(stream, self.path(&format!("z-{suffix}.h5")), &["All"])?;
        }
        job.run().map(drop)
    }

    fn skim(&self, from: &[&str], to: &str, thin: &[&str], referred: &[&str]) -> roo_scribes::Result<()> {
        let path = |suffix: &str| self.path(&format!("z-{suffix}.h5"));
        let texts = |texts: &[&str]| texts.iter().map(|text| text.to_string()).collect();
        let mut wanted = Skim { thin: texts(thin), referred: texts(referred), ..Skim::default() };
        if !referred.is_empty() {
            wanted.choice.keep = ["tracks", "pixel_hits", "strip_hits", "particles"].map(Into::into).into();
        }
        skim(from.iter().map(|it| path(it)), &Reading::default(), &wanted, &Output::new(path(to))).map(drop)
    }
}

const WHOLE: [&str; 3] = ["reco", "sim", "gen"];

fn hits(events: &[Seen]) -> Vec<Option<(f32, Option<f32>)>> {
    events.iter().flat_map(|event| event.hits.clone()).collect()
}

#[test]
fn a_job_keeps_what_is_referred_to_or_marked_for_its_own_and_for_older_files() -> Result<()> {
    let folder = Folder::reconstructed();
    let whole = folder.see(WHOLE)?;
    let thin = [("PixelHitsLoad", "referred"), ("StripHitsLoad", "referred"), ("ParticlesLoad", "referred")];
    folder.copy(WHOLE, ["one"; 3], &thin, 1)?;
    folder.copy(WHOLE, ["a", "b", "c"], &thin, 3)?;
    // A job that thins nothing hands on what it was told of earlier thinning.
    folder.copy(["a", "b", "c"], ["copy"; 3], &[], 2)?;
    let thinned = folder.see(["one"; 3])?;
    for files in
        [["a", "b", "c"], ["reco", "one", "one"], ["reco", "b", "c"], ["reco", "copy", "copy"], ["copy"; 3]]
    {
        assert_eq!(folder.see(files)?, thinned, "{files:?}");
    }
    assert_eq!(hits(&thinned), hits(&whole));
    for (thinned, whole) in thinned.iter().zip(&whole) {
        assert_eq!(thinned.pixel_hits, thinned.hits.len());
        // Every track has a pixel hit. The first three particles are the Z and its muons.
        let is_referred = |px: f32| whole.hits.iter().flatten().any(|(_, truth)| *truth == Some(px));
        let kept = whole.particles.iter().enumerate().filter(|&(at, &px)| at < 3 || is_referred(px));
        assert_eq!(thinned.particles, Vec::from_iter(kept.map(|(_, px)| *px)));
    }
    assert!(thinned.iter().zip(&whole).any(|(thinned, whole)| thinned.pixel_hits < whole.pixel_hits));

    let job = folder.job("z", &[("Reco", "reco"), ("Gen", "one")])?;
    let truths = |event: &Event| {
        event
            .list::<CandidateTruth>("candidate_truth")?
            .iter()
            .try_for_each(|link| Ok(event.resolve(link.to).map(drop)?))
    };
    let refusal = look(job, &["ParticlesLoad", "CandidateTruthLoad"], truths).unwrap_err();
    assert!(format!("{refusal:#}").contains("is unavailable: it was dropped by thinning"), "{refusal:#}");
    Ok(())
}

#[test]
fn skims_thin_again_and_again_and_references_of_every_age_follow() -> Result<()> {
    let folder = Folder::reconstructed();
    let whole = hits(&folder.see(WHOLE)?);
    let expected = |is_kept: fn(f32) -> bool, has_truth: fn(f32) -> bool| {
        let thin = |&(time, px): &(f32, Option<f32>)| {
            is_kept(time).then_some((time, px.filter(|&px| has_truth(px))))
        };
        Vec::from_iter(whole.iter().flatten().map(thin))
    };
    folder.skim(&WHOLE, "first", &["pixel_hits = pixel_hits.time > 0.25"], &[])?;
    folder.skim(
        &["first"],
        "second",
        &["pixel_hits = pixel_hits.time < 0.5", "particles = particles.momentum.x > 0"],
        &[],
    )?;
    folder.copy(["second"; 3], ["third"; 3], &[], 2)?;
    let once = expected(|time| time > 0.25, |_| true);
    let twice = expected(|time| time > 0.25 && time < 0.5, |px| px > 0.0);
    assert!(twice.iter().any(Option::is_none) && twice.iter().flatten().any(|(_, truth)| truth.is_some()));
    for reco in ["reco", "first"] {
        assert_eq!(hits(&folder.see([reco, "first", "first"])?), once, "{reco}");
    }
    for (reco, rest) in
        [("reco", "second"), ("first", "second"), ("second", "second"), ("third", "third"), ("reco", "third")]
    {
        assert_eq!(hits(&folder.see([reco, rest, rest])?), twice, "{reco} and {rest}");
    }

    folder.skim(&WHOLE, "referred", &[], &["particles", "pixel_hits", "strip_hits"])?;
    let referred = folder.see(["referred"; 3])?;
    assert_eq!(hits(&referred), whole);
    assert!(referred.iter().all(|event| event.pixel_hits == event.hits.len()));
    for file in ["z-second.h5", "z-third.h5", "z-referred.h5"] {
        let mut faults = Vec::new();
        verify([folder.path(file)], &Reading::default(), |finding| {
            faults.extend((finding.kind != FindingKind::Note).then(|| finding.text.clone()));
        })?;
        assert_eq!(faults, [""; 0]);
    }
    Ok(())
}

#[test]
fn branches_that_are_copied_keep_objects_and_follow_every_thinning() -> Result<()> {
    let folder = Folder::reconstructed();
    let whole = hits(&folder.see(WHOLE)?);
    // Only the hits have a loader. The tracks that keep them are copied.
    let mut job = folder.job("z", &[("Reco", "reco"), ("Sim", "sim"), ("Gen", "gen")])?;
    job.set("PixelHitsLoad", "thin", "referred")?;
    job.create_path("All", &["RooCreateCM", "PixelHitsLoad", "RooEventUpdate"])?;
    for (stream, kept) in [("Reco", "tracks"), ("Sim", "strip_hits"), ("Gen", "particles")] {
        job.output()?.add_stream(stream, folder.path("z-one.h5"), &["All"])?;
        job.output()?.keep(stream, &[kept])?;
    }
    job.run()?;
    let thinned = folder.see(["one"; 3])?;
    assert_eq!(hits(&thinned), whole);
    assert!(thinned.iter().all(|event| event.pixel_hits == event.hits.len()));

    // A copy with no loader at all hands on where the hits once were.
    let mut job = folder.job("z", &[("Sim", "one")])?;
    job.create_path("All", &[])?;
    job.output()?.add_stream("Sim", folder.path("z-two.h5"), &["All"])?;
    job.output()?.keep("Sim", &["*"])?;
    job.run()?;
    assert_eq!(folder.see(["reco", "two", "gen"])?, thinned);
    Ok(())
}

#[test]
fn what_cannot_be_thinned_is_refused() {
    let folder = Folder::reconstructed();
    let cases = [
        ("particle = true", "did you mean \"particles\""),
        ("header = true", "several streams have it"),
        ("particles = len(particles) > 1", "mask of particles"),
        ("particles = tracks.chi2 > 1", "particles"),
    ];
    for (thin, cause) in cases {
        let refusal = folder.skim(&WHOLE, "out", &[thin], &[]).unwrap_err().to_string();
        assert!(refusal.contains(cause) && !folder.path("z-out.h5").exists(), "{refusal}");
    }
    let refusal = folder.skim(&["gen"], "out", &[], &["particles"]);
    assert!(refusal.is_err());
    let refusal = folder.copy(WHOLE, ["out"; 3], &[("HeaderLoad", "marked")], 1).unwrap_err();
    assert!(format!("{refusal:#}").contains("header cannot be thinned: it is no list"), "{refusal:#}");
}
