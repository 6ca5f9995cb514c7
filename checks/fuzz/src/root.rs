//! The input is a ROOT file.

use root_reader::{Array, RootFile};

pub fn read_signed(input: &[u8]) {
    let mut file = input.to_vec();
    crate::forge::sign_rntuple(&mut file);
    read(&file);
}

pub fn read(input: &[u8]) {
    crate::with_scratch(|path| {
        std::fs::write(path, input).unwrap();
        let Ok(file) = RootFile::open(path) else { return };
        for tree in file.trees().iter().take(4).flat_map(|key| file.tree(&key.path)) {
            let ranges = tree.ranges(&Vec::from_iter(0..tree.branches().len()), 1 << 20);
            assert_eq!(ranges.iter().map(|range| range.end - range.start).sum::<u64>(), tree.entries());
            for (index, branch) in tree.branches().iter().enumerate() {
                // The last entry alone takes the paths that skip others.
                let last = tree.entries().saturating_sub(1)..tree.entries();
                for entries in ranges.iter().take(2).cloned().chain([last]) {
                    let Ok(array) = tree.read(index, entries.clone()) else { break };
                    assert_eq!(array.ty(), branch.ty);
                    check(&array, (entries.end - entries.start) as usize);
                }
            }
        }
    });
}

/// Checks that `array` has `len` items, and is as [`Array`] promises.
fn check(array: &Array, len: usize) {
    let end = |offsets: &[i64]| {
        assert!(offsets[0] == 0 && offsets.is_sorted());
        offsets[len] as usize
    };
    let count = |places: Vec<i64>| {
        assert!(places.iter().copied().eq(0..places.len() as i64));
        places.len()
    };
    assert_eq!(array.len(), len);
    match array {
        Array::Values(_) => {}
        Array::String { offsets, bytes } => assert_eq!(end(offsets), bytes.len()),
        Array::List { offsets, items } => check(items, end(offsets)),
        Array::Fixed { size, items } => check(items, len * size),
        Array::Record { fields, .. } => fields.iter().for_each(|(_, field)| check(field, len)),
        Array::Optional { index, items } => {
            check(items, count(index.iter().copied().filter(|&at| at != -1).collect()))
        }
        Array::Variant { tags, index, alternatives } => {
            assert!(tags.len() == len && tags.iter().all(|tag| (-1..alternatives.len() as i8).contains(tag)));
            for (items, tag) in alternatives.iter().zip(0..) {
                let places = index.iter().zip(tags).filter(|(_, other)| **other == tag);
                check(items, count(places.map(|(&at, _)| at).collect()));
            }
        }
    }
}
