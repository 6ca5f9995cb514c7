//! `roo import`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use hdf5_back::Options;
use roo_store::{EventFile, Records, Stream};
use serde_json::{Value, json};

use crate::peers::{required, stdout};
use crate::roo;

const NAMES: &str = "tests/fixtures/names.root";
const OBJECTS: &str = "../root-reader/tests/fixtures/objects.root";
pub const FIXTURES: &str = "../root-reader/tests/fixtures";
const SAMPLE: &str = "../examples/zpeak/data/z500.root";

#[derive(Debug)]
pub struct Imported {
    pub path: PathBuf,
    pub stderr: String,
    _folder: tempfile::TempDir,
}

/// The message of a failure, which must have status 1, name the input and leave no file.
pub fn import(input: impl AsRef<Path>, options: &str) -> Result<Imported, String> {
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

pub fn case(name: &str) -> String {
    format!("{FIXTURES}/cases/{name}.root")
}

pub fn assert_says(message: &str, part: &str) {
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

    fn results(&self) -> Records {
        let mut records = Records::default();
        records.add_totals(&self.file()).unwrap();
        records
    }

    pub fn entries(&self) -> Vec<Value> {
        let dump = stdout(roo().arg("dump").arg(&self.path));
        dump.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["branches"].take()).collect()
    }
}

#[test]
fn branches_join_the_collection_whose_counter_gives_their_length() {
    let imported = import(NAMES, "--tree Events").unwrap();
    let expected = json!({
        "run": 8, "event": 105, "MET_pt": 1, "Muon_scalar": 1,
        "Muon": [{"pt": 51, "Hit_count": 51}, {"pt": 52, "Hit_count": 52}],
        "MuonFoo": [{"pt": 51}], "Muon_Hit": [{"x": 51}], "Jet": [{"pt": 51}, {"pt": 52}],
        "nOther": 1, "Muon_other": [51], "Muon_vector": [-5, -5], "Muon_ragged": [5],
        "nPSWeight": 2, "PSWeight": [51, 52],
        "nTau": 2, "Tau": 1, "Tau_pt": [51, 52],
    });
    assert_eq!(imported.entries()[5], expected);

    assert_says(&import(NAMES, "--tree Events --group Muon").unwrap_err(), "--apart Muon_ragged");
    let grouped =
        import(NAMES, "--tree Events --group Muon --apart Muon_ragged").unwrap().entries().remove(5);
    assert_eq!(grouped["Muon"][1], json!({"pt": 52, "Hit_count": 52, "vector": -5}));
    assert_eq!(grouped["Muon_ragged"], json!([5]));
}

