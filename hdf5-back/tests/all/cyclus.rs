//! Cyclus's files read as Cyclus reads them, and ours are like them.

use std::collections::{BTreeMap, BTreeSet};

use hdf5_back::{Hdf5Back, Numbering, QueryableBackend, RecBackend, Rows};

use crate::scratch::{Scratch, Single, assert_refused, assert_same, dump, expected, schemas};

#[test]
fn all_types_read_as_in_cyclus_and_the_file_stays_as_it_was() {
    let theirs = Scratch::all_types();
    let before = std::fs::read(&theirs.path).unwrap();
    assert_eq!(theirs.open().tables().unwrap().len(), 281);
    assert_same(&dump(&theirs.open()), &expected("all-types.expected.jsonl.xz"));
    assert_same(&schemas(&theirs.open()), &expected("all-types.schema.jsonl.xz"));
    assert!(std::fs::read(&theirs.path).unwrap() == before);
}

#[test]
fn all_types_are_written_with_cyclus_ids_types_and_flat_digests() {
    let (theirs, ours) = (Scratch::all_types(), Scratch::new());
    ours.copy_from(&theirs);
    assert_same(&dump(&ours.open()), &expected("all-types.expected.jsonl.xz"));
    assert_same(&schemas(&ours.open()), &expected("all-types.schema.jsonl.xz"));
    assert!(ours.path.metadata().unwrap().len() <= theirs.path.metadata().unwrap().len());

    let [their_file, our_file] = [&theirs, &ours].map(|scratch| hdf5::File::open(&scratch.path).unwrap());
    assert_eq!(our_file.member_names().unwrap(), their_file.member_names().unwrap());
    for name in their_file.member_names().unwrap() {
        let [a, b] = [&their_file, &our_file].map(|file| file.dataset(&name).unwrap());
        assert_eq!(
            (a.dtype().unwrap(), a.attr_names().unwrap()),
            (b.dtype().unwrap(), b.attr_names().unwrap())
        );
        assert_eq!(a.space().unwrap().maxdims(), b.space().unwrap().maxdims(), "{name}");
    }
    for stem in ["String", "Blob", "VectorDouble", "SetUuid", "ListBool", "MapIntFloat", "ListPairIntInt"] {
        let [a, b] = [&theirs, &ours].map(|scratch| BTreeSet::from_iter(scratch.keys(stem)));
        assert_eq!(a, b, "{stem}");
    }
}

/// Gives each table of `scratch` the ids of Cyclus's main branch.
fn renumber(scratch: &Scratch, keep_shapes: bool) {
    let file = hdf5::File::open_rw(&scratch.path).unwrap();
    for table in file.datasets().unwrap() {
        let Ok(attribute) = table.attr("cyclus_dbtypes") else { continue };
        let moved = |id: i32| id + i32::from(matches!(id, 156..=248 | 260..));
        attribute
            .write_raw(&attribute.read_raw().unwrap().into_iter().map(moved).collect::<Vec<_>>())
            .unwrap();
        if !keep_shapes {
            table.delete_attr("shape1").unwrap();
        }
    }
}

fn id_of_new_list_of_pairs(scratch: &Scratch) -> i32 {
    scratch.put("New", &[std::collections::LinkedList::from([(1, 2)])]);
    scratch.dataset("New").attr("cyclus_dbtypes").unwrap().read_raw().unwrap()[1]
}

#[test]
fn the_ids_of_main_are_recognised_and_kept() {
    for keep_shapes in [true, false] {
        let main = Scratch::all_types();
        renumber(&main, keep_shapes);
        assert_same(&dump(&main.open()), &expected("all-types.expected.jsonl.xz"));
        assert_eq!(id_of_new_list_of_pairs(&main), 198);
    }
    assert_eq!(id_of_new_list_of_pairs(&Scratch::all_types()), 197);
}

#[test]
fn a_file_whose_columns_show_no_numbering_goes_by_its_cyclus_version() {
    for (version, id) in [("1.5.5", 197), ("1.10.0-dev", 198)] {
        let scratch = Scratch::new();
        let mut recorder = scratch.recorder();
        recorder.datum("Info").add("CyclusVersion", version).record().unwrap();
        recorder.close().unwrap();
        assert_eq!(id_of_new_list_of_pairs(&scratch), id, "{version}");
    }
}

