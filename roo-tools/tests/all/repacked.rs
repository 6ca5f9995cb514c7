//! Other programs copy our files without crashing, and we read what they make of them.

use std::path::Path;
use std::process::Command;

use crate::peers::{required, stdout};
use crate::production::Folder;

/// Between them they have every type in both layouts, empty columns and a merged column.
const SAMPLES: [&str; 2] = ["types-zstd.h5", "segments.h5"];

/// Writes the frozen `sample` again as `ours.h5`, and returns its dump.
fn rewrite(folder: &Folder, sample: &str) -> String {
    let frozen = Path::new(env!("CARGO_MANIFEST_DIR")).join("../checks/frozen/format-1");
    std::fs::copy(frozen.join(sample), folder.path(sample)).unwrap();
    folder.ok(&format!("merge {sample} -o ours.h5 --force"));
    folder.ok("dump ours.h5")
}

#[track_caller]
fn check(folder: &Folder, name: &str, dump: &str, how: &str) {
    assert!(folder.ok(&format!("dump {name}")) == dump, "{how}");
    folder.ok(&format!("verify {name}"));
    folder.ok(&format!("merge {name} -o again.h5 --force"));
    assert!(folder.ok("dump again.h5") == dump, "{how}");
}

/// With the plugin it once crashed, because our zstd filter had no name.
#[test]
fn what_h5repack_makes_reads_the_same() {
    let Some(python) = required("ROO_PYTHON") else { return };
    let plugins =
        stdout(Command::new(python).args(["-c", "import hdf5plugin; print(hdf5plugin.PLUGIN_PATH)"]));
    let folder = Folder::new();
    for sample in SAMPLES {
        let dump = rewrite(&folder, sample);
        for options in [
            "-v",
            "-f GZIP=4",
            "-L -f SHUF -f GZIP=1 -f FLET",
            "-f NONE -l CONTI",
            "-L --ssize=8:dtype --ssize=8:attr",
        ] {
            let mut repack = Command::new("h5repack");
            repack.env("HDF5_PLUGIN_PATH", plugins.trim()).current_dir(folder.path(""));
            stdout(repack.args(options.split(' ')).args(["ours.h5", "repacked.h5"]));
            check(&folder, "repacked.h5", &dump, &format!("{sample} {options}"));
        }
    }
}

const COPY: &str = r#"
import h5py, hdf5plugin

def rebuild(old, new, **storage):
    new.attrs.update(old.attrs)
    for name, member in old.items():
        if isinstance(member, h5py.Group):
            rebuild(member, new.create_group(name), **storage)
        else:
            new.create_dataset(name, data=member[:], **storage)

with h5py.File("ours.h5") as ours:
    with h5py.File("copied.h5", "w") as new:
        new.attrs.update(ours.attrs)
        for name in ours:
            ours.copy(name, new)
    with h5py.File("linked.h5", "w") as new:
        new.attrs.update(ours.attrs)
        for name in ours:
            new[name] = h5py.ExternalLink("ours.h5", name)
    with h5py.File("plain.h5", "w", userblock_size=1024) as new:
        rebuild(ours, new)
    with h5py.File("latest.h5", "w", libver="latest", track_order=True) as new:
        rebuild(ours, new, chunks=(64,), maxshape=(None,), shuffle=True, fletcher32=True, **hdf5plugin.Zstd())
"#;

#[test]
fn what_h5py_makes_reads_the_same() {
    let Some(python) = required("ROO_PYTHON") else { return };
    let folder = Folder::new();
    for sample in SAMPLES {
        let dump = rewrite(&folder, sample);
        stdout(Command::new(&python).args(["-c", COPY]).current_dir(folder.path("")));
        for name in ["copied.h5", "linked.h5", "plain.h5", "latest.h5"] {
            check(&folder, name, &dump, &format!("{sample} {name}"));
        }
    }
}
