//! Views: serde types that read chosen columns of any branch by name, with no class.

use std::marker::PhantomData;

use hdf5_back::{Context, Type};
use serde::de::DeserializeOwned;

use super::span::CurrentSpan;
use super::{BranchInput, BranchOutput, Placement, Scribe};
use crate::event::Handle;
use crate::{ErrorKind, Event, Result};
use roo_store::{Branch, BranchReader};

/// Reads each entry of a branch as a single `V`. A struct names the fields it wants; other columns are not touched.
pub type View<V> = ViewScribe<V, false>;

/// Reads each entry of a branch as a list of `V`. A struct names the fields it wants; other columns are not touched.
pub type ListView<V> = ViewScribe<V, true>;

/// A [`View`] or a [`ListView`].
pub struct ViewScribe<V, const LIST: bool>(Placement, PhantomData<fn() -> V>);

impl<V, const LIST: bool> ViewScribe<V, LIST> {
    /// A scribe for the branch at `placement`.
    pub fn new(placement: Placement) -> Self {
        Self(placement, PhantomData)
    }
}

impl<V: DeserializeOwned + 'static, const LIST: bool> Scribe for ViewScribe<V, LIST> {
    fn placement(&self) -> &Placement {
        &self.0
    }

    fn view(&self, _: &Branch) -> Result<Type> {
        Type::of_view::<V>().map(|view| if LIST { Type::list(view) } else { view })
    }

    fn open_input(&self, branch: Branch, reader: BranchReader) -> Result<Box<dyn BranchInput>> {
        Ok(Box::new(ViewInput::<V, LIST> {
            collection: Handle::new(&self.0.key, LIST),
            branch,
            reader,
            span: None,
        }))
    }

    fn open_output(&self) -> Result<Box<dyn BranchOutput>> {
        Err(ErrorKind::Invalid.because("a view only reads; writing needs a persistent class"))
    }

    fn writes(&self) -> bool {
        false
    }
}

struct ViewInput<V, const LIST: bool> {
    collection: Handle<V>,
    branch: Branch,
    reader: BranchReader,
    span: Option<CurrentSpan>,
}

impl<V: DeserializeOwned + 'static, const LIST: bool> BranchInput for ViewInput<V, LIST> {
    fn make_transient(&mut self, entry: u64, event: &mut Event) -> Result<bool> {
        let Some((array, at)) = self.reader.entry(entry)? else { return Ok(false) };
        let (array, range) = if LIST { array.items(at..at + 1) } else { None }.unwrap_or((array, at..at + 1));
        let read = |objects: &mut Vec<V>| {
            let read = array.get_over(range.clone(), objects);
            objects.truncate(if read.is_ok() { range.len() } else { 0 });
            read
        };
        let current = match &mut self.span {
            Some(current) if current.entries.contains(&entry) => current,
            stale => stale.insert(CurrentSpan::of(&self.branch, entry)?),
        };
        let objects = self.collection.claim(event, Some(&current.span));
        objects.and_then(read).at(|| format!("{}, entry {entry}", self.branch.place()))?;
        Ok(true)
    }

    fn fill_pointers(&mut self, _: &mut Event) -> Result<()> {
        Ok(())
    }

    fn has_second_pass(&self) -> bool {
        false
    }
}
