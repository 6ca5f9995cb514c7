//! Past 2^32 values in a column, and past 4 GB in a file. They take minutes and 9 GB of disk, and so are ignored:
//! `cargo xtask stress huge` runs them.

use std::ops::Range;
use std::path::Path;

use hdf5_back::{Array, ArrayReader, Layout, Options, Scalar, Storage, Type};
use roo_scribes::EventFile;
use roo_scribes::store::{NewEventFile, Records};
use roo_utils::Origin;
use xxhash_rust::xxh3::xxh3_64;

use crate::peers::{required, stdout};
use crate::roo;

const MARK: u64 = 1 << 32;

/// A stream of one branch, whose entries follow from their numbers.
struct Sample {
    stream: &'static str,
    ty: Type,
    layout: Layout,
    values: fn(Range<u64>) -> Array,
    /// Entries that are written or compared together.
    block: u64,
}

fn hash(number: u64) -> u64 {
    xxh3_64(&number.to_le_bytes())
}

/// Lists of about 8 kB of bytes that do not compress.
fn noise(stream: &'static str, layout: Layout) -> Sample {
    let values = |numbers: Range<u64>| {
        let (mut offsets, mut bytes) = (vec![0], Vec::new());
        for number in numbers {
            (0..1024 + number % 3).for_each(|word| bytes.extend(hash(number << 11 | word).to_le_bytes()));
            offsets.push(bytes.len() as i64);
        }
        Array::List { offsets, items: Array::Scalars(Scalar::U8, bytes.into()).into() }
    };
    Sample { stream, ty: Type::list(Type::Scalar(Scalar::U8)), layout, values, block: 100 }
}

/// A byte that changes every 64 entries, and is 255 only just past the mark.
fn flags() -> Sample {
    let values = |numbers: Range<u64>| {
        let flag = |number| if number == MARK + 5 { 255 } else { (hash(number / 64) % 255) as u8 };
        let mut bytes = Vec::new();
        for start in (numbers.start / 64 * 64..numbers.end).step_by(64) {
            let run = start.max(numbers.start)..numbers.end.min(start + 64);
            match run.contains(&(MARK + 5)) {
                true => bytes.extend(run.map(flag)),
                false => bytes.resize(bytes.len() + run.count(), flag(start)),
            }
        }
        Array::Scalars(Scalar::U8, bytes.into())
    };
    Sample { stream: "Flags", ty: Type::Scalar(Scalar::U8), layout: Layout::Columns, values, block: 1 << 20 }
}

impl Sample {
    fn blocks(&self, numbers: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        numbers
            .clone()
            .step_by(self.block as usize)
            .map(move |start| start..numbers.end.min(start + self.block))
    }

    fn reader(&self, path: &Path) -> ArrayReader {
        let stream = EventFile::open(path, &Options::default()).unwrap().stream(self.stream).unwrap();
        stream.branch("b").unwrap().series().unwrap().reader(&self.ty).unwrap()
    }

    /// Reads every entry in order, and then single ones at random: anywhere, and among the last `tail`.
    fn check(&self, path: &Path, numbers: Range<u64>, tail: u64) {
        let (mut reader, len) = (self.reader(path), numbers.end - numbers.start);
        assert_eq!(reader.series().entries(), len);
        let expected =
            |entries: Range<u64>| (self.values)(numbers.start + entries.start..numbers.start + entries.end);
        for entries in self.blocks(0..len) {
            assert!(reader.read(entries.clone()).unwrap() == expected(entries.clone()), "{entries:?}");
        }
        for entry in (0..1000).map(|draw| len - 1 - hash(draw) % if draw % 2 == 0 { len } else { tail }) {
            let (array, at) = reader.entry(entry).unwrap().unwrap();
            assert_eq!(array.value_bytes(at), expected(entry..entry + 1).value_bytes(0), "{entry}");
        }
    }
}

/// Writes the streams one after the other.
fn write(path: &Path, streams: &[(&Sample, Range<u64>)]) {
    let mut file = NewEventFile::create(path, &Options::default()).unwrap();
    for (sample, numbers) in streams {
        let (mut stream, storage) = (
            file.create_stream(sample.stream).unwrap(),
            Storage { layout: sample.layout, chunk_bytes: None },
        );
        let mut branch = stream.create_branch("b", sample.ty.clone(), storage, None).unwrap();
        branch.set_origins(&Origin::new("b"), &[]);
        sample
            .blocks(numbers.clone())
            .for_each(|block| branch.writer().append(&(sample.values)(block)).unwrap());
        stream.add_entries(numbers.end - numbers.start, Some(7));
        stream.finish([branch]).unwrap();
    }
    file.seal(&Records::default()).unwrap().publish().unwrap();
}

