//! Fetches values by address, and remembers those fetched lately.

use std::slice::Chunks;

use foldhash::HashMap;

use super::{DIGEST_BYTES, Digest, Store};
use crate::cache::Cache;
use crate::cells::{CACHE_BYTES, Fetch, Fetched};
use crate::cyclus::file::CyclusFile;
use crate::sys::{Hdf5Result, Sparse};
use crate::{Context, ErrorKind, Result};

/// The stores of one file.
pub(in crate::cyclus) struct StoreReaders {
    file: CyclusFile,
    stores: HashMap<String, (Option<Sparse>, Cache<Digest>)>,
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
            *vals = store.open(&self.file)?;
        }
        for digest in cells.map(|cell| bytemuck::pod_read_unaligned::<Digest>(&cell[..DIGEST_BYTES])) {
            let load = || fetch(store, vals.as_ref(), &self.file, digest);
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

pub(super) fn fetch(
    store: &Store,
    vals: Option<&Sparse>,
    file: &CyclusFile,
    digest: Digest,
) -> Result<Option<Vec<u8>>> {
    let reference = vals.map_or(Ok(None), |vals| vals.get(digest)).or_damaged();
    let value =
        reference.and_then(|found| found.map(|found| file.heap_value(&found, store.item_width)).transpose());
    value.at(|| store.place())
}
