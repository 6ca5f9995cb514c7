//! Versions, edited classes and views.

use expect_test::{Expect, expect};
use hdf5_back::{Storage, Type};
use roo_scribes::store::{BranchClass, NewEventFile, Records, Shape};
use roo_scribes::{ClonesScribe, DefScribe, ListView, Placement, Result, View};
use roo_scribes_test::{ChkClass, ChkId};
use roo_utils::{ClassId, RooRef};
use serde::Deserialize;

use crate::support::*;

/// The error on reading a file whose class `ChkClassR_{version}` had these fields when it was written.
macro_rules! read_old_file {
    ($version:literal, { $($field:ident: $ty:ty),* }) => {{
        #[derive(Deserialize)]
        #[allow(dead_code)]
        struct Old { $($field: $ty),* }
        error_on_old_file($version, Type::of_view::<Old>().unwrap())
    }};
}

fn error_on_old_file(version: u32, fields: Type) -> String {
    let store = Store::new();
    let mut file = NewEventFile::create(store.path(), &store.options).unwrap();
    let mut stream = file.create_stream("S").unwrap();
    let class = BranchClass { id: ClassId::new("ChkClassR", version), shape: Shape::List, bits: [].into() };
    let branch = stream.create_branch("list", Type::list(fields), Storage::default(), Some(class)).unwrap();
    stream.finish([branch]).unwrap();
    file.seal(&Records::default()).unwrap().publish().unwrap();
    store.message(store.read(ClonesScribe::<ChkClass>::new(at("list")), links))
}

