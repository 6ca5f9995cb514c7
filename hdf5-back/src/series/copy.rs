//! Copies entries from one series to another.

use std::ops::Range;

use super::reader::Source;
use super::writer::Sink;
use super::{ArrayReader, ArrayWriter, Layout, Series, limits};
use crate::{Context, ErrorKind, Result};

/// Entries whose presence is copied at a time.
const MASK_BATCH_LEN: u64 = 8 << 10;

impl ArrayWriter {
    /// Adds the entries `entries` of `source`, present or absent. Its view must be this series' type.
    fn copy(&mut self, source: &mut ArrayReader, mut entries: Range<u64>) -> Result<()> {
        if self.schema.ty != *source.view() {
            self.schema.ty.check_same(source.view()).at(|| source.series().group().place())?;
        }
        while !entries.is_empty() {
            entries.start += match source.run(entries.clone())? {
                Some((array, run)) => {
                    self.push_with(|staged| {
                        staged.extend_from(array, run.clone());
                        Ok(())
                    })?;
                    run.len() as u64
                }
                None => self.push_absent().map(|()| 1)?,
            };
        }
        Ok(())
    }

    /// Adds every entry of `source`, which must be of this series' type. After a failure the writer refuses more.
    ///
    /// Offsets and indices are checked and encoded again. Large columns of numbers or text are copied chunk by chunk,
    /// with their checksums, so damage in those shows only when the copy is read.
    pub fn copy_all(&mut self, source: &Series) -> Result<()> {
        let (mut reader, entries) = (source.reader(source.ty())?, 0..source.entries());
        // Items that hold nothing are limited by the entry, and so must be read as entries.
        if [self.schema.layout, source.layout()] != [Layout::Columns; 2] || limits::lists_blanks(source.ty())
        {
            return self.guard(|this| this.copy(&mut reader, entries));
        }
        self.flush()?;
        self.guard(|this| {
            this.schema.ty.check_same(source.ty()).at(|| source.group().place())?;
            if let (Sink::Columns(columns), Source::Columns(stored)) = (&mut this.sink, &mut reader.source) {
                columns.copy_all(stored, source.present())?;
            }
            this.copy_presence(&mut reader)
        })
    }

    fn copy_presence(&mut self, source: &mut ArrayReader) -> Result<()> {
        let (entries, mut present, mut is_in_order) = (source.series().entries(), 0, true);
        for start in (0..entries).step_by(MASK_BATCH_LEN as usize) {
            let Some((places, values)) = source.places(start..entries.min(start + MASK_BATCH_LEN))? else {
                return self.add_present(entries);
            };
            is_in_order &= values.is_empty() || values.start == present;
            present += values.end - values.start;
            self.add_entries(places, values.end - values.start)?;
        }
        let differs = || {
            ErrorKind::Damaged
                .because("its index does not count up to its values")
                .at(source.series().group().place())
        };
        (is_in_order && present == source.series().present()).then_some(()).ok_or_else(differs)
    }
}
