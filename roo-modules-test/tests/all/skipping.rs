//! The error policy.

use roo_modules::{Job, Result, SkippedEvent, Summary, ensure};
use roo_scribes::{EventFile, Options};
use roo_store::Records;

use crate::parallel::stepping;
use crate::support::{Folder, transcript};

/// Events 7, 107, ... 907 fail on the second of three paths.
fn run(threads: usize, most: u64, set_up: impl FnOnce(&mut Job) -> Result<()>) -> Result<Summary> {
    let mut job = stepping(threads, |event| {
        event.scale_weight(0.5);
        ensure!(event.index() % 100 != 7, "no fit");
        Ok(true)
    });
    job.set_skipping("Step", most)?;
    job.create_path("Before", &["RooCreateCM", "ThreadHitLoad"])?;
    job.create_path("Failing", &["Step"])?;
    job.create_path("After", &[])?;
    set_up(&mut job)?;
    job.begin(Some(1000))?;
    job.finish()
}

#[test]
fn skipped_events_are_written_nowhere_but_listed_and_counted() -> Result<()> {
    let folder = tempfile::tempdir()?;
    for threads in [1, 7] {
        let path = folder.path().join(format!("{threads}.h5"));
        let summary = run(threads, 10, |job| job.output()?.add_stream("Events", &path, &["Before"]))?;
        assert_eq!((summary.events, summary.files[0].streams[0].events), (1000, 990));
        assert_eq!(summary.results["Before.events"].sums(), [0.0, 1000.0, 990.0, 0.0]);
        assert_eq!(summary.results["Failing.cutflow"].sums(), [0.0, 1000.0, 495.0, 495.0, 0.0]);
        assert_eq!(summary.results["After.cutflow"].sums(), [0.0, 500.0, 495.0, 0.0]);

        let mut records = Records::default();
        records.add(&EventFile::open(&path, &Options::default())?)?;
        let listed = records.get::<SkippedEvent>(0, SkippedEvent::RECORD)?;
        assert!(listed.iter().map(|event| event.birth_index).eq((7..1000).step_by(100)));
        assert_eq!((&*listed[0].module, &*listed[0].error), ("Step", "no fit"));

        let error = run(threads, 3, |job| {
            job.output()?.add_stream("Events", folder.path().join("no.h5"), &["Before"])
        });
        let expected = "module Step, event 307: no fit; the module may skip only 3 of its events";
        assert_eq!(error.unwrap_err().to_string(), expected);
    }
    Ok(())
}

#[test]
fn script_sets_the_policy_and_a_panic_is_never_skipped() {
    let folder = Folder::new();
    let script = |trouble, policy| {
        format!(
            "configure RooChkTrace {trouble} {{event 1}}; module onError RooChkTrace skip 1; {policy}
            path create P RooChkTrace; produce a {{1 2 3}} Tag"
        )
    };
    transcript(&mut folder.job(&script("panicIn", "")), false);
    transcript(&mut folder.job(&script("failIn", "module onError RooChkTrace fail")), false);
    let printed = folder.run(&[], &script("failIn", ""));
    assert!(
        printed.contains("warning: module RooChkTrace, event 1: asked to fail; the event is skipped"),
        "{printed}"
    );
    assert_eq!(folder.open("a-tag.h5").stream("Tag").unwrap().entries(), 2);
}
