use std::collections::BTreeMap;
use std::fs;

use hdf5_back::{Field, Options, Type};
use serde::{Deserialize, Serialize};

use super::Folder;

#[test]
fn sound_files_of_several_runs_pass_in_any_order() {
    let folder = Folder::new();
    folder.produce("a-*", 0..9);
    folder.produce("b-*", 5..20);
    assert_eq!(folder.ok("verify b-Truth a-AOD a-Tag b-AOD b-Tag a-Truth"), "ok: 6 files\n");
    assert_eq!(
        folder.ok("verify a-AOD"),
        "note: a-AOD, stream AOD, branch tracks refers to a production of particles that is not among these files\n\
         ok: 1 file\n"
    );
}

#[test]
fn each_damaged_part_is_named() {
    let folder = Folder::new();
    folder.produce("a", 0..50);
    folder.produce("sound", 50..60);
    for dataset in [
        "AOD/tracks/truth.index-data",
        "AOD/note/rows",
        "Truth/particles/energy-data",
        "_history/entries-data",
        "_runs/file/rows",
    ] {
        folder.damage("a", dataset);
    }
    let whole = fs::read(folder.path("sound")).unwrap();
    fs::write(folder.path("cut"), &whole[..whole.len() / 2]).unwrap();
    fs::write(folder.path("text"), "no HDF5").unwrap();
    let wanted = [
        "damaged: a, stream AOD, branch tracks, dataset truth.index-data, chunk 0",
        "damaged: a, stream AOD, branch note",
        "damaged: a, stream Truth, branch particles, dataset energy-data",
        "damaged: a, series _history",
        "run record file",
        "damaged: cut",
        "unreadable: text",
        "unreadable: missing",
        "8 problems in 5 files",
    ];
    assert!(!folder.fails("verify cut a text missing sound", &wanted).contains("sound"));
}

#[test]
fn a_changed_form_is_found() {
    let folder = Folder::new();
    folder.produce("a", 0..3);
    let mut bytes = fs::read(folder.path("a")).unwrap();
    let at = bytes.windows(7).position(|it| it == b"float64").unwrap();
    bytes[at..at + 7].copy_from_slice(b"float32");
    fs::write(folder.path("a"), bytes).unwrap();
    folder.fails("verify a", &["branch tracks: its form or length"]);
}

/// HDF5 once crashed on the first of these, and looped for ever on the second, while it read a form.
#[test]
fn a_wrong_size_in_the_global_heap_is_found() {
    let folder = Folder::new();
    folder.produce("small", 0..3);
    folder.produce("large", [super::sample::LARGE]);
    folder.ok("merge small large -o a");
    let sound = fs::read(folder.path("a")).unwrap();
    let heaps = (0..sound.len()).filter(|&at| sound[at..].starts_with(b"GCOL\x01"));
    let faults = Vec::from_iter(heaps.flat_map(|heap| [(heap, 27, &[0x10][..]), (heap, 16, &[0; 16])]));
    assert!(!faults.is_empty());
    for (heap, at, bytes) in faults {
        let mut damaged = sound.clone();
        damaged[heap + at..][..bytes.len()].copy_from_slice(bytes);
        fs::write(folder.path("a"), damaged).unwrap();
        folder.fails("verify a", &[&format!("the global heap at byte {heap} is not sound")]);
    }
}

/// Such bytes were once reported as damage.
#[test]
fn values_that_look_like_a_heap_pass() {
    let folder = Folder::new();
    let options = Options { compression: hdf5_back::Compression::None, ..Options::default() };
    let file = hdf5_back::NewFile::create(folder.path("a"), &options).unwrap();
    let mut blobs = hdf5_back::Writer::create(file.root(), "blobs").unwrap();
    blobs.push(&serde_bytes::ByteBuf::from(*b"GCOL\x01\0\0\0 and no collection")).unwrap();
    blobs.finish().and_then(|()| file.close()).unwrap();
    assert_eq!(folder.ok("verify a"), "ok: 1 file\n");
}

#[test]
fn values_and_references_must_be_possible() {
    #[derive(Serialize, Deserialize)]
    #[serde(rename = "roo::Ref")]
    struct Reference {
        collection: u8,
        index: i32,
    }
    #[derive(Serialize, Deserialize)]
    struct Hit {
        next: Option<BTreeMap<u8, Reference>>,
    }
    let hit = |collection, index| Hit { next: Some([(9, Reference { collection, index })].into()) };
    let folder = Folder::new();
    for (name, last) in
        [("sound", hit(0, 1)), ("past", hit(0, 2)), ("unlisted", hit(1, 0)), ("negative", hit(0, -3))]
    {
        folder.write_branch(
            name,
            Some(1),
            &[vec![hit(0, 2), hit(0, -1), hit(0, 0)], vec![Hit { next: None }, last]],
        );
    }
    assert_eq!(folder.ok("verify sound"), "ok: 1 file\n");
    folder.fails(
        "verify past",
        &["entry 1, field next: a reference leads to object 2, but past, stream S, branch b has 2"],
    );
    folder.fails(
        "verify unlisted",
        &["entry 1, field next: a reference to object 0 of collection 1 leads nowhere"],
    );
    folder.fails("verify negative", &["object -3"]);

    let labels = Type::list(Type::Enum(vec![Field::new("A", Type::UNIT), Field::new("B", Type::UNIT)]));
    folder.write_as("label", Some(1), labels, &[vec![1u32], vec![0, 2]]);
    folder.write_as("char", Some(1), Type::list(Type::Char), &[vec![0xd800u32]]);
    folder.write_as("string", Some(1), Type::String, &[vec![0xffu8]]);
    folder.write_as("imported", None, Type::String, &[vec![0xffu8]]);
    folder.fails(
        "verify label char string imported",
        &["entry 1: a label names no variant", "no code point", "not UTF-8", "3 problems"],
    );
}

#[test]
fn a_skim_is_in_step_with_its_parent() {
    let folder = Folder::new();
    folder.produce("a-*", 0..30);
    folder.produce("b-*", 30..60);
    folder.ok("skim b-Tag b-AOD -o skim --where third==2 --keep tracks");
    assert_eq!(
        folder.ok("verify a-Truth skim b-Truth"),
        "note: skim, stream AOD pairs with 10 of the 30 events of b-Truth, stream Truth\nok: 3 files\n"
    );
}

#[test]
fn streams_out_of_step_are_reported() {
    let folder = Folder::new();
    let keep = |stream: &str, event| event != if stream == "Tag" { 3 } else { 2 };
    folder.produce_with("a-*", 0..4, &Options::default(), keep);
    folder.produce_with("whole", 0..4, &Options::default(), keep);
    folder.produce("twice-*", [0, 1, 1, 2]);
    folder.produce("far-*", 10..12);
    let missing =
        "out of step: a-Tag, stream Tag has no partner in a-AOD, stream AOD for 1 of 3 events (first entry 2";
    folder.fails("verify a-Tag a-AOD", &[missing]);
    folder.fails("verify whole", &["out of step: whole, stream Tag", "2 problems"]);
    folder.fails("verify a-Tag far-AOD", &["mixed: cannot pair far-AOD, stream AOD with a-Tag, stream Tag"]);
    folder.fails("verify a-Tag twice-AOD --pair sync", &["out of step:", "two events of stream AOD are"]);
    folder.fails("verify a-Tag far-AOD --pair sync", &["no event in common"]);
}
