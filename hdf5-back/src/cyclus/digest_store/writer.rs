//! Gives each distinct value an address, and writes new values in large sorted batches.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use hdf5::file::LibraryVersion;
use hdf5::{Dataspace, Datatype};

use super::reader::value_at;
use super::{DIGEST_BYTES, Digest, EXTENT, Store, digest_descriptor, heap};
use crate::cells::{Put, alike, descriptor_of};
use crate::cyclus::file::CyclusFile;
use crate::sys::{self, Creation, Hdf5Result, Sparse};
use crate::{Context, ErrorKind, Result};

/// Bytes of values that each store keeps in memory, counting [`ENTRY_BYTES`] more for each.
const RECENT_BYTES: usize = 8 << 20;
const ENTRY_BYTES: usize = 64;

/// Keys per chunk, as Cyclus has it.
const KEYS_CHUNK_LEN: usize = 512;

/// The stores of one file.
pub(in crate::cyclus) struct StoreWriters {
    shared: Shared,
    stores: BTreeMap<String, Filling>,
}

struct Shared {
    file: CyclusFile,
    /// Whether HDF5 may hold values that are not in the file yet.
    unflushed: bool,
}

struct Filling {
    store: Store,
    vals: Option<Sparse>,
    /// The addresses in use, and whether that is all of them: a store may lack its `Keys`.
    keys: HashSet<Digest>,
    keys_complete: bool,
    /// The keys that `Keys` lacks.
    new_keys: Vec<Digest>,
    /// Values seen lately. They spare a repeat its SHA-1, and include all that are waiting.
    recent: HashMap<Arc<[u8]>, Digest>,
    recent_bytes: usize,
    /// The values that `Vals` lacks, in order of arrival, and their addresses.
    waiting: Vec<(Digest, Arc<[u8]>)>,
    promised: HashSet<Digest>,
}

impl StoreWriters {
    pub fn new(file: &CyclusFile) -> Self {
        Self { shared: Shared { file: file.clone(), unflushed: false }, stores: BTreeMap::new() }
    }

    /// Hands all values and keys to HDF5.
    pub fn flush(&mut self) -> Result<()> {
        self.stores.values_mut().try_for_each(|filling| {
            filling.write_values(&mut self.shared).and_then(|()| filling.write_keys(&self.shared))
        })
    }
}

impl Put for StoreWriters {
    fn put<'a>(
        &mut self,
        store: &Store,
        values: impl Iterator<Item = (&'a [u8], &'a mut [u8])>,
    ) -> Result<()> {
        let filling = match self.stores.entry(store.stem.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(vacant) => vacant.insert(Filling::open(&self.shared.file, store)?),
        };
        for (value, cell) in values {
            let digest = match filling.recent.get(value) {
                Some(digest) => *digest,
                None => filling.add(&mut self.shared, value)?,
            };
            cell.copy_from_slice(bytemuck::bytes_of(&digest));
        }
        Ok(())
    }
}

impl Filling {
    fn open(file: &CyclusFile, store: &Store) -> Result<Self> {
        let ([name, _], vals) = (store.names(), store.open(file)?);
        let (has_keys, mut keys) = (file.hdf5().link_exists(&name), Vec::<Digest>::new());
        if has_keys {
            if !alike(&descriptor_of(&file.hdf5().dataset(&name).or_damaged()?)?, &digest_descriptor()) {
                return Err(ErrorKind::Damaged
                    .because("not a list of digests")
                    .at(format!("dataset {name}")));
            }
            let mut stored = file.chunks(&name, DIGEST_BYTES)?;
            stored.read(0..stored.len(), &mut keys)?;
        }
        Ok(Self {
            store: store.clone(),
            keys: keys.into_iter().collect(),
            keys_complete: has_keys || vals.is_none(),
            vals,
            new_keys: Vec::new(),
            recent: HashMap::default(),
            recent_bytes: 0,
            waiting: Vec::new(),
            promised: HashSet::default(),
        })
    }

