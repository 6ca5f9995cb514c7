//! h5py and Awkward Array read what `roo dump` prints, for every kind of type.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use hdf5_back::{Compression, Layout, NewFile, Options, Storage, Type, Uuid, Writer};
use roo_scribes::store::{NewBranch, NewEventFile, NewStream, Records};
use roo_utils::Origin;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::peers::{required, stdout};

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Colour {
    Red,
    Green,
    Blue,
}

#[derive(Serialize, Deserialize)]
enum Shape {
    Point,
    Circle(f32),
    Line(i8, Option<String>),
    Painted { colour: Colour, inner: Only },
}

#[derive(Serialize, Deserialize)]
enum Only {
    Value(u16),
}

/// Its names are those that the datasets would otherwise take.
#[derive(Serialize, Deserialize)]
struct Clashing {
    present: Option<u8>,
    entries: Vec<Vec<Colour>>,
    #[serde(rename = "a/b-data %é")]
    odd: bool,
    nothing: Empty,
}

#[derive(Serialize, Deserialize)]
struct Empty {}

fn colour(n: u8) -> Colour {
    [Colour::Red, Colour::Green, Colour::Blue][usize::from(n % 3)]
}

fn shape(n: u8) -> Shape {
    match n % 4 {
        0 => Shape::Point,
        1 => Shape::Circle(f32::from(n) / 7.0),
        2 => Shape::Line(-(n as i8), maybe(n, text(n))),
        _ => Shape::Painted { colour: colour(n), inner: Only::Value(n.into()) },
    }
}

fn text(n: u8) -> String {
    format!("é\"\n{n}").repeat(usize::from(n % 3))
}

fn maybe<T>(n: u8, value: T) -> Option<T> {
    (n % 3 != 1).then_some(value)
}

fn few<T, C: FromIterator<T>>(n: u8, item: impl Fn(u8) -> T) -> C {
    (n..n + n % 4).map(item).collect()
}

struct Kinds {
    stream: NewStream,
    branches: Vec<NewBranch>,
    entries: u8,
}

impl Kinds {
    /// Adds a full branch and one with absent entries. Chunks are so small that every column has several.
    fn add<T: Serialize + DeserializeOwned>(&mut self, name: &str, value: impl Fn(u8) -> T) {
        for (name, has_gaps) in [(name.to_owned(), false), (format!("{name}_with_gaps"), true)] {
            let storage = Storage { chunk_bytes: Some(16), ..Storage::default() };
            let mut branch =
                self.stream.create_branch(&name, Type::of::<T>().unwrap(), storage, None).unwrap();
            branch.set_origins(&Origin::new(&name), &[]);
            for n in 0..self.entries {
                match has_gaps && n % 5 == 2 {
                    true => branch.writer().push_absent().unwrap(),
                    false => branch.writer().push_with(|array| array.push(&value(n))).unwrap(),
                }
            }
            self.branches.push(branch);
        }
    }

