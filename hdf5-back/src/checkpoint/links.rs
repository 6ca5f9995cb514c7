//! Second names for unfinished files, so that their bytes outlast whatever becomes of `NAME.partial`.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::{Context, ErrorKind, Result, Uuid};

/// What the links of one process end in. They lie beside their files, since AFS has no links between folders.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Tag {
    /// A digest of the checkpoint's path, by which any later process knows what to remove.
    checkpoint: u32,
    process: u32,
}

const EXTENSION: &str = "checkpoint-";

impl Tag {
    pub fn new(checkpoint: &Path) -> Self {
        let path = std::path::absolute(checkpoint).unwrap_or_else(|_| checkpoint.to_owned());
        Self {
            checkpoint: crc32fast::hash(path.as_os_str().as_encoded_bytes()),
            process: Uuid::new_v4().as_fields().0,
        }
    }

    pub fn name_for(self, target: &Path) -> PathBuf {
        target.with_added_extension(format!("{EXTENSION}{:08x}{:08x}", self.checkpoint, self.process))
    }

    /// That of a link.
    pub fn of(path: &Path) -> Option<Self> {
        let digits = path.extension()?.to_str()?.strip_prefix(EXTENSION).filter(|it| it.len() == 16)?;
        let both = u64::from_str_radix(digits, 16).ok()?;
        Some(Self { checkpoint: (both >> 32) as u32, process: both as u32 })
    }

    pub fn is_of_same_checkpoint(self, other: Self) -> bool {
        self.checkpoint == other.checkpoint
    }
}

/// A file that a checkpoint needs.
pub(super) struct Link {
    unfinished: PathBuf,
    target: PathBuf,
    /// Unless it is complete and on disk.
    growing: Option<fs::File>,
}

impl Link {
    pub fn new(unfinished: &Path, target: &Path, growing: Option<fs::File>) -> Self {
        Self { unfinished: unfinished.to_owned(), target: target.to_owned(), growing }
    }

    /// Gives the file its second name, unless it has that.
    pub fn make(&self, tag: Tag) -> Result<()> {
        let name = tag.name_for(&self.target);
        match fs::hard_link(&self.unfinished, &name) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            made => made.at(|| name.display())?,
        }
        let Some(file) = &self.growing else { return Ok(()) };
        if file.metadata()?.ino() != fs::metadata(&name).at(|| name.display())?.ino() {
            let cause = "it was replaced while it was written";
            return Err(ErrorKind::Io.because(cause).at(self.unfinished.display()));
        }
        Ok(())
    }

    /// Waits until its bytes are on disk.
    pub fn sync(&self) -> Result<()> {
        self.growing.as_ref().map_or(Ok(()), fs::File::sync_data).at(|| self.target.display())
    }
}
