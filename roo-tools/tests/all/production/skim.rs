use hdf5_back::Options;

use super::Folder;
use super::sample::LARGE;

fn thirds(events: Vec<String>) -> Vec<String> {
    events.into_iter().filter(|event| event.contains("third: 2")).collect()
}

fn branches(folder: &Folder, name: &str) -> String {
    let streams = folder.open(name).streams().unwrap();
    Vec::from_iter(streams.iter().map(|it| format!("{}: {}", it.name(), it.branch_names().join(" "))))
        .join(", ")
}

#[test]
fn files_follow_each_other_and_lie_side_by_side() {
    let folder = Folder::new();
    folder.produce("a-*", 0..25);
    folder.produce("e-*", []);
    folder.produce("b-*", LARGE - 9..LARGE + 9);
    let wanted = thirds([folder.read("a-*"), folder.read("b-*")].concat());
    for inputs in [
        "a-Tag e-Tag b-Tag a-AOD e-AOD b-AOD a-Truth e-Truth b-Truth",
        "a-Tag a-AOD a-Truth b-Tag b-AOD b-Truth",
    ] {
        let said = folder.ok(&format!("skim {inputs} -o out --force --where tag.third==2"));
        assert_eq!(said, "info: out: 14 of 43 events\n");
        assert!(folder.read("out") == wanted);
    }
    assert_eq!(folder.ok("verify out"), "ok: 1 file\n");
    assert_eq!(folder.open("out").history().unwrap().len(), 3);
    assert_eq!(folder.open("out").run_records("file").unwrap().entries(), 2);
}

#[test]
fn a_condition_may_span_streams_and_select_all_or_nothing() {
    let folder = Folder::new();
    folder.produce("a", 0..5000);
    let events = folder.read("a");
    folder.ok("skim a -o some --where id.event<20&&len(tracks)==2&&third!=0");
    assert_eq!(folder.read("some"), [2, 10, 14].map(|at| events[at].clone()));
    folder.ok("skim a -o all --where true");
    assert!(folder.read("all") == events);
    folder.ok("skim a -o none --where false");
    assert!(folder.read("none").is_empty());
    folder.fails("skim a -o out --where tag.thrid==1", &["did you mean \"third\""]);
}

#[test]
fn branches_are_kept_or_dropped_but_sync_branches_stay() {
    let folder = Folder::new();
    folder.produce("a", 0..9);
    for (choice, wanted) in [
        ("--keep tracks", "AOD: id tracks"),
        ("--keep t*,Truth", "Tag: id tag, AOD: id tracks, Truth: id particles"),
        ("--keep AOD/* --drop note id", "AOD: id tracks"),
        ("--drop Truth tag", "AOD: id tracks note"),
        ("--keep Tag/id", "Tag: id"),
        ("--streams Truth,Tag", "Truth: id particles, Tag: id tag"),
    ] {
        folder.ok(&format!("skim a -o out --force --where third==2 {choice}"));
        assert_eq!(branches(&folder, "out"), wanted, "{choice}");
    }
    folder.fails("skim a -o x --keep trakcs", &["did you mean \"tracks\""]);
    folder.fails("skim a -o x --drop *", &["no branch is left"]);
    folder.fails("skim a -o x --streams Tag,Raw", &["no stream \"Raw\""]);
    assert_eq!(folder.run("skim a -o x").0, Some(2));
}

