//! No event is counted twice, lost in silence, or given another's data. Each of these once went wrong with status 0.

use roo_store::{Duplicates, EventFile, Merge, Options, Output, PairBy, Reading, Shard, merge};

use crate::sample::{Folder, all, branch};

/// A and B both number their events 0 to 99.
fn two_samples() -> (Folder, Reading) {
    let folder = Folder::new();
    folder.sample("A", 1000, 100);
    folder.sample("B", 2000, 100);
    (folder, Reading::default())
}

fn dropping() -> Reading {
    Reading { duplicates: Duplicates::Drop, ..Reading::default() }
}

#[test]
fn streams_merged_in_opposite_orders_pair_rightly() {
    let (folder, reading) = two_samples();
    folder.merge("A-Tag B-Tag", "Tag", &reading).unwrap();
    folder.merge("B-AOD A-AOD", "AOD", &reading).unwrap();
    for inputs in ["Tag AOD", "Tag B-AOD A-AOD", "A-Tag B-Tag AOD"] {
        assert_eq!(
            folder.read(inputs, "aod", &reading).unwrap(),
            all((1000..1100).chain(2000..2100)),
            "{inputs}"
        );
        assert_eq!(folder.verify(inputs), "");
    }
}

#[test]
fn streams_of_different_samples_pair_only_when_asked() {
    let (folder, reading) = two_samples();
    let refusal = folder.refusal(folder.read::<u64>("A-Tag B-AOD", "aod", &reading));
    assert!(refusal.starts_with("cannot pair A-Tag, stream Tag with B-AOD, stream AOD"), "{refusal}");
    assert!(refusal.contains("`--pair sync` or `--pair position`"));
    assert!(folder.verify("A-Tag B-AOD").starts_with("mixed: cannot pair"));
    for pair in [PairBy::Sync, PairBy::Position] {
        let reading = Reading { pair: Some(pair), ..Reading::default() };
        assert_eq!(folder.read("A-Tag B-AOD", "aod", &reading).unwrap(), all(2000..2100));
    }
}

#[test]
fn pairing_by_position_runs_over_files_of_any_length() {
    let (folder, _) = two_samples();
    [("C", 30), ("D", 0), ("E", 170)]
        .into_iter()
        .for_each(|(name, events)| folder.sample(name, events, events));
    let reading = Reading { pair: Some(PairBy::Position), ..Reading::default() };
    let read = folder.read("A-Tag B-Tag C-AOD D-AOD E-AOD", "aod", &reading);
    assert_eq!(read.unwrap(), all((30..60).chain(170..340)));
}

#[test]
fn a_skim_of_two_samples_gets_no_data_from_the_wrong_one() {
    let (folder, reading) = two_samples();
    folder.skim("A-Tag B-Tag", "skim", "id % 40 == 3", &reading).unwrap();
    let read = folder.read::<u64>("skim A-AOD", "aod", &reading).unwrap();
    assert_eq!(read, [Some(1003), Some(1043), Some(1083), None, None, None]);
}

#[test]
fn a_condition_on_a_parent_whose_ids_repeat_sees_every_event() {
    let (folder, reading) = two_samples();
    folder.merge("A-AOD B-AOD", "AOD", &reading).unwrap();
    assert_eq!(folder.skim("A-Tag B-Tag", "skim", "tag % 2 == 0 && id > 0", &reading).unwrap(), 98);
    assert_eq!(folder.skim("skim AOD", "again", "aod == tag", &reading).unwrap(), 98);
}

#[test]
fn skims_in_several_files_give_each_event_its_own() {
    let (folder, reading) = two_samples();
    folder.skim("A-AOD", "odd", "id % 2 == 1", &reading).unwrap();
    folder.skim("A-AOD", "fourth", "id % 4 == 0", &reading).unwrap();
    let wanted = Vec::from_iter((1000..1100).map(|it| (it % 4 != 2).then_some(it)));
    assert_eq!(folder.read::<u64>("A-Tag odd fourth", "aod", &reading).unwrap(), wanted);
}

#[test]
fn the_same_events_twice_are_refused_or_dropped() {
    let (folder, reading) = two_samples();
    folder.skim("A-Tag", "even", "id % 2 == 0", &reading).unwrap();
    folder.skim("A-Tag", "odd", "id % 2 == 1", &reading).unwrap();
    folder.skim("A-Tag", "third", "id % 3 == 0", &reading).unwrap();
    std::fs::copy(folder.path("A-Tag"), folder.path("copy")).unwrap();
    for (inputs, first, second, events) in [
        ("A-Tag even", "A-Tag", "even", 100),
        ("even B-Tag A-Tag", "even", "A-Tag", 200),
        ("even odd third", "even", "third", 100),
        ("third even", "third", "even", 67),
        ("A-Tag copy", "A-Tag", "copy", 100),
    ] {
        let cause =
            format!("{first} and {second} hold the same events of stream Tag, which would count twice");
        assert!(folder.refusal(folder.merge(inputs, "out", &reading)).starts_with(&cause), "{inputs}");
        assert!(folder.refusal(folder.skim(inputs, "out", "true", &reading)).starts_with(&cause), "{inputs}");
        folder.merge(inputs, "out", &dropping()).unwrap();
        let mut read = folder.read::<u64>("out", "tag", &reading).unwrap();
        assert_eq!(read, folder.read(inputs, "tag", &dropping()).unwrap());
        read.sort();
        assert!(read.len() == events && read.is_sorted_by(|one, next| one < next), "{inputs}");
        std::fs::remove_file(folder.path("out")).unwrap();
    }
    assert_eq!(folder.skim("even odd", "all", "true", &reading).unwrap(), 100);
    assert_eq!(folder.verify("A-Tag even third"), "");
    assert_eq!(folder.verify("even third"), "doubled: even and third hold the same events of stream Tag\n");

    folder.merge("A-Tag even", "kept", &Reading { duplicates: Duplicates::Keep, ..reading }).unwrap();
    assert_eq!(folder.verify("kept"), "doubled: kept holds events of stream Tag twice\n");
}

