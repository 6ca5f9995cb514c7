//! From hits and clusters to particles. Which of them belong together is taken from the truth.

use std::collections::HashMap;
use std::f64::consts::{PI, TAU};

use roo_modules::{Context, Event, Parallel, Parameters, Result, Verdict, register_module};
use roo_utils::Ptr;

use crate::detector::{BENDING, CALORIMETER, Helix, RESOLUTION, STRIPS, path_to};
use crate::model::{
    Candidate, CandidateTruth, Cluster, ClusterTruth, Hit, Particle, PixelHit, Place, State, StripHit, Track,
};
use crate::species::{MUON, PHOTON, PION};

/// A muon leaves at most this share of its momentum in the calorimeter.
const MUON_SHARE: f64 = 0.2;

struct FitTracks {
    min_hits: usize,
}
register_module!(FitTracks, "Fits a helix to the hits of each particle");

impl Parallel for FitTracks {
    fn new(parameters: &mut Parameters) -> Self {
        Self { min_hits: parameters.get("minHits", 5, "The fewest hits of a track") }
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        let mut tracks = self.fit_all(event, "pixel_hits", "strip_hits")?;
        if event.contains::<PixelHit>("pileup_pixel_hits") {
            tracks.extend(self.fit_all(event, "pileup_pixel_hits", "pileup_strip_hits")?);
        }
        event.put_list("tracks", tracks)?;
        Ok(Verdict::Pass)
    }
}

impl FitTracks {
    fn fit_all(&self, event: &Event, pixels: &str, strips: &str) -> Result<Vec<Track>> {
        let (to_pixel, to_strip) = (event.pointers(pixels)?, event.pointers(strips)?);
        let pixels = (0..event.list::<PixelHit>(pixels)?.len()).map(|at| Hit::Pixel(to_pixel.to(at)));
        let strips = (0..event.list::<StripHit>(strips)?.len()).map(|at| Hit::Strip(to_strip.to(at)));
        let mut points = pixels.chain(strips).map(|hit| Point::of(hit, event)).collect::<Result<Vec<_>>>()?;
        points.sort_by_key(|point| point.truth.index());
        let groups = points.chunk_by(|a, b| a.truth == b.truth).filter(|group| group.len() >= self.min_hits);
        Ok(groups.filter_map(fit).collect())
    }
}

/// What a hit of either kind measures.
struct Point {
    hit: Hit,
    truth: Ptr<Particle>,
    radius: f64,
    phi: f64,
    z: Option<f64>,
    time: Option<f32>,
}

impl Point {
    fn of(hit: Hit, event: &Event) -> Result<Self> {
        Ok(match hit {
            Hit::Pixel(pixel) => {
                let &PixelHit { position, time, truth, .. } = event.resolve(pixel)?.context("a null hit")?;
                let [x, y, z] = position.into();
                Self { hit, truth, radius: f64::hypot(x, y), phi: y.atan2(x), z: Some(z), time: Some(time) }
            }
            Hit::Strip(strip) => {
                let &StripHit { layer, phi, truth, .. } = event.resolve(strip)?.context("a null hit")?;
                Self { hit, truth, radius: STRIPS[usize::from(layer)], phi: phi.into(), z: None, time: None }
            }
        })
    }
}

/// Near a guess of the curvature, what is left of the azimuth is a straight line, whose slope improves the guess.
fn fit(points: &[Point]) -> Option<Track> {
    let unwound = |phi: f64| points[0].phi + (phi - points[0].phi + PI).rem_euclid(TAU) - PI;
    let improve = |guess: f64, points: &[Point]| {
        let turn = Line::fit(points.iter().map(|it| {
            let sine = guess * it.radius / 2.0;
            [it.radius / (1.0 - sine * sine).sqrt(), unwound(it.phi) + sine.asin(), RESOLUTION / it.radius]
        }))?;
        Some((guess - 2.0 * turn.slope, turn))
    };
    // The inner hits come first, since any path is nearly straight there.
    let first = improve(0.0, points.get(..3)?)?;
    let (curvature, turn) = (4..=points.len() + 2)
        .try_fold(first, |(guess, _), hits| improve(guess, &points[..hits.min(points.len())]))?;
    let rise =
        Line::fit(points.iter().filter_map(|it| Some([path_to(it.radius, curvature), it.z?, RESOLUTION])))?;
    let state = |place, path: f64| {
        let ([phi, phi_turn, turns], [z, z_rise, rises]) =
            (turn.covariance_at(2.0 * path), rise.covariance_at(path));
        State {
            place,
            phi: (turn.offset - curvature * path) as f32,
            curvature: curvature as f32,
            z: (rise.offset + rise.slope * path) as f32,
            slope: rise.slope as f32,
            covariance: [phi, -2.0 * phi_turn, 4.0 * turns, 0.0, 0.0, z, 0.0, 0.0, z_rise, rises]
                .map(|it| it as f32),
        }
    };
    let helix = Helix { phi: turn.offset, curvature, z: rise.offset, slope: rise.slope };
    let outside =
        helix.crossing(CALORIMETER).map(|_| state(Place::Calorimeter, path_to(CALORIMETER, curvature)));
    Some(Track {
        chi2: (turn.chi2 + rise.chi2) as f32,
        states: [state(Place::Beam, 0.0)].into_iter().chain(outside).collect(),
        hits: points.iter().map(|point| point.hit).collect(),
        time: points[0].time,
    })
}

