//! The input is a ROOT file.

use root_reader::{Kind, RootFile};

pub fn read_signed(input: &[u8]) {
    let mut file = input.to_vec();
    crate::forge::sign_rntuple(&mut file);
    read(&file);
}

pub fn read(input: &[u8]) {
    crate::with_scratch(|path| {
        std::fs::write(path, input).unwrap();
        let Ok(file) = RootFile::recover(path) else { return };
        for key in file.objects().filter(|key| key.kind == Kind::Histogram).take(4) {
            let _ = file.histogram(key);
        }
        for tree in file.trees().take(4).flat_map(|key| file.tree(&key.path)) {
            let ranges = tree.ranges(&Vec::from_iter(0..tree.branches().len()), 1 << 20);
            assert_eq!(ranges.iter().map(|range| range.end - range.start).sum::<u64>(), tree.entries());
            for (index, branch) in tree.branches().iter().enumerate() {
                // The last entry alone takes the paths that skip others.
                let last = tree.entries().saturating_sub(1)..tree.entries();
                for entries in ranges.iter().take(2).cloned().chain([last]) {
                    let Ok(array) = tree.read(index, entries.clone()) else { break };
                    let filled = entries
                        .end
                        .min(branch.entries.end)
                        .saturating_sub(entries.start.max(branch.entries.start));
                    assert!(array.fits(&branch.ty) && array.len() as u64 == filled);
                }
            }
        }
    });
}
