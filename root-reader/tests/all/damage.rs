//! Bad files give errors that say where and why, and never a panic.

use std::fs;
use std::path::Path;

use root_reader::{Array, Error, RootFile};

use crate::support::{FIXTURES, corpus, fixture, open};

/// Reads every branch of the trees whose paths begin with `prefix`, from a file of these bytes.
fn read(bytes: &[u8], prefix: &str) -> Result<Vec<Array>, Error> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("bad é.root");
    fs::write(&path, bytes).unwrap();
    let file = RootFile::open(path)?;
    let mut arrays = Vec::new();
    for key in file.trees().filter(|key| key.path.starts_with(prefix)) {
        let tree = file.tree(&key.path)?;
        let branches: Vec<_> = (0..tree.branches().len()).collect();
        for entries in tree.ranges(&branches, 1 << 20) {
            for &branch in &branches {
                arrays.push(tree.read(branch, entries.clone())?);
            }
        }
    }
    Ok(arrays)
}

fn assert_says(error: Error, parts: &[&str]) {
    let message = error.to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}

fn positions<'a>(bytes: &'a [u8], pattern: &'a [u8]) -> impl Iterator<Item = usize> {
    (0..bytes.len()).filter(move |&at| bytes[at..].starts_with(pattern))
}

/// The results of reading `rounds` copies of a file, each with one bit flipped.
fn flipped(path: &Path, prefix: &str, rounds: usize) -> Vec<Result<Vec<Array>, Error>> {
    let (sound, mut random) = (fs::read(path).unwrap(), fastrand::Rng::with_seed(6));
    let round = |_| {
        let mut bytes = sound.clone();
        bytes[random.usize(..sound.len())] ^= 1 << random.u8(..8);
        read(&bytes, prefix)
    };
    (0..rounds).map(round).collect()
}

#[test]
fn other_files_are_refused_by_name() {
    for bytes in [&b""[..], b"root", b"root,stem,leaf\n1,2,3\n", b"\x89HDF\r\n\x1a\n"] {
        assert_says(read(bytes, "").unwrap_err(), &["bad é.root: not a ROOT file"]);
    }
    let missing = RootFile::open("absent.root").err().unwrap();
    assert!(missing.io_error().is_some());
    assert_says(missing, &["absent.root: "]);

    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe.root");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    assert_says(RootFile::open(pipe).err().unwrap(), &["pipe.root: not a regular file"]);
}

#[test]
fn what_is_not_there_is_an_error() {
    let file = RootFile::open(fixture("leaves.root")).unwrap();
    assert_says(file.tree("Flushed").err().unwrap(), &["leaves.root: no tree \"Flushed\"", "flushed"]);
    assert_says(open("leaves.root", "flushed").read(0, 20..25).unwrap_err(), &["branch o: entries 20..25"]);
}

#[test]
fn a_file_that_was_never_closed_says_so() {
    let mut bytes = fs::read(fixture("leaves.root")).unwrap();
    let directory = 100 + usize::from(u16::from_be_bytes([bytes[30], bytes[31]]));
    bytes[directory + 26..][..4].fill(0);
    assert_says(read(&bytes, "").unwrap_err(), &["bad é.root", "did not close it"]);
}

#[test]
fn every_truncation_is_noticed() {
    let mut random = fastrand::Rng::with_seed(6);
    for name in FIXTURES {
        let bytes = fs::read(fixture(name)).unwrap();
        for len in (0..20).map(|_| random.usize(5..bytes.len())).chain([5, 63, 64, bytes.len() - 1]) {
            assert_says(read(&bytes[..len], "").unwrap_err(), &["bad é.root: damaged: truncated"]);
        }
    }
}

#[test]
fn a_wrong_checksum_names_the_branch() {
    let sound = fs::read(fixture("leaves.root")).unwrap();
    for (codec, magic) in [("zlib", &b"ZL\x08"[..]), ("lzma", b"XZ\0"), ("lz4", b"L4\x01")] {
        // The key of a basket ends with its branch, its tree and 19 bytes of sizes.
        let mut blocks = positions(&sound, b"\x06values\x04tree").map(|name| name + 12 + 19);
        let block = blocks.find(|&block| sound[block..].starts_with(magic)).unwrap();
        let len = usize::from(u16::from_le_bytes([sound[block + 3], sound[block + 4]]));
        // Only the checksum changes, so the data still decompresses.
        let checksum = match codec {
            "zlib" => len - 1,
            "lzma" => len - 12 - 4 * (usize::from(sound[block + 9 + len - 8]) + 1) - 1,
            _ => 0,
        };
        let mut bytes = sound.clone();
        bytes[block + 9 + checksum] ^= 1;
        let place = format!("bad é.root, tree codecs/{codec}/tree, branch values: damaged: basket");
        assert_says(read(&bytes, "codecs").unwrap_err(), &[&place]);
    }
}

#[test]
fn a_flipped_bit_never_changes_an_rntuple() {
    let path = fixture("ntuples.root");
    let sound = read(&fs::read(&path).unwrap(), "plain").unwrap();
    let mut messages = String::new();
    for result in flipped(&path, "plain", 600) {
        match result {
            // A flip in the tree's name or class hides it.
            Ok(arrays) => assert!(arrays == sound || arrays.is_empty()),
            Err(error) => messages += &error.to_string(),
        }
    }
    for part in ["Header envelope", "Footer envelope", "PageList envelope", "page"] {
        assert!(messages.contains(&format!("{part}: wrong checksum")), "{part}");
    }
}

#[test]
fn a_changed_anchor_is_noticed() {
    let mut bytes = fs::read(fixture("ntuples.root")).unwrap();
    // The anchor's byte count, class version and format epoch; the minor version is for information only.
    let anchor = positions(&bytes, b"\x40\0\0\x42\0\x02\0\x01").next().unwrap();
    bytes[anchor + 11] ^= 1;
    assert_says(read(&bytes, "").unwrap_err(), &["tree plain: damaged: the anchor has a wrong checksum"]);
}

#[test]
fn a_record_past_the_size_limit_is_refused() {
    let mut bytes = fs::read(fixture("leaves.root")).unwrap();
    let basket = positions(&bytes, b"\x07TBasket\x06values").next().unwrap() - 34;
    bytes[basket + 6] = 0x7f;
    assert_says(read(&bytes, "codecs").unwrap_err(), &["branch values", "over the limit"]);
}

#[test]
fn flipped_bits_in_a_ttree_never_panic() {
    let uncompressed = corpus().map(|corpus| corpus.join("uproot-sample-6.20.04-uncompressed.root"));
    for path in [fixture("leaves.root"), fixture("objects.root")].into_iter().chain(uncompressed) {
        let errors: Vec<_> = flipped(&path, "", 100).into_iter().filter_map(Result::err).collect();
        assert!(errors.len() > 10, "{}", path.display());
        errors.into_iter().for_each(|error| assert_says(error, &["bad é.root"]));
    }
}
