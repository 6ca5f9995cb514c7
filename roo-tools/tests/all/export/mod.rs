//! `roo export`.

mod interop;
mod sample;

use std::path::Path;
use std::process::Command;

use hdf5_back::{Field, Type};
use roo_arrays::{Axis, Histogram};
use roo_store::{Compression, EventFile, Export, NewEventFile, Options, Output, Reading, Records};
use root_reader::RootFile;
use sample::Sample;
use serde_json::{Value, json};

use crate::in_place::dump;
use crate::peers::{required, stdout};
use crate::production::Folder;

/// One of the ROOT files that are like NanoAOD, with four events and one row of `Runs`.
fn case(name: &str) -> String {
    std::path::absolute(crate::import::case(name)).unwrap().display().to_string()
}

/// Has a Python `reader` read `file`, and compares that with `expected`.
fn compare(python: &Path, reader: &str, file: &Path, expected: &Value) {
    let path = file.with_extension("expected");
    std::fs::write(&path, expected.to_string()).unwrap();
    let printed = stdout(Command::new(python).args(["tests/python/exported.py", reader]).args([file, &path]));
    assert_eq!(printed.trim(), format!("{} branches agree", expected.as_object().unwrap().len()), "{reader}");
}

/// What a Python expression gives, as JSON.
fn evaluate(python: &Path, folder: &Folder, expression: &str) -> Value {
    let script = format!("import json, uproot, pyarrow.parquet as pq; print(json.dumps({expression}))");
    serde_json::from_str(&stdout(Command::new(python).args(["-c", &script]).current_dir(folder.path(""))))
        .unwrap()
}

fn assert_comes_back(sample: &Sample, compression: Compression) {
    let (folder, reading) = (Folder::new(), Reading::default());
    let [first, exported, second] = ["first.h5", "exported.root", "second.h5"].map(|name| folder.path(name));
    sample.write(&first);
    let output = Output { compression: Some(compression), ..Output::new(&exported) };
    roo_store::export([&first], &reading, &Export::default(), &output).unwrap();
    roo_store::import(&exported, &reading, &Default::default(), &Output::new(&second)).unwrap();
    let stream = EventFile::open(&second, &reading.options).unwrap().stream("Events").unwrap();
    for (Field { name, ty }, values) in &sample.0 {
        let (branch, ty) = (stream.branch(name).unwrap(), ty.with_refs_as_structs());
        let read = branch.reader(branch.ty()).unwrap().read(0..stream.entries()).unwrap();
        let (found, read) = match name.ends_with("_gaps") {
            true => (Type::Option(branch.ty().clone().into()), read.into_options()),
            false => (branch.ty().clone(), read.array),
        };
        assert_eq!((found, &read), (ty, values));
    }
}

#[test]
fn a_part_of_a_map_or_a_tuple_is_read_from_an_export() {
    let point = |names: &[&str]| {
        Type::Struct(names.iter().map(|&it| Field::new(it, Type::of::<f32>().unwrap())).collect())
    };
    let holders = |inner: Type| {
        [
            Type::Map(Type::of::<u8>().unwrap().into(), inner.clone().into()),
            Type::Tuple(vec![inner.clone(), inner]),
        ]
    };
    for (ty, view) in holders(point(&["x", "y"])).into_iter().zip(holders(point(&["y"]))) {
        let (folder, reading) = (Folder::new(), Reading::default());
        let files = ["first.h5", "exported.root"].map(|name| folder.path(name));
        Sample::of([ty].into_iter(), 20, &mut fastrand::Rng::with_seed(1)).write(&files[0]);
        roo_store::export([&files[0]], &reading, &Export::default(), &Output::new(&files[1])).unwrap();
        let [stored, exported] = files.map(|file| {
            let stream = EventFile::open(file, &reading.options).unwrap().stream("Events").unwrap();
            stream.branch("b0").unwrap().reader(&view).unwrap().read(0..20).unwrap()
        });
        assert_eq!(stored, exported);
    }
}

#[test]
fn export_and_import_bring_random_data_back_unchanged() {
    assert_comes_back(&Sample::every_type(40), Compression::Zstd);
    for seed in 0..24 {
        let compression = [Compression::Zstd, Compression::Deflate, Compression::None][seed % 3];
        assert_comes_back(&Sample::random(seed as u64, 12, [0, 1, 9, 300][seed % 4]), compression);
    }
}

