//! Files opened for reading, and the options that reading and writing share.

use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use crate::partial::is_unfinished;
use crate::sys::Hdf5Result;
use crate::{Compression, Context, ErrorKind, Group, Pool, Result};

/// The version of the file format that this release writes. It reads this one and all before it.
pub const FORMAT_VERSION: u32 = 2;

/// The root attribute that holds the format version.
pub(crate) const FORMAT_ATTRIBUTE: &str = "roo_format";

/// How files are read and written.
#[derive(Clone, Default)]
pub struct Options {
    /// The threads that encode and decode.
    pub pool: Pool,
    /// How new data is compressed.
    pub compression: Compression,
    /// Whether a new file may take the place of an existing one.
    pub replace: bool,
}

/// An HDF5 file, open for reading. It is never changed, and stays open while any of its readers lives.
pub struct File {
    root: Group,
    format: Option<u32>,
}

impl File {
    /// Opens `path`. A file of a newer format version is refused.
    pub fn open(path: impl AsRef<Path>, options: &Options) -> Result<Self> {
        let path = path.as_ref();
        let open = || {
            // A named pipe would block, and HDF5's own message for a missing file is obscure.
            if !std::fs::metadata(path)?.is_file() {
                return Err(ErrorKind::Invalid.because("not a regular file"));
            }
            let file =
                match hdf5::File::with_options().with_fapl(|access| access.file_locking(false)).open(path) {
                    Err(_) if is_unfinished(path) => {
                        let cause = "the file is unfinished: its writer is still at work, or was killed";
                        return Err(ErrorKind::Damaged.because(cause));
                    }
                    Err(error) if error.contains_minor(hdf5::MinorErrorCode::NotHdf5) => {
                        let is_root = path.extension().is_some_and(|extension| extension == "root");
                        let advice = if is_root { "; `roo import` converts ROOT's files" } else { "" };
                        return Err(ErrorKind::Unsupported.because(format!("not an HDF5 file{advice}")));
                    }
                    other => other.or_damaged()?,
                };
            warn_if_unfinished(path);
            let root = Group::root(&file, path, options.pool.clone(), None)?;
            let format =
                root.has_attribute(FORMAT_ATTRIBUTE)?.then(|| root.number(FORMAT_ATTRIBUTE)).transpose()?;
            match format {
                Some(newer) if newer > FORMAT_VERSION => Err(ErrorKind::Unsupported.because(format!(
                    "format version {newer} is newer than this release reads ({FORMAT_VERSION}); upgrade roo"
                ))),
                _ => Ok(Self { root, format }),
            }
        };
        open().at(|| path.display())
    }

    /// The top group.
    pub fn root(&self) -> &Group {
        &self.root
    }

    /// The format version, or `None` for an HDF5 file that states none, such as one of Cyclus's.
    pub fn format(&self) -> Option<u32> {
        self.format
    }
}

/// What a stopped job has kept is readable, and must not pass for all that it was to write.
fn warn_if_unfinished(path: &Path) {
    // A program may open one file several times in a row.
    static LAST: Mutex<Option<PathBuf>> = Mutex::new(None);
    if is_unfinished(path) && LAST.lock().replace(path.to_owned()).is_none_or(|last| last != path) {
        log::warn!("{}: the file is unfinished, and may lack data", path.display());
    }
}
