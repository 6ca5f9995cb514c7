//! The frozen files must hold every type, in every layout and compression. The lists of these come from the code, so
//! a new variant fails here until a set has it.

use std::collections::BTreeSet;

use hdf5_back::{Compression, Hdf5Back, Layout, QueryableBackend, Scalar, SeqKind, Type};
use roo_scribes::EventFile;
use roo_scribes::store::{Branch, Shape};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{event_files, sets, tables};

type Names = BTreeSet<String>;

/// The stored names of an enum's variants, which serde lists when it meets another.
fn variants<T: DeserializeOwned>() -> Names {
    let refusal = serde_json::from_str::<T>("\"?\"").err().unwrap().to_string();
    let names = Names::from_iter(refusal.split('`').skip(3).step_by(2).map(String::from));
    assert!(names.len() > 1, "{refusal}");
    names
}

fn variant(value: &impl Serialize) -> String {
    match serde_json::json!(value) {
        serde_json::Value::Object(tagged) => tagged.keys().next().unwrap().clone(),
        name => name.as_str().unwrap().to_owned(),
    }
}

/// An enum is stored in one of two ways.
const ENUMS: [&str; 2] = ["enum with data", "enum without data"];

fn all_kinds() -> Names {
    let kinds =
        [variants::<Type>(), variants::<Scalar>(), variants::<SeqKind>(), ENUMS.map(String::from).into()];
    kinds.into_iter().flatten().collect()
}

fn kinds(ty: &Type) -> Names {
    let detail = match ty {
        Type::Scalar(scalar) => Some(variant(scalar)),
        Type::Seq(kind, _) => Some(variant(kind)),
        Type::Enum(_) => Some(ENUMS[usize::from(ty.is_label())].to_owned()),
        _ => None,
    };
    ty.children().into_iter().flat_map(kinds).chain(detail).chain([variant(ty)]).collect()
}

fn compressions() -> Vec<Compression> {
    let refusal = "?".parse::<Compression>().unwrap_err().to_string();
    let known = refusal.split_once("known: ").unwrap().1.trim_end_matches(')');
    known.split(", ").map(|name| name.parse().unwrap()).collect()
}

fn branches() -> Vec<Branch> {
    let files: Vec<EventFile> = sets().iter().flat_map(|set| event_files(set)).collect();
    files
        .iter()
        .flat_map(|file| file.streams().unwrap())
        .flat_map(|stream| stream.branches().unwrap())
        .collect()
}

#[test]
fn each_layout_has_every_type_in_every_compression_and_every_shape_of_branch() {
    let branches = branches();
    for layout in variants::<Layout>() {
        let branches = Vec::from_iter(branches.iter().filter(|it| variant(&it.outline().layout) == layout));
        let shapes = branches.iter().filter_map(|it| it.class()).map(|class| variant(&class.shape));
        assert_eq!(Names::from_iter(shapes), variants::<Shape>(), "{layout}");
        for compression in compressions() {
            let series = branches.iter().filter_map(|it| it.series());
            let series = Vec::from_iter(series.filter(|it| it.compression().unwrap() == Some(compression)));
            let found = Names::from_iter(series.iter().flat_map(|it| kinds(it.ty())));
            assert_eq!(found, all_kinds(), "{layout}, {compression}");
            assert!(series.iter().any(|it| it.present() < it.entries()), "{layout}, {compression}");
        }
    }
}

#[test]
fn cyclus_tables_have_every_type() {
    let columns = |set: &std::path::PathBuf| {
        let back = Hdf5Back::open(set.join(tables::NAME)).unwrap();
        Vec::from_iter(back.tables().unwrap().iter().flat_map(|table| back.schema(table).unwrap()))
    };
    assert_eq!(Names::from_iter(sets().iter().flat_map(columns).flat_map(|it| kinds(&it.ty))), all_kinds());
}
