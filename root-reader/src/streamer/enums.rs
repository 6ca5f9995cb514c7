//! Enums in containers. No description gives their stored width: ROOT writes 4 bytes for the items of a container,
//! and the enum's own width inside a container of containers. Only the size of the whole tells.

use roo_arrays::{Buffer, Scalar};

use crate::cursor::Cursor;
use crate::error::{Result, unsupported};

/// The width of the enums in a container that has no byte count.
pub(super) const USUAL_WIDTH: usize = 4;

#[derive(Clone, Copy)]
pub(crate) struct Enum {
    /// Its underlying type, if the file says.
    pub declared: Option<Scalar>,
}

impl Enum {
    pub fn scalar(self) -> Scalar {
        self.declared.unwrap_or(Scalar::I32)
    }

    /// The width with which `count` containers, each nested `depth` deep, take up exactly `bytes`. An undeclared type
    /// of 8 bytes is not tried, as it may as well be a class.
    pub(super) fn width(self, bytes: &[u8], count: usize, depth: usize) -> Option<usize> {
        [USUAL_WIDTH, self.scalar().width(), 1, 2].into_iter().find(|&width| {
            let mut cursor = Cursor::new(bytes);
            skip(&mut cursor, count, depth, width).is_ok() && cursor.rest().is_empty()
        })
    }

    pub(super) fn decode(
        self,
        cursor: &mut Cursor,
        count: usize,
        width: usize,
        out: &mut Buffer,
    ) -> Result<()> {
        let is_unsigned = matches!(self.scalar(), Scalar::U8 | Scalar::U16 | Scalar::U32 | Scalar::U64);
        for stored in cursor.take(count.saturating_mul(width))?.chunks_exact(width) {
            let is_negative = stored[0] >= 0x80 && !is_unsigned;
            if is_negative && width < USUAL_WIDTH && self.declared.is_none() {
                return Err(unsupported!("the file does not say whether an enum is signed"));
            }
            let value =
                stored.iter().fold(-i64::from(is_negative), |value, &byte| value << 8 | i64::from(byte));
            out.extend_from_slice(&value.to_le_bytes()[..self.scalar().width()]);
        }
        Ok(())
    }
}

fn skip(cursor: &mut Cursor, count: usize, depth: usize, width: usize) -> Result<()> {
    if depth == 0 {
        return cursor.take(count.saturating_mul(width)).map(drop);
    }
    (0..count).try_for_each(|_| cursor.count().and_then(|len| skip(cursor, len, depth - 1, width)))
}
