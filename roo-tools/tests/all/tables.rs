//! `roo ls`, `roo dump` and `roo query` on tables, and `roo query` on series.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

use hdf5_back::{Hdf5Back, Layout, NewFile, Options, RecBackend, Rows, Storage, Writer};
use serde::{Deserialize, Serialize};

/// Standard output on success, and standard error on status 1.
fn run(command: &str, file: &Path, more: &[&str]) -> Result<String, String> {
    let output = Command::new(env!("CARGO_BIN_EXE_roo")).arg(command).arg(file).args(more).output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    assert!(matches!(output.status.code(), Some(0 | 1)), "{}", text(&output.stderr));
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}

fn unxz(path: PathBuf) -> Vec<u8> {
    let mut bytes = Vec::new();
    liblzma::read::XzDecoder::new(fs::File::open(path).unwrap()).read_to_end(&mut bytes).unwrap();
    bytes
}

fn assert_dump(file: &Path, expected: PathBuf) {
    assert!(
        run("dump", file, &[]).unwrap() == String::from_utf8_lossy(&unxz(expected)),
        "{}",
        file.display()
    );
}

#[test]
fn a_dump_of_all_types_equals_cyclus_own() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../hdf5-back/tests/fixtures");
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, unxz(fixtures.join("all-types.h5.xz"))).unwrap();
    assert_dump(file.path(), fixtures.join("all-types.expected.jsonl.xz"));
}

#[test]
fn dumps_of_real_simulations_equal_cyclus_own() {
    let Some(data) = crate::peers::required("ROO_TEST_DATA") else { return };
    for name in ["recycle", "enrichment", "growth"] {
        let stem = data.join("cyclus/fixtures").join(name);
        assert_dump(&stem.with_extension("h5"), stem.with_extension("expected.jsonl.xz"));
    }
}

#[derive(Serialize, Deserialize)]
struct Item {
    index: i32,
    name: String,
    parts: Option<Vec<f32>>,
}

fn items() -> Vec<Item> {
    let item = |index, name: &str, parts| Item { index, name: name.into(), parts };
    vec![
        item(-7, "=1+1", None),
        item(20, "a,\"b\"\n", Some(vec![0.1, 2.0])),
        item(300, "Zürich", Some(vec![])),
    ]
}

fn table_of_items() -> tempfile::TempPath {
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    let mut back = Hdf5Back::append(&path).unwrap();
    back.notify(&[Rows::of("Items", &items()).unwrap()]).and_then(|()| back.close()).unwrap();
    path
}

#[test]
fn a_table_is_listed_and_dumped_in_part_and_stays_as_it_was() {
    let file = table_of_items();
    let before = fs::read(&file).unwrap();
    let listing = run("ls", &file, &[]).unwrap();
    assert!(
        listing.contains("table Items: 3 rows") && listing.contains("  parts  option<[f32]>\n"),
        "{listing}"
    );
    let json: serde_json::Value = serde_json::from_str(&run("ls", &file, &["--json"]).unwrap()).unwrap();
    assert_eq!(json["tables"][0]["columns"][1]["dbtype"], 5);

    let part = run("dump", &file, &["Items", "--entries", "1:2", "--branches", "index"]).unwrap();
    assert_eq!(part, "{\"table\":\"Items\",\"row\":{\"index\":20}}\n");
    assert!(run("dump", &file, &["Item"]).unwrap_err().contains("did you mean \"Items\"?"));
    assert!(run("dump", &file, &["--branches", "Name"]).unwrap_err().contains("did you mean \"name\"?"));
    assert!(fs::read(&file).unwrap() == before);
}

#[test]
fn a_query_prints_text_as_text_in_each_format() {
    let file = table_of_items();
    let query = |condition, format| run("query", &file, &["Items", "--where", condition, "--format", format]);
    let table = "index  name     parts\n   -7  =1+1\n   20  a,\"b\"\\n  [0.1,2.0]\n  300  Zürich   []\n";
    assert_eq!(run("query", &file, &["Items"]).unwrap(), table);
    assert_eq!(
        query("index < 99", "csv").unwrap(),
        "index,name,parts\n-7,'=1+1,\n20,\"a,\"\"b\"\"\n\",\"[0.1,2.0]\"\n"
    );
    assert_eq!(
        query("name == '=1+1'", "jsonl").unwrap(),
        "{\"index\":-7,\"name\":\"=1+1\",\"parts\":null}\n"
    );
    assert_eq!(query("-index > 99", "csv").unwrap(), "index,name,parts\n");
    let defined = [
        "Items",
        "--define",
        "index = 2 * index",
        "--define=n = len(parts)",
        "--where",
        "index > 99",
        "--format=csv",
    ];
    assert_eq!(run("query", &file, &defined).unwrap().lines().next(), Some("name,parts,index,n"));
    let unknown = query("indx > 1", "csv").unwrap_err();
    assert!(unknown.contains("table Items") && unknown.contains("\"indx\""), "{unknown}");
}

#[test]
fn a_query_on_a_series_of_lists_has_a_row_per_item() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("events.h5");
    let file = NewFile::create(&path, &Options::default()).unwrap();
    let stream = file.root().create_group("stream", "AOD").unwrap();
    for (name, layout) in [("split", Layout::Columns), ("un/split", Layout::Rows)] {
        let mut writer = Writer::with_storage(&stream, name, Storage { layout, chunk_bytes: None }).unwrap();
        writer.push_absent().and_then(|()| writer.push(&vec![])).unwrap();
        (0..2).try_for_each(|_| writer.push(&items())).and_then(|()| writer.finish()).unwrap();
    }
    file.close().unwrap();

    let query = |name, condition| run("query", &path, &[name, "--where", condition, "--format", "csv"]);
    for name in ["AOD/split", "AOD/un/split"] {
        let expected = "entry,_index,index,name,parts\n2,2,300,Zürich,[]\n3,2,300,Zürich,[]\n";
        assert_eq!(query(name, "index > 20").unwrap(), expected);
    }
    assert_eq!(query("AOD/un%2Fsplit/rows", "len(value) == 0").unwrap(), "value\n[]\n");
    assert!(query("AOD", "true").unwrap_err().contains("one of: split, un/split"));
}
