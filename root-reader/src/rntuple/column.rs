//! Reads runs of a column's elements from the pages of one cluster.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use roo_arrays::{Buffer, Scalar};

use super::cluster::{Cluster, Page, PageOf};
use super::encoding::{Content, Encoding};
use super::envelope::Anchor;
use crate::cache::{Cache, Piece};
use crate::container::{Scratch, decompress};
use crate::contents::{BoundsKey, Pass};
use crate::error::{Result, damaged, ensure, unsupported};
use crate::limits::{MAX_COLUMN_BYTES, MAX_UNSTORED_BYTES};
use crate::ranges::overlapping;

/// One of a field's columns, in each of the field's representations.
pub(super) struct Column {
    /// Never empty, and all with the same content.
    pub representations: Vec<(usize, Encoding)>,
    /// How many zeros precede the stored elements of a column added during writing.
    pub first_element: u64,
    /// Elements in each entry, unless the column is inside a collection or variant.
    pub per_entry: Option<u64>,
}

/// The cluster being read.
pub(super) struct Pages<'a> {
    pub pass: &'a Pass<'a>,
    pub cache: &'a Cache<PageOf>,
    pub clusters: &'a Arc<[Cluster]>,
    pub anchor: &'a Anchor,
    pub cluster: &'a Cluster,
    /// The bytes made up so far.
    pub unstored: Cell<u64>,
}

impl Pages<'_> {
    fn load(&self, piece: &PageOf) -> Result<Scratch> {
        let &Page { locator, has_checksum, .. } = piece.page();
        let stored = self.anchor.page(self.pass.storage, locator, has_checksum)?;
        let mut page = decompress(&stored, piece.bytes() as usize)?;
        piece.encoding.prepare(&mut page, piece.len() as usize);
        Ok(page)
    }

    /// Counts bytes that cost the file nothing, and so could be claimed in any number.
    pub fn make_up(&self, bytes: u64) -> Result<()> {
        self.unstored.set(self.unstored.get().saturating_add(bytes));
        if self.unstored.get() > MAX_UNSTORED_BYTES {
            return Err(unsupported!(
                "values that are not stored are over the limit of {MAX_UNSTORED_BYTES} bytes"
            ));
        }
        Ok(())
    }
}

impl Column {
    pub fn content(&self) -> Content {
        self.representations[0].1.content
    }

    /// Appends `elements`, counted from the start of the cluster.
    pub fn read(&self, pages: &Pages, elements: Range<u64>, scalar: Scalar, out: &mut Buffer) -> Result<()> {
        let element_bytes = if self.content() == Content::Switch { 16 } else { scalar.width() };
        let bytes = ((elements.end - elements.start) as usize).saturating_mul(element_bytes);
        if bytes.saturating_add(out.len()) > MAX_COLUMN_BYTES {
            return Err(unsupported!("one read takes over {MAX_COLUMN_BYTES} bytes from a column"));
        }
        let (stored, &(column, encoding)) = self.pages(pages.cluster);
        let stored_len = stored.last().map_or(0, |page| page.elements.end);
        let zeros = self.zeros(pages.cluster, stored_len)?;
        ensure!(elements.end <= zeros + stored_len, "a column ends before its element {}", elements.end);
        let zero_bytes = (elements.end.min(zeros) - elements.start.min(zeros)) as usize * element_bytes;
        pages.make_up(zero_bytes as u64)?;
        out.resize(out.len() + zero_bytes, 0);

        let elements = elements.start.saturating_sub(zeros)..elements.end.saturating_sub(zeros);
        for (page, wanted) in overlapping(stored, elements, |page| &page.elements) {
            let piece = PageOf {
                clusters: pages.clusters.clone(),
                cluster: pages
                    .clusters
                    .partition_point(|other| other.entries.end <= pages.cluster.entries.start),
                column,
                number: stored.partition_point(|other| other.elements.end <= page.elements.start),
                encoding,
            };
            let bytes = pages.cache.get(&piece, wanted.end - wanted.start, |piece| pages.load(piece));
            let bytes = bytes.map_err(|cause| cause.within("page"))?;
            let wanted = wanted.start as usize..wanted.end as usize;
            out.try_reserve(wanted.len() * element_bytes)?;
            encoding.decode(&bytes, piece.len() as usize, wanted, scalar, out);
        }
        Ok(())
    }

    /// For a column of offsets: where each of `lists` begins among the items, and where the last ends.
    pub fn read_bounds(&self, pages: &Pages, lists: Range<u64>) -> Result<Rc<[u64]>> {
        let column = self.representations[0].0;
        let key = BoundsKey { column, cluster_start: pages.cluster.entries.start, lists: lists.clone() };
        if let Some(bounds) = pages.pass.bounds.borrow().get(&key) {
            return Ok(bounds.clone());
        }
        let mut ends = Buffer::new();
        if lists.start == 0 {
            ends.push(0u64);
        }
        self.read(pages, lists.start.saturating_sub(1)..lists.end, Scalar::U64, &mut ends)?;
        let bounds: Rc<[u64]> = ends.as_slice().into();
        ensure!(
            bounds.is_sorted() && bounds[bounds.len() - 1] < 1 << 48,
            "a collection's offsets are out of order"
        );
        pages.pass.bounds.borrow_mut().insert(key, bounds.clone());
        Ok(bounds)
    }

    /// The size in memory of the column's part of a cluster, roughly.
    pub fn bytes(&self, cluster: &Cluster) -> u64 {
        let (stored, (_, encoding)) = self.pages(cluster);
        let all = self
            .per_entry
            .map(|per_entry| per_entry.saturating_mul(cluster.entries.end - cluster.entries.start));
        let len = all.unwrap_or(stored.last().map_or(0, |page| page.elements.end));
        let width = match encoding.content {
            Content::Number(scalar) => scalar.width(),
            Content::Real if encoding.bits <= 32 => 4,
            Content::Real | Content::Offsets => 8,
            Content::Switch => 16,
        };
        len.saturating_mul(width as u64)
    }

    pub fn stored_bytes(&self, cluster: &Cluster) -> u64 {
        self.pages(cluster).0.iter().map(|page| page.locator.len).fold(0, u64::saturating_add)
    }

    /// Its pages in a cluster, and the representation that they are of.
    fn pages<'a>(&self, cluster: &'a Cluster) -> (&'a [Page], &(usize, Encoding)) {
        let mut active = self.representations.iter().filter_map(|representation| {
            let pages = cluster.columns.get(representation.0)?.as_deref()?;
            (!pages.is_empty()).then_some((pages, representation))
        });
        active.next().unwrap_or((&[], &self.representations[0]))
    }

    /// How many elements at the start of the cluster were due before the column was added.
    fn zeros(&self, cluster: &Cluster, stored_len: u64) -> Result<u64> {
        let Some(per_entry) = self.per_entry else { return Ok(0) };
        let [start, end] =
            [cluster.entries.start, cluster.entries.end].map(|entry| entry.saturating_mul(per_entry));
        let zeros = (end - start).checked_sub(stored_len);
        let zeros = zeros.filter(|&zeros| zeros <= self.first_element.saturating_sub(start));
        zeros.ok_or_else(|| damaged!("a column has {stored_len} elements instead of {}", end - start))
    }
}
