//! The input changes the bytes of HDF5's own structures: headers, B-trees, heaps and indexes. Their checksums are mended.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use arbitrary::Unstructured;
use hdf5_back::{ArrayWriter, File, Group, NewFile, Result, Series, Storage, Writer};

use crate::values::{below, edge, read};
use crate::{forge, options, with_scratch};

const SIGNATURES: [&[u8; 4]; 20] = [
    b"\x89HDF", b"OHDR", b"OCHK", b"BTHD", b"BTIN", b"BTLF", b"FRHP", b"FHIB", b"FHDB", b"EAHD", b"EAIB",
    b"EASB", b"EADB", b"FAHD", b"FADB", b"TREE", b"SNOD", b"HEAP", b"GCOL", b"SMTB",
];

/// Structures that are looked for are no larger.
const MAX_BYTES: usize = 1200;

struct Sound {
    bytes: Vec<u8>,
    /// By kind: where each structure is, and whether a checksum follows.
    structures: Vec<Vec<(Range<usize>, bool)>>,
}

/// A file of ours, and one with the old forms, which have no checksums.
static SOUND: LazyLock<[Sound; 2]> = LazyLock::new(|| {
    [write_new, write_old].map(|write| {
        with_scratch(|path| {
            write(path);
            Sound::new(std::fs::read(path).unwrap())
        })
    })
});

pub fn read_altered(input: &[u8]) {
    let input = &mut Unstructured::new(input);
    let Sound { bytes, structures } = &SOUND[below(input, 2)];
    let mut bytes = bytes.clone();
    for _ in 0..=below(input, 3) {
        let kind = &structures[below(input, structures.len())];
        let (place, has_checksum) = kind[below(input, kind.len())].clone();
        let other = &structures[below(input, structures.len())];
        // The address of another structure makes circles.
        let number = [edge(input), below(input, 256) as u64, other[below(input, other.len())].0.start as u64]
            [below(input, 3)];
        let (at, width) = (below(input, place.len()), 1 << below(input, 4));
        bytes[place.clone()][at..]
            .iter_mut()
            .zip(&number.to_le_bytes()[..width])
            .for_each(|(old, new)| *old = *new);
        if has_checksum {
            let checksum = forge::lookup3(&bytes[place.clone()]);
            bytes[place.end..][..4].copy_from_slice(&checksum.to_le_bytes());
        }
    }
    if let Ok(file) = File::from_source(bytes, "fuzzed", &options()) {
        read_all(file.root());
    }
}

/// Returns the number of series that are sound.
fn read_all(root: &Group) -> usize {
    let read_one = |name: &String| -> Result<()> {
        let series = Series::open(root.group("series", name)?)?;
        let described = series.verify_description();
        read(&series).and(described)
    };
    root.members().unwrap_or_default().iter().take(200).filter(|name| read_one(name).is_ok()).count()
}

impl Sound {
    fn new(bytes: Vec<u8>) -> Self {
        let extent = |start: usize| {
            let mut ends = start + 8..bytes.len().saturating_sub(3).min(start + MAX_BYTES);
            let checked =
                ends.find(|&end| forge::lookup3(&bytes[start..end]).to_le_bytes() == bytes[end..][..4]);
            (start..checked.unwrap_or(bytes.len().min(start + 400)), checked.is_some())
        };
        let of_kind =
            |signature| Vec::from_iter(memchr::memmem::find_iter(&bytes, signature).take(12).map(extent));
        let mut structures =
            Vec::from_iter(SIGNATURES.into_iter().map(of_kind).filter(|found| !found.is_empty()));
        // Old headers have no signature.
        structures
            .push((0..bytes.len() / 256).map(|block| (256 * block..256 * (block + 1), false)).collect());
        Self { bytes, structures }
    }
}

/// It has dense links and attributes, an extensible array with a super block, and a merged column.
fn write_new(path: &Path) {
    let write = || {
        let part = NewFile::create(path.with_extension("part"), &Default::default())?;
        let mut large = Writer::<u64>::create(part.root(), "large")?;
        (0..40_000).try_for_each(|number| large.push(&(number / 1000)))?;
        large.finish().and_then(|()| part.close())?;
        let large = Series::open(
            File::open(path.with_extension("part"), &options())?.root().group("series", "large")?,
        )?;

        let file = NewFile::create(path, &Default::default())?;
        let mut merged = ArrayWriter::create(
            file.root().create_group("series", "merged")?,
            large.ty().clone(),
            Storage::default(),
        )?;
        (0..2).try_for_each(|_| merged.copy_all(&large))?;
        (0..9).try_for_each(|number| {
            merged.group().describe(&format!("note{number}"), &"x".repeat(600 * number))
        })?;
        merged.finish()?;
        let mut chunked = Writer::with_storage(
            file.root(),
            "chunked",
            Storage { chunk_bytes: Some(8), ..Storage::default() },
        )?;
        (0..260u64).try_for_each(|number| chunked.push(&number))?;
        chunked.finish()?;
        (0..70).try_for_each(|number| file.root().create_group("group", &format!("z{number}")).map(drop))?;
        file.close()
    };
    write().unwrap();
}

fn write_old(path: &Path) {
    let schema = r#"{"layout":"columns","type":{"scalar":"u16"},"entries":200,"values":200}"#;
    let mut builder = hdf5::File::with_options();
    builder.fapl().libver_earliest();
    let file = builder.create(path).unwrap();
    for (name, chunk) in [("chunked", Some(2)), ("contiguous", None)] {
        let group = file.create_group(name).unwrap();
        let builder = group.new_dataset_builder();
        let builder = if let Some(chunk) = chunk { builder.chunk(chunk).deflate(1) } else { builder };
        builder.with_data(&Vec::from_iter(0..200u16)).create("entries-data").unwrap();
        let text = format!(r#"{{"crc32":{},"value":{schema}}}"#, crc32fast::hash(schema.as_bytes()));
        let text: hdf5::types::VarLenUnicode = text.parse().unwrap();
        group.new_attr::<hdf5::types::VarLenUnicode>().create("schema").unwrap().write_scalar(&text).unwrap();
    }
    file.link_soft("/chunked", "linked").unwrap();
}

#[test]
fn the_changes_reach_behind_the_checksums() {
    let [new, old] = &*SOUND;
    assert!(new.structures.iter().filter(|kind| kind[0].1).count() >= 12 && old.structures.len() >= 6);
    assert_eq!(read_all(File::from_source(new.bytes.clone(), "sound", &options()).unwrap().root()), 2);
}