/// A straight line of least squares.
struct Line {
    offset: f64,
    slope: f64,
    /// Of the offset, of both, and of the slope.
    covariance: [f64; 3],
    chi2: f64,
}

impl Line {
    /// Each point is x, y and the error of y. It takes two.
    fn fit(points: impl Iterator<Item = [f64; 3]> + Clone) -> Option<Self> {
        let sum = |term: &dyn Fn(f64, f64) -> f64| {
            points.clone().map(|[x, y, error]| term(x, y) / error.powi(2)).sum()
        };
        let [ones, xs, xxs, ys, xys]: [f64; 5] =
            [sum(&|_, _| 1.0), sum(&|x, _| x), sum(&|x, _| x * x), sum(&|_, y| y), sum(&|x, y| x * y)];
        let determinant = ones * xxs - xs * xs;
        let (offset, slope) = ((xxs * ys - xs * xys) / determinant, (ones * xys - xs * ys) / determinant);
        let chi2 = sum(&|x, y| (y - offset - slope * x).powi(2));
        let covariance = [xxs, -xs, ones].map(|it| it / determinant);
        (points.clone().count() >= 2 && chi2.is_finite()).then_some(Self { offset, slope, covariance, chi2 })
    }

    /// The covariance of the line's value at `x` and its slope.
    fn covariance_at(&self, x: f64) -> [f64; 3] {
        let [offset, both, slope] = self.covariance;
        [offset + 2.0 * x * both + x * x * slope, both + x * slope, slope]
    }
}

struct MakeCandidates;
register_module!(
    MakeCandidates,
    "Makes a particle of each track and of each cluster without one, and lists the muons"
);

impl Parallel for MakeCandidates {
    fn new(_: &mut Parameters) -> Self {
        Self
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        let (to_track, to_candidate) =
            (event.pointers("tracks")?, event.pointers::<Candidate>("candidates")?);
        let showers = event.list::<ClusterTruth>("cluster_truth")?;
        let mut unused: HashMap<_, _> = showers.iter().map(|link| (link.to, link.from)).collect();
        let (mut candidates, mut truths) = (Vec::new(), Vec::new());
        for (at, track) in event.list::<Track>("tracks")?.iter().enumerate() {
            let truth = Point::of(track.hits[0], event)?.truth;
            candidates.push(charged(&track.states[0], to_track.to(at), unused.remove(&truth), event)?);
            truths.push(truth);
        }
        for link in showers.iter().filter(|link| unused.contains_key(&link.to)) {
            candidates.push(neutral(link.from, event)?);
            truths.push(link.to);
        }
        let muons = candidates.iter().enumerate().filter(|(_, candidate)| candidate.pdg.abs() == MUON.pdg);
        let link = |(at, to)| CandidateTruth { from: to_candidate.to(at), to, weight: 1.0 };
        event.put_list("muons", muons.map(|(at, _)| to_candidate.to(at)))?;
        event.put_list("candidate_truth", truths.into_iter().enumerate().map(link))?;
        event.put_list("candidates", candidates)?;
        Ok(Verdict::Pass)
    }
}

fn charged(
    state: &State,
    track: Ptr<Track>,
    cluster: Option<Ptr<Cluster>>,
    event: &Event,
) -> Result<Candidate> {
    let [phi, curvature, slope] = [state.phi, state.curvature, state.slope].map(f64::from);
    let pt = BENDING / curvature.abs();
    let shower = event.resolve(cluster.unwrap_or(Ptr::NULL))?;
    let is_muon = shower.is_some_and(|shower| f64::from(shower.energy) < MUON_SHARE * pt * slope.hypot(1.0));
    let kind = if is_muon { MUON } else { PION }.with_charge(curvature.signum() as i8);
    Ok(Candidate {
        pdg: kind.pdg,
        charge: kind.charge,
        mass: kind.mass as f32,
        momentum: [pt * phi.cos(), pt * phi.sin(), pt * slope].into(),
        tracks: vec![track],
        clusters: cluster.into_iter().collect(),
    })
}

fn neutral(cluster: Ptr<Cluster>, event: &Event) -> Result<Candidate> {
    let shower = event.resolve(cluster)?.context("a link has no cluster")?;
    let [x, y, z] = shower.position.into();
    let scale = f64::from(shower.energy) / f64::hypot(x, y).hypot(z);
    let momentum = [x, y, z].map(|part| part * scale).into();
    Ok(Candidate {
        pdg: PHOTON.pdg,
        charge: 0,
        mass: 0.0,
        momentum,
        tracks: Vec::new(),
        clusters: vec![cluster],
    })
}
