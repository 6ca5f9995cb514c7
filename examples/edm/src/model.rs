//! The event model, which is all that storing it takes. Units are GeV, mm and ns.
#![allow(missing_docs)]

use roo_modules::register_loader;
use roo_scribes::{ClonesScribe, ClonesVectorScribe, SyncScribe};
use roo_utils::{Persistent, Ptr, register_class, test_schemas};

test_schemas!();

/// Identifies an event in every stream.
#[derive(Clone, Copy, Hash, Persistent)]
#[roo(class = "HeaderR")]
pub struct Header {
    pub run: u32,
    pub number: u64,
}
register_loader!(HeaderLoad: SyncScribe<Header>, "Gen", "header");

/// A particle, as generated.
#[derive(Clone, Persistent)]
#[roo(class = "ParticleR")]
pub struct Particle {
    pub pdg: i32,
    pub charge: i8,
    pub mass: f32,
    pub momentum: Vector3,
    pub vertex: Vector3,
    pub parents: Vec<Ptr<Particle>>,
    pub daughters: Vec<Ptr<Particle>>,
}
register_loader!(ParticlesLoad: ClonesVectorScribe<Particle>, "Gen", "particles");

/// A point in the inner layers.
#[derive(Clone, Persistent)]
#[roo(class = "PixelHitR")]
pub struct PixelHit {
    pub cell: u64,
    pub position: Vector3,
    pub time: f32,
    pub truth: Ptr<Particle>,
}
register_loader!(PixelHitsLoad: ClonesScribe<PixelHit>, "Sim", "pixel_hits");

/// An azimuth in the outer layers, which do not measure z.
#[derive(Clone, Persistent)]
#[roo(class = "StripHitR")]
pub struct StripHit {
    pub layer: u8,
    pub phi: f32,
    #[roo(bits = 8)]
    pub deposit: f32,
    pub truth: Ptr<Particle>,
}
register_loader!(StripHitsLoad: ClonesScribe<StripHit>, "Sim", "strip_hits");

/// A shower in the calorimeter.
#[derive(Clone, Persistent)]
#[roo(class = "ClusterR")]
pub struct Cluster {
    pub energy: f32,
    pub position: Vector3,
    /// The energy in each layer that the shower reached.
    #[roo(bits = 12)]
    pub layers: Vec<f32>,
}
register_loader!(ClustersLoad: ClonesVectorScribe<Cluster>, "Sim", "clusters");

/// The fitted path of a charged particle.
#[derive(Clone, Persistent)]
#[roo(class = "TrackR", version = 2)]
pub struct Track {
    pub chi2: f32,
    pub states: Vec<State>,
    pub hits: Vec<Hit>,
    /// Of its first hit.
    #[roo(since = 2)]
    pub time: Option<f32>,
}
register_loader!(TracksLoad: ClonesVectorScribe<Track>, "Reco", "tracks");

/// A particle, as reconstructed.
#[derive(Clone, Persistent)]
#[roo(class = "CandidateR")]
pub struct Candidate {
    pub pdg: i32,
    pub charge: i8,
    pub mass: f32,
    pub momentum: Vector3,
    pub tracks: Vec<Ptr<Track>>,
    pub clusters: Vec<Ptr<Cluster>>,
}
register_loader!(CandidatesLoad: ClonesVectorScribe<Candidate>, "Reco", "candidates");

// Some of the candidates, as a collection of their own.
register_class!(Ptr<Candidate>, class = "CandidateSubsetR");
register_loader!(MuonsLoad: ClonesScribe<Ptr<Candidate>>, "Reco", "muons");

/// Ties two objects together that know nothing of each other.
#[derive(Clone, Persistent)]
pub struct Link<A, B> {
    pub from: Ptr<A>,
    pub to: Ptr<B>,
    pub weight: f32,
}

pub type ClusterTruth = Link<Cluster, Particle>;
register_class!(ClusterTruth, class = "ClusterTruthR");
register_loader!(ClusterTruthLoad: ClonesScribe<ClusterTruth>, "Sim", "cluster_truth");

pub type CandidateTruth = Link<Candidate, Particle>;
register_class!(CandidateTruth, class = "CandidateTruthR");
register_loader!(CandidateTruthLoad: ClonesScribe<CandidateTruth>, "Reco", "candidate_truth");

/// A hit of either kind.
#[derive(Clone, Copy, Persistent)]
pub enum Hit {
    Pixel(Ptr<PixelHit>),
    Strip(Ptr<StripHit>),
}

/// A helix, as it passes one place.
#[derive(Clone, Persistent)]
pub struct State {
    pub place: Place,
    pub phi: f32,
    /// In 1/mm, with the sign of the charge.
    pub curvature: f32,
    pub z: f32,
    /// dz over the path across the beam.
    pub slope: f32,
    /// The lower triangle for the four values above, row by row.
    #[roo(bits = 12)]
    pub covariance: [f32; 10],
}

#[derive(Clone, Copy, PartialEq, Persistent)]
pub enum Place {
    Beam,
    Calorimeter,
}

#[derive(Clone, Copy, Persistent)]
pub struct Vector3 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

impl From<[f64; 3]> for Vector3 {
    fn from([x, y, z]: [f64; 3]) -> Self {
        Self { x: x as f32, y: y as f32, z: z as f32 }
    }
}

impl From<Vector3> for [f64; 3] {
    fn from(Vector3 { x, y, z }: Vector3) -> Self {
        [x, y, z].map(f64::from)
    }
}
