//! The fixtures' values and types, against what `fixtures.C` wrote.

use root_reader::{Kind, RootFile, Tree};
use serde_json::{Value, json};

use crate::support::{FIXTURES, entries, fixture, open, to_json};

fn contents(tree: &Tree) -> Vec<(&str, Vec<Value>)> {
    tree.branches().iter().map(|branch| (branch.name.as_str(), entries(tree, &branch.name))).collect()
}

fn entry(tree: &Tree, branch: &str, index: usize) -> Value {
    entries(tree, branch).swap_remove(index)
}

#[test]
fn trees_are_listed_from_all_directories_once_each() {
    let file = RootFile::open(fixture("leaves.root")).unwrap();
    let listed: Vec<_> = file.trees().map(|key| format!("{};{}", key.path, key.cycle)).collect();
    let expected = "codecs/lz4/tree;1 codecs/lzma/tree;1 codecs/zlib/tree;1 codecs/zstd/tree;1 \
        cycles;2 embedded;1 flushed;1 no_offsets;1";
    assert_eq!(listed.join(" "), expected);
    assert_eq!(entries(&file.tree("cycles;1").unwrap(), "y"), [2.0]);

    let file = RootFile::open(fixture("ntuples.root")).unwrap();
    let formats: Vec<_> = file.trees().map(|key| key.kind).collect();
    assert_eq!(formats, [Kind::RNTuple, Kind::RNTuple, Kind::TTree, Kind::RNTuple]);
}

#[test]
fn leaves_hold_what_was_written() {
    let tree = open("leaves.root", "flushed");
    let words: Vec<_> = (0..24)
        .map(|i| ((b'a' + i) as char).to_string().repeat(if i == 7 { 300 } else { i as usize % 5 }))
        .collect();
    assert_eq!(entries(&tree, "text"), words);
    assert_eq!(entries(&tree, "counted_text"), words);
    assert_eq!(entry(&tree, "ragged", 14), json!({"m": 4, "s": [1, 2, 3, 500]}));
    assert_eq!(entry(&tree, "borrowed", 14), json!({"first": 5.25, "rest": [6.25, 7.25]}));
    assert_eq!(entry(&tree, "f16_counted", 14), json!([14.5, 15.5]));
    assert_eq!(entry(&tree, "d32_grid", 14), json!([[-14.25, -13.25], [-12.25, -11.25]]));
}

#[test]
fn how_entries_are_stored_does_not_change_them() {
    for (file, reference, others) in [
        ("leaves.root", "flushed", &["embedded", "no_offsets"][..]),
        ("objects.root", "split99", &["split0", "split1", "split2", "dotted", "objectwise", "no_offsets"]),
        ("ntuples.root", "split", &["plain", "pieces"]),
    ] {
        let reference = open(file, reference);
        assert!(reference.unsupported().is_empty(), "{:?}", reference.unsupported());
        for name in others {
            let other = open(file, name);
            for branch in reference.branches().iter().filter(|branch| branch.name != "counted_text") {
                let place = format!("{file}, {name}, {}", branch.name);
                assert_eq!(entries(&other, &branch.name), entries(&reference, &branch.name), "{place}");
                assert_eq!(other.branches()[other.find(&branch.name).unwrap()].ty, branch.ty, "{place}");
            }
        }
    }
}

/// An empty string takes no bytes, so in a basket without offsets the later strings once moved up.
#[test]
fn strings_that_cannot_be_told_apart_are_not_guessed() {
    let tree = open("leaves.root", "no_offsets");
    let [unsupported] = tree.unsupported() else { panic!("{:?}", tree.unsupported()) };
    assert_eq!(unsupported.name, "counted_text");
    assert!(unsupported.reason.contains("nothing tells where its entries begin"), "{unsupported}");
}

#[test]
fn an_object_holds_what_was_written() {
    let point = |x: f64, y: f64| json!({"x": x, "y": y});
    let hit6 = json!({
        "id": 7, "label": "hit6", "at": point(6.5, 6.25), "cells": [[1, 2, 3], [4, 5, 6]], "samples": [], "path": [],
        "note": "nn", "n": 2, "weights": [1.5, 2.5], "time": 6.5,
    });
    let hit7 = json!({
        "id": 8, "label": "hit7", "at": point(7.5, 7.25), "cells": [[1, 2, 3], [4, 5, 7]], "samples": [7.5],
        "path": [point(7.5, -7.25), point(8.5, -8.25)], "note": "nnn", "n": 3, "weights": [1.5, 2.5, 3.5], "time": 7.5,
    });
    let events = entries(&open("objects.root", "split99"), "event");
    for (member, expected) in [
        ("best", hit6.clone()),
        ("hits", json!([hit6, hit7])),
        ("points", json!([point(1.0, 2.0), point(3.0, 4.0)])),
        ("text", json!("hars")),
        ("names", json!(["first", "event6"])),
        ("corners", json!([point(1.0, 2.0), point(5.0, 6.0)])),
        ("maybe", Value::Null),
        ("halves", json!([[], [-6, -5]])),
        ("colours", json!([3, 7])),
        ("coarse", json!([0.5, 1.5])),
        ("index", json!([{"first": "k", "second": []}, {"first": "kk", "second": [6]}])),
        ("bits", json!([false, true, true, false, false])),
    ] {
        assert_eq!(events[6][member], expected, "{member}");
    }
    assert_eq!(events[7]["maybe"], point(3.0, 4.0));
}

