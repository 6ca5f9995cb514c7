//! ROOT files that are read as they are.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use roo_store::{EventFile, Options, Records};
use serde_json::{Value, json};

use crate::import::{FIXTURES, assert_says, case, experiment, import};
use crate::peers::{required, stdout};
use crate::roo;

pub fn failure(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{command:?}");
    String::from_utf8(output.stderr).unwrap()
}

pub fn dump(path: impl AsRef<Path>, stream: &str) -> Vec<Value> {
    let dump = stdout(roo().arg("dump").arg(path.as_ref()).arg(stream));
    dump.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["branches"].take()).collect()
}

fn root_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        match path.extension() {
            None if path.is_dir() => files.extend(root_files(&path)),
            Some(end) if end == "root" && !path.ends_with("unclosed.root") => files.push(path),
            _ => {}
        }
    }
    files
}

fn assert_look_as_their_imports(files: &[PathBuf]) {
    assert!(files.len() > 20);
    for path in files {
        let imported = import(path, "--skip-unsupported").unwrap();
        let [direct, copy] = [path, &imported.path].map(|path| {
            let dump = roo().arg("dump").arg(path).output().unwrap();
            assert!(dump.status.success(), "{}", String::from_utf8_lossy(&dump.stderr));
            let streams = EventFile::open(path, &Options::default()).unwrap().streams().unwrap();
            let listing: Value =
                serde_json::from_str(&stdout(roo().args(["ls", "--json"]).arg(path))).unwrap();
            let branches = listing["streams"]
                .as_array()
                .unwrap()
                .iter()
                .flat_map(|it| it["branches"].as_array().unwrap());
            let present = Vec::from_iter(branches.map(|branch| branch["present"].as_u64()));
            let described = streams.iter().map(|stream| {
                let branches = stream.branches().unwrap().into_iter();
                let spans =
                    |branch: &roo_store::Branch| branch.spans()[..stream.entries().min(1) as usize].to_vec();
                let branches: Vec<_> =
                    branches.map(|branch| (branch.outline().clone(), spans(&branch))).collect();
                (
                    stream.name().to_owned(),
                    stream.sync_names().to_vec(),
                    stream.identities().clone(),
                    branches,
                )
            });
            (dump.stdout, (described.collect::<Vec<_>>(), present))
        });
        assert!(direct.0 == copy.0, "{}", path.display());
        assert!(direct.1 == copy.1, "{}", path.display());
    }
}

#[test]
fn fixtures_look_as_their_imports_do() {
    assert_look_as_their_imports(&root_files(Path::new(FIXTURES)));
}

#[test]
fn public_files_look_as_their_imports_do() {
    let Some(data) = required("ROO_TEST_DATA") else { return };
    assert_look_as_their_imports(&root_files(&data.join("root")));
}

#[test]
fn the_first_bytes_tell_the_format() {
    let (imported, folder) = (import(case("runs-a"), "").unwrap(), tempfile::tempdir().unwrap());
    let [ours, theirs] = ["ours.root", "theirs.h5"].map(|name| folder.path().join(name));
    fs::copy(&imported.path, &ours).unwrap();
    fs::copy(case("runs-a"), &theirs).unwrap();
    assert_eq!(dump(&ours, "Runs"), [json!({"run": 1, "genEventSumw": 100.0})]);
    assert_eq!(dump(&theirs, "Runs"), dump(&ours, "Runs"));

    // A copy under another name is still the same events.
    let output = folder.path().join("both.h5");
    assert_says(&failure(roo().arg("merge").args([&ours, &theirs]).arg("-o").arg(&output)), "count twice");
}

#[test]
fn a_skim_of_both_formats_carries_their_bookkeeping() {
    let a = import(case("runs-a"), "").unwrap();
    let skim = a.path.with_file_name("skim.h5");
    stdout(
        roo()
            .arg("skim")
            .arg(&a.path)
            .arg(case("runs-b"))
            .args(["--where", "len(Muon) == 2", "-o"])
            .arg(&skim),
    );
    assert_eq!((dump(&skim, "Events").len(), dump(&skim, "Runs").len()), (4, 2));

    let output =
        roo().args(["skim", &case("friend"), "--where", "x > 0", "--force", "-o"]).arg(&skim).output();
    assert_says(&String::from_utf8(output.unwrap().stderr).unwrap(), "twice = 2*x");
    let mut records = Records::default();
    records.add_totals(&EventFile::open(&skim, &Options::default()).unwrap()).unwrap();
    assert_eq!((dump(&skim, "t").len(), records.result_names()), (2, vec!["cutflow".to_owned()]));
}

#[test]
fn a_branch_that_cannot_be_read_matters_only_to_whoever_names_it() {
    let objects = format!("{FIXTURES}/objects.root");
    stdout(roo().args(["hist", &objects, "tobjects", "tracks.pt"]));
    let message = failure(roo().args(["hist", &objects, "tobjects", "len(list)"]));
    assert_says(&message, "branch list of type TList is unsupported");

    let (mut bytes, file) =
        (fs::read("../examples/zpeak/data/z500.root").unwrap(), tempfile::NamedTempFile::new().unwrap());
    // The key of a basket ends with its branch, its tree and 19 bytes of sizes.
    let key = b"\x08Track_px\x06Events";
    let basket = bytes.windows(key.len()).position(|bytes| bytes == key).unwrap() + key.len() + 19;
    bytes[basket + 50] ^= 1;
    fs::write(&file, bytes).unwrap();
    stdout(roo().arg("hist").arg(file.path()).args(["Events", "Track.py"]));
    assert_says(
        &failure(roo().arg("hist").arg(file.path()).args(["Events", "Track.px"])),
        "Track_px: damaged",
    );
}

#[test]
fn references_of_delphes_and_podio_lead_where_uproot_finds_them() {
    let (Some(python), Some(delphes), Some(edm4hep)) =
        (required("ROO_PYTHON"), experiment("delphes"), experiment("edm4hep"))
    else {
        return;
    };
    let expected = stdout(Command::new(python).arg("tests/python/references.py").args([&delphes, &edm4hep]));
    let expected: Value = serde_json::from_str(&expected).unwrap();
    let cases = [
        (&delphes, "Delphes", "Track.Particle", "PID"),
        (&delphes, "Delphes", "Jet.Particles", "PID"),
        (&edm4hep, "events", "MCParticleCollection.daughters", "PDG"),
        (&edm4hep, "events", "SimTrackerHitCollection.particle", "PDG"),
    ];
    for (path, stream, references, member) in cases {
        let imported = import(path, "").unwrap();
        stdout(roo().arg("verify").arg(&imported.path));
        for path in [path, &imported.path] {
            let skim = imported.path.with_file_name("skim.h5");
            let define = format!("followed = {references}->{member}");
            stdout(
                roo()
                    .arg("skim")
                    .arg(path)
                    .args(["--define", &define, "--keep", "followed", "--force", "-o"])
                    .arg(&skim),
            );
            let followed: Value = dump(&skim, stream).iter().map(|entry| entry["followed"].clone()).collect();
            assert_eq!(followed, expected[references], "{references}");
        }
    }
}
