//! The event model and its loaders. Momenta and energies are in GeV, and lengths in mm.

use roo_modules::register_loader;
use roo_scribes::{ClonesScribe, DefScribe, SyncScribe};
use roo_utils::{Persistent, Ptr, test_schemas};

test_schemas!();

/// Identifies an event in every stream.
#[derive(Clone, Copy, Hash, Persistent)]
#[roo(class = "EventIdR")]
pub struct EventId {
    /// The run.
    pub run: u32,
    /// The event within the run.
    pub event: u64,
}
register_loader!(EventIdLoad: SyncScribe<EventId>, "Tag", "id");

/// A summary to select events by.
#[derive(Clone, Copy, Persistent)]
#[roo(class = "TagR")]
pub struct Tag {
    /// The number of tracks.
    pub n_tracks: i32,
    /// The number of lepton tracks above 3 GeV.
    pub n_leptons: i32,
    /// The energy of all clusters.
    pub visible_energy: f32,
    /// The momentum of the hardest track.
    pub max_p: f32,
}
register_loader!(TagLoad: DefScribe<Tag>, "Tag", "tag");

/// A charged particle, as reconstructed.
#[derive(Clone, Copy, Persistent)]
#[roo(class = "TrackR")]
pub struct Track {
    /// The momentum along x.
    pub px: f32,
    /// The momentum along y.
    pub py: f32,
    /// The momentum along z.
    pub pz: f32,
    /// The distance from the beam.
    pub d0: f32,
    /// The position along the beam.
    pub z0: f32,
    /// The quality of the fit.
    pub chi2: f32,
    /// The hits in the fit.
    pub n_hits: i32,
    /// The charge.
    pub charge: i32,
    /// The particle that left it.
    pub truth: Ptr<Particle>,
}
register_loader!(TrackLoad: ClonesScribe<Track>, "AOD", "tracks");

/// A deposit in the calorimeter.
#[derive(Clone, Copy, Persistent)]
#[roo(class = "ClusterR")]
pub struct Cluster {
    /// The energy.
    pub energy: f32,
    /// The polar angle.
    pub theta: f32,
    /// The azimuth.
    pub phi: f32,
    /// The crystals in it.
    pub n_crystals: i32,
    /// The track that leads to it; null for a neutral particle.
    pub track: Ptr<Track>,
    /// The particle that left it.
    pub truth: Ptr<Particle>,
}
register_loader!(ClusterLoad: ClonesScribe<Cluster>, "AOD", "clusters");

/// A particle, as generated.
#[derive(Clone, Copy, Persistent)]
#[roo(class = "ParticleR")]
pub struct Particle {
    /// The PDG code.
    pub pdg: i32,
    /// The generator's status.
    pub status: i32,
    /// The momentum along x.
    pub px: f32,
    /// The momentum along y.
    pub py: f32,
    /// The momentum along z.
    pub pz: f32,
    /// The energy.
    pub e: f32,
    /// Where it was made, in x.
    pub vx: f32,
    /// Where it was made, in y.
    pub vy: f32,
    /// Where it was made, in z.
    pub vz: f32,
    /// The hadron that decayed to it, if any.
    pub mother: Ptr<Particle>,
}
register_loader!(ParticleLoad: ClonesScribe<Particle>, "Truth", "particles");
