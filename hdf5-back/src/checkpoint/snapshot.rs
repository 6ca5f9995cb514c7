//! The state of writers, on its way into a checkpoint or out of one.

use std::fs;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::links::{Link, Tag};
use crate::format::Object;
use crate::{Array, Context, Error, ErrorKind, PartialFile, Result, SealedFile};

/// Saves the state of writers, or restores it. [`Checkpoint`](crate::Checkpoint) has an example.
///
/// A writer has one method for both, `track`, which shows the snapshot each value that it has changed since it was
/// made. So the two directions cannot come to differ. To be restored, writers are made just as they first were, and
/// tracked in the same order.
pub struct Snapshot {
    pub(super) mode: Mode,
    /// Of the file whose writers are being tracked.
    pub(crate) chunks: Option<Chunks>,
}

pub(super) enum Mode {
    Saving { bytes: Vec<u8>, links: Vec<Link> },
    Restoring { bytes: Cursor<Vec<u8>>, tag: Tag, place: String },
    Measuring { bytes: u64 },
}

/// Where a file's complete chunks are.
pub(crate) enum Chunks {
    /// Under its top group, now that HDF5 has written out all it knows.
    Flushed(Object),
    /// In the bytes that an earlier process has left.
    Earlier(Earlier),
}

/// What an earlier process had written of a file. Only the bytes that a checkpoint names can be trusted.
#[derive(Clone)]
pub struct Earlier {
    /// The name that the checkpoint keeps it under.
    pub path: PathBuf,
    /// It is open for reading.
    pub file: Arc<fs::File>,
}

impl Snapshot {
    /// One that saves what it is shown.
    pub fn saving() -> Self {
        Self::new(Mode::Saving { bytes: Vec::new(), links: Vec::new() })
    }

    /// Estimates the size that the file which `track` shows would have if it were finished now.
    pub fn measure(track: impl FnOnce(&mut Self) -> Result<()>) -> Result<u64> {
        let mut snapshot = Self::new(Mode::Measuring { bytes: 0 });
        track(&mut snapshot)?;
        Ok(snapshot.measured().map_or(0, |bytes| *bytes))
    }

    pub(super) fn new(mode: Mode) -> Self {
        Self { mode, chunks: None }
    }

    /// Whether it replaces the values that it is shown.
    pub fn is_restoring(&self) -> bool {
        matches!(self.mode, Mode::Restoring { .. })
    }

    /// The bytes so far, if it only measures.
    pub(crate) fn measured(&mut self) -> Option<&mut u64> {
        if let Mode::Measuring { bytes } = &mut self.mode { Some(bytes) } else { None }
    }

    /// Saves `value`, or replaces it.
    pub fn track<T: Serialize + DeserializeOwned>(&mut self, value: &mut T) -> Result<()> {
        let invalid = |error| ErrorKind::Invalid.because(error);
        match &mut self.mode {
            Mode::Saving { bytes, .. } => rmp_serde::encode::write_named(bytes, value).map_err(invalid)?,
            Mode::Restoring { bytes, place, .. } => {
                *value = rmp_serde::from_read(bytes).map_err(|error| misfit(error).at(&place))?
            }
            // Most of such values end up in descriptions.
            Mode::Measuring { bytes } => {
                *bytes += rmp_serde::to_vec_named(value).map_err(invalid)?.len() as u64
            }
        }
        Ok(())
    }

    /// Saves `value` and returns it, or returns the one that was saved.
    pub fn tracked<T: Serialize + DeserializeOwned>(&mut self, mut value: T) -> Result<T> {
        self.track(&mut value).map(|()| value)
    }

    /// Like [`track`](Self::track), but quick for many bytes.
    pub(crate) fn track_bytes(&mut self, value: &mut Vec<u8>) -> Result<()> {
        let len = self.tracked(value.len() as u64)?;
        match &mut self.mode {
            Mode::Saving { bytes, .. } => bytes.extend_from_slice(value),
            Mode::Restoring { bytes, .. } => {
                value.clear();
                bytes.take(len).read_to_end(value)?;
            }
            Mode::Measuring { bytes } => *bytes += len,
        }
        Ok(())
    }

    /// Saves `array`, or fills one of the same type.
    pub fn track_array(&mut self, array: &mut Array) -> Result<()> {
        match array {
            Array::Scalars(_, buffer) => {
                let mut bytes = buffer.to_vec();
                self.track_bytes(&mut bytes)?;
                *buffer = bytes.into();
            }
            Array::List { offsets: places, .. } | Array::Option { index: places, .. } => {
                self.track(places)?
            }
            Array::Fixed { len, .. } | Array::Record { len, .. } => self.track(len)?,
            Array::Union { tags, index, .. } => self.track(tags).and_then(|()| self.track(index))?,
        }
        array.children_mut().iter_mut().try_for_each(|child| self.track_array(child))
    }

    /// Has the checkpoint keep the bytes that `file` has now, which its writer must never change. When restoring, it
    /// returns the file that has those.
    pub fn track_file(&mut self, file: &PartialFile) -> Result<Option<Earlier>> {
        match &mut self.mode {
            Mode::Saving { links, .. } => {
                let growing = file.file().try_clone().at(|| file.target().display())?;
                links.push(Link::new(file.path(), file.target(), Some(growing)));
                Ok(None)
            }
            Mode::Restoring { tag, .. } => {
                let path = tag.name_for(file.target());
                let file = fs::File::open(&path).at(|| path.display())?.into();
                Ok(Some(Earlier { path, file }))
            }
            Mode::Measuring { .. } => Ok(None),
        }
    }

    /// Has the checkpoint keep `files`, or fills the empty list with those that it has kept. Any that had been given its
    /// final name already is left out. `replace` is as in [`PartialFile::create`].
    ///
    /// All but the first `locked` are [released](SealedFile::release).
    pub fn track_sealed(&mut self, files: &mut Vec<SealedFile>, locked: usize, replace: bool) -> Result<()> {
        let describe = |file: &SealedFile| Sealed::of(file.path(), file.target());
        for sealed in self.tracked(files.iter().map(describe).collect::<Result<Vec<_>>>()?)? {
            let target = PathBuf::from(&sealed.target);
            let Mode::Restoring { tag, .. } = &self.mode else { break };
            let is_at = |path: &Path| Sealed::of(path, &target).is_ok_and(|found| found == sealed);
            let kept = tag.name_for(&target);
            if is_at(&target) {
                PartialFile::remove_leftovers(&target)?;
                continue;
            } else if !is_at(&kept) {
                return Err(ErrorKind::Damaged.because("it has changed or gone").at(kept.display()));
            }
            let mut file = SealedFile::adopt(&kept, &target, replace)?;
            if files.len() >= locked {
                file.release();
            }
            files.push(file);
        }
        if let Mode::Saving { links, .. } = &mut self.mode {
            links.extend(files.iter().map(|file| Link::new(file.path(), file.target(), None)));
        }
        Ok(())
    }
}

/// Tells a complete file from any other, under whatever name.
#[derive(PartialEq, Serialize, serde::Deserialize)]
struct Sealed {
    target: std::ffi::OsString,
    bytes: u64,
    inode: u64,
}

impl Sealed {
    fn of(path: &Path, target: &Path) -> Result<Self> {
        use std::os::unix::fs::MetadataExt;
        let found = fs::metadata(path).at(|| path.display())?;
        Ok(Self { target: target.into(), bytes: found.len(), inode: found.ino() })
    }
}

pub(crate) fn misfit(cause: impl std::fmt::Display) -> Error {
    ErrorKind::Mismatch.because(format!("the checkpoint is not of these writers: {cause}"))
}
