//! The fuzz target that needs this crate's insides. It takes any bytes, and panics only on a fault of ours.

use super::Compression;
use super::codec::{self, Recipe};
use super::shuffle::unshuffle;
use crate::format::Filter;

/// Four bytes pick a codec and sizes. The rest are elements that must survive encoding, and then an encoded chunk.
pub fn chunk(input: &[u8]) {
    let Some((&[way, width, copies, skipped], rest)) = input.split_first_chunk() else { return };
    let compression = [Compression::Zstd, Compression::Deflate, Compression::None][usize::from(way % 3)];
    let filters = Filter::all_optional(compression.filters());
    let width = usize::from(width % 24) + 1;
    let decode = |skipped, encoded: &[u8], size| {
        let (mut planes, mut bytes) = (Vec::new(), Vec::<u8>::new());
        if !codec::decode(&filters, skipped, &mut encoded.to_vec(), size, &mut planes)? {
            return Ok(planes);
        }
        let middle = size / width / 2;
        unshuffle(&planes, width, 0..middle, &mut bytes)?;
        unshuffle(&planes, width, middle..size / width, &mut bytes)?;
        Ok(bytes)
    };

    // Many copies reach the encoder's search for repeats, and its further blocks.
    let mut elements = rest.repeat(1 << (copies % 10));
    elements.resize(elements.len().max(1).next_multiple_of(width), 0);
    let recipe = Recipe::choose(compression, width, &elements).unwrap();
    let (mask, mut encoded) = recipe.encode(&elements, |mask, encoded| Ok((mask, encoded.to_vec()))).unwrap();
    let decoded: crate::Result<_> = decode(mask, &encoded, elements.len());
    assert!(decoded.unwrap() == elements);

    let at = usize::from(way) * encoded.len() / 256;
    encoded[at] ^= copies;
    for (encoded, size) in [(&encoded[..], elements.len()), (rest, width * (usize::from(copies) + 1))] {
        assert!(decode(skipped.into(), encoded, size).map_or(true, |bytes| bytes.len() == size));
    }
}

#[test]
fn sound_inputs_pass() {
    for (way, width) in (0..3).flat_map(|way| [0, 2, 3, 7, 19].map(|width| (way, width))) {
        chunk(&[way, width, 9, way, 1, 2, 3, 5, 8, 13, 21]);
    }
}