#[test]
fn streams_out_of_step_pair_by_identity() {
    let folder = Folder::new();
    let keep = |stream: &str, event: u64| {
        if stream == "Tag" { event % 2 == 1 } else { event != 11 || stream != "AOD" }
    };
    folder.produce_with("a-*", 0..30, &Options::default(), keep);
    let said = folder.ok("skim a-Tag a-AOD a-Truth -o out --where third==2");
    assert!(said.contains("stream AOD lacks 1 of the events of a-Tag"), "{said}");
    assert_eq!(folder.read("out"), thirds(folder.read("a-*")));
    assert!(
        folder.ok("dump out AOD --entries 1:2").contains(r#"{"id":{"event":11},"tracks":null,"note":null}"#)
    );
}

#[test]
fn files_that_do_not_plainly_pair_are_refused() {
    let folder = Folder::new();
    folder.produce("a-*", 0..4);
    folder.produce("b-*", 0..4);
    folder.produce("c-*", 4..8);
    folder.produce("twice-*", [1, 2, 2]);
    folder.produce("whole", 8..9);
    for (inputs, cause) in [
        ("a-Tag b-AOD", "cannot pair a-Tag, stream Tag with b-AOD, stream AOD: their events were not born"),
        ("a-Tag c-Tag a-AOD b-AOD", "cannot pair c-Tag, stream Tag with b-AOD, stream AOD"),
        ("a-Tag a-AOD c-AOD", "c-AOD, stream AOD: it has none of the events of stream Tag"),
        ("a-Tag c-Tag b-AOD --pair sync", "there are 2 with Tag and 1 with AOD"),
        ("a-Tag c-AOD --pair sync", "have no event in common"),
        ("a-Tag twice-AOD --pair sync", "two events of stream AOD are {\"event\":2}"),
        ("a-Tag twice-AOD --pair position", "they have 4 and 3 events"),
        ("a-Tag whole --streams Truth", "a-Tag: no stream \"Truth\""),
        ("a-Tag ./a-Tag", "hold the same events"),
    ] {
        folder.fails(&format!("skim {inputs} -o out --where true"), &[cause]);
    }
    folder.fails("skim a-Tag -o a-Tag --force --where true", &["both an input and an output"]);
}

fn dumped(folder: &Folder, name: &str, stream: &str, entry: u64) -> String {
    let line = folder.ok(&format!("dump {name} {stream} --entries {entry}:{}", entry + 1));
    serde_json::from_str::<serde_json::Value>(&line).unwrap()["branches"].to_string()
}

#[test]
fn definitions_become_branches_whose_references_work() {
    let folder = Folder::new();
    folder.produce("a-*", 0..9);
    let defines = "--define late=tracks[tracks.px%2==1] --define e=tracks[2].truth->energy --define unused=1";
    folder.ok(&format!("skim a-AOD a-Truth -o out {defines} --where entry>=6 --keep late,e"));
    assert_eq!(branches(&folder, "out"), "AOD: id late e");
    let late = r#"[{"px":6291457.0,"truth":{"collection":0,"index":0}}]"#;
    assert_eq!(dumped(&folder, "out", "AOD", 0), format!(r#"{{"id":{{"event":6}},"late":{late},"e":null}}"#));
    assert!(dumped(&folder, "out", "AOD", 1).ends_with(r#""e":71.0}"#));

    let counts = |inputs: &str| {
        let printed = folder.ok(&format!("hist {inputs} AOD late.truth->energy --edges 60,61,71,72 --json"));
        serde_json::from_str::<serde_json::Value>(&printed).unwrap()["storage"]["values"].to_string()
    };
    assert_eq!(counts("out a-Truth"), "[0.0,1.0,0.0,2.0,0.0]");
    folder.fails("hist out AOD late.truth->energy", &["lead to no branch among the inputs"]);
    folder.fails("skim a-AOD -o other --define id=1", &["identifies the events"]);
    assert!(folder.ok("verify out a-Truth").ends_with("ok: 2 files\n"));
}

#[test]
fn members_are_kept_or_dropped_and_references_still_lead_to_them() {
    let folder = Folder::new();
    folder.produce("a", 0..9);
    folder.ok("skim a -o out --keep tracks,particles.* --drop Truth/particles.names,*.px");
    assert_eq!(
        dumped(&folder, "out", "Truth", 2),
        r#"{"id":{"event":2},"particles":[{"energy":20.0},{"energy":21.0}]}"#
    );
    folder.ok("skim out -o sums --define e=sum(tracks.truth->energy) --keep e");
    assert_eq!(dumped(&folder, "sums", "AOD", 7), r#"{"id":{"event":7},"e":142.0}"#);
    folder.fails("skim a -o other --keep tracks.pz", &["did you mean \"tracks.px\""]);
}

#[test]
fn sound_events_are_salvaged_and_the_lost_ones_named() {
    let folder = Folder::new();
    let numbers = Vec::from_iter(0..100_000u64);
    folder.write_branch("a", None, &numbers);
    folder.damage("a", "S/b/entries-data");
    folder.fails("skim a -o out --where true", &["a, stream S, branch b, dataset entries-data, chunk 0"]);
    let said = folder.ok("skim a -o out --salvage --where b%9==0");
    let lost =
        "the events 0:32768 are lost to damage in a, stream S, branch b, dataset entries-data, chunk 0";
    assert!(
        said.starts_with(&format!("warning: {lost}")) && said.ends_with("7471 of 100000 events\n"),
        "{said}"
    );
    assert!(folder.ok("dump out --entries 0:1").contains(r#"{"b":32769}"#));
    assert!(folder.open("out").history().unwrap()[1].parameters[0].1.starts_with(lost));
    assert!(folder.open("out").events_left_out().unwrap());
}
