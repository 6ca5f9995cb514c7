//! The commands refuse a file that claims too much: quickly, in little memory, and by name.

use std::fs;
use std::path::Path;
use std::process::Command;

use hdf5_back::{Array, Layout, Options, Storage, Type};
use roo_fuzz::claims::{Claim, DESCRIBED, STORED, assert_refuses, capped};
use roo_fuzz::forge;
use roo_scribes::store::{NewEventFile, Records};
use roo_utils::Origin;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::peers::stdout;

const READING: [&str; 3] = [
    "dump bad.h5 --threads 2",
    "verify bad.h5 --threads 2",
    "skim bad.h5 --where true -o out.h5 --threads 2",
];
const MERGE: &str = "merge bad.h5 -o out.h5 --threads 2";
const LS: &str = "ls bad.h5";

fn roo(folder: &Path, line: &str) -> Command {
    let mut command = capped(env!("CARGO_BIN_EXE_roo"));
    command.args(line.split(' ')).current_dir(folder);
    command
}

/// Writes the stream `AOD` with the branch `list`.
fn write<T: Serialize + DeserializeOwned>(path: &Path, layout: Layout, values: &[T]) {
    let options = Options { compression: hdf5_back::Compression::None, ..Options::default() };
    let (mut file, ty) = (NewEventFile::create(path, &options).unwrap(), Type::of::<T>().unwrap());
    let (mut stream, mut array) = (file.create_stream("AOD").unwrap(), Array::new(&ty));
    let mut branch = stream.create_branch("list", ty, Storage { layout, chunk_bytes: None }, None).unwrap();
    array.push_all(values).unwrap();
    branch.set_origins(&Origin::new("list"), &[]);
    branch.writer().append(&array).unwrap();
    stream.add_entries(values.len() as u64, Some(7));
    stream.finish([branch]).unwrap();
    file.seal(&Records::default()).unwrap().publish().unwrap();
}

fn check(claims: &[Claim], lines: &[&str]) {
    let folder = tempfile::tempdir().unwrap();
    let [sound, bad, out] = ["sound.h5", "bad.h5", "out.h5"].map(|name| folder.path().join(name));
    write(&sound, Layout::Columns, &[vec![1.5, 2.5], vec![], vec![3.5]]);
    // The cap leaves room for the work itself.
    fs::copy(&sound, &bad).unwrap();
    for line in lines {
        stdout(&mut roo(folder.path(), line));
        fs::remove_file(&out).ok();
    }
    for claim in claims {
        fs::copy(&sound, &bad).unwrap();
        (claim.forge)(&bad);
        for line in lines {
            assert_refuses(&mut roo(folder.path(), line), claim.name, "bad.h5", claim.error);
            assert!(!out.exists());
        }
    }
}

#[test]
fn a_description_past_a_limit_is_refused_by_every_command() {
    check(DESCRIBED, &[&READING[..], &[MERGE, LS]].concat());
}

#[test]
fn data_that_is_only_claimed_takes_no_memory() {
    check(STORED, &[&READING[..], &[MERGE]].concat());
}

/// An unsplit branch stores equal values once, so a small file can hold an entry of gigabytes.
#[test]
fn an_entry_that_outgrows_the_memory_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut texts) = (folder.path().join("bad.h5"), vec![String::new(); 2000]);
    texts[0] = "x".repeat(1 << 20);
    write(&path, Layout::Rows, &[texts]);
    forge::alter(&path, "AOD/list/VectorString-data", |numbers| numbers[16..].fill(0));
    for line in READING.into_iter().chain([MERGE]) {
        assert_refuses(
            &mut roo(folder.path(), line),
            line,
            "bad.h5",
            ", stream AOD, branch list*: out of memory",
        );
    }
}

#[test]
fn what_could_not_be_read_is_not_written() {
    let folder = tempfile::tempdir().unwrap();
    let blanks = |len| Array::Record { len, fields: Vec::new() };
    let list = Array::List { offsets: vec![0, 1 << 25], items: blanks(1 << 25).into() };
    for (ty, values, cause) in [
        (Type::list(Type::UNIT), list, "items that hold nothing"),
        (Type::UNIT, blanks(1 << 41), "over the limit"),
    ] {
        let mut file = NewEventFile::create(folder.path().join("out.h5"), &Options::default()).unwrap();
        let mut branch =
            file.create_stream("S").unwrap().create_branch("b", ty, Storage::default(), None).unwrap();
        let error = branch.writer().append(&values).unwrap_err().to_string();
        assert!(error.contains("out.h5, stream S, branch b: ") && error.contains(cause), "{error}");
    }
}

