//! Where the bytes of a file come from.

use std::io;
use std::os::unix::fs::FileExt;

/// Bytes that any number of threads can read at any place. They must not change while they are in use.
pub trait ReadAt: Send + Sync {
    /// The number of bytes.
    fn size(&self) -> io::Result<u64>;

    /// Fills `out` with the bytes from `start` on.
    fn read_exact_at(&self, out: &mut [u8], start: u64) -> io::Result<()>;
}

impl ReadAt for std::fs::File {
    fn size(&self) -> io::Result<u64> {
        self.metadata().map(|file| file.len())
    }

    fn read_exact_at(&self, out: &mut [u8], start: u64) -> io::Result<()> {
        FileExt::read_exact_at(self, out, start)
    }
}

impl ReadAt for Vec<u8> {
    fn size(&self) -> io::Result<u64> {
        Ok(self.len() as u64)
    }

    fn read_exact_at(&self, out: &mut [u8], start: u64) -> io::Result<()> {
        let bytes = usize::try_from(start).ok().and_then(|start| self.get(start..)?.get(..out.len()));
        out.copy_from_slice(bytes.ok_or(io::ErrorKind::UnexpectedEof)?);
        Ok(())
    }
}