#[test]
fn a_missing_or_stale_shard_is_named() {
    let (folder, reading) = (Folder::new(), Reading::default());
    for (index, count) in [(1, 4), (2, 4), (3, 4), (4, 4), (1, 2), (2, 2)] {
        let events = 500 * (index - 1) / count..500 * index / count;
        folder.shard(
            &format!("{index}of{count}"),
            0,
            events,
            Some(Shard::new(7, index, count, uuid::Uuid::new_v4())),
        );
    }
    let gap = "shard 3 of 4 is missing from the job of 1of4-Tag";
    let refusal = folder.refusal(folder.merge("1of4-Tag 2of4-Tag 4of4-Tag", "out", &reading));
    assert_eq!(refusal, format!("{gap}; `--partial` merges those that are there"));
    assert_eq!(folder.verify("1of4-Tag 2of4-Tag 4of4-Tag"), format!("missing: {gap}\n"));
    assert!(
        folder
            .refusal(folder.merge("2of4-Tag", "out", &reading))
            .starts_with("shards 1, 3, 4 of 4 are missing")
    );

    let mixed = "1of2-Tag 1of4-Tag 2of2-Tag 2of4-Tag 3of4-Tag 4of4-Tag";
    for reading in [&reading, &dropping()] {
        let overlap = "shard 1 of 2 in 1of2-Tag and shard 1 of 4 in 1of4-Tag are from two runs of one job";
        assert!(folder.refusal(folder.merge(mixed, "out", reading)).starts_with(overlap));
        assert!(folder.refusal(folder.read::<u64>(mixed, "tag", reading)).starts_with(overlap));
    }

    let output = Output::new(folder.path("most"));
    merge(folder.paths("1of4-Tag 2of4-Tag"), &reading, &Merge { partial: true }, &output).unwrap();
    folder.skim("most", "skim", "true", &reading).unwrap();
    assert!(
        folder.refusal(folder.merge("skim 4of4-Tag", "out", &reading)).starts_with("shard 3 of 4 is missing")
    );
    folder.merge("skim 2of2-Tag", "out", &reading).unwrap();
    assert_eq!(folder.read("out", "tag", &reading).unwrap(), all(0..500));
}

#[test]
fn long_lists_of_indices_are_searched_in_any_order() {
    let (folder, reading) = (Folder::new(), Reading::default());
    folder.sample("A", 0, 60_000);
    folder.skim("A-AOD", "most", "id % 7 != 0", &reading).unwrap();
    folder.skim("A-Tag", "late", "id >= 30000 && id % 1000 < 3", &reading).unwrap();
    folder.skim("A-Tag", "early", "id < 30000 && id % 9001 == 1", &reading).unwrap();
    let ids = (30_000..60_000).filter(|id| id % 1000 < 3).chain([1, 9002, 18_003, 27_004]);
    let wanted = Vec::from_iter(ids.map(|id| (id % 7 != 0).then_some(id)));
    assert_eq!(folder.read::<u64>("late early most", "aod", &reading).unwrap(), wanted);
}

#[test]
fn runs_that_change_with_every_event_come_back() {
    let (folder, run) = (Folder::new(), |entry: u64| (!entry.is_multiple_of(5)).then_some(entry % 2));
    folder.write("a", 5000, |stream| {
        (0..5000).for_each(|entry| stream.add_entries(1, run(entry)));
        vec![branch(stream, "entry_number", &Vec::from_iter(0..5000u64))]
    });
    folder.merge("a", "merged", &Reading::default()).unwrap();
    folder.skim("merged", "skim", "entry_number >= 11", &Reading::default()).unwrap();
    let stream = EventFile::open(folder.path("skim"), &Options::default()).unwrap().stream("S").unwrap();
    let mut runs = stream.run_reader().unwrap();
    for entry in (0..4989).chain([4000, 3, 1024, 1023]) {
        assert_eq!(runs.at(entry).unwrap().1, run(entry + 11), "{entry}");
    }
}

#[test]
fn files_of_format_1_pair_as_they_did_and_merge_with_newer_ones() {
    let (folder, reading) = (Folder::new(), Reading::default());
    let frozen = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../checks/frozen/format-1");
    for (from, to) in [("links-tag.h5", "tag"), ("links-aod.h5", "aod")] {
        std::fs::copy(frozen.join(from), folder.path(to)).unwrap();
    }
    let events = folder.skim("tag aod", "both", "true", &reading).unwrap();
    assert_eq!(folder.skim("tag", "first", "true", &reading).unwrap(), events);
    assert!(folder.refusal(folder.merge("tag first", "out", &reading)).contains("hold the same events"));
    folder.merge("tag first", "out", &dropping()).unwrap();
    assert_eq!(folder.skim("out aod", "again", "true", &reading).unwrap(), events);
    assert_eq!(folder.verify("out aod"), "");
}