#[test]
fn renamed_field_fails_naming_class_and_field() {
    expect![[r#"store.h5, stream S, branch list: ChkClassR_001 was edited after this file was written (no stored field "mev"; did you mean "kev"? (known: id, kev, name, adc, other)); restore it, and add a new version"#]].assert_eq(&read_old_file!(1, { id: i32, kev: f32, name: String, adc: Vec<u16>, other: RooRef }));
}

#[test]
fn edited_reference_field_fails_naming_class_and_field() {
    expect!["store.h5, stream S, branch list: ChkClassR_001 was edited after this file was written (field other: stored as i32, but read as ref); restore it, and add a new version"].assert_eq(&read_old_file!(1, { id: i32, mev: f32, name: String, adc: Vec<u16>, other: i32 }));
    expect![[r#"store.h5, stream S, branch list: ChkClassR_001 was edited after this file was written (no stored field "other"; did you mean "mother"? (known: id, mev, name, adc, mother)); restore it, and add a new version"#]]
        .assert_eq(&read_old_file!(1, { id: i32, mev: f32, name: String, adc: Vec<u16>, mother: RooRef }));
}

#[test]
fn edited_element_of_a_nested_list_fails_naming_class_and_field() {
    expect!["store.h5, stream S, branch list: ChkClassR_001 was edited after this file was written (field adc: stored as i16, but read as u16); restore it, and add a new version"].assert_eq(&read_old_file!(1, { id: i32, mev: f32, name: String, adc: Vec<i16>, other: RooRef }));
}

#[test]
fn dropped_or_moved_field_fails_naming_class_and_field() {
    expect![[r#"store.h5, stream S, branch list: ChkClassR_001 was edited after this file was written (the stored field "time" is missing from the code); restore it, and add a new version"#]].assert_eq(
        &read_old_file!(1, { id: i32, mev: f32, name: String, adc: Vec<u16>, other: RooRef, time: f32 }),
    );
    expect![[r#"store.h5, stream S, branch list: ChkClassR_001 was edited after this file was written (the field "id" was stored in another position); restore it, and add a new version"#]].assert_eq(&read_old_file!(1, { mev: f32, id: i32, name: String, adc: Vec<u16>, other: RooRef }));
}

#[test]
fn unlinked_version_fails_by_name_and_says_how_to_link_it() {
    expect!["store.h5, stream S, branch list: ChkClassR_003 is not linked in (known: ChkClassR_001, ChkClassR_002); a class needs `register_class!`, and the program `use its_crate as _;`"].assert_eq(&read_old_file!(3, { number: i32 }));
}

#[test]
fn writer_picks_its_version_and_layout_and_defaults_to_the_newest() -> Result<()> {
    let store = Store::new();
    for (kind, placement) in variants().chain([(KINDS[1], at("list"))]) {
        store.write(kind.maker()(placement.clone()), 1, |event| put_ring(event, 1, 2))?;
        let branch = store.branch("list")?;
        assert_eq!(branch.class().unwrap().id.version, placement.version.unwrap_or(2));
        assert_eq!(branch.outline().layout == hdf5_back::Layout::Columns, placement.split);
    }
    Ok(())
}

#[test]
fn every_list_scribe_reads_what_any_other_wrote() -> Result<()> {
    let store = Store::new();
    for (writer, placement) in variants() {
        store.write(writer.maker()(placement), 1, |event| put_ring(event, 1, 4))?;
        for reader in KINDS {
            assert_eq!(store.read(reader.maker()(at("list")), links)?, ["1>2 2>3 3>4 4>1"]);
        }
    }
    Ok(())
}

#[test]
fn branch_read_as_what_it_is_not_fails_by_name() -> Result<()> {
    let store = Store::new();
    store.write(ClonesScribe::<ChkClass>::new(at("list")), 1, |event| put_ring(event, 1, 2))?;
    let check = |result, expected: Expect| expected.assert_eq(&store.message(result));
    check(
        store.read(DefScribe::<ChkClass>::new(at("list")), links),
        expect!["store.h5, stream S, branch list: it holds lists, but is read as single objects"],
    );
    check(
        store.read(ClonesScribe::<ChkId>::new(at("list")), links),
        expect![
            "store.h5, stream S, branch list: ChkClassR_002 holds a roo_scribes_test::ChkClass, but is read as a roo_scribes_test::ChkId"
        ],
    );
    check(
        store.read(ClonesScribe::<ChkClass>::new(at("lists")), links),
        expect![[
            r#"store.h5, stream S: no branch "lists"; did you mean "list"? (known: list); if files may lack it, set its loader's parameter optional"#
        ]],
    );
    check(
        store.read(ClonesScribe::<ChkClass>::new(Placement::new("T", "list")), links),
        expect![[r#"no input stream "T"; did you mean "S"? (known: S)"#]],
    );
    Ok(())
}

#[derive(Deserialize, Debug, PartialEq, Clone)]
struct Part {
    label: String,
    number: i32,
}

#[test]
fn view_reads_chosen_fields_of_single_objects_and_lists() -> Result<()> {
    let store = Store::new();
    let part = |label: &str, number| Part { label: label.to_owned(), number };
    for split in [true, false] {
        let placement = Placement { split, ..at("list") };
        store.write(ClonesScribe::<ChkClass>::new(placement.clone()), 1, |event| put_ring(event, 1, 2))?;
        let lists =
            store.read(ListView::<Part>::new(at("list")), |it| Ok(it.list::<Part>("list")?.to_vec()))?;
        assert_eq!(lists, [[part("kaon", 1), part("μ", 2)]]);

        let single = ChkClass::new(3, Default::default());
        store.write(DefScribe::<ChkClass>::new(placement), 1, |event| event.put("list", single.clone()))?;
        let singles =
            store.read(View::<Part>::new(at("list")), |event| event.get::<Part>("list").cloned())?;
        assert_eq!(singles, [part("pion", 3)]);
    }
    Ok(())
}

#[test]
fn view_touches_no_other_column() -> Result<()> {
    let store = Store::new();
    store.write(ClonesScribe::<ChkClass>::new(at("list")), 1, |event| put_ring(event, 1, 2))?;
    hdf5::File::open_rw(store.path()).unwrap().unlink("S/list/energy-data").unwrap();
    assert_eq!(store.read(ListView::<Part>::new(at("list")), |it| Ok(it.list::<Part>("list")?.len()))?, [2]);
    assert!(store.read(ClonesScribe::<ChkClass>::new(at("list")), links).is_err());
    Ok(())
}

#[test]
fn view_of_a_missing_field_fails_with_those_there_are() -> Result<()> {
    let store = Store::new();
    let old = Placement { version: Some(1), ..at("list") };
    store.write(ClonesScribe::<ChkClass>::new(old), 1, |event| put_ring(event, 1, 2))?;
    expect![[
        r#"store.h5, stream S, branch list: no stored field "label" (known: id, mev, name, adc, other)"#
    ]]
    .assert_eq(&store.message(store.read(ListView::<Part>::new(at("list")), links)));
    Ok(())
}
