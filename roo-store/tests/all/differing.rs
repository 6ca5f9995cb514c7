//! Files of one data set whose branches, members or widths differ.

use roo_store::Reading;
use serde::{Deserialize, Serialize};

use crate::sample::{Folder, branch};

#[derive(Serialize, Deserialize)]
struct Old {
    charge: i16,
    tight: bool,
}

#[derive(Serialize, Deserialize)]
struct New {
    score: f32,
    tight: u8,
    charge: u16,
}

#[derive(Deserialize, Debug, PartialEq)]
struct Both {
    charge: i32,
    tight: u8,
    score: Option<f32>,
}

#[test]
fn numbers_widen_and_what_a_file_lacks_is_absent() {
    let (folder, reading) = (Folder::new(), Reading::default());
    folder.write("old", 2, |it| {
        vec![
            branch(it, "Muon", &[vec![Old { charge: -3, tight: true }], vec![]]),
            branch(it, "HLT_Old", &[true, false]),
        ]
    });
    folder.write("empty", 0, |it| vec![branch::<String>(it, "HLT_Old", &[])]);
    folder.write("new", 2, |it| {
        let muons = [vec![], vec![New { score: 0.5, tight: 2, charge: 40_000 }]];
        vec![
            branch(it, "HLT_New", &[false, true]),
            branch(it, "HLT_Old", &[false; 2]),
            branch(it, "Muon", &muons),
        ]
    });
    folder.merge("old empty new", "merged", &reading).unwrap();
    folder.skim("old empty new", "skimmed", "true", &reading).unwrap();
    for inputs in ["old empty new", "merged", "skimmed"] {
        let first = vec![Both { charge: -3, tight: 1, score: None }];
        let last = vec![Both { charge: 40_000, tight: 2, score: Some(0.5) }];
        assert_eq!(folder.read(inputs, "Muon", &reading).unwrap(), [first, vec![], vec![], last].map(Some));
        assert_eq!(folder.read(inputs, "HLT_New", &reading).unwrap(), [None, None, Some(false), Some(true)]);
    }
    assert_eq!(folder.verify("merged"), "");
    assert_eq!(folder.skim("new old", "either", "HLT_Old || HLT_New", &reading).unwrap(), 2);
}

#[test]
fn a_branch_with_no_common_type_matters_only_to_whoever_reads_it() {
    let (folder, reading) = (Folder::new(), Reading::default());
    folder.write("a", 1, |it| vec![branch(it, "x", &[1u8]), branch(it, "id", &[u64::MAX])]);
    folder.write("b", 1, |it| vec![branch(it, "x", &[2.5f32]), branch(it, "id", &[-1i64])]);
    assert_eq!(folder.read("a b", "x", &reading).unwrap(), [Some(1f32), Some(2.5)]);
    assert_eq!(
        folder.refusal(folder.read::<i64>("a b", "id", &reading)),
        "a and b differ in stream S, branch id: it is u64 in the first, but i64 in the second"
    );
}

#[test]
fn files_with_no_data_in_common_do_not_follow_each_other() {
    let folder = Folder::new();
    folder.write("a", 2, |it| vec![branch(it, "x", &[1, 2])]);
    folder.write("b", 2, |it| vec![branch(it, "score", &[3, 4])]);
    let refusal = folder.refusal(folder.merge("a b", "out", &Reading::default()));
    assert!(refusal.starts_with("a, stream S and b, stream S have no data branch in common"), "{refusal}");
    let reading = Reading { pair: Some(roo_store::PairBy::Position), ..Reading::default() };
    assert_eq!(folder.read("a b", "score", &reading).unwrap(), [Some(3), Some(4)]);
}
