//! Jobs on ROOT files, whose branches and members differ from file to file.

use std::cell::RefCell;
use std::fmt::Debug;
use std::marker::PhantomData;
use std::path::Path;
use std::rc::Rc;

use roo_modules::{Event, Job, Module, Parameters, Result, Setup, Verdict, register_loader};
use roo_scribes::{ListView, View};
use serde::Deserialize;

#[derive(Debug, Deserialize)]
struct Muon {
    charge: i64,
    isolation: Option<f32>,
    #[serde(default = "muon_mass")]
    mass: f32,
    pt: f64,
}

fn muon_mass() -> f32 {
    0.106
}

#[derive(Debug, Deserialize)]
struct Mistyped {
    #[serde(default)]
    mass: f32,
    #[serde(rename = "pT")]
    pt: f64,
}

register_loader!(ViewMuonLoad: ListView<Muon>, "Events", "Muon");
register_loader!(ViewMistypedLoad: ListView<Mistyped>, "Events", "Muon");
register_loader!(ViewTriggerLoad: View<bool>, "Events", "HLT_New");

/// Notes the sum of weights, and what each event has under one key.
struct Note<T> {
    lines: Rc<RefCell<Vec<String>>>,
    key: &'static str,
    of: PhantomData<T>,
}

impl<T: Debug + 'static> Module for Note<T> {
    fn new(_: &mut Parameters) -> Self {
        Self { lines: Rc::default(), key: "", of: PhantomData }
    }

    fn begin_job(&mut self, setup: &mut Setup) -> Result<()> {
        let weights = setup.bookkeeping::<f64>("Runs", "genEventSumw");
        self.lines.borrow_mut().extend(weights.map(|weights| format!("weights {weights:?}")));
        Ok(())
    }

    fn event(&mut self, event: &mut Event) -> Result<Verdict> {
        let objects = event.list::<T>(self.key).or_else(|_| event.get(self.key).map(std::slice::from_ref));
        self.lines.borrow_mut().push(objects.map_or("absent".to_owned(), |objects| format!("{objects:?}")));
        Ok(Verdict::Pass)
    }
}

fn notes<T: Debug + 'static>(
    files: &[&str],
    (loader, key): (&str, &'static str),
    set_up: impl FnOnce(&mut Job) -> Result<()>,
) -> Result<Vec<String>> {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("../root-reader/tests/fixtures/cases");
    let (mut job, lines) = (Job::new()?, Rc::new(RefCell::new(Vec::new())));
    let noted = lines.clone();
    job.add_module("Note", move |_| Note::<T> { lines: noted.clone(), key, of: PhantomData })?;
    job.input()?.add_stream("Events", "")?;
    files.iter().try_for_each(|file| job.input().map(|input| input.add_collection(cases.join(file))))?;
    job.create_path("All", &["RooCreateCM", loader, "RooEventUpdate", "Note"])?;
    set_up(&mut job)?;
    job.run()?;
    Ok(lines.take())
}

#[test]
fn view_widens_numbers_and_fills_members_that_a_file_lacks() -> Result<()> {
    let lines = notes::<Muon>(&["width-a", "width-b"], ("ViewMuonLoad", "Muon"), |_| Ok(()))?;
    assert_eq!(lines[0], "[Muon { charge: 1, isolation: None, mass: 0.106, pt: 30.0 }]");
    assert_eq!(lines[..2], lines[2..]);
    let error =
        notes::<Mistyped>(&["width-a"], ("ViewMistypedLoad", "Muon"), |_| Ok(())).unwrap_err().to_string();
    assert!(error.contains(r#"no stored field "pT"; did you mean "pt"?"#), "{error}");
    Ok(())
}

#[test]
fn optional_loader_reads_a_trigger_from_the_files_that_have_it() -> Result<()> {
    let files = ["triggers-a", "triggers-b"];
    let lines = notes::<bool>(&files, ("ViewTriggerLoad", "HLT_New"), |job| {
        job.set("ViewTriggerLoad", "optional", true)
    })?;
    assert_eq!(lines.join(" "), "absent absent absent absent [true] [false] [true] [false]");
    Ok(())
}

#[test]
fn bookkeeping_reaches_modules_and_outputs_whatever_is_selected() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (mask, output) = (folder.path().join("mask.json"), folder.path().join("results.h5"));
    let selected = |blocks: &str| {
        std::fs::write(&mask, format!(r#"{{"1": [{blocks}]}}"#))?;
        notes::<bool>(&["runs-a", "runs-b"], ("ViewTriggerLoad", "HLT_New"), |job| {
            job.set("ViewTriggerLoad", "optional", true)?;
            job.set_replace(true)?;
            job.set_results_file(&output)?;
            job.input()?.select_lumis(&mask)?;
            job.input()?.select_where("len(Muon) == 2")
        })
    };
    assert_eq!(selected("[1, 1]")?, ["weights [100.0, 200.0]", "absent", "absent"]);
    assert_eq!(selected("[3, 9]")?, ["weights [100.0, 200.0]"]);
    let file = roo_scribes::EventFile::open(&output, &Default::default())?;
    assert_eq!(file.stream("Runs")?.entries(), 2);
    Ok(())
}
