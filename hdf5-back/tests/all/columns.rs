//! Any serde type survives both layouts of a series.

use hdf5_back::{Compression, File, Layout, NewFile, Options, Pool, Series, Storage, Type, Writer};
use proptest::prelude::*;
use serde::{Deserialize, Serialize};

use crate::samples::{Everything, everything, open, quick, read, write};

const COMPRESSIONS: [Compression; 3] = [Compression::Zstd, Compression::Deflate, Compression::None];
const LAYOUTS: [Layout; 2] = [Layout::Columns, Layout::Rows];

proptest! {
    #![proptest_config(quick())]

    #[test]
    fn nested_values_round_trip_across_chunk_boundaries(
        entries in proptest::collection::vec(proptest::option::weighted(0.9, everything()), 0..60),
        jumps in any::<[prop::sample::Index; 20]>(),
        (chunk_bytes, threads, compression) in (8..200usize, 1..4usize, prop::sample::select(&COMPRESSIONS)),
        layout in prop::sample::select(&LAYOUTS),
    ) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("data.h5");
        let options = Options { pool: Pool::new(threads), compression, ..Options::default() };
        write(&path, &options, Storage { chunk_bytes: Some(chunk_bytes), layout }, &entries);
        prop_assert_eq!(&read::<Everything>(&path, &options).unwrap(), &entries);

        let mut reader = open::<Everything>(&path, &options).unwrap();
        for entry in jumps.iter().filter(|_| !entries.is_empty()).map(|jump| jump.index(entries.len())) {
            prop_assert_eq!(&reader.get(entry as u64).unwrap(), &entries[entry]);
        }

        let series = Series::open(File::open(&path, &options).unwrap().root().group("series", "data").unwrap()).unwrap();
        let mut reader = series.reader(series.ty()).unwrap();
        let tail = reader.read(series.entries() / 3..series.entries()).unwrap();
        prop_assert!(tail.fits(&reader.entry_type()));
        for (at, expected) in entries[entries.len() / 3..].iter().enumerate() {
            let value = if entries.contains(&None) { tail.get(at) } else { tail.get(at).map(Some) };
            prop_assert_eq!(&value.unwrap(), expected);
        }
    }
}

#[test]
fn odd_strings_survive_every_compression() {
    let long: String = (0..1_000_000).map(|n| format!("{:03}é", n % 977)).collect();
    let strings = ["", "Zürich 粒子", "a\0b", &long, "last"].map(|text| Some(text.to_owned()));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("data.h5");
    for (compression, layout) in COMPRESSIONS.into_iter().flat_map(|it| LAYOUTS.map(|layout| (it, layout))) {
        let options = Options { compression, replace: true, ..Options::default() };
        write(&path, &options, Storage { layout, ..Storage::default() }, &strings);
        assert!(read::<String>(&path, &options).unwrap() == strings, "{compression}, {layout:?}");
    }
}

#[test]
fn huge_entries_after_tiny_ones_are_read_whole() {
    let tiny = (0..3000).map(|n| vec![n]);
    let entries: Vec<_> = tiny.chain((0..3).map(|n| vec![n; 1 << 20])).map(Some).collect();
    let folder = tempfile::tempdir().unwrap();
    for layout in LAYOUTS {
        let path = folder.path().join(format!("{layout:?}"));
        write::<Vec<u64>>(&path, &Options::default(), Storage { layout, ..Storage::default() }, &entries);
        assert!(read::<Vec<u64>>(&path, &Options::default()).unwrap() == entries);
    }
}

#[derive(Serialize, Deserialize)]
struct Hit {
    layer: u8,
    charge: f32,
    time: f64,
}

