//! Clones of a reader decode each chunk once, and keep few.

use std::sync::atomic::Ordering::Relaxed;

use crate::{Array, ArrayReader, ArrayWriter, File, NewFile, Options, Pool, Series, Storage, Type};

const ENTRIES: u64 = 8192;
const CHUNK_BYTES: usize = 1024;

/// The 8,193 offsets take 65 chunks, and the 16,384 items 64.
const CHUNKS: usize = 129;

fn values(entries: std::ops::Range<u64>) -> Array {
    let mut array = Array::new(&Type::of::<Vec<u32>>().unwrap());
    entries.for_each(|entry| array.push(&vec![entry as u32, !entry as u32]).unwrap());
    array
}

fn reader(threads: usize) -> ArrayReader {
    let folder = tempfile::tempdir().unwrap();
    let (path, options) =
        (folder.path().join("a.h5"), Options { pool: Pool::new(threads), ..Options::default() });
    let (file, ty) = (NewFile::create(&path, &options).unwrap(), Type::of::<Vec<u32>>().unwrap());
    let storage = Storage { chunk_bytes: Some(CHUNK_BYTES), ..Storage::default() };
    let mut writer =
        ArrayWriter::create(file.root().create_group("series", "s").unwrap(), ty.clone(), storage).unwrap();
    writer.append(&values(0..ENTRIES)).unwrap();
    writer.finish().unwrap();
    file.close().unwrap();
    let group = File::open(&path, &options).unwrap().root().group("series", "s").unwrap();
    Series::open(group).unwrap().reader(&ty).unwrap()
}

/// The chunks that have been decoded, and those that are held.
fn chunks(reader: &ArrayReader) -> (usize, usize) {
    let memory = reader.series().group().memory().unwrap();
    (memory.decoded.load(Relaxed), memory.held() / CHUNK_BYTES)
}

/// In each round the readers take neighbouring blocks, and the one with the last block reads first.
#[test]
fn each_chunk_is_decoded_once_whatever_the_size_of_a_block() {
    for (threads, clones, block) in
        [(1, 1, 100), (1, 2, 128), (2, 2, 7), (2, 2, 300), (4, 4, 128), (4, 8, 1000), (4, 64, 50)]
    {
        let first = reader(threads);
        let mut readers = vec![first.clone(); clones];
        // Each is known as a reader from its first read on.
        readers.iter_mut().for_each(|reader| drop(reader.read(0..1).unwrap()));
        for round in (0..ENTRIES).step_by(block * clones) {
            for (at, reader) in readers.iter_mut().enumerate().rev() {
                let [start, end] = [at, at + 1].map(|at| ENTRIES.min(round + (at * block) as u64));
                assert_eq!(reader.read(start..end).unwrap(), values(start..end));
                assert!(chunks(&first).1 <= 2 * (2 * clones + 2));
            }
        }
        assert_eq!(chunks(&first).0, CHUNKS, "{clones} readers, blocks of {block}");
    }
}

#[test]
fn chunks_that_are_never_read_whole_do_not_pile_up() {
    let first = reader(1);
    let (mut idle, mut busy) = (first.clone(), first.clone());
    idle.entry(0).unwrap();
    for entry in (0..ENTRIES).step_by(61) {
        assert_eq!(busy.read(entry..entry + 1).unwrap(), values(entry..entry + 1));
        assert!(chunks(&first).1 <= 2 * 4);
    }
}

#[test]
fn many_threads_read_the_right_values() {
    let (first, next) = (reader(8), std::sync::atomic::AtomicU64::new(0));
    let work = |mut reader: ArrayReader| {
        for start in
            std::iter::repeat_with(|| next.fetch_add(32, Relaxed)).take_while(|&start| start < ENTRIES)
        {
            assert_eq!(reader.read(start..start + 32).unwrap(), values(start..start + 32));
            let (array, at) = reader.entry(start + 5).unwrap().unwrap();
            assert_eq!(array.get::<Vec<u32>>(at).unwrap()[0], start as u32 + 5);
        }
    };
    std::thread::scope(|scope| (0..16).for_each(|_| drop(scope.spawn(|| work(first.clone())))));
}
