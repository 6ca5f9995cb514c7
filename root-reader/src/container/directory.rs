//! The walk through a file's directories.

use std::collections::HashSet;

use super::key::Key;
use super::storage::Storage;
use crate::cursor::Cursor;
use crate::error::{Result, damaged};
use crate::limits::{check_path, deeper};

/// The most bytes that a directory's record needs.
const RECORD_BYTES: u64 = 64;

/// The keys of all directories, with their paths. `None` if the top directory's were never listed.
pub(super) fn keys(storage: &Storage, top_directory: u64) -> Result<Option<Vec<(String, Key)>>> {
    let mut keys = Vec::new();
    let (mut visited, mut unread) = (HashSet::new(), storage.len());
    let mut directories = vec![(String::new(), top_directory, 0)];
    while let Some((prefix, position, depth)) = directories.pop() {
        let list = KeyList::of_directory(storage, position)?;
        if list.position == 0 && depth == 0 {
            return Ok(None);
        }
        if list.position == 0 || !visited.insert(list.position) {
            continue;
        }
        for key in list.read(storage, &mut unread)? {
            let path = check_path(format!("{prefix}{}", key.name))?;
            if key.is_directory() {
                directories.push((path + "/", key.data_position(), deeper(depth)?));
            } else {
                keys.push((path, key));
            }
        }
    }
    Ok(Some(keys))
}

struct KeyList {
    position: u64,
    len: u64,
}

impl KeyList {
    fn of_directory(storage: &Storage, directory: u64) -> Result<Self> {
        let bytes = storage.read_up_to(directory, RECORD_BYTES)?;
        let mut cursor = Cursor::new(&bytes);
        let wide = cursor.u16()? > 1000;
        cursor.take(8)?; // Two dates.
        let len = cursor.u32()?.into();
        cursor.take(4)?; // The size of its name.
        cursor.seek(wide)?; // The directory itself.
        cursor.seek(wide)?; // Its parent.
        Ok(Self { position: cursor.seek(wide)?, len })
    }

    /// `unread` is the size of the file, less that of the lists so far.
    fn read(&self, storage: &Storage, unread: &mut u64) -> Result<Vec<Key>> {
        // The list's own header repeats its length, which some writers leave stale. ROOT trusts the directory.
        let repeated = Cursor::new(&storage.read(self.position, 4)?).u32()?;
        let bytes = storage.read_up_to(self.position, self.len.max(repeated.into()))?;
        *unread =
            unread.checked_sub(bytes.len() as u64).ok_or_else(|| damaged!("its lists of keys overlap"))?;
        let mut cursor = Cursor::new(&bytes);
        Key::parse(&mut cursor)?;
        (0..cursor.count()?).map(|_| Key::parse(&mut cursor)).collect()
    }
}
