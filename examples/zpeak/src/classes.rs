//! The persistent classes and their loaders. No other code names them, so they are private.

use roo_modules::register_loader;
use roo_scribes::{ClonesScribe, DefScribe, SyncScribe};
use roo_utils::{ClassId, Persistent, Registry, RooRef, register_class};
use serde::{Deserialize, Serialize};

use crate::model::{Cluster, EventId, Particle, Tag, Track};

register_loader!(EventIdLoad: SyncScribe<EventId>, "Tag", "id");
register_loader!(TagLoad: DefScribe<Tag>, "Tag", "tag");
register_loader!(TrackLoad: ClonesScribe<Track>, "AOD", "tracks");
register_loader!(ClusterLoad: ClonesScribe<Cluster>, "AOD", "clusters");
register_loader!(ParticleLoad: ClonesScribe<Particle>, "Truth", "particles");

#[derive(Serialize, Deserialize)]
struct EventIdR001 {
    run: u32,
    event: u64,
}
register_class!(EventIdR001);

impl Persistent for EventIdR001 {
    type Transient = EventId;
    const CLASS: ClassId = ClassId::new("EventIdR", 1);
    const HAS_SECOND_PASS: bool = false;

    fn from_transient(&EventId { run, event }: &EventId, _: &mut Registry) -> Self {
        Self { run, event }
    }

    fn transient(&self, _: &mut Registry) -> EventId {
        EventId { run: self.run, event: self.event }
    }
}

#[derive(Serialize, Deserialize)]
struct TagR001 {
    n_tracks: i32,
    n_leptons: i32,
    visible_energy: f32,
    max_p: f32,
}
register_class!(TagR001);

impl Persistent for TagR001 {
    type Transient = Tag;
    const CLASS: ClassId = ClassId::new("TagR", 1);
    const HAS_SECOND_PASS: bool = false;

    fn from_transient(&Tag { n_tracks, n_leptons, visible_energy, max_p }: &Tag, _: &mut Registry) -> Self {
        Self { n_tracks, n_leptons, visible_energy, max_p }
    }

    fn transient(&self, _: &mut Registry) -> Tag {
        let Self { n_tracks, n_leptons, visible_energy, max_p } = *self;
        Tag { n_tracks, n_leptons, visible_energy, max_p }
    }
}

#[derive(Serialize, Deserialize)]
struct TrackR001 {
    px: f32,
    py: f32,
    pz: f32,
    d0: f32,
    z0: f32,
    chi2: f32,
    n_hits: i32,
    charge: i32,
    truth: RooRef,
}
register_class!(TrackR001);

impl Persistent for TrackR001 {
    type Transient = Track;
    const CLASS: ClassId = ClassId::new("TrackR", 1);
    const HAS_SECOND_PASS: bool = false;

    fn from_transient(track: &Track, registry: &mut Registry) -> Self {
        let Track { p: [px, py, pz], d0, z0, chi2, n_hits, charge, truth } = *track;
        Self { px, py, pz, d0, z0, chi2, n_hits, charge, truth: registry.reference(truth) }
    }

    fn transient(&self, registry: &mut Registry) -> Track {
        let Self { px, py, pz, d0, z0, chi2, n_hits, charge, truth } = *self;
        Track { p: [px, py, pz], d0, z0, chi2, n_hits, charge, truth: registry.pointer(truth) }
    }
}

#[derive(Serialize, Deserialize)]
struct ClusterR001 {
    energy: f32,
    theta: f32,
    phi: f32,
    n_crystals: i32,
    track: RooRef,
    truth: RooRef,
}
register_class!(ClusterR001);

impl Persistent for ClusterR001 {
    type Transient = Cluster;
    const CLASS: ClassId = ClassId::new("ClusterR", 1);
    const HAS_SECOND_PASS: bool = false;

    fn from_transient(cluster: &Cluster, registry: &mut Registry) -> Self {
        let Cluster { energy, theta, phi, n_crystals, track, truth } = *cluster;
        Self {
            energy,
            theta,
            phi,
            n_crystals,
            track: registry.reference(track),
            truth: registry.reference(truth),
        }
    }

    fn transient(&self, registry: &mut Registry) -> Cluster {
        let Self { energy, theta, phi, n_crystals, track, truth } = *self;
        Cluster {
            energy,
            theta,
            phi,
            n_crystals,
            track: registry.pointer(track),
            truth: registry.pointer(truth),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct ParticleR001 {
    pdg: i32,
    status: i32,
    px: f32,
    py: f32,
    pz: f32,
    e: f32,
    vx: f32,
    vy: f32,
    vz: f32,
    mother: RooRef,
}
register_class!(ParticleR001);

impl Persistent for ParticleR001 {
    type Transient = Particle;
    const CLASS: ClassId = ClassId::new("ParticleR", 1);
    const HAS_SECOND_PASS: bool = false;

    fn from_transient(particle: &Particle, registry: &mut Registry) -> Self {
        let Particle { pdg, status, p: [px, py, pz], e, vertex: [vx, vy, vz], mother } = *particle;
        Self { pdg, status, px, py, pz, e, vx, vy, vz, mother: registry.reference(mother) }
    }

    fn transient(&self, registry: &mut Registry) -> Particle {
        let Self { pdg, status, px, py, pz, e, vx, vy, vz, mother } = *self;
        Particle { pdg, status, p: [px, py, pz], e, vertex: [vx, vy, vz], mother: registry.pointer(mother) }
    }
}
