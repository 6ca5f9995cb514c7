//! What a recorder knows of each column, to check a value as it comes in.

use std::any::TypeId;
use std::borrow::Borrow;

use crate::cyclus::fit::Fit;
use crate::cyclus::rows::{find_column, missing_column};
use crate::{Array, Column, Context, ErrorKind, Result, Rows, Type};

pub(super) struct Buffer {
    slots: Vec<Slot>,
    /// The columns that are more than a number or a UUID.
    open_ended: Vec<usize>,
}

struct Slot {
    /// The Rust type that was last found to be the column's.
    rust_type: Option<TypeId>,
    /// For a column that not every value of its type fits: the check, and room for one value.
    fit: Option<(Fit, Array)>,
}

/// One value on its way into a row.
pub(super) struct Entry<'a, T, P> {
    pub name: &'a str,
    pub shape: &'a [i32],
    pub rust_type: Option<TypeId>,
    /// Finds the type, which is slow.
    pub ty: T,
    /// Appends the value to an array of that type.
    pub push: P,
}

impl<Ty: Borrow<Type>, T: FnOnce() -> Result<Ty>, P: FnOnce(&mut Array) -> Result<()>> Entry<'_, T, P> {
    /// The column that this would start, and an array of this one value.
    #[cold]
    pub fn into_column(self) -> Result<(Column, Array)> {
        let Self { name, shape, ty, push, .. } = self;
        let start = || {
            let column = Column { shape: shape.to_vec(), ..Column::new(name, ty()?.borrow().clone()) };
            column.ty.validate()?;
            let mut value = Array::new(&column.ty);
            push(&mut value).map(|()| (column, value))
        };
        start().at(|| format!("column {name}"))
    }
}

impl Buffer {
    /// `accepted` has the same columns once for each backend, with its shapes.
    pub fn new(columns: &[Column], accepted: &[Vec<Column>]) -> Result<Self> {
        let slot = |(at, column): (usize, &Column)| {
            let fit = Fit::new(column, accepted.iter().filter_map(|columns| columns.get(at)))
                .at(|| column.place())?;
            Ok(Slot { rust_type: None, fit: fit.can_fail().then(|| (fit, Array::new(&column.ty))) })
        };
        let open_ended = (0..columns.len())
            .filter(|&at| !matches!(columns[at].ty, Type::Scalar(_) | Type::Uuid))
            .collect();
        Ok(Self { slots: columns.iter().enumerate().map(slot).collect::<Result<_>>()?, open_ended })
    }

    /// The bytes that `rows` take, but for their numbers and UUIDs.
    #[inline]
    pub fn open_ended_bytes(&self, rows: &Rows) -> usize {
        self.open_ended.iter().map(|&at| rows.values.children()[at].bytes()).sum()
    }

    /// The values of column `at`, if it is called `name`, awaits a value and takes any of `rust_type`.
    #[inline(always)]
    pub fn expected<'a>(
        &self,
        rows: &'a mut Rows,
        at: usize,
        name: &str,
        rust_type: TypeId,
    ) -> Option<&'a mut Array> {
        let (Array::Record { len, fields }, slot) = (&mut rows.values, self.slots.get(at)?) else {
            return None;
        };
        let known = slot.rust_type == Some(rust_type) && slot.fit.is_none() && name == rows.columns[at].name;
        fields.get_mut(at).filter(|values| known && values.len() == *len)
    }

    /// Adds a value to the unfinished row after `rows`, which has `given` so far.
    #[inline]
    pub fn put<Ty: Borrow<Type>>(
        &mut self,
        rows: &mut Rows,
        given: usize,
        entry: Entry<impl FnOnce() -> Result<Ty>, impl FnOnce(&mut Array) -> Result<()>>,
    ) -> Result<()> {
        let (at, len) = (find_column(&rows.columns, entry.name, given)?, rows.len());
        let (column, slot, values) =
            (&rows.columns[at], &mut self.slots[at], &mut rows.values.children_mut()[at]);
        let put = || {
            if values.len() > len {
                return Err(ErrorKind::Mismatch.because("it was given twice"));
            }
            if entry.rust_type.is_none() || entry.rust_type != slot.rust_type {
                column.check_type((entry.ty)()?.borrow())?;
                slot.rust_type = entry.rust_type;
            }
            if !entry.shape.is_empty() && entry.shape != column.shape {
                check_same_capacities(column, entry.shape)?;
            }
            let Some((fit, single)) = &mut slot.fit else { return (entry.push)(values) };
            single.clear();
            (entry.push)(single)?;
            values.extend_from(&*fit.check(single)?, 0..1);
            Ok(())
        };
        put().at(|| column.place())
    }

    /// Completes the unfinished row after `rows`, which has `given` values.
    #[inline]
    pub fn finish(rows: &mut Rows, given: usize) -> Result<()> {
        let Array::Record { len, fields } = &mut rows.values else { unreachable!("rows are records") };
        if given < fields.len()
            && let Some(at) = fields.iter().position(|field| field.len() == *len)
        {
            return Err(missing_column(&rows.columns[at]));
        }
        *len += 1;
        Ok(())
    }
}

fn check_same_capacities(column: &Column, shape: &[i32]) -> Result<()> {
    if column.is_shaped() || shape.iter().any(|&slot| slot > 0) {
        let cause = format!("its first row had the shape {:?}, but this one has {shape:?}", column.shape);
        return Err(ErrorKind::Mismatch.because(cause));
    }
    Ok(())
}
