use std::fs;
use std::process::Command;

use hdf5_back::{Compression, Hdf5Back, Options, QueryableBackend, RecBackend, Rows, Uuid};
use roo_scribes::store::Records;
use serde::{Deserialize, Serialize};

use super::Folder;
use super::sample::{LARGE, STREAMS};
use crate::peers::{required, stdout};

fn segments(folder: &Folder, name: &str) -> usize {
    let file = hdf5::File::open(folder.path(name)).unwrap();
    file.group("_segments/AOD/tracks/px-data").map_or(0, |group| group.len() as usize)
}

#[test]
fn an_empty_file_and_two_full_ones_merge_in_every_order() {
    let folder = Folder::new();
    folder.produce("a", 0..13);
    folder.produce("b", LARGE - 3..LARGE + 4);
    folder.produce("e", []);
    let events = std::collections::HashMap::from(["a", "b", "e"].map(|name| (name, folder.read(name))));
    assert!(events["a"][2].contains("[(2097153.0, 20.0), (2097154.0, -1.0)]"), "{}", events["a"][2]);
    for order in ["a b e", "a e b", "b a e", "b e a", "e a b", "e b a", "e"] {
        folder.ok(&format!("merge {order} -o all --force"));
        assert!(
            folder.read("all") == Vec::from_iter(order.split(' ').flat_map(|name| events[name].clone())),
            "{order}"
        );
        assert_eq!(folder.ok("verify all"), "ok: 1 file\n");
    }
}

