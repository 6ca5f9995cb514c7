//! Many inputs.

use std::fs;

use crate::site::Site;

const FILES: usize = 2000;

/// The history names each input, so the heap may grow by a little more than the name. HDF5 takes 500 KiB for an
/// open file, and 4 KiB for a dataset.
const BYTES_PER_FILE: usize = 256;

#[test]
fn memory_and_open_handles_level_off_over_2000_small_files() {
    let site = Site::new();
    site.ok("OUT=one.h5 EVENTS='1 2' BUFFER=16 BEFORE='talkto NoteLoad { splitMode set false }' roo-stress-job write.tcl");
    (0..FILES).for_each(|at| fs::hard_link(site.path("one.h5"), site.path(&format!("out/{at}.h5"))).unwrap());
    // On one thread the figures do not depend on timing.
    let printed =
        site.ok("IN='out/*.h5' MODULES=PrintUsage roo-stress-job read.tcl --threads 1 --duplicates keep");
    let usage: Vec<Vec<usize>> =
        printed.lines().map(|line| line.split(' ').map(|it| it.parse().unwrap()).collect()).collect();
    assert_eq!(usage.len(), FILES);
    let peak = |files: usize, column: usize| usage[..files].iter().map(|row| row[column]).max().unwrap();
    let [early, late] = [FILES / 4, FILES].map(|files| (peak(files, 0), peak(files, 1)));
    println!("\nDescriptors and KiB of heap: {early:?} after {} files, {late:?} after {FILES}\n", FILES / 4);
    assert!(
        late.0 == early.0 && (late.1 - early.1) * 1024 < BYTES_PER_FILE * FILES,
        "from {early:?} to {late:?}"
    );
}
