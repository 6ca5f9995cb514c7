//! The file's header, and what it leads to.

use twox_hash::XxHash3_128;

use super::key::Key;
use super::storage::Storage;
use super::{directory, recovery};
use crate::cursor::Cursor;
use crate::error::{Cause, Result, ensure};

/// The room that a header has, whether or not it is of a large file.
const HEADER_BYTES: u64 = 100;
const SHORTEST_HEADER_BYTES: u64 = 64;

/// How much of each end of a file stands in for a UUID that it lacks.
const SAMPLE_BYTES: u64 = 1 << 20;

pub(crate) struct Index {
    /// The keys of all directories, with their paths.
    pub keys: Vec<(String, Key)>,
    pub streamer_info: Option<Key>,
    /// The file's UUID, or a digest of its bytes if its writer left that zero.
    pub identity: [u8; 16],
}

impl Index {
    pub fn read(storage: &Storage, may_recover: bool) -> Result<Self> {
        let bytes = storage.read_up_to(0, HEADER_BYTES)?;
        let mut cursor =
            Cursor::new(bytes.strip_prefix(b"root\0").map(|_| &bytes[4..]).ok_or(Cause::NotRoot)?);
        let len = storage.len();
        ensure!(len >= SHORTEST_HEADER_BYTES, "truncated to {len} bytes");
        let wide = cursor.u32()? >= 1_000_000;
        let begin = cursor.seek(false)?;
        let end = cursor.seek(wide)?;
        cursor.seek(wide)?; // The list of free segments,
        cursor.take(8)?; // its size and its length.
        let top_directory = begin + cursor.seek(false)?;
        cursor.take(5)?; // Pointer size and compression.
        let streamer_info = cursor.seek(wide)?;
        cursor.take(6)?; // Its size, and the UUID's version.
        let identity = match *cursor.take(16)?.first_chunk().expect("just taken") {
            uuid if uuid != [0; 16] => uuid,
            _ => sample_digest(storage)?,
        };

        ensure!(len >= end || may_recover, "truncated to {len} of its {end} bytes");
        let listed = if len >= end { directory::keys(storage, top_directory) } else { Ok(None) };
        match listed.map_err(|cause| cause.within("directory"))? {
            Some(keys) => {
                let streamer_info = (streamer_info != 0).then(|| storage.key(streamer_info)).transpose();
                let streamer_info = streamer_info.map_err(|cause| cause.within("streamer information"))?;
                Ok(Self { keys, streamer_info, identity })
            }
            None if may_recover => {
                let recovery::Found { keys, streamer_info } = recovery::scan(storage, begin)?;
                Ok(Self { keys, streamer_info, identity })
            }
            None => Err(Cause::Unclosed),
        }
    }
}

fn sample_digest(storage: &Storage) -> Result<[u8; 16]> {
    let head = storage.read_up_to(0, SAMPLE_BYTES)?;
    let tail = storage.read_up_to(storage.len().saturating_sub(SAMPLE_BYTES), SAMPLE_BYTES)?;
    Ok(XxHash3_128::oneshot(&[&head[..], &tail[..]].concat()).to_le_bytes())
}
