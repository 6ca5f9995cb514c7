//! Keeps two writers from making the same file.
//!
//! The lock is on a file of its own. HDF5 locks the file that it opens if `HDF5_USE_FILE_LOCKING` says so, and on an SMB
//! mount a lock keeps even its owner from writing through another descriptor.

use std::fs::{self, TryLockError};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use super::inode;
use crate::{Context, ErrorKind, Result};

/// Dropping it removes its file. One that a killed writer has left is not locked, and is taken over.
pub(super) struct Lock {
    path: PathBuf,
    file: fs::File,
}

impl Lock {
    pub fn take(path: PathBuf) -> Result<Self> {
        // A writer that ends meanwhile removes the file that we have found.
        for _ in 0..10 {
            let opened = match fs::File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => match open(&path) {
                    Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                    opened => opened.at(|| path.display())?,
                },
                created => created?,
            };
            // Some cluster file systems have no locks. A second writer goes ahead there, and the first fails at its close.
            if let Err(TryLockError::WouldBlock) = opened.try_lock() {
                break;
            }
            if has_name(&opened, &path) {
                return Ok(Self { path, file: opened });
            }
        }
        Err(ErrorKind::Invalid.because("another writer is making this file"))
    }
}

/// NFS locks only what is open for writing, but another user's file may be closed to that.
fn open(path: &Path) -> io::Result<fs::File> {
    let open = |write| {
        fs::File::options()
            .read(true)
            .write(write)
            .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK)
            .open(path)
    };
    open(true).or_else(|_| open(false))
}

/// Whether `path` still leads to `file`.
fn has_name(file: &fs::File, path: &Path) -> bool {
    file.metadata().is_ok_and(|file| inode(path) == Some((file.dev(), file.ino())))
}

impl Drop for Lock {
    fn drop(&mut self) {
        if has_name(&self.file, &self.path) {
            // A leftover harms nothing.
            let _ = fs::remove_file(&self.path);
        }
    }
}
