//! A file is filled as `NAME.partial`, synced, and only then renamed, so a file under its final name is complete.

mod lock;
mod publish;

use std::collections::HashSet;
use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use lock::Lock;
use rustix::fs::{Access, access};

use crate::{Context, ErrorKind, Result};

/// The extension that a file has until it is published.
const UNFINISHED: &str = "partial";

/// The further extensions of the writer's lock, and of an earlier file that makes room.
const LOCK: &str = "lock";
const OLD: &str = "old";

/// A new file of any format, under its unfinished name and locked against other writers. Dropping it removes it.
pub struct PartialFile {
    /// It is dropped before the lock.
    names: Names,
    file: fs::File,
    lock: Lock,
}

impl PartialFile {
    /// Starts the file `target`. An existing file is refused, or with `replace` stays until this one is published.
    pub fn create(target: &Path, replace: bool) -> Result<Self> {
        Self::claim(target, replace, |path| fs::File::create_new(path))
    }

    /// Removes whatever a killed writer of `target` has left beside it. It fails if one is at work.
    pub fn remove_leftovers(target: &Path) -> Result<()> {
        let claimed = Self::create(target, true)?;
        // A leftover harms nothing, and mostly there is none.
        let _ = fs::remove_file(claimed.path().with_added_extension(OLD));
        Ok(())
    }

    /// `make` gets the unfinished name once that is free.
    fn claim(target: &Path, replace: bool, make: impl FnOnce(&Path) -> io::Result<fs::File>) -> Result<Self> {
        let claim = || {
            let is_beside = target.extension().is_some_and(|extension| extension == LOCK || extension == OLD);
            if is_unfinished(target) || is_beside && is_unfinished(&target.with_extension("")) {
                return Err(ErrorKind::Invalid.because("only unfinished files have this ending"));
            }
            check_free(target, replace)?;
            let path = unfinished_name(target);
            let lock = Lock::take(path.with_added_extension(LOCK))?;
            // What a killed writer has left is never written to, because it may have other names, or readers.
            if fs::symlink_metadata(&path).is_ok() {
                fs::remove_file(&path).at(|| path.display())?;
            }
            let file = make(&path)?;
            let inode = file.metadata().map(|file| (file.dev(), file.ino()))?;
            Ok(Self {
                names: Names { path, target: target.to_owned(), inode, replace, keep: false },
                file,
                lock,
            })
        };
        claim().at(|| target.display())
    }

    /// The unfinished name.
    pub fn path(&self) -> &Path {
        &self.names.path
    }

    /// The final name.
    pub fn target(&self) -> &Path {
        &self.names.target
    }

    /// The open file, to write to and to read.
    pub fn file(&self) -> &fs::File {
        &self.file
    }

    /// Waits until what was written is on disk.
    pub fn seal(self) -> Result<SealedFile> {
        let bytes =
            self.file.sync_all().and_then(|()| self.file.metadata()).at(|| self.target().display())?.len();
        Ok(SealedFile { names: self.names, bytes, held: Some((self.file, self.lock)) })
    }
}

/// The two names of a new file. Dropping them removes it, unless it has been published or is to be kept.
struct Names {
    path: PathBuf,
    target: PathBuf,
    inode: (u64, u64),
    replace: bool,
    keep: bool,
}

impl Names {
    /// Finds what would keep the file from its final name.
    fn check_publishable(&self) -> Result<()> {
        if inode(&self.path) != Some(self.inode) {
            let cause = format!("{} was removed or replaced while it was written", self.path.display());
            return Err(ErrorKind::Io.because(cause));
        }
        check_free(&self.target, self.replace)?;
        Ok(access(self.folder()?, Access::WRITE_OK).map_err(io::Error::from)?)
    }

    fn folder(&self) -> io::Result<PathBuf> {
        Ok(std::path::absolute(&self.target)?.with_file_name(""))
    }
}