#[test]
fn references_in_a_clones_array_name_their_targets() {
    let tracks = entry(&open("objects.root", "tobjects"), "tracks", 7);
    let id = |index: usize| tracks[index]["fUniqueID"].as_u64().filter(|&id| id != 0).unwrap();
    assert_eq!(tracks[2]["parent"], json!({"ref": id(0)}));
    assert_eq!(tracks[2]["siblings"]["refs"], json!([id(1)]));
    assert_eq!((&tracks[2]["fName"], &tracks[2]["cov"]), (&json!("track"), &json!([0.0, 0.0, 3.0])));
}

#[test]
fn packed_floats_round_exactly_as_in_root() {
    let (rounded, ntuple) = (open("ntuples.root", "rounded"), open("ntuples.root", "split"));
    for name in ["quantized", "quantized64"] {
        assert_eq!(entries(&ntuple, name), entries(&rounded, name));
    }
    let events = entries(&open("objects.root", "split99"), "event");
    assert_eq!(
        events.iter().map(|event| event["angle"].clone()).collect::<Vec<_>>(),
        entries(&rounded, "angle")
    );
}

#[test]
fn fields_added_late_are_empty_before() {
    let tree = open("ntuples.root", "split");
    assert_eq!(entries(&tree, "late_array")[12..14], [json!([0.0, 0.0]), json!([13.5, 1.0])]);
    assert_eq!(entries(&tree, "late_list")[12..14], [json!([]), json!([13])]);
    assert_eq!(entries(&tree, "late_variant")[12..14], [Value::Null, json!(13)]);
    assert_eq!(entries(&tree, "unique")[12..14], [Value::Null, json!(13)]);
}

#[test]
fn branches_state_their_types_and_counters() {
    let (leaves, ntuple) = (open("leaves.root", "flushed"), open("ntuples.root", "split"));
    for (tree, name, ty, counter) in [
        (&leaves, "g", "u64", None),
        (&leaves, "d32", "f64", None),
        (&leaves, "grid", "[[i32; 3]; 2]", None),
        (&leaves, "rows", "[[f32; 2]]", Some("n")),
        (&leaves, "even", "[f32]", Some("same")),
        (&leaves, "counted_text", "string", None),
        (&leaves, "list", "{d: f64, l: i64, f: [f32; 3]}", None),
        (&leaves, "deep", "[[[i16]]]", None),
        (&ntuple, "double32", "f64", None),
        (&ntuple, "optional", "option<string>", None),
        (&ntuple, "variants", "[enum {_0: i32, _1: string, _2: [f32], None}]", None),
        (&ntuple, "tagged", "{id: i32, label: string, path: [{x: f32, y: f64}]}", None),
        (&ntuple, "xs", "[f32]", Some("n")),
    ] {
        let branch = &tree.branches()[tree.find(name).unwrap()];
        assert_eq!((branch.ty.to_string().as_str(), branch.counter.as_deref()), (ty, counter), "{name}");
    }
}

#[test]
fn what_cannot_be_decoded_is_listed_and_the_rest_is_read() {
    let (tree, ntuple) = (open("objects.root", "tobjects"), open("ntuples.root", "pieces"));
    let listed: Vec<_> = tree.unsupported().iter().chain(ntuple.unsupported()).collect();
    let expected = [
        ("mixed", "anything of type TList", "does not declare what it holds"),
        ("mixed", "custom of type HandWritten", "not stored as the file describes it"),
        ("list", "list of type TList", "does not declare what it holds"),
        ("recursive", "recursive of type Recursive", "deeper than 64 levels"),
        ("streamed", "streamed of type Point", "ROOT's streamer"),
    ];
    assert_eq!(listed.len(), expected.len(), "{listed:#?}");
    for (found, (branch, subject, reason)) in listed.into_iter().zip(expected) {
        assert!(
            found.branch == branch && found.to_string().contains(subject) && found.reason.contains(reason),
            "{found}"
        );
    }
    assert_eq!(entry(&tree, "mixed", 6), json!({"kept": 7, "polymorphic": null}));
}

#[test]
fn any_range_read_from_any_thread_is_a_slice_of_the_whole() {
    for name in FIXTURES {
        let file = RootFile::open(fixture(name)).unwrap();
        for key in file.trees() {
            let tree = file.tree(&key.path).unwrap();
            let whole = contents(&tree);
            let check = |seed| {
                let mut random = fastrand::Rng::with_seed(seed);
                for (index, (branch, whole)) in whole.iter().enumerate().cycle().take(4 * whole.len()) {
                    let start = random.usize(..=whole.len());
                    let end = random.usize(start..=whole.len());
                    let part = to_json(
                        &tree.read(index, start as u64..end as u64).unwrap(),
                        &tree.branches()[index].ty,
                    );
                    assert_eq!(part, whole[start..end], "{name}, {}, {branch}, {start}..{end}", key.path);
                }
            };
            std::thread::scope(|threads| {
                threads.spawn(|| check(1));
                threads.spawn(|| check(2));
            });
        }
    }
}

#[test]
fn suggested_ranges_follow_the_clusters_and_the_target() {
    let ends = |tree: &Tree, branch: &str, target| {
        let ranges = tree.ranges(&[tree.find(branch).unwrap()], target);
        assert!(ranges[0].start == 0 && ranges.windows(2).all(|pair| pair[0].end == pair[1].start));
        ranges.iter().map(|range| range.end).collect::<Vec<_>>()
    };
    let (tree, ntuple) = (open("leaves.root", "flushed"), open("ntuples.root", "split"));
    assert_eq!(ends(&tree, "D", 1), [10, 20, 24]);
    assert_eq!(ends(&tree, "D", 1 << 20), [24]);
    assert_eq!(ends(&ntuple, "f64", 1), [5, 10, 20, 24]);
    assert_eq!(ends(&ntuple, "f64", 160), [10, 20, 24]);
}
