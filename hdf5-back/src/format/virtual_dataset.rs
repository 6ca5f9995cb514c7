//! The list of what a virtual dataset shows.

use std::ops::Range;

use super::RawFile;
use super::bytes::{Bytes, damaged, has_checksum, unknown_version};
use crate::{ErrorKind, Result};

// The flags of a part, from version 1 on. A name that is shared is the number of an earlier part.
const SHARES_FILE: u8 = 1;
const SHARES_DATASET: u8 = 2;
const IS_IN_SAME_FILE: u8 = 4;

/// The start of a source, shown as some elements of a virtual dataset.
#[derive(Debug, PartialEq)]
pub(crate) struct Part {
    pub file: String,
    pub dataset: String,
    pub elements: Range<u64>,
}

/// The parts of a virtual dataset of `len` elements, from their `object` in the global heap.
pub(super) fn parts(file: &RawFile, object: &[u8], len: u64) -> Result<Vec<Part>> {
    if !has_checksum(object) {
        return Err(damaged("the list of its parts has a wrong checksum"));
    }
    let (mut fields, allowance, mut parts) = (file.bytes(object), file.allowance(), Vec::<Part>::new());
    let version = fields.byte()?;
    if version > 1 {
        return Err(unknown_version("the list of its parts", version));
    }
    for _ in 0..fields.length()? {
        let flags = if version == 0 { 0 } else { fields.byte()? };
        let mut name = |flag, of: fn(&Part) -> &String| match flags & flag {
            0 => Ok(String::from_utf8_lossy(fields.text()?).into_owned()),
            _ => parts
                .get(fields.length()? as usize)
                .map(of)
                .cloned()
                .ok_or_else(|| damaged("a part has no name")),
        };
        let file =
            if flags & IS_IN_SAME_FILE == 0 { name(SHARES_FILE, |part| &part.file)? } else { ".".into() };
        let dataset = name(SHARES_DATASET, |part| &part.dataset)?;
        allowance.spend((file.len() + dataset.len()) as u64)?;
        let (source, elements) = (selection(&mut fields)?, selection(&mut fields)?.unwrap_or(0..len));
        if source.is_some_and(|source| source != (0..elements.end - elements.start)) {
            return Err(other_selection());
        }
        parts.push(Part { file, dataset, elements });
    }
    Ok(parts)
}

/// One range of a list, or `None` for all of it.
fn selection(fields: &mut Bytes) -> Result<Option<Range<u64>>> {
    const HYPERSLAB: u64 = 2;
    const ALL: u64 = 3;
    let (is_regular, width) = match (fields.number(4)?, fields.number(4)?) {
        (ALL, 1) => return fields.skip(8).map(|()| None),
        (HYPERSLAB, 1) => (fields.skip(8).map(|()| false)?, 4),
        (HYPERSLAB, 2) => (fields.part(5)?.byte()? & 1 == 1, 8),
        (HYPERSLAB, 3) => (fields.byte()? & 1 == 1, fields.number(1)?),
        _ => return Err(other_selection()),
    };
    let rank = fields.number(4)?;
    let mut number = || fields.number(width);
    let range = if is_regular {
        let (start, stride, count, block) = (number()?, number()?, number()?, number()?);
        let len = count.checked_mul(block).filter(|_| count == 1 || stride == block);
        len.and_then(|len| Some(start..start.checked_add(len)?))
    } else {
        let (blocks, first, last) = (number()?, number()?, number()?);
        last.checked_add(1).filter(|_| blocks == 1 && first <= last).map(|end| first..end)
    };
    range.filter(|_| rank == 1).map(Some).ok_or_else(other_selection)
}

fn other_selection() -> crate::Error {
    ErrorKind::Unsupported.because("it shows something other than lists from their start")
}
