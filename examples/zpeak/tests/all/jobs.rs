//! The jobs' results. The number of pairs and the dimuon masses were computed from the ROOT files with uproot and NumPy.

use std::process::Command;

use roo_scribes::store::{Output, Reading, Skim, skim, totals};

use crate::peers::{required, stdout};
use crate::store::{Store, roo};

/// In bins of 2 MeV from 486 MeV, between the underflow and the overflow.
const PAIRS: [u8; 14] = [0, 0, 0, 1, 8, 65, 125, 105, 35, 8, 1, 0, 0, 0];

fn k_short_masses(store: &Store) -> Vec<f64> {
    let results = totals(&[store.path().join("z500-kshort.h5")], &Reading::default()).unwrap();
    results.result("KShortMass.mass").unwrap().sums().to_vec()
}

#[test]
fn three_jobs_lead_from_the_root_file_to_the_k_short_mass() {
    let store = Store::produced();
    store.job("skim");
    store.job("kshort");
    assert_eq!(k_short_masses(&store), PAIRS.map(f64::from));
}

#[test]
fn a_job_with_results_alone_can_be_submitted() {
    let store = Store::produced();
    store.job("skim");
    let mut submit = Command::new(roo());
    submit.args([
        "submit",
        "--engine=local",
        "--shards=3",
        "--",
        env!("CARGO_BIN_EXE_zpeak"),
        "jobs/kshort.tcl",
    ]);
    stdout(submit.env("EVENT_STORE", store.path()));
    assert_eq!(k_short_masses(&store), PAIRS.map(f64::from));
}

/// `Muon.jetIdx` is a plain integer, which must still name the muon's own jet.
#[test]
fn thinning_the_jets_of_nanoaod_renumbers_what_counts_in_them() {
    let Some(corpus) = required("ROO_TEST_DATA").map(|data| data.join("root/corpus")) else { return };
    let folder = tempfile::tempdir().unwrap();
    let (thinned, reading) = (folder.path().join("thinned.h5"), Reading::default());
    let mut wanted = Skim { thin: vec!["Jet = Jet.pt > 40".into()], ..Skim::default() };
    wanted.choice.keep = ["Jet", "Muon", "before"].map(Into::into).into();
    wanted.selection.defines.push("before = default(Jet.pt[Muon.jetIdx], 0)".into());
    let nano = corpus.join("nanoAOD_2015_CMS_Open_Data_ttbar.root");
    skim([nano], &reading, &wanted, &Output::new(&thinned)).unwrap();

    let count = |condition: &str| {
        let mut wanted = Skim::default();
        wanted.selection.condition = Some(condition.into());
        let output = Output { replace: true, ..Output::new(folder.path().join("some.h5")) };
        skim([&thinned], &reading, &wanted, &output).unwrap().selected
    };
    assert!(count("any(before > 40)") > 0 && count("any(before > 0 && before <= 40)") > 0);
    assert_eq!(count("any(Jet.pt <= 40)"), 0);
    assert_eq!(count("any(default(Jet.pt[Muon.jetIdx], 0) != (before > 40 ? before : 0))"), 0);
}

#[test]
fn a_view_and_a_selection_give_the_dimuon_mass_in_cms_data() {
    let Some(corpus) = required("ROO_TEST_DATA").map(|data| data.join("root/corpus")) else { return };
    let masses = |file: &str| {
        Store::importing(corpus.join(file), "nano.h5").job_of(env!("CARGO_BIN_EXE_dimuon"), "dimuon")
    };
    assert_eq!(masses("nanoAOD_2015_CMS_Open_Data_ttbar.root"), "9.729 GeV, charge 2\n");
    let masses = masses("Run2012BC_DoubleMuParked_Muons_1000evts_rntuple_v1-0-0-0.root");
    assert_eq!((masses.lines().count(), masses.lines().last()), (554, Some("11.751 GeV, charge 0")));
}

#[test]
fn a_job_reads_root_files_as_they_are() {
    let Some(corpus) = required("ROO_TEST_DATA").map(|data| data.join("root/corpus")) else { return };
    let masses = |file: &str| {
        Store::holding(corpus.join(file), "nano.h5").job_of(env!("CARGO_BIN_EXE_dimuon"), "dimuon")
    };
    assert_eq!(masses("nanoAOD_2015_CMS_Open_Data_ttbar.root"), "9.729 GeV, charge 2\n");
    let masses = masses("Run2012BC_DoubleMuParked_Muons_1000evts_rntuple_v1-0-0-0.root");
    assert_eq!((masses.lines().count(), masses.lines().last()), (554, Some("11.751 GeV, charge 0")));
}

#[test]
fn the_manual_shows_the_dimuon_program_as_it_is() {
    let (page, program) =
        (include_str!("../../../../docs/import.md"), include_str!("../../src/bin/dimuon.rs"));
    assert!(page.contains(program) && page.contains(include_str!("../../jobs/dimuon.tcl")));
}
