//! Selectors choose a collection's events before any module sees them.

use std::path::Path;

use hdf5_back::expr::Expr;
use roo_scribes::Warnings;
use roo_store::{Joined, Stream};

use crate::Result;

/// Entries of a leading stream, in ascending order.
pub type Entries = Box<dyn Iterator<Item = roo_scribes::Result<u64>>>;

/// Chooses events. Any crate can write one, and hand it to [`InputSetup::select`](crate::InputSetup::select), from
/// Rust or from a module's `begin_job`.
#[doc(alias = "RooInputSelector")]
pub trait Selector {
    /// The entries of `streams[0]` to process. `streams` are the input streams of one collection. A sharded job asks
    /// twice about a collection, and must get the same answer.
    fn select(&mut self, streams: &[Stream]) -> Result<Entries>;

    /// Runs once every collection has been asked about.
    #[allow(unused_variables)]
    fn finish(&mut self, warnings: &mut Warnings) {}

    /// The file that it was read from, which no output may replace.
    fn file(&self) -> Option<&Path> {
        None
    }
}

/// `select all`, the default.
#[doc(alias = "RooInputSelectAll")]
pub struct SelectAll;

impl Selector for SelectAll {
    fn select(&mut self, streams: &[Stream]) -> Result<Entries> {
        Ok(Box::new((0..streams[0].entries()).map(Ok)))
    }
}

/// `select where {EXPR}`: a condition on stored columns, judged thousands of events at a time with no class.
pub struct SelectWhere(Expr);

impl SelectWhere {
    /// Checks the syntax of `condition`. Its columns are checked against each collection.
    pub fn new(condition: &str) -> Result<Self> {
        Ok(Self(Expr::parse(condition)?))
    }
}

impl Selector for SelectWhere {
    fn select(&mut self, streams: &[Stream]) -> Result<Entries> {
        Ok(Box::new(Joined::new(streams.to_vec()).select(&self.0)?))
    }
}
