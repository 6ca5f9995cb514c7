//! Every type in both layouts, in a file for each compression.

use std::path::Path;

use hdf5_back::{Compression, Layout, Options, Storage};
use roo_scribes::store::NewEventFile;
use roo_utils::RooRef;

use super::values::{ENTRIES, Everything, Shape, everything, few, shape};
use super::{Folder, close, is_format_1, open, open_hdf5, read_branch, write_branch};

const COMPRESSIONS: [Compression; 3] = [Compression::Zstd, Compression::Deflate, Compression::None];
const STREAMS: [(&str, Layout); 2] = [("Columns", Layout::Columns), ("Rows", Layout::Rows)];

fn entries<T>(entry: impl Fn(u8) -> Option<T>) -> Vec<Option<T>> {
    (0..ENTRIES).map(entry).collect()
}

fn all() -> Vec<Option<Everything>> {
    entries(|n| Some(everything(n)))
}

fn gaps() -> Vec<Option<Vec<Shape>>> {
    entries(|n| (n % 3 != 1).then(|| few(n, shape)))
}

/// An absent entry is not a stored `None`.
fn optional() -> Vec<Option<Option<u8>>> {
    entries(|n| [Some(Some(n + 1)), Some(None), None][usize::from(n % 3)])
}

fn absent() -> Vec<Option<String>> {
    entries(|_| None)
}

/// From format 2 on, they have a type of their own. The files `links-*` have some that lead somewhere. These
/// are many, since a short column is not compressed.
fn references() -> Vec<Option<Vec<RooRef>>> {
    entries(|n| Some(vec![RooRef::NULL; 5 * usize::from(n % 4)]))
}

/// Several chunks, of numbers that gain from the shuffle and of numbers that do not.
fn long() -> Vec<Option<(Vec<u32>, Vec<f64>)>> {
    let lists = |n: u32| {
        let counting = (0..600).map(|at| n * 600 + at).collect();
        (counting, (0..150).map(|at| f64::from((at / 3 + 50 * n + 1) * 7919 % 1009) / 7.0).collect())
    };
    entries(|n| (n < 2).then(|| lists(n.into())))
}

pub fn write(folder: &Folder) {
    for compression in COMPRESSIONS {
        let options = Options { compression, ..Options::default() };
        let mut file =
            NewEventFile::create(folder.path(&format!("types-{compression}.h5")), &options).unwrap();
        for (name, layout) in STREAMS {
            let (mut stream, storage) =
                (file.create_stream(name).unwrap(), Storage { layout, chunk_bytes: None });
            let branches = [
                write_branch(&mut stream, "all", storage, &all()),
                write_branch(&mut stream, "gaps", storage, &gaps()),
                write_branch(&mut stream, "optional", storage, &optional()),
                write_branch(&mut stream, "absent", storage, &absent()),
                write_branch(&mut stream, "references", storage, &references()),
                write_branch(&mut stream, "long", Storage { layout, chunk_bytes: Some(2048) }, &long()),
            ];
            stream.add_entries(ENTRIES.into(), None);
            stream.finish(branches).unwrap();
        }
        close(file);
    }
}

pub fn check(set: &Path) {
    for compression in COMPRESSIONS {
        let path = set.join(format!("types-{compression}.h5"));
        let (file, hdf5) = (open(&path), open_hdf5(&path));
        for (stream, _) in STREAMS {
            assert_eq!(read_branch(&file, stream, "all"), all());
            assert_eq!(read_branch(&file, stream, "gaps"), gaps());
            assert_eq!(read_branch(&file, stream, "optional"), optional());
            assert_eq!(read_branch(&file, stream, "absent"), absent());
            assert_eq!(read_branch(&file, stream, "long"), long());
            assert!(is_format_1(set) || read_branch(&file, stream, "references") == references());
        }
        let skips_shuffle = ["0-data", "1-data"].map(|name| {
            let dataset = hdf5.dataset(&format!("Columns/long/{name}")).unwrap();
            assert!(dataset.num_chunks() > Some(1));
            dataset.chunk_info(0).unwrap().filter_mask == 1
        });
        assert_eq!(skips_shuffle, [false, compression != Compression::None], "{compression}");
    }
}
