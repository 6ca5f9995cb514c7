//! The chain's scripts, from the generator to the Z peak.

use edm::model::{Hit, Track};
use roo_modules::{Event, Parallel, Parameters, Result, Sum, Verdict, register_module};

use crate::folder::Folder;

/// Follows each track to its hits, which another job has written to another file.
struct CheckTracks {
    chi2: Sum,
    freedom: Sum,
}
register_module!(CheckTracks, "Adds up the quality of the fits");

impl Parallel for CheckTracks {
    fn new(parameters: &mut Parameters) -> Self {
        Self { chi2: parameters.sum("chi2"), freedom: parameters.sum("freedom") }
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        for track in event.list::<Track>("tracks")? {
            let mut truths = Vec::new();
            for hit in &track.hits {
                let (truth, measured) = match *hit {
                    Hit::Pixel(hit) => (event.resolve(hit)?.unwrap().truth, 2),
                    Hit::Strip(hit) => (event.resolve(hit)?.unwrap().truth, 1),
                };
                truths.push(truth);
                self.freedom.add(measured);
            }
            assert!(truths.iter().all(|truth| *truth == truths[0]));
            assert_ne!(event.resolve(truths[0])?.unwrap().charge, 0);
            self.freedom.add(-4);
            self.chi2.add(track.chi2);
        }
        Ok(Verdict::Pass)
    }
}

#[test]
fn four_jobs_lead_from_the_generator_to_the_z_peak() -> Result<()> {
    let folder = Folder::new();
    folder.run("z", 300, &["generate", "simulate", "reconstruct", "analyse"]);
    let mut job = folder.job("z", &[("Reco", "reco"), ("Sim", "sim"), ("Gen", "gen")])?;
    job.create_sequence("Tracks", &["TracksLoad", "PixelHitsLoad", "StripHitsLoad", "ParticlesLoad"])?;
    job.create_sequence("Muons", &["CandidatesLoad", "MuonsLoad", "CandidateTruthLoad"])?;
    job.create_path(
        "All",
        &["RooCreateCM", "Tracks", "Muons", "RooEventUpdate", "CheckTracks", "ZPeak", "Resolution"],
    )?;
    let results = job.run()?.results;

    // The calorimeter covers 93% of the directions. Past the underflow, bin i starts at 80 + i GeV.
    let masses = &results["ZPeak.mass"];
    assert!((255.0..295.0).contains(&masses.total()), "{masses:?}");
    let near_the_pole: f64 = masses.sums()[9..14].iter().sum();
    assert!(near_the_pole > 0.6 * masses.total(), "{masses:?}");
    let ratios = &results["Resolution.ratio"];
    assert_eq!(ratios.total(), 2.0 * masses.total());
    assert!(ratios.sums()[7..15].iter().sum::<f64>() > 0.9 * ratios.total(), "{ratios:?}");
    let quality = results["CheckTracks.chi2"].total() / results["CheckTracks.freedom"].total();
    assert!((0.95..1.05).contains(&quality), "chi2 per degree of freedom is {quality}");
    Ok(())
}