#[test]
fn a_hundred_files_keep_their_histories_and_run_records_with_few_files_open() {
    let folder = Folder::new();
    let names = Vec::from_iter((0..100).map(|number| format!("in{number}")));
    names.iter().zip(0..).for_each(|(name, number)| folder.produce(name, [number]));
    let mut merge = Command::new("sh");
    merge.args(["-c", r#"ulimit -n 16 && exec "$@""#, "sh", env!("CARGO_BIN_EXE_roo"), "merge", "-o", "all"]);
    stdout(merge.args(&names).current_dir(&folder.0));

    assert_eq!(folder.read("all"), Vec::from_iter(names.iter().flat_map(|name| folder.read(name))));
    let history = folder.open("all").history().unwrap();
    assert_eq!(
        history[..100],
        Vec::from_iter(names.iter().flat_map(|name| folder.open(name).history().unwrap()))
    );
    assert_eq!((history.len(), &history[100].inputs), (101, &names));
    let mut records = Records::default();
    records.add_totals(&folder.open("all")).unwrap();
    assert_eq!(records.get::<String>(7, "file").unwrap(), names);
}

/// Large inputs around a small one, and a large one of another compression.
fn merged_twice(folder: &Folder) -> Vec<String> {
    folder.produce("a", [0, LARGE]);
    folder.produce("b", 2..9);
    folder.produce("c", [LARGE + 1000, 10]);
    let deflate = Options { compression: Compression::Deflate, ..Options::default() };
    folder.produce_with("d", [LARGE + 2000], &deflate, |_, _| true);
    folder.ok("merge a b c -o abc");
    folder.ok("merge abc d -o all");
    ["a", "b", "c", "d"].iter().flat_map(|name| folder.read(name)).collect()
}

#[test]
fn merged_files_merge_again_and_list_their_true_sizes() {
    let folder = Folder::new();
    let events = merged_twice(&folder);
    assert!(folder.read("all") == events);
    assert_eq!([segments(&folder, "abc"), segments(&folder, "all")], [3, 4]);
    assert_eq!(folder.ok("verify all"), "ok: 1 file\n");

    let size = |name| folder.listing(name)["streams"][1]["branches"][1]["bytes"].as_f64().unwrap();
    assert!((size("abc") / (size("a") + size("b") + size("c")) - 1.0).abs() < 0.2);
    folder.ok("merge d a -o like-d");
    folder.ok("merge a c -o plain --compression none");
    assert_eq!(folder.open("like-d").compression().unwrap(), Compression::Deflate);
    assert_eq!(segments(&folder, "plain"), 0);
}

#[test]
fn python_reads_a_merged_file() {
    let Some(python) = required("ROO_PYTHON") else { return };
    #[derive(Clone, Serialize, Deserialize)]
    struct Odd {
        #[serde(rename = "50%b/é")]
        flag: bool,
    }
    let folder = Folder::new();
    for (name, flag) in [("x", true), ("y", false)] {
        folder.write_branch(name, None, &[vec![Odd { flag }; if flag { 270_000 } else { 2 }]]);
    }
    folder.ok("merge x y -o odd");
    folder.ok("verify odd");
    folder.produce("a", [0, LARGE, 3]);
    folder.produce("b", 4..9);
    folder.ok("merge a b -o ab");
    assert_eq!(segments(&folder, "ab"), 2);
    let script = "\
import awkward as ak, h5py, hdf5plugin
def load(g): return ak.from_buffers(g.attrs['form'], int(g.attrs['length']), {k: v[()] for k, v in g.items()})
for whole, parts, path in [('ab', 'ab', 'AOD/tracks'), ('odd', 'xy', 'S/b')]:
    print(load(h5py.File(whole)[path]).tolist() == [it for part in parts for it in load(h5py.File(part)[path]).tolist()])";
    assert_eq!(stdout(Command::new(python).args(["-c", script]).current_dir(&folder.0)), "True\nTrue\n");
}

#[test]
fn streams_that_are_merged_apart_stay_in_step() {
    let folder = Folder::new();
    // The same event numbers, so that only their identities can pair them.
    ["a-*", "b-*", "c-*"].iter().for_each(|name| folder.produce(name, 0..4));
    folder.ok("merge a-Tag b-Tag -o ab-Tag");
    folder.ok("merge ab-Tag c-Tag -o all-Tag");
    folder.ok("merge a-AOD b-AOD c-AOD -o all-AOD");
    folder.ok("merge b-Truth c-Truth -o bc-Truth");
    folder.ok("merge a-Truth bc-Truth -o all-Truth");
    let [tag, aod, truth] =
        STREAMS.map(|name| folder.open(&format!("all-{name}")).stream(name).unwrap().identities().clone());
    assert!(tag == aod && aod == truth);
    assert_eq!(folder.read("all-*"), ["a-*", "b-*", "c-*"].map(|name| folder.read(name)).concat());
}

#[test]
fn damage_in_an_input_fails_the_merge_or_travels_with_its_checksum() {
    let folder = Folder::new();
    folder.produce("small", 0..9);
    folder.produce("large", [LARGE]);
    folder.damage("large", "AOD/tracks/px-data");
    folder.ok("merge small large -o all");
    folder.fails("verify all", &["damaged: all, stream AOD, branch tracks", "px-data/1, chunk 0"]);
    folder.damage("small", "AOD/tracks/entries-offsets");
    folder.fails("merge large small -o out", &["small, stream AOD, branch tracks, dataset entries-offsets"]);
}

#[test]
fn the_same_events_twice_and_an_input_as_output_are_refused() {
    let folder = Folder::new();
    folder.produce("a", 0..3);
    folder.produce("b", 3..6);
    fs::copy(folder.path("a"), folder.path("copy")).unwrap();
    fs::hard_link(folder.path("a"), folder.path("link")).unwrap();
    fs::hard_link(folder.path("b"), folder.path("next.partial")).unwrap();
    folder.ok("merge a b -o ab");
    let before = fs::read(folder.path("a")).unwrap();
    for (line, cause) in [
        ("a b ./a -o out", "a and ./a hold the same events"),
        ("a b copy -o out", "a and copy hold the same events"),
        ("ab b -o out", "ab and b hold the same events"),
        ("a b -o link --force", "a: it is both an input and an output"),
        ("a b -o next", "b: it is both an input and an output"),
        ("a b -o ab", "--force"),
        ("a missing -o out", "missing: No such file"),
    ] {
        folder.fails(&format!("merge {line}"), &[cause]);
    }
    assert!(fs::read(folder.path("a")).unwrap() == before);
}

#[test]
fn inputs_that_differ_are_refused_by_their_difference() {
    #[derive(Serialize, Deserialize)]
    struct Hit<T> {
        charge: T,
    }
    #[derive(Serialize, Deserialize)]
    struct Renamed {
        energy: f32,
    }
    let folder = Folder::new();
    folder.write_branch("v1", Some(1), &[vec![Hit { charge: 1f32 }]]);
    folder.write_branch("v2", Some(2), &[vec![Hit { charge: 1f32 }]]);
    folder.write_branch("wide", Some(1), &[vec![Hit { charge: 1f64 }]]);
    folder.write_branch("renamed", Some(1), &[vec![Renamed { energy: 1.0 }]]);
    folder.produce("all", 0..2);
    folder.write_branch("text", None, &["one".to_owned()]);
    folder.write_branch("number", None, &[1u64]);
    folder.write_branch("signed", None, &[-1i8]);
    for (inputs, cause) in [
        ("v1 v2", "v1 and v2 differ in stream S, branch b: it is of class Hit_001 (list) in the first"),
        ("v1 v2", "A job that has its loader reads both and writes the newest version: `talkto"),
        ("v1 wide", "in both, but [{charge: f32}] in the first and [{charge: f64}] in the second"),
        ("v1 renamed", "[{charge: f32}] in the first and [{energy: f32}] in the second"),
        ("text number", "branch b: it is string in the first, but u64 in the second"),
        ("number signed", "branch b: it is u64 in the first, but i8 in the second"),
        ("v1 all", "v1 has the stream S, but all does not"),
    ] {
        folder.fails(&format!("merge {inputs} -o out"), &[cause]);
    }
}

#[derive(Serialize, Deserialize, PartialEq, Debug)]
#[serde(rename_all = "PascalCase")]
struct Trade<T> {
    sim_id: Uuid,
    what: T,
}

fn trade<T>(sim: u128, what: T) -> Trade<T> {
    Trade { sim_id: Uuid::from_u128(sim), what }
}

#[test]
fn cyclus_databases_merge_table_by_table() {
    let folder = Folder::new();
    let write = |name, tables: &[Rows]| {
        let mut back = Hdf5Back::create(folder.path(name)).unwrap();
        back.notify(tables).and_then(|()| back.close()).unwrap();
    };
    let trades = [trade(1, "fuel".to_owned()), trade(2, "waste".into()), trade(2, "fuel".into())];
    write("one", &[Rows::of("Trades", &trades[..1]).unwrap(), Rows::of::<Trade<i32>>("Empty", &[]).unwrap()]);
    write("two", &[Rows::of("Trades", &trades[1..]).unwrap(), Rows::of("Late", &[trade(2, 5)]).unwrap()]);
    write("other", &[Rows::of("Trades", &[trade(3, 0.5)]).unwrap()]);
    folder.ok("merge one two -o both");
    let both = Hdf5Back::open(folder.path("both")).unwrap();
    assert_eq!(both.tables().unwrap(), ["Empty", "Late", "Trades"]);
    assert_eq!(both.query_as::<Trade<String>>("Trades", &[]).unwrap(), trades);
    assert_eq!(folder.ok("verify both"), "ok: 1 file\n");

    folder.produce("events", 0..1);
    folder
        .fails("merge one other -o out", &["table Trades, column What: it is string in the first, but f64"]);
    folder.fails("merge both two -o out", &["both hold the simulation 00000000-0000-0000-0000-000000000002"]);
    folder.fails("merge one events -o out", &["events: roo's files cannot be merged with Cyclus"]);
    folder.fails("merge events one -o out", &["one: not a roo event file"]);
    folder.fails("merge one two -o both", &["--force"]);

    // The check reads no value from the stores, so this fails while the output is being written.
    let mut bytes = fs::read(folder.path("two")).unwrap();
    let heap = bytes.windows(4).position(|it| it == b"GCOL").unwrap();
    bytes[heap] = b'X';
    fs::write(folder.path("two"), bytes).unwrap();
    folder.fails("merge one two -o out", &["two, table Trades"]);
    folder.fails("verify one two", &["damaged: two, table Trades"]);
}