impl Drop for Names {
    fn drop(&mut self) {
        if !self.keep && inode(&self.path) == Some(self.inode) {
            // A leftover harms nothing, and the failure that brought us here is the one to report.
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// A complete file that still has its unfinished name. Dropping it removes it.
pub struct SealedFile {
    names: Names,
    bytes: u64,
    /// While the file is open, no other can get the number of its inode.
    held: Option<(fs::File, Lock)>,
}

impl SealedFile {
    /// Makes the file `complete` the next `target`, through a hard link. It keeps its own name too.
    pub fn adopt(complete: &Path, target: &Path, replace: bool) -> Result<Self> {
        PartialFile::claim(target, replace, |path| {
            fs::hard_link(complete, path).and_then(|()| fs::File::open(path))
        })?
        .seal()
    }

    /// Gives up its lock and its descriptors, for a writer with thousands of files. It can still be published.
    pub fn release(&mut self) {
        self.held = None;
    }

    /// The unfinished name.
    pub fn path(&self) -> &Path {
        &self.names.path
    }

    /// The final name.
    pub fn target(&self) -> &Path {
        &self.names.target
    }

    /// The size of the file.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Gives the file its final name.
    pub fn publish(self) -> Result<()> {
        Self::publish_all([self])
    }

    /// Gives files that belong together their final names, once all are known to be free to take them. Old and new
    /// files are never under these names at once. If a rename fails even so, after another has succeeded, the rest are kept
    /// under their unfinished names, and the earlier files as `NAME.partial.old`.
    pub fn publish_all(files: impl IntoIterator<Item = Self>) -> Result<()> {
        let (names, _held): (_, Vec<_>) = files.into_iter().map(|file| (file.names, file.held)).unzip();
        publish::publish(names)
    }

    /// Leaves the file under its unfinished name, which it returns.
    pub fn keep_unfinished(mut self) -> PathBuf {
        self.names.keep = true;
        self.names.path.clone()
    }
}

/// The existing files that writing some outputs would destroy, under their final or their unfinished names.
pub struct Overwritten(HashSet<(u64, u64)>);

impl Overwritten {
    /// For the outputs `targets`, before any of them is started.
    pub fn by(targets: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let names = targets.into_iter().flat_map(|target| {
            let unfinished = unfinished_name(target.as_ref());
            [target.as_ref().to_owned(), unfinished.with_added_extension(OLD), unfinished]
        });
        Self(names.filter_map(|name| inode(&name)).collect())
    }

    /// Refuses `input` if it is one of them, however it is spelled or linked.
    pub fn check_input(&self, input: &Path) -> Result<()> {
        if !self.0.is_empty() && inode(input).is_some_and(|inode| self.0.contains(&inode)) {
            return Err(ErrorKind::Invalid.because("it is both an input and an output").at(input.display()));
        }
        Ok(())
    }
}

fn inode(path: &Path) -> Option<(u64, u64)> {
    fs::metadata(path).map(|file| (file.dev(), file.ino())).ok()
}

/// Makes the names in `folder` outlast a power cut.
pub(crate) fn sync_folder(folder: &Path) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, PermissionDenied};
    match fs::File::open(folder).and_then(|folder| folder.sync_all()) {
        // A folder that may not be listed cannot be synced, nor can any on some network file systems.
        Err(error) if matches!(error.kind(), PermissionDenied | InvalidInput) => Ok(()),
        synced => synced,
    }
}

pub(crate) fn is_unfinished(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == UNFINISHED)
}

fn unfinished_name(target: &Path) -> PathBuf {
    target.with_added_extension(UNFINISHED)
}

fn check_free(target: &Path, replace: bool) -> Result<()> {
    match fs::metadata(target) {
        Ok(existing) if !existing.is_file() => {
            Err(ErrorKind::Invalid.because("exists, and is not a regular file"))
        }
        Ok(_) if !replace => Err(ErrorKind::Invalid.because("exists already; --force replaces it")),
        _ => Ok(()),
    }
}
