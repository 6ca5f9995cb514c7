//! `roo import`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use hdf5_back::Options;
use roo_scribes::EventFile;
use roo_scribes::store::Stream;
use serde_json::{Value, json};

use crate::peers::{required, stdout};
use crate::roo;

const NAMES: &str = "tests/fixtures/names.root";
const OBJECTS: &str = "../root-reader/tests/fixtures/objects.root";
const SAMPLE: &str = "../examples/zpeak/data/z500.root";

#[derive(Debug)]
struct Imported {
    path: PathBuf,
    stderr: String,
    _folder: tempfile::TempDir,
}

/// The message of a failure, which must have status 1, name the input and leave no file.
fn import(input: impl AsRef<Path>, options: &str) -> Result<Imported, String> {
    let (input, folder) = (input.as_ref(), tempfile::tempdir().unwrap());
    let path = folder.path().join("out é.h5");
    let output = roo().arg("import").args([input, &path]).args(options.split_whitespace()).output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    if output.status.success() {
        return Ok(Imported { path, stderr, _folder: folder });
    }
    assert_eq!((output.status.code(), folder.path().read_dir().unwrap().count()), (Some(1), 0), "{stderr}");
    assert_says(&stderr, input.to_str().unwrap());
    Err(stderr)
}

fn assert_says(message: &str, part: &str) {
    assert!(message.contains(part), "no \"{part}\" in: {message}");
}

impl Imported {
    fn file(&self) -> EventFile {
        EventFile::open(&self.path, &Options::default()).unwrap()
    }

    /// Each stream with its branches.
    fn outline(&self) -> Vec<String> {
        let line = |stream: &Stream| format!("{}: {}", stream.name(), stream.branch_names().join(" "));
        self.file().streams().unwrap().iter().map(line).collect()
    }

    fn entries(&self) -> Vec<Value> {
        let dump = stdout(roo().arg("dump").arg(&self.path));
        dump.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["branches"].take()).collect()
    }
}

#[test]
fn branches_join_the_collection_whose_counter_gives_their_length() {
    let imported = import(NAMES, "--tree Events").unwrap();
    let expected = json!({
        "run": 8, "event": 105, "MET_pt": 1, "Muon_scalar": 1,
        "Muon": [{"pt": 51, "Hit_count": 51, "vector": -5}, {"pt": 52, "Hit_count": 52, "vector": -5}],
        "MuonFoo": [{"pt": 51}], "Muon_Hit": [{"x": 51}], "Jet": [{"pt": 51}, {"pt": 52}],
        "nOther": 1, "Muon_other": [51], "Muon_ragged": [5],
        "nPSWeight": 2, "PSWeight": [51, 52],
        "nTau": 2, "Tau": 1, "Tau_pt": [51, 52],
    });
    assert_eq!(imported.entries()[5], expected);
    assert_says(&imported.stderr, "Muon_ragged stays a branch of its own");
}

#[test]
fn members_of_unequal_length_are_never_joined() {
    assert_says(
        &import(NAMES, "").unwrap_err(),
        "tree Miscounted, branch Muon_eta: its lengths differ from nMuon",
    );
    import(NAMES, "--tree Miscounted --keep Muon_eta").unwrap_err();
    let flat = import(NAMES, "--tree Miscounted --flat").unwrap();
    assert_eq!(flat.entries(), [json!({"nMuon": 2, "Muon_pt": [1, 2], "Muon_eta": [1]})]);
}

#[test]
fn an_empty_variant_and_a_latin_1_string_are_kept() {
    let imported = import(NAMES, "--tree Odd").unwrap();
    let either: Value = imported.entries().iter().map(|entry| entry["either"].clone()).collect();
    assert_eq!(either, json!([{"None": []}, {"_0": 5}, {"_1": "five"}]));
    let dump = roo().arg("dump").arg(&imported.path).output().unwrap().stdout;
    assert!(dump.windows(8).any(|text| text == b"\"Z\xfcrich\""));
}

