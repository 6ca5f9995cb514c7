//! Clusters: runs of entries, with the pages of each column.

use std::ops::Range;
use std::sync::Arc;

use super::encoding::Encoding;
use super::envelope::{Locator, list, records};
use crate::cache::{Piece, PieceId};
use crate::container::Scratch;
use crate::cursor::Cursor;
use crate::error::{Result, damaged, ensure, unsupported};

pub(super) struct Cluster {
    pub entries: Range<u64>,
    /// `None` for a column whose representation this cluster does not use. Columns added after
    /// the cluster was written lie past the end.
    pub columns: Vec<Option<Vec<Page>>>,
}

pub(super) struct Page {
    /// Counted from the first that the cluster stores.
    pub elements: Range<u64>,
    pub locator: Locator,
    pub has_checksum: bool,
}

/// One of a column's pages.
#[derive(Clone)]
pub(super) struct PageOf {
    pub clusters: Arc<[Cluster]>,
    pub cluster: usize,
    pub column: usize,
    pub number: usize,
    pub encoding: Encoding,
}

impl PageOf {
    pub fn page(&self) -> &Page {
        self.find().expect("it was made from the page")
    }

    fn find(&self) -> Option<&Page> {
        self.clusters.get(self.cluster)?.columns.get(self.column)?.as_ref()?.get(self.number)
    }
}

impl Piece for PageOf {
    type Content = Scratch;

    fn id(&self) -> PieceId {
        PieceId { column: self.column, number: (self.cluster as u64) << 32 | self.number as u64 }
    }

    fn len(&self) -> u64 {
        self.page().elements.end - self.page().elements.start
    }

    fn bytes(&self) -> u64 {
        (self.len() * self.encoding.bits as u64).div_ceil(8)
    }

    fn next(&self) -> Option<Self> {
        let places = [(self.cluster, self.number + 1), (self.cluster + 1, 0)].into_iter();
        places
            .map(|(cluster, number)| Self { cluster, number, ..self.clone() })
            .find(|next| next.find().is_some())
    }
}

/// The clusters of one page list.
pub(super) fn parse(cursor: &mut Cursor) -> Result<Vec<Cluster>> {
    let spans = records(cursor, entries)?;
    let (columns, _) = list(cursor, |cluster| Ok(list(cluster, pages)?.0))?;
    ensure!(spans.len() == columns.len(), "a page list disagrees with itself on the number of clusters");
    Ok(spans.into_iter().zip(columns).map(|(entries, columns)| Cluster { entries, columns }).collect())
}

fn entries(summary: &mut Cursor) -> Result<Range<u64>> {
    const SHARDED: u64 = 1 << 56;
    let (first, len_and_flags) = (summary.u64_le()?, summary.u64_le()?);
    if len_and_flags & SHARDED != 0 {
        return Err(unsupported!("sharded clusters"));
    }
    let end = first.checked_add(len_and_flags % SHARDED);
    Ok(first..end.ok_or_else(|| damaged!("a cluster begins at entry {first}"))?)
}

fn pages(cursor: &mut Cursor) -> Result<Option<Vec<Page>>> {
    let mut end = 0;
    let (pages, mut rest) = list(cursor, |page| {
        let len = page.i32_le()?;
        let start = end;
        end += u64::from(len.unsigned_abs());
        Ok(Page { elements: start..end, locator: Locator::parse(page)?, has_checksum: len < 0 })
    })?;
    Ok((rest.i64_le()? >= 0).then_some(pages))
}
