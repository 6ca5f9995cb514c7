use std::path::Path;

use roo_arrays::{Axis, Histogram};

use crate::{EventFile, NewEventFile, Options, Records};

/// Writes a file of `inputs`' records and of what `work` adds.
fn job(folder: &Path, name: &str, inputs: &[&EventFile], work: impl FnOnce(&mut Records)) -> EventFile {
    let mut records = reading(inputs);
    work(&mut records);
    let path = folder.join(name);
    NewEventFile::create(&path, &Options::default()).unwrap().seal(&records).unwrap().publish().unwrap();
    EventFile::open(path, &Options::default()).unwrap()
}

fn reading(inputs: &[&EventFile]) -> Records {
    let mut records = Records::default();
    inputs.iter().for_each(|file| records.add(file).unwrap());
    records
}

fn filled(bins: usize, weight: f64) -> Histogram {
    let mut histogram = Histogram::new([Axis::regular(bins, 0.0, 1.0)]).unwrap();
    histogram.fill([0.5], weight);
    histogram
}

fn totals(records: &Records) -> Vec<(String, f64)> {
    records
        .result_names()
        .into_iter()
        .map(|name| (name.clone(), records.result(&name).unwrap().total()))
        .collect()
}

#[test]
fn result_counts_once_and_is_never_added_to_one_made_again() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let a = job(folder, "a", &[], |it| it.put_result("mass", filled(2, 1.0)));
    let b = job(folder, "b", &[], |it| it.put_result("mass", filled(2, 20.0)));
    let merged = job(folder, "merged", &[&a, &b], |_| ());
    assert_eq!(totals(&reading(&[&a, &merged, &b])), [("mass".into(), 21.0)]);

    let first = job(folder, "first", &[&merged], |it| it.put_result("mass", filled(3, 300.0)));
    let second = job(folder, "second", &[&merged], |it| it.put_result("mass", filled(3, 4000.0)));
    let expected = [("earlier/mass".into(), 21.0), ("mass".into(), 4300.0)];
    assert_eq!(totals(&reading(&[&a, &first, &second, &merged])), expected);
}

#[test]
fn results_with_other_bins_are_not_added() {
    let folder = tempfile::tempdir().unwrap();
    let a = job(folder.path(), "a", &[], |it| it.put_result("mass", filled(2, 1.0)));
    let b = job(folder.path(), "b", &[], |it| it.put_result("mass", filled(3, 1.0)));
    let error = reading(&[&a, &b]).result("mass").unwrap_err().to_string();
    assert!(error.starts_with("result mass: cannot add a histogram with"), "{error}");
}

#[test]
fn record_about_a_whole_run_counts_once_in_all_shards() {
    let folder = tempfile::tempdir().unwrap();
    let whole_job = uuid::Uuid::new_v4();
    let shards = ["1", "2"].map(|name| {
        job(folder.path(), name, &[], |records| {
            records.whole_job = whole_job;
            for run in [8, 7, 8] {
                records.put_once(run, "luminosity", "Module", &(run as f64 + 0.5)).unwrap();
                records.put(run, "events", &3u32).unwrap();
            }
        })
    });
    let merged = reading(&[&shards[0], &shards[1]]);
    assert_eq!(merged.get_all::<f64>("luminosity").unwrap(), [(7, 7.5), (8, 8.5)]);
    assert_eq!(merged.get::<u32>(8, "events").unwrap(), [3; 4]);
}

#[test]
fn events_left_out_stay_marked() {
    let folder = tempfile::tempdir().unwrap();
    let whole = job(folder.path(), "whole", &[], |_| ());
    let short = job(folder.path(), "short", &[&whole], Records::note_events_left_out);
    let later = job(folder.path(), "later", &[&short, &whole], |_| ());
    assert_eq!([whole, short, later].map(|file| file.events_left_out().unwrap()), [false, true, true]);
}

#[test]
fn history_holds_a_script_once() {
    let folder = tempfile::tempdir().unwrap();
    let shard = |name| job(folder.path(), name, &[], |it| it.job.script = "events begin".into());
    let other = job(folder.path(), "other", &[], |it| it.job.script = "exit".into());
    let merged = job(folder.path(), "merged", &[&other, &shard("1"), &shard("2"), &shard("3")], |_| ());
    let scripts = Vec::from_iter(merged.history().unwrap().into_iter().map(|job| job.script.to_string()));
    assert_eq!(scripts, ["exit", "events begin", "events begin", "events begin", ""]);

    let mut stored = hdf5_back::Reader::<String>::open(merged.top().unwrap(), "_history").unwrap();
    let text = String::from_iter((0..5).map(|entry| stored.get(entry).unwrap().unwrap()));
    assert_eq!(text.matches("events begin").count(), 1);
}