#[test]
fn options_choose_branches_and_streams() {
    let cases: [(&str, &[&str]); 7] = [
        ("--keep Track,max_p", &["Events: run event max_p Track"]),
        ("--keep Track_p? --drop *y --flat", &["Events: run event Track_px Track_pz"]),
        (
            "--drop Track Cluster_* Particle n_* *_energy run",
            &["Events: run event max_p nTrack nCluster nParticle"],
        ),
        ("--keep max_p --sync event", &["Events: event max_p"]),
        ("--keep max_p --sync", &["Events: max_p"]),
        (
            "--stream Tag=n*,max_p --stream AOD=Track_px,Cluster,max_p",
            &[
                "Tag: run event n_tracks n_leptons max_p",
                "Events: run event visible_energy Particle",
                "AOD: run event Track Cluster",
            ],
        ),
        ("--tree Events;1 --keep Track --stream AOD=*", &["AOD: run event Track"]),
    ];
    for (options, outline) in cases {
        assert_eq!(import(SAMPLE, options).unwrap().outline(), outline, "{options}");
    }
    let some = import(NAMES, "--tree Events --keep Muon --drop Muon_Hit_*,*_ragged").unwrap();
    assert_eq!(some.entries()[1], json!({"run": 7, "event": 101, "Muon": [{"pt": 11, "vector": -1}]}));
}

#[test]
fn a_name_that_matches_nothing_is_an_error() {
    for options in ["--keep Trak", "--drop Trak", "--stream AOD=Trak", "--sync Trak", "--tree Trak"] {
        assert_says(&import(SAMPLE, options).unwrap_err(), "Trak");
    }
    assert_says(&import(NAMES, "--stream A=Muon").unwrap_err(), "two trees would fill the stream A");
}

#[test]
fn streams_of_one_tree_are_in_step_and_know_their_runs() {
    let imported = import(NAMES, "--tree Events --stream Muons=Muon").unwrap();
    let file = imported.file();
    let [rest, muons] = &file.streams().unwrap()[..] else { panic!("{:?}", imported.outline()) };
    assert_eq!(rest.identities(), muons.identities());
    for stream in [rest, muons] {
        assert_eq!(stream.sync_names(), ["run", "event"]);
        assert_eq!(
            [0, 3, 4].map(|entry| stream.run_reader().unwrap().at(entry).unwrap().1),
            [7, 7, 8].map(Some)
        );
    }
    assert_eq!(file.history().unwrap()[0].inputs, [NAMES]);
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let [one, many] =
        ["--threads 1", "--threads 5"].map(|options| import(SAMPLE, options).unwrap().entries());
    assert!(one.len() == 500 && one == many);
}

#[test]
fn what_cannot_be_decoded_fails_unless_it_is_skipped_or_left_out() {
    let named = "tree tobjects: branch list of type TList is unsupported";
    assert_says(&import(OBJECTS, "").unwrap_err(), named);
    let skipped = import(OBJECTS, "--tree tobjects --skip-unsupported").unwrap();
    assert_says(&skipped.stderr, named);
    let rest = skipped.file().stream("tobjects").unwrap().branch_names().to_vec();
    assert!(!rest.contains(&"list".into()));
    assert_eq!(import(OBJECTS, &format!("--tree tobjects --keep {}", rest[0])).unwrap().stderr, "");
}

#[test]
fn bad_input_is_named_and_leaves_no_file() {
    let (sound, folder) = (fs::read(SAMPLE).unwrap(), tempfile::tempdir().unwrap());
    let mut flipped = sound.clone();
    flipped[sound.len() / 2] ^= 1;
    let cases = [
        (&b""[..], "not a ROOT file"),
        (b"pt,eta\n1,2\n", "not a ROOT file"),
        (&sound[..sound.len() / 2], "damaged"),
        (&sound[..sound.len() - 1], "damaged"),
        (&flipped, ", tree Events, branch "),
    ];
    let path = folder.path().join("bad é.root");
    import(&path, "").unwrap_err();
    import(folder.path(), "").unwrap_err();
    for (bytes, cause) in cases {
        fs::write(&path, bytes).unwrap();
        assert_says(&import(&path, "--skip-unsupported").unwrap_err(), cause);
    }
}

