//! The header in front of every record of a ROOT file.

use crate::cursor::Cursor;
use crate::error::Result;

#[derive(Clone, Debug)]
pub(crate) struct Key {
    pub position: u64,
    /// Bytes in the file, this header included.
    pub stored_len: usize,
    pub header_len: usize,
    /// Bytes after the header, once decompressed.
    pub object_len: usize,
    pub cycle: u16,
    /// The position of its directory's key.
    pub directory: u64,
    pub class: String,
    pub name: String,
}

impl Key {
    pub fn parse(cursor: &mut Cursor) -> Result<Self> {
        let stored_len = cursor.count()?;
        let wide = cursor.u16()? > 1000;
        let object_len = cursor.count()?;
        cursor.take(4)?; // The date.
        let header_len = cursor.u16()?.into();
        // `TKey::Keep` negates the cycle, to protect it from a purge.
        let cycle = cursor.u16()?.cast_signed().unsigned_abs();
        let position = cursor.seek(wide)?;
        // The top bits hold an offset for the numbers of `TProcessID`s.
        let directory = cursor.seek(wide)? & ((1 << 48) - 1);
        let (class, name) = (cursor.text()?, cursor.text()?);
        cursor.string()?; // The title.
        Ok(Self { position, stored_len, header_len, object_len, cycle, directory, class, name })
    }

    pub fn is_directory(&self) -> bool {
        matches!(self.class.as_str(), "TDirectory" | "TDirectoryFile")
    }

    pub fn data_position(&self) -> u64 {
        self.position.saturating_add(self.header_len as u64)
    }
}
