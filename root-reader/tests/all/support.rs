//! Finding test files, and turning arrays into JSON.

use std::path::{Path, PathBuf};

use roo_arrays::{Buffer, Scalar};
use root_reader::{Array, RootFile, Tree, Type};
use serde_json::{Value, json};

pub const FIXTURES: [&str; 3] = ["leaves.root", "objects.root", "ntuples.root"];

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

pub fn open(file: &str, tree: &str) -> Tree {
    RootFile::open(fixture(file)).unwrap().tree(tree).unwrap()
}

/// The value of a variable that names something a test needs. Without it the test is skipped, except in CI.
pub fn required(variable: &str) -> Option<PathBuf> {
    let value = std::env::var_os(variable);
    if value.is_none() {
        assert!(std::env::var_os("CI").is_none(), "{variable} is not set");
        eprintln!("skipped: {variable} is not set");
    }
    value.map(PathBuf::from)
}

pub fn corpus() -> Option<PathBuf> {
    required("ROO_TEST_DATA").map(|data| data.join("root/corpus"))
}

/// Every entry of a branch.
pub fn entries(tree: &Tree, branch: &str) -> Vec<Value> {
    let index = tree.find(branch).unwrap_or_else(|| panic!("no {branch}; {:?}", tree.unsupported()));
    to_json(&tree.read(index, 0..tree.entries()).unwrap(), &tree.branches()[index].ty)
}

/// One value for each item, as uproot would give it: a variant does not name its alternative.
pub fn to_json(array: &Array, ty: &Type) -> Vec<Value> {
    assert!(array.fits(ty), "{ty}");
    let children = || array.children().iter().zip(ty.children()).map(|(array, ty)| to_json(array, ty));
    let each = 0..array.len();
    match array {
        _ if *ty == Type::String => {
            each.map(|at| String::from_utf8_lossy(array.value_bytes(at).unwrap()).into()).collect()
        }
        _ if *ty == Type::UNIT => vec![Value::Null; array.len()],
        Array::Scalars(scalar, values) => numbers(*scalar, values),
        Array::List { .. } | Array::Fixed { .. } => {
            let items = children().next().unwrap();
            each.map(|at| items[array.items(at..at + 1).unwrap().1].into()).collect()
        }
        Array::Record { len, .. } => {
            let mut records = vec![json!({}); *len];
            for (field, values) in ty.fields().iter().zip(children()) {
                records.iter_mut().zip(values).for_each(|(record, value)| record[&field.name] = value);
            }
            records
        }
        Array::Option { index, .. } => {
            let items = children().next().unwrap();
            index.iter().map(|&at| if at == -1 { Value::Null } else { items[at as usize].clone() }).collect()
        }
        Array::Union { tags, index, .. } => {
            let variants: Vec<_> = children().collect();
            tags.iter()
                .zip(index)
                .map(|(&tag, &at)| variants[usize::from(tag)][at as usize].clone())
                .collect()
        }
    }
}

fn numbers(scalar: Scalar, values: &Buffer) -> Vec<Value> {
    let real = |real: f64| if real.is_finite() { json!(real) } else { json!(real.to_string()) };
    match scalar {
        Scalar::Bool => values.iter().map(|&value| json!(value != 0)).collect(),
        Scalar::F32 => values.as_slice::<f32>().iter().map(|&value| real(value.into())).collect(),
        Scalar::F64 => values.as_slice().iter().copied().map(real).collect(),
        _ => values.chunks(scalar.width()).map(|value| json!(scalar.integer(value))).collect(),
    }
}
