//! A Cyclus file that the HDF5 library has open.
//!
//! Its headers and its global heap have no checksums, and HDF5 1.10 crashes or hangs on damage to an attribute or to
//! the heap. So we read those two ourselves.
//! Unless the file is being written we also read the index of its stores, which is quicker.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;

use crate::chunks::{ChunkReader, Chunked};
use crate::format::{Filter, Object, Objects, RawFile, Reference, SparseIndex};
use crate::sys::{self, ChunkedList, Hdf5Result};
use crate::{Context, ErrorKind, Pool, Result};

/// Bytes of HDF5's metadata cache. A store's index is visited at random, and this holds that of 200,000 values.
const INDEX_BYTES: usize = 16 << 20;

#[derive(Clone)]
pub(super) struct CyclusFile(Arc<Shared>);

struct Shared {
    hdf5: hdf5::File,
    path: Box<Path>,
    place: String,
    pool: Pool,
    /// As they were when they were first needed since the last flush.
    objects: Mutex<Option<Arc<Objects>>>,
    /// By the name of the store's dataset.
    indexes: Mutex<HashMap<String, Option<Arc<SparseIndex>>>>,
}

impl CyclusFile {
    pub fn open(path: &Path, pool: Pool) -> Result<Self> {
        let file = hdf5::File::with_options().with_fapl(|access| access.file_locking(false)).open(path);
        Self::new(file.or_damaged().at(|| path.display())?, path, pool)
    }

    pub fn new(hdf5: hdf5::File, path: &Path, pool: Pool) -> Result<Self> {
        sys::reserve_metadata_cache(&hdf5, INDEX_BYTES).or_io().at(|| path.display())?;
        let place = path.display().to_string();
        let (objects, indexes) = Default::default();
        Ok(Self(Arc::new(Shared { hdf5, path: path.into(), place, pool, objects, indexes })))
    }

    pub fn hdf5(&self) -> &hdf5::File {
        &self.0.hdf5
    }

    pub fn place(&self) -> &str {
        &self.0.place
    }

    pub fn flush(&self) -> Result<()> {
        *self.0.objects.lock() = None;
        self.hdf5().flush().or_io()
    }

    /// Reads the dataset `name`, whose elements must have `width` bytes.
    pub fn chunks(&self, name: &str, width: usize) -> Result<ChunkReader> {
        let place = format!("{}, dataset {name}", self.place());
        let open = || -> Result<Box<dyn Chunked>> {
            let dataset = self.hdf5().dataset(name).or_damaged()?;
            let len = dataset.size() as u64;
            match ChunkedList::new(dataset).or_damaged()? {
                Some(list) => Ok(Box::new(Table { list, len })),
                None => Err(ErrorKind::Unsupported.because("not a list in chunks")),
            }
        };
        ChunkReader::of(open().at(|| &place)?, width, place, &self.0.pool)
    }

    /// The dataset `name`, for its attributes. In a file that is being written, it must have been there before, or have
    /// been flushed.
    pub fn object(&self, name: &str) -> Result<Object> {
        let objects = self.objects()?;
        match sys::address(self.hdf5(), name) {
            Some(address) => objects.at(address, name),
            None => objects.root()?.find(name)?.ok_or_else(|| ErrorKind::Damaged.because("it is missing")),
        }
    }

    /// The index of the store `name`, which is several times quicker than HDF5's own lookups. `None` if only HDF5 can
    /// read it: it may be changing, or is of a newer kind.
    pub fn index(&self, name: &str) -> Result<Option<Arc<SparseIndex>>> {
        if !self.hdf5().is_read_only() {
            return Ok(None);
        }
        let mut indexes = self.0.indexes.lock();
        if !indexes.contains_key(name) {
            indexes.insert(name.to_owned(), SparseIndex::open(self.object(name)?)?.map(Arc::new));
        }
        Ok(indexes[name].clone())
    }

    /// The value that `reference` points to. HDF5 must have flushed it.
    pub fn heap_value(&self, reference: &Reference, item_width: usize) -> Result<Vec<u8>> {
        self.objects()?.heap_value(reference, item_width).or_else(|_| {
            // HDF5 may have let a collection grow past what was the end of the file.
            *self.0.objects.lock() = None;
            self.objects()?.heap_value(reference, item_width)
        })
    }

    fn objects(&self) -> Result<Arc<Objects>> {
        let mut objects = self.0.objects.lock();
        if objects.is_none() {
            let file = RawFile::beside_writer(sys::duplicate_handle(self.hdf5()).or_io()?)?;
            *objects = Some(Objects::new(file, Some(&self.0.path)));
        }
        Ok(objects.clone().expect("just made"))
    }
}

/// The rows that a table had when it was opened.
struct Table {
    list: ChunkedList,
    len: u64,
}

impl Chunked for Table {
    fn len(&self) -> u64 {
        self.len
    }

    fn width(&self) -> u64 {
        self.list.width()
    }

    fn chunk_len(&self) -> u64 {
        self.list.chunk_len()
    }

    fn chunk_bytes(&self, _: u64) -> u64 {
        self.list.chunk_bytes()
    }

    fn filters(&self) -> &[Filter] {
        self.list.filters()
    }

    fn fetch(&self, number: u64, out: &mut Vec<u8>) -> Result<u32> {
        self.list.read(number, out).or_damaged()
    }
}