#[test]
fn only_force_replaces_a_file_and_never_the_input() {
    let folder = tempfile::tempdir().unwrap();
    let [input, link, old] = ["in.partial", "link", "old"].map(|name| folder.path().join(name));
    fs::copy(NAMES, &input).unwrap();
    std::os::unix::fs::symlink(&input, &link).unwrap();
    fs::write(&old, "old").unwrap();
    let succeeds = |output: &Path, more: &[&str]| {
        roo().arg("import").args([&link, output]).args(more).output().unwrap().status.success()
    };
    for output in [&input, &link, &input.with_extension("")] {
        assert!(!succeeds(output, &["--flat", "--force"]));
    }
    assert!(!succeeds(&old, &["--flat"]) && !succeeds(&old, &["--force"]));
    assert!(fs::read(&old).unwrap() == b"old" && fs::read(&input).unwrap() == fs::read(NAMES).unwrap());
    assert!(succeeds(&old, &["--flat", "--force"]) && EventFile::open(&old, &Options::default()).is_ok());
}

fn corpus() -> Option<PathBuf> {
    required("ROO_TEST_DATA").map(|data| data.join("root/corpus"))
}

#[test]
fn public_files_import_as_uproot_reads_them() {
    let (Some(python), Some(corpus)) = (required("ROO_PYTHON"), corpus()) else { return };
    let (mut read, mut kept) = (Command::new(&python), Vec::new());
    read.arg("tests/python/imported.py");
    for path in corpus.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let options = match path.file_name().unwrap().to_str().unwrap() {
            "LICENSE" => continue,
            "uproot-histograms.root" => {
                assert_says(&import(&path, "").unwrap_err(), "holds no TTree or RNTuple");
                continue;
            }
            // The ROOT that wrote this file stored nothing for its bitsets, which uproot cannot read either.
            "uproot-mc10events.root" => "--flat --skip-unsupported",
            _ => "--flat",
        };
        let imported = import(&path, options).unwrap();
        read.args([&path, &imported.path]);
        kept.push(imported);
    }
    let values = tempfile::NamedTempFile::new().unwrap();
    fs::write(&values, stdout(&mut read)).unwrap();
    let report =
        stdout(Command::new(python).arg("../root-reader/tests/compare.py").stdin(values.reopen().unwrap()));
    let (same, mut others): (Vec<_>, Vec<_>) = report.lines().partition(|line| line.starts_with("same"));
    others.retain(|line| !(line.starts_with("unreadable uproot-mc10events") && line.ends_with("Bits")));
    assert_eq!(others, [""; 0]);
    assert!(same.len() > 3000, "{}", same.len());
}

#[test]
fn collections_of_public_files_hold_the_flat_values() {
    let Some(corpus) = corpus() else { return };
    let files = [
        "nanoAOD_2015_CMS_Open_Data_ttbar.root",
        "cmsopendata2015_ttbar_19980_NANOAOD_RNTupleImporter_rntuple_v1-0-0-1.root",
        "uproot-HZZ-zstd.root",
    ];
    for file in files {
        let [flat, grouped] =
            ["--flat", ""].map(|options| import(corpus.join(file), options).unwrap().entries());
        assert!(flat.len() == grouped.len() && grouped[0].get("Muon").is_some(), "{file}");
        for (flat, grouped) in flat.iter().zip(&grouped) {
            let members = |name: &str| grouped[name].as_array().unwrap().iter();
            for (name, value) in flat.as_object().unwrap() {
                let found = match (grouped.get(name), name.split_once('_')) {
                    (Some(found), _) => found.clone(),
                    (None, Some(("", _))) => continue,
                    (None, Some((collection, field))) => {
                        members(collection).map(|it| it[field].clone()).collect()
                    }
                    (None, None) => members(&name[1..]).len().into(),
                };
                assert_eq!(found, *value, "{file}, {name}");
            }
        }
    }
}