#[test]
fn python_reads_every_type_from_root_and_parquet() {
    let Some(python) = required("ROO_PYTHON") else { return };
    let (folder, sample) = (Folder::new(), Sample::every_type(40));
    sample.write(&folder.path("all.h5"));
    for (file, readers) in [("all.root", &["uproot"][..]), ("all.parquet", &["pyarrow", "polars", "duckdb"])]
    {
        folder.ok(&format!("export all.h5 -o {file}"));
        readers.iter().for_each(|reader| compare(&python, reader, &folder.path(file), &sample.expected()));
    }
}

#[test]
fn an_export_selects_as_a_skim_does() {
    let folder = Folder::new();
    folder.produce("a-*.h5", 0..30);
    folder.produce("b.h5", 30..50);
    folder.ok("skim a-Tag.h5 a-AOD.h5 a-Truth.h5 -o a.h5 --entries :");
    let options = "a.h5 b.h5 --where tag.third==1&&len(tracks)>0 --entries 5:45 --drop note";
    folder.ok(&format!("skim {options} -o skim.h5"));
    assert!(folder.ok(&format!("export {options} -o skim.root")).contains("skim.root: 8 of 50 events"));
    for stream in ["Tag", "AOD", "Truth"] {
        assert_eq!(dump(folder.path("skim.root"), stream), dump(folder.path("skim.h5"), stream));
    }
    let runs = [json!({"run": 7, "value": "a-*.h5"}), json!({"run": 7, "value": "b.h5"})];
    assert_eq!(dump(folder.path("skim.root"), "runs/file"), runs);

    folder.ok(&format!("export {options} -o truth.root --stream Truth"));
    let file = RootFile::open(folder.path("truth.root")).unwrap();
    assert_eq!(Vec::from_iter(file.trees().map(|tree| &tree.path)), ["Truth", "runs/file"]);
    assert_eq!(dump(folder.path("truth.root"), "Truth"), dump(folder.path("skim.h5"), "Truth"));
}

#[test]
fn a_parquet_file_has_the_streams_side_by_side() {
    let Some(python) = required("ROO_PYTHON") else { return };
    let folder = Folder::new();
    folder.produce("a.h5", 2..4);
    folder.ok("export a.h5 -o a.parquet --drop particles");
    let track = |px: u64, index| json!({"px": px as f64, "truth": {"collection": 0, "index": index}});
    let tracks = [track((2 << 20) + 1, 0), track((2 << 20) + 2, -1)];
    let row = |event, third, tracks| json!({"id": {"event": event}, "tag": {"third": third}, "tracks": tracks, "note": {"text": "run 0"}});
    let read = "[pq.read_table('a.parquet').to_pylist(), \
                {key.decode(): json.loads(it) for key, it in pq.read_metadata('a.parquet').metadata.items()}]";
    let metadata =
        json!({"roo/runs/file": [{"run": 7, "value": "a.h5"}], "roo/targets/tracks": ["particles"]});
    assert_eq!(
        evaluate(&python, &folder, read),
        json!([[row(2, 2, json!(tracks)), row(3, 0, Value::Null)], metadata])
    );
}

#[test]
fn bookkeeping_goes_along() {
    let folder = Folder::new();
    let inputs = format!("{} {}", case("runs-a"), case("runs-b"));
    for file in ["two.root", "two.parquet"] {
        let report = folder.ok(&format!("export {inputs} --where len(Muon)>=2 -o {file}"));
        assert!(report.contains("4 of 8 events, and all of Runs"), "{report}");
    }
    let sums = dump(folder.path("two.root"), "Runs").into_iter().map(|run| run["genEventSumw"].clone());
    assert_eq!(Value::from_iter(sums), json!([100.0, 200.0]));
    assert!(
        folder
            .ok(&format!("export {inputs} --entries :2 -o some.root"))
            .contains("events that were left out")
    );

    let Some(python) = required("ROO_PYTHON") else { return };
    folder.ok(&format!("export {inputs} --stream Runs -o runs.parquet"));
    let read = "[[run['genEventSumw'] for run in runs] for runs in (pq.read_table('runs.parquet').to_pylist(), \
                json.loads(pq.read_metadata('two.parquet').metadata[b'roo/streams/Runs']))]";
    assert_eq!(evaluate(&python, &folder, read), json!([[100.0, 200.0], [100.0, 200.0]]));
}