#[test]
fn members_of_unequal_length_are_never_joined() {
    let message = import(NAMES, "").unwrap_err();
    assert_says(
        &message,
        "tree Miscounted, branch Muon, entries 0..1: the lengths of Muon_eta differ from nMuon",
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
    let some = import(NAMES, "--tree Events --keep Muon --drop Muon_Hit_*").unwrap();
    assert_eq!(some.entries()[1], json!({"run": 7, "event": 101, "Muon": [{"pt": 11}]}));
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
    let named =
        "tree tobjects: a TList does not declare what it holds: branch anything of type TList, branch list";
    assert_says(&import(OBJECTS, "").unwrap_err(), named);
    let skipped = import(OBJECTS, "--tree tobjects --skip-unsupported").unwrap();
    assert_says(&skipped.stderr, named);
    let rest = skipped.file().stream("tobjects").unwrap().branch_names().to_vec();
    assert!(!rest.contains(&"list".into()));
    assert!(
        !import(OBJECTS, &format!("--tree tobjects --keep {}", rest[0])).unwrap().stderr.contains("TList")
    );
    let nothing = import(OBJECTS, "--tree tobjects --keep list --skip-unsupported").unwrap_err();
    assert_says(&nothing, "would hold no branch");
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

/// A vector once joined a collection in the files where its length happened to be the counter's.
#[test]
fn files_of_one_data_set_are_grouped_alike() {
    let [a, b] = ["grouping-a", "grouping-b"].map(|name| import(case(name), "").unwrap());
    let merged = a.path.with_file_name("merged.h5");
    stdout(roo().arg("merge").args([&a.path, &b.path]).arg("-o").arg(&merged));
    let fixes: Vec<_> =
        Imported { path: merged, ..a }.entries().iter().map(|it| it["Jet_fix"].clone()).collect();
    assert_eq!(fixes, [json!([1.0, 1.0]), json!([1.0, 1.0, 1.0])]);
}

#[test]
fn lists_with_their_own_counters_or_dotted_names_are_collections() {
    let two = json!([{"pt": 30.0, "eta": 0.3}, {"pt": 20.0, "eta": 0.2}]);
    assert_eq!(import(case("counter-per-branch"), "").unwrap().entries()[0], json!({"Muon": two}));
    assert_eq!(import(case("dotted-names"), "").unwrap().entries()[0], json!({"JetsAuxDyn": two}));
}

/// `run` alone was once taken for the identity of an event.
#[test]
fn a_run_without_an_event_number_is_no_sync_value() {
    let imported = import(case("run-without-event"), "").unwrap();
    let streams = imported.file().streams().unwrap();
    assert!(streams.len() == 2 && streams.iter().all(|stream| stream.sync_names().is_empty()));
    assert_ne!(streams[0].identities(), streams[1].identities());
    assert_eq!(streams[0].run_reader().unwrap().at(99).unwrap().1, Some(1));
}

/// `--keep` once emptied `Runs`, and with it the sum of weights.
#[test]
fn bookkeeping_stays_whole_unless_it_is_dropped_by_name() {
    let events = "Events: run luminosityBlock event Muon";
    let cases: [(&str, &[&str]); 5] = [
        ("--keep Muon", &[events, "Runs: run genEventSumw"]),
        ("--keep Muon,run --drop gen*", &[events, "Runs: run genEventSumw"]),
        ("--drop genEventSumw", &[events, "Runs: run"]),
        ("--drop Runs", &[events]),
        ("--tree Runs --keep gen*", &["Runs: genEventSumw"]),
    ];
    for (options, outline) in cases {
        assert_eq!(import(case("runs-a"), options).unwrap().outline(), outline, "{options}");
    }
    assert_says(
        &import(case("runs-a"), "--tree Events").unwrap().stderr,
        "trees that --tree leaves out: Runs",
    );
}

#[test]
fn histograms_become_results_that_count_each_file_once() {
    let [once, again] = ["", "--keep x"].map(|options| import(case("histogram-beside"), options).unwrap());
    let mut records = once.results();
    let sumw = records.result("sumw").unwrap();
    assert_eq!((sumw.total(), &*once.stderr), (1000.0, ""));
    records.add_totals(&again.file()).unwrap();
    records.add_totals(&EventFile::open(case("histogram-beside"), &Options::default()).unwrap()).unwrap();
    assert_eq!(records.result("sumw").unwrap(), sumw);
    assert!(import(case("histogram-beside"), "--drop sumw").unwrap().results().result_names().is_empty());
}

#[test]
fn friends_and_the_weight_become_branches_and_the_rest_is_listed() {
    let imported = import(case("friend"), "").unwrap();
    assert_eq!(imported.entries()[2], json!({"x": 2, "weight": 3.0, "tree_weight": 0.25}));
    assert_eq!(imported.results().result_names(), ["cutflow"]);
    for part in ["twice = 2*x", "user info is left out: ", "tree_weight = 0.25"] {
        assert_says(&imported.stderr, part);
    }

    let folder = tempfile::tempdir().unwrap();
    let alone = folder.path().join("friend.root");
    fs::copy(case("friend"), &alone).unwrap();
    assert_says(&import(&alone, "").unwrap_err(), "friend_other.root");

    let beside = format!("{FIXTURES}/beside.root");
    assert_says(&import(&beside, "").unwrap_err(), "matched through an index");
    let imported = import(&beside, "--tree main --drop indexed").unwrap();
    assert_eq!(imported.entries()[0], json!({"x": 1, "pal_x": 3, "y": 3}));
    assert_eq!(imported.results().result_names(), ["counts", "cuts", "inside", "plane", "weighted"]);
    for part in ["pal.x is named pal_x", "crossSection: 1.5", "TProfile are left out: profile", "cube", "tag"]
    {
        assert_says(&imported.stderr, part);
    }
}

#[test]
fn renamings_and_short_branches_are_reported() {
    assert_says(&import(case("shadowed-member"), "").unwrap().stderr, "in whole, Hit::id is named Hit_id");
    assert_eq!(
        import(case("null-pointer"), "").unwrap().entries()[0]["track"],
        json!({"pt": 1.0, "any": null})
    );
    let uneven = import(format!("{FIXTURES}/quirks.root"), "--tree uneven --keep shorter").unwrap();
    let values: Value = uneven.entries().iter().map(|entry| entry["shorter"].clone()).collect();
    assert_eq!(values, json!([10, 11, 12, 13, null, null]));
    assert_says(&uneven.stderr, "shorter in entries 0..4");
}

#[test]
fn an_unclosed_file_is_recovered_on_request() {
    assert_says(&import(case("unclosed"), "").unwrap_err(), "--recover");
    assert_eq!(import(case("unclosed"), "--recover").unwrap().file().stream("T").unwrap().entries(), 20_000);
}

pub fn experiment(name: &str) -> Option<PathBuf> {
    required("ROO_TEST_DATA").map(|data| data.join(format!("root/experiments/{name}.root")))
}

#[test]
fn a_file_without_entries_has_the_streams_and_types_of_its_siblings() {
    let (Some(full), Some(empty)) = (experiment("nano_dy"), experiment("nano_dy_empty")) else { return };
    let [full, empty] = [full, empty].map(|path| {
        let imported = import(path, "").unwrap();
        let file = imported.file();
        assert_eq!(file.stream_names()[0], "Events");
        Vec::from_iter(
            file.stream("Events").unwrap().branches().unwrap().iter().map(|it| it.outline().clone()),
        )
    });
    assert!(full == empty && full.iter().any(|branch| branch.name == "Muon"));
}

/// The refusal once had 475 lines, and its hint came last.
#[test]
fn physlite_is_refused_in_a_few_lines_and_its_containers_are_collections() {
    let Some(path) = experiment("PHYSLITE_example") else { return };
    let message = import(&path, "").unwrap_err();
    assert!(message.lines().count() <= 4 && message.len() < 1500, "{message}");
    assert_says(message.lines().next().unwrap(), "--skip-unsupported");
    let events = EventFile::open(&path, &Options::default()).unwrap().stream("CollectionTree").unwrap();
    assert!(events.branch("AnalysisJetsAuxDyn").unwrap().ty().to_string().starts_with("[{pt: f32, eta: f32"));
    assert!(events.branch("EventInfoAuxDyn").unwrap().ty().to_string().starts_with("{eventNumber: u64"));
}

#[test]
fn files_of_experiments_import_as_uproot_reads_them() {
    let (Some(python), Some(data)) = (required("ROO_PYTHON"), required("ROO_TEST_DATA")) else { return };
    let mut files = Vec::new();
    for path in data.join("root/experiments").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let options =
            if path.ends_with("PHYSLITE_example.root") { "--flat --skip-unsupported" } else { "--flat" };
        files.extend((!path.ends_with("LICENSE")).then(|| (import(&path, options).unwrap(), path)));
    }
    let (same, mut others) = compare_with_uproot(&python, &files);
    // uproot takes the header of a split link, and the number that follows the bits of a referenced object, for values.
    others.retain(|line| !line.ends_with("METAssoc_AnalysisMETAux.jetLink") && !line.ends_with(".fBits"));
    others.retain(|line| !line.starts_with("unreadable"));
    assert_eq!(others, [""; 0]);
    assert!(same > 6000, "{same}");
}

/// Gives how many branches agree, and the verdicts on the others.
fn compare_with_uproot(python: &Path, files: &[(Imported, PathBuf)]) -> (usize, Vec<String>) {
    let pairs = files.iter().flat_map(|(imported, source)| [source, &imported.path]);
    let values = tempfile::NamedTempFile::new().unwrap();
    fs::write(&values, stdout(Command::new(python).arg("tests/python/imported.py").args(pairs))).unwrap();
    let report =
        stdout(Command::new(python).arg("../root-reader/tests/compare.py").stdin(values.reopen().unwrap()));
    let (same, others): (Vec<_>, Vec<_>) =
        report.lines().map(str::to_owned).partition(|line| line.starts_with("same"));
    (same.len(), others)
}

fn corpus() -> Option<PathBuf> {
    required("ROO_TEST_DATA").map(|data| data.join("root/corpus"))
}

#[test]
fn public_files_import_as_uproot_reads_them() {
    let (Some(python), Some(corpus)) = (required("ROO_PYTHON"), corpus()) else { return };
    let mut files = Vec::new();
    for path in corpus.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let options = match path.file_name().unwrap().to_str().unwrap() {
            "LICENSE" => continue,
            "uproot-histograms.root" => {
                assert_eq!(import(&path, "").unwrap().results().result_names(), ["one", "three", "two"]);
                continue;
            }
            // The ROOT that wrote this file stored nothing for its bitsets, which uproot cannot read either.
            "uproot-mc10events.root" => "--flat --skip-unsupported",
            _ => "--flat",
        };
        files.push((import(&path, options).unwrap(), path));
    }
    let (same, mut others) = compare_with_uproot(&python, &files);
    others.retain(|line| !(line.starts_with("unreadable uproot-mc10events") && line.ends_with("Bits")));
    assert_eq!(others, [""; 0]);
    assert!(same > 3000, "{same}");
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
