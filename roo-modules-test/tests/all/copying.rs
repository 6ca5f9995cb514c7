//! `output keep` and `output drop`: branches of the input go to the output with no loader.

use std::path::{Path, PathBuf};

use roo_modules::{Event, Job, Parallel, Parameters, Result, Verdict, register_loader, register_module};
use roo_scribes::store::{Merge, Output, Reading, Selection, Skim, Values, merge, skim};
use roo_scribes::{ClonesScribe, DefScribe, EventFile, Options, View};
use roo_utils::register_class;

register_loader!(CopyNumberLoad: View<u64>, "Events", "event");
register_class!(f64, class = "ScoreR");
register_loader!(CopyScoreLoad: DefScribe<f64>, "Events", "score");
register_loader!(CopyEventLoad: DefScribe<f64>, "Events", "event");
register_loader!(CopyJetLoad: ClonesScribe<f64>, "Events", "Jet");

struct CopyScore;
register_module!(CopyScore, "Passes two events in three");

impl Parallel for CopyScore {
    fn new(_: &mut Parameters) -> Self {
        Self
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        let score = (event.get::<u64>("event")? % 3) as f64 / 2.0;
        event.put("score", score)?;
        Ok(Verdict::pass_if(score > 0.0))
    }
}

fn case(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../root-reader/tests/fixtures/cases/{name}.root"))
}

fn scoring(inputs: &[PathBuf], output: &Path) -> Result<Job> {
    let mut job = Job::new()?;
    job.input()?.add_stream("Events", "")?;
    inputs.iter().try_for_each(|file| job.input().map(|input| input.add_collection(file)))?;
    job.create_path(
        "All",
        &["RooCreateCM", "CopyNumberLoad", "RooEventUpdate", "CopyScore", "CopyScoreLoad"],
    )?;
    job.set("CopyScoreLoad", "read", false)?;
    job.output()?.add_stream("Events", output, &["All"])?;
    job.set_replace(true).map(|()| job)
}

/// The sync branches, and each branch with its values, by name.
type Contents = (Vec<String>, Vec<(String, Values)>);

fn contents(file: &Path) -> Result<Contents> {
    let stream = EventFile::open(file, &Options::default())?.stream("Events")?;
    let mut branches = Vec::new();
    for name in stream.branch_names() {
        let branch = stream.branch(name)?;
        branches.push((name.clone(), branch.reader(branch.ty())?.read(0..stream.entries())?));
    }
    branches.sort_by(|one, other| one.0.cmp(&other.0));
    Ok((stream.sync_names().to_vec(), branches))
}

/// Checks that a job gives what a skim with the same patterns, condition and new column does.
fn check_as_skim(inputs: &[PathBuf], keep: &[&str], drop: &[&str]) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [ours, skimmed] = ["job.h5", "skim.h5"].map(|name| folder.path().join(name));
    let selection = Selection {
        defines: vec!["score = event % 3 / 2".into()],
        condition: Some("score > 0".into()),
        ..Selection::default()
    };
    let mut wanted = Skim { selection, ..Skim::default() };
    wanted.choice.keep = keep.iter().chain(keep.first().map(|_| &"score")).map(|&it| it.into()).collect();
    wanted.choice.drop = drop.iter().map(|&it| it.into()).collect();
    assert!(skim(inputs, &Reading::default(), &wanted, &Output::new(&skimmed))?.selected > 1);
    for threads in [1, 3] {
        let mut job = scoring(inputs, &ours)?;
        job.set_threads(threads)?;
        keep.iter().try_for_each(|pattern| job.output()?.keep("Events", &[pattern]))?;
        drop.iter().try_for_each(|pattern| job.output()?.drop("Events", &[pattern]))?;
        job.run()?;
        assert_eq!(contents(&ours)?, contents(&skimmed)?, "keep {keep:?}, drop {drop:?}");
    }
    Ok(())
}

#[test]
fn the_input_plus_one_column_equals_a_skim_with_a_definition() -> Result<()> {
    // Only one of the files has the trigger, and their merge has two births.
    let (files, folder) = ([case("triggers-a"), case("triggers-b")], tempfile::tempdir()?);
    let merged = [folder.path().join("merged.h5")];
    merge(&files, &Reading::default(), &Merge::default(), &Output::new(&merged[0]))?;
    for inputs in [&files[..], &merged] {
        check_as_skim(inputs, &["*"], &[])?;
        check_as_skim(inputs, &["HLT_N*"], &[])?;
        check_as_skim(inputs, &[], &["HLT_Old", "event"])?;
    }
    Ok(())
}

#[test]
fn nanoaod_is_copied_but_no_new_list_takes_over_its_indices() -> Result<()> {
    let Some(data) = std::env::var_os("ROO_TEST_DATA") else {
        assert!(std::env::var_os("CI").is_none(), "CI needs ROO_TEST_DATA");
        eprintln!("skipped: ROO_TEST_DATA is not set");
        return Ok(());
    };
    let (inputs, folder) = ([Path::new(&data).join("root/experiments/nano_dy.root")], tempfile::tempdir()?);
    check_as_skim(&inputs, &["Muon", "Jet_pt", "MET_*"], &["Muon_pfRel*"])?;

    let mut job = scoring(&inputs, &folder.path().join("out.h5"))?;
    job.create_path("Jets", &["RooCreateCM", "CopyJetLoad"])?;
    job.set("CopyJetLoad", "read", false)?;
    job.output()?.keep("Events", &["Muon"])?;
    let refusal = format!("{:#}", job.run().unwrap_err());
    assert!(refusal.contains("the new branch Jet: Muon.jetIdx counts in the old Jet"), "{refusal}");
    Ok(())
}

#[test]
fn a_plain_scribe_cannot_take_over_a_sync_branch() -> Result<()> {
    let (folder, mut job) = (tempfile::tempdir()?, Job::new()?);
    job.input()?.add_stream("Events", "")?;
    job.input()?.add_collection(case("triggers-a"));
    job.create_path("All", &["RooCreateCM", "CopyEventLoad"])?;
    job.set("CopyEventLoad", "read", false)?;
    job.output()?.add_stream("Events", folder.path().join("out.h5"), &["All"])?;
    job.output()?.keep("Events", &["*"])?;
    let refusal = format!("{:#}", job.run().unwrap_err());
    assert!(refusal.contains("only a SyncScribe may write it"), "{refusal}");
    Ok(())
}

#[test]
fn mistakes_are_refused_before_any_event() {
    let folder = crate::support::Folder::after(&["produce in {1 2}"]);
    let job = |input: &str, keep: &str| {
        format!(
            "{input}; path create All; talkto RooEventOutput {{ output stream Out out.h5; output paths Out All; {keep} }}; events begin -nev 1"
        )
    };
    let input = "input_from in Tag AOD";
    folder.fails(&job(input, "output keep Out lists"), expect_test::expect![[r#"job.tcl:1: out.h5, stream Out: no stream or branch "lists"; did you mean "list"? (known: Tag, AOD, id, single, list)"#]]);
    folder.fails(
        &job(input, "output keep Other list"),
        expect_test::expect![[r#"job.tcl:1: no output stream "Other" (known: Out)"#]],
    );
    folder.fails(
        &job("", "output drop Out list"),
        expect_test::expect!["job.tcl:1: `output keep` and `output drop` need the input of RooEventInput"],
    );
    folder.run(&[], &job(input, "output keep Out AOD"));
    assert_eq!(folder.open("out.h5").stream("Out").unwrap().branch_names(), ["id", "list"]);
}