    fn add(&mut self, shared: &mut Shared, value: &[u8]) -> Result<Digest> {
        if u32::try_from(value.len()).is_err() {
            return Err(ErrorKind::Unsupported
                .because("a value in a table has under 4 GiB")
                .at(self.store.place()));
        }
        if self.recent_bytes > RECENT_BYTES {
            self.write_values(shared)?;
            self.recent.clear();
            self.recent_bytes = 0;
        }
        let (digest, is_new) = self.find_address(shared, value)?;
        let value = Arc::<[u8]>::from(value);
        if is_new {
            self.promised.insert(digest);
            self.waiting.push((digest, value.clone()));
        }
        self.recent_bytes += value.len() + ENTRY_BYTES;
        self.recent.insert(value, digest);
        Ok(digest)
    }

    /// The first address that holds `value` or is free, and whether it is free. A digest alone proves nothing:
    /// Cyclus stores different values under one, and SHA-1 has known collisions.
    fn find_address(&self, shared: &mut Shared, value: &[u8]) -> Result<(Digest, bool)> {
        for digest in self.store.addresses(value).filter(|digest| !self.promised.contains(digest)) {
            if self.keys_complete && !self.keys.contains(&digest) {
                return Ok((digest, true));
            }
            let file = shared.flushed()?;
            let reference = self.vals.as_ref().map_or(Ok(None), |vals| vals.get(digest)).or_damaged();
            match value_at(&self.store, reference, file)? {
                Some(other) if other != value => {}
                held => return Ok((digest, held.is_none())),
            }
        }
        Err(ErrorKind::Damaged.because("other values hold all addresses of a new one").at(self.store.place()))
    }

    fn write_values(&mut self, shared: &mut Shared) -> Result<()> {
        if self.waiting.is_empty() {
            return Ok(());
        }
        shared.unflushed = true;
        let (group, store) = (shared.file.hdf5(), &self.store);
        let mut write = || {
            let vals = match &mut self.vals {
                Some(vals) => vals,
                none => none.insert(create_vals(group, store)?),
            };
            // The heap is filled in the order in which rows are read, and the index in its own.
            let references =
                heap::insert(group, self.waiting.iter().map(|(_, value)| &**value), store.item_width)?;
            let mut elements: Vec<_> =
                self.waiting.iter().map(|(digest, _)| *digest).zip(references).collect();
            elements.sort_unstable();
            elements.iter().try_for_each(|(digest, reference)| match store.is_text && *reference == [0; 16] {
                true => vals.set(*digest, &heap::insert_empty_text(group)?),
                false => vals.set(*digest, reference),
            })
        };
        write().or_io().at(|| store.place())?;
        self.promised.clear();
        let digests = self.waiting.drain(..).map(|(digest, _)| digest);
        self.new_keys.extend(digests.filter(|digest| self.keys.insert(*digest)));
        Ok(())
    }

    fn write_keys(&mut self, shared: &Shared) -> Result<()> {
        // A partial list of keys would pass for a whole one.
        if self.new_keys.is_empty() || !self.keys_complete {
            return Ok(());
        }
        let ([name, _], group) = (self.store.names(), shared.file.hdf5());
        let keys = std::mem::take(&mut self.new_keys);
        let write = || {
            let dataset = if group.link_exists(&name) {
                group.dataset(&name)?
            } else {
                let (datatype, space) =
                    (Datatype::from_descriptor(&digest_descriptor())?, Dataspace::try_new(0..)?);
                sys::create_dataset(group, &name, &datatype, &space, Creation::chunked(KEYS_CHUNK_LEN, &[]))?
            };
            sys::append_elements(&dataset, bytemuck::cast_slice(&keys))
        };
        write().or_io().at(|| format!("dataset {name}"))
    }
}

impl Shared {
    fn flushed(&mut self) -> Result<&CyclusFile> {
        if std::mem::take(&mut self.unflushed) {
            self.file.flush()?;
        }
        Ok(&self.file)
    }
}

fn create_vals(file: &hdf5::File, store: &Store) -> hdf5::Result<Sparse> {
    // From the 1.10 format on, HDF5 would index a dataset of limited size with an array of 2^160 entries.
    let limited = matches!(file.fapl()?.libver(), LibraryVersion::Earliest | LibraryVersion::V18);
    let ([_, name], extent) = (store.names(), EXTENT as usize);
    Sparse::create(
        file,
        &name,
        &Datatype::from_descriptor(&store.descriptor())?,
        extent,
        limited.then_some(extent),
    )
}