/// It was once left out, with a warning.
#[test]
fn bookkeeping_that_parquet_has_no_room_for_is_refused() {
    let folder = Folder::new();
    let mut file = roo_store::NewEventFile::create(folder.path("in.h5"), &Options::default()).unwrap();
    for (name, bytes) in [("Events", 1), ("Runs", 33 << 20)] {
        let mut stream = file.create_stream(name).unwrap();
        let mut branch =
            stream.create_branch("note", hdf5_back::Type::Bytes, Default::default(), None).unwrap();
        branch.set_origins(&roo_utils::Origin::new("note"), &[]);
        branch.writer().push_with(|array| array.push(serde_bytes::Bytes::new(&vec![7; bytes]))).unwrap();
        let mut events = roo_store::Events::default();
        events.push(&roo_store::Birth::new(name, 1), 0, None);
        stream.add_events(&events).and_then(|()| stream.finish([branch])).unwrap();
    }
    file.seal(&Default::default()).unwrap().publish().unwrap();
    folder.fails("export in.h5 -o out.parquet", &["out.parquet: Runs is too large", "`--drop Runs`"]);
    folder.ok("export in.h5 -o out.parquet --drop Runs");
}

#[test]
fn tables_of_cyclus_are_exported() {
    let (Some(data), Some(python)) = (required("ROO_TEST_DATA"), required("ROO_PYTHON")) else { return };
    let folder = Folder::new();
    for name in ["recycle", "growth"] {
        std::fs::copy(data.join(format!("cyclus/fixtures/{name}.h5")), folder.path(&format!("{name}.h5")))
            .unwrap();
    }
    let rows = |file: &str, table: &str| {
        let row = |line| serde_json::from_str::<Value>(line).unwrap()["row"].take();
        Vec::from_iter(folder.ok(&format!("dump {file} {table}")).lines().map(row))
    };
    folder.ok("export recycle.h5 -o all.root");
    for (table, _) in roo_store::tables_of(folder.path("recycle.h5"), &Options::default()).unwrap().unwrap() {
        assert_eq!(dump(folder.path("all.root"), &table), rows("recycle.h5", &table), "{table}");
    }

    folder.fails("export recycle.h5 -o all.parquet", &["--stream", "Transactions"]);
    folder.ok("export recycle.h5 growth.h5 --stream Transactions --where Time>3 -o late.parquet");
    let mut late = [rows("recycle.h5", "Transactions"), rows("growth.h5", "Transactions")].concat();
    late.retain(|row| row["Time"].as_i64().unwrap() > 3);
    let read = "[row | {'SimId': str(row['SimId'])} for row in pq.read_table('late.parquet').to_pylist()]";
    assert!(late.len() > 10 && evaluate(&python, &folder, read) == json!(late));
}

/// Writes a file with no events, and a result of each shape.
fn write_results(path: &Path) -> Records {
    let mut mass = Histogram::new([Axis::regular(2, 0.0, 4.0).titled("m [GeV]")]).unwrap().titled("Maß");
    mass.fill_all(&[&[-1.0, 1.0, 1.5, 3.0, 9.0]], Some(&[0.5, 2.0, 3.0, -1.5, 4.0]));
    let mut map =
        Histogram::new([Axis::variable([0.0, 1.0, 5.0]), Axis::labelled(["e", "mu", "tau"])]).unwrap();
    map.fill_all(&[&[0.5, 2.0, 7.0], &[2.0, 0.0, 1.0]], Some(&[2.0, 3.0, 0.25]));
    let mut weights = Histogram::new([]).unwrap();
    weights.fill_all(&[], Some(&[1.5, 2.0]));
    let mut records = Records::default();
    records.put_result("Z.mass", mass);
    records.put_result("maps/deep/flavour", map);
    records.put_result("weights", weights);
    NewEventFile::create(path, &Options::default()).unwrap().seal(&records).unwrap().publish().unwrap();
    records
}

