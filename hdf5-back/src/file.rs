//! Files opened for reading, and the options that reading and writing share.

use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use crate::format::{Objects, RawFile};
use crate::partial::is_unfinished;
use crate::{Compression, Context, ErrorKind, Group, Pool, ReadAt, Result};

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
///
/// It is read without the HDF5 library and with no lock on the process, so any number of threads can read at once.
pub struct File {
    root: Group,
    format: Option<u32>,
}

impl File {
    /// Opens `path`. A file of a newer format version is refused.
    pub fn open(path: impl AsRef<Path>, options: &Options) -> Result<Self> {
        let (path, place) = (path.as_ref(), path.as_ref().display().to_string());
        let open = || match RawFile::open(path).and_then(|file| Self::new(file, Some(path), &place, options))
        {
            Err(error)
                if is_unfinished(path)
                    && matches!(error.kind(), ErrorKind::Damaged | ErrorKind::Unsupported) =>
            {
                Err(ErrorKind::Damaged
                    .because("the file is unfinished: its writer is still at work, or was killed"))
            }
            opened => opened.inspect(|_| warn_if_unfinished(path)),
        };
        open().at(|| &place)
    }

    /// Like [`open`](Self::open), for bytes from anywhere. Messages call the file `name`.
    pub fn from_source(source: impl ReadAt + 'static, name: &str, options: &Options) -> Result<Self> {
        RawFile::new(Box::new(source)).and_then(|file| Self::new(file, None, name, options)).at(|| name)
    }

    fn new(file: Option<RawFile>, path: Option<&Path>, place: &str, options: &Options) -> Result<Self> {
        let advice = if place.ends_with(".root") { "; `roo import` converts ROOT's files" } else { "" };
        let file = file.ok_or_else(|| ErrorKind::Unsupported.because(format!("not an HDF5 file{advice}")))?;
        let root = Objects::new(file, path).root()?;
        let format = match root
            .attribute(FORMAT_ATTRIBUTE)?
            .map(|format| format.integers())
            .transpose()?
            .as_deref()
        {
            None => None,
            Some(&[format]) if format <= FORMAT_VERSION => Some(format),
            Some([newer]) => {
                let cause = format!(
                    "format version {newer} is newer than this release reads ({FORMAT_VERSION}); upgrade roo"
                );
                return Err(ErrorKind::Unsupported.because(cause));
            }
            Some(_) => return Err(ErrorKind::Damaged.because("its format version is not one number")),
        };
        Ok(Self { root: Group::stored(root, place, options.pool.clone()), format })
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

/// Logs a warning if `path` is a writer's unfinished name. What a stopped job has kept is readable, and must not pass for
/// all that it was to write.
pub fn warn_if_unfinished(path: &Path) {
    // A program may open one file several times in a row.
    static LAST: Mutex<Option<PathBuf>> = Mutex::new(None);
    if is_unfinished(path) && LAST.lock().replace(path.to_owned()).is_none_or(|last| last != path) {
        log::warn!("{}: the file is unfinished, and may lack data", path.display());
    }
}
