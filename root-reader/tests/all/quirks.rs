//! What ROOT allows and seldom writes. Each of these once gave a wrong value, or was refused.

use root_reader::{ErrorKind, Kind, RootFile, Tree, Type};
use serde_json::{Value, json};

use crate::support::{entries, fixture, open, to_json};

fn first(tree: &Tree, branch: &str) -> Value {
    entries(tree, branch).swap_remove(0)
}

#[test]
fn a_name_stays_with_the_member_that_it_means_in_cpp() {
    let tree = open("cases/shadowed-member.root", "T");
    for branch in tree.branches() {
        assert_eq!(first(&tree, &branch.name), json!({"Hit_id": 1, "id": 2}));
        assert_eq!(branch.renamings, ["Hit::id is named Hit_id"]);
    }
    for name in ["whole", "split", "ntuple"] {
        let (tree, parent) = (open("quirks.root", name), json!({"Grand_id": 1, "id": 2}));
        assert_eq!(first(&tree, "child"), json!({"Grand_id": 1, "Parent_id": 2, "id": 3}), "{name}");
        assert_eq!(first(&tree, "both"), json!({"Grand_id": 1, "Other_id": 4, "own": 5}), "{name}");
        // In a split collection, ROOT has filled both branches from the derived class.
        let item = if name == "split" { json!({"Grand_id": 2, "id": 2}) } else { parent.clone() };
        assert_eq!(first(&tree, "holder"), json!({"inner": parent, "many": [item, item]}), "{name}");
    }
    let tree = open("quirks.root", "uneven");
    assert_eq!([first(&tree, "twice"), first(&tree, "twice_2")], [1, 2]);
    assert_eq!(tree.branches()[1].renamings, ["a further twice is named twice_2"]);
}

#[test]
fn a_range_is_sought_in_the_first_two_brackets_of_a_comment() {
    assert_eq!(first(&open("cases/double32-comment.root", "t"), "x"), json!({"x": 1.5}));
}

#[test]
fn a_kept_cycle_does_not_pass_for_the_newest() {
    let entries = ["t", "t;1"].map(|name| open("cases/kept-cycle.root", name).entries());
    assert_eq!(entries, [3, 1]);
}

#[test]
fn enums_in_containers_are_read_at_the_width_that_was_stored() {
    assert_eq!(first(&open("cases/small-enums.root", "t"), "x")["vs"], json!([1, 200]));
    assert_eq!(first(&open("cases/nested-enums.root", "t"), "x")["m"], json!([[3, 7]]));
    let tree = open("quirks.root", "split");
    // ROOT has stored only the low half of `Wide::kFar`.
    let expected = json!({
        "one": 200, "tiny": [1, 200], "half": [-300, 300], "wide": [5, 0], "set": [3, 7], "nested": [[3], [7, 3]],
        "keyed": [{"first": 7, "second": 70}],
    });
    assert_eq!((first(&tree, "enums"), first(&tree, "tiny")), (expected, json!([1, 200])));
    // Its one byte could be 200 or -56.
    let [unknown] = tree.unsupported() else { panic!("{:?}", tree.unsupported()) };
    assert!(unknown.name == "enums.nested_tiny" && unknown.reason.contains("signed"), "{unknown}");
}

#[test]
fn an_array_may_have_no_items() {
    assert_eq!(entries(&open("cases/empty-array.root", "t"), "x"), [json!([])]);
}

#[test]
fn a_list_of_keys_may_understate_its_length() {
    assert_eq!(entries(&open("cases/short-key-list.root", "T"), "x").len(), 3);
}

#[test]
fn the_classes_of_trees_and_histograms_need_no_description() {
    let folder = tempfile::tempdir().unwrap();
    let bare = |name| {
        let mut bytes = std::fs::read(fixture(name)).unwrap();
        bytes[37..41].fill(0); // The position of the streamer information.
        std::fs::write(folder.path().join(name), bytes).unwrap();
        (RootFile::open(folder.path().join(name)).unwrap(), RootFile::open(fixture(name)).unwrap())
    };
    let (file, sound) = bare("leaves.root");
    for name in ["flushed", "cycles"] {
        let [tree, sound] = [&file, &sound].map(|file| file.tree(name).unwrap());
        sound
            .branches()
            .iter()
            .for_each(|it| assert_eq!(entries(&tree, &it.name), entries(&sound, &it.name)));
    }
    let (file, sound) = bare("beside.root");
    assert_eq!(file.tree("main").unwrap().extras().friends, sound.tree("main").unwrap().extras().friends);
    for key in file.objects().filter(|key| key.kind == Kind::Histogram) {
        assert_eq!(file.histogram(key).unwrap().0, sound.histogram(key).unwrap().0);
    }
}

#[test]
fn a_file_that_was_never_closed_is_recovered_on_request() {
    let error = RootFile::open(fixture("cases/unclosed.root")).err().unwrap();
    assert!(error.to_string().contains("--recover") && error.kind() != ErrorKind::Damaged, "{error}");
    let tree = RootFile::recover(fixture("cases/unclosed.root")).unwrap().tree("T").unwrap();
    assert_eq!(entries(&tree, "x"), Vec::from_iter(0..20_000));

    // Without its end, a file has no list of keys either.
    let (bytes, cut) =
        (std::fs::read(fixture("leaves.root")).unwrap(), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&cut, &bytes[..bytes.len() / 2]).unwrap();
    let tree = RootFile::recover(&cut).unwrap().tree("codecs/lz4/tree").unwrap();
    assert_eq!(entries(&tree, "values"), entries(&open("leaves.root", "codecs/lz4/tree"), "values"));
}

