//! What datasets and attributes say of their elements, as far as it matters for taking their bytes.

use super::bytes::{Bytes, damaged, unknown_version};
use crate::Result;

// The classes of types.
const INTEGER: u8 = 0;
const FLOAT: u8 = 1;
const STRING: u8 = 3;
const ENUM: u8 = 8;
const VARIABLE_LENGTH: u8 = 9;

// The flags of a number.
const IS_BIG_ENDIAN: u64 = 1;
const IS_SIGNED: u64 = 8;

#[derive(Clone, Copy)]
pub(crate) struct Datatype {
    pub class: Class,
    /// Bytes per element.
    pub width: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Class {
    Integer {
        is_signed: bool,
    },
    Float,
    /// A number that is big-endian, or leaves some of its bits unused.
    ForeignNumber,
    FixedString,
    Enum,
    /// A reference into the global heap.
    VariableLength,
    Other,
}

impl Datatype {
    pub(super) fn parse(mut message: Bytes) -> Result<Self> {
        let (class, flags, width) = (message.byte()? & 0xf, message.number(3)?, message.number(4)?);
        let class = match class {
            // The first bit that is used, and their number.
            INTEGER | FLOAT
                if width > 1 && flags & IS_BIG_ENDIAN != 0 || message.number(4)? != (8 * width) << 16 =>
            {
                Class::ForeignNumber
            }
            INTEGER => Class::Integer { is_signed: flags & IS_SIGNED != 0 },
            FLOAT => Class::Float,
            STRING => Class::FixedString,
            ENUM => Class::Enum,
            VARIABLE_LENGTH => Class::VariableLength,
            _ => Class::Other,
        };
        if width == 0 { Err(damaged("its elements have no bytes")) } else { Ok(Self { class, width }) }
    }
}

/// The number of elements in a dataspace, or `None` if it has more than one dimension.
pub(super) fn element_count(mut space: Bytes) -> Result<Option<u64>> {
    const NULL: u8 = 2;
    let (version, rank, _flags, kind) = (space.byte()?, space.byte()?, space.byte()?, space.byte()?);
    match version {
        1 => space.skip(4)?,
        2 if kind == NULL => return Ok(Some(0)),
        2 => {}
        _ => return Err(unknown_version("a dataspace", version)),
    }
    match rank {
        0 => Ok(Some(1)),
        1 => space.length().map(Some),
        _ => Ok(None),
    }
}
