//! Event lists: text files with the sync values of one event per line. They name events, not positions, so they stay
//! right for every skim and merge of those events.

use std::path::Path;

use foldhash::HashMap;
use roo_scribes::Warnings;
use roo_store::{Block, BlockSize, DataSet, Key};
use uuid::Uuid;

use super::list_table::ListTable;
use super::new_event_list::{SyncValues, parse_identity};
use crate::{Result, bail};

/// `select list FILE`: the events whose sync values are listed.
///
/// Simulated samples repeat those values, so a line that roo wrote also has the event's identity, and fits no other.
pub(crate) struct EventList(ListTable);

/// The ID of an event's birth, and its index there.
type Identity = (Uuid, u64);

struct Listed {
    line: usize,
    identity: Option<Identity>,
    /// The event that it fits, and that event's position.
    found: Option<(Identity, u64)>,
    /// Whether an event of another identity has its values.
    has_namesake: bool,
}

/// For each set of sync values, the numbers of the lines that have it.
type Index = HashMap<Key, Vec<usize>>;

impl EventList {
    pub(super) fn read(path: &Path) -> Result<Self> {
        let table = ListTable::read(path)?;
        if table.is_empty() {
            log::warn!("{} lists no event, so none is selected", path.display());
        }
        Ok(Self(table))
    }

    /// Calls `choose` with the position of each listed event of `data`, in order.
    pub(super) fn find(
        &self,
        data: &DataSet,
        warnings: &mut Warnings,
        mut choose: impl FnMut(u64),
    ) -> Result<()> {
        let Some(sample) = data.samples(0).next().transpose()? else { return Ok(()) };
        let names = SyncValues::open(&sample)?.names;
        let (mut lines, index) = self.lines(&names)?;
        let path = self.0.path.display();

        let candidates = |open: &mut Option<SyncValues>, block: &mut Block| {
            let values = SyncValues::of(open, block)?;
            values.check_names(&names, &sample)?;
            candidates(block, values, &index)
        };
        data.plan(Vec::new(), BlockSize::default())?.map(data.positions(), || Ok(None), candidates, |candidates| {
            for (position, identity, numbers) in candidates {
                let mut is_chosen = false;
                for &number in numbers {
                    let listed = &mut lines[number];
                    if listed.identity.is_some_and(|listed| listed != identity) {
                        listed.has_namesake = true;
                        continue;
                    }
                    if let Some((_, first)) = listed.found.replace((identity, position)).filter(|it| it.0 != identity) {
                        bail!(
                            "{path}:{}: this fits two events, {} and {}; a list from `output events` tells them apart",
                            listed.line,
                            place_of(data, first),
                            place_of(data, position)
                        );
                    }
                    is_chosen = true;
                }
                if is_chosen {
                    choose(position);
                }
            }
            Ok(())
        })?;

        for Listed { line, has_namesake, .. } in lines.iter().filter(|listed| listed.found.is_none()) {
            let hint = if *has_namesake {
                "; without its comment, the line would fit one that was born elsewhere"
            } else {
                ""
            };
            warnings.warn("listed events that were not found", || {
                format!("{path}:{line}: no input has this event{hint}")
            });
        }
        Ok(())
    }

    fn lines(&self, names: &[String]) -> Result<(Vec<Listed>, Index)> {
        let mut lines = Vec::new();
        let mut index = Index::default();
        self.0.for_each_row(names, |line, values, comment| {
            index.entry(Key::of_integers(values)).or_default().push(lines.len());
            lines.push(Listed { line, identity: parse_identity(comment), found: None, has_namesake: false });
        })?;
        Ok((lines, index))
    }
}

/// The position and identity of each event of `block` whose values are listed, and the lines that have those.
fn candidates<'a>(
    block: &Block,
    values: &mut SyncValues,
    index: &'a Index,
) -> Result<Vec<(u64, Identity, &'a [usize])>> {
    let first = block.entries(0).and_then(|entries| entries.get(0)).unwrap_or_default();
    let mut found = Vec::new();
    for row in block.selected().iter().flatten() {
        if let Some(lines) = values.key(first + row)?.and_then(|key| index.get(&key)) {
            let identity = (block.birth().id(), block.indices().get(row as usize).unwrap_or_default());
            found.push((block.positions().start + row, identity, &lines[..]));
        }
    }
    Ok(found)
}

fn place_of(data: &DataSet, position: u64) -> String {
    let file = data
        .files(0)
        .find(|file| file.positions.contains(&position))
        .expect("it is a position of the data set");
    format!("entry {} of {}", position - file.positions.start, file.path.display())
}
