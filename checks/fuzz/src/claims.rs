//! Small event files that claim too much, with every checksum right. The tools and the jobs are tested on each.

use std::path::Path;
use std::process::Command;

use hdf5::Dataset;
use serde_json::{Value, json};

use crate::forge;

/// A change to the stream `AOD` of a file, whose first branch `list` holds a split list in each of its few entries.
pub struct Claim {
    /// What is claimed.
    pub name: &'static str,
    /// Makes the change.
    pub forge: fn(&Path),
    /// What the error says after the name of the file. `*` stands for any text, and `|` parts alternatives.
    pub error: &'static str,
}

const LIST: &str = "AOD/list";

/// Claims that are refused before any data is read.
pub const DESCRIBED: &[Claim] = &[
    Claim {
        name: "entries",
        forge: |path| claim_entries(path, u64::MAX),
        error: ", stream AOD: 18446744073709551615 entries are over the limit of 1099511627776",
    },
    Claim {
        name: "entries of a branch",
        forge: |path| set(path, LIST, "schema", "/entries", json!(1u64 << 41)),
        error: ", stream AOD, branch list: 2199023255552 entries are over the limit",
    },
    Claim {
        name: "values",
        forge: |path| set(path, LIST, "schema", "/values", json!(u64::MAX)),
        error: ", stream AOD, branch list: it has more values than entries",
    },
    Claim {
        name: "streams",
        forge: |path| set(path, ".", "events", "/streams", names(65_537)),
        error: ": 65537 streams are over the limit of 65536",
    },
    Claim {
        name: "branches",
        forge: |path| set(path, "AOD", "stream", "/branches", names(65_537)),
        error: ", stream AOD: 65537 branches are over the limit of 65536",
    },
    Claim {
        name: "one branch many times",
        forge: |path| set(path, "AOD", "stream", "/branches", json!(vec!["list"; 60_000])),
        error: ", stream AOD: list is listed twice",
    },
    Claim {
        name: "a long name",
        forge: |path| set(path, "AOD", "stream", "/branches/0", json!("n".repeat(4097))),
        error: ", stream AOD: the names of branches have at most 4096 bytes",
    },
    Claim {
        name: "a run past the end",
        forge: |path| set(path, "AOD", "stream", "/runs", json!([{"from": u64::MAX, "run": 7}])),
        error: ", stream AOD: its runs do not ascend",
    },
    Claim {
        name: "identities",
        forge: |path| set(path, "AOD", "stream", "/pieces/0/last", json!(u64::MAX)),
        error: ", stream AOD: its identities do not fit",
    },
    Claim {
        name: "a span past the end",
        forge: |path| set(path, LIST, "branch", "/spans/0/from", json!(u64::MAX)),
        error: ", stream AOD, branch list: its spans do not ascend",
    },
    Claim {
        name: "targets",
        forge: |path| set(path, LIST, "branch", "/spans/0/targets", json!(vec![(); 257])),
        error: ", stream AOD, branch list: a branch refers to at most 256 collections",
    },
    Claim {
        name: "fields",
        forge: |path| claim_type(path, json!({"tuple": vec!["char"; 65_536]})),
        error: ", stream AOD, branch list: a type has at most 65536 fields",
    },
    Claim {
        name: "a long field name",
        forge: |path| claim_type(path, json!({"struct": [{"name": "n".repeat(1025), "type": "char"}]})),
        error: ", stream AOD, branch list: a field's name has at most 1024 bytes",
    },
    Claim {
        name: "a long array",
        forge: |path| claim_type(path, json!({"array": [{"array": ["char", 1 << 16]}, 1 << 16]})),
        error: ", stream AOD, branch list: a fixed array has at most 2147483648 items",
    },
    Claim {
        name: "a deep type",
        forge: |path| claim_type(path, (0..32).fold(json!("char"), |ty, _| json!({"option": ty}))),
        error: ", stream AOD, branch list: types nest at most 32 deep",
    },
    Claim {
        name: "a deep description",
        forge: |path| {
            let ty = r#"{"option":"#.repeat(100_000) + r#""char""# + &"}".repeat(100_000);
            forge::describe(path, LIST, "schema", &format!(r#"{{"type":{ty}}}"#));
        },
        error: ", stream AOD, branch list, attribute schema: recursion limit exceeded",
    },
    Claim {
        name: "a large description",
        forge: |path| {
            let (group, text) = (
                forge::without_attribute(path, LIST, "branch"),
                hdf5::types::TypeDescriptor::FixedAscii(129 << 20),
            );
            group.new_attr_builder().empty_as(&text).create("branch").unwrap();
        },
        error: ", stream AOD, branch list, attribute branch: a description has at most 128 MiB",
    },
];

/// Claims that show when the entries are read.
pub const STORED: &[Claim] = &[
    Claim {
        name: "entries that are not there",
        forge: |path| claim_entries(path, 1 << 40),
        error: ", stream AOD, branch *, dataset *: * elements are needed, but it has",
    },
    Claim {
        name: "a list of gigabytes",
        forge: |path| claim_items(path, 1 << 30),
        error: ", stream AOD, branch list, dataset *: * elements are needed, but it has",
    },
    Claim {
        name: "a list past the limit",
        forge: |path| claim_items(path, i64::MAX),
        error: ", stream AOD, branch list: more than 16 GiB|, stream AOD, branch list, dataset *: * elements are needed",
    },
    Claim {
        name: "a negative offset",
        forge: |path| claim_items(path, i64::MIN),
        error: ", stream AOD, branch list, dataset entries-offsets: the offsets do not ascend",
    },
    Claim {
        name: "a list of gigabytes, in chunks that are missing",
        forge: |path| claim_columns(path, 1 << 30, 1 << 22),
        error: ", stream AOD, branch list, dataset *, chunk 0: ",
    },
    Claim {
        name: "more chunks than the file has bytes",
        forge: |path| claim_columns(path, 1 << 39, 8),
        error: ", stream AOD, branch list, dataset *: * chunks cannot be in a file of",
    },
    Claim {
        name: "a large chunk",
        forge: |path| claim_columns(path, 1 << 30, 1 << 28),
        error: ", stream AOD, branch list, dataset *: not in chunks of up to 67108864 bytes",
    },
    Claim {
        name: "a long list of nothing",
        forge: |path| {
            claim_items(path, 1 << 33);
            claim_type(path, json!({"seq": ["vector", {"tuple": []}]}));
        },
        error: ", stream AOD, branch list: *items that hold nothing|, stream AOD, branch list: * was edited",
    },
    Claim {
        name: "a long array of nothing",
        forge: |path| claim_type(path, json!({"array": [{"array": [{"scalar": "f64"}, 0]}, 1u64 << 31]})),
        error: ", stream AOD, branch list: *items that hold nothing|, stream AOD, branch list: * was edited",
    },
];

/// `program`, held to 1 GB of address space and 10 s of processor time.
pub fn capped(program: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -v 976562 && ulimit -t 10 && exec "$0" "$@""#, program]);
    command
}

/// Runs `command`, which must fail in an orderly way and say `error`, as in a [`Claim`], of `file`.
#[track_caller]
pub fn assert_refuses(command: &mut Command, what: &str, file: &str, error: &str) {
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
    let says = |line: &str, pattern: &str| {
        (file.to_owned() + pattern)
            .split('*')
            .try_fold(line, |rest, part| Some(rest.split_once(part)?.1))
            .is_some()
    };
    let is_said = text.lines().any(|line| error.split('|').any(|pattern| says(line, pattern)));
    assert!(
        output.status.code() == Some(1) && is_said,
        "{what}: {command:?}: {}\n{text:.2000}",
        output.status
    );
}

fn names(count: usize) -> Value {
    (0..count).map(|number| number.to_string()).collect()
}

fn set(path: &Path, group: &str, name: &str, pointer: &str, value: Value) {
    let mut description = forge::description(path, group, name);
    *description.pointer_mut(pointer).unwrap() = value;
    forge::describe(path, group, name, &description.to_string());
}

fn claim_type(path: &Path, ty: Value) {
    set(path, LIST, "schema", "/type", ty);
}

fn claim_entries(path: &Path, entries: u64) {
    set(path, "AOD", "stream", "/entries", entries.into());
    set(
        path,
        "AOD",
        "stream",
        "/pieces",
        json!([{"birth": 0, "entries": entries, "first": 0, "last": entries - 1}]),
    );
    for branch in forge::description(path, "AOD", "stream")["branches"].as_array().unwrap() {
        for count in ["/entries", "/values"] {
            set(path, &format!("AOD/{}", branch.as_str().unwrap()), "schema", count, entries.into());
        }
    }
}

/// Gives the first list `items` items, and the others none.
fn claim_items(path: &Path, items: i64) {
    let list = forge::open(path).group(LIST).unwrap();
    let len = list.dataset("entries-offsets").unwrap().size();
    let mut offsets = vec![items; len];
    offsets[0] = 0;
    replace(&list, "entries-offsets", len, len).write_raw(&offsets).unwrap();
}

/// Gives the first list `items` items, and each of their columns that length, but no data.
fn claim_columns(path: &Path, items: usize, chunk_len: usize) {
    claim_items(path, items as i64);
    let list = forge::open(path).group(LIST).unwrap();
    for name in list.member_names().unwrap().iter().filter(|name| *name != "entries-offsets") {
        replace(&list, name, items + usize::from(name.ends_with("-offsets")), chunk_len);
    }
}

/// Puts a dataset of the same type, with nothing written, in the place of `name`.
fn replace(group: &hdf5::Group, name: &str, len: usize, chunk_len: usize) -> Dataset {
    let element = group.dataset(name).unwrap().dtype().unwrap().to_descriptor().unwrap();
    group.unlink(name).unwrap();
    group
        .new_dataset_builder()
        .empty_as(&element)
        .fletcher32()
        .chunk(chunk_len)
        .shape(len)
        .create(name)
        .unwrap()
}
