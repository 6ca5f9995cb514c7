//! What format 2 has added: identities with gaps, many runs, shards and parts, results, rounded fields and thinning.

use std::path::Path;

use hdf5_back::{Options, Storage, Type, Uuid};
use roo_arrays::{Axis, Histogram};
use roo_scribes::store::{Birth, BranchClass, Events, NewEventFile, OutputPart, Records, Shape, Shard};
use roo_scribes::{ConversionManager, DefScribe, Event, Placement, Target};
use roo_utils::{ClassId, Origin};

use super::links::Node;
use super::{Folder, is_format_1, open, program, read_branch};

/// More than the changes of run that a stream's description holds.
const EVENTS: u64 = 1100;

const SHARD: Shard = Shard {
    job: 77,
    index: 2,
    count: 3,
    process: Uuid::from_u128(5),
    part: Some(OutputPart { number: 4, is_last: true }),
};

fn birth(entry: u64) -> Birth {
    Birth::with_id(Uuid::from_u128(if entry < 1000 { 11 } else { 12 }), "freeze")
}

/// The first birth has gaps, and the second none.
fn index(entry: u64) -> u64 {
    if entry < 1000 { 3 * entry + entry % 2 } else { entry - 993 }
}

fn run(entry: u64) -> Option<u64> {
    (!entry.is_multiple_of(7)).then_some(20 + entry % 2)
}

fn energy(entry: u64) -> Option<f32> {
    entry.is_multiple_of(100).then_some(entry as f32 + 0.5)
}

fn class() -> BranchClass {
    BranchClass {
        id: ClassId::new("FrozenEnergyR", 1),
        shape: Shape::Single,
        bits: [(String::new(), 12)].into(),
    }
}

fn result() -> Histogram {
    let mut map = Histogram::new([Axis::regular(2, 0.0, 2.0), Axis::variable([0.0, 1.0, 5.0])]).unwrap();
    [([0.5, 3.0], 2.5), ([7.0, -1.0], -1.5), ([f64::NAN, 1.0], 1.0)]
        .into_iter()
        .for_each(|(at, weight)| map.fill(at, weight));
    map.titled("A map")
}

/// It follows `links::write`.
pub fn write(folder: &Folder) {
    let mut file = NewEventFile::create(folder.path("identities.h5"), &Options::default()).unwrap();
    let mut stream = file.create_stream("E").unwrap();
    let mut branch =
        stream.create_branch("e", Type::of::<f32>().unwrap(), Storage::default(), Some(class())).unwrap();
    branch.set_origins(&Origin::new("e"), &[]);
    let mut events = Events::default();
    for entry in 0..EVENTS {
        events.push(&birth(entry), index(entry), run(entry));
        match energy(entry) {
            Some(energy) => branch.writer().push_with(|array| array.push(&energy)).unwrap(),
            None => branch.writer().push_absent().unwrap(),
        }
    }
    stream.add_events(&events).unwrap();
    stream.finish([branch]).unwrap();
    file.set_shards(vec![SHARD]);
    let mut records = Records::default();
    records.job.program = program();
    records.put_result("map", result());
    records.note_events_left_out();
    file.seal(&records).unwrap().publish().unwrap();

    folder.ok("skim links-aod.h5 --thin list=list.number%100==2 -o thinned-aod.h5");
}

pub fn check(set: &Path) {
    if is_format_1(set) {
        return;
    }
    let file = open(&set.join("identities.h5"));
    let stream = file.stream("E").unwrap();
    let (mut identities, mut runs) = (stream.identity_reader().unwrap(), stream.run_reader().unwrap());
    for entry in 0..EVENTS {
        let (born, indices) = identities.read(entry..entry + 1).unwrap();
        assert_eq!((born, indices.get(0)), (birth(entry), Some(index(entry))));
        assert_eq!(runs.at(entry).unwrap().1, run(entry));
    }
    assert_eq!(read_branch(&file, "E", "e"), Vec::from_iter((0..EVENTS).map(energy)));
    assert_eq!(stream.branch("e").unwrap().class(), Some(&class()));
    assert_eq!(file.shards(), [SHARD]);
    let mut records = Records::default();
    records.add(&file).unwrap();
    assert_eq!((records.result("map").unwrap(), records.events_left_out()), (result(), true));
    check_thinning(set);
}

/// The references of the other file were written before the list was thinned to its second object.
fn check_thinning(set: &Path) {
    let (mut manager, mut event) = (ConversionManager::default(), Event::default());
    manager.add_for_input(DefScribe::<Node>::new(Placement::new("Tag", "best")));
    manager.add_for_input(roo_scribes::ClonesScribe::<Node>::new(Placement::new("AOD", "list")));
    let streams = [("links-tag.h5", "Tag"), ("thinned-aod.h5", "AOD")];
    manager
        .open_input(streams.map(|(file, name)| open(&set.join(file)).stream(name).unwrap()).into())
        .unwrap();
    let found = [1, 2].map(|entry| {
        manager.read_event(entry, &mut event).unwrap();
        match event.follow(event.get::<Node>("best").unwrap().next).unwrap() {
            Target::Object(node) => Some(node.number),
            Target::Unavailable => None,
            Target::Null => panic!("it was not null"),
        }
    });
    assert_eq!(found, [None, Some(1002)]);
}