#[test]
fn results_become_histograms() {
    let folder = Folder::new();
    let records = write_results(&folder.path("results.h5"));
    assert!(folder.ok("ls results.h5").contains("results: Z.mass, maps/deep/flavour"));
    folder.ok("export results.h5 -o results.root");
    let file = RootFile::open(folder.path("results.root")).unwrap();
    let read: Vec<_> =
        file.objects().map(|object| (&object.path, file.histogram(object).unwrap().0)).collect();
    for (name, histogram) in &read[..2] {
        assert_eq!(*histogram, records.result(name).unwrap());
    }
    assert_eq!((read[2].1.sums(), read[2].1.variances()), (vec![0.0, 3.5, 0.0], vec![0.0, 6.25, 0.0]));
    folder.fails("export results.h5 -o results.parquet", &["no stream"]);

    folder
        .ok(&format!("hist {} Events event --edges 0,1,4 --weight 2 --name ids -o ids.root", case("runs-a")));
    let file = RootFile::open(folder.path("ids.root")).unwrap();
    let (object, ids) = file.objects().map(|it| (it, file.histogram(it).unwrap().0)).next().unwrap();
    assert_eq!((&*object.path, &*object.class), ("ids", "TH1D"));
    assert_eq!([ids.sums(), ids.variances()], [[0.0, 2.0, 6.0, 0.0], [0.0, 4.0, 12.0, 0.0]]);

    let Some(python) = required("ROO_PYTHON") else { return };
    let read = "[[h.values(flow=True).tolist(), h.variances(flow=True).tolist(), h.axes[-1].labels()] \
                for h in map(uproot.open('results.root').get, ['Z.mass', 'maps/deep/flavour'])]";
    let map = |[e, mu, tau]: [f64; 3]| {
        json!([[0., 0., 0., 0., 0.], [0., 0., 0., tau, 0.], [0., e, 0., 0., 0.], [0., 0., mu, 0., 0.]])
    };
    let mass = json!([[0.5, 5.0, -1.5, 4.0], [0.25, 13.0, 2.25, 16.0], null]);
    let flavour = json!([map([3.0, 0.25, 2.0]), map([9.0, 0.0625, 4.0]), ["e", "mu", "tau"]]);
    assert_eq!(evaluate(&python, &folder, read), json!([mass, flavour]));
}

#[test]
fn references_follow_a_thinning_but_not_into_a_namesake() {
    let folder = Folder::new();
    folder.produce("a-*.h5", 0..8);
    let thin = "--thin particles=particles.energy%10>0";
    folder.ok(&format!("skim a-AOD.h5 a-Truth.h5 {thin} -o thin.h5"));
    folder.ok(&format!("export a-AOD.h5 a-Truth.h5 {thin} -o thin.root"));
    assert_eq!(dump(folder.path("thin.root"), "AOD"), dump(folder.path("thin.h5"), "AOD"));
    assert_ne!(dump(folder.path("thin.root"), "AOD"), dump(folder.path("a-AOD.h5"), "AOD"));

    folder.ok(&format!("skim a-Truth.h5 {thin} -o truth.h5"));
    folder.ok("export a-AOD.h5 truth.h5 -o mixed.root");
    assert_eq!(dump(folder.path("mixed.root"), "AOD"), dump(folder.path("thin.h5"), "AOD"));

    folder.produce("b-*.h5", 0..8);
    folder.fails(
        "export a-AOD.h5 b-Truth.h5 --pair sync -o other.root",
        &["branch tracks", "another particles"],
    );
}

/// Each job numbers the targets of a branch as it meets them.
#[test]
fn references_get_one_numbering() {
    let folder = Folder::new();
    let ty = Type::Map(Type::of::<u8>().unwrap().into(), Type::Ref.into());
    for (name, targets) in [("a.h5", &["muons", "jets"][..]), ("b.h5", &["taus", "muons"])] {
        let mut file = NewEventFile::create(folder.path(name), &Options::default()).unwrap();
        let mut stream = file.create_stream("S").unwrap();
        let mut branch = stream.create_branch("links", ty.clone(), Default::default(), None).unwrap();
        let targets = Vec::from_iter(targets.iter().map(|name| Some(roo_utils::Origin::new(name))));
        branch.set_origins(&roo_utils::Origin::new("links"), &targets);
        branch.writer().push_absent().unwrap();
        let links = std::collections::BTreeMap::from([(1u8, (0u8, 5i32)), (2, (1, 6))]);
        branch.writer().push_with(|array| array.push(&links)).unwrap();
        stream.add_entries(2, None);
        stream.finish([branch]).unwrap();
        file.seal(&Records::default()).unwrap().publish().unwrap();
    }
    // In a merged file, one block has both numberings.
    folder.ok("merge a.h5 b.h5 -o both.h5");
    folder.ok("export both.h5 -o both.root");
    let links = |[first, second]: [u8; 2]| json!({"links": [[1, {"collection": first, "index": 5}], [2, {"collection": second, "index": 6}]]});
    let none = json!({"links": null});
    assert_eq!(dump(folder.path("both.root"), "S"), [none.clone(), links([0, 1]), none, links([2, 0])]);
    let tree = RootFile::open(folder.path("both.root")).unwrap().tree("S").unwrap();
    assert_eq!(tree.branches()[0].title, "targets: [\"muons\",\"jets\",\"taus\"]\nan event may lack it");
}

