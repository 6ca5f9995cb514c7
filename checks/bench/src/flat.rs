//! The generator's events as `peers/root/flatten.py` writes them: one plain HDF5 array per ROOT branch.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use roo_modules::Event;
use zpeak::flat::{FlatCluster, FlatParticle, FlatTrack, Generated};
use zpeak::model::{EventId, Tag};

/// One event of such a file.
pub struct FlatEvent(Generated);

impl FlatEvent {
    pub fn read_all(path: &Path) -> Result<Vec<Self>> {
        read(path).with_context(|| path.display().to_string())
    }

    pub fn put(&self, event: &mut Event) -> Result<()> {
        self.0.put(event)
    }
}

/// The arrays `PREFIXfield` as a `Vec` of structs.
macro_rules! rows {
    ($file:expr, $prefix:literal, $row:ident { $($field:ident),* }) => {{
        $(let $field = column($file, concat!($prefix, stringify!($field)))?;)*
        let len = same_len(concat!("the arrays of ", stringify!($row)), &[$($field.len()),*])?;
        (0..len).map(|row| $row { $($field: $field[row]),* }).collect::<Vec<_>>()
    }};
}

fn read(path: &Path) -> Result<Vec<FlatEvent>> {
    let file = &hdf5::File::open(path)?;
    let ids = rows!(file, "", EventId { run, event });
    let tags = rows!(file, "", Tag { n_tracks, n_leptons, visible_energy, max_p });
    let tracks = rows!(file, "Track_", FlatTrack { px, py, pz, d0, z0, chi2, n_hits, charge, truth });
    let tracks = lists(file, "nTrack", tracks)?;
    let clusters = rows!(file, "Cluster_", FlatCluster { energy, theta, phi, n_crystals, track, truth });
    let clusters = lists(file, "nCluster", clusters)?;
    let particles = rows!(file, "Particle_", FlatParticle { pdg, status, px, py, pz, e, vx, vy, vz, mother });
    let particles = lists(file, "nParticle", particles)?;
    same_len(
        "the arrays per event",
        &[ids.len(), tags.len(), tracks.len(), clusters.len(), particles.len()],
    )?;
    let events = ids.into_iter().zip(tags).zip(tracks).zip(clusters).zip(particles);
    Ok(events
        .map(|((((id, tag), tracks), clusters), particles)| {
            FlatEvent(Generated { id, tag, tracks, clusters, particles })
        })
        .collect())
}

fn column<T: hdf5::H5Type>(file: &hdf5::File, name: &str) -> Result<Vec<T>> {
    file.dataset(name).and_then(|dataset| dataset.read_raw()).with_context(|| format!("array {name}"))
}

fn same_len(what: &str, lens: &[usize]) -> Result<usize> {
    ensure!(lens.iter().all(|len| *len == lens[0]), "{what} differ in length");
    Ok(lens[0])
}

fn lists<T>(file: &hdf5::File, counter: &str, rows: Vec<T>) -> Result<Vec<Vec<T>>> {
    let counts = column::<u32>(file, counter)?;
    ensure!(
        counts.iter().map(|&count| count as usize).sum::<usize>() == rows.len(),
        "{counter} does not add up"
    );
    let mut rows = rows.into_iter();
    Ok(counts.iter().map(|&count| rows.by_ref().take(count as usize).collect()).collect())
}
