//! Files of each released format version, in `checks/frozen/format-N`, which today's code must read.
//!
//! Each module writes some files of a set, and checks that they read back as the values written. `NAME.jsonl` is what
//! `roo dump NAME.h5` printed when the set was made. The files in `scribes` come from `roo-modules-test`, whose jobs
//! read them.

mod coverage;
mod identities;
mod imported;
mod links;
mod newer;
mod segments;
mod tables;
mod types;
mod values;
mod zeros;

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use hdf5_back::{FORMAT_VERSION, Options, Storage, Type};
use roo_scribes::EventFile;
use roo_scribes::store::{NewBranch, NewEventFile, NewStream, Records};
use roo_utils::Origin;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::production::Folder;

/// The [`digest`] of each set, from version 1. A set that is listed here is never made again.
const DIGESTS: &[u64] = &[3426984439507949261, 17611980261284738179];

#[test]
fn frozen_files_read_as_they_were_written() {
    sets().iter().for_each(|set| check(set));
}

#[test]
fn each_released_version_has_its_set_and_none_has_changed() {
    assert!(DIGESTS.len() + 1 >= FORMAT_VERSION as usize, "only the newest version may be unreleased");
    assert_eq!(Vec::from_iter(sets().iter().map(|set| digest(set))), DIGESTS);
}

/// Format 1 calls a reference a struct, which must not keep its files apart from today's.
#[test]
fn references_of_format_1_merge_with_todays() {
    let folder = Folder::new();
    links::write(&folder);
    for stream in ["tag", "aod"] {
        fs::copy(sets()[0].join(format!("links-{stream}.h5")), folder.path(&format!("old-{stream}")))
            .unwrap();
        folder.ok(&format!("merge old-{stream} links-{stream}.h5 -o both-{stream}"));
    }
    let list = open(&folder.path("both-aod")).stream("AOD").unwrap().branch("list").unwrap();
    assert_eq!(list.ty().to_string(), "[{number: u32, next: ref}]");
    assert_eq!(folder.ok("dump both-aod").matches(r#""next":{"collection":0,"index":1}"#).count(), 12);
}

/// `cargo xtask regress --freeze SET` keeps the set, by naming its folder in `ROO_FREEZE`.
#[test]
fn todays_writers_make_a_set_that_passes() {
    // Births name the command line, which must not bring this machine's paths into a set.
    if std::env::var_os("ROO_FREEZE").is_some() && std::env::args().next() != program().pop() {
        let mut again = std::process::Command::new(std::env::current_exe().unwrap());
        again.arg0(&program()[0]).args(std::env::args().skip(1));
        return assert!(again.status().unwrap().success());
    }
    let folder = Folder::new();
    for write in [
        types::write,
        links::write,
        segments::write,
        imported::write,
        tables::write,
        zeros::write,
        identities::write,
    ] {
        write(&folder);
    }
    let mut set = folder.path("");
    if let Some(kept) = std::env::var_os("ROO_FREEZE").map(PathBuf::from) {
        assert!(DIGESTS.len() < FORMAT_VERSION as usize, "format version {FORMAT_VERSION} is frozen");
        assert!(
            kept.ends_with(format!("format-{FORMAT_VERSION}")),
            "this is format version {FORMAT_VERSION}"
        );
        for file in files(&set, "*.h5") {
            fs::copy(&file, kept.join(file.file_name().unwrap())).unwrap();
        }
        set = kept;
    }
    for file in files(&set, "*.h5") {
        fs::write(file.with_extension("jsonl"), roo("dump", &[&file])).unwrap();
    }
    check(&set);
    println!("digest of the set: {}", digest(&set));
}

fn check(set: &Path) {
    for file in files(set, "*.h5") {
        let expected = fs::read_to_string(file.with_extension("jsonl")).unwrap();
        assert!(roo("dump", &[&file]) == expected, "the dump of {} differs", file.display());
        assert!(roo("verify", &[&file]).ends_with("ok: 1 file\n"));
        roo("ls", &[&file]);
    }
    let bytes: u64 = files(set, "*").iter().map(|file| file.metadata().unwrap().len()).sum();
    assert!(bytes < 1_200_000, "{} has {bytes} bytes", set.display());
    // A history is compressed, so no search of the file's bytes would find a machine's paths in it.
    for job in event_files(set).iter().flat_map(|file| file.history().unwrap()) {
        let text = serde_json::to_string(&job).unwrap();
        assert!(!["\"/", " /", "=/"].iter().any(|start| text.contains(start)), "{text}");
    }
    for check in [
        types::check,
        links::check,
        segments::check,
        imported::check,
        tables::check,
        zeros::check,
        identities::check,
    ] {
        check(set);
    }
}

fn sets() -> Vec<PathBuf> {
    let set =
        |version| Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../checks/frozen/format-{version}"));
    (1..=DIGESTS.len()).map(set).collect()
}

fn is_format_1(set: &Path) -> bool {
    set.ends_with("format-1")
}

/// The files in and below `set` whose names match `pattern`, sorted.
fn files(set: &Path, pattern: &str) -> Vec<PathBuf> {
    let pattern = format!("{}/**/{pattern}", glob::Pattern::escape(set.to_str().unwrap()));
    let found =
        Vec::from_iter(glob::glob(&pattern).unwrap().map(Result::unwrap).filter(|path| path.is_file()));
    assert!(!found.is_empty(), "no file matches {pattern}");
    found
}

fn event_files(set: &Path) -> Vec<EventFile> {
    files(set, "*.h5").iter().filter(|path| !path.ends_with(tables::NAME)).map(|path| open(path)).collect()
}

fn digest(set: &Path) -> u64 {
    let add = |digest, file: &PathBuf| xxhash_rust::xxh3::xxh3_64_with_seed(&fs::read(file).unwrap(), digest);
    files(set, "*").iter().fold(0, add)
}

fn roo(command: &str, files: &[&Path]) -> String {
    crate::peers::stdout(crate::roo().arg(command).args(files))
}

fn open(path: &Path) -> EventFile {
    EventFile::open(path, &Options::default()).unwrap()
}

/// HDF5 refuses to open a file with a lock while this or another test has it open without one.
fn open_hdf5(path: &Path) -> hdf5::File {
    hdf5::File::with_options().with_fapl(|access| access.file_locking(false)).open(path).unwrap()
}

/// The command line that histories get in place of this test's.
fn program() -> Vec<String> {
    vec!["freeze".to_owned()]
}

/// A branch without a class.
fn write_branch<T: Serialize + DeserializeOwned>(
    stream: &mut NewStream,
    name: &str,
    storage: Storage,
    entries: &[Option<T>],
) -> NewBranch {
    let mut branch = stream.create_branch(name, Type::of::<T>().unwrap(), storage, None).unwrap();
    branch.set_origins(&Origin::new(name), &[]);
    for entry in entries {
        match entry {
            Some(value) => branch.writer().push_with(|array| array.push(value)).unwrap(),
            None => branch.writer().push_absent().unwrap(),
        }
    }
    branch
}

fn read_branch<T: DeserializeOwned>(file: &EventFile, stream: &str, name: &str) -> Vec<Option<T>> {
    let stream = file.file().unwrap().root().group("stream", stream).unwrap();
    let mut reader = hdf5_back::Reader::open(&stream, name).unwrap();
    (0..reader.entries()).map(|entry| reader.get(entry).unwrap()).collect()
}

fn close(file: NewEventFile) {
    let mut records = Records::default();
    records.job.program = program();
    file.seal(&records).unwrap().publish().unwrap();
}