#[test]
fn a_view_reads_fields_by_name_and_names_what_differs() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Timing {
        time: f64,
        layer: u8,
    }
    #[derive(Debug, Deserialize)]
    #[allow(dead_code)]
    struct Misspelt {
        charges: f32,
    }
    #[derive(Debug, Deserialize)]
    #[allow(dead_code)]
    struct Widened {
        charge: f64,
    }
    let (folder, options) = (tempfile::tempdir().unwrap(), Options { replace: true, ..Options::default() });
    let path = folder.path().join("data.h5");
    for layout in LAYOUTS {
        let hits = vec![Hit { layer: 3, charge: 0.5, time: 7.25 }];
        write(&path, &options, Storage { layout, ..Storage::default() }, &[Some(hits)]);
        assert_eq!(
            read::<Vec<Timing>>(&path, &options).unwrap(),
            [Some(vec![Timing { time: 7.25, layer: 3 }])]
        );
    }

    let misspelt = read::<Vec<Misspelt>>(&path, &options).unwrap_err().to_string();
    assert!(
        misspelt.contains(r#"series data: no stored field "charges"; did you mean "charge"?"#),
        "{misspelt}"
    );
    let widened = read::<Vec<Widened>>(&path, &options).unwrap_err().to_string();
    assert!(widened.ends_with("field charge: stored as f32, but read as f64"), "{widened}");
}

#[test]
fn types_without_a_fixed_shape_are_refused_by_name() {
    #[derive(Serialize, Deserialize)]
    struct Tree {
        children: Vec<Tree>,
    }
    #[derive(Serialize, Deserialize)]
    struct Flat {
        #[serde(flatten)]
        hit: Hit,
    }
    #[derive(Serialize, Deserialize)]
    struct Aliased {
        #[serde(alias = "q")]
        charge: f32,
    }
    // serde numbers the variants differently when it writes and when it reads.
    #[derive(Serialize, Deserialize)]
    #[allow(dead_code)]
    enum Gapped {
        A,
        #[serde(skip)]
        B,
        C,
        D,
    }
    let refusals = [Type::of::<Tree>(), Type::of::<Flat>(), Type::of::<Aliased>(), Type::of::<Gapped>()];
    for (refusal, name) in refusals.into_iter().zip(["Tree", "Flat", "Aliased", "Gapped"]) {
        let message = refusal.unwrap_err().to_string();
        assert!(message.contains(name), "{message}");
    }
}

#[test]
fn a_refused_value_leaves_no_trace() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Gappy {
        first: Vec<u8>,
        #[serde(skip_serializing_if = "Option::is_none")]
        second: Option<u8>,
    }
    let (folder, options) = (tempfile::tempdir().unwrap(), Options::default());
    let path = folder.path().join("data.h5");
    let file = NewFile::create(&path, &options).unwrap();
    let mut writer = Writer::create(file.root(), "data").unwrap();
    let refused = writer.push(&Gappy { first: vec![1, 2], second: None }).unwrap_err().to_string();
    assert!(refused.contains("entry 0: field second"), "{refused}");
    writer.push(&Gappy { first: vec![3], second: Some(4) }).unwrap();
    writer.finish().unwrap();
    file.close().unwrap();
    assert_eq!(read(&path, &options).unwrap(), [Some(Gappy { first: vec![3], second: Some(4) })]);
}

/// A skim of a few NanoAOD events is mostly a thousand such series, each of which once took a kilobyte.
#[test]
fn a_short_series_of_numbers_takes_little_room_and_keeps_its_type() {
    let folder = tempfile::tempdir().unwrap();
    let (path, options) = (folder.path().join("bits.h5"), hdf5_back::Options::default());
    let bits = |number: usize| (0..6).map(move |bit| number >> bit & 1 == 1);
    let file = hdf5_back::NewFile::create(&path, &options).unwrap();
    for number in 0..300 {
        let mut writer = hdf5_back::Writer::create(file.root(), &format!("HLT_{number}")).unwrap();
        bits(number).try_for_each(|bit| writer.push(&bit)).and_then(|()| writer.finish()).unwrap();
    }
    file.close().unwrap();
    assert!(path.metadata().unwrap().len() < 300 * 480, "{} bytes", path.metadata().unwrap().len());

    let file = hdf5_back::File::open(&path, &options).unwrap();
    let mut reader = hdf5_back::Reader::<bool>::open(file.root(), "HLT_37").unwrap();
    assert!((0..reader.entries()).map(|entry| reader.get(entry).unwrap().unwrap()).eq(bits(37)));
    assert!(hdf5_back::Reader::<u8>::open(file.root(), "HLT_37").is_err());
}
