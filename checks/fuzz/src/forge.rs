//! Changes files and mends their checksums, as a faulty writer would leave them.

use std::os::unix::fs::FileExt;
use std::path::Path;

use hdf5::types::FixedAscii;
use hdf5_back::File;
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

/// The description `name` of the group `group`, such as `AOD/tracks`. The top group is `.`.
pub fn description(path: &Path, group: &str, name: &str) -> Value {
    let root = File::open(path, &crate::options()).unwrap().root().clone();
    let steps = group.split('/').filter(|step| *step != ".");
    steps.fold(root, |group, step| group.group("group", step).unwrap()).description(name).unwrap().unwrap()
}

/// Makes `json`, which is ASCII and under 4 MiB, the description `name` of `group`.
pub fn describe(path: &Path, group: &str, name: &str, json: &str) {
    // The `hdf5` crate has strings only of sizes that are known when it is compiled, and keeps them on the stack.
    fn write<const N: usize>(group: &hdf5::Group, name: &str, text: &str) {
        let text = FixedAscii::<N>::from_ascii(&(" ".repeat(N - text.len()) + text)).unwrap();
        group.new_attr::<FixedAscii<N>>().create(name).unwrap().write_scalar(&text).unwrap();
    }
    let text = format!(r#"{{"crc32":{},"value":{json}}}"#, crc32fast::hash(json.as_bytes()));
    let (group, name) = (without_attribute(path, group, name), name.to_owned());
    if text.len() <= 8 << 10 {
        return write::<{ 8 << 10 }>(&group, &name, &text);
    }
    let roomy = std::thread::Builder::new().stack_size(128 << 20);
    roomy.spawn(move || write::<{ 4 << 20 }>(&group, &name, &text)).unwrap().join().unwrap();
}

/// Opens a file for writing, in the format that has room for large attributes.
pub fn open(path: &Path) -> hdf5::File {
    let mut builder = hdf5::File::with_options();
    builder.fapl().libver_v110().file_locking(false);
    builder.open_rw(path).unwrap()
}

/// Opens `group` for writing, and removes its attribute `name` if it has one.
pub fn without_attribute(path: &Path, group: &str, name: &str) -> hdf5::Group {
    let group = open(path).group(group).unwrap();
    group.delete_attr(name).ok();
    group
}

/// Lets `edit` change the elements in each chunk of `dataset`, which must not be compressed. A chunk of zeros has
/// no checksum to mend, and is left out.
pub fn alter(path: &Path, dataset: &str, mut edit: impl FnMut(&mut [u8])) {
    let chunks = {
        let dataset = open(path).dataset(dataset).unwrap();
        Vec::from_iter((0..dataset.num_chunks().unwrap_or(0)).flat_map(|at| dataset.chunk_info(at)))
    };
    let file = std::fs::File::options().read(true).write(true).open(path).unwrap();
    for chunk in chunks.iter().filter(|chunk| chunk.filter_mask == 0) {
        let mut bytes = vec![0; chunk.size as usize - 4];
        file.read_exact_at(&mut bytes, chunk.addr).unwrap();
        edit(&mut bytes);
        bytes.extend(fletcher32(&bytes).to_le_bytes());
        file.write_all_at(&bytes, chunk.addr).unwrap();
    }
}

fn fletcher32(bytes: &[u8]) -> u32 {
    let add = |a: u32, b: u32| ((a + b) & 0xffff) + ((a + b) >> 16);
    let words = bytes.chunks(2).map(|word| u16::from_be_bytes([word[0], *word.get(1).unwrap_or(&0)]));
    let (low, high) = words.fold((0, 0), |(low, high), word| {
        let low = add(low, word.into());
        (low, add(high, low))
    });
    high << 16 | low
}

/// The checksum of HDF5's structures. `bytes` is not empty.
pub fn lookup3(bytes: &[u8]) -> u32 {
    let mut state = [0xdead_beef_u32.wrapping_add(bytes.len() as u32); 3];
    for (number, block) in bytes.chunks(12).enumerate() {
        for (step, turn) in [4, 6, 8, 16, 19, 4].into_iter().enumerate().filter(|_| number > 0) {
            let (a, b, c) = (step % 3, (step + 1) % 3, (step + 2) % 3);
            state[a] = state[a].wrapping_sub(state[c]) ^ state[c].rotate_left(turn);
            state[c] = state[c].wrapping_add(state[b]);
        }
        for (at, &byte) in block.iter().enumerate() {
            state[at / 4] = state[at / 4].wrapping_add(u32::from(byte) << (at % 4 * 8));
        }
    }
    for (step, turn) in [14, 11, 25, 16, 4, 14, 24].into_iter().enumerate() {
        let (to, from) = ((step + 2) % 3, (step + 1) % 3);
        state[to] = (state[to] ^ state[from]).wrapping_sub(state[from].rotate_left(turn));
    }
    state[2]
}

/// Mends the checksums of the anchor and the envelopes of a ROOT file with one RNTuple that is not compressed.
pub fn sign_rntuple(file: &mut [u8]) {
    /// The anchor's byte count and class version. Its fields and their checksum follow.
    const ANCHOR: &[u8] = b"\x40\0\0\x42\0\x02";
    if let Some(anchor) = memchr::memmem::find(file, ANCHOR).and_then(|at| file[at + 6..].get_mut(..72)) {
        let (fields, checksum) = anchor.split_at_mut(64);
        checksum.copy_from_slice(&xxh3_64(fields).to_be_bytes());
    }
    // Each envelope is a key of the class RBlob, and begins with its kind and its length.
    let (blobs, mut header) = (Vec::from_iter(memchr::memmem::find_iter(file, b"\x05RBlob\0\0")), [0; 8]);
    for start in blobs.into_iter().map(|at| at + 8) {
        let Some(head) = file[start..].first_chunk().copied().map(u64::from_le_bytes) else { continue };
        let envelope = file[start..].get_mut(..(head >> 16) as usize).filter(|envelope| envelope.len() >= 32);
        let Some((data, checksum)) = envelope.and_then(<[u8]>::split_last_chunk_mut) else { continue };
        match head as u16 {
            1 => header = xxh3_64(data).to_le_bytes(),
            // The footer and the page lists name their header.
            2 => data[16..24].copy_from_slice(&header),
            3 => data[8..16].copy_from_slice(&header),
            _ => continue,
        }
        *checksum = xxh3_64(data).to_le_bytes();
    }
}