    fn write(mut self) -> usize {
        self.add("signed", |n| {
            (-(n as i8), -300 * i16::from(n), i32::MIN + i32::from(n), i64::MIN + i64::from(n))
        });
        self.add("unsigned", |n| {
            (n, u16::MAX - u16::from(n), u32::MAX - u32::from(n), u64::MAX - u64::from(n))
        });
        self.add("wide", |n| (-(i128::from(n) << 70) - 1, u128::MAX - u128::from(n)));
        self.add("single", |n| [f32::NAN, f32::NEG_INFINITY, -0.0, 0.1][usize::from(n % 4)] * f32::from(n));
        self.add("double", |n| 1.7f64.powi(i32::from(n) * 9 - 200));
        self.add("flag", |n| n % 3 == 0);
        self.add("letter", |n| ['a', 'é', '粒'][usize::from(n % 3)]);
        self.add("text", text);
        self.add("bytes", |n| ByteBuf::from(few::<_, Vec<_>>(n, |n| n.wrapping_mul(77))));
        self.add("uuid", |n| Uuid::from_u128(u128::MAX / (u128::from(n) + 1)));
        self.add("matrix", |n| [[n, 1], [2, n], [n, n]]);
        self.add("no_items", |_| [0u8; 0]);
        self.add("unit", |_| ());
        self.add("units", |n| few::<_, Vec<_>>(n, |_| ()));
        self.add("nested", |n| few::<_, Vec<_>>(n, |n| few::<_, Vec<_>>(n, |n| maybe(n, text(n)))));
        self.add("set", |n| few::<_, BTreeSet<_>>(n, |n| n));
        self.add("map", |n| few::<_, BTreeMap<_, _>>(n, |n| (text(n), few::<_, Vec<_>>(n, shape))));
        self.add("option", |n| maybe(n, n));
        self.add("twice", |n| maybe(n, maybe(n / 3, n)));
        self.add("colour", colour);
        self.add("optional_colour", |n| maybe(n / 2, colour(n)));
        self.add("shape", shape);
        self.add("optional_shape", |n| (maybe(n, shape(n)), maybe(n, Uuid::max())));
        self.add("clashing", |n| Clashing {
            present: maybe(n, n),
            entries: few(n, |n| few(n, colour)),
            odd: n % 2 == 0,
            nothing: Empty {},
        });
        let values = self.branches.len() * usize::from(self.entries);
        self.stream.add_entries(self.entries.into(), None);
        self.stream.finish(self.branches).unwrap();
        values
    }
}

#[test]
fn python_reads_every_type_as_dump_prints_it() {
    let Some(python) = required("ROO_PYTHON") else { return };
    let (folder, mut values) = (tempfile::tempdir().unwrap(), 0);
    let mut check = Command::new(python);
    check.args(["tests/python/same_as_dump.py", env!("CARGO_BIN_EXE_roo")]);
    for compression in [Compression::Zstd, Compression::Deflate, Compression::None] {
        let path = folder.path().join(format!("{compression}.h5"));
        let mut file = NewEventFile::create(&path, &Options { compression, ..Options::default() }).unwrap();
        for (name, entries) in [("Full", 50), ("Single", 1), ("Empty", 0)] {
            values +=
                Kinds { stream: file.create_stream(name).unwrap(), branches: Vec::new(), entries }.write();
        }
        file.seal(&Records::default()).unwrap().publish().unwrap();
        check.arg(path);
    }
    assert_eq!(stdout(&mut check).trim(), values.to_string());
}

#[test]
fn python_reads_rows_as_the_manual_says() {
    #[derive(Serialize, Deserialize)]
    struct Row {
        run: u8,
        text: String,
        nested: Vec<Vec<String>>,
        pair: [Vec<f32>; 2],
    }
    let Some(python) = required("ROO_PYTHON") else { return };
    let row = |n| Row {
        run: n,
        text: text(n % 7),
        nested: few(n, |n| few(n, text)),
        pair: [few(n, f32::from), vec![0.5]],
    };
    let (folder, rows) = (tempfile::tempdir().unwrap(), Vec::from_iter((0..30).map(row)));
    let path = folder.path().join("rows.h5");
    let file = NewFile::create(&path, &Options::default()).unwrap();
    let storage = Storage { layout: Layout::Rows, chunk_bytes: Some(64) };
    let mut writer = Writer::with_storage(file.root(), "data", storage).unwrap();
    rows.iter().for_each(|row| writer.push(row).unwrap());
    writer.finish().and_then(|()| file.close()).unwrap();

    let manual = std::fs::read_to_string("../docs/python.md").unwrap();
    let code = manual.split("```").find(|block| block.contains("def read_rows")).unwrap();
    let script = format!(
        "import h5py, hdf5plugin, json, sys{}print(json.dumps(read_rows(sys.argv[1], 'data')))",
        code.strip_prefix("python").unwrap()
    );
    let printed = stdout(Command::new(python).args(["-c", &script]).arg(path));
    assert_eq!(serde_json::from_str::<serde_json::Value>(&printed).unwrap(), serde_json::json!(rows));
}
