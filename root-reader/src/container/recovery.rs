//! Finds the objects of a file that has no list of keys, by walking from each record to the next.

use std::collections::HashMap;

use super::key::Key;
use super::storage::Storage;
use crate::cursor::Cursor;
use crate::error::Result;
use crate::limits::check_path;

/// What ROOT allows a key's header when it recovers a file.
const KEY_BYTES: u64 = 1024;

#[derive(Default)]
pub(super) struct Found {
    pub keys: Vec<(String, Key)>,
    pub streamer_info: Option<Key>,
}

/// `begin` is the position of the first record, the top directory's. The walk ends at a record that is not whole.
pub(super) fn scan(storage: &Storage, begin: u64) -> Result<Found> {
    let mut found = Found::default();
    let mut prefixes = HashMap::from([(begin, String::new())]);
    let mut position = begin;
    loop {
        let bytes = storage.read_up_to(position.min(storage.len()), KEY_BYTES)?;
        // Free space begins with its negated length.
        if let Ok(gap @ ..0) = Cursor::new(&bytes).i32() {
            position += u64::from(gap.unsigned_abs());
            continue;
        }
        let is_whole = |key: &Key| {
            key.position == position
                && key.stored_len > 0
                && position + key.stored_len as u64 <= storage.len()
        };
        let Some(key) = Key::parse(&mut Cursor::new(&bytes)).ok().filter(is_whole) else { return Ok(found) };
        position += key.stored_len as u64;
        let Some(prefix) = prefixes.get(&key.directory) else { continue };
        let path = check_path(format!("{prefix}{}", key.name))?;
        match key.class.as_str() {
            "TBasket" | "RBlob" | "TFile" | "" => {}
            "TList" if path == "StreamerInfo" => found.streamer_info = Some(key),
            _ if key.is_directory() => drop(prefixes.insert(key.position, path + "/")),
            _ => found.keys.push((path, key)),
        }
    }
}
