//! RNTuple: a tree of fields over flat columns, whose pages are grouped in clusters. An anchor in the file's directory
//! leads to the header, which has the fields, and to the footer, which leads to the list of pages.

mod column;
mod envelope;
mod fields;
mod pages;
mod schema;

use std::collections::HashMap;
use std::io::{Seek, Write};

pub use column::Column;
use envelope::{Frames, Kind, List};
use fields::Fields;
use pages::Page;
pub use pages::Pages;
use roo_arrays::{Context, ErrorKind, Result};
pub use schema::Schema;
use xxhash_rust::xxh3::xxh3_64;

use crate::RootWriter;
use crate::container::MAX_RECORD_BYTES;
use crate::container::object::Object;

/// Epoch, major, minor and patch.
const FORMAT_VERSION: [u16; 4] = [1, 0, 1, 0];

const NO_FEATURES: u64 = 0;

/// With pages of 1 MiB, a blob stays far below the size of a record.
const PAGES_PER_BLOB: usize = 512;

/// An RNTuple being written. It holds some 40 bytes for each column of each cluster so far.
pub struct Ntuple {
    path: String,
    fields: Fields,
    entries: u64,
    /// For each column, the elements so far.
    elements: Vec<u64>,
    summaries: List,
    locations: List,
}

impl Ntuple {
    /// An RNTuple with no entries yet. `path` is any directories and its name, joined by `/`.
    pub fn new(path: &str, schema: &Schema) -> Self {
        let fields = schema.fields().clone();
        let (elements, summaries, locations) = (vec![0; fields.columns()], List::default(), List::default());
        Self { path: path.to_owned(), fields, entries: 0, elements, summaries, locations }
    }

    /// The number of its columns.
    pub fn columns(&self) -> usize {
        self.elements.len()
    }

    /// Puts a line at the top of the description of one of the schema's branches, which ROOT and uproot show.
    pub fn describe(&mut self, branch: usize, description: &str) {
        self.fields.describe(branch, description);
    }
}

/// Where an envelope is.
struct Link {
    position: u64,
    stored: u64,
    unpacked: u64,
}

impl<W: Write + Seek> RootWriter<W> {
    /// Appends so many `entries` to `ntuple`, given the pages of each of its columns.
    ///
    /// ROOT reads a cluster as a whole, and gives it to one thread. Tens of megabytes suit it.
    pub fn add_cluster(&mut self, ntuple: &mut Ntuple, entries: u64, columns: Vec<Pages>) -> Result<()> {
        if columns.len() != ntuple.columns() {
            let cause = format!("a cluster has {} of the {} columns", columns.len(), ntuple.columns());
            return Err(ErrorKind::Invalid.because(cause));
        }
        if entries == 0 {
            return Ok(());
        }
        let mut positions = self.write_pages(&columns)?.into_iter();
        let mut cluster = List::default();
        for (column, elements) in columns.iter().zip(&mut ntuple.elements) {
            let mut pages = List::default();
            for (page, position) in column.pages.iter().zip(&mut positions) {
                // The sign says that a checksum follows the page.
                pages.item().u32(page.elements.wrapping_neg()).u32(page.bytes.len() as u32).u64(position);
            }
            pages.after_items().u64(*elements).u32(column.compression.setting());
            cluster.item().list(&pages);
            *elements += column.pages.iter().map(|page| u64::from(page.elements)).sum::<u64>();
        }
        ntuple.locations.item().list(&cluster);
        ntuple.summaries.item().record(|summary| summary.u64(ntuple.entries).u64(entries));
        ntuple.entries += entries;
        Ok(())
    }

    /// Completes `ntuple`, and lists it in its directory.
    pub fn add_ntuple(&mut self, ntuple: Ntuple) -> Result<()> {
        self.write_metadata(&ntuple).at(|| format!("RNTuple {}", ntuple.path))
    }

    /// Gives the position of each page. Equal ones, such as those of lists with the same lengths, are stored once.
    fn write_pages(&mut self, columns: &[Pages]) -> Result<Vec<u64>> {
        let (mut distinct, mut known) = (Vec::<&Page>::new(), HashMap::new());
        let mut numbers = Vec::new();
        for page in columns.iter().flat_map(|column| &column.pages) {
            let twin =
                known.get(&page.checksum).copied().filter(|&twin: &usize| distinct[twin].bytes == page.bytes);
            numbers.push(twin.unwrap_or_else(|| {
                known.insert(page.checksum, distinct.len());
                distinct.push(page);
                distinct.len() - 1
            }));
        }
        let mut positions = Vec::new();
        for pages in distinct.chunks(PAGES_PER_BLOB) {
            let parts: Vec<_> = pages.iter().flat_map(|page| [&page.bytes[..], &page.checksum]).collect();
            let mut position = self.write_blob(&parts)?;
            for page in pages {
                positions.push(position);
                position += (page.bytes.len() + page.checksum.len()) as u64;
            }
        }
        Ok(numbers.into_iter().map(|number| positions[number]).collect())
    }

    fn write_metadata(&mut self, ntuple: &Ntuple) -> Result<()> {
        let (name, none) = (ntuple.path.rsplit('/').next().unwrap_or_default(), &List::default());
        let (header, checksum) = Frames::envelope(Kind::Header, |header| {
            let writer = concat!("roo ", env!("CARGO_PKG_VERSION"));
            header.u64(NO_FEATURES).string(&schema::allowed_name(name)).string("").string(writer);
            // There are no alias columns, and no extra information on types.
            ntuple.fields.write(header).list(none).list(none)
        });
        let header = self.write_envelope(&header)?;

        let mut groups = List::default();
        if ntuple.entries > 0 {
            let (pages, _) = Frames::envelope(Kind::PageList, |pages| {
                pages.u64(checksum).list(&ntuple.summaries).list(&ntuple.locations)
            });
            let Link { position, stored, unpacked } = self.write_envelope(&pages)?;
            groups.item().record(|group| {
                group.u64(0).u64(ntuple.entries).u32(ntuple.summaries.len());
                group.u64(unpacked).u32(stored as u32).u64(position)
            });
        }
        let (footer, _) = Frames::envelope(Kind::Footer, |footer| {
            footer.u64(NO_FEATURES).u64(checksum);
            footer.record(|extension| extension.list(none).list(none).list(none).list(none));
            // There are no attribute sets.
            footer.list(&groups).list(none)
        });
        let footer = self.write_envelope(&footer)?;
        self.add_object(&ntuple.path, "ROOT::RNTuple", "", anchor(&header, &footer))
    }

    fn write_envelope(&mut self, envelope: &[u8]) -> Result<Link> {
        let stored = self.compression().pack(envelope, 1)?;
        let position = self.write_blob(&[&stored])?;
        Ok(Link { position, stored: stored.len() as u64, unpacked: envelope.len() as u64 })
    }
}

fn anchor(header: &Link, footer: &Link) -> Object {
    let mut members = Object::default();
    FORMAT_VERSION.into_iter().fold(&mut members, Object::u16);
    for link in [header, footer] {
        members.u64(link.position).u64(link.stored).u64(link.unpacked);
    }
    members.u64(MAX_RECORD_BYTES as u64);
    let mut anchor = Object::default();
    anchor.class(2, |anchor| anchor.bytes(&members)).u64(xxh3_64(&members));
    anchor
}
