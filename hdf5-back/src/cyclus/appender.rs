//! Adds rows to a Cyclus table. Whole chunks are compressed on the pool's threads; the ragged ends go through HDF5.

use std::sync::Arc;

use super::file::CyclusFile;
use super::header;
use super::table::Table;
use crate::chunks::{DEFLATE, MAX_CHUNK_BYTES, Outbox, Recipe, SHUFFLE};
use crate::sys::{self, ChunkedList, Creation, Hdf5Result};
use crate::{Context, ErrorKind, Result};

/// Bytes per chunk of a table that has this many when it is first written.
const CHUNK_BYTES: usize = 256 << 10;

/// The most rows per chunk of a smaller one, as Cyclus has it.
const SMALL_CHUNK_LEN: usize = 1024;

/// Fewer rows say too little about a table to depart from Cyclus's filters.
const MIN_SAMPLE_LEN: usize = 256;
const SAMPLE_BYTES: usize = 64 << 10;

/// Cyclus's level of deflate, and ours after a shuffle, which leaves little to search for.
const PLAIN_LEVEL: u32 = 6;
const SHUFFLED_LEVEL: u32 = 1;

pub(super) struct Appender {
    file: CyclusFile,
    outbox: Arc<Outbox>,
    /// A new table is made once there are rows to choose its filters by.
    target: Option<Target>,
    waiting: Vec<u8>,
    /// Empty; the outbox swaps it for one that it is done with.
    chunk: Vec<u8>,
}

struct Target {
    list: Arc<ChunkedList>,
    /// `None` for filters that are left to HDF5.
    recipe: Option<Recipe>,
}

impl Appender {
    /// For a table that is not stored yet.
    pub fn new(file: &CyclusFile, outbox: &Arc<Outbox>) -> Self {
        Self {
            file: file.clone(),
            outbox: outbox.clone(),
            target: None,
            waiting: Vec::new(),
            chunk: Vec::new(),
        }
    }

    /// Goes on with a stored table.
    pub fn resume(self, table: &Table) -> Result<Self> {
        let target = Target::open(&self.file, table).at(|| table.place())?;
        Ok(Self { target: Some(target), ..self })
    }

    pub fn append(&mut self, table: &Table, rows: &[u8]) -> Result<()> {
        self.waiting.extend_from_slice(rows);
        if self.waiting.len() >= CHUNK_BYTES { self.write(table, false) } else { Ok(()) }
    }

    /// Writes the rows that reach the end of a chunk, or `all`.
    pub fn write(&mut self, table: &Table, all: bool) -> Result<()> {
        let (width, waiting) = (table.row.width, &mut self.waiting);
        let Target { list, recipe } = match &mut self.target {
            Some(target) => target,
            none => none.insert(Target::create(&self.file, table, waiting).at(|| table.place())?),
        };
        let (dataset, chunk_len, mut written) = (list.dataset(), list.chunk_len() as usize, 0);
        while written < waiting.len() {
            let start = dataset.size();
            let room = (chunk_len - start % chunk_len) * width;
            let rows = &waiting[written..waiting.len().min(written + room)];
            match *recipe {
                _ if rows.len() < room && !all => break,
                Some(recipe) if rows.len() == chunk_len * width => {
                    dataset.resize(start + chunk_len).or_io().at(|| table.place())?;
                    let (list, place) = (list.clone(), table.place());
                    self.chunk.extend_from_slice(rows);
                    self.outbox.send(&mut self.chunk, move |rows| {
                        let store =
                            |_, encoded: &[u8]| list.write((start / chunk_len) as u64, 0, encoded).or_io();
                        recipe.encode(rows, store).at(|| place)
                    })?;
                }
                _ => sys::append_elements(dataset, rows).or_io().at(|| table.place())?,
            }
            written += rows.len();
        }
        waiting.drain(..written);
        Ok(())
    }
}

impl Target {
    /// The shuffle shrinks numbers, but swells digests that repeat in no order. It is chosen for the whole table,
    /// because HDF5 can lose track of a skipped filter when it rewrites a chunk.
    fn create(file: &CyclusFile, table: &Table, rows: &[u8]) -> Result<Self> {
        let width = table.row.width;
        let sample = &rows[..rows.len().min(SAMPLE_BYTES.next_multiple_of(width))];
        let size = |recipe: Recipe| recipe.encode(sample, |_, encoded| Ok(encoded.len())).ok();
        let mut shuffled = None;
        if sample.len() >= MIN_SAMPLE_LEN * width {
            let (plain, quickest) = (size(recipe(width, false)), Recipe::quick_deflate(width));
            shuffled = [quickest, recipe(width, true)].into_iter().find(|&recipe| size(recipe) <= plain);
        }
        let filters: &[(i32, &[u32])] = match shuffled {
            Some(_) => &[(SHUFFLE, &[]), (DEFLATE, &[SHUFFLED_LEVEL])],
            None => &[(DEFLATE, &[PLAIN_LEVEL])],
        };
        let chunk_len = CHUNK_BYTES.div_ceil(width).min(if rows.len() < CHUNK_BYTES {
            SMALL_CHUNK_LEN
        } else {
            usize::MAX
        });
        let list = ChunkedList::create(
            file.hdf5(),
            &table.name,
            &table.row.datatype()?,
            (0..).into(),
            Creation { has_attributes: true, ..Creation::chunked(chunk_len, filters) },
        )
        .or_io()?;
        header::write(list.dataset(), &table.name, &table.columns).or_io()?;
        Ok(Self { list: list.into(), recipe: shuffled.or(Some(recipe(width, false))) })
    }

    fn open(file: &CyclusFile, table: &Table) -> Result<Self> {
        let (dataset, width) = (file.hdf5().dataset(&table.name).or_damaged()?, table.row.width);
        let unlimited = dataset.space().or_damaged()?.maxdims() == [None];
        let list = ChunkedList::new(dataset).or_damaged()?;
        let Some(list) = list.filter(|list| unlimited && list.chunk_bytes() <= MAX_CHUNK_BYTES as u64) else {
            return Err(
                ErrorKind::Unsupported.because("it cannot grow: it is not chunked, or has a largest size")
            );
        };
        let recipe = match Vec::from_iter(list.filters().iter().map(|filter| filter.id))[..] {
            [DEFLATE] => Some(recipe(width, false)),
            [SHUFFLE, DEFLATE] => Some(recipe(width, true)),
            _ => None,
        };
        Ok(Self { list: list.into(), recipe })
    }
}

fn recipe(width: usize, shuffle: bool) -> Recipe {
    Recipe::deflate(width, shuffle, if shuffle { SHUFFLED_LEVEL } else { PLAIN_LEVEL })
}