/// Cyclus's main branch calls itself 1.6.0, so its files once got the release's ids.
#[test]
fn the_caller_is_asked_where_nothing_shows_the_numbering_and_it_matters() {
    for (numbering, id) in [(Numbering::Release, 197), (Numbering::Main, 198)] {
        let scratch = Scratch::new();
        let mut recorder = scratch.recorder();
        recorder.datum("Info").add("CyclusVersion", "1.6.0").record().unwrap();
        recorder.close().unwrap();
        scratch.put("Plain", &[vec![1.5]]);

        let rows =
            [Rows::of("Pairs", &[Single { value: std::collections::LinkedList::from([(1, 2)]) }]).unwrap()];
        let mut back = Hdf5Back::append(&scratch.path).unwrap();
        assert_refused(back.notify(&rows), "say so with Hdf5Back::set_numbering");
        back.set_numbering(numbering);
        back.notify(&rows).and_then(|()| back.close()).unwrap();
        drop(back);
        assert_eq!(scratch.dataset("Pairs").attr("cyclus_dbtypes").unwrap().read_raw::<i32>().unwrap(), [id]);
        // That table's store shows it from now on.
        assert_eq!(id_of_new_list_of_pairs(&scratch), id);
    }
}

#[test]
fn an_id_that_contradicts_its_column_is_an_error() {
    let scratch = Scratch::new();
    scratch.put("A", &[7]);
    let table = hdf5::File::open_rw(&scratch.path).unwrap().dataset("A").unwrap();
    table.attr("cyclus_dbtypes").unwrap().write_raw(&[7, 2]).unwrap();
    drop(table);
    assert_refused(
        scratch.open().query("A", &[]),
        "table A, column Value: Cyclus has no type 2 that is stored as int32",
    );
}

#[test]
fn a_missing_value_is_an_error_and_a_store_without_keys_is_not_overwritten() {
    let scratch = Scratch::new();
    let compositions = [BTreeMap::from([(1, 0.5)]), BTreeMap::from([(2, 0.25)])];
    let unlink = |name| hdf5::File::open_rw(&scratch.path).unwrap().unlink(name).unwrap();
    scratch.put("A", &compositions[..1]);
    unlink("MapIntDoubleKeys");
    scratch.put("B", &compositions);
    assert_eq!(scratch.get::<BTreeMap<i32, f64>>("B", &[]), compositions);
    unlink("MapIntDoubleVals");
    let back = Hdf5Back::open(&scratch.path).unwrap();
    assert_refused(back.query("A", &[]), "table A, column Value, dataset MapIntDoubleVals: the value ");
}

#[test]
fn a_file_of_the_newest_format_and_with_other_filters_is_appended_to() {
    #[derive(hdf5::H5Type, Clone)]
    #[repr(C)]
    struct Row {
        count: i32,
    }
    let scratch = Scratch::new();
    let file =
        hdf5::File::with_options().with_fapl(|access| access.libver_v110()).create(&scratch.path).unwrap();
    let table = file.new_dataset::<Row>().chunk(2).fletcher32().shape(1..).create("A").unwrap();
    table.write_raw(&[Row { count: 1 }]).unwrap();
    table.new_attr::<i32>().shape(1).create("cyclus_dbtypes").unwrap().write_raw(&[1]).unwrap();
    drop((table, file));

    let mut recorder = hdf5_back::Recorder::with_sim_id(None);
    recorder.register(Hdf5Back::append(&scratch.path).unwrap()).unwrap();
    (2..7).try_for_each(|count| recorder.datum("A").add("count", &count).record()).unwrap();
    recorder.datum("B").add("Value", "text").record().and_then(|()| recorder.close()).unwrap();
    assert!(
        scratch.open().query("A", &[]).unwrap().rows.into_iter().eq((1..7).map(|count| vec![count.into()]))
    );
    assert_eq!(scratch.get::<String>("B", &[]), ["text"]);
}
