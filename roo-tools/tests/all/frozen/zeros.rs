//! Uncompressed chunks of zeros, which are stored without their checksum, around one that has it.

use std::path::Path;

use hdf5_back::{Compression, Options, Storage};
use roo_scribes::store::NewEventFile;

use super::{Folder, close, open, open_hdf5, read_branch, write_branch};

const VALUES: [u32; 6] = [0, 0, 7, 9, 0, 0];

pub fn write(folder: &Folder) {
    let options = Options { compression: Compression::None, ..Options::default() };
    let mut file = NewEventFile::create(folder.path("zeros.h5"), &options).unwrap();
    let mut stream = file.create_stream("Quiet").unwrap();
    let storage = Storage { chunk_bytes: Some(8), ..Storage::default() };
    let branch = write_branch(&mut stream, "counts", storage, &VALUES.map(Some));
    stream.add_entries(VALUES.len() as u64, None);
    stream.finish([branch]).unwrap();
    close(file);
}

pub fn check(set: &Path) {
    let path = set.join("zeros.h5");
    assert_eq!(read_branch(&open(&path), "Quiet", "counts"), VALUES.map(Some));
    let dataset = open_hdf5(&path).dataset("Quiet/counts/entries-data").unwrap();
    assert_eq!(dataset.read_raw::<u32>().unwrap(), VALUES);
    assert_eq!([0, 1, 2].map(|number| dataset.chunk_info(number).unwrap().filter_mask), [1, 0, 1]);
}
