//! The input changes HDF5's global heap, which has no checksum: in a table of Cyclus's, and behind a series' form.
//! Or it changes the index of a store.

use std::path::Path;
use std::sync::LazyLock;

use arbitrary::Unstructured;
use hdf5_back::{
    Array, Column, File, Hdf5Back, Mode, NewFile, QueryableBackend, RecBackend, Result, Rows, Series, Type,
    Writer,
};

use crate::values::{below, edge};
use crate::{options, with_scratch};

type Use = fn(&Path) -> Result<()>;

/// Files, and how each is read.
static SOUND: LazyLock<[(Vec<u8>, Use); 2]> = LazyLock::new(|| {
    let bytes = |write: Use| with_scratch(|path| write(path).map(|()| std::fs::read(path).unwrap())).unwrap();
    [(bytes(write_table), read_table), (bytes(write_series), read_series)]
});

pub fn read_altered(input: &[u8]) {
    let input = &mut Unstructured::new(input);
    let (mut file, read) = SOUND[below(input, 2)].clone();
    let starts = [&b"GCOL"[..], b"TREE\x01"]
        .into_iter()
        .flat_map(|signature| memchr::memmem::find_iter(&file, signature));
    let starts = Vec::from_iter(starts);
    for _ in 0..=below(input, 4) {
        let (at, width) = (starts[below(input, starts.len())] + 2 * below(input, 200), 1 << below(input, 4));
        let number = if below(input, 2) == 0 { edge(input) } else { below(input, 4200) as u64 };
        file[at..][..width].copy_from_slice(&number.to_le_bytes()[..width]);
    }
    with_scratch(|path| {
        std::fs::write(path, file).unwrap();
        read(path).ok();
    });
}

fn write_table(path: &Path) -> Result<()> {
    let ty = Type::list(Type::String);
    let mut words = Array::new(&ty);
    words.push_all(&[vec!["uranium", "lead"], vec![], vec!["tin"]])?;
    let rows = Rows::new("T", vec![Column::new("words", ty)], Array::Record { len: 3, fields: vec![words] })?;
    let mut back = Hdf5Back::new(path, Mode::Create, options().pool)?;
    back.notify(&[rows])?;
    back.close()
}

fn read_table(path: &Path) -> Result<()> {
    for rows in Hdf5Back::new(path, Mode::Read, options().pool)?.scan("T", None, &[])? {
        let rows = rows?;
        assert!(rows.array().fits(&rows.ty()));
    }
    Ok(())
}

fn write_series(path: &Path) -> Result<()> {
    let file = NewFile::create(path, &options())?;
    ["a", "b"].iter().try_for_each(|name| Writer::<u8>::create(file.root(), name)?.finish())?;
    file.close()
}

/// As `roo verify` does.
fn read_series(path: &Path) -> Result<()> {
    let file = File::open(path, &options())?;
    ["a", "b"]
        .iter()
        .try_for_each(|name| Series::open(file.root().group("series", name)?)?.verify_description())
}

/// The heap stayed sound, but an object no longer had the size of its form, and HDF5 copied past the end.
#[test]
fn a_form_of_another_size_does_no_harm() {
    read_altered(
        b"\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01\xff\xff\xfa\x03\x24\x04\xec\x00\x01",
    );
}
