//! What `root-writer` writes, as `root-reader` reads it. The tests of `roo export` have ROOT and uproot read it.

use std::fs::File;
use std::io::{self, Cursor, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use roo_arrays::{Array, Field, Histogram, Type};
use root_reader::RootFile;
use root_writer::{Compression, Ntuple, Pages, RootWriter, Schema};

type Entry = (Vec<bool>, i64);

fn entries(numbers: Range<u64>) -> Array {
    let entry = |number: u64| {
        (Vec::from_iter((0..number % 23).map(|at| (number + at).is_multiple_of(7))), 9 - number as i64)
    };
    let mut array = Array::new(&Type::of::<Entry>().unwrap());
    array.push_all(&Vec::<Entry>::from_iter(numbers.map(entry))).unwrap();
    array
}

/// Writes one cluster, whose parts end at `cuts`, with the same entries in each of the `branches`.
fn write(path: &Path, branches: &[&str], cuts: &[u64]) -> u64 {
    let fields = Vec::from_iter(branches.iter().map(|name| Field::new(*name, Type::of::<Entry>().unwrap())));
    let schema = Schema::new(&fields).unwrap();
    let mut ntuple = Ntuple::new("a/b/Events", &schema);
    let mut columns = Vec::from_iter((0..ntuple.columns()).map(|_| Vec::new()));
    for part in cuts.windows(2) {
        let parts = schema.split(vec![entries(part[0]..part[1]); fields.len()]).unwrap();
        columns.iter_mut().zip(parts).for_each(|(column, part)| column.push(part));
    }
    let pages = columns.iter().map(|parts| Pages::encode(parts, Compression::Zstd).unwrap());
    let mut file = RootWriter::new(File::create(path).unwrap(), "test", Compression::Zstd).unwrap();
    file.add_cluster(&mut ntuple, cuts[cuts.len() - 1], pages.collect()).unwrap();
    file.add_ntuple(ntuple).unwrap();
    file.finish().unwrap().metadata().unwrap().len()
}

#[test]
fn pages_are_cut_wherever_the_parts_end() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("parts.root");
    // The bools, the offsets and the numbers each fill two pages.
    write(&path, &["x"], &[0, 1, 1, 70_000, 70_003, 140_001]);
    let tree = RootFile::open(&path).unwrap().tree("a/b/Events").unwrap();
    assert!(tree.read(0, 0..140_001).unwrap() == entries(0..140_001));
}

#[test]
fn equal_pages_are_stored_once() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("twins.root");
    let (one, two) = (write(&path, &["x"], &[0, 30_000]), write(&path, &["x", "y z"], &[0, 30_000]));
    assert!(two < one + 150, "{one} and {two}");
    let tree = RootFile::open(&path).unwrap().tree("a/b/Events").unwrap();
    assert!(tree.read(tree.find("y_z").unwrap(), 0..30_000).unwrap() == entries(0..30_000));
}

#[test]
fn names_that_a_directory_cannot_have_are_refused() {
    let mut file = RootWriter::new(Cursor::new(Vec::new()), "test", Compression::None).unwrap();
    let sum = Histogram::new([]).unwrap();
    file.add_histogram("a/b", &sum).unwrap();
    let long = "x".repeat(40_000);
    let cases = [
        ("a/b", "called b"),
        ("a", "called a"),
        ("a/b/c", "called b"),
        ("a;1", "semicolon"),
        ("a//c", "empty"),
    ];
    for (path, cause) in cases.into_iter().chain([(&*long, "too long")]) {
        let message = file.add_histogram(path, &sum).unwrap_err().to_string();
        assert!(message.starts_with(&format!("histogram {path}: ")) && message.contains(cause), "{message}");
    }
}

/// Refuses its first write.
struct Hiccup(bool);

impl Write for Hiccup {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if std::mem::replace(&mut self.0, true) {
            Ok(bytes.len())
        } else {
            Err(io::ErrorKind::StorageFull.into())
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Hiccup {
    fn seek(&mut self, _: SeekFrom) -> io::Result<u64> {
        Ok(0)
    }
}

#[test]
fn a_file_cannot_be_finished_after_a_failed_write() {
    let mut file = RootWriter::new(Hiccup(false), "test", Compression::None).unwrap();
    let large = Histogram::new([roo_arrays::Axis::regular(100_000, 0.0, 1.0)]).unwrap();
    assert!(file.add_histogram("large", &large).is_err());
    assert!(file.finish().is_err());
}
