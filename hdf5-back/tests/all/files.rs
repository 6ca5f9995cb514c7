//! A file under its final name is complete, and damage never reads as data.

use std::fs;

use hdf5_back::{Compression, ErrorKind, File, Layout, NewFile, Options, Storage, Writer};

use crate::samples::{read, write};

#[test]
fn an_abandoned_file_leaves_the_earlier_one() {
    let folder = tempfile::tempdir().unwrap();
    let (path, replacing) = (folder.path().join("data.h5"), Options { replace: true, ..Options::default() });
    write(&path, &replacing, Storage::default(), &[Some(7u8)]);
    assert!(
        NewFile::create(&path, &Options::default()).err().unwrap().to_string().contains("exists already")
    );

    let file = NewFile::create(&path, &replacing).unwrap();
    assert!(NewFile::create(&path, &replacing).err().unwrap().to_string().contains("another writer"));
    Writer::<u8>::create(file.root(), "data").unwrap().push(&8).unwrap();
    assert!(file.close().unwrap_err().to_string().contains("did not finish"));

    assert_eq!(read(&path, &replacing).unwrap(), [Some(7u8)]);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_leftover_does_not_block_a_rerun() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("data.h5.partial"), "half a file").unwrap();
    let path = folder.path().join("data.h5");
    write(&path, &Options::default(), Storage::default(), &[Some(7u8)]);
    assert_eq!(read(&path, &Options::default()).unwrap(), [Some(7u8)]);
}

#[test]
fn what_a_killed_writer_leaves_is_recognised_as_unfinished() {
    let folder = tempfile::tempdir().unwrap();
    let _file = NewFile::create(folder.path().join("data.h5"), &Options::default()).unwrap();
    let leftover = folder.path().join("killed.h5.partial");
    fs::copy(folder.path().join("data.h5.partial"), &leftover).unwrap();
    let message = File::open(&leftover, &Options::default()).err().unwrap().to_string();
    assert!(message.contains("killed.h5.partial: the file is unfinished"), "{message}");
}

#[test]
fn missing_and_foreign_files_are_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("notes.txt");
    assert_eq!(File::open(&path, &Options::default()).err().unwrap().kind(), ErrorKind::NotFound);
    fs::write(&path, "plain text").unwrap();
    let message = File::open(&path, &Options::default()).err().unwrap().to_string();
    assert!(message.ends_with("notes.txt: not an HDF5 file"), "{message}");
    fs::rename(&path, path.with_extension("root")).unwrap();
    let message = File::open(path.with_extension("root"), &Options::default()).err().unwrap().to_string();
    assert!(message.contains("`roo import`"), "{message}");
}

#[test]
fn a_flipped_bit_gives_an_error_or_the_right_data() {
    let entries: Vec<_> = (1..200u32)
        .map(|n| (n % 7 > 0).then(|| vec![n.wrapping_mul(2_654_435_761); n as usize % 4]))
        .collect();
    let folder = tempfile::tempdir().unwrap();
    let compressions = [Compression::Zstd, Compression::Deflate, Compression::None];
    for (layout, compression) in
        compressions.into_iter().flat_map(|it| [(Layout::Columns, it), (Layout::Rows, it)])
    {
        let name = format!("{layout:?}-{compression}");
        let (path, options) = (folder.path().join(&name), Options { compression, ..Options::default() });
        write(&path, &options, Storage { chunk_bytes: Some(512), layout }, &entries);
        let sound = fs::read(&path).unwrap();
        let mut errors = 0;
        for at in (0..sound.len()).step_by(41) {
            let (mut bytes, damaged) = (sound.clone(), folder.path().join(format!("{name}-{at}")));
            bytes[at] ^= 1 << (at % 8);
            fs::write(&damaged, bytes).unwrap();
            match read::<Vec<u32>>(&damaged, &options) {
                Ok(values) => assert_eq!(values, entries, "{name}, byte {at}"),
                Err(_) => errors += 1,
            }
        }
        assert!(errors > 20);
    }
}

/// Zero is the Fletcher-32 of zeros, so an uncompressed chunk that was wiped with its checksum once read as zeros.
#[test]
fn a_wiped_chunk_is_told_from_a_chunk_of_zeros() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("data.h5");
    let options = Options { compression: Compression::None, ..Options::default() };
    let entries: Vec<_> = [[0; 64], [b'x'; 64], [0; 64]].concat().into_iter().map(Some).collect();
    write(&path, &options, Storage { chunk_bytes: Some(64), ..Storage::default() }, &entries);
    assert_eq!(read::<u8>(&path, &options).unwrap(), entries);

    let mut bytes = fs::read(&path).unwrap();
    let chunk = bytes.windows(64).position(|bytes| bytes == [b'x'; 64]).unwrap();
    bytes[chunk..chunk + 68].fill(0);
    fs::write(&path, bytes).unwrap();
    let message = read::<u8>(&path, &options).unwrap_err().to_string();
    assert!(message.ends_with("chunk 1: wrong checksum"), "{message}");
}