/// A folder on the build's disk, as the system's temporary one may be in memory.
fn folder() -> tempfile::TempDir {
    tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap()
}

fn run(folder: &Path, line: &str) -> String {
    stdout(roo().args(line.split(' ')).current_dir(folder))
}

/// Writes 1000 entries of `large` to one file and the rest to another, with small streams behind them, and merges both.
fn write_and_merge(folder: &Path, large: &Sample, len: u64, tail: u64) {
    let (split, unsplit) = (noise("Split", Layout::Columns), noise("Unsplit", Layout::Rows));
    write(&folder.join("first.h5"), &[(large, 0..1000), (&split, 0..2), (&unsplit, 0..2)]);
    write(&folder.join("rest.h5"), &[(large, 1000..len), (&split, 2..9), (&unsplit, 2..9)]);
    run(folder, "merge first.h5 rest.h5 -o all.h5");
    for (name, start, small_start) in [("rest.h5", 1000, 2), ("all.h5", 0, 0)] {
        large.check(&folder.join(name), start..len, tail);
        [&split, &unsplit].iter().for_each(|small| small.check(&folder.join(name), small_start..9, 1));
        run(folder, &format!("verify {name}"));
    }
}

fn check_noise(layout: Layout) {
    // Each entry has at least 8192 bytes, so the last 9000 lie past the mark in both files.
    let folder = folder();
    write_and_merge(folder.path(), &noise("Noise", layout), MARK / 8192 + 10_000, 9000);
    assert!(
        ["rest.h5", "all.h5"].iter().all(|name| folder.path().join(name).metadata().unwrap().len() > MARK)
    );
}

#[test]
#[ignore = "huge"]
fn a_column_of_over_2_32_values_in_a_file_of_over_4_gb_works() {
    check_noise(Layout::Columns);
}

#[test]
#[ignore = "huge"]
fn an_unsplit_branch_of_over_4_gb_works() {
    check_noise(Layout::Rows);
}

#[test]
#[ignore = "huge"]
fn a_stream_of_over_2_32_entries_works() {
    let folder = folder();
    write_and_merge(folder.path(), &flags(), MARK + (1 << 22), 1 << 21);
    let line = |entry| format!("{{\"stream\":\"Flags\",\"entry\":{entry},\"branches\":{{\"b\":255}}}}\n");
    assert_eq!(
        run(folder.path(), &format!("dump all.h5 Flags --entries {}:{}", MARK + 5, MARK + 6)),
        line(MARK + 5)
    );
    run(folder.path(), "skim all.h5 --streams Flags --where b==255 -o one.h5");
    assert_eq!(run(folder.path(), "dump one.h5"), line(0));
}

#[test]
#[ignore = "huge"]
fn a_root_file_of_over_4_gb_is_imported() {
    let (Some(python), folder) = (required("ROO_PYTHON"), folder()) else { return };
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/python/huge_root.py");
    stdout(std::process::Command::new(python).args([script, "huge.root"]).current_dir(&folder));
    assert!(folder.path().join("huge.root").metadata().unwrap().len() > MARK);
    run(folder.path(), "import huge.root huge.h5");
    let values =
        |numbers: Range<u64>| Array::Scalars(Scalar::U64, numbers.flat_map(u64::to_le_bytes).collect());
    for (stream, len) in [("Tree", 520 << 20), ("Ntuple", 1000)] {
        let sample =
            Sample { stream, ty: Type::Scalar(Scalar::U64), layout: Layout::Columns, values, block: 1 << 17 };
        sample.check(&folder.path().join("huge.h5"), 0..len, len / 100);
    }
}

#[test]
#[ignore = "huge"]
fn an_export_of_over_4_gb_is_read_by_roo_and_by_uproot() {
    let (Some(python), folder) = (required("ROO_PYTHON"), folder()) else { return };
    let (sample, len) = (noise("Noise", Layout::Columns), MARK / 8192 + 10_000);
    write(&folder.path().join("huge.h5"), &[(&sample, 0..len)]);
    run(folder.path(), "export huge.h5 -o huge.root");
    assert!(folder.path().join("huge.root").metadata().unwrap().len() > MARK);

    let tree = root_reader::RootFile::open(folder.path().join("huge.root")).unwrap().tree("Noise").unwrap();
    assert_eq!(tree.entries(), len);
    for entries in sample.blocks(0..len) {
        assert!(tree.read(0, entries.clone()).unwrap() == (sample.values)(entries.clone()), "{entries:?}");
    }
    let script =
        "import uproot; print(uproot.open('huge.root:Noise')['b'].array(entry_start=-1)[0].to_list())";
    let last = stdout(std::process::Command::new(python).args(["-c", script]).current_dir(&folder));
    assert_eq!(last.trim(), format!("{:?}", (sample.values)(len - 1..len).value_bytes(0).unwrap()));
}
