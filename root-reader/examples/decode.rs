//! `decode FILE.root TREE` decodes a tree on one thread. It prints, as JSON, how long that took and a checksum: the sum
//! over the branches of the CRC-32 of their values.

use std::process::ExitCode;
use std::time::Instant;

use crc32fast::Hasher;
use root_reader::{Array, Error, RootFile};

const RANGE_BYTES: u64 = 64 << 20;

fn main() -> ExitCode {
    let [path, tree] = &std::env::args().skip(1).collect::<Vec<_>>()[..] else {
        eprintln!("usage: decode FILE.root TREE");
        return ExitCode::from(2);
    };
    decode(path, tree)
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn decode(path: &str, tree: &str) -> Result<(), Error> {
    let start = Instant::now();
    let tree = RootFile::open(path)?.tree(tree)?;
    tree.unsupported().iter().for_each(|unsupported| eprintln!("{unsupported}"));
    let branches: Vec<usize> = (0..tree.branches().len()).collect();
    let mut hashers = vec![Hasher::new(); branches.len()];
    for entries in tree.ranges(&branches, RANGE_BYTES) {
        for &branch in &branches {
            hash(&tree.read(branch, entries.clone())?, &mut hashers[branch]);
        }
    }
    let checksum: u64 = hashers.into_iter().map(|hasher| u64::from(hasher.finalize())).sum();
    println!(r#"{{"seconds":{:.3},"check":{checksum}}}"#, start.elapsed().as_secs_f64());
    Ok(())
}

/// Takes in numbers and lists of them, which is all that the benchmark's tree holds.
fn hash(array: &Array, hasher: &mut Hasher) {
    match array {
        Array::Scalars(_, values) => hasher.update(values),
        Array::List { items, .. } => hash(items, hasher),
        _ => {}
    }
}
