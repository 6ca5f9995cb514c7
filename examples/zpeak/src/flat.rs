//! The generator's output, as `roo import` stores it: plain numbers, in which a link is an index or -1.
//!
//! Imported data has no class, so it is read through views.

use roo_modules::{Event, Parallel, Parameters, Result, Verdict, register_loader, register_module};
use roo_scribes::{ListView, View};
use roo_utils::{Pointers, Ptr};
use serde::Deserialize;

use crate::model::{Cluster, EventId, Particle, Tag, Track};

register_loader!(FlatRunLoad: View<u32>, "Events", "run");
register_loader!(FlatNumberLoad: View<u64>, "Events", "event");
register_loader!(FlatTrackCountLoad: View<i32>, "Events", "n_tracks");
register_loader!(FlatLeptonCountLoad: View<i32>, "Events", "n_leptons");
register_loader!(FlatEnergyLoad: View<f32>, "Events", "visible_energy");
register_loader!(FlatMaxPLoad: View<f32>, "Events", "max_p");
register_loader!(FlatTrackLoad: ListView<FlatTrack>, "Events", "Track");
register_loader!(FlatClusterLoad: ListView<FlatCluster>, "Events", "Cluster");
register_loader!(FlatParticleLoad: ListView<FlatParticle>, "Events", "Particle");

struct MakeObjects;

impl Parallel for MakeObjects {
    fn new(_: &mut Parameters) -> Self {
        Self
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        let generated = Generated {
            id: EventId { run: *event.get("run")?, event: *event.get("event")? },
            tag: Tag {
                n_tracks: *event.get("n_tracks")?,
                n_leptons: *event.get("n_leptons")?,
                visible_energy: *event.get("visible_energy")?,
                max_p: *event.get("max_p")?,
            },
            tracks: event.list("Track")?.to_vec(),
            clusters: event.list("Cluster")?.to_vec(),
            particles: event.list("Particle")?.to_vec(),
        };
        generated.put(event)?;
        Ok(Verdict::Pass)
    }
}
register_module!(MakeObjects, "Makes the transient objects from the generator's numbers");

/// One generated event.
#[allow(missing_docs)]
pub struct Generated {
    pub id: EventId,
    pub tag: Tag,
    pub tracks: Vec<FlatTrack>,
    pub clusters: Vec<FlatCluster>,
    pub particles: Vec<FlatParticle>,
}

/// The numbers of a [`Track`].
#[derive(Clone, Copy, Deserialize)]
#[allow(missing_docs)]
pub struct FlatTrack {
    pub px: f32,
    pub py: f32,
    pub pz: f32,
    pub d0: f32,
    pub z0: f32,
    pub chi2: f32,
    pub n_hits: i32,
    pub charge: i32,
    pub truth: i32,
}

/// The numbers of a [`Cluster`].
#[derive(Clone, Copy, Deserialize)]
#[allow(missing_docs)]
pub struct FlatCluster {
    pub energy: f32,
    pub theta: f32,
    pub phi: f32,
    pub n_crystals: i32,
    pub track: i32,
    pub truth: i32,
}

/// The numbers of a [`Particle`].
#[derive(Clone, Copy, Deserialize)]
#[allow(missing_docs)]
pub struct FlatParticle {
    pub pdg: i32,
    pub status: i32,
    pub px: f32,
    pub py: f32,
    pub pz: f32,
    pub e: f32,
    pub vx: f32,
    pub vy: f32,
    pub vz: f32,
    pub mother: i32,
}

impl Generated {
    /// Puts the transient objects into `event`, with pointers in place of the indices.
    pub fn put(&self, event: &mut Event) -> Result<()> {
        let (tracks, particles) =
            (event.pointers::<Track>("tracks")?, event.pointers::<Particle>("particles")?);
        let track = |&FlatTrack { px, py, pz, d0, z0, chi2, n_hits, charge, truth }| Track {
            px,
            py,
            pz,
            d0,
            z0,
            chi2,
            n_hits,
            charge,
            truth: link(&particles, truth),
        };
        let cluster = |&FlatCluster { energy, theta, phi, n_crystals, track, truth }| Cluster {
            energy,
            theta,
            phi,
            n_crystals,
            track: link(&tracks, track),
            truth: link(&particles, truth),
        };
        let particle = |&FlatParticle { pdg, status, px, py, pz, e, vx, vy, vz, mother }| Particle {
            pdg,
            status,
            px,
            py,
            pz,
            e,
            vx,
            vy,
            vz,
            mother: link(&particles, mother),
        };
        event.set_run(Some(self.id.run.into()));
        event.put("id", self.id)?;
        event.put("tag", self.tag)?;
        event.put_list("tracks", self.tracks.iter().map(track))?;
        event.put_list("clusters", self.clusters.iter().map(cluster))?;
        event.put_list("particles", self.particles.iter().map(particle))?;
        Ok(())
    }
}

fn link<T>(into: &Pointers<T>, index: i32) -> Ptr<T> {
    usize::try_from(index).map_or(Ptr::NULL, |index| into.to(index))
}
