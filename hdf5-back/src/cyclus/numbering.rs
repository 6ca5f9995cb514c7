//! Finds out how a file numbers its types.

use std::cmp::Ordering;

use super::dbtypes::Numbering;
use super::file::CyclusFile;
use super::table::{self, Table};
use super::{header, scan};
use crate::Result;

/// The last release, and also what the main branch has called itself since.
const AMBIGUOUS_VERSION: &[u32] = &[1, 6, 0];

/// That of the first column which shows one, or else that of the Cyclus that made the file. `None` if nothing tells.
pub(super) fn find(file: &CyclusFile) -> Result<Option<Numbering>> {
    let evidence = |name: &String| {
        let columns = header::read(file, name, &file.hdf5().dataset(name).ok()?).ok()?;
        columns.iter().find_map(|column| column.evidence(file))
    };
    let by_version = || match cyclus_version(file).map(|version| version[..].cmp(AMBIGUOUS_VERSION)) {
        Some(Ordering::Greater) => Some(Numbering::Main),
        Some(Ordering::Equal) => None,
        Some(Ordering::Less) | None => Some(Numbering::Release),
    };
    Ok(table::names(file)?.iter().find_map(evidence).or_else(by_version))
}

fn cyclus_version(file: &CyclusFile) -> Option<Vec<u32>> {
    // The types of this table have the same ids in both numberings.
    let open = || Table::open(file, "Info", || Ok(Numbering::Release)).ok();
    let info = file.hdf5().link_exists("Info").then(open)??;
    let rows = scan::start(info, Some(&["CyclusVersion"]), &[], None).ok()?.next()?.ok()?;
    let version: String = rows.to_values().ok()?[0][0].to().ok()?;
    let parts = version.split(|letter: char| !letter.is_ascii_digit());
    Some(parts.map_while(|part| part.parse().ok()).take(3).collect())
}
