//! Bounds on what a file may ask of the reader.

use crate::error::{Result, unsupported};

/// Levels to which types or directories may nest. A level of sub-branches counts as three.
pub const MAX_DEPTH: usize = 64;

/// Uncompressed bytes in one basket, page or metadata record.
pub const MAX_RECORD_BYTES: usize = 1 << 30;

/// Bytes that one read may take from a single RNTuple column.
pub const MAX_COLUMN_BYTES: usize = 1 << 31;

/// Bytes that one read may make up for a cluster of an RNTuple, with nothing stored for them: the zeros before a
/// field was added, and one for each record without members.
pub const MAX_UNSTORED_BYTES: u64 = 64 << 20;

/// Entries in a tree.
pub const MAX_ENTRIES: u64 = 1 << 40;

/// Members in all of a TTree's objects, counting a class once for each use, and a member once more for each
/// 100 bytes of its name, type and comment.
pub const MAX_MEMBERS: usize = 1_000_000;

/// Bytes in the path of an object, from the top directory.
pub const MAX_PATH_BYTES: usize = 4096;

pub(crate) fn check_entries(entries: u64) -> Result<()> {
    if entries > MAX_ENTRIES {
        return Err(unsupported!("{entries} entries are over the limit of {MAX_ENTRIES}"));
    }
    Ok(())
}

/// The depth one level below `depth`.
pub(crate) fn deeper(depth: usize) -> Result<usize> {
    if depth >= MAX_DEPTH {
        return Err(unsupported!("nesting that is recursive or deeper than {MAX_DEPTH} levels"));
    }
    Ok(depth + 1)
}

pub(crate) fn check_path(path: String) -> Result<String> {
    if path.len() > MAX_PATH_BYTES {
        return Err(unsupported!("a path is over the limit of {MAX_PATH_BYTES} bytes"));
    }
    Ok(path)
}