#[test]
fn large_and_sparse_exports_do_not_depend_on_the_threads() {
    let folder = Folder::new();
    let lists = Vec::from_iter((0..150_000u64).map(|event| (event, vec![event * 7919; event as usize % 29])));
    let members = [("event", Type::of::<u64>()), ("hits", Type::of::<Vec<u64>>())];
    folder.write_as(
        "large.h5",
        None,
        Type::Struct(members.map(|(name, ty)| Field::new(name, ty.unwrap())).into()),
        &lists,
    );
    folder.ok("export large.h5 -o large.root --threads 3");
    let stored = folder.open("large.h5").stream("S").unwrap().branch("b").unwrap();
    let exported = RootFile::open(folder.path("large.root")).unwrap().tree("S").unwrap();
    let all = 0..lists.len() as u64;
    assert!(
        exported.read(0, all.clone()).unwrap()
            == stored.reader(stored.ty()).unwrap().read(all).unwrap().array
    );

    for (name, condition) in
        [("dense", "b.event>=0"), ("sparse", "b.event%5000==3||b.event>140000&&b.event<145000")]
    {
        let [one, many] = [1, 5].map(|threads| {
            folder.ok(&format!(
                "export large.h5 -o {name}{threads}.parquet --threads {threads} --where {condition}"
            ));
            std::fs::read(folder.path(&format!("{name}{threads}.parquet"))).unwrap()
        });
        assert!(one == many, "{name}");
    }
    let sparse = "large.h5 --where b.event%5000==3||b.event>140000&&b.event<140900";
    folder.ok(&format!("export {sparse} -o sparse.root"));
    folder.ok(&format!("skim {sparse} -o sparse.h5"));
    assert_eq!(dump(folder.path("sparse.root"), "S"), dump(folder.path("sparse.h5"), "S"));
}

#[test]
fn what_cannot_be_written_is_refused_and_leaves_no_file() {
    let folder = Folder::new();
    let members = ["a.b", "a b"].map(|name| Field::new(name, Type::of::<u8>().unwrap()));
    folder.write_as("names.h5", None, Type::Struct(members.into()), &[(1u8, 2u8)]);
    folder.fails("export names.h5 -o names.root", &["stream S, branch b, member a b", "both be called a_b"]);
    folder.write_as("latin.h5", None, Type::String, &[vec![0xe9u8]]);
    folder.fails("export latin.h5 -o latin.parquet", &["latin.h5", "branch b: a string is not UTF-8"]);
    folder.fails("export latin.h5 -o latin.csv", &["latin.csv", ".root or .parquet"]);
    folder.fails("export latin.h5 -o latin.root --stream T", &["no stream \"T\""]);

    folder.ok("export latin.h5 -o latin.root");
    folder.fails("export latin.h5 -o latin.root", &["exists already"]);
    folder.fails("export latin.root -o latin.root --force", &["both an input and an output"]);
    folder.ok("export latin.h5 -o latin.root --force");
}

#[test]
fn a_write_that_fails_leaves_no_file() {
    let folder = Folder::new();
    folder.write_branch("noise.h5", None, &Vec::from_iter((0..100_000).map(|_| fastrand::u64(..))));
    for name in ["noise.root", "noise.parquet"] {
        let mut limited = Command::new("sh");
        limited.args([
            "-c",
            "ulimit -f 100; exec \"$0\" export noise.h5 -o $1",
            env!("CARGO_BIN_EXE_roo"),
            name,
        ]);
        let output = limited.current_dir(folder.path("")).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(1) && message.contains(&format!("{name}: File too large")),
            "{message}"
        );
        assert_eq!(folder.path("").read_dir().unwrap().count(), 1);
    }
}