/// In a seed of the fuzzer's: the bytes `old`, first found behind `after`, become `new`.
struct Patch<'a> {
    after: &'a [u8],
    old: &'a [u8],
    new: &'a [u8],
}

#[track_caller]
fn check_import(seed: &str, patches: &[Patch], error: &str) {
    let mut bytes =
        fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../checks/fuzz/seeds").join(seed)).unwrap();
    for Patch { after, old, new } in patches {
        let find =
            |from: usize, wanted| (from..bytes.len()).find(|&at| bytes[at..].starts_with(wanted)).unwrap();
        let at = find(find(0, after) + after.len(), old);
        bytes[at..][..new.len()].copy_from_slice(new);
    }
    forge::sign_rntuple(&mut bytes);
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("bad.root"), bytes).unwrap();
    assert_refuses(&mut roo(folder.path(), "import bad.root out.h5 --threads 2"), seed, "bad.root", error);
}

#[test]
fn an_rntuple_that_claims_too_much_is_refused() {
    let check = |patches: &[(&[u8], u64, u64)], error| {
        let numbers = Vec::from_iter(patches.iter().map(|patch| [patch.1, patch.2].map(u64::to_le_bytes)));
        let patches =
            patches.iter().zip(&numbers).map(|(&(after, ..), [old, new])| Patch { after, old, new });
        check_import("rntuple/small.root", &Vec::from_iter(patches), error);
    };
    // The size of a cluster's record, and its first entry.
    let last_cluster = &[24u64, 3].map(u64::to_le_bytes).concat();
    check(
        &[(last_cluster, 2, 1 << 50)],
        ", tree t: unsupported: * entries are over the limit of 1099511627776",
    );
    check(
        &[(last_cluster, 2, 1 << 30)],
        ", tree t, branch text: *a column has 2 elements instead of 1073741824",
    );
    // The last offset of the first page.
    let offsets = &[&b"RBlob\0\0"[..], &[0; 8], &1u64.to_le_bytes()].concat();
    check(&[(offsets, 3, 1 << 30)], ", tree t, branch text: *a column ends before its element 1073741824");
    check(&[(offsets, 3, 1 << 40)], ", tree t, branch text: unsupported: one read takes over");
    // The length of an array that was added late, and the number of zeros before it.
    let late = b"std::array<double,3>";
    let unstored = ", tree t, branch late: unsupported: values that are not stored are over the limit";
    check(&[(late, 3, 1 << 26), (late, 9, 1 << 62)], unstored);
    // The position of the second page list.
    check(&[(late, 3042, 2057)], ", tree t: damaged: the footer names a page list twice");
    // The number of fields, with the low half of the size of the first.
    check(&[(b"ROOT v6", 0x37_0000_0010, 0x37_ffff_ffff)], ", tree t: damaged: 8 bytes are due");
}

#[test]
fn a_ttree_that_claims_too_much_is_refused() {
    let check =
        |after, old, new, error| check_import("ttree/leaves.root", &[Patch { after, old, new }], error);
    let (tree, most) = (b"\x05TTree\x01t", &i32::MAX.to_be_bytes());
    let (three, many) = (&3u64.to_be_bytes(), &(1u64 << 62).to_be_bytes());
    check(tree, three, many, ", tree t: unsupported: * entries are over the limit of 1099511627776");
    // The tree's list of leaves.
    let (leaves, same) = (b"\0\0\x01\xb3\0\0\x03\xa5", &b"\0\0\x01\xb3".repeat(6));
    check(tree, leaves, same, ", tree t: damaged: an object is listed over 3 times");
    // The number of entries in a basket, and the length of a vector.
    check(
        b"TBasket\x01n",
        b"\0\0\0\x03",
        most,
        ", tree t, branch n: *it has 2147483647 entries instead of 3",
    );
    check(
        b"TBasket\x04deep",
        b"\0\0\0\x02\0\x05\0\x06",
        most,
        ", tree t, branch deep: *4294967294 bytes are due",
    );
}

/// The address space that 64 threads reserve once ended the process.
#[test]
fn threads_are_fewer_where_memory_is_limited() {
    let folder = super::Folder::new();
    folder.write_branch("a", None, &Vec::from_iter(0..3_000_000u64));
    let mut verify = std::process::Command::new("sh");
    verify.args(["-c", r#"ulimit -v 2000000 && exec "$0" verify a --threads 64"#, env!("CARGO_BIN_EXE_roo")]);
    assert_eq!(crate::peers::stdout(verify.current_dir(&folder.0)), "ok: 1 file\n");
}