#[test]
fn an_rntuple_from_before_version_1_is_not_called_damaged() {
    let sound = std::fs::read(fixture("cases/empty-array.root")).unwrap();
    let find = |pattern: &[u8]| sound.windows(pattern.len()).rposition(|bytes| bytes == pattern).unwrap();
    let mut old_epoch = sound.clone();
    old_epoch[find(b"\x40\0\0\x42\0\x02\0\x01") + 7] = 0;
    // A list of keys that names the older class goes at the end, and the directory is pointed to it.
    let directory = 100 + usize::from(u16::from_be_bytes([sound[30], sound[31]]));
    let list = u32::from_be_bytes(sound[directory + 26..][..4].try_into().unwrap()) as usize;
    let head = &sound[list..find(b"\x0dROOT::RNTuple\x01t")];
    let mut old_class = [&sound, head, b"\x1bROOT::Experimental::RNTuple\x01t\0"].concat();
    old_class[directory + 13] += 14;
    old_class[directory + 26..][..4].copy_from_slice(&(sound.len() as u32).to_be_bytes());
    for bytes in [old_epoch, old_class] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        let error = RootFile::open(&file).unwrap().tree("t").err().unwrap();
        assert!(error.kind() == ErrorKind::Unsupported && error.to_string().contains("before version 1.0"));
    }
}

#[test]
fn null_pointers_and_short_branches_have_no_value() {
    let tree = open("cases/null-pointer.root", "T");
    assert_eq!(first(&tree, "track"), json!({"pt": 1.0, "any": null}));
    assert!(tree.unsupported().is_empty() && entries(&tree, "late").is_empty());

    let tree = open("quirks.root", "uneven");
    let shorter = tree.find("shorter").unwrap();
    assert_eq!(tree.branches()[shorter].entries, 0..4);
    assert_eq!(to_json(&tree.read(shorter, 2..6).unwrap(), &tree.branches()[shorter].ty), [12, 13]);
    // Only the last entry's pointer holds an object.
    let unsupported: Vec<_> = tree.unsupported().iter().map(|it| it.name.as_str()).collect();
    assert_eq!((unsupported, first(&tree, "pointing")), (vec!["late", "longer"], json!({"kept": 6})));
}

#[test]
fn a_part_of_an_object_reads_as_in_the_whole() {
    #[derive(serde::Serialize, serde::Deserialize)]
    struct Event {
        hits: Vec<Hit>,
        id: i32,
    }
    #[derive(serde::Serialize, serde::Deserialize)]
    struct Hit {
        n: i32,
        label: String,
    }
    let view = Type::of::<Event>().unwrap();
    for name in ["split0", "split1", "split2", "split99"] {
        let tree = open("objects.root", name);
        let part = to_json(&tree.reading(6..7).read(0, &view).unwrap(), &view);
        let hits = json!([{"n": 2, "label": "hit6"}, {"n": 3, "label": "hit7"}]);
        assert_eq!(part, [json!({"hits": hits, "id": 106})], "{name}");
        assert_eq!(tree.bytes(0, &view) < tree.bytes(0, &tree.branches()[0].ty), name != "split0");
        assert_eq!(tree.reading(6..7).read(1, &view).unwrap_err().kind(), ErrorKind::Mismatch);
    }
}

#[test]
fn histograms_keep_their_bins_flows_and_variances() {
    let file = RootFile::open(fixture("beside.root")).unwrap();
    let read =
        |name: &str| file.histogram(file.objects().find(|key| key.path == name).unwrap()).map(|it| it.0);
    let [counts, weighted, plane, cuts] =
        ["counts", "weighted", "plane", "cuts"].map(|name| read(name).unwrap());
    assert_eq!(counts.axes(), [roo_arrays::Axis::regular(2, 0.0, 10.0).titled("pt [GeV]")]);
    assert_eq!((counts.sums(), counts.variances()), (vec![1.0, 2.0, 1.0, 3.0], vec![1.0, 2.0, 1.0, 3.0]));
    assert_eq!((counts.title(), counts.entries()), ("Counts", 7));
    assert_eq!(weighted.axes()[0].edges(), [0.0, 1.0, 10.0]);
    assert_eq!(
        (weighted.sums(), weighted.variances()),
        (vec![0.0, 5.0, -1.0, 0.0], vec![0.0, 13.0, 1.0, 0.0])
    );
    assert_eq!(plane.sums(), [0, 0, 0, 0, 1, 0, 0, 2, 1, 0, 0, 0].map(f64::from));
    assert_eq!(cuts.axes(), [roo_arrays::Axis::labelled(["all", "tight", "bin 3"])]);
    assert!(read("profile").is_err() && read("cube").is_err());
}

#[test]
fn a_tree_tells_what_it_holds_beside_its_branches() {
    let tree = open("cases/friend.root", "t");
    assert_eq!(
        (tree.extras().weight, &tree.extras().aliases[..]),
        (0.25, &[("twice".into(), "2*x".into())][..])
    );
    let tree = open("beside.root", "main");
    let friends: Vec<_> = tree.extras().friends.iter().map(|it| (&*it.alias, &*it.tree)).collect();
    assert_eq!(friends, [("pal", "near"), ("indexed", "indexed")]);
    assert_eq!(tree.extras().user_info, ["TParameter<double> crossSection: 1.5", "TH1F"]);
    assert!(open("beside.root", "indexed").extras().is_indexed && !tree.extras().is_indexed);
}
