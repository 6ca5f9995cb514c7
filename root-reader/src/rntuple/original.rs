//! Gives a field the type that it had before `root-writer` stored it in those that an RNTuple has.

use std::ops::Range;

use roo_arrays::{Array, Type};

use super::FieldReader;
use crate::contents::{Branch, BranchReader, Pass, View};
use crate::error::{Result, damaged};
use crate::ranges::Extent;

/// Begins the last line of a field's description, and is followed by the type as JSON.
const MARK: &str = "roo type: ";

struct Original {
    field: FieldReader,
    stored: Type,
}

/// The reader of `branch`, which gets its original type if its title has one that suits the `field`.
pub(super) fn reader(branch: &mut Branch, field: FieldReader) -> Box<dyn BranchReader> {
    let (title, last) = branch.title.rsplit_once('\n').unwrap_or(("", &branch.title));
    let suits = |ty: &Type| ty.validate().is_ok() && Array::from_plain(Array::new(&branch.ty), ty).is_ok();
    let original = last.strip_prefix(MARK).and_then(|json| serde_json::from_str(json).ok()).filter(suits);
    let Some(original) = original else { return Box::new(field) };
    branch.title = title.to_owned();
    Box::new(Original { field, stored: std::mem::replace(&mut branch.ty, original) })
}

impl Original {
    fn whole(&self) -> View<'_> {
        View { stored: &self.stored, wanted: &self.stored }
    }
}

impl BranchReader for Original {
    fn read(&self, pass: &Pass, view: View, entries: Range<u64>) -> Result<Array> {
        let restored = Array::from_plain(self.field.read(pass, self.whole(), entries)?, view.stored);
        Ok(restored.map_err(|error| damaged!("{error}"))?.into_view(view.stored, view.wanted))
    }

    fn extents(&self, _: View, extents: &mut Vec<Extent>) {
        self.field.extents(self.whole(), extents);
    }
}
