//! Fetches values by address, and remembers those fetched lately.

use std::slice::Chunks;
use std::sync::Arc;

use foldhash::HashMap;

use super::{DIGEST_BYTES, Digest, Store};
use crate::cache::Cache;
use crate::cells::{CACHE_BYTES, Fetch, Fetched};
use crate::cyclus::file::CyclusFile;
use crate::format::{Reference, SparseIndex};
use crate::sys::{Hdf5Result, Sparse};
use crate::{Context, ErrorKind, Result};

/// The stores of one file.
pub(in crate::cyclus) struct StoreReaders {
    file: CyclusFile,
    stores: HashMap<String, (Option<Vals>, Cache<Digest>)>,
}

/// The way to the elements of a store.
enum Vals {
    /// With the pages of the file that were read last.
    Indexed(Arc<SparseIndex>, Cache<u64>),
    InLibrary(Sparse),
}

impl Vals {
    fn open(store: &Store, file: &CyclusFile) -> Result<Option<Self>> {
        let Some(dataset) = store.open(file)? else { return Ok(None) };
        let index = file.index(&store.names()[1]).at(|| store.place())?;
        Ok(Some(
            index.map_or(Self::InLibrary(dataset), |index| Self::Indexed(index, Cache::new(CACHE_BYTES))),
        ))
    }

    fn get(&mut self, digest: Digest) -> Result<Option<Reference>> {
        match self {
            Self::Indexed(index, pages) => index.get(digest, pages),
            Self::InLibrary(dataset) => dataset.get(digest).or_damaged(),
        }
    }
}

impl StoreReaders {
    pub fn new(file: &CyclusFile) -> Self {
        Self { file: file.clone(), stores: HashMap::default() }
    }
}

impl Fetch for StoreReaders {
    fn fetch(&mut self, store: &Store, spare: bool, cells: Chunks<u8>, out: &mut Fetched) -> Result<()> {
        let (vals, cache) =
            self.stores.entry(store.stem.clone()).or_insert_with(|| (None, Cache::new(CACHE_BYTES)));
        if vals.is_none() {
            *vals = Vals::open(store, &self.file)?;
        }
        for digest in cells.map(|cell| bytemuck::pod_read_unaligned::<Digest>(&cell[..DIGEST_BYTES])) {
            let load =
                || value_at(store, vals.as_mut().map_or(Ok(None), |vals| vals.get(digest)), &self.file);
            match cache.get(digest, load)? {
                Some(value) => out.push(value)?,
                // Cyclus leaves zeros or rubbish in spare slots, and reads those as empty.
                None if spare || digest == Digest::default() => out.push(&[])?,
                None => {
                    let address: String = digest.iter().map(|word| format!("{word:08x}")).collect();
                    return Err(ErrorKind::Damaged
                        .because(format!("the value {address} is missing"))
                        .at(store.place()));
                }
            }
            if out.budget.is_spent() {
                break;
            }
        }
        Ok(())
    }
}

/// The value of an element of `store`, if that was found.
pub(super) fn value_at(
    store: &Store,
    reference: Result<Option<Reference>>,
    file: &CyclusFile,
) -> Result<Option<Vec<u8>>> {
    let value =
        reference.and_then(|found| found.map(|found| file.heap_value(&found, store.item_width)).transpose());
    value.at(|| store.place())
}
