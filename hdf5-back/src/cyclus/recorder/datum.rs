//! One row, built value by value.

use std::any::TypeId;
use std::borrow::Borrow;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::buffer::{Buffer, Entry};
use super::{Recorder, SIM_ID};
use crate::{Array, Column, Context, Error, Result, Type, Value};

/// A row on its way into a table, from [`Recorder::datum`]. Its values go straight into the recorder's buffer.
///
/// [`record`](Self::record) reports the first thing that was wrong with it. Dropping it leaves no trace.
#[must_use = "a datum is stored only by `record`"]
pub struct Datum<'a> {
    recorder: &'a mut Recorder,
    table: &'a str,
}

/// The state of a [`Datum`]. It lies in the recorder, because moving it along a chain of calls is slow.
#[derive(Default)]
pub(super) struct Draft {
    /// The place of the table in the recorder, while the row is unfinished there.
    at: Option<usize>,
    /// The values of a table's first row, which must be complete before the table can be started.
    first: Vec<(Column, Array)>,
    given: usize,
    failure: Option<Error>,
}

impl<'a> Datum<'a> {
    #[inline(always)]
    pub(super) fn new(recorder: &'a mut Recorder, table: &'a str) -> Self {
        (recorder.draft.at, recorder.draft.given) = (recorder.find(table), 0);
        match recorder.draft.at.and(recorder.sim_id) {
            Some(sim_id) => Self { recorder, table }.add(SIM_ID, &sim_id),
            None => Self { recorder, table },
        }
    }

    /// Adds the value of `column`. It may be of any serde type, a `str` or a slice.
    #[doc(alias = "AddVal")]
    #[inline(always)]
    pub fn add<T>(self, column: &str, value: &T) -> Self
    where
        T: Serialize + ToOwned<Owned: Serialize + DeserializeOwned + 'static> + ?Sized,
    {
        // Most rows are like the one before, and then a value costs little more than its store.
        let Recorder { buffers, rows, draft, .. } = self.recorder;
        if let Some(at) = draft.at
            && let Some(values) =
                buffers[at].expected(&mut rows[at], draft.given, column, TypeId::of::<T::Owned>())
            && values.push(value).is_ok()
        {
            draft.given += 1;
            return self;
        }
        self.add_shaped(column, value, &[])
    }

    /// Like [`add`](Self::add), with a [shape](Column::shape). A table that exists already keeps its own.
    #[inline(always)]
    pub fn add_shaped<T>(self, column: &str, value: &T, shape: &[i32]) -> Self
    where
        T: Serialize + ToOwned<Owned: Serialize + DeserializeOwned + 'static> + ?Sized,
    {
        let (rust_type, ty) = (Some(TypeId::of::<T::Owned>()), Type::of::<T::Owned>);
        self.recorder.put(Entry {
            name: column,
            shape,
            rust_type,
            ty,
            push: |array: &mut Array| array.push(value),
        });
        self
    }

    /// Adds a value whose type is known only at run time.
    pub fn add_value(self, column: &Column, value: &Value) -> Self {
        self.recorder.put_column(column, |array| value.push_to(&column.ty, array));
        self
    }

    /// Adds the only value of each array.
    pub(super) fn add_all<'v>(self, values: impl Iterator<Item = (&'v Column, &'v Array)>) -> Self {
        for (column, value) in values {
            self.recorder.put_column(column, |array| {
                array.extend_from(value, 0..1);
                Ok(())
            });
        }
        self
    }

    /// Adds the row to its table, or refuses it whole.
    #[inline]
    pub fn record(self) -> Result<()> {
        let (draft, place) = (&mut self.recorder.draft, || format!("table {}", self.table));
        draft.failure.take().map_or(Ok(()), Err).at(place)?;
        let Some(at) = draft.at else { return self.recorder.record_first(self.table) };
        Buffer::finish(&mut self.recorder.rows[at], draft.given).at(place)?;
        draft.at = None;
        self.recorder.count(at)
    }
}

impl Drop for Datum<'_> {
    #[inline]
    fn drop(&mut self) {
        let draft = &mut self.recorder.draft;
        if let Some(at) = draft.at.take() {
            let values = &mut self.recorder.rows[at].values;
            values.truncate(values.len());
        }
        draft.first.clear();
        draft.failure = None;
    }
}

impl Recorder {
    fn put_column(
        &mut self,
        Column { name, ty, shape, .. }: &Column,
        push: impl FnOnce(&mut Array) -> Result<()>,
    ) {
        self.put(Entry { name, shape, rust_type: None, ty: || Ok(ty), push });
    }

    #[inline(never)]
    fn put<Ty: Borrow<Type>>(
        &mut self,
        entry: Entry<impl FnOnce() -> Result<Ty>, impl FnOnce(&mut Array) -> Result<()>>,
    ) {
        let draft = &mut self.draft;
        let result = match draft.at {
            _ if draft.failure.is_some() => return,
            Some(at) => self.buffers[at].put(&mut self.rows[at], draft.given, entry),
            None => entry.into_column().map(|first| draft.first.push(first)),
        };
        draft.failure = result.err();
        draft.given += 1;
    }

    #[cold]
    fn record_first(&mut self, table: &str) -> Result<()> {
        let first = std::mem::take(&mut self.draft.first);
        let at = self.start(table, first.iter().map(|(column, _)| column.clone()))?;
        let result = self.datum(table).add_all(first.iter().map(|(column, value)| (column, value))).record();
        if result.is_err() && self.rows[at].is_empty() {
            self.unstart();
        }
        result
    }
}
