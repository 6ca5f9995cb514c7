//! A merged column: a segment that was copied, between two that were encoded again, behind a virtual dataset.

use std::path::Path;

use hdf5_back::{Options, Storage};
use roo_scribes::store::NewEventFile;

use super::{Folder, close, open, open_hdf5, read_branch, write_branch};

const INPUTS: [(&str, u64); 3] = [("before", 3), ("large", 33_000), ("after", 5)];

fn entry(len: u64) -> Option<Vec<u64>> {
    Some((0..len).map(|at| (at + at / 100 + len) % 9 + 1).collect())
}

pub fn write(folder: &Folder) {
    for (name, len) in INPUTS {
        let mut file = NewEventFile::create(folder.path(name), &Options::default()).unwrap();
        let mut stream = file.create_stream("Bulk").unwrap();
        let branch = write_branch(&mut stream, "digits", Storage::default(), &[entry(len)]);
        stream.add_entries(1, None);
        stream.finish([branch]).unwrap();
        close(file);
    }
    folder.ok("merge before large after -o segments.h5");
}

pub fn check(set: &Path) {
    let path = set.join("segments.h5");
    assert!(read_branch(&open(&path), "Bulk", "digits") == INPUTS.map(|(_, len)| entry(len)));
    let segments = open_hdf5(&path).group("_segments/Bulk/digits/entries-data").unwrap();
    assert_eq!(segments.len(), 3);
}
