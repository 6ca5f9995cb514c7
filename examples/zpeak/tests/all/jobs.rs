//! The jobs' results. The expected figures were computed from the ROOT files with uproot and NumPy.

use roo_scribes::store::{Reading, totals};

use crate::peers::required;
use crate::store::Store;

#[test]
fn three_jobs_lead_from_the_root_file_to_the_k_short_mass() {
    let store = Store::produced();
    store.job("skim");
    store.job("kshort");
    let results = totals(&[store.path().join("z500-kshort.h5")], &Reading::default()).unwrap();
    let pairs = [0, 0, 0, 1, 8, 65, 125, 105, 35, 8, 1, 0, 0, 0].map(f64::from);
    assert_eq!(results.result("KShortMass.mass").unwrap().sums(), pairs);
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
