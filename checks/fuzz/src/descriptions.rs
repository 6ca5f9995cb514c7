//! The input edits the JSON of an event file's descriptions, whose checksums are then mended.

use std::path::Path;
use std::sync::LazyLock;

use arbitrary::Unstructured;
use hdf5_back::{Field, Layout, Result, Scalar, Storage, Type};
use roo_arrays::{Axis, Histogram};
use roo_store::{
    Birth, Branch, BranchClass, Duplicates, EventFile, Events, Export, Merge, NewBranch, NewEventFile,
    Output, Reading, Records, Shape, Shard, Skim, export, merge, skim, totals, verify,
};
use roo_utils::{ClassId, Origin, RooRef};
use serde_json::{Value, json};

use crate::values::{any_type, any_values, below, edge, read};
use crate::{forge, options, with_scratch};

const PLACES: [(&str, &str); 11] = [
    ("S/split", "schema"),
    ("S/rows", "schema"),
    ("S/split", "branch"),
    ("S", "stream"),
    (".", "events"),
    ("_history", "schema"),
    ("_runs/luminosity", "schema"),
    ("_results", "schema"),
    (".", "totals"),
    ("S/truth", "branch"),
    ("S/truth", "schema"),
];

/// A file, and its description at each of the places.
static SOUND: LazyLock<(Vec<u8>, [Value; PLACES.len()])> = LazyLock::new(|| {
    with_scratch(|path| {
        write(path).unwrap();
        (std::fs::read(path).unwrap(), PLACES.map(|(group, name)| forge::description(path, group, name)))
    })
});

pub fn read_edited(input: &[u8]) {
    let (input, mut descriptions) = (&mut Unstructured::new(input), SOUND.1.clone());
    for _ in 0..=below(input, 4) {
        edit(&mut descriptions[below(input, PLACES.len())], input);
    }
    with_scratch(|path| {
        std::fs::write(path, &SOUND.0).unwrap();
        for (((group, name), edited), sound) in PLACES.iter().zip(&descriptions).zip(&SOUND.1) {
            if edited != sound {
                forge::describe(path, group, name, &edited.to_string());
            }
        }
        use_file(path).ok();
    });
}

/// Changes one value at any depth.
fn edit(value: &mut Value, input: &mut Unstructured) {
    let stops = below(input, 6) == 5;
    let mut children: Vec<_> = match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(members) => members.values_mut().collect(),
        _ => Vec::new(),
    };
    if !stops && !children.is_empty() {
        return edit(children.swap_remove(below(input, children.len())), input);
    }
    match (value, below(input, 4)) {
        (Value::Array(items), 0) => items.extend(input.choose(items).cloned()),
        (Value::Array(items), 1) => items.reverse(),
        (Value::Array(items), _) => drop(items.pop()),
        (value @ Value::Object(_), 0) => *value = json!({"array": [value, edge(input)]}),
        (value @ Value::Object(_), 1) => *value = json!({"option": value}),
        (value @ Value::Object(_), _) => *value = json!(any_type(input, 3)),
        (Value::String(text), _) => {
            let words = ["", ".", "S", "split", "rows", "columns", "a", "u8", "i64", "single", "composite"];
            *text = words[below(input, words.len())].to_owned();
        }
        (value, 0) => *value = Value::Null,
        (value, _) => *value = edge(input).into(),
    }
}

/// Does what the tools do: reads, skims, thins, exports, verifies and merges.
fn use_file(path: &Path) -> Result<()> {
    let reading = Reading { options: options(), duplicates: Duplicates::Drop, ..Reading::default() };
    let output = Output { replace: true, ..Output::new(path.with_extension("out")) };
    for stream in EventFile::open(path, &options())?.streams()? {
        stream.branches()?.iter().filter_map(Branch::series).for_each(|series| drop(read(series)));
    }
    let mut wanted = Skim::default();
    wanted.selection.condition = Some("len(split) < 9".into());
    skim([path], &reading, &wanted, &output).ok();
    wanted.thin = vec!["split = split.b != 'x'".into()];
    skim([path, path], &reading, &wanted, &output).ok();
    for ending in ["root", "parquet"] {
        export([path], &reading, &Export::default(), &Output::new(path.with_extension(ending))).ok();
    }
    totals(&[path.to_owned()], &reading).and_then(|records| records.result("mass")).ok();
    verify([path], &reading, |_| ())?;
    merge([path, path], &Reading { duplicates: Duplicates::Keep, ..reading }, &Merge::default(), &output)
}

fn write(path: &Path) -> Result<()> {
    let mut file = NewEventFile::create(path, &options())?;
    let mut stream = file.create_stream("S")?;
    let pair = Type::Array(Type::Scalar(Scalar::I64).into(), 2);
    let ty = Type::list(Type::Struct(vec![Field::new("a", pair), Field::new("b", Type::String)]));
    let values = any_values(&mut Unstructured::new(&[2; 99]), &ty, 2);
    let mut branch = |name, layout| -> Result<NewBranch> {
        let class = BranchClass { id: ClassId::new("Hit", 1), shape: Shape::List, bits: [].into() };
        let mut branch =
            stream.create_branch(name, ty.clone(), Storage { layout, chunk_bytes: None }, Some(class))?;
        for origin in [Origin::new(name), Origin::new(name)] {
            branch.set_origins(&origin, &[Some(origin.clone())]);
            branch.writer().append(&values)?;
        }
        Ok(branch)
    };
    let [split, rows] = [branch("split", Layout::Columns)?, branch("rows", Layout::Rows)?];
    let mut truth = stream.create_branch("truth", Type::Ref, Storage::default(), None)?;
    truth.set_origins(&Origin::new("truth"), &[Some(Origin::new("elsewhere"))]);
    (0..4).try_for_each(|_| truth.writer().push_with(|array| array.push(&RooRef::NULL)))?;
    stream.add_sync("rows");
    // One birth has a gap in its indices, and one has none.
    let (mut events, births) = (Events::default(), [Birth::new("one", 1), Birth::new("other", 2)]);
    [(0, 3), (0, 9), (1, 0), (1, 1)]
        .into_iter()
        .for_each(|(birth, index)| events.push(&births[birth], index, Some(7 + birth as u64)));
    stream.add_events(&events)?;
    stream.finish([split, rows, truth])?;
    let mut records = Records::default();
    file.set_shards(vec![Shard::new(1, 1, 1, records.job.id)]);
    records.put(7, "luminosity", &1.5)?;
    records.put_result("mass", Histogram::new([Axis::regular(3, 0.0, 1.0)])?);
    file.seal(&records)?.publish()
}

#[test]
fn the_sound_file_goes_through_every_tool() {
    with_scratch(|path| {
        write(path).and_then(|()| use_file(path)).unwrap();
        assert!(["out", "root", "parquet"].iter().all(|ending| path.with_extension(ending).exists()));
    });
}
