//! A database in Cyclus's layout: a table of every type, most of which Cyclus lacks, and one of fixed shapes.

use std::collections::BTreeMap;
use std::path::Path;

use hdf5_back::{Hdf5Back, QueryableBackend, Recorder, Uuid};

use roo_utils::RooRef;

use super::Folder;
use super::values::{ENTRIES, Everything, everything};

pub const NAME: &str = "tables.h5";
const SIMULATION: Uuid = Uuid::from_u128(0x0123_4567_89ab_cdef_0123_4567_89ab_cdef);

#[derive(Debug, PartialEq, serde::Deserialize)]
struct Shaped {
    #[serde(rename = "SimId")]
    simulation: Uuid,
    name: String,
    three: Vec<u16>,
    map: BTreeMap<String, f64>,
}

fn shaped(n: u16) -> Shaped {
    let map = (0..=n).map(|at| (format!("key {at}"), f64::from(at + n) + 0.5)).collect();
    Shaped { simulation: SIMULATION, name: "né".repeat(n.into()), three: vec![n + 1, n + 2, n + 3], map }
}

pub fn write(folder: &Folder) {
    let mut recorder = Recorder::with_sim_id(Some(SIMULATION));
    recorder.register(Hdf5Back::create(folder.path(NAME)).unwrap()).unwrap();
    (0..ENTRIES).for_each(|n| recorder.record("Everything", &everything(n)).unwrap());
    for Shaped { name, three, map, .. } in (0..3).map(shaped) {
        let row =
            recorder.datum("Shaped").add_shaped("name", &name, &[6]).add_shaped("three", &three, &[3, -1]);
        row.add_shaped("map", &map, &[3, -1, -1]).record().unwrap();
    }
    recorder.datum("Linked").add("to", &RooRef::NULL).record().unwrap();
    recorder.close().unwrap();
}

pub fn check(set: &Path) {
    let back = Hdf5Back::open(set.join(NAME)).unwrap();
    assert_eq!(
        back.query_as::<Everything>("Everything", &[]).unwrap(),
        Vec::from_iter((0..ENTRIES).map(everything))
    );
    assert_eq!(back.query_as::<Shaped>("Shaped", &[]).unwrap(), Vec::from_iter((0..3).map(shaped)));
}
