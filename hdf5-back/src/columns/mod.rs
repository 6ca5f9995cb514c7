//! The column layout: one dataset per buffer of an [`Array`](crate::Array), in Awkward Array's convention.

mod form;
mod places;
mod reader;
mod writer;

pub(crate) use form::{LENGTH, verify_form, write_form};
pub(crate) use places::count_up;
pub(crate) use reader::ColumnReader;
pub(crate) use writer::ColumnWriter;
