//! Positional reads, which need no lock.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::compression::decompress;
use super::key::Key;
use super::scratch::Scratch;
use crate::cursor::Cursor;
use crate::error::{Result, ensure};

pub(crate) struct Storage {
    path: PathBuf,
    file: File,
    len: u64,
}

impl Storage {
    pub fn open(path: &Path) -> Result<Self> {
        // Opening a named pipe would block.
        if !std::fs::metadata(path)?.is_file() {
            return Err(std::io::Error::other("not a regular file").into());
        }
        let file = File::open(path)?;
        Ok(Self { path: path.to_owned(), len: file.metadata()?.len(), file })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn read(&self, position: u64, len: usize) -> Result<Scratch> {
        let inside = position.saturating_add(len as u64) <= self.len;
        ensure!(inside, "{len} bytes at byte {position} run past the end of the file");
        let mut bytes = Scratch::new(len)?;
        self.file.read_exact_at(&mut bytes, position)?;
        Ok(bytes)
    }

    /// Reads `len` bytes, or as many as the file has left.
    pub fn read_up_to(&self, position: u64, len: u64) -> Result<Scratch> {
        self.read(position, len.min(self.len.saturating_sub(position)) as usize)
    }

    pub fn key(&self, position: u64) -> Result<Key> {
        let key = Key::parse(&mut Cursor::new(&self.read_up_to(position, u16::MAX.into())?))?;
        Ok(Key { position, ..key })
    }

    /// The uncompressed bytes of the object that `key` heads.
    pub fn object(&self, key: &Key) -> Result<Scratch> {
        let stored = self.read(key.data_position(), key.stored_len.saturating_sub(key.header_len))?;
        decompress(&stored, key.object_len)
    }
}
