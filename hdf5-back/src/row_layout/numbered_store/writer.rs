//! Numbers each distinct value, and appends the new ones.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use foldhash::HashMap;
use polyval::Polyval;
use polyval::universal_hash::UniversalHash;

use super::names;
use crate::cells::{Cell, Put, Store, datatype};
use crate::chunks::ChunkWriter;
use crate::{Group, Result, Scalar, Snapshot, Uuid};

/// The default bytes per chunk. It is less than a column's, because a jump back decodes a chunk for one value.
const CHUNK_BYTES: usize = 64 << 10;

/// The stores of one series.
pub(crate) struct NumberedWriters {
    stores: BTreeMap<String, Filling>,
    /// Values are told apart by a universal hash with a random key, which never leaves this writer. Whatever two
    /// values hold, they get one digest with a chance of at most 2^-122 for each 16 bytes.
    hasher: Polyval,
}

struct Filling {
    offsets: ChunkWriter,
    data: ChunkWriter,
    items: u64,
    values: u64,
    numbers: HashMap<[u64; 2], u64>,
}

impl NumberedWriters {
    /// Starts the stores that `row` needs.
    pub fn create(group: &Group, row: &Cell, chunk_bytes: Option<usize>) -> Result<Self> {
        let (mut stores, chunk_bytes) = (BTreeMap::new(), chunk_bytes.or(Some(CHUNK_BYTES)));
        for store in row.stores() {
            if !stores.contains_key(&store.stem) {
                let [name, data] = names(store);
                let mut offsets = ChunkWriter::of_scalars(group, &name, Scalar::I64, chunk_bytes)?;
                offsets.append(&0i64.to_le_bytes())?;
                let data = ChunkWriter::new(group, &data, datatype(&store.item)?, chunk_bytes)?;
                stores.insert(
                    store.stem.clone(),
                    Filling { offsets, data, items: 0, values: 0, numbers: HashMap::default() },
                );
            }
        }
        Ok(Self { stores, hasher: Polyval::new(&Uuid::new_v4().into_bytes().into()) })
    }

    /// The digests grow with the file, and are left out. So a value that returns after a restart is stored once more.
    pub fn track(&mut self, snapshot: &mut Snapshot) -> Result<()> {
        for Filling { offsets, data, items, values, numbers: _ } in self.stores.values_mut() {
            (*items, *values) = snapshot.tracked((*items, *values))?;
            offsets.track(snapshot)?;
            data.track(snapshot)?;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        let mut columns = self.stores.into_values().flat_map(|store| [store.offsets, store.data]);
        columns.try_for_each(ChunkWriter::finish)
    }
}

impl Put for NumberedWriters {
    fn put<'a>(
        &mut self,
        store: &Store,
        values: impl Iterator<Item = (&'a [u8], &'a mut [u8])>,
    ) -> Result<()> {
        let Filling { offsets, data, items, values: count, numbers } =
            self.stores.get_mut(&store.stem).expect("made with the row");
        // With the digests made first, the processor waits for several of the map's buckets at a time.
        let values: Vec<_> =
            values.map(|(value, cell)| (digest(self.hasher.clone(), value), value, cell)).collect();
        for (digest, value, cell) in values {
            let number = match numbers.entry(digest) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(vacant) => {
                    *items += (value.len() / store.item_width) as u64;
                    data.append(value)?;
                    offsets.append(&items.to_le_bytes())?;
                    *count += 1;
                    *vacant.insert(*count - 1)
                }
            };
            cell.copy_from_slice(&number.to_le_bytes());
        }
        Ok(())
    }
}

/// The length comes last, or zeros before or after a value would not count.
#[inline]
fn digest(mut hasher: Polyval, value: &[u8]) -> [u64; 2] {
    hasher.update_padded(value);
    hasher.update(&[(value.len() as u128).to_le_bytes().into()]);
    bytemuck::cast::<[u8; 16], _>(hasher.finalize().into())
}
