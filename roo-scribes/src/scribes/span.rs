//! Follows the spans of a branch as its entries are read.

use std::ops::Range;
use std::sync::Arc;

use crate::Result;
use crate::store::{Branch, Span};

/// A span of a branch and the entries in it. The event shares it, to know the names of the origins in its pointers.
pub(super) struct CurrentSpan {
    pub entries: Range<u64>,
    pub span: Arc<Span>,
}

impl CurrentSpan {
    /// The span that holds `entry`.
    #[cold]
    pub(super) fn of(branch: &Branch, entry: u64) -> Result<Self> {
        let span = branch.span_of(entry)?;
        let next = branch.spans().get(branch.spans().partition_point(|span| span.from <= entry));
        Ok(Self { entries: span.from..next.map_or(u64::MAX, |next| next.from), span: Arc::new(span.clone()) })
    }
}