/// HDF5's own reader can loop for ever on a wrong size in its global heap, which has no checksums.
#[test]
fn each_flipped_bit_in_the_headers_of_the_heap_is_caught_or_harmless() {
    let (scratch, value) = (crate::scratch::Scratch::new(), "the only value".to_owned());
    scratch.put("A", std::slice::from_ref(&value));
    let sound = fs::read(&scratch.path).unwrap();
    let heap = sound.windows(4).position(|bytes| bytes == b"GCOL").unwrap();
    let mut errors = 0;
    // Those of the collection, of the value, and of the free space.
    for bit in (0..8 * 32).chain(8 * 48..8 * 64) {
        let mut bytes = sound.clone();
        bytes[heap + bit / 8] ^= 1 << (bit % 8);
        fs::write(&scratch.path, bytes).unwrap();
        match hdf5_back::QueryableBackend::query(&scratch.open(), "A", &[]) {
            Ok(found) => assert_eq!(found.rows[0][1].to::<String>().unwrap(), value, "bit {bit}"),
            Err(_) => errors += 1,
        }
    }
    assert!(errors > 150);
}

/// HDF5 1.10 crashed on a damaged attribute of a table, and wrote past our buffer for a chunk whose size had grown in
/// the index of a store.
#[test]
fn a_flipped_bit_in_an_attribute_or_an_index_of_a_table_never_crashes() {
    let scratch = crate::scratch::Scratch::new();
    scratch.put("A", &["the only value".to_owned()]);
    // Room for a longer chunk to lie in.
    scratch.put("B", &[7]);
    let sound = fs::read(&scratch.path).unwrap();
    let find = |mark: &[u8]| sound.windows(mark.len()).position(|bytes| bytes == mark).unwrap();
    // The first key of a leaf with one chunk of 16 bytes.
    let size = find(&[&b"TREE\x01\0\x01\0"[..], &[0xff; 16], &[16, 0]].concat()) + 24;
    let (shape, mut messages) = (find(b"shape0"), Vec::new());
    for bit in (8 * (shape - 8)..8 * (shape + 48)).chain(8 * size..8 * (size + 4)) {
        let mut bytes = sound.clone();
        bytes[bit / 8] ^= 1 << (bit % 8);
        fs::write(&scratch.path, bytes).unwrap();
        match hdf5_back::QueryableBackend::query(&scratch.open(), "A", &[]) {
            Ok(found) => assert_eq!(found.rows[0][1].to::<String>().unwrap(), "the only value", "bit {bit}"),
            Err(error) => messages.push(error.to_string()),
        }
    }
    for cause in [
        "table A: its attributes cannot be read",
        "attribute shape0: it is not a list",
        "a chunk does not have its 16 bytes",
    ] {
        assert!(messages.iter().any(|message| message.contains(cause)), "{cause}");
    }
}

/// Signals belong to programs.
#[test]
#[cfg(target_os = "linux")]
fn writing_installs_no_signal_handler() {
    let folder = tempfile::tempdir().unwrap();
    write(&folder.path().join("data.h5"), &Options::default(), Storage::default(), &[Some(7u8)]);
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let caught = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap();
    assert_eq!(u64::from_str_radix(caught.trim(), 16).unwrap() >> (libc::SIGXFSZ - 1) & 1, 0);
}

#[test]
fn a_file_that_is_adopted_and_released_is_still_published_or_removed() {
    let folder = tempfile::tempdir().unwrap();
    let [complete, published, dropped] =
        ["complete", "published", "dropped"].map(|name| folder.path().join(name));
    fs::write(&complete, "all of it").unwrap();
    let [mut first, mut second] =
        [&published, &dropped].map(|target| hdf5_back::SealedFile::adopt(&complete, target, false).unwrap());
    first.release();
    second.release();
    first.publish().unwrap();
    drop(second);
    assert_eq!(
        (fs::read_to_string(published).unwrap().as_str(), fs::read_dir(&folder).unwrap().count()),
        ("all of it", 2)
    );
}
